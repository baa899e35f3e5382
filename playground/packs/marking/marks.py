"""The marks of a class, and their text, JSON and CSV forms."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from statistics import fmean
from textwrap import fill
from typing import NamedTuple

lazy from rich.cells import cell_len

from playground.displayable import Plottable
from playground.errors import InputError
from playground.formats.files import format_csv, parse_path, write_text
from playground.text import align_columns, escape_spreadsheet_text, format_number

MAX_COLUMNS = 120
INTERRUPTED_ERROR = "not evaluated: the run was stopped."
SCORE_NOTE = (
    "Score: 0 is the random policy's value and 1 the optimal value. In the mean, a failure or a"
    " negative score counts as 0."
)


class Mark(NamedTuple):
    """One policy on one level."""

    fields: dict[str, object]  # those of `Report.as_json`, or none after an error
    score: float | None = None  # 0 for the random policy's value, and 1 for the optimal value
    error: str | None = INTERRUPTED_ERROR


class MarkedLevel(NamedTuple):
    id: str
    has_scores: bool  # False if the level is invalid, or if the score is undefined on it
    error: str | None = None  # why it is invalid


@dataclass(eq=False)
class Marks(Plottable):
    levels: list[MarkedLevel]
    rows: dict[str, list[Mark]]  # by policy, with one mark for each level
    seed: int
    interrupted: bool = False

    def compute_mean_score(self, policy: str) -> float | None:
        """A failure or a negative score counts as 0. None while the policy is unfinished."""
        pairs = zip(self.rows[policy], self.levels, strict=True)
        marks = [mark for mark, level in pairs if level.has_scores]
        if not marks or any(mark.error == INTERRUPTED_ERROR for mark in marks):
            return None
        return fmean(max(mark.score or 0, 0) for mark in marks)

    @property
    def has_errors(self) -> bool:
        return any(mark.error for row in self.rows.values() for mark in row)

    def as_json(self) -> list[dict[str, object]]:
        return [
            {"policy": policy, "level": level.id}
            | (mark.fields if mark.error is None else {"error": mark.error})
            | {"score": mark.score}
            for policy, row in self.rows.items()
            for level, mark in zip(self.levels, row, strict=True)
        ]

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write a CSV file with one row for each policy, and one score column for each level."""
        require_csv_suffix(path := parse_path(path))
        header = ["policy", *(level.id for level in self.levels), "mean", "errors"]
        rows: list[Sequence[object]] = [
            [policy, *self.list_scores(policy), " | ".join(self.list_errors(policy))]
            for policy in self.rows
        ]
        escaped_rows = (
            [escape_spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row]
            for row in (header, *rows)
        )
        write_text(path, format_csv(escaped_rows), overwrite)

    def list_table_rows(self) -> list[Sequence[str]]:
        """Return a header and a row for each policy. The levels are numbered, to save width."""
        rows: list[Sequence[str]] = [["POLICY", *map(str, range(1, len(self.levels) + 1)), "MEAN"]]
        for policy, row in self.rows.items():
            blanks = [
                "failed" if mark.error not in (None, INTERRUPTED_ERROR) else "-" for mark in row
            ]
            pairs = zip(self.list_scores(policy), [*blanks, "-"], strict=True)
            cells = [
                blank if score is None else format_number(round(score, 2)) for score, blank in pairs
            ]
            rows.append([policy, *cells])
        return rows

    def __str__(self) -> str:
        return self.format_text(MAX_COLUMNS)

    def format_text(self, max_columns: int) -> str:
        """A table that is wider than `max_columns` continues below."""
        legend = (
            f"{number}={get_short_name(level)}" for number, level in enumerate(self.levels, 1)
        )
        notes = [
            f"Levels: {', '.join(legend)}.",
            SCORE_NOTE,
            f"Code is simulated with common random numbers (seed {self.seed}).",
        ]
        paragraphs = [
            *map(align_columns, _split_table(self.list_table_rows(), max_columns)),
            [fill(note, max_columns, break_on_hyphens=False) for note in notes],
            self.summarize_errors(),
        ]
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)

    def summarize_errors(self) -> list[str]:
        """Return each invalid level's error, and each policy's first. An error names its file."""
        texts = [level.error for level in self.levels if level.error is not None]
        for row in self.rows.values():
            failures = [
                (get_short_name(level), mark.error)
                for level, mark in zip(self.levels, row, strict=True)
                if mark.error not in (None, INTERRUPTED_ERROR, level.error)
            ]
            if failures:
                (name, error), count = failures[0], len(failures)
                others = f", the first of {count} on which it fails" * (count > 1)
                texts.append(f"{error}\n  On the level {name}{others}.")
        return texts + ["Stopped early: - marks what was not evaluated."] * self.interrupted

    def list_scores(self, policy: str) -> list[float | None]:
        return [*(mark.score for mark in self.rows[policy]), self.compute_mean_score(policy)]

    def list_errors(self, policy: str) -> Iterator[str]:
        """Yield each distinct error once, after the levels on which it occurred."""
        names_by_error: dict[str, list[str]] = {}
        for level, mark in zip(self.levels, self.rows[policy], strict=True):
            if mark.error is not None:
                names_by_error.setdefault(mark.error, []).append(get_short_name(level))
        for error, names in names_by_error.items():
            location = "every level" if len(names) == len(self.levels) else ", ".join(names)
            yield f"{location}: {error}"


def _split_table(rows: list[Sequence[str]], max_columns: int) -> Iterator[list[Sequence[str]]]:
    """Yield parts of at most `max_columns` characters. Each repeats the first column."""
    widths = [max(map(cell_len, column)) + 2 for column in zip(*rows, strict=True)]
    start = 1
    for end in range(2, len(widths) + 1):
        if end == len(widths) or widths[0] + sum(widths[start : end + 1]) - 2 > max_columns:
            yield [[row[0], *row[start:end]] for row in rows]
            start = end


def require_csv_suffix(path: PurePath) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path}: marks are written as a table. Give a name that ends in .csv.")


def get_short_name(level: MarkedLevel) -> str:
    return PurePath(level.id).name.removesuffix(".toml")
