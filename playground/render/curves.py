"""Curves with confidence bands, in characters. Each is numbered, so colour is optional."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Floats
from playground.render.canvas import Canvas
from playground.render.colours import AGENT, BAD, GOOD, GREY, STOCHASTIC

CURVE_COLOURS = (AGENT, STOCHASTIC, GOOD, BAD, 0xA970F0, 0x22A39F)
AXIS_WIDTH = 9
MARKER_SPACING = 12  # columns


class Band(NamedTuple):
    """A mean and the half-width of its confidence interval. Either is NaN where it is unknown."""

    x: Floats
    mean: Floats
    ci95: Floats


def compute_y_range(bands: Sequence[Band]) -> tuple[float, float]:
    """Return limits that cover every curve, except low outliers that would flatten the rest."""
    bands = [band for band in bands if np.isfinite(band.mean).any()]
    if not bands:
        return 0.0, 1.0
    means = np.concatenate([band.mean for band in bands])
    ci95 = np.nan_to_num(np.concatenate([band.ci95 for band in bands]))
    low, high = np.nanmin(means), np.nanmax(means)
    low = max(low, high - 4 * (high - np.nanquantile(means, 0.25)))
    margin = 0.1 * (high - low) or 0.1 * abs(high) or 0.5
    if low == high:
        return low - margin, high + margin
    return max(np.nanmin(means - ci95), low - margin), min(np.nanmax(means + ci95), high + margin)


def draw_curves(bands: Sequence[Band], unit: str, columns: int, rows: int) -> Canvas:
    """Number the curves from 1, and draw the first on top."""
    canvas, width, height = Canvas(columns, rows), max(columns - AXIS_WIDTH, 1), rows - 2
    (low, high), max_x = compute_y_range(bands), max(band.x[-1] for band in bands)
    column_xs = np.arange(1, width + 1) * max_x / width

    def to_points(band: Band, values: Floats) -> list[tuple[int, int]]:
        """Return the column and row of each finite value. The row may be outside the plot."""
        fractions = (high - np.interp(column_xs, band.x, values, np.nan, np.nan)) / (high - low)
        indices = np.flatnonzero(np.isfinite(fractions))
        point_rows = np.rint(np.clip(fractions[indices] * (height - 1), -1, height)).astype(int)
        return list(zip((indices + AXIS_WIDTH).tolist(), point_rows.tolist(), strict=True))

    layers = list(enumerate(zip(bands, CURVE_COLOURS, strict=False)))[::-1]
    for _, (band, colour) in layers:
        edges = (to_points(band, band.mean + sign * band.ci95) for sign in (1, -1))
        for (column, top), (_, bottom) in zip(*edges, strict=True):
            for row in range(top, bottom + 1):
                canvas.draw_text(column, row, "░", colour)
    for _, (band, colour) in layers:
        canvas.draw_polyline(to_points(band, band.mean), colour)
    for index, (band, colour) in layers:
        for column, row in to_points(band, band.mean)[-1 - 2 * index :: -MARKER_SPACING]:
            canvas.draw_text(column, row, str(index + 1), colour)

    # The axes are drawn last, over any points below the plot.
    decimals = max(0, 2 - int(np.floor(np.log10(high - low))))
    for row in range(height):
        value = high - (high - low) * row / (height - 1)
        label = f"{round(value, decimals) + 0.0:.{decimals}f}"
        label = label if len(label) <= AXIS_WIDTH - 2 else f"{value:.0e}"
        has_tick = row % 4 == 0 or row == height - 1
        canvas.draw_text(0, row, (f"{label} ┤" if has_tick else "│").rjust(AXIS_WIDTH), GREY)
    canvas.draw_text(AXIS_WIDTH - 1, height, "└" + "─" * width, GREY)
    canvas.draw_text(AXIS_WIDTH - 1, height + 1, f"0{f'{max_x:,.0f} {unit}':>{width}}", GREY)
    return canvas
