"""Connect Four and Gomoku on the play screen, and boards in the editor."""

import threading

import numpy as np
import pytest

import playground as pg
from playground.agents.player_config import PlayerConfig
from playground.controllers.play import search
from playground.errors import InputError
from playground.games.editing.draft import Draft
from playground.games.tictactoe.look import create_scene
from playground.games.tictactoe.rules import Rules
from playground.games.tictactoe.side import Side
from playground.render.disc_pixels import FRAME, render_frame
from playground.render.scene import View
from playground.tui.app import PlaygroundApp
from playground.tui.play.screen import PlayScreen
from tests.screens import get_screen_text, open_screen, press_keys, wait_until


def create_screen(id, opponent=None, **keys):
    return PlayScreen(pg.load(f"tictactoe/{id}", **keys), PlayerConfig((), opponent), seed=0)


async def test_two_people_play_connect_four_by_keys_and_mouse():
    screen = create_screen("connect-four", "human")
    async with open_screen(screen) as pilot:
        board = screen.boards[0]
        assert "Your move (O, yellow)" in await press_keys(pilot, "3")
        await press_keys(pilot, "left", "enter", "0", "u")  # u takes back only the 0
        assert screen.controller.episode.step_count == 1
        await press_keys(pilot, "3", "6", "3", "5")
        grid = board.scene.compute_grid(board.view)
        assert grid.cell_height > 2  # discs, and not characters
        await pilot.click(board, offset=(grid.left + 3 * grid.cell_width + 2, 0))
        await wait_until(pilot, "X (red) has four in a row")
        assert {cell % 7 for cell in board.scene.win_line} == {3}


async def test_board_shows_a_search_while_the_screen_takes_input(monkeypatch):
    monkeypatch.setattr(search, "THINKING_DURATION", 3600)
    screen = create_screen("connect-four", "mcts:240")
    async with open_screen(screen) as pilot:
        await press_keys(pilot, "3")
        await wait_until(pilot, "Principal variation")
        scene = screen.boards[0].scene
        assert "mcts:240 for O" in get_screen_text(pilot.app)
        assert sum(int(label.detail) for label in scene.labels.values()) == 21
        assert len(scene.labels) == 7 and scene.variation
        monkeypatch.setattr(search, "THINKING_DURATION", 0)
        assert "0 X and 0 O" in await press_keys(pilot, "u")
        await press_keys(pilot, "2")
        await wait_until(pilot, "1 X and 1 O")


async def test_hint_without_a_model_is_a_search_labelled_as_an_estimate(monkeypatch):
    monkeypatch.setattr(search, "HINT_SIMULATION_COUNT", 20)
    screen = create_screen("connect-four", board="......./" * 4 + "OO...../XXX...O")
    async with open_screen(screen) as pilot:
        await press_keys(pilot, "left", "i")
        await wait_until(pilot, "20 of 20")
        assert "Estimated hint for X" in get_screen_text(pilot.app)
        assert "four in a row" in await press_keys(pilot, "enter")
        assert screen.controller.episode.result == "win" and screen.controller.session.is_assisted


async def test_move_made_during_the_enumeration_gets_its_perfect_reply(monkeypatch):
    can_enumerate, prepare_model = threading.Event(), Side.prepare_model
    monkeypatch.setattr(
        Side, "prepare_model", lambda *a: can_enumerate.wait() and prepare_model(*a)
    )
    screen = create_screen("long-fuse")
    async with PlaygroundApp(screen).run_test() as pilot:
        await pilot.press("3")
        assert screen.controller.match.is_provisional and not screen.controller.episode.history
        can_enumerate.set()
        await wait_until(pilot, "X took column 3; O replied")


@pytest.mark.parametrize("uses_pixels", [True, False])
@pytest.mark.parametrize(
    "rules",
    [
        Rules(4, 5, 4),
        Rules(6, 7, 4, True),
        Rules(9, 9, 5),
        Rules(15, 15, 5),
        Rules(15, 15, 5, True),
    ],
)
def test_every_cell_is_drawn_where_it_is_clicked_at_80_by_24(rules, uses_pixels):
    view, cell_count = View(42, 20, uses_pixels), rules.cell_count
    empty_scene = create_scene(rules, "." * cell_count)
    empty = empty_scene.draw_canvas(view)
    clicked = np.array(
        [[empty_scene.get_cell_at(view, x, y) for x in range(42)] for y in range(20)]
    )
    assert set(clicked.flat) >= set(range(cell_count))
    for cell in (0, rules.columns - 1, cell_count // 2, cell_count - 1):
        canvas = create_scene(rules, "X".rjust(cell + 1, ".").ljust(cell_count, ".")).draw_canvas(
            view
        )
        is_changed = (canvas.characters != empty.characters) | (
            canvas.foreground != empty.foreground
        )
        changed_cells = clicked[is_changed | (canvas.background != empty.background)].tolist()
        assert max(changed_cells, key=changed_cells.count) == cell


def test_disc_falls_through_its_column():
    scene = create_scene(Rules(6, 7, 4, True), "." * 38 + "X...")
    scene.new_cells = [38]

    def find_disc_row(phase):
        return (
            np.flatnonzero(render_frame(scene, 6, phase)[:, 21] >> 16 > FRAME.board >> 16).max()
            // 6
        )

    assert [find_disc_row(phase) for phase in (0.4, 0.7, 1)] == [0, 2, 5]


def test_editor_resizes_a_position_and_refuses_an_impossible_one():
    draft = Draft({"game": "tictactoe", "board": "X../.O./..."})
    with pytest.raises(InputError, match="empty cell below"):
        draft.change_keys({"gravity": "true"})
    draft.set_rows(("...", "...", "XO."))
    draft.change_keys({"gravity": "true", "rows": "4", "columns": "5", "line_length": "4"})
    assert draft.current.rows == (".....", ".....", ".....", "XO...")
    draft.set_rows((".....", ".....", "X....", "XO..."))
    assert draft.current.build_level().keys.side == "O"
    draft.set_rows((".....", ".....", "X....", "OX..O"))
    assert draft.current.find_error() is None
    draft.set_rows((".....", ".....", "XX...", "OO..."))
    assert "no order of alternating moves" in str(draft.current.find_error())
