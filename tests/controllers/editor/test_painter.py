import pytest

from playground.controllers.editor.painter import TOOLS, Painter
from playground.games.editing.draft import Draft

ROWS = "SFFF", "FFFF", "FFFG"


def create_painter(tool="pen"):
    painter = Painter(Draft({"game": "lake", "map": list(ROWS)}))
    painter.cycle_tool(TOOLS.index(tool))
    return painter


@pytest.mark.parametrize(
    ("tool", "expected"),
    [("pen", "SHFF FFHF FFFG"), ("filled rectangle", "SHHF FHHF FFFG"), ("fill", "SHHH HHHH HHHG")],
)
def test_drag_is_one_undo_step(tool, expected):
    painter = create_painter(tool)
    painter.press_mouse((0, 1))
    painter.move_mouse((1, 2))
    painter.release_mouse()
    assert painter.draft.current.rows == tuple(expected.split())
    painter.undo()
    assert painter.draft.current.rows == ROWS


def test_undo_cancels_an_unfinished_shape_and_keeps_the_last_change():
    painter = create_painter("line")
    painter.erase_cell()
    painter.apply_tool()
    painter.move_cursor("right", 10)
    assert (painter.displayed_rows[0], painter.draft.current.rows[0]) == ("HHHH", "FFFF")
    painter.undo()
    assert painter.displayed_rows[0] == "FFFF"


def test_pick_selects_the_brush_under_the_cursor():
    painter = create_painter()
    painter.set_cursor((2, 3))
    painter.pick_brush()
    assert painter.brush.character == "G"
