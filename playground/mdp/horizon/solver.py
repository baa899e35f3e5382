"""Optimal values and policies for a finite horizon, by backward induction."""

import math
from dataclasses import dataclass, replace

import numpy as np

from playground import limits
from playground.errors import InputError
from playground.mdp.arrays import EPSILON, Bools, Floats, Ints, reduce_actions
from playground.mdp.graph_search import TransitionGraph
from playground.mdp.horizon.induction import Induction
from playground.mdp.model import Model
from playground.mdp.reachability import find_reachable_states, find_shortest_win_length
from playground.mdp.solution import ProgressCallback, Solution
from playground.mdp.solver.chain import PrecisionError
from playground.mdp.solver.optimal import compute_start_value
from playground.mdp.solver.optimizer import solve_task
from playground.mdp.solver.task import Task, select_by_policy
from playground.mdp.solver_options import DEFAULT_OPTIONS, SolverOptions
from playground.mdp.speedups import compute_action_values

BLOCK_STEPS = 120  # a cycle whose length divides this adds the same reward in each block
MAX_OPERATION_COUNT = 2e9  # a few seconds; see `induction`


@dataclass(frozen=True, eq=False)
class HorizonSolution(Solution):
    """The inherited fields are those for the full horizon."""

    schedule: Ints  # [steps left - 1, state]: the optimal action


def solve_horizon(
    model: Model,
    horizon: int,
    gamma: float,
    progress: ProgressCallback | None = None,
    options: SolverOptions = DEFAULT_OPTIONS,
) -> HorizonSolution:
    if isinstance(horizon, bool) or not isinstance(horizon, int | np.integer) or horizon < 1:
        raise InputError(f"horizon must be an integer number of steps, 1 or more, not {horizon!r}.")
    limits.require_within(
        int(horizon) * model.state_count,
        limits.SCHEDULE,
        "actions in the policy (one for each state and each step left)",
        f"Use a horizon of at most {limits.SCHEDULE // model.state_count:,}, or none.",
    )
    schedule = np.empty((horizon, model.state_count), np.min_scalar_type(model.action_count - 1))
    values, policy = np.zeros(model.state_count), model.legal.argmax(axis=1)
    for step in range(horizon):
        q = compute_action_values(model, values, gamma, options)
        values, old_values = reduce_actions(np.maximum, q).copy(), values
        threshold = values - 16 * EPSILON * np.abs(values)
        # A tie keeps the action that was optimal with fewer steps, so that no step is wasted.
        suboptimal = np.flatnonzero(select_by_policy(q, policy) < threshold)
        policy[suboptimal] = q[suboptimal].argmax(axis=1)
        schedule[step] = policy
        if np.array_equal(values, old_values):
            schedule[step:] = policy
            break
        if progress is not None:
            progress(step / horizon)
    scale = max(np.abs(values).max(), model.max_abs_reward)
    error_bound = float(16 * EPSILON * scale * _sum_geometric_series(gamma, horizon))
    best, start_value = q >= threshold[:, None], compute_start_value(model, values)
    return HorizonSolution(values, q, policy, best, start_value, gamma, error_bound, schedule)


def compute_optimal_return(
    model: Model,
    max_steps: int,
    gamma: float = 1.0,
    progress: ProgressCallback | None = None,
    options: SolverOptions = DEFAULT_OPTIONS,
) -> float | None:
    """Return the maximum expected return within `max_steps`, or None if that takes too long."""
    if gamma == 1 and _is_max_reward_certain(model, model.reward, max_steps, options):
        return float(model.reward.max())
    induction = Induction(model, model.expected_reward, gamma, options)
    return _run_induction(induction, max_steps, progress)


def compute_max_win_probability(
    model: Model,
    max_steps: int,
    threshold: float = 1.0,
    budget_fraction: float = 1.0,
    options: SolverOptions = DEFAULT_OPTIONS,
) -> float | None:
    """Return the maximum probability of a win within `max_steps`, or a lower bound >= `threshold`.

    None if that needs more than `budget_fraction` of MAX_OPERATION_COUNT.
    """
    wins = model.win_mask
    if model.is_deterministic:
        if np.count_nonzero(model.start) == 1:
            length = find_shortest_win_length(model)
            return float(length is not None and length <= max_steps)
        graph = TransitionGraph(model, options)
        distances = graph.find_shortest_paths(model.active_action_mask, wins).distances
        return min(float(model.start[(distances >= 0) & (distances <= max_steps)].sum()), 1.0)
    is_win = wins[model.next_state]
    if _is_max_reward_certain(model, is_win, max_steps, options):
        return 1.0
    induction = Induction(model, model.compute_expectation(is_win), 1.0, options)
    value = _run_induction(induction, max_steps, None, min(threshold, 1 - 1e-12), budget_fraction)
    return None if value is None else min(value + float(model.start[wins].sum()), 1.0)


def _is_max_reward_certain(
    model: Model, reward: Floats | Bools, steps: int, options: SolverOptions
) -> bool:
    """Whether only endings are rewarded, and some policy surely gets the maximum within `steps`.

    On a large map, such as a lake with a safe path, that saves thousands of steps of induction.
    """
    if not options.is_compiled(model) or model.is_deterministic:
        return False
    terminates, max_reward = ~model.active_mask[model.next_state], reward.max()
    if max_reward <= 0 or (reward[~terminates] > 0).any():
        return False
    is_risky = model.compute_expectation(np.where(terminates, reward < max_reward, reward < 0)) > 0
    graph = TransitionGraph(model, options)
    safe = graph.find_safe_actions(model.active_action_mask & ~is_risky, ~model.active_mask)
    safe = safe & find_reachable_states(model, safe, options)[:, None]
    if not safe[model.start > 0].any(axis=1).all():
        return False
    unit_cost_model = replace(model, reward=np.full(len(reward), -1.0))
    try:
        fastest = solve_task(Task(unit_cost_model, 1.0, safe, np.zeros_like(model.exists), options))
    except PrecisionError:
        return False
    visited = find_reachable_states(model, model.get_policy_mask(fastest.policy), options)
    max_mean_length = -fastest.values[visited].min()
    # By Markov's inequality, at most 1/e of the episodes survive each e * max_mean_length steps.
    return bool(steps > 30 * math.e * max_mean_length)


def _run_induction(
    induction: Induction,
    steps: int,
    progress: ProgressCallback | None,
    threshold: float = np.inf,
    budget_fraction: float = 1.0,
) -> float | None:
    """If a block adds between a and b to every value, so does each later one, discounted."""
    model, discount = induction.model, induction.gamma**BLOCK_STEPS
    block_count, remainder = divmod(steps, BLOCK_STEPS)
    induction.run_steps(remainder, steps)
    # In a stochastic model, the start value converges long after a win first becomes possible.
    min_steps = 0 if model.is_deterministic else 2 * (find_shortest_win_length(model) or 0)
    reachable_mask, block_cost = induction.reachable_mask, math.inf
    for remaining in reversed(range(block_count)):
        old_values, old_count = induction.values[reachable_mask], induction.operation_count
        induction.run_steps(BLOCK_STEPS, (remaining + 1) * BLOCK_STEPS)
        change = induction.values[reachable_mask] - old_values
        value = compute_start_value(model, induction.values)
        if value >= threshold or np.all(np.abs(change) <= 8 * EPSILON * np.abs(old_values)):
            return value
        weight = discount * _sum_geometric_series(discount, remaining)
        low, high = value + weight * float(change.min()), value + weight * float(change.max())
        if high - low <= max(1e-9 * min(abs(low), 1), 1e-12 * abs(low)):
            return value if low <= value <= high else (low + high) / 2
        old_cost, block_cost = block_cost, induction.operation_count - old_count
        required_blocks = np.clip(min_steps // BLOCK_STEPS - block_count + remaining, 0, remaining)
        future_cost = block_cost * required_blocks if block_cost > old_cost else 0
        if induction.operation_count + future_cost > budget_fraction * MAX_OPERATION_COUNT:
            return None
        if progress is not None:
            used_fraction = induction.operation_count / MAX_OPERATION_COUNT
            progress(max(1 - remaining / block_count, used_fraction))
    return compute_start_value(model, induction.values)


def _sum_geometric_series(ratio: float, term_count: int) -> float:
    return term_count if ratio == 1 else (1 - ratio**term_count) / (1 - ratio)
