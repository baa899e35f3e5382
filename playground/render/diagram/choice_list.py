"""The current state's actions, with one line for each outcome."""

from collections.abc import Sequence

from rich.cells import cell_len

from playground.mdp.model import Ending
from playground.render.canvas import Canvas
from playground.render.choices import ANNOTATION_WIDTH, Choice, draw_annotation
from playground.render.colours import AGENT, BAD, GOOD, GREY, STOCHASTIC
from playground.render.diagram.graph import NamedModel
from playground.render.text_layout import clip_text, get_visible_range
from playground.text import format_percent


def _list_visible_lines(
    named_model: NamedModel, state: int, choices: Sequence[Choice], height: int
) -> list[tuple[Choice, int]]:
    """Return the (choice, branch index) pairs around the selected action, or else a best one."""
    lines = [(c, i) for c in choices for i in range(named_model.count_branches(state, c.action))]
    priorities = [(choice.is_selected, choice.is_best) for choice, _ in lines]
    focused_index = priorities.index(max(priorities)) if priorities else 0
    return [lines[index] for index in get_visible_range(focused_index, len(lines), height)]


def get_listed_action(
    named_model: NamedModel, state: int, choices: Sequence[Choice], height: int, row: int
) -> int | None:
    """Return the action in `row` of a list of `height` rows, of which the first is its title."""
    lines = _list_visible_lines(named_model, state, choices, height - 1)
    return lines[row - 1][0].action if 0 < row <= len(lines) else None


def draw_choice_list(
    canvas: Canvas,
    top: int,
    named_model: NamedModel,
    state: int,
    choices: Sequence[Choice],
    uses_pixels: bool,
) -> None:
    lines = _list_visible_lines(named_model, state, choices, canvas.rows - top - 1)
    width, get_name = canvas.columns, named_model.get_state_name
    canvas.draw_text(0, top, "─" * width, GREY)
    canvas.draw_text(min(1, width - 1), top, f" {get_name(state)} ", AGENT)
    if not lines:
        result = Ending(named_model.model.ending[state]).result
        canvas.draw_text(1, top + 1, f"An ending: a {result}.", GREY)
        return
    if hidden_count := len(choices) - len({choice.action for choice, _ in lines}):
        text = f" {hidden_count} more "
        canvas.draw_text(width - len(text) - 1, top, text, GREY)
    branches = [named_model.get_branch(state, choice.action, index) for choice, index in lines]
    right = width - (ANNOTATION_WIDTH + 1) * any(choice.annotation for choice in choices)
    label_width = min(max(cell_len(choice.label) for choice in choices) + 2, width // 3)
    percent_width = max(len(format_percent(branch.probability)) + 1 for branch in branches)
    reward_width = max(len(branch.reward_label) for branch in branches)
    name_left = label_width + percent_width + 4
    free_width = right - name_left - 1 - reward_width
    name_width = max(cell_len(get_name(branch.next_state)) for branch in branches)
    name_width = max(min(name_width, free_width), 1)
    reward_left, bar_width = name_left + name_width + 1, min(free_width - name_width - 1, 20)
    for row, ((choice, index), branch) in enumerate(zip(lines, branches, strict=True), top + 1):
        if index == 0 or row == top + 1:
            canvas.draw_text(0, row, clip_text(choice.menu_label, label_width), choice.colour)
            draw_annotation(canvas, right + 1, row, choice, uses_pixels)
        is_last = index == named_model.count_branches(state, choice.action) - 1
        connector = ("├╰" if index else "┬─")[is_last]
        canvas.draw_text(label_width, row, connector, AGENT if choice.is_selected else GREY)
        percent = format_percent(branch.probability).rjust(percent_width)
        canvas.draw_text(label_width + 1, row, f"{percent} →", STOCHASTIC)
        name = clip_text(get_name(branch.next_state), name_width)
        canvas.draw_text(name_left, row, name, choice.colour)
        colour = GOOD if branch.reward > 0 else BAD if branch.reward < 0 else GREY
        canvas.draw_text(reward_left, row, branch.reward_label.rjust(reward_width), colour)
        if bar_width >= 5:
            bar = "━" * max(round(branch.probability * bar_width), 1)
            canvas.draw_text(reward_left + reward_width + 1, row, bar, STOCHASTIC)
