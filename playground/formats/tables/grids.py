"""Finds a grid of numbers in a sheet, such as state values that are laid out like the map."""

import numpy as np

from playground.formats.tables.cells import is_counter, parse_number
from playground.formats.tables.sheet import Sheet
from playground.formats.tables.table import Table


def find_number_grid(sheet: Sheet, shape: tuple[int, int]) -> Table | None:
    """It may have a title, numbered rows and columns, borders, and text in place of walls."""
    height, width = shape
    rows = [row for row in sheet.rows if "".join(row).strip("-+=|:` ")]  # without borders
    rows = [row for row in rows if not (row[0].startswith("#") and len(row) != width)]
    above, rows = rows[:-height], rows[-height:]
    if len(rows) < height or min(shape) == 1:
        return None
    while max(map(len, rows)) > width and _is_margin([row[0] if row else "" for row in rows]):
        rows = [row[1:] for row in rows]
    if max(map(len, rows)) != width or not all(_is_header(row, width) for row in above):
        return None
    if not any(_is_number(cell) for row in rows for cell in row):
        return None
    return Table(np.array([row + [""] * (width - len(row)) for row in rows], object))


def _is_number(cell: str) -> bool:
    return bool(cell.strip()) and parse_number(cell) is not None


def _is_margin(column: list[str]) -> bool:
    """Return whether it is blank, or labels the rows."""
    return is_counter(column) or not any(map(_is_number, column))


def _is_header(row: list[str], width: int) -> bool:
    """Return whether it is a title, or labels the columns."""
    is_title = not (_is_number(row[0]) or (len(row) >= width and _is_number(row[-1])))
    return is_title or is_counter(row[-width:])
