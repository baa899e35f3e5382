"""The states that are reachable from the start with positive probability."""

from weakref import WeakKeyDictionary

import numpy as np

from playground.mdp.arrays import Bools, Ints
from playground.mdp.graph_search import compute_distances
from playground.mdp.model import Model
from playground.mdp.solver_options import DEFAULT_OPTIONS, SolverOptions

_distance_cache: WeakKeyDictionary[Model, Ints] = WeakKeyDictionary()


def compute_start_distances(
    model: Model, allowed: Bools | None = None, options: SolverOptions = DEFAULT_OPTIONS
) -> Ints:
    """Return the fewest steps to each state, or -1, using the `allowed` [state, action] pairs."""
    next_state = model.next_state
    if allowed is not None:  # other outcomes are redirected to a start, which is already visited
        outcome_mask = model.expand_to_outcomes(allowed)
        next_state = np.where(outcome_mask, next_state, int(model.start.argmax()))
    elif model in _distance_cache:
        return _distance_cache[model]
    offsets = model.outcome_offsets[:: model.action_count]
    distances = compute_distances(offsets, next_state, model.start > 0, options.is_compiled(model))
    distances.flags.writeable = False
    if allowed is None:
        _distance_cache[model] = distances
    return distances


def find_reachable_states(
    model: Model, allowed: Bools | None = None, options: SolverOptions = DEFAULT_OPTIONS
) -> Bools:
    return compute_start_distances(model, allowed, options) >= 0


def find_decision_states(
    model: Model, allowed: Bools | None = None, options: SolverOptions = DEFAULT_OPTIONS
) -> Bools:
    """Return the mask of the reachable states that are not terminal."""
    return find_reachable_states(model, allowed, options) & model.active_mask


def find_shortest_win_length(model: Model) -> int | None:
    """Return the fewest steps in which a win is possible, or None if it is impossible."""
    distances = compute_start_distances(model)
    win_distances = distances[model.win_mask & (distances >= 0)]
    return int(win_distances.min()) if len(win_distances) else None
