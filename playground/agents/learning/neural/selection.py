"""Selects a run's best checkpoint, since a network can get worse after it has learned.

It plays test episodes, with the same seeds for every checkpoint, and never reads the model.
"""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from playground.agents.networks.policy import NetworkPolicy
from playground.games.level import Level
from playground.mdp.episode import EpisodeLoop

ROUND_BUDGET = 1 / 8  # the steps of one round of tests, as a fraction of the run's
MIN_FINAL_EPISODE_COUNT = 8
MAX_EPISODE_LENGTH = 10_000
SEED_OFFSET = 2**63  # above every run's seed, so that a report never reuses these episodes


class Candidate:
    """A checkpoint, and the discounted returns of its test episodes so far."""

    def __init__(self, step_count: int, policy: NetworkPolicy) -> None:
        self.step_count, self.policy = step_count, policy
        self.returns: list[float] = []

    @property
    def mean_return(self) -> float:
        return fmean(self.returns)

    def play_episodes(self, level: Level, seed: int, total_count: int) -> None:
        max_steps = min(level.max_steps, MAX_EPISODE_LENGTH)
        for number in range(len(self.returns), total_count):
            episode = EpisodeLoop(level.world, level.gamma, max_steps, seed + SEED_OFFSET, number)
            self.returns.append(episode.run_policy(self.policy).discounted_return)


def select_checkpoint(
    earlier: Sequence[Candidate], last: Candidate, level: Level, seed: int, episode_count: int
) -> Candidate:
    """Return `last`, unless the best of `earlier` beats it by more than one standard error.

    That rival is found by successive halving (Karnin et al., 2013): each round drops the worse
    half, and at least doubles the episodes of the rest. `episode_count` is the run's.
    """
    rivals, round_episode_count, test_count = list(earlier), episode_count * ROUND_BUDGET, 0
    while len(rivals) > 1:
        test_count = max(2 * test_count, math.ceil(round_episode_count / len(rivals)), 1)
        for rival in rivals:
            rival.play_episodes(level, seed, test_count)
        rivals.sort(key=lambda rival: (rival.mean_return, rival.step_count))
        del rivals[: len(rivals) // 2]
    [rival] = rivals
    for finalist in (rival, last):
        finalist.play_episodes(level, seed, max(2 * test_count, MIN_FINAL_EPISODE_COUNT))
    gains = [first - second for first, second in zip(rival.returns, last.returns, strict=True)]
    return rival if fmean(gains) > stdev(gains) / math.sqrt(len(gains)) else last
