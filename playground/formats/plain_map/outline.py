"""Finds the bounds of the map in a file, excluding titles and margins."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, permutations

from playground import limits
from playground.errors import InputError
from playground.formats.plain_map.collection import select_map_index
from playground.formats.plain_map.legends import Legend
from playground.formats.plain_map.rows import Row, get_size_fields
from playground.text import format_count, format_truncated_list


def find_map_rows(rows: list[Row], legend: Legend, map_number: int | None = None) -> list[Row]:
    """Return the rows from the first of the map `map_number` to its last."""
    cells = set[str]().union(*(row.cells for row in rows))
    unknown_cells = {cell for cell in cells if not legend.accepts_cell(cell)} - {" "}
    tile_rows = [index for index, row in enumerate(rows) if _is_map_row(row, legend, unknown_cells)]
    if not tile_rows:
        raise InputError("there is no map here, only words. Give a file with rows of tiles.")
    if _is_size_line(rows[tile_rows[0]], rows[tile_rows[0] + 1 : tile_rows[-1] + 1], legend):
        del tile_rows[0]
    floor_rows = _find_floor_rows(rows, tile_rows, legend)
    indices = sorted({*tile_rows, *floor_rows})
    # A row of floor separates two maps only if each has a start.
    has_start = any(legend.get_meaning(cell) == "start" for cell in cells)
    blocks = [[rows[tile_rows[0]]]]
    for previous, index in pairwise(tile_rows if has_start else indices):
        if rows[index].follows_break or index > previous + 1:
            blocks.append([])
        blocks[-1].append(rows[index])
    if selected_rows := _select_block(blocks, legend, map_number):
        return find_map_rows(selected_rows, legend)
    span = range(indices[0], indices[-1] + 1)
    map_rows = [rows[index] for index in span if index in floor_rows or _get_length(rows[index])]
    return _crop_to_size(map_rows, get_size_fields(rows[indices[0] - 1]) if indices[0] else [])


def make_rectangular(rows: list[Row], legend: Legend) -> tuple[list[Row], list[str]]:
    """Return rows of equal length without margins or padding, and notes on ambiguous cells."""
    indent, notes = min(_get_indent(row) for row in rows if _get_length(row)), []
    trimmed = [row._replace(cells=row.cells[indent : _get_length(row)]) for row in rows]
    is_text = all(isinstance(row.cells, str) for row in rows)
    spaces_are_floor = _are_spaces_floor(rows, legend)
    if blank_lines := [str(row.line) for row in rows if row.is_blank]:
        notes.append(f"Empty rows are floor: line {format_truncated_list(blank_lines, 5)}.")
    if not legend.get_meaning(" "):
        trimmed = [_remove_spaces(row) for row in trimmed]
    elif is_text and not any(str(row.cells[1::2]).strip() for row in trimmed):
        trimmed = [row._replace(cells=row.cells[::2]) for row in trimmed]
        spaces_are_floor = _are_spaces_floor(trimmed, legend)
    elif spaces_are_floor:
        left, right = indent, max(map(_get_length, rows))
        if left and not _is_wall(_get_column(rows, left), legend):
            left = 0
            notes.append("No wall closes its left side, so the spaces there are floor.")
        shortest = min(len(row.cells) for row in rows)
        if shortest > right and not _is_wall(_get_column(rows, right - 1), legend):
            if is_text:  # trailing spaces are invisible, and terminals add them
                notes.append("Trailing spaces are left out. Draw floor there with dots.")
            else:
                right = shortest
                notes.append("No wall closes its right side, so the empty cells there are floor.")
        trimmed = [row._replace(cells=row.cells[left:right]) for row in rows]
    lengths = [len(row.cells) for row in trimmed]
    width = max(lengths)
    side = max(width, len(rows))
    limits.require_within(side, limits.MAP_SIDE, "cells a side", "Use a smaller map.")
    if spaces_are_floor and min(lengths) < width:  # editors drop the spaces at the end of a line
        short_line = trimmed[lengths.index(min(lengths))].line
        notes.append(f"Short lines, such as line {short_line}, end in floor.")
        padding = [" "] * width
        return [row._replace(cells=[*row.cells, *padding][:width]) for row in trimmed], notes
    common_length = Counter(lengths).most_common(1)[0][0]
    for row, length in zip(trimmed, lengths, strict=True):
        if length != common_length:
            raise InputError(
                f"line {row.line} has {format_count(length, 'cell')}, but line"
                f" {trimmed[lengths.index(common_length)].line} has {common_length}. Make the rows"
                " equally long."
            )
    return trimmed, notes


def _crop_to_size(rows: list[Row], size_fields: list[str]) -> list[Row]:
    """Drop the blank rows and columns beyond a size line's height and width, in either order."""
    if len(size_fields) == 2:
        filled_height = max(index for index, row in enumerate(rows, 1) if not row.is_blank)
        filled_width = max(map(_get_length, rows))
        for height, width in sorted(permutations(map(int, size_fields)), reverse=True):
            if filled_height <= height <= len(rows) and filled_width <= width:
                return [row._replace(cells=row.cells[:width]) for row in rows[:height]]
    return rows


def _find_floor_rows(rows: list[Row], tile_indices: list[int], legend: Legend) -> set[int]:
    """Return the indices of the blank rows that are floor, given those of the rows with tiles."""
    tile_rows = [rows[index] for index in tile_indices]
    if not _are_spaces_floor(tile_rows, legend):
        return set()
    left, right = min(map(_get_indent, tile_rows)), max(map(_get_length, tile_rows))
    blank = {index for index, row in enumerate(rows) if row.is_blank and len(row.cells) >= right}
    if not blank:
        return set()
    floor = set[int]()
    sides: list[Sequence[str]] = [_get_column(tile_rows, side) for side in (left, right - 1)]
    sides += [tile_rows[side].cells[left:right] for side in (0, -1)]
    if not all(_is_wall(side, legend) for side in sides):
        floor = blank.intersection(range(tile_indices[0], tile_indices[-1]))
    for edge, step in ((tile_indices[0], -1), (tile_indices[-1], 1)):
        end = edge + step
        while end in blank and abs(rows[end].line - rows[end - step].line) == 1:
            end += step
        # Blank rows that lead to a title or a footer are only separators.
        is_separator = 0 <= end < len(rows) and not get_size_fields(rows[end])
        if not (is_separator or _is_wall(rows[edge].cells[left:right], legend)):
            floor.update(range(edge + step, end, step))
    return floor


def _is_map_row(row: Row, legend: Legend, unknown_cells: set[str]) -> bool:
    """A row with an invalid cell still counts, so that the cell is reported."""
    cells = set(row.cells) - {" "}
    unknown = cells & unknown_cells
    if legend.form == "pacman" and all(map(str.isdigit, cells)):  # a size or a position
        return False
    if not unknown:
        return bool(cells)
    unknown_count = sum(cell in unknown for cell in row.cells)
    filled_count = sum(cell != " " for cell in row.cells)
    text = row.cells.strip() if isinstance(row.cells, str) else ""
    has_words = re.search("[A-Za-z][a-z]{2}", text) and (legend.form != "lake" or " " in text)
    has_one_typo = len(cells) > 1 and re.fullmatch("[A-Za-z]", "".join(unknown))
    return bool(2 * unknown_count <= filled_count or has_one_typo) and not has_words


def _is_size_line(row: Row, below: list[Row], legend: Legend) -> bool:
    """Return whether `row` states the height of the rows `below`, and cannot be one of them."""
    fields = get_size_fields(row)
    if str(len(below)) not in fields or not below:
        return False
    if legend.get_meaning(" ") and not isinstance(row.cells, str) and " " in row.cells:
        return not all(map(legend.get_meaning, fields))  # or else they are tiles, followed by floor
    return _get_length(row) != max(map(_get_length, below))


def _select_block(blocks: list[list[Row]], legend: Legend, map_number: int | None) -> list[Row]:
    """Return the rows of the map `map_number`, or none if all the blocks form one map.

    Blank lines may separate the rows of one map, or else blocks that could each be a map.
    """

    def has_meaning(block: list[Row], *meanings: str) -> bool:
        return any(legend.get_meaning(cell) in meanings for row in block for cell in set(row.cells))

    maps = [block for block in blocks if has_meaning(block, "start")]
    if not maps:
        maps = [block for block in blocks if len(block) > 1]
    elif all(len(block) == 1 for block in blocks):
        maps = [block for block in maps if has_meaning(block, "goal", "cheese", "food")]
    if len(maps) <= 1:
        select_map_index([blocks[0][0].line], map_number)
        return []
    # A map that lacks a start still has a number.
    map_ids = set(map(id, maps))
    maps = [block for block in blocks if len(block) > 1 or id(block) in map_ids]
    index = select_map_index([block[0].line for block in maps], map_number)
    if len(maps) < len(blocks):
        line = next(block[0].line for block in blocks if len(block) == 1 and block not in maps)
        raise InputError(
            f"line {line} is a row of no map. Put empty lines between the maps, and none in them."
        )
    return maps[index]


def _are_spaces_floor(rows: list[Row], legend: Legend) -> bool:
    """Return False if the map uses only another symbol for floor."""
    interiors = (row.cells[_get_indent(row) : _get_length(row)] for row in rows if " " in row.cells)
    symbols = set[str]().union(*(row.cells for row in rows)) - {" "}
    has_floor_symbol = legend.form != "pacman" and "floor" in map(legend.get_meaning, symbols)
    has_inner_space = (" " in cells for cells in interiors)
    return bool(legend.get_meaning(" ")) and (not has_floor_symbol or any(has_inner_space))


def _get_column(rows: list[Row], column: int) -> list[str]:
    return [row.cells[column] if column < len(row.cells) else " " for row in rows]


def _is_wall(side: Sequence[str], legend: Legend) -> bool:
    """Return whether `side` is a wall, allowing two gaps for an entrance and an exit."""
    gap_count = sum(legend.get_meaning(cell) != "wall" for cell in side)
    return gap_count <= min(2, len(side) // 5)


def _remove_spaces(row: Row) -> Row:
    """Remove spaces between single cells. Between longer runs they may separate two maps."""
    if not isinstance(row.cells, str):
        return row
    runs = row.cells.split()
    if len(runs) > 1 and max(map(len, runs)) > 1:
        raise InputError(
            f"line {row.line} has a gap in it. Save each map in a separate file, with spaces"
            " between all of its cells or none."
        )
    return row._replace(cells="".join(runs))


def _get_indent(row: Row) -> int:
    return next((index for index, cell in enumerate(row.cells) if cell != " "), 0)


def _get_length(row: Row) -> int:
    if isinstance(row.cells, str):
        return len(row.cells.rstrip(" "))
    return next((index for index in range(len(row.cells), 0, -1) if row.cells[index - 1] != " "), 0)
