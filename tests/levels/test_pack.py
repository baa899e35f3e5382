"""Invariants of every level in the pack."""

import re
import textwrap

import pytest

from playground.formats import catalogue
from playground.formats.level_loader import load
from playground.games.grid.layout import GridKeys
from playground.games.grid.tiles import Tile
from playground.games.tictactoe.level import TicTacToeKeys
from playground.mdp.remarks import list_remarks
from playground.tui.play.screen import PlayScreen
from tests.levels.solved_level import SolvedLevel
from tests.paths import ROOT
from tests.screens import open_screen, press_keys

PACK = [
    id
    for id in catalogue.list_built_in_paths()
    if id.partition("/")[0] in ("lake", "maze", "tictactoe", "textbook")
]
EXPECTED_REMARKS = {
    "lake/cold-feet": ["gives-up"],
    "maze/farm": ["farms"],
    "tictactoe/perfect": ["unwinnable"],
    "tictactoe/corner-opening": ["unwinnable"],
    "tictactoe/two-corners": ["unwinnable"],
    "tictactoe/hold-the-draw": ["unwinnable"],
}
MODEL_FREE_IDS = (
    "textbook/testbed",
    "textbook/mountain-car",
    "tictactoe/connect-four",
    "tictactoe/gomoku",
    "tictactoe/gomoku-15",
)


def test_packs_list_each_level_file_once():
    packs = catalogue.list_built_in_packs().values()
    listed = [pack.path / name for pack in packs for name in (*pack.manifest.levels, "pack.toml")]
    assert sorted(listed) == sorted(catalogue.BUILT_IN_DIRECTORY.glob("*/*.toml"))


@pytest.mark.parametrize("id", PACK)
def test_name_description_and_map_fit_a_small_screen(id):
    level = load(id)
    assert 0 < len(level.keys.name) <= 24
    assert len(re.findall(r"[.?!](?: |$)", level.about)) == 2
    assert len(textwrap.wrap(level.about, 78)) <= 2
    if level.game in ("lake", "maze"):
        assert level.layout.width <= 14 and level.layout.height <= 12


@pytest.mark.parametrize("id", [id for id in PACK if id not in MODEL_FREE_IDS])
def test_optimal_policy_has_only_the_expected_remarks(id):
    solved = SolvedLevel(id)
    actual = list_remarks(solved.model, solved.solution, solved.level.max_steps)
    assert [remark.kind for remark in actual] == EXPECTED_REMARKS.get(id, [])
    # Gymnasium's step limits truncate some episodes of the optimal policy.
    if solved.model.ending.any() and id != "maze/farm" and "gym" not in id:
        assert solved.evaluation.outcomes["timeout"] < 0.01


def test_every_key_is_used_by_some_level():
    ids = [id for id in PACK if not id.startswith("textbook")] + ["classic/signpost"]
    documents = [load(id).document for id in ids]
    benchmark = ROOT / "tests" / "formats" / "maps" / "maze-benchmark.map"
    documents.append(load(benchmark, start="0,0", goal="0,4").document)  # for cut_corners
    documents.append(load("maze/heist", observation="planes").document)
    tiles = [tile for document in documents for tile in document.get("tiles", {}).values()]
    level_keys = {*GridKeys.__struct_fields__, *TicTacToeKeys.__struct_fields__}
    assert {key for document in documents for key in document} == level_keys
    assert {key for tile in tiles for key in tile} == set(Tile.__struct_fields__)


async def test_first_lake_is_won_with_eight_key_presses():
    screen = PlayScreen(load(PACK[0]))
    async with open_screen(screen) as pilot:
        await press_keys(pilot, "right", "right", "down", "right", "right", "right", "down", "down")
        assert screen.controller.episode.result == "win"
