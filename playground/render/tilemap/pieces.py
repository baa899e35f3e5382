"""The moving sprites other than the agent, such as boxes and enemies, in pixels."""

from playground.render.canvas import Pixels
from playground.render.colours import BAD
from playground.render.decals import Decal, render_decal
from playground.render.directions import HEADINGS
from playground.render.sprites import render_sprite
from playground.render.tilemap.actor import blit_at, get_pixel_origin, interpolate_path
from playground.render.tilemap.board import Board, Frame, Piece

REPLY_DELAY = 0.25  # of the animation, before a piece that is not pushed starts to move


def draw_pieces(pixels: Pixels, board: Board, frame: Frame, phase: float) -> None:
    size = frame.cell_width
    travel = 1.0 if board.actor is None else board.actor.get_travel_fraction(phase)
    for piece in board.pieces:
        if not frame.contains_cell(piece.cell):
            continue
        path = (piece.previous_cell or piece.cell, piece.cell)
        delay = 0 if piece.is_pushed else REPLY_DELAY
        position = interpolate_path(path, frame, max(travel - delay, 0) / (1 - delay))
        for decal in piece.art.decals:
            blit_at(pixels, render_decal(decal, size), position)
        if piece.art.sprite is not None:
            sprite = render_sprite(piece.art.sprite, size, piece.art.tint)
            blit_at(pixels, sprite[:, :: -1 if _faces_left(piece, board) else 1], position)
        if piece.heading and size >= 4 and travel >= 1:
            down, right = HEADINGS[piece.heading]
            origin = get_pixel_origin(piece.cell, frame) + complex(right, down) * size
            pointer = render_decal(Decal("pointer", BAD, piece.heading), size)
            blit_at(pixels, pointer, origin)


def _faces_left(piece: Piece, board: Board) -> bool:
    """A piece faces along its heading or, if it has none, towards the actor."""
    if piece.heading or board.actor is None:
        return piece.heading == "left"
    return board.actor.cell[1] < piece.cell[1]
