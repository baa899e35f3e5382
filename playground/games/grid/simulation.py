"""Samples one step of a grid that has no model, in time linear in the number of enemies.

It takes the choices in the order of `dynamics.py`, so a uniform number selects the same outcome
with or without a model.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import cast

import numpy as np

from playground.games.grid.rules import (
    MAX_ENEMY_MOVE_COUNT,
    find_free_moves,
    get_catch_reward,
    get_ending,
    get_move,
    list_enemy_moves,
    step_agent,
)
from playground.games.grid.state import Fields
from playground.games.grid.tables import GridTables
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import can_wait_for_compiler, compile_entry_point, jitable, to_interpreted
from playground.mdp.model import ENDINGS, Outcome

COMPILE_STEP_COUNT = 20_000  # interpreting these takes about a second
# Choices less likely than this have used up too many bits of their uniform number.
MIN_RESOLVED_PROBABILITY = 2.0**-32
_MULTIPLIER, _MASK = 0x5851F42D4C957F2D, 2**63 - 1

type _StepResult = tuple[float, int, int, float]  # reward, ending, executed move, probability


def sample_step(
    state: Ints,
    action: int,
    uniform: float,
    stamp: int,
    grid: GridTables,
    visited: Ints,
    cells: Ints,
    probabilities: Floats,
) -> _StepResult:
    """Change `state` to a next state. The last three arguments are scratch space."""
    ending = get_ending(grid, state)
    if ending:  # a terminal state is absorbing
        return 0.0, ending, 0, 1.0
    random_bits = int(uniform * 2**53)
    for turn in range(-1, 2):
        cells[turn + 1], probabilities[turn + 1] = get_move(grid, state, action, turn)
    choice, uniform = _select_choice(probabilities, 3, uniform)
    move, probability = cells[choice], probabilities[choice]
    reward = step_agent(grid, state, move, visited, stamp)
    if grid.enemy_count and not get_ending(grid, state):
        resolution = probability
        for enemy in range(grid.enemy_count):
            if resolution < MIN_RESOLVED_PROBABILITY:  # derive a new number from the first
                random_bits = ((random_bits ^ random_bits >> 29) * _MULTIPLIER + 1) & _MASK
                uniform, resolution = (random_bits >> 10) / 2**53, 1.0
            free_moves = find_free_moves(grid, state, enemy)
            count = list_enemy_moves(grid, state, enemy, free_moves, cells, probabilities, 0)
            choice, uniform = _select_choice(probabilities, count, uniform)
            state[grid.first_enemy_field + enemy] = cells[choice]
            probability *= probabilities[choice]
            resolution *= probabilities[choice]
        reward += get_catch_reward(grid, state)
    return reward, get_ending(grid, state), move, probability


@jitable
def _select_choice(probabilities: Floats, count: int, uniform: float) -> tuple[int, float]:
    """Return the choice whose interval holds `uniform`, and the relative position in it."""
    choice = 0
    while choice < count - 1 and uniform >= probabilities[choice]:
        uniform, choice = uniform - probabilities[choice], choice + 1
    return choice, min(uniform / probabilities[choice], 1 - 2.0**-53)


def create_visited() -> Ints:
    """Return a `visited` for one interpreted step. Its keys are in order of access."""
    return cast("Ints", defaultdict(int))


class Simulator:
    """Interprets `sample_step` at first, and compiles it for a long run. The results are equal."""

    def __init__(self, tables: GridTables) -> None:
        self._tables, self._step_count = tables, 0
        self.grid = to_interpreted(tables)
        self._compiled: Callable[..., _StepResult] | None = None

    def __reduce__(self) -> tuple[type, tuple[GridTables]]:
        return Simulator, (self._tables,)

    def sample_outcome(self, fields: Fields, action: int, uniform: float) -> Outcome[Fields]:
        self._step_count = stamp = self._step_count + 1
        if (compiled := self._compiled) is not None:
            array = np.array(fields, np.int64)
            result = compiled(array, action, uniform, stamp, *self._arrays)
            next_fields = tuple(array.tolist())
        else:
            state, cells, shares = list(fields), *([0] * MAX_ENEMY_MOVE_COUNT for _ in range(2))
            arguments = state, action, uniform, stamp, self.grid, create_visited(), cells, shares
            result = sample_step(*arguments)  # type: ignore[arg-type]
            next_fields = tuple(state)
            if stamp >= COMPILE_STEP_COUNT and can_wait_for_compiler.get():
                example = np.array(fields, np.int64), 0, 0.0, 0, *self._arrays
                self._compiled = compile_entry_point(sample_step, example)
        reward, ending, move, probability = result
        return Outcome(next_fields, reward, ENDINGS[ending], move, probability)

    def count_successors(self, fields: Fields, action: int) -> int:
        """Return a lower bound on the next states, without listing them."""
        grid, state = self.grid, cast("Ints", list(fields))
        moves = (get_move(grid, state, action, turn) for turn in (0, 1))
        step_agent(grid, state, next(move for move, share in moves if share), create_visited(), 1)
        enemies = range(0 if get_ending(grid, state) else grid.enemy_count)
        scratch = np.zeros(MAX_ENEMY_MOVE_COUNT, np.int64), np.zeros(MAX_ENEMY_MOVE_COUNT)
        return math.prod(
            list_enemy_moves(grid, state, enemy, find_free_moves(grid, state, enemy), *scratch, 0)
            for enemy in enemies
        )

    @cached_property
    def _arrays(self) -> tuple[GridTables, Ints, Ints, Floats]:
        """Threads can share these, because the compiled step holds the GIL."""
        visited = np.zeros(self._tables.cell_count, np.int64)
        cells = np.zeros(MAX_ENEMY_MOVE_COUNT, np.int64)
        return self._tables, visited, cells, np.zeros(MAX_ENEMY_MOVE_COUNT)
