"""The row of tiles to paint with."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from playground.games.editing.editable_map import Brush
from playground.render.canvas import Canvas
from playground.render.colours import AGENT, DEFAULT, GREY, WHITE
from playground.render.grounds import render_tile
from playground.render.scene import Scene, View
from playground.render.text_layout import clip_text

SWATCH_SIZE = 6  # pixels per side
MAX_LABEL_WIDTH = 24


@dataclass
class PaletteScene(Scene):
    brushes: Sequence[Brush]
    selected_index: int

    def draw_canvas(self, view: View) -> Canvas:
        canvas, slots = Canvas(view.columns, view.rows), self._lay_out_slots(view)
        for index, slot in slots.items():
            brush, left = self.brushes[index], slot.start + (len(slot) - SWATCH_SIZE) // 2
            middle = left + SWATCH_SIZE / 2
            if view.uses_pixels:
                canvas.draw_pixels(left, 0, render_tile(brush.art, SWATCH_SIZE)[0][0])
                canvas.draw_centred_text(middle, 1, brush.art.label[:SWATCH_SIZE], WHITE, 0)
            else:
                canvas.draw_centred_text(middle, 1, brush.character, brush.art.foreground)
            if index == self.selected_index:
                canvas.draw_text(left - 1, 1, "▶", AGENT)
                canvas.draw_text(left + SWATCH_SIZE, 1, "◀", AGENT)
            colours = (WHITE, AGENT) if index == self.selected_index else (DEFAULT, DEFAULT)
            canvas.draw_centred_text(middle, SWATCH_SIZE // 2, self._format_label(index), *colours)
        if min(slots) > 0:
            canvas.draw_text(0, 1, "‹", GREY)
        if max(slots) < len(self.brushes) - 1:
            canvas.draw_text(view.columns - 1, 1, "›", GREY)
        return canvas

    def get_action_at(self, view: View, column: int, row: int) -> int | None:
        """Return the clicked brush's index. An arrow at either end selects the adjacent brush."""
        slots = self._lay_out_slots(view)
        index = min(slots) - 1 + (column > 0) + sum(column >= slot.stop for slot in slots.values())
        return index if 0 <= index < len(self.brushes) else None

    def _format_label(self, index: int) -> str:
        key = f"{index + 1} " if index < 9 else ""
        return clip_text(key + self.brushes[index].name, MAX_LABEL_WIDTH)

    def _lay_out_slots(self, view: View) -> dict[int, range]:
        """Return the columns of each brush on the page of the selected one."""
        slots: dict[int, range] = {}
        left = 1
        min_width = SWATCH_SIZE + (5 if view.columns > 100 else 2)
        for index in range(len(self.brushes)):
            width = max(cell_len(self._format_label(index)) + 1, min_width)
            if slots and left + width >= view.columns:
                if self.selected_index in slots:
                    break
                slots, left = {}, 1
            slots[index], left = range(left, left + width), left + width
        return slots
