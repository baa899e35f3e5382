"""What the agent sees of a partially observable graph: an observation, and the actions."""

from collections.abc import Sequence
from dataclasses import dataclass

from playground.mdp.model import Ending
from playground.render.canvas import Canvas
from playground.render.choices import Choice, draw_buttons, get_button_action
from playground.render.diagram.layout import Box
from playground.render.diagram.shapes import draw_box
from playground.render.scene import Scene, View


@dataclass
class ObservationScene(Scene):
    name: str
    ending: Ending
    choices: Sequence[Choice]

    def draw_canvas(self, view: View) -> Canvas:
        canvas, width = Canvas(view.columns, view.rows), min(len(self.name) + 8, view.columns)
        box = Box((view.columns - width) // 2, (view.rows - 4) // 2, width, 3)
        draw_box(canvas, box, self.name, self.ending, True, "", None, view.uses_pixels)
        if self.choices:
            draw_buttons(canvas, self.choices, view.uses_pixels)
        return canvas

    def get_action_at(self, view: View, column: int, row: int) -> int | None:
        is_on_button = self.choices and row == view.rows - 1
        return get_button_action(self.choices, view.columns, column) if is_on_button else None

    def get_text_size(self) -> tuple[int, int]:
        return 60, 5
