"""The plots that are a level's board under an overlay."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from playground.controllers.named_overlays import (
    OPTIMAL_OVERLAY_KINDS,
    POLICY_OVERLAY_BUILDERS,
    build_optimal_overlay,
)
from playground.display.figures import BoardPlot, Chart, Plots
from playground.display.plots.axes import add_legend, draw_series, format_count_axis, label_axes
from playground.experiments.debugging.analysis import PolicyAnalysis
from playground.experiments.debugging.diagnosis import Diagnosis
from playground.games.analysis.level_analysis import LevelAnalysis
from playground.games.level import Level
from playground.mdp.horizon.solver import HorizonSolution
from playground.mdp.solution import Solution
from playground.render.overlay import Overlay
from playground.render.scene import Scene
from playground.text import format_count

MAX_VECTOR_POINT_COUNT = 5000  # more are rasterised, to keep an SVG or a PDF small


def create_board_plot(level: Level, title: str, build_overlay: Callable[[], Overlay]) -> BoardPlot:
    def build_scene() -> tuple[Scene, Overlay]:
        overlay = build_overlay()
        return level.build_initial_scene(overlay), overlay

    return BoardPlot(title, build_scene)


def list_policy_boards(
    level: Level, policy_name: str | None, build_analysis: Callable[[], PolicyAnalysis]
) -> dict[str, BoardPlot]:
    title = level.name if policy_name is None else f"{level.name}: {policy_name}"

    def build_overlay(kind: str) -> Overlay:
        return POLICY_OVERLAY_BUILDERS[kind](build_analysis())

    return {
        kind: create_board_plot(level, title, partial(build_overlay, kind))
        for kind in POLICY_OVERLAY_BUILDERS
    }


def list_level_plots(level: Level) -> Plots:
    return Plots({"board": BoardPlot(level.name, lambda: (level.build_initial_scene(), None))})


def list_solution_plots(solution: Solution) -> Plots:
    """A solution that was unpickled, or came from a bare model, has no board."""
    chart = Chart(lambda axes, label: _draw_state_values(axes, solution, label), 6.4)
    if not isinstance(level := solution.get_bound_level(), Level):
        return Plots({"by_state": chart})
    boards = list_check_plots(LevelAnalysis(level, solution)).by_kind
    return Plots({**boards, "by_state": chart})


def list_check_plots(analysis: LevelAnalysis) -> Plots:
    level, solution, title = analysis.level, analysis.solution, analysis.level.name
    if isinstance(solution, HorizonSolution):
        title += f", {format_count(len(solution.schedule), 'step')} left"
    return Plots(
        {
            kind: create_board_plot(level, title, partial(build_optimal_overlay, kind, analysis))
            for kind in OPTIMAL_OVERLAY_KINDS
        }
    )


def list_diagnosis_plots(diagnosis: Diagnosis) -> Plots:
    boards = list_policy_boards(diagnosis.analysis.level, None, lambda: diagnosis.analysis)
    return Plots({"regret": boards["regret"]} | boards)


def _draw_state_values(axes: Axes, solution: Solution, label: str | None) -> None:
    count = len(solution.values)
    style = {"linestyle": "", "marker": "o", "markersize": 4 if count < 200 else 1}
    line = draw_series(axes, np.arange(count), solution.values, label or "V*", **style)
    line.set_rasterized(count > MAX_VECTOR_POINT_COUNT)
    label_axes(axes, "Optimal values", "State", "V*")
    format_count_axis(axes)
    axes.set_xlim(-0.02 * count, 1.02 * (count - 1) + 0.1)
    add_legend(axes)
