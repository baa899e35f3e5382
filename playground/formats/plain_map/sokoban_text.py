"""Finds the boards and titles in the text of a Sokoban collection."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from playground import limits
from playground.errors import InputError
from playground.formats.plain_map.rows import Row, check_map_size

# The .sok format also spells the player and the box with letters.
SYNONYMS = str.maketrans("-_pPbB", "  @+$*")
_SYMBOL = r"[-_ #@+$*.pPbB]"
_PLAIN_ROW = re.compile(rf"{_SYMBOL}++")
_ENCODED_ROWS = re.compile(rf"(?=.*#)(?:\d{{0,9}}+(?:{_SYMBOL}|\()|[|)])++")
_MISTYPED_ROW = re.compile(r" *+#(?!.*[A-Za-z]{3}).+#")
_QUOTED_ROW = re.compile(r"""[\s\[(]*+(["'])([^"']++)\1[\s,\])]*+""")
_SEPARATED_CELLS = re.compile(r"[^,;|\t]?([,;|\t])(?:[^,;|\t]?\1)++[^,;|\t]?")
_RUN, _GROUP = re.compile(r"(\d++)([^()])"), re.compile(r"(\d*+)\(([^()]*+)\)")
_PROPERTY = re.compile(r"([A-Za-z][\w -]{0,30}):\s*+(.*)")


class Puzzle(NamedTuple):
    rows: list[Row]  # as written: perhaps indented, ragged or run-length encoded

    @property
    def symbols(self) -> set[str]:
        return set("".join(str(row.cells) for row in self.rows).translate(SYNONYMS))

    @property
    def has_player(self) -> bool:
        return not self.symbols.isdisjoint("@+")

    @property
    def identifies_format(self) -> bool:
        """Whether no other map format could have these rows."""
        symbols, written = self.symbols, {cell for row in self.rows for cell in row.cells}
        if not self.has_player:
            return len(self.rows) > 2 and {*"#$."} <= written <= {*"#$.* -_"}
        is_walled = len(self.rows) > 2 or "|" in written
        required_sets = ["$.", *(["#$", "#@*"] if is_walled else [])]
        return symbols.isdisjoint("SAC") and any(symbols >= {*cells} for cells in required_sets)


def find_puzzles(lines: list[str]) -> list[Puzzle]:
    """Return the boards in `lines`. Rows that hold neither a player nor a box are decoration."""
    rows = [Row(n, cells) for n, line in enumerate(lines, 1) if (cells := _parse_row(line))]
    is_double_spaced = len(rows) > 2 and all(b.line - a.line > 1 for a, b in pairwise(rows))
    max_gap = 2 if is_double_spaced and not any("|" in row.cells for row in rows) else 1
    puzzles: list[Puzzle] = []
    for block in _split_blocks(rows, lines, max_gap):
        if puzzles and _are_parts_of_one_board(puzzles[-1], block, lines):
            puzzles[-1].rows.extend(block.rows)
        else:
            puzzles.append(block)
    boards = (p for p in puzzles if "$" in p.symbols or (p.has_player and "#" in p.symbols))
    return list(map(_trim_rules, boards))


def decode_rows(puzzle: Puzzle) -> list[Row]:
    """Expand run lengths, as in `3#|#@$.#|2(#-)`, and replace the synonyms."""
    rows = []
    for row in puzzle.rows:
        text = str(row.cells)
        parts = [text]
        if _ENCODED_ROWS.fullmatch(text):
            parts = _expand_runs(text, row.line).strip("|").split("|")
        rows += [Row(row.line, part.translate(SYNONYMS).rstrip()) for part in parts]
        check_map_size(len(rows), *map(len, parts))
    return rows


def read_properties(lines: list[str], puzzles: list[Puzzle], index: int) -> dict[str, str]:
    """Return the `title` and `author` of `puzzles[index]`, where the file gives them.

    Some collections put them above each board and some below, so the text after the last board
    decides which side is read.
    """

    def read_gap(gap_index: int) -> list[str]:
        start = puzzles[gap_index - 1].rows[-1].line if gap_index else 0
        stop = puzzles[gap_index].rows[0].line - 1 if gap_index < len(puzzles) else len(lines)
        texts = (line.strip("; \t'\"#") for line in lines[start:stop] if line[:2] != "::")
        return [text for text in texts if any(map(str.isalnum, text))]

    def parse_properties(texts: list[str]) -> dict[str, str]:
        matches = filter(None, map(_PROPERTY.fullmatch, texts))
        return {match[1].lower(): match[2] for match in matches}

    header, above, below, footer = map(read_gap, (0, index, index + 1, len(puzzles)))
    properties = {}
    for key in ("title", "author"):
        texts = below if key in parse_properties(footer) else above
        properties[key] = parse_properties(texts).get(key, "")
    captions = below[:1] if footer and not header else above
    captions = [text for text in captions if not _PROPERTY.fullmatch(text)]
    return {
        "title": properties["title"] or "".join(captions[-1:]),
        "author": properties["author"] or parse_properties(header).get("author", ""),
    }


def _parse_row(line: str) -> str:
    """Return the cells of `line`, or "" if it is blank, a comment or other text."""
    if quoted := _QUOTED_ROW.fullmatch(line):
        line = quoted[2]
    if "#" in line and (separated := _SEPARATED_CELLS.fullmatch(line)):  # from a spreadsheet
        line = "".join(cell or " " for cell in line.split(separated[1]))
    cells = line.partition(";")[0].rstrip(" \t,").expandtabs()
    if _PLAIN_ROW.fullmatch(cells):
        return cells if "#" in cells or not any(map(str.isalpha, cells)) else ""
    return cells if _ENCODED_ROWS.fullmatch(cells) or _MISTYPED_ROW.fullmatch(cells) else ""


def _split_blocks(rows: list[Row], lines: list[str], max_gap: int) -> Iterator[Puzzle]:
    """Split at gaps, and at a line of dashes between two boards."""
    blocks: list[list[Row]] = []
    for previous, row in pairwise([Row(-max_gap, ""), *rows]):
        if row.line - previous.line > max_gap or not _is_blank_between(previous, row, lines):
            blocks.append([])
        blocks[-1].append(row)
    for block in blocks:
        groups = groupby(block, key=lambda row: not str(row.cells).strip("-_ "))
        parts = [Puzzle(list(group)) for is_floor, group in groups if not is_floor]
        is_several = len(parts) > 1 and sum(part.has_player for part in parts) > 1
        yield from parts if is_several else [Puzzle(block)]


def _is_blank_between(upper: Row, lower: Row, lines: list[str]) -> bool:
    return not any(map(str.strip, lines[max(upper.line, 0) : lower.line - 1]))


def _are_parts_of_one_board(upper: Puzzle, lower: Puzzle, lines: list[str]) -> bool:
    """A blank line is inside a board unless an outer wall lies on each side of it."""
    edges = upper.rows[-1], lower.rows[0]
    if all(re.fullmatch(r"[-_ #]*##[-_ #]*", str(row.cells)) for row in edges):
        return False
    is_short = len(upper.rows) <= limits.MAP_SIDE
    has_walls = all("#" in row.cells for row in edges)
    if not (is_short and has_walls and _is_blank_between(*edges, lines)):
        return False
    return not (lower.has_player and upper.has_player)


def _trim_rules(puzzle: Puzzle) -> Puzzle:
    """Drop lines such as `*****` or `-----` above and below a board that has walls."""
    walled = [index for index, row in enumerate(puzzle.rows) if "#" in row.cells]
    if not walled:
        return puzzle
    start, stop = (
        index if set(puzzle.rows[index].cells) <= {*"# -_"} else None
        for index in (walled[0], walled[-1])
    )
    return Puzzle(puzzle.rows[start : None if stop is None else stop + 1])


def _expand_runs(text: str, line_number: int) -> str:
    size = len(text)

    def repeat_match(match: re.Match[str]) -> str:
        nonlocal size
        count = int(match[1] or 1)
        size += count * len(match[2])
        limits.require_within(size, limits.MAP_SIDE**2, "encoded cells", "Use a smaller map.")
        return match[2] * count

    text = _RUN.sub(repeat_match, text)
    for _ in range(limits.NESTING):
        text = _GROUP.sub(repeat_match, text) if "(" in text else text
    if "(" in text or ")" in text:
        raise InputError(f"line {line_number}: the brackets of its run lengths do not match.")
    return text
