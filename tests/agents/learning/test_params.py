"""`--param` and `params=` reach the learner by name, or are rejected by name."""

import pytest

import playground as pg
from playground.agents.learning.params import PARAMS, format_params

AGENT_SOURCE = """
    class Agent:
        def __init__(self, n_actions, action, sizes=(1,), mode="fast", is_greedy=True):
            self.arguments = action, sizes, mode, is_greedy

        def act(self, state):
            return self.arguments[0]

        def learn(self, state, action, reward, next_state, terminated):
            pass
"""


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("n=4", {"n": "4"}),
        ("n = 4, hidden-sizes=64, 32", {"n": "4", "hidden_sizes": "64, 32"}),
        (("n=4", "c=1e-3"), {"n": "4", "c": "1e-3"}),
        ({"n": 4, "c": None}, {"n": 4}),
    ],
)
def test_params_are_read_from_text_or_a_mapping(value, expected):
    assert PARAMS.parse_value(value) == expected


@pytest.mark.parametrize("value", ["n", "n=", "=4", 4, ("n=1", "n=2")])
def test_malformed_params_are_rejected(value):
    with pytest.raises(pg.InputError, match=r"NAME=VALUE|given twice"):
        PARAMS.parse_value(value)


def test_formatted_params_can_be_parsed():
    text = format_params({"sizes": (64, 32), "double": False, "c": 0.5})
    assert PARAMS.parse_value(text) == {"sizes": "[64,32]", "double": "false", "c": "0.5"}


def test_params_reach_a_user_class_by_name(write):
    params = "action=2 sizes=64,128 mode=7 is_greedy=false"
    run = pg.train("lake", write("agent.py", AGENT_SOURCE), steps=1, params=params)
    assert run.learner.agent.arguments == (2, (64, 128), "7", False)
    assert run.metadata["settings"]["params"]["sizes"] == [64, 128]


def test_unknown_and_missing_params_are_named(write, cli):
    path = write("agent.py", AGENT_SOURCE)
    with pytest.raises(pg.InputError, match="no parameter size"):
        pg.train("lake", path, params={"action": 0, "size": 1})
    with pytest.raises(pg.InputError, match="--param action=VALUE"):
        pg.train("lake", path)
    assert "Q-learning has no parameter n" in cli("train", "lake", "--param", "n=4").err
    assert "Give it as --alpha" in cli("train", "lake", "--param", "alpha=0.1").err
    assert "--param n is not used by q-learning" in cli("sweep", "lake", "--param", "n=1,2").err
