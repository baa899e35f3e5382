import copy
import pickle
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import playground as pg
import playground.envs
from playground.envs.single import LevelEnv
from playground.envs.vector import LevelVectorEnv, create_vector_env


def run_random_steps(envs, steps=60):
    actions = np.random.default_rng(0).integers(
        envs.single_action_space.n, size=(steps, envs.num_envs)
    )
    return [envs.step(action) for action in actions]


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_autoreset_matches_sync_vector_env(mode):
    arguments = {"is_slippery": False, "reward_schedule": (5, -3, -1), "max_episode_steps": 6}
    actual = gym.make_vec("playground/FrozenLake-v0", 5, autoreset_mode=mode, **arguments)
    reference = SyncVectorEnv(
        [lambda: gym.make("FrozenLake-v1", **arguments)] * 5, autoreset_mode=mode
    )
    assert type(actual) is LevelVectorEnv
    assert actual.metadata["autoreset_mode"] is mode
    assert (actual.observation_space, actual.action_space) == (
        reference.observation_space,
        reference.action_space,
    )
    assert data_equivalence(actual.reset(seed=0)[0], reference.reset(seed=0)[0])
    counts = Counter()
    for actions in np.random.default_rng(0).integers(4, size=(80, 5)):
        (*results, info), (*expected_results, expected_info) = (
            actual.step(actions),
            reference.step(actions),
        )
        assert data_equivalence(results, expected_results, exact=True)
        for key in ("final_obs", "_final_obs", "_final_info"):
            assert np.array_equal(info.get(key), expected_info.get(key))
        over_mask = results[2] | results[3]
        counts.update(terminated=results[2].sum(), truncated=results[3].sum())
        if mode is AutoresetMode.SAME_STEP and over_mask.any():
            assert np.array_equal(info["final_info"]["move"][over_mask], actions[over_mask])
            assert np.array_equal(info["_move"], ~over_mask)
        if mode is AutoresetMode.DISABLED and over_mask.any():
            with pytest.raises(gym.error.ResetNeeded):
                actual.step(actions)
            resets = [
                envs.reset(options={"reset_mask": over_mask})[0] for envs in (actual, reference)
            ]
            assert np.array_equal(*resets)
    assert min(counts["terminated"], counts["truncated"]) > 10


def test_outcome_and_start_frequencies_match_probabilities():
    envs = pg.make_vec("lake", num_envs=20_000, map="FFFF\nSHFS\nFFFG")
    starts, _ = envs.reset(seed=0)
    states, rewards, terminated, _, info = envs.step(np.full(20_000, 2))
    counts = Counter(zip(starts, states, rewards, terminated, info["move"], strict=True))
    expected = {
        (4, 5, -1, True, 2): 0.4, (4, 0, 0, False, 3): 0.05, (4, 8, 0, False, 1): 0.05,
        (7, 7, 0, False, 2): 0.4, (7, 3, 0, False, 3): 0.05, (7, 11, 1, True, 1): 0.05,
    }  # fmt: skip
    assert {key: count / 20_000 for key, count in counts.items()} == pytest.approx(
        expected, abs=0.01
    )


def test_random_tictactoe_has_published_win_rate():
    envs, rng = pg.make_vec("tictactoe/random", num_envs=4000), np.random.default_rng(0)
    _, info = envs.reset(seed=0)
    results, active_mask = np.zeros(4000), np.ones(4000, bool)
    for _ in range(5):
        actions = (rng.random((4000, 9)) * info["action_mask"]).argmax(axis=1)
        _, rewards, terminated, _, info = envs.step(actions)
        results += active_mask * rewards
        active_mask &= ~terminated
    assert not active_mask.any()
    rates = (results == 1).mean(), (results == -1).mean()
    assert rates == pytest.approx((737 / 1260, 121 / 420), abs=0.025)


def test_compiled_steps_equal_interpreted_ones(monkeypatch):
    trajectories = []
    for threshold in (10**9, 0):
        monkeypatch.setattr("playground.envs.batches.COMPILE_STEP_COUNT", threshold)
        envs = pg.make_vec("tictactoe", num_envs=8)
        trajectories.append([envs.reset(seed=1), *run_random_steps(envs)])
    assert data_equivalence(*trajectories, exact=True)


@pytest.mark.parametrize("level", ["lake", "tictactoe", "classic/cartpole", "gym:Blackjack-v1"])
def test_mutating_results_affects_neither_environment_nor_copies(level):
    envs = pg.make_vec(level, num_envs=4)
    observations, info = envs.reset(seed=2)
    clones = copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))
    for array in (
        *([observations] if isinstance(observations, np.ndarray) else []),
        *info.values(),
    ):
        array.fill(0)
    expected = run_random_steps(clones[0])
    assert data_equivalence(run_random_steps(envs), expected, exact=True)
    assert data_equivalence(run_random_steps(clones[1]), expected, exact=True)
    arrays = [*expected[0][1:4], *expected[0][4].values(), *expected[1][4].values()]
    assert len(set(map(id, arrays))) == len(arrays)


def test_cartpole_dynamics_match_gymnasium():
    envs = pg.make_vec("classic/cartpole", num_envs=3, autoreset_mode="SameStep")
    assert type(envs) is LevelVectorEnv
    reference = gym.make("CartPole-v1").unwrapped
    reference.reset()
    reference.state = envs.reset(seed=0)[0][1].astype(float)
    terminated = False
    while not terminated:
        observations, rewards, terminations, _, info = envs.step([0, 1, 0])
        expected, reward, terminated, _, _ = reference.step(1)
        assert (rewards[1], terminations[1]) == (reward, terminated)
        observation = info["final_obs"][1] if terminated else observations[1]
        assert observation == pytest.approx(expected, abs=1e-5)
    assert abs(observations[1]).max() <= 0.05


def test_vector_wrappers_rendering_and_other_modes_work():
    envs = gym.make_vec("playground/MouseMaze-v0", 2, max_episode_steps=3, render_mode="ansi")
    envs = gym.wrappers.vector.DictInfoToList(gym.wrappers.vector.RecordEpisodeStatistics(envs))
    envs.reset(seed=[1, 2])
    infos = run_random_steps(envs, 3)[-1][4]
    assert [info["episode"]["l"] for info in infos] == [3, 3]
    assert [frame.count("@") for frame in envs.render()] == [1, 1]
    sync_envs = gym.make_vec("playground/TicTacToe-v0", 2, vectorization_mode="sync")
    assert sync_envs.reset(seed=0)[1]["board"].tolist() == [".../.../..."] * 2
    assert gym.make_vec(pg.make_vec("lake", num_envs=7).spec).num_envs == 7


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 4], "the action is 4"),
        ([-1, 0], "the action is -1"),
        ([0], "must be 2 whole numbers"),
        ([0.5, 1], "type float64"),
    ],
)
def test_invalid_actions_are_rejected(actions, message):
    envs = playground.envs.make_vec("lake", num_envs=2)
    envs.reset()
    with pytest.raises(pg.InputError, match=message):
        envs.step(actions)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_envs": 0}, "num_envs is 0"),
        ({"num_envs": 10**8}, "past the limit"),
        ({"autoreset_mode": "same_step"}, "Did you mean SameStep"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(pg.InputError, match=message):
        pg.make_vec("lake", **options)


def test_numpy_integer_seed_equals_python_integer_seed():
    envs = pg.make_vec("classic/cartpole", 2)
    assert np.array_equal(envs.reset(seed=5)[0], envs.reset(seed=np.int64(5))[0])


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
@pytest.mark.parametrize(("arguments", "expected"), [({}, 7), ({"max_episode_steps": 9}, 9)])
def test_make_vec_truncates_at_the_levels_limit_by_default(mode, arguments, expected):
    level = pg.load("maze", max_steps=7)
    envs = gym.make_vec("playground/Level-v0", 2, mode, level=level, **arguments)
    envs.reset(seed=0)
    assert next(count for count in range(1, 200) if envs.step([1, 1])[3].all()) == expected


def test_seed_list_gives_gymnasiums_episodes_and_probabilities():
    actual, expected = (
        gym.make_vec(env_id, 3) for env_id in ("playground/FrozenLake-v0", "FrozenLake-v1")
    )
    for seeds in ([5, 9, 5], [1, None, 3]):
        for envs in (actual, expected):
            assert envs.reset(seed=seeds)[1]["prob"].tolist() == [1, 1, 1]
        for (*results, info), (*expected_results, _) in zip(
            run_random_steps(actual), run_random_steps(expected), strict=True
        ):
            assert data_equivalence(results, expected_results, exact=True)
            assert info["_prob"].all()
            assert set(info["prob"].round(3)) <= {0.333, 1}
    with pytest.raises(pg.InputError, match="seed has 2 items"):
        actual.reset(seed=[1, 2])


def test_call_get_attr_and_set_attr_reach_each_episode():
    envs = gym.make_vec("playground/FrozenLake-v0", 2, is_slippery=False, max_episode_steps=2)
    assert [observation for observation, _ in envs.call("reset")] == [0, 0]
    assert envs.get_attr("nrow") == (4, 4)
    assert envs.get_attr("P")[1][14][2] == [(1, 15, 1, True)]
    envs.set_attr("s", [14, 8])
    assert envs.step([2, 2])[0].tolist() == [15, 9]
    assert envs.get_attr("s") == (15, 9)
    envs.call("reset")
    observations, _, _, truncated, _ = envs.step([2, 1])
    assert (observations.tolist(), truncated.any()) == ([1, 4], False)
    envs.set_attr("label", ["a", "b"])
    assert envs.get_attr("label") == ("a", "b")
    envs.close(terminate=True)
    assert envs.closed


def test_render_fps_is_that_of_the_single_environment():
    level = pg.load("textbook/mountain-car")
    envs = create_vector_env(level, 2, None, AutoresetMode.NEXT_STEP, None)
    assert isinstance(envs, LevelVectorEnv)
    assert envs.metadata["render_fps"] == LevelEnv(level).metadata["render_fps"] > 4
