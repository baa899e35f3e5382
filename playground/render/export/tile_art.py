"""The look of tiles in a figure: light grounds, and the screen's sprites as outlines."""

from colorsys import hls_to_rgb, rgb_to_hls
from functools import lru_cache
from math import atan2

import numpy as np
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from playground.render.colours import (
    DEFAULT,
    Colour,
    adjust_brightness,
    join_channels,
    split_channels,
)
from playground.render.decals import Decal, render_decal
from playground.render.directions import HEADINGS
from playground.render.export.shapes import Stamp, build_arrow, build_polygons, trace_pixels
from playground.render.export.style import FOREGROUND
from playground.render.grounds import GROUND_RENDERERS, TileArt
from playground.render.sprites import load_drawings, render_sprite

WALL, HOLE, MARKING = 0x33384A, 0x14213D, 0x7C93B5
ART_SIZE = 16  # pixels
_GROUND_LIGHTNESS = 0.92


def get_ground_colour(art: TileArt) -> Colour:
    """Keep the hue of the screen's ground, and make it light enough for dark text."""
    if art.is_solid:
        if art.foreground == art.colour:  # the level gave the wall a colour
            return adjust_brightness(art.colour, -0.3)
        return WALL
    hue, lightness, saturation = rgb_to_hls(*(split_channels(art.colour) / 255))
    lightness = max(lightness, _GROUND_LIGHTNESS - 0.1 * (0.15 < saturation < 0.7))
    channels = np.rint(np.multiply(hls_to_rgb(hue, lightness, saturation), 255))
    return int(join_channels(channels))


def get_summary_colour(art: TileArt) -> Colour:
    """Return the colour of a cell that is too small for a stamp."""
    if art.ground == "hole":
        return HOLE
    if art.decals:
        return art.decals[-1].colour
    return art.tint if art.ground in ("door", "puddle") else get_ground_colour(art)


@lru_cache(256)
def build_stamp(art: TileArt) -> Stamp:
    """Return all that lies on the ground of `art`."""
    layers: list[tuple[Path, Colour]] = []
    if art.ground in ("hole", "puddle"):
        layers.append((Path.circle((0, 0), 0.37), HOLE if art.ground == "hole" else 0x7CB8EE))
    elif art.ground == "door":
        layers += trace_pixels(GROUND_RENDERERS["door"](art, ART_SIZE, 0))
    for decal in art.decals:
        layers += _build_decal_stamp(decal)
    return [*layers, *(build_sprite_stamp(art.sprite, art.tint) if art.sprite else ())]


def _build_decal_stamp(decal: Decal) -> Stamp:
    """The screen fills a sliding tile with colour, which a reader could mistake for a value."""
    direction = HEADINGS[decal.direction]
    if decal.shape == "arrow":
        return [(build_arrow(direction, -0.36, 0.36, 0.4), MARKING)]
    if decal.shape in ("conveyor", "current"):
        chevron = np.array(
            [(-0.13, -0.28), (0.01, -0.28), (0.19, 0), (0.01, 0.28), (-0.13, 0.28), (0.05, 0)]
        )
        chevrons = build_polygons([np.add(chevron, (x, 0)) for x in (-0.18, 0.14)])
        return [(chevrons.transformed(Affine2D().rotate(atan2(*direction))), MARKING)]
    if decal.shape == "glaze":
        streak = np.array([(-0.3, 0.22), (0.22, -0.3), (0.26, -0.26), (-0.26, 0.26)])
        return [(build_polygons([streak, 0.55 * streak - 0.18, 0.55 * streak + 0.16]), MARKING)]
    return trace_pixels(render_decal(decal, ART_SIZE))


@lru_cache(256)
def build_sprite_stamp(name: str, tint: Colour = 0xFFCB2E) -> Stamp:
    """Use the sprite's most detailed drawing. An outline separates it from a light ground."""
    rows = load_drawings()[name][-1]
    size = max(len(rows), len(rows[0]), 10)
    if name in ("breeze", "gale"):
        return trace_pixels(render_sprite(name, size, MARKING))
    return trace_pixels(
        np.pad(render_sprite(name, size, tint), 2, constant_values=DEFAULT), FOREGROUND
    )
