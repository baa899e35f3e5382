"""A mutable board for the search, on which a move takes a few nanoseconds at any size.

A track is a whole row, column or diagonal. Each player's marks on a track are the bits of one
integer, so a table tells whether they hold a line, and a move looks at only its four tracks.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from playground.games.tictactoe.rules import Position, Rules, iterate_cells
from playground.mdp.arrays import Ints
from playground.mdp.jit import jitable

WON, DRAWN, ONGOING = 1, 0, 2  # the results of a move; the first two are also its returns
_TRACKS_PER_CELL = 4
_RNG_BITS = 48


class PlayoutBoard(NamedTuple):
    """Player 0 moves first from the start position."""

    # These three are views of `state`, so that one copy resets them all.
    track_marks: Ints  # [2 * track + player]
    open_cells: Ints  # [move]: the cells that can be marked now, in no particular order
    move_count: Ints  # one element: how many of `open_cells` are in use
    state: Ints
    start_state: Ints
    rng_state: Ints  # one element
    # The rules
    cell_tracks: Ints  # [4 * cell + direction]: twice the index of the cell's track
    cell_bits: Ints  # [4 * cell + direction]: the cell's bit on that track
    has_line: Ints  # [marks on a track]: 0 or 1
    cell_stride: int  # marking a cell opens the cell with this much less, if there is one


def build_board(rules: Rules, position: Position, seed: int) -> PlayoutBoard:
    """Move i of the start position is the i-th legal action."""
    cell_tracks, cell_bits, has_line, track_count = _build_tables(rules)
    marks = [0] * (2 * track_count)
    tracks, bits = cell_tracks.data, cell_bits.data
    for player, bitboard in enumerate(position):
        for cell in iterate_cells(bitboard):
            for index in range(_TRACKS_PER_CELL * cell, _TRACKS_PER_CELL * (cell + 1)):
                marks[tracks[index] + player] |= bits[index]
    cells = [rules.find_target_cell(position, a) for a in rules.list_legal_actions(position)]
    start_state = np.array([*marks, *cells, len(cells)], np.uint32)
    state = start_state.copy()
    views = state[: len(marks)], state[len(marks) : -1], state[-1:]
    rng_state = np.array([seed % 2**_RNG_BITS], np.int64)
    tables = cell_tracks, cell_bits, has_line
    return PlayoutBoard(*views, state, start_state, rng_state, *tables, rules.action_count)


@lru_cache(16)
def _build_tables(rules: Rules) -> tuple[Ints, Ints, Ints, int]:
    rows, columns = np.divmod(np.arange(rules.cell_count), rules.columns)
    directions = rows, columns, rows - columns + rules.columns, rows + columns
    labels = np.stack(directions, axis=1) * _TRACKS_PER_CELL + np.arange(_TRACKS_PER_CELL)
    track_labels, cell_tracks = np.unique(labels.ravel(), return_inverse=True)
    cell_bits = 1 << np.stack([columns, rows, rows, rows], axis=1).ravel()
    marks = np.arange(1 << max(rules.rows, rules.columns))
    line_starts = np.bitwise_and.reduce(marks >> np.arange(rules.line_length)[:, None])
    has_line = (line_starts != 0).astype(np.uint8)
    tables = (2 * cell_tracks).astype(np.uint16), cell_bits.astype(np.uint16), has_line
    return *tables, len(track_labels)


@jitable
def reset_board(board: PlayoutBoard) -> None:
    for index in range(len(board.state)):
        board.state[index] = board.start_state[index]


@jitable
def play_move(board: PlayoutBoard, move: int, player: int) -> int:
    """Mark `open_cells[move]`, and return WON, DRAWN or ONGOING."""
    cell, has_line = board.open_cells[move], 0
    for direction in range(_TRACKS_PER_CELL):
        index = _TRACKS_PER_CELL * cell + direction
        track = board.cell_tracks[index] + (player & 1)  # `& 1` spares a test for a negative index
        marks = board.track_marks[track] | board.cell_bits[index]
        board.track_marks[track] = marks
        has_line |= board.has_line[marks]
    move_count = board.move_count[0]
    is_exhausted = cell < board.cell_stride
    last_cell = board.open_cells[move_count - 1]
    board.open_cells[move] = last_cell if is_exhausted else cell - board.cell_stride
    board.move_count[0] = move_count - is_exhausted
    return WON if has_line else ONGOING if move_count - is_exhausted else DRAWN


@jitable
def sample_index(board: PlayoutBoard, count: int) -> int:
    """Return a uniform integer below `count`, from the linear congruential generator of drand48.

    It gives the same numbers in Python and in compiled code.
    """
    state = (board.rng_state[0] * 0x5DEECE66D + 0xB) & (2**_RNG_BITS - 1)
    board.rng_state[0] = state
    return int(state * count >> _RNG_BITS)
