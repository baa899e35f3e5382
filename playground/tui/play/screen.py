"""The screen for playing and for watching."""

import time
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from playground.agents.player_config import PlayerConfig
from playground.controllers.overlays import OverlayKind
from playground.controllers.play.controller import PlayController
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.text import format_count
from playground.tui.keys import (
    ARROW_BY_KEY,
    EDIT,
    OPEN_BINDINGS,
    TRAIN,
    VALUES,
    WORST_CASE,
    OpenCommand,
)
from playground.tui.lines import Span
from playground.tui.navigation import EditRoute, PlayRoute, Route, TrainRoute
from playground.tui.pacer import Pacer
from playground.tui.play import common, debugger, status
from playground.tui.screen import BaseScreen
from playground.tui.widgets.board import BoardView
from playground.tui.widgets.key_bar import Hint
from playground.tui.widgets.notice import Notice
from playground.tui.widgets.panel import Panel
from playground.tui.widgets.task_panel import TaskPanel
lazy from playground.controllers.play.replay import RetryPoint
lazy from playground.tui.opening import Opener
lazy from playground.tui.planning import PlanningScreen
lazy from playground.tui.play.help import build_help_topics
lazy from playground.tui.play.replay import ReplayScreen
lazy from playground.tui.saving import open_episode_form
lazy from playground.tui.what_if import WhatIfScreen

KEY_REPEAT_TIMEOUT = 0.6  # seconds within which the same key counts as auto-repeat
POLL_INTERVAL = 0.25  # seconds between checks for saved files and printed output


class PlayScreen(BaseScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "restart_episode", "restart", tooltip="Start a new episode"),
        Binding(
            "tab", "switch_player", "take over", tooltip="Take the controls, or hand them back"
        ),
        Binding("y", "review", "review", tooltip="Review this episode, and retry a move"),
        Binding("n", "next_level", "next level", tooltip="Go on to the next level"),
        Binding("c", "toggle_coach", "coach", tooltip="The coach: a grade for each move"),
        Binding("i", "show_hint", "hint", tooltip="A hint: the optimal action in this state"),
        Binding("P", "toggle_preview", "preview", tooltip="Preview where each action can lead"),
        Binding("u", "undo_step", "undo", tooltip="Undo the last move"),
        Binding("f", "what_if", "what if", tooltip="What if: change gamma, slip or a reward"),
        TRAIN,
        EDIT,
        WORST_CASE,
        *debugger.DEBUG_BINDINGS,
        *OPEN_BINDINGS,
        *common.EPISODE_BINDINGS,
    ]

    def __init__(
        self,
        level: Level,
        player_config: PlayerConfig | None = None,
        seed: int | None = None,
        parent_route: type[TrainRoute | EditRoute] | None = None,
        retry_point: RetryPoint | None = None,
    ) -> None:
        config = player_config or PlayerConfig()
        super().__init__(max(len(config.policies), 1))
        self.controller = PlayController(self, level, config, seed)
        if retry_point is not None:
            self.controller.match.retry_episode(*retry_point)
        self._pacer, self._notice = Pacer(self, self.controller), Notice()
        self._task_panel = TaskPanel(lambda: self.controller.task_tracker)
        self.action_pace = self._pacer.run_command
        self._debugger_keys = debugger.DebuggerKeys(self, self.controller, self.open_review)
        self.action_debug = self._debugger_keys.run_command
        self._parent_route = parent_route
        self._held_key: tuple[str, float] | None = None  # and the time of its latest event

    def on_mount(self) -> None:
        self._pacer.start_timer()
        self.set_interval(POLL_INTERVAL, self._poll_changes)
        self.call_after_refresh(lambda: self.controller.analyzer.start_solver())

    def on_screen_resume(self) -> None:
        self.redraw_text()  # the task may have been completed on the training screen

    def on_unmount(self) -> None:
        self.controller.match.close()
        self.controller.search.cancel_searches()

    def _poll_changes(self) -> None:
        if self.is_active:
            self._notice.append_output(self.controller.poll_changes())

    # Drawing

    def compose_body(self) -> ComposeResult:
        yield self._task_panel
        yield common.BoardRow(self.boards, partial(status.format_side, self.controller))
        yield Panel(partial(status.format_banner, self.controller), classes="banner")
        yield self._notice

    def draw_board(self, animate: bool) -> None:
        controller = self.controller
        for index, session in enumerate(controller.match.sessions):
            max_duration = controller.pace.step_duration * (3 if session.episode.is_over else 1)
            scene, overlay = controller.build_scene(index), controller.get_overlay(index)
            self.boards[index].show_scene(scene, animate, max_duration, overlay)
        self._pacer.resume_timer()  # the change may have left a step pending

    def redraw_text(self) -> None:
        controller = self.controller
        controller.task_tracker.observe_session(controller.session, controller.analyzer.analysis)
        self._task_panel.update_visibility()
        self._notice.show_error(controller.error_message)
        super().redraw_text()

    def get_heading(self) -> tuple[str, list[Span]]:
        return status.format_heading(self.controller)

    def get_help_topics(self) -> list[tuple[str, str]]:
        topics = build_help_topics(self.controller.analyzer)
        if not self.controller.session.is_manual:
            topics.insert(1, ("Debugging", debugger.HELP))
        return topics

    def get_hints(self) -> list[Hint]:
        controller, look = self.controller, self.controller.level.look
        is_human_involved = controller.session.is_manual or controller.session.has_human_opponent
        if not is_human_involved or controller.match.error_message:
            hints = self._pacer.get_hints()
            if controller.match.error_message:
                hints[0] = self.get_hint("pace('pause')", "try again")
            hints[1:] = [
                hints[2] if controller.pace.is_running else Hint(",.", "step", "full_stop")
            ]
            actions = ["zoom", WORST_CASE.action, *self._debugger_keys.list_hint_actions()]
            actions += ["switch_player", "open('policy')", "review", "what_if"]
        elif controller.episode.is_over:
            hints = [Hint("enter", "again", "r")]
            actions = [
                "review",
                "next_level",
                "open('opponent')",
                "undo_step",
                VALUES.action,
                "save",
            ]
        else:
            hints = [Hint(*look.controls_hint)]
            if controller.preview.selected_action is not None:
                hints.append(Hint("enter", "play it", "enter"))
            if look.step_duration is not None:
                label = "by turns" if controller.pace.is_running else "real time"
                hints.append(self.get_hint("pace('pause')", label))
            if controller.config.policies and controller.session.is_manual:
                hints.append(self.get_hint("switch_player", "hand back"))
            actions = ["zoom", common.TRUE_STATE.action, "toggle_preview", "show_hint"]
            actions += [VALUES.action, "toggle_coach"]
            actions += ["restart_episode", "undo_step", "open('opponent')", "train", "edit"]
            actions += ["what_if", "model", "planning"]
        return hints + self.get_usable_hints(*actions)

    # Input

    def on_key(self, event: events.Key) -> None:
        controller, controls = self.controller, self.controller.level.look.controls
        key = ARROW_BY_KEY.get(event.key, event.key)
        if not (key in controls or key in ARROW_BY_KEY or key == "enter"):
            return
        event.prevent_default()
        held_key, held_time = self._held_key or ("", 0.0)
        is_held = event.key == held_key and time.monotonic() - held_time < KEY_REPEAT_TIMEOUT
        if not is_held:
            episode = controller.episode
            if key == "enter" and episode.is_over:
                controller.restart_episode()
            elif key == "enter" and controller.pointer is not None:
                controller.submit_action(controller.pointer, from_pointer=True)
            elif key == "enter" and controller.preview.selected_action is not None:
                controller.submit_action(controller.preview.selected_action)
            elif key in controls:
                controller.submit_action(controls[key])
            elif key in ARROW_BY_KEY:
                controller.move_pointer(key)
            # Auto-repeat of this key must not carry over into the next episode.
            is_held = controller.episode is not episode or (episode.is_over and key == "enter")
        self._held_key = (event.key, time.monotonic()) if is_held else None

    def on_board_view_pressed(self, event: BoardView.Pressed) -> None:
        board, controller = event.board, self.controller
        if board.scene is None:
            return
        if controller.match.awaits_restart or (
            controller.episode.is_over and controller.session.is_manual
        ):
            controller.restart_episode()
        elif self._debugger_keys.handle_click(event):
            return
        elif (action := board.scene.get_action_at(board.view, event.column, event.row)) is not None:
            controller.submit_action(action)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        controller, session = self.controller, self.controller.session
        has_model = controller.analyzer.has_model
        match action:
            case "pace" if session.is_manual:
                is_real_time = controller.level.look.step_duration is not None
                return is_real_time and parameters[0] not in ("step", "max_speed")
            case "debug":
                return self._debugger_keys.is_supported(parameters[0])
            case "overlay" if not has_model:
                return parameters[0] == OverlayKind.VALUES and controller.overlays.is_available
            case "switch_player":
                return not controller.is_side_by_side and (has_model or session.policy is not None)
            case "toggle_coach" | "what_if":
                return has_model
            case "undo_step":
                return (has_model or controller.level.world.is_rewindable) and session.is_manual
            case "show_hint" if controller.search.gives_hints:
                return session.is_manual or session.has_human_opponent
            case "show_hint" | "toggle_preview":
                return has_model and session.is_manual
            case "open" if parameters == ("opponent",):
                return controller.level.opponent_name is not None
            case "watch_worst_case":
                level = controller.level
                is_replaceable = level.opponent_name not in (None, "worst-case")
                return is_replaceable and level.world.is_tabular and not session.is_manual
            case "next_level":
                return controller.next_level_id is not None
        is_supported = common.is_action_supported(controller.analyzer, action, parameters)
        return is_supported and super().check_action(action, parameters)

    def action_overlay(self, kind: str) -> None:
        self.controller.toggle_overlay(OverlayKind(kind))

    def action_next_level(self) -> None:
        with self.report_errors():
            level_id, errors = self.controller.task_tracker.find_valid_successor()
            self.controller.open_level(level_id)
            if errors:
                self.show_error(errors[0].copy(f"Skipped {format_count(len(errors), 'level')}. "))

    def action_open(self, command: OpenCommand) -> None:
        level, config = self.controller.match.base_level, self.controller.config
        is_replaceable = self is not self.app.root_screen and self._parent_route is None
        Opener(self, level, config, is_replaceable, seed=self.controller.seed).run_command(command)

    def action_save(self) -> None:
        episode, player_names = self.controller.get_latest_episode()
        sessions = self.controller.match.sessions
        captions = [f"played by {session.player_names}" for session in sessions]
        open_episode_form(self, self.controller.level, episode, player_names, captions)

    # Other screens. Each shows optimal values, so it counts as assistance.

    def action_model(self) -> None:
        controller = self.controller
        if controller.analyzer.analysis is not None:
            controller.mark_assisted()
        policy_table = controller.session.player.build_table()
        common.open_model_screen(self, controller.analyzer, controller.episode, policy_table)

    def action_planning(self) -> None:
        controller = self.controller
        controller.mark_assisted()
        state, policy_table = controller.episode.state, controller.session.player.build_table()
        self.app.push_screen(PlanningScreen(controller.level, state, policy_table))

    def action_review(self) -> None:
        controller = self.controller
        episode, player_names = controller.get_latest_episode()
        if episode.history:
            controller.mark_assisted()
            self.open_review(episode, player_names)
        else:
            self.show_notification("There is nothing to review yet. Make a move first.")

    def open_review(self, episode: Episode, player_names: str) -> None:
        def retry_episode(retry_point: RetryPoint) -> None:
            with self.report_errors():
                controller.retry_from(*retry_point)
                # `pop_until_active` defers its pops, so a queued key could pop one screen too many.
                while not self.is_active:  # the list of episodes may be open too
                    self.app.screen.dismiss()

        controller = self.controller
        on_retry = None if controller.is_side_by_side else retry_episode
        level, analysis = controller.level, controller.analyzer.analysis
        self.app.push_screen(ReplayScreen(level, episode, player_names, analysis, on_retry))

    def action_what_if(self) -> None:
        def apply_result(changed_level: Level | None) -> None:
            if changed_level is not None:
                with self.report_errors():
                    controller.apply_parameters(changed_level)

        controller = self.controller
        controller.mark_assisted()
        self.app.push_screen(WhatIfScreen(controller.level, controller.episode.state), apply_result)

    def action_train(self) -> None:
        controller, config = self.controller, self.controller.config
        has_fixed_opponent = controller.level.opponent_name != "worst-case"
        is_kept = has_fixed_opponent and not controller.session.has_human_opponent
        opponent = config.opponent if is_kept else None
        train_config = PlayerConfig((), opponent, config.policy_options)
        level = controller.match.base_level
        self._open_or_return(TrainRoute(level, None, train_config, controller.seed))

    def action_watch_worst_case(self) -> None:
        match = self.controller.match
        config = self.controller.config.with_worst_case_opponent(match.sessions)
        with self.report_errors():
            self.open_route(PlayRoute(match.base_level, config, self.controller.seed))

    def action_edit(self) -> None:
        self._open_or_return(EditRoute(self.controller.match.base_level))

    def _open_or_return(self, route: Route) -> None:
        if type(route) is self._parent_route:
            self.close_screen()
        else:
            self.controller.mark_assisted()
            self.open_route(route)
