"""The sprites in sprites.txt.

Each block there is a name, then the sprite's drawings at several sizes, side by side. A letter
is a colour of the palette below, and a dot is transparent.
"""

import re
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from playground.render.canvas import Pixels
from playground.render.colours import BLACK, DEFAULT, WHITE, Colour, magnify_pixels, mix_colours

PALETTE = {
    ".": DEFAULT, "k": 0x1B1F2E, "w": 0xFFFFFF, "l": 0xD3D7E0, "g": 0x9AA1B2, "G": 0x5D6780,
    "r": 0xE5484D, "R": 0xB02E3C, "p": 0xF59DB1, "s": 0xFFCFA3, "b": 0x5A7BE0, "B": 0x2B3A86,
    "c": 0x52D6FF, "y": 0xFFCB2E, "Y": 0xE0931A, "h": 0xFFE591, "n": 0x9C5B2E, "N": 0x62361C,
    "o": 0xF08C2E, "e": 0xB8F55A,
}  # fmt: skip


@cache
def load_drawings() -> dict[str, list[list[str]]]:
    """Return each sprite's drawings as rows of letters, smallest first."""
    drawings = {}
    for block in Path(__file__).with_suffix(".txt").read_text("ascii").strip().split("\n\n"):
        name, *lines = block.splitlines()
        spans = [slice(*word.span()) for word in re.finditer(r"\S+", lines[0])]
        drawings[name] = [[line[span] for line in lines if line[span].strip()] for span in spans]
    return drawings


@lru_cache(512)
def render_sprite(name: str, size: int, tint: Colour = 0xFFCB2E) -> Pixels:
    """Centre the largest drawing that fits in a square of side `size`. t, T and u take `tint`."""
    dark_tint, light_tint = mix_colours(tint, [BLACK, WHITE], [0.35, 0.45]).tolist()
    colours = PALETTE | {"t": tint, "T": dark_tint, "u": light_tint}
    candidates = [rows for rows in load_drawings()[name] if max(len(rows), len(rows[0])) <= size]
    rows = candidates[-1] if candidates else load_drawings()[name][0]
    sprite = np.array([[colours[letter] for letter in row] for row in rows], np.int32)
    if not candidates:
        opaque_colours = sprite[sprite != DEFAULT].tolist()
        return np.full((size, size), max(opaque_colours, key=opaque_colours.count), np.int32)
    scale = size // max(*sprite.shape, 12)
    if scale > 1:
        sprite = magnify_pixels(sprite, scale)
    square = np.full((size, size), DEFAULT, np.int32)
    blit_sprite(square, sprite, (size - sprite.shape[1]) // 2, (size - sprite.shape[0] + 1) // 2)
    return square


def blit_sprite(target: Pixels, sprite: Pixels, x: int, y: int) -> None:
    """Copy the opaque pixels of `sprite` to `target` at (`x`, `y`), clipped at the edges."""
    sprite = sprite[max(-y, 0) :, max(-x, 0) :]
    region = target[max(y, 0) :, max(x, 0) :][: sprite.shape[0], : sprite.shape[1]]
    sprite = sprite[: region.shape[0], : region.shape[1]]
    np.copyto(region, sprite, where=sprite != DEFAULT)
