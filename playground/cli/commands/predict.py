import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import click

from playground.agents.learning.episode_log import check_log_path, write_columns
from playground.agents.learning.hyperparameters import ALPHA
from playground.agents.learning.persistence import read_saved_learner
from playground.agents.learning.run import Run
from playground.agents.policies.opponents import apply_opponent, reject_human_opponent
from playground.agents.policies.options import PolicyOptions
from playground.agents.policies.unused_options import reject_unused_options
from playground.cli import options
from playground.cli.options import FILE_PATH
from playground.cli.output import (
    get_terminal_width,
    print_json,
    print_scene,
    print_text,
    show_progress_bar,
)
from playground.cli.policy_options import EXIT_INTERRUPTED, policy_options
from playground.cli.training.summary import format_curve, format_settings
from playground.experiments.prediction import Prediction, read_prediction_settings
from playground.formats.parameter_file import check_parameter_path
from playground.games.level import Level
from playground.render.terminal import has_terminal
from playground.signals import defer_signals
lazy from playground.agents.player_config import PlayerConfig
lazy from playground.cli.training.screen import run_training_screen
lazy from playground.tui.train.screen import TrainScreen


@click.command("predict")
@options.level_options
@click.option("--policy", "policies", metavar="P", help="As for `evaluate`. Default random.")
@click.option("--method", metavar="M", help="td (default), monte-carlo, n-step-td or td-lambda.")
@click.option("--episodes", metavar="N", help="The length of a run. Default 1,000.")
@click.option("--alpha", metavar=ALPHA.metavar, help=ALPHA.help)
@click.option("--initial-value", metavar="V", help="The first estimate of each state. Default 0.")
@click.option("--runs", metavar="N", help="Independent runs, which are averaged. Default 1.")
@click.option("--lambda", "trace_decay", metavar="L", help="For td-lambda. Default 0.8.")
@click.option(
    "--param",
    "params",
    multiple=True,
    metavar="NAME=VALUE",
    help="n=4 for n-step-td, every_visit=true for monte-carlo, traces=replacing for td-lambda.",
)
@click.option("--from", "resume", type=FILE_PATH, metavar="FILE", help="Resume saved estimates.")
@policy_options
@options.out_option("Save the estimates and the policy, as .npz.")
@options.log_option
@options.force_option
@click.option("--no-screen", is_flag=True, help="Run at maximum speed, and print a summary.")
@options.json_option
@options.ascii_option
def command(
    level: Level,
    policies: str | None,
    method: str | None,
    initial_value: str | None,
    runs: str | None,
    resume: Path | None,
    opponent: str | None,
    policy_keywords: PolicyOptions,
    out: Path | None,
    log_path: Path | None,
    force: bool,
    no_screen: bool,
    as_json: bool,
    ascii_only: bool,
    **setting_values: object,
) -> int:
    """Estimate a policy's V from its episodes, and show the error.

    With --no-screen, --json, --runs or --log, or with no terminal, it runs without a screen.

    \b
    Examples:
      playground predict textbook/random-walk-19 --method n-step-td --param n=4
      playground predict classic/random-walk --alpha 0.1 --initial-value 0.5 --runs 100
    """
    parameters = {"policy": policies, "initial_value": initial_value, "runs": runs}
    reject_unused_options(policy_keywords, [policies, opponent])
    method = method or read_saved_learner(resume)
    settings = read_prediction_settings(method, setting_values, parameters, policy_keywords)
    reject_human_opponent(opponent)
    if out is not None:
        check_parameter_path(out, force)
    if log_path is not None:
        check_log_path(log_path, force)
    if not (no_screen or as_json or runs or log_path) and has_terminal():
        player_config = PlayerConfig((), opponent, policy_keywords)
        create_screen = partial(TrainScreen, level, resume, settings, player_config, out, force)
        return run_training_screen(level, create_screen, ascii_only)

    with redirect_stdout(sys.stderr), show_progress_bar("Predicting") as progress:
        level = apply_opponent(level, opponent, **policy_keywords)
        run = Run(level, settings, resume, log=log_path is not None)
        run.run_until_interrupted(progress)
    prediction = Prediction.from_run(run)
    try:
        with defer_signals():
            if out is not None:
                prediction.save(out, force)
            if log_path is not None and (columns := prediction.log):
                write_columns(log_path, columns, force)
    finally:  # the results are printed even if they could not be saved
        print_json(prediction.as_json()) if as_json else _print_summary(prediction)
    for path in filter(None, (out, log_path)):
        print_text(f"Saved {path}.", err=as_json)
    return EXIT_INTERRUPTED if run.interrupted else 0


def _print_summary(prediction: Prediction) -> None:
    run, width = prediction.run, get_terminal_width()
    print_text(f"{prediction.summary}\n{format_settings(run.settings, width)}\n")
    if run.level.world.model is not None:
        print_scene(run.level.build_initial_scene(prediction.build_overlay()))
        print_text()
    for curve in run.measures.curves if run.measures else ():
        print_text(format_curve(curve, width))
    print_text("\n".join([*prediction.format_results(), *prediction.notes]))
