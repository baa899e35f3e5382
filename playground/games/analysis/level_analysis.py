"""A level's solution, as overlays and remarks.

The play screen needs this class for its first frame, so the solver is imported lazily.
"""

from dataclasses import replace
from functools import cached_property
from typing import Self

from playground.games.level import Level
from playground.mdp.reachability import find_decision_states
from playground.mdp.solution import ProgressCallback, Solution
from playground.mdp.solver_options import DEFAULT_OPTIONS, SolverOptions
from playground.render.overlay import Overlay
lazy from playground.mdp.remarks import Remark, list_remarks
lazy from playground.mdp.solver.optimal import solve_model


def list_opponent_fields(level: Level) -> list[tuple[str, str]]:
    """Return (label, text) for the opponent's name and its notes. A solo game has none."""
    if level.opponent_name is None:
        return []
    notes = () if level.opponent is None else level.opponent.notes
    return [("Opponent", level.opponent_name), *(("", note) for note in notes)]


class LevelAnalysis:
    """Results that are slower than the solution are computed on first access."""

    def __init__(
        self, level: Level, solution: Solution, options: SolverOptions = DEFAULT_OPTIONS
    ) -> None:
        self.level, self.model, self.solution, self.options = level, level.model, solution, options
        self.decision_mask = find_decision_states(self.model, None, options)

    @classmethod
    def from_level(
        cls,
        level: Level,
        progress: ProgressCallback | None = None,
        options: SolverOptions = DEFAULT_OPTIONS,
    ) -> Self:
        solution = solve_model(level.model, level.gamma, progress, options, refine=False)
        return cls(level, solution, options)

    @cached_property
    def remarks(self) -> list[Remark]:
        """The most serious first."""
        max_steps, opponent_name = self.level.max_steps, self.level.opponent_name
        return list_remarks(self.model, self.solution, max_steps, opponent_name, self.options)

    def format_remarks(self) -> list[str]:
        return [remark.format_text(self.level.look.describe) for remark in self.remarks]

    def build_overlay(self) -> Overlay:
        """Return V*, Q* and the optimal actions, in the reachable states."""
        arrays = self.solution.values, self.solution.q, self.solution.best
        return Overlay(*arrays, visible_mask=self.decision_mask, title="optimal V*")

    def build_comparison_overlay(self, baseline: LevelAnalysis) -> Overlay:
        """Also flag the states where no action that was optimal in `baseline` still is."""
        if baseline.decision_mask.shape != self.decision_mask.shape:
            return self.build_overlay()
        has_changed = ~(self.solution.best & baseline.solution.best).any(axis=1)
        flagged_mask = self.decision_mask & baseline.decision_mask & has_changed
        return replace(self.build_overlay(), flagged_mask=flagged_mask, legend="! changed")
