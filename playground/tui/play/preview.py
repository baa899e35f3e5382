"""The side panel's list of the actions' outcomes."""

from playground.controllers.play.preview import ActionPreview
from playground.games.level import Level
from playground.mdp.model import Ending, Outcome
from playground.render.text_layout import clip_text, get_visible_range
from playground.text import format_percent, format_signed
from playground.tui.lines import (
    Line,
    Span,
    format_rule,
    get_sign_role,
    justify_ends,
    to_spans,
    wrap_line,
)

_ENDING_ROLES = frozendict({Ending.WIN: "good", Ending.LOSS: "bad"})


def format_preview(level: Level, preview: ActionPreview, width: int, height: int) -> list[Line]:
    """Format a row for each action, and rows for its outcomes if it is selected or all fit."""
    if height < 3:
        return [""] * height
    outcomes_by_action, selected = preview.list_outcomes(), preview.selected_action
    row_count = sum(1 + len(outcomes) for outcomes in outcomes_by_action.values())
    rows: list[Line] = []
    focus = 0  # the index of the row to centre
    for action, outcomes in outcomes_by_action.items():
        is_selected = action == selected
        first_index = len(rows)
        rows.append(_format_action(level.actions[action], outcomes, is_selected, width))
        if is_selected or row_count < height:
            # A long description gets a second line, if all the selected outcomes then fit.
            line_count = 2 if is_selected and 2 * len(outcomes) < height else 1
            for outcome in outcomes[:height]:
                rows += _format_outcome(level, outcome, width, line_count)
        if is_selected:
            focus = first_index + min(len(rows) - first_index, height - 1) // 2
    rows = [rows[index] for index in get_visible_range(focus, len(rows), height - 1)]
    title = "Preview: p, reward, next state"
    return [format_rule(title, width), *rows, *[""] * (height - 1 - len(rows))]


def _format_action(name: str, outcomes: list[Outcome[int]], is_selected: bool, width: int) -> Line:
    """Summarise `outcomes` by the probabilities of a win and a loss, or else the mean reward."""
    summary: Line = [
        (f" {ending.result} {format_percent(probability)}", role)
        for ending, role in _ENDING_ROLES.items()
        if (probability := sum(o.probability or 0 for o in outcomes if o.ending == ending))
    ]
    if not summary:
        reward = sum((outcome.probability or 0) * outcome.reward for outcome in outcomes)
        summary = [(f"mean reward {_format_reward(reward)}", "dim")]
    label = clip_text(f"{'▸' if is_selected else ' '}{name}", max(width - 22, 4))
    return justify_ends([(label, "agent strong" if is_selected else "strong")], summary, width)


def _format_outcome(
    level: Level, outcome: Outcome[int], width: int, max_line_count: int
) -> list[Line]:
    ending = f" {outcome.ending.result}" if outcome.ending else ""
    description = level.look.describe(outcome.next_state)
    first, *others = wrap_line(description, width - 14 - len(ending), max_line_count)
    numbers: list[Span] = [
        f"{format_percent(outcome.probability or 0):>6}",
        (f"{_format_reward(outcome.reward):>7} ", get_sign_role(outcome.reward)),
    ]
    first_row: Line = [*numbers, *to_spans(first)]
    if ending:
        role = _ENDING_ROLES.get(outcome.ending, "")
        first_row = justify_ends(first_row, [(outcome.ending.result, role)], width)
    rows = [first_row]
    for line in others:
        rows.append([" " * 14, *to_spans(line)])
    return rows


def _format_reward(reward: float) -> str:
    return format_signed(float(f"{round(reward, 12):.3g}"))
