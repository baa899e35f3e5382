"""Colours are integers, 0xRRGGBB, so that a bitmap is one array."""

lazy import numpy as np
lazy from numpy.typing import ArrayLike, NDArray

type Colour = int
type Image = NDArray[np.uint8]  # [y, x, RGB]

DEFAULT = -1  # the terminal's default colour; in a sprite, a transparent pixel
BLACK = 0x10141C
WHITE = 0xF8FAFC
GREY = 0x8691A3
# These four are legible on dark and light backgrounds, and mean the same on every screen.
GOOD = 0x2FA866
BAD = 0xE5534B
STOCHASTIC = 0xCC8A14
AGENT = 0x3B8EEA


def split_channels(colours: ArrayLike) -> NDArray[np.int64]:
    """Return red, green and blue along a new last axis."""
    return (np.asarray(colours)[..., None] >> np.array([16, 8, 0])) & 0xFF


def join_channels(channels: ArrayLike) -> NDArray[np.int32]:
    """Invert `split_channels`."""
    red, green, blue = np.moveaxis(np.asarray(channels).astype(np.int32), -1, 0)
    return red << 16 | green << 8 | blue


def to_hex(colour: Colour) -> str:
    return f"#{colour:06x}"


def magnify_pixels[T: np.generic](pixels: NDArray[T], factor: int) -> NDArray[T]:
    """Replace each pixel with a square of side `factor`."""
    return pixels.repeat(factor, axis=1).repeat(factor, axis=0)


def to_image(pixels: ArrayLike, scale: int) -> Image:
    """Return an RGB image in which each pixel is a square of side `scale`."""
    return magnify_pixels(split_channels(pixels).astype(np.uint8), scale)


def mix_colours(colours: ArrayLike, target: ArrayLike, weight: ArrayLike) -> NDArray[np.int32]:
    """Interpolate linearly from `colours`, at weight 0, to `target`, at weight 1."""
    weights = np.asarray(weight)[..., None]
    channels = split_channels(colours) * (1 - weights) + split_channels(target) * weights
    rounded = (channels + 0.5).astype(np.int32)
    return rounded[..., 0] << 16 | rounded[..., 1] << 8 | rounded[..., 2]


def adjust_brightness(colour: Colour, amount: float) -> Colour:
    """Mix `colour` with white or, if `amount` is negative, with black."""
    return int(mix_colours(colour, WHITE if amount > 0 else BLACK, abs(amount)))


def get_contrasting_colour(background: Colour) -> Colour:
    red, green, blue = background >> 16, background >> 8 & 0xFF, background & 0xFF
    return BLACK if 0.3 * red + 0.59 * green + 0.11 * blue > 135 else WHITE
