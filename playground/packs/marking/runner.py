"""Evaluates every submission on every level of a pack, on all cores."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from playground.agents.policies.loader import find_user_code
from playground.agents.policies.search import is_search_name
from playground.errors import InputError, SourceLocation
from playground.experiments.evaluation.batch import BatchEvaluation, PolicyResult, PreparedLevel
from playground.experiments.evaluation.worker import EvaluationSettings
from playground.experiments.sweep.workers import iterate_completed_calls
from playground.games.level import Level
from playground.mdp.policy import RandomPolicy
from playground.mdp.solution import ProgressCallback
from playground.packs.marking.marks import Mark, MarkedLevel, Marks
from playground.packs.pack import Pack

DEFAULT_EPISODE_COUNT = 1000  # a fixed count, so that no mark depends on the machine's speed
LEVEL_TIMEOUT_FACTOR = 30  # times the timeout of one action
MAX_SERIAL_TABLE_COUNT = 300  # evaluations that take less time than starting the workers
TABLES_PER_CALL = 50


class ScoreScale(NamedTuple):
    random_value: float
    optimal_value: float

    def compute_score(self, value: float) -> float | None:
        score = (value - self.random_value) / (self.optimal_value - self.random_value)
        return score if math.isfinite(score) else None


class _ValidLevel(NamedTuple):
    index_in_pack: int
    level: Level
    prepared: PreparedLevel
    scale: ScoreScale | None


class Marking:
    """`marks` is complete at any time: a mark that is still missing says so."""

    def __init__(
        self,
        pack: Pack,
        specs: Sequence[str],
        settings: EvaluationSettings,
        changes: Mapping[str, object],
    ) -> None:
        pack.require_levels()
        self._settings = settings = replace(
            settings,
            episodes=settings.episodes or DEFAULT_EPISODE_COUNT,
            level_timeout=settings.timeout * LEVEL_TIMEOUT_FACTOR,
        )
        self._levels: list[_ValidLevel] = []
        levels, blank_row = [], []
        for index, pack_level in enumerate(pack):
            scale, message = None, None
            try:
                prepared = PreparedLevel(level := pack_level.load_level(**changes), settings)
                scale = _compute_scale(prepared)
                self._levels.append(_ValidLevel(index, level, prepared, scale))
            except InputError as error:
                message = error.summary
            levels.append(MarkedLevel(pack_level.id, scale is not None, message))
            blank_row.append(Mark({}) if message is None else Mark({}, error=message))
        if not self._levels:
            raise InputError(f"{pack.id}: no level can be evaluated. {blank_row[0].error}")
        self.marks = Marks(levels, {spec: list(blank_row) for spec in specs}, settings.seed)
        self._total_count, self._table_count = len(specs) * len(self._levels), 0

    def evaluate_submissions(
        self, progress: ProgressCallback, on_output: Callable[[str, str], None]
    ) -> Marks:
        """KeyboardInterrupt gives the marks so far."""
        table_specs = list(filter(_is_table, self.marks.rows))
        try:
            self._evaluate_tables(table_specs, progress)
            code_specs = [spec for spec in self.marks.rows if not _is_table(spec)]
            self._evaluate_code(code_specs, progress, on_output)
        except KeyboardInterrupt:
            self.marks.interrupted = True
        return self.marks

    def _evaluate_tables(self, specs: Sequence[str], progress: ProgressCallback) -> None:
        """A table runs no code, so many can share a process."""
        jobs = {
            f"{valid.index_in_pack} {chunk[0]}": (valid, chunk)
            for chunk in batched(specs, TABLES_PER_CALL, strict=False)
            for valid in self._levels
        }
        calls = {
            key: partial(_mark_tables, valid.level, valid.scale, chunk, self._settings)
            for key, (valid, chunk) in jobs.items()
        }
        worker_count = 1 if len(specs) * len(self._levels) <= MAX_SERIAL_TABLE_COUNT else None

        def report_progress() -> None:
            progress(self._table_count / self._total_count)

        with closing(
            iterate_completed_calls(calls, None, worker_count, report_progress)
        ) as results:
            for key, marks in results:
                valid, chunk = jobs[key]
                for spec, mark in zip(chunk, marks, strict=True):
                    self.marks.rows[spec][valid.index_in_pack] = mark
                self._table_count += len(chunk)
                report_progress()

    def _evaluate_code(
        self,
        specs: Sequence[str],
        progress: ProgressCallback,
        on_output: Callable[[str, str], None],
    ) -> None:
        def record_result(spec_index: int, level_index: int, result: PolicyResult) -> None:
            valid = self._levels[level_index]
            self.marks.rows[specs[spec_index]][valid.index_in_pack] = _build_mark(
                result, valid.scale
            )

        def report_progress(fraction: float) -> None:
            progress(table_fraction + (1 - table_fraction) * fraction)

        table_fraction = self._table_count / self._total_count
        levels = [valid.prepared for valid in self._levels]
        BatchEvaluation(levels, specs, report_progress, on_output, record_result).run_workers()


def _is_table(spec: str) -> bool:
    with suppress(InputError):  # a missing file gets its error when it is evaluated
        return find_user_code(spec) is None and not is_search_name(spec)
    return False


def _compute_scale(prepared: PreparedLevel) -> ScoreScale | None:
    """Return None without a model, or if the random policy is optimal or has no finite value."""
    report = prepared.evaluator.evaluate_exactly(RandomPolicy(prepared.level.world))
    if report is None or report.value is None or report.optimal_value is None or report.is_optimal:
        return None
    scale = ScoreScale(report.value, report.optimal_value)
    return scale if 0 < scale.optimal_value - scale.random_value < math.inf else None


def _mark_tables(
    level: Level, scale: ScoreScale | None, specs: Sequence[str], settings: EvaluationSettings
) -> list[Mark]:
    batch = BatchEvaluation(
        [PreparedLevel(level, settings)], specs, lambda _: None, lambda *_: None
    )
    batch.run_workers()
    return [_build_mark(result, scale) for (result,) in batch.results]


def _build_mark(result: PolicyResult, scale: ScoreScale | None) -> Mark:
    if (report := result.report) is None:
        error = result.error
        assert error is not None
        return Mark({}, error=error.summary + _format_location(error.location, result.name))
    score = None if scale is None or report.value is None else scale.compute_score(report.value)
    # An optimal policy scores exactly 1, whatever the solver's error in the two values.
    return Mark(report.as_json(), 1.0 if scale and report.is_optimal else score, None)


def _format_location(location: SourceLocation | None, policy_name: str) -> str:
    """The summary names the submission, so the file is given only if it is another one."""
    if location is None:
        return ""
    is_submission = Path(location.file) == Path(policy_name).resolve()
    return f" (line {location.line_number})" if is_submission else f" ({location})"
