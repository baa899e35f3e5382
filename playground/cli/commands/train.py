import sys
from contextlib import closing, redirect_stdout
from pathlib import Path

import click

from playground.agents.learning.episode_log import check_log_path
from playground.agents.learning.persistence import get_directory_warning, read_saved_learner
from playground.agents.learning.policy_file import SOURCE_SUFFIX, check_output_path
from playground.agents.learning.registry import (
    choose_default_learner,
    find_built_in_name,
    read_settings,
)
from playground.agents.learning.settings import Settings
from playground.agents.policies.loader import find_user_code
from playground.agents.policies.opponents import reject_human_opponent
from playground.agents.policies.options import PolicyOptions
from playground.cli import options
from playground.cli.options import FILE_PATH
from playground.cli.output import get_terminal_width, print_json, print_text, show_progress_bar
from playground.cli.policy_options import EXIT_INTERRUPTED, learning_options, policy_options
from playground.cli.training.job import JobConfig, TrainingJob
from playground.cli.training.saving import RunSaver
from playground.errors import InputError
from playground.formats.agent_file import check_agent_path
from playground.games.level import Level
from playground.render.terminal import has_terminal
lazy from playground.agents.player_config import PlayerConfig
lazy from playground.cli.training.isolation import IsolatedJob
lazy from playground.cli.training.screen import run_training_screen
lazy from playground.tui.train.screen import TrainScreen


@click.command("train")
@options.level_options
@learning_options()
@click.option("--against", metavar="L", help="Stop at the first update that differs from L's.")
@click.option("--from", "resume", type=FILE_PATH, metavar="FILE", help="Resume a saved agent.")
@policy_options
@options.out_option("Save the agent, as .npz, .json or .csv; one with no table as .py.")
@options.log_option
@options.force_option
@click.option("--no-screen", is_flag=True, help="Train at maximum speed, and print a summary.")
@options.json_option
@options.ascii_option
def command(
    level: Level,
    against: str | None,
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
    """Train an agent, and watch it learn.

    The default settings depend on the level. With --no-screen, --json, --log or --against, or with
    no terminal, it runs without a screen. Ctrl+C saves what was learned.

    \b
    Examples:
      playground train lake
      playground train textbook/cliff --learner sarsa --episodes 500 --epsilon 0.1 --no-screen
      playground train lake --learner docs/examples/q_update.py --against q-learning --steps 5000
    """

    def read_run_settings() -> Settings:
        """This needs the level's model, which decides the default learner and the file types."""
        learner = setting_values["learner"] or read_saved_learner(resume)
        learner = learner or choose_default_learner(level)
        settings = read_settings(setting_values | {"learner": learner})
        if out is not None and find_built_in_name(settings.learner) is not None:
            check_agent_path(out, force, level)
        return settings

    def create_screen() -> TrainScreen:
        player_config = PlayerConfig((), opponent, policy_keywords)
        return TrainScreen(level, resume, read_run_settings(), player_config, out, force)

    reject_human_opponent(opponent)
    if out is not None:
        check_output_path(out, level, force)
    if log_path is not None:
        check_log_path(log_path, force)
        if out is not None and out.resolve() == log_path.resolve():
            raise InputError(f"--out and --log are both {out}. Give two different files.")
    if not (no_screen or as_json or against or log_path) and has_terminal():
        return run_training_screen(level, create_screen, ascii_only)

    settings = read_run_settings()
    if out is None and (warning := get_directory_warning()):
        print_text(warning, err=True)
    width = get_terminal_width()
    config = JobConfig(
        level,
        settings,
        resume,
        against,
        opponent,
        policy_keywords,
        out,
        as_json,
        width,
        log_path,
        force,
    )
    with closing(_create_job(config)) as job:
        return _run_job(job, RunSaver(job.get_checkpoint, level, out, force), as_json)


def _create_job(config: JobConfig) -> TrainingJob | IsolatedJob:
    """User code runs in a subprocess, so that this process can report its crash."""
    if find_built_in_name(config.settings.learner) is None:
        return IsolatedJob(config.settings.learner_name, config)
    if config.opponent is not None and find_user_code(config.opponent) is not None:
        return IsolatedJob(config.opponent, config)
    return TrainingJob(config)


def _run_job(job: TrainingJob | IsolatedJob, saver: RunSaver, as_json: bool) -> int:
    try:
        with redirect_stdout(sys.stderr):  # the output of user code is not part of the result
            with show_progress_bar("Training") as progress:
                mismatch = job.train(progress)
            if mismatch is None:
                saver.save_if_needed()
                with show_progress_bar("Evaluating") as progress:
                    result = job.evaluate(progress)
    except BaseException as error:
        try:
            saver.save_after_failure(error)
        finally:
            for message in filter(None, [saver.describe_files(), saver.error]):
                print_text(message, err=True)
        raise
    if mismatch is not None:
        print_json({"difference": mismatch.fields}) if as_json else print_text(mismatch.message)
        return 1
    if as_json:
        print_json(result.json_fields | {"saved": saver.path and str(saver.path)})
    else:
        print_text(result.summary)
    for note in result.notes:
        print_text(note, err=as_json)
    if saver.path is not None and not as_json:
        is_table = saver.path.suffix.lower() != SOURCE_SUFFIX
        resume_hint = ", or resume it with --from" if is_table else ""
        print_text(f"{saver.describe_files()} Watch it with --policy{resume_hint}.")
    if saver.error is not None:
        raise InputError(saver.error)
    return EXIT_INTERRUPTED if result.is_interrupted else 0
