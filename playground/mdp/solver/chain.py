"""The Bellman equation of one policy, v = r + P v, solved as a linear system.

Self-loop probabilities are never used. A state's outflow is the sum of the probabilities of leaving
it, not 1 minus a self-loop (as in the Grassmann-Taksar-Heyman algorithm), so that an exit
probability of 1e-30 is not lost to cancellation.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csc_array
lazy from scipy.sparse.linalg import splu

from playground.errors import InputError
from playground.mdp.arrays import Floats, Ints, compute_edge_offsets, sum_by_group
from playground.mdp.graph_search import compute_distances, find_strong_components
from playground.mdp.solver.power_series import sum_power_series

type ChainSolver = Callable[[Floats], Floats]
"""Maps rewards to their expected totals. Both are [state, column]."""

DENSE_BLOCK_SIZE = 32  # states
SPARSE_BLOCK_SIZE = 2048
MIN_DISSECTION_SIZE = 5000  # states that SuperLU takes about one frame to order
MAX_CONDITION = 1e3  # of a matrix that is inverted directly
MAX_LU_STEPS = 1e14  # for longer episodes, iterative refinement of sparse LU does not converge
MAX_DENSE_ENTRY_COUNT = 10**8
MAX_LEVEL_WIDTH = 8  # times sqrt(state count); the breadth-first levels of a map are narrower


class PrecisionError(InputError):
    def __init__(self) -> None:
        super().__init__(
            "Cannot reach the solver's tolerance: episodes can be so long that the rounding error"
            " is too large. Use a lower gamma, such as 0.9999."
        )


class Chain(NamedTuple):
    """Transitions between distinct states, sorted by source. Discounting counts as exiting."""

    source: Ints
    target: Ints
    probability: Floats
    exit_probability: Floats  # [state]; every state has a path to an exit

    @property
    def state_count(self) -> int:
        return len(self.exit_probability)

    def get_edges(self, begin: int, end: int) -> tuple[Ints, Ints, Floats]:
        return self.source[begin:end], self.target[begin:end], self.probability[begin:end]


def build_chain_solver(chain: Chain, compiled: bool, interactive: bool = False) -> ChainSolver:
    """Factorise the strong components in reverse topological order. See SolverOptions for flags."""
    state_count = chain.state_count
    if np.all(np.diff(chain.source) > 0):
        return lambda rewards: _solve_by_doubling(chain, rewards)
    bandwidth = int(np.abs(chain.source - chain.target).max())
    if bandwidth <= 2 * DENSE_BLOCK_SIZE and not compiled:  # as on a small map in row-major order
        block_size = max(bandwidth, DENSE_BLOCK_SIZE)
        return _build_tridiagonal_solver(chain, [*range(0, state_count, block_size), state_count])
    labels = find_strong_components(chain.source, chain.target, state_count, compiled)
    order = np.argsort(labels, kind="stable")
    chain = _permute_chain(chain, order)
    offsets = compute_edge_offsets(chain.source, state_count)
    block_size, blocks = SPARSE_BLOCK_SIZE if compiled else DENSE_BLOCK_SIZE, []
    for begin, end in pairwise(_find_block_bounds(np.bincount(labels), block_size)):
        source, target, probability = chain.get_edges(offsets[begin], offsets[end])
        source, inside = source - begin, target >= begin
        outgoing = source[~inside], target[~inside], probability[~inside]
        exits = chain.exit_probability[begin:end] + sum_by_group(*outgoing[::2], end - begin)
        block = Chain(source[inside], target[inside] - begin, probability[inside], exits)
        solve = _build_sparse_solver(block, interactive) if compiled else _build_band_solver(block)
        blocks.append((slice(begin, end), outgoing, solve))

    def solve_blocks(values: Floats) -> Floats:
        for states, (source, target, probability), solve in blocks:
            np.add.at(values[states], source, probability[:, None] * values[target])
            values[states] = solve(values[states])
        return values

    return _unpermute_solver(solve_blocks, order)


def _solve_by_doubling(chain: Chain, rewards: Floats) -> Floats:
    """Where each state has at most one successor, sum 1, 2, 4, ... steps at a time."""
    successor, survival = np.arange(len(rewards)), np.zeros(len(rewards))
    successor[chain.source], survival[chain.source] = chain.target, chain.probability
    outflow = survival + chain.exit_probability
    values = rewards / outflow[:, None]
    survival, exited = survival / outflow, chain.exit_probability / outflow
    for _ in range(1100):  # 2^1100 exceeds the largest float
        if not survival.any():
            return values
        values += survival[:, None] * values.take(successor, axis=0)
        exited += survival * exited[successor]
        # Squaring a probability near 1 would double its rounding error each time.
        survival = np.where(exited < 0.5, 1 - exited, survival * survival[successor])
        successor = successor[successor]
    raise PrecisionError


def _build_sparse_solver(chain: Chain, interactive: bool) -> ChainSolver:
    """Use the power series if LU fill-in would be large, and factorise if the series stalls."""

    @cache
    def factorize() -> ChainSolver:
        if interactive and (order := _order_by_dissection(chain)) is not None:
            solve = _build_lu_solver(_permute_chain(chain, order), "NATURAL")
            solve = solve and _unpermute_solver(solve, order)
        else:
            solve = _build_lu_solver(chain, "MMD_AT_PLUS_A")
        # Dense blocks are slower than sparse LU, but accurate for any episode length.
        return solve or build_chain_solver(chain, compiled=False)

    use_series = chain.exit_probability.min() >= 0 and _has_large_fill_in(chain)

    def compute_totals(rewards: Floats) -> Floats:
        nonlocal use_series
        if use_series and (totals := sum_power_series(*chain, rewards)) is not None:
            return totals
        use_series = False
        return factorize()(rewards)

    return compute_totals


def _has_large_fill_in(chain: Chain) -> bool:
    """Estimate fill-in by the widest breadth-first level, which becomes a dense block in LU."""
    state_count = chain.state_count
    offsets, root = compute_edge_offsets(chain.source, state_count), np.arange(state_count) == 0
    depth = compute_distances(offsets, chain.target.astype(np.int32), root, compiled=True)
    return bool(np.bincount(depth[depth >= 0]).max() > MAX_LEVEL_WIDTH * state_count**0.5)


def _build_lu_solver(chain: Chain, ordering: str) -> ChainSolver | None:
    """Return None if sparse LU is too inaccurate."""
    states = np.arange(chain.state_count)
    outflow = chain.exit_probability + sum_by_group(chain.source, chain.probability, len(states))
    indices = np.concatenate([states, chain.source]), np.concatenate([states, chain.target])
    matrix = csc_array((np.concatenate([outflow, -chain.probability]), indices))
    try:
        factors = splu(matrix, ordering, diag_pivot_thresh=0, relax=1, panel_size=1)
    except RuntimeError:  # numerically singular
        return None
    steps = factors.solve(outflow)
    return factors.solve if steps.min() > 0.5 and steps.max() < MAX_LU_STEPS else None


def _order_by_dissection(chain: Chain) -> Ints | None:
    """Nested dissection, with the breadth-first levels from two roots as separators.

    The longest separators come last. None for a chain that is small, or is not grid-like.
    """
    if chain.state_count < MIN_DISSECTION_SIZE:
        return None
    compute_levels = _build_level_function(chain, compiled=True)
    x = compute_levels(int(compute_levels(0).argmax()))
    middle = np.flatnonzero(x == x.max() // 2)
    y = compute_levels(int(middle[compute_levels(int(middle[0]))[middle].argmax()]))
    max_width = max(np.bincount(levels + 1).max() for levels in (x, y))
    if min(x.min(), y.min()) < 0 or max_width > 4 * len(x) ** 0.5:
        return None
    # The lowest set bit of a level + 1 gives the length of its separator.
    return np.argsort(np.maximum(2 * (x + 1 & ~x), 3 * (y + 1 & ~y)), kind="stable")


def _build_band_solver(chain: Chain) -> ChainSolver:
    """Order the states by breadth-first level, which makes the matrix block tridiagonal."""
    size = chain.state_count
    if size <= 2 * DENSE_BLOCK_SIZE:
        matrix = sum_by_group(chain.source * size + chain.target, chain.probability, size**2)
        return _compute_visits(matrix.reshape(size, size), chain.exit_probability).__matmul__
    levels = _build_level_function(chain, compiled=False)(0)
    order = np.argsort(-levels, kind="stable")
    bounds = _find_block_bounds(np.bincount(levels)[::-1], DENSE_BLOCK_SIZE)
    return _unpermute_solver(_build_tridiagonal_solver(_permute_chain(chain, order), bounds), order)


def _build_tridiagonal_solver(chain: Chain, bounds: list[int]) -> ChainSolver:
    """Block Gaussian elimination, where transitions connect only adjacent blocks."""
    if 3 * np.square(np.diff(bounds)).sum() > MAX_DENSE_ENTRY_COUNT:
        raise PrecisionError
    offsets = compute_edge_offsets(chain.source, chain.state_count)

    # A transition into the eliminated blocks either exits there, or re-enters the current block.
    blocks = []
    reentry, eliminated_exits = np.zeros((0, bounds[1])), np.zeros(0)
    next_bounds = [*bounds[2:], chain.state_count]
    for low, begin, end, high in zip([0, *bounds], bounds, bounds[1:], next_bounds, strict=False):
        source, target, probability = chain.get_edges(offsets[begin], offsets[end])
        height, width = end - begin, high - low
        indices = (source - begin) * width + target - low
        rows = sum_by_group(indices, probability, height * width).reshape(height, -1)
        lower, upper = rows[:, : begin - low], rows[:, end - low :]
        exits = chain.exit_probability[begin:end] + lower @ eliminated_exits
        diagonal = rows[:, begin - low : end - low] + lower @ reentry
        visits = _compute_visits(diagonal, exits + upper.sum(axis=1))
        reentry, eliminated_exits = visits @ upper, visits @ exits
        slices = slice(low, begin), slice(begin, end), slice(end, high)
        blocks.append((slices, lower, visits, reentry))

    def compute_totals(rewards: Floats) -> Floats:
        values = rewards.copy()
        for (previous, block, _), lower, visits, _ in blocks:
            values[block] = visits @ (values[block] + lower @ values[previous])
        for (_, block, following), _, _, reentry in reversed(blocks):
            values[block] += reentry @ values[following]
        return values

    return compute_totals


def _compute_visits(p: Floats, exits: Floats) -> Floats:
    """Return the fundamental matrix (I - P)^-1, the expected visits. P's diagonal is ignored."""
    if len(exits) == 1:
        return 1 / exits[:, None]
    matrix = -p
    matrix.flat[:: len(exits) + 1] = 0
    outflow = exits - matrix.sum(axis=1)
    matrix.flat[:: len(exits) + 1] = outflow
    try:
        visits = np.asarray(np.linalg.inv(matrix.T).T, float)  # the transpose needs no pivoting
        if (np.abs(visits) @ outflow).max() < MAX_CONDITION:
            return visits
    except np.linalg.LinAlgError:
        pass
    # Invert blockwise: each half has more exits than the whole, and so is better conditioned.
    a, b = slice(len(exits) // 2), slice(len(exits) // 2, None)
    in_a = _compute_visits(p[a, a], exits[a] + p[a, b].sum(axis=1))
    to_b, through_a = in_a @ p[a, b], p[b, a] @ in_a
    in_b = _compute_visits(p[b, b] + p[b, a] @ to_b, exits[b] + through_a @ exits[a])
    return np.block([[in_a + to_b @ in_b @ through_a, to_b @ in_b], [in_b @ through_a, in_b]])


def _build_level_function(chain: Chain, compiled: bool) -> Callable[[int], Ints]:
    """Return a function from a root to each state's distance in the undirected graph."""
    states = np.arange(chain.state_count)
    source = np.concatenate([chain.source, chain.target])
    target = np.concatenate([chain.target, chain.source])[np.argsort(source)].astype(np.int32)
    offsets = compute_edge_offsets(source, len(states))
    return lambda root: compute_distances(offsets, target, states == root, compiled)


def _find_block_bounds(group_sizes: Ints, block_size: int) -> list[int]:
    """A group of at least `block_size` is a block. Runs of smaller groups are merged."""
    ends = np.cumsum(group_sizes)
    is_bound = np.diff(ends // block_size, prepend=0) > 0
    is_bound[:-1] |= group_sizes[1:] >= block_size
    is_bound[-1] = True
    return [0, *ends[is_bound].tolist()]


def _permute_chain(chain: Chain, order: Ints) -> Chain:
    rank = _invert_permutation(order)
    source, exits = rank[chain.source], chain.exit_probability[order]
    edges = np.argsort(source, kind="stable")
    return Chain(source[edges], rank[chain.target[edges]], chain.probability[edges], exits)


def _unpermute_solver(solve_permuted: ChainSolver, order: Ints) -> ChainSolver:
    return lambda rewards: solve_permuted(rewards[order])[_invert_permutation(order)]


def _invert_permutation(order: Ints) -> Ints:
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return rank
