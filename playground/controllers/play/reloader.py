"""Notices saved level and policy files while a match is on screen."""

from collections.abc import Callable

from playground.agents.match import Match
from playground.controllers.protocol import ControllerHost
from playground.errors import InputError
from playground.formats.files import get_modification_stamp
from playground.formats.level_loader import reload_level
from playground.games.level import Level


class Reloader:
    def __init__(
        self, host: ControllerHost, level: Level, change_level: Callable[[Level], None]
    ) -> None:
        self._host, self._change_level = host, change_level
        self._reported_notes: set[str] = set()
        self.watch_level(level)

    def watch_level(self, level: Level) -> None:
        """A reload keeps the options that `level` was opened with, but no what-if changes."""
        self.level, self._stamp = level, get_modification_stamp(level.path)
        self.error_message: str | None = None

    def poll_files(self, match: Match) -> None:
        with match.capture_errors():
            self._poll_policies(match)
        if get_modification_stamp(self.level.path) not in (self._stamp, None):
            self.watch_level(self.level)
            try:
                self._change_level(reload_level(self.level))
            except InputError as error:
                self.error_message = f"{error}\nThe last valid version is still in use."

    def _poll_policies(self, match: Match) -> None:
        for policy in match.policies:
            if notes := [note for note in policy.notes if note not in self._reported_notes]:
                self._reported_notes.update(notes)
                self._host.show_notification(f"{policy.name}: {' '.join(notes)}")
        for policy in match.isolated_policies:
            if policy.reload_if_changed():
                self._host.show_notification(f"Reloaded {policy.name}.")
                self._change_level(match.base_level)
                return
