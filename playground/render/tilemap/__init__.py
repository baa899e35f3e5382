"""A map of square tiles with an agent on it, in pixels or in characters."""

from playground.render.tilemap.board import Actor, Board, Cell, Mark, Piece
from playground.render.tilemap.scene import TileScene

__all__ = ["Actor", "Board", "Cell", "Mark", "Piece", "TileScene"]
