"""The key below a diagram, which names its symbols."""

from collections.abc import Sequence
from typing import NamedTuple

from playground.render.export.painter import Painter, fit_text, measure_text
from playground.render.export.shapes import Stamp
from playground.render.export.style import MUTED

MAX_ENTRY_COUNT, FONT_SIZE = 16, 8
SYMBOL_SIZE, LINE_HEIGHT, GAP, MAX_NAME_WIDTH = 0.2, 0.25, 0.14, 1.6  # inches


class KeyEntry(NamedTuple):
    name: str
    stamp: Stamp


def draw_key(painter: Painter, entries: Sequence[KeyEntry], top: float, width: float) -> float:
    """Flow the entries into lines of `width`, from x = 0. Return the height that they take."""
    x, y = 0.0, top + LINE_HEIGHT / 2
    for name, stamp in entries[:MAX_ENTRY_COUNT]:
        name, size = fit_text(name, FONT_SIZE, MAX_NAME_WIDTH)
        entry_width = SYMBOL_SIZE + 0.04 + measure_text(name, size)
        if x and x + entry_width > width:
            x, y = 0.0, y + LINE_HEIGHT
        painter.draw_stamp(stamp, (x + SYMBOL_SIZE / 2, y), SYMBOL_SIZE)
        painter.draw_text(x + SYMBOL_SIZE + 0.04, y, name, size, MUTED, ha="left", in_layout=True)
        x += entry_width + GAP
    return y + LINE_HEIGHT / 2 - top + 0.08 if entries else 0.0
