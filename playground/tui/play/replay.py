"""The screen that steps through a recorded episode, with its review."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from playground.controllers.overlays import OverlayKind
from playground.controllers.play.annotations import summarize_review
from playground.controllers.play.replay import ReplayController, RetryPoint
from playground.games.analysis.level_analysis import LevelAnalysis
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.render.text_layout import clip_player_name
from playground.tui.keys import ARROW_KEYS, VALUES
from playground.tui.lines import Line, Span, wrap_line
from playground.tui.navigation import PlayRoute
from playground.tui.pacer import Pacer
from playground.tui.play import common, panel
from playground.tui.play.help import REVIEW_HELP, build_help_topics
from playground.tui.play.review import format_legend, format_move, format_section
from playground.tui.saving import open_episode_form
from playground.tui.screen import BaseScreen
from playground.tui.widgets.key_bar import Hint
from playground.tui.widgets.panel import Panel
lazy from playground.tui.planning import PlanningScreen


class ReplayScreen(BaseScreen):
    DEFAULT_CSS = "ReplayScreen.reviewed .banner { height: 3; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(f"{ARROW_KEYS['left']},comma", "seek_relative(-1)", tooltip="One step back"),
        Binding(ARROW_KEYS["right"], "seek_relative(1)", tooltip="One step forward"),
        Binding(
            ARROW_KEYS["up"],
            "seek_turning_point(-1)",
            tooltip="The previous step with a large regret or TD error",
        ),
        Binding(
            ARROW_KEYS["down"],
            "seek_turning_point(1)",
            tooltip="The next step with a large regret or TD error",
        ),
        Binding("enter", "retry", "retry", tooltip="Retry: play on from just before this move"),
        Binding("tab", "rotate_sections", "table", tooltip="The next table of the review"),
        Binding("r,home", "seek_relative(-1_000_000_000)", "start", tooltip="Back to the start"),
        Binding("end", "seek_relative(1_000_000_000)", "end", tooltip="Forward to the end"),
        *common.EPISODE_BINDINGS,
    ]

    def __init__(
        self,
        level: Level,
        episode: Episode,
        player_names: str,
        analysis: LevelAnalysis | None = None,
        on_retry: Callable[[RetryPoint], None] | None = None,
    ) -> None:
        """Without `on_retry`, a retry opens a play screen of its own."""
        super().__init__()
        self._on_retry = on_retry
        self.controller = ReplayController(self, level, episode, player_names, analysis)
        self._pacer = Pacer(self, self.controller)
        self.action_pace = self._pacer.run_command

    def on_mount(self) -> None:
        self._pacer.start_timer()
        self.call_after_refresh(self.controller.start_jobs)

    def compose_body(self) -> ComposeResult:
        yield common.BoardRow(self.boards, self._format_side)
        yield Panel(self._format_banner, classes="banner")

    def draw_board(self, animate: bool) -> None:
        controller = self.controller
        self.set_class(controller.review is not None, "reviewed")
        scene, max_duration = controller.build_scene(), controller.pace.step_duration
        self.board.show_scene(scene, animate, max_duration, controller.overlay)

    def get_heading(self) -> tuple[str, list[Span]]:
        controller, level = self.controller, self.controller.level
        details: list[Span] = [(clip_player_name(controller.player_names, 20), "agent")]
        details.append(f"review of episode {controller.episode.number + 1:,}")
        return panel.format_heading(level, controller.episode, details, controller.overlay)

    def get_help_topics(self) -> list[tuple[str, str]]:
        level_topic, *topics = build_help_topics(self.controller.analyzer)
        return [("The review", REVIEW_HELP), *topics, level_topic]

    def get_hints(self) -> list[Hint]:
        hints = [Hint("←→", "step", "right")]
        if self.controller.turning_steps:
            hints.append(Hint("↑↓", "key steps", "down"))
        hints += self.get_usable_hints("retry", "rotate_sections")
        hints.append(self._pacer.get_hints()[0])
        return hints + self.get_usable_hints("zoom", VALUES.action, "save", "model")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "retry":
            return self.controller.retry_point is not None
        if action == "rotate_sections":
            return self.controller.review is not None
        is_supported = common.is_action_supported(self.controller.analyzer, action, parameters)
        return is_supported and super().check_action(action, parameters)

    def action_overlay(self, kind: str) -> None:
        self.controller.toggle_overlay(OverlayKind(kind))

    def action_retry(self) -> None:
        level, retry_point = self.controller.level, self.controller.retry_point
        if self._on_retry is not None and retry_point is not None:
            self._on_retry(retry_point)
        else:
            seed = self.controller.episode.seed
            self.open_route(PlayRoute(level, seed=seed, retry_point=retry_point))

    def action_model(self) -> None:
        common.open_model_screen(self, self.controller.analyzer, self.controller.episode, None)

    def action_planning(self) -> None:
        level, episode = self.controller.level, self.controller.episode
        self.app.push_screen(PlanningScreen(level, episode.state, None))

    def action_save(self) -> None:
        controller, level = self.controller, self.controller.level
        open_episode_form(self, level, controller.full_episode, controller.player_names)

    def _format_side(self, board_index: int, width: int, height: int) -> list[Line]:
        controller, level, episode = self.controller, self.controller.level, self.controller.episode
        lines = panel.format_step(level, episode, episode.state, width, shows_true_state=True)
        number, whole_episode = len(episode.history), controller.full_episode
        if (annotations := controller.annotations) is not None:
            lines += format_move(annotations, number, width)
            for index, section in enumerate(controller.sections):
                review = annotations.review
                rows = format_section(section, level, review, whole_episode, number, width)
                if index and len(lines) + len(rows) > height:
                    break
                lines += rows
        elif controller.analyzer.has_model:
            lines += panel.format_coach(controller.analyzer, episode, width, shows_hint=False)
        return lines + panel.format_history(level, episode, width, height - len(lines))

    def _format_banner(self, width: int, height: int) -> list[Line]:
        level, episode = self.controller.level, self.controller.full_episode
        annotations, line = self.controller.annotations, panel.format_ending(level, episode)
        if annotations is None:
            return wrap_line(line, width, height)
        review, summary = annotations.review, ""
        if hidden := level.world.hidden_information:
            summary = f"The review is against an agent that knows {hidden}, and so is only a bound."
        elif episode.is_over or review.loop is not None:
            line += panel.format_decision_rating(review) if episode.is_over else []
            subject = panel.get_subject(self.controller.player_names)
            summary = summarize_review(level, review, subject)
        return [format_legend(annotations), line, *wrap_line(summary, width, 1)]
