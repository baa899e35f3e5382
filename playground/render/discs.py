"""A board of discs, as in Connect Four and Gomoku, at any size down to one character a cell."""

from string import ascii_lowercase

from playground.render import colours
from playground.render.board_scene import BoardScene, CellGrid
from playground.render.canvas import Canvas
from playground.render.disc_pixels import (
    FRAME,
    WOOD,
    Palette,
    lighten_colour,
    render_frame,
    render_wood,
)
from playground.render.marks import MARK_COLOURS
from playground.render.scene import View

_MIN_WOOD_SIZE, _MIN_FRAME_SIZE, _MAX_PIXEL_SIZE = 4, 5, 12  # of a cell, in pixels
_LABEL_ROW_COUNT = 2  # below a board with gravity: a value and a visit count for each column
_ROW_NUMBER_WIDTH = 3  # beside a board without gravity


class DiscsScene(BoardScene):
    @property
    def palette(self) -> Palette:
        return FRAME if self.gravity else WOOD

    def get_text_size(self) -> tuple[int, int]:
        if self.gravity:
            return 6 * self.columns + 1, self.rows + 2 + _LABEL_ROW_COUNT
        return 4 * self.columns + _ROW_NUMBER_WIDTH + 1, self.rows + 1

    def compute_grid(self, view: View) -> CellGrid:
        """One row above the cells names the columns."""
        margin = 0 if self.gravity else _ROW_NUMBER_WIDTH
        max_width = (view.columns - margin - 1) // self.columns
        extra_row_count = 1 + self.gravity * (1 + _LABEL_ROW_COUNT)  # with the frame's last pixel
        if self.gravity and 2 * (view.rows - extra_row_count) < _MIN_FRAME_SIZE * self.rows:
            extra_row_count -= 1  # the visit counts give way to larger discs
        max_height = 2 * (view.rows - extra_row_count) // self.rows
        width = height = min(max_width, max_height, _MAX_PIXEL_SIZE)
        if not self.gravity:
            width = height = width - width % 2
        if not view.uses_pixels or width < (_MIN_FRAME_SIZE if self.gravity else _MIN_WOOD_SIZE):
            height = 4 if max_height >= 4 and max_width >= 4 and not view.uses_pixels else 2
            has_labels = self.gravity or self.labels or height > 2
            width = max(min(max_width, 6 if self.gravity else 4 if has_labels else 3), 1)
        left = margin + (view.columns - margin - 1 - self.columns * width) // 2
        top = 1 + (view.rows - extra_row_count - self.rows * height // 2) // 2
        return CellGrid(max(left, 0), 2 * max(top, 1), width, height)

    def draw_board(self, canvas: Canvas, view: View) -> None:
        grid = self.compute_grid(view)
        if view.uses_pixels and grid.cell_height > 2:
            render_pixels = render_frame if self.gravity else render_wood
            pixels = render_pixels(self, grid.cell_width, view.phase)
            canvas.draw_pixels(*grid.get_origin(0, 0), pixels)
        else:
            self._draw_characters(canvas, grid, view)
        if self.gravity:
            self._draw_column_labels(canvas, grid)
            self._draw_variation(canvas, grid, view)
        else:
            self._draw_coordinates(canvas, grid)
            self._draw_cell_labels(canvas, grid, view)

    def _get_centre(self, grid: CellGrid, cell: int) -> tuple[int, int]:
        row, column = divmod(cell, self.columns)
        y = grid.top + row * grid.cell_height + (grid.cell_height - 1 + self.gravity) // 2
        return grid.left + column * grid.cell_width + (grid.cell_width + self.gravity) // 2, y // 2

    def _draw_characters(self, canvas: Canvas, grid: CellGrid, view: View) -> None:
        """With colour, discs are glyphs on the board's colour. Without it, they are letters."""
        palette, has_colour = self.palette, view.uses_pixels
        (left, top), (right, bottom) = (
            grid.get_origin(0, 0),
            grid.get_origin(self.rows, self.columns),
        )
        if has_colour:
            canvas.background[top:bottom, left : right + 1] = palette.board
        elif self.gravity:
            sides = ("│" + " " * (grid.cell_width - 1)) * self.columns + "│"
            for row in range(top, bottom):
                canvas.draw_text(left, row, sides, colours.GREY)
            base = "┴".join(["─" * (grid.cell_width - 1)] * self.columns)
            canvas.draw_text(left, bottom, f"╰{base}╯", colours.GREY)
        cells = self._list_animated_cells(view.phase)
        for cell, mark in enumerate(cells):
            x, y = self._get_centre(grid, cell)
            if mark == ".":
                glyph = "●" if has_colour and self.gravity else "·"
                canvas.draw_text(x, y, glyph, palette.empty if has_colour else colours.GREY)
            elif has_colour:
                glyph = mark if self.gravity else "●"
                colour = palette.get_disc_colour(mark)
                if self.gravity:
                    canvas.draw_text(x, y, glyph, colours.BLACK, colour)
                else:
                    canvas.draw_text(x, y, glyph, colour)
            else:
                canvas.draw_text(x, y, mark, MARK_COLOURS[mark])
        bracket_colour = (
            colours.get_contrasting_colour(palette.board) if has_colour else colours.AGENT
        )
        marked_cells = self.opponent_cell, *self.win_line, self.selected_cell
        for cell in (cell for cell in marked_cells if cell is not None):
            if grid.cell_width > 1 and cells[cell] == self.cells[cell]:
                x, y = self._get_centre(grid, cell)
                for offset, bracket in zip((-1, 1), self.get_brackets(cell), strict=True):
                    canvas.draw_text(x + offset, y, bracket, bracket_colour)

    def _list_animated_cells(self, phase: float) -> list[str]:
        cells = list(self.cells)
        for cell in self.new_cells:
            cells[cell] = "."
        for cell in self.new_cells:
            row, column = divmod(cell, self.columns)
            if progress := self.get_progress(cell, phase):
                row = int(row * progress**2) if self.gravity else row
                cells[row * self.columns + column] = self.cells[cell]
        return cells

    def _draw_column_labels(self, canvas: Canvas, grid: CellGrid) -> None:
        top, bottom = grid.top // 2, (grid.top + self.rows * grid.cell_height) // 2 + 1
        for column in range(self.columns):
            centre = grid.left + column * grid.cell_width + (grid.cell_width + 1) / 2
            if column == self.pointer:
                text = f"▼{column}▼" if grid.cell_width > 2 else "▼"
                colour = self.palette.get_disc_colour(self.mark_to_move)
                canvas.draw_centred_text(centre, top - 1, text, colours.BLACK, colour)
            else:
                name = str(column if grid.cell_width > 2 else column % 10)
                colour = colours.GREY
                if self.opponent_cell is not None and self.opponent_cell % self.columns == column:
                    name, colour = f"({name})" if grid.cell_width > 2 else name, colours.STOCHASTIC
                canvas.draw_centred_text(centre, top - 1, name, colour)
            if label := self.labels.get(column):
                width, heat_colour = grid.cell_width - 1, label.heat_colour
                colour = colours.DEFAULT
                if heat_colour is not None:
                    colour = colours.get_contrasting_colour(heat_colour)
                canvas.draw_centred_text(centre, bottom, label.fit_text(width), colour, heat_colour)
                if len(label.detail) < grid.cell_width:
                    canvas.draw_centred_text(centre, bottom + 1, label.detail, colours.GREY)

    def _draw_variation(self, canvas: Canvas, grid: CellGrid, view: View) -> None:
        """Number the first nine expected moves, each in its player's colour."""
        marks = "XO" if self.mark_to_move == "X" else "OX"
        for index, cell in enumerate(self.variation[:9]):
            mark, (x, y) = marks[index % 2], self._get_centre(grid, cell)
            if view.uses_pixels:
                canvas.draw_text(x, y, str(index + 1), FRAME.get_disc_colour(mark), FRAME.empty)
            else:
                canvas.draw_text(x, y, str(index + 1), colours.GREY)

    def _draw_coordinates(self, canvas: Canvas, grid: CellGrid) -> None:
        selected = (
            (-1, -1) if self.selected_cell is None else divmod(self.selected_cell, self.columns)
        )
        for row in range(self.rows):
            colour = colours.AGENT if row == selected[0] else colours.GREY
            _, y = self._get_centre(grid, row * self.columns)
            canvas.draw_text(grid.left - _ROW_NUMBER_WIDTH, y, f"{row + 1:2}", colour)
        for column in range(self.columns):
            colour = colours.AGENT if column == selected[1] else colours.GREY
            x, _ = self._get_centre(grid, column)
            canvas.draw_text(x, grid.top // 2 - 1, ascii_lowercase[column], colour)

    def _draw_cell_labels(self, canvas: Canvas, grid: CellGrid, view: View) -> None:
        width, has_two_rows = grid.cell_width, grid.cell_height >= 4
        for cell, label in self.labels.items():
            (x, y), colour, background = self._get_centre(grid, cell), colours.DEFAULT, None
            if view.uses_pixels:
                is_selected = cell == self.selected_cell
                background = colours.AGENT if is_selected else lighten_colour(label.heat_colour)
                colour = colours.get_contrasting_colour(background or WOOD.board)
            if text := label.fit_text(width - 1) or ("·" if background else ""):
                canvas.draw_text(x - len(text) // 2, y, text, colour, background)
            if has_two_rows and len(detail := label.detail) <= width:
                canvas.draw_text(x - len(detail) // 2, y + 1, detail, colour, background)
