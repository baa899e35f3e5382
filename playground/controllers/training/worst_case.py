"""In self-play, the greedy policy's worst-case value on each side, over the course of a run."""

from functools import cached_property

from playground.agents.learning.self_play import WorstCaseEvaluator
from playground.controllers.training.comparison import SMALL_STATE_COUNT
from playground.games.level import Level
from playground.text import format_number


class WorstCaseCurves:
    def __init__(self, level: Level) -> None:
        """`level` is a board with numbered states."""
        self._level = level
        self.is_small = level.world.observation_count <= SMALL_STATE_COUNT
        self.points_by_side: dict[str, list[tuple[int, float]]] = {}  # of a step count and a value

    @cached_property
    def evaluator(self) -> WorstCaseEvaluator:
        return WorstCaseEvaluator(self._level)

    def format_values(self) -> dict[str, str]:
        """Return the latest values by label."""
        return {
            f"Worst case as {side}": format_number(points[-1][1], 3)
            for side, points in self.points_by_side.items()
        }
