"""The plots of a class's marks."""

from functools import partial
from pathlib import PurePath

import numpy as np
from matplotlib.axes import Axes

from playground.display.figures import Chart, Plots
from playground.display.plots.axes import label_axes
from playground.display.plots.matrix import MAX_NAMED_COUNT, draw_matrix
from playground.packs.marking.marks import Marks, get_short_name
from playground.render.export.style import SERIES_COLOURS


def list_marks_plots(marks: Marks) -> Plots:
    width = 3 + 0.5 * min(len(marks.levels) + 1, 20)
    height = 1.6 + 0.26 * min(len(marks.rows), MAX_NAMED_COUNT)
    scores = Chart(partial(_draw_scores, marks), width, max(height, 2.6))
    return Plots({"scores": scores, "histogram": Chart(partial(_draw_histogram, marks))})


def _draw_scores(marks: Marks, axes: Axes, label: str | None) -> None:
    scores = np.array([marks.list_scores(policy) for policy in marks.rows], float)
    texts = [cells for _, *cells in marks.list_table_rows()[1:]]
    level_names = [*map(get_short_name, marks.levels), "mean"]
    bar = draw_matrix(axes, scores, texts, _list_names(marks), level_names)
    bar.set_label("Score (0 random, 1 optimal)")
    label_axes(axes, label or "Marks", "Level", "Submission")


def _list_names(marks: Marks) -> list[str]:
    """Omit the directories, unless they distinguish the submissions."""
    names = [PurePath(policy).name for policy in marks.rows]
    return names if len(set(names)) == len(names) else list(marks.rows)


def _draw_histogram(marks: Marks, axes: Axes, label: str | None) -> None:
    means = [mean for mean in map(marks.compute_mean_score, marks.rows) if mean is not None]
    axes.hist(np.minimum(means, 1), 10, range=(0, 1), color=SERIES_COLOURS[0], edgecolor="white")
    axes.locator_params(axis="y", integer=True)
    label_axes(axes, label or "Marks", "Mean score (0 random, 1 optimal)", "Submissions")
