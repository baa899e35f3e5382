"""A sequence of scenes as an animation, with a title above and a status below."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from playground.render.canvas import Canvas, Pixels
from playground.render.colours import BLACK, GREY, WHITE, Colour
from playground.render.export.raster import CELL_WIDTH, render_canvas, render_scene, select_view
from playground.render.legend import draw_legend
from playground.render.overlay import Overlay
from playground.render.scene import Scene, View
from playground.render.text_layout import clip_text

MIN_COLUMNS = 52  # of the status
MARGIN = 8  # pixels
# In milliseconds. A GIF counts hundredths of a second, and browsers slow a frame under 20.
FRAME_DURATION, FIRST_DURATION, LAST_DURATION = 40, 700, 2000
MIN_ANIMATION_DURATION = 160  # the screen's shortest are too brief to follow in a recording

type Line = Sequence[tuple[str, Colour]]


class Keyframe(NamedTuple):
    scene: Scene
    status: Sequence[Line]  # every keyframe has the same number of lines


def iterate_frames(
    keyframes: Iterable[Keyframe],
    keyframe_count: int,
    step_duration: int,
    max_frame_count: int,
    title: Line,
    overlay: Overlay | None = None,
) -> Iterator[tuple[Pixels, int]]:
    """Yield (pixels, duration). Scenes are animated as far as `max_frame_count` allows."""
    max_phase_count = max_frame_count // keyframe_count
    layout: _Layout | None = None
    for index, (scene, status) in enumerate(keyframes):
        layout = layout or _Layout(scene, title, overlay)
        status_pixels = layout.render_lines(status)
        animation = round(1000 * scene.animation_duration) if index else 0
        if animation and step_duration > MIN_ANIMATION_DURATION:
            animation = max(animation, MIN_ANIMATION_DURATION)
        phase_count = max(min(animation // FRAME_DURATION, max_phase_count), 1)
        for phase_index in range(1, phase_count):
            yield (
                layout.render_frame(scene, phase_index / phase_count, status_pixels),
                FRAME_DURATION,
            )
        duration = max(step_duration - (phase_count - 1) * FRAME_DURATION, min(step_duration, 120))
        if index in (0, keyframe_count - 1):
            duration = LAST_DURATION if index == keyframe_count - 1 else FIRST_DURATION
        yield layout.render_frame(scene, 1.0, status_pixels), duration


class _Layout:
    """The first scene sets the size of every frame."""

    def __init__(self, scene: Scene, title: Line, overlay: Overlay | None) -> None:
        self._view: View = select_view(scene)
        self._board_height, board_width = render_scene(scene, self._view).shape
        self._columns = max(-(-board_width // CELL_WIDTH), MIN_COLUMNS)
        self._header = self.render_lines([title])
        if overlay is not None and overlay.title:
            legend = render_canvas(draw_legend(overlay, self._columns, uses_pixels=True))
            self._header = np.vstack([self._header, legend])

    def render_lines(self, lines: Sequence[Line]) -> Pixels:
        canvas = Canvas(self._columns, len(lines))
        for row, line in enumerate(lines):
            column = 0
            for text, colour in line:
                canvas.draw_text(column, row, clip_text(text, self._columns - column), colour)
                column += cell_len(text)
        return render_canvas(canvas)

    def render_frame(self, scene: Scene, phase: float, status: Pixels) -> Pixels:
        width = self._columns * CELL_WIDTH
        board = render_scene(scene, replace(self._view, phase=phase))[: self._board_height, :width]
        board_top = len(self._header) + 2 * MARGIN
        status_top = board_top + self._board_height + MARGIN
        frame = np.full((status_top + len(status) + MARGIN, width + 2 * MARGIN), BLACK, np.int32)
        for pixels, top in ((self._header, MARGIN), (board, board_top), (status, status_top)):
            left = (frame.shape[1] - pixels.shape[1]) // 2
            frame[top : top + len(pixels), left : left + pixels.shape[1]] = pixels
        return frame


def format_fields(fields: Iterable[tuple[str, str]]) -> Line:
    """Return a line of (name, value) pairs, with the names dimmed."""
    return [part for name, value in fields for part in ((f"{name} ", GREY), (f"{value}  ", WHITE))]
