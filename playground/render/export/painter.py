"""Draws a diagram on Matplotlib axes.

Coordinates are inches at the diagram's natural size, with y downwards. On axes of another size,
the text scales with the shapes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, AffineDeltaTransform
from numpy.typing import ArrayLike

from playground.render.colours import Colour, get_contrasting_colour, to_hex
from playground.render.export.colour_scale import ColourScale
from playground.render.export.shapes import Stamp
from playground.render.export.style import FOREGROUND, MUTED
from playground.render.text_layout import clip_text
from playground.text import to_single_line

POINTS_PER_INCH = 72
MAX_TEXT_LENGTH = 200
_CAP_HEIGHT = 0.73  # of the font size


@dataclass(frozen=True)
class Drawing:
    """What a scene's drawing function returns: its natural size in inches, and its annotations."""

    width: float
    height: float
    scale: ColourScale | None = None
    note: str = ""  # for the subtitle, such as how a large map was simplified
    bar_span: tuple[float, float] = (0, 1)  # the colour bar's bottom and top, as axes fractions


class _ScaledText(Text):
    natural_size = 9.0

    def draw(self, renderer: RendererBase) -> None:
        assert self.axes is not None
        zoom = abs(self.axes.transData.get_matrix()[0, 0]) / self.axes.figure.dpi
        self.get_fontproperties().set_size(round(self.natural_size * zoom, 2))
        super().draw(renderer)


class Painter:
    """Whatever is drawn later lies on top."""

    def __init__(self, axes: Axes) -> None:
        self.axes = axes

    def set_bounds(self, left: float, top: float, right: float, bottom: float) -> None:
        self.axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", xticks=[], yticks=[])
        self.axes.set_axis_off()

    def draw_paths(
        self,
        paths: Sequence[Path],
        fills: Sequence[Colour] = (),
        edges: Sequence[Colour] = (),
        line_width: float = 0.6,
        **properties: Any,
    ) -> None:
        """`fills` and `edges` cycle over `paths`, and `line_width` is in points."""
        collection = PathCollection(
            paths,
            facecolors=list(map(to_hex, fills)) or "none",
            edgecolors=list(map(to_hex, edges)) or "none",
            linewidths=line_width if edges else 0,
            **{"snap": False, "clip_on": False, "zorder": 1} | properties,
        )
        collection.set_in_layout(False)
        self.axes.add_collection(collection, autolim=False)

    def draw_stamp(self, stamp: Stamp, centres: ArrayLike, size: float) -> None:
        """Draw `stamp` at each (x, y) of `centres`. A vector file stores its outlines once."""
        if not stamp or not np.size(centres):
            return
        paths, colours = zip(*stamp, strict=True)
        to_offset = AffineDeltaTransform(self.axes.transData)  # type: ignore[arg-type]
        self.draw_paths(
            paths,
            colours,
            offsets=np.repeat(np.reshape(centres, (-1, 2)), len(stamp), axis=0),
            offset_transform=self.axes.transData,
            transform=Affine2D().scale(size) + to_offset,
        )

    def draw_text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 9,
        colour: Colour = FOREGROUND,
        max_width: float | None = None,
        **properties: Any,
    ) -> None:
        """Centre one line on (`x`, `y`). Past `max_width`, it shrinks and is then clipped."""
        if max_width is not None:
            text, size = fit_text(text, size, max_width)
        if not text:
            return
        baseline = y + size * _CAP_HEIGHT / 2 / POINTS_PER_INCH
        artist = _ScaledText(x, baseline, text, color=to_hex(colour), horizontalalignment="center")
        artist.set(**{"zorder": 1, "clip_on": False, "in_layout": False} | properties)
        artist.natural_size = size
        self.axes.add_artist(artist)

    def draw_tag(self, x: float, y: float, text: str, size: float, colour: Colour) -> None:
        """Draw `text` on a rounded label of `colour`."""
        box = {"boxstyle": "round,pad=0.18", "facecolor": to_hex(colour), "linewidth": 0}
        self.draw_text(x, y, text, size, get_contrasting_colour(colour), bbox=box)

    def draw_axis_label(self, x: float, y: float, text: str) -> None:
        self.draw_text(x, y, text, 7.5, MUTED)


def build_rectangle(left: float, top: float, width: float, height: float) -> Path:
    return Path.unit_rectangle().transformed(Affine2D().scale(width, height).translate(left, top))


def measure_text(text: str, size: float) -> float:
    """Return the width of `text` in inches."""
    return sum(map(_measure_character, text)) * size / POINTS_PER_INCH


def fit_text(text: str, size: float, max_width: float) -> tuple[str, float]:
    """Return users' `text` as one line within `max_width`, and its size: at least 75% of `size`."""
    text = clip_text(to_single_line(text), MAX_TEXT_LENGTH)
    size = max(min(size, max_width / (measure_text(text, 1) or 1)), 0.75 * size)
    while len(text) > 1 and measure_text(text, size) > max_width * 1.001:
        text = text.removesuffix("…")[:-1] + "…"
    return text, size


@lru_cache(1024)
def _measure_character(character: str) -> float:
    """Return its advance at size 1."""
    font = FontProperties(size=100)
    pair_width, single_width = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{character}|", "||")
    )
    return (pair_width - single_width) / 100
