"""Evaluates the optimal policy of a small generated level, in fixed-point arithmetic.

A floating-point sum may differ in its last bit between machines. That could move a candidate
across a threshold, and so give a seed another map.
"""

from typing import NamedTuple

import numpy as np

from playground.games.grid.level import build
from playground.games.keys import Document
from playground.mdp.arrays import Floats, Ints
from playground.mdp.model import Ending

ONE = 2**24  # 1.0 in fixed point
TOLERANCE = 128  # in fixed point


class PolicyStatistics(NamedTuple):
    """From the start, within the step limit."""

    value: float
    win_probability: float
    loss_probability: float
    expected_steps: float

    @property
    def is_winning(self) -> bool:
        """Whether the policy has a positive value, mostly wins, and is rarely truncated."""
        termination = self.win_probability + self.loss_probability
        return self.value >= 0.02 and self.win_probability >= 0.6 and termination >= 0.995


def evaluate_optimal_policy(document: Document) -> PolicyStatistics:
    level = build(document, "draft")
    model, gamma = level.model, round(level.gamma * ONE)
    probability, reward = _to_fixed_point(model.probability), _to_fixed_point(model.reward)

    # Value iteration.
    values: Ints = np.zeros(model.state_count, np.int64)
    for _ in range(10 * level.max_steps):
        targets = reward + (gamma * values // ONE)[model.next_state]
        sums = np.add.reduceat(probability * targets, model.outcome_offsets[:-1])
        q = (sums // ONE).reshape(model.legal.shape)
        values, previous_values = q.max(axis=1), values
        if np.abs(values - previous_values).max() <= TOLERANCE:
            break

    # Propagate the state distribution under the greedy policy.
    pair = model.expand_to_outcomes(np.arange(q.size))
    state, action = np.divmod(pair, model.action_count)
    is_greedy = action == q.argmax(axis=1)[state]
    state, probability, next_state = (a[is_greedy] for a in (state, probability, model.next_state))
    distribution, steps = _to_fixed_point(model.start), 0
    for _ in range(level.max_steps):
        if (active_mass := int(distribution[model.active_mask].sum())) <= TOLERANCE:
            break
        flow, distribution = distribution[state] * probability, np.zeros_like(distribution)
        np.add.at(distribution, next_state, flow)
        distribution, steps = (distribution + ONE // 2) // ONE, steps + active_mass

    win, loss = (int(distribution[model.ending == end].sum()) for end in (Ending.WIN, Ending.LOSS))
    value = int(values[model.start.argmax()])
    return PolicyStatistics(value / ONE, win / ONE, loss / ONE, steps / ONE)


def _to_fixed_point(values: Floats) -> Ints:
    return np.rint(values * ONE).astype(np.int64)
