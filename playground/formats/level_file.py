"""Parses a TOML level, and finds the line of an error in it."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playground import limits
from playground.errors import InputError, LevelError, prefix_errors

_DEEP_KEY = re.compile(
    r"""(?m)(?:^|[\[{,])(?:[ \t]*+(?:[\w-]++|"[^"\n]{0,99}+"|'[^'\n]{0,99}+')[ \t]*+\.){1100}"""
)
_LEVEL_KEY = re.compile(
    r"""^[ \t]{0,80}(?:(?:format|game|gamma|max_steps|slip)[ \t]*+=|\[tiles\b"""
    r"""|\w{1,40}[ \t]*+=[ \t]*+["'](?:lake|maze)["'])""",
    re.MULTILINE | re.IGNORECASE,
)


def is_toml(path: Path, text: str) -> bool:
    """Return whether the file is intended as a TOML level, even if it is invalid."""
    suffix = path.suffix.lower()
    return suffix == ".toml" or (suffix != ".py" and _LEVEL_KEY.search(text) is not None)


def parse_toml(text: str, source: str) -> dict[str, object]:
    with prefix_errors(source):
        check_item_count(text)
    try:
        if _DEEP_KEY.search(text):  # tomllib takes quadratic time in a dotted key's depth
            raise RecursionError
        document = tomllib.loads(text)
        _check_value_size(document)
    except RecursionError:
        raise InputError(f"{source}: lists or tables are nested too deeply.") from None
    except ValueError as error:
        cause = str(error)
        if isinstance(error, tomllib.TOMLDecodeError):
            cause, source = error.msg, f"{source}, line {error.lineno}, column {error.colno}"
        raise InputError(
            f"{source}: this is not valid TOML ({cause[:200]}). Write key = value, with text"
            ' in "quotes" and a map in """triple quotes""".'
        ) from None
    return document


def check_item_count(text: str) -> None:
    """Limit the values outside the map before parsing: tomllib takes microseconds for each."""
    without_map = "".join(text.split('"""', 2)[::2])
    count = max(text.count("\n"), *map(without_map.count, ",=["))
    fix_hint = "Build a level of this size in Python, with from_arrays, and keep its arrays."
    limits.require_within(count, limits.TOML_ITEMS, "values or lines of TOML", fix_hint)


def _check_value_size(value: object, depth: int = 0) -> None:
    """Reject nesting that is too deep, and integers that are too long, for `repr`."""
    if depth > limits.NESTING:
        raise RecursionError
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_value_size(item, depth + 1)
    elif isinstance(value, int) and value.bit_length() > 1000:
        raise ValueError("A number is far too long")


@contextmanager
def locate_errors(source: str, text: str = "") -> Iterator[None]:
    """Prefix each `InputError` with `source` and, if it is known, the line number in `text`."""
    try:
        yield
    except InputError as error:
        line = _find_error_line(error, text) if isinstance(error, LevelError) else None
        raise InputError(f"{source}{f', line {line}' if line else ''}: {error}") from None


def _find_error_line(error: LevelError, text: str) -> int | None:
    """Search for each part of the key path in turn, since tomllib records no positions."""
    text = re.sub(r"(?m)^[ \t]*+#.*=.*", "#", text)  # ignore keys in comments
    position = None
    for part in error.key_path:
        pattern = rf"""(?:^|[\[.{{,])[ \t]*(["']?){re.escape(str(part))}\1[ \t]*[=.\]]"""
        if match := re.compile(pattern, re.MULTILINE).search(text, max((position or 0) - 1, 0)):
            position = match.end()
    if position is None:
        return None
    line = text.count("\n", 0, position) + 1
    if error.map_row is not None:
        opening, *later_lines = text[position:].split("\n")
        row_lines = [number for number, row in enumerate(later_lines, line + 1) if row.strip()]
        if opening.strip() in ('"""', "'''", "[") and error.map_row < len(row_lines):
            return row_lines[error.map_row]
    return line
