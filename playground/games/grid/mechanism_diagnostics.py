"""Design problems of a map's boxes, gates, enemies and sliding tiles."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playground.games.grid.mechanism_art import get_enemy_name
from playground.games.grid.tiles import get_tile_name, resolve_character
from playground.games.grid.visits import find_reachable_cells, list_pushes
from playground.games.grid.world import GridWorld
from playground.mdp.arrays import Bools, Ints
from playground.mdp.horizon.solver import compute_max_win_probability, compute_optimal_return
from playground.mdp.model import Model
from playground.mdp.reachability import find_reachable_states
from playground.mdp.solution import Solution
from playground.text import format_count, format_percent

MIN_CAPTURE_PROBABILITY = 0.5  # a smaller risk is the point of most levels with an enemy


class MapProblem(NamedTuple):
    kind: str
    text: str  # {location} stands for the first of `cells`
    cells: Ints


def check_wiring(world: GridWorld) -> Iterator[MapProblem]:
    layout, tiles = world.layout, world.layout.used_tiles
    gates_by_switch = {
        character: {resolve_character(gate, layout.tiles) for gate in tile.toggles}
        for character, tile in tiles.items()
    }
    for character, tile in tiles.items():
        subject = f"The {get_tile_name(character, tiles)} at {{location}}"
        if tile.gate and not any(character in gates for gates in gates_by_switch.values()):
            text = f"{subject} has no switch, so it stays {tile.gate}."
            yield MapProblem("no switch", text, layout.find_cells(character))
        if tile.toggles and not gates_by_switch[character] & tiles.keys():
            text = f"{subject} toggles no gate on the map."
            yield MapProblem("no gate", text, layout.find_cells(character))


def check_boxes(world: GridWorld, reachable_mask: Bools) -> Iterator[MapProblem]:
    """Without targets a box is only an obstacle, and spare boxes may be too."""
    boxes, targets = world.layout.box_cells, world.layout.target_cells
    if len(boxes) < len(targets):
        text = f"There are fewer boxes ({len(boxes):,}) than targets ({len(targets):,})."
        yield MapProblem("few boxes", text, targets)
    elif len(targets):
        # Boxes are interchangeable, so a push counts for any box that could be on its cell.
        origins, destinations = list_pushes(world, reachable_mask)
        reaches_target = np.isin(np.arange(world.layout.cell_count), targets)
        while (is_new := reaches_target[destinations] & ~reaches_target[origins]).any():
            reaches_target[origins[is_new]] = True
        if len(stuck := boxes[~reaches_target[boxes]]):
            yield MapProblem("stuck box", "The box at {location} can never reach a target.", stuck)


def check_captures(world: GridWorld, model: Model, max_steps: int) -> Iterator[MapProblem]:
    layout, threshold = world.layout, 1 - MIN_CAPTURE_PROBABILITY
    if not len(layout.enemy_cells) or world.state_table is None:
        return
    if (compute_max_win_probability(model, max_steps, threshold + 1e-9) or 0) > threshold:
        return
    enemy_cells = world.state_table.states[:, world.state_format.enemy_fields]
    is_caught = (enemy_cells == world.agent_cells[:, None]).any(axis=1)
    is_capture = is_caught[model.next_state] & model.active_mask[model.compute_source_states()]
    value = compute_optimal_return(replace(model, reward=-1.0 * is_capture), max_steps)
    if value is not None and -value >= MIN_CAPTURE_PROBABILITY:
        names = {get_enemy_name(layout.keys.game, layout.get_tile(c)) for c in layout.enemy_cells}
        enemy = f"the {names.pop()}" if len(layout.enemy_cells) == 1 else "the enemies"
        risk = (
            "is certain"
            if value < 1e-9 - 1
            else f"has probability {format_percent(-value)} or more"
        )
        text = f"No policy avoids {enemy}: capture within {format_count(max_steps, 'step')} {risk}."
        yield MapProblem("capture", text, layout.enemy_cells)


def check_usage(world: GridWorld, model: Model, solution: Solution) -> Iterator[MapProblem]:
    """Find the boxes, switches and sliding tiles that no optimal policy ever uses."""
    layout = world.layout
    kinds = {key: tile for key, tile in layout.used_tiles.items() if tile.toggles or tile.slide}
    if not (kinds or len(layout.box_cells)):
        return
    visited_mask = find_reachable_states(model, solution.best)
    is_visited = find_reachable_cells(world, visited_mask, solution.best)
    for character in kinds:
        if not is_visited[cells := layout.find_cells(character)].any():
            name = get_tile_name(character, layout.tiles)
            yield MapProblem("unused", f"No optimal policy uses the {name} at {{location}}.", cells)
    pushed_cells, _ = list_pushes(world, visited_mask, solution.best)
    if len(cells := np.setdiff1d(layout.box_cells, np.r_[pushed_cells, layout.target_cells])):
        yield MapProblem("unused", "No optimal policy pushes the box at {location}.", cells)
