"""Searches of a model's transition graph, which ignore the probabilities.

`allowed` is always a [state, action] mask within `Model.active_action_mask`.
"""

from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Bools, Ints, compute_edge_offsets, reduce_actions
from playground.mdp.jit import run_loop
from playground.mdp.model import Model
from playground.mdp.solver_options import DEFAULT_OPTIONS, SolverOptions
from playground.mdp.speedups import get_predecessor_pairs

NO_ACTION = -1


class ShortestPaths(NamedTuple):
    distances: Ints  # [state]: to the nearest target, or -1 if there is no path
    actions: Ints  # [state]: the path's first action; NO_ACTION at a target, or with no path
    order: Ints  # the states that have a path, by increasing distance


class TransitionGraph:
    def __init__(self, model: Model, options: SolverOptions = DEFAULT_OPTIONS) -> None:
        self.model, self.compiled = model, options.is_compiled(model)

    @property
    def predecessor_pairs(self) -> tuple[Ints, Ints]:
        return get_predecessor_pairs(self.model, self.compiled)

    def find_shortest_paths(self, allowed: Bools, targets: Bools) -> ShortestPaths:
        """A breadth-first search backwards from `targets`."""
        distances, queue, size = _initialize_queue(targets)
        actions = np.full(self.model.state_count, NO_ACTION, np.int32)
        open_pairs = allowed.copy()
        open_pairs[queue[:size]] = False
        if size:
            arrays = *self.predecessor_pairs, open_pairs.ravel(), distances, actions, queue
            size = run_loop(_search_backwards, self.compiled, *arrays, size, allowed.shape[1])
        return ShortestPaths(distances, actions, queue[:size])

    def find_safe_actions(self, allowed: Bools, targets: Bools) -> Bools:
        """Return the allowed actions after which a target is reachable with probability 1."""
        while True:
            has_no_path = self.find_shortest_paths(allowed, targets).distances < 0
            if not (has_no_path & self.model.exists).any():
                return allowed
            safe = self.prune_dead_ends(allowed & ~has_no_path[:, None], targets)
            if np.array_equal(safe, allowed):
                return allowed
            allowed = safe

    def prune_dead_ends(self, allowed: Bools, targets: Bools | bool = False) -> Bools:
        """Repeatedly remove the actions that can lead to a non-target state with no action."""
        allowed = allowed.copy()
        action_counts = reduce_actions(np.add, allowed.astype(np.int32)) + targets
        _, stack, size = _initialize_queue(action_counts == 0)
        if allowed.any():
            arrays = *self.predecessor_pairs, allowed.ravel(), action_counts, stack
            run_loop(_prune_actions, self.compiled, *arrays, size, allowed.shape[1])
        return allowed

    def find_end_components(self, allowed: Bools) -> tuple[Ints, Bools]:
        """Find the maximal sets of states that a policy can stay in while visiting all of them.

        Return a label for each state (-1 outside them), and the actions that stay inside.
        """
        while True:
            allowed = self.prune_dead_ends(allowed)
            pairs, source, target, labels = self._label_components(allowed)
            exit_pairs = pairs[labels[source] != labels[target]]
            if not len(exit_pairs):
                return np.where(reduce_actions(np.logical_or, allowed), labels, -1), allowed
            allowed.ravel()[exit_pairs] = False

    def find_closed_classes(self, policy_mask: Bools) -> Ints:
        """Label each set of states that a policy never leaves. Other states get -1."""
        _, source, target, labels = self._label_components(policy_mask)
        is_transient = np.isin(labels, labels[source[labels[source] != labels[target]]])
        return np.where(reduce_actions(np.logical_or, policy_mask) & ~is_transient, labels, -1)

    def _label_components(self, allowed: Bools) -> tuple[Ints, Ints, Ints, Ints]:
        """Return each allowed outcome's pair, state and next state, and each state's label."""
        model, pairs = self.model, np.flatnonzero(allowed)
        outcomes, groups = model.gather_outcome_indices(pairs)
        source, target = pairs[groups] // model.action_count, model.next_state[outcomes]
        # States with no allowed action share node 0, which skips most of a maze.
        has_action = reduce_actions(np.logical_or, allowed)
        node = np.cumsum(has_action) * has_action
        node_count = int(node.max()) + 1
        labels = find_strong_components(node[source], node[target], node_count, self.compiled)
        return pairs[groups], source, target, labels[node]


def find_recurrent_actions(model: Model, allowed: Bools) -> Bools:
    """Return the allowed actions with which an episode can continue for ever."""
    return TransitionGraph(model).prune_dead_ends(allowed)


def compute_distances(offsets: Ints, neighbours: Ints, sources: Bools, compiled: bool) -> Ints:
    """Return each node's distance from the nearest of `sources`, or -1."""
    distances, queue, size = _initialize_queue(sources)
    offsets = np.ascontiguousarray(offsets)
    run_loop(_search_forwards, compiled, offsets, neighbours, distances, queue, size)
    return distances


def find_strong_components(source: Ints, target: Ints, node_count: int, compiled: bool) -> Ints:
    """Label the strongly connected components so that no edge leads to a higher label.

    The edges must be sorted by source.
    """
    offsets = compute_edge_offsets(source, node_count)
    labels, *scratch = np.full((5, node_count), -1, np.int32)
    edges = offsets, offsets[:-1].copy(), target.astype(np.int32, copy=False)
    run_loop(_run_tarjan, compiled, *edges, labels, *scratch)
    return labels


def _initialize_queue(sources: Bools) -> tuple[Ints, Ints, int]:
    """Return the initial distances, a queue with capacity for every node, and its size."""
    queue, nodes = np.empty(len(sources), np.int32), np.flatnonzero(sources)
    queue[: len(nodes)] = nodes
    return sources.astype(np.int32) - 1, queue, len(nodes)


def _search_forwards(
    offsets: Ints, neighbours: Ints, distances: Ints, queue: Ints, size: int
) -> None:
    head = 0
    while head < size:
        node = queue[head]
        head += 1
        for edge in range(offsets[node], offsets[node + 1]):
            neighbour = neighbours[edge]
            if distances[neighbour] < 0:
                distances[neighbour] = distances[node] + 1
                queue[size] = neighbour
                size += 1


def _search_backwards(
    offsets: Ints,
    pairs: Ints,
    open_pairs: Bools,
    distances: Ints,
    actions: Ints,
    queue: Ints,
    size: int,
    action_count: int,
) -> int:
    head = 0
    while head < size:
        state = queue[head]
        head += 1
        for edge in range(offsets[state], offsets[state + 1]):
            if open_pairs[pairs[edge]]:
                source = pairs[edge] // action_count
                distances[source] = distances[state] + 1
                actions[source] = pairs[edge] % action_count
                for pair in range(source * action_count, (source + 1) * action_count):
                    open_pairs[pair] = False
                queue[size] = source
                size += 1
    return size


def _prune_actions(
    offsets: Ints,
    pairs: Ints,
    allowed: Bools,
    action_counts: Ints,
    stack: Ints,
    size: int,
    action_count: int,
) -> None:
    while size:
        size -= 1
        state = stack[size]
        for edge in range(offsets[state], offsets[state + 1]):
            pair = pairs[edge]
            if allowed[pair]:
                allowed[pair] = False
                source = pair // action_count
                action_counts[source] -= 1
                if action_counts[source] == 0:
                    stack[size] = source
                    size += 1


def _run_tarjan(
    offsets: Ints,
    next_edge: Ints,
    target: Ints,
    labels: Ints,
    preorder: Ints,
    low_link: Ints,
    path: Ints,
    stack: Ints,
) -> None:
    """Tarjan's algorithm, with `path` instead of recursion. Small jobs must not import SciPy's."""
    visited_count = stack_size = label_count = 0
    for root in range(len(labels)):
        if preorder[root] >= 0:
            continue
        path[0], depth = root, 0
        while depth >= 0:
            node = path[depth]
            if preorder[node] < 0:
                preorder[node] = low_link[node] = visited_count
                stack[stack_size] = node
                visited_count += 1
                stack_size += 1
            for edge in range(next_edge[node], offsets[node + 1]):
                neighbour = target[edge]
                if preorder[neighbour] < 0:
                    next_edge[node] = edge  # revisited on backtracking
                    depth += 1
                    path[depth] = neighbour
                    break
                if labels[neighbour] < 0 and low_link[neighbour] < low_link[node]:
                    low_link[node] = low_link[neighbour]
            else:
                depth -= 1
                if low_link[node] == preorder[node]:
                    while labels[node] < 0:
                        stack_size -= 1
                        labels[stack[stack_size]] = label_count
                    label_count += 1
