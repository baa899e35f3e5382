"""Agents and recordings of Gymnasium levels, including those of earlier releases."""

import json

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.spaces import Box, Dict, Discrete

import playground as pg
from playground.formats.recording import read_recording
from tests.envs.test_forwarding import Echo

SHORTEST_PATH = [1, 0, 0, 0, 1, 0, 0, 0, 2, 1, 0, 0, 0, 2, 2, 0]


class PenaltyLake(FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward - 1, *rest


def write_agent(path, action_count, states, **parts):
    header = {
        "kind": "rl-playground agent",
        "format": 1,
        "holds": list(parts),
        "level": "gym:Made-v0",
        "game": "gym",
        "actions": [f"action {index}" for index in range(action_count)],
        "document": {"game": "gym", "id": "Made-v0"},
    }
    path.write_text(json.dumps(header | {"states": states} | parts))
    return path


def test_agent_saved_with_coarser_bins_keeps_its_actions(register, tmp_path):
    level = pg.load(register(Echo, space=Box(0, 39, (1,), int), first_action=-1))
    q = np.eye(3)[np.arange(20) % 3].tolist()  # each of 20 bins held two integers
    path = write_agent(tmp_path / "agent.json", 3, [f"row {row}" for row in range(20)], q=q)
    for seed in range(10):
        episode = pg.rollout(level, path, seed)
        assert episode.total_reward == level.world.get_observation(episode.start)[0] // 2 % 3 - 1


def test_agent_with_one_row_is_resumed(register, tmp_path):
    level = register(Echo, space=Dict(x=Discrete(3), y=Discrete(3)))
    path = write_agent(tmp_path / "agent.json", 3, ["row 0"], q=[[0, 1, 2]])
    assert pg.train(level, steps=1, resume=path, seed=0).q.tolist() == [[0, 1, 2]] * 9


def test_files_made_from_an_unverified_p_table_open(register, tmp_path):
    level = register(PenaltyLake, is_slippery=False)
    states = [f"state {state}" for state in range(16)]
    path = write_agent(tmp_path / "agent.json", 4, states, policy=SHORTEST_PATH)
    assert pg.evaluate(level, path, episodes=2).total_reward == -5

    class PlainLake(FrozenLakeEnv):
        pass

    lake = pg.load(register(PlainLake, is_slippery=False))
    pg.save_episode(tmp_path / "episode.json", lake, pg.rollout(lake))
    register(PenaltyLake, is_slippery=False)
    assert read_recording(tmp_path / "episode.json").episode.total_reward == 1


def test_episode_of_an_environment_object_is_saved_only_as_csv(tmp_path):
    level = pg.load(Echo(first_action=-1))
    episode = pg.rollout(level, lambda state: -1)
    pg.save_episode(tmp_path / "episode.csv", level, episode)
    assert (tmp_path / "episode.csv").read_text().splitlines()[1].startswith("1,0,-1,")
    with pytest.raises(pg.InputError, match="cannot hold an environment object"):
        pg.save_episode(tmp_path / "episode.json", level, episode)


def test_cartpole_takes_gymnasiums_reset_options():
    options = {"low": 0.1, "high": 0.11}
    expected = gym.make("CartPole-v1").reset(seed=3, options=options)[0]
    assert pg.make("classic/cartpole").reset(seed=3, options=options)[0] == pytest.approx(expected)
    envs = pg.make_vec("classic/cartpole", 1)
    assert envs.reset(seed=3, options=options)[0][0] == pytest.approx(expected)
