import pytest

import playground as pg
from playground.formats.recording import save_episode

CORRIDOR = {"map": "S..G", "slip": 0, "gamma": 0.5}


def test_the_value_and_the_optimum_are_those_of_the_start_state():
    report = pg.evaluate("lake", [0, 2, 2, 0], start_state=1, **CORRIDOR)
    assert (report.value, report.optimal_value, report.steps) == pytest.approx((0.5, 0.5, 2))
    assert report.is_optimal  # it never enters state 0, where it is wrong


def test_simulated_code_starts_there_too(cli, write):
    write("right.py", "def policy(state): return 'right'")
    options = ["--set", "map=S..G", "--slip", 0, "--gamma", 0.5, "--episodes", 5, "--json"]
    result = cli("evaluate", "lake", "--policy", "right.py", "--start-state", 2, *options).json
    assert (result["value"], result["steps"], result["start_state"]) == (1, 1, 2)


def test_a_state_that_the_usual_start_cannot_reach_is_allowed():
    report = pg.evaluate("lake", "optimal", start_state=3, **CORRIDOR | {"map": "SG.."})
    assert report.value == pytest.approx(0.5)


def test_the_original_level_keeps_its_start():
    level = pg.load("lake")
    assert level.with_start_state(6).create_episode(0).state == 6
    assert (level.create_episode(0).state, level.model.start[0]) == (0, 1)


@pytest.mark.parametrize("command", ["play", "watch", "evaluate"])
@pytest.mark.parametrize(
    ("level", "state", "message"),
    [
        ("lake/classic", 5, "is terminal"),
        ("lake/classic", 16, "from 0 to 15"),
        ("lake/classic", -1, "from 0 to 15"),
        ("maze/t-maze", 0, "does not exist"),
        ("classic/cartpole", 0, "no exact model"),
    ],
)
def test_an_impossible_start_is_refused(cli, command, level, state, message):
    policy = ["--policy", "random"] if command == "evaluate" else []
    result = cli(command, level, "--start-state", state, *policy)
    assert result.status == 2
    assert message in result.err


def test_a_pack_refuses_a_start_state(cli):
    assert "--start-state" in cli("evaluate", "lake/", "--policy", "random", "--start-state", 0).err


def test_a_recording_keeps_its_start(tmp_path):
    level = pg.load("lake")
    episode = pg.rollout(level.with_start_state(14), seed=0)
    save_episode(path := tmp_path / "episode.json", level, episode)
    assert pg.load_episode(path).episode.history == episode.history
    assert episode.history[0].state == 14
