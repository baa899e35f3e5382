"""A panel of text."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Size
from textual.strip import Strip

from playground.text import to_printable
from playground.tui.lines import Line, to_spans
from playground.tui.themes import get_role_style
from playground.tui.widgets.strips import StripWidget

type PanelContent = Sequence[Line] | Callable[[int, int], Sequence[Line]]
"""Lines, or a function of (width, height) that is called at every redraw and resize."""


class Panel(StripWidget):
    def __init__(
        self, content: PanelContent = (), id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(id, classes)
        self.content = content

    def draw_strips(self, size: Size, base: Style) -> list[Strip]:
        width, height = size
        lines = self.content(width, height) if callable(self.content) else self.content
        is_dark = self.app.current_theme.dark
        visible_lines = (tuple(to_spans(line)) for line in lines[:height])
        return [_render_strip(line, width, base, is_dark) for line in visible_lines]


@lru_cache(1024)
def _render_strip(
    line: tuple[tuple[str, str], ...], width: int, base: Style, is_dark: bool
) -> Strip:
    segments = [
        Segment(to_printable(text).replace("\n", " "), get_role_style(role, base, is_dark))
        for text, role in line
    ]
    return Strip(segments).simplify().adjust_cell_length(width, base)
