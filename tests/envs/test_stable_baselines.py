"""A real library trains on our environment, and its model is then evaluated and watched."""

import gymnasium as gym
import pytest
lazy import torch
lazy from stable_baselines3 import DQN, PPO
lazy from stable_baselines3.common.env_checker import check_env

import playground as pg
from playground.agents.player_config import PlayerConfig
from playground.tui.play.screen import PlayScreen
from tests.screens import open_screen, wait_until

pytestmark = pytest.mark.slow

POLICY_FILE = """
from stable_baselines3 import {algorithm}

policy = {algorithm}.load({path!r})
"""


@pytest.mark.parametrize("name", ["lake", "tictactoe", "classic/cartpole"])
def test_stable_baselines_checker_accepts_environments(name, recwarn):
    check_env(pg.make(name), skip_render_check=False)
    assert not recwarn.list


@pytest.fixture(scope="module", params=["PPO on integers", "DQN on one-hot"])
def policy_file(request, tmp_path_factory):
    torch.set_num_threads(1)
    env = pg.make("lake/classic", slip=0, tiles={"hole": {"reward": 0}})
    if request.param == "PPO on integers":
        model = PPO("MlpPolicy", env, n_steps=256, learning_rate=2e-3, gamma=0.9, seed=0)
    else:
        one_hot = gym.wrappers.FlattenObservation(env)
        options = {"target_update_interval": 100, "exploration_fraction": 0.7, "batch_size": 128}
        model = DQN("MlpPolicy", one_hot, learning_rate=2e-3, gamma=0.9, seed=0, **options)
    directory = tmp_path_factory.mktemp("model")
    model.learn(8000).save(directory / "model.zip")
    text = POLICY_FILE.format(algorithm=type(model).__name__, path=str(directory / "model.zip"))
    (directory / "agent.py").write_text(text)
    return directory / "agent.py"


def test_trained_model_is_evaluated(policy_file, cli):
    arguments = "evaluate", "lake/classic", "--slip", 0, "--policy", policy_file, "--json"
    simulated = cli(*arguments, "--episodes", 50, "--seed", 0).json
    assert (simulated["exact"], simulated["outcomes"]["win"]) == (False, 1)
    exact = cli(*arguments, "--exact").json
    assert (exact["exact"], exact["outcomes"]["win"]) == (True, pytest.approx(1))


async def test_trained_model_plays_on_screen(policy_file):
    screen = PlayScreen(pg.load("lake/classic", slip=0), PlayerConfig([str(policy_file)]), 0)
    try:
        async with open_screen(screen) as pilot:
            await wait_until(pilot, "Reached the goal!", timeout=120)
    finally:
        screen.controller.match.close()
