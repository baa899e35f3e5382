"""v = r + P r + P^2 r + ..., for sparse chains that mix quickly, where LU factors would be dense.

Let e be the exit probabilities. If low P^k e <= P^k r <= high P^k e in every state, the rest of
the series lies between low P^k 1 and high P^k 1. These bounds meet at the rate at which the chain
mixes, however long its episodes are. No term is subtracted, so tiny values keep their digits.
"""

import numpy as np
lazy from scipy import sparse

from playground.mdp.arrays import EPSILON, Floats, Ints, sum_by_group

TOLERANCE = 256 * EPSILON  # of the gap between the bounds, relative to each value
SELF_LOOP = 0.25  # probability added to every state, which makes a periodic chain converge
CHECK_INTERVAL = 16  # terms
STALL_CHECKS = 8  # the gap must halve within this many checks


def sum_power_series(
    source: Ints, target: Ints, probability: Floats, exit_probability: Floats, rewards: Floats
) -> Floats | None:
    """Return the expected totals of `rewards`[state, column], or None if convergence stalls."""
    state_count, column_count = rewards.shape
    scale = (1 - SELF_LOOP) / (exit_probability + sum_by_group(source, probability, state_count))
    matrix = sparse.csr_array((probability * scale[source], (source, target)), (state_count,) * 2)
    matrix += SELF_LOOP * sparse.eye_array(state_count, format="csr")

    signed_parts = np.hstack([np.maximum(rewards, 0), np.maximum(-rewards, 0)])
    nonzero = signed_parts.any(axis=0)
    scaled = scale[:, None] * np.column_stack([signed_parts[:, nonzero], exit_probability])
    term = np.column_stack([scaled, np.ones(state_count)])
    partial_sum, gaps = np.zeros_like(term), [np.inf] * STALL_CHECKS
    while True:
        for _ in range(CHECK_INTERVAL):
            partial_sum += term
            term = matrix @ term
        survival = term[:, -1:]
        with np.errstate(all="ignore"):  # exit terms are 0 until an exit is within k steps
            ratio = term[:, :-2] / term[:, -2:-1]
            low, high = ratio.min(axis=0), ratio.max(axis=0)
            lower_bound = partial_sum[:, :-2] + survival * low
            gap = float((survival * (high - low) / lower_bound).max(initial=0))
        if gap <= TOLERANCE:
            signed_parts[:, nonzero] = lower_bound + survival * (high - low) / 2
            return signed_parts[:, :column_count] - signed_parts[:, column_count:]
        if len(gaps) > 2 * STALL_CHECKS and not gap < gaps[-STALL_CHECKS] / 2:
            return None
        gaps.append(gap if np.isfinite(gap) else np.inf)
