"""All 19,683 boards of Tic-Tac-Toe, as arrays by state.

A state is the sum of `mark * 3**cell`, from one player's side: 1 is the agent's mark, and 2 the
opponent's.
"""

import numpy as np

from playground.games.tictactoe.rules import CLASSIC_RULES, iterate_cells
from playground.mdp.arrays import Bools, Ints
from playground.mdp.model import Ending

EMPTY, AGENT_MARK, OPPONENT_MARK = range(3)
STATE_COUNT = 3**9
CELL_WEIGHTS = 3 ** np.arange(9, dtype=np.int32)
WIN_LINES = np.array([list(iterate_cells(line)) for line in CLASSIC_RULES.lines])

MARKS: Ints = np.indices((3,) * 9, np.int8).reshape(9, -1)[::-1].T  # [state, cell]
FREE_CELL_MASK: Bools = np.ascontiguousarray(MARKS == EMPTY)
FREE_CELL_COUNTS: Ints = FREE_CELL_MASK.sum(axis=1)
MARK_DIFFERENCE: Ints = (MARKS == AGENT_MARK).sum(axis=1) - (MARKS == OPPONENT_MARK).sum(axis=1)
SWAPPED_STATES: Ints = (-MARKS % 3) @ CELL_WEIGHTS  # the same board from the opponent's side

_WINS: Bools = (MARKS == AGENT_MARK)[:, WIN_LINES].all(axis=2).any(axis=1)
_LOSSES: Bools = _WINS[SWAPPED_STATES]
STATE_ENDINGS: Ints = np.select(
    [_WINS, _LOSSES, FREE_CELL_COUNTS == 0], [Ending.WIN, Ending.LOSS, Ending.DRAW]
)
AGENT_TURN_MASK: Bools = (STATE_ENDINGS == Ending.NONE) & (
    (MARK_DIFFERENCE == 0) | (MARK_DIFFERENCE == -1)
)
# The player with a line made the last move, and so cannot have fewer marks.
TERMINAL_MASK: Bools = (
    (STATE_ENDINGS != Ending.NONE) & (abs(MARK_DIFFERENCE) <= 1) & ~(_WINS & _LOSSES)
    & ~(_WINS & (MARK_DIFFERENCE < 0)) & ~(_LOSSES & (MARK_DIFFERENCE > 0))
)  # fmt: skip


def compute_afterstates(states: Ints) -> Ints:
    """Return, by [state, cell], the board with the agent's mark added if the cell is free."""
    return states[:, None] + FREE_CELL_MASK[states] * CELL_WEIGHTS
