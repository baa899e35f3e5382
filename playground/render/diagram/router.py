"""Edge routing: each edge takes the cheapest path around the boxes and the earlier edges."""

from heapq import heapify, heappop, heappush
from typing import NamedTuple

from playground.render.diagram.graph import Edge, Graph, Node
from playground.render.diagram.layout import Box, find_chain_layers, iterate_layouts

type Cell = tuple[int, int]  # column, row; also a heading
type Path = list[Cell]  # from a cell of one box to a cell of another

HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))
# A move of one column costs 1, and a move of one row costs 2.
BEND_COST, CROSSING_COST, ADJACENCY_COST, SIDE_PORT_COST = 4, 8, 3, 15
MAX_CLUTTER = 3  # bends per edge in a readable diagram; a crossing counts as three


class Diagram(NamedTuple):
    graph: Graph
    boxes: dict[Node, Box]
    paths: dict[Edge, Path]
    labels: dict[Edge, tuple[Cell, str]]


def build_diagram(graphs: list[Graph], columns: int, rows: int) -> Diagram | None:
    """Return the first readable diagram that fits. A chain is clearest without action nodes."""
    for graph in sorted(graphs, key=lambda graph: not find_chain_layers(graph)):
        for boxes, axis in iterate_layouts(graph, columns, rows):
            router = _Router(graph, boxes, axis, columns, rows)
            if router.route_edges():
                return Diagram(graph, boxes, router.paths, router.position_labels())
    return None


class _Router:
    def __init__(
        self, graph: Graph, boxes: dict[Node, Box], axis: int, columns: int, rows: int
    ) -> None:
        self.graph, self.boxes, self.axis = graph, boxes, axis
        box_cells = {cell for box in boxes.values() for cell in box.iterate_cells()}
        xs, ys = zip(*box_cells, strict=True)
        x_range = range(max(min(xs) - 4, 0), min(max(xs) + 5, columns))
        y_range = range(max(min(ys) - 3, 0), min(max(ys) + 4, rows))
        self.routable_cells = {(x, y) for x in x_range for y in y_range} - box_cells
        self.adjacent_cells = {(x + dx, y + dy) for x, y in box_cells for dx, dy in HEADINGS}
        self.paths: dict[Edge, Path] = {}
        self.cell_edges: dict[Cell, list[Edge]] = {}
        self.cell_axes: dict[Cell, Cell | None] = {}  # None at a bend or a crossing
        self.arrowheads: dict[Cell, Node] = {}  # with their targets

    def route_edges(self) -> bool:
        """Route the shortest first. Two opposite edges share one path with two arrowheads."""

        def estimate_length(edge: Edge) -> int:
            source, target = self.boxes[edge[0]], self.boxes[edge[1]]
            return abs(source.left - target.left) + 2 * abs(source.top - target.top)

        clutter = 0
        for edge in sorted(self.graph.edges, key=estimate_length):
            source, target = edge
            if source != target and edge not in self.paths:
                is_two_way = (target, source) in self.graph.edges
                if (path := self._find_path(edge, is_two_way)) is None:
                    return False
                spans = zip(path, path[2:], strict=False)
                clutter += sum(x0 != x1 and y0 != y1 for (x0, y0), (x1, y1) in spans)
                overlaps = {other for cell in path for other in self.cell_edges.get(cell, ())}
                clutter += 3 * sum(start != source and end != target for start, end in overlaps)
                if clutter > MAX_CLUTTER * len(self.graph.edges):
                    return False
                self._add_path(edge, path)
                if is_two_way:
                    self._add_path((target, source), path[::-1])
        return True

    def position_labels(self) -> dict[Edge, tuple[Cell, str]]:
        """Put each label on a straight segment that no other edge shares, if it fits."""
        labels, free_cells = {}, self.routable_cells - set(self.cell_edges)
        for edge, path in self.paths.items():
            exclusive_cells = {
                cell
                for cell in path[1:-2]
                if set(self.cell_edges[cell]) <= {edge, edge[::-1]} and self.cell_axes[cell]
            } - set(self.arrowheads)
            label = self.graph.edges[edge]
            offsets = {cell: 2 * path.index(cell) - len(path) - 0.5 for cell in exclusive_cells}
            centres = sorted(exclusive_cells, key=lambda cell: abs(offsets[cell]))
            candidates = (
                (text, [(x - len(text) // 2 + i, y) for i in range(len(text))])
                for text in (label, label.partition("% ")[0] + ("%" if "% " in label else ""))
                for x, y in centres
                if label
            )
            for text, cells in candidates:
                if all(cell in free_cells or cell in exclusive_cells for cell in cells):
                    labels[edge], (left, y) = (cells[0], text), cells[0]
                    free_cells -= {(left - 1, y), *cells, (left + len(text), y)}
                    break
        return labels

    def _add_path(self, edge: Edge, path: Path) -> None:
        self.paths[edge] = path
        self.arrowheads[path[-2]] = edge[1]
        for before, cell, after in zip(path, path[1:], path[2:], strict=False):
            axis = abs(after[0] - before[0]) // 2, abs(after[1] - before[1]) // 2
            is_straight = any(axis) and self.cell_axes.get(cell, axis) == axis
            self.cell_axes[cell] = axis if is_straight else None
            self.cell_edges.setdefault(cell, []).append(edge)

    def _list_ports(self, node: Node) -> dict[tuple[Cell, Cell], int]:
        """Return the cost of each (cell beside the box, outward heading). Centres are cheapest."""
        left, top, width, height = self.boxes[node]
        ports = {}
        for y in range(top, top + height):
            cost = 4 * abs(y - top - height // 2)
            ports[(left - 1, y), (-1, 0)] = ports[(left + width, y), (1, 0)] = cost
        for x in range(left + 1, left + width - 1):
            cost = 2 * abs(x - left - width // 2)
            ports[(x, top - 1), (0, -1)] = ports[(x, top + height), (0, 1)] = cost
        return {
            (cell, heading): cost + SIDE_PORT_COST * (not heading[self.axis])
            for (cell, heading), cost in ports.items()
            if cell in self.routable_cells
        }

    def _find_path(self, edge: Edge, is_two_way: bool) -> Path | None:
        """Run A* over pairs of a cell and the heading with which it is entered."""
        source, target = edge
        goal, goal_ports = self.boxes[target], self._list_ports(target)
        entry_costs = {(cell, (-dx, -dy)): cost for (cell, (dx, dy)), cost in goal_ports.items()}
        can_merge = source.action is None  # an outcome needs a separate line for its probability

        def can_share(cell: Cell) -> bool:
            """Edges may fork from one source, and merge towards one target."""
            edges = self.cell_edges.get(cell, ())
            if is_two_way or not edges:
                return not edges
            is_fork = cell not in self.arrowheads and all(other[0] == source for other in edges)
            return is_fork or (can_merge and all(other[1] == target for other in edges))

        def estimate_cost(cell: Cell) -> int:
            dx = max(goal.left - 1 - cell[0], cell[0] - goal.left - goal.width, 0)
            dy = max(goal.top - 1 - cell[1], cell[1] - goal.top - goal.height, 0)
            return dx + 2 * dy

        queue: list[tuple[int, int, Cell, Cell, tuple[Cell, ...]]] = [
            (cost + estimate_cost(cell), cost, cell, (dx, dy), ((cell[0] - dx, cell[1] - dy),))
            for (cell, (dx, dy)), cost in self._list_ports(source).items()
            if can_share(cell) and (is_two_way or cost in (0, SIDE_PORT_COST))  # a side's centre
        ]
        heapify(queue)
        visited = set()
        while queue:
            _, cost, cell, heading, prefix = heappop(queue)
            if cell not in self.routable_cells:
                return [*prefix, cell]
            if (cell, heading) in visited:
                continue
            visited.add((cell, heading))
            path, is_shareable = (*prefix, cell), can_share(cell)
            shares_arrowhead = is_shareable and self.arrowheads.get(cell) == target
            can_end = cell not in self.cell_edges or shares_arrowhead
            if (cell, heading) in entry_costs and can_end and len(path) > 1 + is_two_way:
                total = cost + entry_costs[cell, heading]
                box_cell = cell[0] + heading[0], cell[1] + heading[1]
                heappush(queue, (total, total, box_cell, heading, path))
            if cell in self.arrowheads:
                continue
            can_turn = is_shareable and not (is_two_way and len(path) == 2)
            for dx, dy in HEADINGS if can_turn else [heading]:
                neighbour = cell[0] + dx, cell[1] + dy
                if neighbour not in self.routable_cells or neighbour == prefix[-1]:
                    continue
                total = cost + 1 + abs(dy) + BEND_COST * ((dx, dy) != heading)
                total += ADJACENCY_COST * (neighbour in self.adjacent_cells)
                if not can_share(neighbour):
                    if self.cell_axes[neighbour] != (abs(dy), abs(dx)):
                        continue
                    total += CROSSING_COST
                elif neighbour in self.cell_edges and self.cell_edges[neighbour][0][0] == source:
                    total += 1  # an early fork leaves space for the labels
                priority = total + estimate_cost(neighbour)
                heappush(queue, (priority, total, neighbour, (dx, dy), path))
        return None
