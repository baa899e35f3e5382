"""Ctrl+S on each screen that shows a board."""

import csv
import threading

import pytest
from PIL import Image

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.agents.player_config import PlayerConfig
from playground.formats import pictures
from playground.tui.play.screen import PlayScreen
from playground.tui.train.screen import TrainScreen
from tests.pictures import list_svg_texts
from tests.screens import get_screen_text, open_screen, press_keys, wait_until

OTHER_SCREEN_KEYS = ["m"], ["f"], ["p", *["full_stop"] * 4]  # model, what-if and planning


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create_corridor():
    return pg.load("lake", map="S..G", slip=0, gamma=0.5, name="Corridor")


async def save_as(pilot, name):
    await press_keys(pilot, "ctrl+s")
    [field] = pilot.app.screen.inputs.values()
    field.value = name
    return await press_keys(pilot, "enter")


async def test_the_play_screen_saves_its_overlay_and_its_episode(tmp_path):
    async with open_screen(PlayScreen(create_corridor(), seed=0)) as pilot:
        await press_keys(pilot, "right", "v")
        assert "Saved a.svg" in await save_as(pilot, "a.svg")
        assert "Saved a.GIF" in await save_as(pilot, "a.GIF")
        saved = (tmp_path / "a.svg").read_bytes()
        assert "exists" in await save_as(pilot, "a.svg")
    assert (tmp_path / "a.svg").read_bytes() == saved
    assert {"Corridor", "0.25", "0.50", "1.00", "optimal V*"} <= set(list_svg_texts(saved))
    assert Image.open("a.GIF").n_frames == 2


@pytest.mark.parametrize(
    "keys", [["I"], *(pytest.param(keys, marks=pytest.mark.slow) for keys in OTHER_SCREEN_KEYS)]
)
async def test_analysis_screens_save_a_picture_and_a_table(tmp_path, keys):
    screen = PlayScreen(create_corridor(), PlayerConfig(["optimal"]), seed=0)
    async with open_screen(screen) as pilot:
        for key in ("space", *keys):
            await press_keys(pilot, key)
        assert pilot.app.screen is not screen
        await save_as(pilot, "board.csv")
        await save_as(pilot, "board.svg")
        assert ".png, .svg, .pdf (a picture) or .csv" in await save_as(pilot, "board.gif")
    assert "Corridor" in list_svg_texts((tmp_path / "board.svg").read_bytes())
    rows = list(csv.DictReader((tmp_path / "board.csv").read_text().splitlines()))
    values = {row["state"]: float(row["value"]) for row in rows}
    assert values == pytest.approx({"0": 0.25, "1": 0.5, "2": 1})


@pytest.mark.slow
async def test_two_policies_are_saved_side_by_side(tmp_path):
    screen = PlayScreen(create_corridor(), PlayerConfig(["optimal", "random"]), seed=0)
    async with open_screen(screen, size=(120, 40)) as pilot:
        await press_keys(pilot, "space")
        await save_as(pilot, "both.svg")
    text = " ".join(list_svg_texts((tmp_path / "both.svg").read_bytes()))
    assert "played by optimal" in text and "played by random" in text


async def test_a_slow_save_keeps_its_snapshot_and_outlives_the_screen(tmp_path, monkeypatch):
    may_finish, encode_episode = threading.Event(), pictures.encode_episode

    def encode_when_allowed(*arguments):
        may_finish.wait(30)
        return encode_episode(*arguments)

    monkeypatch.setattr(pictures, "encode_episode", encode_when_allowed)
    earlier_threads = set(threading.enumerate())
    async with open_screen(screen := PlayScreen(create_corridor(), seed=0)) as pilot:
        await press_keys(pilot, "right", "right", "v", "ctrl+s")
        pilot.app.screen.inputs["file"].value = "slow.gif"
        await pilot.press("enter", "u", "u")
        assert screen.controller.episode.step_count == 0
        assert "Saving slow.gif" in get_screen_text(pilot.app)
    may_finish.set()
    for thread in set(threading.enumerate()) - earlier_threads:
        if thread.name == "save":
            thread.join()
    assert Image.open(tmp_path / "slow.gif").n_frames == 3


async def test_the_training_screen_saves_pictures_and_agents(tmp_path):
    screen = TrainScreen(create_corridor(), settings=read_settings({"seed": 1, "steps": 2000}))
    async with open_screen(screen) as pilot:
        await pilot.press("greater_than_sign")
        await wait_until(pilot, "finished")
        for name in ("agent.svg", "agent.gif", "agent.npz", "alpha-0.5"):
            assert "Saved" in await save_as(pilot, name)
        assert "not supported" in await save_as(pilot, "agent.txt")
    texts = list_svg_texts((tmp_path / "agent.svg").read_bytes())
    assert {"0.25", "Episode return", "Greedy value", "optimum"} <= set(texts)
    assert Image.open("agent.gif").n_frames > 3
    assert pg.evaluate(create_corridor(), "agent.npz").value == pytest.approx(0.25)
