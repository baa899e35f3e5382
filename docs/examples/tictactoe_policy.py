"""Wins if it can, blocks if it must, and else takes any free cell. It plays either side."""

WIN_LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def policy(state, info):
    board = info["board"].replace("/", "")
    for mark in "XO" if info["side"] == "X" else "OX":
        for line in WIN_LINES:
            if sorted(board[cell] for cell in line) == [".", mark, mark]:
                return next(cell for cell in line if board[cell] == ".")
    action_mask = info["action_mask"]
    return action_mask / action_mask.sum()  # one probability for each cell
