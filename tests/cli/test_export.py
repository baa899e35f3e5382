import tomllib

import gymnasium
import numpy as np
import pytest
import scipy.sparse

import playground as pg
from tests.paths import MAPS, SAMPLES


def test_export_converts_plain_map_to_level(cli, tmp_path):
    out = tmp_path / "maze.toml"
    assert cli("export", MAPS / "maze-letters.txt", "--gamma", "0.5", "--out", out).status == 0
    assert tomllib.loads(out.read_text()) == {
        "format": 1,
        "game": "maze",
        "map": "..#..C\n#.#.##\n#...##\nS.####\n",
        "gamma": 0.5,
    }


def test_export_writes_changed_reward_as_number(cli, tmp_path):
    cli("export", "lake", "--set", "tiles.hole.reward=-5", "--out", tmp_path / "a.toml")
    assert "reward = -5\n" in (tmp_path / "a.toml").read_text()


def test_export_overwrites_only_with_force(cli, tmp_path):
    (out := tmp_path / "mine.toml").write_text("mine")
    assert (cli("export", "lake", "--out", out).status, out.read_text()) == (2, "mine")
    assert cli("export", "lake", "--out", out, "--force").status == 0
    assert pg.load(out).keys == pg.load("lake").keys
    assert cli("export", "lake", "--out", tmp_path / f"{'x' * 300}.toml").status == 2
    assert ".npz" in cli("export", "lake", "--out", tmp_path / "lake.csv").err


def test_export_preserves_comments_when_adding_tile_to_dotted_keys(cli, tmp_path):
    text = '# Week 3\ngame = "maze"\nmap = "S!C"\ntiles.C.reward = 5 # big\nslip = 0.1\n'
    (path := tmp_path / "a.toml").write_text(text)
    cli("export", path, "--set", "tiles.shock.reward=-2", "--out", tmp_path / "b.toml")
    exported_text = (tmp_path / "b.toml").read_text()
    assert "# Week 3" in exported_text and "# big" in exported_text
    assert pg.load(tmp_path / "b.toml").document["tiles"] == {
        "C": {"reward": 5},
        "!": {"reward": -2},
    }


@pytest.mark.parametrize("is_fresh", [True, False], ids=["exported", "stored sample"])
def test_exported_arrays_match_gymnasium_model(is_fresh, cli, tmp_path):
    path = tmp_path / "lake.npz" if is_fresh else SAMPLES / "model-v1.npz"
    if is_fresh:
        cli("export", "lake/gym-4x4", "--out", path)
    transitions, rewards = np.zeros((16, 4, 16)), np.zeros((16, 4))
    for state, actions in gymnasium.make("FrozenLake-v1").unwrapped.P.items():
        for action, outcomes in actions.items():
            for probability, next_state, reward, _ in outcomes:
                transitions[state, action, next_state] += probability
                rewards[state, action] += probability * reward
    assert scipy.sparse.load_npz(path).toarray().reshape(16, 4, 16) == pytest.approx(transitions)
    with np.load(path, allow_pickle=False) as arrays:
        assert arrays["R"] == pytest.approx(rewards)
        assert (arrays["version"], arrays["gamma"], arrays["actions"][0]) == (1, 0.99, "left")
