"""Tic-Tac-Toe tables: boards as keys, other base-3 encodings, and afterstate values."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from playground.agents.policies.table import has_distinct_values
from playground.formats.tables.cells import parse_key, parse_number
from playground.formats.tables.table import MISSING, Cells
from playground.games.tictactoe import ternary
from playground.games.tictactoe.notation import parse_marks
from playground.games.tictactoe.rules import CLASSIC_RULES, get_mark_to_move
from playground.games.tictactoe.side import Side
from playground.games.tictactoe.states import GraphSpace
from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.model import Ending
from playground.mdp.world import World

_CELL_COUNT = 9
_ZERO_FRACTION = re.compile(r"(?<=\d)\.0?$")  # as in 1. and 1.0
_BLANKS = {"", " ", ".", "-", "_", "NONE"}


def has_ternary_states(world: World) -> bool:
    return isinstance(world, Side) and world.rules == CLASSIC_RULES


def find_graph_state(world: World, key: object) -> int | None:
    """Return the state of a board of any other size, written as `info["board"]` writes it."""
    if not (isinstance(world, Side) and isinstance(world.space, GraphSpace)):
        return None
    marks = parse_marks(key, world.rules) if isinstance(key, str) else None
    if marks is None:
        return None
    is_x_first = get_mark_to_move(world.config.start) == "X"
    return world.space.graph.find_index(marks if is_x_first else marks.swap_players())


def split_board(key: object) -> list[str] | None:
    """Return the nine symbols of a board that is written as text or as tuples."""
    if isinstance(key, str) and key.startswith(("(", "[")) and "," in key:
        key = parse_key(key)
    if isinstance(key, str):
        tokens = re.sub(r"[\[\]'/|,]", " ", key).split()  # as NumPy prints an array
        candidates = [tokens, [symbol for symbol in key if symbol not in "/|,\n"]]
    elif isinstance(cells := parse_key(key), tuple):
        rows = [part if isinstance(part, tuple) else [part] for part in cells]
        tokens = [str(cell) for row in rows for cell in row]
        candidates = [tokens, list("".join(tokens)) if len(tokens) == 3 else []]
    else:
        return None
    for symbols in candidates:
        if len(symbols) == _CELL_COUNT:
            return [(_ZERO_FRACTION.sub("", s) if len(s) > 1 else s).upper() for s in symbols]
    return None


def build_board_finder(
    keys: Sequence[object], side: str, notes: list[str]
) -> Callable[[object], int | None]:
    """Return a function from a board to its state. All of `keys` share one set of symbols."""
    split_keys = [symbols for key in keys if (symbols := split_board(key))]
    alphabet = {symbol for symbols in split_keys for symbol in symbols}
    letters = {"X": "X", "O": "O", "0": "."} | dict.fromkeys(_BLANKS, ".")
    if {"X", "0"} <= alphabet and "O" not in alphabet and alphabet & _BLANKS:
        letters["0"] = "O"
        notes.append("In its boards, the digit 0 is read as O.")
    if alphabet & {"1", "2", "-1"}:
        # 1 is X, or 1 is the agent. X is never behind in marks, which distinguishes the cases.
        is_behind = any(s.count("1") < s.count("2") + s.count("-1") for s in split_keys)
        one, other = "OX" if side == "O" and is_behind else "XO"
        letters |= {"1": one, "2": other, "-1": other}
        notes.append(f"In its boards, 1 is read as {one}.")
    marks = {".": ternary.EMPTY, side: ternary.AGENT_MARK}
    digits = {
        symbol: marks.get(letter, ternary.OPPONENT_MARK) for symbol, letter in letters.items()
    }

    def find_state(key: object) -> int | None:
        symbols = split_board(key)
        if symbols is None or not digits.keys() >= set(symbols):
            return None
        return sum(digits[symbol] * 3**cell for cell, symbol in enumerate(symbols))

    return find_state


def decode_indices(indices: Ints, cells: Cells, side: str, notes: list[str]) -> Ints:
    """Return the state of each base-3 index, in the encoding that the filled rows identify.

    A state has 1 for the agent's mark, and the top-left cell as its least significant digit.
    """
    states = indices
    if cells.shape[1:] == (_CELL_COUNT,):
        # Training never updates the value of an occupied cell.
        is_free = ternary.FREE_CELL_MASK[states]
        if not _are_equal(cells[~is_free]) and _are_equal(cells[~is_free[:, ::-1]]):
            states = ternary.MARKS[states, ::-1] @ ternary.CELL_WEIGHTS
            notes.append("In its base-3 index, the top-left cell is the most significant digit.")
    if side == "O":
        # O moves when it is one mark behind, so rows that are one mark ahead have 1 for X.
        leads = ternary.MARK_DIFFERENCE[states[_find_filled_rows(states, cells)]]
        if np.count_nonzero(leads == 1) > 2 * np.count_nonzero(leads == -1):
            states = ternary.SWAPPED_STATES[states]
            notes.append("In its base-3 index, 1 is read as X and 2 as O.")
    return states


def _are_equal(values: Floats) -> bool:
    return len(np.unique(values)) <= 1


def _find_filled_rows(states: Ints, cells: Cells) -> Bools:
    """Return which rows hold more than the table's initial value."""
    if len(states) < ternary.STATE_COUNT:
        return np.ones(len(states), bool)
    if cells.shape[1:] == (_CELL_COUNT,):
        return has_distinct_values(cells, ternary.FREE_CELL_MASK[states])
    # The last state, nine equal marks, never occurs.
    is_different = cells.astype(str) != cells[[states.argmax()]].astype(str)
    return is_different.reshape(len(states), -1).any(axis=1)


def has_afterstate_values(states: Ints, cells: Cells, is_used: Bools) -> bool:
    """Return whether the single cell of each board is its value, and not an action."""
    afterstates = ternary.compute_afterstates(np.flatnonzero(is_used))[
        ternary.FREE_CELL_MASK[is_used]
    ]
    numbers = [parse_number(str(cell)) for cell in cells]
    if None in numbers:
        return False
    values = np.array(numbers, float)
    states, values = states[np.isfinite(values)], values[np.isfinite(values)]
    if _are_equal(values[np.isin(states, afterstates)]):
        return False
    if (values % 1).any():
        return True
    # Integers are actions if they could be, even with -1 as a filler. Minimax gives -1, 0 and 1.
    decisions = values[is_used[states]]
    return not 1 < values.max() < _CELL_COUNT and bool(len(decisions) == 0 or decisions.min() < 0)


def build_afterstate_q(states: Ints, values: Floats, notes: list[str]) -> tuple[Floats, Bools]:
    """Return Q[state, cell], the value of the board after that move, and the rows that it fills."""
    states, values = states[np.isfinite(values)], values[np.isfinite(values)]
    # The values are the opponent's if the agent's completed lines have the low ones.
    is_possible = abs(ternary.MARK_DIFFERENCE[states]) <= 1
    is_win = ternary.TERMINAL_MASK[states] & (ternary.STATE_ENDINGS[states] == Ending.WIN)
    is_other = is_possible & ~is_win
    is_negated = is_win.any() and is_other.any() and values[is_win].mean() < values[is_other].mean()
    notes.append(
        "It holds the value of the board after each move (afterstates), so the move to the"
        f" {'lowest' if is_negated else 'highest'} value is played."
    )
    by_state = np.full(ternary.STATE_COUNT, MISSING)
    by_state[states] = -values if is_negated else values
    afterstates = ternary.compute_afterstates(np.arange(ternary.STATE_COUNT))
    q = np.where(ternary.FREE_CELL_MASK, by_state[afterstates], MISSING)
    return q, (q > MISSING).any(axis=1)
