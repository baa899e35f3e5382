"""Dyna-Q (section 8.2): learn from the step, add it to a model, then plan with that model.

The textbook's model stores only each pair's latest outcome, which is wrong in a stochastic world.
This one counts all outcomes, and plans with the expected update of equation 8.1.
"""

from typing import NamedTuple

import numpy as np

from playground.agents.learning.algorithms.q_learning import update_q_learning
from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.hyperparameters import TABULAR_SETTINGS, Hyperparameters
from playground.agents.learning.option_settings import PLANNING
from playground.agents.learning.tabular.explanation import TableUpdate, explain_td_update
from playground.agents.learning.tabular.exploration import get_max_action_value
from playground.agents.learning.tabular.learner import TabularLearner
from playground.agents.learning.tabular.loop import Experience
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import jitable


class LearnedModel(NamedTuple):
    """Each pair's outcomes form a linked list. They are numbered from 1, and 0 ends a list."""

    sizes: Ints  # the numbers of visited pairs and of outcomes
    states: Ints  # with `actions`, the visited pairs
    actions: Ints
    visit_counts: Floats  # [state, action]
    reward_sums: Floats  # [state, action]
    list_heads: Ints  # [state, action]: its newest outcome
    list_links: Ints  # by outcome: the same pair's previous outcome
    next_states: Ints  # by outcome
    outcome_counts: Floats  # by outcome

    @classmethod
    def from_table(cls, q: Floats) -> LearnedModel:
        states, actions = np.zeros((2, q.size), np.uint32)
        by_pair = np.zeros(q.shape), np.zeros(q.shape), np.zeros(q.shape, np.uint32)
        by_outcome = np.zeros(1, np.uint32), np.zeros(1, np.uint32), np.zeros(1)
        return cls(np.zeros(2, np.int64), states, actions, *by_pair, *by_outcome)

    def reserve_outcomes(self, count: int) -> LearnedModel:
        """Return this model with capacity for `count` more outcomes."""
        capacity = int(self.sizes[1]) + count + 1
        if capacity <= len(self.outcome_counts):
            return self
        by_outcome = (np.pad(array, (0, 2 * capacity - len(array))) for array in self[-3:])
        return LearnedModel._make([*self[:-3], *by_outcome])


@jitable
def update_dyna_q(
    q: Floats, step: Experience, params: Hyperparameters, model: LearnedModel
) -> float:
    td_error = update_q_learning(q, step, params, None)
    record_outcome(model, step)
    for uniform in step.uniform_samples:  # one per planning update
        index = int(uniform * model.sizes[0])
        state, action = model.states[index], model.actions[index]
        target_sum, outcome = model.reward_sums[state, action], model.list_heads[state, action]
        while outcome:
            weight = params.gamma * model.outcome_counts[outcome]
            target_sum += weight * get_max_action_value(q, model.next_states[outcome])
            outcome = model.list_links[outcome]
        expected_target = target_sum / model.visit_counts[state, action]
        alpha = 1 / model.visit_counts[state, action] if params.is_sample_average else params.alpha
        q[state, action] += alpha * (expected_target - q[state, action])
    return td_error


@jitable
def record_outcome(model: LearnedModel, step: Experience) -> None:
    state, action = step.state, step.action
    if model.visit_counts[state, action] == 0:
        index = model.sizes[0]
        model.states[index], model.actions[index], model.sizes[0] = state, action, index + 1
    model.visit_counts[state, action] += 1
    model.reward_sums[state, action] += step.reward
    outcome = model.list_heads[state, action]
    while outcome and model.next_states[outcome] != step.next_state:
        outcome = model.list_links[outcome]
    if not outcome:
        outcome = model.sizes[1] = model.sizes[1] + 1
        model.next_states[outcome] = step.next_state
        model.list_links[outcome] = model.list_heads[state, action]
        model.list_heads[state, action] = outcome
    model.outcome_counts[outcome] += 1


class DynaQ(TabularLearner):
    title = "Dyna-Q"
    declared_settings = *TABULAR_SETTINGS, PLANNING
    rule = staticmethod(update_dyna_q)
    step_cost = 8

    @property
    def sample_count(self) -> int:
        return self.get_setting(PLANNING)

    def reset_memory(self) -> None:
        self.model = LearnedModel.from_table(self.q)

    def prepare_memory(self, step_count: int) -> LearnedModel:
        self.model = self.model.reserve_outcomes(step_count)
        return self.model

    def explain_update(self, update: TableUpdate) -> UpdateRecord:
        return explain_td_update(update, "max Q(S',a)", f"then {self.sample_count} planned")
