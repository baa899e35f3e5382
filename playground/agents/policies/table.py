"""A table with a row for each observation, as a policy."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from playground.formats.tables.table import TableKind
from playground.games.level import Level
from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.policy import Policy, build_uniform_probabilities, get_greedy_mask
from playground.mdp.sampling import MAX_CACHED_PAIR_COUNT
from playground.mdp.world import World


class TablePolicy(Policy):
    """Acts greedily on Q-values, or samples from probabilities, over the legal actions."""

    def __init__(self, world: World, values: Floats, kind: TableKind, name: str) -> None:
        self.world, self.table_values, self.table_kind, self.name = world, values, kind, name
        self._cache: dict[tuple[int, ...], list[float]] = {}

    def get_probabilities(self, state: object) -> Sequence[float]:
        row, mask = self.world.get_observation_index(state), self.world.get_action_mask(state)
        if (probabilities := self._cache.get((row, *mask))) is None:
            values = self.table_values[row]
            probabilities = compute_probabilities(values, np.array(mask), self.table_kind).tolist()
            if len(self._cache) < MAX_CACHED_PAIR_COUNT:
                self._cache[row, *mask] = probabilities
        return probabilities

    def build_table(self) -> Floats | None:
        if self.world.model is None:
            return None
        by_state = self.table_values[self.world.observation_indices]
        return compute_probabilities(by_state, self.world.model.legal, self.table_kind)

    def build_action_values(self) -> Floats | None:
        has_values = self.table_kind == "q" and self.world.model is not None
        return self.table_values[self.world.observation_indices] if has_values else None


class GreedyPolicy(TablePolicy):
    """Splits ties equally. As an array, `policy[row]` is the first greedy action."""

    def __init__(self, level: Level, q: Floats, name: str) -> None:
        super().__init__(level.world, q, "q", name)
        self.level = level

    @cached_property
    def actions(self) -> Ints:
        return self.table_values.argmax(axis=1)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Ints:
        return np.array(self.actions, dtype, copy=copy)

    def __getitem__(self, row: int | slice | Ints) -> np.intp | Ints:
        return self.actions[row]

    def __len__(self) -> int:
        return len(self.table_values)


def compute_probabilities(values: Floats, action_mask: Bools, kind: TableKind) -> Floats:
    if kind == "q":
        return build_uniform_probabilities(get_greedy_mask(values, action_mask))
    weights = values * action_mask
    weights = np.where(weights.any(axis=-1, keepdims=True), weights, action_mask)
    return weights / weights.sum(axis=-1, keepdims=True)


def has_distinct_values(values: Floats, action_mask: Bools) -> Bools:
    """Return, by row, whether the legal actions differ in value, as they do after training."""
    maxima = values.max(axis=1, where=action_mask, initial=-np.inf)
    return maxima > values.min(axis=1, where=action_mask, initial=np.inf)
