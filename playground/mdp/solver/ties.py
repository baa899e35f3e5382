"""Tie-breaking among actions with equal values.

At gamma 1 a move into a wall ties with a step towards the goal, and far from the goal of a long
maze all actions tie in floating point. A policy that is merely greedy could stall there for ever.
"""

import numpy as np

from playground.mdp.arrays import Bools, Floats, Ints, reduce_actions, sum_by_group
from playground.mdp.graph_search import NO_ACTION, TransitionGraph
from playground.mdp.jit import compile_loop
from playground.mdp.model import Model
from playground.mdp.solver.task import TOLERANCE, UNDERFLOW, TaskResult


def build_path_policy(graph: TransitionGraph, allowed: Bools, *target_masks: Bools) -> Ints:
    """Return a policy that follows shortest paths to the first reachable of `target_masks`.

    It is NO_ACTION at a target, and where no target is reachable.
    """
    model, has_action = graph.model, reduce_actions(np.logical_or, allowed)
    policy = np.full(model.state_count, NO_ACTION, np.int32)
    assigned = np.zeros(model.state_count, bool)
    for targets in target_masks:
        if (targets & ~assigned).any() and (has_action & ~assigned).any():
            distances, actions, _ = graph.find_shortest_paths(allowed, targets | assigned)
            if not model.is_deterministic:
                _minimize_expected_distance(model, allowed, distances, actions)
            policy, assigned = np.where(assigned, policy, actions), distances >= 0
    return policy


def can_stall(model: Model, result: TaskResult) -> bool:
    """Whether some tied action leads only to states with the same value as its state."""
    outcomes = model.outcome_offsets, model.next_state, model.active_mask
    return compile_loop(_find_stalling_tie)(*outcomes, result.tied, result.values)


def find_rewarding_states(model: Model, allowed: Bools) -> Bools:
    """Return the mask of the states where an allowed action can give a positive reward."""
    pairs = np.searchsorted(model.outcome_offsets, np.flatnonzero(model.reward > 0), "right") - 1
    mask = np.zeros(model.state_count, bool)
    mask[pairs[allowed.ravel()[pairs]] // model.action_count] = True
    return mask


def select_myopic_actions(model: Model, allowed: Bools, states: Ints) -> Ints:
    """Return the allowed action with the highest expected reward in each of `states`."""
    if not len(states):
        return states
    pairs = (states[:, None] * model.action_count + np.arange(model.action_count)).ravel()
    outcomes, groups = model.gather_outcome_indices(pairs)
    reward = sum_by_group(groups, model.probability[outcomes] * model.reward[outcomes])
    return np.where(allowed[states], reward.reshape(len(states), -1), -np.inf).argmax(axis=1)


def _find_stalling_tie(
    offsets: Ints, next_state: Ints, active_mask: Bools, tied: Bools, values: Floats
) -> bool:
    state_count, action_count = tied.shape
    for state in range(state_count):
        tie_count = 0
        for action in range(action_count):
            tie_count += tied[state, action]
        if tie_count < 2 or not active_mask[state]:
            continue
        max_difference = TOLERANCE * abs(values[state]) + UNDERFLOW
        for action in range(action_count):
            if not tied[state, action]:
                continue
            pair = state * action_count + action
            for outcome in range(offsets[pair], offsets[pair + 1]):
                target = next_state[outcome]
                if not active_mask[target] or abs(values[target] - values[state]) > max_difference:
                    break
            else:
                return True
    return False


def _minimize_expected_distance(
    model: Model, allowed: Bools, distances: Ints, policy: Ints
) -> None:
    """Update `policy`, choosing only among the actions that can reduce the distance."""
    has_choice = reduce_actions(np.add, allowed.astype(np.int32)) > 1
    states = np.flatnonzero((distances > 0) & has_choice)
    rows, actions = np.nonzero(allowed[states])
    outcomes, groups = model.gather_outcome_indices(states[rows] * model.action_count + actions)
    next_state = model.next_state[outcomes]
    next_distance = np.where(distances < 0, distances.max() + 1, distances)[next_state]
    mean = sum_by_group(groups, model.probability[outcomes] * next_distance, len(rows))
    is_closer = next_distance < distances[states[rows]][groups]
    can_reduce = sum_by_group(groups, is_closer, len(rows)) > 0
    expected_distance = np.full((len(states), model.action_count), np.inf)
    expected_distance[rows[can_reduce], actions[can_reduce]] = mean[can_reduce]
    policy[states] = expected_distance.argmin(axis=1)
