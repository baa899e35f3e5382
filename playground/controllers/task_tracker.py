"""Checks a level's task while it is played or trained on, and records its completion."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec.structs import asdict

from playground.agents.session import Session
from playground.controllers.jobs import Job
from playground.controllers.protocol import ControllerHost
from playground.errors import InputError
from playground.games.keys import get_rule_keys
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.mdp.policy import Step
from playground.packs.pack import PackLevel, find_pack_level, iterate_successors
from playground.packs.progress import load_first_valid_level
from playground.text import format_number
lazy from playground.formats.task_records import TaskRecord, load_completed_tasks, save_task_record
lazy from playground.games.analysis.level_analysis import LevelAnalysis
lazy from playground.mdp.solution import Solution
lazy from playground.packs.tasks import Task


class TaskStatus(NamedTuple):
    kind: Literal["pending", "failed", "complete"]
    message: str = ""


class TaskTracker:
    """`task` is None for a level that has none, or that is in no pack."""

    def __init__(self, host: ControllerHost, level: Level) -> None:
        self.level, self._save_job = level, Job(host.job_runner)
        self.pack_level = find_pack_level(level)
        self.task = None if self.pack_level is None else self.pack_level.task
        self.status = TaskStatus("pending")
        self.is_recorded = False  # completed now or earlier
        self._episode: Episode | None = None
        self._has_passed = self._has_failed = False  # of `_episode`
        self._earlier_pass_count = 0  # consecutive passes before `_episode`
        self._valid_steps: list[Step] = []  # the prefix of `_episode` that violates nothing
        self._exclusion = ""  # why nothing on this variant of the level counts
        if self.pack_level is not None and self.task is not None:
            self._fingerprint = str(self.pack_level.task_fingerprint)
            self.is_recorded = bool(load_completed_tasks(self._fingerprint))
            self._exclusion = _find_exclusion(self.pack_level, self.task, level)

    @property
    def pass_count(self) -> int:
        return 0 if self._has_failed else self._earlier_pass_count + self._has_passed

    @property
    def shows_description(self) -> bool:
        """Whether the level's description goes below the task, for lack of a message."""
        return self.task is not None and not self.status.message

    @cached_property
    def next_level_id(self) -> str | None:
        """The id of the level after this one in its pack, valid or not."""
        return next((level.id for level in self._iterate_successors()), None)

    def find_valid_successor(self) -> tuple[str, list[InputError]]:
        """Return the id of the next valid level, and the errors of the levels before it."""
        level, errors = load_first_valid_level(self._iterate_successors())
        return level.id, errors

    def observe_session(self, session: Session, analysis: LevelAnalysis | None) -> None:
        """Update `status` from the current episode. Any number of calls for a step is fine."""
        task, episode = self.task, session.episode
        if task is None or self.status.kind == "complete":
            return
        if task.is_for_learner:  # the training screen has its own tracker
            if load_completed_tasks(self._fingerprint):
                self.status, self.is_recorded = TaskStatus("complete", task.explanation), True
            return
        if episode is not self._episode:
            self._earlier_pass_count, self._episode = self.pass_count, episode
            self._valid_steps = []
        self._has_passed = self._has_failed = False
        solution = analysis.solution if analysis is not None and task.needs_model else None
        if exclusion := self._exclusion or _find_session_exclusion(session, task):
            self.status = TaskStatus("pending", exclusion)
        elif task.needs_model and solution is None:
            self.status = TaskStatus("pending")
        elif failure := self._find_failure(task, episode, solution):
            self._has_failed, self.status = True, TaskStatus("failed", f"{failure} {task.hint}")
        else:
            self._has_passed = episode.is_over
            if self.pass_count >= task.episodes:
                self._complete_task(task)
            else:  # the last failure stays readable during the next attempt
                self.status = self.status._replace(kind="pending")

    def observe_greedy_value(self, value: float | None) -> None:
        """Update `status` from the exact start value of a learner's greedy policy."""
        task = self.task
        if task is None or not task.is_for_learner or self.status.kind == "complete":
            return
        if self._exclusion or value is None:
            self.status = TaskStatus("pending", self._exclusion)
        elif task.accepts_greedy_value(value):
            self._complete_task(task)
        else:
            values = f"{format_number(value, 3)}, and the goal is {task.min_greedy_value:g}"
            self.status = TaskStatus("pending", f"The greedy policy's value is {values}.")

    def _iterate_successors(self) -> Iterator[PackLevel]:
        return iter(()) if self.pack_level is None else iterate_successors(self.pack_level)

    def _find_failure(self, task: Task, episode: Episode, solution: Solution | None) -> str | None:
        history, valid_steps = episode.history, self._valid_steps
        del valid_steps[len(history) :]
        while valid_steps and valid_steps[-1] is not history[len(valid_steps) - 1]:  # undone
            valid_steps.pop()
        for step in history[len(valid_steps) :]:
            if failure := task.find_step_failure(self.level, step, solution):
                return f"Step {len(valid_steps) + 1}: {failure}"
            valid_steps.append(step)
        return task.find_ending_failure(episode) if episode.is_over else None

    def _complete_task(self, task: Task) -> None:
        self.status = TaskStatus("complete", task.explanation)
        if not self.is_recorded:
            self.is_recorded, record = (
                True,
                TaskRecord(level=self.level.id, task=self._fingerprint),
            )
            self._save_job.start(lambda _: save_task_record(record), lambda _: None)


def _find_exclusion(pack_level: PackLevel, task: Task, level: Level) -> str:
    if level.opponent is not None:
        return "The task does not count against another opponent."
    if not get_rule_keys(level.changes):
        return ""
    try:
        original, current = get_rule_keys(asdict(pack_level.load_level().keys)), asdict(level.keys)
    except InputError as error:
        return str(error)
    changed = [key for key in original if original[key] != current.get(key)]
    fixed_keys = ", ".join(key for key in changed if key not in task.adjustable)
    return f"The task does not count with a changed {fixed_keys}." if fixed_keys else ""


def _find_session_exclusion(session: Session, task: Task) -> str:
    if task.needs_model and session.level.world.model is None:
        return f"The task needs an exact model: {session.level.world.missing_model_reason}."
    if session.episode.world.start_state is not None:
        return "The task does not count from a chosen start state."
    if session.player_names != session.human.name:
        return "Only an episode that you play yourself counts."
    return ""
