"""Each position's optimal policy matches its description. Cells are numbered 0 to 8 by rows."""

import pytest
from pytest import approx

from tests.levels.solved_level import SolvedLevel


def test_finish_it_wins_instead_of_blocking():
    solved = SolvedLevel("tictactoe/finish-it")
    assert (solved.optimal_openings, solved.evaluation.steps, solved.win_probability) == ({6}, 1, 1)
    assert solved.solution.q[solved.start_state, 7] == 0


def test_going_second_has_nine_starts_and_a_lower_value():
    second = SolvedLevel("tictactoe/going-second")
    assert (second.model.start > 0).sum() == 9
    assert second.value == approx(874 / 945)
    assert SolvedLevel("tictactoe/random").value == approx(191 / 192)


def test_fork_has_one_optimal_move():
    solved = SolvedLevel("tictactoe/fork")
    assert (solved.optimal_openings, solved.evaluation.steps, solved.win_probability) == ({8}, 2, 1)


def test_every_opening_draws_against_perfect_play():
    solved = SolvedLevel("tictactoe/perfect")
    assert (solved.optimal_openings, solved.value) == (set(range(9)), 0)


def test_corner_opening_is_drawn_only_from_the_centre():
    solved = SolvedLevel("tictactoe/corner-opening")
    assert solved.solution.q[solved.start_state, 1:].tolist() == approx(
        [-1, -1, -1, 0, -1, -1, -1, -1]
    )


def test_two_corners_is_drawn_only_from_an_edge():
    solved = SolvedLevel("tictactoe/two-corners")
    assert (solved.optimal_openings, solved.value) == ({1, 3, 5, 7}, 0)
    assert solved.solution.q[solved.start_state, [2, 6]].tolist() == approx([-1, -1])


def test_long_shot_has_one_forced_win_in_three():
    solved = SolvedLevel("tictactoe/long-shot")
    assert (solved.optimal_openings, solved.evaluation.steps, solved.win_probability) == (
        {0},
        approx(3),
        approx(1),
    )


def test_trap_wins_only_against_a_stochastic_opponent():
    stochastic, perfect = (
        SolvedLevel("tictactoe/trap"),
        SolvedLevel("tictactoe/trap", opponent="perfect"),
    )
    assert stochastic.optimal_openings == {4}
    assert stochastic.win_probability > 0.7 and stochastic.evaluation.outcomes["loss"] == 0
    assert (perfect.optimal_openings, perfect.win_probability) == ({3, 4, 6, 8}, 0)


def test_must_win_does_not_block_when_a_draw_equals_a_loss():
    assert SolvedLevel("tictactoe/must-win").optimal_openings == {7}
    assert SolvedLevel("tictactoe/must-win", rewards={"draw": 0}).optimal_openings == {1}


def test_bluff_loses_to_perfect_play():
    perfect = SolvedLevel("tictactoe/bluff", opponent="perfect")
    assert SolvedLevel("tictactoe/bluff").optimal_openings == {2, 8}
    assert perfect.value == 0
    assert perfect.solution.q[perfect.start_state, [2, 8]].tolist() == approx([-1, -1])


@pytest.mark.parametrize(
    ("name", "best_action", "other_value", "step_count"),
    [
        ("crossroads", 16, 0, 3),
        ("double-threat", 4, -1, 2),
        ("quiet-move", 1, -1, 3),
        ("long-fuse", 3, 0, 5),
    ],
)
def test_puzzle_has_one_winning_move(name, best_action, other_value, step_count):
    solved = SolvedLevel(f"tictactoe/{name}")
    q = solved.solution.q[solved.start_state, solved.model.legal[solved.start_state]]
    assert solved.optimal_openings == {best_action}
    assert sorted(q) == approx([other_value] * (len(q) - 1) + [1])
    # The perfect opponent loses as late as it can, and discounting makes the agent win early.
    assert SolvedLevel(f"tictactoe/{name}", gamma=0.5).value == approx(0.5 ** (step_count - 1))


def test_hold_the_draw_has_three_moves_that_lose_seven_moves_later():
    solved = SolvedLevel("tictactoe/hold-the-draw", gamma=0.5)
    late_loss = -(0.5**6)
    assert solved.solution.q[solved.start_state, [0, 3, 4, 5, 6]].tolist() == approx(
        [late_loss, 0, late_loss, -1, late_loss]
    )


def test_one_more_column_is_won_by_some_openings_only():
    solved = SolvedLevel("tictactoe/one-more-column")
    assert solved.value == approx(1)
    assert 0 < len(solved.optimal_openings) < 12
