"""An imported environment has a model only where `P` agrees with its behaviour."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

import playground as pg

SHORTEST_PATH = [1, 0, 0, 0, 1, 0, 0, 0, 2, 1, 0, 0, 0, 2, 2, 0]  # 6 steps on the 4x4 lake


@pytest.fixture(autouse=True)
def shorten_verification(monkeypatch):
    monkeypatch.setattr("playground.games.imported.verification.MIN_STEP_COUNT", 1500)
    monkeypatch.setattr("playground.games.imported.tabular.START_SAMPLE_COUNT", 300)


def create_lake(change_step, **arguments):
    """Return a lake whose step results pass through `change_step(env, *results)`."""

    class Lake(FrozenLakeEnv):
        def reset(self, *, seed=None, options=None):
            self.step_count = 0
            state, info = super().reset(seed=seed)
            self.s = (options or {}).get("start", state)
            self.bonus = (options or {}).get("bonus", 0)
            return self.s, info

        def step(self, action):
            self.step_count += 1
            state, reward, *rest = super().step(action)
            return change_step(self, state, reward + self.bonus, *rest)

    return Lake(**{"is_slippery": False} | arguments)


def pass_through(env, *results):
    return results


def test_overridden_step_is_played_instead_of_p():
    env = create_lake(lambda env, state, reward, *rest: (state, reward - 1, *rest))
    report = pg.evaluate(env, SHORTEST_PATH, episodes=3)
    assert (report.total_reward, report.exact) == (-5, False)
    with pytest.raises(pg.InputError, match=r"reward -1 and terminated=False, which is not in P\["):
        pg.solve(env)


def test_override_that_follows_p_keeps_the_model():
    level = pg.load(create_lake(pass_through, is_slippery=True))
    assert pg.solve(level).start_value == pytest.approx(0.542026, abs=2e-6)
    assert level.notes == ()


def test_patched_instance_is_played_and_the_original_is_untouched():
    env = gym.make("FrozenLake-v1", is_slippery=False).unwrapped
    original_step = env.step
    env.step = lambda action: (lambda s, r, *rest: (s, 3 * r, *rest))(*original_step(action))
    env.s = 9
    assert pg.evaluate(env, SHORTEST_PATH, episodes=3).total_reward == 3
    assert env.s == 9


@pytest.mark.parametrize(
    ("change_step", "arguments"),
    [
        (lambda env, s, r, *rest: (s, 2 * r, *rest), {"map_name": "8x8", "is_slippery": True}),
        (lambda env, s, r, *rest: (s, r - (env.step_count > 400), *rest), {}),
        (lambda env, s, r, done, _, info: (s, r, done, s == 14, info), {}),
        (lambda env, *rest: (*rest[:4], {"action_mask": [env.step_count % 2] * 4}), {}),
    ],
    ids=["distant goal", "hidden counter", "truncation by state", "mask by history"],
)
def test_rare_or_hidden_difference_leaves_no_model(change_step, arguments):
    assert pg.load(create_lake(change_step, **arguments)).world.model is None


class Coin(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(1)

    def __init__(self, win_probability):
        self.win_probability = win_probability
        self.P = {0: {0: [(0.5, 1, 1, True), (0.25, 1, 0, True), (0.25, 1, 0, True)]}}

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        print("tossed")
        return 1, int(np.random.random() < self.win_probability), True, False, {}  # noqa: NPY002


def test_stale_probabilities_leave_no_model_and_verification_has_no_side_effects(capsys):
    np.random.seed(1)  # noqa: NPY002
    assert pg.solve(Coin(0.5)).start_value == 0.5
    assert "probabilities" in pg.load(Coin(0.65)).world.missing_model_reason
    assert np.random.random() == np.random.RandomState(1).random()  # noqa: NPY002
    assert capsys.readouterr().out == ""


def test_truncation_at_a_fixed_step_is_the_step_limit():
    env = create_lake(lambda env, s, r, done, _, info: (s, r, done, env.step_count >= 12, info))
    report = pg.evaluate(env, [0] * 16)
    assert (report.exact, report.outcomes["timeout"], report.steps) == (True, 1, 12)


def test_stale_initial_state_distrib_is_replaced_by_what_reset_does():
    class LateStart(FrozenLakeEnv):
        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.s = 14
            return self.s, {}

    assert pg.solve(LateStart(is_slippery=False), gamma=0.5).start_value == 1


def test_model_keeps_the_info_that_the_state_determines():
    def add_info(env, state, reward, terminated, truncated, info):
        info = {"advice": SHORTEST_PATH[state], "step_count": env.step_count}
        return state, reward, terminated, truncated, info | {"is_success": state == 5}

    level = pg.load(create_lake(add_info))
    assert "step_count" in level.notes[0]
    report = pg.evaluate(level, lambda state, info: info["advice"], exact=True)
    assert (report.total_reward, report.outcomes["loss"]) == (1, 1)
    envs = pg.make_vec(level, 1)
    envs.reset(seed=0)
    assert envs.step([1])[4]["advice"].tolist() == [1]

    def follow_counter(state, info):
        return [1, 1, 2, 1, 2, 2][info.get("step_count", 0)]

    with pytest.raises(pg.InputError, match="use_p=false"):
        pg.evaluate(level, follow_counter, episodes=1)
    assert pg.evaluate(level, follow_counter, episodes=1, use_p=False).total_reward == 1


def test_reset_options_reach_an_environment_with_a_model():
    level = pg.load(create_lake(pass_through))
    env = pg.make(level)
    assert env.reset(options={"start": 14})[0] == 14
    assert env.step(2)[:3] == (15, 1, True)
    assert pg.make_vec(level, 2).reset(options={"start": 14})[0].tolist() == [14, 14]
    with pytest.raises(pg.InputError, match="the model does not hold for options"):
        env.reset(options={"bonus": 1})
