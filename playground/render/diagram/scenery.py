"""The pixel art behind a row of states: a corridor, a bridge or a river, seen from the side."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from playground.render.canvas import Pixels
from playground.render.colours import BLACK, WHITE, Colour, mix_colours


class Scenery(NamedTuple):
    paint: Callable[[Pixels, int], None]  # fills an image whose states have the given width
    agent_sprite: str
    reward_sprite: str
    ground_glyph: str  # in character mode
    submerged_fraction: float = 0.0  # of the agent, which the ground hides


def get_ground_height(image_height: int) -> int:
    return max(image_height // 4, 1)


def _fill_gradient(pixels: Pixels, top: Colour, bottom: Colour) -> None:
    pixels[:] = mix_colours(top, bottom, np.linspace(0, 1, len(pixels)))[:, None]


def _paint_floor(pixels: Pixels, state_width: int, colour: Colour) -> None:
    """Alternate states differ in shade, so that they can be counted."""
    floor, x = pixels[-get_ground_height(len(pixels)) :], np.arange(pixels.shape[1])
    floor[:] = mix_colours(colour, BLACK, 0.22 * (x // state_width % 2))
    floor[1:] = mix_colours(floor[1:], BLACK, 0.3)


def _paint_corridor(pixels: Pixels, state_width: int) -> None:
    y, x = np.indices(pixels.shape)
    is_joint = (y % 4 == 3) | ((x + y // 4 % 2 * 4) % 8 == 0)
    pixels[:] = np.where(is_joint, 0x2C3350, 0x39466B)
    _paint_floor(pixels, state_width, 0xD9B382)


def _paint_bridge(pixels: Pixels, state_width: int) -> None:
    _fill_gradient(pixels, 0x182036, 0x4A4E8C)
    y, x = np.indices(pixels.shape)
    ground = len(pixels) - get_ground_height(len(pixels))
    pixels[((x * x * 7 + y * 31 + x * y) % 53 == 0) & (y < ground // 2)] = 0xD3D7E0  # stars
    rope = ground - max(ground // 3, 1)
    pixels[(y == rope) | ((y > rope) & (x % max(state_width, 4) == 0))] = 0x62361C
    _paint_floor(pixels, state_width, 0xC8894A)


def _paint_river(pixels: Pixels, state_width: int) -> None:
    _fill_gradient(pixels, 0x8FD0F5, 0xDDF1FB)
    y, x = np.indices(pixels.shape)
    ground = len(pixels) - get_ground_height(len(pixels))
    pixels[y > ground * (0.62 + 0.14 * np.sin(x / 7) + 0.06 * np.sin(x / 2.9))] = 0x4FA86B  # hills
    _paint_floor(pixels, state_width, 0x4C9BE8)
    is_ripple = (y >= ground) & ((x + 3 * y) % 9 < 2) & (y % 2 == 0)
    pixels[is_ripple] = mix_colours(pixels[is_ripple], WHITE, 0.5)


SCENERIES = frozendict(
    corridor=Scenery(_paint_corridor, "mouse", "cheese", "═"),
    bridge=Scenery(_paint_bridge, "skater", "treasure", "─"),
    river=Scenery(_paint_river, "skater", "treasure", "≈", 0.3),
)


@lru_cache(8)
def render_scenery(scenery: Scenery, state_width: int, state_count: int, height: int) -> Pixels:
    pixels = np.zeros((height, state_width * state_count), np.int32)
    scenery.paint(pixels, state_width)
    return pixels
