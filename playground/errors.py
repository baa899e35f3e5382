"""User-facing errors, and suggestions for misspelt names."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
lazy from difflib import get_close_matches


class SourceLocation(NamedTuple):
    file: str
    line_number: int | None
    function_name: str | None  # None for a syntax error

    def __str__(self) -> str:
        suffix = f", in {self.function_name}" if self.function_name else ""
        return f'File "{self.file}", line {self.line_number}{suffix}'


class InputError(ValueError):
    """Invalid input. `summary` gives the file, the location, the cause and the fix.

    `details` is the traceback of the user's code, if any. `str(error)` has both. `location` is
    the traceback's innermost frame, outside libraries if possible.
    """

    def __init__(
        self, summary: str, details: str = "", location: SourceLocation | None = None
    ) -> None:
        super().__init__(f"{summary}\n{details}" if details else summary)
        self.summary, self.details, self.location = summary, details, location

    def format_located_summary(self) -> str:
        """Return `summary`, with `location` below it in place of the whole traceback."""
        return f"{self.summary}\n  {self.location}" if self.location else self.summary

    def copy(self, prefix: str = "") -> InputError:
        """Return a plain InputError, which is picklable and keeps no stack frame alive."""
        return InputError(prefix + self.summary, self.details, self.location)


class LevelError(InputError):
    """An invalid key of a level. The level's reader adds the file name and the line number."""

    def __init__(
        self, message: str, key_path: tuple[str, ...] = (), map_row: int | None = None
    ) -> None:
        super().__init__(message)
        self.key_path = key_path
        self.map_row = map_row  # zero-based


@contextmanager
def prefix_errors(prefix: object) -> Iterator[None]:
    """Prepend `prefix`, such as a file name, to an InputError raised in the block."""
    try:
        yield
    except InputError as error:
        raise error.copy(f"{prefix}: ") from None


def require_known_format(version: object, supported_version: int) -> None:
    if str(version).isdecimal() and float(str(version)) > supported_version:
        raise LevelError(
            f"format {str(version)[:20]} is from a later release; this one reads format"
            f" {supported_version}. Upgrade rl-playground.",
            ("format",),
        )


def find_nearest_name(name: str, valid_names: Iterable[str]) -> str | None:
    """Return the valid name of which `name` is probably a misspelling."""
    by_folded_case = {valid_name.casefold(): valid_name for valid_name in valid_names}
    matches = get_close_matches(name[:100].casefold(), by_folded_case, n=1)
    return by_folded_case[matches[0]] if matches else None


def suggest_nearest_name(name: str, valid_names: Iterable[str]) -> str | None:
    """Return a fix hint with the nearest valid name, or None if none is similar."""
    nearest_name = find_nearest_name(name, valid_names)
    return f"Did you mean {nearest_name}?" if nearest_name else None


def suggest_name(name: str, valid_names: Iterable[str]) -> str:
    """Return a fix hint with the nearest valid name, or else a list of the valid names."""
    choices = list(dict.fromkeys(valid_names))
    listing = ", ".join(choice[:60] for choice in choices[:20])
    suffix = ", ..." if len(choices) > 20 else "."
    return suggest_nearest_name(name, choices) or f"Choose from {listing}{suffix}"
