"""What runs after Ctrl+C, or while it cannot be delivered, is short and gives the same results."""

import pytest

import playground as pg


@pytest.mark.parametrize("is_swapped", [False, True])
def test_boards_described_in_bulk_match_single_ones(is_swapped):
    level, states = pg.load("tictactoe"), range(0, 3**9, 37)
    look = (level.swap_sides() if is_swapped else level).look
    assert look.describe_states(states) == list(map(look.describe, states))
