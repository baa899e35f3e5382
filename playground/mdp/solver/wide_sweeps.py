"""Modified policy iteration for large models whose states have many successors, as with enemies.

Their rows do not repeat, so `sweeps.py` cannot shrink them, and its order would make every read a
cache miss. Here the model is read in place from the last state to the first: in a breadth-first
numbering, that goes towards the start, and neighbouring states share their successors.
"""

import math
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.jit import compile_loop
from playground.mdp.solver.sweeps import extrapolate_values, verify_estimate
from playground.mdp.solver.task import STOP, Task, TaskResult

MIN_SUCCESSOR_COUNT = 9.5  # on average; a map on which only the agent moves has at most 9
SAMPLE_COUNT = 64  # states
BLOCK_COUNT = 1000  # see `_order_states`
BATCH_SIZE, MAX_BATCH_COUNT = 4, 12  # evaluation sweeps run in batches, between extrapolations
# These two are relative to the first change.
MAX_EXTRAPOLATED_CHANGE = 0.05  # after a larger improvement, many more actions will switch
MAX_VERIFIED_CHANGE = 3e-4  # after a larger improvement, the policy is seldom final
CHANGE_REDUCTION = 0.03  # by the evaluation of a policy that is not final
STALL_WINDOW = 12  # iterations in which the change must fall tenfold


class Worklist(NamedTuple):
    """The states whose values still change, with the outcomes of their actions, contiguous."""

    states: Ints
    ends: Ints  # of each state's entries in the last two arrays
    rewards: Floats
    targets: Ints
    weights: Floats  # gamma times the probability


def has_wide_rows(task: Task) -> bool:
    model, states = task.model, np.flatnonzero(task.active_mask)
    offsets = model.outcome_offsets[:: model.action_count]
    sample = states[:: 1 + len(states) // SAMPLE_COUNT].tolist()
    counts = [len(set(model.next_state[offsets[s] : offsets[s + 1]].tolist())) for s in sample]
    return sum(counts) > MIN_SUCCESSOR_COUNT * len(sample)


def solve_by_wide_sweeps(task: Task) -> TaskResult | None:
    """Return None if they converge slowly. `task.gamma` must be below 1."""
    model, horizon, states = task.model, 1 / (1 - task.gamma), _order_states(task)
    values, policy = np.zeros(model.state_count), np.full(model.state_count, STOP, np.int32)
    offsets, rewards = model.outcome_offsets, np.empty(model.legal.size)
    fill_rewards = compile_loop(_fill_expected_rewards, fastmath=True)
    fill_rewards(offsets, model.probability, model.reward, rewards)
    outcomes = offsets, model.probability, model.next_state, rewards
    arguments = *outcomes, task.allowed, task.gamma, states, values, policy
    size, count = len(model.probability), len(states)  # pages never written take no memory
    worklist = Worklist(
        np.empty(count, np.uint32),
        np.empty(count, np.uint32),
        np.empty(count),
        np.empty(size, np.uint32),
        np.empty(size),
    )
    threshold = task.tolerance / (2 * horizon)
    changes: list[float] = []
    while len(changes) <= STALL_WINDOW or changes[-1] < changes[-1 - STALL_WINDOW] / 10:
        change, length = compile_loop(_improve_policy)(*arguments, worklist, threshold / 1e6)
        changes.append(change)
        scale = max(changes[0], 2 * threshold)
        task.progress(0.9 * math.log(scale / max(change, threshold), scale / threshold))
        is_final = change <= max(MAX_VERIFIED_CHANGE * scale, threshold)
        if change > MAX_EXTRAPOLATED_CHANGE * scale:
            for _ in range(BATCH_SIZE):
                compile_loop(_run_policy_sweep)(worklist, length, values)
        elif change > threshold / 2:
            target = 0 if is_final else CHANGE_REDUCTION * change
            change = _evaluate_policy(worklist, length, values, target, threshold)
        if is_final and change <= threshold:
            result = verify_estimate(task, values, policy, horizon)
            if result.error_bound < math.inf:
                return result
    return None


def _order_states(task: Task) -> Ints:
    """Return the active states in descending blocks.

    Each block is in ascending order, since only then does the processor prefetch the outcomes.
    """
    states = np.flatnonzero(task.active_mask).astype(np.uint32)
    size = 1 + len(states) // BLOCK_COUNT
    end = len(states) - len(states) % size
    return np.concatenate([states[end:], states[:end].reshape(-1, size)[::-1].ravel()])


def _evaluate_policy(
    worklist: Worklist, length: int, values: Floats, target: float, threshold: float
) -> float:
    """Sweep until the maximum change is at most `target` or `threshold` / 2, and return it."""
    run_sweep, history = compile_loop(_run_policy_sweep), np.empty((2, len(values)))
    for _ in range(MAX_BATCH_COUNT):
        for remaining_count in range(BATCH_SIZE, 0, -1):
            if remaining_count <= 2:
                history[-remaining_count] = values
            if (change := run_sweep(worklist, length, values)) <= threshold / 2:
                return change
        if change > 2 * threshold:
            extrapolate_values(history[0], history[1], values)
        if change <= target:
            break
    return change


def _fill_expected_rewards(offsets: Ints, probability: Floats, reward: Floats, out: Floats) -> None:
    for pair in range(len(out)):
        total = 0.0
        for outcome in range(np.uint64(offsets[pair]), np.uint64(offsets[pair + 1])):
            total += probability[outcome] * reward[outcome]
        out[pair] = total


def _improve_policy(
    offsets: Ints,
    probability: Floats,
    next_state: Ints,
    expected_reward: Floats,
    allowed: Bools,
    gamma: float,
    states: Ints,
    values: Floats,
    policy: Ints,
    worklist: Worklist,
    min_change: float,
) -> tuple[float, int]:
    """Sweep over all actions, and list the states whose values change by over `min_change`.

    Return the maximum change, and the number of listed states.
    """
    listed_states, ends, rewards, targets, weights = worklist
    action_count, max_change, end, length = allowed.shape[1], 0.0, 0, 0
    for index in range(len(states)):
        state, best, choice = states[index], -1e300, 0
        for action in range(action_count):
            if allowed[state, action]:
                pair, value = np.uint64(state * action_count + action), 0.0
                for outcome in range(np.uint64(offsets[pair]), np.uint64(offsets[pair + 1])):
                    value += probability[outcome] * values[np.uint32(next_state[outcome])]
                value = expected_reward[pair] + gamma * value
                choice, best = action if value > best else choice, max(best, value)
        change = abs(best - values[state])
        max_change = max(max_change, change)
        values[state], policy[state] = best, choice
        if change <= min_change:
            continue
        pair = np.uint64(state * action_count + choice)
        for outcome in range(np.uint64(offsets[pair]), np.uint64(offsets[pair + 1])):
            targets[np.uint64(end)] = next_state[outcome]
            weights[np.uint64(end)] = gamma * probability[outcome]
            end += 1
        listed_states[length], ends[length], rewards[length] = state, end, expected_reward[pair]
        length += 1
    return max_change, length


def _run_policy_sweep(worklist: Worklist, length: int, values: Floats) -> float:
    """Sweep over the policy's actions in the first `length` states. Return the maximum change."""
    states, ends, rewards, targets, weights = worklist
    max_change, begin = 0.0, np.uint32(0)
    for index in range(length):
        value = rewards[index]
        for entry in range(begin, ends[index]):
            value += weights[entry] * values[targets[entry]]
        max_change = max(max_change, abs(value - values[states[index]]))
        values[states[index]], begin = value, ends[index]
    return max_change
