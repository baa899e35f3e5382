"""Converts a plain map to a level document. The text is never executed."""

import math
import re
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from playground.errors import InputError
from playground.formats.plain_map.collection import parse_map_number
from playground.formats.plain_map.legends import (
    TILE_DEFINITIONS,
    TILES,
    Legend,
    parse_legend,
    select_legends,
)
from playground.formats.plain_map.outline import find_map_rows, make_rectangular
from playground.formats.plain_map.rows import (
    NUMBER,
    Row,
    check_text_size,
    normalize_characters,
    split_rows,
)
from playground.formats.plain_map.sokoban import read_sokoban
from playground.formats.plain_map.walls import read_walled_maze
from playground.text import format_truncated_list, quote_value, to_single_line

type Grid = NDArray[np.str_]

_CASSANDRA_KEY = re.compile(r"(?m)^[ \t]{0,80}(states|actions|observations|T)[ \t]{0,80}:")
# Bucket, map file, width, height, start x and y, goal x and y, optimal length.
_SCENARIO_ROW = re.compile(
    r"""(?m)^\d{1,9}[\t ,;]++"?([^\t\n,;"]{1,200}\.map)"?(?:[\t ,;]++\d++){7}"""
)


def read_plain_map(
    text: str,
    legend: object = None,
    start: object = None,
    goal: object = None,
    map_number: object = None,
) -> tuple[dict[str, object], list[str]]:
    """Return the level's document, and notes on how `text` was interpreted."""
    if not text.strip():
        raise InputError('the file is empty. Put a map in it, or a level, starting game = "lake".')
    _reject_other_formats(text)
    text, number = normalize_characters(text), parse_map_number(map_number)
    form, overrides = parse_legend(legend)
    may_be_sokoban = form == "sokoban" or not (form or overrides)
    if may_be_sokoban and (puzzle := read_sokoban(text, number, is_required=bool(form))):
        for name, value in {"legend": overrides or None, "start": start, "goal": goal}.items():
            if value is not None:
                raise InputError(f"a Sokoban puzzle defines all of its cells. Leave out --{name}.")
        return puzzle
    check_text_size(text)
    if re.match(r"\W{0,9}type\W{1,9}octile", text, re.IGNORECASE):
        form = form or "movingai"
    walled_rows, notes = read_walled_maze(text, number)
    all_rows = walled_rows or split_rows(text, overrides)
    selected, *alternatives = select_legends(all_rows, "maze" if walled_rows else form, overrides)
    rows = walled_rows
    if not walled_rows:
        rows, notes = make_rectangular(find_map_rows(all_rows, selected, number), selected)
    meanings = _resolve_meanings(rows, selected)
    if alternatives:
        options = " or ".join(f"--legend {item.form}" for item in (selected, *alternatives))
        raise InputError(f"the format of this map is ambiguous. Select one with {options}.")

    tiles = TILES[selected.game]
    tile_by_cell = {cell: tiles[meaning] for cell, meaning in meanings.items()}
    letters = ["".join(map(tile_by_cell.__getitem__, row.cells)) for row in rows]
    cells = np.array(letters).view("U1").reshape(len(rows), -1)
    height, width = cells.shape
    _require_stated_size(text, height, width)
    if height == 1 and "hole" in meanings.values() and 4 < width == math.isqrt(width) ** 2:
        raise InputError(f"its one line of {width} cells may be a square. Give each row a line.")
    if walled_rows:
        notes.append("Each wall slot is a cell, so one move of the drawing is two steps.")
        notes += _apply_micromouse_defaults(cells, tiles, start is None, goal is None)
    elif selected.form != "movingai" and number is None:
        notes += _describe_omitted_rows(all_rows, rows, has_spaces=" " in meanings)
    needs_goal = goal is not None or "target" not in meanings.values()
    _set_start_and_goal(cells, tiles, {"start": start} | ({"goal": goal} if needs_goal else {}))

    document: dict[str, object] = {"game": selected.game}
    document["map"] = "".join(f"{row}\n" for row in cells.view(f"U{width}").ravel().tolist())
    if selected.form == "movingai":
        document["cut_corners"] = False
    added = TILE_DEFINITIONS.items() if selected.game == "maze" else ()
    definitions = {key: dict(keys) for key, keys in added if key in tile_by_cell.values()}
    if "food" in meanings.values() and np.count_nonzero(cells == tiles["food"]) > 1:
        definitions[tiles["food"]] = {"once": True}
    if definitions:
        document["tiles"] = definitions
    summary = ", ".join(f"{_format_cell(cell)} {meaning}" for cell, meaning in meanings.items())
    return document, [f"Read as {selected.title}, {width}x{height}: {summary}.", *notes]


def _reject_other_formats(text: str) -> None:
    """Raise `InputError` if `text` is in a known format that holds no map."""
    keys = set(_CASSANDRA_KEY.findall(text))
    if keys >= {"states", "actions", "T"}:
        kind = "a POMDP" if "observations" in keys else "an MDP"
        raise InputError(
            f"this is {kind} in Cassandra's format (.mdp, .pomdp),"
            ' which is not supported. Write its states and transitions as a game = "graph" level,'
            " or pass its arrays to pg.from_arrays."
        )
    if scenario := _SCENARIO_ROW.search(text, 0, 1000):
        raise InputError(
            "this is a MovingAI scenario file, which lists start and goal cells but holds no map."
            f" Open its .map file, {quote_value(scenario[1])}, with --start ROW,COLUMN and"
            " --goal ROW,COLUMN. A scenario lists each column before its row."
        )


def _require_stated_size(text: str, height: int, width: int) -> None:
    stated = dict(re.findall(r"(?m)^(height|width)\W{1,9}(\d{1,9})", text[:200].lower()))
    if len(stated) == 2 and sorted(map(int, stated.values())) != sorted((height, width)):
        raise InputError(
            f"its header gives height {stated['height']} and width {stated['width']}, but the map"
            f" has {height} rows of {width}. Is the file truncated?"
        )


def _describe_omitted_rows(all_rows: list[Row], map_rows: list[Row], has_spaces: bool) -> list[str]:
    """Return notes on the text around the map, and on blank rows within it that are not floor."""
    span, notes = range(map_rows[0].line, map_rows[-1].line + 1), []
    if lines := [str(row.line) for row in all_rows if row.line not in span and not row.is_blank]:
        noun = "lines" if len(lines) > 1 else "line"
        notes.append(f"Read as text, and left out: {noun} {format_truncated_list(lines, 5)}.")
    skipped = {*span} - {row.line for row in map_rows}
    if has_spaces and (lines := [str(row.line) for row in all_rows if row.line in skipped]):
        notes.append(f"Empty rows are left out: line {format_truncated_list(lines, 5)}.")
    return notes


def _resolve_meanings(rows: list[Row], legend: Legend) -> dict[str, str]:
    """Return the meaning of each cell, in order of first use. Raises for an unknown cell."""
    cells = dict.fromkeys(chain.from_iterable(row.cells for row in rows))
    meanings = {cell: legend.get_meaning(cell) or "" for cell in cells}
    unknown_cells = [cell for cell in cells if meanings[cell] not in TILES[legend.game]]
    if not unknown_cells:
        return meanings
    cell = unknown_cells[0]
    row = next(row for row in rows if cell in row.cells)
    location = f"line {row.line}, column {row.cells.index(cell) + 1}"
    if meanings[cell]:
        raise InputError(f"{location}: a {legend.game} has no {meanings[cell]}. Change --legend.")
    if legend.form == "digits" and NUMBER.fullmatch(cell):
        numbers = sorted(filter(NUMBER.fullmatch, unknown_cells), key=float)
        raise InputError(
            f"numbers mean different things in different files, and {', '.join(numbers[:10])} have"
            " no meaning yet. Give a legend, such as --legend 0=floor,1=wall,2=start,3=goal."
        )
    choices = map(_format_cell, legend.meanings)
    guess = "wall" if row.cells[0] == cell == row.cells[-1] else "floor"
    label = "an empty cell" if cell == " " else quote_value(cell)
    raise InputError(
        f"{location}: {label} is no tile of {legend.title}. Use one of {' '.join(choices)}, or"
        f" say what it means, as in --legend {_format_cell(cell)}={guess}."
    )


def _apply_micromouse_defaults(
    cells: Grid, tiles: dict[str, str], needs_start: bool, needs_goal: bool
) -> list[str]:
    """Put a missing start at the bottom left, and a missing goal in the centre."""
    rooms, notes = cells[1::2, 1::2], []
    if tiles["floor"] in np.r_[cells[0], cells[-1], cells[:, 0], cells[:, -1]]:
        return []  # a micromouse maze has no opening in its outer wall
    if needs_goal and tiles["goal"] not in cells:
        rooms[tuple(slice((side - 1) // 2, side // 2 + 1) for side in rooms.shape)] = tiles["goal"]
        notes.append("No goal is marked, so it is the centre.")
    if needs_start and tiles["start"] not in cells:
        rooms[-1, 0] = tiles["start"]
        notes.append("No start is marked, so it is bottom left.")
    return notes


def _set_start_and_goal(cells: Grid, tiles: dict[str, str], positions: dict[str, object]) -> None:
    """Replace the map's start and goal with the user's `positions`."""
    options = {name: value for name, value in positions.items() if value is not None}
    overrides = {name: _parse_position(name, value, cells) for name, value in options.items()}
    if len(set(overrides.values())) < len(overrides):
        raise InputError("--start and --goal are the same cell. Move one of them.")
    for name in overrides:
        cells[cells == tiles[name]] = tiles["floor"]
    for name, cell in overrides.items():
        cells[cell] = tiles[name]
    if missing := [name for name in positions if tiles[name] not in cells]:
        usage = " and ".join(f"--{name} ROW,COLUMN" for name in missing)
        raise InputError(f"the map has no {' and no '.join(missing)}. Give {usage}, from 0,0.")


def _parse_position(name: str, value: object, cells: Grid) -> tuple[int, int]:
    match = re.fullmatch(r"[(\[ ]{0,9}(\d{1,9})[,; ]{1,9}(\d{1,9})[)\] ]{0,9}", str(value))
    height, width = cells.shape
    if not match or int(match[1]) >= height or int(match[2]) >= width:
        raise InputError(
            f"--{name} is {quote_value(value)}, but must be ROW,COLUMN, from 0,0 to"
            f" {height - 1},{width - 1}."
        )
    cell = int(match[1]), int(match[2])
    if cells[cell] == "#":
        raise InputError(f"--{name} {cell[0]},{cell[1]} is a wall. Choose an open cell.")
    return cell


def _format_cell(cell: str) -> str:
    return to_single_line(cell[:20]) or "space"
