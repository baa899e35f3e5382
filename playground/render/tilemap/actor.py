"""The agent in pixels, and the short animation of its last step."""

from cmath import rect
from collections.abc import Sequence
from math import pi, sin

import numpy as np

from playground.render.canvas import Pixels
from playground.render.colours import AGENT, BAD, DEFAULT, STOCHASTIC, WHITE, Colour
from playground.render.sprites import blit_sprite, render_sprite
from playground.render.tilemap.board import TRAVEL_FRACTION, Actor, Cell, Frame

CONFETTI = (0xFFCB2E, 0xFF6FA5, 0x2FD083, 0xFF8A3D)


def draw_actor(pixels: Pixels, actor: Actor, frame: Frame, phase: float) -> None:
    size = frame.cell_width
    if size < 3:  # too small for a sprite, so draw a marker
        marker = np.pad(np.full((size, size), WHITE, np.int32), 1, constant_values=BAD)
        blit_at(pixels, marker, get_pixel_origin(actor.cell, frame) - 1 - 1j)
        return

    landing_cell = actor.landing_cell or actor.cell
    path = (actor.previous_cell or landing_cell, *actor.waypoints, landing_cell)
    target, travel = get_pixel_origin(landing_cell, frame), actor.get_travel_fraction(phase)
    effect = max(phase - TRAVEL_FRACTION, 0) / (1 - TRAVEL_FRACTION)
    heading = complex(actor.heading[1], actor.heading[0])
    position = interpolate_path(path, frame, travel)
    if path[0] == landing_cell:  # a bump
        position += heading * size / 4 * sin(travel * pi)
    centre = complex(size - 1, size - 1) / 2

    if actor.has_slipped:
        for distance in range(size // 3, size, 2):
            for side in (1j, -1j):
                offset = heading * (side * size / 6 - distance)
                _draw_dot(pixels, position + centre + offset, STOCHASTIC)

    if actor.waypoints and travel < 1:  # speed lines
        for lag in range(2, 8):
            earlier = interpolate_path(path, frame, max(travel - lag / 6 / len(path), 0))
            _draw_dot(pixels, earlier + centre + (1 + 1j) * (lag % 3 - 1) * size / 5, WHITE)

    art = render_sprite(actor.sprite, size)[:, :: -1 if heading.real < 0 else 1]
    if actor.animation == "sink" and effect:
        depth = round(size * 0.3 * min(2 * effect, 1))
        art, position = art[: size - int(1.7 * depth)], position + depth * 1j
        _draw_burst(pixels, target + centre, size * (0.3 + 0.3 * effect), (WHITE, AGENT))
    elif actor.animation == "penalty" and 0 < effect < 1:
        art = np.where(art == DEFAULT, DEFAULT, (CONFETTI[0], WHITE)[int(effect * 5) % 2])
        _draw_burst(pixels, target + centre, size * (0.4 + 0.4 * effect), (BAD, WHITE))
    elif actor.animation == "caught" and effect:  # the enemy is drawn over the actor
        position -= (1 + 1j) * size / 4 * effect
        _draw_burst(pixels, target + centre, size * (0.45 + 0.3 * effect), (BAD, CONFETTI[0]))
    elif actor.animation in ("win", "reward") and effect:
        position -= 1j * size / 4 * sin(effect * pi)
        if actor.animation == "win" or effect < 1:
            _draw_burst(pixels, target + centre, size * (0.3 + 0.4 * effect), CONFETTI)

    if phase >= 1 and landing_cell != actor.cell:
        art, position = render_sprite(actor.sprite, size), get_pixel_origin(actor.cell, frame)
    blit_at(pixels, art, position)


def get_pixel_origin(cell: Cell, frame: Frame) -> complex:
    """Positions are complex numbers x + iy, which makes interpolation concise."""
    y, x = frame.get_visible_position(cell)
    return complex(x, y) * frame.cell_width


def interpolate_path(path: Sequence[Cell], frame: Frame, fraction: float) -> complex:
    """Return the position after `fraction` of the time along `path`, slowing towards its end."""
    distance = sin(fraction * pi / 2) * (len(path) - 1)
    index = min(int(distance), len(path) - 2)
    origin, target = (get_pixel_origin(cell, frame) for cell in path[index : index + 2])
    return origin + (target - origin) * (distance - index)


def blit_at(pixels: Pixels, art: Pixels, position: complex) -> None:
    blit_sprite(pixels, art, round(position.real), round(position.imag))


def _draw_dot(pixels: Pixels, position: complex, colour: Colour) -> None:
    blit_at(pixels, np.full((1, 1), colour, np.int32), position)


def _draw_burst(pixels: Pixels, centre: complex, radius: float, colours: Sequence[Colour]) -> None:
    count = 8 if radius < 6 else 16
    for particle in range(count):
        angle = 2 * pi * (particle + 0.5) / count
        distance = radius * (1 - 0.2 * (particle % 2))
        _draw_dot(pixels, centre + rect(distance, angle), colours[particle % len(colours)])
