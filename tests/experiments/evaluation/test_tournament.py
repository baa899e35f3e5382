"""`evaluate --tournament`."""

import numpy as np
import pytest

import playground as pg
from playground.errors import InputError
from playground.experiments.evaluation.worker import EvaluationSettings
from playground.experiments.tournament.matches import MatchResult
from playground.experiments.tournament.results import Score
from playground.experiments.tournament.runner import run_tournament

FIRST_FREE_CELL = np.tile(np.arange(9.0, 0, -1), (3**9, 1))


def test_tables_play_exactly():
    policies = {"a": "random", "b": "random", "first": FIRST_FREE_CELL, "minimax": "optimal"}
    tournament = pg.evaluate("tictactoe", policies, tournament=True)
    # The known probabilities of a game between two random players.
    assert tournament.get_matches("a", "b")["X"][:3] == pytest.approx(
        (737 / 1260, 8 / 63, 121 / 420)
    )
    assert tournament.get_score("a", "b") == pytest.approx((0.5, 0.5, 0.5, True))
    assert [match.loss for match in tournament.get_matches("minimax", "first").values()] == [0, 0]
    assert [standing.rank for standing in tournament.standings] == [1, 2, 3, 3]
    assert "All scores are exact." in str(tournament)


@pytest.mark.parametrize(
    "keys",
    [{"side": "O"}, {"board": "X../.../...", "side": "O"}, {"gravity": True, "opponent": "mcts"}],
)
def test_exact_match_agrees_with_evaluate_on_either_side(keys):
    tournament = pg.evaluate(pg.load("tictactoe", **keys), ["random", "perfect"], tournament=True)
    outcomes = pg.evaluate("tictactoe", "random", **keys | {"opponent": "perfect"}).outcomes
    match = tournament.get_matches("random", "perfect")[keys.get("side", "X")]
    assert match[:3] == pytest.approx([outcomes[name] for name in ("win", "draw", "loss")])


def test_simulated_code_agrees_with_its_table():
    def take_first_free_cell(state, info):
        cells = info["board"]
        assert info["side"] == ("X" if cells.count("X") == cells.count("O") else "O")
        return info["action_mask"].argmax()

    policies = [take_first_free_cell, FIRST_FREE_CELL, "random"]
    tournament = pg.evaluate("tictactoe", policies, tournament=True, episodes=150, seed=0)
    estimate = tournament.get_score("take_first_free_cell", "random")
    assert estimate.low < tournament.get_score("table", "random").score < estimate.high
    assert tournament.get_matches("take_first_free_cell", "table")["X"].win == 1


def test_intervals_cover_the_true_score():
    rng, covered_count = np.random.default_rng(0), 0
    for win_probability in np.linspace(0, 0.9, 400):
        probabilities = win_probability, 0.1, 0.9 - win_probability
        scores = rng.choice([1, 0.5, 0], 50, p=np.clip(probabilities, 0, 1))
        match = MatchResult(*(np.mean(scores == score) for score in (1, 0.5, 0)), scores)
        interval = Score.from_matches([match, match])  # fully correlated, as common seeds can be
        covered_count += interval.low <= win_probability + 0.05 <= interval.high
    assert 0.93 < covered_count / 400 < 0.99


def test_command_repeats_from_a_seed_without_a_model(cli):
    arguments = "evaluate", "tictactoe/connect-four", "--tournament", "--episodes", 4, "--seed", 3
    arguments += "--policy", "random", "--policy", "mcts:30", "--policy", "optimal"
    result = cli(*arguments, "--json")
    assert result[0] == 2 and result.json == cli(*arguments, "--json").json
    winner, _, failed = result.json["standings"]
    assert winner["policy"] == "mcts:30" and winner["low"] < winner["score"]
    assert "needs an exact model" in failed["error"]
    assert sum(pairing["score"] for pairing in result.json["pairings"]) == 1
    assert "95% interval, from 4 games a side (seed 3)" in cli(*arguments)[1]


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("os._exit(3)", "exit status 3"),
        pytest.param("time.sleep(600)", "returned no action", marks=pytest.mark.slow),
        pytest.param("return 99", "99", marks=pytest.mark.slow),
    ],
)
def test_failing_policy_costs_only_its_own_games(cli, write, failure, message):
    source = f"""
        import os, time
        def policy(state, info):
            if info["side"] == "X":
                {failure}
            return info["action_mask"].argmax()
        """
    write("entries/bad.py", source)
    arguments = "evaluate", "tictactoe", "--tournament", "--json", "--seed", 0, "--episodes", 5
    arguments += "--timeout", 3, "--policy", "random", "--policy", "mcts:5"
    expected, result = cli(*arguments).json, cli(*arguments, "--policy", "entries")
    *standings, failed = result.json["standings"]
    assert (standings, result.json["pairings"]) == (expected["standings"], expected["pairings"])
    assert result[0] == 2 and message in failed["error"]


def test_interruption_keeps_the_completed_matches():
    def interrupt(fraction):
        if fraction > 0.3:
            raise KeyboardInterrupt

    specs, settings = dict.fromkeys("abc", "random"), EvaluationSettings(0, None, None, {})
    tournament = run_tournament(pg.load("tictactoe"), specs, settings, interrupt)
    assert list(tournament.matches) == [(0, 1), (0, 2)] and "Stopped early" in str(tournament)


@pytest.mark.parametrize(
    ("level", "keywords", "message"),
    [
        ("lake", {}, "--tournament needs a game for two players"),
        ("tictactoe/", {}, "not for a pack"),
        ("tictactoe", {"opponent": "perfect"}, "--opponent is not used"),
        ("tictactoe", {"start_state": 0}, "--start-state is not used"),
        ("tictactoe", {"policy": ["random", "random"]}, "at least two"),
        ("tictactoe", {"policy": [f"mcts:{n}" for n in range(1, 52)]}, "50"),
    ],
)
def test_refusals_name_their_cause(level, keywords, message):
    with pytest.raises(InputError, match=message):
        pg.evaluate(level, **{"policy": ["random", "optimal"], **keywords}, tournament=True)
