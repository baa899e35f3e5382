"""One run without a screen: train, take checkpoints, and evaluate."""

import math
from pathlib import Path
from typing import NamedTuple

from playground.agents.learning.episode_log import write_columns
from playground.agents.learning.policy_file import is_export_finite
from playground.agents.learning.run import Run
from playground.agents.learning.settings import Settings
from playground.agents.learning.user.reference_check import UpdateMismatchError
from playground.agents.policies.opponents import apply_training_opponent
from playground.agents.policies.options import PolicyOptions
from playground.cli.training.summary import build_json_fields, format_summary
from playground.controllers.training.checkpoint import Checkpoint
from playground.experiments.evaluation.bandit_report import build_bandit_report
from playground.experiments.evaluation.evaluator import evaluate_policy
from playground.formats.json_values import to_json_value
from playground.games.level import Level
from playground.mdp.solution import ProgressCallback
from playground.signals import defer_signals
from playground.usercode.loading import preserve_global_rngs

REPORT_STEP_BUDGET = 25_000
INTERRUPTED_REPORT_TIMEOUT = 0.3  # seconds of simulation after Ctrl+C


class JobConfig(NamedTuple):
    level: Level
    settings: Settings
    resume_path: Path | None
    reference_learner: str | None  # `--against`
    opponent: str | None
    policy_options: PolicyOptions
    output_path: Path | None
    as_json: bool
    max_columns: int
    log_path: Path | None = None
    overwrite: bool = False


class Mismatch(NamedTuple):
    """The first update that differs from the reference learner's."""

    message: str
    fields: dict[str, object]


class JobResult(NamedTuple):
    json_fields: dict[str, object]  # empty unless `as_json`
    summary: str  # empty if `as_json`
    notes: list[str]
    is_interrupted: bool


class TrainingJob:
    """Its results are plain data, so that it can also run in a subprocess."""

    def __init__(self, config: JobConfig) -> None:
        self.config = config
        self.run: Run | None = None

    def train(self, progress: ProgressCallback) -> Mismatch | None:
        """Ctrl+C ends training early, and the run can still be evaluated."""
        config = self.config
        level = apply_training_opponent(config.level, config.opponent, **config.policy_options)
        sources = config.resume_path, config.reference_learner
        self.run = run = Run(level, config.settings, *sources, log=config.log_path is not None)
        if config.output_path is not None:  # only now is the kind of export known
            run.check_output_path(config.output_path)
        try:
            run.run_until_interrupted(progress)
        except UpdateMismatchError as difference:
            return Mismatch(str(difference), difference.json_fields)
        finally:
            if config.log_path is not None and run.steps and (columns := run.log):
                with defer_signals():
                    write_columns(config.log_path, columns, config.overwrite)
        return None

    def get_checkpoint(self) -> Checkpoint | None:
        """Return None if there is no run yet, or if a failing learner has left NaN or inf."""
        if (run := self.run) is None:
            return None
        if run.learner.has_diverged:  # one of no steps supersedes earlier ones, and is never saved
            return Checkpoint("", {}, {}, step_count=0, is_finished=False)
        with preserve_global_rngs():  # a user's values() may draw random numbers
            export = run.export_policy()
        if not is_export_finite(export):
            return None
        return Checkpoint(export, run.metadata, dict(run.level.document), run.steps, run.is_done)

    def evaluate(self, progress: ProgressCallback) -> JobResult:
        run, config = self.run, self.config
        assert run is not None
        seed, episodes = run.settings.seed, None
        if run.learner.has_parameters:  # a step of such a policy is slower than a table's
            episodes = min(max(REPORT_STEP_BUDGET // run.level.max_steps, 50), 1000)
        report = build_bandit_report(run) or evaluate_policy(
            run.level,
            run.policy,
            episodes=episodes,
            seed=seed,
            progress=progress,
            prefer_single_batch=True,
            timeout=INTERRUPTED_REPORT_TIMEOUT if run.interrupted else math.inf,
        )
        return JobResult(
            to_json_value(build_json_fields(run, report)) if config.as_json else {},
            "" if config.as_json else "\n".join(format_summary(run, report, config.max_columns)),
            run.notes,
            run.interrupted or report.interrupted,
        )

    def close(self) -> None:
        """There is nothing to release in this process."""
