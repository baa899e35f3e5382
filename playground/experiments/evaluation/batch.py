"""Evaluates policies that may fail, on one level or several. Code runs in parallel workers."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from playground.agents.policies.isolated import IsolatedPolicy
from playground.agents.policies.loader import find_user_code, get_policy_name, load_policy
from playground.agents.policies.opponents import apply_opponent, reject_human_opponent
from playground.agents.policies.table import TablePolicy
from playground.errors import InputError
from playground.experiments.evaluation.evaluator import LevelEvaluator
from playground.experiments.evaluation.report import Report
from playground.experiments.evaluation.simulation import SimulationStatistics
from playground.experiments.evaluation.worker import EvaluationSettings, PolicyWorker
from playground.formats.level_loader import load
from playground.games.level import Level
from playground.mdp.solution import ProgressCallback

_INTERRUPTED = "stopped by Ctrl+C before it had a result."


@dataclass(frozen=True)
class PolicyResult:
    name: str
    report: Report | None = None
    error: InputError | None = None
    rank: int | None = None


class PreparedLevel:
    """A level with its opponent, and the form in which a worker gets it."""

    def __init__(
        self, level: Level, settings: EvaluationSettings, progress: ProgressCallback | None = None
    ) -> None:
        reject_human_opponent(settings.opponent)
        self.level = apply_opponent(
            level, settings.opponent, isolated=True, progress=progress, **settings.policy_options
        )
        self.level = self.worker_level = self.level.with_start_state(settings.start_state)
        self.settings = replace(settings, opponent=None)
        if (opponent := self.level.opponent) is not None and self.level.world.model is None:
            # An opponent that is called for each move is loaded again in each worker.
            self.worker_level, self.settings = load(self.level, opponent="random"), settings
            if isinstance(opponent, IsolatedPolicy):
                opponent.wait_until_loaded(progress)  # report its errors once, not for each policy
                opponent.close()
        self.evaluator = LevelEvaluator(
            self.level, None, settings.policy_options.get("action_order")
        )


class BatchEvaluation:
    """`on_output(policy_name, text)` receives what users' code prints.

    `on_result(spec_index, level_index, result)` receives each result as it arrives.
    """

    def __init__(
        self,
        levels: Sequence[PreparedLevel],
        specs: Sequence[str],
        progress: ProgressCallback,
        on_output: Callable[[str, str], None],
        on_result: Callable[[int, int, PolicyResult], None] = lambda *_: None,
    ) -> None:
        self.levels, self.specs, self.progress, self.on_output = levels, specs, progress, on_output
        self.results: list[list[PolicyResult]] = [[] for _ in specs]  # by [spec][level], so far
        self._on_result = on_result
        self._result_count, self._total_count = 0, len(levels) * len(specs)
        self._workers: dict[int, PolicyWorker] = {}  # by spec index
        if self._total_count == 1:
            levels[0].evaluator.progress = progress

    def run_workers(self) -> None:
        """Fill `results`. After KeyboardInterrupt, it holds those that had finished."""
        # With two, a policy that hangs does not delay the others even on one core.
        max_worker_count = max(2, os.process_cpu_count() or 1)
        pending = list(range(len(self.specs)))[::-1]
        try:
            while pending or self._workers:
                if pending and len(self._workers) < max_worker_count:
                    self._start_next_level(pending.pop())
                else:
                    for index in list(self._workers):
                        self._poll_worker(index)
                fraction_sum = sum(worker.completed_fraction for worker in self._workers.values())
                self.progress((self._result_count + fraction_sum) / self._total_count)
        finally:
            for worker in self._workers.values():
                worker.child.close()

    def list_interrupted_results(self) -> list[PolicyResult]:
        """For a batch of one level, return each spec's result, estimate so far, or interruption."""
        [prepared] = self.levels
        for index, worker in self._workers.items():
            statistics = worker.child.latest_progress
            if isinstance(statistics, SimulationStatistics) and statistics.episode_count:
                self._record_result(
                    index, prepared.evaluator.build_estimate(worker.name, statistics)
                )
        if not any(self.results):
            raise KeyboardInterrupt
        return [
            row[0] if row else PolicyResult(name, error=InputError(f"{name}: {_INTERRUPTED}"))
            for name, row in zip(map(get_policy_name, self.specs), self.results, strict=True)
        ]

    def _start_next_level(self, index: int) -> None:
        """Evaluate a table in this process, until a level needs the worker or none is left."""
        spec = self.specs[index]
        for prepared in self.levels[len(self.results[index]) :]:
            level, evaluator = prepared.level, prepared.evaluator
            try:
                if find_user_code(spec) is None and level.world.model is not None:
                    options = prepared.settings.policy_options
                    policy = load_policy(spec, level, progress=evaluator.progress, **options)
                    if report := evaluator.evaluate_exactly(policy):
                        self._record_result(index, report)
                        continue
                worker = self._workers[index] = self._workers.get(index) or PolicyWorker(spec)
                worker.start_level(prepared.worker_level, prepared.settings)
                return
            except InputError as error:
                self._record_result(index, error)
        self._close_worker(index)

    def _poll_worker(self, index: int) -> None:
        worker, prepared = self._workers[index], self.levels[len(self.results[index])]
        try:
            # A single policy may be training as it loads, and it blocks no other.
            result = worker.poll_result(limits_loading=self._total_count > 1)
            if result is None:
                self._forward_output(worker)
                return
            if isinstance(result, SimulationStatistics):
                self._record_result(index, prepared.evaluator.build_estimate(worker.name, result))
            elif isinstance(result, InputError):
                self._record_result(index, result)
            else:
                table_values, table_kind, notes = result
                policy = TablePolicy(prepared.level.world, table_values, table_kind, worker.name)
                policy.notes = notes
                report = prepared.evaluator.evaluate_exactly(policy)
                assert report is not None
                self._record_result(index, report)
        except InputError as error:
            self._record_result(index, error)
            self._close_worker(index)
        self._start_next_level(index)

    def _record_result(self, index: int, outcome: Report | InputError) -> None:
        name = get_policy_name(self.specs[index])
        if isinstance(outcome, InputError):  # a copy does not keep the traceback's frames alive
            result = PolicyResult(name, error=outcome.copy())
        elif self._total_count > 1:  # only a single report draws a board, and its arrays are large
            result = PolicyResult(name, replace(outcome, values=None, table=None, analysis=None))
        else:
            result = PolicyResult(name, outcome)
        self._on_result(index, len(self.results[index]), result)
        self.results[index].append(result)
        self._result_count += 1

    def _close_worker(self, index: int) -> None:
        if worker := self._workers.pop(index, None):
            worker.child.close_and_drain()
            self._forward_output(worker)

    def _forward_output(self, worker: PolicyWorker) -> None:
        if output := worker.child.read_output():
            self.on_output(worker.name, output)
