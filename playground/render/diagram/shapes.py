"""A diagram's boxes and arrows, in characters."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise

from playground.mdp.model import Ending
from playground.render.canvas import Canvas
from playground.render.choices import SLATE
from playground.render.colours import (
    AGENT,
    BAD,
    DEFAULT,
    GOOD,
    GREY,
    Colour,
    get_contrasting_colour,
    mix_colours,
)
from playground.render.diagram.graph import Edge
from playground.render.diagram.layout import Box
from playground.render.diagram.router import HEADINGS, Cell, Diagram
from playground.render.text_layout import clip_text

_ENDING_COLOURS = (DEFAULT, GOOD, BAD, GREY)
# Indexed by a mask of the sides through which lines leave a cell: 1 right, 2 down, 4 left, 8 up.
_LIGHT_LINES, _HEAVY_LINES = " ─│╭──╮┬│╰│├╯┴┤┼", " ━┃┏━━┓┬┃┗┃├┛┴┤┼"
_ARROWHEADS = "▶▼◀▲"


def draw_arrows(canvas: Canvas, diagram: Diagram, colours: Mapping[Edge, Colour]) -> None:
    """Draw later edges on top, and those in the agent's colour heavy, for monochrome terminals."""
    side_masks: dict[Cell, int] = defaultdict(int)
    arrowheads = {}
    cell_colours: dict[Cell, Colour] = {}
    for edge, colour in colours.items():
        path = diagram.paths[edge]
        for cell, next_cell in pairwise(path):
            heading = HEADINGS.index((next_cell[0] - cell[0], next_cell[1] - cell[1]))
            side_masks[cell] |= 1 << heading
            side_masks[next_cell] |= 1 << (heading + 2) % 4
        arrowheads[path[-2]] = _ARROWHEADS[heading], colour
        cell_colours |= dict.fromkeys(path[1:-1], colour)
    for cell, colour in cell_colours.items():
        glyph = (_HEAVY_LINES if colour == AGENT else _LIGHT_LINES)[side_masks[cell]]
        canvas.draw_text(*cell, *arrowheads.get(cell, (glyph, colour)))
    for edge, (cell, text) in diagram.labels.items():
        if edge in colours:
            canvas.draw_text(*cell, text, DEFAULT if colours[edge] == GREY else colours[edge])


def draw_box(
    canvas: Canvas,
    box: Box,
    name: str,
    ending: Ending,
    is_current: bool,
    annotation: str,
    heat_colour: Colour | None,
    uses_pixels: bool,
) -> None:
    """Draw a state. The footer is a terminal state's result, or else `annotation`."""
    left, top, width, _ = box
    inner_width, centre = width - 2, left + width / 2 - 0.25
    name = clip_text(name, inner_width)
    footer = ending.result * (len(ending.result) <= width) if ending else annotation
    if uses_pixels:
        fill = _ENDING_COLOURS[ending] if ending else AGENT if is_current else SLATE
        fill = int(mix_colours(fill, SLATE, 0.55)) if ending and not is_current else fill
        footer_fill = fill if heat_colour is None or ending else heat_colour
        bottom = (" " * width, DEFAULT, footer_fill) if footer else ("▀" * width, fill, None)
        canvas.draw_text(left, top, "▄" * width, fill)
        canvas.draw_text(left, top + 1, " " * width, background=fill)
        canvas.draw_text(left, top + 2, *bottom)
        canvas.draw_centred_text(centre, top + 1, name, get_contrasting_colour(fill))
        canvas.draw_centred_text(centre, top + 2, footer, get_contrasting_colour(footer_fill))
    else:
        border = ("╔═╗", "║ ║", "╚═╝") if is_current else ("╭─╮", "│ │", "╰─╯")
        colour = AGENT if is_current else _ENDING_COLOURS[ending]
        for index, text in enumerate(("@" * is_current, name, footer)):
            row, glyphs = top + index, border[index]
            canvas.draw_text(left, row, glyphs[0] + glyphs[1] * inner_width + glyphs[2], colour)
            canvas.draw_centred_text(centre, row, text, colour)
