import pytest

import playground as pg
from playground.mdp.remarks import list_remarks
from tests.mdp.models import build_grid_level

REPEATING_TILES = {"*": {"once": False}}
BRIDGE = ["#" + "H" * 30, "S" + "F" * 29 + "G", "#" + "H" * 30]


def get_remark_texts(level):
    level_remarks = list_remarks(level.model, pg.solve(level), level.max_steps)
    return {remark.kind: remark.format_text(level.look.describe) for remark in level_remarks}


@pytest.mark.parametrize(
    "name", ["lake", "lake/gym-4x4", "lake/gym-8x8", "maze", "maze/two-bites", "tictactoe"]
)
def test_well_formed_level_has_no_remarks(name):
    assert get_remark_texts(pg.load(name)) == {}


@pytest.mark.parametrize(
    ("level", "kind", "expected"),
    [
        (build_grid_level("S#C"), "unwinnable", "No path leads to a win"),
        (
            build_grid_level("S....C", max_steps=3),
            "limit",
            "takes 5 moves, and the step limit is 3",
        ),
        (pg.load("lake/gym-8x8", max_steps=60), "limit", "the step limit is 60"),
        (
            build_grid_level("S.!.C"),
            "stands",
            "stays for ever at row 0, column 0: every other path has a lower value",
        ),
        (build_grid_level("S.!.C", slip=0.2), "stands", "every other path has a lower value"),
        (build_grid_level("S*..C", tiles=REPEATING_TILES), "farms", "higher return than winning"),
        (
            build_grid_level("S*..C", tiles=REPEATING_TILES, gamma=1),
            "inf",
            "gives unbounded reward, so the value is inf",
        ),
        (
            build_grid_level("HS.....G", "lake", step_reward=-1),
            "gives-up",
            "chooses a loss, from row 0, column 1",
        ),
        (pg.load("lake/gym-8x8", gamma=1), "dawdles", "where 14 could win"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_remark_kind_and_text(level, kind, expected):
    texts = get_remark_texts(level)
    assert list(texts) == [kind]
    assert expected in texts[kind]


def test_hopeless_remark_gives_the_length_and_probability():
    text = get_remark_texts(build_grid_level(BRIDGE, "lake", slip=0.9))["hopeless"]
    assert text.startswith("A win is 30 moves away")
    assert "e-" in text


def test_trap_remark_gives_the_location_of_the_trap():
    tiles = {"T": {"send_to": "t"}, "t": {}}
    texts = get_remark_texts(build_grid_level("CST#t", tiles=tiles, step_reward=-1, gamma=1))
    assert texts == {
        "-inf": "A trap at row 0, column 4 has unbounded cost, so the value is -inf in 1 state."
        " Use a gamma under 1."
    }


def test_oscillating_return_is_reported():
    tiles = {"+": {"reward": 1}, "-": {"reward": -1, "start": True}}
    texts = get_remark_texts(build_grid_level("-+", tiles=tiles, bump_reward=-1, gamma=1))
    assert "does not converge" in texts["undefined"]
