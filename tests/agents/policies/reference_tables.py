"""The levels and the Q-table that the table tests share."""

import numpy as np

import playground as pg

LAKE = pg.load("lake/gym-4x4")
TICTACTOE = pg.load("tictactoe")
NAMES = ["left", "down", "right", "up"]
# The well-known policy of FrozenLake-v1.
OPTIMAL_ACTIONS = [0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0]
Q = np.eye(4)[OPTIMAL_ACTIONS] * 0.5 + np.linspace(0.125, 0.25, 64).reshape(16, 4).round(3)
