import shutil
import threading

import playground as pg
from playground.agents.policies import loader
from playground.formats.recent_choices import load_recent_choices
from playground.tui.home.screen import HomeScreen
from playground.tui.picker import Picker
from playground.tui.play.replay import ReplayScreen
from playground.tui.play.screen import PlayScreen
from tests.paths import ROOT
from tests.screens import open_screen, press_keys, wait_until

SAMPLES = ROOT / "tests" / "samples"


async def test_a_policy_file_runs_only_once_it_is_chosen(write, tmp_path):
    marker = tmp_path / "ran"
    write("mine.py", f"open({str(marker)!r}, 'w').close()\ndef policy(state): return 2")
    async with open_screen(PlayScreen(pg.load("lake", map="SG", slip=0))) as pilot:
        assert "It runs only once you choose it" in await press_keys(pilot, "G", "down", "down")
        assert not marker.exists()
        await press_keys(pilot, "enter")
        await wait_until(pilot, "Reached the goal!")
        assert marker.exists()
        assert "▸ mine.py recent" in await press_keys(pilot, "G")
        await press_keys(pilot, *"random", "enter")
        assert pilot.app.screen.controller.session.player.name == "random"
        assert len(pilot.app.screen_stack) == 2


async def test_an_invalid_choice_keeps_the_picker_open_and_is_not_remembered(write):
    write("empty.csv", "")
    async with open_screen(HomeScreen()) as pilot:
        assert "empty.csv: the file is empty" in await press_keys(pilot, "G", *"empty", "enter")
        assert isinstance(pilot.app.screen, Picker)
    assert load_recent_choices("policy") == []


async def test_a_table_is_read_once_and_in_a_job(write, tmp_path, monkeypatch):
    shutil.copy(SAMPLES / "agent.npz", tmp_path)
    threads, read_table_file = [], loader.read_table_file

    def record_thread(path):
        threads.append(threading.current_thread())
        return read_table_file(path)

    monkeypatch.setattr(loader, "read_table_file", record_thread)
    async with open_screen(PlayScreen(pg.load("lake"))) as pilot:
        await press_keys(pilot, "G", *"agent.n", "enter")
        assert pilot.app.screen.controller.session.player.name.endswith("agent.npz")
    assert [thread is threading.main_thread() for thread in threads] == [False]


async def test_the_opponent_is_changed_during_play():
    async with open_screen(PlayScreen(pg.load("tictactoe/finish-it"))) as pilot:
        assert "against 25% random" in await press_keys(pilot, "O", *"25", "enter")


async def test_a_recording_and_an_agent_open_on_their_own_levels(write, tmp_path):
    shutil.copy(SAMPLES / "episode-1.json", tmp_path)
    shutil.copy(SAMPLES / "agent.npz", tmp_path)
    async with open_screen(HomeScreen()) as pilot:
        await press_keys(pilot, "ctrl+o", "end", "enter", *"epi", "enter")
        assert isinstance(pilot.app.screen, ReplayScreen)
        await press_keys(pilot, "escape", "ctrl+o", "end", "up", "enter")
        await pilot.click("#choices", offset=(3, 0))
        await wait_until(pilot, lambda: isinstance(pilot.app.screen, PlayScreen))
        assert pilot.app.screen.controller.session.player.name.endswith("agent.npz")
