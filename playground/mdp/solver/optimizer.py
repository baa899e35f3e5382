"""Selects the method: sweeps where they are fast and accurate enough, or else policy iteration."""

import numpy as np

from playground.mdp.arrays import Bools, Ints
from playground.mdp.solver import ties
from playground.mdp.solver.policy_iteration import compute_precise_values, run_policy_iteration
from playground.mdp.solver.sweeps import solve_by_sweeps
from playground.mdp.solver.task import STOP, Task, TaskResult, select_by_policy
from playground.mdp.solver.wide_sweeps import has_wide_rows, solve_by_wide_sweeps

MAX_REFINED_STATES = 20_000  # up to this many active states, tiny start values are solved exactly
MIN_RESOLUTION = 100  # times the error bound: a smaller start value is tiny


def solve_task(task: Task) -> TaskResult:
    model = task.model
    if not task.graph.compiled or model.is_deterministic or not task.active_mask.any():
        return _solve_exactly(task, _build_directed_policy(task, task.allowed, task.stop_mask))
    wide_result = solve_by_wide_sweeps(task) if task.has_horizon and has_wide_rows(task) else None
    result = wide_result or solve_by_sweeps(task)
    if result.error_bound < np.inf and not _needs_refinement(task, result):
        if not ties.can_stall(model, result):
            return result
        return result._replace(policy=_build_directed_policy(task, result.tied, task.stop_mask))
    policy = result.policy
    is_invalid = task.active_mask & (select_by_policy(task.allowed, policy) == 0)
    if task.gamma == 1:
        policy_mask = model.get_policy_mask(policy) & task.allowed
        is_invalid |= task.graph.find_shortest_paths(policy_mask, ~task.active_mask).distances < 0
    if is_invalid.any():
        fallback = _build_directed_policy(task, task.allowed, task.stop_mask)
        policy = np.where(is_invalid, fallback, policy)
    del result  # its arrays are large
    return _solve_exactly(task, policy)


def _needs_refinement(task: Task, result: TaskResult) -> bool:
    """Sweeps have an absolute error, so a tiny start value may not have one correct digit."""
    model = task.model
    if not task.refine or np.count_nonzero(model.active_mask) > MAX_REFINED_STATES:
        return False
    return bool(model.start @ np.abs(result.values) < MIN_RESOLUTION * result.error_bound)


def _solve_exactly(task: Task, initial_policy: Ints) -> TaskResult:
    model, result = task.model, run_policy_iteration(task, initial_policy)
    if task.ignores_tiny_advantages:
        return result  # its policy terminates, and verifying another would be slow
    stop_mask = task.stop_mask & ((result.policy == STOP) | (result.values <= 0))
    policy = _build_directed_policy(task, result.tied, stop_mask)
    if task.has_horizon or model.is_deterministic or np.array_equal(policy, result.policy):
        return result._replace(policy=policy)
    # A tie may hide a rounding error, which accumulates over a long episode.
    values = compute_precise_values(model, task.gamma, policy, task.options)
    loss = float((result.values - values.rounded).max()) + values.error
    if loss > max(result.error_bound, 1e-3 * task.tolerance):
        return result
    return result._replace(policy=policy, error_bound=max(result.error_bound, loss))


def _build_directed_policy(task: Task, allowed: Bools, stop_mask: Bools) -> Ints:
    """Follow shortest paths to a win, or else to a reward (at gamma 1, to an ending or a stop)."""
    model, graph = task.model, task.graph
    if task.gamma == 1:
        return ties.build_path_policy(graph, allowed, model.win_mask, ~task.active_mask | stop_mask)
    rewarding = ties.find_rewarding_states(model, allowed)
    policy = ties.build_path_policy(graph, allowed, model.win_mask, rewarding)
    undecided = np.flatnonzero(task.active_mask & (policy == STOP))
    policy[undecided] = ties.select_myopic_actions(model, allowed, undecided)
    return policy
