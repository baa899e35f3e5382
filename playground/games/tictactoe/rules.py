"""The rules of every board: two players place marks in turn, and the first line wins.

Cells are numbered by rows from the top left. A set of cells is a bitboard: an integer whose bit i
stands for cell i. An action is a cell or, with gravity, a column.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase
from typing import NamedTuple

from playground.mdp.model import Ending

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))  # of a line, as (rows down, columns right)
_CLASSIC_CELL_NAMES = (
    "top-left", "top", "top-right", "left", "centre", "right", "bottom-left", "bottom",
    "bottom-right",
)  # fmt: skip


class Position(NamedTuple):
    """Two bitboards, from the point of view of one player."""

    own_marks: int = 0
    other_marks: int = 0

    @property
    def occupied_cells(self) -> int:
        return self.own_marks | self.other_marks

    def swap_players(self) -> Position:
        return Position(self.other_marks, self.own_marks)


@dataclass(frozen=True)
class Rules:
    rows: int = 3
    columns: int = 3
    line_length: int = 3
    gravity: bool = False

    @property
    def cell_count(self) -> int:
        return self.rows * self.columns

    @property
    def action_count(self) -> int:
        return self.columns if self.gravity else self.cell_count

    def get_action_mask(self, position: Position) -> list[bool]:
        """With gravity, column i has room if cell i, its top cell, is empty."""
        occupied_cells = position.occupied_cells
        return [not occupied_cells >> action & 1 for action in range(self.action_count)]

    def list_legal_actions(self, position: Position) -> list[int]:
        occupied_cells = position.occupied_cells
        return [action for action in range(self.action_count) if not occupied_cells >> action & 1]

    def find_target_cell(self, position: Position, action: int) -> int:
        """Return the cell that the legal `action` marks: the last empty one that it can reach."""
        empty_cells = self.action_cells[action] & ~position.occupied_cells
        return empty_cells.bit_length() - 1

    def find_latest_cell(self, position: Position, action: int) -> int:
        """Return the cell that `action` marked most recently."""
        return next(iterate_cells(self.action_cells[action] & position.occupied_cells))

    def apply_action(self, position: Position, action: int) -> Position:
        """Add one of `own_marks`. The point of view stays the same."""
        cell = self.find_target_cell(position, action)
        return Position(position.own_marks | 1 << cell, position.other_marks)

    def get_ending(self, position: Position) -> Ending:
        if self.has_line(position.own_marks):
            return Ending.WIN
        if self.has_line(position.other_marks):
            return Ending.LOSS
        is_full = position.occupied_cells.bit_count() == self.cell_count
        return Ending.DRAW if is_full else Ending.NONE

    def has_line(self, marks: int) -> bool:
        for shifts, first_cells in self._line_shifts:
            for shift in shifts:  # keep the first cells whose line is still unbroken
                first_cells &= marks >> shift
            if first_cells:
                return True
        return False

    def list_winning_actions(self, position: Position) -> list[int]:
        """Return the actions that complete a line of `own_marks`."""
        if position.own_marks.bit_count() < self.line_length - 1:
            return []
        actions = self.list_legal_actions(position)
        return [a for a in actions if self.has_line(self.apply_action(position, a).own_marks)]

    def list_previous_positions(self, position: Position) -> list[Position]:
        """Return the positions with no line from which the owner of `own_marks` can have moved."""
        own_marks, other_marks = position
        covered_cells = position.occupied_cells << self.columns if self.gravity else 0
        candidates = [own_marks ^ 1 << cell for cell in iterate_cells(own_marks & ~covered_cells)]
        if self.has_line(own_marks):
            candidates = [marks for marks in candidates if not self.has_line(marks)]
        return [Position(marks, other_marks) for marks in candidates]

    def add_neighbours(self, cells: int) -> int:
        """Return `cells` with the eight neighbours of each."""
        all_cells = (1 << self.cell_count) - 1
        left_edge = all_cells // ((1 << self.columns) - 1)
        right_edge = left_edge << self.columns - 1
        cells |= (cells & ~right_edge) << 1 | (cells & ~left_edge) >> 1
        return (cells | cells << self.columns | cells >> self.columns) & all_cells

    def format_cells(self, position: Position, own_mark: str) -> str:
        """Return X, O or a dot for each cell."""
        own_digits, other_digits = (int(f"{marks:b}") for marks in position)
        digits = f"{own_digits + 2 * other_digits:0{self.cell_count}}"[::-1]
        return digits.translate(_LETTERS_BY_MARK[own_mark])

    def format_board(self, position: Position, own_mark: str) -> str:
        """Return the board as level files write it: O.X/XXO/O.."""
        cells, width = self.format_cells(position, own_mark), self.columns
        return "/".join([cells[first : first + width] for first in range(0, len(cells), width)])

    @cached_property
    def action_cells(self) -> tuple[int, ...]:
        """By action: the bitboard of the cells that it can mark."""
        cells = range(self.cell_count)
        return tuple(
            sum(1 << cell for cell in cells[action :: self.action_count])
            for action in range(self.action_count)
        )

    @cached_property
    def action_names(self) -> tuple[str, ...]:
        if self == CLASSIC_RULES:
            return _CLASSIC_CELL_NAMES
        if self.gravity:
            return tuple(f"column {column}" for column in range(self.columns))
        letters = ascii_lowercase[: self.columns]
        return tuple(f"{letter}{row + 1}" for row in range(self.rows) for letter in letters)

    @cached_property
    def lines(self) -> tuple[int, ...]:
        """The bitboard of every line that wins."""
        return tuple(
            sum(1 << first_cell + shift for shift in shifts)
            for shifts, first_cells in self._line_shifts
            for first_cell in iterate_cells(first_cells)
        )

    @cached_property
    def _line_shifts(self) -> list[tuple[range, int]]:
        """By direction: the offsets of a line's cells, and the cells in which a line can begin."""
        reach, line_shifts = self.line_length - 1, []
        for down, right in DIRECTIONS:
            first_cells = sum(
                1 << row * self.columns + column
                for row in range(self.rows - reach * down)
                for column in range(self.columns)
                if 0 <= column + reach * right < self.columns
            )
            if first_cells and (stride := down * self.columns + right):
                line_shifts.append((range(0, stride * self.line_length, stride), first_cells))
        return line_shifts


CLASSIC_RULES = Rules()
_LETTERS_BY_MARK = {"X": str.maketrans("012", ".XO"), "O": str.maketrans("012", ".OX")}


def get_other_mark(mark: str) -> str:
    return "O" if mark == "X" else "X"


def get_mark_to_move(position: Position) -> str:
    """X moves first."""
    return "XO"[position.occupied_cells.bit_count() % 2]


def iterate_cells(bitboard: int) -> Iterator[int]:
    """Yield the cells of `bitboard` in ascending order."""
    while bitboard:
        lowest_bit = bitboard & -bitboard
        yield lowest_bit.bit_length() - 1
        bitboard ^= lowest_bit
