"""The positions of a small graph's nodes, and the curves of its edges.

A point is a complex number x + iy, in inches.
"""

from collections.abc import Sequence
from itertools import combinations, count

import numpy as np
from numpy.typing import NDArray

from playground.mdp.arrays import Bools

type Points = NDArray[np.complex128]

RESTART_COUNT, ITERATION_COUNT = 24, 150
_BENDS = (0, 0.18, -0.18, 0.32, -0.32, 0.5, -0.5, 0.8, -0.8)  # of an edge's length
_TIMES = np.linspace(0, 1, 61)


def place_nodes(node_count: int, edges: Sequence[tuple[int, int]]) -> Points:
    """Return positions whose distances are close to the path lengths, with node 0 on the left.

    This is stress majorisation, from several seeded starts. The fewest crossings win.
    """
    distances = np.full((node_count, node_count), float(node_count))
    for source, target in edges:
        distances[source, target] = distances[target, source] = 1
    np.fill_diagonal(distances, 0)
    for node in range(node_count):
        distances = np.minimum(distances, distances[:, [node]] + distances[[node]])
    distances = np.minimum(distances, distances[distances < node_count].max() + 1)  # unconnected
    weights = np.divide(1, distances**2, where=distances > 0, out=np.zeros_like(distances))
    inverse_laplacian = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    samples = np.random.default_rng(0).normal(size=(RESTART_COUNT, 2 * node_count))
    points: Points = samples.view(np.complex128)
    for _ in range(ITERATION_COUNT):
        offsets = points[:, :, None] - points[:, None]
        points = (weights * distances * np.sign(offsets)).sum(axis=2) @ inverse_laplacian
    stresses = (weights * (np.abs(offsets) - distances) ** 2).sum(axis=(1, 2))
    best = points[np.argmin(stresses + 1.5 * _count_crossings(points, edges))]
    best = best * np.exp(-0.5j * np.angle((best**2).sum()))  # makes the long axis horizontal
    return -best if best[0].real > 0 else best


def compute_depths(node_count: int, edges: Sequence[tuple[int, int]]) -> list[int] | None:
    """Return the length of the longest path to each node, or None if there is a cycle."""
    depths = [0] * node_count
    for _ in range(node_count):
        for source, target in edges:
            depths[target] = max(depths[target], depths[source] + 1)
    return None if max(depths) >= node_count else depths


def place_in_layers(
    depths: Sequence[int],
    edges: Sequence[tuple[int, int]],
    sizes: Points,
    label_widths: Sequence[float],
) -> Points:
    """Place an acyclic graph from left to right, with each node beside its descendants."""
    widths, gaps = np.zeros((2, max(depths) + 1))
    np.maximum.at(widths, depths, sizes.real)
    np.maximum.at(gaps, np.array([depths[target] for _, target in edges], int), label_widths)
    xs = np.cumsum(widths + gaps + 0.42) - widths / 2
    rows: dict[int, float] = {}
    row_counter = count()

    def assign_row(node: int) -> float:
        """A node that several edges reach is placed beside the first of their sources."""
        children = [target for source, target in edges if source == node]
        child_rows = [assign_row(child) for child in children if child not in rows]
        rows[node] = (child_rows[0] + child_rows[-1]) / 2 if child_rows else next(row_counter)
        return rows[node]

    for node in (node for node, depth in enumerate(depths) if depth == 0):
        assign_row(node)
    row_height = sizes.imag.max() + 0.1
    return np.array(
        [complex(xs[depth], rows[node] * row_height) for node, depth in enumerate(depths)]
    )


def find_covered(points: Points, centres: Points, sizes: Points) -> Bools:
    """Return, by [point, box], whether the point is in the box of size width + i height."""
    offsets = points[:, None] - centres
    return (np.abs(offsets.real) < sizes.real / 2) & (np.abs(offsets.imag) < sizes.imag / 2)


def route_edge(
    source: int, target: int, centres: Points, sizes: Points, is_two_way: bool
) -> Points:
    """Return a curve between two nodes' borders: the straightest that avoids the other nodes.

    Both directions of a two-way edge bend to their left, so they do not coincide.
    """
    start, end = centres[source], centres[target]
    bends = [0.5 * b + 0.14 for b in _BENDS if b >= 0] if is_two_way else _BENDS
    candidates = []
    for bend in bends:
        control = (start + end) / 2 - 1j * bend * (end - start) / min(abs(end - start), 1) ** 1.5
        curve = (1 - _TIMES) ** 2 * start + 2 * _TIMES * (1 - _TIMES) * control + _TIMES**2 * end
        is_hidden = find_covered(
            curve, centres[[source, target]], sizes[[source, target]] + 0.03j + 0.03
        )
        curve = curve[~is_hidden.any(axis=1)] if (~is_hidden.any(axis=1)).sum() > 1 else curve
        other_sizes = np.where(
            np.isin(range(len(sizes)), (source, target)), 0, sizes + 0.16 + 0.16j
        )
        candidates.append((int(find_covered(curve, centres, other_sizes).sum()), curve))
    return min(candidates, key=lambda candidate: candidate[0])[1]


def place_label(
    curve: Points, size: complex, obstacles: Points, boxes: list[tuple[complex, complex]]
) -> complex:
    """Return where on `curve` a label covers least of `obstacles` and (centre, size) `boxes`."""
    fractions = np.array([0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74])
    candidates = curve[(fractions * len(curve)).astype(int)]
    centres, sizes = np.transpose(boxes)
    costs = 100 * find_covered(candidates, centres, sizes + size).sum(axis=1)
    costs += find_covered(obstacles, candidates, np.array(size)).sum(axis=0)
    return complex(candidates[costs.argmin()])


def _count_crossings(points: Points, edges: Sequence[tuple[int, int]]) -> NDArray[np.int64]:
    """`points` is by [start, node]."""
    links = {frozenset(edge) for edge in edges}
    pairs = [(*one, *other) for one, other in combinations(links, 2) if len(one | other) == 4]
    a, b, c, d = points.T[np.array(pairs, int).reshape(-1, 4).T]

    def separates(start: Points, end: Points, one: Points, other: Points) -> Bools:
        direction = np.conj(end - start)
        return (direction * (one - start)).imag * (direction * (other - start)).imag < 0

    return (separates(a, b, c, d) & separates(c, d, a, b)).sum(axis=0)
