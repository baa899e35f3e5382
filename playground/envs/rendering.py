"""Gymnasium's render modes. `human` draws in the terminal, and needs no display."""

import sys
import time
from typing import Any

lazy from rich.console import Console
lazy from rich.control import Control
lazy from rich.text import Text

from playground.errors import InputError, suggest_name
from playground.games.level import Level
from playground.render.colours import Image
from playground.render.glyphs import to_ascii
from playground.render.scene import Scene, View
from playground.text import quote_value
lazy from playground.render.terminal import supports_unicode, to_styled_lines

METADATA: dict[str, Any] = {"render_modes": ["human", "ansi", "rgb_array"], "render_fps": 4}
MAX_TEXT_SIZE = 160, 60  # columns and rows; a larger map is cropped around the agent


def compute_render_fps(level: Level) -> int:
    return round(1 / (level.look.step_duration or 0.25)) or 1


def require_render_mode(mode: str | None, valid_modes: list[str]) -> None:
    if mode is not None and mode not in valid_modes:
        fix_hint = suggest_name(str(mode), valid_modes)
        raise InputError(f"render_mode is {quote_value(mode)}. {fix_hint}")


def render_frame(scene: Scene, mode: str, caption: str = "") -> Image | str:
    return scene.render_image() if mode == "rgb_array" else _render_text(scene, caption)


def _render_text(scene: Scene, caption: str) -> str:
    columns, rows = map(min, scene.get_text_size(), MAX_TEXT_SIZE, strict=True)
    canvas = scene.draw_canvas(View(columns, rows, uses_pixels=False))
    return f"{canvas.to_plain_text()}\n{caption}".rstrip() + "\n"


class TerminalRenderer:
    """Draws each frame over the last. In a pipe or a notebook, it prints one after another."""

    def __init__(self) -> None:
        self._drawn_line_count = 0
        self._next_frame_time = 0.0

    def draw_frame(self, scene: Scene, caption: str, fps: float) -> None:
        console = Console()
        if not console.is_terminal or console.is_dumb_terminal:
            text = _render_text(scene, caption)
            print(text if supports_unicode(sys.stdout) else to_ascii(text), flush=True)
            return
        time.sleep(min(max(self._next_frame_time - time.monotonic(), 0), 1 / fps))
        self._next_frame_time = time.monotonic() + 1 / fps
        uses_pixels = console.color_system in ("256", "truecolor") and not console.no_color
        view = View(min(console.width - 1, 80), max(min(console.height - 3, 20), 1), uses_pixels)
        caption_line = Text(caption)
        caption_line.truncate(view.columns, pad=True)
        with console:  # one write, so that it does not flicker
            console.control(Control.move(0, -self._drawn_line_count))
            for line in [*to_styled_lines(scene.draw_canvas(view)), caption_line]:
                console.print(line, soft_wrap=True)
        self._drawn_line_count = view.rows + 1
