"""A table of scores from 0 to 1 as a heat map. Its colours are monotonic in lightness."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar

from playground.display.plots.axes import format_label, label_rows
from playground.mdp.arrays import Floats

MAX_NAMED_COUNT = 60  # of rows or columns; more are numbered
MAX_ANNOTATED_CELL_COUNT = 400
MAX_NAME_LENGTH = 28


def draw_matrix(
    axes: Axes,
    scores: Floats,
    texts: Sequence[Sequence[str]],
    row_names: Sequence[str],
    column_names: Sequence[str],
) -> Colorbar:
    """A cell whose score is NaN is blank, except for its text."""
    row_count, column_count = scores.shape
    edges = np.arange(column_count + 1) - 0.5, np.arange(row_count + 1) - 0.5
    mesh = axes.pcolormesh(*edges, scores, cmap="cividis", vmin=0, vmax=1)
    if scores.size <= MAX_ANNOTATED_CELL_COUNT:
        mesh.set(edgecolor="white", linewidth=0.5)
        for (row, column), score in np.ndenumerate(scores):
            text, colour = texts[row][column], "white" if score < 0.5 else "black"
            axes.text(column, row, text, ha="center", va="center", size=7.5, color=colour)
    if row_count <= MAX_NAMED_COUNT:
        label_rows(axes, [format_label(name, MAX_NAME_LENGTH) for name in row_names])
    if column_count <= MAX_NAMED_COUNT:
        names = [format_label(name, MAX_NAME_LENGTH) for name in column_names]
        style: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(column_count), names, parse_math=False, usetex=False, **style)
    axes.set_ylim(row_count - 0.5, -0.5)
    return axes.figure.colorbar(mesh, ax=axes, extend="min" if (scores < 0).any() else "neither")
