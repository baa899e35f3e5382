"""Behaviour specific to Windows and macOS, as far as other systems can simulate it."""

import io
import subprocess
import sys
from pathlib import Path

import pytest
from rich.color import Color, ColorSystem

import playground as pg
from playground.cli.main import _expand_argument
from playground.games.grid.tiles import NAMED_COLOURS
from playground.render.glyphs import to_ascii


@pytest.mark.parametrize("command_line", ["play lake", "train lake --steps 100"])
def test_null_device_is_not_treated_as_a_terminal(command_line):
    """`isatty` is true for Windows' NUL, and for IDLE's window."""
    code = (
        "import sys; sys.stdin.isatty = sys.stdout.isatty = lambda: True\n"
        "from playground.cli.main import main; main()"
    )
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    status = subprocess.call(
        [sys.executable, "-c", code, *command_line.split()], timeout=100, **streams
    )
    assert status == (2 if "play" in command_line else 0)


def test_sweep_worker_starts_without_standard_streams():
    code = (
        "import faulthandler, os, sys, playground.experiments.sweep.workers as workers\n"
        "os.close(2); sys.stderr = None; workers._initialize_worker(os.getppid())\n"
        "faulthandler.enable()"
    )
    assert subprocess.call([sys.executable, "-c", code]) == 0


def test_human_render_mode_falls_back_to_ascii(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(file := io.BytesIO(), "cp1252"))
    pg.make("lake", render_mode="human").reset()
    assert b"+---" in file.getvalue()


def test_plus_minus_sign_has_an_unambiguous_ascii_form():
    assert to_ascii("0.20 ± 0.02") == "0.20+/-0.02"


def test_windows_arguments_are_expanded_only_if_they_are_paths(tmp_path):
    files = [tmp_path / "a.toml", tmp_path / "b.toml"]
    for file in files:
        file.touch()
    assert _expand_argument(str(tmp_path / "*.toml")) == list(map(str, files))
    assert Path(*_expand_argument("~/not here.toml")) == Path.home() / "not here.toml"
    for argument in ("~=hole", "map=S$$%%G", "*=wall", ""):
        assert _expand_argument(argument) == [argument]


def test_closed_pipe_ends_a_command_without_error_output():
    command = [sys.executable, "-m", "playground", "levels"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


@pytest.mark.parametrize("colour", NAMED_COLOURS)
def test_coloured_floor_differs_from_wall_in_256_colours(colour):
    """macOS Terminal supports only 256 colours."""
    level = pg.load("maze", map="#aaSC", tiles={"a": {"name": "pad", "color": colour}})
    image = level.look.scene(level.world.model.start.argmax()).render_image()
    size = len(image)
    wall, *floors = (
        Color.from_rgb(*image[size // 2 + 1, cell * size + size // 3].tolist())
        .downgrade(ColorSystem.EIGHT_BIT)
        .number
        for cell in range(3)
    )
    assert wall not in floors


@pytest.mark.parametrize(
    ("locale_encoding", "variables", "expected"),
    [
        ("UTF-8", {}, True),
        ("ISO-8859-1", {}, False),
        ("cp1252", {}, False),
        ("cp1252", {"PYTHONUTF8": "1"}, True),
        ("ISO-8859-1", {"PYTHONIOENCODING": "utf-8"}, True),
    ],
)
def test_locale_decides_ascii_fallback(cli, monkeypatch, locale_encoding, variables, expected):
    monkeypatch.setattr("locale.getencoding", lambda: locale_encoding)
    for name in ("PYTHONUTF8", "PYTHONIOENCODING"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert cli("solve", "lake").out.isascii() != expected
