"""The footer: as many of the currently relevant keys as fit."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual import events

from playground.tui.lines import Line, Span, measure_width
from playground.tui.widgets.panel import Panel


class Hint(NamedTuple):
    keys: str  # as displayed
    label: str
    click_key: str | None = None  # the key that a click on the hint simulates


class KeyBar(Panel):
    DEFAULT_CSS = "KeyBar { dock: bottom; height: 1; background: $panel; }"

    def __init__(
        self, get_hints: Callable[[], Sequence[Hint]], fixed_hints: Sequence[Hint]
    ) -> None:
        super().__init__(self._format_lines)
        self.get_hints, self.fixed_hints = get_hints, fixed_hints
        self._visible_hints: list[Hint] = []

    def _format_lines(self, width: int, height: int) -> list[Line]:
        hints = list(self.get_hints())
        while hints and measure_width(_format_hints(*hints, *self.fixed_hints)) > width:
            hints.pop()
        self._visible_hints = [*hints, *self.fixed_hints]
        return [_format_hints(*self._visible_hints)]

    def on_click(self, event: events.Click) -> None:
        column = event.x
        for hint in self._visible_hints:
            column -= measure_width(_format_hints(hint))
            if column < 0:
                if hint.click_key is not None:
                    self.app.simulate_key(hint.click_key)
                return


def _format_hints(*hints: Hint) -> list[Span]:
    return [span for hint in hints for span in ((f" {hint.keys}", "key"), f" {hint.label} ")]
