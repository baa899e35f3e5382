"""A function approximator's loss and entropy, over the course of a run."""

from collections import Counter
from collections.abc import Mapping

type Points = list[tuple[int, float]]  # the step count, and a value

# By key of `Learner.diagnostics`. With a critic, the actor's loss says little, and is left out.
PLOT_TITLES = frozendict(value_loss="Critic loss", loss="Loss", entropy="Entropy")


class DiagnosticCurves:
    """A point is the mean of the samples since the previous one, weighted by their steps."""

    def __init__(self) -> None:
        self.points_by_title: dict[str, Points] = {}
        self._sums: dict[str, float] = {}
        self._weights: Counter[str] = Counter()
        self._sampled_step = 0

    def add_sample(self, step_count: int, diagnostics: Mapping[str, float]) -> None:
        weight, self._sampled_step = step_count - self._sampled_step, step_count
        for name, title in PLOT_TITLES.items():
            if weight and name in diagnostics and (name != "loss" or "entropy" not in diagnostics):
                self._sums[title] = self._sums.get(title, 0.0) + weight * diagnostics[name]
                self._weights[title] += weight

    def add_points(self) -> None:
        for title, total in self._sums.items():
            point = self._sampled_step, total / self._weights[title]
            self.points_by_title.setdefault(title, []).append(point)
        self._sums.clear()
        self._weights.clear()
