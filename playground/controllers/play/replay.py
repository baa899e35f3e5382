"""Stepping through a finished episode in both directions, with its review."""

from collections import Counter
from enum import Enum, auto
from typing import NamedTuple

from playground.controllers.jobs import Job
from playground.controllers.overlays import OverlayKind, OverlaySources, build_overlay
from playground.controllers.pace import Pace
from playground.controllers.play.analyzer import MAX_SYNCHRONOUS_STEP_COUNT, Analyzer
from playground.controllers.play.annotations import MoveAnnotations
from playground.controllers.protocol import ControllerHost
from playground.games.analysis.level_analysis import LevelAnalysis
from playground.games.level import Level
from playground.mdp.coaching import Review, review_episode
from playground.mdp.episode import Episode
from playground.mdp.replay import Replay
from playground.render.overlay import Overlay
from playground.render.scene import Scene
lazy from playground.experiments.debugging.analysis import Observations
lazy from playground.experiments.debugging.overlays import build_count_overlay


class ReviewSection(Enum):
    RETURN = auto()
    REGRET = auto()
    STEPS = auto()


class RetryPoint(NamedTuple):
    episode: Episode
    step_count: int  # the steps to keep


class ReplayController:
    def __init__(
        self,
        host: ControllerHost,
        level: Level,
        episode: Episode,
        player_names: str,
        analysis: LevelAnalysis | None = None,
    ) -> None:
        """With an `analysis`, the replay starts at the largest term of the review."""
        self._host, self.level, self.player_names = host, level, player_names
        self.pace = Pace(is_running=False)
        if level.look.step_duration is not None:
            self.pace.speed = 1 / level.look.step_duration
        self.analyzer = Analyzer(host, level, self._apply_analysis, analysis)
        self._step_count = len(episode.history)
        self.episode = Replay(episode, episode.start, episode.history)
        self.full_episode = Replay(episode, episode.start, episode.history)
        self.full_episode.seek_step(self._step_count)
        self.overlay_kind: OverlayKind | None = None
        self.overlay: Overlay | None = None
        self.review: Review | None = None
        self.annotations: MoveAnnotations | None = None
        self.sections = list(ReviewSection)  # a small screen has room for only the first
        self._review_job, self._seeks_largest_term = Job(host.job_runner), analysis is not None
        if analysis is not None and self._step_count <= MAX_SYNCHRONOUS_STEP_COUNT:
            self._set_annotations(self._annotate_episode(analysis))

    def start_jobs(self) -> None:
        if (analysis := self.analyzer.analysis) is None:
            self.analyzer.start_solver()
        elif self._step_count > MAX_SYNCHRONOUS_STEP_COUNT:
            self._apply_analysis(analysis)

    @property
    def turning_steps(self) -> list[int]:
        """The cause of a loop is first, and the other steps are in decreasing magnitude."""
        if (review := self.review) is None:
            return []
        steps = [review.loop.cause.first_step] if review.loop and review.loop.cause else []
        return list(dict.fromkeys([*steps, *(point.step for point in review.turning_points)]))

    @property
    def retry_point(self) -> RetryPoint | None:
        """Just before the move in view. None against an opponent that may not repeat its moves."""
        if self.level.opponent is not None and not self.analyzer.has_model:
            return None
        return RetryPoint(self.full_episode, max(len(self.episode.history) - 1, 0))

    def build_scene(self) -> Scene:
        number, annotations = len(self.episode.history), self.annotations
        scene = self.level.look.build_episode_scene(self.episode, self.overlay)
        if annotations is not None and self.overlay is None:  # or they would hide its values
            scene.badges = annotations.build_badges(number)
        return scene

    def rotate_sections(self) -> None:
        self.sections = [*self.sections[1:], self.sections[0]]
        self._host.redraw_text()

    def advance_until(self, deadline: float) -> bool:
        if step_count := self.pace.take_due_steps(max_step_count=100):
            self._move_position(step_count)
        return self.pace.is_running

    def toggle_pause(self) -> None:
        if len(self.episode.history) == self._step_count:
            self.episode.seek_step(0)
        self.pace.is_running = not self.pace.is_running
        self._host.redraw_all()

    def step_once(self) -> None:
        self.seek_relative(1)

    def seek_relative(self, offset: int) -> None:
        self.pace.is_running = False
        self._move_position(offset)

    def seek_turning_point(self, direction: int) -> None:
        offsets = [step - len(self.episode.history) for step in self.turning_steps]
        if candidates := [offset for offset in offsets if offset * direction > 0]:
            self.seek_relative(min(candidates, key=abs))

    def toggle_overlay(self, kind: OverlayKind) -> None:
        self.overlay_kind = None if kind == self.overlay_kind else kind
        self._update_overlay()

    def _move_position(self, offset: int) -> None:
        self.episode.seek_step(len(self.episode.history) + offset)
        self.pace.is_running &= len(self.episode.history) < self._step_count
        self._host.redraw_all(animate=True)

    def _annotate_episode(self, analysis: LevelAnalysis) -> MoveAnnotations | None:
        review = review_episode(analysis.model, analysis.solution, self.full_episode)
        return None if review is None else MoveAnnotations(analysis, review, self.full_episode)

    def _set_annotations(self, annotations: MoveAnnotations | None) -> None:
        if annotations is not None:
            self.annotations = annotations
            self.review = review = annotations.review
            if review.loop is not None and review.loop.cause is not None:
                self.sections = [ReviewSection.REGRET, ReviewSection.STEPS, ReviewSection.RETURN]
        if self._seeks_largest_term and not self.episode.history:
            self.episode.seek_step([*self.turning_steps, self._step_count][0])

    def _apply_analysis(self, analysis: LevelAnalysis) -> None:
        def show_annotations(annotations: MoveAnnotations | None) -> None:
            self._set_annotations(annotations)
            self._update_overlay()

        self._review_job.start(lambda _: self._annotate_episode(analysis), show_annotations)

    def _update_overlay(self) -> None:
        sources = OverlaySources(self.analyzer.build_value_overlay, self._build_visit_overlay)
        self.overlay = build_overlay(self.overlay_kind, sources)
        self._host.redraw_all()

    def _build_visit_overlay(self) -> Overlay:
        visit_counts = Counter((step.state, step.action) for step in self.full_episode.history)
        counts = Observations(visit_counts, episode_count=1).to_array(self.level.model)
        return build_count_overlay(counts, "episode visits")
