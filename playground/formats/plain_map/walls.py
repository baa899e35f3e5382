"""Mazes with walls between their cells, expanded to one cell for each post and each wall slot."""

import csv
import math
import re
from itertools import pairwise, product

from playground.errors import InputError
from playground.formats.plain_map.collection import select_map_index
from playground.formats.plain_map.rows import Row, check_map_size

type Line = tuple[int, str]  # its number in the file, and its text

_POSTS = re.compile(r"[o+](?:[- ]++[o+])++", re.IGNORECASE)
_DASHES = re.compile(r" *+-[- ]*+")
_TABLE_CELL = re.compile(r"\( ?([1-9]\d{0,8}), ?([1-9]\d{0,8})\)")
_OFFSETS = {"E": (0, 1), "W": (0, -1), "N": (-1, 0), "S": (1, 0)}


def read_walled_maze(text: str, map_number: int | None = None) -> tuple[list[Row], list[str]]:
    """Return the expanded rows and notes on them, or no rows if `text` is in another form."""
    numbered = enumerate(text.split("\n"), 1)
    lines = [(number, line.rstrip()) for number, line in numbered if line.strip()]
    for (index, (_, line)), delimiter in product(enumerate(lines[:10]), ",;\t"):
        if {"CELL", *_OFFSETS} <= {*_split_fields(line, delimiter)}:
            note = "It is a pyamaze table, whose default start is bottom right and goal top left."
            select_map_index([lines[index][0]], map_number)
            return _read_wall_table(lines[index:], delimiter), [note]
    lines = lines if _find_post_lines(lines) else _insert_posts(lines)
    if not (post_lines := _find_post_lines(lines)):
        return [], []
    # Another drawing starts where only blank lines and titles separate two outer walls.
    starts = post_lines[:1] + [
        lower
        for upper, lower in pairwise(post_lines)
        if lines[lower][0] > lines[upper][0] + 1
        and not any("|" in line for _, line in lines[upper:lower])
        and all(re.search(r"[a-z]{2}|\d", line) for _, line in lines[upper + 1 : lower])
        and all(lines[edge][1].count("-") > len(lines[edge][1]) // 3 for edge in (upper, lower))
    ]
    index = select_map_index([lines[start][0] for start in starts], map_number)
    return _read_drawing(lines[starts[index] : [*starts, len(lines)][index + 1]]), []


def _find_post_lines(lines: list[Line]) -> list[int]:
    """Return the indices of the lines of posts, or none if `lines` are no drawing."""
    indices = [index for index, (_, line) in enumerate(lines) if _POSTS.fullmatch(line.lstrip())]
    return indices if len(indices) > 1 and "-" in lines[indices[0]][1] else []


def _read_drawing(lines: list[Line]) -> list[Row]:
    """Read alternating lines of posts, such as +--+  +, and of cells, such as |S |  |."""
    if not (post_lines := _find_post_lines(lines)):
        return []
    posts = [match.start() for match in re.finditer(r"[^- ]", lines[post_lines[0]][1])]
    check_map_size(len(post_lines) * 2, len(posts) * 2)
    rows = []
    for index in range(post_lines[0], min(post_lines[-1] + 2, len(lines))):
        number, line = lines[index]
        is_post_line = (index - post_lines[0]) % 2 == 0
        if index > post_lines[-1] and not line.lstrip().startswith("|"):
            break
        is_outside = index > post_lines[-1] or len(line) > posts[-1] + 1
        if is_outside or is_post_line != (index in post_lines):
            raise InputError(
                f"line {number} does not continue the drawing above it, in which rows of posts and"
                " rows of cells alternate. Save one whole maze in each file."
            )
        line = line.ljust(posts[-1] + 1)
        if is_post_line and any(line[post] not in "oO+" for post in posts):
            raise InputError(f"line {number}: its posts are not aligned with those above.")
        slots = ["#" if line[post] != " " else " " for post in posts]
        between = [line[left + 1 : right].strip() for left, right in pairwise(posts)]
        if not is_post_line and any(" " in cell or "|" in cell for cell in between):
            raise InputError(
                f"line {number} has several marks between two posts. Draw a post at every corner"
                " of a cell, or remove the frame."
            )
        cells = [cell for pair in zip(slots, between, strict=False) for cell in pair] + slots[-1:]
        rows.append(Row(number, ["#" if cell[:1] == "-" else cell[:1] or " " for cell in cells]))
    return rows


def _insert_posts(lines: list[Line]) -> list[Line]:
    """Return a drawing whose corners are blank with + at each, or no lines for any other text."""
    post_lines = {index for index, (_, line) in enumerate(lines) if _DASHES.fullmatch(line)}
    # A frame line has a line of cells beside it, which a title's underline has not.
    cell_lines = [index for index, (_, line) in enumerate(lines) if "|" in line]
    if not cell_lines or cell_lines[0] - 1 not in post_lines:
        return []
    first = cell_lines[0] - 1
    last = min((index for index in post_lines if index > cell_lines[-1]), default=cell_lines[-1])
    drawing = lines[first : last + 1]
    check_map_size(len(drawing), max(len(line) for _, line in drawing) // 32)
    columns = {bar.start() for _, line in drawing for bar in re.finditer(r"\|", line)}
    for wall in (wall for _, line in drawing for wall in re.finditer("-+", line)):
        columns |= {wall.start() - 1, wall.end()}
    left, right = min(columns), max(columns)
    pitch = math.gcd(*(column - left for column in columns))
    posts = range(left, right + 1, pitch)
    if left < 0 or pitch < 2 or len(posts) < 3:
        return []
    check_map_size(len(posts) * 2)

    def add_posts(line: str) -> str:
        characters = list(line.ljust(right + 1))
        characters[left : right + 1 : pitch] = "+" * len(posts)
        return "".join(characters)

    result: list[Line] = []
    for index, (number, line) in enumerate(drawing, first):
        if index not in post_lines and index - 1 not in post_lines:  # a line with no walls is blank
            result.append((number, add_posts("")))
        result.append((number, add_posts(line) if index in post_lines else line))
    return result


def _split_fields(line: str, delimiter: str) -> list[str]:
    fields = next(csv.reader([line[:1000]], delimiter=delimiter, skipinitialspace=True))
    return [field.strip().upper() for field in fields]


def _read_wall_table(lines: list[Line], delimiter: str) -> list[Row]:
    """Read pyamaze's CSV: a (row, column) from 1, then 1 for each of its sides that is open."""
    labels = _split_fields(lines[0][1], delimiter)
    is_open: dict[tuple[int, int], bool] = {}  # by the wall slot's expanded (row, column)
    line_by_cell: dict[tuple[int, int], int] = {}
    for number, line in lines[1:]:
        fields = dict(zip(labels, _split_fields(line, delimiter), strict=False))
        if not any(fields.values()):
            continue
        position = _TABLE_CELL.fullmatch(fields.get("CELL", ""))
        flags = {direction: fields.get(direction, "").removesuffix(".0") for direction in _OFFSETS}
        if not position or not {*flags.values()} <= {"0", "1"}:
            raise InputError(f'line {number}: expected a pyamaze row, such as "(1, 2)",1,0,0,1.')
        row, column = 2 * int(position[1]) - 1, 2 * int(position[2]) - 1
        line_by_cell[row, column] = number
        for direction, flag in flags.items():
            slot = row + _OFFSETS[direction][0], column + _OFFSETS[direction][1]
            if is_open.setdefault(slot, flag == "1") != (flag == "1"):
                raise InputError(
                    f"line {number}: side {direction} of cell {position[0]} is {flag}, but an"
                    " earlier line gives that wall the opposite value. Make the two agree."
                )
    height, width = (max((cell[axis] for cell in line_by_cell), default=1) + 2 for axis in (0, 1))
    check_map_size(height, width)
    for row, column in product(range(1, height, 2), range(1, width, 2)):
        if (row, column) not in line_by_cell:
            raise InputError(
                f"the pyamaze table has no row for cell ({row // 2 + 1}, {column // 2 + 1})."
                " Is the file truncated?"
            )
    cells = [["#"] * width for _ in range(height)]
    for row, column in (*line_by_cell, *filter(is_open.get, is_open)):
        cells[row][column] = " "
    cells[1][1], cells[-2][-2] = "G", "S"
    return [Row(lines[0][0], row_cells) for row_cells in cells]
