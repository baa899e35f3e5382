"""The training screen: the board, the latest update, and the plots."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from playground.agents.learning.params import PARAMS, format_params
from playground.agents.learning.registry import get_declared_settings
from playground.agents.learning.settings import Settings, serialize_settings
from playground.agents.player_config import PlayerConfig
from playground.agents.policies.worst_case import WORST_CASE
from playground.controllers.overlays import OverlayKind
from playground.controllers.task_tracker import TaskTracker
from playground.controllers.training.controller import TrainingController
from playground.controllers.training.monitor import PlotData
from playground.controllers.training.overlay_title import format_overlay_title
from playground.controllers.training.plots import collect_curves, get_plot_page
from playground.games.level import Level
from playground.mdp.policy import Pending
from playground.render.text_layout import clip_text
from playground.tui import keys
from playground.tui.dialogs import Field, Form
from playground.tui.lines import Line, Span
from playground.tui.navigation import PlayRoute, TrainRoute
from playground.tui.pacer import PACE_BINDINGS, PaceCommand, Pacer
from playground.tui.screen import BaseScreen
from playground.tui.train import panel
from playground.tui.train.help_topics import HELP_TOPICS_BY_KIND
from playground.tui.train.plots import RunsPlot
from playground.tui.widgets.key_bar import Hint
from playground.tui.widgets.notice import Notice
from playground.tui.widgets.panel import Panel
from playground.tui.widgets.plot import REPLOT_INTERVAL
from playground.tui.widgets.task_panel import TaskPanel
lazy from playground.controllers.picker import kinds
lazy from playground.tui.picker import Picker
lazy from playground.tui.train.saving import open_agent_form

SIDE_WIDTHS = 44, 38, 32
MIN_PLOT_WIDTH, MAX_PLOT_COUNT = 30, 5
FIELD_ORDER = (
    "learner",
    "alpha",
    "epsilon",
    "temperature",
    "planning",
    "trace_decay",
    "initial_q",
)


class TrainScreen(BaseScreen):
    DEFAULT_CSS = """
    TrainScreen .top { height: 1fr; }
    TrainScreen .plots { height: 32%; min-height: 8; max-height: 16; }
    TrainScreen .plots > Vertical { padding-right: 1; }
    TrainScreen .plots Panel, TrainScreen .banner { height: 1; padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        keys.WATCH,
        Binding("enter", "challenge", "play it", tooltip="Play against the current agent"),
        keys.WORST_CASE,
        keys.OPPONENT,
        Binding("f", "settings", "settings", tooltip="Settings: the learner and hyperparameters"),
        Binding("c", "errors", "coach", tooltip="The coach: errors against Q*, suboptimal actions"),
        *keys.OVERLAY_BINDINGS,
        Binding("tab", "next_plots", "plots", tooltip="Show the plots that do not fit"),
        Binding(
            "ctrl+s", "save", "save", tooltip="Save the agent, a picture with the plots, or a GIF"
        ),
        Binding("n", "finish_episode", "next episode", tooltip="Run to the end of the episode"),
        Binding(
            "r", "start_run", "restart", tooltip="Start a new run. This one stays on the plots"
        ),
        *PACE_BINDINGS,
    ]

    def __init__(
        self,
        level: Level,
        resume_path: Path | None = None,
        settings: Settings | None = None,
        player_config: PlayerConfig | None = None,
        output_path: Path | None = None,
        overwrite: bool = False,
        seed: int | None = None,
    ) -> None:
        """`seed` applies if there are no `settings`."""
        super().__init__()
        self.level = level
        self.controller = TrainingController(
            self, level, resume_path, settings, player_config, output_path, overwrite, seed
        )
        self.pacer, self.notice = Pacer(self, self.controller), Notice()
        self.task_tracker = TaskTracker(self, level)
        self._task_panel = TaskPanel(lambda: self.task_tracker, is_training=True)
        self.side_panel = Panel(self._format_side_panel, classes="side")
        self.plots = [RunsPlot() for _ in range(MAX_PLOT_COUNT)]
        self._plot_titles = [
            Panel(partial(self._format_plot_title, index)) for index in range(MAX_PLOT_COUNT)
        ]
        self._plot_boxes = list(map(Vertical, self._plot_titles, self.plots, strict=True))
        for box in self._plot_boxes[2:]:
            box.display = False
        self._plot_page = 0
        self._next_plot_index = 0  # they are drawn one at a time, for a lower key latency
        self._layout_key: object = None  # the inputs of the side panel's width

    def compose_body(self) -> ComposeResult:
        if (task := self.task_tracker.task) is not None and task.is_for_learner:
            yield self._task_panel
        yield Horizontal(self.board, self.side_panel, classes="top")
        yield Horizontal(*self._plot_boxes, classes="plots")
        yield from (Panel(self._format_banner, classes="banner"), self.notice)

    def on_mount(self) -> None:
        self.set_interval(REPLOT_INTERVAL, self._draw_next_plot)
        self.call_after_refresh(self.controller.start_run)
        self.controller.show_warnings()
        self.pacer.start_timer()

    def on_unmount(self) -> None:
        self.controller.close()
        if not self.app.is_running:
            self.app.exit_messages += self.controller.save_messages

    def on_resize(self) -> None:
        self.call_after_refresh(self._resize_side_panel)

    # Drawing

    def draw_board(self, animate: bool) -> None:
        snapshot = self.controller.snapshot
        overlay = snapshot and snapshot.overlay
        if snapshot is not None and (step := snapshot.latest_step) is not None:
            look = self.controller.displayed_level.look
            scene = snapshot.scene or look.scene(step.next_state, step, overlay)
            self.board.show_scene(scene, animate, self.controller.pace.step_duration, overlay)
        else:
            with suppress(Pending):
                self.board.show_scene(self.level.build_initial_scene(overlay), overlay=overlay)
        self._resize_side_panel()

    def redraw_text(self) -> None:
        snapshot = self.controller.snapshot
        if snapshot and snapshot.greedy_values and self.controller.player_config.opponent is None:
            self.task_tracker.observe_greedy_value(snapshot.greedy_values[-1][1])
            self._task_panel.update_visibility()
        self.notice.append_output(self.controller.monitor.read_output())
        self.notice.show_error(self.controller.error)
        super().redraw_text()

    def get_heading(self) -> tuple[str, list[Span]]:
        controller = self.controller
        details: list[Span] = [f"seed {controller.settings.seed}"]
        if controller.is_self_play:
            side = controller.snapshot and controller.snapshot.side
            details.append(f"self-play as {side}" if side else "self-play")
        elif (opponent := controller.player_config.opponent) is not None:
            details.append(f"against {clip_text(str(opponent), 24)}")
        else:
            details += self.level.look.list_title_settings()
        title = format_overlay_title(controller.overlay_kind, controller.snapshot)
        if title and controller.overlay_kind != OverlayKind.VALUES:
            details.append((title, "good"))
        if (snapshot := controller.snapshot) is not None:
            status = "finished" if controller.is_finished else controller.pace.describe_speed()
            details.append((clip_text(snapshot.title, 24), "agent"))
            details.append("stopped" if controller.error else status)
            details.append((f"step {snapshot.step_count:,}", "strong"))
        return self.level.name, details

    def get_hints(self) -> list[Hint]:
        if self.controller.error is not None:
            return self.get_usable_hints("start_run", "settings")
        hints = self.get_usable_hints("zoom", "challenge", "watch", "settings", "next_plots")
        hints += self.get_usable_hints("errors", "save")
        hints += self.get_usable_hints(keys.WORST_CASE.action, keys.OPPONENT.action)
        if self.controller.is_finished:
            return [self.get_hint("pace('pause')", "train on"), self.get_hint("start_run"), *hints]
        pause, step, speed = self.pacer.get_hints()
        label = "slow" if self.controller.pace.is_max_speed else None
        max_speed = self.get_hint("pace('max_speed')", label)
        pace_hints = [pause, max_speed if self.controller.pace.is_running else step]
        other_hint = step if self.controller.pace.is_running else max_speed
        return [*pace_hints, *hints, other_hint, speed, self.get_hint("finish_episode")]

    def get_help_topics(self) -> list[tuple[str, str]]:
        topics = HELP_TOPICS_BY_KIND.get(self.controller.learner_kind or "", panel.HELP_TOPICS)
        if self.controller.is_self_play:
            topics = panel.SELF_PLAY_TOPIC, *topics
        return [*topics, ("The rules", self.level.look.rules)]

    def _format_side_panel(self, width: int, height: int) -> list[Line]:
        snapshot, level = self.controller.snapshot, self.controller.displayed_level
        return panel.format_side_panel(level, snapshot, width, height) if snapshot else []

    def _format_banner(self, width: int, height: int) -> list[Line]:
        return [panel.format_banner(self.controller)]

    def _list_visible_plots(self) -> Sequence[PlotData]:
        plots = self.controller.snapshot.plots if self.controller.snapshot else ()
        page_size = min(max(self.size.width // MIN_PLOT_WIDTH, 2), MAX_PLOT_COUNT)
        return get_plot_page(plots, self._plot_page, page_size)

    def _draw_next_plot(self) -> None:
        if not (self.is_active and (snapshot := self.controller.snapshot)):
            return
        visible_plots = self._list_visible_plots()
        for index, box in enumerate(self._plot_boxes):
            box.display = index < len(visible_plots)
        index = self._next_plot_index % len(visible_plots)
        self._next_plot_index, current = index + 1, visible_plots[index]
        curves = collect_curves({**self.controller.previous_runs, 0: snapshot}, current.title)
        self.plots[index].show_runs(curves, current.best_value)

    def _format_plot_title(self, index: int, width: int, height: int) -> list[Line]:
        lines: list[Line] = []
        for plot in self._list_visible_plots()[index : index + 1]:
            latest = f" {plot.points[-1][1]:.3g}" if plot.shows_latest else ""
            axes = f" vs. {plot.unit} (log scale)", f" vs. {plot.unit}"
            axes = axes if plot.points else (": no data yet", "")
            axis = next((text for text in axes if len(plot.title + latest + text) <= width), "")
            lines.append([(plot.title, "strong"), (latest, "agent"), (axis, "dim")])
        return lines

    def _resize_side_panel(self) -> None:
        """Use the largest width at which the whole board is still visible."""
        scene, view, snapshot = self.board.scene, self.board.view, self.controller.snapshot
        layout_key = self.size, snapshot is not None and snapshot.overlay is not None
        if scene is not None and view.rows and layout_key != self._layout_key:
            self._layout_key, view = layout_key, replace(view, is_zoomed_out=False)
            views = {width: replace(view, columns=self.size.width - width) for width in SIDE_WIDTHS}
            widths = (width for width in SIDE_WIDTHS if scene.fits_view(views[width]))
            self.side_panel.styles.min_width = next(widths, SIDE_WIDTHS[1])

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "next_plots":
            snapshot = self.controller.snapshot
            return snapshot is not None and len(snapshot.plots) > len(self._list_visible_plots())
        if action == "errors":
            has_optimum = self.controller.has_model and not self.controller.is_self_play
            return has_optimum and not self.level.world.hidden_information
        if action in ("challenge", "open"):
            return self.controller.has_opponent
        if action == "watch_worst_case":
            return self.controller.has_opponent and self.level.world.is_tabular
        return super().check_action(action, parameters)

    def action_pace(self, command: PaceCommand) -> None:
        self.pacer.run_command(command)

    def action_overlay(self, kind: str) -> None:
        self.controller.toggle_overlay(OverlayKind(kind))

    def action_next_plots(self) -> None:
        self._plot_page += 1
        for plot in self.plots:  # the timer redraws them, since that would delay this key
            plot.clear_if_changed(None)
        self.redraw_text()

    def action_errors(self) -> None:
        shows_errors = self.controller.overlay_kind == OverlayKind.ERRORS
        self.controller.toggle_overlay(OverlayKind.VALUES if shows_errors else OverlayKind.ERRORS)

    def action_settings(self) -> None:
        snapshot, values = self.controller.snapshot, serialize_settings(self.controller.settings)
        effective_values = serialize_settings(snapshot.settings) if snapshot else {}
        settings, fields = get_declared_settings(), []
        for name in dict.fromkeys([*FIELD_ORDER, *settings]):
            hint = settings[name].help
            hint += " A change starts a new run." if settings[name].starts_new_run else ""
            if name == PARAMS.name:
                values[name] = format_params(self.controller.settings.params)
                current = format_params(snapshot.settings.params) if snapshot else ""
                hint = "NAME=VALUE, with spaces between several. A change starts a new run."
                hint += f" This run has {current}." if current else ""
            elif name in effective_values and name not in values:
                hint += f" The default is {effective_values[name]}."
            placeholder = "" if name == PARAMS.name else str(effective_values.get(name, ""))
            fields.append(Field(name, str(values.get(name, "")), hint, placeholder))
        self.app.push_screen(Form("Settings", fields, self.controller.change_settings))

    def action_watch(self, opponent: str | None = None) -> None:
        with self.report_errors():
            if player_config := self.controller.create_player_config(opponent):
                seed = self.controller.settings.seed
                self.open_route(PlayRoute(self.level, player_config, seed, TrainRoute))

    def action_challenge(self) -> None:
        self.action_watch("human")

    def action_watch_worst_case(self) -> None:
        self.action_watch(WORST_CASE)

    def action_open(self, command: keys.OpenCommand) -> None:
        picker = Picker(kinds.TRAINING_OPPONENT, self.level, self.controller.change_opponent)
        self.app.push_screen(picker)

    def action_save(self) -> None:
        open_agent_form(self, self.controller, self._list_visible_plots())

    def action_back(self) -> None:
        self.controller.autosave_agent()  # before the home screen lists the agents
        super().action_back()
