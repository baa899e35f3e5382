"""The expected number of visits to each state of a Markov chain, within a number of steps.

The state distribution is propagated one step at a time. That is exact but slow for a million steps,
so the remaining steps are computed by repeated squaring where possible.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playground.mdp.arrays import (
    Floats,
    Ints,
    compute_edge_offsets,
    get_segment_indices,
    sum_by_group,
)
from playground.mdp.jit import compile_loop
from playground.mdp.solution import ProgressCallback
from playground.mdp.solver.chain import Chain, ChainSolver, build_chain_solver

NEGLIGIBLE_STEPS = 1e-13  # expected remaining steps
MIN_PROBABILITY = 1e-24  # on a large map, smaller state probabilities are dropped
STRIDE = 32  # steps; even, since the Krylov projection advances two steps at a time
MAX_DENSE_STATE_COUNT = 400
FIRST_SQUARING_STEP = 1024
MAX_KRYLOV_DIMENSION = 60

type Occupancy = tuple[Floats, float]
"""The visits to each state, and the probability that the episode has not terminated."""


@dataclass(frozen=True, eq=False)
class Flow:
    """A chain's transitions, sorted by source. Missing probability terminates the episode."""

    source: Ints
    target: Ints
    probability: Floats
    state_count: int
    compiled: bool  # see SolverOptions
    interactive: bool

    @cached_property
    def offsets(self) -> Ints:
        return compute_edge_offsets(self.source, self.state_count)

    def apply_step(self, distribution: Floats) -> Floats:
        weights = distribution[self.source] * self.probability
        return sum_by_group(self.target, weights, self.state_count)

    def apply_steps(self, distribution: Floats, visits: Floats, steps: int) -> Floats:
        """Return the distribution after `steps`, and add the earlier ones to `visits`."""
        if self.compiled:
            edges = self.offsets, self.target, self.probability
            return compile_loop(_apply_sparse_steps)(*edges, distribution, visits, steps)
        for _ in range(steps):
            visits += distribution
            distribution = self.apply_step(distribution)
        return distribution


def compute_occupancy(
    flow: Flow, start: Floats, steps: int, progress: ProgressCallback | None = None
) -> Occupancy:
    if np.all(np.diff(flow.source) > 0) and np.all(flow.probability == 1):
        return _square_successors(flow, start, steps)
    visits, next_attempt = np.zeros(flow.state_count), FIRST_SQUARING_STEP
    distribution = flow.apply_steps(start, visits, steps % STRIDE)
    for step in range(steps % STRIDE, steps, STRIDE):
        remaining, survival = steps - step, float(distribution.sum())
        if survival * remaining < NEGLIGIBLE_STEPS:
            return visits, 0.0
        if progress is not None:
            progress(max(step / steps, np.log(survival) / np.log(NEGLIGIBLE_STEPS / remaining)))
        if step >= next_attempt and remaining > 2 * step:
            next_attempt *= 2
            is_small = flow.state_count <= MAX_DENSE_STATE_COUNT
            square = _square_dense_matrix if is_small else _square_projection
            if tail := square(flow, distribution, remaining):
                return visits + tail[0], tail[1]
        distribution = flow.apply_steps(distribution, visits, STRIDE)
    return visits, float(distribution.sum())


def merge_parallel_edges(
    source: Ints, target: Ints, *weights: Floats
) -> tuple[Ints, Ints, list[Floats]]:
    """Return the distinct edges, sorted by source, and the sums of each array of `weights`."""
    keys, groups = np.unique(source.astype(np.int64) << 32 | target, return_inverse=True)
    return keys >> 32, keys & (2**32 - 1), [sum_by_group(groups, weight) for weight in weights]


def _apply_sparse_steps(
    offsets: Ints, target: Ints, probability: Floats, start: Floats, visits: Floats, steps: int
) -> Floats:
    """`Flow.apply_steps`, skipping the many states under MIN_PROBABILITY."""
    current, following = start.copy(), np.zeros(len(start))
    for _ in range(steps):
        for state in range(len(current)):
            mass, current[state] = current[state], 0
            if mass > MIN_PROBABILITY:
                visits[state] += mass
                for edge in range(np.uint64(offsets[state]), np.uint64(offsets[state + 1])):
                    following[np.uint32(target[edge])] += mass * probability[edge]
        current, following = following, current
    return current


def _sum_by_squaring[Operator](
    operator: Operator,
    apply: Callable[[Floats, Operator], Floats],
    square: Callable[[Operator], Operator],
    start: Floats,
    steps: int,
) -> tuple[Floats, Floats]:
    """Return the visits and the final distribution, from powers 1, 2, 4, ... of `operator`."""
    visits, power_visits, final = np.zeros(len(start)), start, start
    while steps:
        if steps & 1:
            visits, final = power_visits + apply(visits, operator), apply(final, operator)
        power_visits = power_visits + apply(power_visits, operator)
        operator, steps = square(operator), steps >> 1
    return visits, final


def _square_successors(flow: Flow, start: Floats, steps: int) -> Occupancy:
    """In a deterministic chain, each state has one successor after any number of steps."""
    terminal = flow.state_count
    successor = np.full(terminal + 1, terminal)
    successor[flow.source] = flow.target
    visits, final = _sum_by_squaring(
        successor,
        lambda distribution, successor: sum_by_group(successor, distribution, terminal + 1),
        lambda successor: successor[successor],
        np.append(start, 0),
        steps,
    )
    return visits[:terminal], float(final[:terminal].sum())


def _square_dense_matrix(flow: Flow, start: Floats, steps: int) -> Occupancy:
    terminal = flow.state_count
    matrix = np.zeros((terminal + 1, terminal + 1))
    matrix[flow.source, flow.target] = flow.probability
    exit_probability = 1 - matrix.sum(axis=1)
    matrix[:, terminal] = np.where(exit_probability > 1e-15, exit_probability, 0)

    def square_matrix(matrix: Floats) -> Floats:
        squared = matrix @ matrix
        return squared / squared.sum(axis=1, keepdims=True)  # or rounding errors would double

    visits, final = _sum_by_squaring(matrix, np.matmul, square_matrix, np.append(start, 0), steps)
    return visits[:terminal], float(final[:terminal].sum())


def _square_projection(flow: Flow, start: Floats, steps: int) -> Occupancy | None:
    """Project onto the slowly decaying modes, by Arnoldi's method on (I - beta P^2)^-1.

    It uses P^2 because a walk on a grid has period 2. None if the distribution still changes
    quickly, or if the result has not converged at MAX_KRYLOV_DIMENSION.
    """
    tolerance, step, half_steps = 1e-10 + 1e-15 * steps, flow.apply_step, steps // 2
    # In a chain that mixes quickly only one mode remains, and it needs no factorisation.
    stepped = step(step(start))
    decay = min(stepped.sum() / start.sum(), 1.0)
    if np.abs(stepped - decay * start).sum() * steps < tolerance * start.sum():
        weight, survival = _sum_by_squaring(decay, np.multiply, np.square, np.ones(1), half_steps)
        return weight * (start + step(start)), float(survival[0] * start.sum())
    difference = start
    for _ in range(8):
        difference = step(step(difference)) - difference
    if np.abs(difference).sum() > 1e-10:
        return None
    beta = 1 - 20 / steps
    apply_resolvent, norm = _build_resolvent(flow, beta), np.linalg.norm(start)
    basis = np.empty((MAX_KRYLOV_DIMENSION + 1, len(start)))
    hessenberg = np.zeros((MAX_KRYLOV_DIMENSION + 1, MAX_KRYLOV_DIMENSION))
    basis[0], previous = start / norm, np.full((2, len(start)), np.inf)
    for size in range(1, MAX_KRYLOV_DIMENSION + 1):
        vector = apply_resolvent(basis[size - 1, :, None])[:, 0]
        for _ in range(2):  # Gram-Schmidt with reorthogonalisation
            coefficients = basis[:size] @ vector
            vector -= coefficients @ basis[:size]
            hessenberg[:size, size - 1] += coefficients
        residual = hessenberg[size, size - 1] = np.linalg.norm(vector)
        is_invariant = residual < 1e-13 * hessenberg[0, 0]
        if is_invariant or size % 4 == 0:
            identity = np.eye(size)
            matrix = (identity - np.linalg.inv(hessenberg[:size, :size]).T) / beta
            with np.errstate(all="ignore"):
                sums = _sum_by_squaring(matrix, np.matmul, lambda m: m @ m, identity[0], half_steps)
                result = norm * np.array(sums) @ basis[:size]
                change = np.abs(result - previous).sum(axis=1)
            if is_invariant or (change[0] < tolerance * result[0].sum() and change[1] < tolerance):
                even_visits, final = np.maximum(result, 0)
                return even_visits + step(even_visits), float(final.sum())
            previous = result
        basis[size] = vector / residual
    return None


def _build_resolvent(flow: Flow, beta: float) -> ChainSolver:
    """Return the map from a distribution x to x + beta x P^2 + beta^2 x P^4 + ..."""
    second, first = get_segment_indices(flow.offsets, flow.target)
    weight = beta * flow.probability[first] * flow.probability[second]
    # Distributions are multiplied by the transpose, so source and target are swapped.
    source, target, [weight] = merge_parallel_edges(flow.target[second], flow.source[first], weight)
    exits, is_edge = 1 - sum_by_group(source, weight, flow.state_count), source != target
    chain = Chain(source[is_edge], target[is_edge], weight[is_edge], exits)
    return build_chain_solver(chain, flow.compiled, flow.interactive)
