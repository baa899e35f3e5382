"""Evaluates one policy: exactly if it has a table and the level a model, or else by simulation."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from numbers import Integral
from time import monotonic

from playground.agents.policies.loader import OptimalPolicy
from playground.agents.policies.worst_case import compute_worst_case_value
from playground.errors import InputError
from playground.experiments.debugging.analysis import PolicyAnalysis
from playground.experiments.evaluation.optimality import check_optimality, get_value_resolution
from playground.experiments.evaluation.report import Report
from playground.experiments.evaluation.simulation import Simulation, SimulationStatistics
from playground.games.level import Level
from playground.mdp.episode import generate_seed
from playground.mdp.evaluation import exact
from playground.mdp.horizon.solver import compute_optimal_return
from playground.mdp.policy import HorizonPolicy, Policy
from playground.mdp.solution import ProgressCallback, Solution
from playground.mdp.solver.optimal import solve_model
from playground.text import quote_value


class _DeadlineError(Exception):
    """Unwinds a simulation from inside its progress callback."""


def evaluate_policy(
    level: Level,
    policy: Policy,
    *,
    episodes: int | None = None,
    seed: int | None = None,
    progress: ProgressCallback | None = None,
    prefer_single_batch: bool = False,
    action_order: str | Sequence[str] | None = None,
    timeout: float = math.inf,
) -> Report:
    """A KeyboardInterrupt during a simulation, or `timeout` seconds, gives the estimate so far."""
    for name, value, minimum in (("episodes", episodes, 1), ("seed", seed, 0)):
        if value is not None and not (isinstance(value, Integral) and value >= minimum):
            quoted = quote_value(value)
            raise InputError(f"{name} is {quoted}, but must be an integer of at least {minimum}.")
    evaluator = LevelEvaluator(level, progress, action_order)
    if report := evaluator.evaluate_exactly(policy):
        return report
    seed = generate_seed() if seed is None else int(seed)
    deadline = monotonic() + timeout

    def report_progress(statistics: SimulationStatistics) -> None:
        if statistics.episode_count and monotonic() >= deadline:
            raise _DeadlineError
        if progress:
            progress(statistics.completed_fraction)

    needs_callback = progress is not None or timeout < math.inf  # it costs time at each step
    simulation = Simulation(level, policy, seed, report_progress if needs_callback else None)
    try:
        simulation.run_episodes(episodes, prefer_single_batch)
    except KeyboardInterrupt, _DeadlineError:
        if not simulation.statistics.episode_count:
            raise
    return evaluator.build_estimate(policy.name, simulation.statistics)


class LevelEvaluator:
    """Builds reports for one level, which it solves only once."""

    def __init__(
        self,
        level: Level,
        progress: ProgressCallback | None,
        action_order: str | Sequence[str] | None = None,
    ) -> None:
        """`action_order` is the one that the policies are loaded with."""
        self.action_order = action_order
        self.level, self.model, self.progress = level, level.world.model, progress

    def evaluate_exactly(self, policy: Policy) -> Report | None:
        """Return None if `policy` has to be simulated."""
        level, model, progress = self.level, self.model, self.progress
        # With no step limit, a HorizonPolicy always acts as it does at its full horizon.
        scheduled = policy if isinstance(policy, HorizonPolicy) else None
        stationary = scheduled.with_steps_left(len(scheduled.schedule)) if scheduled else policy
        if model is None or (table := stationary.build_table()) is None:
            return None
        if isinstance(policy, OptimalPolicy):
            self.solution = policy.solution  # saves solving the level again
        chain = exact.build_induced_chain(model, table)
        evaluation = solve_model(chain, level.gamma, progress)
        del chain  # its arrays are large
        analysis = None
        if scheduled:
            limited, regrets = exact.evaluate_schedule(model, scheduled, progress), []
        else:
            limited = exact.evaluate_within_limit(model, table, level.max_steps, progress)
            regrets = exact.list_state_regrets(model, table, self.solution, limited.visits)
            analysis = PolicyAnalysis(level, table, self.solution, policy.build_action_values())
            analysis.values, analysis.within_limit = evaluation.values, limited
        is_optimal = check_optimality(level, self.solution, table, evaluation, limited)
        if level.world.hidden_information and not is_optimal:
            is_optimal = None  # under partial observability, V* is only an upper bound
        return self._report_factory(
            policy=policy.name,
            exact=True,
            value=evaluation.start_value,
            is_optimal=is_optimal,
            worst_case_value=compute_worst_case_value(level, table),
            value_resolution=get_value_resolution(model, evaluation, self.solution),
            total_reward=limited.total_reward,
            steps=limited.steps,
            outcomes=limited.outcomes,
            giveaways=regrets,
            notes=policy.notes,
            values=evaluation.values,
            table=table,
            analysis=analysis,
            action_order=self.action_order,
        )

    def build_estimate(self, policy_name: str, statistics: SimulationStatistics) -> Report:
        value, value_ci95 = statistics.estimate_value() or (None, None)
        notes, result_counts = statistics.notes, statistics.result_counts
        if statistics.missing_value_reason:
            notes += (f"Its value is not known: {statistics.missing_value_reason.rstrip('.')}.",)
        episode_count = sum(result_counts.values())
        return self._report_factory(
            policy=policy_name,
            exact=False,
            value=value,
            total_reward=statistics.total_rewards.mean,
            steps=statistics.step_count / episode_count,
            outcomes={result: count / episode_count for result, count in result_counts.items()},
            episodes=statistics.episode_count,
            ci95=statistics.total_rewards.ci95,
            value_ci95=value_ci95,
            seed=statistics.seed,
            first_batch=statistics.first_batch,
            interrupted=statistics.completed_fraction < 1,
            notes=notes,
        )

    @cached_property
    def solution(self) -> Solution:
        return solve_model(self.level.model, self.level.gamma, self.progress)

    @cached_property
    def _report_factory(self) -> partial[Report]:
        """`Report` with the fields that depend only on the level."""
        level, optimal_value, ceiling = self.level, None, None
        if (model := self.model) is not None:
            optimal_value = self.solution.start_value
            ceiling = compute_optimal_return(model, level.max_steps, 1, self.progress)
        return partial(
            Report,
            level=level,
            gamma=level.gamma,
            max_steps=level.max_steps,
            optimal_value=optimal_value,
            ceiling=ceiling,
        )
