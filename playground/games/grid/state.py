"""A grid's state in three forms. No other module converts between them.

- `GridState` names its parts, for looks and analysis.
- `Fields` is a vector of integers, which the rules change and the enumeration stores.
- An index numbers it in a model: by formula in `StateCodec` if nothing but the agent moves, and
  otherwise as a row of a `StateTable`.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from numpy.typing import ArrayLike, NDArray

from playground.mdp.arrays import Ints
from playground.mdp.model import Ending

type Fields = tuple[int, ...]

AGENT, SWITCHES, FIRST_EATEN_FIELD = range(3)
WORD_BITS = 30  # of the eaten mask, in each field


class GridState[T: (int, Ints) = int](NamedTuple):
    """One state on the map or, with arrays that broadcast together as fields, many."""

    agent_cell: T  # row * width + column
    eaten_mask: T | int = 0  # bit i is set once the i-th edible tile has been eaten
    switch_mask: int = 0  # bit i is set while the i-th kind of gate is not as it started
    box_cells: tuple[int, ...] = ()  # sorted, since boxes are interchangeable
    enemy_cells: tuple[int, ...] = ()  # in the reading order of their starts
    enemy_headings: tuple[int, ...] = ()  # a patrol's move; 0 for any other enemy


class LongMask(int):
    """A mask of more than 63 bits. Gymnasium would batch a plain `int` as int64, and overflow."""


def split_words(mask: int, word_count: int) -> list[int]:
    return [mask >> word * WORD_BITS & 2**WORD_BITS - 1 for word in range(word_count)]


class StateFormat:
    """The fields, in order: the agent's cell, the switch mask, the words of the eaten mask, the
    boxes' cells, the enemies' cells and the patrols' headings.

    Off the map, the agent's field is the cell count plus the `Ending`, and the others are 0.
    """

    def __init__(
        self,
        cell_count: int,
        edible_count: int,
        gate_count: int,
        box_count: int,
        is_patrol: Sequence[bool],  # by enemy
    ) -> None:
        self.cell_count, self.word_count = cell_count, -(-edible_count // WORD_BITS)
        self.first_box_field = FIRST_EATEN_FIELD + self.word_count
        self.first_enemy_field = self.first_box_field + box_count
        self.box_fields = slice(self.first_box_field, self.first_enemy_field)
        self.enemy_fields = slice(self.first_enemy_field, self.first_enemy_field + len(is_patrol))
        patrols = [enemy for enemy, flag in enumerate(is_patrol) if flag]
        self.heading_fields: Mapping[int, int] = {  # by enemy
            enemy: field for field, enemy in enumerate(patrols, self.enemy_fields.stop)
        }
        word_sizes = [word + 1 for word in split_words(2**edible_count - 1, self.word_count)]
        self.field_sizes = [cell_count + len(Ending), 2**gate_count, *word_sizes]
        self.field_sizes += [cell_count] * (box_count + len(is_patrol)) + [4] * len(patrols)

    def encode_state(self, state: GridState) -> Fields:
        words = split_words(state.eaten_mask, self.word_count)
        headings = [state.enemy_headings[enemy] for enemy in self.heading_fields]
        objects = *sorted(state.box_cells), *state.enemy_cells
        return state.agent_cell, state.switch_mask, *words, *objects, *headings

    def encode_exit(self, ending: Ending) -> Fields:
        return self.cell_count + ending, *[0] * (len(self.field_sizes) - 1)

    def decode_state(self, fields: Fields) -> GridState:
        enemy_cells = fields[self.enemy_fields]
        headings = [0] * len(enemy_cells)
        for enemy, field in self.heading_fields.items():
            headings[enemy] = fields[field]
        masks = self.get_eaten_mask(fields), fields[SWITCHES]
        objects = fields[self.box_fields], enemy_cells, tuple(headings)
        return GridState(fields[AGENT], *masks, *objects)

    def get_eaten_mask(self, fields: Fields) -> int:
        words = fields[FIRST_EATEN_FIELD : self.first_box_field]
        return sum(word << index * WORD_BITS for index, word in enumerate(words))


class StateTable:
    """The fields of the enumerated states, by [state, field]."""

    def __init__(self, states: Ints) -> None:
        self.states = states

    def find_cell_states(self, fields: Fields, cell_count: int) -> Ints:
        """By cell: the state that differs from `fields` only by having the agent there, or -1."""
        query = np.array([fields], np.int32)
        candidates = np.flatnonzero(self._context_hashes == _hash_contexts(query))
        rows = self.states[candidates]
        is_match = (rows[:, SWITCHES:] == query[:, SWITCHES:]).all(axis=1)
        is_match &= rows[:, AGENT] < cell_count
        indices = np.full(cell_count, -1, np.int32)
        indices[rows[is_match, AGENT]] = candidates[is_match]
        return indices

    @cached_property
    def _context_hashes(self) -> Ints:
        return _hash_contexts(self.states)


def _hash_contexts(states: Ints) -> Ints:
    """Return a 32-bit hash of each state's fields other than the agent's cell."""
    weights = np.full(states.shape[1] - SWITCHES, 0x2C1B3C6D, np.int32).cumprod(dtype=np.int32)
    return states[:, SWITCHES:] @ weights


class StateCodec:
    """The index `agent_cell + cell_count * eaten_mask`, for a map with no box, gate or enemy.

    The states with one `eaten_mask` form a layer with one state per cell. The last layer is
    followed by the exit states: one terminal state off the map for each ending of an exit tile.
    """

    def __init__(self, cell_count: int, edible_count: int, exit_endings: Sequence[Ending]) -> None:
        self.cell_count, self.exit_endings = cell_count, exit_endings
        self.layer_count = 1 << edible_count
        self.map_state_count = cell_count * self.layer_count

    def encode_state[T: (int, Ints)](self, state: GridState[T]) -> T:
        return state.agent_cell + self.cell_count * state.eaten_mask

    def decode_state[T: (int, Ints)](self, index: T) -> GridState[T]:
        """The result is meaningless for an exit state."""
        fields = index % self.cell_count, index // self.cell_count, 0, (), (), ()
        return tuple.__new__(GridState, fields)  # twice as fast as the constructor

    def decode_info(self, index: int, width: int) -> dict[str, object]:
        """Return Gymnasium's `info`. It runs on every step, so it builds no `GridState`."""
        if index >= self.map_state_count:
            return {"row": -1, "column": -1, "eaten": 0}
        cell = index % self.cell_count
        return {"row": cell // width, "column": cell % width, "eaten": index // self.cell_count}

    def is_on_map(self, index: int) -> bool:
        return index < self.map_state_count

    def encode_exit(self, ending: Ending) -> int:
        return self.map_state_count + self.exit_endings.index(ending)

    def decode_exit(self, index: int) -> Ending:
        return self.exit_endings[index - self.map_state_count]

    def split_layers[D: np.generic](self, by_state: NDArray[D]) -> NDArray[D]:
        """Return a view of `by_state` by [eaten_mask, cell], without the exit states."""
        return by_state[: self.map_state_count].reshape(-1, self.cell_count)

    def join_layers[D: np.generic](self, layers: NDArray[D], exits: ArrayLike = 0) -> NDArray[D]:
        """Invert `split_layers`, with `exits` as the values of the exit states."""
        if not self.exit_endings:
            return layers.ravel()
        exit_values = np.broadcast_to(np.array(exits, layers.dtype), len(self.exit_endings))
        return np.concatenate([layers.ravel(), exit_values])

    @cached_property
    def indices(self) -> Ints:
        """The state index by [eaten_mask, cell]."""
        return self.split_layers(np.arange(self.map_state_count, dtype=np.int32))
