"""Browsing the finished episodes: their order, and the selected one."""

from collections.abc import Sequence

from playground.controllers.play.episode_log import SORT_KEYS, LoggedEpisode
from playground.controllers.protocol import ControllerHost
from playground.sequences import clamp_index, cycle_item


class EpisodeListController:
    def __init__(self, host: ControllerHost, entries: Sequence[LoggedEpisode]) -> None:
        """`entries` is not empty, and has the latest first, which is also the order of ties."""
        self._host, self._latest_first = host, entries
        self.entries = list(entries)
        self.sort_key, self.is_reversed = "episode", False
        self.selected_index = 0

    @property
    def selected(self) -> LoggedEpisode:
        return self.entries[self.selected_index]

    def select_index(self, index: int) -> None:
        self.selected_index = clamp_index(index, len(self.entries))
        self._host.redraw_all()

    def move_selection(self, offset: int) -> None:
        self.select_index(self.selected_index + offset)

    def sort_entries(self, sort_key: str) -> None:
        """Sorting by the current key again reverses the order."""
        self.is_reversed = sort_key == self.sort_key and not self.is_reversed
        self.sort_key, get_key = sort_key, SORT_KEYS[sort_key]
        self.entries = sorted(
            self._latest_first, key=lambda entry: get_key(entry.episode), reverse=self.is_reversed
        )
        self.select_index(0)

    def move_sort_key(self, offset: int) -> None:
        """An `offset` of 0 reverses the order."""
        self.sort_entries(cycle_item(list(SORT_KEYS), self.sort_key, offset))
