"""The screen that shows planning one sweep at a time."""

import math
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from playground.controllers.planning import PlanningController, PlanningMethod
from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.planning import get_threshold
from playground.text import format_number
from playground.tui import saving
from playground.tui.keys import SAVE_BOARD
from playground.tui.lines import Line, Span, format_labelled, format_rule, wrap_line
from playground.tui.pacer import PACE_BINDINGS, Pacer
from playground.tui.screen import BaseScreen
from playground.tui.widgets.key_bar import Hint
from playground.tui.widgets.panel import Panel
from playground.tui.widgets.plot import REPLOT_INTERVAL, Plot
lazy from playground.mdp.solver.optimal import compute_start_value

EQUATIONS = {
    PlanningMethod.VALUE_ITERATION: "v(s) := max Σ p [r + γ v(s′)]",
    PlanningMethod.POLICY_EVALUATION: "v(s) := Σ π(a|s) Σ p [r + γ v(s′)]",
    PlanningMethod.POLICY_ITERATION: "evaluate π, then π := greedy(v)",
}
HELP = """\
Planning computes values from the model, without playing. All values start at 0. A sweep backs up \
every state once, from the values of the previous sweep, so value propagates one step per sweep.
Value iteration takes the best action's value. Policy evaluation takes the mean under one policy: \
the one you were watching, or else random play. Policy iteration starts from random play, and \
alternates two steps: it solves for the policy's values exactly, then makes the policy greedy.
The Bellman residual is the largest change of any value in the sweep, or the largest gain of an \
improvement. \
The values have converged when it is under a millionth of the largest reward and value \
has stopped propagating. At gamma 1 they may never converge, or converge to other values than \
those of `solve`."""


class PlanningScreen(BaseScreen):
    DEFAULT_CSS = "PlanningScreen #numbers { height: 11; }"
    HELP_TOPIC = "Planning", HELP
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "select_next_method", "method", tooltip="The next method"),
        Binding("r", "restart_method", "restart", tooltip="Start again from zero"),
        *PACE_BINDINGS,
        SAVE_BOARD,
    ]

    def __init__(self, level: Level, state: int, policy_table: Floats | None) -> None:
        super().__init__()
        self.controller = PlanningController(self, level, policy_table)
        self._level, self._state = level, state
        self._pacer, self._plot = Pacer(self, self.controller), Plot()
        self.action_pace = self._pacer.run_command

    def on_mount(self) -> None:
        self.controller.restart_method()
        self._pacer.start_timer()
        self.set_interval(REPLOT_INTERVAL, self._draw_plot)

    def get_heading(self) -> tuple[str, list[Span]]:
        pace = self.controller.pace.describe_speed("sweeps")
        return self._level.name, [f"γ {self._level.gamma:g}", "planning", pace]

    def compose_body(self) -> ComposeResult:
        numbers = Panel(self._format_numbers, id="numbers")
        yield Horizontal(self.board, Vertical(numbers, self._plot, classes="side"))

    def draw_board(self, animate: bool) -> None:
        overlay = self.controller.overlay
        self.board.show_scene(self._level.look.scene(self._state, overlay=overlay), overlay=overlay)

    def action_save(self) -> None:
        saving.open_board_form(self, self._level, [f"sweep {self.controller.sweep_count:,}"])

    def get_hints(self) -> list[Hint]:
        actions = "select_next_method", "restart_method", "zoom", "pace('max_speed')"
        return self._pacer.get_hints() + self.get_usable_hints(*actions)

    def _draw_plot(self) -> None:
        sweep_count, changes = self.controller.sweep_count, self.controller.recent_changes
        if self.is_active and self._plot.clear_if_changed((self.controller.method, sweep_count)):
            min_exponent = math.floor(math.log10(get_threshold(self._level.model))) - 1
            first_index = sweep_count - len(changes)
            # An infinite change, which is possible at gamma 1, is plotted at the upper bound.
            bounds = 10.0**min_exponent, 10.0 ** (min_exponent + 20)
            exponents = np.log10(np.clip(changes, *bounds))
            max_exponent = math.ceil(exponents.max(initial=min_exponent + 7)) + 1
            self._plot.draw_curve(np.arange(first_index, sweep_count) + 1, exponents)
            self._plot.set_xlimits(first_index, max(sweep_count, 10))
            self._plot.set_ylimits(min_exponent, max_exponent)

    def _format_numbers(self, width: int, height: int) -> list[Line]:
        controller = self.controller
        stage, change, start_value = "all values are 0", "none yet", "0"
        if (sweep := controller.latest_sweep) is not None:
            stage, change = sweep.stage, format_number(sweep.change, 4)
            start_value = format_number(compute_start_value(self._level.model, sweep.values), 4)
        stage = "converged" if controller.has_converged else stage
        unit = "Step" if controller.method is PlanningMethod.POLICY_ITERATION else "Sweep"
        progress: Line = [(f"{controller.sweep_count:,}", "strong"), f"  {stage}"]
        methods: list[Line] = [
            [(f"▸ {name}", "agent strong") if name is controller.method else (f"  {name}", "dim")]
            for name in PlanningMethod
        ]
        return [
            *methods,
            "",
            *wrap_line(EQUATIONS[controller.method], width, 1),
            "",
            *format_labelled(unit, progress, width, 1, 1),
            [("Bellman residual ", "dim"), change],
            *format_labelled("v(s₀)", [start_value, ("  current estimate", "dim")], width, 1, 1),
            "",
            format_rule("log10 of the Bellman residual", width),
        ]
