import math
import runpy

import gymnasium as gym
import numpy as np
import pytest

import playground as pg

balance_pole = runpy.run_path("docs/examples/cartpole_policy.py")["policy"]


@pytest.mark.parametrize("epsilon", [1, 0.4, 0])
def test_dynamics_match_gymnasium_at_every_step(epsilon):
    env, reference, rng = (
        pg.make("classic/cartpole"),
        gym.make("CartPole-v1"),
        np.random.default_rng(0),
    )
    for seed in range(3):
        observation, is_over = env.reset(seed=seed)[0], False
        assert observation.tolist() == reference.reset(seed=seed)[0].tolist()
        while not is_over:
            is_random = rng.random() < epsilon
            action = int(rng.integers(2) if is_random else balance_pole(observation) == "right")
            observation, *rest, _ = env.step(action)
            expected, *expected_rest, _ = reference.step(action)
            assert (observation.dtype, rest) == (expected.dtype, expected_rest)
            assert observation == pytest.approx(expected, abs=1e-6)
            assert env.unwrapped.state == pytest.approx(reference.unwrapped.state, abs=1e-14)
            is_over = rest[1] or rest[2]
            # The pole is unstable, so a last-digit difference in a sine would grow without this.
            reference.unwrapped.state = np.array(env.unwrapped.state)
        assert epsilon or rest == [1, False, True]


def test_batch_step_matches_scalar_step():
    world, rng = pg.load("classic/cartpole").world, np.random.default_rng(0)
    states, actions = rng.uniform(-1, 1, (50, 4)) * [3, 2, 0.3, 2], rng.integers(2, size=50)
    next_states, rewards, terminated = world.batch.step(states, actions)
    outcomes = [world.step(tuple(s), a, None) for s, a in zip(states, actions, strict=True)]
    assert next_states == pytest.approx(np.array([outcome.next_state for outcome in outcomes]))
    assert terminated.tolist() == [bool(outcome.ending) for outcome in outcomes]
    assert rewards.tolist() == [1] * 50


@pytest.mark.parametrize(
    ("limits", "index", "limit", "expected"),
    [
        ({"angle_limit": 45}, 2, math.pi / 4, "The pole fell"),
        ({"angle_limit": 90, "distance_limit": 0.2}, 0, 0.2, "The cart ran off"),
    ],
)
def test_level_keys_set_the_termination_limits(limits, index, limit, expected):
    level = pg.load("classic/cartpole", **limits)
    episode = level.create_episode(0)
    while not episode.is_over:
        last = episode.step_action(1)
    assert abs(last.state[index]) <= limit < abs(last.next_state[index])
    assert episode.total_reward == len(episode.history)
    assert level.look.describe_ending(episode).startswith(expected)


def test_observation_index_follows_the_bins():
    world = pg.load("classic/cartpole", bins=[2, 1, 3, 4], ranges=[1, 1, 3, 2]).world
    assert world.observation_count == 24
    assert world.get_observation_index((-9, 0, -9, -9)) == 0
    assert world.get_observation_index((9, 9, 9, 9)) == 23
    assert world.get_observation_index((0.1, -5, 0.9, -0.5)) == np.ravel_multi_index(
        (1, 0, 1, 1), (2, 1, 3, 4)
    )


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"bins": [4, 4, 8]}, "four whole numbers"),
        ({"bins": [100] * 4}, "100,000,000 table rows is past the limit"),
        ({"ranges": [1, 1, 0, 1]}, "four numbers above 0"),
        ({"angle_limit": 0.21}, "degrees, from 1 to 90"),
    ],
)
def test_invalid_keys_are_rejected(changes, expected):
    with pytest.raises(pg.InputError, match=expected):
        pg.load("classic/cartpole", **changes)


def test_short_training_run_beats_random_play():
    run = pg.train("classic/cartpole", steps=150_000, seed=0)
    assert pg.evaluate("classic/cartpole", run.policy, episodes=20, seed=0).total_reward > 100


@pytest.mark.slow
def test_default_training_solves_the_level():
    runs = (pg.train("classic/cartpole", seed=seed) for seed in range(20))
    means = [pg.evaluate("cartpole", r.policy, episodes=100, seed=99).total_reward for r in runs]
    assert sum(mean >= 475 for mean in means) >= 19
