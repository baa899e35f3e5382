"""Splits text into rows of cells, without interpreting the cells."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from playground import limits
from playground.errors import InputError

NUMBER = re.compile(r"-?\d{1,9}(?:\.\d{0,20})?(?:[eE]\+00)?", re.ASCII)

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}m")  # Gymnasium prints its agent with one
_NUMPY_ITEM = re.compile(r"np\.\w{1,9}\(([^()]{1,40})\)")  # as NumPy prints an item of a list
_TRIPLE_QUOTE = re.compile(r"""^(?:[\w \t]{1,80}=[ \t]{0,9}r?)?(?:"{3}|'{3})\\?|(?:"{3}|'{3})$""")
_COMMENT = re.compile(r"""(?m)(?<=[,\[\]{}])(?:\s{1,80}(?:#|//) ?[A-Za-z]{2}[^"'\n#/]*+$)++""")
_QUOTED_ROW = re.compile(r"""\s*+(["'])([^"']{2,}+)\1[,;\s]*+""")
# A lake's row in a YAML list or a comment, or with the key beside it, as in Gymnasium's manual.
_LAKE_ROW = re.compile(
    r"""\s*+(?:[-#] ++)?["']?((?=[SG]*+[FH])[SFHG]{3,}+)["']?\s*+(?:[(#][^()\n]*[a-z]\)?\s*+)?"""
)
_TABLE_RULE = re.compile(r"(?:\| ?:?-{3,}+:? ?)++\|")  # under a header, in Markdown
_INNERMOST_LIST = re.compile(r"[\[({]([^\[\](){}]*+)[\])}]")
_ITEM = re.compile(r"""[bu]?"([^"\n]*)"|[bu]?'([^'\n]*)'|([^\s,;]+)""")
_DIGIT_OR_QUOTE = re.compile(r"""[0-9'"]""")


class Row(NamedTuple):
    line: int  # in the file, from 1
    cells: Sequence[str]  # a string where each character is a cell; an empty cell is a space
    follows_break: bool = False  # a blank line or the start of another list precedes it

    @property
    def is_blank(self) -> bool:
        return all(cell == " " for cell in self.cells)


def get_size_fields(row: Row) -> list[str]:
    """Return the one or two integers that are all of `row`, as in a size line, or else none."""
    fields = row.cells.split() if isinstance(row.cells, str) else row.cells
    filled = [field for field in fields if field != " "]
    is_size = len(filled) <= 2 and all(map(str.isdecimal, fields[: len(filled)]))
    return filled if is_size and all(len(field) <= 4 for field in filled) else []


def normalize_characters(text: str) -> str:
    """Normalize line ends and spaces, and remove colour codes and NumPy's scalar wrappers."""
    text = _NUMPY_ITEM.sub(r"\1", _COLOUR_CODE.sub("", text))
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return text if "\n" in text.strip() else text.replace("\\n", "\n")


def check_text_size(text: str) -> None:
    limits.require_within(text.count("\n"), limits.MAP_LINES, "lines", "Give one map.")
    bracket_count = sum(map(text.count, "[({"))
    limits.require_within(bracket_count, limits.MAP_LINES, "brackets", "Give one map.")


def split_rows(text: str, symbols: Collection[str] = ()) -> list[Row]:
    """Return all candidate rows, titles included. `symbols` are cells, and never separators."""
    words = re.split(r", ?|[;/]", text.strip("[] \n"), maxsplit=limits.MAP_SIDE)
    if len(words) > 1 and all(len(word) == len(words[0]) > 1 and word.isalpha() for word in words):
        return [Row(1, word) for word in words]  # a whole map on one line
    if rows := list(_iterate_list_rows(text)):
        if text.count("[") > text.count("]"):
            raise InputError("a list is opened with [ and never closed. Is the file truncated?")
        return rows
    previous_number, has_quotes = 0, '"""' in text or "'''" in text
    for number, line in enumerate(text.split("\n"), 1):
        check_map_size(len(line) // 32)
        if cells := _split_cells(_TRIPLE_QUOTE.sub("", line) if has_quotes else line, symbols):
            rows.append(Row(number, cells, follows_break=number > previous_number + 1))
            previous_number = number
            check_map_size(len(cells) // (2 if isinstance(cells, str) else 1), len(rows))
    return _remove_numbering(rows)


def _iterate_list_rows(text: str) -> Iterator[Row]:
    """Yield the rows of Python, JSON, NumPy or C lists, whose items are rows or cells."""
    if not any(bracket in text for bracket in "[({"):
        return
    text = _COMMENT.sub(lambda match: "\n" * match[0].count("\n"), text)
    groups: list[list[Row]] = []
    line, start, end = 1, 0, None
    for match in _INNERMOST_LIST.finditer(text):
        line, start = line + text.count("\n", start, match.start()), match.start()
        matches = list(islice(_ITEM.finditer(match[1]), limits.MAP_LINES))
        items = [item[item.lastindex or 0] for item in matches]
        check_map_size(len(items), len(groups[-1]) if groups else 0)
        is_quoted = match[1].lstrip().lstrip("bu")[:1] in ("'", '"')
        if is_quoted and ":" not in match[1] and all(len(item) > 1 for item in items):
            gaps = pairwise([0, *(item.start() for item in matches)])
            offsets = accumulate(match[1].count("\n", *gap) for gap in gaps)
            rows = [Row(line + offset, item) for offset, item in zip(offsets, items, strict=True)]
            check_map_size(max(map(len, items)) // 2)
        elif is_quoted or (len(items) > 1 and match[0][0] != "("):
            rows = [Row(line, [_normalize_cell(item) for item in items])]
        else:
            continue
        if len(rows) > 1 or end is None or text[end:start].strip(" \t\n,;"):
            groups.append([])
        groups[-1] += rows
        end = match.end()
    is_whole_file = len(groups) == 1 and text.rstrip().endswith("]") and "\n" not in text.strip()
    for first, *rest in groups:
        if rest or is_whole_file:
            yield from (first._replace(follows_break=True), *rest)


def _remove_numbering(rows: list[Row]) -> list[Row]:
    """Remove the row and column numbers that pandas or a spreadsheet adds."""
    table = [row for row in rows if not (row.is_blank or isinstance(row.cells, str))]
    if len(table) < 3 or table[0].cells[0] != " ":
        return rows
    edges = table[0].cells[1:], [row.cells[0] for row in table[1:]]
    for first in (0, 1):
        if all(cell == str(index) for edge in edges for index, cell in enumerate(edge, first)):
            return [row._replace(cells=row.cells[1:]) for row in table[1:]]
    return rows


def _split_cells(line: str, symbols: Collection[str]) -> Sequence[str]:
    if quoted := _QUOTED_ROW.fullmatch(line):
        return quoted[2]
    if not symbols and (lake := _LAKE_ROW.fullmatch(line)):
        return lake[1]
    if _TABLE_RULE.fullmatch(line):
        return ""
    separators = (symbol for symbol in ",;\t|" if symbol not in symbols)
    separator = max(separators, key=line.count, default="\n")
    if separator in line:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            return line
        if separator == "|" and line.lstrip().startswith("|"):
            cells = cells[1:-1]
        filled = [cell for cell in cells if cell.strip()]
        if len(filled) == 1 and len(filled[0].strip()) > 1:  # a whole row in one cell
            return filled[0]
        return [_normalize_cell(cell) for cell in cells]
    words = line.split()
    if len(words) > 1 and _DIGIT_OR_QUOTE.search(line):
        cells = [_normalize_cell(word) for word in words]
        if all(len(cell) == 1 or NUMBER.fullmatch(cell) for cell in set(cells)):
            return cells
    return line


def _normalize_cell(text: str) -> str:
    if len(text) == 1:
        return text
    cell = text.strip().strip("'\"")
    return f"{float(cell):g}" if NUMBER.fullmatch(cell) else cell or " "


def check_map_size(*sides: int) -> None:
    """Reject an oversized map early. The exact check follows the removal of margins."""
    if max(sides) > limits.MAP_SIDE + 200:
        raise InputError(f"the map is past the limit of {limits.MAP_SIDE:,} cells a side.")
