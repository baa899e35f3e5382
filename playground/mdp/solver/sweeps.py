"""Modified policy iteration, compiled, for large models.

States are ordered by distance from the rewards and updated in place (Gauss-Seidel), so that one
sweep propagates a reward across the whole map. Each iteration is one sweep over all actions, and
then several cheaper ones over the policy's actions in the states whose values still change.

The error bound does not depend on these heuristics: it comes from one Bellman backup of the result.
"""

import math

import numpy as np

from playground.mdp.arrays import EPSILON, Floats, Ints
from playground.mdp.jit import compile_loop
from playground.mdp.solver import sweep_loops
from playground.mdp.solver.sweep_loops import HASH_TABLE_SIZE, INLINE_COUNT, CompactModel
from playground.mdp.solver.task import MAX_HORIZON, STOP, TOLERANCE, Task, TaskResult
from playground.mdp.solver.ties import find_rewarding_states
from playground.mdp.speedups import compute_action_values

MAX_RELAXATION = 0.35  # the over-relaxation factor, minus 1
MAX_UNORDERED_STATE_COUNT = 16
PATH_LENGTH_FACTOR = 10  # a pessimistic episode length, in shortest paths
PROGRESS_INTERVAL = 400_000  # state updates
# Iterations in which the change must fall tenfold, or else policy iteration will be faster.
STALL_WINDOW, SINGLE_ACTION_STALL_WINDOW = 400, 40


def solve_by_sweeps(task: Task) -> TaskResult:
    """If sweeps do not converge, the error bound is inf, and the policy is only a warm start."""
    solver = _SweepSolver(task)
    for margin in (1, 3):  # the first usually suffices, and the second always
        has_converged = solver.overflow_count >= 0 and solver.run_until_converged(margin)
        estimate = np.zeros(task.model.state_count)
        policy = np.full(task.model.state_count, STOP, np.int32)
        estimate[solver.order], policy[solver.order] = solver.values[:-1], solver.policy
        result = verify_estimate(task, estimate, policy, solver.compute_horizon())
        if result.error_bound < math.inf or not has_converged:
            break
    return result


class _SweepSolver:
    def __init__(self, task: Task) -> None:
        self.task, self.step_cost = task, _compute_min_step_cost(task)
        self.order, depth = _order_states(task)
        self.values = _build_initial_values(task, self.order)
        self.policy = np.zeros(len(self.order), np.uint32)
        # With no horizon, a slight discount keeps rounding errors from determining the policy.
        is_bounded = task.has_horizon or self.step_cost > 0
        gamma = task.gamma if is_bounded else min(task.gamma, 1 - 16 * EPSILON)
        self.compact, self.overflow_count = _build_compact_model(task, self.order, gamma)
        self.relaxation = _choose_relaxation(task, self.order, depth)
        # The smallest relative change: rounding error, or where policy iteration takes over.
        self.min_change = 64 * EPSILON if is_bounded else TOLERANCE / MAX_HORIZON / 2

    def compute_horizon(self) -> float:
        """Bound the expected discounted episode length of a policy that attains the values."""
        if self.task.has_horizon:
            return 1 / (1 - self.task.gamma)
        max_cost = self.task.model.max_abs_reward - float(self.values.min())
        return 2 * (1 + max_cost / self.step_cost) if self.step_cost else math.inf

    def run_until_converged(self, margin: float) -> bool:
        """Return whether the change fell under tolerance / (`margin` * horizon)."""
        task, model, values = self.task, self.task.model, self.values
        iterate = compile_loop(sweep_loops.run_iterations, error_model="numpy", fastmath=True)
        scratch = np.empty_like(self.compact.spans), np.empty(len(values))
        arguments = self.compact, self.overflow_count > 0, model.action_count, values, self.policy
        batch_size = min(3 + PROGRESS_INTERVAL // len(values), 16)
        window = STALL_WINDOW if model.action_count > 1 else SINGLE_ACTION_STALL_WINDOW
        window //= batch_size
        changes = [math.inf]
        history: list[Floats] = []
        while len(changes) <= window or changes[-1] < changes[-1 - window] / 10:
            scale = float(max(values.max(), -values.min(), model.max_abs_reward)) or 1.0
            required_change = task.tolerance / (margin * self.compute_horizon())
            threshold = max(required_change, self.min_change * scale)
            if changes[-1] <= threshold:
                return required_change > self.min_change * scale
            if task.has_horizon and not self.relaxation and changes[-1] < 1e-3 * scale:
                if len(history) == 2:
                    extrapolate_values(history[0], history[1], values)
                    history.clear()
                history.append(values.copy())
            change = iterate(*arguments, *scratch, self.relaxation, threshold, batch_size)
            # Over-relaxation can stall or diverge, as on open ice. Plain sweeps then continue, or
            # restart after a large error, since overestimated values decrease slowly.
            if self.relaxation and not change < min(max(changes[-(32 // batch_size) :]), scale):
                self.relaxation, changes = 0.0, [math.inf]
                if not change < 1e-3 * model.max_abs_reward:
                    values[:] = _build_initial_values(task, self.order)
                continue
            changes.append(change)
            task.progress(0.9 * math.log(scale / max(change, threshold), scale / threshold))
        return False


def extrapolate_values(first: Floats, second: Floats, values: Floats) -> None:
    """Add the remaining changes to `values`, which follows `first` and `second` in a sequence."""
    compile_loop(sweep_loops.add_geometric_series, fastmath=True)(first, second, values)


def verify_estimate(task: Task, estimate: Floats, policy: Ints, horizon: float) -> TaskResult:
    """If a backup changes no value by more than d, none is further than d * horizon from V*."""
    q = compute_action_values(task.model, estimate, task.gamma, task.options)
    values, greedy = np.zeros(len(estimate)), np.full(len(estimate), STOP, np.int32)
    fill_greedy_policy = compile_loop(sweep_loops.fill_greedy_policy)
    span, scale = fill_greedy_policy(q, task.allowed, estimate, values, greedy)
    change = span + 8 * EPSILON * max(scale, task.model.max_abs_reward)
    # A fifth of the bound is reserved for tie-breaking.
    error_bound = 1.25 * change * horizon if change else 0.0
    if not error_bound <= task.tolerance:
        return TaskResult(values, q, policy, task.allowed, task.allowed, math.inf)
    tied, best = np.empty(q.shape, bool), np.empty(q.shape, bool)
    compile_loop(sweep_loops.fill_tie_masks)(q, values, change / 4, error_bound, tied, best)
    return TaskResult(values, q, greedy, tied, best, error_bound)


def _order_states(task: Task) -> tuple[Ints, int]:
    """Return the active states by distance from a reward, or else an ending; and the maximum."""
    model, allowed, active = task.model, task.allowed, task.active_mask
    targets = model.win_mask | find_rewarding_states(model, allowed)
    distances, _, order = task.graph.find_shortest_paths(allowed, targets)
    remaining = np.flatnonzero(active & (distances < 0))
    if len(remaining) > MAX_UNORDERED_STATE_COUNT:
        paths = task.graph.find_shortest_paths(allowed & (distances < 0)[:, None], ~active)
        remaining = np.concatenate([paths.order, remaining[paths.distances[remaining] < 0]])
    order = np.concatenate([order, remaining])
    return order[active[order]].astype(np.uint32), int(distances.max(initial=0))


def _compute_min_step_cost(task: Task) -> float:
    """The minimum cost of a non-terminating step bounds the horizon where gamma does not."""
    model = task.model
    if task.has_horizon:
        return 0
    is_allowed = np.repeat(task.allowed.ravel(), np.diff(model.outcome_offsets))
    continues = task.active_mask[model.next_state] & is_allowed
    return max(-float(model.reward[continues].max(initial=-model.max_abs_reward)), 0)


def _sample_outcomes(task: Task, order: Ints) -> Ints:
    """Return one outcome index for each of up to 100 states."""
    return task.model.outcome_offsets[order[:: 1 + len(order) // 100] * task.model.action_count]


def _choose_relaxation(task: Task, order: Ints, depth: int) -> float:
    """The more stochastic the transitions are, the more over-relaxation helps.

    It is off where discounting makes distant values smaller than its oscillations.
    """
    slip = float(task.model.probability[_sample_outcomes(task, order)].min())
    vanishes = task.gamma ** (depth / max(1 - 2 * slip, 0.25)) < 1e-3
    # The line is a fit to the fastest factors on lakes. Slightly larger ones diverge on open ice.
    return 0.0 if vanishes else float(np.clip(1.8 * (slip - 0.14), 0, MAX_RELAXATION))


def _build_initial_values(task: Task, order: Ints) -> Floats:
    """Estimate a random walk's value: for ever, or at gamma 1 until the worst ending.

    Values converge far faster from below than from above. From much lower they would overshoot,
    and then decrease by one step's cost per sweep.
    """
    model = task.model
    rewards = np.sort(model.reward[_sample_outcomes(task, order)])
    median = rewards[len(rewards) // 2]
    if task.has_horizon:
        value = median / (1 - task.gamma)
    else:
        value = min(model.reward.min(), 0)
        if median < 0:
            paths = task.graph.find_shortest_paths(task.allowed, ~task.active_mask)
            value += PATH_LENGTH_FACTOR * paths.distances.max() * median
    return np.append(np.full(len(order), value, float), 0)


def _build_compact_model(task: Task, order: Ints, gamma: float) -> tuple[CompactModel, int]:
    model, active_count = task.model, len(order)
    ranks = np.full(model.state_count, active_count, np.uint32)
    ranks[order] = np.arange(active_count)
    # Pages that are never written take no memory.
    compact = CompactModel(
        np.full((active_count, INLINE_COUNT), active_count, np.uint32),
        np.empty(len(model.probability), np.uint32),
        np.empty((active_count, 2), np.uint32),
        np.empty((1 + INLINE_COUNT) * model.legal.size + 2 * len(model.probability)),
        np.empty(active_count, np.uint32),
    )
    outcomes = model.outcome_offsets, model.probability, model.next_state, model.reward
    scratch = np.empty(active_count + 1, np.int32), np.zeros(HASH_TABLE_SIZE, np.uint32)
    fill = compile_loop(sweep_loops.fill_compact_model, error_model="numpy")
    return compact, fill(*outcomes, task.allowed, ranks, gamma, compact, *scratch)
