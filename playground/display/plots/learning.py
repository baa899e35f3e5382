"""The plots of a training run and of a prediction."""

from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from playground.agents.learning.measures import MeasureCurve
from playground.agents.learning.run import Run
from playground.display.figures import BoardPlot, Chart, Plots
from playground.display.plots.axes import (
    MARKERS,
    MAX_POINT_COUNT,
    add_legend,
    count_series,
    draw_reference,
    draw_series,
    format_count_axis,
    label_axes,
)
from playground.display.plots.boards import (
    MAX_VECTOR_POINT_COUNT,
    create_board_plot,
    list_policy_boards,
)
from playground.experiments.debugging.analysis import PolicyAnalysis
from playground.experiments.prediction import Prediction
from playground.games.level import Level
from playground.mdp.arrays import Floats, Ints
from playground.mdp.horizon.solver import compute_optimal_return
from playground.text import format_count

CURVE_LABELS = frozendict(
    total_reward="Total reward per training episode",
    length="Steps per training episode",
    discounted_return="Return per training episode",
)
SMOOTHING_RADIUS = 5  # points of `Run.curve` on each side
MAX_REFERENCE_COST = 20_000_000  # outcomes times steps; past it, a plot omits the optimum
MAX_JOINED_STATE_COUNT = 200
MAX_DASHED_POINT_COUNT = 300


def list_run_plots(run: Run) -> Plots:
    if run.by_step is not None:
        return _list_bandit_plots(run)
    if not run.learner.learns_policy and run.measures is not None:
        return list_prediction_plots(Prediction.from_run(run))
    charts = {name: Chart(partial(_draw_training_curve, run, name)) for name in CURVE_LABELS}
    boards, level = {}, run.level
    if level.world.is_model_ready and level.world.model is not None:
        boards = list_policy_boards(
            level, run.learner.title, lambda: PolicyAnalysis.from_policy(level, run.policy)
        )
    return Plots({**charts, **boards}, [[charts["total_reward"], charts["length"]]])


def list_prediction_plots(prediction: Prediction) -> Plots:
    level, name = prediction.level, prediction.run.learner.title
    charts = {"by_state": Chart(partial(_draw_predicted_values, prediction))}
    if prediction.rms_error is not None:
        y_label = f"RMS error{_describe_mean(prediction.runs)}"
        curve = MeasureCurve(y_label, "episodes", prediction.rms_error)
        charts = {"rms_error": Chart(partial(_draw_measure, level, name, curve))} | charts
    boards: dict[str, BoardPlot] = {}
    if level.world.model is not None:
        overlay = replace(prediction.build_overlay(), title="estimated V")
        boards["values"] = create_board_plot(level, f"{level.name}: {name}", lambda: overlay)
    return Plots({**charts, **boards}, [list(charts.values())])


def list_curve_points(run: Run, name: str) -> tuple[Ints, Floats, Ints]:
    """Return the step count, the mean of `name` and the episode count of each stage with episodes.

    Unlike `run.curve`, this includes the stage in which a run was interrupted.
    """
    curve = run.curve
    counts = np.diff([0, *curve.episodes, run.episodes])
    sums = np.nan_to_num(getattr(curve, name) * counts[:-1])
    sums = np.append(sums, getattr(run.totals, name) - sums.sum())
    mask = counts > 0
    return np.append(curve.steps, run.steps)[mask], sums[mask] / counts[mask], counts[mask]


def compute_moving_average(means: Floats, counts: Ints) -> Floats:
    """Average each of `means` with its neighbours, weighted by their episode `counts`."""
    radius = min(SMOOTHING_RADIUS, len(means) // 10)
    window, span = np.ones(2 * radius + 1), slice(radius, radius + len(means))
    return np.convolve(means * counts, window)[span] / np.convolve(counts, window)[span]


def _list_bandit_plots(run: Run) -> Plots:
    means = {name: column.astype(float) for name, column in (run.by_step or {}).items()}
    suffix = _describe_mean(run.episodes)
    curves = {
        "reward": MeasureCurve(f"Reward{suffix}", "steps", means["reward"]),
        "optimal_action": MeasureCurve(
            f"Optimal actions{suffix}", "steps", means["optimal_action"], best_value=1.0
        ),
        "regret": MeasureCurve(f"Total regret{suffix}", "steps", np.cumsum(means["regret"])),
    }
    charts = {
        kind: Chart(partial(_draw_measure, run.level, run.learner.title, curve))
        for kind, curve in curves.items()
    }
    return Plots(charts, [[charts["reward"], charts["optimal_action"]]])


def _describe_mean(run_count: int) -> str:
    return f", mean of {format_count(run_count, 'run')}" if run_count > 1 else ""


def _draw_training_curve(run: Run, name: str, axes: Axes, label: str | None) -> None:
    level, (steps, means, counts) = run.level, list_curve_points(run, name)
    label = label or run.learner.title + ", self-play" * level.is_self_play
    if len(means):
        smoothed = compute_moving_average(means, counts)
        line = draw_series(axes, steps, smoothed, label, zorder=3)
        axes.plot(steps, means, color=line.get_color(), alpha=0.25, linewidth=0.7)
    else:
        axes.text(0.5, 0.5, "No episode has ended", ha="center", transform=axes.transAxes)
    if name != "length" and not level.is_self_play:
        optimum = _compute_optimum(level, 1 if name == "total_reward" else level.gamma)
        draw_reference(axes, optimum, level.optimum_label)
    label_axes(axes, level.name, "Steps", CURVE_LABELS[name])
    format_count_axis(axes)
    add_legend(axes)


def _compute_optimum(level: Level, gamma: float) -> float | None:
    model = level.world.model if level.world.is_model_ready else None
    if model is None or model.probability.size * level.max_steps > MAX_REFERENCE_COST:
        return None
    return compute_optimal_return(model, level.max_steps, gamma)


def _draw_measure(
    level: Level, name: str, curve: MeasureCurve, axes: Axes, label: str | None
) -> None:
    x, y = curve.downsample(MAX_POINT_COUNT) if len(curve.values) else ((), ())
    style = {}
    if len(x) > MAX_DASHED_POINT_COUNT:  # noise hides dashes, so markers identify the curve
        style = {"marker": MARKERS[count_series(axes) % len(MARKERS)], "markevery": len(x) // 10}
        style |= {"linewidth": 0.8, "linestyle": "-", "markeredgecolor": "white"}
    draw_series(axes, x, y, label or name, **style)
    label_axes(axes, level.name, curve.unit.capitalize(), curve.title)
    format_count_axis(axes)
    if curve.best_value is not None:
        axes.set_ylim(0, 1.02 * curve.best_value)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(axes)


def _draw_predicted_values(prediction: Prediction, axes: Axes, label: str | None) -> None:
    states, level = np.flatnonzero(prediction.state_mask), prediction.level
    is_dense = len(states) > MAX_JOINED_STATE_COUNT
    style = {"markersize": 1.5 if is_dense else 4} | ({"linestyle": ""} if is_dense else {})
    style["rasterized"] = len(states) > MAX_VECTOR_POINT_COUNT
    truth_label = "true values"
    if (
        prediction.true_values is not None
        and truth_label not in axes.get_legend_handles_labels()[1]
    ):
        truth_style = {"color": "black", "marker": "+", "linewidth": 0.8, "gid": truth_label}
        true_values = prediction.true_values[states]
        axes.plot(states, true_values, label=truth_label)[0].set(**truth_style | style)
    marker, name = MARKERS[count_series(axes) % len(MARKERS)], prediction.run.learner.title
    draw_series(axes, states, prediction.values[states], label or name, marker=marker, **style)
    x_label = "Observation index" if level.world.model is None else "State"
    label_axes(axes, level.name, x_label, f"Value{_describe_mean(prediction.runs)}")
    axes.locator_params(axis="x", integer=True)
    axes.grid(alpha=0.3)
    add_legend(axes)
