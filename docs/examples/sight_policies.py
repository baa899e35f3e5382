"""Policies for mazes with sight = 1. info["view"] is three rows, with the mouse in the middle."""

MOVES = {"left": (1, 0), "down": (2, 1), "right": (1, 2), "up": (0, 1)}  # cells of a view
OPPOSITE = {"left": "right", "down": "up", "right": "left", "up": "down"}


def list_open_moves(view):
    return [move for move, (row, column) in MOVES.items() if view[row][column] not in "#LR! "]


def wander(state, info):
    """Stochastic and memoryless: uniform over the open moves."""
    moves = list_open_moves(info["view"])
    return [(move in moves) / len(moves) for move in MOVES]


class SignFollower:
    """Stateful: reverses only at a dead end, and follows the last sign at a junction."""

    def reset(self):
        self.reverse_move = self.sign = None

    def __call__(self, state, info):
        view = "".join(info["view"])
        self.sign = "left" if "L" in view else "right" if "R" in view else self.sign
        moves = [move for move in list_open_moves(info["view"]) if move != self.reverse_move]
        moves = moves or [self.reverse_move]
        move = self.sign if self.sign in moves else moves[0]
        self.reverse_move = OPPOSITE[move]
        return move


policy = remember = SignFollower()
