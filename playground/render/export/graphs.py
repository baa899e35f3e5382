"""A small MDP as a transition diagram: states, their actions, and each action's outcomes."""

from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import BoxStyle
from matplotlib.path import Path

from playground.render.colours import Colour, get_contrasting_colour
from playground.render.diagram.chain import ChainScene
from playground.render.diagram.graph import Branch, NamedModel
from playground.render.diagram.scene import DiagramScene
from playground.render.export.colour_scale import ColourScale
from playground.render.export.graph_layout import (
    Points,
    compute_depths,
    place_in_layers,
    place_label,
    place_nodes,
    route_edge,
)
from playground.render.export.painter import Drawing, Painter, fit_text, measure_text
from playground.render.export.shapes import build_polygons
from playground.render.export.state_chart import draw_state_chart
from playground.render.export.style import BACKGROUND, FOREGROUND, MUTED
from playground.render.overlay import Overlay, format_probability
from playground.text import format_percent

MAX_NODE_COUNT, MAX_EDGE_COUNT = 26, 60  # a larger MDP is drawn as a chart
MAX_VALUED_STATE_COUNT = 12  # more values are easier to compare as bars
EDGE_LENGTH, MAX_NAME_WIDTH, LINE_HEIGHT = 1.15, 1.1, 0.15  # inches
STATE_FILL, TERMINAL_FILL, FAINT = 0xE3EEFA, 0xDDE0E6, 0xA4ACBC
STATE_FONT_SIZE, ACTION_FONT_SIZE, EDGE_FONT_SIZE = 9, 8, 7.5


def draw_graph_scene(
    axes: Axes, scene: DiagramScene | ChainScene, overlay: Overlay | None
) -> Drawing:
    named_model, overlay = scene.named_model, scene.overlay or Overlay()
    model = named_model.model
    max_state_count = MAX_NODE_COUNT if overlay.values is None else MAX_VALUED_STATE_COUNT
    if model.state_count <= max_state_count and len(model.probability) <= 100 * MAX_EDGE_COUNT:
        diagram = _Diagram(named_model, overlay, scene.state)
        if len(diagram.nodes) <= MAX_NODE_COUNT and len(diagram.edges) <= MAX_EDGE_COUNT:
            return diagram.draw_figure(Painter(axes))
    return draw_state_chart(axes, named_model, overlay)


class Node(NamedTuple):
    """A state, or one of its actions."""

    state: int
    action: int | None = None
    copy_index: int = 0  # in a tree, a terminal state has a node for each edge that reaches it


class _Diagram:
    def __init__(self, named_model: NamedModel, overlay: Overlay, current_state: int) -> None:
        self.named_model, self.overlay, self.current_state = named_model, overlay, current_state
        self.model = model = named_model.model
        pairs = [Node(*pair) for pair in np.argwhere(model.active_action_mask).tolist()]
        branches = {pair: named_model.list_branches(pair.state, pair.action or 0) for pair in pairs}
        # With no choice anywhere, as in a random walk, edges join the states directly.
        self.has_actions = len(pairs) > model.active_mask.sum() or any(
            branch.next_state == pair.state for pair in pairs for branch in branches[pair]
        )
        states = np.argsort(model.start == 0, kind="stable").tolist()
        self.nodes = [*map(Node, states), *(pairs if self.has_actions else ())]
        self.edges: dict[tuple[Node, Node], list[Branch]] = defaultdict(list)
        for pair in pairs:
            if self.has_actions:
                self.edges[Node(pair.state), pair] = []
            for branch in branches[pair]:
                source = pair if self.has_actions else Node(pair.state)
                self.edges[source, Node(branch.next_state)].append(branch)
        probabilities = {branch.probability for pair in pairs for branch in branches[pair]}
        self.common_probability = probabilities.pop() if len(probabilities) == 1 else None
        self.values = {n: value for n in self.nodes if (value := self._get_value(n)) is not None}
        self.scale = (
            ColourScale.from_values([*self.values.values()], overlay) if self.values else None
        )

    def draw_figure(self, painter: Painter) -> Drawing:
        is_acyclic = compute_depths(len(self.nodes), self._list_edge_indices()) is not None
        if is_acyclic and len(self.edges) <= MAX_NODE_COUNT:
            self._copy_terminal_states()
        labels = [self._list_lines(node) for node in self.nodes]
        sizes = np.array(list(map(self._measure_node, self.nodes, labels, strict=True)))
        centres = self._place_nodes(sizes)
        points = self._draw_edges(painter, centres, sizes)
        for node, lines, centre, size in zip(self.nodes, labels, centres, sizes, strict=True):
            self._draw_node(painter, node, lines, centre, size)
        points = np.concatenate([points, centres - sizes / 2, centres + sizes / 2])
        left, right = points.real.min() - 0.08, points.real.max() + 0.08
        top, bottom = points.imag.min() - 0.12, points.imag.max() + 0.08
        bottom = max(bottom, top + 1.5 * (self.scale is not None))
        painter.set_bounds(left, top, right, bottom)
        return Drawing(right - left, bottom - top, self.scale, self._format_note())

    def _format_note(self) -> str:
        parts = ["edges: probability and reward"]
        if self.common_probability is not None:
            parts = ["edges: reward"]
            if self.common_probability < 1:
                parts.append(f"each has probability {format_percent(self.common_probability)}")
        parts += ["★ chosen"] * (self.has_actions and self.overlay.best_action_mask is not None)
        return "; ".join(parts)

    def _list_edge_indices(self) -> list[tuple[int, int]]:
        return [
            (self.nodes.index(source), self.nodes.index(target)) for source, target in self.edges
        ]

    def _copy_terminal_states(self) -> None:
        """Edges that converge on a terminal state would cross, and their labels would overlap."""
        edges, reached_states = {}, set()
        for (source, target), branches in self.edges.items():
            if target.action is None and not self.model.active_mask[target.state]:
                if target.state in reached_states:
                    target = target._replace(copy_index=len(self.nodes))
                    self.nodes.append(target)
                reached_states.add(target.state)
            edges[source, target] = branches
        self.edges = edges

    def _place_nodes(self, sizes: Points) -> Points:
        edges = self._list_edge_indices()
        if (depths := compute_depths(len(self.nodes), edges)) is not None:
            texts = map(self._format_branches, self.edges.values())
            return place_in_layers(
                depths, edges, sizes, [measure_text(t, EDGE_FONT_SIZE) for t in texts]
            )
        return self._place_in_row(sizes) if self._is_chain else self._place_freely(sizes)

    @property
    def _is_chain(self) -> bool:
        is_local = all(abs(source.state - target.state) <= 1 for source, target in self.edges)
        return is_local and self.model.state_count > 3 and self.model.action_count <= 2

    def _place_in_row(self, sizes: Points) -> Points:
        """The first action of a state is above it, and the second below."""
        spacing = sizes.real.max() + (0.6 if self.has_actions else 0.2 if len(sizes) > 9 else 0.45)
        offsets = {None: 0, 0: -1j, 1: 1j}
        return np.array([n.state * spacing + 0.95 * offsets[n.action] + 0j for n in self.nodes])

    def _place_freely(self, sizes: Points) -> Points:
        centres = place_nodes(len(self.nodes), self._list_edge_indices()) * EDGE_LENGTH
        centres = centres.real * 1.15 + centres.imag * 0.9j  # nodes are wider than they are high
        zoom = 1.0
        for one, other in combinations(range(len(centres)), 2):
            offset, clearance = centres[one] - centres[other], (sizes[one] + sizes[other]) / 2
            ratio = max(
                abs(offset.real) / (clearance.real + 0.1), abs(offset.imag) / (clearance.imag + 0.1)
            )
            zoom = max(zoom, 1 / max(ratio, 0.5))
        return centres * zoom

    def _draw_edges(self, painter: Painter, centres: Points, sizes: Points) -> Points:
        """Return the points that the edges and their labels cover."""
        curves = {}
        for source, target in self.edges:
            indices = self.nodes.index(source), self.nodes.index(target)
            curve = route_edge(*indices, centres, sizes, (target, source) in self.edges)
            curves[source, target] = curve
            is_chosen = self._is_chosen(target if source.action is None else source)
            has_policy = self.overlay.best_action_mask is not None and self.has_actions
            colour = FOREGROUND if is_chosen else FAINT if has_policy else MUTED
            direction = np.sign(curve[-1] - curve[max(len(curve) - 4, 0)])
            head = curve[-1] + direction * np.array([0, -0.1 + 0.036j, -0.1 - 0.036j])
            shaft = curve[(np.abs(curve - curve[-1]) > 0.06) | (curve == curve[0])]
            painter.draw_paths([Path(_to_xy(shaft))], (), [colour], 1.4 if is_chosen else 0.8)
            painter.draw_paths([build_polygons([_to_xy(head)])], [colour])
        boxes = list(zip(centres.tolist(), sizes.tolist(), strict=True))
        for edge, curve in curves.items():
            if text := self._format_branches(self.edges[edge]):
                size = complex(measure_text(text, EDGE_FONT_SIZE) + 0.04, LINE_HEIGHT)
                others = np.concatenate([c[-3:] if e == edge else c for e, c in curves.items()])
                centre = place_label(curve, size, others, boxes)
                if size.real > abs(curve[-1] - curve[0]) - 0.1 and not self.has_actions:
                    centre += 0.22j * np.sign(centre.imag - centres[0].imag - 1e-9)
                boxes.append((centre, size))
                painter.draw_tag(centre.real, centre.imag, text, EDGE_FONT_SIZE, BACKGROUND)
        corners = [centre + sign * size / 2 for centre, size in boxes for sign in (-1, 1)]
        return np.concatenate([*curves.values(), corners])

    def _format_branches(self, branches: list[Branch]) -> str:
        """Outcomes that share an edge differ in their reward."""
        texts = []
        for branch in branches[:2]:
            shows_probability = branch.probability < 1 and self.common_probability is None
            parts = [format_percent(branch.probability)] * shows_probability
            parts += [branch.reward_label] * (branch.reward_label != "0" or len(branches) > 1)
            texts.append(" ".join(parts).replace("-", "−"))
        return ", ".join(texts + ["…"] * (len(branches) > 2))

    def _draw_node(
        self, painter: Painter, node: Node, lines: list[str], centre: complex, size: complex
    ) -> None:
        is_state = node.action is None
        is_terminal = not self.model.active_mask[node.state]
        fill: Colour = TERMINAL_FILL if is_terminal else STATE_FILL if is_state else BACKGROUND
        if self.scale is not None:
            fill = TERMINAL_FILL if is_terminal else BACKGROUND
            fill = self.scale.compute_colour(self.values[node]) if node in self.values else fill
        radius = 0 if is_terminal else 0.13 if is_state else 0.04
        corner = centre - size / 2
        style = BoxStyle.Round(0, radius) if radius else BoxStyle.Square(0)
        outline = style(corner.real, corner.imag, size.real, size.imag, 1)
        is_current = node == Node(self.current_state)
        edge_colour = FOREGROUND if is_state or self._is_chosen(node) else FAINT
        painter.draw_paths([outline], [fill], [edge_colour], 2.2 if is_current else 0.9)
        for index, line in enumerate(lines):
            y = centre.imag + (index - (len(lines) - 1) / 2) * LINE_HEIGHT
            font_size, colour = _get_font_size(node), get_contrasting_colour(fill)
            slant = "normal" if is_state or index else "italic"
            painter.draw_text(centre.real, y, line, font_size, colour, size.real - 0.1, style=slant)

    def _list_lines(self, node: Node) -> list[str]:
        (state, action, _), overlay = node, self.overlay
        name = (
            self.named_model.state_names[state]
            if action is None
            else self.named_model.action_names[action]
        )
        lines = [fit_text(name, _get_font_size(node), MAX_NAME_WIDTH)[0]]
        if action is not None and self._is_chosen(node):
            flags = overlay.flagged_action_mask
            lines[0] = f"{'!' if flags is not None and flags[state, action] else '★'} {lines[0]}"
        if self.scale is not None and node in self.values:
            lines.append(self.scale.format_value(self.values[node]))
        elif action is not None and overlay.probabilities is not None and overlay.is_visible(state):
            lines.append(format_probability(overlay.probabilities[state, action]) or "0%")
        return lines

    def _measure_node(self, node: Node, lines: list[str]) -> complex:
        width = max(measure_text(line, _get_font_size(node)) for line in lines)
        padding = 0.16 if node.action is None else 0.08
        return complex(
            max(min(width, MAX_NAME_WIDTH + 0.15) + 0.15, 0.3), len(lines) * LINE_HEIGHT + padding
        )

    def _get_value(self, node: Node) -> float | None:
        (state, action, _), overlay = node, self.overlay
        if not (overlay.is_visible(state) and self.model.active_mask[state]):
            return None
        if action is None:
            return None if overlay.values is None else overlay.values.item(state)
        has_value = overlay.shows_action_values
        return overlay.q.item(state, action) if has_value and overlay.q is not None else None

    def _is_chosen(self, node: Node) -> bool:
        mask = self.overlay.best_action_mask
        if mask is None or node.action is None:
            return False
        return self.overlay.is_visible(node.state) and bool(mask[node.state, node.action])


def _get_font_size(node: Node) -> float:
    return STATE_FONT_SIZE if node.action is None else ACTION_FONT_SIZE


def _to_xy(points: Points) -> np.ndarray:
    return np.column_stack([points.real, points.imag])
