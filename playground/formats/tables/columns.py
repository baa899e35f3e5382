"""Finds the table in a sheet, with or without a title, a header and an index."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from playground.errors import InputError
from playground.formats.tables import headings
from playground.formats.tables.cells import (
    is_counter,
    join_key_columns,
    parse_integer,
    parse_number,
)
from playground.formats.tables.headings import build_action_lookup, get_role, normalize_name
from playground.formats.tables.sheet import Sheet
from playground.formats.tables.table import Cells, Table

_SAMPLE_SIZE = 99  # lines inspected to infer a column's type
_COMMENT = re.compile(r"#(?![A-Z/0]{3,}[!?]?$)")  # but not a spreadsheet's #DIV/0! or #N/A
_MARKDOWN = re.compile(r"```|[\s:]*-{3}[-:\s]*$")  # a fence, or the rule under a header


def find_sheet_table(
    sheet: Sheet, actions: Sequence[str], row_count: int, map_shape: tuple[int, int] | None = None
) -> Table:
    """The level's `actions` and sizes distinguish the header and the index from the data."""
    if map_shape and (symbols := _find_symbol_grid(sheet, actions, map_shape)):
        return Table(np.array(symbols, object))
    above, body = _split_header(sheet, actions)
    widths = Counter(map(len, body.rows))
    width = widths.most_common(1)[0][0]
    notes: tuple[str, ...] = ()
    label_counts = (len(actions), 1, row_count, *(map_shape or ())[1:])
    if _has_numbered_header(above, body, label_counts, row_count):
        notes = (f"Line {body.line_numbers[0]} is taken as a header.",) if width == 1 else ()
        above, body = [body.rows[0]], body[1:]
        if _is_index_name_row(body.rows[0], width) and len(body.rows) > 1:
            above, body = [*above, body.rows[0]], body[1:]
    # A single # before the names is not a heading.
    above = [row[1:] if len(row) > width and row[0].strip() == "#" else row for row in above]
    if above and (len(above[-1]) in widths or _is_labelled_header(above[-1], actions)):
        width = max(width, len(above[-1]))  # the last column may be empty
    header = _merge_header(above, width, actions)

    grid = body.build_grid(width)
    named = headings.find_named_columns(header, actions)
    used = [i for i in range(width) if i in named or any(map(str.strip, grid[:, i]))]
    grid, header = grid[:, used], [header[column] for column in used if header]
    index_count = _count_index_columns(grid, len(actions), has_blank_corner=header[:1] == [""])
    keys = join_key_columns(list(grid.T[:index_count]))
    key_names, columns = header[:index_count] or [""] * index_count, header[index_count:] or None
    cells, lines = grid[:, index_count:], body.line_numbers
    return Table(cells, keys, columns, notes=notes, key_names=key_names, line_numbers=lines)


def _find_symbol_grid(
    sheet: Sheet, actions: Sequence[str], map_shape: tuple[int, int]
) -> list[list[str]] | None:
    """Return the rows of a policy drawn like the map, with any symbol on walls and terminals."""
    (height, width), names = map_shape, build_action_lookup(actions)
    if len(sheet.rows) > 2 * height + _SAMPLE_SIZE or width == 1:
        return None
    rows = []
    for row in sheet.rows:
        symbols = row if len(row) > 1 else row[0].split()
        symbols = symbols if len(symbols) > 1 else list(row[0].strip())
        symbols = [symbol for cell in symbols if (symbol := cell.strip(" '\"\ufe0f"))]
        are_symbols = (len(symbol) == 1 or normalize_name(symbol) in names for symbol in symbols)
        if len(symbols) == width and all(are_symbols):
            rows.append(symbols)
    has_symbol = any(not symbol.isdecimal() for row in rows for symbol in row)
    has_action = any(s.isdecimal() or normalize_name(s) in names for row in rows for s in row)
    return rows if len(rows) == height and has_symbol and has_action else None


def _split_header(sheet: Sheet, actions: Sequence[str]) -> tuple[list[list[str]], Sheet]:
    """Return the lines above the data, and the data."""
    rows, names = sheet.rows, build_action_lookup(actions)
    indices = [
        i for i, row in enumerate(rows) if not (_COMMENT.match(row[0]) or _MARKDOWN.match(row[-1]))
    ]
    last_cells = [normalize_name(rows[i][-1]) for i in indices[-_SAMPLE_SIZE:]]
    has_action_names = 2 * sum(cell in names for cell in last_cells) > len(last_cells)

    def is_data(row: list[str]) -> bool:
        """Test both ends, so that one typo does not turn a data row into a header."""
        ends = [cell for cell in (row[0], row[-1]) if cell.strip()]
        has_number = any(parse_number(cell) is not None for cell in ends)
        return has_number or (has_action_names and normalize_name(row[-1]) in names)

    first = next((i for i in indices if is_data(rows[i])), None)
    if first is None:
        raise InputError(
            "no row of numbers or actions was found. Give each state a line, with one action"
            f" ({', '.join(actions[:12])}) or one number for each action."
        )
    above = [row for row in rows[:first] if not _MARKDOWN.match(row[-1])]
    indices = [i for i in indices if i >= first]
    return above, Sheet([rows[i] for i in indices], [sheet.line_numbers[i] for i in indices])


def _merge_header(above: list[list[str]], width: int, actions: Sequence[str]) -> list[str]:
    """Return one heading for each column, or none if `above` holds only titles."""
    rows = [[cell.lstrip("# ") for cell in row] for row in above[-_SAMPLE_SIZE:]]
    # Under a multi-row header, pandas writes the index names on a separate line.
    has_index_names = len(rows) > 1 and len(rows[-2]) == width > len(rows[-1])
    index_names = rows.pop() if has_index_names and _is_index_name_row(rows[-1], width) else []
    # R leaves the index without a heading. Anything shorter is a title, unless it names actions.
    headers = [row for row in rows if len(row) <= width and _names_all_actions(row, actions)]
    headers = headers or [row for row in rows[-1:] if 0 <= width - len(row) <= 1]
    if not headers:
        return []
    header = [""] * (width - len(headers[-1])) + headers[-1]
    named = headings.find_named_columns(header, actions)
    if named and len(index_names) > min(named):  # a comment under the header
        return header
    return index_names + header[len(index_names) :]


def _names_all_actions(row: list[str], actions: Sequence[str]) -> bool:
    return len(set(headings.find_named_columns(row, actions).values())) == len(actions)


def _is_labelled_header(row: list[str], actions: Sequence[str]) -> bool:
    """Return whether `row` holds only actions and known labels, unlike a title that names them."""
    named = headings.find_named_columns(row, actions)
    are_labels = (column in named or get_role(cell) for column, cell in enumerate(row))
    return _names_all_actions(row, actions) and all(are_labels)


def _is_index_name_row(row: list[str], width: int) -> bool:
    return len(row) < width and all(parse_number(cell) is None for cell in row if cell.strip())


def _has_numbered_header(
    above: list[list[str]], body: Sheet, label_counts: Sequence[int], row_count: int
) -> bool:
    """pandas heads its columns 0, 1, 2, ..., which could also be a state's row."""
    if len(body.rows) < 2:
        return False
    first, second = ([cell.strip() for cell in row] for row in body.rows[:2])
    corner_width = sum(not cell or parse_number(cell) is None for cell in first)
    corner, labels = first[:corner_width], first[corner_width:]
    if len(labels) not in label_counts or not all(re.fullmatch(r"-?\d{1,9}", n) for n in labels):
        return False
    numbers = sorted(map(int, labels))
    if numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    if above and len(above[-1]) >= max(len(first) - 1, 1):  # a header, or its upper level
        return corner[:1] == [""] or _is_index_name_row(second, len(first))
    if not corner:
        return len(body.rows) == row_count + 1
    has_index = parse_integer(second[0]) is not None
    return has_index or get_role(corner[0]) is not None or (len(labels) > 2 and numbers[0] == 0)


def _count_index_columns(grid: Cells, action_count: int, has_blank_corner: bool) -> int:
    """Infer the count from the cells. Where the header has labels, they override it later."""
    width = grid.shape[1]
    if width == 1:
        return 0
    has_counter = len(grid) > 2 and is_counter(grid[:, 0])
    if width == action_count and not (has_counter or _has_words(grid[:, 0])):
        return 0
    if width > 2 and all(_has_words(grid[:, column]) for column in (1, -1)):
        return int(has_counter or has_blank_corner)  # actions, laid out like the map
    candidates = (n for n in (1, 2) if width - n in (action_count, 1) and _are_keys(grid[:, :n]))
    return next(candidates, int(has_counter or has_blank_corner or _has_words(grid[:, 0])))


def _has_words(column: Cells) -> bool:
    sample = [cell for cell in column[:_SAMPLE_SIZE] if cell.strip()]
    return 2 * sum(parse_number(cell) is None for cell in sample) > len(sample)


def _are_keys(columns: Cells) -> bool:
    sample = columns[:_SAMPLE_SIZE]
    fraction_count = sum(
        bool(cell.strip() and parse_number(cell) and parse_integer(cell) is None)
        for cell in sample.flat
    )
    return 2 * fraction_count < sample.size and 2 * len(set(map(tuple, sample))) > len(sample)
