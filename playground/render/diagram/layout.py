"""A layered layout of a diagram's boxes, by distance from the start states."""

from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

from rich.cells import cell_len

from playground.render.diagram.graph import Graph, Node

MAX_NAME_WIDTH = 16
MAX_GAPS = (12, 3)  # in columns and in rows


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def iterate_cells(self) -> Iterator[tuple[int, int]]:
        left, top, width, height = self
        return product(range(left, left + width), range(top, top + height))


def iterate_layouts(graph: Graph, columns: int, rows: int) -> Iterator[tuple[dict[Node, Box], int]]:
    """Yield each layout that fits, with the axis of its layers: 0 is horizontal, 1 vertical."""
    chain = find_chain_layers(graph)
    for layers in ([chain] if chain else []) + [_find_depth_layers(graph)]:
        for axis in (0, 1):
            for padding in (4, 2):
                sizes = {node: _get_size(node, name, padding) for node, name in graph.names.items()}
                min_gap = 2 if layers is chain else 3 - axis
                if boxes := _position_boxes(layers, sizes, (columns, rows), axis, min_gap):
                    yield boxes, axis
                    break


def _get_size(node: Node, name: str, padding: int) -> tuple[int, int]:
    width = min(cell_len(name), MAX_NAME_WIDTH)
    return (width + padding, 3) if node.action is None else (width + 2, 1)


def _find_depth_layers(graph: Graph) -> list[list[Node]]:
    """Search breadth first. An unreachable node becomes another root, in the first layer."""
    depths: dict[Node, int] = {}
    for root in graph.names:
        queue = [] if root in depths else [root]
        depths.setdefault(root, 0)
        for node in queue:
            for source, target in graph.edges:
                if source == node and target not in depths:
                    depths[target] = depths[node] + 1
                    queue.append(target)
    return [[node for node in depths if depths[node] == d] for d in range(max(depths.values()) + 1)]


def find_chain_layers(graph: Graph) -> list[list[Node]]:
    """Return one layer for each node if the graph is a chain, or else an empty list."""
    links = {frozenset(edge) for edge in graph.edges if edge[0] != edge[1]}
    neighbours = {
        node: [n for link in links if node in link for n in link - {node}] for node in graph.names
    }
    leaves = [node for node in neighbours if len(neighbours[node]) == 1]
    if len(leaves) != 2 or len(neighbours) < 4 or max(map(len, neighbours.values())) > 2:
        return []
    chain = [min(leaves, key=lambda node: node.state)]
    for node in chain:
        chain += [neighbour for neighbour in neighbours[node] if neighbour not in chain]
    return [[node] for node in chain] if len(chain) == len(neighbours) else []


def _position_boxes(
    layers: list[list[Node]],
    sizes: dict[Node, tuple[int, int]],
    area: tuple[int, int],
    axis: int,
    min_gap: int,
) -> dict[Node, Box] | None:
    """Return None if the layers do not fit in `area` along `axis`, or a layer across it."""
    cross_axis = 1 - axis
    extents = [max(sizes[node][axis] for node in layer) for layer in layers]
    slack = area[axis] - sum(extents)
    gaps = [min_gap] * (len(layers) - 1)
    if slack < sum(gaps):
        return None
    # Edges cross between two layers of several nodes, so those gaps grow fastest.
    is_dense = [len(first) > 1 and len(second) > 1 for first, second in pairwise(layers)]
    growth_order = [index for index in range(len(gaps)) for _ in range(1 + 2 * is_dense[index])]
    for index in growth_order * MAX_GAPS[axis]:
        gaps[index] += sum(gaps) < slack and gaps[index] < MAX_GAPS[axis] * (1 + is_dense[index])
    offset = (slack - sum(gaps)) // 2
    max_pitch = max(size[cross_axis] for size in sizes.values()) + MAX_GAPS[cross_axis] + 2
    boxes = {}
    for layer, extent, gap in zip(layers, extents, [*gaps, 0], strict=True):
        half_pitch = min(area[cross_axis] // len(layer), max_pitch) // 2
        if 2 * half_pitch <= max(sizes[node][cross_axis] for node in layer):
            return None
        for index, node in enumerate(layer):
            size = sizes[node]
            centre = area[cross_axis] // 2 + (2 * index + 1 - len(layer)) * half_pitch
            corner = offset + (extent - size[axis]) // 2, centre - size[cross_axis] // 2
            boxes[node] = Box(corner[axis], corner[cross_axis], *size)
        offset += extent + gap
    return boxes
