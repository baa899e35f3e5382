"""Compares a learned Q-table with the optimal one, and builds the board's overlays."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from playground.agents.learning.learner import Learner
from playground.agents.learning.run import Run
from playground.controllers.estimates import (
    LARGE_ERROR_FRACTION,
    build_binned_overlay,
    build_estimate_overlay,
    expand_estimates,
)
from playground.controllers.overlays import OverlayKind, OverlaySources, build_overlay
from playground.games.level import Level
from playground.mdp.arrays import Bools, Floats
from playground.mdp.policy import ValueEstimates, get_greedy_mask
from playground.mdp.reachability import find_decision_states
from playground.mdp.solution import Solution
from playground.mdp.solver.optimal import solve_model
from playground.render.overlay import SUBOPTIMAL_LEGEND, Overlay
lazy from playground.controllers.training.measured import build_measured_overlay

SMALL_STATE_COUNT = 300_000  # such a model is solved quickly
POLICY_TITLE = "agent policy π"
_TITLES = "agent greedy policy", "agent learned Q"
_ESTIMATED_KINDS = frozenset(OverlayKind) - {OverlayKind.VISITS, OverlayKind.TRUE_STATE}


class OptimalReference:
    """The exact solution, for evaluating a learner. The learner never sees it."""

    def __init__(self, level: Level) -> None:
        self.level, self.model = level, level.model
        self.decision_mask = find_decision_states(self.model)
        self.is_small = self.model.state_count <= SMALL_STATE_COUNT

    @cached_property
    def solution(self) -> Solution:
        return solve_model(self.model, self.level.gamma)

    @property
    def is_solved(self) -> bool:
        return "solution" in vars(self)

    def index_by_state(self, table: Floats) -> Floats:
        return table[self.level.world.observation_indices]

    def estimate_decision_states(self, learner: Learner) -> ValueEstimates:
        """Return arrays with a row for every state."""
        states = np.flatnonzero(self.decision_mask).tolist()
        return expand_estimates(learner.estimate_values(states), self.decision_mask)

    def compute_rms_error(self, values: Floats) -> float:
        """Return the root mean square of `values` - V*, over the decision states."""
        errors = (values - self.solution.values)[self.decision_mask]
        return float(np.sqrt(np.square(errors).sum() / max(len(errors), 1)))

    def build_probability_overlay(self, estimates: ValueEstimates) -> Overlay:
        """Flag the most probable actions that are not optimal, if a policy can be optimal."""
        overlay = build_estimate_overlay(estimates, self.decision_mask, shows_probabilities=True)
        overlay = replace(overlay, values=None, title=POLICY_TITLE)
        if self.level.world.hidden_information or overlay.best_action_mask is None:
            return overlay
        flagged = overlay.best_action_mask & ~self.solution.best & self.decision_mask[:, None]
        return overlay.flag_suboptimal_actions(flagged)

    def find_suboptimal_states(self, scores: Floats) -> Bools:
        """Return the mask of the states where an action with the highest score is not optimal.

        `scores[state, action]` are action values or probabilities.
        """
        return self.decision_mask & (get_greedy_mask(scores) & ~self.solution.best).any(axis=1)

    def build_estimate_errors(self, estimates: ValueEstimates) -> Overlay:
        """V - V* and, if there is a Q, Q - Q*."""
        values, q, probabilities = estimates
        with np.errstate(invalid="ignore"):
            q_errors = (
                None if q is None else np.where(self.model.legal, q - self.solution.q, -np.inf)
            )
            value_errors = None if values is None else values - self.solution.values
        overlay = build_estimate_overlay(
            ValueEstimates(value_errors, q_errors, probabilities), self.decision_mask
        )
        optimal_values = np.abs(self.solution.values[self.decision_mask])
        largest = optimal_values.max(where=np.isfinite(optimal_values), initial=0)
        flagged_mask = self.find_suboptimal_states(probabilities)
        return replace(
            overlay,
            flagged_mask=flagged_mask,
            scale=float(LARGE_ERROR_FRACTION * largest),
            title="agent V - V*" if q is None else "agent Q - Q*",
            is_error=True,
            legend=SUBOPTIMAL_LEGEND,
        )

    def build_error_overlay(self, q: Floats) -> Overlay:
        """Q - Q*. A state shows max Q - V*."""
        q = self.index_by_state(q)
        overlay = self.build_estimate_errors(
            ValueEstimates(q.max(axis=1), q, get_greedy_mask(q).astype(float))
        )
        return replace(overlay, best_action_mask=_get_preferred_mask(q))


def build_learned_overlay(
    kind: OverlayKind | None, run: Run, q: Floats | None, reference: OptimalReference | None
) -> Overlay | None:
    """With `reference`, the overlay is indexed by state, and otherwise by observation."""
    if not run.learner.learns_policy:
        return build_measured_overlay(kind, run)
    if run.learner.has_parameters and kind is not None and kind in _ESTIMATED_KINDS:
        return _build_approximator_overlay(kind, run, reference)

    def build_values() -> Overlay | None:
        if q is None:
            return None
        table = reference.index_by_state(q) if reference else q
        mask = reference.decision_mask if reference else run.trainer.visit_counts[: len(q)] > 0
        return Overlay(
            table.max(axis=1), table, _get_preferred_mask(table), False, mask, title="agent max Q"
        )

    def build_visits() -> Overlay | None:
        if not run.level.world.is_tabular:
            return None
        counts = run.trainer.visit_counts[: run.level.world.observation_count].astype(float)
        if reference is None:
            return Overlay(counts, visible_mask=counts > 0, title="agent visits")
        counts = reference.index_by_state(counts)
        return Overlay(
            counts, visible_mask=reference.decision_mask & (counts > 0), title="agent visits"
        )

    def build_errors() -> Overlay | None:
        return reference.build_error_overlay(q) if reference and q is not None else build_values()

    return build_overlay(kind, OverlaySources(build_values, build_visits, build_errors, *_TITLES))


def _build_approximator_overlay(
    kind: OverlayKind, run: Run, reference: OptimalReference | None
) -> Overlay | None:
    """A learner with no action values shows its action probabilities in their place."""
    learner = run.learner
    if reference is None:
        step = run.trainer.get_latest_step()
        state = None if step is None or step.ending else step.next_state
        overlay = build_binned_overlay(learner.world, learner.estimate_values, state)
        if overlay is None or kind in (OverlayKind.VALUES, OverlayKind.ERRORS):
            return overlay
        if overlay.q is None:
            return replace(overlay, values=None, title=POLICY_TITLE)
    elif reference.is_small:
        estimates = reference.estimate_decision_states(learner)
        if kind == OverlayKind.ERRORS:
            return reference.build_estimate_errors(estimates)
        if kind != OverlayKind.VALUES and estimates.action_values is None:
            return reference.build_probability_overlay(estimates)
        is_board = run.level.side_names is not None  # whose cells are actions, and not states
        overlay = build_estimate_overlay(estimates, reference.decision_mask, is_board)
    else:
        return None
    return build_overlay(
        kind, OverlaySources(lambda: overlay, lambda: None, lambda: None, *_TITLES)
    )


def _get_preferred_mask(q: Floats) -> Bools:
    """Return the greedy actions, but none where all are tied: nothing has been learned there."""
    greedy_mask = get_greedy_mask(q)
    return greedy_mask & (~greedy_mask & np.isfinite(q)).any(axis=1, keepdims=True)
