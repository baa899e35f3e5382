"""The what-if screen: change gamma, slip or a reward, and see the values and policy change."""

import math
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from playground.controllers.what_if import Comparison, WhatIfController
from playground.games.level import Level
from playground.render.directions import get_arrow_offset
from playground.render.text_layout import clip_text, get_visible_range
from playground.text import format_count, format_number
from playground.tui import saving
from playground.tui.dialogs import Field, Form
from playground.tui.keys import ARROW_BINDINGS, SAVE_BOARD
from playground.tui.lines import Line, Span, format_rule, justify_ends, wrap_line
from playground.tui.screen import BaseScreen
from playground.tui.widgets.key_bar import Hint
from playground.tui.widgets.panel import Panel

HELP = """\
Up and down select a parameter, and left and right change it. The level is solved again at once: \
each cell shows its value and its optimal actions, and a ! marks those whose optimal action has \
changed. The level's file is never modified.
Gamma is the discount factor: a reward one step further away is worth gamma times as much."""


class WhatIfScreen(BaseScreen[Level]):
    """Closes with the changed level, or with None."""

    HELP_TOPIC = "What if", HELP
    BINDINGS: ClassVar[list[BindingType]] = [
        *ARROW_BINDINGS,
        Binding("enter", "apply", "play", tooltip="Start a new episode with these parameters"),
        Binding("equals_sign", "type", "type", tooltip="Type the value"),
        Binding("r", "restore_values", "reset", tooltip="Restore the original values"),
        SAVE_BOARD,
    ]

    def __init__(self, level: Level, state: int) -> None:
        super().__init__()
        self.controller = WhatIfController(self, level)
        self._state = state
        self._side_panel = Panel(self._format_side, classes="side")

    def on_mount(self) -> None:
        self.controller.restore_values()

    def get_heading(self) -> tuple[str, list[Span]]:
        return self.controller.level.name, ["what if"]

    def compose_body(self) -> ComposeResult:
        yield Horizontal(self.board, self._side_panel)
        yield Panel(self._format_banner, classes="banner")

    def draw_board(self, animate: bool) -> None:
        level, comparison = self.controller.level, self.controller.comparison
        overlay = comparison.overlay if comparison else None
        self.board.show_scene(level.look.scene(self._state, overlay=overlay), overlay=overlay)

    def action_save(self) -> None:
        saving.open_board_form(self, self.controller.level)

    def get_hints(self) -> list[Hint]:
        return [Hint("↑↓", "pick"), Hint("←→", "adjust"), *super().get_hints()]

    def action_arrow(self, arrow: str) -> None:
        controller, direction = self.controller, get_arrow_offset(arrow)
        if arrow in ("up", "down"):
            controller.select_parameter(controller.selected_index + direction)
        else:
            with self.report_errors():
                controller.step_value(direction)

    def action_type(self) -> None:
        key, value, _ = self.controller.selected_parameter
        field = Field("value", f"{value:g}", "A number, or a fraction such as 2/3.")
        form = Form(key, [field], lambda values: self.controller.set_value(values["value"]))
        self.app.push_screen(form)

    def action_apply(self) -> None:
        self.close_screen(self.controller.changed_level)

    def on_click(self, event: events.Click) -> None:
        indices = self._get_visible_indices()
        if event.widget is self._side_panel and 0 <= event.y - 1 < len(indices):
            self.controller.select_parameter(indices[event.y - 1])
            self.action_type()

    def _get_visible_indices(self) -> range:
        controller, height = self.controller, self._side_panel.size.height - 8
        return get_visible_range(controller.selected_index, len(controller.parameters), height)

    def _format_side(self, width: int, height: int) -> list[Line]:
        controller, comparison = self.controller, self.controller.comparison
        lines: list[Line] = [""]
        for index in self._get_visible_indices():
            key, value, original_value = controller.parameters[index]
            name = key.removeprefix("tiles.").replace(".", " ").replace("_", " ")
            text, role = f"{value:.4g}  ", "" if value == original_value else "warning"
            if index == controller.selected_index:
                text, role = f"◀ {value:.4g} ▶", "agent strong"
            lines.append(justify_ends([(clip_text(name, width - 14), role)], [(text, role)], width))
        lines += [
            "",
            format_rule("Solving…" if controller.solve_job.is_running else "Result", width),
        ]
        return lines + (_format_comparison(comparison, width) if comparison else [])

    def _format_banner(self, width: int, height: int) -> list[Line]:
        return wrap_line([(" ".join(self.controller.remarks), "warning")], width, height)


def _format_comparison(comparison: Comparison, width: int) -> list[Line]:
    original_value = comparison.original.solution.start_value
    value, flagged_mask = comparison.current.solution.start_value, comparison.overlay.flagged_mask
    is_unchanged = math.isclose(value, original_value)
    prefix = "" if is_unchanged else f"was {format_number(original_value, 3)}, now "
    spans: Line = [(prefix, "dim"), (format_number(value, 3), "strong")]
    lines = [justify_ends("V*(s₀)", spans, width)]
    if flagged_mask is not None and (flagged_count := int(flagged_mask.sum())):
        text = f"! The optimal action has changed in {format_count(flagged_count, 'state')}."
        lines += wrap_line([(text, "warning")], width)
    return lines
