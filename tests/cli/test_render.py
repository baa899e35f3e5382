import sys
from pathlib import Path

import pytest
from PIL import Image

import playground as pg
from tests.pictures import list_svg_texts


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_gif_shows_the_episode_of_its_seed(cli):
    result = cli("render", "lake", "--policy", "random", "--seed", 3, "--out", "a.gif", "--json")
    episode = pg.rollout("lake", "random", seed=3)
    assert result.json["steps"] == len(episode.history) < Image.open("a.gif").n_frames
    assert result.json["discounted_return"] == episode.discounted_return
    pg.save_image("b.gif", "lake", "random", seed=3)
    assert Path("a.gif").read_bytes() == Path("b.gif").read_bytes()


def test_a_figure_of_a_policy_shows_its_episode_from_the_start_state(cli, write):
    policy = write("right.py", "def policy(state): return 'right'")
    arguments = "--slip", 0, "--start-state", 13, "--policy", policy, "--out", "a.svg"
    assert "2 steps, return 0.99" in cli("render", "lake", *arguments).out
    assert "return 0.99" in " ".join(list_svg_texts(Path("a.svg").read_bytes()))


def test_code_is_observed_unless_it_is_exact(cli, write):
    arguments = "render", "lake", "--policy", write("down.py", "def policy(state): return 1")
    for name, options in (("observed", []), ("exact", ["--exact"])):
        assert cli(*arguments, *options, "--overlay", "visits", "--out", f"{name}.svg").status == 0
    assert "agent visits (observed)" in list_svg_texts(Path("observed.svg").read_bytes())
    assert "agent visits" in list_svg_texts(Path("exact.svg").read_bytes())


def test_a_file_is_replaced_only_with_force(cli, write):
    path = write("a.png", "mine")
    assert "--force" in cli("render", "lake", "--out", path).err
    assert Path(path).read_text() == "mine"
    assert cli("render", "lake", "--out", path, "--force").status == 0
    assert Image.open(path).format == "PNG"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lake --out a.jpg", ".png, .svg or .pdf"),
        ("lake --out missing/a.png", "no directory"),
        ("lake --out a.png --overlay valeus", "Did you mean values?"),
        ("lake --out a.png --start-state 5", "is terminal"),
        ("lake --out a.png --exact", "--exact is for a --policy"),
        ("lake --out a.png --policy random --policy optimal", "one --policy"),
        ("tictactoe --out a.gif --opponent human", "keyboard"),
        ("classic/cartpole --out a.png --overlay regret", "no exact model"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(cli, tmp_path, arguments, message):
    result = cli("render", *arguments.split())
    assert result.status == 2 and message in result.err
    assert not list(tmp_path.glob("a.*"))


def test_missing_libraries_get_one_message(cli, monkeypatch):
    for module in ("PIL", "matplotlib"):
        monkeypatch.setitem(sys.modules, module, None)
    result = cli("render", "lake", "--out", "a.gif")
    assert result.status == 2 and result.err.count("\n") == 1
    assert "pip install pillow matplotlib" in result.err


def test_a_network_on_a_board_with_no_model_shows_its_probabilities():
    run = pg.train(
        "tictactoe/connect-four",
        "ppo",
        steps=1,
        seed=0,
        opponent="random",
        params={"checkpoints": 1},
    )
    pg.save_image("a.svg", run.level, run.policy, overlay="policy")
    assert list_svg_texts(Path("a.svg").read_bytes()).count("14%") == 7  # it starts uniform
