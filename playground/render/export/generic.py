"""Any scene as a figure, from the canvas that the screen shows."""

import re

import numpy as np
from matplotlib.axes import Axes
from rich.cells import cell_len

from playground.render.canvas import Canvas
from playground.render.colours import DEFAULT, adjust_brightness, get_contrasting_colour
from playground.render.export.colour_field import draw_colour_field
from playground.render.export.painter import POINTS_PER_INCH, Drawing, Painter
from playground.render.export.raster import select_view, split_canvas
from playground.render.export.style import BACKGROUND, FOREGROUND
from playground.render.legend import draw_legend
from playground.render.overlay import Overlay
from playground.render.scene import Scene

FONT_SIZE = 9
CELL_WIDTH = 0.60205 * FONT_SIZE / POINTS_PER_INCH  # the advance of DejaVu Sans Mono
CELL_HEIGHT = 1.92 * CELL_WIDTH  # at which its box-drawing characters join
_WORD = re.compile(r"[!-~]+|[─━═]+|\S")  # other characters may come from a proportional font


def draw_canvas_scene(axes: Axes, scene: Scene, overlay: Overlay | None) -> Drawing:
    canvas, painter = scene.draw_canvas(select_view(scene)), Painter(axes)
    if overlay is not None and overlay.title and overlay.value_range:
        canvas = _stack_canvases(canvas, draw_legend(overlay, canvas.columns, uses_pixels=True))
    pixels, has_text = split_canvas(canvas)
    bounds = 0, 0, canvas.columns * CELL_WIDTH, canvas.rows * CELL_HEIGHT
    draw_colour_field(painter, pixels, bounds)
    canvas.characters[~has_text & (canvas.characters != 0)] = ord(" ")
    for row in range(canvas.rows):
        column = 0
        for text, foreground, background in canvas.iterate_runs(row):
            if foreground == DEFAULT:
                foreground = get_contrasting_colour(background % (BACKGROUND + 1))
            elif background == DEFAULT and get_contrasting_colour(foreground) < FOREGROUND:
                foreground = adjust_brightness(foreground, -0.35)  # chosen for a dark terminal
            for word in _WORD.finditer(text):
                x = column + cell_len(text[: word.start()]) + cell_len(word[0]) / 2
                position = x * CELL_WIDTH, (row + 0.48) * CELL_HEIGHT
                fonts = ["DejaVu Sans Mono", "DejaVu Sans", "monospace"]
                painter.draw_text(*position, word[0], FONT_SIZE, foreground, family=fonts)
            column += cell_len(text)
    is_used = has_text | (pixels[::2] != DEFAULT) | (pixels[1::2] != DEFAULT)
    rows, columns = np.nonzero(is_used if is_used.any() else ~is_used)
    left, right = columns.min() * CELL_WIDTH, (columns.max() + 1) * CELL_WIDTH
    top, bottom = rows.min() * CELL_HEIGHT, (rows.max() + 1) * CELL_HEIGHT
    painter.set_bounds(left, top, right, bottom)
    return Drawing(right - left, bottom - top)


def _stack_canvases(upper: Canvas, lower: Canvas) -> Canvas:
    canvas = Canvas(upper.columns, upper.rows + lower.rows)
    canvas.characters = np.vstack([upper.characters, lower.characters])
    canvas.foreground = np.vstack([upper.foreground, lower.foreground])
    canvas.background = np.vstack([upper.background, lower.background])
    return canvas
