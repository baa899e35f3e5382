"""A small live plot."""

import numpy as np
from numpy.typing import NDArray
from textual_plot import HiResMode, PlotWidget
from textual_plot.axis_formatter import NumericAxisFormatter

from playground.render.colours import AGENT, Colour, to_hex

type Series = NDArray[np.number]

REPLOT_INTERVAL = 0.25  # seconds. A plot is slow to draw, so a timer redraws it, and not a key


class _SparseTickFormatter(NumericAxisFormatter):  # type: ignore[misc]
    """The default eight labels overlap on a plot this small."""

    def get_ticks(self, min_: float, max_: float, max_ticks: int = 8) -> list[float]:
        return list(super().get_ticks(min_, max_, 4))


class Plot(PlotWidget):  # type: ignore[misc]
    DEFAULT_CSS = """
    Plot { height: 1fr; }
    Plot > .plot--axis, Plot > .plot--tick { color: $text-muted; text-style: none; }
    """
    can_focus = False

    def __init__(self) -> None:
        super().__init__(allow_pan_and_zoom=False)
        self._content_key: object = None
        self.set_x_formatter(_SparseTickFormatter())
        self.set_y_formatter(_SparseTickFormatter())

    def on_mount(self) -> None:
        self.margin_top, self.margin_bottom, self.margin_left = 0, 1, 5

    def clear_if_changed(self, content: object) -> bool:
        """Return whether `content` or the size has changed, and if so clear the plot."""
        previous_key, self._content_key = self._content_key, (content, self.size)
        if has_changed := previous_key != self._content_key:
            self.clear()
        return has_changed

    def draw_curve(self, x: Series, y: Series, colour: Colour = AGENT) -> None:
        """Subsample to the plot's width, because drawing time grows with the point count."""
        if len(x):
            indices = np.linspace(0, len(x) - 1, min(len(x), self.size.width + 2)).astype(int)
            style = to_hex(colour)
            self.plot(x[indices], y[indices], line_style=style, hires_mode=HiResMode.BRAILLE)

    def draw_dots(self, x: Series, y: Series, colour: Colour) -> None:
        self.scatter(x, y, marker_style=to_hex(colour), hires_mode=HiResMode.BRAILLE)
