"""Hands of playing cards on a table, above the chart of an overlay."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from playground.render import colours
from playground.render.canvas import Canvas, Pixels
from playground.render.choices import Choice, draw_buttons, get_button_action
from playground.render.scene import Scene, View
from playground.render.strategy_chart import MIN_CHART_ROWS, MIN_CHART_WIDTH, StrategyChart

FELT, FELT_EDGE, BACK, BACK_PATTERN, RED, GOLD = (
    0x14633F, 0x0B3F2A, 0x27408F, 0x5F7FE0, 0xD22B3A, 0xFFE591
)  # fmt: skip
RANKS = "A", *map(str, range(2, 11)), "J", "Q", "K"
SUITS = "♠♥♣♦"
SUIT_BITMAPS = (
    "..#.. .###. ##### ##### ..#.. .###.",
    ".#.#. ##### ##### ##### .###. ..#..",
    ".###. .###. ##### ##### #.#.# .###.",
    "..#.. .###. ##### ##### .###. ..#..",
)
CARD_SIZES = (13, 9), (9, 7), (7, 5), (5, 3), (4, 1)  # columns and rows, largest first
STRIP_ROWS = 4  # of the hands side by side above a chart


class Card(NamedTuple):
    rank: int  # from 1 (ace) to 13 (king)
    suit: int  # an index into SUITS


class CardRow(NamedTuple):
    owner: str
    summary: str
    cards: Sequence[Card | None]  # None is face down


@dataclass
class CardTableScene(Scene):
    hands: Sequence[CardRow]
    buttons: Sequence[Choice]
    chart: StrategyChart | None = None

    def draw_canvas(self, view: View) -> Canvas:
        canvas = Canvas(view.columns, view.rows)
        table_rows, chart_rows = self._divide_rows(view)
        if view.uses_pixels and table_rows:
            canvas.draw_pixels(0, 0, _render_felt(view.columns, 2 * table_rows))
        for index, hand in enumerate(self.hands if table_rows else ()):
            if self.chart is None:
                height = table_rows // len(self.hands)
                _draw_hand(canvas, hand, 0, index * height, view.columns, height, view.uses_pixels)
            else:
                width = view.columns // len(self.hands)
                _draw_hand(canvas, hand, index * width, 0, width, table_rows, view.uses_pixels)
        if self.chart is not None:
            self._select_chart(view).draw_tables(canvas, table_rows, chart_rows, view.uses_pixels)
        if table_rows + chart_rows < view.rows:
            draw_buttons(canvas, self.buttons, view.uses_pixels)
        return canvas

    def get_action_at(self, view: View, column: int, row: int) -> int | None:
        if row < sum(self._divide_rows(view)):
            return None
        return get_button_action(self.buttons, view.columns, column)

    def get_state_at(self, view: View, column: int, row: int) -> int | None:
        table_rows, chart_rows = self._divide_rows(view)
        if self.chart is None:
            return None
        return self._select_chart(view).find_state(
            view.columns, chart_rows, column, row - table_rows
        )

    def mark_state(self, state: int, colour: colours.Colour, text: str = "") -> None:
        if self.chart is not None:
            self.chart.marks[state] = colour, text

    def fits_view(self, view: View) -> bool:
        if self.chart is None:
            return True
        return view.columns >= MIN_CHART_WIDTH and self._select_chart(view) is self.chart

    def get_text_size(self) -> tuple[int, int]:
        return (48, 15) if self.chart is None else (78, self.chart.full_row_count + STRIP_ROWS + 1)

    def _select_chart(self, view: View) -> StrategyChart:
        """Below the cards, a narrow view has only the table of their hand, unless zoomed out."""
        assert self.chart is not None
        if view.is_zoomed_out or not self._divide_rows(view)[0]:
            return self.chart
        return self.chart.fit_width(view.columns)

    def _divide_rows(self, view: View) -> tuple[int, int]:
        """Return the rows of the cards and of the chart. A remaining row has the buttons."""
        if self.chart is None:
            return view.rows - (view.rows >= 5), 0
        if view.rows < MIN_CHART_ROWS + STRIP_ROWS + 1:
            return 0, view.rows
        chart_rows = self.chart.count_rows(view.rows - STRIP_ROWS - 1)
        return view.rows - 1 - chart_rows, chart_rows


def _render_felt(width: int, height: int) -> Pixels:
    y, x = np.linspace(-1, 1, height // 2).repeat(2)[:, None], np.linspace(-1, 1, width)
    return colours.mix_colours(FELT, FELT_EDGE, np.rint(2 * (x**4 + y**4)) / 4)


def _draw_hand(
    canvas: Canvas, hand: CardRow, left: int, top: int, columns: int, rows: int, uses_pixels: bool
) -> None:
    """Draw the label above the cards, which overlap if they do not fit side by side."""
    sizes = (size for size in CARD_SIZES if size[1] < rows and 2 * size[0] < columns)
    width, height = next(sizes, CARD_SIZES[-1])
    top += max(rows - height - 1, 0) // 2
    label, centre = f"{hand.owner}  {hand.summary}".strip(), left + columns / 2
    canvas.draw_centred_text(centre, top, label, GOLD if uses_pixels else colours.DEFAULT)
    gap_count = max(len(hand.cards) - 1, 0)
    pitch = max(min(width + 1, (columns - width - 2) // max(gap_count, 1)), 1)
    left += (columns - width - pitch * gap_count) // 2
    for index, card in enumerate(hand.cards if rows > 1 else ()):
        draw_card = _draw_filled_card if uses_pixels else _draw_outlined_card
        draw_card(canvas, card, left + index * pitch, top + 1, width, height)


def _draw_filled_card(
    canvas: Canvas, card: Card | None, left: int, top: int, width: int, height: int
) -> None:
    y, x = np.indices((2 * height, width))
    pixels = np.full(y.shape, colours.WHITE, np.int32)
    if card is None:
        pixels[1:-1, 1:-1] = np.where((x + y) % 2, BACK, BACK_PATTERN)[1:-1, 1:-1]
        canvas.draw_pixels(left, top, pixels)
        return
    colour, rank, suit = (
        RED if card.suit % 2 else colours.BLACK,
        RANKS[card.rank - 1],
        SUITS[card.suit],
    )
    if has_bitmap := height >= 7:
        bitmap = np.array([list(line) for line in SUIT_BITMAPS[card.suit].split()]) == "#"
        pixels[height - 3 : height + 3, width // 2 - 2 : width // 2 + 3][bitmap] = colour
    canvas.draw_pixels(left, top, pixels)
    canvas.draw_text(left + (width > 5), top, rank + suit * (has_bitmap or height == 1), colour)
    if height > 1:
        canvas.draw_text(left + width - len(rank) - (width > 5), top + height - 1, rank, colour)
    if height > 1 and not has_bitmap:
        canvas.draw_text(left + width // 2, top + height // 2, suit, colour)


def _draw_outlined_card(
    canvas: Canvas, card: Card | None, left: int, top: int, width: int, height: int
) -> None:
    name = "" if card is None else RANKS[card.rank - 1] + SUITS[card.suit]
    colour, inner = colours.BAD if card and card.suit % 2 else colours.DEFAULT, width - 2
    if height < 3:
        canvas.draw_text(left, top, name or "##", colour)
        return
    body = [f"│{(' ' if card else '░') * inner}│"] * (height - 2)
    for row, line in enumerate([f"╭{'─' * inner}╮", *body, f"╰{'─' * inner}╯"], top):
        canvas.draw_text(left, row, line, colours.GREY)
    canvas.draw_text(left + width - 1 - len(name), top + height - 2, name * (height > 3), colour)
    canvas.draw_text(left + 1, top + 1, name, colour)
