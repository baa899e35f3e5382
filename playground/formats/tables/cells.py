"""Parses the numbers and the state keys in a table's cells."""

import ast
import math
import re
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from typing import TypeGuard

import numpy as np

from playground.formats.tables.table import Cells

_KEY_SEPARATOR = r"\s*[,;:|_]\s*|\s+|(?<=\d)-(?=\d)"
_SEPARATED_KEY = re.compile(rf"-?\d++(?:(?>{_KEY_SEPARATOR})(?:-?\d++|[^\W\d_][\w-]*+))++")
_THOUSANDS = re.compile(r"\s*-?[1-9]\d{0,2},\d{3}\s*")
_MAX_KEY_SIZE = 512


def join_key_columns(columns: Sequence[Cells]) -> list[object] | None:
    if len(columns) > 1:
        return list(zip(*columns, strict=True))
    return list(columns[0]) if columns else None


def parse_key(key: object) -> object:
    """Return a compound key as a tuple. JSON and CSV write one as text: "(0, 1)" or "0,1"."""
    if isinstance(key, str) and len(key) < 400:
        if (text := key.strip()).startswith(("(", "[")):
            with suppress(ValueError, SyntaxError, TypeError):
                return _freeze_key(ast.literal_eval(re.sub(r"np\.\w+", "", text)))
        if _SEPARATED_KEY.fullmatch(text := text.strip("()[] ")):
            return tuple(re.split(_KEY_SEPARATOR, text))
        return key
    return _freeze_key(key)


def _freeze_key(key: object, max_size: int = _MAX_KEY_SIZE) -> object:
    """Return `key` as nested tuples, with None for a part that is unhashable or too large."""
    if type(key) in (int, str):  # the fast path
        return key
    if isinstance(key, np.ndarray | np.generic):
        key = key.tolist()
    if not isinstance(key, list | tuple):
        return key if isinstance(key, Hashable) else None
    if len(key) >= max_size:
        return None
    return tuple([_freeze_key(part, max_size // (len(key) + 1)) for part in key])


def parse_number(cell: object) -> float | None:
    """Return NaN for an empty cell, and None for one that is not a number."""
    if isinstance(cell, str):
        text = cell.strip().replace(",", ".").replace("−", "-")
        if text in ("", "NA", "undefined"):
            return math.nan
        number = _to_float(text.removesuffix("%"))
        return number / 100 if number and text.endswith("%") else number
    if isinstance(cell, complex | np.complexfloating):  # float() would drop the imaginary part
        return None if cell.imag else float(cell.real)
    return math.nan if cell is None else _to_float(cell)


def has_decimal_points(cells: Cells) -> bool:
    """Return whether any text has a point. If so, a comma is not a decimal separator."""
    return any(isinstance(cell, str) and "." in cell for cell in cells.flat)


def is_thousands_text(cell: object) -> TypeGuard[str]:
    """Return whether `cell` is such as "1,250", whose comma may separate thousands."""
    return isinstance(cell, str) and _THOUSANDS.fullmatch(cell) is not None


def is_counter(cells: Collection[object]) -> bool:
    """Return whether `cells` are consecutive integers, from 0 or from 1."""
    return any(
        all(parse_integer(cell) == number for number, cell in enumerate(cells, first))
        for first in (0, 1)
    )


def _to_float(value: object) -> float | None:
    try:
        return float(value)  # type: ignore[arg-type]
    except TypeError, ValueError, OverflowError:
        return None


def parse_integer(value: object) -> int | None:
    """Return the integer that `value` stands for, however it is written: -3, "3" or "3.0e+00"."""
    if isinstance(value, str) and "_" in value:  # float() reads the key "1_2" as 12
        return None
    number = _to_float(value)
    return int(number) if number is not None and number.is_integer() else None


def parse_index(key: object) -> int | None:
    """Return `parse_integer(key)`, or None if that is negative."""
    number = parse_integer(key)
    return number if number is not None and number >= 0 else None
