"""A grid of coloured cells of any size, in bounded time and file size."""

from math import ceil

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.image import AxesImage
from matplotlib.transforms import Affine2D

from playground import limits
from playground.render.canvas import Pixels
from playground.render.colours import DEFAULT, to_image
from playground.render.export.painter import Painter
from playground.render.export.shapes import trace_mask

type Bounds = tuple[float, float, float, float]  # left, top, width and height

MAX_COLOUR_COUNT = 256  # beyond which colours are rounded, since each costs a pass over the cells


class _BitmapOnlyImage(AxesImage):
    """Shows every cell in a bitmap. A vector file omits it, and shows the cells beneath."""

    def draw(self, renderer: RendererBase) -> None:
        if isinstance(renderer, RendererAgg):
            super().draw(renderer)


def draw_colour_field(painter: Painter, colours: Pixels, bounds: Bounds) -> None:
    """Fill `bounds` with `colours`, which is [row, column]. DEFAULT cells are left blank.

    In a vector file, a side of more than `limits.VECTOR_MAP_SIDE` cells is sampled.
    """
    left, top, width, height = bounds
    stride_y, stride_x = (ceil(side / limits.VECTOR_MAP_SIDE) for side in colours.shape)
    # An even stride would sample only the walls of a maze, or only its corridors.
    sample = colours[:: stride_y | 1, :: stride_x | 1]
    if len(np.unique(sample)) > MAX_COLOUR_COUNT:
        sample = np.where(sample == DEFAULT, DEFAULT, sample & 0xE0E0E0 | 0x101010)
    palette = np.unique(sample[sample != DEFAULT]).tolist()
    row_count, column_count = sample.shape
    transform = Affine2D().scale(width / column_count, height / row_count).translate(left, top)
    paths = [trace_mask(sample == colour).transformed(transform) for colour in palette]
    # A hairline edge covers the seams that antialiasing leaves between the cells.
    painter.draw_paths(paths, palette, palette, 0.25, joinstyle="miter")
    if sample.shape != colours.shape:
        extent = left, left + width, top + height, top
        image = _BitmapOnlyImage(painter.axes, extent=extent, origin="upper", zorder=1)
        image.set_data(to_image(colours, 1))
        painter.axes.add_artist(image)
