"""A setting is either used by the learner or rejected by name."""

import json

import pytest

import playground as pg
from playground.agents.learning.loader import load_learner
from playground.agents.learning.registry import BUILT_IN_LEARNERS, list_learner_names, read_settings
from playground.agents.learning.run import Run
from playground.errors import LevelError
from tests.paths import EXAMPLES

TABULAR = {"alpha", "epsilon", "temperature", "initial_q"}
VALUE_PAIRS = {
    "alpha": (0.2, 0.7),
    "epsilon": (0.2, 0.7),
    "temperature": (0.01, 5),
    "initial_q": (0, 3),
    "trace_decay": (0, 0.9),
    "planning": (0, 3),
}


class SoftmaxAgent:
    def __init__(self, planning, temperature=2.0, trace_decay=0.3):
        self.arguments = planning, temperature, trace_decay

    def act(self, state):
        return 0

    def learn(self, state, action, reward, next_state, terminated):
        pass


def list_option_names(learner):
    settings = load_learner(learner, pg.load("lake")).declared_settings
    return {setting.name for setting in settings if not setting.is_parameter}


@pytest.mark.parametrize(
    ("learner", "expected"),
    [
        ("Q_Learning", TABULAR),
        ("sarsa-lambda", TABULAR | {"trace_decay"}),
        ("dyna-q", TABULAR | {"planning"}),
        (str(EXAMPLES / "q_update.py"), TABULAR),
        (EXAMPLES / "tile_coding.py", {"alpha", "epsilon"}),
        (SoftmaxAgent, {"planning", "temperature", "trace_decay"}),
        (SoftmaxAgent(1), set()),
    ],
)
def test_learner_declares_its_settings(learner, expected):
    assert list_option_names(learner) == expected


@pytest.mark.parametrize("learner", [*list_learner_names("tabular"), str(EXAMPLES / "q_update.py")])
def test_every_setting_changes_the_table_or_is_rejected(learner):
    for name, values in VALUE_PAIRS.items():
        if name in list_option_names(learner):
            first, second = (
                pg.train("lake", learner, steps=100, seed=0, **{name: value}).q for value in values
            )
            assert (first != second).any(), name
        else:
            with pytest.raises(LevelError, match=f"does not use {name}") as error:
                pg.train("lake", learner, steps=100, **{name: values[0]})
            assert error.value.key_path == (name,)


def test_class_gets_the_settings_that_its_constructor_names():
    assert pg.train("lake", SoftmaxAgent, steps=1).learner.agent.arguments == (5, 2.0, 0.3)
    run = pg.train("lake", SoftmaxAgent, steps=1, planning=0, temperature=4, trace_decay=0)
    assert run.learner.agent.arguments == (0, 4, 0)


@pytest.mark.parametrize(
    ("learner", "settings", "message"),
    [
        (SoftmaxAgent, {"initial_q": 0}, "does not use initial_q.*parameter named initial_q"),
        (SoftmaxAgent(1), {"temperature": 1}, "does not use temperature.*instance"),
        (SoftmaxAgent, {"temperature": (2, 1)}, "temperature is 2:1, but .* gets one number"),
    ],
)
def test_class_rejects_a_setting_that_it_cannot_get(learner, settings, message):
    with pytest.raises(LevelError, match=message):
        pg.train("lake", learner, steps=1, **settings)


def test_unused_setting_is_rejected_during_a_run():
    run = Run(pg.load("lake"), read_settings({"learner": "dyna-q", "planning": 2, "steps": 9}))
    with pytest.raises(LevelError, match="SARSA does not use planning"):
        run.change_settings(read_settings({"learner": "sarsa", "planning": 2}))
    assert type(run.learner) is BUILT_IN_LEARNERS["dyna-q"].load_class()


def test_resume_rejects_initial_q():
    with pytest.raises(LevelError, match="initial_q is not used"):
        pg.train("lake", resume=pg.train("lake", steps=1), steps=1, initial_q=1)


def test_agent_that_lists_unused_settings_resumes(tmp_path):
    path = tmp_path / "agent.json"
    pg.train("lake", "sarsa", steps=10).save(path)
    agent = json.loads(path.read_text())
    assert not {"planning", "trace_decay"} & agent["details"]["settings"].keys()
    agent["details"]["settings"] |= {"planning": 5, "trace_decay": 0.8}
    path.write_text(json.dumps(agent))
    assert pg.train("lake", resume=path, steps=10).settings.learner == "sarsa"
