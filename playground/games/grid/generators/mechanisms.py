"""Adds sliding ice, boxes and cats to generated levels, and solves each candidate to check it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from playground.errors import InputError
from playground.games.grid.generators.documents import CharacterGrid, format_map
from playground.games.grid.generators.portable_rng import PortableRng
from playground.games.grid.level import build
from playground.games.grid.tables import MOVES
from playground.games.keys import Document, merge_documents
from playground.mdp.arrays import Bools, Ints
from playground.mdp.evaluation.exact import evaluate_within_limit
from playground.mdp.solver.optimal import solve_model
from playground.render.tilemap import Cell

MAX_STATE_BOUND = 2_000_000  # a larger candidate would take too long to solve
STATE_BUDGET = 3_000_000  # of the bounds of all candidates
HARD_STATE_BUDGET = 100_000  # after this part of it, candidates are easier
MAX_ATTEMPT_COUNT = 200
BOX_CELL_COUNT = 12  # about as many cells as one box can reach
MIN_CAT_DISTANCE = 3  # from the start
TILES = frozendict(
    {
        "~": frozendict(name="sliding ice", slide=True),
        "$": frozendict(name="box", box=True),
        "o": frozendict(name="target", target=True),
        "c": frozendict(name="cat", enemy="chase", randomness=0.25),
    }
)


class Mechanisms(NamedTuple):
    cats: int = 0
    boxes: int = 0
    ice: float = 0.0  # the fraction of the floor that slides


def generate_with_mechanisms(
    generate_base: Callable[[], Document], mechanisms: Mechanisms, rng: PortableRng
) -> dict[str, object]:
    """Resample the base level and its mechanisms until the optimal policy wins."""
    used_state_budget = 0
    for attempt in range(MAX_ATTEMPT_COUNT):
        document = generate_base()
        grid = np.array([list(row) for row in str(document["map"]).splitlines()], "S1")
        floor = b"F" if document["game"] == "lake" else b"."
        # Later candidates are easier, so that one is found on a crowded map too.
        is_easy = attempt >= 20 or used_state_budget > HARD_STATE_BUDGET
        state_count = _estimate_state_count(grid, mechanisms)
        if is_easy and mechanisms.boxes:
            holes = grid == b"H"
            grid.flat[_sample_cells(holes, int(holes.sum()) // 2, rng)] = floor
        if mechanisms.boxes:
            _clear_cells_for_boxes(grid, floor)
        if _add_boxes(grid, floor, mechanisms.boxes, 2 if is_easy else 6, rng):
            _add_ice(grid, floor, mechanisms.ice, is_easy, rng)
            has_cats = _add_cats(grid, floor, mechanisms.cats, is_easy, rng)
            if has_cats and _is_each_cat_avoidable(document, grid, floor, mechanisms):
                used_state_budget += state_count
                candidate = _build_document(document, grid, mechanisms)
                if _is_won_by_optimal_policy(candidate):
                    return candidate
        used_state_budget += state_count // 50  # for the checks of single cats
        if used_state_budget > STATE_BUDGET:
            break
    raise InputError(
        f"none of {attempt + 1} such levels could be won. Ask for fewer cats or boxes or less"
        " ice, or try another size or seed."
    )


def _estimate_state_count(grid: CharacterGrid, mechanisms: Mechanisms) -> int:
    """Raise `InputError` if the level would be too large to check."""
    open_count = int(np.isin(grid, [b"#", b"H"], invert=True).sum())
    key_count = int(np.isin(grid, [b"K", b"L", b"M", b"N"]).sum())
    cats, boxes = (min(count, 30) for count in mechanisms[:2])
    count = open_count ** (1 + cats) * BOX_CELL_COUNT**boxes << key_count
    if count > MAX_STATE_BOUND:
        raise InputError(
            f"this level could have more than {MAX_STATE_BOUND:,} states, which is too many to"
            " check that it can be won. Ask for fewer cats, boxes or keys, or a smaller size."
        )
    return int(count)


def _count_neighbours(mask: Bools) -> Ints:
    padded = np.pad(mask, 1).astype(np.int64)
    return padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]


def _sample_cells(mask: Bools, count: int, rng: PortableRng) -> Ints:
    return rng.permute_items(np.flatnonzero(mask))[:count] if count else np.zeros(0, np.intp)


def _clear_cells_for_boxes(grid: CharacterGrid, floor: bytes) -> None:
    """The targets replace the goal. Wall ends are removed, so that a box can be turned."""
    grid[np.isin(grid, [b"C", b"G"])] = floor
    if floor == b"." and b"D" not in grid:  # a removed wall could bypass a door
        grid[(grid == b"#") & (_count_neighbours(grid != b"#") >= 3)] = floor


def _add_boxes(
    grid: CharacterGrid, floor: bytes, count: int, max_pull_count: int, rng: PortableRng
) -> bool:
    """Pull each box away from its target, which reverses pushes. Return False if one is stuck."""
    height, width = grid.shape

    def is_floor(row: int, column: int) -> bool:
        return 0 <= row < height and 0 <= column < width and grid[row, column] == floor

    def list_pulls(row: int, column: int) -> list[Cell]:
        """A pull needs two free cells: the box's next, and the one that it is pushed from."""
        return [
            (row + down, column + right)
            for down, right in MOVES[:4]
            if is_floor(row + down, column + right) and is_floor(row + 2 * down, column + 2 * right)
        ]

    for _ in range(count):
        cells = (divmod(cell, width) for cell in _sample_cells(grid == floor, 50, rng).tolist())
        if (target := next((cell for cell in cells if list_pulls(*cell)), None)) is None:
            return False
        grid[target], path = b"o", [target]
        for sample in rng.sample_integers(max_pull_count).tolist():
            if pulls := [cell for cell in list_pulls(*path[-1]) if cell not in path]:
                path.append(pulls[sample % len(pulls)])
        grid[path[-1]] = b"$"
    return True


def _add_ice(
    grid: CharacterGrid, floor: bytes, fraction: float, is_easy: bool, rng: PortableRng
) -> None:
    """An easy maze has no ice at its junctions, so the agent can still take every turning."""
    is_allowed = grid == floor
    count = max(round(fraction * int(is_allowed.sum())), 1) if fraction else 0
    if is_easy and floor == b".":
        is_allowed &= _count_neighbours(grid != b"#") <= 2
    elif is_easy:  # nothing slides into a hole
        is_allowed &= _count_neighbours(grid == b"H") == 0
    grid.flat[_sample_cells(is_allowed, count, rng)] = b"~"


def _add_cats(
    grid: CharacterGrid, floor: bytes, count: int, is_easy: bool, rng: PortableRng
) -> bool:
    """Return False if too few cells are far enough from the start."""
    start = np.argwhere(grid == b"S")[0]
    distance = np.abs(np.indices(grid.shape) - start[:, None, None]).sum(axis=0)
    is_allowed = (grid == floor) & (distance >= MIN_CAT_DISTANCE)
    cells = _sample_cells(is_allowed, grid.size if count else 0, rng)
    if is_easy and len(cells):  # cats that start together cannot surround the agent
        positions = np.array(np.divmod(cells, grid.shape[1]))
        cells = cells[np.argsort(np.abs(positions - positions[:, :1]).sum(axis=0), kind="stable")]
    cells = cells[:count]
    grid.flat[cells] = b"c"
    return len(cells) == count


def _build_document(
    base: Document, grid: CharacterGrid, mechanisms: Mechanisms
) -> dict[str, object]:
    about = "Push a box onto every target." if mechanisms.boxes else str(base["about"])
    about += " Do not get caught." if mechanisms.cats else ""
    about += " You cannot stop on sliding ice." if b"~" in grid else ""
    tiles = {key: dict(tile) for key, tile in TILES.items() if key.encode() in grid}
    changes = {"about": about, "map": format_map(grid)} | ({"tiles": tiles} if tiles else {})
    return merge_documents(base, changes)


def _is_each_cat_avoidable(
    base: Document, grid: CharacterGrid, floor: bytes, mechanisms: Mechanisms
) -> bool:
    """A level with one cat is far smaller, so it rejects most candidates with several cheaply."""
    for cell in np.flatnonzero(grid == b"c").tolist() if mechanisms.cats > 1 else ():
        reduced = np.where(grid == b"c", floor, grid)
        reduced.flat[cell] = b"c"
        if not _is_won_by_optimal_policy(_build_document(base, reduced, mechanisms), 0.800137):
            return False
    return True


def _is_won_by_optimal_policy(document: Document, min_win_probability: float = 0.600137) -> bool:
    """These models are too large for fixed-point evaluation. The thresholds are not round
    numbers, so that no exact result lies on one, where rounding could decide it.
    """
    level = build(document, "draft")
    if (model := level.world.model) is None or not model.win_mask.any():
        return False
    solution = solve_model(model, level.gamma, refine=False)
    if solution.start_value < 0.020137:
        return False
    table = np.eye(model.action_count)[solution.policy]
    outcomes = evaluate_within_limit(model, table, level.max_steps).outcomes
    return outcomes["win"] > min_win_probability and outcomes["timeout"] < 0.005137
