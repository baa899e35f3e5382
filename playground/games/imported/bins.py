"""Discretisation: from an observation in a Gymnasium space to a row of a table."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from math import prod
from numbers import Real
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple
from numpy.typing import ArrayLike

from playground import limits
from playground.mdp.arrays import Ints

MAX_BIN_COUNT = 20  # of one component
TARGET_ROW_COUNT = 20_000
MAX_BINNED_COMPONENT_COUNT = 16
MAX_COMPONENT_COUNT = 64  # of one array; a larger one, such as an image, has no table
DEFAULT_BOUND = 3.0  # the bins of an unbounded component end here, on either side of zero


class Component(NamedTuple):
    """One scalar of an observation."""

    low: float
    high: float
    is_integer: bool
    is_categorical: bool = False  # its values have no order, so it is never binned


class Bins:
    """Each component of an observation falls in a bin. The last component's bin varies fastest.

    An integer has a bin for each value. If that makes too many rows, or with `bin_integers`, the
    integers of a `Box` are binned as real numbers are. If there are still too many, there is one.
    """

    def __init__(self, space: gym.Space[object], bin_integers: bool = False) -> None:
        self.space = space
        components = _list_components(space) or []
        self.edges = _compute_edges(components, bin_integers) or _compute_edges(components, True)
        self.count = prod(len(edges) + 1 for edges in self.edges)
        # Whether each observation has a distinct row.
        self.is_exact = bool(self.edges) and all(isinstance(e, range) for e in self.edges)
        self._is_nested = isinstance(space, Dict | Tuple)

    def get_index(self, observation: ArrayLike) -> int:
        if not self.edges:
            return 0
        if self._is_nested:
            return self._compute_index(_flatten_value(self.space, observation))
        return self._compute_index(np.ravel(observation).tolist())

    def find_index(self, observation: object) -> int | None:
        """Return the row of `observation`, or None if it is outside the space. Needs `is_exact`.

        Tuples may stand for arrays and dicts, as they must in the keys of a table.
        """
        try:
            values = _flatten_value(self.space, observation)
        except LookupError:
            return None
        is_in_space = len(values) == len(self.edges) and all(
            isinstance(number, Real) and edges.start - 1 <= number < edges.stop and number % 1 == 0
            for number, edges in zip(values, self.edges, strict=True)
        )
        return self._compute_index(values) if is_in_space else None

    def _compute_index(self, values: Sequence[float]) -> int:
        index = 0
        for number, edges in zip(values, self.edges, strict=True):
            index = index * (len(edges) + 1) + bisect_right(edges, number)
        return index


def map_to_binned_rows(exact: Bins, binned: Bins) -> Ints:
    """Return the row of `binned` for each row of `exact`. Both are for one integer `Box`."""
    rows = np.zeros(1, np.intp)
    for exact_edges, edges in zip(exact.edges, binned.edges, strict=True):
        values = [exact_edges[0] - 1, *exact_edges] if exact_edges else [0]
        rows = (rows[:, None] * (len(edges) + 1) + np.searchsorted(edges, values, "right")).ravel()
    return rows


def _flatten_value(space: gym.Space[object] | None, value: object) -> list[Any]:
    """Return the numbers of `value`, in the order of the components of `space`."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if type(value) is int:
        return [value]
    if isinstance(space, Dict):
        if isinstance(value, tuple | list | frozenset) and all(map(_is_named_item, value)):
            value = dict(value)
        if isinstance(value, Mapping):
            return [n for key, part in space.items() for n in _flatten_value(part, value[key])]
    if not isinstance(value, tuple | list):
        return [value]
    parts: Sequence[gym.Space[object] | None] = [None] * len(value)
    if isinstance(space, Tuple) and len(space) == len(value):
        parts = space.spaces
    return [n for part, item in zip(parts, value, strict=True) for n in _flatten_value(part, item)]


def _is_named_item(item: object) -> bool:
    return isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], str)


def _list_components(space: gym.Space[object]) -> list[Component] | None:
    """Return None if `space` is not a small, fixed set of numbers."""
    if isinstance(space, Dict | Tuple):
        components: list[Component] = []
        for part in space.values() if isinstance(space, Dict) else space.spaces:
            if (part_components := _list_components(part)) is None:
                return None
            components += part_components
        return components
    if space.shape is None or (size := prod(space.shape)) > MAX_COMPONENT_COUNT:
        return None
    if isinstance(space, MultiBinary):
        return [Component(0, 1, True, True)] * size
    if isinstance(space, Discrete | MultiDiscrete):
        counts = space.n if isinstance(space, Discrete) else space.nvec
        pairs = zip(np.ravel(space.start).tolist(), np.ravel(counts).tolist(), strict=True)
        return [Component(start, start + count - 1, True, True) for start, count in pairs]
    if isinstance(space, Box):
        bounds = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
        return [Component(low, high, space.low.dtype.kind != "f") for low, high in bounds]
    return None


def _compute_edges(components: list[Component], bin_integers: bool) -> list[Any]:
    """Return each component's bin edges, or [] if the rows are too many."""
    binned_mask = [not c.is_categorical and (bin_integers or not c.is_integer) for c in components]
    if sum(binned_mask) > MAX_BINNED_COMPONENT_COUNT:
        return []
    bin_count = min(max(int(TARGET_ROW_COUNT ** (1 / max(sum(binned_mask), 1))), 2), MAX_BIN_COUNT)
    edges: list[Any] = []
    row_count = 1
    for (low, high, is_integer, _), is_binned in zip(components, binned_mask, strict=True):
        if is_integer and (not is_binned or high - low < bin_count):
            edges.append(range(int(low) + 1, int(high) + 1))
            row_count *= int(high) - int(low) + 1
        else:
            low = low if low > -1e30 else min(high, 0) - DEFAULT_BOUND
            high = high if high < 1e30 else max(low, 0) + DEFAULT_BOUND
            edges.append(np.linspace(low, high, bin_count + 1)[1:-1].tolist())
            row_count *= bin_count
    return edges if row_count <= limits.STATES else []
