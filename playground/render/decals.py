"""Mechanisms drawn from geometry, so that they are sharp at every tile size.

A decal is a square of pixels over a tile's ground. Directed decals are drawn pointing right, and
then rotated.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Floats
from playground.render.canvas import Pixels
from playground.render.colours import BLACK, DEFAULT, WHITE, Colour, adjust_brightness

BELT, STEEL = 0x3A4152, 0x9AA1B2
_QUARTER_TURNS = frozendict(right=0, up=1, left=2, down=3)


class Decal(NamedTuple):
    shape: str  # a key of _RENDERERS
    colour: Colour
    direction: str = "right"


@lru_cache(512)
def render_decal(decal: Decal, size: int) -> Pixels:
    if size < 3:
        colour = DEFAULT if decal.shape == "open-gate" else decal.colour
        return np.full((size, size), colour, np.int32)
    pixels = np.full((size, size), DEFAULT, np.int32)
    _RENDERERS[decal.shape](pixels, size, decal.colour)
    return np.rot90(pixels, _QUARTER_TURNS[decal.direction])


def _compute_offsets(size: int) -> Floats:
    """Return each pixel's distance from the centre, by [axis, y, x]."""
    return np.abs(np.indices((size, size)) - (size - 1) / 2)


def _draw_box(pixels: Pixels, size: int, colour: Colour) -> None:
    margin = (size + 4) // 12
    box = pixels[margin : size - margin, margin : size - margin]
    side, dark = len(box), adjust_brightness(colour, -0.4)
    y, x = _compute_offsets(side)
    box[:] = adjust_brightness(colour, -0.22)
    if side >= 9:
        box[:, 2 :: side // 4] = dark  # the gaps between planks
    if side >= 7:
        box[np.abs(y - x) <= side // 12] = colour  # the cross brace
    elif side >= 5:
        box[np.eye(side, dtype=bool)[::-1]] = colour
    box[np.maximum(y, x) > (side - 1) / 2 - max(side // 8, 1)] = colour
    box[0], box[-1] = adjust_brightness(colour, 0.35), dark


def _draw_filled_box(pixels: Pixels, size: int, colour: Colour) -> None:
    """A box on a target has a light centre, so that the two differ by more than hue."""
    _draw_box(pixels, size, colour)
    pixels[_compute_offsets(size).sum(axis=0) <= max(size / 4.5, 1 - size % 2)] = WHITE


def _draw_target(pixels: Pixels, size: int, colour: Colour) -> None:
    y, x = _compute_offsets(size)
    if size < 8:  # corners would merge with those of the next target
        distance = np.maximum(y, x)
        pixels[(distance == (size - 3) / 2) & ((y != x) | (size < 6))] = colour
        return
    radius = (size - 1) / 2 - (size + 4) // 12
    is_corner = (np.maximum(y, x) == radius) & (np.minimum(y, x) >= radius - (size - 1) // 5)
    pixels[is_corner | (y + x <= max(size / 7, 1 - size % 2))] = colour


def _draw_open_gate(pixels: Pixels, size: int, colour: Colour) -> None:
    """Only the posts, and the sockets of the bars."""
    side = max(size // 5, 1)
    y, x = _compute_offsets(size)
    if size >= 6:
        pixels[size // 2, 1:-1:2] = adjust_brightness(colour, -0.4)
    pixels[np.minimum(y, x) > (size - 1) / 2 - side] = colour


def _draw_closed_gate(pixels: Pixels, size: int, colour: Colour) -> None:
    thickness = max(size // 8, 1)
    bars = np.rint(np.linspace(0, size - thickness, max((size + 1) // (2 + size // 8), 2)))
    pixels[:] = adjust_brightness(colour, -0.78)
    for left in bars.astype(int).tolist():
        pixels[:, left : left + thickness] = colour
    pixels[:thickness] = adjust_brightness(colour, 0.35)
    pixels[-thickness:] = adjust_brightness(colour, -0.3)
    if size >= 8:
        pixels[size // 2] = adjust_brightness(colour, -0.15)


def _draw_switch(pixels: Pixels, size: int, colour: Colour) -> None:
    """A round button on a plate."""
    distance = np.hypot(*_compute_offsets(size))
    pixels[distance <= size * 0.43] = STEEL
    if size >= 8:
        pixels[distance <= size * 0.34] = BELT
    is_button = distance <= size * 0.27
    pixels[is_button] = colour
    if size >= 7:
        pixels[is_button & ~np.roll(is_button, 1, axis=0)] = adjust_brightness(colour, 0.5)


def _draw_glaze(pixels: Pixels, size: int, colour: Colour) -> None:
    """Polished ice, with diagonal reflections."""
    y, x = np.indices((size, size))
    pixels[:] = colour
    is_inner = (np.minimum(y, x) >= size // 6) & (np.maximum(y, x) < size - max(size // 6, 1))
    pixels[is_inner & (y + x == size - 2)] = adjust_brightness(colour, 0.6 if size > 6 else 0.35)
    if size >= 7:
        pixels[is_inner & (y + x == size + size // 6)] = adjust_brightness(colour, 0.35)
    if size >= 5:
        pixels[-1] = pixels[:, -1] = adjust_brightness(colour, -0.12)


def _draw_conveyor(pixels: Pixels, size: int, colour: Colour) -> None:
    pixels[:] = BELT
    _draw_chevrons(pixels, size, colour)
    if size >= 6:
        pixels[0] = pixels[-1] = np.where(np.arange(size) % 3, STEEL, BLACK)


def _draw_current(pixels: Pixels, size: int, colour: Colour) -> None:
    """A lake's conveyor."""
    pixels[:] = colour
    _draw_chevrons(pixels, size, adjust_brightness(colour, 0.8))


def _draw_chevrons(pixels: Pixels, size: int, colour: Colour) -> None:
    y, x = _compute_offsets(size)[0].astype(int), np.arange(size)
    reach = max((size - 1) // 3, 1) - (size >= 10)  # of a chevron, to each side of its tip
    thickness = max(size // 6, 1) + (6 <= size < 10)
    count = 2 if size >= 10 else 1
    period = size // count
    first_tip = (period + reach + thickness - 1) // 2
    for tip in range(first_tip, first_tip + count * period, period):
        pixels[(y <= reach) & (x + y <= tip) & (x + y > tip - thickness)] = colour


def _draw_arrow(pixels: Pixels, size: int, colour: Colour) -> None:
    """A painted arrow, for a one-way tile."""
    y, x = _compute_offsets(size)[0].astype(int), np.arange(size)
    margin, reach = size // 6, (size - 1) // (2 if size < 7 else 3)
    tip = size - 1 - margin
    is_head = (x + y <= tip) & (x >= tip - reach)
    is_shaft = (y <= size // 11) & (x >= margin) & (x < tip) & (size not in (3, 4, 6))
    pixels[is_head | is_shaft] = colour


def _draw_pointer(pixels: Pixels, size: int, colour: Colour) -> None:
    """A small arrowhead at the near edge of the cell that a piece is heading for."""
    y, x = _compute_offsets(size)[0].astype(int), np.arange(size)
    gap = (size + 1) // 5
    pixels[(x >= gap) & (x + y < gap + (size + 4) // 4 - (size > 11))] = colour


_RENDERERS: frozendict[str, Callable[[Pixels, int, Colour], None]] = frozendict(
    {
        "box": _draw_box,
        "filled-box": _draw_filled_box,
        "target": _draw_target,
        "open-gate": _draw_open_gate,
        "closed-gate": _draw_closed_gate,
        "switch": _draw_switch,
        "glaze": _draw_glaze,
        "conveyor": _draw_conveyor,
        "current": _draw_current,
        "arrow": _draw_arrow,
        "pointer": _draw_pointer,
    }
)
