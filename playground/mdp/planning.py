"""Dynamic programming as the textbook has it, one sweep at a time (Sutton and Barto, chapter 4).

These are for visualisation; `solver` computes the same values much faster. `compute_action_values`
is the Bellman backup of `Model`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Bools, Floats, zero_rounding_error
from playground.mdp.model import Model
from playground.mdp.policy import build_uniform_probabilities
from playground.mdp.solver_options import DEFAULT_OPTIONS, SolverOptions
from playground.mdp.speedups import compute_action_values
lazy from playground.mdp.evaluation.exact import build_induced_chain
lazy from playground.mdp.solver.optimal import solve_model
lazy from playground.mdp.solver.task import UNDERFLOW

THETA = 1e-6  # the convergence threshold, as a fraction of the largest reward


class Sweep(NamedTuple):
    values: Floats
    q: Floats
    actions: Bools  # [state, action]: the support of the policy
    change: float  # the book's Delta: the largest change in a value
    stage: str


def value_iteration(model: Model, gamma: float) -> Iterator[Sweep]:
    """v(s) <- max over a of q(s, a). Section 4.4."""
    values, has_converged = np.zeros(model.state_count), False
    while not has_converged:
        q = compute_action_values(model, values, gamma)
        values, old_values = q.max(axis=1), values
        has_converged = _has_converged(model, old_values, values)
        yield Sweep(values, q, _get_greedy_mask(q), np.abs(values - old_values).max(), "backup")


def policy_evaluation(model: Model, gamma: float, policy: Floats) -> Iterator[Sweep]:
    """v(s) <- the sum over a of pi(a | s) q(s, a). Section 4.1."""
    values, has_converged = np.zeros(model.state_count), False
    while not has_converged:
        q = compute_action_values(model, values, gamma)
        terms = policy * np.where(model.legal, q, 0)
        old_values = values
        values = zero_rounding_error(terms.sum(axis=1), np.abs(terms).sum(axis=1))
        has_converged = _has_converged(model, old_values, values)
        yield Sweep(values, q, policy > 0, np.abs(values - old_values).max(), "evaluation")


def policy_iteration(
    model: Model, gamma: float, options: SolverOptions = DEFAULT_OPTIONS
) -> Iterator[Sweep]:
    """Evaluate the policy, make it greedy, and repeat until it is stable. Section 4.3.

    Each evaluation solves the linear system v = r + gamma P v (equation 4.4) in one step.
    `policy_evaluation` has the same limit, but needs 100,000 sweeps for random play on the cliff.
    """
    actions, values, is_stable = model.legal, np.zeros(model.state_count), False
    while not is_stable:
        chain = build_induced_chain(model, build_uniform_probabilities(actions))
        evaluation = solve_model(chain, gamma, options=options)
        values, old_values = evaluation.values, values
        with np.errstate(invalid="ignore"):  # at gamma 1, values can be infinite
            q = compute_action_values(model, values, gamma)
            change = np.nanmax(np.abs(values - old_values), initial=0)
            advantage = q.max(axis=1) - np.where(actions, q, np.inf).min(axis=1)
        yield Sweep(values, q, actions, change, "evaluation")

        # The tolerance keeps the policy from alternating between tied actions for ever.
        greedy = _get_greedy_mask(q) & model.legal
        tolerance = np.minimum(2 * evaluation.error_bound, THETA * np.abs(values) + UNDERFLOW)
        improves = (advantage > tolerance) & (actions & ~greedy).any(axis=1)
        actions, is_stable = np.where(improves[:, None], greedy, actions), not improves.any()
        yield Sweep(values, q, actions, advantage.max(where=improves, initial=0), "improvement")


def get_threshold(model: Model) -> float:
    """Return the book's theta in the units of the model's rewards."""
    return THETA * (model.max_abs_reward or 1)


def _has_converged(model: Model, old_values: Floats, values: Floats) -> bool:
    """Whether Delta < theta, and no reward has just reached another state, however discounted."""
    is_propagating = ((old_values == 0) & (values != 0)).any()
    return bool(np.abs(values - old_values).max() < get_threshold(model) and not is_propagating)


def _get_greedy_mask(q: Floats) -> Bools:
    """Ties included: sums that differ only by rounding are equal."""
    return np.isclose(q, q.max(axis=1, keepdims=True), rtol=1e-12, atol=0)
