"""Monte Carlo tree search, as an algorithm, a policy and an opponent."""

import json
import time
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.agents.policies.loader import load_policy
from playground.games.tictactoe import searcher
from playground.games.tictactoe.rules import Position, Rules
from playground.games.tictactoe.searcher import Searcher
from playground.mdp.policy import Pending
from tests.games.tictactoe.reference import ReferenceBoard, draw_rules, parse_board

CONNECT_FOUR = Rules(6, 7, 4, True)


def list_winning_actions(reference, mark):
    winning_actions = []
    for action in reference.list_actions():
        board = ReferenceBoard(reference.rules)
        board.cells, board.mark = [row.copy() for row in reference.cells], mark
        board.play_action(action)
        winning_actions += [action] if board.winner else []
    return winning_actions


@settings(max_examples=12)
@given(draw_rules(max_side=5), st.integers(0, 10**6))
def test_one_simulation_takes_a_win_and_blocks_a_loss(rules, seed):
    rng, reference = Random(seed), ReferenceBoard(rules)
    while actions := reference.list_actions():
        wins = list_winning_actions(reference, reference.mark)
        blocks = list_winning_actions(reference, "XO"[reference.mark == "X"])
        action = Searcher(rules, reference.position, 1, seed).run_simulations().select_action()
        assert action in (wins or blocks or actions)
        reference.play_action(rng.choice(actions))


def test_python_and_compiled_searches_are_equal_however_they_are_sliced(monkeypatch):
    monkeypatch.setattr(searcher, "_UNCOMPILED_CELL_BUDGET", 0)
    compiled = Searcher(CONNECT_FOUR, Position(), 300, 7).run_simulations().build_report()
    other_seed = Searcher(CONNECT_FOUR, Position(), 300, 8).run_simulations().build_report()
    monkeypatch.setattr(searcher, "_UNCOMPILED_CELL_BUDGET", float("inf"))
    sliced = Searcher(CONNECT_FOUR, Position(), 300, 7)
    while sliced.remaining_count:
        sliced.run_simulations(17)
    assert sliced.build_report() == compiled != other_seed
    assert sum(estimate.visit_count for estimate in compiled.estimates.values()) == 300


def test_first_visits_estimate_the_value_of_random_play():
    # Random play from a corner, an edge and the centre is worth 12/35, 1/5 and 1/2 to X.
    reports = [
        Searcher(Rules(), Position(), 9, s).run_simulations().build_report() for s in range(1500)
    ]
    means = [sum(report.estimates[cell].value for report in reports) / 1500 for cell in (0, 1, 4)]
    assert means == pytest.approx([12 / 35, 1 / 5, 1 / 2], abs=0.07)


@pytest.mark.parametrize("name", ["crossroads", "double-threat", "quiet-move", "long-fuse"])
def test_search_finds_the_solvers_move_in_each_puzzle(name):
    level = pg.load(f"tictactoe/{name}")
    state = int(level.model.start.argmax())
    report = load_policy("mcts:50000", level).search_state(state)
    assert pg.solve(level).best[state, report.best_action]
    assert report.estimates[report.best_action].value > 0.9


def test_full_tree_stops_growing_and_the_search_continues(monkeypatch):
    monkeypatch.setattr(searcher, "MAX_NODE_COUNT", 40)
    report = Searcher(CONNECT_FOUR, Position(), 3000, 0).run_simulations().build_report()
    assert (report.simulation_count, report.best_action) == (3000, 3)


def test_large_board_is_searched_beside_the_marks_only():
    board = "X......../........./........./........./........O/" + "........./" * 4
    actions = searcher.list_candidate_actions(Rules(9, 9, 5), parse_board(board, "X"))
    assert actions == [1, 9, 10, 34, 35, 43, 52, 53]


def test_search_never_loses_to_perfect_tic_tac_toe():
    report = pg.evaluate("tictactoe/perfect", "mcts:3000", side="O", episodes=30, seed=0)
    assert report.outcomes["draw"] == 1


def test_more_simulations_win_connect_four():
    level = "tictactoe/connect-four"
    report = pg.evaluate(level, "mcts:2000", opponent="mcts:20", side="O", episodes=10, seed=0)
    assert report.opponent == "mcts:20" and report.outcomes["win"] >= 0.9


def test_seed_determines_the_game():
    def list_moves(seed):
        episode = pg.rollout("tictactoe/connect-four", "mcts:30", seed)
        return [(step.action, step.event) for step in episode.history]

    assert list_moves(1) == list_moves(1) != list_moves(2)


def test_background_search_is_pending_and_then_plays_the_same_move():
    level = pg.load("tictactoe/connect-four")
    background = load_policy("mcts:200", level, isolated=True)
    background.min_duration = 3600
    with pytest.raises(Pending):
        background.get_probabilities(Position())
    background.cancel_search()
    background.min_duration = 0
    while not ((report := background.poll_search(Position())) and report.is_complete):
        time.sleep(0.001)
    assert report == load_policy("mcts:200", level).search_state(Position())
    assert background.get_probabilities(Position())[report.best_action] == 1


@pytest.mark.parametrize(
    ("level", "name", "cause"),
    [("lake", "mcts", "not a board game"), ("tictactoe", "mcts:-5", "number of simulations")],
)
def test_invalid_search_policy_is_refused(level, name, cause):
    with pytest.raises(pg.InputError, match=cause):
        pg.evaluate(level, name)


@pytest.mark.parametrize("id", ["tictactoe/connect-four", "tictactoe"])
def test_recording_holds_the_replies_of_a_search(id, tmp_path):
    level, path = pg.load(id, side="O", opponent="mcts:20"), tmp_path / "game.json"
    episode = pg.rollout(level, "random", 3)
    pg.save_episode(path, level, episode)
    assert pg.load_episode(path).episode.history == episode.history
    record = json.loads(path.read_text())
    path.write_text(json.dumps(record | {"replies": record["replies"][:1]}))
    with pytest.raises(pg.InputError, match="damaged"):
        pg.load_episode(path)
