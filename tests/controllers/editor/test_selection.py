import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.controllers.editor.painter import Painter
from playground.games.editing import regions
from playground.games.editing.draft import Draft


def create_painter(text, **keys):
    return Painter(Draft({"game": "maze", "map": text.split(), **keys}))


def select_region(painter, first, second):
    for cell in (first, second):
        painter.set_cursor(cell)
        painter.start_tool("select")


def get_map(painter):
    return " ".join(painter.draft.current.rows)


def paint_tile(painter, name, cell):
    painter.select_brush([brush.name for brush in painter.editable_map.brushes].index(name))
    painter.set_cursor(cell)
    painter.apply_tool()


def wire_cells(painter, *cells):
    for cell in cells:
        painter.set_cursor(cell)
        painter.start_tool("wire")


def test_move_erases_the_source_and_is_one_undo_step():
    painter = create_painter("S#.. !*.. ...C")
    select_region(painter, (1, 1), (0, 0))
    painter.move_region()
    painter.move_cursor("right")
    assert get_map(painter) == "S#.. !*.. ...C"
    painter.apply_tool()
    assert get_map(painter) == ".S#. .!*. ...C"
    painter.undo()
    assert get_map(painter) == "S#.. !*.. ...C"


def test_paste_is_clipped_at_the_edge_and_can_be_repeated():
    painter = create_painter("S#.. !*.. ...C")
    select_region(painter, (0, 1), (1, 0))
    painter.cut_region()
    for cell in ((2, 0), (0, 3)):
        painter.set_cursor(cell)
        painter.paste_region()
        painter.apply_tool()
    assert get_map(painter) == "...S ...! S#.C"


def test_dragging_a_selection_moves_it():
    painter = create_painter("S#.. .... ...C")
    painter.select_tool("select")
    for start, end in (((0, 0), (0, 1)), ((0, 1), (1, 3))):
        painter.press_mouse(start)
        painter.move_mouse(end)
        painter.release_mouse()
    assert get_map(painter) == ".... ..S# ...C"


@pytest.mark.parametrize(("axis", "expected"), [("left-right", "v<S C.."), ("up-down", "..C S>^")])
def test_mirror_reverses_the_conveyors_along_its_axis(axis, expected):
    painter = create_painter("S.. ..C")
    paint_tile(painter, "conveyor →", (0, 1))
    paint_tile(painter, "conveyor ↓", (0, 2))
    painter.mirror_region(axis)
    assert get_map(painter) == expected


@given(st.integers(-4, 6), st.integers(-4, 6))
def test_paste_matches_a_cell_by_cell_copy(top, left):
    rows, patch = ("abcd", "efgh", "ijkl"), ("123", "456")
    cells = {(top + r, left + c): patch[r][c] for r in range(2) for c in range(3)}
    expected = ["".join(cells.get((r, c), rows[r][c]) for c in range(4)) for r in range(3)]
    assert list(regions.paste_patch(rows, patch, (top, left))) == expected


def test_level_defines_only_the_ready_made_tiles_that_it_uses():
    painter = create_painter("S...C")
    paint_tile(painter, "cat", (0, 3))
    assert painter.draft.current.document["tiles"] == {
        "c": {"name": "cat", "enemy": "chase", "randomness": 0.25}
    }
    painter.erase_cell()
    assert "tiles" not in painter.draft.current.document


def test_ready_made_tile_avoids_the_characters_that_the_level_uses():
    painter = create_painter("S.a.c", tiles={"a": {"reward": 5}})  # c is cheese in lower case
    for name, column in (("cat", 1), ("switch", 3)):
        paint_tile(painter, name, (0, column))
    layout = painter.draft.current.build_level().layout
    cat, prize, switch, cheese = map(layout.get_tile, range(1, 5))
    assert (cat.enemy, prize.reward, cheese.ends) == ("chase", 5, "win")
    assert [layout.tiles[gate].gate for gate in switch.toggles] == ["closed", "open"]


def test_wire_separates_one_gate_from_the_shared_circuit_and_a_second_wire_disconnects_it():
    def find_shortest_win():
        return pg.check(painter.draft.current.build_level()).shortest

    painter = create_painter("..S..C")
    for name, column in (("switch", 1), ("gate", 3), ("gate", 4)):
        paint_tile(painter, name, (0, column))
    assert find_shortest_win() == 5
    wire_cells(painter, (0, 4), (0, 0))
    assert find_shortest_win() == 9  # the first switch must be entered an odd number of times
    wire_cells(painter, (0, 0), (0, 4))
    assert find_shortest_win() is None


def test_wire_needs_a_gate():
    with pytest.raises(pg.InputError, match="one end on a gate"):
        wire_cells(create_painter("S..C"), (0, 1), (0, 2))
