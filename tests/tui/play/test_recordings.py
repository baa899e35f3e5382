import csv
import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.agents.policies.opponents import apply_opponent
from playground.errors import InputError
from playground.formats.records import compute_fingerprint, load_records, load_theme
from playground.tui.play.replay import ReplayScreen
from playground.tui.play.screen import PlayScreen
from tests.paths import SAMPLES
from tests.screens import open_screen, press_keys


@pytest.mark.parametrize(
    "name", ["lake", "maze", "tictactoe", "classic/bandit", "classic/cartpole", "classic/trading"]
)
def test_an_episode_survives_a_save_and_load(name, tmp_path):
    level = pg.load(name, gamma="2/3")
    episode = pg.rollout(level, "random", seed=3)
    pg.save_episode(tmp_path / "e.json", level, episode)
    loaded_episode = pg.load_episode(tmp_path / "e.json").episode
    assert [step[1:3] for step in loaded_episode.history] == [step[1:3] for step in episode.history]
    assert (loaded_episode.discounted_return, loaded_episode.result) == (
        episode.discounted_return,
        episode.result,
    )


def test_a_game_against_code_replays_without_that_code(tmp_path):
    level = apply_opponent(
        pg.load("tictactoe/perfect"), lambda state, info: info["action_mask"].argmax()
    )
    episode = pg.rollout(level, "random", seed=1)
    pg.save_episode(tmp_path / "e.json", level, episode)
    assert pg.load_episode(tmp_path / "e.json").episode.history == episode.history


def test_the_sample_of_format_1_still_opens(cli):
    summary = cli("replay", SAMPLES / "episode-1.json", "--json").json
    assert (summary["result"], summary["steps"]) == ("win", 6)
    assert summary["return"] == pytest.approx(0.99**5)


def test_the_samples_of_a_record_and_of_settings_still_open(home):
    (home / "records").mkdir(parents=True)
    shutil.copy(SAMPLES / "record-1.json", home / "records" / "a-b.json")
    shutil.copy(SAMPLES / "settings-1.json", home / "settings.json")
    assert load_records()[compute_fingerprint(pg.load("lake").document)].stars == 2
    assert load_theme() == "light"


def test_the_history_is_exported_as_csv(cli, tmp_path):
    assert cli("replay", SAMPLES / "episode-1.json", "--out", tmp_path / "h.csv").status == 0
    rows = list(csv.reader((tmp_path / "h.csv").read_text().splitlines()))
    assert rows[1] == ["1", "0", "1", "down", "0.0", "4", "0", "0"]
    assert rows[-1] == ["6", "14", "2", "right", "1.0", "15", "1", "0"]
    assert "exists" in cli("replay", SAMPLES / "episode-1.json", "--out", tmp_path / "h.csv").err


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "later release"),
        ({"kind": "notes"}, "not a recorded episode"),
        ({"start": 3}, "the start cannot happen"),
        ({"steps": [[1, 0.0, 15, 1]]}, "step 1 cannot happen"),
        ({"steps": [[9, 0.0, 4, 1]]}, "step 1 cannot happen"),
        ({"steps": 5}, "damaged"),
        ({"level": 'game = "lake"'}, "map is missing"),
    ],
)
def test_a_corrupt_recording_fails_with_its_cause(cli, tmp_path, change, cause):
    stored = json.loads((SAMPLES / "episode-1.json").read_text())
    (tmp_path / "e.json").write_text(json.dumps(stored | change))
    result = cli("replay", tmp_path / "e.json", "--json")
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


@given(st.data())
def test_a_mutated_recording_loads_as_a_valid_episode_or_is_rejected(tmp_path_factory, data):
    contents = (SAMPLES / "episode-1.json").read_bytes()
    offset = data.draw(st.integers(0, len(contents)))
    path = tmp_path_factory.getbasetemp() / "mutated.json"
    path.write_bytes(contents[:offset] + data.draw(st.binary(max_size=2)) + contents[offset + 1 :])
    try:
        assert len(pg.load_episode(path).episode.history) == 6
    except pg.InputError as error:
        assert str(path) in str(error)


async def test_an_episode_is_saved_from_the_screen_and_stepped_through(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with open_screen(PlayScreen(pg.load("lake", slip=0), seed=0)) as pilot:
        await press_keys(pilot, "down", "right", "ctrl+s")
        assert "Saved episode-1.json" in await press_keys(pilot, "enter")
    async with open_screen(ReplayScreen(*pg.load_episode("episode-1.json"))) as pilot:
        assert "State 4" in await press_keys(pilot, "right", "right", "left")
        assert "Mistake: down was better" in await press_keys(pilot, "down")


@pytest.mark.parametrize(
    ("name", "keys"), [("lake", {"gamma": 0.5}), ("lake", {"slip": 0.1}), ("maze", {})]
)
def test_an_episode_is_not_saved_or_reviewed_under_other_rules(tmp_path, name, keys):
    episode = pg.rollout(pg.load(name, **keys), seed=1)
    with pytest.raises(InputError, match="other rules"):
        pg.save_episode(tmp_path / "a.json", "lake", episode)
    with pytest.raises(InputError, match="other rules"):
        pg.review("lake", episode)


def test_rollout_accepts_only_seeds_that_can_be_saved(tmp_path):
    pg.save_episode(tmp_path / "a.json", "lake", pg.rollout("lake", seed=np.int64(3)))
    level, episode, _ = pg.load_episode(tmp_path / "a.json")
    assert episode.seed == 3
    assert pg.review(level, episode) == pg.review("lake", pg.rollout("lake", seed=3))
    for invalid_keywords in ({"seed": -1}, {"seed": 1.5}, {"number": -1}):
        with pytest.raises(InputError, match=next(iter(invalid_keywords))):
            pg.rollout("lake", **invalid_keywords)
