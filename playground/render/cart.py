"""A cart and its pole on a track, above gauges of the observation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import cos, sin

import numpy as np
from numpy.typing import ArrayLike

from playground.mdp.arrays import Floats
from playground.render import colours
from playground.render.canvas import Canvas, Pixels
from playground.render.choices import Choice, draw_buttons, get_button_action
from playground.render.gauges import Gauge, draw_gauges
from playground.render.scene import Scene, View
lazy from playground.render.surface import Surface

SKY, HORIZON, HILLS, GRASS = 0x16224A, 0x7A5C9E, (0x47407A, 0x2C3060), 0x24523F
RAIL, CART, POLE, BALL = 0x9AA1B2, 0x4CC9F0, 0xFFE591, 0xFF8A3D


@dataclass
class CartScene(Scene):
    position: float  # from -1 to 1 between the ends of the track
    angle: float  # radians from upright, positive to the right
    angle_limit: float
    force_direction: int  # the direction of the last force: -1, 0 or 1
    has_failed: bool
    gauges: Sequence[Gauge]
    buttons: Sequence[Choice]
    annotation: str = ""
    build_surface: Callable[[], Surface] | None = None  # for a figure: the overlay by pole state

    def draw_canvas(self, view: View) -> Canvas:
        canvas = Canvas(view.columns, view.rows)
        gauges = self.gauges if view.rows >= 11 else ()
        height = view.rows - len(gauges) - (view.rows >= 5)
        if view.uses_pixels and height >= 5 and view.columns >= 16:
            canvas.draw_pixels(0, 0, self._render_pixels(view.columns, 2 * height))
            canvas.draw_text(1, 0, self.annotation, colours.WHITE)
        else:
            self._draw_characters(canvas, height)
            canvas.draw_text(0, 0, self.annotation)
        draw_gauges(canvas, height, gauges, warns_near_limit=True)
        if view.rows >= 5:
            draw_buttons(canvas, self.buttons, view.uses_pixels)
        return canvas

    def get_action_at(self, view: View, column: int, row: int) -> int:
        return get_button_action(self.buttons, view.columns, column)

    def render_image(self) -> colours.Image:
        return colours.to_image(self._render_pixels(150, 100), 4)

    def _render_pixels(self, width: int, height: int) -> Pixels:
        unit = max(min(width // 20, height // 12), 1)
        rail_y = height - unit - 2
        pixels = _render_background(width, height, rail_y, unit).copy()
        hinge_x = (width - 1) / 2 + self.position * (width / 2 - 2 * unit - 2)
        hinge_y = rail_y - 2 * unit - 1
        length = min(hinge_y - unit - 1, 0.5 * width)
        # Coordinates are relative to the hinge, with y upwards.
        y, x = hinge_y - np.arange(height)[:, None], np.arange(width) - round(hinge_x)

        def blend_colour(colour: int, coverage: ArrayLike) -> None:
            opacity = np.broadcast_to(np.clip(coverage, 0, 1), pixels.shape)
            mask = opacity > 0
            pixels[mask] = colours.mix_colours(pixels[mask], colour, opacity[mask])

        def compute_disc(centre_x: float, centre_y: float, radius: float) -> Floats:
            """Return each pixel's signed distance from the circle, positive inside."""
            return radius + 0.5 - np.hypot(x - centre_x, y - centre_y)

        is_within_limit = np.abs(np.arctan2(x, y)) <= self.angle_limit
        blend_colour(colours.WHITE, 0.08 * (is_within_limit & (np.hypot(x, y) < length)))
        sine, cosine = sin(self.angle), cos(self.angle)
        axial, lateral = x * sine + y * cosine, np.abs(x * cosine - y * sine)
        pole_opacity = (0.55 + unit / 4 - lateral) * ((axial >= 0) & (axial <= length)) * 1.4
        blend_colour(colours.BAD if self.has_failed else POLE, pole_opacity)
        blend_colour(BALL, compute_disc(length * sine, length * cosine, 0.4 + unit / 2))
        is_body = (np.abs(x) <= 2 * unit) & (y <= 0) & (y >= -unit)
        pixels[is_body] = CART
        pixels[is_body & (y == 0)] = colours.mix_colours(CART, colours.WHITE, 0.5)
        radius = 2 * unit // 3
        for axle_x in (-unit - unit // 3, unit + unit // 3):
            wheel = compute_disc(axle_x, radius - 2 * unit, radius)
            pixels[wheel > 0.05] = colours.BLACK
            pixels[wheel > radius] = RAIL
        arrow_x = -self.force_direction * x - 2 * unit - 2  # from the tip of the force arrow
        shaft = np.where(arrow_x <= 2 * unit + 2, 0, -1)
        half_height = np.where(arrow_x <= unit // 2 + 1, arrow_x, shaft)
        pixels[np.abs(y + unit // 2) <= half_height] = colours.STOCHASTIC
        return pixels

    def _draw_characters(self, canvas: Canvas, height: int) -> None:
        last_column = canvas.columns - 1
        centre = round(last_column / 2 + self.position * max(last_column / 2 - 4, 0))
        top = max(height - 2, 0)
        canvas.draw_text(0, height - 1, "═" * canvas.columns, colours.GREY)
        for column in (0, last_column):
            canvas.draw_text(column, top, "┃", colours.BAD)
        cart = f"{'>>' * (self.force_direction > 0)}[==+==]{'<<' * (self.force_direction < 0)}"
        canvas.draw_text(centre - cart.index("+"), top, cart, colours.AGENT)
        canvas.draw_text(centre - 2, top + 1, "o═══o", colours.GREY)
        length = min(top, canvas.columns // 4)
        shaft = "│" if abs(self.angle) < 0.07 else "/" if self.angle > 0 else "\\"
        for distance in range(1, length + 1):
            # A character is about twice as tall as it is wide.
            x, y = round(2 * distance * sin(self.angle)), round(distance * cos(self.angle))
            glyph = shaft if distance < length else "x" if self.has_failed else "O"
            canvas.draw_text(centre + x, top - y, glyph, colours.STOCHASTIC)


@lru_cache(4)
def _render_background(width: int, height: int, rail_y: int, unit: int) -> Pixels:
    """Return an evening sky, hills, and the track between its two posts."""
    y, x = np.indices((height, width))
    pixels = colours.mix_colours(SKY, HORIZON, (y // 2 * 2 / rail_y).clip(0, 1) ** 2)
    pixels[((x * x * 7 + y * y * 13 + x * y * 3) % 97 == 5) & (y < rail_y / 2)] = 0x8C9BD6
    for layer, colour in enumerate(HILLS):
        waves = np.sin(x / width * (7 + 4 * layer) + 2 * layer) + np.sin(x / width * 17) / 3
        pixels[y > rail_y * (0.72 + 0.13 * layer + 0.06 * waves)] = colour
    pixels[rail_y:] = GRASS
    pixels[rail_y] = RAIL
    pixels[rail_y + 1, :: 2 * unit] = 0x62361C
    post_rows = np.s_[rail_y - 3 * unit : rail_y]
    pixels[post_rows, [0, -1]] = np.where(y[post_rows, :1] // unit % 2, colours.BAD, colours.WHITE)
    return pixels
