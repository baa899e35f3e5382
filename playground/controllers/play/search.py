"""The tree searches of a board game: those of its players, and hints where there is no model."""

from playground.agents.match import Match
from playground.agents.session import Session
from playground.controllers.pace import MAX_READABLE_SPEED, Pace
from playground.render.scene import Scene
lazy from playground.games.tictactoe.players import SearchPolicy
lazy from playground.games.tictactoe.rules import Position
lazy from playground.games.tictactoe.search_view import (
    SearchSummary,
    draw_estimates,
    summarize_search,
)
lazy from playground.games.tictactoe.searcher import SearchReport
lazy from playground.games.tictactoe.side import Side
lazy from playground.render.board_scene import BoardScene

HINT_SIMULATION_COUNT = 200_000
THINKING_DURATION = 0.7  # seconds over which a faster search is spread, so that it can be watched


class SearchMonitor:
    """In a game that is not a board game, it does nothing."""

    def __init__(self, match: Match, pace: Pace) -> None:
        self._match, self._pace = match, pace
        level = match.primary_session.level
        world = level.world
        self._side = world if level.opponent_name and isinstance(world, Side) else None
        self._hint_policy: SearchPolicy | None = None
        if self._side is not None and world.model is None:
            self._hint_policy = SearchPolicy(
                self._side, HINT_SIMULATION_COUNT, "Estimated hint", True
            )
        self.hint: SearchReport | None = None
        # By session: the name and the report of its latest search, which outlasts the move.
        self._latest: dict[Session, tuple[str, SearchReport]] = {}
        self.poll_searches(shows_hint=False)

    @property
    def gives_hints(self) -> bool:
        return self._hint_policy is not None

    @property
    def is_hint_pending(self) -> bool:
        has_search = self._hint_policy is not None and self._hint_policy.background_search
        return bool(has_search) and not (self.hint and self.hint.is_complete)

    def poll_searches(self, shows_hint: bool) -> bool:
        """Read the progress of each search, and return whether there is anything new to draw."""
        if self._side is None:
            return False
        previous = self.hint, dict(self._latest)
        duration = min(THINKING_DURATION, self._pace.step_duration / 2)
        is_too_fast = self._pace.is_running and self._pace.speed > MAX_READABLE_SPEED
        for session in self._match.sessions:
            reports = []
            for policy in self._list_search_policies(session):
                policy.min_duration = 0 if is_too_fast else duration
                if (search := policy.background_search) and (report := search.get_report()):
                    reports.append((policy.name, report))
            self._latest.pop(session, None)
            if reports:
                self._latest[session] = max(reports, key=lambda item: _count_marks(item[1]))
        self._poll_hint(shows_hint)
        return previous != (self.hint, self._latest)

    def annotate_scene(self, scene: Scene, session: Session) -> Scene:
        """Draw the estimates of a search whose position `scene` shows."""
        if self._side is not None and isinstance(scene, BoardScene):
            _, report = self._get_latest_search(session)
            if report is not None and report.position == self._get_position(session):
                draw_estimates(scene, self._side.rules, report)
        return scene

    def summarize_search(self, session: Session) -> SearchSummary | None:
        """Describe the search of the displayed position, or the one that chose its latest move."""
        name, report = self._get_latest_search(session)
        if self._side is None or report is None:
            return None
        age = self._get_position(session).occupied_cells.bit_count() - _count_marks(report)
        return summarize_search(name, self._side.rules, report) if 0 <= age <= 1 else None

    def _get_latest_search(self, session: Session) -> tuple[str, SearchReport | None]:
        if self._hint_policy is not None and self._hint_policy.background_search:
            return self._hint_policy.name, self.hint
        return self._latest.get(session, ("", None))

    def cancel_searches(self) -> None:
        self._poll_hint(shows_hint=False)
        for session in self._match.sessions:
            for policy in self._list_search_policies(session):
                policy.cancel_search()

    def _poll_hint(self, shows_hint: bool) -> None:
        session, self.hint = self._match.primary_session, None
        if self._hint_policy is None:
            return
        if shows_hint and session.awaited_human is not None:
            self.hint = self._hint_policy.poll_search(self._get_position(session))
        else:
            self._hint_policy.cancel_search()

    def _get_position(self, session: Session) -> Position:
        """Return the displayed position, from the point of view of the player to move."""
        assert self._side is not None
        position = self._side.space.get_position(session.displayed_state)
        is_reply = session.intermediate_state is not None and session.snapshot is None
        return position.swap_players() if is_reply else position

    def _list_search_policies(self, session: Session) -> list[SearchPolicy]:
        policies = () if self._side is None else (session.policy, session.level.acting_opponent)
        return [policy for policy in policies if isinstance(policy, SearchPolicy)]


def _count_marks(report: SearchReport) -> int:
    return report.position.occupied_cells.bit_count()
