"""A tile map as half-block pixel art."""

from math import ceil

import numpy as np

from playground.mdp.arrays import Bools, Ints
from playground.render.canvas import Canvas, Pixels
from playground.render.colours import AGENT, BAD, BLACK, WHITE, get_contrasting_colour, mix_colours
from playground.render.grounds import render_tile
from playground.render.scene import View
from playground.render.sprites import blit_sprite, render_sprite
from playground.render.tilemap.actor import draw_actor
from playground.render.tilemap.board import Actor, Board, Frame
from playground.render.tilemap.labels import draw_state_labels
from playground.render.tilemap.pieces import draw_pieces

MAX_TILE_SIZE = 26
CORNER_SPRITE_SIZE = 12  # a smaller tile with values shows its glyph, and not its sprite
FOG_COLOUR, FOG_OPACITY = 0x161A24, 0.6


def compute_frame(board: Board, view: View) -> Frame:
    """Tiles fill the view, shrink until they would be hard to read, and then scroll."""
    height, width = board.tile_indices.shape
    size = min(view.columns // width, 2 * view.rows // height, MAX_TILE_SIZE)
    if board.focus is None and board.has_wall_border:
        # Most of the border may be cropped, to enlarge the cells inside it.
        inner_size = min((view.columns - 4) // (width - 2), (2 * view.rows - 6) // (height - 2))
        size = max(size, min(inner_size, MAX_TILE_SIZE))
    min_size = 1 if view.is_zoomed_out else 3
    if board.overlay and board.shows_overlay and not view.is_zoomed_out:
        size -= size % 2  # values need whole rows of characters
        min_size = 10 if board.overlay.shows_action_values else 4
    if size < min_size:
        size = 1 if view.is_zoomed_out else max(min_size, 6 if view.rows >= 30 else 4)
        return Frame.from_view(board, view, size, size / 2)
    left, top = (view.columns - width * size) // 2, (2 * view.rows - height * size) // 4
    return Frame(range(height), range(width), size, size / 2, left, top)


def draw_board(board: Board, frame: Frame, view: View) -> Canvas:
    canvas = Canvas(view.columns, view.rows)
    canvas.draw_pixels(frame.left, frame.top, render_pixels(board, frame, view.phase))
    if frame.cell_width >= 4:
        _draw_tile_labels(canvas, board, frame)
        if board.shows_overlay:
            _draw_values(canvas, board, frame)
    for cell, mark in board.marks.items():
        if mark.text and frame.contains_cell(cell) and frame.cell_width >= 3:
            left, top = frame.get_cell_origin(cell)
            row = top if board.shows_overlay else top + int(frame.cell_height - 0.5) // 2
            text = f" {mark.text} " if frame.cell_width >= 7 else mark.text
            centre, foreground = left + frame.cell_width / 2, get_contrasting_colour(mark.colour)
            if board.get_overlay_state(cell) is not None:  # a corner leaves the values readable
                text, centre = mark.text, left + frame.cell_width - len(mark.text) / 2
            canvas.draw_centred_text(centre, row, text, foreground, mark.colour)
    return canvas


def render_pixels(board: Board, frame: Frame, phase: float) -> Pixels:
    """Return the pixels of the cells in view, by [y, x]."""
    size = frame.cell_width
    tiles = _render_tiles(board, frame)
    if board.shows_overlay:
        _apply_heat_map(tiles, board, frame)
    if board.sight is not None:
        is_hidden = np.array([[board.is_hidden((r, c)) for c in frame.columns] for r in frame.rows])
        tiles[is_hidden] = mix_colours(tiles[is_hidden], FOG_COLOUR, FOG_OPACITY)
    for cell, mark in board.marks.items():
        if frame.contains_cell(cell):
            tile = tiles[frame.get_visible_position(cell)]
            tile[0] = tile[-1] = tile[:, 0] = tile[:, -1] = mark.colour
    pixels: Pixels = tiles.transpose(0, 2, 1, 3).reshape(len(frame.rows) * size, -1)
    if board.actor is not None:
        _draw_actor_or_outline(pixels, board, board.actor, frame, phase)
    draw_pieces(pixels, board, frame, phase)
    return pixels


def _draw_actor_or_outline(
    pixels: Pixels, board: Board, actor: Actor, frame: Frame, phase: float
) -> None:
    size = frame.cell_width
    if board.get_overlay_state(actor.cell) is None or size < 4:
        draw_actor(pixels, actor, frame, phase)
    elif frame.contains_cell(actor.cell):  # the cell's values stay readable
        y, x = np.multiply(frame.get_visible_position(actor.cell), size)
        tile = pixels[y : y + size, x : x + size]
        tile[0] = tile[-1] = tile[:, 0] = tile[:, -1] = AGENT
        if _fits_actor(board, size):
            blit_sprite(tile, render_sprite(actor.sprite, size - 6), 3, 1)
        else:  # `_draw_values` adds the actor's glyph
            tile[:] = AGENT


def _render_tiles(board: Board, frame: Frame) -> Pixels:
    """By [row, column, y, x]."""
    rows, columns = frame.rows, frame.columns
    with_neighbours = range(rows.start - rows.step, rows.stop + rows.step, rows.step)
    window = board.get_tile_window(with_neighbours, columns)
    is_solid = board.solid_mask[window]
    indices = window[1:-1]
    edge = np.where(is_solid[1:-1], ~is_solid[2:], is_solid[:-2]).astype(np.intp)
    row, column = np.array(rows)[:, None], np.array(columns)
    variant = (row + column) % 2 + 2 * ((row * 7 + column * 3 + row * column) % 5 < 2)
    used = np.flatnonzero(np.bincount(indices.ravel()))
    atlas = np.array([render_tile(board.arts[index], frame.cell_width) for index in used.tolist()])
    return atlas[np.searchsorted(used, indices), edge, variant * (rows.step == 1)]


def _compute_heat_map(board: Board, frame: Frame) -> tuple[Ints, Bools, Pixels]:
    """Return, for each cell in view, its state, whether it shows values, and its colour."""
    overlay = board.overlay
    assert overlay is not None
    states = board.get_state_window(frame.rows, frame.columns)
    visible_mask = overlay.visible_mask
    is_visible = (states >= 0) & (True if visible_mask is None else visible_mask[states])
    if overlay.values is None:  # arrows without values keep the ground's colour
        grounds = np.array([art.colour for art in board.arts], np.int32)
        return states, is_visible, grounds[board.get_tile_window(frame.rows, frame.columns)]
    return states, is_visible, overlay.compute_heat_colours(overlay.values[states])


def _apply_heat_map(tiles: Pixels, board: Board, frame: Frame) -> None:
    """Fill the tiles that show values with their heat colour, and move sprites to a corner."""
    overlay, size = board.overlay, frame.cell_width
    assert overlay is not None
    states, is_visible, heat = _compute_heat_map(board, frame)
    chequered = mix_colours(heat, BLACK, 0.04 * (np.indices(states.shape).sum(axis=0) % 2))
    tiles[is_visible] = chequered[is_visible][:, None, None]
    if size < 4:
        return
    indices = board.get_tile_window(frame.rows, frame.columns)
    has_sprite = np.array([bool(art.sprite) and size >= CORNER_SPRITE_SIZE for art in board.arts])
    for y, x in np.argwhere(is_visible & has_sprite[indices]).tolist():
        art = board.arts[int(indices[y, x])]
        blit_sprite(tiles[y, x], render_sprite(str(art.sprite), size // 3, art.tint), 0, 0)
    if overlay.flagged_mask is not None and size > 4:  # at 4, it would colour the value's row
        tiles[is_visible & overlay.flagged_mask[states], -1] = BAD


def _draw_values(canvas: Canvas, board: Board, frame: Frame) -> None:
    states, is_visible, heat = _compute_heat_map(board, frame)
    size, rows = frame.cell_width, int(frame.cell_height)
    indices = board.get_tile_window(frame.rows, frame.columns).tolist()
    arrays = np.argwhere(is_visible), states[is_visible], heat[is_visible]
    for (y, x), state, background in zip(*(array.tolist() for array in arrays), strict=True):
        cell = frame.rows[y], frame.columns[x]
        left, top = frame.get_cell_origin(cell)
        art = board.arts[indices[y][x]]
        has_sprite = art.sprite and size >= CORNER_SPRITE_SIZE
        has_actor = board.has_actor_at(cell)
        is_under_actor = has_actor and _fits_actor(board, size)
        if has_actor and not is_under_actor:
            draw_state_labels(canvas, board, state, (left, top, size, rows), WHITE, has_actor=True)
            continue
        if art.glyph != " " and not has_sprite and art.glyph not in board.format_arrows(state):
            ground = board.marks[cell].colour if cell in board.marks else background
            text = art.select_corner_text(size)
            canvas.draw_text(left, top, text, get_contrasting_colour(ground), ground)
        padding = int(size >= 10)  # separates the values from outlines and from each other
        top, height = (top + rows - 2, 1) if is_under_actor else (top, rows)
        box = left + padding, top, size - 2 * padding, height
        draw_state_labels(canvas, board, state, box, get_contrasting_colour(background))


def _fits_actor(board: Board, size: int) -> bool:
    return size >= 10 and not (board.overlay and board.overlay.shows_action_values)


def _draw_tile_labels(canvas: Canvas, board: Board, frame: Frame) -> None:
    size, indices = frame.cell_width, board.get_tile_window(frame.rows, frame.columns)
    has_label = np.array([0 < len(art.label) <= size for art in board.arts])
    piece_cells = {piece.cell for piece in board.pieces}
    for y, x in np.argwhere(has_label[indices]).tolist():
        cell = frame.rows[y], frame.columns[x]
        is_covered = (board.actor and cell == board.actor.cell) or board.is_hidden(cell)
        is_covered = is_covered or cell in piece_cells
        label = board.arts[int(indices[y, x])].label
        # Labels as wide as their tiles would run together, as along a cliff.
        would_merge = len(label) == size and x % 2 and indices[y, x - 1] == indices[y, x]
        if not (is_covered or would_merge) and board.get_overlay_state(cell) is None:
            centre = frame.left + (x + 0.5) * size
            bottom = frame.top + ceil((y + 1) * frame.cell_height - 0.5) - 1
            canvas.draw_centred_text(centre, bottom, label, WHITE, BLACK)
