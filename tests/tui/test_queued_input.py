"""Keys and clicks that arrive together, as with auto-repeat or on a slow connection."""

import pytest
from textual import events
from textual.command import CommandList

import playground as pg
from playground.tui.dialogs import Field, Form
from playground.tui.home.screen import HomeScreen
from playground.tui.play.screen import PlayScreen
from tests.screens import open_screen, press_keys, wait_until


async def queue_keys(pilot, *keys):
    """Post all of `keys` before the first is handled."""
    for key in keys:
        pilot.app.simulate_key(key)
    return await press_keys(pilot)


@pytest.mark.parametrize("second_key", ["enter", "escape"])
async def test_a_key_after_a_retry_does_not_pop_the_screen_below(second_key, monkeypatch):
    async with open_screen(screen := PlayScreen(pg.load("lake", slip=0), seed=0)) as pilot:
        monkeypatch.setattr(pilot.app, "exit", lambda: None)  # Esc on the root screen
        await press_keys(pilot, "down", "right", "y")
        assert "step 1/100" in await queue_keys(pilot, "enter", second_key)
        assert pilot.app.screen_stack == [screen]


async def test_a_form_is_accepted_once():
    submissions = []
    async with open_screen(HomeScreen()) as pilot:
        await pilot.app.push_screen(Form("Name", [Field("name", "a")], submissions.append))
        await press_keys(pilot)
        await queue_keys(pilot, "enter", "enter", "enter")
    assert submissions == [{"name": "a"}]


async def test_a_double_click_outside_the_palette_dismisses_only_the_palette():
    async with open_screen(screen := HomeScreen()) as pilot:
        await press_keys(pilot, "ctrl+p")
        for event_type in (events.MouseDown, events.MouseUp) * 2:
            pilot.app.post_message(event_type(None, 0, 0, 0, 0, 1, False, False, False, 0, 0))
        await press_keys(pilot)
        assert pilot.app.screen_stack == [screen]


async def test_a_palette_command_runs_once():
    async with open_screen(screen := HomeScreen()) as pilot:
        await press_keys(pilot, "ctrl+p", *"darktheme")
        await wait_until(pilot, lambda: pilot.app.screen.query_one(CommandList).option_count == 1)
        was_dark = pilot.app.current_theme.dark
        await queue_keys(pilot, "enter", "enter")
        await wait_until(pilot, lambda: pilot.app.screen is screen)
        await press_keys(pilot)
        assert pilot.app.current_theme.dark != was_dark
