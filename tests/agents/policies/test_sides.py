"""A Tic-Tac-Toe table on the side that it was trained on, and on the other."""

import pytest

import playground as pg
from playground.agents.policies.opponents import apply_opponent


@pytest.fixture(scope="module")
def agent_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("agents") / "x.npz"
    pg.train("tictactoe/random", steps=300, seed=1).save(path)
    return path


def test_an_opponent_on_its_trained_side_has_no_side_note(agent_path):
    notes = apply_opponent(pg.load("tictactoe/going-second"), agent_path).opponent.notes
    assert not any("side" in note or "trained as" in note for note in notes)


def test_an_agent_on_the_other_side_counts_its_untrained_states(agent_path):
    opponent = apply_opponent(pg.load("tictactoe/random"), agent_path).opponent
    # O moves in 2,097 positions, and each has at least two free cells.
    expected = "It was trained as X, and plays O here: 2,097 of 2,097 states are untrained."
    assert expected in opponent.notes
    assert expected in pg.evaluate("tictactoe/going-second", agent_path).notes


def test_evaluate_prints_the_note_of_the_opponent(agent_path, cli):
    result = cli("evaluate", "tictactoe/random", "--policy", "random", "--opponent", agent_path)
    assert "It was trained as X" in result.out
