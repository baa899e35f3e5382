"""The loop that all bandit learners share: select an arm, pull it, and update its estimate."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.loop_trainer import Loop
from playground.agents.learning.random_supply import RandomBlock
from playground.agents.learning.trainer import UINT32_SCALE
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import UNSIGNED, jitable

type SelectArm = Callable[..., int]
"""select_arm(arms, hyperparameters, options, draw), where `options` is the algorithm's own."""

type UpdateArm = Callable[..., None]
"""update_arm(arms, hyperparameters, options, arm, reward), after the pull has been counted."""


class Arms(NamedTuple):
    """What the agent knows. As in a Q-table with one state, an arm's entry is at [0, arm]."""

    estimates: Floats  # Q, or a gradient bandit's preferences H
    counts: Ints  # N: the pulls so far
    scores: Floats  # what the latest selection compared
    uncertainties: Floats  # the estimate's standard deviation, if it is needed; only where N > 0
    baseline: Floats  # the number and the mean of all the episode's rewards, if they are needed

    @classmethod
    def from_arm_count(cls, count: int) -> Arms:
        estimates, scores, uncertainties = np.zeros((3, 1, count))
        return cls(estimates, np.zeros((1, count), np.int64), scores, uncertainties, np.zeros(2))


class Draw(NamedTuple):
    """The time and the randomness of one selection."""

    time: int  # from 1
    uniform: float
    normals: Floats  # standard normal: one for each arm, if the learner `uses_normals`


class Schedules(NamedTuple):
    """Hyperparameters by step of the episode."""

    alphas: Floats
    epsilons: Floats
    is_sample_average: bool
    initial_estimate: float


class StepRecords(NamedTuple):
    """By step of the episode. The first four are sums over the episodes."""

    counts: Ints
    rewards: Floats
    optimal_counts: Ints
    regrets: Floats
    latest_arms: Ints
    latest_rewards: Floats


@jitable
def reset_arms(arms: Arms, initial_estimate: float) -> None:
    for arm in range(arms.estimates.shape[1]):
        arms.estimates[0, arm], arms.counts[0, arm], arms.scores[0, arm] = initial_estimate, 0, 0.0
    arms.baseline[0] = arms.baseline[1] = 0.0


@jitable
def add_episode(sums: Floats, total_reward: float, discounted_return: float) -> None:
    """`sums` holds the number of episodes, and the sums of their total rewards, of their returns
    and of the total rewards' squared deviations from their mean (by Welford's method).
    """
    count = sums[0]
    deviation = total_reward - sums[1] / max(count, 1)
    sums[0], sums[1], sums[2] = count + 1, sums[1] + total_reward, sums[2] + discounted_return
    sums[3] += deviation * deviation * count / (count + 1)


@jitable
def get_hyperparameters(schedules: Schedules, step: int, pull_count: int) -> Hyperparameters:
    alpha = 1 / pull_count if schedules.is_sample_average else schedules.alphas[step]
    return Hyperparameters(alpha, 1.0, schedules.epsilons[step], 0.0, schedules.is_sample_average)


@cache
def build_loop(select_arm: SelectArm, update_arm: UpdateArm, arm_count: int) -> Loop:
    def run_loop(
        arms: Arms,
        options: object,
        schedules: Schedules,
        distributions: Floats,  # [episode, arm, mean or standard deviation]
        records: StepRecords,
        log_rows: Floats,  # [episode]: gets a row of `EpisodeLog`
        episode_sums: Floats,  # see `add_episode`
        random: RandomBlock,
        begin: int,
        end: int,
        max_steps: int,
        gamma: float,
        last_episode: int,
        position: tuple[int, int, float, float],
    ) -> tuple[int, tuple[int, int, float, float]]:
        assert arms.estimates.shape[1] == arm_count  # which lets the compiler unroll the loops
        episode, step, discount, best_mean = position
        time = begin
        while time < end and episode < last_episode:
            time, episode, step = time & UNSIGNED, episode & UNSIGNED, step & UNSIGNED
            if step == 0:
                reset_arms(arms, schedules.initial_estimate)
                discount, best_mean = 1.0, distributions[episode, 0, 0]
                for other in range(arm_count):
                    best_mean = max(best_mean, distributions[episode, other, 0])

            draw = Draw(step + 1, random.action[time] * UINT32_SCALE, random.rule[time])
            arm = (
                select_arm(arms, get_hyperparameters(schedules, step, 1), options, draw) & UNSIGNED
            )
            mean = distributions[episode, arm, 0]
            reward = mean + distributions[episode, arm, 1] * random.noise[time]
            arms.counts[0, arm] += 1
            params = get_hyperparameters(schedules, step, arms.counts[0, arm])
            update_arm(arms, params, options, arm, reward)

            records.counts[step] += 1
            records.rewards[step] += reward
            records.optimal_counts[step] += mean == best_mean
            records.regrets[step] += best_mean - mean
            records.latest_arms[step], records.latest_rewards[step] = arm, reward
            log_rows[episode, 1] += reward
            log_rows[episode, 2] += discount * reward
            time, step, discount = time + 1, step + 1, discount * gamma
            if step == max_steps:
                add_episode(episode_sums, log_rows[episode, 1], log_rows[episode, 2])
                episode, step = episode + 1, 0
        return time, (episode, step, discount, best_mean)

    return run_loop
