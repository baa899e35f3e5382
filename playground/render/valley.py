"""A car in a valley, with gauges of the observation, or with an agent's value surface."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import atan2, cos, sin

import numpy as np

from playground.mdp.arrays import Floats
from playground.render import colours
from playground.render.canvas import Canvas, Pixels
from playground.render.choices import Choice, draw_buttons, get_button_action
from playground.render.gauges import Gauge, draw_gauges
from playground.render.scene import Scene, View
from playground.render.surface import Surface

SKY, HORIZON, SUN, SNOW, PEAKS = 0x3F7FD0, 0xCFE6F5, 0xFFF2B8, 0xF2F6FC, 0x8CA3CC
GRASS, TURF, SOIL, BEDROCK = 0x7BD05A, 0x3C9146, 0x7A5538, 0x40302A
BODY, WINDOW, FLAG, FLAME = 0xE63946, 0xEAF6FF, 0xFFD23F, 0xFF9F1C
MIN_STACKED_ROWS = 17  # with fewer, the surface is beside the valley
MIN_FITTING_WIDTH = 42  # of the valley and the surface side by side
MIN_SURFACE_SIZE = 24, 6


@dataclass
class ValleyScene(Scene):
    profile: tuple[float, ...]  # the track's heights from 0 to 1, at equal intervals
    car_x: float  # from 0 to 1 along the track
    goal_x: float
    force_direction: int  # of the last action: -1, 0 or 1
    gauges: Sequence[Gauge]
    buttons: Sequence[Choice]
    annotation: str = ""
    surface: Surface | None = None

    def draw_canvas(self, view: View) -> Canvas:
        canvas, has_buttons = Canvas(view.columns, view.rows), view.rows >= 5
        width, height = view.columns, view.rows - has_buttons
        if self.surface and width >= MIN_SURFACE_SIZE[0] and height >= MIN_SURFACE_SIZE[1]:
            if view.rows >= MIN_STACKED_ROWS:
                top = height * 9 // 20
                self.surface.draw_maps(canvas, 0, top, width, height - top, view.uses_pixels)
                height = top
            else:
                left = width * 9 // 20
                self.surface.draw_maps(canvas, left, 0, width - left, height, view.uses_pixels)
                width = left
        elif view.rows >= 11:
            height -= len(self.gauges)
            draw_gauges(canvas, height, self.gauges)
        if view.uses_pixels and height >= 4 and width >= 12:
            canvas.draw_pixels(0, 0, self._render_pixels(width, 2 * height))
            canvas.draw_text(1, 0, self.annotation, colours.WHITE)
        elif width and height:
            self._draw_characters(canvas, width, height)
            canvas.draw_text(width // 4, 0, self.annotation)
        if has_buttons:
            draw_buttons(canvas, self.buttons, view.uses_pixels)
        return canvas

    def get_action_at(self, view: View, column: int, row: int) -> int:
        return get_button_action(self.buttons, view.columns, column)

    def fits_view(self, view: View) -> bool:
        return self.surface is None or view.columns >= MIN_FITTING_WIDTH

    def render_image(self) -> colours.Image:
        if self.surface is None:
            return colours.to_image(self._render_pixels(192, 144), 2)
        return super().render_image()

    def _render_pixels(self, width: int, height: int) -> Pixels:
        unit = _get_unit(width, height)
        pixels = _render_background(self.profile, self.goal_x, width, height).copy()
        track_y, car_column = _compute_track(self.profile, width, height), _to_x(self.car_x, width)
        left_y, car_y, right_y = np.interp(car_column + np.arange(-1, 2), range(width), track_y)
        angle = atan2(left_y - right_y, 2)
        # Coordinates are in units, along the track and up from the point of contact.
        x, y = (np.arange(width) - car_column) / unit, (car_y - np.arange(height)[:, None]) / unit
        along, up = x * cos(angle) + y * sin(angle), y * cos(angle) - x * sin(angle)
        behind = -self.force_direction * along - 2.4
        pixels[np.abs(up - 1.5) < np.where(behind > 0, 0.75 - behind / 3, 0)] = FLAME
        pixels[(np.abs(along) < 2.4) & (np.abs(up - 1.5) < 0.7)] = BODY
        is_cabin = (up >= 2.2) & (up < 3.3) & (np.abs(along + 0.2) < 1.6 - (up - 2.2) / 2)
        pixels[is_cabin] = BODY
        pixels[is_cabin & (up < 3) & (np.abs(along + 0.1) < 0.9)] = WINDOW
        pixels[np.hypot(np.abs(along) - 1.4, up - 0.6) < max(0.7, 0.7 / unit)] = colours.BLACK
        return pixels

    def _draw_characters(self, canvas: Canvas, width: int, height: int) -> None:
        heights = np.interp(
            np.linspace(0, 1, width), np.linspace(0, 1, len(self.profile)), self.profile
        )
        rows = np.rint(height - 1 - heights * max(height - 3, 0)).astype(int).tolist()
        canvas.draw_polyline(list(enumerate(rows)), colours.GREY)
        goal, car = (round(min(max(x, 0), 1) * (width - 1)) for x in (self.goal_x, self.car_x))
        canvas.draw_text(goal, rows[goal] - 2, "|>", colours.GOOD)
        canvas.draw_text(goal, rows[goal] - 1, "|", colours.GOOD)
        text = ("<o=o ", " o=o ", " o=o>")[self.force_direction + 1]
        left = min(max(car - 2, 0), max(width - len(text), 0))
        canvas.draw_text(left, rows[car] - 1, text, colours.AGENT)


def _get_unit(width: int, height: int) -> float:
    """Return a fifth of the car's length, in pixels."""
    return max(min(width / 34, height / 16), 0.75)


def _to_x[T: (float, Floats)](fraction: T, width: int) -> T:
    """The track has a margin on each side, for the wall, the flag and half of the car."""
    return (0.07 + 0.89 * fraction) * (width - 1)


@lru_cache(4)
def _compute_track(profile: tuple[float, ...], width: int, height: int) -> Floats:
    """Return the y of the track at each x."""
    heights = np.interp(range(width), _to_x(np.linspace(0, 1, len(profile)), width), profile)
    bottom = height - 1 - height / 10
    return bottom - heights * min(bottom - 4.5 * _get_unit(width, height), 0.45 * width)


@lru_cache(4)
def _render_background(
    profile: tuple[float, ...], goal_x: float, width: int, height: int
) -> Pixels:
    """Return the sky, distant peaks, the valley and the flag."""
    (y, x), unit = np.indices((height, width)), _get_unit(width, height)
    track_y = _compute_track(profile, width, height)
    pixels = colours.mix_colours(SKY, HORIZON, y // 2 * 2 / height)
    pixels[np.hypot(x - 0.3 * width, y - 0.17 * height) < 1.9 * unit] = SUN
    ridges = np.abs((x / width * 3.3 + 0.9) % 1 - 0.5) + np.abs((x / width * 8) % 1 - 0.5) / 4
    is_peak = y > height * (0.36 + 0.5 * ridges)
    pixels[is_peak] = np.where(y < height * 0.5 + x % 3 - 1, SNOW, PEAKS)[is_peak]
    depth = y - track_y
    pixels[depth > 0] = colours.mix_colours(SOIL, BEDROCK, y // 3 * 3 / height)[depth > 0]
    pixels[(depth > 0) & (depth < 2.5 * unit)] = TURF
    pixels[(depth > 0) & (depth <= max(unit, 1))] = GRASS
    pixels[(x < _to_x(0.0, width) - 2 * unit) & (depth <= 0) & (depth > -3 * unit)] = BEDROCK
    pole_x = round(_to_x(goal_x, width))
    up = (track_y[pole_x] - y) / unit
    pixels[(x > pole_x) & (np.abs(up - 3.4) < 1.3 - (x - pole_x) / unit / 2.6)] = FLAG
    pixels[(x == pole_x) & (up >= 0) & (up < 4.5)] = colours.WHITE
    return pixels
