"""Backward induction for large models whose transitions all raise the state index, as on a board.

One sweep from the last state to the first is then exact, and needs no copy of the model.
"""

import math

import numpy as np

from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.jit import compile_loop
from playground.mdp.solver.sweeps import verify_estimate
from playground.mdp.solver.task import STOP, Task, TaskResult


def solve_acyclic(task: Task) -> TaskResult | None:
    """Return None if some transition between active states does not raise the index."""
    model = task.model
    values, lengths = np.zeros(model.state_count), np.zeros(model.state_count, np.int32)
    outcomes = model.outcome_offsets, model.probability, model.next_state, model.reward
    run_sweep = compile_loop(_run_backward_sweep)
    if not run_sweep(*outcomes, task.allowed, task.active_mask, task.gamma, values, lengths):
        return None
    max_length = int(lengths.max())
    result = verify_estimate(task, values, np.full_like(lengths, STOP), max_length)
    if result.error_bound == math.inf:
        return None
    distances = np.where(model.win_mask, np.int32(0), np.int32(max_length + 1))
    compile_loop(_break_ties)(
        *outcomes[:3], result.tied, task.active_mask, distances, result.policy
    )
    return result


def _run_backward_sweep(
    offsets: Ints,
    probability: Floats,
    next_state: Ints,
    reward: Floats,
    allowed: Bools,
    active_mask: Bools,
    gamma: float,
    values: Floats,
    lengths: Ints,
) -> bool:
    """Fill `values`, and `lengths` with the most steps that can follow each state."""
    state_count, action_count = allowed.shape
    for state in range(state_count - 1, -1, -1):
        if not active_mask[state]:
            continue
        best, length = -np.inf, 0
        for action in range(action_count):
            if allowed[state, action]:
                pair, value = state * action_count + action, 0.0
                for outcome in range(offsets[pair], offsets[pair + 1]):
                    target = next_state[outcome]
                    if target <= state and active_mask[target]:
                        return False
                    value += probability[outcome] * (reward[outcome] + gamma * values[target])
                    length = max(length, lengths[target])
                best = max(best, value)
        values[state], lengths[state] = best, length + 1
    return True


def _break_ties(
    offsets: Ints,
    probability: Floats,
    next_state: Ints,
    tied: Bools,
    active_mask: Bools,
    distances: Ints,
    policy: Ints,
) -> None:
    """Make `policy` follow a shortest path to a win, and then minimise the expected distance.

    On entry, `distances` is 0 at a win, and elsewhere above the length of any episode.
    """
    state_count, action_count = tied.shape
    for state in range(state_count - 1, -1, -1):
        best_mean = -np.inf  # so that an action is selected only if it can reach a win
        for action in range(action_count):
            if active_mask[state] and tied[state, action]:
                pair, distance, mean = state * action_count + action, distances[state] + 1, 0.0
                for outcome in range(offsets[pair], offsets[pair + 1]):
                    distance = min(distance, distances[next_state[outcome]] + 1)
                    mean += probability[outcome] * distances[next_state[outcome]]
                if (distance, mean) < (distances[state], best_mean):
                    distances[state], best_mean, policy[state] = distance, mean, action
