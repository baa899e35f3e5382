"""Levels written as TOML."""

import tomllib
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.agents.policies.opponents import apply_opponent
from playground.formats import catalogue
from playground.formats.level_writer import to_toml
from playground.games.registry import build_level

COMMENTED = '''\
# Homework 3
format = 1
slip = "2/3"   # as in Gymnasium
game = "lake"

# the map
map = """
SFH
FFG
"""

# holes hurt
[tiles.H]
reward = -5  # a lot
'''


def round_trip_level(level):
    return build_level(tomllib.loads(to_toml(level.document)), level.id)


def assert_same_level(actual, expected):
    assert (actual.name, actual.gamma, actual.max_steps) == (
        expected.name,
        expected.gamma,
        expected.max_steps,
    )
    for field_name in ("outcome_offsets", "probability", "next_state", "reward", "start", "ending"):
        assert np.array_equal(
            getattr(actual.model, field_name), getattr(expected.model, field_name)
        )


def test_new_file_has_the_standard_layout():
    document = {"map": "S.\n.C\n", "tiles": {"!": {"reward": -2}}, "game": "maze", "wind": (0, 1)}
    assert to_toml(document) == (
        'format = 1\ngame = "maze"\nmap = """\nS.\n.C\n"""\nwind = [0, 1]\n\n'
        '[tiles."!"]\nreward = -2\n'
    )


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_comments_order_and_line_ends_are_preserved(line_end):
    document = tomllib.loads(COMMENTED) | {"map": "SHH\nFFG\n", "gamma": 0.5}
    document["tiles"]["H"]["reward"] = -2
    expected = COMMENTED.replace("SFH", "SHH").replace("-5", "-2")
    expected = expected.replace('"lake"\n', '"lake"\ngamma = 0.5\n')
    original = COMMENTED.replace("\n", line_end)
    assert to_toml(document, original) == expected.replace("\n", line_end)


@pytest.mark.parametrize(
    "tiles",
    [
        "tiles.H.reward = -5 # kept\ntiles.G.reward = 2",
        "tiles = { H = { reward = -5 }, G = { reward = 2 } } # kept",
        "[tiles] # kept\nH = { reward = -5 }\nG = { reward = 2 }",
    ],
)
def test_comments_are_preserved_in_each_table_syntax(tiles):
    document = {"game": "lake", "map": "SHG", "tiles": {"H": {"reward": 1, "slip": 0}, "x": {}}}
    text = to_toml(document, f'# top\ngame = "lake"\nmap = "SHG"\n{tiles}\n')
    assert tomllib.loads(text) == {"format": 1} | document
    assert "# top" in text and "# kept" in text


def test_built_in_levels_round_trip():
    for path in catalogue.list_built_in_paths().values():
        text = path.read_text("utf-8")
        document = {"format": 1} | tomllib.loads(text)
        assert tomllib.loads(to_toml(document)) == document
        assert to_toml(document, text) == text or "format" not in tomllib.loads(text)


VALUES = st.recursive(
    st.text() | st.booleans() | st.integers() | st.floats(allow_nan=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(["map", "name", "tiles", "slip", "a b"]), VALUES))
def test_arbitrary_keys_round_trip(document):
    for original in ("", COMMENTED):
        assert tomllib.loads(to_toml(document, original)) == {"format": 1} | document


PROBABILITIES = st.sampled_from([0, 0.25, "2/3", "0.5", Fraction(1, 3), np.float32(0.1), None])


@given(
    st.lists(st.text(" .#C!", min_size=3, max_size=3), max_size=3),
    st.sampled_from([list, tuple, np.array, "\n".join]),
    st.fixed_dictionaries(
        {},
        optional={
            "name": st.text(),
            "gamma": PROBABILITIES,
            "slip": PROBABILITIES,
            "max_steps": st.sampled_from([7, "7", 7.0, np.int64(7), None]),
            "wind": st.sampled_from([(0, 1, 0), np.arange(3), "0 1 1", range(3)]),
            "tiles": st.fixed_dictionaries({"!": st.fixed_dictionaries({"reward": PROBABILITIES})}),
        },
    ),
)
def test_saved_level_has_the_same_model(rows, convert_rows, changes):
    level = pg.load("maze", map=convert_rows(["S.C", *rows]), **changes)
    assert_same_level(round_trip_level(level), level)


def test_gymnasium_desc_array_is_a_valid_map():
    desc = np.asarray(["SFH", "FFG"], dtype="c")
    assert_same_level(round_trip_level(pg.load("lake", map=desc)), pg.load("lake", map="SFH\nFFG"))


def test_key_override_preserves_a_custom_opponent():
    opposed = apply_opponent(pg.load("tictactoe/random"), "optimal")
    assert pg.solve(pg.load(opposed, gamma=0.9)).start_value == 0


def test_tile_table_order_is_irrelevant():
    tables = [("H", {"reward": -2}), ("hole", {"reward": -3})]
    for tiles in (dict(tables), dict(reversed(tables))):
        level = build_level({"game": "lake", "map": "SH", "tiles": tiles}, "")
        assert level.model.reward.min() == -2
