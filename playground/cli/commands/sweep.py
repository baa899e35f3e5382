import re
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import click
lazy import numpy as np
lazy from rich.console import Console

from playground.agents.learning.params import PARAMS
from playground.agents.policies.options import PolicyOptions
from playground.cli import options
from playground.cli.output import print_json, print_table, print_text, show_progress_bar
from playground.cli.policy_options import (
    EXIT_INTERRUPTED,
    EXIT_PARTIAL_FAILURE,
    learning_options,
    policy_options,
)
from playground.errors import InputError
from playground.formats.level_loader import PLAIN_MAP_OPTIONS, find_level_path, load
from playground.games.keys import nest_value
from playground.games.level import Level
from playground.render.glyphs import to_ascii
from playground.render.terminal import to_styled_lines
from playground.text import format_count
lazy from playground.experiments.sweep.files import resolve_outputs, write_outputs
lazy from playground.experiments.sweep.journal import Journal
lazy from playground.experiments.sweep.plan import DEFAULT_SEED_COUNT, build_plan
lazy from playground.experiments.sweep.results import Row, Sweep
lazy from playground.experiments.sweep.runner import run_sweep
lazy from playground.render.curves import CURVE_COLOURS, draw_curves

MAX_ROW_COUNT = 30  # of a printed table


@click.command("sweep")
@click.argument("level", shell_complete=options.complete_level)
@learning_options(multiple=True)
@policy_options
@options.change_options
@click.option("--seeds", metavar="N", help="Seeds for each combination. Default 5.")
@click.option("--seed", default="0", metavar="N", help="The first seed. Default 0.")
@click.option("--workers", type=click.IntRange(1), metavar="N", help="Default: one per core.")
@click.option(
    "--out",
    "output_paths",
    type=options.FILE_PATH,
    multiple=True,
    metavar="PATH",
    help="A directory for all the CSV files and a plot, a .csv file for the runs, or a .png file.",
)
@options.force_option
@options.json_option
@options.ascii_option
def command(
    level: str,
    changes: dict[str, object],
    opponent: str | None,
    policy_keywords: PolicyOptions,
    seeds: str | None,
    seed: str,
    workers: int | None,
    output_paths: tuple[Path, ...],
    force: bool,
    as_json: bool,
    ascii_only: bool,
    **settings: tuple[str, ...],
) -> int:
    """Train and rank combinations of learners, settings and levels.

    Put commas between the values to try, for any option from --learner to --set. After Ctrl+C,
    the same command resumes from the completed runs.

    \b
    Examples:
      playground sweep lake --learner q-learning,sarsa --alpha 0.05,0.5 --steps 200k
      playground sweep lake --slip 0,0.2 --set tiles.hole.reward=-1,0 --out results
    """
    # In a plain map's start, a comma separates row and column. In a graph's, it separates values.
    may_be_plain = not level.startswith("gym:") and find_level_path(level).suffix.lower() != ".toml"
    map_keys = PLAIN_MAP_OPTIONS & changes.keys() if may_be_plain else ()
    base_level = options.load_and_print_notes(level, {key: changes.pop(key) for key in map_keys})
    grid = _build_level_grid(base_level, changes)
    params = PARAMS.parse_value(settings.pop(PARAMS.name))
    grid[PARAMS.name] = {name: _split_values(str(text)) for name, text in params.items()}
    for key, texts in (settings | {"opponent": (opponent,) if opponent else ()}).items():
        grid |= {key: [value for text in texts for value in _split_values(text)]} if texts else {}
    outputs = resolve_outputs(output_paths, force)
    with redirect_stdout(sys.stderr):
        seed_spec = _split_values(seeds) if seeds and "," in seeds else seeds or DEFAULT_SEED_COUNT
        plan = build_plan(base_level, grid, seed_spec, seed, policy_keywords)
    journal = Journal(warn=partial(print_text, err=True))
    progress = 0.0
    try:
        with redirect_stdout(sys.stderr), show_progress_bar("Sweeping") as update_bar:

            def record_progress(fraction: float) -> None:
                nonlocal progress
                update_bar(progress := fraction)

            sweep = run_sweep(plan, journal, None, workers, record_progress)
        try:
            write_outputs(sweep, outputs, force, journal)
        finally:  # the results are printed even if they could not be saved
            if as_json:
                print_json(sweep.as_json())
            else:
                _print_results(sweep, ascii_only)
    except KeyboardInterrupt:
        print_text(f"Stopped at {progress:.0%}. {journal.describe_saved_runs()}", err=True)
        return EXIT_INTERRUPTED
    for path in output_paths:
        print_text(f"Saved {path}.", err=True)
    if sweep.has_errors:  # a retry reuses the runs that succeeded
        return EXIT_PARTIAL_FAILURE
    journal.delete_trials()
    return 0


def _split_values(text: str) -> list[str]:
    """Split at the commas that are outside brackets. Thousands separators do not split."""
    if re.fullmatch(r"\d{1,3}(,\d{3})+", text.strip()) and ",0" in text:
        return [text.replace(",", "")]
    return [value.strip() for value in re.findall(r"(?:\[[^\]]*\]|[^,])+", text) if value.strip()]


def _build_level_grid(
    level: Level, changes: Mapping[str, object], *key_path: str
) -> dict[str, object]:
    """Split each text at its commas, unless its key accepts all of it, as `wind` does."""
    grid: dict[str, object] = {}
    for key, text in changes.items():
        if isinstance(text, Mapping):
            grid[key] = _build_level_grid(level, text, *key_path, key)
            continue
        grid[key] = [text]
        try:
            if "," in str(text):
                load(level, **nest_value((*key_path, key), text))
        except InputError:
            grid[key] = _split_values(str(text))
    return grid


def _print_results(sweep: Sweep, ascii_only: bool) -> None:
    for group in sweep.groups:
        header, *lines = sweep.build_table(group)
        print_text(sweep.format_title(group))
        print_table(header, lines[:MAX_ROW_COUNT])
        if len(lines) > MAX_ROW_COUNT:
            print_text(f"... and {len(lines) - MAX_ROW_COUNT:,} more, which --out and --json have.")
        _print_curves([row for row in group if not row.error], sweep, ascii_only)
        print_text()
    intervals = ", with 95% intervals" if len(sweep.seeds) > 1 else ""
    accuracy = "Value is exact," if sweep.exact else "Total reward is an estimate,"
    if not sweep.exact and any(row.exact for row in sweep.rows if not row.error):
        accuracy = "Total reward is exact unless marked (estimate),"
    print_text(f"Means of {format_count(len(sweep.seeds), 'seed')}{intervals}.")
    if not sweep.measure_names:
        print_text(f"{accuracy} for the greedy policy that each run ends with.")
    if sweep.resumed:
        print_text(f"{format_count(sweep.resumed, 'run')} resumed from an earlier attempt.")
    for note in sweep.notes:
        print_text(note)


def _print_curves(rows: list[Row], sweep: Sweep, ascii_only: bool) -> None:
    bands, console = [row.curve for row in rows[: len(CURVE_COLOURS)]], Console()
    if not any(np.isfinite(band.mean).any() for band in bands):
        return
    suffix = f", for the best {len(bands)}" if len(bands) < len(rows) else ""
    print_text(f"\n{sweep.curve_title}{suffix}, by #")
    for line in to_styled_lines(draw_curves(bands, sweep.unit, min(console.width - 1, 100), 15)):
        if ascii_only or console.options.ascii_only:
            line.plain = to_ascii(line.plain)
        line.rstrip()
        console.print(line, soft_wrap=True)
