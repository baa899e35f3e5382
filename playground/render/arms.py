"""A bandit's arms as companies, each with a histogram of its rewards drawn as stacks of coins."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from playground.render.canvas import Canvas, Pixels
from playground.render.choices import ANNOTATION_WIDTH, Choice, draw_annotation
from playground.render.colours import AGENT, BLACK, DEFAULT, GOOD, GREY, WHITE, mix_colours
from playground.render.overlay import format_to_width
from playground.render.scene import Scene, View
from playground.render.sprites import blit_sprite, render_sprite
from playground.render.text_layout import clip_text, get_visible_range
from playground.text import format_count

ARM_COLOURS = (0x4CC9F0, 0xFF6B6B, 0x9B6CE0, 0x2FD083, 0xFF8A3D, 0xF49AC2, 0x5A7BE0)
NIGHT, STREET, COIN, COIN_EDGE = 0x182036, 0x39466B, 0xFFCB2E, 0xE0931A


class _Layout(NamedTuple):
    visible_arms: range
    lane_height: int  # each arm has one lane
    name_width: int
    left: int  # of the histograms
    top: int  # of the first lane

    @property
    def is_stacked(self) -> bool:
        """Whether an arm's histogram is below its statistics, rather than beside them."""
        return self.lane_height >= 4


@dataclass
class ArmsScene(Scene):
    arms: Sequence[Choice]
    rewards: Sequence[Sequence[float]]  # by arm, oldest first
    distributions: Sequence[tuple[float, float]] = ()  # each arm's true mean and std, if revealed
    annotation_title: str = "Q"

    def draw_canvas(self, view: View) -> Canvas:
        canvas, layout = Canvas(view.columns, view.rows), self._compute_layout(view)
        header_row, left, width = layout.top - 1, layout.left, view.columns - layout.left
        if layout.is_stacked:
            canvas.draw_text(1, header_row, "Reward histogram: one coin per day.", GREY)
        else:
            titles = _format_columns("days", "avg", "mean")
            titles += self.annotation_title.rjust(ANNOTATION_WIDTH + 1) * self._is_annotated
            canvas.draw_text(layout.name_width + 1, header_row, titles, GREY)
            canvas.draw_text(left, header_row, "rewards".center(width), GREY)
        # In characters, only a blank row separates an arm's coins from the next arm's name.
        rows = layout.lane_height - layout.is_stacked * (1 if view.uses_pixels else 2)
        for lane, arm in enumerate(layout.visible_arms):
            top = layout.top + lane * layout.lane_height
            if width >= 6 and view.uses_pixels:
                if layout.is_stacked:
                    canvas.draw_pixels(0, top + 1, self._render_company(arm, left, 2 * rows))
                histogram = self._render_histogram(arm, width, 2 * rows)
                canvas.draw_pixels(left, top + layout.is_stacked, histogram)
            elif width >= 6:
                self._draw_text_histogram(canvas, arm, left, top + layout.is_stacked, rows)
            row = top if layout.is_stacked else top + layout.lane_height // 2
            self._draw_statistics(canvas, row, arm, layout, view.uses_pixels)
        if width >= 12 and (self.distributions or any(self.rewards)):
            bottom = layout.top + len(layout.visible_arms) * layout.lane_height
            canvas.draw_text(left, bottom, self._format_axis(width), GREY)
            canvas.draw_text(max(left - 7, 0), bottom, "reward" if left >= 7 else "", GREY)
        return canvas

    def get_action_at(self, view: View, column: int, row: int) -> int | None:
        layout = self._compute_layout(view)
        lane = (row - layout.top) // layout.lane_height
        return layout.visible_arms[lane] if 0 <= lane < len(layout.visible_arms) else None

    def get_text_size(self) -> tuple[int, int]:
        return 60, len(self.arms) + 2

    @property
    def _is_annotated(self) -> bool:
        return any(arm.annotation for arm in self.arms)

    @cached_property
    def _axis_range(self) -> tuple[float, float]:
        """Depends only on what is displayed, so that it does not reveal a hidden mean."""
        extremes = [bound(rewards) for rewards in self.rewards if rewards for bound in (min, max)]
        extremes += [mean + sign * 2 * std for mean, std in self.distributions for sign in (-1, 1)]
        low, high = min(extremes, default=0), max(extremes, default=0)
        margin = (high - low) / 10 or abs(high) / 2 or 1
        return low - margin, high + margin

    def _compute_layout(self, view: View) -> _Layout:
        rows = max(view.rows - 2, 1)
        focused_arm = max(self.arms, key=lambda arm: (arm.is_selected, arm.was_taken)).action
        visible_arms = get_visible_range(focused_arm, len(self.arms), rows)
        height = min(rows // len(self.arms) or 1, 15 if view.uses_pixels else 6)
        label_width = max(cell_len(self.arms[arm].label) for arm in visible_arms)
        name_width = min(label_width + 1, max(view.columns // 3, 4))
        text_width = name_width + 19 + (ANNOTATION_WIDTH + 1) * self._is_annotated
        company_width = min(2 * height, view.columns // 3) if view.uses_pixels else 5
        left = company_width if height >= 4 else text_width
        top = 1 + (rows - len(visible_arms) * height) // 2
        return _Layout(visible_arms, height, name_width, left, top)

    def _draw_statistics(
        self, canvas: Canvas, row: int, arm: int, layout: _Layout, uses_pixels: bool
    ) -> None:
        choice, rewards, distributions = self.arms[arm], self.rewards[arm], self.distributions
        canvas.draw_text(0, row, clip_text(choice.menu_label, layout.name_width), choice.colour)
        average = format_to_width(sum(rewards) / len(rewards), 5) if rewards else "-"
        mean = format_to_width(distributions[arm][0], 5) if distributions else "?"
        is_best = bool(distributions) and distributions[arm][0] == max(distributions)[0]
        text = _format_columns(str(len(rewards)), average, mean)
        annotation_cell = layout.name_width + len(text) + 2, row
        if layout.is_stacked:
            sample = f"{format_count(len(rewards), 'day')}, avg {average}"
            parts = [sample if rewards else "not tried"] * (any(self.rewards) or not distributions)
            parts += [f"mean {mean}"] if distributions else []
            text = f"· {', '.join(parts)}"
            annotation_cell = canvas.columns - ANNOTATION_WIDTH, row + 1
        colour = GOOD if is_best else DEFAULT
        canvas.draw_text(layout.name_width + 1, row, text + "✓" * is_best, colour)
        draw_annotation(canvas, *annotation_cell, choice, uses_pixels)

    def _find_bins(self, rewards: Sequence[float], bin_count: int) -> list[int]:
        low, high = self._axis_range
        fractions = (np.array(rewards) - low) / (high - low or 1)
        return np.clip(fractions * bin_count, 0, bin_count - 1).astype(int).tolist()

    def _compute_histogram(self, arm: int, bin_count: int, max_height: int) -> list[int]:
        """Return each bin's count, scaled down if the largest exceeds `max_height`."""
        counts = np.bincount(self._find_bins(self.rewards[arm], bin_count), minlength=bin_count)
        scale = min(max_height / max(int(counts.max()), 1), 1)
        return np.ceil(counts * scale - 1e-9).astype(int).tolist()

    def _render_histogram(self, arm: int, width: int, height: int) -> Pixels:
        pixels = _render_lane(arm, width, height)
        coin_width = 1 if height < 6 else 2 if width < 48 else 3
        coin_height, baseline = min(coin_width, 2), height - (height >= 6)
        pixels[baseline:] = STREET
        if self.distributions:
            (mean, std), (low, high) = self.distributions[arm], self._axis_range
            z_scores = (np.linspace(low, high, width) - mean) / max(std, (high - low) / width)
            density = np.exp(-(z_scores**2) / 2) * baseline * 0.9
            colour = mix_colours(NIGHT, ARM_COLOURS[arm % len(ARM_COLOURS)], 0.45)
            pixels[:baseline][np.arange(baseline)[::-1, None] + 0.3 < density] = colour
        counts = self._compute_histogram(arm, width // coin_width, baseline // coin_height)
        for index, count in enumerate(counts):
            left, top = index * coin_width, baseline - count * coin_height
            coins = pixels[top:baseline, left : left + coin_width]
            coins[:] = COIN
            coins[1::2] = COIN_EDGE if coin_height > 1 else COIN
        if self.arms[arm].was_taken:
            [index] = self._find_bins(self.rewards[arm][-1:], width // coin_width)
            left = index * coin_width
            pixels[baseline - counts[index] * coin_height, left : left + coin_width] = WHITE
        return pixels

    def _render_company(self, arm: int, width: int, height: int) -> Pixels:
        """Return an office block, with lit windows and a worker if `arm` was the last action."""
        pixels, colour = _render_lane(arm, width, height), ARM_COLOURS[arm % len(ARM_COLOURS)]
        pixels[-1] = STREET
        was_taken, pane_size = self.arms[arm].was_taken, 1 + (width >= 20)
        window_count = max((width * 3 // 5 - pane_size) // (2 * pane_size), 1)
        block_width = (2 * window_count + 1) * pane_size
        block = pixels[1 + arm % 3 * (height // 8) : -1, 1 : 1 + block_width]
        y, x = (axis // pane_size for axis in np.indices(block.shape))
        block[:] = mix_colours(colour, BLACK, 0.15 if was_taken else 0.45)
        is_lit = was_taken & ((x * 3 + y * 5) % 7 > 1)
        is_window = (x % 2 == 1) & (y % 2 == 1) & (y < y.max() - 1)
        block[is_window] = np.where(is_lit, 0xFFF2C2, NIGHT)[is_window]
        block[:1] = colour
        block[-2 * pane_size :, block_width // 2 - pane_size // 2 :][:, :pane_size] = BLACK
        if was_taken and (size := min(width - block_width - 1, height - 1, 12)) >= 3:
            blit_sprite(pixels, render_sprite("skater", size), width - size, height - 1 - size)
        return pixels

    def _draw_text_histogram(
        self, canvas: Canvas, arm: int, left: int, top: int, rows: int
    ) -> None:
        width, baseline = canvas.columns - left, top + rows - 1
        canvas.draw_text(left, baseline, "·" * width, GREY)
        if rows > 1:
            canvas.draw_text(1, baseline, clip_text(self.arms[arm].label, left - 1), GREY)
        counts = self._compute_histogram(arm, width, rows)
        for index, count in enumerate(counts):
            for coin in range(count):
                canvas.draw_text(left + index, baseline - coin, "o", COIN_EDGE)
        if self.arms[arm].was_taken:
            [index] = self._find_bins(self.rewards[arm][-1:], width)
            canvas.draw_text(left + index, baseline - counts[index] + 1, "@", AGENT)
        if self.distributions:
            [index] = self._find_bins(self.distributions[arm][:1], width)
            canvas.draw_text(left + index, baseline, "┃", GOOD)

    def _format_axis(self, width: int) -> str:
        """Return labelled ticks at round reward values."""
        low, high = self._axis_range
        min_spacing = (high - low) * 7 / width  # so that labels do not overlap
        if not 0 < min_spacing < math.inf:
            return ""
        magnitude = 10 ** math.floor(math.log10(min_spacing))
        spacing = next(m * magnitude for m in (1, 2, 5, 10) if m * magnitude >= min_spacing)
        line = ""
        for tick in np.arange(math.ceil(low / spacing), math.floor(high / spacing) + 1.0) * spacing:
            label, [column] = f"└{tick:.4g}", self._find_bins([tick], width)
            if len(line) <= column <= width - len(label):
                line = line.ljust(column) + label
        return line


def _format_columns(day_count: str, average: str, mean: str) -> str:
    return f"{day_count:>4} {average:>5} {mean:>5}"


def _render_lane(arm: int, width: int, height: int) -> Pixels:
    return np.full((height, width), mix_colours(NIGHT, WHITE, 0.04 * (arm % 2)), np.int32)
