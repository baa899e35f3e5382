"""Overlays of a function approximator's own estimates."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from playground.mdp.arrays import Bools, Floats
from playground.mdp.continuous import ContinuousWorld
from playground.mdp.policy import ValueEstimates, get_greedy_mask
from playground.mdp.world import World
from playground.render.overlay import Overlay

LARGE_ERROR_FRACTION = 0.25  # of the largest true value; such an error gets the strongest colour
MAX_SURFACE_BIN_COUNT = 2**14
MAX_OVERLAY_SIZE = 2**17  # observations times actions, for an overlay of a single state

type Estimator = Callable[[Sequence[Hashable]], ValueEstimates | None]


def expand_estimates(estimates: ValueEstimates, mask: Bools) -> ValueEstimates:
    """Return arrays with a row for each element of `mask`, and 0 where that is false."""

    def expand_rows(rows: Floats) -> Floats:
        table = np.zeros((len(mask), *rows.shape[1:]))
        table[mask] = rows
        return table

    values, q = (None if rows is None else expand_rows(rows) for rows in estimates[:2])
    return ValueEstimates(values, q, expand_rows(estimates.probabilities))


def build_estimate_overlay(
    estimates: ValueEstimates, mask: Bools | None, shows_probabilities: bool = False
) -> Overlay:
    """The most probable actions get an arrow, except where all are equally probable.

    With `shows_probabilities`, those stand in for the action values of an agent that has none.
    """
    values, q, probabilities = estimates
    modal_mask = get_greedy_mask(probabilities)
    legal_mask = probabilities > 0 if q is None else np.isfinite(q)
    modal_mask &= (legal_mask & ~modal_mask).any(axis=1, keepdims=True) | (
        probabilities == 1 if q is None else False
    )
    return Overlay(
        values,
        q,
        modal_mask,
        visible_mask=mask,
        title="agent learned V" if q is None else "agent max Q",
        probabilities=probabilities if shows_probabilities and q is None else None,
    )


def has_surface(world: World) -> bool:
    is_planar = isinstance(world, ContinuousWorld) and len(world.bins.counts) == 2
    return is_planar and world.observation_count <= MAX_SURFACE_BIN_COUNT


def build_binned_overlay(
    world: World, estimate: Estimator, current_state: Hashable | None = None
) -> Overlay | None:
    """Return an overlay by observation index, for a world with no model.

    It has the estimates for `current_state`, and if `has_surface` those at the other bins' centres.
    """
    if not world.is_tabular or world.observation_count * len(world.actions) > MAX_OVERLAY_SIZE:
        return None
    states: dict[int, Hashable] = {}
    if isinstance(world, ContinuousWorld) and has_surface(world):
        states.update(enumerate(world.list_bin_centres()))
    if current_state is not None:
        states[world.get_observation_index(current_state)] = current_state
    if not states or (estimates := estimate(list(states.values()))) is None:
        return None
    mask = np.zeros(world.observation_count, bool)
    mask[list(states)] = True
    return build_estimate_overlay(expand_estimates(estimates, mask), mask, shows_probabilities=True)
