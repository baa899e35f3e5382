"""The parts of a level document that generated lakes and mazes share."""

import numpy as np
from numpy.typing import NDArray

type CharacterGrid = NDArray[np.bytes_]  # [row, column]: a tile's character


def format_map(grid: CharacterGrid) -> str:
    return "".join(row.tobytes().decode() + "\n" for row in grid)


def select_gamma(step_count: int) -> float:
    """Return 0.99, or more nines if a win after `step_count` steps would be discounted to 0."""
    return float("0." + "9" * max(2, len(str(step_count // 4))))
