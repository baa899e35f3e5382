"""Overlays on states with two components: Blackjack's tables, and Mountain Car's plane."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from playground.render.canvas import Pixels
from playground.render.cards import RANKS, SUITS, CardTableScene
from playground.render.colours import DEFAULT, get_contrasting_colour, to_hex
from playground.render.export.colour_field import draw_colour_field
from playground.render.export.colour_scale import ColourScale
from playground.render.export.key import KeyEntry, draw_key
from playground.render.export.painter import Drawing, Painter, build_rectangle
from playground.render.export.shapes import build_swatch
from playground.render.export.style import (
    BACKGROUND,
    BLUE,
    FOREGROUND,
    MUTED,
    RULE,
    VERMILION,
)
from playground.render.overlay import Overlay
from playground.render.strategy_chart import ChartTable, StrategyChart
from playground.render.surface import Surface

CELL_WIDTH, CELL_HEIGHT, TABLE_GAP, CARD_WIDTH, CARD_HEIGHT = 0.36, 0.21, 0.55, 0.62, 0.88  # inches
ACTION_COLOURS = (0x0B5394, 0xD5D9E0, 0xE69F00)  # they differ in lightness too


def draw_surface(axes: Axes, surface: Surface, note: str = "") -> Drawing:
    """Draw the values as a heat map or, if there are none, the preferred action in each bin."""
    overlay, x_axis, y_axis, scale = surface.overlay, surface.x_axis, surface.y_axis, None
    is_shown = overlay.restrict_to_visible(np.ones(x_axis.bin_count * y_axis.bin_count, bool))
    colours: Pixels = np.full(is_shown.shape, DEFAULT, np.int32)
    notes = [note, "dot: the current state"]
    if overlay.values is not None:
        notes.append("the best action's value" * overlay.shows_action_values)
        scale = ColourScale.from_values(overlay.values[is_shown], overlay)
        colours = scale.compute_colours(overlay.values)
    elif (best_mask := overlay.best_action_mask) is not None:
        is_shown &= best_mask.sum(axis=1) == 1
        notes.append("blank: no preference" * (not is_shown.all()))
        palette = ACTION_COLOURS[::2] if len(surface.action_glyphs) == 2 else ACTION_COLOURS
        colours = np.take(palette, best_mask.argmax(axis=1), mode="wrap")
        entries = zip(palette, surface.action_glyphs, strict=False)
        handles = [
            Patch(fc=to_hex(colour), ec=to_hex(MUTED), label=name) for colour, name in entries
        ]
        axes.legend(handles=handles, title="action", loc="upper left", bbox_to_anchor=(1, 1))
    field = np.where(is_shown, colours, DEFAULT).reshape(x_axis.bin_count, -1).T
    width, height = x_axis.high - x_axis.low, y_axis.high - y_axis.low
    draw_colour_field(Painter(axes), field, (x_axis.low, y_axis.low, width, height))
    point = x_axis.low + width * surface.point[0], y_axis.low + height * surface.point[1]
    axes.plot(*point, "o", color="white", markeredgecolor="black")
    axes.set(xlabel=x_axis.name, xlim=x_axis[1:3], ylabel=y_axis.name, ylim=y_axis[1:3])
    return Drawing(4.4, 3.3, scale, "; ".join(filter(None, notes)))


def draw_card_scene(axes: Axes, scene: CardTableScene, overlay: Overlay | None) -> Drawing:
    painter = Painter(axes)
    if scene.chart is not None and scene.chart.overlay.title:
        return _StrategyFigure(painter, scene.chart).draw_figure()
    for row, hand in enumerate(scene.hands):
        top = row * (CARD_HEIGHT + 0.42) + 0.28
        painter.draw_text(0, top - 0.14, f"{hand.owner}: {hand.summary}", ha="left", in_layout=True)
        for index, card in enumerate(hand.cards):
            left = index * (CARD_WIDTH + 0.08)
            outline = build_rectangle(left, top, CARD_WIDTH, CARD_HEIGHT)
            painter.draw_paths([outline], [BACKGROUND if card else BLUE], [FOREGROUND], 0.9)
            if card is not None:
                colour = VERMILION if card.suit % 2 else FOREGROUND
                painter.draw_text(
                    left + 0.06, top + 0.14, RANKS[card.rank - 1], 11, colour, ha="left"
                )
                painter.draw_text(left + CARD_WIDTH / 2, top + 0.52, SUITS[card.suit], 22, colour)
    width = max(len(hand.cards) for hand in scene.hands) * (CARD_WIDTH + 0.08)
    height = len(scene.hands) * (CARD_HEIGHT + 0.42) - 0.1
    painter.set_bounds(-0.02, 0, width, height)
    return Drawing(width + 0.02, height)


class _StrategyFigure:
    """Where cells show values, a line separates the regions of the two actions."""

    def __init__(self, painter: Painter, chart: StrategyChart) -> None:
        self.painter, self.chart, self.overlay = painter, chart, chart.overlay
        overlay, (first, second) = chart.overlay, chart.action_names
        self.values = chart.values
        if self.values is not overlay.values:
            overlay = replace(overlay, title=f"{overlay.title}: {second} − {first}")
        weights = overlay.action_weights
        self.fractions = (
            None if weights is None else weights[:, 1] / weights.sum(axis=1).clip(1e-12)
        )
        states = np.concatenate([_list_states(table).ravel() for table in chart.tables])
        states = states[[overlay.is_visible(state) for state in states]]
        self.scale = (
            None if self.values is None else ColourScale.from_values(self.values[states], overlay)
        )

    def draw_figure(self) -> Drawing:
        left, tables = 0.0, self.chart.tables
        for table in tables:
            self._draw_table(table, left)
            left += len(table.column_labels) * CELL_WIDTH + TABLE_GAP
        right, bottom = left - TABLE_GAP, max(len(table.rows) for table in tables) * CELL_HEIGHT
        first, second = self.chart.action_names
        note, key_height = "rows: your total; columns: the dealer's card", 0.0
        if self.scale is None:
            names = (
                (first, ACTION_COLOURS[0]),
                (second, ACTION_COLOURS[2]),
                (f"% {second}", ACTION_COLOURS[1]),
            )
            entries = [KeyEntry(name, build_swatch(colour)) for name, colour in names]
            is_mixed = (
                self.overlay.probabilities is not None and (self.overlay.probabilities % 1).any()
            )
            key_height = draw_key(self.painter, entries[: 2 + bool(is_mixed)], bottom + 0.05, right)
        elif self.fractions is not None:
            note += f"; bold: {second}"
        top, bottom = -0.45, bottom + key_height + 0.02
        self.painter.set_bounds(-0.28, top, right + 0.02, bottom)
        return Drawing(right + 0.3, bottom - top, self.scale, note, (0, bottom / (bottom - top)))

    def _draw_table(self, table: ChartTable, left: float) -> None:
        painter, states = self.painter, _list_states(table)
        width, height = states.shape[1] * CELL_WIDTH, len(states) * CELL_HEIGHT
        cells = [[self._format_cell(state) for state in row] for row in states.tolist()]
        colours = np.array([[colour for _, colour in row] for row in cells], np.int32)
        draw_colour_field(painter, colours, (left, 0, width, height))
        painter.draw_text(left, -0.34, table.title, ha="left")
        for column, label in enumerate(table.column_labels):
            painter.draw_axis_label(left + (column + 0.5) * CELL_WIDTH, -0.1, label)
        outlines = [build_rectangle(left, 0, width, height)]
        for (row, column), state in np.ndenumerate(states):
            x, y = left + column * CELL_WIDTH, row * CELL_HEIGHT
            (text, colour), is_bold = cells[row][column], self._prefers_second(state)
            style = 6.5, get_contrasting_colour(colour), 0.9 * CELL_WIDTH
            centre = x + CELL_WIDTH / 2, y + CELL_HEIGHT / 2
            painter.draw_text(
                centre[0], centre[1], text, *style, weight="bold" if is_bold else "normal"
            )
            if not column:
                painter.draw_axis_label(left - 0.14, centre[1], table.rows[row][0])
            elif is_bold != self._prefers_second(state - 1):
                outlines.append(build_rectangle(x, y, 0, CELL_HEIGHT))
            if row and is_bold != self._prefers_second(states[row - 1, column]):
                outlines.append(build_rectangle(x, y, CELL_WIDTH, 0))
        painter.draw_paths(outlines, (), [FOREGROUND], 1.1)

    def _format_cell(self, state: int) -> tuple[str, int]:
        """Return its text and colour."""
        if not self.overlay.is_visible(state):
            return "", BACKGROUND if self.scale is None else RULE
        flag = "!" * self.overlay.is_flagged(state)
        if self.scale is not None and self.values is not None:
            value = self.values.item(state)
            return flag + self.scale.format_value(value), self.scale.compute_colour(value)
        fraction = 0.5 if self.fractions is None else self.fractions.item(state)
        if fraction in (0, 1):
            initial = self.chart.action_names[int(fraction)][0].upper()
            return flag + initial, ACTION_COLOURS[2 * int(fraction)]
        is_tie = self.overlay.probabilities is None
        return flag + ("=" if is_tie else f"{100 * fraction:.0f}"), ACTION_COLOURS[1]

    def _prefers_second(self, state: int) -> bool:
        is_visible = self.overlay.is_visible(state)
        return self.fractions is not None and is_visible and bool(self.fractions[state] > 0.5)


def _list_states(table: ChartTable) -> np.ndarray:
    """By [row, column]."""
    return np.add.outer([state for _, state in table.rows], range(len(table.column_labels)))
