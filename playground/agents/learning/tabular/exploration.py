"""Behaviour policies over a Q-table: epsilon-greedy and softmax.

Illegal actions hold -inf, and are never selected. `uniform` is one sample from [0, 1), the only
randomness of a selection. When interpreted, `q` is a memoryview, which Python indexes faster.
"""

import sys
from math import exp

from playground.agents.learning.hyperparameters import Hyperparameters
from playground.mdp.arrays import Floats
from playground.mdp.jit import UNSIGNED, jitable

MIN_LEGAL_VALUE = -sys.float_info.max


@jitable
def get_max_action_value(q: Floats, state: int) -> float:
    value = q[state, 0]
    for action in range(1, q.shape[1]):
        value = q[state, action] if q[state, action] > value else value
    return value


@jitable
def sample_at_least(q: Floats, state: int, min_value: float, uniform: float) -> int:
    """Sample uniformly among the actions whose value is at least `min_value`."""
    count = 0  # sums, since an unpredictable branch is slow
    for action in range(q.shape[1]):
        count += q[state, action] >= min_value
    rank, count, selected = min(int(uniform * count), count - 1), 0, 0
    for action in range(q.shape[1]):
        count += q[state, action] >= min_value
        selected += count <= rank
    return selected


@jitable
def sample_epsilon_greedy(q: Floats, state: int, params: Hyperparameters, uniform: float) -> int:
    """A random action with probability epsilon, or else a greedy one (section 2.2)."""
    # On either side of epsilon, `uniform` is still uniform, so it is rescaled and reused.
    if uniform < params.epsilon:
        scaled = uniform * (q.shape[1] / params.epsilon)
        action = min(int(scaled), q.shape[1] - 1) & UNSIGNED
        if q[state, action] >= MIN_LEGAL_VALUE:
            return action
        return sample_at_least(q, state, MIN_LEGAL_VALUE, scaled - action)
    greedy_action, max_value, tie_count = 0, q[state, 0], 0
    for action in range(1, q.shape[1]):
        is_better = q[state, action] > max_value
        greedy_action = action if is_better else greedy_action
        max_value = q[state, action] if is_better else max_value
    for action in range(q.shape[1]):
        tie_count += q[state, action] == max_value
    if tie_count <= 1:
        return greedy_action
    rescaled = (uniform - params.epsilon) / (1 - params.epsilon)
    return sample_at_least(q, state, max_value, rescaled)


@jitable
def sample_softmax(q: Floats, state: int, params: Hyperparameters, uniform: float) -> int:
    """Each action with probability proportional to exp(Q / temperature) (equation 2.11)."""
    max_value, total_weight = get_max_action_value(q, state), 0.0
    for action in range(q.shape[1]):
        total_weight += exp((q[state, action] - max_value) / params.temperature)
    remainder, selected = uniform * total_weight, 0
    for action in range(q.shape[1]):
        weight = exp((q[state, action] - max_value) / params.temperature)
        if weight > 0 and remainder >= 0:
            remainder, selected = remainder - weight, action
    return selected


@jitable
def compute_expected_value(q: Floats, state: int, params: Hyperparameters) -> float:
    """Return the expectation of Q(`state`, a) under the behaviour policy."""
    max_value, weighted_sum, total_weight = get_max_action_value(q, state), 0.0, 0.0
    for action in range(q.shape[1]):
        value = q[state, action]
        if value >= MIN_LEGAL_VALUE:
            weight = exp((value - max_value) / params.temperature) if params.temperature else 1.0
            weighted_sum += weight * value
            total_weight += weight
    mean = weighted_sum / total_weight
    return mean if params.temperature else max_value + params.epsilon * (mean - max_value)
