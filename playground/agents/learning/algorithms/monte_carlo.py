"""On-policy first-visit Monte Carlo control (section 5.4), with a step size (equation 6.1).

It updates when an episode ends. After truncation, the return bootstraps from Q.
"""

from typing import NamedTuple

import numpy as np

from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.hyperparameters import Hyperparameters, get_step_size
from playground.agents.learning.tabular.explanation import TableUpdate, explain_value_change
from playground.agents.learning.tabular.learner import TabularLearner
from playground.agents.learning.tabular.loop import Experience
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import jitable

MIN_BUFFER_CAPACITY = 2**20  # steps; an episode that fills the buffer is learned from in parts


class EpisodeBuffer(NamedTuple):
    """The steps of the current episode, oldest first."""

    length: Ints  # one element
    states: Ints
    actions: Ints
    rewards: Floats
    visit_counts: Ints  # [state, action]: its occurrences in the buffer
    update_counts: Ints  # [state, action], for alpha = 1/n

    @classmethod
    def from_table(cls, q: Floats) -> EpisodeBuffer:
        capacity = max(MIN_BUFFER_CAPACITY, q.size)  # zeros use no memory until they are written
        states, actions = np.zeros((2, capacity), np.uint32)
        counts = np.zeros(q.shape, np.int32), np.zeros(q.shape, np.int64)
        return cls(np.zeros(1, np.int64), states, actions, np.zeros(capacity), *counts)


@jitable
def update_monte_carlo(
    q: Floats, step: Experience, params: Hyperparameters, buffer: EpisodeBuffer
) -> float:
    end = buffer.length[0]
    buffer.states[end], buffer.actions[end] = step.state, step.action
    buffer.rewards[end], buffer.length[0] = step.reward, end + 1
    buffer.visit_counts[step.state, step.action] += 1
    if step.is_last or end + 1 == len(buffer.states):
        sample_return = q[step.next_state, step.next_action]
        for time in range(end, -1, -1):
            state, action = buffer.states[time], buffer.actions[time]
            sample_return = buffer.rewards[time] + params.gamma * sample_return
            buffer.visit_counts[state, action] -= 1
            if buffer.visit_counts[state, action] == 0:  # the pair's first visit
                alpha = get_step_size(params, buffer.update_counts, state, action)
                q[state, action] += alpha * (sample_return - q[state, action])
        buffer.length[0] = 0
    return 0.0


class MonteCarlo(TabularLearner):
    title = "Monte Carlo"
    rule = staticmethod(update_monte_carlo)
    uses_next_action = is_on_policy = True

    def reset_memory(self) -> None:
        self.memory = EpisodeBuffer.from_table(self.q)

    def explain_update(self, update: TableUpdate) -> UpdateRecord:
        remark = "known now" if update.step.is_last else "known when the episode ends"
        return explain_value_change(update, "the return, G", remark)
