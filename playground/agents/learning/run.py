"""A training run: one learner on one level, from the first step to the last."""

import math
import os
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playground.agents.learning.episode_log import Columns, EpisodeLog
from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.hyperparameters import (
    Hyperparameters,
    reject_initial_values,
)
from playground.agents.learning.loader import load_learner
from playground.agents.learning.measures import Measures
from playground.agents.learning.persistence import read_saved_parameters
from playground.agents.learning.policy_file import PolicyExport, check_output_path, write_policy
from playground.agents.learning.registry import bind_settings
from playground.agents.learning.settings import (
    EPISODES,
    MAX_STEP_COUNT,
    SEED,
    STEPS,
    Settings,
    serialize_settings,
)
from playground.agents.learning.trainer import EpisodeTotals
from playground.agents.learning.trainer_factory import create_trainer
from playground.agents.policies.parametric import build_parametric_policy
from playground.displayable import Plottable
from playground.errors import InputError
from playground.formats.agent_file import check_observation_indices, describe_rule_mismatch
from playground.formats.files import parse_path
from playground.formats.parameter_file import AgentParameters
from playground.games.level import Level
from playground.mdp.arrays import Floats, Ints
from playground.mdp.episode import generate_seed
from playground.mdp.evaluation.exact import compute_policy_values
from playground.mdp.policy import Policy
from playground.mdp.reachability import find_shortest_win_length
from playground.mdp.solution import ProgressCallback
from playground.mdp.solver.optimal import compute_start_value
from playground.text import format_count
lazy from playground.agents.learning import self_play
lazy from playground.agents.learning.tabular.learner import TabularLearner
lazy from playground.agents.learning.tabular.trainer import TabularTrainer

MAX_STAGE_COUNT = 200  # after each stage, the schedules advance and the curve gains a point

# A saved agent, a run, a Q-table or other parameters.
type ResumeSource = str | os.PathLike[str] | Run | Floats | AgentParameters


class Curve(NamedTuple):
    """One point per stage. A mean is over the stage's finished training episodes, or else NaN."""

    steps: Ints  # cumulative
    episodes: Ints  # cumulative
    discounted_return: Floats
    total_reward: Floats
    length: Floats


class Run(Plottable):
    """Training that can be advanced by any amount. The seed alone determines the result."""

    def __init__(
        self,
        level: Level,
        settings: Settings,
        resume: ResumeSource | None = None,
        against: str | None = None,
        log: bool = False,
    ) -> None:
        """`against` names a built-in learner with which every update is compared."""
        self.level, self.interrupted = level, False
        initial_parameters, self._resume_notes = _read_initial_parameters(resume, level)
        self._learner_level = (
            self_play.build_learner_level(level, settings) if level.is_self_play else level
        )
        self.learner = learner = load_learner(settings.learner, self._learner_level, against)
        settings = bind_settings(learner, settings)
        if isinstance(resume, str | os.PathLike | Run):
            reject_initial_values(settings)
        if isinstance(initial_parameters, AgentParameters):
            learner.resume_from_parameters(initial_parameters)
        elif initial_parameters is not None:
            learner.resume_from(initial_parameters)
        learner.configure(settings.with_defaults({SEED: generate_seed()}))
        learner.initialize()
        self.trainer = create_trainer(learner)
        self.trainer.log = EpisodeLog() if log else None
        self._length = (self.settings.episodes or self.settings.steps or 1) * learner.run_count
        self._stage_count = min(MAX_STAGE_COUNT, self._length)
        self._stage_ends: list[tuple[int, EpisodeTotals]] = []  # the step count and the totals
        self._checked_step = 0
        self._apply_schedules()

    @property
    def settings(self) -> Settings:
        """With the defaults filled in."""
        return self.learner.settings

    @property
    def hyperparameters(self) -> Hyperparameters:
        """Those of the next step."""
        return self.learner.hyperparameters

    @property
    def steps(self) -> int:
        return self.trainer.step_count

    @property
    def episodes(self) -> int:
        """The number that have ended."""
        return self.totals.episode_count

    @property
    def totals(self) -> EpisodeTotals:
        return self.trainer.totals

    @property
    def completed_fraction(self) -> float:
        return self._completed_count / self._length

    @property
    def is_done(self) -> bool:
        return self._completed_count >= self._length

    @property
    def q(self) -> Floats | None:
        """Q[observation, action], with -inf for illegal actions, if the learner has a Q-table."""
        return self.learner.get_q_table()

    @property
    def policy(self) -> Policy:
        """The policy learned so far, without exploration."""
        policy = self.learner.get_policy()
        return self_play.bind_policy(policy, self.level) if self.level.is_self_play else policy

    @property
    def curve(self) -> Curve:
        steps, totals = zip((0, EpisodeTotals()), *self._stage_ends, strict=True)
        counts, _, lengths, returns, rewards, _ = map(np.diff, zip(*totals, strict=True))
        means = (sums / np.where(counts, counts, np.nan) for sums in (returns, rewards, lengths))
        return Curve(np.array(steps[1:], np.int64), np.cumsum(counts), *means)

    @property
    def log(self) -> Columns | None:
        """With `log=True`: episode, length, total_reward, discounted_return and outcome."""
        return None if self.trainer.log is None else self.trainer.log.build_columns()

    @property
    def measures(self) -> Measures | None:
        """A prediction's error, or a bandit learner's regret and share of optimal actions."""
        return self.trainer.compute_measures()

    @property
    def by_step(self) -> Columns | None:
        """For a bandit learner: reward, optimal_action and regret, as means over the episodes."""
        return self.trainer.compute_step_means()

    @property
    def notes(self) -> list[str]:
        """Warnings and explanations for the user."""
        if not self.steps:
            return []
        return [
            *self._resume_notes,
            *self.learner.list_final_notes(self.totals.rewarded_step_count > 0),
            *filter(None, [self._diagnose_exploration(), self.learner.gamma_note]),
        ]

    @property
    def summary(self) -> str:
        length = f"{format_count(self.steps, 'step')}, {format_count(self.episodes, 'episode')}"
        method = ", by self-play" if self.level.is_self_play else ""
        return f"{self.learner.title} on {self.level.name}{method}: {length}."

    @property
    def metadata(self) -> dict[str, object]:
        """What is saved with the policy."""
        counts = {"steps": self.steps, "episodes": self.episodes}
        return {"settings": serialize_settings(self.settings), **counts, "summary": self.summary}

    def compute_greedy_value(self) -> float | None:
        """Return the exact start value of `policy`, or None if it can only be estimated."""
        table, model = self.policy.build_table(), self.level.world.model
        if table is None or model is None:
            return None
        return compute_start_value(model, compute_policy_values(model, table, self.level.gamma))

    def compute_worst_case_values(self) -> dict[str, float]:
        """On a board that fits a model, return the worst-case value of `policy` by side."""
        return self._worst_case_evaluator.compute_values(self.policy)

    def run_steps(self, steps: int = MAX_STEP_COUNT, episodes: int = MAX_STEP_COUNT) -> None:
        """Train for `steps` steps or `episodes` episodes or to the end, whichever is first."""
        last_step, last_episode = self.steps + steps, self.episodes + episodes
        while not self.is_done and self.steps < last_step and self.episodes < last_episode:
            self.run_slice(last_step - self.steps, last_episode)

    def run_slice(self, steps: int = MAX_STEP_COUNT, last_episode: int = MAX_STEP_COUNT) -> None:
        """Train for a few milliseconds, and never past the end of a stage."""
        if self.settings.episodes:
            last_episode = min(last_episode, self._stage_end)
        else:
            steps = min(steps, self._stage_end - self.steps)
        # A loop always takes a step. An exception can leave a stage complete but not finished.
        if steps > 0 and last_episode > self.episodes:
            self.trainer.run_steps(steps, last_episode)
        self._finish_slice()

    def run_explained_step(self) -> UpdateRecord:
        record = self.trainer.run_explained_step()
        self._finish_slice()
        return record

    def run_to_completion(self, progress: ProgressCallback | None = None) -> Run:
        while not self.is_done:
            self.compile_if_faster()
            self.run_slice()
            if progress is not None:
                progress(self.completed_fraction)
        return self

    def run_until_interrupted(self, progress: ProgressCallback | None = None) -> None:
        """Like `run_to_completion`, but Ctrl+C stops the run early and is not raised."""
        try:
            self.run_to_completion(progress)
        except KeyboardInterrupt:
            self.stop_early()

    def stop_early(self) -> None:
        """Make what has been learned so far the result."""
        self.interrupted = True
        self.learner.finish_run()

    def compile_loop(self) -> None:
        self.trainer.compile_loop()

    def compile_if_faster(self) -> None:
        """Compile the loop, once it is clear that the rest of the run will repay that."""
        fraction = self.completed_fraction
        remaining_step_count = self.steps / fraction - self.steps if fraction else math.inf
        if self.trainer.should_compile(remaining_step_count):
            self.compile_loop()

    def change_settings(self, settings: Settings) -> None:
        """Continue from the current Q-table with other hyperparameters or another learner."""
        learner = self.learner
        if settings.learner != self.settings.learner:
            learner = load_learner(settings.learner, self._learner_level)
        if not (isinstance(learner, TabularLearner) and isinstance(self.trainer, TabularTrainer)):
            raise InputError(
                "Only tabular learners can change during a run. Start again to use these settings."
            )
        settings = bind_settings(learner, settings)
        for setting in (STEPS, EPISODES, SEED, *learner.declared_settings):
            if setting.starts_new_run:
                settings = settings.with_value(setting, self.settings.get_value(setting))
        self.trainer.change_learner(learner, settings)
        self.learner = learner
        self._apply_schedules()

    def export_policy(self) -> PolicyExport:
        if self.learner.has_diverged:
            raise InputError(f"{self.learner.title} has diverged, so there is no agent to save.")
        return self.learner.export_policy()

    def check_output_path(self, path: Path) -> None:
        """Raise InputError unless the policy can be written to `path`, replacing any file there."""
        # An empty table suffices, and computing the real one could call a user's values().
        export = np.zeros(0) if self.learner.has_q_table else self.export_policy()
        check_output_path(path, self.level, overwrite=True, export=export)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Save the policy for `--policy` as .npz, a table also as .json or .csv, a class as .py."""
        write_policy(parse_path(path), self.level, self.export_policy(), self.metadata, overwrite)

    def __repr__(self) -> str:
        length = format_count(self.steps, "step")
        return f"<Run of {self.learner.title} on {self.level.id}: {length}>"

    @cached_property
    def _worst_case_evaluator(self) -> self_play.WorstCaseEvaluator:
        return self_play.WorstCaseEvaluator(self.level)

    @property
    def _completed_count(self) -> int:
        """In episodes or in steps, like `_length` and `_stage_end`."""
        return self.episodes if self.settings.episodes else self.steps

    @property
    def _stage_end(self) -> int:
        return -(-self._length * (len(self._stage_ends) + 1) // self._stage_count)

    def _apply_schedules(self) -> None:
        self.learner.apply_schedules(min(len(self._stage_ends) / max(self._stage_count - 1, 1), 1))
        if self.level.is_self_play:
            self.trainer.update_opponent()

    def _finish_slice(self) -> None:
        if self._completed_count == self._stage_end:
            self._stage_ends.append((self.steps, self.totals))
            self._apply_schedules()
        if self.is_done or self.steps - self._checked_step > self.learner.check_interval:
            self._checked_step = self.steps
            self.learner.check_parameters()
        if self.is_done:
            self.learner.finish_run()
        if self.is_done and not self.totals.rewarded_step_count:
            self.learner.check_unrewarded_run()

    def _diagnose_exploration(self) -> str | None:
        totals, model = self.totals, self.learner.world.model
        hint = self.learner.exploration_hint
        if not self.learner.learns_policy:
            return None
        if not totals.rewarded_step_count:
            return (
                f"No reward was seen in {format_count(self.steps, 'step')}, so there was nothing"
                f" to learn. {hint}"
            )
        never_won = totals.episode_count and not totals.win_count
        if never_won and model is not None and find_shortest_win_length(model):
            return f"No episode was won, so the agent never saw that reward. {hint}"
        return None


def _read_initial_parameters(
    resume: ResumeSource | None, level: Level
) -> tuple[Floats | AgentParameters | None, tuple[str, ...]]:
    """Return a Q-table or other parameters, and a note if they were learned under other rules."""
    if isinstance(resume, str | os.PathLike):
        return read_saved_parameters(parse_path(resume), level)
    if not isinstance(resume, Run):
        return resume, ()
    if resume.learner.has_parameters and isinstance(
        agent := resume.export_policy(), AgentParameters
    ):
        return agent, build_parametric_policy(agent, level, resume.learner.title).notes
    if not resume.learner.has_q_table:
        raise InputError(
            f"Cannot resume from {resume.learner.title}: it has no Q-table. That needs a method"
            " values(state) and discrete observations."
        )
    check_observation_indices(resume.level, level)
    return resume.q, describe_rule_mismatch(resume.level.id, resume.level.document, level)
