"""The finished episodes of a session, in bounded memory."""

from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

from playground import limits
from playground.mdp.episode import Episode


class LoggedEpisode(NamedTuple):
    episode: Episode
    player_names: str
    step_count: int


SORT_KEYS: frozendict[str, Callable[[Episode], float | str]] = frozendict(
    {
        "episode": lambda episode: -episode.number,  # the latest first
        "return": lambda episode: episode.discounted_return,  # the worst first
        "steps": lambda episode: -episode.step_count,
        "result": lambda episode: str(episode.result),
    }
)


class EpisodeLog:
    """Keeps the latest episodes, the latest with each result, and the best and the worst."""

    def __init__(self) -> None:
        self._recent: OrderedDict[int, LoggedEpisode] = OrderedDict()  # by episode number
        self._recent_step_count = 0
        self._notable: dict[str, LoggedEpisode] = {}  # by result, "best" or "worst"

    def add_episode(self, episode: Episode, player_names: str) -> None:
        """An episode that was undone and finished again replaces its earlier entry."""
        recent, notable = self._recent, self._notable
        if previous := recent.get(episode.number):
            self._recent_step_count -= previous.step_count
        entry = recent[episode.number] = LoggedEpisode(episode, player_names, episode.step_count)
        self._recent_step_count += entry.step_count
        while len(recent) > limits.WATCHED_EPISODES or (
            self._recent_step_count > limits.WATCHED_STEPS and len(recent) > 1
        ):
            self._recent_step_count -= recent.popitem(last=False)[1].step_count
        notable[str(episode.result)] = entry
        if episode.discounted_return >= notable.get("best", entry).episode.discounted_return:
            notable["best"] = entry
        if episode.discounted_return <= notable.get("worst", entry).episode.discounted_return:
            notable["worst"] = entry

    def list_episodes(self) -> list[LoggedEpisode]:
        """Return those that are kept, the latest first."""
        entries = {entry.episode.number: entry for entry in self._notable.values()} | self._recent
        latest_first = (entries[number] for number in sorted(entries, reverse=True))
        return [entry for entry in latest_first if entry.episode.is_over]
