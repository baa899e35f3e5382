"""Tile coding (Sutton and Barto, section 9.5.4): binary features of an observation.

A tiling is a grid over the observation's components, and the tile that contains the observation is
an active feature. Several tilings, each displaced a little, resolve more finely than one does, and
nearby observations share most of their active features.

A grid over many components would share nothing, so such an observation also gets a bias feature,
and one feature for each component's own tile. Those that equal the start state's are left out:
the bias stands for them, and a maze's walls then take no share of the step size.
"""

from typing import NamedTuple, Self

import numpy as np

from playground.agents.networks.features import Float32s
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import jitable

MAX_JOINT_COMPONENT_COUNT = 8  # with more, each component is also tiled alone
MAX_TILING_COUNT = MAX_TILE_COUNT = 1024
HASH_BITS = 38
_HASH_BASE, _HASH_MODULUS = 0x9E3779B97F4A7C15, 2**61 - 1


class Tilings(NamedTuple):
    """What defines the features. It is saved with the weights."""

    lows: Floats  # by component. A value beyond a bound counts as that bound
    highs: Floats
    tiling_count: int
    tile_count: int  # across each component's range. Displacement needs one more
    hash_size: int  # if the tilings have more tiles in all, they are hashed to this many features
    start_observation: Floats  # empty unless each component is also tiled alone

    @property
    def tiling_size(self) -> int:
        """Too large a grid is hashed, so its exact size is not needed."""
        return int((self.tile_count + 1) ** min(len(self.lows), HASH_BITS))

    @property
    def is_hashed(self) -> bool:
        return self.tiling_count * self.tiling_size > self.hash_size

    @property
    def joint_feature_count(self) -> int:
        return min(self.tiling_count * self.tiling_size, self.hash_size)

    @property
    def feature_count(self) -> int:
        """The joint tiles come first, and then any bias and tiles of single components."""
        component_count = len(self.start_observation)
        single_count = component_count and 1 + component_count * (self.tile_count + 1)
        return self.joint_feature_count + single_count


class TileCoder(NamedTuple):
    """`Tilings`, laid out for `find_active_features`."""

    lows: Floats
    scales: Floats  # tiles per unit
    offsets: Floats  # [component, tiling]: the displacement, in tiles
    strides: Ints  # by component
    first_features: Ints  # by tiling
    start_tiles: Ints
    tile_count: int
    hash_size: int  # 0 if no tiles share a feature
    bias_feature: int

    @classmethod
    def from_tilings(cls, tilings: Tilings) -> Self:
        lows, highs, tiling_count, tile_count, hash_size, start_observation = tilings
        components, indices = np.arange(len(lows)), np.arange(tiling_count)
        scales = tile_count / np.where(highs > lows, highs - lows, 1)
        # Displacements of (1, 3, 5, ...) avoid the diagonal artefacts of equal ones.
        offsets = np.outer(2 * components + 1, indices) % tiling_count / tiling_count
        if tilings.is_hashed:
            powers = range(1, len(lows) + tiling_count + 1)
            keys = np.array([pow(_HASH_BASE, n, _HASH_MODULUS) % 2**HASH_BITS for n in powers])
            strides, first_features = keys[: len(lows)], keys[len(lows) :]
        else:
            strides, first_features = (tile_count + 1) ** components, tilings.tiling_size * indices
        start_tiles = np.zeros(0, np.int64)
        if len(start_observation):
            start_tiles = ((start_observation - lows) * scales).clip(0, tile_count).astype(np.int64)
        arrays = lows, scales, offsets, strides, first_features, start_tiles
        return cls(*arrays, tile_count, hash_size * tilings.is_hashed, tilings.joint_feature_count)

    def allocate_features(self) -> Ints:
        """Return an array that can hold the active features of any observation."""
        return np.zeros(len(self.first_features) + len(self.start_tiles) + 1, np.uint32)


@jitable
def find_active_features(coder: TileCoder, observation: Float32s, features: Ints) -> int:
    """Write the indices of the active features to `features`, and return how many there are."""
    lows, scales, offsets, strides, first_features, start_tiles, tile_count, hash_size, bias = coder
    count = len(first_features)
    for tiling in range(count):
        index = first_features[tiling]
        for component in range(len(lows)):
            position = (observation[component] - lows[component]) * scales[component]
            position = min(position, tile_count) if position > 0 else 0.0
            index += int(position + offsets[component, tiling]) * strides[component]
        if hash_size:  # multiplicative hashing, which keeps the high bits
            index = (index & (2**HASH_BITS - 1)) * hash_size >> HASH_BITS
        features[tiling] = index
    if len(start_tiles):
        features[count], count = bias, count + 1
    for component in range(len(start_tiles)):
        position = (observation[component] - lows[component]) * scales[component]
        tile = int(min(position, tile_count)) if position > 0 else 0
        if tile != start_tiles[component]:
            features[count], count = bias + 1 + component * (tile_count + 1) + tile, count + 1
    return count


@jitable
def sum_weights(weights: Floats, features: Ints, feature_count: int, action: int) -> float:
    """Return Q(S, `action`): with binary features, the dot product is a sum."""
    value = 0.0
    for index in range(feature_count):
        value += weights[features[index], action]
    return value
