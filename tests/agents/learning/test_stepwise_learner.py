"""A learner with no table needs only a class and a line in the registry."""

from dataclasses import replace
from types import SimpleNamespace

import click
import numpy as np
import pytest

import playground as pg
from playground.agents.learning import registry
from playground.agents.learning.hyperparameters import EPSILON
from playground.agents.learning.registry import BUILT_IN_LEARNERS, read_settings
from playground.agents.learning.settings import Setting, build_integer_type
from playground.agents.learning.stepwise import StepwiseLearner
from playground.cli.policy_options import learning_options
from playground.controllers.overlays import OverlayKind
from playground.controllers.training.monitor import TrainingMonitor
from playground.mdp.model import Ending, Outcome
from playground.mdp.policy import Policy
from playground.mdp.world import World

PRIOR_COUNT = Setting(
    "prior_count", build_integer_type(1, 9), "N", "The prior's weight.", default=2
)


class ConstantPolicy(Policy):
    def __init__(self, probabilities):
        self.probabilities = probabilities

    def get_probabilities(self, state):
        return self.probabilities


class SampleAverageBandit(StepwiseLearner):
    title = "Sample average"
    declared_settings = EPSILON, PRIOR_COUNT

    def initialize(self):
        self.means = np.zeros(len(self.level.actions))
        self.counts = np.full(len(self.means), self.settings.get_value(PRIOR_COUNT))
        self.flags = set()

    def select_action(self, state, rng):
        is_exploring = rng() < self.hyperparameters.epsilon
        return int(rng() * len(self.means) if is_exploring else self.means.argmax())

    def learn_transition(self, transition):
        action = transition.action
        self.flags.add((transition.terminated, transition.truncated))
        self.counts[action] += 1
        self.means[action] += (transition.reward - self.means[action]) / self.counts[action]

    def get_policy(self):
        return ConstantPolicy(np.eye(len(self.means))[self.means.argmax()].tolist())

    def export_policy(self):
        return f"def policy(state):\n    return {self.means.argmax()}\n"


class ContinuousWorld(World):
    """It has no `observation_count`."""

    actions = ("wait", "collect")

    def reset(self, rng):
        return rng()

    def step(self, state, action, rng):
        return Outcome(rng(), action * state, Ending.WIN if action else Ending.NONE)


@pytest.fixture
def level(monkeypatch):
    entry = SimpleNamespace(kind="bandit", load_class=lambda: SampleAverageBandit)
    monkeypatch.setitem(BUILT_IN_LEARNERS, "sample-average", entry)
    monkeypatch.setattr(registry, "OPTION_SETTINGS", (*registry.OPTION_SETTINGS, PRIOR_COUNT))
    return replace(pg.load("lake", max_steps=2), world=ContinuousWorld())


def test_learner_trains_and_saves_without_a_table(level, tmp_path):
    run, repeat = (
        pg.train(level, "sample-average", steps=200, epsilon="1:0", seed=0) for _ in "12"
    )
    assert np.array_equal(run.learner.means, repeat.learner.means)
    assert (run.q, run.steps, run.hyperparameters.epsilon) == (None, 200, 0)
    assert run.learner.flags == {(False, False), (True, False), (False, True)}
    assert run.policy.get_probabilities(0.5) == [0, 1]
    run.save(tmp_path / "agent.py")
    assert pg.evaluate("lake", tmp_path / "agent.py", episodes=1).episodes == 1


def test_declared_setting_reaches_the_command_the_api_and_the_metadata(level):
    command = click.command()(learning_options()(lambda **values: read_settings(values)))
    assert command(["--prior-count", "3"], standalone_mode=False).prior_count == 3
    assert pg.train(level, "sample-average", steps=1).metadata["settings"]["prior_count"] == 2
    with pytest.raises(pg.InputError, match="prior_count is 10"):
        pg.train(level, "sample-average", prior_count=10)
    with pytest.raises(pg.InputError, match=r"not use prior_count.*the learner sample-average"):
        pg.train("lake", prior_count=3)


@pytest.mark.parametrize("overlay_kind", [OverlayKind.VALUES, OverlayKind.VISITS])
def test_monitor_runs_a_learner_without_a_table(level, overlay_kind):
    monitor = TrainingMonitor(level, None, {})
    monitor.start_run(read_settings({"learner": "sample-average", "steps": 1}), None)
    snapshot = monitor.advance_run(1, 1, False, overlay_kind)
    assert (snapshot.step_count, snapshot.overlay) == (1, None)
    assert snapshot.policy_export.startswith("def policy")


def test_tabular_learner_rejects_a_world_without_an_observation_count(level):
    with pytest.raises(pg.InputError, match=r"SARSA needs a Q-table.*observation_count"):
        pg.train(level, "sarsa")


def test_user_class_trains_without_an_observation_count(level):
    methods = {"act": lambda *_: 1, "learn": lambda *_: None, "values": lambda *_: [0, 1]}
    run = pg.train(level, type("Agent", (), methods), steps=3)
    assert (run.q, run.episodes, run.policy.get_probabilities(0.5)) == (None, 3, [0, 1])
