"""Lakes: random holes, and a route between them that the optimal policy crosses."""

from itertools import pairwise
from math import isqrt

import numpy as np

from playground import limits
from playground.errors import InputError
from playground.games.grid.generators.documents import CharacterGrid, format_map, select_gamma
from playground.games.grid.generators.evaluation import evaluate_optimal_policy
from playground.games.grid.generators.portable_rng import PortableRng
from playground.games.grid.layout import DEFAULT_SLIP
from playground.mdp.arrays import Bools

MAX_EVALUATED_CELL_COUNT = 1024  # a larger lake would take too long to evaluate
SLIP = DEFAULT_SLIP["lake"]


def generate_lake(
    width: int, height: int, rng: PortableRng, holes: float = 0.2, slip: float = SLIP
) -> dict[str, object]:
    """A hole has reward -1, so on a lake that is too risky the optimal policy stays at the start.

    A small lake is resampled until its optimal policy wins, with more and more of the holes beside
    one route removed. Any other lake gets a lane without risk.
    """
    _check_settings(width, height, holes, slip)
    is_small = width * height <= MAX_EVALUATED_CELL_COUNT
    for clear_probability in (0, 0, 0, 0.25, 0.5, 0.75, 1) if is_small else ():
        route = _sample_route(width, height, rng)
        grid = _scatter_holes(route, holes, rng)
        is_cleared = rng.sample_uniform(route.size).reshape(route.shape) < clear_probability
        grid[_dilate_mask(route, diagonally=True) & is_cleared] = b"F"
        if evaluate_optimal_policy(document := _build_document(grid, slip)).is_winning:
            return document

    # A slip from the route ends on its margin. A move from the margin back to the route can slip
    # only along the margin or against the wall at a bend, so the agent never has to risk a hole.
    route = _sample_route(width, height, rng)
    grid = _scatter_holes(route, holes, rng)
    if slip and holes:
        grid[_dilate_mask(route, diagonally=True)] = b"#"
        grid[_dilate_mask(route, diagonally=False)] = b"F"
    return _build_document(grid, slip)


def _check_settings(width: int, height: int, holes: float, slip: float) -> None:
    if min(width, height) < 2:
        raise InputError(f"a lake of {width}x{height} is too small. Ask for 2x2 or more.")
    if holes == 1:
        raise InputError("a lake that is all holes cannot be won. Set holes to less than 1.")
    if slip > 0.67:
        raise InputError(
            f"with slip {slip:g}, a move to each side is likelier than one ahead, and no lane"
            " is sure to be crossed in time. Use at most 2/3."
        )
    outcome_count = width * height * 4 * (3 if slip else 1)
    limits.require_within(outcome_count, limits.OUTCOMES, "outcomes", "Use a smaller size.")


def _sample_route(width: int, height: int, rng: PortableRng) -> Bools:
    """Return a monotone path from the top left corner to the bottom right, as a mask."""
    bend_count = isqrt(width + height)
    rows = [0, *np.sort(rng.sample_integers(bend_count) % height).tolist(), height - 1]
    columns = [0, *np.sort(rng.sample_integers(bend_count) % width).tolist(), width - 1]
    is_row_first = rng.sample_uniform(1)[0] < 0.5
    route = np.zeros((height, width), bool)
    for (top, bottom), (left, right) in zip(pairwise(rows), pairwise(columns), strict=True):
        route[top if is_row_first else bottom, left : right + 1] = True
        route[top : bottom + 1, right if is_row_first else left] = True
    return route


def _scatter_holes(route: Bools, holes: float, rng: PortableRng) -> CharacterGrid:
    grid = np.full(route.shape, b"F")
    grid.flat[rng.permute_items(np.flatnonzero(~route))[: round(holes * route.size)]] = b"H"
    return grid


def _dilate_mask(mask: Bools, diagonally: bool) -> Bools:
    """Return `mask` with the neighbours of its cells added."""
    padded = np.pad(mask, 1)
    horizontal = padded[:, :-2] | padded[:, 1:-1] | padded[:, 2:]
    vertical = horizontal if diagonally else padded[:, 1:-1]
    return horizontal[1:-1] | vertical[:-2] | vertical[2:]


def _build_document(grid: CharacterGrid, slip: float) -> dict[str, object]:
    grid[0, 0], grid[-1, -1] = b"S", b"G"
    # In the lane, the agent is on the route 1 - slip of the time, and advances only from there.
    step_count = int(sum(grid.shape) / ((1 - slip) * (1 - slip)))
    document: dict[str, object] = {
        "game": "lake",
        "about": "Cross to the treasure in the far corner. The shortest way may not be the best.",
        "gamma": select_gamma(step_count),
        "slip": slip,
    }
    if 5 * step_count > max(100, 4 * int(np.count_nonzero(grid == b"F"))):  # the default limit
        document["max_steps"] = 5 * step_count
    return document | {"map": format_map(grid)}
