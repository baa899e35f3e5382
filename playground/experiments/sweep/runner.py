"""Runs the trials of a plan that the journal does not have, and collects the results."""

from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import closing
from functools import partial

from playground.errors import InputError
from playground.experiments.sweep.isolation import close_idle_subprocesses
from playground.experiments.sweep.journal import Journal
from playground.experiments.sweep.plan import Combination, Plan
from playground.experiments.sweep.results import Row, Sweep
from playground.experiments.sweep.serialization import pack_value
from playground.experiments.sweep.trial import Trial, run_trial
from playground.experiments.sweep.workers import iterate_completed_calls
from playground.mdp.solution import ProgressCallback

# Totals over all the runs of a sweep.
MAX_SERIAL_STEP_COUNT = 100_000  # these take less time than starting the workers
MAX_INTERPRETED_STEP_COUNT = 1_000_000  # and these less time than compiling


def run_sweep(
    plan: Plan,
    journal: Journal,
    executor: Executor | None,
    worker_count: int | None,
    on_progress: ProgressCallback,
) -> Sweep:
    """Save each run in `journal`. The caller deletes them once it has delivered the results."""
    runs = {
        _get_run_id(combination, seed): (combination, seed)
        for combination in plan.combinations
        for seed in plan.seeds
    }
    results: dict[str, Trial | InputError] = {}
    results |= {run_id: trial for run_id in runs if (trial := journal.load_trial(run_id))}
    pending = {run_id: run for run_id, run in runs.items() if run_id not in results}
    step_count = sum(run[0].settings.steps or MAX_SERIAL_STEP_COUNT for run in pending.values())
    worker_count = worker_count or (1 if step_count <= MAX_SERIAL_STEP_COUNT else None)
    should_compile = step_count > MAX_INTERPRETED_STEP_COUNT
    calls = {run_id: _build_call(*run, should_compile) for run_id, run in pending.items()}

    def report_progress() -> None:
        on_progress(len(results) / len(runs))

    completed_calls = iterate_completed_calls(calls, executor, worker_count, report_progress)
    try:
        with closing(completed_calls):
            for run_id, result in completed_calls:
                if isinstance(result, Trial):
                    journal.save_trial(run_id, result)
                results[run_id] = result
                report_progress()
    finally:
        close_idle_subprocesses(plan.sweep_id)

    results |= _find_edited_code_errors(results)
    rows = [
        Row.from_results(point, {seed: results[_get_run_id(point, seed)] for seed in plan.seeds})
        for point in plan.combinations
    ]
    if all(row.error for row in rows):
        raise InputError(f"{rows[0].label}, {rows[0].error}")
    return Sweep(plan, rows, resumed=len(runs) - len(pending))


def _build_call(
    combination: Combination, seed: int, should_compile: bool
) -> partial[Trial | InputError]:
    level, key = combination.variant.packed_level, combination.process_key
    settings = pack_value(combination.settings, combination.settings.learner)
    return partial(run_trial, level, settings, seed, should_compile, key)


def _find_edited_code_errors(results: Mapping[str, Trial | InputError]) -> dict[str, InputError]:
    """Fail the runs that used a later version of a source file than the first run did."""
    first_digests: dict[str, str] = {}
    return {
        run_id: InputError(f"{file} was changed while the sweep ran. Run the sweep again.")
        for run_id, trial in results.items()
        if isinstance(trial, Trial)
        for file, digest in trial.files.items()
        if file.endswith(".py") and first_digests.setdefault(file, digest) != digest
    }


def _get_run_id(combination: Combination, seed: int) -> str:
    return f"{combination.fingerprint}-{seed}"
