"""The scene of a tile map, which selects between pixels and characters."""

from dataclasses import dataclass
from types import ModuleType

import numpy as np

from playground.render.canvas import Canvas
from playground.render.colours import Colour, Image, to_image
from playground.render.scene import Scene, View
from playground.render.tilemap import characters, pixels
from playground.render.tilemap.board import Board, Cell, Frame, Mark
lazy from playground.render.badges import StepCells, draw_badge


@dataclass
class TileScene(Scene):
    board: Board
    animation_duration: float = 0.0

    def __post_init__(self) -> None:
        if self.board.shows_overlay:  # the actor then only marks its cell
            self.animation_duration = 0.0

    def get_frame(self, view: View) -> Frame:
        return self._select_renderer(view).compute_frame(self.board, view)

    def draw_canvas(self, view: View) -> Canvas:
        renderer, frame = self._select_renderer(view), self.get_frame(view)
        canvas: Canvas = renderer.draw_board(self.board, frame, view)
        # In characters, the last column and row of a tall cell may be grid lines.
        margin = int(renderer is characters and frame.cell_height > 1 and not self.board.has_walls)
        size = frame.cell_width - margin, max(int(frame.cell_height) - margin, 1)
        actor = self.board.actor
        # In a cell of one row, a badge would hide the actor.
        reserved_cell = actor.cell if actor is not None and size[1] == 1 else None
        for cell, badge in self.badges.items():
            if frame.contains_cell(cell) and cell != reserved_cell:
                draw_badge(canvas, badge, (*frame.get_cell_origin(cell), *size))
        return canvas

    def get_step_cells(self) -> StepCells | None:
        actor = self.board.actor
        if actor is None or actor.previous_cell is None:
            return None
        return StepCells(actor.previous_cell, actor.cell)

    def get_fences(self) -> dict[Cell, Colour]:
        """Return the cells that have a barrier on their right side, with its colour."""
        return {}

    def get_cell_at(self, view: View, column: int, row: int) -> Cell | None:
        return self.get_frame(view).get_cell_at(column, row)

    def get_state_at(self, view: View, column: int, row: int) -> int | None:
        """A board knows its cells' states only if it has `cell_states` or an overlay."""
        cell, board = self.get_cell_at(view, column, row), self.board
        if cell is None or (board.overlay is None and board.cell_states is None):
            return None
        return board.get_cell_state(cell)

    def mark_state(self, state: int, colour: Colour, text: str = "") -> None:
        if (cell := self.board.find_state_cell(state)) is not None:
            self.mark_cell(cell, colour, text)

    def mark_cell(self, cell: Cell, colour: Colour, text: str = "") -> None:
        self.board.marks = {**self.board.marks, cell: Mark(colour, text)}

    def get_action_at(self, view: View, column: int, row: int) -> int | None:
        """Return the move whose direction is closest to that of the clicked cell."""
        cell, actor, moves = self.get_cell_at(view, column, row), self.board.actor, self.board.moves
        if cell is None or actor is None:
            return None
        offset = np.subtract(cell, actor.cell)
        if not offset.any():
            return moves.index((0, 0)) if (0, 0) in moves else None
        return int(np.argmax(moves @ offset / np.maximum(np.hypot(*np.transpose(moves)), 1)))

    def fits_view(self, view: View) -> bool:
        return self._shows_whole_map(self.get_frame(view))

    def get_text_size(self) -> tuple[int, int]:
        return characters.get_text_size(self.board)

    def render_image(self) -> Image:
        height, width = self.board.tile_indices.shape
        size = max(1, min(16, 1024 // max(height, width)))
        frame = Frame(range(height), range(width), size, size / 2, 0, 0)
        scale = max(1, 256 // (size * max(height, width)))
        return to_image(pixels.render_pixels(self.board, frame, 1.0), scale)

    def _select_renderer(self, view: View) -> ModuleType:
        """Values need one row of characters, so `characters` may fit where `pixels` does not."""
        if not view.uses_pixels:
            return characters
        board = self.board
        if board.shows_overlay and board.focus is None:
            for renderer in (pixels, characters):
                if self._shows_whole_map(renderer.compute_frame(board, view)):
                    return renderer
        return pixels

    def _shows_whole_map(self, frame: Frame) -> bool:
        return (len(frame.rows), len(frame.columns)) == self.board.tile_indices.shape
