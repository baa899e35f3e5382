"""Input past a limit is rejected with that limit, and large input within the limits loads."""

import pickle
import re

import pytest

import playground as pg
from playground import limits
from playground.formats.level_writer import to_toml
from playground.formats.recording import save_episode
from playground.formats.tables.reader import read_table_file
from playground.games.registry import build_level
from tests.paths import ROOT

MANUAL = ROOT / "docs" / "limits.md"
LETTERS = [chr(0x4E00 + number) for number in range(limits.TILES + 1)]


def test_manual_states_every_limit():
    rows = re.findall(r"\| ([\d,]+)( MB)?[^|]*\| `([A-Z_]+)` \|", MANUAL.read_text("utf-8"))
    stated = {name: int(n.replace(",", "")) * (2**20 if mb else 1) for n, mb, name in rows}
    assert stated | {"MB": 2**20} == {k: v for k, v in vars(limits).items() if k.isupper()}


def build_cycle(count):
    return [{"from": n, "action": n, "to": (n + 1) % count} for n in range(count)]


@pytest.mark.parametrize(
    ("game", "keys", "limit"),
    [
        ("lake", {"map": "SG", "tiles": {letter: {} for letter in LETTERS}}, limits.TILES),
        ("maze", {"map": ["S" + "*" * 64] * 65}, limits.GRID_OBJECTS),
        ("bandit", {"arms": [0] * (limits.ACTIONS + 1)}, limits.ACTIONS),
        ("graph", {"transitions": build_cycle(limits.ACTIONS + 1)}, limits.ACTIONS),
        ("graph", {"transitions": build_cycle(3000)}, limits.PAIRS),
        ("cartpole", {"bins": [100] * 4}, limits.STATES),
    ],
)
def test_level_past_a_limit_is_rejected(game, keys, limit):
    with pytest.raises(pg.InputError, match=f"limit of {limit:,}"):
        build_level({"game": game, **keys}, "large")


def test_toml_item_limit_counts_a_map_as_one_value(tmp_path):
    path = tmp_path / "level.toml"
    path.write_text('game = "bandit"\narms = [' + "1," * (limits.TOML_ITEMS + 1))
    with pytest.raises(pg.InputError, match="values or lines of TOML"):
        pg.load(path)
    rows = "S" + "\n".join(["=" * 1024] * 1024)[1:]
    path.write_text(f'game = "maze"\nmap = """\n{rows}"""\n[tiles."="]')
    assert pg.load(path).layout.cell_count == 1024**2


def test_file_too_large_to_load_is_not_saved(tmp_path, monkeypatch):
    level = pg.load("lake")
    monkeypatch.setattr(limits, "RECORDING_FILE_BYTES", 100)
    with pytest.raises(pg.InputError, match="limit of 100"):
        save_episode(tmp_path / "episode.json", level, level.create_episode(0))
    monkeypatch.setattr(limits, "TOML_ITEMS", 5)
    with pytest.raises(pg.InputError, match="limit of 5"):
        to_toml(level.document)


def test_many_door_types_give_one_remark_for_their_key():
    doors = "".join(LETTERS[:500])
    tiles = {door: {"needs": "K"} for door in doors}
    analysis = pg.check("maze/two-bites", map=f"CS{doors}K", tiles=tiles)
    assert [remark.kind for remark in analysis.remarks].count("locked key") == 1
    assert "is behind" in " ".join(analysis.format_remarks())


def pickle_nested_pairs(depth):
    pair = ()
    for _ in range(depth):
        pair = pair, pair
    return pickle.dumps(pair, 2)[2:-1]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"\x80\x02}" + pickle_nested_pairs(50) + b"K\x00s.", "nested items"),
        (b"\x80\x02}K\x00" + b"\x85" * 10**6 + b"K\x00s.", "nested items"),
        (b"\x80\x02]r\xff\xff\xff\x1f.", "damaged"),
        (b"0 " * (limits.TABLE_CELLS + 2), "cells"),
        (b"0\r" * (limits.TABLE_LINES + 1), "lines"),
        (b"PK\x03\x04" + b"PK\x01\x02" * (limits.TABLE_ARRAYS + 1), "50,001 arrays"),
    ],
    ids=["doubled key", "deep key", "far memo", "spaced cells", "lines", "arrays"],
)
def test_table_past_a_limit_is_rejected(content, expected, tmp_path):
    (path := tmp_path / "table").write_bytes(content)
    with pytest.raises(pg.InputError, match=expected):
        read_table_file(path)
