"""The debugger as a user meets it, at 80x24."""

import pytest

import playground as pg
from playground.agents.player_config import PlayerConfig
from playground.tui.play.screen import PlayScreen
from tests.screens import open_screen, press_keys, wait_until


def create_screen(level, *policies, **keys):
    screen = PlayScreen(pg.load(level, **keys), PlayerConfig(policies), seed=2)
    screen.controller.pace.is_running = False
    return screen


async def click_state(pilot, state, button=1):
    """The level's cells are its states."""
    board = pilot.app.screen.board
    width = board.scene.board.tile_indices.shape[1]
    column, row = board.scene.get_frame(board.view).get_cell_origin(divmod(state, width))
    await pilot.click(board, offset=(column + 1, row + 1), button=button)
    return await press_keys(pilot)


async def test_three_planted_actions_are_found_with_the_key_in_the_footer():
    actions = pg.solve("lake/classic").policy.copy()
    actions[[4, 9, 14]] = 2, 3, 0
    screen = create_screen("lake/classic", actions)
    async with open_screen(screen) as pilot:
        assert "D diagnose" in await press_keys(pilot)
        text = await press_keys(pilot, "D")
        for row in ("4 right left", "9 up down", "14 left right"):
            assert row in text
        assert "plays right; left is optimal" in await press_keys(pilot, "tab")
        assert "State 8" in await press_keys(pilot, "down")
        assert "terminal" in await press_keys(pilot, "down", "enter")
        await press_keys(pilot, "right", "enter")
        assert (pilot.app.screen, screen.controller.episode.state) == (screen, 13)


async def test_a_permuted_order_is_found_with_one_key():
    q = pg.solve("lake/classic").q[:, ::-1]
    async with open_screen(create_screen("lake/classic", q)) as pilot:
        text = await press_keys(pilot, "D")
        assert "permuted" in text
        assert "up,right,down,left" in text


async def test_the_title_and_the_legend_name_the_source():
    async with open_screen(create_screen("lake/classic", "random")) as pilot:
        for key, title in (("v", "agent V^π"), ("V", "optimal V*"), ("V", "regret")):
            assert (await press_keys(pilot, key)).count(title) == 2


async def test_a_click_sets_a_breakpoint_and_a_right_click_inspects():
    async with open_screen(create_screen("lake/classic", "optimal", slip=0)) as pilot:
        assert "Will pause on: state=14" in await click_state(pilot, 14)
        await press_keys(pilot, "greater_than_sign")
        await wait_until(pilot, "Breakpoint: state=14")
        assert "step 4/100" in await press_keys(pilot, "comma")
        assert "State 6 row 1, column 2" in await click_state(pilot, 6, button=3)
        assert "State 9 row 2, column 1" in await click_state(pilot, 9)


async def test_a_typed_breakpoint_leads_to_the_last_loss_and_the_list():
    screen = create_screen("lake/classic", "random")
    async with open_screen(screen) as pilot:
        assert "no loss yet" in await press_keys(pilot, "L")
        await press_keys(pilot, "B")
        pilot.app.screen.inputs["break on"].value = "state=99"
        await press_keys(pilot)
        assert "Cannot break on state=99" in await press_keys(pilot, "enter")
        pilot.app.screen.inputs["break on"].value = "win, reward > 5"
        await press_keys(pilot, "enter")
        await wait_until(pilot, "Breakpoint: win")
        number = screen.controller.episode.number + 1
        assert f"review of episode {number - 1}" in await press_keys(pilot, "L")
        text = await press_keys(pilot, "escape", "E", "tab", "space", "enter")
        assert f"review of episode {number}" in text  # the only win has the highest return


@pytest.mark.parametrize(
    "level",
    [
        pytest.param("tictactoe/fork", marks=pytest.mark.slow),
        "classic/robot",
        "maze/key",
        "classic/signpost",
        "classic/cartpole",
    ],
)
async def test_every_debugger_key_works_on_every_kind_of_level(level):
    screen = create_screen(level, "random", "random")
    async with open_screen(screen) as pilot:
        await press_keys(pilot, "full_stop", "comma", "b", "V", "V", "x", "o", "V")
        text = await press_keys(pilot, "I", "down", "right", "full_stop", "comma", "B", "n", "V")
        assert ("Diagnosis" in text) == screen.controller.analyzer.has_model
