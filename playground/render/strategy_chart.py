"""An overlay of a game with two actions, as tables side by side with one cell for each state."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Floats
from playground.render import colours
from playground.render.canvas import Canvas
from playground.render.colours import Colour
from playground.render.overlay import Overlay

LABEL_WIDTH, HEADER_ROWS = 3, 2
MIN_CHART_ROWS = HEADER_ROWS + 10
MIN_CHART_WIDTH = 42  # for cells of two characters
MIN_VALUE_WIDTH, MAX_CELL_WIDTH = 3, 5
MIN_CAPITAL_PERCENT = 90  # in a narrow cell, a less probable action is in lower case
ACTION_COLOURS = 0x2F6FBF, 0xB8741A
UNKNOWN = 0x2B3A4F


class ChartTable(NamedTuple):
    title: str
    column_labels: Sequence[str]
    rows: Sequence[tuple[str, int]]  # the label, and the first of its consecutive states


class _Layer(NamedTuple):
    """One quantity, by state."""

    caption: str
    texts: list[str]
    backgrounds: list[Colour]


class _TableLayout(NamedTuple):
    table: ChartTable  # with only the rows that fit
    layer_index: int
    left: int  # of the first cell
    top: int
    label_left: int


@dataclass
class StrategyChart:
    overlay: Overlay
    tables: tuple[ChartTable, ...]  # one or two
    action_names: tuple[str, str]
    current_state: int
    marks: dict[int, tuple[Colour, str]] = field(default_factory=dict)

    @property
    def full_row_count(self) -> int:
        return self._count_layers(2 * MIN_CHART_ROWS) * self._full_layer_rows

    def count_rows(self, max_row_count: int) -> int:
        """Return how many of `max_row_count` rows it fills."""
        layer_count = self._count_layers(max_row_count)
        return layer_count * min(max_row_count // layer_count, self._full_layer_rows)

    def fit_width(self, columns: int) -> StrategyChart:
        """Keep only the current state's table, if both together would make the numbers touch."""
        if self.values is None or self._get_cell_width(columns) >= MIN_VALUE_WIDTH:
            return self
        for table in self.tables:
            if any(0 <= self.current_state - s < len(table.column_labels) for _, s in table.rows):
                return replace(self, tables=(table,))
        return replace(self, tables=self.tables[:1])

    def draw_tables(self, canvas: Canvas, top: int, row_count: int, uses_pixels: bool) -> None:
        """The lowest rows of the tables are left out if they do not fit."""
        width = self._get_cell_width(canvas.columns)
        layers = [self._build_value_layer(width)] if self.values is not None else []
        layers += [self._build_policy_layer(width)] if self._has_policy or not layers else []
        for layout in self._list_layouts(canvas.columns, row_count):
            table, layer, left = layout.table, layers[layout.layer_index], layout.left
            title_row, right = top + layout.top, left + width * len(table.column_labels)
            canvas.draw_text(left, title_row, table.title)
            if table.title == self.tables[-1].title:
                caption_left = max(right - len(layer.caption), left + len(table.title) + 1)
                canvas.draw_text(caption_left, title_row, layer.caption, colours.GREY)
            for index, label in enumerate(table.column_labels):
                colour = colours.DEFAULT if index % 2 else colours.GREY  # labels may touch
                canvas.draw_text(
                    left + index * width, title_row + 1, label[-width:].rjust(width), colour
                )
            for row, (label, first_state) in enumerate(table.rows, title_row + HEADER_ROWS):
                canvas.draw_text(layout.label_left, row, label.rjust(2), colours.GREY)
                for state, column in enumerate(range(left, right, width), first_state):
                    text, background = self._format_cell(layer, state, width, uses_pixels)
                    foreground = colours.BAD if "!" in text else colours.DEFAULT
                    if background is not None:
                        foreground = colours.get_contrasting_colour(background)
                    canvas.draw_text(column, row, text.rjust(width), foreground, background)

    def find_state(self, columns: int, row_count: int, column: int, row: int) -> int | None:
        for table, _, left, top, _ in self._list_layouts(columns, row_count):
            x, y = (column - left) // self._get_cell_width(columns), row - top - HEADER_ROWS
            if 0 <= x < len(table.column_labels) and 0 <= y < len(table.rows):
                return table.rows[y][1] + x
        return None

    def _format_cell(
        self, layer: _Layer, state: int, width: int, uses_pixels: bool
    ) -> tuple[str, Colour | None]:
        """Return the text and the background."""
        overlay, text, background = self.overlay, layer.texts[state], layer.backgrounds[state]
        prefix = ""
        if not overlay.is_visible(state):
            text, background = "·", UNKNOWN
        elif overlay.is_flagged(state):
            prefix = "!"
        if state in self.marks:
            background, prefix = self.marks[state]
        elif state == self.current_state:
            background = colours.WHITE if uses_pixels else colours.AGENT
            prefix = prefix or "▸" * (len(text) < width)
        text = prefix + text if len(prefix + text) <= width else prefix
        is_highlighted = state in self.marks or state == self.current_state
        return text, background if uses_pixels or is_highlighted else None

    def _list_layouts(self, columns: int, row_count: int) -> list[_TableLayout]:
        """In a narrow view the two tables share one column of labels, between them."""
        layer_count, first, second = self._count_layers(row_count), self.tables[0], self.tables[-1]
        layer_rows = row_count // layer_count
        table_width = self._get_cell_width(columns) * len(first.column_labels)
        margin = (columns - 2 * (LABEL_WIDTH + table_width) - 1) // 2
        label_lefts: tuple[int, ...]
        lefts: tuple[int, ...]
        if len(self.tables) == 1:
            margin = max((columns - LABEL_WIDTH - table_width) // 2, 0)
            label_lefts, lefts = (margin,), (min(margin + LABEL_WIDTH, columns - table_width),)
        elif margin >= 0:
            label_lefts = margin, margin + LABEL_WIDTH + table_width + 1
            lefts = label_lefts[0] + LABEL_WIDTH, label_lefts[1] + LABEL_WIDTH
        else:
            gap = min(max(columns - 2 * table_width, 2), 4)
            label_lefts, lefts = (table_width + gap // 2 - 1,) * 2, (0, table_width + gap)
            shared_rows = [b for a, b in zip(first.rows, second.rows, strict=False) if a[0] == b[0]]
            second = second._replace(rows=shared_rows)
        tables = [
            table._replace(rows=table.rows[: max(layer_rows - HEADER_ROWS, 0)])
            for table in (first, second)[: len(self.tables)]
        ]
        return [
            _TableLayout(table, index, left, index * layer_rows, label_left)
            for index in range(layer_count)
            for table, left, label_left in zip(tables, lefts, label_lefts, strict=True)
        ]

    def _get_cell_width(self, columns: int) -> int:
        cell_count = sum(len(table.column_labels) for table in self.tables)
        return min(max((columns - 2) // cell_count, 1), MAX_CELL_WIDTH)

    def _count_layers(self, row_count: int) -> int:
        """The policy goes below the values, if there is room."""
        return 1 + (
            self.values is not None and self._has_policy and row_count >= 2 * MIN_CHART_ROWS
        )

    @property
    def _full_layer_rows(self) -> int:
        return HEADER_ROWS + max(len(table.rows) for table in self.tables)

    @property
    def _has_policy(self) -> bool:
        return self.overlay.best_action_mask is not None or self.overlay.probabilities is not None

    @cached_property
    def values(self) -> Floats | None:
        """A cell has no room for two action values, so it shows their difference."""
        if self.overlay.shows_action_values and (q := self.overlay.q) is not None:
            with np.errstate(invalid="ignore"):
                return q[:, 1] - q[:, 0]
        return self.overlay.values

    def _build_value_layer(self, width: int) -> _Layer:
        """Cells hold whole multiples of a power of ten, which the caption names."""
        assert self.values is not None
        values, mask = self.values, self.overlay.visible_mask
        shown = values[np.isfinite(values) & (True if mask is None else mask)]
        digit_count = max(width - 1 - (width > 3), 1)
        exponent = math.ceil(math.log10(np.abs(shown).max(initial=0) or 1) - 0.35) - digit_count
        texts = [_format_multiple(value, width) for value in (values / 10.0**exponent).tolist()]
        caption = f"×{10.0**exponent:g}" if exponent else ""
        if values is not self.overlay.values:
            first, second = (name[0].upper() for name in self.action_names)
            caption = f"{second}-{first} {caption}".strip()
        return _Layer(caption, texts, self.overlay.compute_heat_colours(values).tolist())

    def _build_policy_layer(self, width: int) -> _Layer:
        """A cell has the action's initial or, if wide enough, the second action's percentage."""
        overlay, initials = self.overlay, [name[0].upper() for name in self.action_names]
        weights = overlay.action_weights
        if weights is None:
            last_row = max(state for table in self.tables for _, state in table.rows)
            weights = np.zeros((last_row + len(self.tables[0].column_labels), 2))
        totals = weights.sum(axis=1)
        fractions = weights[:, 1] / np.where(totals, totals, 1)
        percents = np.rint(100 * fractions).astype(int)
        texts = np.where(percents == 50, "=", np.take(initials, percents > 50))
        if overlay.probabilities is not None and width > 2:
            mask, caption = percents % 100 > 0, f"% {self.action_names[1]}"
            texts = np.where(mask, percents.astype(str), texts)
        else:
            mask = (percents != 50) & (np.maximum(percents, 100 - percents) < MIN_CAPITAL_PERCENT)
            caption = f"{','.join(initials).lower()} <{MIN_CAPITAL_PERCENT}%"
            texts = np.where(mask, np.strings.lower(texts), texts)
        backgrounds = np.where(totals, colours.mix_colours(*ACTION_COLOURS, fractions), UNKNOWN)
        texts = np.where(totals, texts, "·")
        return _Layer(caption if mask.any() else "", texts.tolist(), backgrounds.tolist())


def _format_multiple(value: float, width: int) -> str:
    """A number that does not fit is shown by its sign, unless it misses by only one."""
    if math.isnan(value):
        return "?"
    text = str(round(value)) if math.isfinite(value) else "inf" * width
    text = "-" + "9" * (width - 1) if text == "-1" + "0" * (width - 1) else text
    return text if len(text) <= width else ("+" if value > 0 else "-") * min(width, 2)
