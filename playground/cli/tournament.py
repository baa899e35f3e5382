"""Runs and prints `evaluate --tournament`."""

from collections.abc import Callable, Sequence

from playground.cli import output
from playground.cli.policy_options import EXIT_INTERRUPTED, EXIT_PARTIAL_FAILURE
from playground.experiments.evaluation.worker import EvaluationSettings
from playground.experiments.tournament.runner import run_tournament
from playground.games.level import Level


def print_tournament(
    level: Level,
    specs: Sequence[str],
    settings: EvaluationSettings,
    on_output: Callable[[str, str], None],
    as_json: bool,
) -> int:
    """Return the exit status."""
    with output.show_progress_bar("Playing") as progress:
        named_specs = {spec: spec for spec in specs}
        tournament = run_tournament(level, named_specs, settings, progress, on_output)
    output.print_json(tournament.as_json()) if as_json else output.print_text(str(tournament))
    if tournament.interrupted:
        return EXIT_INTERRUPTED
    return EXIT_PARTIAL_FAILURE if tournament.errors else 0
