"""The inspector's layout and keys. It closes with the state to start an episode in, if any."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from playground.controllers.inspector import InspectedPolicy, InspectorController, InspectorTab
from playground.controllers.play.debugger import Debugger
from playground.errors import InputError
from playground.games.analysis.level_analysis import LevelAnalysis
from playground.render.text_layout import clip_player_name
from playground.tui import saving
from playground.tui.dialogs import Field, Form
from playground.tui.inspector import panel
from playground.tui.keys import ARROW_BINDINGS, SAVE_BOARD, format_overlay_title
from playground.tui.lines import Line, Span, find_span_at, format_tabs
from playground.tui.screen import BaseScreen
from playground.tui.widgets.board import BoardView
from playground.tui.widgets.key_bar import Hint
from playground.tui.widgets.panel import Panel

TABS = tuple(InspectorTab)
HELP = """\
Diagnosis: the states where the agent is suboptimal, and a likely cause if the evidence supports \
one. State: its action beside the optimal one, with their values and outcomes.
π: the probability of each action. For code, it is the frequency observed so far.
V^π and Q^π: the exact expected return of this agent, from a state and after an action. V* and Q* \
are those of an optimal policy, and "own Q" is the agent's own estimate of Q.
Regret: V*(s) − Q*(s, a), averaged over the agent's actions. It is what one visit costs.
Visits: the mean number of steps per episode that the agent takes from the state.
★ marks an optimal action, and ! a suboptimal one that the agent takes.
Outcomes: the probability p, the reward r and the next state s′."""


class InspectorScreen(BaseScreen[int]):
    DEFAULT_CSS = """
    InspectorScreen #tabs { height: 1; padding: 0 1; }
    InspectorScreen .side { width: 44%; min-width: 45; max-width: 68; }
    """
    HELP_TOPIC = "The inspector", HELP
    BINDINGS: ClassVar[list[BindingType]] = [
        *ARROW_BINDINGS,
        Binding("enter", "start_here", "start here", tooltip="Start an episode in this state"),
        Binding("tab,shift+tab", "next_tab", "view", tooltip="The diagnosis, or this state"),
        Binding("D", "tab('Diagnosis')", show=False),
        Binding("I", "tab('State')", show=False),
        Binding("B", "breakpoint", "break", tooltip="Set or clear a breakpoint in this state"),
        Binding("V", "select_next_source", "source", tooltip="The overlay's next source"),
        Binding("n", "select_next_policy", "next policy", tooltip="Inspect the next policy"),
        Binding("right_square_bracket", "move_action(1)", tooltip="The next action"),
        Binding("left_square_bracket", "move_action(-1)", tooltip="The previous action"),
        Binding("full_stop", "follow_action", "follow", tooltip="The most probable next state"),
        Binding("comma", "retrace_action", tooltip="Back to the state before that"),
        Binding("equals_sign", "type_state", "go to", tooltip="Type a state's number"),
        SAVE_BOARD,
    ]

    def __init__(
        self,
        analysis: LevelAnalysis,
        policies: Sequence[InspectedPolicy],
        debugger: Debugger,
        state: int,
        tab: InspectorTab,
    ) -> None:
        super().__init__()
        self.controller = InspectorController(self, analysis, policies, state, tab)
        self._debugger = debugger
        self._tabs = Panel(lambda *_: [format_tabs(TABS, self._tab_index)], id="tabs")
        self._side = Panel(self._format_side, classes="side")
        self._states_by_line: dict[int, int] = {}

    def on_mount(self) -> None:
        self.controller.start_analysis()

    def compose_body(self) -> ComposeResult:
        yield self._tabs
        yield Horizontal(self.board, self._side)

    def draw_board(self, animate: bool) -> None:
        scene = self.controller.build_scene()
        self._debugger.mark_breakpoints(scene, self.controller.level)
        self.board.show_scene(scene, overlay=self.controller.overlay)

    def get_heading(self) -> tuple[str, list[Span]]:
        controller = self.controller
        name = (clip_player_name(controller.policy.name, 24), "agent")
        return controller.level.name, [name, *format_overlay_title(controller.overlay)]

    def action_save(self) -> None:
        saving.open_board_form(
            self, self.controller.level, [f"policy {self.controller.policy.name}"]
        )

    def get_hints(self) -> list[Hint]:
        if self.controller.tab is InspectorTab.DIAGNOSIS:
            hints = [Hint("↑↓", "state", "down"), self.get_hint("next_tab", "inspect")]
        else:
            hints = [Hint("←↓→↑", "select"), self.get_hint("next_tab", "diagnosis")]
        actions = ("start_here", "select_next_policy", "select_next_source", "breakpoint")
        return hints + self.get_usable_hints(*actions, "follow_action", "type_state", "zoom")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "select_next_policy":
            return len(self.controller.policies) > 1
        return super().check_action(action, parameters)

    def action_arrow(self, arrow: str) -> None:
        self.controller.move_selection(arrow)

    def action_tab(self, name: str) -> None:
        self.controller.select_tab(InspectorTab(name))

    def action_next_tab(self) -> None:
        self.controller.select_tab(TABS[1 - self._tab_index])

    def action_start_here(self) -> None:
        with self.report_errors():
            self.controller.level.with_start_state(self.controller.state)  # refuses a terminal one
            self.close_screen(self.controller.state)

    def action_breakpoint(self) -> None:
        self._debugger.toggle_breakpoint(f"state={self.controller.state}")
        self.redraw_all()

    def action_type_state(self) -> None:
        def select_state(values: dict[str, str]) -> None:
            if not (text := values["state"].strip()).isdecimal() or len(text) > 15:
                raise InputError("Give a state's number, such as 0.")
            self.controller.select_state(int(text))
            self.controller.select_tab(InspectorTab.STATE)

        field = Field("state", "", f"From 0 to {self.controller.model.state_count - 1}.")
        self.app.push_screen(Form("Go to a state", [field], select_state))

    def on_board_view_pressed(self, event: BoardView.Pressed) -> None:
        if (scene := self.board.scene) is None:
            return
        position, controller = (self.board.view, event.column, event.row), self.controller
        if (state := scene.get_state_at(*position)) is None:
            if (action := scene.get_action_at(*position)) is not None:
                controller.select_action(action)
        elif controller.model.exists[state]:
            controller.select_state(state)
            controller.select_tab(InspectorTab.STATE)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._tabs:
            if (index := find_span_at(format_tabs(TABS, 0), event.x - 1)) is not None:
                self.controller.select_tab(TABS[index])
        elif (offset := event.get_content_offset(self._side)) and offset.y in self._states_by_line:
            self.controller.select_state(self._states_by_line[offset.y])

    @property
    def _tab_index(self) -> int:
        return TABS.index(self.controller.tab)

    def _format_side(self, width: int, height: int) -> list[Line]:
        controller, self._states_by_line = self.controller, {}
        if controller.tab is InspectorTab.STATE:
            has_breakpoint = ("state=", (controller.state,)) in self._debugger.breakpoints
            return panel.format_state(controller, has_breakpoint, width, height)
        lines, self._states_by_line = panel.format_diagnosis(controller, width, height)
        return lines
