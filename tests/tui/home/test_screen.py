import re

from playground.formats.records import Record, load_records, load_theme, save_record
from playground.tui.home.screen import HomeScreen
from tests.screens import get_screen_text, open_screen, press_keys, wait_until


async def test_a_selected_level_is_played_and_its_record_is_shown(home):
    (home / "levels").mkdir(parents=True)
    (home / "levels" / "hop.toml").write_text('game = "lake"\nname = "Hop"\nslip = 0\nmap = "SG"')
    async with open_screen(HomeScreen()) as pilot:
        text = await press_keys(pilot, "left")
        assert "▸ Hop" in text
        assert "Not played yet" in text
        await press_keys(pilot, "enter")
        assert "Reached the goal!" in await press_keys(pilot, "right")
        assert "Your best return 1.000 ★★★" in await press_keys(pilot, "escape")
        assert "optimal" in await press_keys(pilot, "g")


async def test_an_invalid_user_level_shows_its_error_and_does_not_open(home):
    (home / "levels").mkdir(parents=True)
    (home / "levels" / "oops.toml").write_text('game = "lake"\nslipp = 0\nmap = "SG"')
    async with open_screen(HomeScreen(), size=(200, 40)) as pilot:
        assert "Did you mean slip?" in await press_keys(pilot, "left", "enter")
        assert isinstance(pilot.app.screen, HomeScreen)


async def test_a_random_level_can_be_played():
    async with open_screen(HomeScreen()) as pilot:
        assert "▸ New lake, easy" in await press_keys(pilot, "r")
        assert "step 0/" in await press_keys(pilot, "enter")


async def test_the_palette_switches_the_theme_and_saves_it():
    async with open_screen(HomeScreen()) as pilot:
        await pilot.press("ctrl+p", *"light")
        await pilot.app.workers.wait_for_complete()
        await press_keys(pilot, "enter")
    assert load_theme() == "light"


def test_a_corrupt_record_does_not_affect_other_records(home):
    save_record(Record(level="a", rules="r", best_return=1.0, stars=1))
    (home / "records" / "r-torn.json").write_text('{"format": 1, "lev')
    assert save_record(Record(level="a", rules="r", best_return=0.5, stars=3))
    assert not save_record(Record(level="a", rules="r", best_return=0.7, stars=2))
    best = load_records()["r"]
    assert (best.best_return, best.stars) == (1.0, 3)


async def test_an_agent_is_listed_as_soon_as_its_training_screen_closes():
    async with open_screen(HomeScreen()) as pilot:
        await pilot.press("t", "greater_than_sign")
        await wait_until(pilot, lambda: re.search(r"step \d+,\d", get_screen_text(pilot.app)))
        assert "▸ course-state-latest" in await press_keys(pilot, "escape", "left")
