"""Encodes frames as a GIF. It keeps only the previous frame in memory."""

from collections.abc import Iterable

import numpy as np
from PIL import GifImagePlugin, Image

from playground.render.canvas import Pixels
from playground.render.colours import split_channels

_KEEP_PREVIOUS_FRAME = 1  # a disposal method
_MAX_COLOUR_COUNT = 255  # of a frame; one more index is transparent


def encode_gif(frames: Iterable[tuple[Pixels, int]]) -> bytes:
    """Return a looping GIF of (pixels, duration in milliseconds). All frames have one size.

    A frame stores only the pixels that differ from the previous frame, with its own palette.
    """
    chunks: list[bytes] = []
    previous: Pixels | None = None
    for pixels, duration in frames:
        if previous is None:
            previous = ~pixels
            screen = Image.new("P", pixels.shape[::-1])
            chunks += GifImagePlugin.getheader(screen, info={"loop": 0})[0]
        chunks += _encode_frame(pixels, pixels != previous, duration)
        previous = pixels
    return b"".join([*chunks, b";"])


def _encode_frame(pixels: Pixels, is_changed: np.ndarray, duration: int) -> list[bytes]:
    is_changed[0, 0] |= not is_changed.any()  # a frame cannot be empty
    rows, columns = np.flatnonzero(is_changed.any(axis=1)), np.flatnonzero(is_changed.any(axis=0))
    area = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    is_changed = is_changed[area]
    colours = pixels[area][is_changed]
    distinct_colours = np.unique(colours)
    palette, palette_indices = _build_palette(distinct_colours)
    transparent_index = len(palette) // 3
    indices = np.full(is_changed.shape, transparent_index, np.uint8)
    indices[is_changed] = palette_indices[np.searchsorted(distinct_colours, colours)]
    image = Image.fromarray(indices)
    image.putpalette([*palette, 0, 0, 0])
    return GifImagePlugin.getdata(
        image,
        (int(columns[0]), int(rows[0])),
        duration=duration,
        transparency=transparent_index,
        disposal=_KEEP_PREVIOUS_FRAME,
        include_color_table=True,
    )


def _build_palette(colours: Pixels) -> tuple[list[int], np.ndarray]:
    """Return the flat RGB palette, and the index in it of each of the distinct `colours`."""
    channels = split_channels(colours).astype(np.uint8)
    if len(colours) <= _MAX_COLOUR_COUNT:
        return channels.ravel().tolist(), np.arange(len(colours))
    image = Image.fromarray(channels[None]).quantize(_MAX_COLOUR_COUNT, Image.Quantize.MAXCOVERAGE)
    return (image.getpalette() or [])[: 3 * _MAX_COLOUR_COUNT], np.asarray(image)[0]
