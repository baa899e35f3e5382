"""SARSA(lambda) with replacing traces (section 12.7): each TD error also updates recent pairs."""

from typing import NamedTuple

import numpy as np

from playground.agents.learning.algorithms.sarsa import update_sarsa
from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.hyperparameters import TABULAR_SETTINGS, Hyperparameters
from playground.agents.learning.option_settings import TRACE_DECAY
from playground.agents.learning.tabular.explanation import TableUpdate, explain_td_update
from playground.agents.learning.tabular.learner import TabularLearner
from playground.agents.learning.tabular.loop import Experience
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import jitable
from playground.text import format_count

MIN_TRACE = 1e-4  # a smaller trace is dropped


class EligibilityTraces(NamedTuple):
    """A sparse list of the pairs that have a trace, oldest first."""

    length: Ints  # one element
    states: Ints
    actions: Ints
    values: Floats
    step_sizes: Floats  # [state, action]: that of its latest visit, for alpha = 1/n
    decay: float = 0.0  # lambda

    @classmethod
    def from_table(cls, q: Floats) -> EligibilityTraces:
        states, actions = np.zeros((2, q.size), np.uint32)
        return cls(np.zeros(1, np.int64), states, actions, np.zeros(q.size), np.zeros(q.shape))


@jitable
def update_sarsa_lambda(
    q: Floats, step: Experience, params: Hyperparameters, traces: EligibilityTraces
) -> float:
    td_error = update_sarsa(q, step, params, None)  # the current pair's trace is 1
    traces.step_sizes[step.state, step.action], end = params.alpha, 0
    for index in range(traces.length[0]):
        state, action = traces.states[index], traces.actions[index]
        trace = traces.values[index] * params.gamma * traces.decay
        if trace >= MIN_TRACE and (state != step.state or action != step.action):
            alpha = traces.step_sizes[state, action] if params.is_sample_average else params.alpha
            q[state, action] += alpha * td_error * trace
            traces.states[end], traces.actions[end], traces.values[end] = state, action, trace
            end += 1
    traces.states[end], traces.actions[end], traces.values[end] = step.state, step.action, 1.0
    traces.length[0] = 0 if step.is_last else end + 1
    return td_error


class SarsaLambda(TabularLearner):
    title = "SARSA(λ)"
    declared_settings = *TABULAR_SETTINGS, TRACE_DECAY
    rule = staticmethod(update_sarsa_lambda)
    uses_next_action = is_on_policy = True
    step_cost = 4

    def reset_memory(self) -> None:
        self.traces = EligibilityTraces.from_table(self.q)

    def prepare_memory(self, step_count: int) -> EligibilityTraces:
        return self.traces._replace(decay=self.get_setting(TRACE_DECAY))

    def explain_update(self, update: TableUpdate) -> UpdateRecord:
        count = int(self.traces.length[0]) - 1
        side_effect = f"and {format_count(count, 'trace')}" if count > 0 else ""
        return explain_td_update(update, "Q(S',A')", side_effect)
