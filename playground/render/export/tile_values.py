"""An overlay on a tile map: a heat map, with as much detail as the size of a cell allows."""

from collections import defaultdict

import numpy as np
from matplotlib.path import Path

from playground.mdp.arrays import Bools, Floats
from playground.render.canvas import Pixels
from playground.render.colours import Colour, get_contrasting_colour
from playground.render.directions import ARROWS, HEADINGS
from playground.render.export.colour_scale import ColourScale
from playground.render.export.painter import POINTS_PER_INCH, Painter
from playground.render.export.shapes import build_arrow, build_polygons
from playground.render.export.style import BACKGROUND, FOREGROUND, VERMILION
from playground.render.overlay import Overlay, format_probability
from playground.render.tilemap import Board, Cell

# The smallest side of a cell, in inches, for each kind of detail.
MIN_ARROW_SIZE, MIN_TRIANGLE_SIZE, MIN_NUMBER_SIZE, MIN_ACTION_NUMBER_SIZE = 0.12, 0.2, 0.33, 0.58
# By move, where cells are too small for arrows. They differ in lightness too.
MOVE_COLOURS = (
    0xF0E442, 0x56B4E9, 0xD55E00, 0x0B5394, 0xE69F00, 0x009E73, 0xCC79A7, 0x7A5195, 0x999999,
)  # fmt: skip


def get_preferred_size(overlay: Overlay) -> float:
    """Return the smallest side of a cell that shows all of `overlay`."""
    if overlay.shows_action_values:
        return MIN_ACTION_NUMBER_SIZE + 0.12
    return 0.2 if overlay.values is None else MIN_NUMBER_SIZE + 0.07


class TileValues:
    """Arrays are indexed like `cells`: the (row, column) of each cell that shows a state."""

    def __init__(self, board: Board, overlay: Overlay, size: float) -> None:
        self.overlay, self.size, self.moves = overlay, size, list(board.moves)
        row_count, column_count = board.tile_indices.shape
        states = board.get_state_window(range(row_count), range(column_count))
        self.mask: Bools = states >= 0
        if overlay.visible_mask is not None:
            self.mask &= overlay.visible_mask[states]
        self.states = states[self.mask]
        self.values = None if overlay.values is None else overlay.values[self.states]
        self.q: Floats | None = None
        if overlay.shows_action_values and overlay.q is not None and size >= MIN_TRIANGLE_SIZE:
            self.q = overlay.q[self.states]
        shown_values = self.values if self.q is None else self.q
        self.scale = (
            None if shown_values is None else ColourScale.from_values(shown_values, overlay)
        )
        self.has_move_colours = self.scale is None and size < MIN_ARROW_SIZE

    @property
    def note(self) -> str:
        if self.overlay.shows_action_values and self.q is None:
            return "too large for each action's value, so cells show the state's"
        probabilities = self.overlay.probabilities
        if probabilities is not None and self.size >= MIN_ACTION_NUMBER_SIZE:
            return "probabilities in %" if (probabilities[self.states] % 1).any() else ""
        return ""

    def list_move_colours(self) -> list[tuple[str, Colour]]:
        """Return the key of a policy that is drawn in colours."""
        return [(ARROWS[move], MOVE_COLOURS[i % 9]) for i, move in enumerate(self.moves)]

    def apply_colours(self, colours: Pixels) -> None:
        """Replace the grounds in `colours`, which is [row, column]."""
        best_mask = self.overlay.best_action_mask
        if self.scale is not None and self.values is not None:
            colours[self.mask] = self.scale.compute_colours(self.values)
        elif self.has_move_colours and best_mask is not None:
            colours[self.mask] = np.take(
                MOVE_COLOURS, best_mask[self.states].argmax(1), mode="wrap"
            )

    def draw_cells(self, painter: Painter, colours: Pixels) -> None:
        if self.size < MIN_ARROW_SIZE:
            return
        centres = (np.argwhere(self.mask)[:, ::-1] + 0.5) * self.size
        foregrounds = [get_contrasting_colour(colour) for colour in colours[self.mask].tolist()]
        if self.q is not None:
            self._draw_action_values(painter, centres, self.q)
        else:
            has_numbers = self.values is not None and self.size >= MIN_NUMBER_SIZE
            self._draw_arrows(painter, centres, foregrounds, has_numbers)
            if has_numbers:
                self._draw_numbers(painter, centres, foregrounds)
        if self.overlay.flagged_mask is not None:
            self._draw_flags(painter, centres[self.overlay.flagged_mask[self.states]])

    def _draw_numbers(self, painter: Painter, centres: Floats, foregrounds: list[Colour]) -> None:
        assert self.values is not None and self.scale is not None
        offset = 0.27 * self.size * (self.overlay.best_action_mask is not None)
        font_size = min(0.26 * self.size * POINTS_PER_INCH, 10)
        for (x, y), value, colour in zip(centres, self.values.tolist(), foregrounds, strict=True):
            painter.draw_text(
                x, y + offset, self.scale.format_value(value), font_size, colour, 0.9 * self.size
            )

    def _draw_arrows(
        self, painter: Painter, centres: Floats, foregrounds: list[Colour], has_numbers: bool
    ) -> None:
        """A single action is a centred arrow. Several radiate, with lengths by probability."""
        best_mask, probabilities = self.overlay.best_action_mask, self.overlay.probabilities
        if best_mask is None:
            return
        weights = (best_mask if probabilities is None else probabilities)[self.states]
        lengths = np.ceil(8 * weights / weights.max(axis=1, keepdims=True).clip(1e-12) - 0.05) / 8
        groups = defaultdict(list)
        for centre, row, colour in zip(centres, lengths.tolist(), foregrounds, strict=True):
            groups[tuple(row), colour].append(centre)
        size, shift = (0.58 * self.size, -0.15 * self.size) if has_numbers else (self.size, 0)
        has_labels = probabilities is not None and self.size >= MIN_ACTION_NUMBER_SIZE
        reach = 0.46 if has_numbers else 0.24 if has_labels else 0.42
        for (row, colour), group in groups.items():
            moves = [(move, length) for move, length in zip(self.moves, row, strict=True) if length]
            if len(moves) == 1:
                tip = 0.36 if has_numbers or self.size < MIN_NUMBER_SIZE else 0.27
                paths = [build_arrow(moves[0][0], -tip, tip, 0.8 * tip)]
            else:
                head = reach * (0.46 if len(self.moves) <= 4 else 0.36)
                paths = [
                    build_arrow(m, 0, reach * (0.3 + 0.7 * s), head * (0.5 + s / 2))
                    for m, s in moves
                ]
            painter.draw_stamp([(path, colour) for path in paths], np.add(group, (0, shift)), size)
        if has_labels:
            for (x, y), row in zip(centres, weights.tolist(), strict=True):
                for (down, right), probability in zip(self.moves, row, strict=True):
                    if 0 < probability < 1:
                        position = x + 0.36 * right * self.size, y + 0.36 * down * self.size
                        text = format_probability(probability).removesuffix("%")
                        painter.draw_text(*position, text, 11 * self.size)

    def _draw_action_values(self, painter: Painter, centres: Floats, q: Floats) -> None:
        """Each action gets the part of the cell that lies in its direction."""
        assert self.scale is not None
        size, best_mask = self.size, self.overlay.best_action_mask
        is_triangular = sorted(self.moves) == sorted(HEADINGS.values())
        colours = self.scale.compute_colours(q)
        # Actions that share a direction, such as a taxi's pickup and dropoff, show the best one.
        for move in dict.fromkeys(self.moves):
            actions = [action for action, other in enumerate(self.moves) if other == move]
            chosen = np.arange(len(q)), np.take(actions, q[:, actions].argmax(axis=1))
            corners, label_offset = _get_sector(move, is_triangular)
            polygons, fills = centres[:, None] + size * corners, colours[chosen]
            palette = np.unique(fills).tolist()
            paths = [build_polygons(polygons[fills == colour]) for colour in palette]
            painter.draw_paths(paths, palette, [BACKGROUND], 0.3)
            is_best = (
                np.zeros(len(q), bool) if best_mask is None else best_mask[self.states][chosen]
            )
            positions = centres + size * label_offset
            foregrounds = np.array([get_contrasting_colour(fill) for fill in fills.tolist()])
            has_numbers = size >= MIN_ACTION_NUMBER_SIZE
            if is_triangular or not has_numbers:
                tail, tip = (0.0, 0.13) if has_numbers else (0.1, 0.4)
                for colour in np.unique(foregrounds).tolist():
                    arrow = build_arrow(move, tail, tip, min(tip - tail, 0.2))
                    is_drawn = is_best & (foregrounds == colour)
                    painter.draw_stamp([(arrow, colour)], centres[is_drawn], size)
            if has_numbers:
                font_size = min((0.135 if is_triangular else 0.11) * size * POINTS_PER_INCH, 8)
                max_width = (0.35 if is_triangular else 0.29) * size
                for index, value in enumerate(q[chosen].tolist()):
                    text = self.scale.format_value(value)
                    weight = "bold" if is_best[index] else "normal"
                    (x, y), colour = positions[index], foregrounds.item(index)
                    painter.draw_text(x, y, text, font_size, colour, max_width, weight=weight)

    def _draw_flags(self, painter: Painter, centres: Floats) -> None:
        """Draw an exclamation mark on a disc, in the top right corner."""
        bar = build_polygons([[(-0.08, -0.32), (0.08, -0.32), (0.05, 0.1), (-0.05, 0.1)]])
        stamp = [
            (Path.circle((0, 0), 0.56), FOREGROUND),
            (Path.circle((0, 0), 0.5), VERMILION),
            (bar, BACKGROUND),
            (Path.circle((0, 0.26), 0.08), BACKGROUND),
        ]
        diameter = min(0.3 * self.size, 0.14)
        offset = self.size / 2 - 0.7 * diameter
        painter.draw_stamp(stamp, centres + np.array([offset, -offset]), diameter)


def _get_sector(move: Cell, is_triangular: bool) -> tuple[Floats, Floats]:
    """Return the corners of the part of a unit cell that belongs to `move`, and its centre."""
    direction = np.array(move[::-1], float)
    if is_triangular:
        side = direction[::-1]
        corners = np.array([(0, 0), (direction + side) / 2, (direction - side) / 2])
        return corners, direction * (0.31, 0.35)
    return (direction + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2) / 3, direction / 3
