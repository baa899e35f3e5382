"""The course and packs, from the home screen."""

import re

import playground as pg
from playground.formats.task_records import load_completed_tasks
from playground.packs.editing import create_pack
from playground.tui.home.pack_designer import PackDesignerScreen
from playground.tui.home.screen import HomeScreen
from playground.tui.play.screen import PlayScreen
from tests.packs.samples import write_three_level_pack, zip_directory
from tests.screens import open_screen, press_keys, wait_until


async def test_the_first_lesson_is_won_and_the_home_screen_moves_on():
    async with open_screen(HomeScreen()) as pilot:
        text = await press_keys(pilot)
        assert "0/10 complete" in text and "▸ States and actions next" in text
        assert "1/10 Task: Reach the treasure" in await press_keys(pilot, "enter")
        text = await press_keys(pilot, "down", "down", *["right"] * 4, "up")
        assert "Task complete! Press n" in text
        text = await press_keys(pilot, "n", *["right"] * 4)
        assert "2/10 Task" in text and "✗ failed The return was 1.000, below 4." in text
        text = await press_keys(pilot, "escape")
        assert "1/10 complete" in text and "States and actions ✓" in text
        assert "▸ Rewards next" in text


async def test_the_last_lesson_is_completed_by_training():
    async with open_screen(PlayScreen(pg.load("course/learning"), seed=0)) as pilot:
        await pilot.press("t", *["plus"] * 4)
        await wait_until(pilot, "Task complete!")
        await wait_until(pilot, load_completed_tasks)
        assert "Task complete! Press n" in await press_keys(pilot, "escape")
        text = await press_keys(pilot, "n")
        assert "First steps" in text and "Task" not in text


async def test_a_zip_file_is_opened_played_in_order_and_listed_with_its_progress(write, tmp_path):
    path = zip_directory(write_three_level_pack(tmp_path / "sub" / "ponds"))
    async with open_screen(HomeScreen()) as pilot:
        text = await press_keys(pilot, "ctrl+o", "enter", *"sub", "tab", *"zip", "enter")
        assert "Ponds" in text and "▸ First next" in text
        text = await press_keys(pilot, "enter", "right", "n")
        assert "Last" in text and "Skipped 1 level." in text
    async with open_screen(HomeScreen()) as pilot:
        assert re.search("Ponds .* 2/3 complete", await press_keys(pilot, "left"))
        await press_keys(pilot, "delete")
        assert [
            section.path for section in pilot.app.screen.controller.sections if section.path
        ] == []
    assert path.exists()


async def test_an_invalid_pack_in_the_user_directory_shows_its_error(home):
    (home / "packs").mkdir(parents=True)
    (home / "packs" / "torn.zip").write_bytes(b"PK")
    async with open_screen(HomeScreen(), size=(200, 24)) as pilot:
        assert "not a valid zip file" in await press_keys(pilot, "left")


async def test_a_pack_is_designed_and_exported(write):
    async with open_screen(HomeScreen()) as pilot:
        assert "The pack is empty" in await press_keys(pilot, "ctrl+n", *"demo", "enter")
        await press_keys(pilot, "N", *"glue", "enter", "N", *"updraft", "enter")
        await press_keys(pilot, "left_curly_bracket", "ctrl+s", "enter")
        assert "▸ Updraft next" in await press_keys(pilot, "escape")
    assert [level.file_name for level in pg.load_pack("demo.zip")] == ["updraft.toml", "glue.toml"]


async def test_a_click_on_the_first_cell_of_the_designer_list_selects_its_level(tmp_path):
    screen = PackDesignerScreen(
        create_pack(tmp_path / "copy", "Copy", source=pg.load_pack("course/"))
    )
    async with open_screen(screen) as pilot:
        await press_keys(pilot, "down")
        await pilot.click("#list", offset=(1, 1))  # the first cell inside the padding
        assert screen.controller.level_index == 0


async def test_every_tab_is_reachable_by_mouse_in_a_narrow_terminal():
    async with open_screen(screen := HomeScreen(), size=(40, 24)) as pilot:
        for _ in screen.controller.sections:
            tabs = screen.query_one("#tabs").strips[0].text
            if "›" in tabs:
                await pilot.click("#tabs", offset=(tabs.index("›") + 1, 1))
        await pilot.click("#tabs", offset=(tabs.index("Random") + 1, 1))
        assert screen.controller.section.title == "Random"
