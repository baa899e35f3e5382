import io
import pickle
import subprocess
import sys
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from gymnasium.utils.env_checker import data_equivalence

import playground as pg
import playground.envs
from playground.agents.policies.opponents import apply_opponent

LEFT, DOWN, RIGHT, UP = range(4)


def sum_probabilities(entries):
    """An outcome may appear several times in `entries`."""
    probabilities = Counter()
    for probability, *outcome in entries:
        probabilities[tuple(outcome)] += probability
    return {
        outcome: pytest.approx(probability)
        for outcome, probability in probabilities.items()
        if probability
    }


def assert_same_table(actual, expected, stride=1):
    assert list(actual) == list(expected)
    for state, actions in list(expected.items())[::stride]:
        assert list(actual[state]) == list(actions)
        for action, entries in actions.items():
            assert sum_probabilities(actual[state][action]) == sum_probabilities(entries), (
                state,
                action,
            )


def run_random_steps(env, seed, steps=500):
    results = [env.reset(seed=seed)[0]]
    for action in np.random.default_rng(seed).integers(env.action_space.n, size=steps).tolist():
        *step, _ = env.step(action)
        results.append(step)
        if step[2] or step[3]:
            results.append(env.reset()[0])
    return results


@pytest.mark.parametrize(
    ("name", "env_id"), [("lake/gym-4x4", "FrozenLake-v1"), ("lake/gym-8x8", "FrozenLake8x8-v1")]
)
def test_lakes_match_gymnasium_tables_and_episodes(name, env_id):
    actual, expected = pg.make(name), gym.make(env_id)
    assert_same_table(actual.unwrapped.P, expected.unwrapped.P)
    assert actual.spec.max_episode_steps == expected.spec.max_episode_steps
    assert run_random_steps(actual, 7) == run_random_steps(expected, 7)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"map_name": "8x8"},
        {"is_slippery": False},
        {"success_rate": 0.9},
        {"success_rate": 0.0},
        {"success_rate": 1},
        {"success_rate": 0.5, "is_slippery": False},
        {"reward_schedule": (10, -5, -0.1)},
        {"reward_schedule": [3, 0, -1], "desc": ["SFS", "FFG"]},
        {"desc": generate_random_map(6, seed=1), "map_name": "8x8"},
        {"desc": None, "map_name": "4x4", "is_slippery": True},
        {"desc": np.asarray(["SF", "HG"], dtype="c"), "map_name": None},
        {"desc": [["S", "#"], [".", "G"]]},
        {"desc": ["SH", "FG"], "max_episode_steps": 3},
    ],
    ids=str,
)
def test_frozen_lake_accepts_gymnasium_arguments(arguments):
    actual, expected = (
        gym.make(env_id, **arguments) for env_id in ("playground/FrozenLake-v0", "FrozenLake-v1")
    )
    assert_same_table(actual.unwrapped.P, expected.unwrapped.P)
    assert (actual.observation_space, actual.action_space) == (
        expected.observation_space,
        expected.action_space,
    )
    for name in ("initial_state_distrib", "nrow", "ncol"):
        assert np.array_equal(getattr(actual.unwrapped, name), getattr(expected.unwrapped, name))
    assert np.array_equal(actual.unwrapped.desc == b"H", expected.unwrapped.desc == b"H")
    assert run_random_steps(actual, 1) == run_random_steps(expected, 1)


def test_cartpole_matches_gymnasium_episodes():
    actual, expected = (
        run_random_steps(pg.make("classic/cartpole"), 4),
        run_random_steps(gym.make("CartPole-v1"), 4),
    )
    assert data_equivalence(actual, expected)


def test_lake_without_desc_or_map_name_is_random_8x8():
    env = gym.make("playground/FrozenLake-v0", desc=None, map_name=None)
    assert env.unwrapped.desc.shape == (8, 8)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"map_name": "5x5"}, 'map_name is \'5x5\', but must be "4x4" or "8x8"'),
        ({"success_rate": float("nan")}, "success_rate is nan"),
        ({"reward_schedule": (1, 0)}, "three numbers"),
        ({"desc": ["FF", "FG"]}, "in desc, the map has no start"),
        ({"desc": ["SF", "G"]}, "row 2 of the map has 1 cell"),
        ({"slipp": 0}, "Did you mean slip"),
    ],
)
def test_invalid_argument_error_names_the_cause(arguments, message):
    with pytest.raises(pg.InputError, match=message):
        gym.make("playground/FrozenLake-v0", **arguments)


@pytest.mark.parametrize(
    ("env_id", "name"),
    [
        ("FrozenLake", "lake/gym-4x4"),
        ("TicTacToe", "tictactoe/random"),
        ("MouseMaze", "maze/t-maze"),
        ("Level", "lake/classic"),
    ],
)
def test_registered_id_has_default_level_and_step_limit(env_id, name):
    env = gym.make(f"playground/{env_id}-v0", gamma=0.5)
    assert (env.unwrapped.level.id, env.unwrapped.level.gamma) == (name, 0.5)
    assert env.spec.max_episode_steps == pg.load(name).max_steps
    assert gym.make(f"playground/{env_id}-v0", level="lake/gym-8x8").observation_space.n == 64


def count_steps_to_truncation(env):
    env.reset(seed=0)
    return next(count for count in range(1, 1000) if env.step(DOWN)[3])


def test_step_limit_is_the_levels_unless_max_episode_steps_is_given():
    short = pg.load("maze", max_steps=7)
    assert count_steps_to_truncation(pg.make(short)) == 7
    assert count_steps_to_truncation(pg.make(short).spec.make()) == 7
    assert count_steps_to_truncation(gym.make("playground/Level-v0", level=short)) == 7
    assert (
        count_steps_to_truncation(gym.make("playground/MouseMaze-v0", max_episode_steps=300)) == 300
    )
    env = gym.make("playground/MouseMaze-v0", max_steps=170)
    assert count_steps_to_truncation(env) == env.spec.max_episode_steps == 170
    assert count_steps_to_truncation(gym.make(env.spec)) == 170
    assert count_steps_to_truncation(gym.make("playground/MouseMaze-v0")) == 100
    env = gym.make("playground/Level-v0", level=short, max_episode_steps=100)
    assert count_steps_to_truncation(env) == 100
    env = gym.make("playground/Level-v0", level=short, max_episode_steps=-1)
    env.reset(seed=0)
    assert not any(env.step(DOWN)[3] for _ in range(200))


def test_standard_wrappers_work():
    env = gym.make("playground/FrozenLake-v0", is_slippery=False, render_mode="rgb_array_list")
    env = wrappers.TransformReward(env, lambda reward: 10 * reward)
    env = wrappers.RecordEpisodeStatistics(wrappers.FlattenObservation(env))
    env = wrappers.FrameStackObservation(env, 2)
    env.reset(seed=0)
    for action in (DOWN, DOWN, RIGHT, RIGHT, DOWN, RIGHT):
        observation, _, terminated, _, info = env.step(action)
    assert terminated
    assert observation.argmax(axis=1).tolist() == [14, 15]
    assert (info["episode"]["r"], info["episode"]["l"], len(env.render())) == (10, 6, 7)


def test_info_reports_move_after_slip():
    env, moves = pg.make("lake/classic"), Counter()
    env.reset(seed=0)
    for _ in range(3000):
        env.s = 4
        state, reward, terminated, _, info = env.step(RIGHT)
        moves[info["move"], state, reward, terminated, info["prob"], info["row"]] += 1 / 3000
    expected = {
        (RIGHT, 5, -1, True, 0.8, 1): 0.8,
        (UP, 0, 0, False, 0.1, 0): 0.1,
        (DOWN, 8, 0, False, 0.1, 2): 0.1,
    }
    assert moves == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("opponent", [None, lambda state, info: info["action_mask"].argmax()])
def test_occupied_cell_forfeits_with_minimum_reward(opponent):
    level = pg.load("tictactoe", board="X../.O./...", rewards={"loss": -1, "draw": -3})
    if opponent:
        level = apply_opponent(level, opponent)
    env = pg.make(level, render_mode="ansi")
    state, info = env.reset(seed=0)
    assert (state, info["board"]) == (1 + 2 * 3**4, "X../.O./...")
    assert (
        info["action_mask"].tolist() == env.action_masks().tolist() == [0, 1, 1, 1, 0, 1, 1, 1, 1]
    )
    *step, info = env.step(4)
    assert step == [state, -3, True, False]
    assert (info["illegal_action"], info["move"], info["result"]) == (True, 4, "loss")
    assert "centre is not legal here" in env.render()
    assert opponent or env.P[state][4] == [(1.0, state, -3.0, True)]


def write_graph(tmp_path, *transitions):
    path = tmp_path / "graph.toml"
    rows = ",".join(f"{{ {row} }}" for row in transitions)
    path.write_text(f'game = "graph"\nstart = "a"\ntransitions = [{rows}]\n')
    return path


def test_illegal_graph_action_plays_first_legal_action(tmp_path):
    level = write_graph(
        tmp_path,
        'from = "a", action = "go", to = "b"',
        'from = "b", action = "back", to = "a", reward = 5',
        'from = "b", action = "wait", to = "b"',
    )
    env, envs = pg.make(level), pg.make_vec(level, num_envs=2)
    env.reset(), envs.reset()
    assert env.step(0)[4]["action_mask"].tolist() == [0, 1, 1]
    state, reward, _, _, info = env.step(0)
    assert (state, reward, info["move"], info["illegal_action"]) == (0, 5, 1, True)
    env.step(0)
    assert env.step(1)[4]["illegal_action"] is False
    assert env.P[1][0] == env.P[1][1] == [(1.0, 0, 5.0, False)]
    envs.step([0, 0])
    _, rewards, _, _, info = envs.step([0, 2])
    assert rewards.tolist() == [5, 0]
    assert (info["move"].tolist(), info["illegal_action"].tolist()) == ([1, 2], [True, False])


def test_noisy_rewards_have_declared_mean_and_std(tmp_path):
    level = write_graph(
        tmp_path, 'from = "a", action = "go", to = "a", reward = { mean = 600, sd = 100 }'
    )
    env, envs = pg.make(level), pg.make_vec(level, num_envs=4000)
    env.reset(seed=0), envs.reset(seed=0)
    for rewards in ([env.step(0)[1] for _ in range(4000)], envs.step(np.zeros(4000, int))[1]):
        assert (np.mean(rewards), np.std(rewards)) == pytest.approx((600, 100), abs=5)


@pytest.mark.parametrize("action", [2, np.int64(2), np.uint8(2), np.array(2), np.array([2]), 2.0])
def test_action_accepts_any_integral_type(action):
    env = pg.make("lake", slip=0)
    env.reset()
    assert env.step(action)[0] == 1


@pytest.mark.parametrize("action", [None, -1, 4, 1.5, float("nan"), "up", [1, 2]])
def test_invalid_action_is_rejected_without_changing_state(action):
    env = pg.make("lake", slip=0)
    env.reset()
    with pytest.raises(pg.InputError, match=r"from 0 to 3 \(0 left, 1 down, 2 right, 3 up\)"):
        env.step(action)
    assert env.step(DOWN)[0] == 4


def test_step_requires_reset_and_terminal_state_is_absorbing():
    env = pg.make("lake", slip=0, render_mode="ansi")
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    env.reset()
    assert [env.step(a)[:3] for a in (DOWN, RIGHT, UP)][1:] == [(5, -1, True), (5, 0, True)]
    assert "@" in env.render()


def test_assigned_generator_takes_effect_immediately():
    env, trajectories = pg.make("lake/gym-8x8"), []
    for seed in (1, 2):
        env.reset(seed=seed)
        env.np_random = np.random.default_rng(9)
        trajectories.append([env.step(UP)[0] for _ in range(30)])
    assert trajectories[0] == trajectories[1]


def test_large_p_table_is_a_lazy_mapping():
    rows = generate_random_map(70, 0.9, seed=0)
    actual, expected = (
        pg.make("lake/gym-4x4", map=rows).P,
        gym.make("FrozenLake-v1", desc=rows).unwrapped.P,
    )
    assert type(pg.make("lake").P) is dict
    assert not isinstance(actual, dict)
    assert (len(actual), actual.keys()) == (4900, expected.keys())
    assert actual[np.int64(71)] is actual[71]
    assert [key in actual for key in (0, 4899, 4900, -1, "0")] == [True, True, False, False, False]
    assert actual.get(4900) is None
    with pytest.raises(KeyError):
        actual[-1]
    assert_same_table(pickle.loads(pickle.dumps(actual)), expected, stride=37)


def test_steps_are_correct_when_caches_overflow(monkeypatch):
    monkeypatch.setattr("playground.envs.stepping.MAX_CACHED_STATE_COUNT", 5)
    monkeypatch.setattr("playground.mdp.sampling.MAX_SIGNATURE_COUNT", 5)
    assert run_random_steps(pg.make("lake/gym-8x8"), 3) == run_random_steps(
        gym.make("FrozenLake8x8-v1"), 3
    )


@pytest.mark.skipif(sys.platform == "win32", reason="Rich asks the console there, not COLORTERM")
def test_human_rendering_overwrites_previous_frame(monkeypatch):
    monkeypatch.setattr(sys, "stdout", screen := io.StringIO())
    for name, value in {"TTY_COMPATIBLE": "1", "COLORTERM": "truecolor", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    env = pg.make("lake", slip=0, render_mode="human")
    env.metadata["render_fps"] = 1000
    env.reset()
    first = screen.getvalue()
    env.step(DOWN)
    assert "▀" in first
    assert screen.getvalue().removeprefix(first).startswith(f"\x1b[{first.count(chr(10))}A")


def test_registered_id_imports_no_textual_numba_or_scipy():
    script = (
        "import sys, gymnasium as gym\n"
        "env = gym.make('playground.envs:playground/FrozenLake-v0', render_mode='human')\n"
        "env.reset(); env.step(0)\n"
        "print(sorted({'textual', 'numba', 'scipy'} & set(sys.modules)))"
    )
    process = subprocess.run(
        [sys.executable, "-Xutf8", "-c", script], capture_output=True, check=True
    )
    assert process.stdout.count(b"(@)") == 2
    assert process.stdout.strip().endswith(b"[]")


def test_unknown_render_mode_is_rejected():
    with pytest.raises(pg.InputError, match="Did you mean rgb_array"):
        playground.envs.make("lake", render_mode="rgb-array")


@pytest.mark.parametrize("level", ["lake/gym-8x8", "tictactoe/random", "classic/startups"])
def test_pairs_with_equal_signatures_match_p_table(level):
    env = pg.make(level)
    env.reset(seed=0)
    for state in np.flatnonzero(env.level.model.active_mask)[:300].tolist():
        for action, entries in env.P[state].items():
            env.s = state
            next_state, reward, terminated, _, info = env.step(action)
            assert (info["prob"], next_state, reward, terminated) in entries
            assert env.level.world.get_info(next_state).items() <= info.items()
