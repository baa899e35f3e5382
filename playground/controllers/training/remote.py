"""A proxy for a `TrainingMonitor` that runs in a subprocess."""

import time

from playground.agents.learning.run import ResumeSource
from playground.agents.learning.settings import Settings
from playground.agents.player_config import PlayerConfig
from playground.controllers.overlays import OverlayKind
from playground.controllers.training.monitor import Snapshot, TrainingMonitor
from playground.games.level import Level
from playground.mdp.policy import Pending
from playground.usercode.child import Child, Request

RESTART_TIMEOUT = 1.0  # seconds without a response, after which a new run gets a new process


class RemoteMonitor:
    """At most one snapshot is pending, so requests never queue up behind a slow learner."""

    def __init__(self, level: Level, player_config: PlayerConfig) -> None:
        self._arguments = level, player_config.opponent, player_config.policy_options
        self._child: Child[None] | None = None
        self._request: Request[Snapshot] | None = None
        self._request_time = 0.0
        self._unread_output = ""  # of a closed subprocess

    @property
    def is_open(self) -> bool:
        return self._child is not None

    @property
    def is_busy(self) -> bool:
        return self._request is not None

    @property
    def wait_seconds(self) -> float:
        """The age of the pending request."""
        return time.monotonic() - self._request_time if self.is_busy else 0.0

    def start_run(self, settings: Settings, initial_table: ResumeSource | None) -> None:
        if self._child is None or self.wait_seconds > RESTART_TIMEOUT:
            self.close()
            self._child = Child(settings.learner_name, TrainingMonitor, *self._arguments)
        self._child.submit_request(TrainingMonitor.start_run, settings, initial_table)
        self._request = None

    def change_settings(self, settings: Settings) -> None:
        if self._child is not None:
            self._child.submit_request(TrainingMonitor.change_settings, settings)

    def request_snapshot(
        self, step_count: int, episode_count: int, is_max_speed: bool, kind: OverlayKind | None
    ) -> None:
        if self._child is not None:
            self._request = self._child.submit_request(
                TrainingMonitor.advance_run, step_count, episode_count, is_max_speed, kind
            )
            self._request_time = time.monotonic()

    def poll_snapshot(self, timeout: float) -> Snapshot | None:
        """Return None if it is still pending. Raise InputError if the learner has failed."""
        if self._child is None or self._request is None:
            return None
        try:
            snapshot = self._child.poll_response(self._request, timeout)
        except Pending:
            return None
        self._request = None
        return snapshot

    def read_output(self) -> str:
        output, self._unread_output = self._unread_output, ""
        return output + ("" if self._child is None else self._child.read_output())

    def close(self) -> None:
        if self._child is not None:
            self._unread_output = self.read_output()
            self._child.close()
        self._child = self._request = None
