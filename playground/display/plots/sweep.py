"""The plots of a sweep: for each group of rows, its learning curves and its results."""

import math

from matplotlib.axes import Axes

from playground.agents.learning.measures import MEASURE_LABELS
from playground.display.figures import Chart, Plots
from playground.display.plots.axes import (
    MARKERS,
    add_legend,
    draw_series,
    format_count_axis,
    format_label,
    get_series_style,
    label_axes,
    label_rows,
)
from playground.experiments.sweep.results import Row, Sweep
from playground.render.colours import to_hex
from playground.render.curves import compute_y_range
from playground.render.export.style import MUTED
from playground.text import format_count

MAX_CURVE_COUNT = 10
MAX_PANEL_COUNT = 12


def list_sweep_plots(sweep: Sweep) -> Plots:
    """A single plot holds the rows of every group."""
    groups = [[row for row in group if not row.error] for group in sweep.groups]
    groups = [group for group in groups if group]
    style_indices: dict[str, int] = {}  # by label, and shared by the panels
    panels = [
        _Panel(
            sweep, group, sweep.list_column_keys(group), sweep.format_title(group), style_indices
        )
        for group in groups[:MAX_PANEL_COUNT]
    ]
    overview = panels[0]
    if len(groups) > 1:
        ranks = {row: rank for group in groups for rank, row in enumerate(group)}
        keys = [key for row in ranks for key in row.settings]
        overview = _Panel(sweep, sorted(ranks, key=ranks.__getitem__), keys, sweep.level.name, {})
    curves, ranking = overview.list_charts()
    return Plots({"curves": curves, "ranking": ranking}, [panel.list_charts() for panel in panels])


class _Panel:
    def __init__(
        self,
        sweep: Sweep,
        rows: list[Row],
        keys: list[str],
        title: str,
        style_indices: dict[str, int],
    ) -> None:
        self._sweep, self._rows = sweep, rows[:MAX_CURVE_COUNT]
        self._labels = [row.format_label(keys) or row.label for row in self._rows]
        self._style_indices = [
            style_indices.setdefault(label, len(style_indices)) for label in self._labels
        ]
        is_clipped = len(rows) > MAX_CURVE_COUNT
        self._title = format_label(title) + f" (best {MAX_CURVE_COUNT} of {len(rows)})" * is_clipped

    def list_charts(self) -> list[Chart]:
        label_width = 0.065 * max(len(format_label(label)) for label in self._labels)
        return [Chart(self._draw_curves, 6, 3.8), Chart(self._draw_ranking, 3 + label_width, 3.8)]

    def _draw_curves(self, axes: Axes, title: str | None) -> None:
        sweep, has_other_data = self._sweep, axes.has_data()
        for rank, (row, label) in enumerate(zip(self._rows, self._labels, strict=True)):
            x, mean, ci95 = row.curve
            style = {} if has_other_data else get_series_style(self._style_indices[rank])
            colour = draw_series(axes, x, mean, label, zorder=20 - rank, **style).get_color()
            axes.fill_between(x, mean - ci95, mean + ci95, color=colour, alpha=0.16, linewidth=0)
        label_axes(axes, title or self._title, sweep.unit.capitalize(), sweep.curve_title)
        format_count_axis(axes)
        if not has_other_data:
            low, high = compute_y_range([row.curve for row in self._rows])
            axes.set_ylim(low - 0.03 * (high - low), high + 0.03 * (high - low), auto=None)
        add_legend(axes)

    def _draw_ranking(self, axes: Axes, title: str | None) -> None:
        sweep, tick_labels = self._sweep, []
        for rank, (row, label) in enumerate(zip(self._rows, self._labels, strict=True)):
            tick_labels.append(
                format_label(label) + sweep.describe_metric(row).replace(" ", "\n", 1)
            )
            index = self._style_indices[rank]
            colour, marker = get_series_style(index)["color"], MARKERS[index % len(MARKERS)]
            score, error = row.get_estimate(sweep.ranking_metric)
            if math.isfinite(score):
                axes.errorbar(score, rank, xerr=error, fmt=marker, color=colour, capsize=3)
            else:
                axes.text(0.02, rank, str(score), transform=axes.get_yaxis_transform())
            if sweep.exact and math.isfinite(optimum := sweep.optimal_values[row.variant] or 0):
                span = [rank - 0.5, rank + 0.5]
                axes.plot([optimum] * 2, span, "--", color=to_hex(MUTED), linewidth=1)
        label_rows(axes, tick_labels)
        metric = sweep.ranking_metric
        x_label = MEASURE_LABELS.get(metric, f"Greedy policy's {metric.replace('_', ' ')}")
        x_label += f" (dashed: {sweep.level.optimum_label})" * sweep.exact
        seeds = format_count(len(sweep.seeds), "seed")
        x_label += f"\nmean of {seeds}, with 95% interval" if len(sweep.seeds) > 1 else ""
        label_axes(axes, title or "Ranking", x_label)
        axes.locator_params(axis="x", nbins=5)
        axes.grid(axis="x", alpha=0.3)
