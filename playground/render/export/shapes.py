"""Vector outlines: of pixel art, of a field of colours, and of arrows."""

from collections.abc import Sequence
from math import atan2

import numpy as np
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from playground.mdp.arrays import Bools
from playground.render.canvas import Pixels
from playground.render.colours import DEFAULT, Colour

type Stamp = Sequence[tuple[Path, Colour]]
"""Filled outlines, bottom layer first, that fit a unit square centred on the origin."""


def build_polygons(corners: ArrayLike) -> Path:
    """Return one path for all the polygons of `corners`, which is [polygon, corner, (x, y)]."""
    return Path.make_compound_path_from_polys(np.asarray(corners, float))


def trace_mask(mask: Bools) -> Path:
    """Cover the true cells of `mask`, which is [y, x], with one rectangle for each run."""
    y, x = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    top, left, right = y[::2], x[::2], x[1::2]
    corners = [(left, top), (right, top), (right, top + 1), (left, top + 1)]
    return build_polygons(np.transpose(corners, (2, 0, 1)))


def trace_pixels(pixels: Pixels, outline: Colour | None = None) -> Stamp:
    """Return square pixel art as a stamp, with a thin `outline` if one is given.

    Each layer also lies under all later ones, so antialiasing leaves no seams between colours.
    """
    colours, counts = np.unique(pixels[pixels != DEFAULT], return_counts=True)
    to_unit_square = Affine2D().scale(1 / len(pixels)).translate(-0.5, -0.5)
    remaining, layers = pixels != DEFAULT, []
    if outline is not None and remaining.any():
        corners = np.asarray(trace_mask(remaining).vertices).reshape(-1, 5, 2)[:, :4]
        growth = 0.03 * len(pixels) * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        layers.append((build_polygons(corners + growth).transformed(to_unit_square), outline))
    for colour in colours[np.argsort(-counts, kind="stable")].tolist():
        layers.append((trace_mask(remaining).transformed(to_unit_square), colour))
        remaining = remaining & (pixels != colour)
    return layers


def build_arrow(direction: tuple[int, int], tail: float, tip: float, head: float) -> Path:
    """Return an arrow along (down, right), from distance `tail` to `tip` from the origin.

    `head` is the length of its head. With no direction, it is a dot.
    """
    if direction == (0, 0):
        return Path.circle((0, 0), head * 0.55)
    neck = max(tip - head, tail)
    side = [(tail, head * 0.15), (neck, head * 0.15), (neck, head * 0.52)]
    corners = [*side, (tip, 0), *((x, -y) for x, y in reversed(side))]
    return build_polygons([corners]).transformed(Affine2D().rotate(atan2(*direction)))


def build_swatch(colour: Colour) -> Stamp:
    return [(build_polygons([[(-0.4, -0.4), (0.4, -0.4), (0.4, 0.4), (-0.4, 0.4)]]), colour)]
