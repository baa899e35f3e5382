"""Random lakes and mazes of up to 8x8 whose optimal start value is at least 0.2."""

from itertools import count

import numpy as np

from playground.games.registry import build_level
from playground.mdp.solver.optimal import solve_model


def iterate_random_levels(seed):
    """Yield levels with their optimal values for ever, alternating lakes and mazes."""
    rng = np.random.default_rng(seed)
    for number in count():
        while True:
            level = build_level(
                _generate_maze(rng) if number % 2 else _generate_lake(rng), f"random {number}"
            )
            if (optimum := solve_model(level.model, level.gamma).start_value) >= 0.2:
                yield level, optimum
                break


def _generate_lake(rng):
    cells = _scatter_tile(rng, "H", rng.uniform(0.1, 0.25))
    cells[0, 0], cells[-1, -1] = "S", "G"
    hole = {"reward": int(rng.choice([-1, -1, 0]))}
    slip = float(rng.choice([0, 0.1, 0.2, 0.2, 0.4, 2 / 3]))
    return {"game": "lake", "map": _format_rows(cells), "slip": slip, "tiles": {"H": hole}}


def _generate_maze(rng):
    cells = _scatter_tile(rng, "#", rng.uniform(0.15, 0.3))
    for tile in "!" * rng.integers(3) + "*" * rng.integers(3):
        cells[tuple(rng.integers(cells.shape))] = tile
    cells[:, -3] = "#"
    cells[rng.integers(len(cells)), -3] = "D"
    cells[0, 0], cells[-1, 0], cells[0, -1] = "S", "K", "C"
    slip, step_reward = float(rng.choice([0, 0, 0.1, 0.2])), float(rng.choice([0, -0.01]))
    return {"game": "maze", "map": _format_rows(cells), "slip": slip, "step_reward": step_reward}


def _scatter_tile(rng, tile, fraction):
    return np.where(rng.random(rng.choice([5, 6, 7, 8, 8, 8], 2)) < fraction, tile, ".")


def _format_rows(cells):
    return ["".join(row) for row in cells]
