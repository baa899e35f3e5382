"""Learning curves of the current and previous runs, with a line for the optimum."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from textual_plot.axis_formatter import AxisFormatter

from playground.controllers.training.diagnostics import Points
from playground.mdp.arrays import Floats
from playground.render.colours import AGENT, GOOD, GREY, STOCHASTIC, to_hex
from playground.render.overlay import format_to_width
from playground.tui.widgets.plot import Plot

MAX_RELATIVE_GAP = 20  # the y axis ends this many times |optimum| below the optimum
MARGIN = 0.02  # as a fraction of the y range, so that the frame hides no point


class _LogAxisFormatter(AxisFormatter):  # type: ignore[misc]
    """Labels an axis of log10(steps)."""

    def get_ticks(self, min_: float, max_: float, max_ticks: int = 8) -> list[float]:
        return list(range(math.ceil(min_), math.floor(max_) + 1, 1 + int(max_ - min_) // 7))

    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        return [f"{10 ** (int(tick) % 3)}{' kMGTP'[int(tick) // 3]}".strip() for tick in ticks]


class _FixedTicksFormatter(AxisFormatter):  # type: ignore[misc]
    ticks: Sequence[float] = ()

    def get_ticks(self, min_: float, max_: float, max_ticks: int = 8) -> list[float]:
        return list(self.ticks)

    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        tolerance = 1e-12 * max(map(abs, ticks), default=0)
        return [format_to_width(float(tick) if abs(tick) > tolerance else 0.0, 4) for tick in ticks]


class RunsPlot(Plot):
    """Most learning happens early, so the step axis is logarithmic."""

    def on_mount(self) -> None:
        self.set_x_formatter(_LogAxisFormatter())
        self.y_axis = _FixedTicksFormatter()
        self.set_y_formatter(self.y_axis)

    def show_runs(self, runs: Mapping[int, Points], optimum: float | None) -> None:
        """`runs[0]` is the current run. Each other curve ends in its run's number."""
        if not self.clear_if_changed((runs[0], list(runs), optimum)):
            return
        curves = {number: _to_coordinates(points) for number, points in runs.items()}
        optimum_point = _to_coordinates([(100, optimum)] if optimum else [])
        all_points = np.concatenate([*curves.values(), optimum_point])
        right = math.ceil(all_points[:, 0].max(initial=2))
        low, high = all_points[:, 1].min(initial=0), all_points[:, 1].max(initial=0)
        if optimum:  # very low early returns, as on the cliff, must not flatten the rest
            low = max(low, optimum - MAX_RELATIVE_GAP * abs(optimum))
            curves = {number: np.maximum(curve, [0, low]) for number, curve in curves.items()}
        self.set_xlimits(1 if right > 3 else 0, right)
        high = high if high > low else low + 1
        self.set_ylimits(low - MARGIN * (high - low), high + MARGIN * (high - low))
        self.y_axis.ticks = [low, high]
        if optimum is not None and math.isfinite(optimum):
            # At the curves' resolution, or a curve that reaches it would appear to exceed it.
            dots = np.linspace(0, right, max(self.size.width // 2, 2))
            self.draw_dots(dots, np.full(len(dots), optimum), GOOD)
            row_height = (high - low) / max(self.size.height - 3, 1)
            limits = [limit for limit in (low, high) if abs(limit - optimum) > row_height]
            self.y_axis.ticks = [*limits, optimum]
        for number, curve in curves.items():
            self.draw_curve(curve[:, 0], curve[:, 1], GREY if number else AGENT)
        for number, curve in curves.items():
            if number and len(curve):
                self.scatter(*curve[-1:].T, str(number % 10), to_hex(STOCHASTIC))


def _to_coordinates(points: Points) -> Floats:
    finite_points = [(math.log10(max(x, 1)), y) for x, y in points if math.isfinite(y)]
    return np.array(finite_points).reshape(-1, 2)
