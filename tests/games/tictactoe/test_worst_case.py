"""The worst-case value, against a recursive minimax over boards as text."""

from copy import deepcopy
from random import Random

import numpy as np
import pytest

import playground as pg
from playground.agents.policies.loader import load_policy
from playground.agents.policies.worst_case import apply_worst_case_opponent
from playground.errors import InputError
from playground.mdp.policy import RandomPolicy
from tests.games.tictactoe.reference import ReferenceBoard

REWARDS = {"win": 2.0, "loss": -3.0, "draw": 0.25}
SMALL_BOARD = {"rows": 2, "columns": 4, "line_length": 3, "gravity": True}


def weigh_actions(board_text, actions, action_count):
    """An arbitrary stochastic policy, which never takes some of the legal actions."""
    rng = Random(board_text)
    weights = [rng.choice([0, 0, 1, 5]) * (action in actions) for action in range(action_count)]
    weights[rng.choice(actions)] += 1
    return [weight / sum(weights) for weight in weights]


def act_arbitrarily(state, info):
    mask = info["action_mask"]
    return weigh_actions(info["board"], np.flatnonzero(mask).tolist(), len(mask))


def compute_reference_value(rules, side, gamma, opening=()):
    values = {}

    def play_action(board, action):
        board = deepcopy(board, {id(rules): rules})
        board.play_action(action)
        return board

    def search(board, discount):
        """`discount` applies to the agent's next step."""
        if not (actions := board.list_actions()):
            return REWARDS["win" if board.winner == side else "loss" if board.winner else "draw"]
        if board.text not in values:
            if board.mark == side:
                weights = weigh_actions(board.text, actions, rules.action_count)
                terms = (
                    w * search(play_action(board, a), gamma) for a, w in enumerate(weights) if w
                )
                values[board.text] = discount * sum(terms)
            else:
                values[board.text] = min(search(play_action(board, a), discount) for a in actions)
        return values[board.text]

    board = ReferenceBoard(rules)
    for action in opening:
        board.play_action(action)
    return search(board, 1.0)


@pytest.mark.parametrize(
    ("keys", "opening"),
    [
        ({**SMALL_BOARD, "side": "X"}, ()),
        ({**SMALL_BOARD, "side": "O", "opponent": "perfect"}, ()),
        ({"side": "O", "board": "X../.O./..X", "opponent": "perfect"}, (0, 4, 8)),
        ({"side": "X", "board": "XO./.O./.X."}, (0, 4, 7, 1)),
    ],
)
@pytest.mark.parametrize("gamma", [pytest.param(1, marks=pytest.mark.slow), 0.7])
def test_stochastic_policy_matches_reference_minimax(keys, opening, gamma):
    level = pg.load("tictactoe", **keys, gamma=gamma, rewards=REWARDS)
    expected = compute_reference_value(level.world.rules, keys["side"], gamma, opening)
    report = pg.evaluate(level, act_arbitrarily, exact=True)
    assert report.worst_case_value == pytest.approx(expected)
    assert report.as_json()["worst_case_value"] == report.worst_case_value

    policy = load_policy(act_arbitrarily, level.with_opponent(RandomPolicy), exact=True)
    attacked = apply_worst_case_opponent(level, policy)
    assert pg.evaluate(attacked, policy).value == pytest.approx(expected)


def test_perfect_play_is_safe_and_first_free_cell_loses():
    assert pg.evaluate("tictactoe", "optimal", opponent="perfect").worst_case_value == 0
    report = pg.evaluate("tictactoe", lambda state, info: info["action_mask"].argmax(), exact=True)
    assert report.worst_case_value == -1
    assert "Worst case   -1.0000" in str(report)


def test_start_state_sets_the_root():
    two_in_a_row = 1 + 3 + 2 * 27 + 2 * 81  # XX./OO./...
    assert pg.evaluate("tictactoe", "optimal", start_state=two_in_a_row).worst_case_value == 1


def test_estimates_and_one_player_games_have_no_worst_case():
    assert pg.evaluate("tictactoe", act_arbitrarily, episodes=5).worst_case_value is None
    assert pg.evaluate("lake", "random").worst_case_value is None


def test_code_may_fail_in_states_that_the_opponent_never_reaches():
    def act_unless_winning(state, info):
        assert info["board"] not in ("XX./OO./...", "XOO/.X./...", "X../XOO/...")
        return info["action_mask"] / info["action_mask"].sum()

    keys = {"board": "X../.O./...", "opponent": "perfect"}
    report = pg.evaluate(pg.load("tictactoe", **keys), act_unless_winning, exact=True)
    assert "fails in 2 states" in report.notes[0]


def test_worst_case_opponent_is_refused_outside_watch():
    with pytest.raises(InputError, match="worst_case_value"):
        pg.evaluate("tictactoe", "random", opponent="worst-case")
