"""Whether an exactly evaluated policy is optimal, at any scale of the rewards."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.evaluation import exact
from playground.mdp.model import Model
from playground.mdp.reachability import find_reachable_states
from playground.mdp.solution import Solution
from playground.mdp.solver.optimal import solve_model
from playground.mdp.solver.optimizer import MAX_REFINED_STATES
from playground.mdp.solver.task import UNDERFLOW

RELATIVE_TOLERANCE = 1e-6
WIN_RESOLUTION = 1e3  # tolerances that a win must be worth for the start value to measure it


def are_tied(first: float, second: float) -> bool:
    """Whether two values are equal within RELATIVE_TOLERANCE, or have both underflowed."""
    return math.isclose(first, second, rel_tol=RELATIVE_TOLERANCE, abs_tol=UNDERFLOW)


def merge_ties(scores: Sequence[float], resolution: float = 0.0) -> list[float]:
    """Replace each score by the highest of its tie group, which makes ties transitive."""
    group_maximum: dict[float, float] = {}
    maximum = math.inf
    for score in sorted(scores, reverse=True):
        is_tied = are_tied(score, maximum) or maximum - score <= resolution
        maximum = group_maximum[score] = maximum if is_tied else score
    return [group_maximum[score] for score in scores]


def get_value_resolution(model: Model, *solutions: Solution) -> float:
    """Return the size under which the start values of `solutions` cannot be compared."""
    if np.count_nonzero(model.active_mask) <= MAX_REFINED_STATES:
        return 0.0
    return sum(solution.error_bound for solution in solutions)


def check_optimality(
    level: Level,
    optimum: Solution,
    table: Floats,
    evaluation: Solution,
    limited: exact.FiniteHorizonEvaluation,
) -> bool | None:
    """Whether pi = `table` is optimal from the start distribution. None if that is undecidable.

    `evaluation` solves the policy's Markov chain, and `limited` is its result within the limit.
    """
    model, value, optimal_value = level.model, evaluation.start_value, optimum.start_value
    if math.isnan(optimal_value):
        return None
    support = model.active_action_mask & (table > 0)
    optimal_support = model.get_policy_mask(optimum.policy)
    visited = find_reachable_states(model, support)
    if not (support & ~optimal_support)[visited].any():
        return True

    tolerance = UNDERFLOW
    if math.isfinite(optimal_value):
        tolerance += RELATIVE_TOLERANCE * abs(optimal_value)
    # Error bounds are absolute, and can exceed a tiny value whose digits are all correct.
    if (support & ~optimum.best)[visited].any():
        tolerance += get_value_resolution(model, optimum, evaluation)
    else:
        tolerance += optimum.error_bound + evaluation.error_bound
    if not value >= optimal_value - tolerance:
        return False
    if not model.win_mask[find_reachable_states(model, optimal_support)].any():
        return True
    if not model.win_mask[visited].any():
        return False
    if level.gamma in (0, 1):
        return True
    return _break_tie(level, optimal_support.astype(float), limited, tolerance)


def _break_tie(
    level: Level, optimal_table: Floats, limited: exact.FiniteHorizonEvaluation, tolerance: float
) -> bool | None:
    """Compare undiscounted results if discounting shrinks the win to the order of `tolerance`."""
    model = level.model
    win_model = replace(model, reward=model.win_mask[model.next_state].astype(float))
    chain = exact.build_induced_chain(win_model, optimal_table)
    win_discount = solve_model(chain, level.gamma).start_value
    if win_discount * (model.max_abs_reward or 1) > WIN_RESOLUTION * tolerance:
        return True
    expected = exact.evaluate_within_limit(model, optimal_table, level.max_steps)
    if not are_tied(limited.total_reward, expected.total_reward):
        return False if limited.total_reward < expected.total_reward else None
    return True if expected.outcomes["win"] and are_tied(limited.steps, expected.steps) else None
