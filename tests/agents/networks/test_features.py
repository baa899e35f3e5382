import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import playground as pg
from playground.agents.networks.features import create_encoder


class ConstantEnv(gym.Env):
    """Action 0 is illegal, and every episode lasts two steps."""

    action_space = spaces.Discrete(3)

    def __init__(self, space, observation):
        self.observation_space, self.observation = space, observation

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.step_count = 0
        return self.observation, {"action_mask": np.array([0, 1, 1], np.int8)}

    def step(self, action):
        assert action != 0
        self.step_count += 1
        info = {"action_mask": np.array([0, 1, 1], np.int8)}
        return self.observation, float(action), self.step_count == 2, False, info


@pytest.fixture
def load_env(monkeypatch):
    def load_constant_env(space, observation):
        spec = gym.envs.registration.EnvSpec("Constant-v0", lambda: ConstantEnv(space, observation))
        monkeypatch.setitem(gym.registry, spec.id, spec)
        return pg.load("gym:Constant-v0")

    return load_constant_env


def to_floats(*values):
    return np.array(values, np.float32)


@pytest.mark.parametrize(
    ("space", "observation", "expected"),
    [
        (spaces.Discrete(4, start=10), 12, 2),
        (
            spaces.Box(to_floats(2, 0, -np.inf), to_floats(6, 1, np.inf)),
            to_floats(5, 0.25, 7),
            [0.5, 0.25, 7],
        ),
        (spaces.Box(0, 255, (2, 1), np.uint8), np.array([[0], [255]], np.uint8), [-1, 1]),
        (spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3)]), (1, 0), [0, 1, 1, 0, 0]),
        (
            spaces.Dict(a=spaces.Box(-4, 4, (1,)), b=spaces.MultiBinary(2)),
            {"a": to_floats(1), "b": np.array([1, 0], np.int8)},
            [0.25, 1, 0],
        ),
    ],
)
def test_gymnasium_spaces_are_encoded_and_masked(load_env, space, observation, expected):
    level = load_env(space, observation)
    state = level.create_episode(0).state
    assert create_encoder(level).encode_state(state) == pytest.approx(expected)
    run = pg.train(level, "dqn", steps=30, seed=0, params={"warmup_steps": 10})
    assert run.policy.get_probabilities(state)[0] == 0


def test_space_without_a_fixed_size_is_refused(load_env):
    level = load_env(spaces.Sequence(spaces.Discrete(2)), (0, 1))
    with pytest.raises(pg.InputError, match="has no fixed size"):
        pg.train(level, "ppo")


def test_environment_that_fits_no_table_trains_ppo_by_default(load_env):
    level = load_env(spaces.Box(0, 1, (10, 10)), np.zeros((10, 10), np.float32))
    assert pg.train(level, steps=2).settings.learner == "ppo"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("learner", ["dqn", "ppo"])
def test_observation_that_is_not_finite_is_reported(load_env, learner):
    level = load_env(spaces.Box(-np.inf, np.inf, (1,)), to_floats(np.nan))
    with pytest.raises(pg.InputError, match=r"every observation (is )?finite"):
        pg.train(level, learner, steps=900, seed=0)
