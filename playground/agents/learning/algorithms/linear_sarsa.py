"""Semi-gradient SARSA(lambda) with binary features and replacing traces.

Sutton and Barto, sections 10.1 and 12.7. Q(S, A) is the sum of the weights of the features that
are active in S, so its gradient is 1 for those weights and 0 for the others. Each step does

    z = gamma * lambda * z, except that the active features of (S, A) get a full trace
    w += alpha * (R + gamma * Q(S', A') - Q(S, A)) * z

A full trace is 1 / (the number of active features). Alpha is then the fraction of the TD error by
which Q(S, A) moves, as in a table: the textbook's alpha = 0.5 / 8 with 8 tilings is 0.5 here.

`linear/tiles.py` has the features, and `linear/loop.py` the loop that calls these functions.
"""

from typing import NamedTuple

import numpy as np

from playground.agents.learning.algorithms.sarsa_lambda import MIN_TRACE
from playground.agents.learning.hyperparameters import ALPHA, EPSILON, INITIAL_Q, Hyperparameters
from playground.agents.learning.linear.learner import TILING_SETTINGS, LinearLearner
from playground.agents.learning.linear.loop import Algorithm
from playground.agents.learning.linear.tiles import TileCoder, find_active_features, sum_weights
from playground.agents.learning.option_settings import TRACE_DECAY
from playground.agents.learning.samplers import Observation
from playground.agents.learning.settings import Schedule, Settings
from playground.agents.learning.tabular.exploration import sample_epsilon_greedy
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import jitable

ACTIVE, TRACED = 0, 1  # the elements of `SarsaAgent.counts`


class SarsaAgent(NamedTuple):
    coder: TileCoder
    weights: Floats  # [feature, action]
    flat_weights: Floats  # the same memory, by feature * action count + action
    traces: Floats  # z, like `flat_weights`
    traced_indices: Ints  # those whose trace is not 0, so that a step skips the others
    features: Ints  # the active ones of the latest observation
    action_values: Floats  # [1, action]: Q there, with -inf for illegal actions
    counts: Ints  # of the elements in use in `features` and in `traced_indices`
    trace_decay: float  # lambda


@jitable
def select_action(
    agent: SarsaAgent, params: Hyperparameters, observation: Observation, uniform: float
) -> int:
    """Find the active features, and act epsilon-greedily among the legal actions."""
    weights, features, q = agent.weights, agent.features, agent.action_values
    feature_count = find_active_features(agent.coder, observation.vector, features)
    agent.counts[ACTIVE] = feature_count
    for action in range(q.shape[1]):
        is_legal = observation.action_mask[action]
        q[0, action] = (
            sum_weights(weights, features, feature_count, action) if is_legal else -np.inf
        )
    return sample_epsilon_greedy(q, 0, params, uniform)


@jitable
def start_episode(
    agent: SarsaAgent, params: Hyperparameters, observation: Observation, uniform: float
) -> int:
    for slot in range(agent.counts[TRACED]):
        agent.traces[agent.traced_indices[slot]] = 0.0
    agent.counts[TRACED] = 0
    return select_action(agent, params, observation, uniform)


@jitable
def learn_step(
    agent: SarsaAgent,
    params: Hyperparameters,
    action: int,
    reward: float,
    terminated: bool,
    next_observation: Observation,
    uniform: float,
) -> tuple[int, float, float]:
    """Return A', and Q(S, A) before the update, and its target."""
    weights, traces, traced_indices = agent.flat_weights, agent.traces, agent.traced_indices
    features, feature_count, trace_count = (
        agent.features,
        agent.counts[ACTIVE],
        agent.counts[TRACED],
    )
    value, full_trace = (
        sum_weights(agent.weights, features, feature_count, action),
        1 / feature_count,
    )
    for slot in range(feature_count):
        index = features[slot] * agent.weights.shape[1] + action
        if traces[index] == 0:
            traced_indices[trace_count], trace_count = index, trace_count + 1
        traces[index] = full_trace

    target, next_action = reward, 0
    if not terminated:  # truncation is not termination, so the target still bootstraps
        next_action = select_action(agent, params, next_observation, uniform)
        target += params.gamma * agent.action_values[0, next_action]

    step, decay, kept_count = params.alpha * (target - value), params.gamma * agent.trace_decay, 0
    for slot in range(trace_count):
        index = traced_indices[slot]
        trace = traces[index]
        weights[index] += step * trace
        if decay * trace >= MIN_TRACE * full_trace:
            traces[index], traced_indices[kept_count] = decay * trace, index
            kept_count += 1
        else:
            traces[index] = 0.0
    agent.counts[TRACED] = kept_count
    return next_action, value, target


class LinearSarsa(LinearLearner):
    title = "Linear SARSA(λ)"
    declared_settings = ALPHA, EPSILON, TRACE_DECAY, INITIAL_Q, *TILING_SETTINGS
    algorithm = Algorithm(start_episode, learn_step)

    def configure(self, settings: Settings) -> None:
        defaults = {ALPHA: Schedule(0.5, 0.02), EPSILON: Schedule(0.2, 0.0), TRACE_DECAY: 0.8}
        super().configure(settings.with_defaults(defaults))

    def create_agent(self) -> SarsaAgent:
        coder, weights = self.model.coder, self.model.weights
        return SarsaAgent(
            coder,
            weights,
            weights.reshape(-1),
            traces=np.zeros(weights.size),
            traced_indices=np.zeros(weights.size, np.uint32),
            features=coder.allocate_features(),
            action_values=np.zeros((1, weights.shape[1])),
            counts=np.zeros(2, np.int64),
            trace_decay=self.get_setting(TRACE_DECAY),
        )
