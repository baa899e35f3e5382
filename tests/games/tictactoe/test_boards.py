"""Boards other than 3x3: their rules, positions, models and observations."""

from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import playground as pg
from playground import limits
from playground.agents.policies.opponents import apply_opponent
from playground.games.tictactoe import playout, states
from playground.games.tictactoe.enumeration import PositionGraph, is_far_past_limit
from playground.games.tictactoe.minimax import compute_minimax
from playground.games.tictactoe.rules import Position, Rules
from playground.games.tictactoe.states import GraphSpace
from playground.mdp.jit import to_memoryviews
from playground.mdp.model import Ending
from playground.mdp.policy import RandomPolicy
from tests.games.tictactoe.reference import ReferenceBoard, draw_rules, parse_board, to_keys

SMALL_FOUR = to_keys(Rules(4, 4, 4, True))


@settings(max_examples=40)
@given(draw_rules(), st.integers(0, 10**6))
def test_bitboards_and_playout_board_agree_with_the_reference(rules, seed):
    rng, reference, position = Random(seed), ReferenceBoard(rules), Position()
    board, player = to_memoryviews(playout.build_board(rules, position, 0)), 0
    while actions := reference.list_actions():
        assert rules.list_legal_actions(position) == actions
        action, mark = rng.choice(actions), reference.mark
        move = list(board.open_cells).index(rules.find_target_cell(position, action))
        reference.play_action(action)
        position = rules.apply_action(position, action)
        expected = Ending.NONE if reference.list_actions() else Ending.DRAW
        expected = Ending.WIN if reference.winner else expected
        results = {
            Ending.NONE: playout.ONGOING,
            Ending.WIN: playout.WON,
            Ending.DRAW: playout.DRAWN,
        }
        assert rules.format_board(position, mark) == reference.text
        assert rules.get_ending(position) == expected
        assert playout.play_move(board, move, player) == results[expected]
        position, player = position.swap_players(), 1 - player
        if rng.random() < 0.1:  # a search can start from any position
            board, player = to_memoryviews(playout.build_board(rules, position, 0)), 0


@settings(max_examples=25)
@given(draw_rules(max_side=7), st.integers(0, 10**6), st.sampled_from(["random", "perfect"]))
def test_model_of_a_late_position_agrees_with_the_reference(rules, seed, opponent):
    rng, reference = Random(seed), ReferenceBoard(rules)
    while reference.text.count(".") > 6:
        winning_actions = rules.list_winning_actions(reference.position)
        if not (actions := [a for a in reference.list_actions() if a not in winning_actions]):
            return
        reference.play_action(rng.choice(actions))
    side = reference.mark
    level = pg.load(
        "tictactoe", **to_keys(rules), board=reference.text, side=side, opponent=opponent
    )
    state = int(level.model.start.argmax())
    while actions := reference.list_actions():
        assert np.flatnonzero(level.model.legal[state]).tolist() == actions
        reference.play_action(action := rng.choice(actions))
        outcomes = level.model.list_outcomes(state, action)
        outcome, replies = rng.choice(outcomes), reference.list_actions()
        assert sum(outcome.probability for outcome in outcomes) == approx(1)
        if replies:
            assert opponent == "perfect" or [outcome.event for outcome in outcomes] == replies
            reference.play_action(outcome.event)
        state = outcome.next_state
        assert level.look.describe(state) == reference.text
        assert outcome.reward == {None: 0, side: 1}.get(reference.winner, -1)
        assert bool(outcome.ending) == (not reference.list_actions())


@pytest.mark.parametrize(
    ("rules", "position_count", "value"),
    [
        (Rules(3, 3, 3), 5_478, 0),
        (Rules(3, 4, 3), 111_973, 1),
        (Rules(4, 4, 4, True), 161_029, 0),
        pytest.param(Rules(4, 4, 3), 6_036_001, 1, marks=pytest.mark.slow),
        pytest.param(Rules(4, 5, 4, True), 3_945_711, 0, marks=pytest.mark.slow),
    ],
)
def test_position_count_and_game_value(rules, position_count, value):
    space = GraphSpace(PositionGraph(rules, Position(), max_position_count=10**7), player=0)
    scores, _ = compute_minimax(space)
    assert (space.state_count, np.sign(scores[0])) == (position_count, value)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        pytest.param({"columns": 4}, 1, marks=pytest.mark.slow),
        pytest.param({"columns": 4, "side": "O"}, 0.979687, marks=pytest.mark.slow),
        (SMALL_FOUR, 0.946955),
        (SMALL_FOUR | {"opponent": "perfect"}, 0),
        pytest.param(SMALL_FOUR | {"columns": 5, "opponent": "perfect"}, 0, marks=pytest.mark.slow),
    ],
)
def test_optimal_value(keys, expected):
    assert pg.solve("tictactoe", **keys).start_value == approx(expected, abs=1e-6)


def test_board_with_more_than_32_empty_cells_is_enumerated():
    graph = PositionGraph(Rules(15, 15, 1), Position(), max_position_count=1000)
    assert [graph.get_position(1 + cell) for cell in range(225)] == [(2**i, 0) for i in range(225)]


def test_state_numbers_are_stable():
    level = pg.load("tictactoe", columns=4)
    boards = [level.look.describe(state) for state in (0, 1, 12, 13, 144)]
    assert boards == [
        "..../..../....", "X.../..../....", "..../..../...X", "OX../..../....", "..../..../..XO",
    ]  # fmt: skip


@pytest.mark.parametrize("name", ["connect-four", "gomoku", "gomoku-15"])
def test_large_board_is_known_to_have_no_model_without_enumeration(name, monkeypatch):
    monkeypatch.setattr(PositionGraph, "__init__", lambda *_: pytest.fail("it enumerated"))
    level = pg.load(f"tictactoe/{name}", opponent="random")
    assert level.world.is_model_ready and level.world.model is None and not level.world.is_tabular
    with pytest.raises(pg.InputError, match="4,194,304 states"):
        pg.solve(level)
    for opponent in ("perfect", 0.5):
        with pytest.raises(pg.InputError, match="Use mcts"):
            pg.load(level, opponent=opponent)


def test_largest_board_that_fits_is_not_refused_by_the_estimate():
    assert not is_far_past_limit(Rules(4, 5, 4, True), Position())


def test_enumeration_that_passes_the_limit_leaves_a_simulated_level(monkeypatch):
    monkeypatch.setattr(limits, "STATES", 100_000)
    monkeypatch.setattr(states, "_graphs", {})
    keys = SMALL_FOUR
    level, perfect = pg.load("tictactoe", **keys), pg.load("tictactoe", **keys, opponent="perfect")
    assert level.world.model is None and pg.rollout(level, "random", 0).terminated
    with pytest.raises(pg.InputError, match="Use mcts"):
        pg.solve(perfect)


@pytest.mark.parametrize("side", "XO")
def test_simulated_level_has_the_same_seeded_episodes(side):
    level = pg.load("tictactoe", **SMALL_FOUR, side=side)
    assert not level.world.is_model_ready

    def list_boards(level, seed):
        episode = level.create_episode(seed).run_policy(RandomPolicy(level.world))
        return [(level.look.describe(step.next_state), step.reward) for step in episode.history]

    simulated = level.build_simulated_level()
    assert simulated.world.model is None
    assert all(list_boards(simulated, seed) == list_boards(level, seed) for seed in range(30))


@pytest.mark.parametrize(
    "keys", [{"observation": "planes"}, to_keys(Rules(6, 7, 4, True)), to_keys(Rules(9, 15, 5))]
)
def test_planes_hold_the_marks_of_the_agent_and_of_the_opponent(keys):
    env = pg.make("tictactoe", side="O", **keys)
    _, info = env.reset(seed=0)
    planes, *_, info = env.step(int(info["action_mask"].argmax()))
    cells = np.array([list(row) for row in info["board"].split("/")])
    assert planes.dtype == np.float32 and planes in env.observation_space
    assert planes.tolist() == [(cells == "O").tolist(), (cells == "X").tolist()]
    assert planes.sum(axis=(1, 2)).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"rows": 16}, "from 1 to 15"),
        ({"line_length": 4}, "no such line fits"),
        ({"board": "..../..../...."}, "3 rows of 4 cells"),
        ({"rows": 4, "board": "..../..../...."}, "rows is 4 and columns is 3"),
        ({"columns": 4, "board": "..../..?./...."}, "not 3 rows of 4 cells"),
        ({"gravity": True, "board": ".../X../.O."}, "column 0 has an empty cell below"),
        ({"gravity": True, "board": ".../X../O.."}, "no order of alternating moves"),
        ({"columns": 4, "board": ".XXX/OO../...O"}, "already over"),
        ({"columns": 4, "board": "XX../..../...."}, "not X's move"),
        ({"rows": 9, "columns": 9, "observation": "index"}, "planes"),
        ({"opponent": "mcts:0"}, "number of simulations"),
    ],
)
def test_invalid_keys_are_refused_with_the_reason(keys, cause):
    with pytest.raises(pg.InputError, match=cause):
        pg.load("tictactoe", **keys)


def take_first_free_column(planes):
    return int(np.flatnonzero(planes[:, 0].sum(axis=0) == 0)[0])


def test_code_plays_either_side_of_a_board_with_no_model():
    level = apply_opponent(pg.load("tictactoe/connect-four"), take_first_free_column)
    episode = pg.rollout(level, take_first_free_column, 0)
    # Three columns fill with alternating discs, and X then completes the bottom row.
    assert episode.result == "win"
    assert episode.state == parse_board("OOO..../XXX..../" * 2 + "OOO..../XXXX...", "X")


def test_table_plays_either_side_of_a_numbered_board():
    keys = to_keys(Rules(3, 3, 3, True))
    as_o = pg.solve("tictactoe", **keys, side="O", opponent=0.1).q
    value = pg.solve("tictactoe", **keys, opponent="perfect").start_value
    report = pg.evaluate("tictactoe", "random", **keys, opponent=as_o)
    assert value == 0 and report.value < pg.evaluate("tictactoe", "random", **keys).value - 0.5


def test_table_keyed_by_boards_is_read():
    level = pg.load("tictactoe/double-threat")
    states = np.flatnonzero(level.model.active_mask).tolist()
    boards, actions = level.look.describe_states(states), pg.solve(level).policy[states].tolist()
    assert boards == [level.world.get_info(state)["board"] for state in states]
    assert pg.evaluate(level, dict(zip(boards, actions, strict=True))).value == approx(1)
    with pytest.raises(pg.InputError, match="is no state"):
        pg.evaluate(level, {boards[0].replace("O", "."): 4})


def test_table_is_refused_where_there_are_no_state_numbers():
    with pytest.raises(pg.InputError, match="cannot have a table"):
        pg.evaluate("tictactoe/connect-four", np.zeros((10, 7)))
    with pytest.raises(pg.InputError, match="Use --learner ppo"):
        pg.train("tictactoe/connect-four", learner="q-learning")
