"""The evaluation of a bandit learner, which needs no simulation besides its training."""

from playground.agents.learning.run import Run
from playground.experiments.evaluation.evaluator import LevelEvaluator
from playground.experiments.evaluation.report import Report
from playground.experiments.evaluation.simulation import RunningMean, SimulationStatistics
lazy from playground.agents.learning.bandit.trainer import BanditTrainer


def build_bandit_report(run: Run) -> Report | None:
    """It starts afresh in each episode, so its training episodes are samples of its policy.

    Return None for another learner, or if no episode has ended.
    """
    if run.learner.learns_policy or not isinstance(run.trainer, BanditTrainer) or not run.episodes:
        return None
    statistics = SimulationStatistics(run.settings.seed or 0, run.completed_fraction)
    mean, deviations = run.totals.total_reward / run.episodes, run.trainer.squared_deviation_sum
    statistics.total_rewards = RunningMean(run.episodes, mean, deviations)
    statistics.result_counts["timeout"], statistics.step_count = run.episodes, run.totals.length
    return LevelEvaluator(run.level, None).build_estimate(run.learner.title, statistics)
