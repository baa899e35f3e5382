"""Draws an overlay's values and arrows in one cell."""

from playground.render.canvas import Canvas
from playground.render.colours import DEFAULT, Colour
from playground.render.directions import ARROWS
from playground.render.overlay import format_probability, format_to_width
from playground.render.tilemap.board import Board, Box

ACTOR_GLYPH = "@"


def draw_state_labels(
    canvas: Canvas,
    board: Board,
    state: int,
    box: Box,
    foreground: Colour = DEFAULT,
    has_actor: bool = False,
) -> None:
    """With `has_actor`, its glyph takes the top left corner of `box`."""
    overlay = board.overlay
    assert overlay is not None
    left, top, width, height = box
    if has_actor and height == 1:
        left, width = left + 1, width - 1
    arrows = board.format_arrows(state)
    flag = "!" if overlay.is_flagged(state) else ""
    value = None if overlay.values is None else float(overlay.values[state])
    if overlay.shows_action_values and overlay.q is not None and height >= 3:
        q = overlay.q[state, :4].tolist()
        if width < 9 and height >= 4:
            lines = _format_list(q, arrows, flag or "★", width)
        else:
            labels = [format_to_width(value, (width - 1) // 2) for value in q]
            lines = _format_compass(labels, flag, arrows, width)
    elif overlay.probabilities is not None:
        lines = _format_policy(overlay.probabilities[state].tolist(), flag, arrows, width, height)
    elif height == 1 and value is not None:
        arrows = flag + (arrows if len(arrows) <= max(width - 4, 1) else "+")
        number = format_to_width(value, width - len(arrows))
        lines = [arrows + (" " if 0 < len(arrows) < width - len(number) - 1 else "") + number]
    else:  # the arrows keep their line even if there are none, so that the values align
        lines = [flag + (arrows if len(flag + arrows) <= width else "+")]
        if value is not None:  # a space or a minus sign separates it from the neighbouring value
            number = format_to_width(value, width - (value > 0))
            lines.append(number or format_to_width(value, width))
    for row, line in enumerate(lines, top + (height - len(lines)) // 2):
        canvas.draw_centred_text(left + width / 2 - 0.25, row, line, foreground)
    if has_actor:
        canvas.draw_text(*box[:2], ACTOR_GLYPH, foreground)


def _format_policy(pi: list[float], flag: str, arrows: str, width: int, height: int) -> list[str]:
    """Show the most probable actions with their probability or, in a large cell, every move's."""
    if len(pi) == 4 and max(pi) < 1 and width >= 7 and height >= 3:
        labels = [format_probability(probability)[:3].rjust(3) for probability in pi]
        return _format_compass(labels, flag, arrows, width)
    percent = format_probability(max(pi)) if max(pi) < 1 else ""
    free_width = width - len(flag) - len(percent) * (height == 1)
    arrows = flag + (arrows if len(arrows) <= max(free_width, 1) else "+")
    if height == 1:
        if arrows.endswith("+") and len(arrows + percent) > width >= len(flag + percent):
            arrows = flag  # the probability says more than the sign for several arrows
        return [arrows + percent * (len(arrows + percent) <= width)]
    return [arrows, percent]


def _format_compass(labels: list[str], flag: str, arrows: str, width: int) -> list[str]:
    """Show the label of each straight move on its side of the cell."""
    left, down, right, up = labels
    up = (up.center(width - 2).rjust(width - 1) + flag) if flag else up
    gap = width - len(left + right)
    return [
        up,
        left + (arrows if len(arrows) <= gap else "+").center(min(gap, 3)) + right,
        down,
    ]


def _format_list(q: list[float], arrows: str, mark: str, width: int) -> list[str]:
    """Show one action value per line, for cells that are too narrow for the compass layout."""
    return [
        f"{arrow} {format_to_width(value, width - 4):>{width - 4}}{mark * (arrow in arrows):1}"
        for arrow, value in zip(ARROWS.values(), q, strict=False)
    ]
