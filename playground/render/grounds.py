"""Tile textures at any size: ice, water, floors, walls and doors."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from playground.render.canvas import Pixels
from playground.render.colours import BLACK, DEFAULT, Colour, adjust_brightness, mix_colours
from playground.render.decals import Decal, render_decal
from playground.render.sprites import blit_sprite, render_sprite

DEEP_ICE = 0x3F86C9
VARIANT_COUNT = 4  # adjacent tiles differ slightly, which hides the repetition


class TileArt(NamedTuple):
    """The appearance of one kind of tile, in pixels and in characters."""

    ground: str  # a key of GROUND_RENDERERS
    colour: Colour  # of the ground
    sprite: str | None = None
    tint: Colour = 0xFFCB2E  # of the sprite, or of a pond's water
    glyph: str = " "  # in character mode
    name: str = ""
    label: str = ""  # such as its reward; drawn if it fits
    foreground: Colour = DEFAULT  # of its characters
    decals: tuple[Decal, ...] = ()  # between the ground and the sprite
    symbols: tuple[str, ...] = ()  # longest first; the first that fits replaces `name` and `glyph`
    corner_text: str = ""  # replaces `glyph` beside an overlay's values, if it fits

    @property
    def is_solid(self) -> bool:
        return self.ground in ("bricks", "rock")

    def select_text(self, width: int) -> str:
        """Return the most explicit text that fits in `width` characters."""
        texts = self.symbols or (self.name,)
        return next((text for text in texts if 0 < cell_len(text) <= width), self.glyph)

    def select_corner_text(self, width: int) -> str:
        """Return the text that identifies the tile beside an overlay's values."""
        return self.corner_text if 0 < cell_len(self.corner_text) <= width // 3 else self.glyph


def _render_flat(art: TileArt, size: int, variant: int) -> Pixels:
    return np.full((size, size), adjust_brightness(art.colour, 0.035 * (variant % 2)), np.int32)


def _render_ice(art: TileArt, size: int, variant: int) -> Pixels:
    tile = np.full((size, size), adjust_brightness(art.colour, 0.2 * (variant % 2)), np.int32)
    if size < 7:
        return tile
    tile[-1, :] = tile[:, -1] = int(mix_colours(art.colour, DEEP_ICE, 0.18))
    offsets, margin = np.arange(size // 4 + 1), size // 6
    if variant < 2:  # a highlight
        y = margin + offsets[::-1] + variant
        tile[y, margin + offsets] = adjust_brightness(art.colour, 0.75)
    elif size >= 8:  # a crack with one branch
        x = np.arange(size * 3 // 5)
        y, fork = size // 3 + x // 2 - (x % 4 == 3), len(x) // 2
        crack_colour = int(mix_colours(art.colour, DEEP_ICE, 0.3))
        tile[y, x + margin] = crack_colour
        tile[y[fork] - offsets[1:], margin + fork + offsets[:-1] // 2] = crack_colour
        tile[:-1, :-1] = tile[:-1, :-1][:: 1 if variant == 2 else -1]
    return tile


def _render_pond(art: TileArt, size: int, variant: int) -> Pixels:
    """Return a hole in ice or a puddle on a floor. Its far bank shows the ground's thickness."""
    if size < 6:
        return np.full((size, size), art.tint, np.int32)
    render_ground = _render_ice if art.ground == "hole" else _render_flat
    y, x = (np.indices((size, size)) - (size - 2) / 2) / ((size - 1) / 2)
    radius = 1 if size < 14 else 0.9 + 0.04 * np.sin(3 * np.arctan2(y, x) + 2 * variant)
    is_water = (np.abs(x) ** 2.8 + np.abs(y) ** 2.8) ** (1 / 2.8) < radius
    is_bank = is_water & ~np.roll(is_water, max(size // 9, 1), axis=0)
    tile = np.where(is_water, art.tint, render_ground(art, size, variant % 2)).astype(np.int32)
    tile[is_bank] = int(mix_colours(art.colour, art.tint, 0.45))
    for ripple_y, ripple_x in ((0.45, 0.25 + 0.1 * (variant % 2)), (0.68, 0.48))[: size // 6]:
        left = int(ripple_x * size)
        tile[int(ripple_y * size), left : left + size // 4] = adjust_brightness(art.tint, 0.25)
    return tile


def _render_bricks(art: TileArt, size: int, variant: int) -> Pixels:
    tile = np.full((size, size), art.colour, np.int32)
    if size >= 6:
        height = size // 2 if size < 12 else size // 3  # of a brick
        y, x = np.indices((size, size))
        is_joint = (x + y // height % 2 * (size // 2)) % size == size // 4
        tile[is_joint | (y % height == height - 1)] = adjust_brightness(art.colour, -0.13)
    return tile


def _render_rock(art: TileArt, size: int, variant: int) -> Pixels:
    tile = np.full((size, size), art.colour, np.int32)
    if size >= 6:
        y, x = size // 4 + variant // 2 * (size // 4), size // 6 + variant % 2 * (size // 3)
        tile[y, x : x + size // 3] = adjust_brightness(art.colour, 0.5)
        tile[y + 1, x + 1 : x + 1 + size // 3] = adjust_brightness(art.colour, -0.15)
    return tile


def _render_door(art: TileArt, size: int, variant: int) -> Pixels:
    tile = np.full((size, size), 0x7A4A26, np.int32)
    tile[:, 1 :: max(size // 3, 2)] = 0x62361C
    tile[0] = tile[:, 0] = tile[:, -1] = adjust_brightness(art.tint, -0.15)
    centre, radius = size // 2, size // 6  # of the lock
    tile[centre - radius : centre + radius + 1, centre - radius : centre + radius + 1] = art.tint
    tile[centre : centre + radius, centre] = BLACK
    return tile


GROUND_RENDERERS: dict[str, Callable[[TileArt, int, int], Pixels]] = {
    "flat": _render_flat,
    "ice": _render_ice,
    "hole": _render_pond,
    "puddle": _render_pond,
    "bricks": _render_bricks,
    "rock": _render_rock,
    "door": _render_door,
}


@lru_cache(256)
def render_tile(art: TileArt, size: int) -> Pixels:
    """Return [is_edge, variant, y, x]. At an edge, a wall shows its face and a floor its shadow."""
    render_ground = GROUND_RENDERERS[art.ground]
    tiles = np.array([[render_ground(art, size, variant) for variant in range(VARIANT_COUNT)]] * 2)
    for decal in art.decals:
        pixels = render_decal(decal, size)
        np.copyto(tiles, pixels, where=pixels != DEFAULT)
    if size >= 3 and art.is_solid:
        face = tiles[1, :, -max(size // 3, 1) :]
        face[:] = mix_colours(face, BLACK, 0.38)
    elif size >= 5:
        shadow = tiles[1, :, : max(size // 6, 1)]
        shadow[:] = mix_colours(shadow, BLACK, 0.25)
    if art.sprite is not None:
        margin = int(size >= 8)
        sprite = render_sprite(art.sprite, size - 2 * margin, art.tint)
        for tile in tiles.reshape(-1, size, size):
            blit_sprite(tile, sprite, margin, margin)
    return tiles
