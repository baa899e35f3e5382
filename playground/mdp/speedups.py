"""Cached layouts of a model, and a compiled Bellman backup. They change only the running time."""

from weakref import WeakKeyDictionary

import numpy as np

from playground.mdp.arrays import CANCELLATION_ERROR, Floats, Ints, compute_edge_offsets
from playground.mdp.jit import compile_loop
from playground.mdp.model import Model
from playground.mdp.solver_options import DEFAULT_OPTIONS, SolverOptions

_predecessor_cache: WeakKeyDictionary[Model, tuple[Ints, Ints]] = WeakKeyDictionary()
_padded_cache: WeakKeyDictionary[Model, tuple[Floats, Ints] | None] = WeakKeyDictionary()


def compute_action_values(
    model: Model, values: Floats, gamma: float, options: SolverOptions = DEFAULT_OPTIONS
) -> Floats:
    """`Model.compute_action_values`, compiled for a large model."""
    if not options.is_compiled(model):
        return model.compute_action_values(values, gamma)
    q = np.empty(model.legal.shape)
    outcomes = model.outcome_offsets, model.probability, model.next_state, model.reward
    compile_loop(_run_backup, reorder=True)(*outcomes, values, float(gamma), q.ravel())
    q[~model.legal] = -np.inf
    return q


def get_predecessor_pairs(model: Model, compiled: bool) -> tuple[Ints, Ints]:
    """Return `offsets, pairs`, where `pairs[offsets[s] : offsets[s + 1]]` can lead to state s."""
    if model not in _predecessor_cache:
        active_pairs = np.flatnonzero(model.active_action_mask)
        if compiled:
            offsets = np.zeros(model.state_count + 2, np.uint32)
            pairs = np.empty(len(model.next_state), np.uint32)
            outcomes = model.outcome_offsets, model.next_state
            compile_loop(_sort_by_next_state)(*outcomes, active_pairs, offsets, pairs)
            offsets = offsets[:-1]
        else:
            indices, groups = model.gather_outcome_indices(active_pairs)
            next_state = model.next_state[indices]
            offsets = compute_edge_offsets(next_state, model.state_count).astype(np.uint32)
            pairs = active_pairs[groups[np.argsort(next_state, kind="stable")]].astype(np.uint32)
        _predecessor_cache[model] = offsets, pairs
    return _predecessor_cache[model]


def get_padded_outcomes(model: Model) -> tuple[Floats, Ints] | None:
    """Return probabilities and next states by [outcome, action, state], which NumPy sums fastest.

    None if a few long outcome lists would make them mostly padding.
    """
    if model not in _padded_cache:
        offsets, shape, padded = model.outcome_offsets, model.legal.shape, None
        lengths = np.diff(offsets).reshape(shape).T.copy()
        if lengths.max() * lengths.size <= 4 * offsets[-1]:
            slots = np.arange(lengths.max())[:, None, None]
            indices = offsets[:-1].reshape(shape).T.copy() + np.minimum(slots, lengths - 1)
            probability = model.probability[indices] * (slots < lengths)
            padded = probability, model.next_state[indices].astype(np.intp)
        _padded_cache[model] = padded
    return _padded_cache[model]


def _run_backup(
    offsets: Ints,
    probability: Floats,
    next_state: Ints,
    reward: Floats,
    values: Floats,
    gamma: float,
    q: Floats,
) -> None:
    for pair in range(len(q)):
        total = magnitude = 0.0
        for outcome in range(np.uint64(offsets[pair]), np.uint64(offsets[pair + 1])):
            future = gamma * values[np.uint32(next_state[outcome])]
            total += probability[outcome] * (reward[outcome] + future)
            magnitude += probability[outcome] * (abs(reward[outcome]) + abs(future))
        q[pair] = 0.0 if abs(total) < CANCELLATION_ERROR * magnitude else total


def _sort_by_next_state(
    offsets: Ints, next_state: Ints, pairs: Ints, sorted_offsets: Ints, sorted_pairs: Ints
) -> None:
    """A counting sort of the outcomes of `pairs`."""
    for pair in pairs:
        for outcome in range(np.uint64(offsets[pair]), np.uint64(offsets[pair + 1])):
            sorted_offsets[np.uint32(next_state[outcome] + 2)] += 1
    for state in range(2, len(sorted_offsets)):
        sorted_offsets[state] += sorted_offsets[state - 1]
    for pair in pairs:
        for outcome in range(np.uint64(offsets[pair]), np.uint64(offsets[pair + 1])):
            slot = np.uint32(next_state[outcome] + 1)
            sorted_pairs[sorted_offsets[slot]] = pair
            sorted_offsets[slot] += 1
