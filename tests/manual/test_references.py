"""The manual's links resolve, what it names exists, and it names the whole interface."""

import re
from importlib import import_module

import click
import pytest

import playground as pg
from playground.agents.learning.registry import BUILT_IN_LEARNERS
from playground.cli.main import COMMANDS
from playground.formats.pack_file import Manifest
from playground.games.grid.tiles import Tile
from playground.games.keys import LevelKeys
from playground.games.registry import GAMES
from playground.packs.tasks import Task
from tests.manual.pages import PAGES, list_anchors, list_links, read_manual
from tests.paths import ROOT

PACKAGE = ROOT / "playground"
ALGORITHMS = PACKAGE / "agents" / "learning" / "algorithms"


def list_undocumented(names):
    code = " ".join(re.findall(r"`+[^`]+`+", read_manual()))
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code)]


def list_options(command):
    parameters = import_module(f"playground.cli.commands.{command}").command.params
    return [parameter for parameter in parameters if isinstance(parameter, click.Option)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_links_resolve(page):
    broken_links = [
        (path.name, anchor)
        for path, anchor in list_links(page)
        if not path.exists() or (anchor and anchor not in list_anchors(path))
    ]
    assert broken_links == []


def test_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in list_links(ROOT / "README.md")}


def test_every_picture_is_shown():
    pictures = {*ROOT.glob("docs/pictures/*.png"), *ROOT.glob("docs/pictures/*.gif")}
    assert pictures <= {path for page in PAGES for path, _ in list_links(page)}


@pytest.mark.parametrize("command", COMMANDS)
def test_command_help_has_an_example(cli, command):
    assert f"  playground {command}" in cli(command, "--help").out


@pytest.mark.parametrize("command", COMMANDS)
def test_command_help_describes_every_option(command):
    assert [option.name for option in list_options(command) if not option.help] == []


def test_manual_names_only_existing_options():
    flags = {flag for name in COMMANDS for option in list_options(name) for flag in option.opts}
    foreign_flags = {"--help", "--group"}  # Click's and pip's
    assert set(re.findall(r"[ `](--[a-z-]{2,})\b", read_manual())) - foreign_flags <= flags


def test_manual_names_every_command_export_and_learner():
    exports = [f"pg.{name}" for name in pg.__all__]
    assert list_undocumented([*COMMANDS, *exports, *BUILT_IN_LEARNERS]) == []


def test_manual_names_every_level_key():
    for game in GAMES.values():
        import_module(game.module)
    structs = [*LevelKeys.__subclasses__(), Tile, Manifest, Task]
    built_in_structs = [struct for struct in structs if struct.__module__.startswith("playground.")]
    keys = {key for struct in built_in_structs for key in struct.__struct_encode_fields__}
    assert list_undocumented(keys - {"instance"}) == []  # set only for a gym.Env object


def test_manual_names_only_existing_source_paths():
    packages = "|".join(path.parent.name for path in PACKAGE.glob("*/__init__.py"))
    paths = re.findall(rf"`(?:playground/)?((?:{packages})/[\w/]+(?:\.py|/))`", read_manual())
    assert paths
    assert [path for path in paths if not (PACKAGE / path).exists()] == []


def test_reading_guide_names_existing_symbols_and_every_algorithm():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    entries = re.findall(r"`([\w/]+\.py)` \| `(?:\w+\.)?(\w+)` \|", page)
    for path, symbol in entries:
        source = ((PACKAGE if "/" in path else ALGORITHMS) / path).read_text("utf-8")
        assert re.search(rf"(def|class) {symbol}\b", source), path
    assert {path.name for path in ALGORITHMS.glob("[a-z]*.py")} <= {path for path, _ in entries}
