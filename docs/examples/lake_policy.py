"""Crosses the 4x4 lake by the shortest path, as if the ice were not slippery."""


def policy(state, info):
    row, column = info["row"], info["column"]
    if row == 3 or (row, column) in [(0, 1), (2, 0), (2, 1)]:
        return "right"
    return "left" if column == 3 else "down"
