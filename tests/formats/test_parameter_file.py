import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.agents.policies.loader import load_policy
from playground.agents.policies.parametric import build_parametric_policy
from playground.formats.parameter_file import parse_parameters
from tests.agents.learning.worlds import build_maze
from tests.paths import ROOT

SAMPLE = ROOT / "tests" / "samples" / "network-v1.npz"  # DQN on lake/classic
LAKE = pg.load("lake")


def edit_sample(header_changes, array_changes):
    """An array of None is removed."""
    with np.load(SAMPLE, allow_pickle=False) as archive:
        contents = dict(archive) | array_changes
    header = json.loads(contents["header"].tobytes()) | header_changes
    contents["header"] = np.array(json.dumps(header).encode())
    return {name: array for name, array in contents.items() if array is not None}


def test_stored_sample_acts_as_the_manual_defines():
    arrays = np.load(SAMPLE, allow_pickle=False)
    hidden = np.maximum(np.eye(16) @ arrays["q_weights_0"] + arrays["q_biases_0"], 0)
    q, mask = hidden @ arrays["q_weights_1"] + arrays["q_biases_1"], LAKE.model.active_mask
    policy = load_policy(SAMPLE, LAKE)
    assert policy.build_action_values()[mask] == pytest.approx(q[mask], abs=1e-6)
    assert np.array_equal(policy.build_table()[mask], np.eye(4)[q[mask].argmax(axis=1)])


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"format": 2}, {}, "later release"),
        ({"family": "os:system"}, {}, "no agents of family 'os:system'"),
        ({"options": {}}, {}, "damaged"),
        ({"actions": ["a", "b"]}, {}, "its actions are a, b, not left"),
        ({}, {"q_biases_1": None}, "damaged.*q_biases_1"),
        ({}, {"q_biases_1": np.zeros(3)}, "damaged.*wrong shape"),
        ({}, {"q_biases_1": np.full(4, np.nan)}, "damaged.*finite numbers"),
        ({}, {"q_biases_1": np.array(list("abcd"))}, "damaged.*finite numbers"),
        ({}, {"q_biases_1": np.full(4, 1e39)}, "damaged.*too large for float32"),
        ({}, {"q_weights_1": None}, "damaged.*16 inputs and 4 outputs"),
    ],
)
def test_invalid_file_is_refused_with_its_path(tmp_path, header, arrays, message):
    np.savez(tmp_path / "agent.npz", **edit_sample(header, arrays))
    with pytest.raises(pg.InputError, match=f"agent.npz: .*{message}"):
        load_policy(tmp_path / "agent.npz", LAKE)


@pytest.mark.parametrize(
    ("level", "message"),
    [
        ("lake/gym-8x8", "it observes one of 16 indices, not one of 64"),
        (build_maze(["S.......", ".......C"]), "its state 4 is"),
    ],
)
def test_agent_for_another_level_is_refused(level, message):
    with pytest.raises(pg.InputError, match=message):
        pg.evaluate(level, SAMPLE)


def test_network_past_the_parameter_limit_is_refused(monkeypatch):
    monkeypatch.setattr("playground.limits.NETWORK_PARAMETERS", 16)
    with pytest.raises(pg.InputError, match="parameters is past the limit of 16"):
        load_policy(SAMPLE, LAKE)


JSON_VALUES = st.none() | st.integers() | st.text(max_size=3) | st.lists(st.integers(), max_size=2)
ARRAYS = st.none() | st.lists(st.sampled_from([0, 1, 4, 8, 16]), max_size=3).map(np.ones)
ARRAY_NAMES = "q_weights_0", "q_biases_0", "q_weights_1", "q_weights_2", "input_offsets"


@given(
    st.dictionaries(
        st.sampled_from(["format", "family", "options", "document"]), JSON_VALUES, max_size=1
    ),
    st.dictionaries(st.sampled_from(ARRAY_NAMES), ARRAYS, max_size=2),
)
def test_any_damage_gives_a_policy_or_an_input_error(header, arrays):
    try:
        agent = parse_parameters(edit_sample(header, arrays), SAMPLE)
        probabilities = build_parametric_policy(agent, LAKE, "agent").get_probabilities(0)
    except pg.InputError:
        return
    assert sum(probabilities) == pytest.approx(1)
