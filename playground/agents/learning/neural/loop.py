"""The acting loop: it steps the world with a fixed network, and stores each transition.

Where the world can be compiled, so is the whole loop. Otherwise only `select_action` and
`store_outcome` are.
"""

import math
from collections.abc import Callable

from playground.agents.learning.episode_sums import (
    EPISODE_COUNT,
    LENGTH,
    NEW_EPISODE,
    LoopProgress,
    add_episode,
    add_step,
)
from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.loop_trainer import Loop, LoopResult
from playground.agents.learning.neural.experience import Transitions
from playground.agents.learning.random_supply import RandomBlock
from playground.agents.learning.samplers import Observation
from playground.agents.learning.tabular.exploration import sample_epsilon_greedy, sample_softmax
from playground.agents.learning.trainer import UINT32_SCALE
from playground.agents.networks.backpropagation import NetworkArrays, propagate_input
from playground.agents.networks.features import Float32s
from playground.mdp.arrays import Bools, Floats
from playground.mdp.jit import jitable


@jitable
def select_action(
    network: NetworkArrays,
    params: Hyperparameters,
    preferences: Floats,
    observation: Observation,
    uniform: float,
    transitions: Transitions,
    row: int,
) -> int:
    """Sample the softmax of the outputs if there is a temperature, or else act epsilon-greedily.

    It leaves the outputs in `preferences`, as a Q-table of one row, and stores the observation.
    """
    propagate_input(network, observation.vector)
    for action, is_legal in enumerate(observation.action_mask):
        output = network.values[-1, action]
        finite_output = output if math.isfinite(output) else 0.0  # the next update reports it
        preferences[0, action] = finite_output if is_legal else -math.inf
    if params.temperature:
        action = sample_softmax(preferences, 0, params, uniform)
    else:
        action = sample_epsilon_greedy(preferences, 0, params, uniform)
    store_observation(observation, transitions.features, transitions.action_masks, row)
    transitions.actions[row] = action
    return action


@jitable
def store_outcome(
    observation: Observation,
    reward: float,
    terminated: bool,
    truncated: bool,
    transitions: Transitions,
    row: int,
) -> None:
    store_observation(observation, transitions.next_features, transitions.next_action_masks, row)
    transitions.rewards[row] = reward
    transitions.terminated[row], transitions.truncated[row] = terminated, truncated


@jitable
def store_observation(observation: Observation, features: Float32s, masks: Bools, row: int) -> None:
    for column in range(len(observation.vector)):
        features[row, column] = observation.vector[column]
    for action in range(len(observation.action_mask)):
        masks[row, action] = observation.action_mask[action]


def build_loop(
    sample_start: Callable[..., None],
    sample_step: Callable[..., tuple[float, int, bool]],
    select_action: Callable[..., int],
    store_outcome: Callable[..., None],
) -> Loop:
    """Specialise the loop for the functions of one sampler."""

    def run_loop(
        sampler: object,
        observation: Observation,
        preferences: Floats,
        transitions: Transitions,
        network: NetworkArrays,
        params: Hyperparameters,
        random: RandomBlock,
        begin: int,
        end: int,
        progress: LoopProgress,
        row: int,
        max_reward: float,
    ) -> LoopResult:
        """It stops early after a reward whose magnitude exceeds `max_reward`, or is NaN."""
        sums, totals, log, gamma, max_steps, last_episode = progress
        time = begin
        while True:
            if sums[LENGTH] == 0:
                sample_start(sampler, observation, random.start[time])
            uniform = random.action[time] * UINT32_SCALE
            action = select_action(
                network, params, preferences, observation, uniform, transitions, row
            )
            reward, ending, truncated = sample_step(
                sampler, observation, action, random.outcome[time], random.noise[time]
            )
            sums = add_step(sums, reward, gamma)
            truncated = ending == 0 and (truncated or sums[LENGTH] == max_steps)
            store_outcome(observation, reward, ending != 0, truncated, transitions, row)
            time, row = time + 1, row + 1
            if ending != 0 or truncated:
                totals, sums = add_episode(totals, sums, ending, log), NEW_EPISODE
            if (
                time >= end
                or totals[EPISODE_COUNT] == last_episode
                or not abs(reward) <= max_reward
            ):
                return time, sums, totals, (action, reward, ending)

    return run_loop
