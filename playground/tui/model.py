"""The screen that shows a model: outcomes and the Bellman equation, matrices, and sizes."""

from typing import ClassVar

import numpy as np
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from playground.controllers.model import ModelController, ModelTab
from playground.games.analysis.level_analysis import LevelAnalysis
from playground.mdp import inspection
from playground.mdp.arrays import Floats
from playground.mdp.episode import Episode
from playground.render.directions import get_arrow_offset
from playground.render.overlay import format_to_width
from playground.render.text_layout import get_visible_range, pad_text
from playground.text import (
    format_count,
    format_number,
    format_percent,
    format_power_of_ten,
    format_signed,
)
from playground.tui import saving
from playground.tui.keys import ARROW_BINDINGS, SAVE_BOARD
from playground.tui.lines import (
    Line,
    Span,
    find_span_at,
    format_labelled,
    format_rule,
    format_tabs,
    get_cursor_style,
    get_sign_role,
    justify_ends,
    wrap_line,
)
from playground.tui.screen import BaseScreen
from playground.tui.widgets.key_bar import Hint
from playground.tui.widgets.panel import Panel

TABS = tuple(ModelTab)
HELP = """\
The model is p(s′, r | s, a): for each state and action, the probability of each next state and \
reward.
Bellman: each outcome of the selected state and action, and the Bellman equation with the level's \
numbers in it. Q*(s, a) = Σ p × (r + γ V*(s′)), and V*(s) is the largest Q*(s, a).
Matrix: one action's transition matrix. Row s and column s′ hold the probability of a transition \
from s to s′, so each row sums to 1.
Chain: once a policy selects the actions, only random transitions are left, and the process is a \
Markov chain. This is its matrix, for the policy that you were watching or else the optimal one.
Sizes: the size of the search space, and the probability of this history, given its actions."""


class ModelScreen(BaseScreen):
    DEFAULT_CSS = """
    ModelScreen #tabs { height: 1; padding: 0 1; }
    ModelScreen .side { width: 55%; max-width: 64; }
    ModelScreen.wide .side { width: 1fr; max-width: 100%; }
    ModelScreen.wide BoardView { display: none; }
    """
    HELP_TOPIC = "The model", HELP
    BINDINGS: ClassVar[list[BindingType]] = [
        *ARROW_BINDINGS,
        Binding("tab", "tab(1)", "view", tooltip="The next view"),
        Binding("shift+tab", "tab(-1)", show=False),
        Binding("right_square_bracket", "move_action(1)", tooltip="The next action"),
        Binding("left_square_bracket", "move_action(-1)", tooltip="The previous action"),
        Binding("enter", "follow_outcome", "follow", tooltip="Go to the most probable next state"),
        Binding("pagedown", "move_state(20)", show=False),
        Binding("pageup", "move_state(-20)", show=False),
        SAVE_BOARD,
    ]

    def __init__(
        self, analysis: LevelAnalysis, episode: Episode, policy_table: Floats | None
    ) -> None:
        super().__init__()
        self.controller = ModelController(self, analysis, episode, policy_table)

    def get_heading(self) -> tuple[str, list[Span]]:
        return self.controller.level.name, ["model"]

    def compose_body(self) -> ComposeResult:
        yield Panel(lambda *_: [format_tabs(TABS, self._tab_index)], id="tabs")
        yield Horizontal(self.board, Panel(self._format_side, classes="side"))

    def draw_board(self, animate: bool) -> None:
        controller = self.controller
        self.set_class(controller.shows_matrix, "wide")
        overlay = controller.analysis.build_overlay()
        self.board.show_scene(
            controller.level.look.scene(controller.state, overlay=overlay), overlay=overlay
        )

    def action_save(self) -> None:
        saving.open_board_form(self, self.controller.level)

    def get_hints(self) -> list[Hint]:
        matrix_hints = [Hint("↑↓", "state"), Hint("←→", "scroll")]
        follow_hint = self.get_hint("follow_outcome")
        tab_hints = {
            ModelTab.BELLMAN: [Hint("←→", "state"), Hint("↑↓", "action"), follow_hint],
            ModelTab.MATRIX: [*matrix_hints, Hint("[ ]", "action")],
            ModelTab.CHAIN: matrix_hints,
        }.get(self.controller.tab, [])
        return [self.get_hint("tab(1)"), *tab_hints, *self.get_usable_hints("zoom")]

    def action_arrow(self, arrow: str) -> None:
        offset, is_horizontal = get_arrow_offset(arrow), arrow in ("left", "right")
        match self.controller.shows_matrix, is_horizontal:
            case True, True:
                self.controller.scroll_columns(4 * offset)
            case False, False:
                self.controller.move_action(offset)
            case _:
                self.controller.move_state(offset)

    def action_tab(self, offset: int) -> None:
        self.controller.select_tab(self._tab_index + offset)

    def on_click(self, event: events.Click) -> None:
        index = find_span_at(format_tabs(TABS, self._tab_index), event.x - 1)
        if event.widget is self.query_one("#tabs") and index is not None:
            self.controller.select_tab(index)

    def on_mouse_scroll_down(self) -> None:
        self.controller.move_state(1)

    def on_mouse_scroll_up(self) -> None:
        self.controller.move_state(-1)

    @property
    def _tab_index(self) -> int:
        return TABS.index(self.controller.tab)

    def _format_side(self, width: int, height: int) -> list[Line]:
        if self.controller.tab is ModelTab.SIZES:
            return _format_sizes(self.controller, width)
        format_tab = _format_matrix if self.controller.shows_matrix else _format_bellman
        return format_tab(self.controller, width, height)


def _format_bellman(controller: ModelController, width: int, height: int) -> list[Line]:
    level, model, solution = controller.level, controller.model, controller.solution
    state, selected, describe = controller.state, controller.action, level.look.describe
    lines = format_labelled("State", [(str(state), "strong"), f"  {describe(state)}"], width)
    if not model.active_mask[state]:
        return [
            *lines,
            "",
            *wrap_line("Terminal: an absorbing state, with reward 0 and value 0.", width),
        ]
    q, actions = solution.q[state], np.flatnonzero(model.legal[state]).tolist()
    value = format_number(float(solution.values[state]), 4)
    lines.append(format_rule(f"V*({state}) = max Q* = {value}", width))
    for index in get_visible_range(actions.index(selected), len(actions), max(height // 4, 4)):
        action = actions[index]
        marker, role = get_cursor_style(action == selected)
        name = pad_text(f"{marker} {level.actions[action]}", width - 21)
        note = (" optimal" if solution.best[state, action] else " " * 8, "good")
        action_value = (format_number(q[action], 4), role)
        lines.append(justify_ends([(name, role)], [action_value, note], width))

    terms = inspection.bellman_terms(model, solution, state, selected)
    visible_terms = terms[: max((height - len(lines) - 5) // 2, 1)]
    outcomes: list[Line] = [format_rule("Outcomes: probability, reward, next state", width)]
    equation: list[Line] = [format_rule("Q* = Σ p × (r + γ × V*(s′))", width)]
    for index, (probability, reward, next_state, next_value) in enumerate(visible_terms):
        reward_span = (f"{format_signed(reward):>7}", get_sign_role(reward))
        description = pad_text(f"{next_state}  {describe(next_state)}", width - 15)
        outcomes.append([f"{format_percent(probability):>6}", reward_span, "  ", description])
        target = f"{reward:g} + {level.gamma:g} × {format_number(next_value, 4)}"
        equation.append(f"{'+' if index else ' '} {probability:.3g} × ({target})")
    if hidden_count := len(terms) - len(visible_terms):
        outcomes.append(f"… and {format_count(hidden_count, 'more outcome')}")
        equation.append("+ …")
    return [*lines, *outcomes, *equation, [(f"= {format_number(q[selected], 4)}", "strong")]]


def _format_matrix(controller: ModelController, width: int, height: int) -> list[Line]:
    policy_name = "optimal" if controller.policy_table is None else "watched"
    title = f"P(s′ | s) under the {policy_name} policy"
    if controller.tab is ModelTab.MATRIX:
        title = f"P(s′ | s, a = {controller.level.actions[controller.action]})"
    selected, states = controller.state, controller.states
    cell_width = max(len(str(controller.model.state_count - 1)) + 1, 4)

    def list_visible_states(offset: int, count: int) -> list[int]:
        indices = get_visible_range(controller.state_index + offset, len(states), count)
        return [int(states[index]) for index in indices]

    def format_cell(probability: float | None, role: str) -> Span:
        if probability is None:
            return "·".rjust(cell_width), "dim"
        text = "1" if probability > 0.995 else format_to_width(probability, cell_width - 1)
        return text.rjust(cell_width), role

    columns = list_visible_states(controller.column_offset, width // cell_width - 1)
    lines: list[Line] = [
        [(title, "strong"), ("   rows s, columns s′", "dim")],
        [("".join(f"{column:>{cell_width}}" for column in ("", *columns)), "dim")],
    ]
    for state in list_visible_states(0, height - 4):
        row = controller.compute_matrix_row(state)
        role = "agent strong" if state == selected else ""
        cells = [format_cell(row.get(column), role) for column in columns]
        lines.append([(f"{state:>{cell_width}}", "agent selected" if role else "dim"), *cells])
    successors = ", ".join(
        f"{state} with {format_percent(probability)}"
        for state, probability in list(controller.compute_matrix_row(selected).items())[:20]
    )
    return [*lines, *wrap_line([(f"From {selected}", "agent"), f" to {successors}"], width, 2)]


def _format_sizes(controller: ModelController, width: int) -> list[Line]:
    sizes, gamma = controller.sizes, controller.level.gamma
    log10_probability = controller.log10_probability
    probability = format_power_of_ten(log10_probability) if log10_probability else 1
    step_count = format_count(controller.step_count, "step")
    bound = f"{sizes.largest_reward:g} / {1 - gamma:.6g} = {format_number(sizes.return_bound)}"
    entries = [
        ("States", f"{sizes.states:,}, of which {sizes.terminal_states:,} are terminal"),
        ("Actions", f"{sizes.actions:,}"),
        ("Policies", f"{format_power_of_ten(sizes.log10_policies)} deterministic ones"),
        ("Rmax", f"{sizes.largest_reward:g}, the largest absolute reward"),
        ("Bound", f"Rmax / (1 - γ) = {bound}. No expected return is larger."),
        ("History", f"Given its actions, this one ({step_count}) had probability {probability}."),
    ]
    return [line for entry in entries for line in ("", *format_labelled(*entry, width, 1, 3))]
