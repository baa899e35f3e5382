"""Every outcome of a step on a grid, for the enumeration: by slip, then by each enemy's move."""

from typing import NamedTuple

import numpy as np

from playground.games.grid.layout import Layout
from playground.games.grid.rules import (
    MAX_ENEMY_MOVE_COUNT,
    find_free_moves,
    get_catch_reward,
    get_ending,
    get_move,
    list_enemy_moves,
    step_agent,
)
from playground.games.grid.state import AGENT
from playground.games.grid.tables import GridTables
from playground.mdp.arrays import Floats, Ints
from playground.mdp.enumeration import Dynamics, Search, add_outcome
from playground.mdp.jit import UNSIGNED, jitable


class Workspace(NamedTuple):
    grid: GridTables
    stamp: Ints  # one number: the latest value that was written to `visited`
    next_state: Ints
    visited: Ints  # by cell
    cells: Ints  # [enemy * MAX_ENEMY_MOVE_COUNT + choice]
    probabilities: Floats
    choices: Ints  # by enemy: an index into `cells`
    ends: Ints  # of each enemy's choices
    free_moves: Ints  # by enemy, in `previous_state`
    previous_state: Ints


def build_dynamics(layout: Layout, grid: GridTables) -> Dynamics[Workspace]:
    sizes, enemy_count = layout.state_format.field_sizes, grid.enemy_count
    workspace = Workspace(
        grid,
        np.zeros(1, np.int64),
        np.zeros(len(sizes), np.int64),
        np.zeros(layout.cell_count, np.int64),
        np.zeros(enemy_count * MAX_ENEMY_MOVE_COUNT, np.int64),
        np.zeros(enemy_count * MAX_ENEMY_MOVE_COUNT),
        np.zeros(enemy_count, np.int64),
        np.zeros(enemy_count, np.int64),
        np.zeros(enemy_count, np.int64),
        np.full(len(sizes), -1, np.int64),
    )
    starts = np.tile(np.array(layout.start_fields, np.int32), (len(layout.start_cells), 1))
    starts[:, AGENT] = layout.start_cells
    # An enemy that does not patrol usually reaches half of the cells or more, in two ways each.
    roaming_count = min(enemy_count - len(layout.state_format.heading_fields), 10)
    expected_count = layout.keys.moves * layout.open_cell_count ** (1 + roaming_count)
    functions = _get_ending, _add_outcomes
    return Dynamics(workspace, *functions, starts, sizes, layout.keys.moves, expected_count)


@jitable
def _get_ending(workspace: Workspace, state: Ints) -> int:
    return get_ending(workspace.grid, state)


@jitable
def _add_outcomes(workspace: Workspace, state: Ints, action: int, search: Search) -> bool:
    grid, stamp, next_state, visited = workspace[:4]
    max_turn = int(get_move(grid, state, action, 1)[1] > 0)
    for turn in range(-max_turn, max_turn + 1):
        move, move_probability = get_move(grid, state, action, turn)
        if not move_probability:
            continue
        for field in range(len(state)):
            next_state[field] = state[field]
        stamp[0] += 1
        reward = step_agent(grid, next_state, move, visited, stamp[0])
        if grid.enemy_count and not get_ending(grid, next_state):
            has_capacity = _add_enemy_outcomes(workspace, move_probability, reward, move, search)
        else:
            has_capacity = add_outcome(search, next_state, move_probability, reward, move)
        if not has_capacity:
            return False
    return True


@jitable
def _add_enemy_outcomes(
    workspace: Workspace, move_probability: float, reward: float, move: int, search: Search
) -> bool:
    """Add every combination of the enemies' moves from `workspace.next_state`."""
    grid, _, state, _, cells, probabilities, choices, ends, free_moves, _ = workspace
    _update_free_moves(workspace, state)
    for enemy in range(grid.enemy_count):
        choices[enemy] = begin = enemy * MAX_ENEMY_MOVE_COUNT
        count = list_enemy_moves(grid, state, enemy, free_moves[enemy], cells, probabilities, begin)
        ends[enemy] = begin + count
    last = grid.enemy_count - 1
    while True:
        shared_probability = move_probability
        for enemy in range(last):
            state[grid.first_enemy_field + enemy] = cells[choices[enemy] & UNSIGNED]
            shared_probability *= probabilities[choices[enemy] & UNSIGNED]
        for choice in range(choices[last], ends[last]):
            state[grid.first_enemy_field + last] = cells[choice & UNSIGNED]
            probability = shared_probability * probabilities[choice & UNSIGNED]
            total = reward + get_catch_reward(grid, state)
            if probability and not add_outcome(search, state, probability, total, move):
                return False
        enemy = last - 1  # the other enemies' choices advance like the digits of a counter
        while enemy >= 0 and choices[enemy] + 1 == ends[enemy]:
            choices[enemy], enemy = enemy * MAX_ENEMY_MOVE_COUNT, enemy - 1
        if enemy < 0:
            return True
        choices[enemy] += 1


@jitable
def _update_free_moves(workspace: Workspace, state: Ints) -> None:
    """They do not depend on the agent's cell, so the actions of one state usually share them."""
    grid, previous_state, has_changed = workspace.grid, workspace.previous_state, False
    for field in range(AGENT + 1, len(state)):
        has_changed |= previous_state[field] != state[field]
        previous_state[field] = state[field]
    for enemy in range(grid.enemy_count if has_changed else 0):
        workspace.free_moves[enemy] = find_free_moves(grid, state, enemy)
