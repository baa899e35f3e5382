"""What a run reports if its aim is no policy: a prediction's error, or a bandit's regret."""

from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Floats, Ints
from playground.text import format_percent

MEASURE_LABELS = frozendict(
    rms_error="RMS error",  # after the last episode
    mean_rms_error="Mean RMS error",  # over all episodes
    regret="Regret",  # of an episode
    optimal_action="Optimal actions",  # as a fraction of all steps
)


class MeasureCurve(NamedTuple):
    title: str
    unit: str  # "steps" or "episodes"
    values: Floats  # after 1, 2, ... of those
    best_value: float | None = None

    def downsample(self, max_count: int, is_logarithmic: bool = False) -> tuple[Ints, Floats]:
        """Return the ends of at most `max_count` bins, and the mean of each."""
        count = len(self.values)
        edges = np.linspace(0, count, max_count + 1)
        if is_logarithmic:
            edges = np.rint(np.geomspace(1, count + 1, max_count + 1)) - 1
        ends = np.unique(np.ceil(edges).astype(np.int64))
        return ends[1:], np.add.reduceat(self.values, ends[:-1]) / np.diff(ends)


class Measures(NamedTuple):
    values: dict[str, float]  # by a key of MEASURE_LABELS. Runs are ranked by the first, ascending
    curves: list[MeasureCurve]  # the last is the most telling

    def format_values(self) -> dict[str, str]:
        """By label."""
        return {
            MEASURE_LABELS[name]: format_percent(value)
            if name == "optimal_action"
            else f"{value:.4g}"
            for name, value in self.values.items()
        }
