"""Multi-step policy improvement. One step would reverse a corridor by one cell per iteration.

This is value iteration on the `increase` over the policy's values, with advantages as the rewards.
A state switches its action only when its value increases, so it never enters a zero-reward cycle.
"""

import numpy as np

from playground.mdp.arrays import Bools, Floats, Ints, reduce_actions
from playground.mdp.jit import run_loop
from playground.mdp.solver.task import Task
from playground.mdp.speedups import get_padded_outcomes

MAX_SWEEP_COUNT = 80
MIN_GROWTH = 1 + 1e-12  # an increase must grow by more than its rounding error


def improve_by_lookahead(task: Task, advantage: Floats, policy: Ints, increase: Floats) -> None:
    """Update `policy`. `advantage` is [state, action], with -inf for disallowed actions."""
    model, graph = task.model, task.graph
    if not graph.compiled and (padded := get_padded_outcomes(model)) is not None:
        _run_synchronous_sweeps(*padded, task.gamma, advantage, policy, increase)
        return
    max_advantage = reduce_actions(np.maximum, advantage)
    is_queued = max_advantage > 0
    states, queue = np.flatnonzero(is_queued), np.empty(model.state_count, np.int32)
    queue[: len(states)] = states[np.argsort(-max_advantage[states])]
    edges = model.outcome_offsets, model.probability, model.next_state, *graph.predecessor_pairs
    arrays = *edges, advantage.ravel(), policy, increase, queue, is_queued
    budget = 8 * model.state_count
    run_loop(_run_queued_backups, graph.compiled, *arrays, len(states), budget, task.gamma)


def _run_synchronous_sweeps(
    probability: Floats,
    target: Ints,
    gamma: float,
    advantage: Floats,
    policy: Ints,
    increase: Floats,
) -> None:
    """Self-loops are eliminated: an action is repeated until it leaves its state."""
    weight = gamma * probability * (target != np.arange(len(policy)))
    outflow = 1 - gamma + weight.sum(axis=0)
    outflow[outflow == 0] = 1
    weight, advantage = weight / outflow, advantage.T.copy() / outflow

    best_q = np.zeros(advantage.shape)  # at each state's last increase
    for _ in range(MAX_SWEEP_COUNT):
        q = np.einsum("kas,kas->as", weight, increase.take(target, mode="clip"))
        q += advantage
        maximum = q.max(axis=0)
        improves = maximum > increase * MIN_GROWTH
        if not improves.any():
            break
        best_q, increase = np.where(improves, q, best_q), np.where(improves, maximum, increase)
    np.copyto(policy, best_q.argmax(axis=0), where=best_q.any(axis=0))


def _run_queued_backups(
    offsets: Ints,
    probability: Floats,
    next_state: Ints,
    predecessor_offsets: Ints,
    predecessor_pairs: Ints,
    advantage: Floats,
    policy: Ints,
    increase: Floats,
    queue: Ints,
    is_queued: Bools,
    size: int,
    budget: int,
    gamma: float,
) -> None:
    """A backup queues the state's predecessors; after `budget` backups, only if it switches."""
    state_count = len(policy)
    action_count = len(advantage) // state_count
    disallowed = -np.inf
    for head in range(budget + 8 * state_count):
        if head == size:
            break
        state = queue[head % state_count]
        is_queued[state] = False
        old_action, best_value, best_action = policy[state], increase[state] * MIN_GROWTH, -1
        for action in range(action_count):
            pair = state * action_count + action
            total, outflow = advantage[pair], 1 - gamma
            if total == disallowed:
                continue
            for outcome in range(offsets[pair], offsets[pair + 1]):
                target = next_state[outcome]
                if target != state:
                    weight = gamma * probability[outcome]
                    total += weight * increase[target]
                    outflow += weight
            if total > best_value * outflow and outflow > 0:
                best_value, best_action = total / outflow, action
        if best_action < 0:
            continue
        policy[state], increase[state] = best_action, best_value
        if best_action != old_action or head < budget:
            for edge in range(predecessor_offsets[state], predecessor_offsets[state + 1]):
                pair = predecessor_pairs[edge]
                source = pair // action_count
                if not is_queued[source] and source != state:
                    is_queued[source] = True
                    queue[size % state_count] = source
                    size += 1
