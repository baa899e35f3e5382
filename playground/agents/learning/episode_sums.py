"""The sums that every training loop accumulates: over an episode, and over the ended episodes.

They are plain tuples, which Python builds several times faster than named ones, and which compiled
code holds in registers.
"""

import numpy as np

from playground.agents.learning.episode_log import ROW_SIZE
from playground.agents.learning.trainer import EpisodeTotals, Trainer
from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.jit import jitable
from playground.mdp.model import Ending

type EpisodeSums = tuple[int, float, float, float, int]
"""The length, total reward, discounted return, next discount and number of rewarded steps."""

type EndedTotals = tuple[int, int, int, float, float, int]
"""The fields of `EpisodeTotals`, without the current episode."""

type LogBuffer = tuple[Floats, int]
"""Rows for `EpisodeLog`, or none if there is no log, and the episode that gets the first."""

type LoopProgress = tuple[EpisodeSums, EndedTotals, LogBuffer, float, int, int]
"""What a loop continues from, and then the level's gamma and `max_steps`, and the last episode."""

NEW_EPISODE: EpisodeSums = 0, 0.0, 0.0, 1.0, 0
NO_TOTALS: EndedTotals = 0, 0, 0, 0.0, 0.0, 0
LENGTH = 0  # its index in `EpisodeSums`
EPISODE_COUNT = 0  # its index in `EndedTotals`
WIN = int(Ending.WIN)


@jitable
def add_step(sums: EpisodeSums, reward: float, gamma: float) -> EpisodeSums:
    length, total_reward, discounted_return, discount, rewarded_step_count = sums
    return (
        length + 1,
        total_reward + reward,
        discounted_return + discount * reward,
        discount * gamma,
        rewarded_step_count + (reward != 0),
    )


@jitable
def add_episode(totals: EndedTotals, sums: EpisodeSums, ending: int, log: LogBuffer) -> EndedTotals:
    length, total_reward, discounted_return, _, rewarded_step_count = sums
    episodes, wins, lengths, returns, rewards, rewarded_steps = totals
    log_rows, first_episode = log
    if len(log_rows):
        row = episodes - first_episode
        log_rows[row, 0], log_rows[row, 1] = length, total_reward
        log_rows[row, 2], log_rows[row, 3] = discounted_return, ending
    return (
        episodes + 1,
        wins + (ending == WIN),
        lengths + length,
        returns + discounted_return,
        rewards + total_reward,
        rewarded_steps + rewarded_step_count,
    )


class EpisodicTrainer(Trainer):
    """Stores the sums between the calls of a loop, and derives `totals` and `log` from them."""

    episode_sums, _ended_totals = NEW_EPISODE, NO_TOTALS

    def build_progress(self, level: Level, step_count: int, last_episode: int) -> LoopProgress:
        """Return the state for a loop that will take at most `step_count` steps."""
        self._log_rows = np.empty((0 if self.log is None else step_count, ROW_SIZE))
        log, gamma = (self._log_rows, self.totals.episode_count), float(level.gamma)
        return self.episode_sums, self._ended_totals, log, gamma, level.max_steps, last_episode

    def store_progress(self, sums: EpisodeSums, totals: EndedTotals) -> None:
        if self.log is not None:
            ended_count = totals[EPISODE_COUNT] - self.totals.episode_count
            self.log.append_episodes(self._log_rows[:ended_count])
        self.episode_sums, self._ended_totals = sums, totals
        self.totals = EpisodeTotals(*totals[:-1], totals[-1] + sums[-1])
