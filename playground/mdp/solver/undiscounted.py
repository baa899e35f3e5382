"""Gamma 1: the values of episodes that never terminate.

Such an episode stays in an end component, where its average reward per step is called the gain.

- A positive gain makes the value inf, and a negative one -inf.
- A cycle with no rewards is equivalent to stopping with value 0.
- On a cycle whose rewards cancel, the return oscillates and is undefined. The cycle is chosen only
  if the minimum of the oscillation exceeds every convergent return.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Bools, Floats, Ints, reduce_actions
from playground.mdp.graph_search import NO_ACTION, TransitionGraph
from playground.mdp.solver.acyclic import solve_acyclic
from playground.mdp.solver.optimizer import solve_task
from playground.mdp.solver.task import STOP, Task, TaskResult, select_by_policy
from playground.mdp.solver.ties import build_path_policy
from playground.mdp.speedups import compute_action_values

# Discounted values approximate gain / (1 - gamma), which gives the sign of all but tiny gains.
NEAR_UNIT_GAMMA = 1 - 2.0**-36


class CycleActions(NamedTuple):
    """For each state, the action that stays on each kind of cycle, or NO_ACTION."""

    zero_reward: Ints
    positive_gain: Ints
    oscillating: Ints  # only in the states where the oscillation has its minimum


def solve_undiscounted(task: Task) -> TaskResult:
    """Exclude the states with no finite value, and solve for the rest."""
    if task.graph.compiled and (result := solve_acyclic(task)) is not None:
        return result
    model, graph, cycles = task.model, task.graph, _find_cycles(task)
    is_zero, is_positive, oscillates = (actions != NO_ACTION for actions in cycles)

    # Any probability of a trap makes the value -inf, and any of a positive cycle makes it inf.
    targets = ~model.active_mask | is_zero | is_positive | oscillates
    safe = graph.find_safe_actions(task.allowed, targets)
    trapped = ~targets & ~reduce_actions(np.logical_or, safe)
    to_positive = build_path_policy(graph, safe, is_positive)
    unbounded = is_positive | (to_positive != NO_ACTION)
    stop_mask = (is_zero | oscillates) & ~unbounded
    result = solve_task(replace(task, allowed=safe & ~unbounded[:, None], stop_mask=stop_mask))

    values, policy, best = result.values, result.policy, result.best
    stops = policy == STOP
    if (stops & model.active_mask).any():
        policy = np.where(stops, np.where(is_zero, cycles.zero_reward, cycles.oscillating), policy)
    if not (trapped | unbounded | oscillates).any():
        return result._replace(policy=policy)

    if oscillates.any():
        # A value is defined if some optimal policy surely terminates or reaches a zero cycle.
        absorbing = ~model.active_mask | (is_zero & (stops | (values <= result.error_bound)))
        best = graph.find_safe_actions(result.tied, absorbing)
        converges = absorbing | reduce_actions(np.logical_or, best)
        actions = build_path_policy(graph, best, model.win_mask, absorbing)
        actions = np.where(actions == NO_ACTION, cycles.zero_reward, actions)
        values, policy = np.where(converges, values, np.nan), np.where(converges, actions, policy)
    if trapped.any():
        # Where both inf and -inf are possible, the value is undefined.
        is_undefined = graph.find_shortest_paths(task.allowed, is_positive).distances >= 0
        values = np.where(trapped, np.where(is_undefined, np.nan, -np.inf), values)
        actions = build_path_policy(graph, task.allowed, is_positive, model.win_mask, targets)
        policy = np.where(trapped, actions, policy)
    values = np.where(unbounded, np.inf, values)
    policy = np.where(unbounded, np.where(is_positive, cycles.positive_gain, to_positive), policy)
    with np.errstate(invalid="ignore"):
        q = compute_action_values(model, values, 1.0, task.options)
    best = np.where(np.isinf(values)[:, None], task.allowed & (q == values[:, None]), best)
    return result._replace(values=values, q=q, policy=policy, best=best)


def _find_cycles(task: Task) -> CycleActions:
    model, graph, reward = task.model, task.graph, task.model.expected_reward
    no_actions = np.full(model.state_count, NO_ACTION, np.int32)
    zero_reward = _select_first_actions(graph.prune_dead_ends(task.allowed & (reward == 0)))
    never_terminates = model.compute_expectation(~model.active_mask[model.next_state]) == 0
    rewarding = task.allowed & never_terminates & (reward > 0)
    if not rewarding.any():
        return CycleActions(zero_reward, no_actions, no_actions)
    labels, inside = graph.find_end_components(task.allowed)
    inside &= np.isin(labels, labels[reduce_actions(np.logical_or, inside & rewarding)])[:, None]
    if not inside.any():
        return CycleActions(zero_reward, no_actions, no_actions)

    # A cycle's mean discounted value has the sign of its gain.
    discounted = solve_task(replace(task, gamma=NEAR_UNIT_GAMMA, allowed=inside))
    policy = discounted.policy
    labels = graph.find_closed_classes(model.get_policy_mask(policy))
    has_reward = np.isin(labels, labels[(labels >= 0) & (select_by_policy(rewarding, policy) > 0)])
    is_positive = has_reward & (_compute_group_max(-discounted.values, labels) < 0)

    inside &= (graph.find_shortest_paths(inside, is_positive).distances < 0)[:, None]
    oscillating = _find_oscillations(graph, inside, zero_reward, discounted)
    return CycleActions(zero_reward, np.where(is_positive, policy, NO_ACTION), oscillating)


def _find_oscillations(
    graph: TransitionGraph, inside: Bools, zero_reward: Ints, discounted: TaskResult
) -> Ints:
    """A cycle with gain 0 uses only actions that are greedy for the discounted values.

    Its partial return is lowest in the state of highest value. Smaller cycles may avoid that state.
    """
    values, actions = discounted.values, np.full(len(inside), NO_ACTION, np.int32)
    labels, inside = graph.find_end_components(inside)
    max_reward = reduce_actions(np.maximum, np.abs(graph.model.expected_reward) * inside)
    scale = _compute_group_max(max_reward, labels)
    greedy = inside & (discounted.q >= (values - 1e-8 * (scale + np.abs(values)))[:, None])
    has_zero_gain = _compute_group_max(values, labels) > -1e-3 * scale
    greedy &= ((zero_reward == NO_ACTION) & has_zero_gain)[:, None]
    while True:
        labels, greedy = graph.find_end_components(greedy)
        if not greedy.any():
            return actions
        is_minimum = (labels >= 0) & (values == _compute_group_max(values, labels))
        actions[is_minimum] = _select_first_actions(greedy)[is_minimum]
        greedy &= ~is_minimum[:, None]


def _select_first_actions(allowed: Bools) -> Ints:
    return np.where(reduce_actions(np.logical_or, allowed), allowed.argmax(axis=1), NO_ACTION)


def _compute_group_max(values: Floats, labels: Ints) -> Floats:
    """Return for each state the maximum value among the states with its label."""
    maxima = np.full(len(labels) + 1, -np.inf)
    np.maximum.at(maxima, labels, values)
    return maxima[labels]
