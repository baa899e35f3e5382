"""The editor's map and brushes for a board position."""

from playground.games.analysis.level_check import LevelCheck
from playground.games.editing.editable_map import Brush, CursorState, EditableMap, MapPreview, Rows
from playground.games.keys import Document, read_keys
from playground.games.tictactoe.level import TicTacToeKeys
from playground.games.tictactoe.look import create_scene
from playground.games.tictactoe.notation import split_rows
from playground.games.tictactoe.rules import Rules
from playground.render.board_scene import BoardScene
from playground.render.grounds import TileArt
from playground.render.marks import MARK_COLOURS, SLATE
from playground.render.scene import Scene, View
from playground.render.tilemap import Cell


class EditablePosition(EditableMap):
    KEYS_TYPE, MAP_KEY = TicTacToeKeys, "board"
    KEY_DESCRIPTIONS = frozendict(
        rows="The height of the board",
        columns="The width of the board",
        line_length="How many marks in a line win",
        gravity="Whether a mark falls to the lowest empty cell of its column",
        side="The agent's mark; X moves first",
        opponent="How the other side plays",
        observation="What a policy receives",
    )

    def __init__(self, document: Document) -> None:
        self.keys = keys = read_keys(TicTacToeKeys, document)
        cells = "".join(c if c in "XO" else "." for c in "".join(split_rows(keys.board)))
        cells = cells.ljust(keys.rules.cell_count, ".")
        self.rows = tuple(cells[row * keys.columns :][: keys.columns] for row in range(keys.rows))
        self.eraser = "."
        empty = TileArt("flat", SLATE)
        self.brushes = [
            Brush(mark, mark, empty._replace(glyph=mark, label=mark, foreground=MARK_COLOURS[mark]))
            for mark in "XO"
        ] + [Brush(".", "empty", empty)]

    @classmethod
    def create_blank_document(cls, game: str) -> dict[str, object]:
        return {"game": game}

    def build_key_changes(self, rows: Rows) -> dict[str, object]:
        """The marks determine whose turn it is, and so the key `side`."""
        board = "/".join(rows)
        changes: dict[str, object] = {"board": board}
        if (difference := board.count("X") - board.count("O")) in (0, 1):
            changes["side"] = "XO"[difference]
        return changes

    @classmethod
    def fit_map(cls, document: Document, rows: Rows) -> dict[str, object]:
        """Crop or pad on the right and at the bottom or, with gravity, at the top."""
        keys = read_keys(TicTacToeKeys, document)
        if not keys.board or (len(rows), len(rows[0])) == (keys.rows, keys.columns):
            return {}
        padding = ("",) * keys.rows
        rows = (padding + rows)[-keys.rows :] if keys.gravity else (rows + padding)[: keys.rows]
        return {"board": "/".join(row.ljust(keys.columns, ".")[: keys.columns] for row in rows)}

    def build_preview(self, rows: Rows, analysis: LevelCheck | None = None) -> MapPreview:
        return _PositionPreview(self.keys, rows, analysis)


class _PositionPreview(MapPreview):
    def __init__(self, keys: TicTacToeKeys, rows: Rows, analysis: LevelCheck | None) -> None:
        self.keys, self.rows, self.analysis = keys, rows, analysis

    def build_scene(self, rows: Rows, cursor_state: CursorState, shows_values: bool) -> BoardScene:
        rules = Rules(len(rows), len(rows[0]), self.keys.line_length, self.keys.gravity)
        scene, (row, column) = create_scene(rules, "".join(rows)), cursor_state.cursor
        scene.cursor_cell = row * rules.columns + column
        if shows_values and self.analysis is not None and rows == self.rows:
            solved = self.analysis.level.build_initial_scene(self.analysis.build_overlay())
            if isinstance(solved, BoardScene) and solved.cells == scene.cells:
                scene.labels = solved.labels
        return scene

    def get_cell_at(self, scene: Scene, view: View, column: int, row: int) -> Cell | None:
        assert isinstance(scene, BoardScene)
        cell = scene.get_cell_at(view, column, row)
        return None if cell is None else divmod(cell, scene.columns)
