import pytest

import playground as pg

TILES = {
    "$": {"name": "box", "box": True},
    "o": {"name": "target", "target": True},
    "a": {"name": "gate", "gate": "closed"},
    "t": {"name": "switch", "toggles": "a"},
    ">": {"name": "conveyor", "slide": "right"},
    "x": {"name": "cat", "enemy": "chase"},
    "r": {"name": "ghost", "enemy": "random"},
    "y": {"name": "key"},
}


def list_map_remarks(rows, **keys):
    check = pg.check("maze", map=rows.split(), tiles=TILES, **keys)
    remarks = check.level.list_diagnostics(check.reachable_mask, check.solution)
    return {remark.kind: remark for remark in remarks}


@pytest.mark.parametrize(
    ("rows", "kind", "cells"),
    [
        ("S..$ .$.. o..o", "stuck box", [(0, 3)]),  # a corner
        ("S.$. .... o...", "stuck box", [(0, 2)]),  # it cannot leave the top edge
        ("S$oo", "few boxes", [(0, 2), (0, 3)]),
        ("SaC", "no switch", [(0, 1)]),
        ("StC", "no gate", [(0, 1)]),
        ("S...x..C", "capture", [(0, 4)]),
        ("tS.C #a##", "unused", [(0, 0)]),
        ("C.S>..", "unused", [(0, 3)]),
        ("C.S$..", "unused", [(0, 3)]),
        ("SyC", "no effect", [(0, 1)]),
        ("S. ..", "no goal", []),
    ],
)
def test_problem_is_located(rows, kind, cells):
    assert list(list_map_remarks(rows)[kind].cells) == cells


@pytest.mark.parametrize("rows", ["S... .$$. o..o", "tSaC", "S>>.C", "SC.....x", "S$. #.# #C#"])
def test_sound_level_has_no_remark(rows):
    assert not list_map_remarks(rows)


def test_capture_probability_is_the_minimum_over_policies():
    # The agent cannot pass. The ghost has the agent's cell as its only neighbour after a bump.
    assert "is certain" in list_map_remarks("Sr", max_steps=1)["capture"].text
    # After a bump, the ghost steps left or right with equal probability.
    assert "probability 50%" in list_map_remarks("Sr.", max_steps=1)["capture"].text
