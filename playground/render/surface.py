"""An overlay on a state space of two real components, as a heat map and a map of the actions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Bools, Ints
from playground.render import colours
from playground.render.canvas import Canvas
from playground.render.overlay import Overlay, format_to_width
from playground.sequences import clamp_index

LABEL_WIDTH = 5
MIN_MAP_WIDTH = 28  # for each of two maps side by side
SHADES = ".:-=+*#%@"  # by increasing magnitude
UNKNOWN = 0x1B2130
ACTION_COLOURS = (0x2F6FBF, 0x39466B, 0xB8741A)


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    bin_count: int


@dataclass
class Surface:
    overlay: Overlay  # indexed by x bin * `y_axis.bin_count` + y bin
    x_axis: Axis
    y_axis: Axis
    point: tuple[float, float]  # the current state, as fractions of the axes
    action_glyphs: str

    def draw_maps(
        self, canvas: Canvas, left: int, top: int, columns: int, rows: int, uses_pixels: bool
    ) -> None:
        """Draw the values and, if there is room or there are none, the most preferred actions."""
        overlay, width, height = self.overlay, columns - LABEL_WIDTH - 1, rows - 1
        if width < 2 or height < 2:
            return
        painters = [self._draw_values] * (overlay.values is not None)
        if overlay.best_action_mask is not None:
            if overlay.shows_action_values:
                painters = [self._draw_actions]
            elif not painters or width > 2 * MIN_MAP_WIDTH:
                painters.append(self._draw_actions)
        width = (width + 1) // max(len(painters), 1) - 1
        for index, draw_map in enumerate(painters):
            map_left = left + LABEL_WIDTH + index * (width + 1)
            draw_map(canvas, map_left, top, width, height, uses_pixels)
            column = clamp_index(int(self.point[0] * width), width)
            row = clamp_index(int((1 - self.point[1]) * height), height)
            marker = (colours.BLACK, colours.WHITE) if uses_pixels else (colours.AGENT, None)
            canvas.draw_text(map_left + column, top + row, "●" if uses_pixels else "O", *marker)
            self._draw_x_labels(canvas, map_left, top + height, width)
        name, low, high, _ = self.y_axis
        labels = format_to_width(high, 4), f"{name[:3]}.", format_to_width(low, 4)
        for row, label in zip((0, height // 2, height - 1), labels, strict=True):
            canvas.draw_text(left, top + row, label.rjust(LABEL_WIDTH - 1), colours.GREY)

    def _draw_x_labels(self, canvas: Canvas, left: int, row: int, width: int) -> None:
        name, low, high, _ = self.x_axis
        first, last = f"{low:g}", f"{high:g}"
        gap = max(width - len(first) - len(last), 0)
        middle = (name if gap > len(name) + 1 else f"{name[:3]}.").center(gap)
        canvas.draw_text(left, row, f"{first}{middle}{last}"[:width], colours.GREY)

    def _draw_values(
        self, canvas: Canvas, left: int, top: int, width: int, height: int, uses_pixels: bool
    ) -> None:
        assert self.overlay.values is not None
        indices, visible_mask = self._sample_bins(width, height * (1 + uses_pixels))
        values = self.overlay.values[indices]
        if uses_pixels:
            pixels = np.where(visible_mask, self.overlay.compute_heat_colours(values), UNKNOWN)
            canvas.draw_pixels(left, top, pixels)
            return
        magnitudes = np.nan_to_num(np.abs(values), posinf=0) * visible_mask
        shades = np.rint(magnitudes / (magnitudes.max() or 1) * (len(SHADES) - 1)).astype(int)
        glyphs = np.where(visible_mask, np.array(list(SHADES))[shades], " ")
        for row, line in enumerate(glyphs.tolist(), top):
            canvas.draw_text(left, row, "".join(line))

    def _draw_actions(
        self, canvas: Canvas, left: int, top: int, width: int, height: int, uses_pixels: bool
    ) -> None:
        assert self.overlay.best_action_mask is not None
        indices, visible_mask = self._sample_bins(width, height)
        best_mask = self.overlay.best_action_mask[indices]
        visible_mask &= best_mask.sum(axis=2) == 1
        actions, area = best_mask.argmax(axis=2), np.s_[top : top + height, left : left + width]
        codes = np.array(list(map(ord, self.action_glyphs)))
        canvas.characters[area] = np.where(visible_mask, codes[actions], ord(" "))
        if uses_pixels:
            backgrounds = np.take(ACTION_COLOURS, actions, mode="wrap")
            canvas.background[area] = np.where(visible_mask, backgrounds, UNKNOWN)
            canvas.foreground[area] = colours.WHITE

    def _sample_bins(self, width: int, height: int) -> tuple[Ints, Bools]:
        """Return the overlay's index at each [y, x], with y downwards, and which are visible."""
        x_count, y_count = self.x_axis.bin_count, self.y_axis.bin_count
        x = ((np.arange(width) + 0.5) * x_count / width).astype(int)
        y = ((np.arange(height)[::-1] + 0.5) * y_count / height).astype(int)
        indices, mask = x * y_count + y[:, None], self.overlay.visible_mask
        return indices, np.ones(indices.shape, bool) if mask is None else mask[indices]
