"""Policy iteration: solve for a policy's values exactly, improve the policy, and repeat.

Actions are compared by their advantage, r + gamma v(s') - v(s), with the difference of values
computed first. That stays precise when the values are far larger than the rewards, as near gamma 1.
"""

from itertools import count
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import (
    CANCELLATION_ERROR,
    EPSILON,
    Bools,
    Floats,
    Ints,
    sum_by_group,
    zero_rounding_error,
)
from playground.mdp.model import Model
from playground.mdp.solver.chain import Chain, PrecisionError, build_chain_solver
from playground.mdp.solver.lookahead import improve_by_lookahead
from playground.mdp.solver.task import (
    MAX_HORIZON,
    STOP,
    UNDERFLOW,
    Task,
    TaskResult,
    select_by_policy,
)
from playground.mdp.solver_options import DEFAULT_OPTIONS, SolverOptions
from playground.mdp.speedups import compute_action_values

TIE_FACTOR = 64  # times the rounding error of an advantage
MAX_REFINABLE_STEPS = 1e16
BLOCK_OUTCOME_COUNT = 2**17  # outcomes whose advantages are computed at once; it bounds the memory
MAX_STALL_COUNT = 20  # iterations that increase no value, or decrease one


class PolicyValues(NamedTuple):
    """A policy's value in each state is `rounded + remainder`."""

    error: float  # a bound for all states
    rounded: Floats
    remainder: Floats
    magnitude: Floats  # the value under absolute rewards, which rounding errors are relative to
    steps: Floats  # the expected discounted episode length


def run_policy_iteration(task: Task, policy: Ints) -> TaskResult:
    """At gamma 1, `policy` must terminate or stop with probability 1. Later policies do too."""
    model, gamma, options = task.model, task.gamma, task.options
    values = compute_precise_values(model, gamma, policy, options)
    stall_count = 0
    for iteration in count(1):
        advantage, error = _compute_advantages(task, policy, values)
        max_length = max(MAX_HORIZON, 2 * values.steps.max())
        threshold = task.tolerance / max_length if task.ignores_tiny_advantages else 0
        stops = task.stop_mask & (values.rounded < -4 * EPSILON * values.magnitude)
        if advantage.max() <= threshold and not stops.any():
            break
        stop_advantage = np.where(stops, -values.rounded, 0)
        new_policy = _improve_policy(task, policy, advantage - error, stop_advantage)
        if np.array_equal(new_policy, policy):
            break
        task.progress(iteration / (iteration + 8))
        try:
            new_values = compute_precise_values(model, gamma, new_policy, options)
        except PrecisionError:
            # Rounding can give a cycle with no reward a positive advantage.
            policy_mask = model.get_policy_mask(new_policy)
            cycles = task.graph.find_shortest_paths(policy_mask, new_policy == STOP).distances < 0
            new_policy[cycles] = policy[cycles]
            new_values = compute_precise_values(model, gamma, new_policy, options)
        change = (new_values.rounded - values.rounded) + (new_values.remainder - values.remainder)
        has_increased = (change > 4 * EPSILON * values.magnitude + UNDERFLOW).any()
        if not has_increased and (advantage <= TIE_FACTOR * error).all():
            break  # the advantages were rounding errors
        # A true improvement decreases no value. Beyond float precision, policies could alternate.
        has_decreased = (change < -1e3 * EPSILON * values.magnitude - new_values.error).any()
        stall_count += bool(has_decreased or not has_increased)
        if stall_count > MAX_STALL_COUNT or iteration > 1000 + model.state_count:
            break
        policy, values = new_policy, new_values

    horizon = 1 / (1 - gamma) if task.has_horizon else values.steps.max()
    if not task.has_horizon and (advantage <= TIE_FACTOR * error).all():
        horizon = min(horizon, MAX_HORIZON)  # the remaining advantages are rounding errors
    error_bound = values.error + max(advantage.max(), 0) * horizon
    tied = advantage >= -TIE_FACTOR * error - threshold
    magnitude = np.minimum(values.magnitude, 1e-3 * task.tolerance / CANCELLATION_ERROR)
    total = zero_rounding_error(values.rounded + values.remainder, magnitude)
    error_bound += np.abs(values.rounded[total == 0]).max(initial=0)
    q = compute_action_values(model, total, gamma, options)
    return TaskResult(total, q, policy, tied, tied, float(error_bound))


def compute_precise_values(
    model: Model, gamma: float, policy: Ints, options: SolverOptions = DEFAULT_OPTIONS
) -> PolicyValues:
    """Evaluate a deterministic policy by a direct solve with iterative refinement."""
    states = np.flatnonzero(policy != STOP)
    results = np.zeros((4, model.state_count))
    if not len(states):
        return PolicyValues(0.0, *results)
    outcomes, source = model.gather_outcome_indices(states * model.action_count + policy[states])
    chain_index = np.full(model.state_count, -1)
    chain_index[states] = np.arange(len(states))
    target, reward = chain_index[model.next_state[outcomes]], model.reward[outcomes]
    probability = model.probability[outcomes]

    def compute_mean(by_outcome: Floats | Bools) -> Floats:
        return sum_by_group(source, probability * by_outcome)

    is_edge = (target >= 0) & (target != source)
    exit_probability = (1 - gamma) + gamma * compute_mean(target < 0)
    chain = Chain(source[is_edge], target[is_edge], gamma * probability[is_edge], exit_probability)
    with np.errstate(all="ignore"):
        solve = build_chain_solver(chain, options.is_compiled(model), options.interactive)
        rewards = compute_mean(reward), compute_mean(np.abs(reward)), np.ones(len(states))
        columns = solve(np.stack(rewards, 1))
    if not np.isfinite(columns).all():
        raise PrecisionError
    rounded, magnitude, steps = columns.T

    remainder, error = np.zeros(len(states)), 1e3 * EPSILON * magnitude.max()
    for _ in range(8 if steps.max() < MAX_REFINABLE_STEPS else 0):
        rounded = rounded + remainder
        change = np.append(rounded, 0)[target] - rounded[source]
        residual = compute_mean(reward + gamma * change) - (1 - gamma) * rounded
        residual_error = 2 * EPSILON * compute_mean(np.abs(reward) + np.abs(change))
        remainder, rounding = solve(np.stack([residual, residual_error], 1)).T
        error = np.abs(remainder).max() + rounding.max() + 4 * EPSILON * np.abs(rounded).max()
        if np.abs(remainder).max() <= 1e3 * EPSILON * magnitude.max():
            break
    results[:, states] = rounded, remainder, magnitude, steps
    return PolicyValues(float(error), *results)


def _compute_advantages(task: Task, policy: Ints, values: PolicyValues) -> tuple[Floats, Floats]:
    """Return each action's advantage over the policy's action, and its rounding error."""
    model, gamma = task.model, task.gamma
    advantage, scale = np.empty(model.legal.shape), np.empty(model.legal.shape)
    state_scale = np.minimum(values.magnitude, model.max_abs_reward)
    action_count = model.action_count
    block_size = max(BLOCK_OUTCOME_COUNT * model.state_count // len(model.next_state), 1)
    for first in range(0, model.state_count, block_size):
        states = slice(first, first + block_size)
        offsets = model.outcome_offsets[first * action_count : states.stop * action_count + 1]
        outcomes, counts = slice(offsets[0], offsets[-1]), np.diff(offsets[::action_count])
        next_state, reward = model.next_state[outcomes], model.reward[outcomes]
        change = values.rounded[next_state] - np.repeat(values.rounded[states], counts)
        change += values.remainder[next_state] - np.repeat(values.remainder[states], counts)
        magnitude = np.abs(reward) + gamma * (np.abs(change) + state_scale[next_state])
        for means, terms in ((advantage, reward + gamma * change), (scale, magnitude)):
            terms *= model.probability[outcomes]
            if not model.is_deterministic:
                terms = np.add.reduceat(terms, offsets[:-1] - offsets[0])
            means[states] = terms.reshape(-1, action_count)
    advantage -= (1 - gamma) * (values.rounded + values.remainder)[:, None]
    advantage -= select_by_policy(advantage, policy)[:, None]
    advantage[~task.allowed] = -np.inf
    return advantage, 2 * EPSILON * (scale + select_by_policy(scale, policy)[:, None]) + UNDERFLOW


def _improve_policy(
    task: Task, policy: Ints, min_advantage: Floats, stop_advantage: Floats
) -> Ints:
    """Switch only where `min_advantage` is positive, so that tied actions do not alternate."""
    states = np.flatnonzero(policy != STOP)
    min_advantage[states, policy[states]] = 0
    new_policy = np.where(stop_advantage > 0, STOP, policy).astype(np.int32)
    if min_advantage.max() > 0:
        improve_by_lookahead(task, min_advantage, new_policy, stop_advantage)
    return new_policy
