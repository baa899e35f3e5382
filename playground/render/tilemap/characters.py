"""A tile map in characters, which conveys everything without colour."""

from itertools import product

import numpy as np

from playground.render.canvas import Canvas
from playground.render.colours import AGENT, BAD, GREY, WHITE, get_contrasting_colour
from playground.render.grounds import TileArt
from playground.render.scene import View
from playground.render.tilemap.board import Board, Box, Cell, Frame
from playground.render.tilemap.labels import ACTOR_GLYPH, draw_state_labels

# Cell sizes, largest first. They include the grid lines, if any.
_CELL_SIZES = [(13, 5), (10, 4), (8, 3), (7, 3), (7, 2), (5, 2), (4, 2)]
_CELL_SIZES += [(6, 1), (5, 1), (3, 1), (2, 1), (1, 1)]
_FILL_GLYPHS = "█≈▒░"  # these depict a surface, and so fill their cell
_FOG_ART = TileArt("flat", 0, glyph="░", foreground=GREY)


def get_text_size(board: Board) -> tuple[int, int]:
    """Return the columns and rows that a printout of the whole map needs."""
    height, width = board.tile_indices.shape
    if board.overlay is not None and board.overlay.shows_action_values:
        return 13 * width + 1, 4 * height + 1
    if width <= 11 and height <= 11:
        return (7 * width, 2 * height) if board.has_walls else (7 * width + 1, 3 * height + 1)
    return (6 if board.overlay else 2) * width, height


def compute_frame(board: Board, view: View) -> Frame:
    map_height, map_width = board.tile_indices.shape
    sizes = _CELL_SIZES
    if not view.is_zoomed_out and not board.shows_overlay:
        sizes = [cell for cell in sizes[:-1] if cell not in ((6, 1), (5, 1))]
    elif not view.is_zoomed_out and board.overlay is not None:
        sizes = sizes[:2] if board.overlay.shows_action_values else [c for c in sizes if c[0] >= 5]
    for width, height in sizes:
        margin = int(_has_grid_lines(board, height))
        if width * map_width + margin <= view.columns and height * map_height + margin <= view.rows:
            break
    return Frame.from_view(board, view, width, height, margin)


def draw_board(board: Board, frame: Frame, view: View) -> Canvas:
    canvas = Canvas(view.columns, view.rows)
    has_grid_lines = _has_grid_lines(board, frame.cell_height)
    if has_grid_lines:
        _draw_grid_lines(canvas, frame)
    width, height = frame.cell_width - has_grid_lines, int(frame.cell_height) - has_grid_lines
    tile_indices = board.get_tile_window(frame.rows, frame.columns).ravel().tolist()
    piece_arts = {piece.cell: piece.art for piece in board.pieces}
    for cell, tile_index in zip(product(frame.rows, frame.columns), tile_indices, strict=True):
        art = piece_arts.get(cell) or board.arts[tile_index]
        if art.glyph == " " and board.is_hidden(cell):
            art = _FOG_ART
        if board.has_actor_at(cell) and art.glyph not in _FILL_GLYPHS:
            art = art._replace(name="", glyph=" ", label="", symbols=())
        box = *frame.get_cell_origin(cell), width, height
        _draw_cell(canvas, board, cell, art, box)
        if view.uses_pixels:
            _colour_cell(canvas, board, cell, box)
    for cell, mark in board.marks.items():
        if frame.contains_cell(cell):
            left, top = frame.get_cell_origin(cell)
            is_actor = board.has_actor_at(cell)
            column = left + (width - 1) * bool(mark.text and (is_actor or board.shows_overlay))
            canvas.draw_text(column, top, mark.text or "[", mark.colour)
            if not mark.text and width > 2:
                canvas.draw_text(left + width - 1, top, "]", mark.colour)
    if board.actor is not None and frame.contains_cell(board.actor.cell):
        left, top = frame.get_cell_origin(board.actor.cell)
        if board.get_overlay_state(board.actor.cell) is None:
            text, colour = "(@)" if width >= 3 else "@", AGENT
            if board.actor.cell in piece_arts:  # caught
                text, colour = "{@}" if width >= 3 else "✗", BAD
            canvas.draw_centred_text(left + width / 2 - 0.25, top + (height - 1) // 2, text, colour)
        else:
            canvas.draw_text(left, top, ACTOR_GLYPH, WHITE if view.uses_pixels else AGENT)
    return canvas


def _has_grid_lines(board: Board, cell_height: float) -> bool:
    """Grid lines separate the cells of an open map. A map with walls is clearer without them."""
    return cell_height > 1 and not board.has_walls


def _draw_cell(canvas: Canvas, board: Board, cell: Cell, art: TileArt, box: Box) -> None:
    left, top, width, height = box
    state = board.get_overlay_state(cell) if width >= 4 else None
    if state is not None:
        has_actor = board.has_actor_at(cell)
        draw_state_labels(canvas, board, state, box, has_actor=has_actor)
        if art.glyph not in f" {_FILL_GLYPHS}{board.format_arrows(state)}" and width >= 6:
            text = art.select_corner_text(width)
            canvas.draw_text(left + (cell in board.marks), top, text, art.foreground)
    elif art.glyph in _FILL_GLYPHS:
        for row in range(top, top + height):
            canvas.draw_text(left, row, art.glyph * width, art.foreground)
        if height > 1 and art.label and len(art.label) <= width:
            canvas.draw_centred_text(left + width / 2, top + height - 1, art.label, art.foreground)
    elif art.glyph.strip() or board.has_walls or width <= 3:
        text = art.select_text(width).strip() or "·"
        has_label = height > 1 and 0 < len(art.label) <= width
        is_repeated = bool(art.symbols) and art.label in text
        lines = [text, art.label] if has_label and not is_repeated else [text]
        for row, line in enumerate(lines, top + (height - len(lines)) // 2):
            foreground = GREY if line == "·" else art.foreground
            canvas.draw_centred_text(left + width / 2 - 0.25, row, line, foreground)


def _colour_cell(canvas: Canvas, board: Board, cell: Cell, box: Box) -> None:
    """Give the cell its heat colour, or the actor's colour if the actor is on it."""
    left, top, width, height = box
    overlay, state = board.overlay, board.get_overlay_state(cell)
    if overlay is not None and state is not None:
        is_actor = board.has_actor_at(cell)
        value = 0.0 if overlay.values is None else overlay.values[state]
        background = AGENT if is_actor else int(overlay.compute_heat_colours(value))
        area = np.s_[top : top + height, left : left + width]
        canvas.background[area] = background
        canvas.foreground[area] = get_contrasting_colour(background)


def _draw_grid_lines(canvas: Canvas, frame: Frame) -> None:
    def format_line(characters: str) -> str:
        left, fill, middle, right = list(characters)
        return left + middle.join([fill * (frame.cell_width - 1)] * len(frame.columns)) + right

    height = int(frame.cell_height)
    lines = [*[format_line("│ ││")] * (height - 1), format_line("├─┼┤")] * len(frame.rows)
    lines = [format_line("┌─┬┐"), *lines[:-1], format_line("└─┴┘")]
    for row, text in enumerate(lines, frame.top - 1):
        canvas.draw_text(frame.left - 1, row, text, GREY)
