"""n-step SARSA (Sutton and Barto, section 7.2): the target sums n rewards, and then bootstraps.

A pair is updated n steps after its visit. When the episode ends, the pairs that are still waiting
are updated with the shorter returns that they have.
"""

from typing import NamedTuple

import numpy as np

from playground.agents.learning.explanation import (
    UpdateRecord,
    format_change,
    format_n_step_return,
    format_value,
)
from playground.agents.learning.hyperparameters import (
    LOOKAHEAD,
    TABULAR_SETTINGS,
    Hyperparameters,
    get_step_size,
)
from playground.agents.learning.tabular.explanation import TableUpdate
from playground.agents.learning.tabular.learner import TabularLearner
from playground.agents.learning.tabular.loop import Experience
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import UNSIGNED, jitable


class StepWindow(NamedTuple):
    """The episode's latest steps, in a circular buffer: time t is at index t & `index_mask`."""

    n: int
    index_mask: int
    length: Ints  # one element: the steps of the episode so far
    states: Ints
    actions: Ints
    rewards: Floats
    update_counts: Ints  # [state, action], for alpha = 1/n
    latest_update: Floats  # its old value and its step size, to show

    @classmethod
    def from_table(cls, q: Floats, n: int) -> StepWindow:
        size = 2 ** n.bit_length()
        steps = np.zeros(size, np.uint32), np.zeros(size, np.uint32), np.zeros(size)
        counts = np.zeros(q.shape, np.int64)
        return cls(n, size - 1, np.zeros(1, np.int64), *steps, counts, np.zeros(2))


@jitable
def update_n_step_sarsa(
    q: Floats, step: Experience, params: Hyperparameters, window: StepWindow
) -> float:
    now, mask = window.length[0], window.index_mask & UNSIGNED
    window.states[now & mask], window.actions[now & mask] = step.state, step.action
    window.rewards[now & mask] = step.reward
    window.length[0] = 0 if step.is_last else now + 1

    oldest, td_error = now - window.n + 1, 0.0
    next_value = q[step.next_state, step.next_action]
    for time in range(max(oldest, 0), now + 1 if step.is_last else oldest + 1):
        td_target = next_value
        for later in range(now, time - 1, -1):
            td_target = window.rewards[later & mask] + params.gamma * td_target
        state, action = window.states[time & mask], window.actions[time & mask]
        old_value, alpha = (
            q[state, action],
            get_step_size(params, window.update_counts, state, action),
        )
        td_error = td_target - old_value
        q[state, action] += alpha * td_error
        window.latest_update[0], window.latest_update[1] = old_value, alpha
    return td_error


class NStepSarsa(TabularLearner):
    title = "n-step SARSA"
    declared_settings = *TABULAR_SETTINGS, LOOKAHEAD
    rule = staticmethod(update_n_step_sarsa)
    uses_next_action = is_on_policy = True
    step_cost = 2
    memory: StepWindow

    def reset_memory(self) -> None:
        self.memory = StepWindow.from_table(self.q, self.get_setting(LOOKAHEAD))

    def explain_update(self, update: TableUpdate) -> UpdateRecord:
        n, length, is_last = self.memory.n, int(self.memory.length[0]), update.step.is_last
        formula = format_n_step_return(n, "Q(S',A')")
        if not is_last and length < n:
            return UpdateRecord(update.choice, (formula, f"has {length} of its {n} rewards"))
        old, alpha = self.memory.latest_update
        target = old + update.step.td_error
        subject = "and the earlier pairs" if is_last else f"the pair of {n - 1} steps ago"
        return UpdateRecord(
            update.choice,
            ("R + γ Q(S',A')" if is_last else formula, f"= {format_value(target)}"),
            format_change(old, alpha, target),
            subject if n > 1 else "",
        )
