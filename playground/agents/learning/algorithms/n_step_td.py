"""n-step TD prediction (Sutton and Barto, section 7.1): the target sums n rewards, and then
bootstraps. With n = 1 this is TD(0), and with a large n it is every-visit Monte Carlo.

A state is updated n steps after its visit. When the episode ends, the states that are still waiting
are updated with the shorter returns that they have.
"""

from typing import NamedTuple

import numpy as np

from playground.agents.learning.explanation import UpdateRecord, format_n_step_return
from playground.agents.learning.hyperparameters import LOOKAHEAD, Hyperparameters
from playground.agents.learning.prediction.learner import (
    PREDICTION_SETTINGS,
    PredictionLearner,
    ValueUpdate,
)
from playground.agents.learning.prediction.table import Transition, ValueTable, update_value
from playground.agents.learning.settings import Schedule
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import UNSIGNED, jitable
from playground.mdp.policy import Step


class StateWindow(NamedTuple):
    """The episode's latest steps, in a circular buffer: time t is at index t & (its size - 1)."""

    n: int
    length: Ints  # one element: the steps of the episode so far
    states: Ints
    rewards: Floats


@jitable
def update_n_step_td(
    table: ValueTable, step: Transition, params: Hyperparameters, window: StateWindow
) -> None:
    now, mask = window.length[0], (len(window.states) - 1) & UNSIGNED
    window.states[now & mask], window.rewards[now & mask] = step.state, step.reward
    window.length[0] = 0 if step.is_last else now + 1

    oldest, next_value = now - window.n + 1, table.values[step.next_state]
    for time in range(max(oldest, 0), now + 1 if step.is_last else oldest + 1):
        n_step_return = next_value
        for later in range(now, time - 1, -1):
            n_step_return = window.rewards[later & mask] + params.gamma * n_step_return
        update_value(table, window.states[time & mask], n_step_return, params)


class NStepTemporalDifference(PredictionLearner):
    title = "n-step TD"
    declared_settings = *PREDICTION_SETTINGS, LOOKAHEAD
    rule = staticmethod(update_n_step_td)
    default_alpha = Schedule(0.2, 0.002)
    memory: StateWindow

    def reset_memory(self) -> None:
        n = self.get_setting(LOOKAHEAD)
        size = 2 ** n.bit_length()
        self.memory = StateWindow(
            n, np.zeros(1, np.int64), np.zeros(size, np.uint32), np.zeros(size)
        )

    def explain_update(self, step: Step, update: ValueUpdate | None) -> UpdateRecord:
        n, length = self.memory.n, int(self.memory.length[0])
        formula = format_n_step_return(n if length else 1, "V(S')")
        if update is None:
            return UpdateRecord(target=(formula, f"has {length} of its {n} rewards"))
        remark = f"{n - 1} steps back" if length else "and earlier states"
        return self.describe_update(formula, update, remark if n > 1 else "")
