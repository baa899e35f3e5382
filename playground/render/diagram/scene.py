"""An MDP as boxes and arrows, above a list of the current state's actions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

import numpy as np

from playground.mdp.model import Ending
from playground.mdp.policy import Step
from playground.render.canvas import Canvas
from playground.render.choices import Choice, format_state_value
from playground.render.colours import AGENT, BAD, DEFAULT, GOOD, GREY, STOCHASTIC, Colour
from playground.render.diagram.choice_list import draw_choice_list, get_listed_action
from playground.render.diagram.graph import Edge, NamedModel, Node
from playground.render.diagram.layout import Box
from playground.render.diagram.router import Diagram, build_diagram
from playground.render.diagram.shapes import draw_arrows, draw_box
from playground.render.overlay import Overlay
from playground.render.scene import Scene, View
from playground.render.text_layout import clip_text, get_visible_range


@dataclass
class DiagramScene(Scene):
    named_model: NamedModel
    state: int
    choices: Sequence[Choice]
    step: Step | None = None
    overlay: Overlay | None = None
    marks: dict[int, tuple[Colour, str]] = field(default_factory=dict)  # by state
    animation_duration = 0.3

    def draw_canvas(self, view: View) -> Canvas:
        canvas, uses_pixels = Canvas(view.columns, view.rows), view.uses_pixels
        diagram, list_top = self._compute_layout(view)
        if diagram is not None:
            self._draw_diagram(canvas, diagram, view)
        elif self._has_table and list_top >= 2:
            self._draw_table(canvas, list_top)
        elif list_top >= 3:
            self._draw_current_state(canvas, list_top, uses_pixels)
        draw_choice_list(canvas, list_top, self.named_model, self.state, self.choices, uses_pixels)
        return canvas

    def get_action_at(self, view: View, column: int, row: int) -> int | None:
        diagram, top = self._compute_layout(view)
        for node, box in diagram.boxes.items() if diagram else ():
            if node.state == self.state and (column, row) in box.iterate_cells():
                return node.action
        return get_listed_action(
            self.named_model, self.state, self.choices, view.rows - top, row - top
        )

    def get_state_at(self, view: View, column: int, row: int) -> int | None:
        diagram, top = self._compute_layout(view)
        if diagram is not None:
            boxes = diagram.boxes.items()
            return next((n.state for n, box in boxes if (column, row) in box.iterate_cells()), None)
        if not self._has_table or top < 2:
            return self.state if row < top else None
        states = self._get_table_states(top)
        return states[row - 1] if 0 < row <= len(states) else None

    def mark_state(self, state: int, colour: Colour, text: str = "") -> None:
        self.marks[state] = colour, text

    def get_text_size(self) -> tuple[int, int]:
        top = 21 if self.named_model.graphs else min(self.named_model.model.state_count + 1, 35)
        return 76, top + min(self.named_model.max_branch_count + 1, top * 2 // 3)

    @property
    def _has_table(self) -> bool:
        return self.overlay is not None and self.overlay.has_content

    def _compute_layout(self, view: View) -> tuple[Diagram | None, int]:
        """Return the diagram, if one fits, and the list's top row. Neither depends on the state."""
        list_height = self.named_model.max_branch_count + 1
        top = view.rows - min(list_height, max(view.rows * 2 // 5, 3), view.rows)
        diagram = _get_diagram(self.named_model, view.columns, top)
        if diagram is None and not self._has_table:
            top = max(min(top, 6) * (top >= 3), min(view.rows - list_height, 8))
        return diagram, top

    def _draw_diagram(self, canvas: Canvas, diagram: Diagram, view: View) -> None:
        best_edges = {
            edge
            for state in range(self.named_model.model.state_count)
            for action in self._list_best_actions(state)
            for edge in self._find_edges(diagram, state, action)
        }
        selected = [choice.action for choice in self.choices if choice.is_selected]
        selected_edges = self._find_edges(diagram, self.state, selected[0]) if selected else set()
        # Without action nodes, a policy is shown by hiding the edges that it does not take.
        has_action_nodes = len(diagram.boxes) > self.named_model.model.state_count
        policy_nodes = set() if has_action_nodes else {source for source, _ in best_edges}
        colours = {edge: GREY for edge in diagram.paths if edge[0] not in policy_nodes}
        for edges, colour in ((best_edges, GOOD), (selected_edges, AGENT)):
            colours = {edge: colours[edge] for edge in colours if edge not in edges}
            colours |= dict.fromkeys(edges, colour)
        draw_arrows(canvas, diagram, colours)
        for node, box in diagram.boxes.items():
            left, top, width, _ = box
            if node.action is None:
                self._draw_box(canvas, box, node.state, view.uses_pixels)
                label = "★" + self._format_best_actions(node.state)
                if not has_action_nodes and 1 < len(label) <= width - 2:
                    canvas.draw_centred_text(left + width / 2, top, label, GOOD, DEFAULT)
                if (node, node) in diagram.graph.edges:
                    canvas.draw_text(left + width - 1, top, "○", STOCHASTIC, DEFAULT)
            else:
                edge, name = (Node(node.state), node), diagram.graph.names[node]
                name, is_best = clip_text(name, width - 2), edge in best_edges
                colour = AGENT if edge in selected_edges else GOOD if is_best else DEFAULT
                canvas.draw_text(left, top, f"★{name}★" if is_best else f"({name})", colour)
        if self.step is not None and view.phase < 1:
            state, action, _, next_state = self.step[:4]
            nodes = [Node(state), *[Node(state, action)] * has_action_nodes, Node(next_state)]
            if path := [cell for e in pairwise(nodes) for cell in diagram.paths.get(e, [])[1:-1]]:
                canvas.draw_text(*path[int(view.phase * len(path))], "●", STOCHASTIC)

    def _find_edges(self, diagram: Diagram, state: int, action: int) -> set[Edge]:
        """Return the edges that `action` may traverse from `state`."""
        source = Node(state, action) if Node(state, action) in diagram.boxes else Node(state)
        branches = self.named_model.list_branches(state, action)
        outcome_edges = {(source, Node(branch.next_state)) for branch in branches}
        return ({(Node(state), source)} | outcome_edges) & set(diagram.paths)

    def _draw_box(self, canvas: Canvas, box: Box, state: int, uses_pixels: bool) -> None:
        overlay, annotation = self.overlay, format_state_value(self.overlay, state, box.width)
        heat_colour = None
        if overlay is not None and overlay.values is not None and annotation:
            heat_colour = int(overlay.compute_heat_colours(overlay.values[state]))
        ending = Ending(self.named_model.model.ending[state])
        name, is_current = self.named_model.get_state_name(state), state == self.state
        draw_box(canvas, box, name, ending, is_current, annotation, heat_colour, uses_pixels)
        if state in self.marks:
            colour, text = self.marks[state]
            canvas.draw_text(box.left, box.top, text, colour, DEFAULT)

    def _get_table_states(self, rows: int) -> range:
        return get_visible_range(self.state, self.named_model.model.state_count, rows - 1)

    def _draw_current_state(self, canvas: Canvas, rows: int, uses_pixels: bool) -> None:
        """Draw its box, below a number line of all the states."""
        get_name = self.named_model.get_state_name
        last_state = self.named_model.model.state_count - 1
        width = min(max(len(get_name(self.state)) + 6, 16), canvas.columns)
        box = Box((canvas.columns - width) // 2, rows - 3 - (rows >= 7), width, 3)
        self._draw_box(canvas, box, self.state, uses_pixels)
        if rows >= 5:
            ends = [clip_text(get_name(state), canvas.columns // 4) for state in (0, last_state)]
            length, row = canvas.columns - len("".join(ends)) - 2, box.top - 2
            canvas.draw_text(0, row, f"{ends[0]} {'─' * length} {ends[1]}", GREY)
            markers = [(self.step.state, "○", GREY)] if self.step else []
            for state, glyph, colour in [*markers, (self.state, "●", AGENT)]:
                column = len(ends[0]) + 1 + round(state / max(last_state, 1) * (length - 1))
                canvas.draw_text(column, row, glyph, colour)

    def _draw_table(self, canvas: Canvas, rows: int) -> None:
        """Draw the states around the current one, each with its value and its best actions."""
        states = self._get_table_states(rows)
        names = {state: self.named_model.get_state_name(state) for state in states}
        width = min(max(5, *map(len, names.values())), canvas.columns // 3)
        canvas.draw_text(1, 0, f"{'state':{width}} {'value':>7}  action", GREY)
        for row, state in enumerate(states, 1):
            marker, colour = ("▸", AGENT) if state == self.state else (" ", DEFAULT)
            canvas.draw_text(0, row, marker + clip_text(names[state], width), colour)
            if state in self.marks:
                mark_colour, text = self.marks[state]
                canvas.draw_text(width + 1, row, text, mark_colour)
            value = format_state_value(self.overlay, state)
            canvas.draw_text(width + 2, row, value.rjust(7), BAD if "-" in value[:2] else GOOD)
            actions = clip_text(self._format_best_actions(state), canvas.columns - width - 11)
            canvas.draw_text(width + 11, row, actions)

    def _list_best_actions(self, state: int) -> list[int]:
        overlay, is_active = self.overlay, self.named_model.model.active_mask[state]
        if overlay is None or overlay.best_action_mask is None or not overlay.is_visible(state):
            return []
        return np.flatnonzero(overlay.best_action_mask[state] & is_active).tolist()

    def _format_best_actions(self, state: int) -> str:
        names = self.named_model.action_names
        return ", ".join(names[action] for action in self._list_best_actions(state)[:20])


@lru_cache(16)
def _get_diagram(named_model: NamedModel, columns: int, rows: int) -> Diagram | None:
    return build_diagram(named_model.graphs, columns, rows)
