"""The colours of values in a figure.

Lightness falls steadily as a value rises, so the order survives greyscale and colour blindness.
An error is palest at 0 instead, and its number has the sign.
"""

import re
from dataclasses import dataclass
from functools import cache
from math import floor, isfinite, isnan, log10
from typing import Self

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from numpy.typing import ArrayLike

from playground.mdp.arrays import Floats
from playground.render.canvas import Pixels
from playground.render.colours import join_channels, split_channels
from playground.render.export.style import RULE
from playground.render.overlay import Overlay

SHADE_COUNT, MAX_DECIMALS = 48, 4
VALUE_COLOURS, COST_COLOURS, ERROR_COLOURS = "YlGnBu", "OrRd", "RdBu"  # Matplotlib's names
_DARKEST = 0.8  # of a colour map, which leaves near-black for walls


@dataclass(frozen=True)
class ColourScale:
    minimum: float
    maximum: float
    label: str = ""
    colour_map: str = VALUE_COLOURS
    decimals: int = 2  # of every number in the figure

    @classmethod
    def from_values(cls, values: ArrayLike, overlay: Overlay) -> Self:
        """Span the finite `values`, which are those of `overlay` that the figure shows."""
        finite = np.asarray(values, float)[np.isfinite(values)]
        minimum, maximum = (float(finite.min()), float(finite.max())) if finite.size else (0, 0)
        magnitude = max(-minimum, maximum)
        # A range as narrow as the solver's error would show that error as contrast.
        if overlay.is_cost or overlay.scale or maximum - minimum <= 1e-4 * magnitude:
            minimum, maximum = min(minimum, 0), max(maximum, 0)
        if overlay.scale:
            minimum = min(minimum, -overlay.scale) if minimum < 0 else 0
            maximum = max(maximum, overlay.scale)
        maximum = maximum if maximum > minimum else minimum + 1
        decimals = _select_decimals(finite, minimum, maximum)
        if overlay.is_error:
            bound = max(magnitude, overlay.scale) or 1
            return cls(-bound, bound, overlay.title, ERROR_COLOURS, decimals)
        colour_map = COST_COLOURS if overlay.is_cost else VALUE_COLOURS
        return cls(minimum, maximum, overlay.title, colour_map, decimals)

    def format_value(self, value: float) -> str:
        """A value that is not 0 never reads as 0."""
        text = f"{value + 0.0:.{self.decimals}f}"
        if not isfinite(value):
            text = "?" if isnan(value) else text.replace("inf", "∞")
        elif abs(value) >= 1e6 or self.decimals > MAX_DECIMALS:
            text = re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.1e}") if value else "0"
        elif value and not float(text):
            text = "≈0"
        return text.replace("-", "−")

    def compute_colours(self, values: ArrayLike) -> Pixels:
        """An infinite value gets the colour of the nearest end, and NaN gets grey."""
        clipped = np.clip(values, self.minimum, self.maximum)
        fractions = np.nan_to_num((clipped - self.minimum) / (self.maximum - self.minimum))
        shades = np.minimum(fractions * SHADE_COUNT, SHADE_COUNT - 1).astype(np.intp)
        return np.where(np.isnan(clipped), RULE, _build_shades(self.colour_map)[shades])

    def compute_colour(self, value: float) -> int:
        return int(self.compute_colours(value))

    def create_mappable(self) -> ScalarMappable:
        colour_map = ListedColormap(split_channels(_build_shades(self.colour_map)) / 255)
        return ScalarMappable(Normalize(self.minimum, self.maximum), colour_map)


PROBABILITY_SCALE = ColourScale(0, 1, "probability")


def _select_decimals(values: Floats, minimum: float, maximum: float) -> int:
    """Show about three digits, or one more if the range is narrow, or none for whole numbers."""
    magnitude = max(-minimum, maximum)
    if (np.abs(values - np.rint(values)) <= 1e-7 * magnitude).all():
        return 0
    exponent = floor(log10(magnitude))
    decimals = max(1 - exponent + (exponent >= 0), 0)
    return decimals + ((maximum - minimum) * 10.0 ** min(decimals, 300) < 5)


@cache
def _build_shades(colour_map: str) -> Pixels:
    start, stop = (0.1, 0.9) if colour_map == ERROR_COLOURS else (0, _DARKEST)
    channels = colormaps[colour_map](np.linspace(start, stop, SHADE_COUNT), bytes=True)[:, :3]
    return join_channels(channels)
