"""Drives the bandit loop, and measures each step against the best arm."""

from collections.abc import Hashable

import numpy as np

from playground.agents.learning.bandit import loop
from playground.agents.learning.bandit.learner import BanditLearner, Pull
from playground.agents.learning.episode_log import ROW_SIZE, Columns
from playground.agents.learning.explanation import UpdateRecord, classify_choice
from playground.agents.learning.loop_trainer import LoopTrainer
from playground.agents.learning.measures import MeasureCurve, Measures
from playground.agents.learning.random_supply import RandomSupply
from playground.agents.learning.settings import MAX_STEP_COUNT
from playground.agents.learning.trainer import EpisodeTotals
from playground.mdp.arrays import Floats
from playground.mdp.policy import Step

ARM_BLOCK_SIZE = 2**15  # arms, over all episodes, that are sampled at once


class BanditTrainer(LoopTrainer):
    def __init__(self, learner: BanditLearner) -> None:
        self.learner, seed, level = learner, learner.settings.seed or 0, learner.level
        arm_count, size = len(level.actions), level.max_steps
        self.arms = loop.Arms.from_arm_count(arm_count)
        loop.reset_arms(self.arms, learner.schedules.initial_estimate)
        self._agent = self.arms, learner.get_options(), learner.schedules
        dtypes = int, float, int, float, int, float
        self._records = loop.StepRecords(*(np.zeros(size, dtype) for dtype in dtypes))
        sample_count = arm_count * learner.uses_normals
        self._supply = RandomSupply([seed, 0], ["action", "noise"], sample_count, is_normal=True)
        self._arm_rng = np.random.default_rng([seed, 1])
        self._block_length = max(ARM_BLOCK_SIZE // arm_count, 1)  # in episodes
        self._position = self._block_length, 0, 1.0, 0.0  # as `run_loop` returns it
        self._distributions: Floats = np.zeros(0)
        self._log_rows: Floats = np.zeros(0)
        self._episode_sums = np.zeros(4)
        self.visit_counts = np.zeros(1, np.int64)
        self.set_loop(loop.build_loop(learner.select_arm, learner.update_arm, arm_count), True)

    def compile_loop(self) -> None:
        super().compile_loop()
        if self.learner.uses_normals:  # then sampling takes most of a step
            self._supply.compile_normal_sampler()

    def run_steps(self, max_step_count: int, last_episode: int) -> None:
        learner, level = self.learner, self.learner.level
        if self._position[0] == self._block_length:
            self._start_block()
        first_index = self._position[0]
        last_index = min(first_index + last_episode - self.totals.episode_count, self._block_length)
        begin, end = self._supply.reserve_steps(max_step_count)
        records = self._records, self._log_rows, self._episode_sums
        inputs = *self._agent, self._distributions, *records
        state = level.max_steps, float(level.gamma), last_index, self._position
        self._supply.used_count, self._position = self.call_loop(
            inputs, self._supply.block, begin, end, *state
        )
        self.step_count += self._supply.used_count - begin
        self.visit_counts[0], learner.step_index = self.step_count, self._position[1]
        count, reward_sum, return_sum, _ = self._episode_sums.tolist()
        lengths = int(count), 0, int(count) * level.max_steps
        self.totals = EpisodeTotals(*lengths, return_sum, reward_sum, self.step_count)
        if self.log is not None:
            self.log.append_episodes(self._log_rows[first_index : self._position[0]])

    def run_explained_step(self) -> UpdateRecord:
        schedules, step_index = self.learner.schedules, self._position[1]
        old = self.arms.estimates[0].copy()
        if step_index == 0:
            old[:] = schedules.initial_estimate
        self.run_steps(1, MAX_STEP_COUNT)
        self.learner.apply_schedules(0)  # so that the screen shows those of the next step
        arm, reward = (
            self._records.latest_arms[step_index],
            self._records.latest_rewards[step_index],
        )
        choice = classify_choice(old, arm)
        estimates, counts, scores = (array[0] for array in self.arms[:3])
        alpha = loop.get_hyperparameters(schedules, step_index, counts[arm]).alpha
        pull = Pull(reward, old[arm], estimates[arm], alpha, scores[arm], choice)
        return self.learner.explain_pull(pull)

    def get_latest_step(self) -> Step | None:
        return next(iter(self.list_episode_steps(1)), None)

    def list_episode_steps(self, max_count: int) -> list[Step[Hashable]]:
        """Return the latest steps of the episode that the latest step belongs to."""
        if not self.step_count:
            return []
        episode_index, step_count = self._position[:2]
        end = step_count or self.learner.level.max_steps
        distributions = self._distributions[episode_index - (step_count == 0)]
        state = 0 if self.learner.world.model else tuple(map(tuple, distributions.tolist()))
        arms, rewards = (
            array[max(end - max_count, 0) : end].tolist() for array in self._records[-2:]
        )
        return [Step(state, arm, reward, state) for arm, reward in zip(arms, rewards, strict=True)]

    def compute_step_means(self) -> Columns:
        """Return, for each step of an episode, means over the episodes."""
        counts = self._records.counts[: self.step_count]
        rewards, optimal_counts, regrets = (array[: len(counts)] for array in self._records[1:4])
        return Columns(
            reward=rewards / counts, optimal_action=optimal_counts / counts, regret=regrets / counts
        )

    def compute_measures(self) -> Measures:
        means = self.compute_step_means()
        regrets, optimal_fractions = (
            np.cumsum(means["regret"]),
            means["optimal_action"].astype(float),
        )
        curves = [
            MeasureCurve("Total regret", "steps", regrets),
            MeasureCurve("Optimal actions", "steps", optimal_fractions, 1.0),
        ]
        if not self.step_count:
            return Measures({}, curves)
        values = {"regret": float(regrets[-1]), "optimal_action": float(optimal_fractions.mean())}
        return Measures(values, curves)

    @property
    def squared_deviation_sum(self) -> float:
        """Of the episodes' total rewards, from their mean."""
        return float(self._episode_sums[3])

    def _start_block(self) -> None:
        count = self._block_length
        self._distributions = self.learner.bandit.sample_distributions(self._arm_rng, count)
        self._log_rows = np.zeros((count, ROW_SIZE))
        self._log_rows[:, 0] = self.learner.level.max_steps
        self._position = 0, 0, 1.0, 0.0
