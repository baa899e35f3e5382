"""pg.train."""

import os
from difflib import get_close_matches

from msgspec.structs import replace

from playground.agents.learning import persistence
from playground.agents.learning.policy_file import is_export_finite
from playground.agents.learning.registry import (
    choose_default_learner,
    get_declared_settings,
    read_settings,
)
from playground.agents.learning.run import Run
from playground.agents.learning.settings import SEED
from playground.agents.learning.tabular.learner import TabularLearner
from playground.agents.policies.opponents import apply_training_opponent, reject_human_opponent
from playground.agents.policies.options import OpponentSpec
from playground.display.progress import show_progress
from playground.errors import InputError
from playground.formats.files import parse_path
from playground.formats.level_loader import LevelLike, load
from playground.mdp.solution import ProgressCallback
from playground.text import print_note
from playground.usercode.loading import preserve_global_rngs


class TrainingError(InputError):
    """The learner, the opponent or the environment failed. `run` is the run so far."""

    def __init__(self, summary: str, details: str, run: Run) -> None:
        super().__init__(summary, details)
        self.run = run

    def __reduce__(self) -> tuple[type[InputError], tuple[str, str]]:
        """A run cannot be pickled, so another process gets only the message."""
        return InputError, (self.summary, self.details)


def train(
    level: LevelLike,
    learner: object = None,
    *,
    resume: str | os.PathLike[str] | Run | None = None,
    against: str | None = None,
    log: bool = False,
    opponent: OpponentSpec | None = None,
    progress: ProgressCallback | None = None,
    **keywords: object,
) -> Run:
    """Train a learner, and return the run: `.q`, `.policy`, `.curve`, `.notes`, `.save(path)`.

    `learner` is a built-in name, FILE.py[:NAME], an update function, or a class with act and
    learn. The default is that of the run or the agent to `resume`, or else Q-learning, or
    PPO where no table fits.
    `keywords` are level keys, and the settings of `playground train`, such as steps, episodes,
    alpha, epsilon and seed. A hyperparameter that can decay is a number or (first, last).
    `params` holds what is particular to the learner, such as {"n": 4}.
    `opponent="self"` is self-play on a board: the agent learns both sides.
    `log=True` records every episode in `.log`.
    `against` names a built-in learner: the first update that differs from its raises an error.
    Ctrl+C returns the run so far, with `.interrupted` set. If user code fails, the InputError has
    the run so far as `.run`, and a run of 1,000 steps or more is saved among the user's agents.
    """
    names = [*get_declared_settings(), SEED.name]
    # A near match is a misspelt setting, which `read_settings` reports. The rest are level keys.
    setting_keys = [key for key in keywords if get_close_matches(key, names, cutoff=0.8)]
    values = {key: keywords.pop(key) for key in setting_keys}
    if learner is None and isinstance(resume, Run):
        is_resumable = resume.learner.has_parameters or isinstance(resume.learner, TabularLearner)
        learner = resume.settings.learner if is_resumable else None
    elif learner is None and isinstance(resume, str | os.PathLike):
        learner = persistence.read_saved_learner(parse_path(resume))
    settings = read_settings({"learner": learner, **values})
    reject_human_opponent(opponent)
    loaded_level = apply_training_opponent(load(level, **keywords), opponent)
    if learner is None:
        settings = replace(settings, learner=choose_default_learner(loaded_level))
    with preserve_global_rngs(), show_progress("Training", progress) as progress:
        run = Run(loaded_level, settings, resume, against, log)
        try:
            run.run_until_interrupted(progress)
        except InputError as error:
            details = "\n".join(filter(None, [error.details, _save_failed_run(run)]))
            raise TrainingError(error.summary, details, run) from None
    if run.interrupted:
        print_note(f"Stopped early. {run.summary}")
    for note in run.notes:
        print_note(note)
    return run


def _save_failed_run(run: Run) -> str:
    """Save `run`, since an uncaught error ends the process. Return a line for the error message."""
    if run.steps < persistence.MIN_AUTOSAVE_STEPS or run.learner.has_diverged:
        return ""
    try:
        export = run.export_policy()
        if not is_export_finite(export):
            return "The run so far is not saved, because its table contains NaN or inf."
        path = persistence.AgentSaver(run.level, export, run.metadata).save_numbered()
    except InputError as error:
        return f"The run so far is not saved: {error}"
    return f"The run so far is saved as {path}."
