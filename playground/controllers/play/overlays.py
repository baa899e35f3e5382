"""The overlay of each board of a match. Those of a policy are computed in background jobs."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum, auto
from functools import partial

from playground.agents.match import Match
from playground.agents.session import Session
from playground.controllers.jobs import Job
from playground.controllers.overlays import OverlayKind, OverlaySources, build_overlay
from playground.controllers.play.analyzer import Analyzer
from playground.controllers.protocol import ControllerHost
from playground.mdp.policy import DeterministicPolicy
from playground.render.overlay import Overlay
from playground.sequences import cycle_item
lazy from playground.agents.policies.parametric import ParametricPolicy
lazy from playground.agents.policies.table import TablePolicy
lazy from playground.controllers import estimates
lazy from playground.experiments.debugging import overlays
lazy from playground.experiments.debugging.analysis import Observations, PolicyAnalysis
lazy from playground.mdp.solution import ProgressCallback, Solution
lazy from playground.mdp.solver_options import INTERACTIVE_OPTIONS

type AnalysisFactory = Callable[[], PolicyAnalysis]


class OverlaySource(StrEnum):
    AGENT = auto()
    OPTIMAL = auto()
    REGRET = auto()
    WEIGHTED_REGRET = auto()

    def get_next(self) -> OverlaySource:
        return cycle_item(list(OverlaySource), self)


def build_source_overlay(
    analysis: PolicyAnalysis, kind: OverlayKind, source: OverlaySource
) -> Overlay:
    """The optimal values need no policy, and come from `LevelAnalysis` instead."""
    match source, kind:
        case OverlaySource.OPTIMAL, _:
            return overlays.build_visit_overlay(analysis.optimal, "optimal")
        case OverlaySource.AGENT, OverlayKind.GREEDY_ACTIONS:
            return overlays.build_policy_overlay(analysis)
        case OverlaySource.AGENT, OverlayKind.ACTION_VALUES:
            return overlays.build_action_value_overlay(analysis)
        case OverlaySource.AGENT, OverlayKind.VISITS:
            return overlays.build_visit_overlay(analysis)
        case OverlaySource.AGENT, _:
            return overlays.build_value_overlay(analysis)
    by_action = kind is OverlayKind.ACTION_VALUES
    if source is OverlaySource.WEIGHTED_REGRET or kind is OverlayKind.VISITS:
        overlay = overlays.build_weighted_regret_overlay(analysis)
        return replace(overlay, shows_action_values=by_action)
    return overlays.build_regret_overlay(analysis, by_action)


class OverlayController:
    """While a human plays, the values are the optimal ones, and the visits are the human's."""

    def __init__(self, host: ControllerHost) -> None:
        self._host = host
        self.kind: OverlayKind | None = None
        self.source = OverlaySource.AGENT

    def attach_match(self, match: Match, analyzer: Analyzer) -> None:
        self._match, self._analyzer = match, analyzer
        self._jobs = [Job(self._host.job_runner) for _ in match.sessions]
        self.overlays: list[Overlay | None] = [None] * len(match.sessions)
        self._exact_analyses: dict[Session, PolicyAnalysis] = {}
        self._observed_revisions: dict[int, int] = {}  # of the match, by session index

    @property
    def is_available(self) -> bool:
        """Without a model, only a watched table or approximator has values to show."""
        return self._analyzer.has_model or any(
            _get_watched_table(session) is not None or _has_value_surface(session)
            for session in self._match.sessions
        )

    @property
    def is_assistance(self) -> bool:
        """A player's visits reveal nothing, except that any overlay shows the true state."""
        if self.kind is OverlayKind.VISITS and not self._analyzer.level.world.hidden_information:
            return False
        return self.overlays[0] is not None

    def toggle_kind(self, kind: OverlayKind) -> None:
        self.kind = None if kind == self.kind else kind
        self.rebuild_overlays()

    def select_next_source(self) -> None:
        """If no values are displayed, display those of the current source instead."""
        if self.kind in (None, OverlayKind.TRUE_STATE):
            self.kind = OverlayKind.VALUES
        else:
            self.source = self.source.get_next()
        self.rebuild_overlays()

    def rebuild_overlays(self) -> None:
        self._observed_revisions.clear()
        for index in range(len(self.overlays)):
            self._jobs[index].cancel()
            self.overlays[index] = None
            self._build_overlay(index)

    def refresh_observed(self) -> None:
        """Bring the overlays that count steps up to date. Each stays visible meanwhile."""
        for index, revision in list(self._observed_revisions.items()):
            if revision != self._match.revision and not self._jobs[index].is_running:
                self._build_overlay(index)
                self._host.redraw_all()

    def prepare_analysis(self, session: Session, solution: Solution) -> AnalysisFactory:
        """Return a function that analyses the session's policy as of now, from any thread."""
        if (analysis := self._exact_analyses.get(session)) is not None:
            return lambda: analysis
        policy, observations = session.player, Observations.from_session(session)
        exact_analyses = self._exact_analyses

        def create_analysis() -> PolicyAnalysis:
            arguments = session.level, policy, solution, observations, INTERACTIVE_OPTIONS
            analysis = PolicyAnalysis.from_policy(*arguments)
            if isinstance(policy, DeterministicPolicy) and policy.actions is solution.policy:
                analysis.values = solution.values
            if analysis.observations is None:
                exact_analyses[session] = analysis
            return analysis

        return create_analysis

    def _build_overlay(self, index: int) -> None:
        session, kind, source = self._match.sessions[index], self.kind, self.source
        analyzer, shows_visits = self._analyzer, kind is OverlayKind.VISITS
        if kind is None or kind is OverlayKind.TRUE_STATE:
            self.overlays[index] = build_overlay(kind, OverlaySources(lambda: None))
        elif _has_value_surface(session):
            arguments = session.level.world, session.player.estimate_values
            self._jobs[index].start(
                lambda _: estimates.build_binned_overlay(*arguments),
                partial(self._set_overlay, index),
            )
        elif not analyzer.has_model:
            table = _get_watched_table(session)
            self.overlays[index] = None if table is None else overlays.build_table_overlay(table)
        elif session.is_manual and shows_visits:
            self._observed_revisions[index] = self._match.revision
            counts = Observations.from_session(session).to_array(session.level.model)
            self.overlays[index] = overlays.build_count_overlay(counts, "your visits")
        elif session.is_manual or (source is OverlaySource.OPTIMAL and not shows_visits):
            self.overlays[index] = build_overlay(kind, OverlaySources(analyzer.build_value_overlay))
        elif analyzer.analysis is not None:
            if session not in self._exact_analyses:
                self._observed_revisions[index] = self._match.revision
            create_analysis = self.prepare_analysis(session, analyzer.analysis.solution)

            def build_in_job(_: ProgressCallback) -> Overlay:
                overlay = build_source_overlay(create_analysis(), kind, source)
                overlay.compute_heat_colours(0.0)  # caches the colour scale before the repaint
                return overlay

            self._jobs[index].start(build_in_job, partial(self._set_overlay, index))

    def _set_overlay(self, index: int, overlay: Overlay | None) -> None:
        if self._match.sessions[index] in self._exact_analyses:
            self._observed_revisions.pop(index, None)
        self.overlays[index] = overlay
        self._host.redraw_all()


def _has_value_surface(session: Session) -> bool:
    if session.is_manual or session.level.world.model is not None:
        return False
    return isinstance(session.player, ParametricPolicy) and estimates.has_surface(
        session.level.world
    )


def _get_watched_table(session: Session) -> TablePolicy | None:
    return (
        session.player
        if not session.is_manual and isinstance(session.player, TablePolicy)
        else None
    )
