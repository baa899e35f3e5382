import pytest

import playground as pg
from playground.controllers.model import ModelController, ModelTab
from playground.games.analysis.level_analysis import LevelAnalysis
from tests.controllers.host import FakeHost


def create_controller(level_id):
    level = pg.load(level_id)
    analysis = LevelAnalysis.from_level(level)
    return ModelController(FakeHost(), analysis, level.create_episode(seed=0), None)


def test_following_an_action_selects_its_most_probable_next_state():
    controller = create_controller("lake")
    controller.select_tab(1)
    row = controller.compute_matrix_row(0)
    assert row == pytest.approx({0: 0.1, 1: 0.1, 4: 0.8})
    controller.follow_outcome()
    assert controller.state == 4


def test_column_scrolling_stops_at_the_edges_of_the_matrix():
    controller = create_controller("lake")
    controller.select_tab(1)
    controller.scroll_columns(100)
    assert controller.column_offset == 15
    controller.scroll_columns(-100)
    assert controller.column_offset == 0


def test_an_illegal_action_is_deselected_outside_the_matrix_tabs():
    controller = create_controller("tictactoe")
    controller.follow_outcome()
    controller.select_tab(1)
    action_mask = controller.analysis.model.legal[controller.state]
    controller.move_action(int(action_mask.argmin()) - controller.action)
    assert not action_mask[controller.action]
    controller.select_tab(4)
    assert controller.tab is ModelTab.BELLMAN
    assert action_mask[controller.action]
