"""Combinations of features that need more than a cell of the table."""

import pytest

import playground as pg
from playground.agents.match import Match
from playground.agents.player_config import PlayerConfig
from playground.cli.commands import predict as predict_command
from playground.games.grid import world as grid_world
from playground.tui import app as app_module
from playground.tui.preparation import PreparationScreen
from tests.cross.kinds import FILE_DIRECTORY


@pytest.mark.parametrize("side", ["X", "O"])
@pytest.mark.parametrize("name", ["tictactoe/connect-four", "tictactoe/random"])
def test_retry_repeats_the_replies_of_a_background_search(name, side):
    level = pg.load(name, opponent="mcts:5", side=side)
    episode = pg.rollout(level, "random", seed=1)
    match = Match(pg.load(level), PlayerConfig(), 1, lambda: None)
    try:
        match.retry_episode(episode, 1)
        assert match.primary_session.episode.history == episode.history[:1]
    finally:
        match.close()


def test_compare_tabulates_the_code_of_an_opponent():
    keys = {"columns": 4, "rows": 2, "gravity": True}
    options = {"opponent": FILE_DIRECTORY / "first_legal.py", "exact": True}
    values = pg.evaluate("tictactoe", "optimal", **options, **keys).values
    assert pg.compare("tictactoe", values, **options, **keys).matches


def test_prediction_of_the_random_policy_resumes_without_a_model(cli, tmp_path):
    arguments, path = ("predict", "cartpole", "--episodes", 2, "--json"), tmp_path / "values.npz"
    assert cli(*arguments, "--out", path).status == 0
    assert cli(*arguments, "--from", path).json["policy"] == "random"


def test_search_is_never_told_to_be_exact(cli):
    board = "tictactoe", "--set", "rows=1", "--set", "line_length=2"
    arguments = "evaluate", *board, "--policy", "mcts:2", "--episodes", 2
    assert "--exact" not in cli(*arguments).out
    assert "does not apply to mcts:2" in cli(*arguments, "--exact").err


def test_prediction_screen_does_not_wait_for_the_model(cli, monkeypatch):
    screens = []
    monkeypatch.setattr(grid_world, "MAX_IMMEDIATE_MOVE_COUNT", 0)
    monkeypatch.setattr(predict_command, "has_terminal", lambda: True)
    monkeypatch.setattr(app_module, "run_screen", lambda screen, _: screens.append(screen))
    assert cli("predict", FILE_DIRECTORY / "cat-and-box.toml").status == 0
    assert isinstance(screens[0], PreparationScreen)


def test_replay_screen_does_not_wait_for_the_model(cli, monkeypatch, tmp_path):
    level, screens = pg.load(FILE_DIRECTORY / "cat-and-box.toml"), []
    pg.save_episode(tmp_path / "e.json", level, pg.rollout(level, "random", seed=0))
    monkeypatch.setattr(grid_world, "MAX_IMMEDIATE_MOVE_COUNT", 0)
    monkeypatch.setattr(app_module, "has_terminal", lambda: True)
    monkeypatch.setattr(app_module, "run_screen", lambda screen, _: screens.append(screen))
    assert cli("replay", tmp_path / "e.json").status == 0
    assert not screens[0]._level.world.is_model_ready


@pytest.mark.parametrize(
    ("option", "expected"),
    [("--runs", "runs is"), ("--initial-value", "initial_value is"), ("--lambda", "--lambda")],
)
def test_invalid_option_of_predict_is_not_reported_as_a_param(cli, option, expected):
    assert cli("predict", "lake", option, "x").err.startswith(expected)
