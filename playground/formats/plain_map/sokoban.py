"""Converts one puzzle of a Sokoban file to a maze's document."""

import textwrap

from playground import limits
from playground.errors import InputError
from playground.formats.plain_map.collection import select_map_index
from playground.formats.plain_map.legends import TILE_DEFINITIONS
from playground.formats.plain_map.rows import Row
from playground.formats.plain_map.sokoban_text import decode_rows, find_puzzles, read_properties
from playground.render.directions import HEADINGS
from playground.text import format_count, quote_value, to_single_line

# By symbol: its meaning, and its tile character. A maze already has the tiles . and *.
_SYMBOLS = frozendict(
    {
        "#": ("wall", "#"), " ": ("floor", "."), "@": ("player", "S"), "$": ("box", "$"),
        ".": ("target", "o"), "*": ("box on target", "%"), "+": ("player on target", "+"),
    }
)  # fmt: skip
MIN_STEP_LIMIT = 500  # the solution of even a small puzzle can take hundreds of steps


def read_sokoban(
    text: str, map_number: int | None, is_required: bool
) -> tuple[dict[str, object], list[str]] | None:
    """Return the document and notes, or None if `text` is not Sokoban and not `is_required`."""
    if not (is_required or "$" in text or ("#" in text and text.count("\n") < limits.MAP_LINES)):
        return None
    limits.require_within(text.count("\n"), limits.COLLECTION_LINES, "lines", "Split the file.")
    lines = text.split("\n")
    puzzles = find_puzzles(lines)
    if not (is_required or any(puzzle.identifies_format for puzzle in puzzles)):
        return None
    if not puzzles:
        raise InputError("there is no Sokoban puzzle here. Draw one with # @ $ and . for targets.")
    index = select_map_index([puzzle.rows[0].line for puzzle in puzzles], map_number)
    rows = decode_rows(puzzles[index])
    notes = _check_symbols(rows)
    grid = _fill_outside(_align_rows(rows), notes)

    used = [symbol for symbol in _SYMBOLS if any(symbol in row for row in grid)]
    characters = str.maketrans({symbol: _SYMBOLS[symbol][1] for symbol in used})
    document: dict[str, object] = {"game": "maze"}
    properties = read_properties(lines, puzzles, index)
    if title := to_single_line(properties["title"])[:60]:
        document["name"] = f"Sokoban {title}" if title.isdecimal() else title
    if author := to_single_line(properties["author"])[:60]:
        document["about"] = f"Push a box onto every target. By {author}."
    cells = "".join(grid)
    open_count, box_count = len(cells) - cells.count("#"), sum(map(cells.count, "$*"))
    document["max_steps"] = min(max(MIN_STEP_LIMIT, 4 * open_count * box_count), limits.MAX_STEPS)
    document["map"] = "".join(f"{row.translate(characters)}\n" for row in grid)
    tiles = (_SYMBOLS[symbol][1] for symbol in used)
    document["tiles"] = {c: dict(TILE_DEFINITIONS[c]) for c in tiles if c in TILE_DEFINITIONS}
    summary = ", ".join(f"{symbol.strip() or 'space'} {_SYMBOLS[symbol][0]}" for symbol in used)
    number = f" (map {index + 1:,} of {len(puzzles):,})" if len(puzzles) > 1 else ""
    size = f"{len(grid[0])}x{len(grid)}"
    return document, [f"Read as a Sokoban puzzle{number}, {size}: {summary}.", *notes]


def _check_symbols(rows: list[Row]) -> list[str]:
    """Raise `InputError` for a puzzle that is incomplete. Return notes on one that is unusual."""
    for row in rows:
        if unknown := set(row.cells) - _SYMBOLS.keys():
            column = min(map(row.cells.index, unknown))
            raise InputError(
                f"line {row.line}, column {column + 1}: {quote_value(row.cells[column])} is no"
                " tile of a Sokoban puzzle. Use one of # @ + $ * . and space."
            )
    cells, subject = "".join(str(row.cells) for row in rows), f"the puzzle on line {rows[0].line}"
    players, boxes, targets = (sum(map(cells.count, group)) for group in ("@+", "$*", ".*+"))
    if players != 1:
        fix_hint = "Put an empty line between puzzles." if players else "Put an @ on it."
        raise InputError(f"{subject} has {players:,} players, but needs one. {fix_hint}")
    if not targets:
        raise InputError(
            f"{subject} has no target. Mark each with a dot or, if this is a maze, say what its"
            " cells mean, as in --legend '@=start,$=goal'."
        )
    if boxes == targets:
        return []
    counts = f"{boxes:,} box{'es' * (boxes != 1)} and {format_count(targets, 'target')}"
    return [f"It has {counts}{', so it cannot be won' if boxes < targets else ''}."]


def _align_rows(rows: list[Row]) -> list[str]:
    """Remove the common indent and the spaces between spaced cells, and pad short rows."""
    texts = textwrap.dedent("\n".join(str(row.cells) for row in rows)).split("\n")
    if "# #" in texts[0] and not any(text[1::2].strip() for text in texts):
        texts = [text[::2] for text in texts]
    width = max(map(len, texts))
    side = max(width, len(texts))
    limits.require_within(side, limits.MAP_SIDE, "cells a side", "Use a smaller map.")
    return [text.ljust(width) for text in texts]


def _fill_outside(grid: list[str], notes: list[str]) -> list[str]:
    """Turn the floor that walls separate from the player into wall, by a flood fill."""
    stride = len(grid[0]) + 1
    cells = "\n".join(grid) + "\n" * (stride + 1)  # a step off any edge lands on a line end
    frontier = [max(cells.find("@"), cells.find("+"))]
    filled = list(cells.replace(" ", "#"))
    is_reached, is_open = bytearray(len(cells)), False
    offsets = [down * stride + right for down, right in HEADINGS.values()]
    while frontier:
        cell = frontier.pop()
        is_open = is_open or cells[cell] == "\n"
        if cells[cell] not in "#\n" and not is_reached[cell]:
            is_reached[cell], filled[cell] = True, cells[cell]
            frontier += [cell + offset for offset in offsets]
    if is_open:
        notes.append("Its walls do not enclose the player, so the edge of the map stops it.")
    return "".join(filled).rstrip("\n").split("\n")
