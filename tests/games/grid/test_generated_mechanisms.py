"""Generated levels with cats, boxes and sliding ice."""

from hashlib import sha256

import pytest

import playground as pg
from playground.games.grid.generators.registry import generate_document
from playground.games.registry import build_level


@pytest.mark.parametrize("game", ["lake", "maze"])
@pytest.mark.parametrize(
    "settings", [{"cats": 1}, {"boxes": 1}, {"ice": 0.4}, {"cats": 1, "ice": 0.2}], ids=str
)
def test_level_has_the_requested_things_and_can_be_won(game, settings):
    side = 5 if game == "lake" else 7
    document = generate_document(game, side, side, 1, **settings)
    cells, box_count = document["map"], settings.get("boxes", 0)
    assert (cells.count("c"), "~" in cells) == (settings.get("cats", 0), "ice" in settings)
    assert cells.count("$") == cells.count("o") == box_count
    level = build_level(document, "generated")
    results = [pg.rollout(level, "optimal", seed=seed).result for seed in range(20)]
    assert results.count("win") >= 8


def test_zero_mechanisms_change_nothing():
    plain = generate_document("maze", 9, 9, 3)
    assert generate_document("maze", 9, 9, 3, cats=0, boxes=0, ice=0) == plain


def test_seed_gives_the_same_level_on_every_machine(cli):
    result = cli("generate", "maze", "--size", "7x7", "--cats", 1, "--ice", 0.2, "--seed", 5)
    assert sha256(result.out.encode()).hexdigest()[:12] == "5ba409a4d6d5"


@pytest.mark.parametrize(
    ("side", "settings", "expected"),
    [(41, {"cats": 3}, "too many to check"), (3, {"boxes": 3}, "could be won")],
)
def test_impossible_request_is_rejected(side, settings, expected):
    with pytest.raises(pg.InputError, match=expected):
        generate_document("maze", side, side, 0, **settings)
