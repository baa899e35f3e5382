"""pg.sweep."""

import os
import warnings
from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

from playground.display.progress import show_progress
from playground.experiments.sweep.files import resolve_outputs, write_outputs
from playground.experiments.sweep.journal import Journal
from playground.experiments.sweep.plan import DEFAULT_SEED_COUNT, RunCount, build_plan
from playground.experiments.sweep.results import Sweep
from playground.experiments.sweep.runner import run_sweep
from playground.experiments.sweep.sources import PACKAGE_DIRECTORY
from playground.formats.level_loader import LevelLike
from playground.games.keys import read_value
from playground.mdp.solution import ProgressCallback
from playground.usercode.loading import preserve_global_rngs


def sweep(
    level: LevelLike,
    learner: object = None,
    *,
    seeds: int | Iterable[int] = DEFAULT_SEED_COUNT,
    seed: int = 0,
    executor: Executor | None = None,
    workers: int | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: ProgressCallback | None = None,
    **grid: object,
) -> Sweep:
    """Train every combination on every seed: sweep("lake", alpha=[0.1, 0.5], slip=[0, 0.2]).

    `grid` takes any setting of `train` and any level key, and a list is several values to try.
    `seeds` is a list, or a count that starts at `seed`. With no `executor`, all cores are used.
    """
    outputs = resolve_outputs([] if out is None else [Path(out)], overwrite)
    workers = None if workers is None else read_value(RunCount, workers, ("workers",))
    with preserve_global_rngs(), show_progress("Sweeping", progress) as progress:
        plan = build_plan(level, {"learner": learner, **grid}, seeds, seed, policy_options={})
        journal = Journal(warn=partial(warnings.warn, skip_file_prefixes=(str(PACKAGE_DIRECTORY),)))
        try:
            results = run_sweep(plan, journal, executor, workers, progress or (lambda _: None))
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(journal.describe_saved_runs())
            raise
    write_outputs(results, outputs, overwrite, journal)
    if not results.has_errors:  # otherwise a retry reuses the runs that succeeded
        journal.delete_trials()
    return results
