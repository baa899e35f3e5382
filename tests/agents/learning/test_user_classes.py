"""The arguments that a user's class gets, and how its policy is saved."""

import threading

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import TaxiEnv

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.agents.policies.loader import load_policy
from playground.controllers.overlays import OverlayKind
from playground.controllers.training.monitor import TrainingMonitor
from tests.agents.learning.worlds import build_maze
from tests.paths import ROOT

TILE_CODING = ROOT / "docs" / "examples" / "tile_coding.py"


class OptionalParameters:
    def __init__(self, n_actions, decay=0.5, *arguments, **keywords):
        self.received = {("init", decay)}

    def act(self, state, greedy=False):
        self.received.add(("act", greedy))
        return 0

    def learn(self, state, action, reward, next_state, terminated, weight=2.0):
        self.received.add(("learn", weight))

    def values(self, state, target=False):
        self.received.add(("values", target))
        return [0] * 4


class NamedParameters(OptionalParameters):
    def act(self, state, greedy=False, info=None):
        self.received.add(("act", greedy, info["column"]))
        return "right"

    def learn(self, s, a, r, s2, terminated, weight=2.0, truncated=None, *, info):
        self.received.add(("learn", weight, truncated, info["column"]))

    def values(self, state, info):
        return info["action_mask"]


def test_optional_parameters_keep_their_defaults():
    run = pg.train("lake", OptionalParameters, steps=3, seed=0)
    assert run.q is not None
    expected = {("init", 0.5), ("act", False), ("learn", 2.0), ("values", False)}
    assert run.learner.agent.received == expected


def test_info_and_truncated_are_passed_by_name():
    run = pg.train(build_maze(["S..C"], max_steps=1), NamedParameters, steps=1)
    expected = {("init", 0.5), ("act", False, 0), ("learn", 2.0, True, 1)}
    assert run.learner.agent.received == expected
    assert run.q[0].tolist() == [1] * 4


class OffsetEnv(gym.Env):
    observation_space = gym.spaces.Discrete(2, start=10)
    action_space = gym.spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 10, {"action_mask": np.array([0, 1], np.int8), "stage": "reset"}

    def step(self, action):
        return 11, float(action), True, False, {"stage": "step"}


class RecordingAgent:
    def act(self, state, info):
        self.act_arguments = state, info["action_mask"].tolist(), info["stage"]
        return 6

    def learn(self, state, action, reward, next_state, terminated, info):
        self.learn_arguments = state, action, reward, next_state, terminated, info["stage"]


def test_class_gets_the_environments_observations_info_and_action_numbers(monkeypatch):
    spec = gym.envs.registration.EnvSpec("ClassOffset-v0", OffsetEnv)
    monkeypatch.setitem(gym.registry, spec.id, spec)
    agent = pg.train("gym:ClassOffset-v0", RecordingAgent, steps=1).learner.agent
    assert agent.act_arguments == (10, [0, 1], "reset")
    assert agent.learn_arguments == (10, 6, 6.0, 11, True, "step")


class TaxiAgent:
    def __init__(self):
        self.masks = {}

    def act(self, state, info):
        self.masks[state] = info["action_mask"].tolist()
        return np.random.choice(np.flatnonzero(info["action_mask"]))  # noqa: NPY002

    def learn(self, *transition):
        pass


def test_class_gets_the_action_mask_of_an_environment_with_a_model():
    masks = pg.train("gym:Taxi", TaxiAgent, steps=30, seed=0).learner.agent.masks
    env = TaxiEnv()
    assert masks == {state: env.action_mask(state).tolist() for state in masks}


def list_actions(level, policy):
    episodes = (level.create_episode(seed).run_policy(policy) for seed in range(3))
    return [[step.action for step in episode.history] for episode in episodes]


def test_function_approximator_is_saved_as_the_evaluated_policy(tmp_path):
    source_path, saved_path = tmp_path / "learner.py", tmp_path / "agent.py"
    source_path.write_text(TILE_CODING.read_text())
    run = pg.train("classic/cartpole", source_path, steps=1500, seed=0)
    assert run.q is None
    with pytest.raises(pg.InputError, match=r"End the name with \.py"):
        run.save(tmp_path / "agent.npz")
    run.save(saved_path)
    source_path.unlink()
    expected = list_actions(run.level, run.policy)
    assert list_actions(run.level, load_policy(saved_path, run.level)) == expected
    with pytest.raises(pg.InputError, match="the file exists"):
        run.save(saved_path)


class FirstLegalAction:
    def act(self, state, *, info):
        return info["action_mask"].argmax()

    def learn(self, *transition):
        pass


class AscendingValues(FirstLegalAction):
    def values(self, state):
        return np.arange(9) + state


def choose_last_legal_action(state, info):
    return np.flatnonzero(info["action_mask"])[-1]


@pytest.mark.parametrize(
    ("learner", "name"), [(FirstLegalAction, "a.py"), (AscendingValues, "a.npz")]
)
def test_saved_policy_matches_without_a_model(tmp_path, learner, name):
    run = pg.train("tictactoe", learner, opponent=choose_last_legal_action, steps=20, seed=0)
    run.save(tmp_path / name)
    saved_policy = load_policy(tmp_path / name, run.level)
    assert list_actions(run.level, saved_policy) == list_actions(run.level, run.policy)


def test_unpicklable_instance_is_reported(tmp_path):
    agent = FirstLegalAction()
    agent.lock = threading.Lock()
    with pytest.raises(pg.InputError, match=r"Cannot save FirstLegalAction.*__getstate__"):
        pg.train("lake", agent, steps=1).save(tmp_path / "agent.py")
    assert not (tmp_path / "agent.py").exists()


def test_final_snapshot_holds_the_policy_file(tmp_path):
    monitor = TrainingMonitor(pg.load("classic/cartpole"), None, {})
    monitor.start_run(read_settings({"learner": TILE_CODING, "steps": 300, "seed": 0}), None)
    while not monitor.run.is_done:
        snapshot = monitor.advance_run(300, 300, True, OverlayKind.VALUES)
    assert snapshot.overlay is not None
    (tmp_path / "agent.py").write_text(snapshot.policy_export)
    saved_policy = load_policy(tmp_path / "agent.py", monitor.level)
    assert list_actions(monitor.level, saved_policy) == list_actions(
        monitor.level, monitor.run.policy
    )
