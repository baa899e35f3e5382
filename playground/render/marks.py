"""A small board of large X and O marks, as in Tic-Tac-Toe."""

from functools import lru_cache

import numpy as np

from playground.mdp.arrays import Floats
from playground.render import colours
from playground.render.board_scene import BoardScene, CellGrid
from playground.render.canvas import Canvas, Pixels
from playground.render.scene import View

MARK_COLOURS = {"X": 0xFF6B6B, "O": 0x4CC9F0}
SLATE, GRIDLINE, SELECTED, WINNING = 0x1F2637, 0x55617F, 0x39466B, 0x5C5426
_LARGE_GLYPHS = {"X": ("\\ /", " X ", "/ \\"), "O": ("╭─╮", "│ │", "╰─╯")}
_MIN_PIXEL_SIZE = 6  # of a cell
_MAX_NUMBERED_COUNT = 10  # cells; a larger board names them by letter and number


class MarksScene(BoardScene):
    def get_text_size(self) -> tuple[int, int]:
        return 10 * self.columns, 4 * self.rows

    def compute_grid(self, view: View) -> CellGrid:
        max_width, max_height = view.columns // self.columns, view.rows // self.rows
        if self._can_use_pixels(view):
            height = min(max_width // 2, max_height, 14)
            width = 2 * height
        else:
            width, height = max(min(max_width, 12), 2), max(min(max_height, 6), 2)
        left, top = (
            (view.columns - self.columns * width) // 2,
            (view.rows - self.rows * height) // 2,
        )
        return CellGrid(max(left, 0), 2 * max(top, 0), width, 2 * height)

    def draw_board(self, canvas: Canvas, view: View) -> None:
        grid, uses_pixels = self.compute_grid(view), self._can_use_pixels(view)
        (left, top), width, height = grid.get_origin(0, 0), grid.cell_width, grid.cell_height // 2
        if uses_pixels:
            canvas.draw_pixels(left, top, self._render_pixels(width, view.phase))
        else:
            rule = "┼".join(["─" * (width - 1)] * self.columns)
            blank = "│".join([" " * (width - 1)] * self.columns)
            for y in range(self.rows * height - 1):
                line = rule if y % height == height - 1 else blank
                canvas.draw_text(left, top + y, line, colours.GREY)
        draw_cell = self._draw_label if uses_pixels else self._draw_characters
        for cell in range(len(self.cells)):
            draw_cell(canvas, cell, *grid.get_origin(*divmod(cell, self.columns)), width, height)

    def _can_use_pixels(self, view: View) -> bool:
        size = min(view.columns // self.columns, 2 * (view.rows // self.rows))
        return view.uses_pixels and size >= _MIN_PIXEL_SIZE

    def _get_name(self, cell: int) -> str:
        row, column = divmod(cell, self.columns)
        is_numbered = len(self.cells) <= _MAX_NUMBERED_COUNT
        return str(cell) if is_numbered else f"{chr(ord('a') + column)}{row + 1}"

    def _get_background(self, cell: int) -> colours.Colour:
        if (label := self.labels.get(cell)) and label.heat_colour is not None:
            return int(colours.mix_colours(label.heat_colour, SLATE, 0.4))
        if cell in self.win_line:
            return WINNING
        return SELECTED if cell == self.selected_cell else SLATE

    def _render_pixels(self, size: int, phase: float) -> Pixels:
        pixels = np.full((self.rows * size, self.columns * size), GRIDLINE, np.int32)
        for cell, mark in enumerate(self.cells):
            y, x = cell // self.columns * size, cell % self.columns * size
            tile = pixels[y : y + size - 1, x : x + size - 1]
            tile[:] = self._get_background(cell)
            if mark in MARK_COLOURS and (progress := self.get_progress(cell, phase)):
                is_drawn = _compute_stroke_times(mark, size - 1) <= progress
                tile[is_drawn] = MARK_COLOURS[mark]
                is_top_edge = is_drawn & ~np.roll(is_drawn, 1, axis=0)
                weight = 0.3 * (size >= 16)
                tile[is_top_edge] = colours.mix_colours(MARK_COLOURS[mark], colours.WHITE, weight)
            if cell in (self.selected_cell, self.opponent_cell):
                corner_length = max(size // 5, 2)
                corners = np.r_[0:corner_length, -corner_length:0]
                colour = colours.WHITE if cell == self.selected_cell else colours.STOCHASTIC
                tile[np.ix_([0, -1], corners)] = tile[np.ix_(corners, [0, -1])] = colour
        return pixels[:-1, :-1]

    def _draw_label(
        self, canvas: Canvas, cell: int, left: int, top: int, width: int, height: int
    ) -> None:
        if self.cells[cell] in MARK_COLOURS:
            return
        centre, row = left + (width - 1) / 2, top + (height - 1) // 2
        if (label := self.labels.get(cell)) and label.text:
            colour = colours.get_contrasting_colour(self._get_background(cell))
            canvas.draw_centred_text(centre, row, label.fit_text(width - 1), colour)
            canvas.draw_centred_text(centre, row + (1 if height >= 4 else -1), label.detail, colour)
            if height >= 5:
                canvas.draw_text(left + 1, top + 1, self._get_name(cell), colour)
        else:
            canvas.draw_centred_text(centre, row, self._get_name(cell), colours.GREY)

    def _draw_characters(
        self, canvas: Canvas, cell: int, left: int, top: int, width: int, height: int
    ) -> None:
        mark, centre, row = self.cells[cell], left + (width - 1) / 2, top + (height - 2) // 2
        if mark in MARK_COLOURS:
            lines = _LARGE_GLYPHS[mark] if height >= 4 and width >= 6 else (mark,)
            for y, line in enumerate(lines, row - len(lines) // 2):
                canvas.draw_centred_text(centre, y, line, MARK_COLOURS[mark])
        elif (label := self.labels.get(cell)) and label.text:
            canvas.draw_text(left, top, self._get_name(cell), colours.GREY)
            canvas.draw_centred_text(centre, row, label.fit_text(width - 1))
            if height >= 3:
                canvas.draw_centred_text(centre, row + 1, label.detail, colours.GREY)
        else:
            canvas.draw_centred_text(centre, row, self._get_name(cell), colours.GREY)
        if width >= 4 and (brackets := self.get_brackets(cell)):
            canvas.draw_text(left + (width >= 10), row, brackets[0], colours.AGENT)
            canvas.draw_text(left + width - 2 - (width >= 10), row, brackets[1], colours.AGENT)


@lru_cache(16)
def _compute_stroke_times(mark: str, size: int) -> Floats:
    """Return the time, from 0 to 1, at which each pixel is drawn, or inf outside the mark."""
    y, x = (np.indices((size, size)) - (size - 1) / 2) / (size / 2)
    if mark == "O":
        is_on_ring = np.abs(np.hypot(x, y) - 0.6) < 0.14 + 0.3 / size
        return np.where(is_on_ring, (np.arctan2(x, y) + np.pi) / (2 * np.pi), np.inf)
    is_inside = (np.abs(x) + np.abs(y) < 1.3) & (np.maximum(np.abs(x), np.abs(y)) < 0.75)
    first = np.where(is_inside & (np.abs(x - y) < 0.22), (y + 1) / 4, np.inf)
    return np.minimum(first, np.where(is_inside & (np.abs(x + y) < 0.22), (y + 3) / 4, np.inf))
