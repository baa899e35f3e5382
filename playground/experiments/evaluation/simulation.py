"""Monte Carlo evaluation of a policy. Episode n of a seed is the same here as on the screen."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

lazy from scipy.special import stdtrit

from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.episode import RESULTS, EpisodeLoop
from playground.mdp.policy import Policy

DEFAULT_EPISODE_COUNT = 10_000
BATCH_SIZE = 1_000  # episodes. A slow policy runs the batches that fit in TIME_BUDGET, or else one.
TIME_BUDGET = 10.0  # seconds
NEGLIGIBLE_DISCOUNT = 1e-8
MAX_TAIL_STEP_COUNT = 20_000  # past the step limit
PROGRESS_INTERVAL = 0.1  # seconds

type Visit = tuple[int, float]  # an observation index and a reward


@dataclass
class RunningMean:
    """A running mean and variance, by Welford's method."""

    count: int = 0
    mean: float = 0.0
    squared_deviation_sum: float = 0.0

    def add_sample(self, value: float) -> None:
        self.count += 1
        deviation = value - self.mean
        self.mean += deviation / self.count
        self.squared_deviation_sum += deviation * (value - self.mean)

    @property
    def ci95(self) -> float:
        """The half-width of the mean's 95% confidence interval."""
        count = self.count
        if count < 2:
            return math.inf
        t_quantile = float(stdtrit(count - 1, 0.975)) if count < 100 else 1.96 + 2.4 / count
        return t_quantile * math.sqrt(self.squared_deviation_sum / (count - 1) / count)


@dataclass
class SimulationStatistics:
    """The statistics of the episodes so far.

    The value has no step limit, so a truncated episode is continued until it terminates or its
    discount is negligible. That part is its tail. If tails are long, only a sample is simulated.
    """

    seed: int
    completed_fraction: float = 0.0
    total_rewards: RunningMean = field(default_factory=RunningMean)
    returns: RunningMean = field(default_factory=RunningMean)  # within the step limit
    tail_returns: RunningMean = field(default_factory=RunningMean)
    result_counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(RESULTS, 0))
    step_count: int = 0
    missing_value_reason: str | None = None
    notes: tuple[str, ...] = ()  # the policy's
    first_batch: tuple[float, ...] | None = None  # the means and `step_count` after one batch

    @property
    def episode_count(self) -> int:
        return self.total_rewards.count

    def estimate_value(self) -> tuple[float, float] | None:
        """Return the estimate and a conservative half-width: the sum of those of its terms."""
        returns, tails = self.returns, self.tail_returns
        truncated_fraction = self.result_counts["timeout"] / self.episode_count
        if truncated_fraction == 0:
            return returns.mean, returns.ci95
        if self.missing_value_reason or not tails.count:
            return None
        variance = truncated_fraction * (1 - truncated_fraction) / self.episode_count
        fraction_ci95 = 1.96 * math.sqrt(variance)
        ci95 = returns.ci95 + truncated_fraction * tails.ci95 + abs(tails.mean) * fraction_ci95
        return returns.mean + truncated_fraction * tails.mean, ci95


class Simulation:
    """`statistics` is consistent between any two steps, so it can be read after Ctrl+C."""

    def __init__(
        self,
        level: Level,
        policy: Policy,
        seed: int,
        on_progress: Callable[[SimulationStatistics], None] | None = None,
    ) -> None:
        self.level, self.policy, self.on_progress = level, policy, on_progress
        self.statistics = SimulationStatistics(seed, notes=policy.notes)
        self._next_progress_time = 0.0
        self._tail_step_count = 0

    def run_episodes(
        self, episode_count: int | None, is_brief: bool = False
    ) -> SimulationStatistics:
        """With `is_brief`, stop after one batch unless the default count fits in TIME_BUDGET."""
        statistics, start_time = self.statistics, monotonic()
        max_count = episode_count or DEFAULT_EPISODE_COUNT
        for number in range(max_count):
            statistics.completed_fraction = number / max_count
            if episode_count is None and number:
                elapsed = monotonic() - start_time
                target_count = max_count if is_brief else number + BATCH_SIZE
                if number % BATCH_SIZE == 0 and elapsed * target_count / number > TIME_BUDGET:
                    break
                budget_fraction = min(elapsed / TIME_BUDGET, number / BATCH_SIZE, 1)
                statistics.completed_fraction = max(number / max_count, budget_fraction)
            self._run_episode(number)
            if statistics.episode_count == BATCH_SIZE:
                series = statistics.returns, statistics.total_rewards, statistics.tail_returns
                statistics.first_batch = *(item.mean for item in series), statistics.step_count
        statistics.completed_fraction = 1.0
        return statistics

    def _run_episode(self, number: int) -> None:
        level, statistics = self.level, self.statistics
        episode = EpisodeLoop(level.world, level.gamma, level.max_steps, statistics.seed, number)
        self.policy.start_episode(episode.policy_seed)
        self._run_to_limit(episode)
        statistics.step_count += episode.step_count
        statistics.result_counts[episode.ending.result] += 1
        statistics.returns.add_sample(episode.discounted_return)
        statistics.total_rewards.add_sample(episode.total_reward)
        if episode.ending:
            return
        has_tail_budget = 2 * self._tail_step_count < statistics.step_count
        is_affordable = has_tail_budget or statistics.tail_returns.count < 2
        if is_affordable and not statistics.missing_value_reason:
            try:
                self._run_tail(episode)
            except InputError as error:  # a user's code may legitimately rely on the step limit
                statistics.missing_value_reason = f"past the step limit, {error.summary}"
        if episode.world.is_truncated(episode.state):
            statistics.missing_value_reason = (
                "the environment truncates episodes, so they cannot be continued"
            )

    def _run_tail(self, episode: EpisodeLoop) -> None:
        gamma, limit_step_count = episode.gamma, episode.step_count
        max_length = max(MAX_TAIL_STEP_COUNT, episode.max_steps)
        discount = gamma**episode.max_steps
        required_length = math.inf if gamma == 1 else 0
        if discount > NEGLIGIBLE_DISCOUNT and gamma < 1:
            required_length = math.ceil(math.log(NEGLIGIBLE_DISCOUNT / discount, gamma))
        episode.discount, episode.discounted_return = discount, 0.0
        if required_length <= max_length:
            episode.max_steps += int(required_length)
            self._run_to_limit(episode)
        else:
            # A second half with no new observation and no reward is a cycle of value 0.
            early, late = set[Visit](), set[Visit]()
            for visits in (early, late):
                episode.max_steps += max_length // 2
                self._run_to_limit(episode, visits)
            if not (episode.ending or (late <= early and not any(reward for _, reward in late))):
                self.statistics.missing_value_reason = (
                    f"an episode still went on {episode.step_count - limit_step_count:,} steps"
                    " past the limit"
                )
        self._tail_step_count += episode.step_count - limit_step_count
        self.statistics.tail_returns.add_sample(episode.discounted_return)

    def _run_to_limit(self, episode: EpisodeLoop, visits: set[Visit] | None = None) -> None:
        """Report progress before a step and not after, since the step may never return."""
        on_progress, world = self.on_progress, episode.world
        self._report_progress()
        for outcome in episode.iterate_steps(self.policy):
            if visits is not None:
                state = outcome.next_state
                index = world.get_observation_index(state) if world.is_tabular else hash(state)
                visits.add((index, outcome.reward))
            if on_progress and monotonic() > self._next_progress_time and not episode.is_over:
                self._report_progress()

    def _report_progress(self) -> None:
        if self.on_progress and monotonic() > self._next_progress_time:
            self._next_progress_time = monotonic() + PROGRESS_INTERVAL
            self.on_progress(self.statistics)
