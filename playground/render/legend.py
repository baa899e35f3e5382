"""The line below a board that names an overlay's source and explains its colours and marks."""

from textwrap import shorten

import numpy as np
from rich.cells import cell_len

from playground.render.canvas import Canvas
from playground.render.colours import AGENT, GREY
from playground.render.overlay import Overlay, format_to_width

MIN_TITLE_WIDTH = 12
MIN_BAR_WIDTH, MAX_BAR_WIDTH = 3, 16


def draw_legend(overlay: Overlay, columns: int, uses_pixels: bool) -> Canvas:
    """Return one row: the title, the colour scale from minimum to maximum, and the legend.

    If they do not fit in `columns`, the colour bar shrinks first, and then the legend is dropped.
    """
    canvas, title, legend = Canvas(columns, 1), overlay.title, overlay.legend
    minimum, maximum = overlay.value_range or (0.0, 0.0)
    ends = [format_to_width(value, 6) for value in (minimum, maximum)] * (minimum < maximum)
    scale_width = len("".join(ends)) + 4 if ends else 0  # without the bar
    max_title_width = max(columns - 4 - scale_width, MIN_TITLE_WIDTH)
    if cell_len(title) > max_title_width:  # the screen's heading has the whole title
        title = shorten(title, max_title_width, placeholder="…")
    free_width = columns - 2 - cell_len(title) - scale_width
    if cell_len(legend) + 2 > free_width - MIN_BAR_WIDTH * bool(ends):
        legend = ""
    free_width -= cell_len(legend) + 2 * bool(legend)
    bar_width = min(max(free_width, 2), MAX_BAR_WIDTH if uses_pixels else 2) * bool(ends)

    column = max((free_width - bar_width + 2) // 2, 0)
    canvas.draw_text(column, 0, title, AGENT)
    column += cell_len(title) + 2
    if ends:
        canvas.draw_text(column, 0, f"{ends[0]} {'to':{bar_width}} {ends[1]}")
        if uses_pixels:
            colours = overlay.compute_heat_colours(np.linspace(minimum, maximum, bar_width))
            canvas.draw_pixels(column + len(ends[0]) + 1, 0, np.stack([colours, colours]))
        column += scale_width + bar_width
    canvas.draw_text(column, 0, legend, GREY)
    return canvas
