"""Random numbers that are the same on every machine."""

import numpy as np

from playground.mdp.arrays import Floats, Ints


class PortableRng:
    """Derives every sample from PCG64's raw integers, which NumPy keeps stable for a seed.

    Neither the methods of `Generator` nor Python's `randrange` and `shuffle` guarantee that.
    """

    def __init__(self, seed: int) -> None:
        self._bit_generator = np.random.PCG64(seed)

    def sample_integers(self, count: int) -> Ints:
        """Sample from [0, 2^53), the range that a float holds exactly."""
        return (self._bit_generator.random_raw(count) >> np.uint64(11)).astype(np.int64)

    def sample_uniform(self, count: int) -> Floats:
        """Sample from [0, 1). Division by a power of two is exact."""
        return self.sample_integers(count) / 2**53

    def permute_items(self, items: Ints) -> Ints:
        return items[np.argsort(self.sample_integers(len(items)), kind="stable")]
