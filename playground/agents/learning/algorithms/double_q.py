"""Double Q-learning (section 6.7): one table selects the next action, and the other evaluates it.

That removes the maximisation bias. The agent acts on Q, the mean of the two.
"""

from typing import NamedTuple

import numpy as np

from playground.agents.learning.explanation import (
    UpdateRecord,
    format_new_value,
    format_operand,
    format_value,
)
from playground.agents.learning.hyperparameters import Hyperparameters, get_step_size
from playground.agents.learning.tabular.explanation import TableUpdate
from playground.agents.learning.tabular.exploration import get_max_action_value, sample_at_least
from playground.agents.learning.tabular.learner import TabularLearner
from playground.agents.learning.tabular.loop import Experience
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import jitable


class DoubleQTables(NamedTuple):
    q1: Floats
    q2: Floats
    q1_counts: Ints  # [state, action]: its updates, for alpha = 1/n
    q2_counts: Ints


@jitable
def update_double_q(
    q: Floats, step: Experience, params: Hyperparameters, tables: DoubleQTables
) -> float:
    state, action, next_state = step.state, step.action, step.next_state
    uniform = step.uniform_samples[0]
    updated, other = (tables.q1, tables.q2) if uniform < 0.5 else (tables.q2, tables.q1)
    max_value = get_max_action_value(updated, next_state)
    greedy_action = sample_at_least(updated, next_state, max_value, uniform * 2 % 1)
    td_target = step.reward + params.gamma * other[next_state, greedy_action]
    td_error = td_target - updated[state, action]
    update_counts = tables.q1_counts if uniform < 0.5 else tables.q2_counts
    updated[state, action] += get_step_size(params, update_counts, state, action) * td_error
    q[state, action] = (updated[state, action] + other[state, action]) / 2
    return td_error


class DoubleQ(TabularLearner):
    title = "Double Q"
    rule = staticmethod(update_double_q)
    sample_count = 1
    memory: DoubleQTables

    def reset_memory(self) -> None:
        self.memory = DoubleQTables(
            self.q.copy(), self.q.copy(), *np.zeros((2, *self.q.shape), np.int64)
        )

    def list_q_tables(self) -> list[Floats]:
        return [self.q, self.memory.q1, self.memory.q2]

    def explain_update(self, update: TableUpdate) -> UpdateRecord:
        step, params, choice, old, new = update
        error, old_text = map(format_value, (step.td_error, old))
        target = "R + γ Q2(S', argmax Q1)", f"error {error}, in one table"
        alpha = 2 * (new - old) / step.td_error if step.td_error else params.alpha  # its table's
        terms = f"{old_text} + {alpha:.2g}×{format_operand(step.td_error)}/2"
        change = terms, f"= {format_new_value(old, new)}"
        return UpdateRecord(choice, target, change, "mean of the two")
