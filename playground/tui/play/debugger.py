"""The debugger's keys, clicks and banner on the play screen."""

from collections.abc import Callable
from typing import Literal

from textual.binding import Binding

from playground.controllers.play.controller import PlayController
from playground.mdp.episode import Episode
from playground.tui.lines import Line, Span, wrap_line
from playground.tui.play import panel
from playground.tui.screen import BaseScreen
from playground.tui.widgets.board import BoardView
lazy from playground.controllers import debug_targets
lazy from playground.controllers.inspector import InspectorTab
lazy from playground.experiments.debugging.breakpoints import SYNTAX
lazy from playground.mdp.coaching import grade
lazy from playground.tui.dialogs import Field, Form
lazy from playground.tui.inspector.screen import InspectorScreen
lazy from playground.tui.play.episodes import EpisodeListScreen

type DebugCommand = Literal[
    "diagnose", "inspect", "breakpoints", "episodes", "last_loss", "source", "back"
]


def _bind_command(key: str, command: DebugCommand, label: str, tooltip: str) -> Binding:
    return Binding(key, f"debug('{command}')", label, tooltip=tooltip)


DIAGNOSE = _bind_command("D", "diagnose", "diagnose", "Diagnose the agent: why it is suboptimal")
INSPECT = _bind_command("I", "inspect", "inspect", "Inspect any state, or start an episode there")
BREAKPOINTS = _bind_command("B", "breakpoints", "break", "Breakpoints: run until a condition holds")
EPISODES = _bind_command("E", "episodes", "episodes", "List the past episodes, and open one")
LAST_LOSS = _bind_command("L", "last_loss", "last loss", "Replay the last loss")
SOURCE = _bind_command("V", "source", "source", "The overlay's source: agent, optimal or regret")
STEP_BACK = _bind_command("comma", "back", "back a step", "One step back")
DEBUG_BINDINGS = [DIAGNOSE, INSPECT, BREAKPOINTS, EPISODES, LAST_LOSS, SOURCE, STEP_BACK]
HELP = """\
Overlays show the agent: V^π is its exact value, and ! marks a suboptimal action. V changes the \
source to the optimum, to the regret per visit, V*(s) − Q*(s, a), and to that times the visits \
per episode. For code, they show what has been observed so far.
A click on a cell sets or clears a breakpoint there, and a right click inspects it.
After stepping back, stepping forward repeats the same steps, and Tab takes over from there."""


class DebuggerKeys:
    """A screen binds `DEBUG_BINDINGS`, and uses `run_command` as its `action_debug`."""

    def __init__(
        self,
        screen: BaseScreen,
        controller: PlayController,
        open_episode: Callable[[Episode, str], None],
    ) -> None:
        self._screen, self._controller, self._open_episode = screen, controller, open_episode
        self._debugger = controller.debugger

    def is_supported(self, command: object) -> bool:
        if self._controller.session.is_manual:
            return False
        return self._controller.analyzer.has_model or command not in (
            "diagnose",
            "inspect",
            "source",
        )

    def list_hint_actions(self) -> list[str]:
        """Return the actions for the key bar, the most useful first."""
        controller, pace = self._controller, self._controller.pace
        has_overlay = controller.overlays.kind is not None
        overlay_action = SOURCE.action if has_overlay else "overlay('values')"
        actions = [DIAGNOSE.action, overlay_action]
        if pace.is_running:
            actions += ["pace('max_speed')", LAST_LOSS.action, BREAKPOINTS.action, INSPECT.action]
        else:
            has_loss = (
                controller.session.statistics.result_counts["loss"] and not self._debugger.hit
            )
            actions += [INSPECT.action, LAST_LOSS.action][:: -1 if has_loss else 1]
            actions.append(BREAKPOINTS.action)
        result_counts = controller.session.statistics.result_counts
        if not (result_counts["loss"] or result_counts["timeout"]):
            actions.remove(LAST_LOSS.action)
        return [*actions, EPISODES.action]

    def run_command(self, command: DebugCommand) -> None:
        match command:
            case "back":
                self._controller.step_back()
            case "source":
                self._controller.overlays.select_next_source()
                self._screen.redraw_all()
            case "diagnose":
                self._open_inspector(InspectorTab.DIAGNOSIS)
            case "inspect":
                self._open_inspector(InspectorTab.STATE)
            case "breakpoints":
                self._open_breakpoint_form()
            case "episodes":
                self._open_episode_list()
            case "last_loss":
                self._open_last_loss()

    def handle_click(self, event: BoardView.Pressed) -> bool:
        """Return False if the click is on no state, or is a human's move."""
        controller, index = self._controller, self._screen.boards.index(event.board)
        if controller.session.is_manual:
            return False
        position = event.board.view, event.column, event.row
        state, condition = debug_targets.find_click_target(controller, index, *position)
        if event.is_secondary and state is not None:
            if controller.level.model.exists[state]:
                self._open_inspector(InspectorTab.STATE, index, state)
            return True
        if condition is not None:
            with self._screen.report_errors():
                self._debugger.toggle_breakpoint(condition)
            self._screen.redraw_all()
        return condition is not None

    def _open_inspector(
        self, tab: InspectorTab, session_index: int = 0, state: int | None = None
    ) -> None:
        controller, analysis = self._controller, self._controller.analyzer.analysis
        if analysis is None:
            status = controller.analyzer.solver_status
            self._screen.show_notification(f"The inspector needs the optimal values: {status}.")
            return
        policies = debug_targets.list_inspected_policies(
            controller, analysis.solution, session_index
        )
        if state is None:
            state = debug_targets.get_inspected_state(controller, session_index)
        screen = InspectorScreen(analysis, policies, self._debugger, state, tab)
        self._screen.app.push_screen(screen, self._start_episode)

    def _start_episode(self, state: int | None) -> None:
        if state is not None:
            self._controller.pace.is_running = False
            self._controller.restart_episode(state)
        self._screen.redraw_all()

    def _open_breakpoint_form(self) -> None:
        def apply_conditions(values: dict[str, str]) -> None:
            self._debugger.run_to_conditions(values["break on"])
            self._screen.redraw_all()

        text = " ".join(map(str, self._debugger.breakpoints))
        hint = f"Any of {SYNTAX}, with spaces between them. Enter runs to the first that holds."
        form = Form("Breakpoints", [Field("break on", text, hint)], apply_conditions)
        self._screen.app.push_screen(form)

    def _open_episode_list(self) -> None:
        if entries := self._debugger.list_episodes():
            level, count = self._controller.level, self._debugger.finished_count
            self._screen.app.push_screen(
                EpisodeListScreen(level, entries, count, self._open_episode)
            )
        else:
            self._screen.show_notification("No episode has finished yet. > runs at maximum speed.")

    def _open_last_loss(self) -> None:
        if entry := self._debugger.find_last_loss():
            self._open_episode(entry.episode, entry.player_names)
        else:
            self._screen.show_notification("There has been no loss yet. B can run until the first.")


def format_banner(controller: PlayController, width: int) -> list[Line]:
    """Return no lines except at a breakpoint or an earlier step."""
    debugger, match = controller.debugger, controller.match
    if (hit := debugger.hit) is not None:
        level, episode = hit.session.level, hit.session.displayed_episode
        line: list[Span] = [(f"Breakpoint: {', '.join(map(str, hit.breakpoints))}", "bad strong")]
        line += [f"  {hit.session.player.name}," * controller.is_side_by_side]
        line += [f" in episode {episode.number + 1:,}. ", ("Space continues.", "dim")]
        detail: list[Span] = []
        if episode.history and (analysis := controller.analyzer.analysis) is not None:
            state, action = episode.history[-1][:2]
            verdict = grade(analysis.solution, state, action).verdict(level.actions)
            detail.append(f"{level.actions[action].capitalize()} in state {state}: {verdict}.  ")
        detail += panel.format_ending(level, episode)[: int(episode.is_over)]
        return [*wrap_line(line, width, 1), *wrap_line(detail, width, 1)]
    if match.is_rewound:
        step_count = max(session.episode.step_count for session in match.sessions)
        text = f"Step {match.displayed_step_count:,} of the {step_count:,} made so far. "
        return wrap_line([(text, "warning"), ("Stepping forward repeats them.", "dim")], width, 2)
    return []
