"""A rectangle of coloured character cells, into which every scene is drawn."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from rich.cells import cell_len
lazy from numpy.typing import NDArray

from playground.render.colours import DEFAULT, Colour
from playground.text import to_single_line

type Pixels = NDArray[np.int32]
"""Colours indexed by [y, x]. A character cell holds two pixels, one above the other."""

_CONTINUATION = 0  # the code of the second cell of a wide character


class Canvas:
    def __init__(self, columns: int, rows: int) -> None:
        self.columns, self.rows = columns, rows
        self.characters = np.full((rows, columns), ord(" "), np.uint32)
        self.foreground = np.full((rows, columns), DEFAULT, np.int32)
        self.background = np.full((rows, columns), DEFAULT, np.int32)

    def draw_pixels(self, column: int, row: int, pixels: Pixels) -> None:
        """Draw pixels as half blocks. DEFAULT pixels show the terminal's background."""
        pixels = pixels[2 * max(-row, 0) :, max(-column, 0) :]
        column, row = max(column, 0), max(row, 0)
        if len(pixels) % 2:
            pixels = np.vstack([pixels, np.full_like(pixels[:1], DEFAULT)])
        pixels = pixels[: 2 * max(self.rows - row, 0), : max(self.columns - column, 0)]
        upper, lower = pixels[0::2], pixels[1::2]
        area = np.s_[row : row + upper.shape[0], column : column + upper.shape[1]]
        is_uniform, is_lower_only = upper == lower, upper == DEFAULT
        half_blocks = np.where(is_lower_only, ord("▄"), ord("▀"))
        self.characters[area] = np.where(is_uniform, ord(" "), half_blocks)
        self.foreground[area] = np.where(is_uniform, DEFAULT, np.where(is_lower_only, lower, upper))
        self.background[area] = np.where(is_lower_only, DEFAULT, lower)

    def draw_text(
        self,
        column: int,
        row: int,
        text: str,
        foreground: Colour = DEFAULT,
        background: Colour | None = None,
    ) -> None:
        """Draw one line, clipped at the edges. If `background` is None, it is not changed."""
        if not 0 <= row < self.rows:
            return
        codes = _to_cell_codes(text)
        left, right = max(column, 0), min(column + len(codes), self.columns)
        if left >= right:
            return
        self.characters[row, left:right] = codes[left - column : right - column]
        self.foreground[row, left:right] = foreground
        if background is not None:
            self.background[row, left:right] = background

    def draw_centred_text(
        self,
        centre: float,
        row: int,
        text: str,
        foreground: Colour = DEFAULT,
        background: Colour | None = None,
    ) -> None:
        self.draw_text(int(centre - cell_len(text) / 2 + 0.5), row, text, foreground, background)

    def draw_polyline(self, points: Sequence[tuple[int, int]], colour: Colour = DEFAULT) -> None:
        """Connect `points`, which has one (column, row) in each column."""
        for (_, start_row), (column, end_row) in pairwise([*points[:1], *points]):
            top, bottom = sorted((start_row, end_row))
            corners = "╭╯" if end_row < start_row else "╮╰"
            glyphs = corners[0] + "│" * (bottom - top - 1) + corners[1] if top != bottom else "─"
            for row, glyph in enumerate(glyphs, top):
                self.draw_text(column, row, glyph, colour)

    def iterate_runs(self, row: int) -> Iterator[tuple[str, Colour, Colour]]:
        """Yield (text, foreground, background) for each run of equal colours in `row`."""
        foreground, background = self.foreground[row], self.background[row]
        is_change = (foreground[1:] != foreground[:-1]) | (background[1:] != background[:-1])
        edges = [0, *(np.flatnonzero(is_change) + 1).tolist(), self.columns] if self.columns else []
        text = self._decode_row(row)
        foregrounds, backgrounds = foreground.tolist(), background.tolist()
        for left, right in pairwise(edges):
            run = text[left:right].replace(chr(_CONTINUATION), "")
            yield run, foregrounds[left], backgrounds[left]

    def get_row_fingerprint(self, row: int) -> bytes:
        """Return bytes that are equal for rows with equal characters and colours."""
        colours = self.foreground[row].tobytes() + self.background[row].tobytes()
        return self.characters[row].tobytes() + colours

    def to_plain_text(self) -> str:
        """Return the characters, without the blank margins above, below and to the right."""
        lines = (self._decode_row(row).replace(chr(_CONTINUATION), "") for row in range(self.rows))
        return "\n".join(map(str.rstrip, lines)).strip("\n")

    def _decode_row(self, row: int) -> str:
        return self.characters[row].astype("<u4").tobytes().decode("utf-32-le")


@lru_cache(4096)
def _to_cell_codes(text: str) -> list[int]:
    """Return one code for each cell. Users' text may have control codes and wide characters."""
    if text.isascii() and text.isprintable():
        return list(text.encode())
    codes = []
    for character in text:
        printable = to_single_line(character) or " "
        codes += [ord(printable), _CONTINUATION][: cell_len(printable)]
    return codes
