"""A stored record stays with its level when the level gains a key."""

from pathlib import Path

import pytest

import playground as pg
from playground.formats.records import compute_fingerprint


def remove_key(document, removed_key):
    return {key: value for key, value in document.items() if key != removed_key}


@pytest.mark.parametrize("name", ["cliff", "corners", "dyna-maze", "windy"])
def test_textbook_record_survives_the_higher_step_limit(name):
    document = pg.load(f"textbook/{name}").document
    assert compute_fingerprint(document) == compute_fingerprint(remove_key(document, "max_steps"))
    assert compute_fingerprint(document) != compute_fingerprint({**document, "max_steps": 5})


@pytest.mark.parametrize(("moves", "expected"), [(4, True), (8, False)])
def test_cut_corners_is_a_rule_only_with_diagonal_moves(moves, expected):
    path = Path(__file__).parent / "maps" / "maze-benchmark.map"
    document = pg.load(path, start="0,0", goal="0,4", moves=moves).document
    assert (
        compute_fingerprint(document) == compute_fingerprint(remove_key(document, "cut_corners"))
    ) == expected
