"""The training loop of a linear learner. It runs interpreted or compiled."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from playground.agents.learning.episode_sums import (
    EPISODE_COUNT,
    LENGTH,
    NEW_EPISODE,
    LoopProgress,
    add_episode,
    add_step,
)
from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.learner import DIVERGENCE_FACTOR
from playground.agents.learning.loop_trainer import Loop, LoopResult
from playground.agents.learning.random_supply import RandomBlock
from playground.agents.learning.samplers import Observation
from playground.agents.learning.trainer import UINT32_SCALE


class Algorithm(NamedTuple):
    start_episode: Callable[..., int]
    learn_step: Callable[..., tuple[int, float, float]]


class Position(NamedTuple):
    action: int = 0  # the next one
    step_count: int = 0
    max_reward: float = 0.0  # the largest magnitude so far


class LatestUpdate(NamedTuple):
    action: int
    reward: float
    ending: int
    value: float
    target: float
    has_diverged: bool
    loss: float  # half the mean squared TD error, over the steps of this call


@cache
def build_loop(
    sample_start: Callable[..., None],
    sample_step: Callable[..., tuple[float, int, bool]],
    start_episode: Callable[..., int],
    learn_step: Callable[..., tuple[int, float, float]],
) -> Loop:
    """Specialise the loop for the functions of one sampler and one algorithm."""

    def run_loop(
        sampler: object,
        agent: object,
        observation: Observation,
        params: Hyperparameters,
        max_initial_value: float,
        random: RandomBlock,
        begin: int,
        end: int,
        progress: LoopProgress,
        position: Position,
    ) -> LoopResult:
        sums, totals, log, gamma, max_steps, last_episode = progress
        next_action, step_count, max_reward = position
        time, squared_error, horizon = begin, 0.0, 1 / max(1 - params.gamma, 1e-15)
        while True:
            if sums[LENGTH] == 0:
                sample_start(sampler, observation, random.start[time])
                uniform = random.action[time] * UINT32_SCALE
                next_action = start_episode(agent, params, observation, uniform)
            action, uniform = next_action, random.next_action[time] * UINT32_SCALE
            reward, ending, truncated = sample_step(
                sampler, observation, action, random.outcome[time], random.noise[time]
            )
            next_action, value, target = learn_step(
                agent, params, action, reward, ending != 0, observation, uniform
            )

            time, step_count, sums = time + 1, step_count + 1, add_step(sums, reward, gamma)
            if ending != 0 or truncated or sums[LENGTH] == max_steps:
                totals, sums = add_episode(totals, sums, ending, log), NEW_EPISODE
            squared_error += (target - value) * (target - value)
            max_reward = max(max_reward, abs(reward))
            max_return = max_initial_value + max_reward * min(horizon, step_count)
            has_diverged = not abs(target - value) - DIVERGENCE_FACTOR * max_return <= 0
            if time == end or totals[EPISODE_COUNT] == last_episode or has_diverged:
                break
        loss = squared_error / (time - begin) / 2
        latest_update = action, reward, ending, value, target, has_diverged, loss
        return time, sums, totals, (next_action, step_count, max_reward), latest_update

    return run_loop
