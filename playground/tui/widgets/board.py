"""The widget that shows a scene."""

import time
from dataclasses import dataclass

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.timer import Timer

from playground.render.colours import DEFAULT, GREY
from playground.tui.base_app import BaseApp
from playground.tui.themes import get_cell_style
from playground.tui.widgets.strips import StripWidget
lazy from playground.render.legend import draw_legend
lazy from playground.render.overlay import Overlay
lazy from playground.render.scene import Scene, View

FRAME_INTERVAL = 1 / 30


class BoardView(StripWidget):
    """Only what is in view is drawn, so a map of any size costs the same."""

    DEFAULT_CSS = "BoardView { width: 1fr; height: 1fr; }"
    app: BaseApp

    @dataclass
    class Pressed(Message):
        """A mouse button was pressed on the board."""

        board: BoardView
        column: int
        row: int
        is_secondary: bool = False  # the right button

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self.scene: Scene | None = None
        self.overlay: Overlay | None = None  # the one that `scene` was built with
        self.is_zoomed_out = False
        self._legend_overlay: Overlay | None = None  # its legend takes the bottom row
        self._animation: tuple[float, float] | None = None  # its start time and duration
        self._frame_timer: Timer | None = None
        self._strip_cache: dict[tuple[bytes, Style], Strip] = {}

    def show_scene(
        self,
        scene: Scene | None,
        animate: bool = False,
        max_duration: float = 1.0,
        overlay: Overlay | None = None,
    ) -> None:
        """Replace the scene at once, so that an animation never delays input.

        `overlay` is the one that `scene` was built with, for its legend.
        """
        self.scene, self.overlay = scene, overlay
        self._legend_overlay = overlay if overlay is not None and overlay.title else None
        duration = 0 if scene is None else min(scene.animation_duration, max_duration)
        if animate and duration > FRAME_INTERVAL and self.app.is_animated:
            # Skip the first frame: the first repaint after a key must already show a change.
            self._animation = time.monotonic() - FRAME_INTERVAL, duration
            if self._frame_timer is None:
                self._frame_timer = self.set_interval(FRAME_INTERVAL, self._draw_next_frame)
        elif animate or scene is None or not scene.animation_duration:
            self._animation = None
        self.redraw_strips()

    @property
    def view(self) -> View:
        start_time, duration = self._animation or (0, 0)
        phase = min((time.monotonic() - start_time) / duration, 1) if duration else 1
        columns, rows = self.size
        rows -= self._legend_overlay is not None and rows > 1
        return View(columns, rows, self.app.uses_pixels, phase, self.is_zoomed_out)

    def draw_strips(self, size: Size, base: Style) -> list[Strip]:
        if self.scene is None or not size.area:
            return []
        view = self.view
        canvases = [self.scene.draw_canvas(view)]
        if self._legend_overlay is not None and view.rows < size.height:
            canvases.append(draw_legend(self._legend_overlay, view.columns, view.uses_pixels))
        # Without colour, text would turn into greys, too dim for the agent and the goal.
        for canvas in canvases if self.app.no_color else ():
            text_mask = (canvas.foreground != GREY) & (canvas.background == DEFAULT)
            canvas.foreground[text_mask] = DEFAULT
        previous_cache, self._strip_cache = self._strip_cache, {}
        strips = []
        for canvas, row in [(part, row) for part in canvases for row in range(part.rows)]:
            key = canvas.get_row_fingerprint(row), base
            if (strip := previous_cache.get(key) or self._strip_cache.get(key)) is None:
                runs = canvas.iterate_runs(row)
                segments = [
                    Segment(text, get_cell_style(foreground, background, base))
                    for text, foreground, background in runs
                ]
                strip = Strip(segments, canvas.columns)
            self._strip_cache[key] = strip
            strips.append(strip)
        return strips

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            self.post_message(self.Pressed(self, *offset, is_secondary=event.button == 3))

    def _draw_next_frame(self) -> None:
        if self.view.phase >= 1 and self._frame_timer is not None:
            self._frame_timer.stop()
            self._frame_timer = self._animation = None
        self.redraw_strips()
