"""A price chart, with the trades on it and the position below it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playground.mdp.arrays import Floats, Ints
from playground.render.canvas import Canvas, Pixels
from playground.render.choices import Choice, draw_buttons, get_button_action
from playground.render.colours import AGENT, BAD, GOOD, GREY, WHITE, Image, mix_colours, to_image
from playground.render.overlay import format_to_width
from playground.render.scene import Scene, View
from playground.sequences import clamp_index

BACKGROUND, GRIDLINE, PRICE_LINE = 0x131A2B, 0x1D2740, 0xFFE591
POSITION_COLOURS = (BAD, GREY, GOOD)  # short, flat and long
AXIS_WIDTH = 6


@dataclass
class ChartScene(Scene):
    prices: Sequence[float]  # by day; the latest are shown
    positions: Sequence[int]  # held during the move to each price: -1, 0 or 1
    caption: str
    buttons: Sequence[Choice]
    annotation: str = ""

    def draw_canvas(self, view: View) -> Canvas:
        canvas = Canvas(view.columns, view.rows)
        has_labels = view.rows >= 6
        top, height = int(has_labels), view.rows - 3 * has_labels
        width = view.columns - AXIS_WIDTH * (view.columns >= 4 * AXIS_WIDTH)
        if width < 1 or height < 1:
            return canvas
        prices, positions = np.array(self.prices[-width:]), np.array(self.positions[-width:])
        price_rows = _to_pixel_rows(prices, 2 * height) // 2
        if view.uses_pixels:
            canvas.draw_pixels(0, top, _render_pixels(prices, positions, width, 2 * height))
        else:
            canvas.draw_polyline(list(enumerate((top + price_rows).tolist())))
        for day in np.flatnonzero(np.diff(positions)).tolist():
            is_buy = positions[day + 1] > positions[day]
            glyph, colour, offset = ("▲", GOOD, 1) if is_buy else ("▼", BAD, -1)
            row = top + clamp_index(price_rows[day] + offset, height)
            foreground, background = (WHITE, colour) if view.uses_pixels else (colour, None)
            canvas.draw_text(day, row, glyph, foreground, background)
        for day in (int(prices.argmax()), int(prices.argmin()), -1):
            text = format_to_width(prices.item(day), AXIS_WIDTH - 1).rjust(AXIS_WIDTH - 1)
            text, colour = (f"◀{text}", AGENT) if day == -1 else (f" {text}", GREY)
            canvas.draw_text(width, top + price_rows[day], text, colour)
        if has_labels:
            canvas.draw_text(1, 0, self.caption)
            canvas.draw_text(view.columns - len(self.annotation), 0, self.annotation, GOOD)
            for day, index in enumerate((positions + 1).tolist()):
                canvas.draw_text(day, top + height, "-·+"[index], POSITION_COLOURS[index])
            canvas.draw_text(width + 2, top + height, "held", GREY)
            draw_buttons(canvas, self.buttons, view.uses_pixels)
        return canvas

    def get_action_at(self, view: View, column: int, row: int) -> int | None:
        is_button_row = row == view.rows - 1
        return get_button_action(self.buttons, view.columns, column) if is_button_row else None

    def render_image(self) -> Image:
        prices, positions = np.array(self.prices[-120:]), np.array(self.positions[-120:])
        return to_image(_render_pixels(prices, positions, 120, 72), 4)


def _to_pixel_rows(prices: Floats, height: int) -> Ints:
    """The axis spans at least 10% of the price, so that small changes are not magnified."""
    prices = np.nan_to_num(prices)
    span = max(np.ptp(prices) * 1.15, prices[-1] / 10) or 1
    midpoint = prices.max() / 2 + prices.min() / 2
    return np.rint((0.5 + (midpoint - prices) / span) * (height - 1)).astype(np.intp)


def _render_pixels(prices: Floats, positions: Ints, width: int, height: int) -> Pixels:
    y, price_y = np.arange(height)[:, None], _to_pixel_rows(prices, height)
    pixels = np.full((height, width), BACKGROUND, np.int32)
    pixels[4::8] = GRIDLINE
    plot = pixels[:, : len(prices)]
    opacity = (y > price_y) * (0.55 - 0.45 * (y // 2 * 2) / height) * np.where(positions, 1, 0.45)
    plot[:] = mix_colours(plot, np.take(POSITION_COLOURS, positions + 1), opacity)
    previous_y = np.r_[price_y[0], price_y[:-1]]
    plot[(y == price_y) | ((y - price_y) * (y - previous_y) < 0)] = PRICE_LINE
    plot[price_y[-1], -1] = WHITE
    return pixels
