"""What every board of X and O shows, whichever way it is drawn."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from playground.render import colours
from playground.render.badges import StepCells, draw_badge
from playground.render.canvas import Canvas
from playground.render.overlay import format_to_width
from playground.render.scene import Scene, View


class ActionLabel(NamedTuple):
    text: str  # such as a value, with a star for the best action
    heat_colour: colours.Colour | None = None
    detail: str = ""  # a second line, such as a visit count
    value: float | None = None  # replaces `text` where that is too wide

    @property
    def mark(self) -> str:
        """The star or the flag that `text` begins with, if any."""
        return self.text[0] if self.text.startswith(("★", "!")) else ""

    def fit_text(self, width: int) -> str:
        if len(self.text) <= width:
            return self.text
        mark = self.mark
        number = "" if self.value is None else format_to_width(self.value, width - len(mark))
        return mark + number


class CellGrid(NamedTuple):
    """Where the cells are. A height is in pixels, of which a character has two."""

    left: int
    top: int
    cell_width: int
    cell_height: int

    def get_origin(self, row: int, column: int) -> tuple[int, int]:
        """Return the column and the row of the first character that is wholly in a cell."""
        return self.left + column * self.cell_width, (self.top + row * self.cell_height + 1) // 2


@dataclass
class BoardScene(Scene):
    cells: str  # X, O or "." for each cell, by rows
    columns: int = 3
    gravity: bool = False  # an action is then a column, and otherwise a cell
    new_cells: Sequence[int] = ()  # those just played, which are animated in this order
    agent_cell: int | None = None  # the agent's move, in a scene that shows a step
    opponent_cell: int | None = None  # the reply to it or, between two people, the latest move
    win_line: Sequence[int] = ()
    pointer: int | None = None  # an action
    cursor_cell: int | None = None  # the editor's, which is a cell even with gravity
    labels: frozendict[int, ActionLabel] = frozendict()  # by action
    variation: Sequence[int] = ()  # the cells of the moves that are expected next
    animation_duration: float = 0.0

    @property
    def rows(self) -> int:
        return len(self.cells) // self.columns

    @property
    def mark_to_move(self) -> str:
        return "X" if self.cells.count("X") <= self.cells.count("O") else "O"

    @property
    def selected_cell(self) -> int | None:
        return self.cursor_cell if self.pointer is None or self.gravity else self.pointer

    @abstractmethod
    def compute_grid(self, view: View) -> CellGrid: ...

    @abstractmethod
    def draw_board(self, canvas: Canvas, view: View) -> None: ...

    def draw_canvas(self, view: View) -> Canvas:
        canvas = Canvas(view.columns, view.rows)
        self.draw_board(canvas, view)
        grid = self.compute_grid(view)
        size = max(grid.cell_width - 1, 1), max(grid.cell_height // 2 - 1, 1)
        for cell, badge in self.badges.items():
            draw_badge(canvas, badge, (*grid.get_origin(*cell), *size))
        return canvas

    def get_action_at(self, view: View, column: int, row: int) -> int | None:
        """With gravity, a click anywhere above or below a column selects it."""
        if not self.gravity:
            return self.get_cell_at(view, column, row)
        grid = self.compute_grid(view)
        board_column = (column - grid.left) // grid.cell_width
        return board_column if 0 <= board_column < self.columns else None

    def get_cell_at(self, view: View, column: int, row: int) -> int | None:
        left, top, width, height = self.compute_grid(view)
        x, y = (column - left) // width, (2 * row - top) // height
        return y * self.columns + x if 0 <= x < self.columns and 0 <= y < self.rows else None

    def get_step_cells(self) -> StepCells | None:
        if self.agent_cell is None:
            return None
        outcome_cell = self.agent_cell if self.opponent_cell is None else self.opponent_cell
        return StepCells(divmod(self.agent_cell, self.columns), divmod(outcome_cell, self.columns))

    def get_progress(self, cell: int, phase: float) -> float:
        """Return how much of the mark in `cell` has been animated, from 0 to 1."""
        if cell not in self.new_cells:
            return 1.0
        return min(max(phase * len(self.new_cells) - self.new_cells.index(cell), 0), 1)

    def get_brackets(self, cell: int) -> str:
        """Return the two characters that enclose `cell` where there is no colour, if any."""
        if cell == self.selected_cell:
            return "[]"
        return "==" if cell in self.win_line else "()" if cell == self.opponent_cell else ""
