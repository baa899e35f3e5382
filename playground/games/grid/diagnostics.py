"""Design problems of a map, derived from its reachable states."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from playground.games.grid.layout import Layout
from playground.games.grid.mechanism_diagnostics import (
    MapProblem,
    check_boxes,
    check_captures,
    check_usage,
    check_wiring,
)
from playground.games.grid.state import GridState
from playground.games.grid.tiles import Tile, get_tile_name, resolve_character
from playground.games.grid.visits import find_reachable_cells, find_unreachable_cells
from playground.games.grid.world import GridWorld
from playground.games.keys import merge_documents
from playground.mdp.arrays import Bools, Ints
from playground.mdp.model import Model
from playground.mdp.reachability import find_reachable_states
from playground.mdp.remarks import MAX_STATE_COUNT, Remark
from playground.mdp.solution import Solution
from playground.render.sprites import load_drawings
from playground.text import format_count


def diagnose_map(
    world: GridWorld, reachable_mask: Bools, solution: Solution, max_steps: int
) -> list[Remark]:
    model, is_reachable = world.model, find_reachable_cells(world, reachable_mask)
    assert model is not None
    problems = [
        *_check_goal(world, model),
        *_check_keys(world.layout, is_reachable),
        *check_wiring(world),
        *check_boxes(world, reachable_mask),
        *check_captures(world, model, max_steps),
        *_check_reachability(world, is_reachable),
        *_check_effects(world.layout),
    ]
    if not problems:  # an unused mechanism may only follow from one of them
        problems += check_usage(world, model, solution)
    return [_to_remark(world, problem) for problem in problems]


def _to_remark(world: GridWorld, problem: MapProblem) -> Remark:
    layout, (kind, text, cells) = world.layout, problem
    positions = tuple(divmod(cell, layout.width) for cell in cells[:MAX_STATE_COUNT].tolist())
    if layout.has_dense_states:
        return Remark(
            kind, text, tuple(world.codec.encode_state(GridState(cells)).tolist()), positions
        )
    # Only the reachable states have numbers, so none may have the agent on these cells.
    location = "row {}, column {}".format(*positions[0]) if positions else ""
    return Remark(kind, text.replace("{location}", location), (), positions)


def _check_goal(world: GridWorld, model: Model) -> Iterator[MapProblem]:
    has_draw = any(tile.ends == "draw" for tile in world.layout.used_tiles.values())
    has_enemy = len(world.layout.enemy_cells) > 0  # surviving is then the goal
    if not (world.has_win_ending or has_draw or has_enemy or (model.reward > 0).any()):
        yield MapProblem(
            "no goal", "The map has no goal, and no positive reward.", np.zeros(0, np.intp)
        )


def _check_effects(layout: Layout) -> Iterator[MapProblem]:
    """Find the tiles whose name gives them a sprite, but that act as floor."""
    tiles = layout.used_tiles
    destinations = {resolve_character(str(tile.send_to), tiles) for tile in tiles.values()}
    for character, tile in tiles.items():
        is_floor = replace(tile, name="", glyph=None, color=None) == Tile()
        if is_floor and tile.name.lower() in load_drawings() and character not in destinations:
            text = (
                f"The {get_tile_name(character, tiles)} at {{location}} has no effect: its name"
                " selects only a picture. Give it keys such as reward or once."
            )
            yield MapProblem("no effect", text, layout.find_cells(character))


def _check_reachability(world: GridWorld, is_reachable: Bools) -> Iterator[MapProblem]:
    if len(cells := np.flatnonzero(find_unreachable_cells(world, is_reachable))):
        location = "at {location}" if len(cells) == 1 else "the first at {location}"
        text = f"{format_count(len(cells), 'cell')} cannot be reached, {location}."
        yield MapProblem("unreachable", text, cells[:1])


def _check_keys(layout: Layout, is_reachable: Bools) -> Iterator[MapProblem]:
    doors_by_key: dict[str, list[str]] = {}
    for character, tile in layout.used_tiles.items():
        if isinstance(tile.needs, str):
            doors_by_key.setdefault(tile.needs, []).append(character)
    for key, doors in doors_by_key.items():
        door_name, key_cells = get_tile_name(doors[0], layout.tiles), layout.find_cells(key)
        if not len(key_cells):
            text = f"The {door_name} at {{location}} never opens: there is no {key} on the map."
            yield MapProblem(
                "no key", text, np.concatenate([layout.find_cells(door) for door in doors])
            )
        elif not is_reachable[key_cells].any():
            is_behind_door = _is_reachable_when_unlocked(layout, doors, key_cells)
            problem = f"is behind its own {door_name}" if is_behind_door else "cannot be reached"
            yield MapProblem("locked key", f"The key at {{location}} {problem}.", key_cells)


def _is_reachable_when_unlocked(layout: Layout, doors: list[str], cells: Ints) -> bool:
    """Return whether one of `cells` is reachable once the tiles `doors` need no key."""
    tiles = merge_documents(layout.keys.tiles, {door: {"needs": False} for door in doors})
    world = GridWorld(Layout(replace(layout.keys, tiles=tiles)))
    if world.model is None:
        return False
    return bool(find_reachable_cells(world, find_reachable_states(world.model))[cells].any())
