"""An observation's components, each with a needle at its position within its range."""

from collections.abc import Sequence
from typing import NamedTuple

from playground.render.canvas import Canvas
from playground.render.colours import AGENT, BAD, GREY, STOCHASTIC

VALUE_WIDTH = 11


class Gauge(NamedTuple):
    name: str
    text: str
    position: float | None = None  # from -1 to 1 within its range, if it has one


def draw_gauges(
    canvas: Canvas, top: int, gauges: Sequence[Gauge], warns_near_limit: bool = False
) -> None:
    left = max((len(gauge.name) for gauge in gauges), default=0) + 2
    radius = (canvas.columns - left - VALUE_WIDTH - 2) // 2
    for row, (name, text, position) in enumerate(gauges, top):
        canvas.draw_text(1, row, name, GREY)
        canvas.draw_text(max(canvas.columns - len(text) - 1, left), row, text)
        if position is not None and radius >= 2:
            offset = round(max(-1, min(position, 1)) * radius)
            severity = abs(position) * warns_near_limit
            colour = BAD if severity > 0.75 else STOCHASTIC if severity > 0.5 else AGENT
            canvas.draw_text(left, row, "─" * radius + "┼" + "─" * radius, GREY)
            canvas.draw_text(left + radius + min(offset, 0), row, "━" * (abs(offset) + 1), colour)
            canvas.draw_text(left + radius + offset, row, "●", colour)
