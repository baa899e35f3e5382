"""Short labels drawn over a board's cells, such as a move's grade or an outcome's probability."""

from typing import NamedTuple

from playground.render.canvas import Canvas
from playground.render.colours import Colour, get_contrasting_colour

type BoardCell = tuple[int, int]  # row, column


class Badge(NamedTuple):
    colour: Colour
    lines: tuple[str, ...]  # those beyond the cell's height are omitted
    glyph: str  # replaces `lines` in a cell that is too narrow for the first


class StepCells(NamedTuple):
    """The cells of the step that a scene shows."""

    action: BoardCell  # where the action was taken: the agent's previous cell, or its new mark
    outcome: BoardCell  # where the transition ended: the agent's cell, or the opponent's reply


def draw_badge(canvas: Canvas, badge: Badge, box: tuple[int, int, int, int]) -> None:
    """Draw in the bottom right corner of `box`: left, top, width and height, in characters."""
    left, top, width, height = box
    lines = [line for line in badge.lines if len(line) <= width][: max(height - 1, 1)]
    if len(badge.lines[0]) > width:
        lines = [badge.glyph]
    text_width = max(map(len, lines))
    text_width += 2 * (text_width + 4 <= width)
    foreground = get_contrasting_colour(badge.colour)
    for row, line in enumerate(lines, top + height - len(lines)):
        text = line.center(text_width)
        canvas.draw_text(left + width - text_width, row, text, foreground, badge.colour)
