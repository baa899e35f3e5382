import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.formats import catalogue
from playground.formats.level_writer import to_toml
from playground.games.analysis.level_check import LevelCheck
from playground.games.editing import strokes
from playground.games.editing.draft import Draft, DraftVersion
from playground.games.editing.editable_map import CursorState, EditableMap
from playground.render.scene import View

EMPTY_ROWS = ("....",) * 4


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (strokes.rasterize_line((0, 0), (3, 3)), "#... .#.. ..#. ...#"),
        (strokes.rasterize_line((1, 3), (1, 1)), ".... .### .... ...."),
        (strokes.rasterize_rectangle((3, 3), (0, 1)), ".### .#.# .#.# .###"),
        (strokes.rasterize_filled_rectangle((2, 2), (1, 0)), ".... ###. ###. ...."),
        (
            strokes.find_connected_region(("..#.", ".#..", "#...", "...."), (0, 0)),
            "##.. #... .... ....",
        ),
    ],
)
def test_tools_cover_the_expected_cells(cells, expected):
    assert strokes.paint_cells(EMPTY_ROWS, cells, "#") == tuple(expected.split())


CELLS = st.tuples(st.integers(0, 5), st.integers(0, 5))
EDITS = st.lists(
    st.tuples(
        st.sampled_from([*strokes.SHAPES, "fill", "resize", "keys"]),
        CELLS,
        CELLS,
        st.sampled_from("S.#C!"),
    ),
    max_size=6,
)
WINDY_MAZE = {"game": "maze", "map": "S  #\n#  C\n", "wind": [0, 1, 0, 0]}


def apply_edit(draft, tool, start, end, character):
    rows, (height, width) = draft.current.rows, draft.current.shape
    cells_in_map = [(row % height, column % width) for row, column in (start, end)]
    if tool == "keys":
        draft.change_keys({"gamma": f"0.{start[0]}", "tiles": {"!": {"reward": end[0]}}})
    elif tool == "resize":
        draft.set_rows(strokes.resize_rows(rows, start[0] + 1, start[1] + 1, character))
    else:
        cells = (
            strokes.find_connected_region(rows, cells_in_map[0])
            if tool == "fill"
            else strokes.SHAPES[tool](*cells_in_map)
        )
        draft.set_rows(strokes.paint_cells(rows, cells, character))


@given(EDITS)
def test_undo_and_redo_restore_each_document(edits):
    draft = Draft(WINDY_MAZE)
    documents = [draft.current.document]
    for edit_arguments in edits:
        previous = draft.current
        apply_edit(draft, *edit_arguments)
        documents += [draft.current.document] * (draft.current is not previous)
    for document in reversed(documents[:-1]):
        draft.undo()
        assert draft.current.document == document
    assert draft.current.document == WINDY_MAZE
    for document in documents[1:]:
        draft.redo()
        assert draft.current.document == document


@given(EDITS)
def test_saved_map_round_trips(edits):
    draft = Draft(WINDY_MAZE)
    for edit_arguments in edits:
        apply_edit(draft, *edit_arguments)
    reloaded = DraftVersion.from_document(
        tomllib.loads(to_toml(draft.current.document, to_toml(WINDY_MAZE)))
    )
    assert [row.replace(" ", ".") for row in reloaded.rows] == [
        row.replace(" ", ".") for row in draft.current.rows
    ]
    assert (reloaded.find_error() is None) == any("S" in row for row in reloaded.rows)


def test_list_map_preserves_row_comments():
    text = 'format = 1\ngame = "lake"\nmap = [\n  "SF",  # top\n  "FG",  # bottom\n]\n'
    draft = Draft(tomllib.loads(text))
    draft.set_rows(("SH", "FG"))
    assert to_toml(draft.current.document, text) == text.replace("SF", "SH")


def test_changes_with_one_merge_base_are_one_undo_step():
    draft = Draft({"game": "lake", "map": "SFFG"})
    previous = draft.current
    for rows in (("SHFG",), ("SHHG",)):
        draft.set_rows(rows, merge_base=previous)
    draft.undo()
    assert draft.current is previous


def test_change_keys_rejects_only_new_errors():
    draft = Draft({"game": "lake", "map": "SFFG"})
    with pytest.raises(pg.InputError, match="one number a column"):
        draft.change_keys({"wind": "1 2"})
    draft.set_rows(("FFFG",))
    draft.change_keys({"gamma": "0.5", "name": "12"})
    assert draft.current.document == {"game": "lake", "map": "FFFG\n", "gamma": 0.5, "name": "12"}


def test_tic_tac_toe_side_follows_from_the_marks():
    draft = Draft({"game": "tictactoe"})
    draft.set_rows(("X..", "...", "..."))
    assert draft.current.build_level().keys.side == "O"


def render_preview(preview, rows):
    scene = preview.build_scene(rows, CursorState((9, 9), (0, 0)), False)
    return (
        scene.draw_canvas(View(2 * len(rows[0]), len(rows), uses_pixels=False))
        .to_plain_text()
        .split()
    )


def test_preview_shows_the_route_unreachable_cells_and_newer_rows():
    version = DraftVersion.from_document({"game": "maze", "map": "S..C#."})
    preview = version.build_preview(LevelCheck.from_level(version.build_level()))
    assert render_preview(preview, version.rows) == ["S", "→", "→", "C", "██×"]
    assert render_preview(preview, ("S!.C#.",)) == ["S", "!", "→", "C", "██×"]
    assert render_preview(preview, version.rows) == ["S", "→", "→", "C", "██×"]


def test_preview_has_the_start_value_of_every_built_in_grid():
    for entry in catalogue.list_entries():
        if EditableMap.find_type(entry.game) is not None and not entry.id.startswith("tictactoe"):
            version = DraftVersion.from_document(entry.document)
            analysis = LevelCheck.from_level(version.build_level())
            start_cell = analysis.level.world.agent_cells[analysis.model.start.argmax()]
            start = divmod(int(start_cell), version.shape[1])
            assert (
                version.build_preview(analysis).get_value_at(start)
                == analysis.solution.values[analysis.model.start.argmax()]
            )


def test_cell_behind_a_door_shows_the_value_with_the_key():
    version = DraftVersion.from_document({"game": "maze", "map": "SKD.C", "gamma": 0.5})
    preview = version.build_preview(LevelCheck.from_level(version.build_level()))
    values = [preview.get_value_at((0, column)) for column in range(4)]
    assert np.allclose(values, [0.125, 0.25, 0.5, 1])
