"""Splits text into rows of cells, with any common separator and either decimal mark."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from playground.errors import InputError
from playground.formats.tables.cells import parse_number
from playground.formats.tables.table import Cells
from playground.mdp.arrays import Floats
from playground.text import format_count, quote_value


@dataclass(frozen=True)
class Sheet:
    """The non-empty lines of a file, split into cells."""

    rows: list[list[str]]
    line_numbers: list[int]  # of each row, from 1

    @classmethod
    def from_text(cls, text: str) -> Sheet:
        lines = _remove_brackets(text).splitlines()
        separator = _detect_separator(lines)
        if separator == " ":
            lines = [" ".join(line.split()) for line in lines]
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator == " ")
        sheet = cls([], [])
        for row in reader:
            while row and not row[-1].strip():
                row.pop()
            if row:
                sheet.rows.append(row)
                sheet.line_numbers.append(reader.line_num)
        return sheet

    def __getitem__(self, part: slice) -> Sheet:
        return Sheet(self.rows[part], self.line_numbers[part])

    def build_grid(self, width: int) -> Cells:
        """Return the cells as a 2-D array of strings, with short rows padded to `width`."""
        for row, line in zip(self.rows, self.line_numbers, strict=True):
            if len(row) > width:
                raise InputError(
                    f"line {line} has {format_count(len(row), 'cell')}, where the others have"
                    f" {width}. Give every row the same number."
                )
            row += [""] * (width - len(row))
        return np.array(self.rows, object).reshape(-1, width)

    def parse_numbers(self, cells: Cells) -> Floats:
        """Convert columns of the grid to floats. An empty cell is NaN."""
        with suppress(ValueError):
            return cells.astype(float)
        numbers = list(map(parse_number, cells.flat))
        if None in numbers:
            row, column = divmod(numbers.index(None), cells.shape[1])
            raise InputError(
                f"line {self.line_numbers[row]} holds {quote_value(cells[row, column])}, which is"
                " not a number. Correct it, or remove the line."
            )
        return np.reshape(np.array(numbers, float), cells.shape)


def _remove_brackets(text: str) -> str:
    """Convert printed output: a nested list, a list of actions, or `State 0: [...]` lines."""
    if match := re.fullmatch(r"\s*+(?:array\()?\[([^\[\]]*+)\]\)?\s*+", text):
        return "\n".join(match[1].replace(",", " ").split())
    if re.match(r"\s*+(array\()?\[\[", text):
        return re.sub(r"array\(|, dtype=\w+|[\[\])]", " ", text)
    if ": [" in text[:1000]:
        pattern = r"(?im)^(?:state )?(\d+): \[(.*)\]"
        return re.sub(pattern, lambda row: f"{row[1]} {row[2].replace(',', ' ')}", text)
    return text


def _detect_separator(lines: list[str]) -> str:
    """Return the first separator that delimits the last cell of most lines."""
    strided = lines[:: len(lines) // 50 + 1]
    sample = [line for line in (re.sub('"[^"]*"', "x", line).strip() for line in strided) if line]

    def matches_majority(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line[-400:])) for line in sample) > len(sample)

    for separator in ";\t|":  # tried first, since a comma may be a decimal mark
        if matches_majority(rf"[{separator}]([^,;\t|]*|\s*[-+−]?\d*,\d[\deE+-]*)$"):
            return separator
    is_spaced = matches_majority(r"[\d.]\s+[-+−]?\.?\d\S*$") or not matches_majority(",")
    return " " if is_spaced and matches_majority(r"\d|\s\S+\s") else ","
