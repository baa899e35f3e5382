"""The training screen's controller: it paces, compares and saves the runs on one level."""

import time
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from playground.agents.learning import persistence
from playground.agents.learning.hyperparameters import ALPHA, INITIAL_Q, reject_initial_values
from playground.agents.learning.loader import check_learner
from playground.agents.learning.policy_file import write_policy
from playground.agents.learning.registry import (
    BUILT_IN_LEARNERS,
    choose_default_learner,
    find_built_in_name,
    get_declared_settings,
    read_settings,
)
from playground.agents.learning.settings import MAX_STEP_COUNT, Settings
from playground.agents.player_config import PlayerConfig
from playground.agents.policies.loader import find_user_code
from playground.agents.policies.opponents import (
    SELF,
    apply_training_opponent,
    is_built_in_opponent,
    is_named_opponent,
    reject_human_opponent,
)
from playground.agents.policies.parametric import build_parametric_policy
from playground.agents.policies.table import GreedyPolicy
from playground.controllers.overlays import OverlayKind
from playground.controllers.pace import Pace
from playground.controllers.protocol import ControllerHost
from playground.controllers.training.autosaver import TrainingAutosaver
from playground.controllers.training.checkpoint import Checkpoint
from playground.controllers.training.monitor import Snapshot
from playground.controllers.training.remote import RemoteMonitor
from playground.errors import InputError
from playground.formats.parameter_file import AgentParameters
from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.episode import generate_seed
from playground.mdp.policy import Policy

MEASUREMENT_DELAY = 0.4  # seconds of pause before a slow evaluation of the greedy policy
FRAME_INTERVAL = 1 / 15  # seconds between frames, above `MAX_ANIMATED_SPEED`
KEY_RESPONSE_TIMEOUT = 0.008  # seconds that a key press waits for its snapshot
SLOW_RESPONSE_SECONDS = 0.3
MAX_ANIMATED_SPEED = 8  # steps per second
MAX_PREVIOUS_RUN_COUNT = 4


class TrainingController:
    def __init__(
        self,
        host: ControllerHost,
        level: Level,
        resume_path: Path | None = None,
        settings: Settings | None = None,
        player_config: PlayerConfig | None = None,
        output_path: Path | None = None,
        overwrite: bool = False,
        seed: int | None = None,
    ) -> None:
        """`resume_path` is a saved agent to start from. `player_config` has the opponent."""
        if settings is None:
            learner = persistence.read_saved_learner(resume_path) or choose_default_learner(level)
            settings = read_settings({"learner": learner, "seed": seed})
        check_learner(settings)
        self.initial_table: Floats | AgentParameters | None = None
        self._notes: tuple[str, ...] = ()  # about the resumed table
        if resume_path is not None:
            reject_initial_values(settings)
            self.initial_table, self._notes = persistence.read_saved_parameters(resume_path, level)
        self._host, self.level, self.player_config = host, level, player_config or PlayerConfig()
        seed = generate_seed() if settings.seed is None else settings.seed
        self.settings = replace(settings, seed=seed)
        self.has_model = level.world.model is not None
        self.has_opponent = level.opponent_name is not None
        self.pace = Pace(is_running=True)
        self.monitor = RemoteMonitor(level, self.player_config)
        self.autosaver = TrainingAutosaver(level, output_path, overwrite)
        self.snapshot: Snapshot | None = None  # until the run has started
        self.previous_runs: dict[int, Snapshot] = {}  # by run number, without their tables
        self.run_number = 1
        self.overlay_kind: OverlayKind | None = OverlayKind.VALUES
        self.error: str | None = None
        self.save_messages: list[str] = []  # about the last autosave
        self._queued_step_count = self._target_episode_count = 0  # requested by keys
        self._is_snapshot_stale = True
        self._draw_time = 0.0
        self._shown_notes: set[str] = set()

    @property
    def is_finished(self) -> bool:
        return self.snapshot is not None and self.snapshot.completed_fraction >= 1

    @property
    def is_self_play(self) -> bool:
        return is_named_opponent(self.player_config.opponent, SELF)

    @property
    def displayed_level(self) -> Level:
        """The level from the learner's side, which in self-play varies by episode."""
        side, names = self.snapshot and self.snapshot.side, self.level.side_names
        return self._other_side_level if names and side == names[1] else self.level

    @cached_property
    def _other_side_level(self) -> Level:
        return self.level.swap_sides()

    @property
    def learner_kind(self) -> str | None:
        """That of a built-in learner, such as "bandit"."""
        name = find_built_in_name(self.settings.learner)
        return name and BUILT_IN_LEARNERS[name].kind

    @property
    def checkpoint(self) -> Checkpoint | None:
        if (snapshot := self.snapshot) is None or (export := snapshot.policy_export) is None:
            return None
        metadata, step_count = snapshot.metadata, snapshot.step_count
        return Checkpoint(export, metadata, self.level.document, step_count, self.is_finished)

    # Runs

    def show_warnings(self) -> None:
        for note in self._notes:
            self._host.show_notification(note)
        if warning := persistence.get_directory_warning():
            self._host.show_notification(warning, is_error=True)

    def start_run(self, initial_table: Floats | AgentParameters | None = None) -> None:
        """Save the current run, and start a new one. The default table is the resumed one."""
        self.autosave_agent()
        if self.snapshot is not None and self.snapshot.step_count:
            self.previous_runs[self.run_number] = self.snapshot._replace(
                q=None, export=None, overlay=None, scene=None
            )
            self.previous_runs.pop(self.run_number - MAX_PREVIOUS_RUN_COUNT, None)
            self.run_number += 1
            self.settings = replace(self.settings, seed=(self.settings.seed or 0) + 1)
        self.snapshot = self.error = None
        self._queued_step_count = self._target_episode_count = 0
        self._shown_notes.clear()
        try:
            table = self.initial_table if initial_table is None else initial_table
            self.monitor.start_run(self.settings, table)
        except InputError as error:
            self._stop_on_error(error)
        self._refresh_snapshot()

    def change_settings(self, texts: Mapping[str, str]) -> None:
        """Apply the settings form, whose empty fields select the defaults."""
        previous = self.settings
        values: dict[str, object] = {name: text.strip() or None for name, text in texts.items()}
        if values["learner"] == previous.learner_name:  # it may be a function or a class
            values["learner"] = previous.learner
        values["learner"] = values["learner"] or choose_default_learner(self.level)
        settings = read_settings(values | {"seed": previous.seed})
        check_learner(settings)
        self.settings = settings
        changed = [
            setting
            for setting in get_declared_settings().values()
            if setting.starts_new_run and settings.get_value(setting) != previous.get_value(setting)
        ]
        kinds = {_get_kind(settings), _get_kind(previous)}
        if INITIAL_Q in changed or len(kinds) > 1:
            self.initial_table = None
        # Only a Q-table can pass to other settings during a run.
        can_continue = len(kinds) == 1 and (kinds == {"tabular"} or self.is_finished)
        if changed or not self.monitor.is_open or not can_continue:
            self.start_run()
        elif self.is_finished:
            source = "table" if kinds == {"tabular"} else "agent"
            self._host.show_notification(
                f"Space continues from this {source} with these settings, and r starts a new run."
            )
        else:
            self.monitor.change_settings(settings)
            self._refresh_snapshot()

    def change_opponent(self, spec: str) -> None:
        """Start a new run against `spec`. The errors of user code arrive with its snapshot."""
        reject_human_opponent(spec)
        if find_user_code(spec) is None and not is_built_in_opponent(spec):
            apply_training_opponent(self.level, spec)
        self.monitor.close()
        self.player_config = PlayerConfig((), spec)
        self.monitor = RemoteMonitor(self.level, self.player_config)
        self.start_run()

    def toggle_overlay(self, kind: OverlayKind) -> None:
        self.overlay_kind = None if kind == self.overlay_kind else kind
        self._refresh_snapshot()

    def close(self) -> None:
        self._save_checkpoint()
        self.monitor.close()

    # Stepping

    def toggle_pause(self) -> None:
        """After a finished run, start another from its table."""
        if self.is_finished and self.snapshot and self.snapshot.settings.get_value(ALPHA):
            self.pace.is_running = True
            export = self.snapshot.policy_export
            self.start_run(None if isinstance(export, str) else export)
        else:
            self.pace.is_running, self._target_episode_count = not self.pace.is_running, 0

    def step_once(self) -> None:
        self.pace.is_running = False
        self._queued_step_count = min(self._queued_step_count + 1, 10)
        self._respond_to_key()

    def finish_episode(self) -> None:
        self.pace.is_running = False
        self._target_episode_count = 1 + (self.snapshot.episode_count if self.snapshot else 0)
        self._respond_to_key()

    def advance_until(self, deadline: float) -> bool:
        """The subprocess does the stepping, so this only polls it."""
        self._poll_snapshot()
        self._request_snapshot()
        is_slow = self.monitor.wait_seconds > SLOW_RESPONSE_SECONDS
        if is_slow and time.monotonic() - self._draw_time > 0.5:
            self._draw_time = time.monotonic()
            self._host.redraw_text()
        return True

    def _refresh_snapshot(self) -> None:
        self._is_snapshot_stale = True
        self._respond_to_key()

    def _respond_to_key(self) -> None:
        """The snapshot usually arrives at once, and is then drawn in the key's frame."""
        was_busy = self.monitor.is_busy
        self._request_snapshot()
        if was_busy or not self._poll_snapshot(KEY_RESPONSE_TIMEOUT):
            self._host.redraw_text()

    def _request_snapshot(self) -> None:
        if self.monitor.is_busy:
            return
        snapshot, pace = self.snapshot, self.pace
        step_count, episode_count = 0, MAX_STEP_COUNT
        if snapshot is not None and not self.is_finished:
            if self._target_episode_count > snapshot.episode_count:
                step_count, episode_count = MAX_STEP_COUNT, 1
            elif pace.is_max_speed:
                step_count = MAX_STEP_COUNT
            else:
                step_count = self._queued_step_count + pace.take_due_steps(max_step_count=100)
                self._queued_step_count = 0
        is_idle = not pace.is_running and time.monotonic() - self._draw_time > MEASUREMENT_DELAY
        needs_measurement = is_idle and snapshot is not None and not snapshot.is_evaluated
        if step_count or self._is_snapshot_stale or needs_measurement:
            self._is_snapshot_stale = False
            self.monitor.request_snapshot(
                step_count, episode_count, pace.is_max_speed, self.overlay_kind
            )

    def _poll_snapshot(self, timeout: float = 0.0) -> bool:
        """Return whether a snapshot or an error has arrived."""
        try:
            snapshot = self.monitor.poll_snapshot(timeout)
        except InputError as error:
            self._stop_on_error(error)
            return True
        if snapshot is None:
            return False
        new_step_count = snapshot.step_count - (self.snapshot.step_count if self.snapshot else 0)
        was_finished, self.snapshot = self.is_finished, snapshot
        if snapshot.divergence is not None:
            self._stop_on_error(InputError(snapshot.divergence))
            return True
        if notes := [note for note in snapshot.notes if note not in self._shown_notes]:
            self._shown_notes.update(notes)
            self._host.show_notification("\n".join(notes))
        if self.is_finished and not was_finished and self.autosaver.output_path is not None:
            self.autosave_agent()
        is_animated = not self.pace.is_running or self.pace.speed <= MAX_ANIMATED_SPEED
        is_frame_due = time.monotonic() - self._draw_time > FRAME_INTERVAL
        if is_animated or is_frame_due or self.is_finished or not new_step_count:
            self._draw_time = time.monotonic()
            self._host.redraw_all(animate=is_animated and new_step_count == 1)
        return True

    def _stop_on_error(self, error: InputError) -> None:
        self.monitor.close()
        self.error = f"{error}\nFix it, then press r to start again."
        self._host.redraw_text()

    # The agent

    def create_player_config(self, opponent: str | None = None) -> PlayerConfig | None:
        """Return the current agent, if any, against `opponent` or else that of the run."""
        if (snapshot := self.snapshot) is None or (export := snapshot.policy_export) is None:
            return None
        agent: Policy | Path
        if isinstance(export, str):  # as a file, it runs in a subprocess
            agent = Path(self._temporary_directory.name) / "agent.py"
            write_policy(agent, self.level, export, snapshot.metadata, overwrite=True)
        elif isinstance(export, AgentParameters):
            agent = build_parametric_policy(export, self.level, snapshot.title)
        else:
            agent = GreedyPolicy(self.level, export, snapshot.title)
        config = self.player_config
        return PlayerConfig([agent], opponent or config.opponent, config.policy_options)

    def save_agent(self, checkpoint: Checkpoint, path: Path) -> None:
        write_policy(path, self.level, checkpoint.export, checkpoint.metadata, overwrite=False)
        self.autosaver.last_saved = self.run_number, checkpoint.step_count

    def autosave_agent(self) -> None:
        if self._save_checkpoint():
            self._host.show_notification(self.save_messages[-1])

    def _save_checkpoint(self) -> bool:
        """Return whether `save_messages` has changed."""
        if (checkpoint := self.checkpoint) is None or not checkpoint.step_count:
            return False
        try:
            if (path := self.autosaver.save_if_needed(self.run_number, checkpoint)) is None:
                return False
            self.save_messages = [str(checkpoint.metadata["summary"]), f"Saved {path}."]
        except InputError as error:
            self.save_messages = [str(error)]
        return True

    @cached_property
    def _temporary_directory(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory()


def _get_kind(settings: Settings) -> str:
    """Learners of one kind can continue from each other's agents. A user's works on a table."""
    name = find_built_in_name(settings.learner)
    return "tabular" if name is None or BUILT_IN_LEARNERS[name].kind == "tabular" else name
