"""The solver's entry point: optimal values and an optimal policy, with an error bound."""

import numpy as np

from playground.mdp.arrays import Floats, zero_rounding_error
from playground.mdp.graph_search import NO_ACTION
from playground.mdp.model import Model
from playground.mdp.solution import ProgressCallback, Solution
from playground.mdp.solver.chain import PrecisionError
from playground.mdp.solver.optimizer import solve_task
from playground.mdp.solver.task import Task
from playground.mdp.solver.ties import select_myopic_actions
from playground.mdp.solver.undiscounted import solve_undiscounted
from playground.mdp.solver_options import DEFAULT_OPTIONS, SolverOptions

RELATIVE_TOLERANCE = 1e-9  # for values so large that `Task.tolerance` exceeds float precision


def solve_model(
    model: Model,
    gamma: float,
    progress: ProgressCallback | None = None,
    options: SolverOptions = DEFAULT_OPTIONS,
    *,
    refine: bool = True,
) -> Solution:
    """With `refine`, solve again exactly if the start value is too small for the error bound."""
    max_fraction = 0.0

    def report_progress(fraction: float) -> None:
        nonlocal max_fraction
        max_fraction = max(max_fraction, min(fraction, 1))
        if progress is not None:
            progress(max_fraction)

    report_progress(0)
    allowed, stop_mask = model.active_action_mask, np.zeros(model.state_count, bool)
    task = Task(model, float(gamma), allowed, stop_mask, options, report_progress, refine)
    result = solve_task(task) if gamma < 1 else solve_undiscounted(task)
    values, q, policy, _, best, error_bound = result
    scale = np.abs(values).max(where=np.isfinite(values), initial=model.max_abs_reward)
    if error_bound > max(task.tolerance, RELATIVE_TOLERANCE * scale):
        raise PrecisionError

    inactive = np.flatnonzero(~model.active_mask)
    undecided = np.flatnonzero(model.active_mask & (policy == NO_ACTION))
    policy = policy.astype(np.intp)
    policy[undecided] = select_myopic_actions(model, model.legal, undecided)
    q[inactive], best[inactive], policy[inactive] = 0, True, 0
    np.put(best, np.arange(0, best.size, model.action_count) + policy, True)
    report_progress(1)
    return Solution(values, q, policy, best, compute_start_value(model, values), gamma, error_bound)


def compute_start_value(model: Model, values: Floats) -> float:
    """Return the expected value of the initial state, ignoring other states' infinite values."""
    starts = np.flatnonzero(model.start)
    with np.errstate(invalid="ignore"):
        terms = model.start[starts] * values[starts]
        return float(zero_rounding_error(terms.sum(), np.abs(terms).sum()))
