import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.agents.learning.linear.tiles import TileCoder, Tilings, find_active_features


def build_tilings(size, tiling_count=8, tile_count=8, hash_size=2**16, start=()):
    bounds = np.zeros(size), np.ones(size)
    return Tilings(*bounds, tiling_count, tile_count, hash_size, np.array(start, float))


def list_features(tilings, observation):
    coder = TileCoder.from_tilings(tilings)
    features = coder.allocate_features()
    return features[: find_active_features(coder, np.array(observation), features)].tolist()


@pytest.mark.parametrize("component", [0, 1])
def test_shared_features_fall_linearly_with_distance(component):
    """With 8 tilings of 8 tiles, each 1/64 of the range crosses the edge of one tile."""
    tilings, origin = build_tilings(2), np.array([0.301, 0.602])
    for distance in range(10):
        point = origin + np.eye(2)[component] * distance / 64
        shared = set(list_features(tilings, origin)) & set(list_features(tilings, point))
        assert len(shared) == max(8 - distance, 0)


@settings(max_examples=40)
@given(
    st.lists(st.floats(width=32), min_size=1, max_size=12),
    st.integers(1, 9),
    st.integers(1, 1024),
    st.integers(1, 5000),
)
def test_any_observation_has_features_within_the_weights(observation, tilings, tiles, hash_size):
    start = [0.5] * len(observation) if len(observation) > 8 else []
    coding = build_tilings(len(observation), tilings, tiles, hash_size, start)
    features = list_features(coding, observation)
    assert len(features) >= tilings and max(features) < coding.feature_count


def test_hashing_collides_about_as_often_as_random_indices():
    tilings, points = build_tilings(6, 1, 4, 4096), np.indices([4] * 6).reshape(6, -1).T[::4] / 4
    features = {list_features(tilings, point)[0] for point in points}
    assert tilings.is_hashed and len(features) > 0.9 * 4096 * (1 - np.exp(-len(points) / 4096))


def test_only_components_that_differ_from_the_start_are_active():
    start = [1, 1, 0, 0, 0, 0, 0, 0, 0]
    tilings = build_tilings(9, 1, 2, start=start)
    assert len(list_features(tilings, start)) == 2  # the joint tile and the bias
    assert len(set(list_features(tilings, [1, 0, 1, 0, 0, 0, 0, 0, 0]))) == 4
