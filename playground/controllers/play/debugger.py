"""Breakpoints and past episodes, while a policy is watched."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from playground.agents.match import Match
from playground.agents.session import Session
from playground.controllers.pace import Pace
from playground.controllers.play.analyzer import Analyzer
from playground.controllers.play.episode_log import EpisodeLog, LoggedEpisode
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.render.colours import BAD
from playground.render.scene import Scene
from playground.render.tilemap import TileScene
lazy from playground.experiments.debugging.breakpoints import (
    Breakpoint,
    find_problem,
    parse_breakpoints,
)

BREAKPOINT_GLYPH = "●"


# NamedTuple evaluates its annotations, which would import the module before the first frame.
type _LazyBreakpoint = Breakpoint


class BreakpointHit(NamedTuple):
    breakpoints: list[_LazyBreakpoint]  # all that the step satisfies
    session: Session
    episode: Episode
    step_count: int


class Debugger:
    """Its breakpoints outlive a match, so that they survive a reload or a what-if change."""

    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self.breakpoints: list[Breakpoint] = []
        self._level_id: str | None = None

    def attach_match(self, match: Match, analyzer: Analyzer) -> None:
        self._match, self._analyzer = match, analyzer
        self._logs = {session: EpisodeLog() for session in match.sessions}
        self._hit: BreakpointHit | None = None
        if analyzer.level.id != self._level_id:
            self._level_id, self.breakpoints = analyzer.level.id, []
        if not match.is_provisional:
            self.breakpoints = [e for e in self.breakpoints if not find_problem(e, analyzer.level)]
        match.on_change = self._observe_session

    # Breakpoints

    @property
    def is_waiting(self) -> bool:
        """Whether a step has to wait for the solver, without which a mistake would be missed."""
        is_unsolved = self._analyzer.analysis is None
        return is_unsolved and any(entry.kind == "mistake" for entry in self.breakpoints)

    @property
    def hit(self) -> BreakpointHit | None:
        """The latest hit, while the step that it stopped on is displayed."""
        if (hit := self._hit) is None or self._pace.is_running or hit.session.is_manual:
            return None
        is_displayed = hit.session.displayed_episode.step_count == hit.step_count
        return hit if is_displayed and hit.session.episode is hit.episode else None

    def set_conditions(self, conditions: str | Iterable[str]) -> None:
        """If a condition is invalid, raise `InputError` and change nothing."""
        self.breakpoints = parse_breakpoints(conditions, self._analyzer.level)

    def run_to_conditions(self, text: str) -> None:
        """Set the conditions in `text`, which spaces, commas or semicolons separate, and run."""
        text = re.sub(r"\s*([=<>,])\s*", r"\1", text)
        self.set_conditions(filter(None, re.split(r"[\s;]|,(?!\d)", text)))
        if self.breakpoints:
            self.run_to_breakpoint()

    def toggle_breakpoint(self, condition: str) -> bool:
        """Return whether `condition` is now a breakpoint."""
        [entry] = parse_breakpoints(condition, self._analyzer.level)
        if is_added := entry not in self.breakpoints:
            self.breakpoints.append(entry)
        else:
            self.breakpoints.remove(entry)
        return is_added

    def run_to_breakpoint(self, includes_start: bool = False) -> None:
        """With `includes_start`, an episode that has made no step yet can match."""
        self._pace.speed, self._pace.is_running = math.inf, True
        for session in self._match.sessions if includes_start else ():
            self._observe_session(session)

    def mark_breakpoints(self, scene: Scene, level: Level) -> None:
        """`scene` must show the true state."""
        for kind, operands in self.breakpoints:
            if kind == "state=" and level.world.model is not None:
                scene.mark_state(int(operands[0]), BAD, BREAKPOINT_GLYPH)
            elif kind == "cell=" and isinstance(scene, TileScene):
                scene.mark_cell((int(operands[0]), int(operands[1])), BAD, BREAKPOINT_GLYPH)

    def _observe_session(self, session: Session) -> None:
        episode = session.displayed_episode
        if episode.is_over:
            self._logs[session].add_episode(episode, session.player_names)
        if self.breakpoints and not session.is_manual:
            level, analysis = session.level, self._analyzer.analysis
            solution = None if analysis is None else analysis.solution
            if hits := [e for e in self.breakpoints if e.is_satisfied(level, episode, solution)]:
                self._hit = BreakpointHit(hits, session, session.episode, episode.step_count)
                self._pace.is_running = False

    # Past episodes

    @property
    def finished_count(self) -> int:
        """The number of finished episodes, including those that are no longer kept."""
        return sum(session.statistics.episode_count for session in self._match.sessions)

    def list_episodes(self) -> list[LoggedEpisode]:
        """Return those of all the sessions, the latest first."""
        entries = [entry for log in self._logs.values() for entry in log.list_episodes()]
        return sorted(entries, key=lambda entry: -entry.episode.number)

    def find_last_loss(self) -> LoggedEpisode | None:
        """Return the latest loss or, if there has been none, the latest truncated episode."""
        entries = self.list_episodes()
        failures = (
            e for result in ("loss", "timeout") for e in entries if e.episode.result == result
        )
        return next(failures, None)
