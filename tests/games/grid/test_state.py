import numpy as np
import pytest

from playground.games.grid.state import GridState, StateCodec
from playground.games.registry import build_level
from playground.mdp.model import Ending
from playground.render.overlay import Overlay

CODEC = StateCodec(cell_count=6, edible_count=2, exit_endings=[Ending.WIN, Ending.DRAW])


def test_scalar_and_vectorised_codecs_use_the_documented_indices():
    indices = np.arange(24)
    states = CODEC.decode_state(indices)
    assert CODEC.encode_state(states).tolist() == indices.tolist()
    expected = [CODEC.decode_state(index)[:2] for index in range(24)]
    assert list(zip(*states[:2], strict=True)) == expected
    assert CODEC.encode_state(GridState(agent_cell=5, eaten_mask=2)) == CODEC.indices[2, 5] == 17


def test_exit_states_follow_the_last_layer():
    assert (CODEC.encode_exit(Ending.DRAW), CODEC.decode_exit(24)) == (25, Ending.WIN)
    assert CODEC.is_on_map(23) and not CODEC.is_on_map(24)
    assert CODEC.join_layers(CODEC.split_layers(np.arange(26)), [24, 25]).tolist() == [*range(26)]


def test_info_matches_the_decoded_state():
    for index in range(24):
        cell, eaten_mask = CODEC.decode_state(index)[:2]
        expected = {"row": cell // 3, "column": cell % 3, "eaten": eaten_mask}
        assert CODEC.decode_info(index, width=3) == expected
    assert CODEC.decode_info(24, width=3) == {"row": -1, "column": -1, "eaten": 0}


def test_overlay_shows_the_layer_of_the_current_state():
    look = build_level({"game": "maze", "map": "SKDC"}, "test").look
    board = look.scene(5, overlay=Overlay(np.arange(8.0))).board
    assert board.get_overlay_state((0, 2)) == 6
    assert board.get_state_window(range(1), range(4)).tolist() == [[4, 5, 6, 7]]


@pytest.mark.parametrize(("state", "expected"), [(0, True), (5, False)])
def test_door_is_blocked_until_its_key_is_eaten_without_compiling_the_model(state, expected):
    world = build_level({"game": "maze", "map": "SKDC"}, "test").world
    assert world.is_blocked(state, 2) == expected
    assert "model" not in vars(world)
