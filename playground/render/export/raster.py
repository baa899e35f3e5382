"""A scene as a bitmap that looks as it does in a dark terminal."""

from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len

from playground.mdp.arrays import Bools
from playground.render.canvas import Canvas, Pixels
from playground.render.colours import BLACK, DEFAULT, WHITE, Colour, magnify_pixels, mix_colours
from playground.render.scene import Scene, View
from playground.render.tilemap import TileScene
from playground.render.tilemap.board import Frame
from playground.render.tilemap.pixels import render_pixels

CELL_WIDTH, CELL_HEIGHT, FONT_SIZE = 8, 16, 13  # of a character, in pixels
MAX_COLUMNS, MAX_ROWS = 120, 50  # of a canvas; a larger map scrolls
MAX_MAP_WIDTH, MAX_MAP_HEIGHT = 720, 480  # in pixels
_TILE_SIZES = ((18, 4), (18, 3), (18, 2), (12, 2), (16, 1), (12, 1), (8, 1), (6, 1))
_SCROLLING_TILE_SIZE = 12, 1  # like each of those: pixels of art, and their magnification


def select_view(scene: Scene) -> View:
    """Return a view that suits `scene`. It is the same for every state of a level."""
    if isinstance(scene, TileScene):
        row_count, column_count = scene.board.tile_indices.shape
        overlay = scene.board.overlay
        sizes = (12, 10) if overlay and overlay.shows_action_values else (12, 10, 8, 6, 4)
        fitting = (s for s in sizes if s * column_count <= 96 and s * row_count <= 72)
        size = next(fitting, sizes[-1])
        return View(min(size * column_count, MAX_COLUMNS), min(size * row_count // 2, MAX_ROWS))
    columns, rows = scene.get_text_size()
    return View(min(max(columns, 68), MAX_COLUMNS), min(max(rows, 24), MAX_ROWS))


def render_scene(scene: Scene, view: View) -> Pixels:
    """Return the colours by [y, x]. A map with no values gets finer art than fits `view`."""
    if isinstance(scene, TileScene) and not (scene.board.shows_overlay or scene.badges):
        return _render_map(scene, view.phase)
    return render_canvas(scene.draw_canvas(view))


def split_canvas(canvas: Canvas) -> tuple[Pixels, Bools]:
    """Return the pixels that `canvas` shows as blocks, and the mask of its other characters."""
    characters, foreground = canvas.characters, canvas.foreground
    is_upper, is_lower, is_full = ((characters == ord(c)) & (foreground != DEFAULT) for c in "▀▄█")
    upper = np.where(is_upper | is_full, foreground, canvas.background)
    lower = np.where(is_lower | is_full, foreground, canvas.background)
    pixels = np.stack([upper, lower], axis=1).reshape(-1, canvas.columns)
    return pixels, (characters > ord(" ")) & ~(is_upper | is_lower | is_full)


def render_canvas(canvas: Canvas) -> Pixels:
    blocks, has_text = split_canvas(canvas)
    pixels = magnify_pixels(np.where(blocks == DEFAULT, BLACK, blocks), CELL_WIDTH)
    arrays = np.argwhere(has_text), canvas.characters[has_text], canvas.foreground[has_text]
    for (row, column), code, colour in zip(*(array.tolist() for array in arrays), strict=True):
        colour = WHITE if colour == DEFAULT else colour
        glyph = _render_glyph(
            chr(code), colour, pixels.item(row * CELL_HEIGHT, column * CELL_WIDTH)
        )
        _paste_pixels(pixels, glyph, column * CELL_WIDTH, row * CELL_HEIGHT)
    return pixels


def _render_map(scene: TileScene, phase: float) -> Pixels:
    board = scene.board
    row_count, column_count = board.tile_indices.shape
    max_size = min(MAX_MAP_WIDTH // column_count, MAX_MAP_HEIGHT // row_count)
    size, zoom = next((s for s in _TILE_SIZES if s[0] * s[1] <= max_size), _SCROLLING_TILE_SIZE)
    view = View(MAX_MAP_WIDTH // zoom, MAX_MAP_HEIGHT // zoom // 2)
    frame = Frame.from_view(board, view, size, size / 2)
    pixels, side = magnify_pixels(render_pixels(board, frame, phase), zoom), size * zoom
    for cell, colour in scene.get_fences().items():
        y, x = np.multiply(frame.get_visible_position(cell), side)
        pixels[y : y + side, x + side - zoom : x + side + zoom] = colour
    if side >= CELL_HEIGHT * 2:
        covered_cells = {piece.cell for piece in (board.actor, *board.pieces) if piece is not None}
        for (y, x), index in np.ndenumerate(board.get_tile_window(frame.rows, frame.columns)):
            cell, label = (frame.rows[y], frame.columns[x]), board.arts[int(index)].label
            width = cell_len(label) * CELL_WIDTH
            if 0 < width <= side and cell not in covered_cells and not board.is_hidden(cell):
                left, top = x * side + (side - width) // 2, (y + 1) * side - CELL_HEIGHT
                _paste_pixels(pixels, _render_label(label), left, top)
    return pixels


@lru_cache(256)
def _render_label(text: str) -> Pixels:
    canvas = Canvas(cell_len(text), 1)
    canvas.draw_text(0, 0, text)
    return render_canvas(canvas)


@lru_cache(8192)
def _render_glyph(character: str, foreground: Colour, background: Colour) -> Pixels:
    return mix_colours(background, foreground, _compute_coverage(character))


@lru_cache(1024)
def _compute_coverage(character: str) -> NDArray[np.float64]:
    """Return the opacity by [y, x], in few levels so that a frame needs few colours."""
    image = Image.new("L", (max(cell_len(character), 1) * CELL_WIDTH, CELL_HEIGHT))
    is_rule = "\u2500" <= character <= "\u259f"  # drawn larger, so that adjacent ones join
    font = _load_font("DejaVuSansMono", FONT_SIZE + is_rule)
    if font.getmask(character).histogram() == font.getmask("\U0010ffff").histogram():
        font = _load_font("DejaVuSans", FONT_SIZE - 2)  # it has more symbols
    ImageDraw.Draw(image).text((image.width / 2, CELL_HEIGHT - 3), character, 255, font, "ms")
    return np.rint(np.asarray(image) / 51) / 5


@cache
def _load_font(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(files("matplotlib") / "mpl-data/fonts/ttf" / f"{name}.ttf"), size)


def _paste_pixels(target: Pixels, source: Pixels, left: int, top: int) -> None:
    region = target[top : top + source.shape[0], left : left + source.shape[1]]
    region[:] = source[: region.shape[0], : region.shape[1]]
