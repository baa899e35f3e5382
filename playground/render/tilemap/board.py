"""The contents of a tile map, and the part of it that is in view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from math import ceil
from typing import Literal, NamedTuple

import numpy as np

from playground.mdp.arrays import Bools, Ints
from playground.render.colours import Colour
from playground.render.directions import ARROWS
from playground.render.grounds import TileArt
from playground.render.overlay import Overlay
from playground.render.scene import View

type Cell = tuple[int, int]  # row, column
type Box = tuple[int, int, int, int]  # left, top, width and height, in characters
type Animation = Literal["move", "reward", "penalty", "win", "sink", "caught"]

TRAVEL_FRACTION = 0.4  # of an animation that ends in an effect; the rest shows the effect


class Actor(NamedTuple):
    """The agent's sprite, and the step to animate."""

    sprite: str
    cell: Cell
    previous_cell: Cell | None = None
    landing_cell: Cell | None = None  # where the move ended, before a teleport to `cell`
    heading: Cell = (0, 0)  # the direction of the executed move, even if it was blocked
    has_slipped: bool = False
    animation: Animation = "move"
    waypoints: tuple[Cell, ...] = ()  # the cells of a slide, between the previous and the landing

    def get_travel_fraction(self, phase: float) -> float:
        """Return how much of the movement is complete at `phase` of the animation."""
        return phase if self.animation == "move" else min(phase / TRAVEL_FRACTION, 1)


class Piece(NamedTuple):
    """A moving sprite other than the agent. The ground of `art` is not drawn."""

    art: TileArt
    cell: Cell
    previous_cell: Cell | None = None
    heading: str | None = None  # a key of HEADINGS: the direction of its next move
    is_pushed: bool = False  # it moves with the actor, and not after it


class Mark(NamedTuple):
    """An outline around a cell, with an optional character in it."""

    colour: Colour
    text: str = ""


@dataclass
class Board:
    tile_indices: Ints  # [row, column]: an index into `arts`
    arts: Sequence[TileArt]
    moves: Sequence[Cell]  # by action
    actor: Actor | None = None
    tile_overrides: Mapping[Cell, int] = field(default_factory=dict)  # of `tile_indices`
    marks: Mapping[Cell, Mark] = field(default_factory=dict)
    focus: Cell | None = None  # the cell that a scrolled map keeps in view; None: the actor's
    overlay: Overlay | None = None
    cell_states: Ints | None = None  # by flat cell index, its state or -1; None: identity
    sight: int | None = None  # the radius around the actor that is free of fog
    pieces: Sequence[Piece] = ()
    trajectory: Sequence[tuple[Cell, Cell]] = ()  # the moves that a figure draws as arrows

    @property
    def shows_overlay(self) -> bool:
        return self.overlay is not None and self.overlay.has_content

    @cached_property
    def solid_mask(self) -> Bools:
        """By tile index."""
        return np.array([art.is_solid for art in self.arts])

    @cached_property
    def has_walls(self) -> bool:
        """Checks 64x64 cells at most, because it matters only for a map that fits the screen."""
        return bool(self.solid_mask[self.tile_indices[:64, :64]].any())

    @property
    def has_wall_border(self) -> bool:
        indices = self.tile_indices
        border = np.concatenate([indices[0], indices[-1], indices[:, 0], indices[:, -1]])
        return min(indices.shape) >= 3 and bool(self.solid_mask[border].all())

    def get_tile_window(self, rows: range, columns: range) -> Ints:
        """Return the tile indices of `rows` and `columns`. Cells off the map repeat its edge."""
        height, width = self.tile_indices.shape
        clipped_rows = np.clip(rows, 0, height - 1)[:, None]
        indices = self.tile_indices[clipped_rows, np.clip(columns, 0, width - 1)]
        for (row, column), index in self.tile_overrides.items():
            if row in rows and column in columns:
                indices[rows.index(row), columns.index(column)] = index
        return indices

    def get_state_window(self, rows: range, columns: range) -> Ints:
        cells: Ints = np.array(rows)[:, None] * self.tile_indices.shape[1] + np.array(columns)
        return cells if self.cell_states is None else self.cell_states[cells]

    def has_actor_at(self, cell: Cell) -> bool:
        return self.actor is not None and cell == self.actor.cell

    def is_hidden(self, cell: Cell) -> bool:
        if self.sight is None or self.actor is None:
            return False
        (row, column), (actor_row, actor_column) = cell, self.actor.cell
        return max(abs(row - actor_row), abs(column - actor_column)) > self.sight

    def get_overlay_state(self, cell: Cell) -> int | None:
        """Return the state whose values are drawn on `cell`, or None if none are."""
        if self.overlay is None or not self.shows_overlay:
            return None
        state = self.get_cell_state(cell)
        return state if state is not None and self.overlay.is_visible(state) else None

    def get_cell_state(self, cell: Cell) -> int | None:
        index = cell[0] * self.tile_indices.shape[1] + cell[1]
        state = index if self.cell_states is None else self.cell_states.item(index)
        return None if state < 0 else state

    def find_state_cell(self, state: int) -> Cell | None:
        """Invert `get_cell_state`."""
        indices = [state] if self.cell_states is None else np.flatnonzero(self.cell_states == state)
        if not len(indices) or indices[0] >= self.tile_indices.size:
            return None
        return divmod(int(indices[0]), self.tile_indices.shape[1])

    def format_arrows(self, state: int) -> str:
        if self.overlay is None or self.overlay.best_action_mask is None:
            return ""
        is_best = self.overlay.best_action_mask[state].tolist()
        return "".join([ARROWS[move] for move in compress(self.moves, is_best)])


class Frame(NamedTuple):
    """The cells in view, the size of each in characters, and the origin of the first."""

    rows: range
    columns: range
    cell_width: int
    cell_height: float  # fractional for tiles with an odd number of pixels
    left: int
    top: int

    @classmethod
    def from_view(
        cls, board: Board, view: View, width: int, height: float, margin: int = 0
    ) -> Frame:
        """Centre the map, or scroll to the focus. A zoomed-out view subsamples the cells."""
        row_count, column_count = board.tile_indices.shape
        max_rows = max(int((view.rows - margin) / height), 1)
        max_columns = max((view.columns - margin) // width, 1)
        if view.is_zoomed_out:
            stride = ceil(max(row_count / max_rows, column_count / max_columns))
            rows, columns = range(0, row_count, stride), range(0, column_count, stride)
        else:
            row, column = board.focus or (board.actor.cell if board.actor else (0, 0))
            rows = _get_scroll_range(row, max_rows, row_count)
            columns = _get_scroll_range(column, max_columns, column_count)
        left = (view.columns - len(columns) * width - margin) // 2 + margin
        top = int(view.rows - len(rows) * height - margin) // 2 + margin
        return cls(rows, columns, width, height, max(left, 0), max(top, 0))

    def get_visible_position(self, cell: Cell) -> tuple[int, int]:
        """Return the row and column of `cell` among the cells in view."""
        rows, columns = self.rows, self.columns
        return (cell[0] - rows.start) // rows.step, (cell[1] - columns.start) // columns.step

    def contains_cell(self, cell: Cell) -> bool:
        y, x = self.get_visible_position(cell)
        return 0 <= y < len(self.rows) and 0 <= x < len(self.columns)

    def get_cell_origin(self, cell: Cell) -> tuple[int, int]:
        """Return the column and row of the first whole character of `cell`."""
        y, x = self.get_visible_position(cell)
        return self.left + x * self.cell_width, self.top + ceil(y * self.cell_height)

    def get_cell_at(self, column: int, row: int) -> Cell | None:
        y, x = int((row - self.top) // self.cell_height), (column - self.left) // self.cell_width
        if 0 <= y < len(self.rows) and 0 <= x < len(self.columns):
            return self.rows[y], self.columns[x]
        return None


def _get_scroll_range(focus: int, visible_count: int, total_count: int) -> range:
    """Scroll by a third of the view at a time, so that most steps repaint few lines."""
    stride = max(visible_count // 3, 1)
    start = focus // stride * stride - (visible_count - stride) // 2
    start = max(0, min(start, total_count - visible_count))
    return range(start, min(start + visible_count, total_count))
