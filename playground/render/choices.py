"""Actions as selectable labels, for boards on which an action is not a cell."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from playground.render.canvas import Canvas
from playground.render.colours import AGENT, BAD, DEFAULT, GOOD, Colour, get_contrasting_colour
from playground.render.overlay import Overlay, format_to_width

SLATE = 0x39466B
ANNOTATION_WIDTH = 7


class Choice(NamedTuple):
    action: int
    label: str
    annotation: str  # from the overlay: a star if `is_best`, and the action value
    heat_colour: Colour | None
    is_best: bool
    is_selected: bool
    was_taken: bool  # by the last step

    @property
    def menu_label(self) -> str:
        return ("▸" if self.is_selected else " ") + self.label

    @property
    def colour(self) -> Colour:
        return AGENT if self.is_selected else DEFAULT


def build_choices(
    labels: Mapping[int, str],
    overlay: Overlay | None,
    state: int,
    pointer: int | None,
    last_action: int | None = None,
) -> list[Choice]:
    """Return the labelled actions, annotated with the overlay's values for `state`."""
    choices = []
    for action, label in labels.items():
        text, heat_colour, is_best = "", None, False
        if overlay is not None and overlay.is_visible(state):
            best_mask = overlay.best_action_mask
            is_best = best_mask is not None and bool(best_mask[state, action])
            text = overlay.format_action(state, action, ANNOTATION_WIDTH - 1)
            if overlay.q is not None:
                heat_colour = int(overlay.compute_heat_colours(overlay.q[state, action]))
        flags = is_best, action == pointer, action == last_action
        choices.append(Choice(action, label, text, heat_colour, *flags))
    return choices


def format_state_value(overlay: Overlay | None, state: int, width: int = ANNOTATION_WIDTH) -> str:
    """Return the overlay's value for `state`, prefixed with "!" if the state is flagged."""
    if overlay is None or not overlay.is_visible(state):
        return ""
    flag = "!" if overlay.is_flagged(state) else ""
    if overlay.values is None:
        return flag
    return flag + format_to_width(float(overlay.values[state]), width - len(flag))


def draw_annotation(
    canvas: Canvas, column: int, row: int, choice: Choice, uses_pixels: bool
) -> None:
    text, background = choice.annotation, choice.heat_colour
    if uses_pixels and background is not None:
        foreground = get_contrasting_colour(background)
        canvas.draw_text(column, row, text.rjust(ANNOTATION_WIDTH), foreground, background)
    elif text:
        foreground = BAD if text.startswith("!") else GOOD if choice.is_best else DEFAULT
        canvas.draw_text(column + ANNOTATION_WIDTH - len(text), row, text, foreground)


def draw_buttons(canvas: Canvas, buttons: Sequence[Choice], uses_pixels: bool) -> None:
    """Draw one button for each action in the bottom row."""
    width, row = canvas.columns // len(buttons), canvas.rows - 1
    for index, button in enumerate(buttons):
        text = f"{'▸' * button.is_selected}{button.label} {button.annotation}".strip()
        highlight = GOOD if button.is_selected else AGENT if button.was_taken else None
        if uses_pixels:
            background = button.heat_colour or highlight or SLATE
            foreground = get_contrasting_colour(background)
            canvas.draw_text(index * width, row, text.center(width - 1), foreground, background)
        else:
            text = f"[{text}]" if button.was_taken else text
            canvas.draw_centred_text((index + 0.5) * width, row, text, highlight or DEFAULT)


def get_button_action(buttons: Sequence[Choice], canvas_width: int, column: int) -> int:
    return buttons[min(column * len(buttons) // max(canvas_width, 1), len(buttons) - 1)].action
