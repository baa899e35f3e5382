"""A world whose state is a few real numbers, with rules that a training loop can compile."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playground import limits
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import jitable, to_interpreted
from playground.mdp.model import ENDINGS, Outcome
from playground.mdp.sampling import UniformSource
from playground.mdp.world import World

type Vector = tuple[float, ...]


class Bins(NamedTuple):
    """Equal bins, by component."""

    counts: Ints
    lows: Floats
    scales: Floats  # bins per unit


@jitable
def find_bin(bins: Bins, state: Vector | Floats) -> int:
    """Return the observation index. The last component changes fastest."""
    index = 0
    for component in range(len(state)):
        position = int((state[component] - bins.lows[component]) * bins.scales[component])
        index = index * bins.counts[component] + min(max(position, 0), bins.counts[component] - 1)
    return index


class ContinuousWorld(World[Vector]):
    """The state is the observation, steps are deterministic, and every action is always legal."""

    # Both are `jitable`. The first takes uniform numbers, and the second also the constants.
    sample_start: Callable[[Sequence[float] | Floats], Vector]
    compute_step: Callable[[Sequence[float] | Floats, int, Vector], tuple[Vector, float, int]]
    start_uniform_count = 1  # at most one for each component
    constants: Vector = ()

    def __init__(self, lows: Vector, highs: Vector, bin_counts: Sequence[int]) -> None:
        """Tables discretise each component into `bin_counts` bins from `lows` to `highs`."""
        self.observation_bounds = np.array(lows, np.float32), np.array(highs, np.float32)
        self.observation_count = math.prod(bin_counts)
        limits.require_within(
            self.observation_count, limits.STATES, "table rows", "Use fewer bins."
        )
        self.bins = Bins(
            np.array(bin_counts), np.array(lows), bin_counts / np.subtract(highs, lows)
        )
        self._interpreted_bins = to_interpreted(self.bins)

    def reset(self, rng: UniformSource) -> Vector:
        return self.sample_start([rng() for _ in range(self.start_uniform_count)])

    def step(self, state: Vector, action: int, rng: UniformSource) -> Outcome[Vector]:
        next_state, reward, ending = self.compute_step(state, action, self.constants)
        return Outcome(next_state, reward, ENDINGS[ending])

    def get_observation(self, state: Vector) -> NDArray[np.float32]:
        return np.array(state, np.float32)

    def get_observation_index(self, state: Vector) -> int:
        return find_bin(self._interpreted_bins, state)

    def list_bin_centres(self) -> list[Vector]:
        """Return one state for each observation index."""
        axes = (
            (low + (np.arange(count) + 0.5) / scale).tolist()
            for count, low, scale in zip(*self.bins, strict=True)
        )
        return list(product(*axes))
