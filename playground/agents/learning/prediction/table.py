"""A table of state values, and the update that every prediction method makes to it."""

from typing import NamedTuple

import numpy as np

from playground.agents.learning.hyperparameters import Hyperparameters
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import jitable


class Transition(NamedTuple):
    """S, R, S'. A terminal state's value stays 0, so no method needs a case for termination.

    Truncation is not termination: the target bootstraps from the last state.
    """

    state: int
    reward: float
    next_state: int
    is_last: bool  # the episode terminated or was truncated


class ValueTable(NamedTuple):
    values: Floats  # V
    update_counts: Ints
    latest_update: Floats  # to show: its state, old value, step size and target

    @classmethod
    def from_values(cls, values: Floats) -> ValueTable:
        return cls(values.copy(), np.zeros(len(values), np.int64), np.zeros(4))


@jitable
def get_step_size(table: ValueTable, state: int, params: Hyperparameters) -> float:
    return 1 / table.update_counts[state] if params.is_sample_average else params.alpha


@jitable
def update_value(table: ValueTable, state: int, target: float, params: Hyperparameters) -> None:
    """V(S) <- V(S) + alpha (target - V(S)). The methods differ in the target."""
    table.update_counts[state] += 1
    old_value, alpha = table.values[state], get_step_size(table, state, params)
    table.values[state] = old_value + alpha * (target - old_value)
    record = table.latest_update
    record[0], record[1], record[2], record[3] = state, old_value, alpha, target
