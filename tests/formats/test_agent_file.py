"""The agents that `--out` saves."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import playground as pg
from playground.agents.policies.loader import load_policy
from playground.formats.agent_file import (
    AGENT_SUFFIXES,
    check_agent_path,
    read_agent,
    sample_observation_names,
    save_agent,
)
from playground.games.registry import build_level
from tests.paths import SAMPLES

LAKE = pg.load("lake/gym-4x4")
each_suffix = pytest.mark.parametrize("suffix", AGENT_SUFFIXES)


@pytest.fixture
def path(tmp_path, suffix):
    return tmp_path / f"agent{suffix}"


@each_suffix
def test_agent_round_trips(path):
    level = pg.load("classic/gambler")
    solution = pg.solve(level)
    assert np.isinf(solution.q).any()
    save_agent(path, level, q=solution.q, policy=solution.policy, details={"steps": np.int64(5)})
    agent = read_agent(path)
    assert np.array_equal(agent.q, solution.q) and np.array_equal(agent.policy, solution.policy)
    assert (agent.actions, agent.details) == (level.actions, {"steps": 5})
    assert agent.states[1] == level.look.describe(1)
    report = pg.evaluate(level, path)
    assert report.value == pytest.approx(solution.start_value) and not report.notes


@each_suffix
def test_level_is_rebuilt_from_the_header(path):
    save_agent(path, pg.load(LAKE, gamma=1), q=np.zeros((16, 4)))
    agent = read_agent(path)
    assert agent.policy is None
    assert pg.solve(build_level(agent.document, agent.level_id)).start_value == pytest.approx(
        14 / 17
    )


@each_suffix
def test_stored_sample_loads(suffix):
    assert pg.evaluate(LAKE, SAMPLES / f"agent{suffix}").value == pytest.approx(0.542026, abs=1e-6)


@each_suffix
def test_horizon_policy_is_indexed_by_steps_left(path):
    level = pg.load(LAKE, gamma=1)
    save_agent(path, level, policy=pg.solve(level, horizon=100).schedule)
    report = pg.evaluate(level, path)
    assert report.exact and report.total_reward == pytest.approx(0.744190, abs=1e-6)
    assert report.outcomes["win"] == pytest.approx(0.744190, abs=1e-6)
    assert sum(report.outcomes.values()) == pytest.approx(1)

    policy, schedule = load_policy(path, level), read_agent(path).policy
    for number in range(20):
        history = level.create_episode(0, number).run_policy(policy).history
        assert all(step.action == schedule[99 - t, step.state] for t, step in enumerate(history))


@each_suffix
def test_incompatible_level_is_rejected(path):
    save_agent(path, LAKE, policy=pg.solve(LAKE).policy)
    level_by_error = {
        "16 states, not 64": pg.load("lake/gym-8x8"),
        "its actions are left, down": pg.load("tictactoe"),
        "state 4 is 'row 1, column 0'": pg.load(LAKE, map="SFFFFFFF\nFFFFFFFG"),
    }
    for expected, level in level_by_error.items():
        with pytest.raises(pg.InputError, match=f"saved for lake/gym-4x4.*{expected}"):
            load_policy(path, level)
    assert "another slip" in load_policy(path, pg.load(LAKE, slip=0)).notes[0]


def test_agent_plays_either_side_and_as_the_opponent(tmp_path):
    level = pg.load("tictactoe/perfect")
    save_agent(tmp_path / "a.npz", level, policy=pg.solve(level).policy)
    assert pg.evaluate(level, tmp_path / "a.npz", side="O").outcomes["draw"] == pytest.approx(1)
    assert pg.evaluate(level, "random", opponent=tmp_path / "a.npz").outcomes["win"] == 0


@pytest.mark.parametrize("name", ["classic/lookalikes", "classic/cartpole"])
def test_rows_may_be_observations(tmp_path, name):
    level = pg.load(name)
    save_agent(
        tmp_path / "a.npz", level, q=np.zeros((level.world.observation_count, len(level.actions)))
    )
    saved, random_report = (
        pg.evaluate(level, p, episodes=9, seed=0) for p in (tmp_path / "a.npz", "random")
    )
    assert saved.steps == pytest.approx(random_report.steps)


def test_numpy_loads_it_without_pickle():
    with np.load(SAMPLES / "agent.npz", allow_pickle=False) as arrays:
        assert arrays["actions"].tolist() == ["left", "down", "right", "up"]
        assert json.loads(arrays["header"].item())["holds"] == ["q", "policy"]


def test_csv_escapes_formulas_and_survives_a_spreadsheet_round_trip(write):
    text = """
        game = "graph"
        start = "=A1"
        ends = { end = "win" }
        transitions = [{ from = "=A1", action = "-1", to = "end" }, { from = "=A1", action = "@x", to = "end", reward = 2.5 }]
        """  # noqa: E501
    level = pg.load(write("level.toml", text))
    save_agent(Path("a.csv"), level, q=pg.solve(level).q, policy=pg.solve(level).policy)
    title, *rows = csv.reader(Path("a.csv").read_text().splitlines())
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "-", "@"))]
    with Path("b.csv").open("w", newline="") as file:
        resaved = [[cell.replace(".", ",") for cell in row] for row in [rows[0], *rows[:0:-1]]]
        csv.writer(file, delimiter=";").writerows([[*title, "", "", ""], *resaved])
    assert pg.evaluate(level, "b.csv").value == 2.5


def test_csv_with_reordered_action_columns_gives_the_same_q_values(tmp_path):
    q = np.arange(64.0).reshape(16, 4)
    save_agent(path := tmp_path / "a.csv", LAKE, q=q)
    title, *rows = csv.reader(path.read_text().splitlines())
    reordered = [[row[column] for column in (0, 1, 4, 2, 5, 3)] for row in rows]
    assert reordered[0][2:] == ["right", "left", "up", "down"]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([title, *reordered])
    assert np.array_equal(read_agent(path).q, q)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"format": 2}, "later release"),
        ({"policy": [9] * 16}, "damaged"),
        ({"q": [[0]]}, "damaged"),
        ({"states": None}, "damaged"),
        ({"actions": 4}, "damaged"),
    ],
)
def test_corrupt_or_newer_file_is_rejected(write, change, expected):
    changed = json.loads((SAMPLES / "agent.json").read_text()) | change
    with pytest.raises(pg.InputError, match=expected):
        load_policy(write("agent.json", json.dumps(changed)), LAKE)


def test_invalid_destination_is_rejected(write):
    with pytest.raises(pg.InputError, match=r"\.npz, \.json or \.csv"):
        check_agent_path(Path("agent.pkl"))
    with pytest.raises(pg.InputError, match="--force"):
        save_agent(Path(write("agent.csv", "mine")), LAKE, q=np.zeros((16, 4)))
    assert Path("agent.csv").read_text() == "mine"


def test_text_format_past_the_cell_limit_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr("playground.limits.TABLE_CELLS", 100)
    check_agent_path(tmp_path / "agent.npz", level=LAKE)
    with pytest.raises(pg.InputError, match=r"Save it as \.npz"):
        check_agent_path(tmp_path / "agent.csv", level=LAKE)


@pytest.mark.parametrize(
    ("level_id", "expected"),
    [
        ("lake/classic", "row 3, column 3"),
        ("maze/key", "row 6, column 8, key"),
        ("maze/barricade", "row 3, column 1, key, box (1,8), cat (1,9)"),
        ("maze/airlock", "row 1, column 9, gate a closed, gate b open"),
        ("textbook/blackjack", "loss"),
    ],
)
def test_state_names_are_part_of_the_format(level_id, expected):
    """Saved agents store these names, so rewording one needs a migration."""
    assert sample_observation_names(pg.load(level_id))[-1] == expected


def test_bandit_agent_with_an_earlier_state_name_loads(tmp_path):
    level, path = pg.load("classic/bandit"), tmp_path / "agent.json"
    save_agent(path, level, q=np.eye(len(level.actions))[1:2])
    path.write_text(json.dumps(json.loads(path.read_text()) | {"states": ["a day like any other"]}))
    assert load_policy(path, level).get_probabilities(0)[1] == 1
