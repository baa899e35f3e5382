"""The pixels of a board of discs: an upright frame with gravity, and a wooden board without."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Floats
from playground.render.board_scene import BoardScene
from playground.render.canvas import Pixels
from playground.render.colours import AGENT, DEFAULT, GOOD, WHITE, Colour, mix_colours

_SAMPLES_PER_PIXEL = 4  # along each axis, for smooth edges
_LATEST_MOVE = 0xFF8A3D


class Palette(NamedTuple):
    board: Colour
    empty: Colour  # a hole, or a line of the grid
    x: Colour
    o: Colour

    def get_disc_colour(self, mark: str) -> Colour:
        return self.x if mark == "X" else self.o


FRAME = Palette(board=0x2456C9, empty=0x0E1730, x=0xF2483F, o=0xFFD43B)
WOOD = Palette(board=0xD9A85F, empty=0x8A6532, x=0x15171E, o=0xFAF7F0)


def render_frame(scene: BoardScene, size: int, phase: float) -> Pixels:
    """Draw the discs first and the frame over them, so that a disc falls behind the frame."""
    pixels = np.full((scene.rows * size + 1, scene.columns * size + 1), FRAME.empty, np.int32)
    frame = np.full_like(pixels, FRAME.board)
    if scene.pointer is not None:
        left = scene.pointer * size
        frame[:, left : left + size + 1] = mix_colours(FRAME.board, WHITE, 0.22)
    for cell, colour in _list_disc_colours(scene, FRAME, phase):
        row, column = divmod(cell, scene.columns)
        # Constant acceleration, from just above the frame.
        top = round((row + 1) * size * scene.get_progress(cell, phase) ** 2) - size + 1
        disc = _render_falling_disc(colour, size - 1, has_ring=scene.cells[cell] == "O")
        area = pixels[max(top, 0) : max(top + size - 1, 0), column * size + 1 : (column + 1) * size]
        area[:] = disc[len(disc) - len(area) :]
    for cell in _list_highlighted_cells(scene, phase):
        top, left = (size * index for index in divmod(cell, scene.columns))
        frame[top : top + size + 1, left : left + size + 1] = WHITE
    hole = np.pad(compute_coverage(size - 1, 1.0), (1, 0))
    holes = np.pad(np.tile(hole, (scene.rows, scene.columns)), (0, 1))
    pixels = mix_colours(frame, pixels, holes)
    pixels[[0, 0], [0, -1]] = DEFAULT  # rounded corners
    return pixels


def render_wood(scene: BoardScene, size: int, phase: float) -> Pixels:
    """`size` is even, so that each cell has whole characters for its label."""
    tiles = np.empty((len(scene.cells), size, size), np.int32)
    rows, columns = np.divmod(np.arange(len(scene.cells)), scene.columns)
    darker = mix_colours(WOOD.board, WOOD.empty, 0.18)
    tiles[:] = np.where((rows + columns) % 2, darker, WOOD.board)[:, None, None]
    for cell, label in scene.labels.items():
        if (heat_colour := lighten_colour(label.heat_colour)) is not None:
            tiles[cell] = heat_colour
    for cell in _list_highlighted_cells(scene, phase):
        tiles[cell] = AGENT if cell == scene.selected_cell else GOOD
    for cell, colour in _list_disc_colours(scene, WOOD, phase):
        radius = round(scene.get_progress(cell, phase), 1) * (1.0 if size < 10 else 0.92)
        tiles[cell] = _render_stone(int(tiles[cell, 0, 0]), colour, size, radius)
    if scene.opponent_cell is not None and phase >= 1:
        centre = slice(size // 2 - 1, size // 2 + 1)
        tiles[scene.opponent_cell, centre, centre] = _LATEST_MOVE
    by_cell = tiles.reshape(scene.rows, scene.columns, size, size)
    return by_cell.swapaxes(1, 2).reshape(scene.rows * size, scene.columns * size)


def _list_highlighted_cells(scene: BoardScene, phase: float) -> list[int]:
    selected_cells = [] if scene.selected_cell is None else [scene.selected_cell]
    return [*(scene.win_line if phase >= 1 else ()), *selected_cells]


def _list_disc_colours(
    scene: BoardScene, palette: Palette, phase: float
) -> list[tuple[int, Colour]]:
    """Once a line is complete, the other discs fade."""
    colours = {mark: palette.get_disc_colour(mark) for mark in "XO"}
    faded = colours
    if scene.win_line and phase >= 1:
        target = palette.empty if scene.gravity else palette.board
        faded = {mark: int(mix_colours(colour, target, 0.4)) for mark, colour in colours.items()}
    return [
        (cell, (colours if cell in scene.win_line else faded)[mark])
        for cell, mark in enumerate(scene.cells)
        if mark in colours
    ]


@lru_cache(64)
def _render_falling_disc(colour: Colour, size: int, has_ring: bool) -> Pixels:
    """Return a square, which the frame's hole makes round. O has a ring, so shape tells it too."""
    y, x = (np.indices((size, size)) + 0.5) / size
    pixels = mix_colours(colour, FRAME.empty, np.clip(0.3 * (y + 0.5 * x - 0.75), 0, 1))
    pixels = mix_colours(pixels, WHITE, np.clip(0.5 * (0.6 - y - 0.5 * x), 0, 1))
    return mix_colours(pixels, 0xB87400, 0.6 * has_ring * compute_coverage(size, 0.5))


@lru_cache(256)
def _render_stone(background: Colour, colour: Colour, size: int, radius: float) -> Pixels:
    y, x = (np.indices((size, size)) + 0.5) / size
    distance = np.hypot(y - 0.3, x - 0.3)  # from the highlight
    weight = 0.5 - 1.2 * distance if colour == WOOD.x else 0.9 * distance - 0.15
    shaded = mix_colours(colour, 0x8C8C94, np.clip(weight, 0, 1))
    return mix_colours(background, shaded, compute_coverage(size, radius))


@lru_cache(256)
def lighten_colour(heat_colour: Colour | None) -> Colour | None:
    """Adapt a colour of the heat map, which is made for a dark background, to the wood."""
    return None if heat_colour is None else int(mix_colours(heat_colour, 0xFFF3DC, 0.5))


@lru_cache(256)
def compute_coverage(size: int, radius: float) -> Floats:
    """Return how much of each pixel a centred disc covers. A `radius` of 1 touches the sides."""
    sample_count = size * _SAMPLES_PER_PIXEL
    y, x = (np.indices((sample_count, sample_count)) + 0.5) * 2 / sample_count - 1
    is_inside = np.hypot(x, y) < radius
    coverage = is_inside.reshape(size, _SAMPLES_PER_PIXEL, size, _SAMPLES_PER_PIXEL).mean((1, 3))
    return np.clip(2 * coverage - 0.7, 0, 1)  # sharpened, or a small disc would look blurred
