from functools import cache

import numpy as np
import pytest

import playground as pg
from playground.games.tictactoe import ternary
from playground.mdp.model import Ending
from playground.mdp.policy import HumanPolicy, Pending


@cache
def count_games(state):
    """`state` is as the player to move sees it."""
    if ternary.STATE_ENDINGS[state]:
        return 1
    free = np.flatnonzero(ternary.FREE_CELL_MASK[state])
    return sum(count_games(int(ternary.SWAPPED_STATES[state + 3**cell])) for cell in free)


def test_game_and_position_counts_match_published_values():
    assert count_games(0) == 255_168
    assert count_games.cache_info().currsize == 5_478


def test_state_encodes_marks_from_agent_perspective():
    as_x = pg.load("tictactoe", board="XO./.../...").create_episode(0)
    as_o = pg.load("tictactoe", board="XO./X../...", side="O").create_episode(0)
    assert (as_x.state, as_o.state) == (1 + 2 * 3, 2 + 1 * 3 + 2 * 27)


def get_reply_probabilities(level, action):
    outcomes = level.model.list_outcomes(level.create_episode(0).state, action)
    return {outcome.event: outcome.probability for outcome in outcomes}


def test_perfect_opponent_prefers_earliest_win():
    # O could also win later by blocking at 2, which makes a fork.
    assert get_reply_probabilities(pg.load("tictactoe/perfect", board="X../OO./X.."), 1) == {5: 1}


def test_perfect_opponent_delays_a_loss():
    # An edge beside X's corner loses by force, but failing to block would lose at once.
    assert get_reply_probabilities(pg.load("tictactoe/perfect", board="XO./.../..."), 4) == {8: 1}


def test_mixed_opponent_moves_randomly_with_given_probability():
    mixed = get_reply_probabilities(pg.load("tictactoe", opponent="1/2"), 0)
    assert mixed == pytest.approx({cell: 1 / 16 + (cell == 4) / 2 for cell in range(1, 9)})


def test_side_o_starts_after_opponent_opening():
    model = pg.load("tictactoe", side="O").model
    assert np.flatnonzero(model.start).tolist() == [2 * 3**cell for cell in range(9)]


def test_win_terminates_step_before_reply():
    step = (
        pg.load("tictactoe", board="XX./OO./...", rewards={"win": 5})
        .create_episode(0)
        .step_action(2)
    )
    assert (step.reward, step.ending, step.next_state - step.state) == (5, Ending.WIN, 9)


@pytest.mark.parametrize(
    ("position", "cause"),
    [("XXX/OO./...", "already over"), ("X../.../...", "not X's move"), ("XO", "three rows")],
)
def test_impossible_position_is_rejected(position, cause):
    with pytest.raises(pg.InputError, match=cause):
        pg.load("tictactoe", board=position)


class RecordingOpponent(HumanPolicy):
    def __init__(self, world):
        super().__init__(world)
        self.seeds, self.steps = [], []

    def start_episode(self, seed):
        self.seeds.append(seed)

    def observe_step(self, step):
        self.steps.append((step.state, step.action, step.next_state))


def test_retries_after_pending_notify_live_opponent_once():
    level = pg.load("tictactoe", side="O").with_opponent(RecordingOpponent)
    for _ in range(2):
        with pytest.raises(Pending):
            level.create_episode(0)
    level.opponent.pending_action = 0
    episode = level.create_episode(0)
    for _ in range(2):
        with pytest.raises(Pending):
            episode.step_action(1)
    assert (len(level.opponent.seeds), level.opponent.steps) == (1, [(0, 0, 1 + 2 * 3)])


def test_live_opponent_observes_correct_steps_when_branches_interleave():
    level = pg.load("tictactoe").with_opponent(RecordingOpponent)
    world, opponent = level.world, level.opponent

    def play_moves(state, action, reply):
        opponent.pending_action = reply
        return world.step(state, action, lambda: 0.5).next_state

    first_branch, _ = play_moves(0, 0, 1), play_moves(0, 4, 8)
    play_moves(first_branch, 2, 3)
    assert first_branch == 1 + 2 * 3
    assert opponent.steps == [(2, 1, 2 + 3 + 2 * 9)]
