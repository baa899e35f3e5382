"""The plots of an evaluation, a comparison of values, a review and a class's marks."""

import math
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from playground.display.figures import BoardPlot, Chart, Plots
from playground.display.plots.axes import (
    MARKERS,
    add_legend,
    draw_reference,
    draw_series,
    format_count_axis,
    format_label,
    label_axes,
    label_rows,
)
from playground.display.plots.boards import MAX_VECTOR_POINT_COUNT, list_policy_boards
from playground.experiments.comparison.result import Comparison
from playground.experiments.evaluation.report import Report, format_estimate
from playground.mdp.coaching import Review
from playground.render.export.style import SERIES_COLOURS
from playground.text import format_percent

# The fill and the hatch of each result. The fills are pale, for black text.
OUTCOME_STYLES = frozendict(
    win=("#7FC4EC", ""), draw=("#F3E88B", ".."), loss=("#EBA173", "//"), timeout=("#DDDDDD", "xx")
)
MIN_LABELLED_FRACTION = 0.12
MAX_NAME_LENGTH = 24
MAX_MARKED_STEP_COUNT = 40
_ROW_GID = "policy row"


def list_report_plots(report: Report) -> Plots:
    draw_total = partial(_draw_estimate, report, is_total=True)
    charts = {"total_reward": Chart(draw_total, height=1.9)}
    if report.value is not None:
        charts = {"start_value": Chart(partial(_draw_estimate, report), height=1.9)} | charts
    charts["outcomes"] = Chart(partial(_draw_outcomes, report), height=1.9)
    boards, analysis = {}, report.analysis
    if analysis is not None:
        boards = list_policy_boards(report.level, report.policy, lambda: analysis)
    return Plots({**charts, **boards}, [[next(iter(charts.values())), charts["outcomes"]]])


def list_comparison_plots(comparison: Comparison) -> Plots:
    board = BoardPlot(
        comparison.level.name, lambda: (comparison.build_scene(), comparison.build_overlay())
    )
    scatter = Chart(partial(_draw_comparison, comparison), 4.2, 3.8)
    plots: dict[str, Chart | BoardPlot] = {"scatter": scatter, "errors": board}
    return Plots(plots if comparison.matches else {"errors": board} | plots)


def list_review_plots(review: Review) -> Plots:
    return Plots({"return": Chart(partial(_draw_review, review), 6.4)})


def _add_row(axes: Axes, name: str) -> int:
    """Return the y of a new row, below those of the policies that are already on `axes`."""
    has_rows = axes.yaxis.get_gid() == _ROW_GID
    names = [text.get_text() for text in axes.get_yticklabels()] if has_rows else []
    axes.yaxis.set_gid(_ROW_GID)
    label_rows(axes, [*names, format_label(name, MAX_NAME_LENGTH)])
    return len(names)


def _draw_estimate(report: Report, axes: Axes, label: str | None, is_total: bool = False) -> None:
    mean, ci95, optimum = report.value, report.value_ci95, report.optimal_value
    x_label = f"Expected return (γ = {report.gamma:g})"
    if is_total:
        mean, ci95, optimum = report.total_reward, report.ci95, report.ceiling
        x_label = "Expected total reward"
    row, text = _add_row(axes, label or report.policy), format_estimate(mean, ci95)
    if mean is not None and math.isfinite(mean):
        error = ci95 if ci95 is not None and math.isfinite(ci95) else None
        axes.errorbar(mean, row, xerr=error, fmt="o", color=SERIES_COLOURS[0], capsize=4)
        box = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
        axes.annotate(
            text, (mean, row), (0, 7), textcoords="offset points", ha="center", size=8, bbox=box
        )
    else:
        axes.text(0.02, row, text, va="center", transform=axes.get_yaxis_transform())
    draw_reference(axes, optimum, report.level.optimum_label, is_vertical=True)
    axes.update_datalim([(0, row)])
    axes.margins(x=0.18)
    has_intervals = any(getattr(container, "has_xerr", False) for container in axes.containers)
    label_axes(axes, report.level.name, x_label + ", with 95% interval" * has_intervals)
    axes.grid(axis="x", alpha=0.3)
    add_legend(axes)


def _draw_outcomes(report: Report, axes: Axes, label: str | None) -> None:
    row, left = _add_row(axes, label or report.policy), 0.0
    for result, (colour, hatch) in OUTCOME_STYLES.items():
        if (fraction := report.outcomes.get(result, 0)) <= 1e-6:
            continue
        is_listed = result in axes.get_legend_handles_labels()[1]
        (bar,) = axes.barh(row, fraction, 0.7, left, color=colour, label="_" * is_listed + result)
        bar.set(hatch=hatch, hatchcolor="#00000040", edgecolor="white")
        if fraction >= MIN_LABELLED_FRACTION:
            box = {"facecolor": colour, "linewidth": 0, "pad": 1}
            text = format_percent(fraction)
            axes.text(left + fraction / 2, row, text, ha="center", va="center", size=8, bbox=box)
        left += fraction
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    label_axes(axes, "Outcomes", "Fraction of episodes")
    add_legend(axes, loc="center left", bbox_to_anchor=(1, 0.5), handleheight=1.4)


def _draw_comparison(comparison: Comparison, axes: Axes, label: str | None) -> None:
    """The points lie on the diagonal if the values match."""
    expected, errors = comparison.expected.ravel(), comparison.errors.ravel()
    is_finite = np.isfinite(expected) & np.isfinite(errors)
    is_wrong = np.abs(errors) > comparison.tolerance
    for name, mask, marker in (("matches", ~is_wrong, "o"), ("differs", is_wrong, "x")):
        x, y = expected[mask & is_finite], errors[mask & is_finite]
        style = {"linestyle": "", "marker": marker, "rasterized": len(x) > MAX_VECTOR_POINT_COUNT}
        draw_series(axes, x, x + y, f"{label} {name}" if label else name, markersize=4, **style)
    origin = float(expected[is_finite].mean()) if is_finite.any() else 0.0
    axes.axline((origin, origin), slope=1, color="grey", linewidth=0.8, zorder=1)
    label_axes(axes, comparison.level.name, f"Exact {comparison.kind}", f"Your {comparison.kind}")
    axes.grid(alpha=0.3)
    add_legend(axes)


def _draw_review(review: Review, axes: Axes, label: str | None) -> None:
    """The first curve is the start value plus the other two, and it ends at the return."""
    regrets = np.cumsum([0, *(part.cost for part in review.parts)])
    randomness = np.cumsum([0, *(part.luck for part in review.parts)])
    curves = {
        "expected return if optimal from here": review.start_value - regrets + randomness,
        "lost to regret": -regrets,
        "gained by randomness": randomness,
    }
    for (name, values), marker in zip(curves.items(), MARKERS, strict=False):
        marker = marker if len(values) <= MAX_MARKED_STEP_COUNT else ""
        draw_series(axes, np.arange(len(values)), values, name, marker=marker, markersize=4)
    label_axes(axes, label or "Regret and randomness", "Steps", "Discounted to the start")
    format_count_axis(axes)
    add_legend(axes)
