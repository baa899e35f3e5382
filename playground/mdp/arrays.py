"""Array utilities that are not specific to reinforcement learning.

A segmented array concatenates many short lists: segment i is `offsets[i] : offsets[i + 1]`.
"""

from functools import reduce

import numpy as np

type Floats = np.typing.NDArray[np.float64]
type Ints = np.typing.NDArray[np.integer]
type Bools = np.typing.NDArray[np.bool_]

EPSILON = 2.0**-52  # the machine epsilon
CANCELLATION_ERROR = 16 * EPSILON


def zero_rounding_error(total: Floats | float, magnitude: Floats | float) -> Floats:
    """Return `total`, with 0 where its terms have cancelled and only rounding error remains.

    `magnitude` is the sum of the terms' absolute values, so a sum of tiny terms is preserved.
    """
    return np.where(np.abs(total) < CANCELLATION_ERROR * magnitude, 0.0, total)


def sum_by_group(groups: Ints, weights: Floats | Bools, group_count: int = 0) -> Floats:
    return np.bincount(groups, weights, group_count).astype(float, copy=False)


def get_segment_indices(offsets: Ints, segments: Ints) -> tuple[Ints, Ints]:
    """Return the indices of the items of `segments`, and each item's index into `segments`."""
    starts = offsets[segments]
    lengths = offsets[segments + 1] - starts
    groups = np.repeat(np.arange(len(segments)), lengths)
    return np.arange(len(groups)) + (starts + lengths - np.cumsum(lengths))[groups], groups


def compute_segment_cumsums(offsets: Ints, items: Floats) -> Floats:
    """Sum each segment separately: one global cumulative sum would absorb the small items."""
    sums, indices, ends = items.copy(), offsets[:-1], offsets[1:]
    while (has_next := indices + 1 < ends).any():
        indices, ends = indices[has_next] + 1, ends[has_next]
        sums[indices] += sums[indices - 1]
    return sums


def reduce_actions[Table: (Floats, Ints, Bools)](ufunc: np.ufunc, table: Table) -> Table:
    """`ufunc.reduce(table, axis=1)`, column by column: NumPy is slow along short rows."""
    result: Table = reduce(ufunc, table.T) if 1 < table.shape[1] < 16 else ufunc.reduce(table, 1)
    return result


def compute_edge_offsets(source: Ints, node_count: int) -> Ints:
    """Return the offsets of each node's edges, once they are sorted by source."""
    return np.concatenate([[0], np.cumsum(np.bincount(source, minlength=node_count))])
