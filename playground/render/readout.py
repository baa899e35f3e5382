"""An observation as gauges or as an image, above a list of the actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from playground.render.canvas import Canvas
from playground.render.choices import ANNOTATION_WIDTH, Choice, draw_annotation
from playground.render.colours import GREY, Image, join_channels
from playground.render.gauges import Gauge, draw_gauges
from playground.render.scene import Scene, View
from playground.render.text_layout import clip_text, get_visible_range


@dataclass
class ReadoutScene(Scene):
    gauges: Sequence[Gauge]
    image: Image | None  # if the observation is one
    choices: Sequence[Choice]
    details: Sequence[str]  # by action, such as its next states

    def draw_canvas(self, view: View) -> Canvas:
        canvas = Canvas(view.columns, view.rows)
        top, height, actions = self._compute_layout(view)
        if self.image is not None and view.uses_pixels and height:
            image_height, image_width, _ = self.image.shape
            stride = ceil(max(image_height / (2 * height), image_width / max(view.columns, 1)))
            pixels = join_channels(self.image[::stride, ::stride])
            canvas.draw_pixels((view.columns - pixels.shape[1]) // 2, top, pixels)
        else:
            draw_gauges(canvas, top, self.gauges[:height])
        label_width = max(len(choice.label) for choice in self.choices) + 2
        is_annotated = any(choice.annotation for choice in self.choices)
        details_left = label_width + (ANNOTATION_WIDTH + 1) * is_annotated
        for row, action in enumerate(actions, top + height + 1):
            choice = self.choices[action]
            canvas.draw_text(0, row, choice.menu_label, choice.colour)
            draw_annotation(canvas, label_width, row, choice, view.uses_pixels)
            details = clip_text(self.details[action], view.columns - details_left)
            canvas.draw_text(details_left, row, details, GREY)
        return canvas

    def get_action_at(self, view: View, column: int, row: int) -> int | None:
        top, height, actions = self._compute_layout(view)
        return actions[index] if 0 <= (index := row - top - height - 1) < len(actions) else None

    def get_text_size(self) -> tuple[int, int]:
        return 66, len(self.gauges) + 1 + len(self.choices)

    def _compute_layout(self, view: View) -> tuple[int, int, range]:
        """Return the observation's top row and height, and the actions that fit below it."""
        max_height = view.rows if self.image is not None and view.uses_pixels else len(self.gauges)
        list_height = min(len(self.choices), max(view.rows - 1 - max_height, view.rows // 2))
        height = max(min(max_height, view.rows - 1 - list_height), 0)
        focused_action = max(self.choices, key=lambda choice: choice.is_selected).action
        top = max(view.rows - height - 1 - list_height, 0) // 2
        return top, height, get_visible_range(focused_action, len(self.choices), list_height)
