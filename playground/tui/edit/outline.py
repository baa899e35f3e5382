"""The outline of a graph draft in the editor's side panel, and the forms that edit its rows."""

from functools import partial

from playground.controllers.editor.outline import Outline, OutlineRow
from playground.formats.level_writer import format_inline_value
from playground.games.editing.draft_analysis import DraftSolution
from playground.games.graph.editing import Outcome, get_name, get_probability
from playground.games.graph.rules import GraphWorld
from playground.render.text_layout import clip_text, get_visible_range
from playground.text import format_number, format_percent, to_single_line
from playground.tui.dialogs import Field, Form
from playground.tui.lines import Line, Span, justify_ends, measure_width

_HINTS = frozendict(
    state="The state's name.",
    ends="win, loss or draw for a terminal state, which has no actions. Otherwise nothing.",
    start="The probability that an episode starts here. The other start states share the rest.",
    action="The action's name. Several states may use the same one.",
    to="The next state. A new name adds a terminal state.",
    p="The probability, such as 0.25 or 1/3. The action's other outcomes share the rest.",
    reward="A number, or { mean = 6, sd = 1 }. The default is 0.",
)


def get_row_range(outline: Outline, height: int) -> range:
    return get_visible_range(outline.row_index, len(outline.rows), height)


def format_outline(
    outline: Outline, solution: DraftSolution | None, width: int, height: int
) -> list[Line]:
    """`solution` is that of the outline's version, or None while it is being solved."""
    lines = []
    for index in get_row_range(outline, height):
        row, is_selected = outline.rows[index], index == outline.row_index
        label, details = _format_row(outline, row, solution)
        role = "agent selected" if is_selected else "strong" if row.action is None else ""
        indent = " " * 2 * sum(part is not None for part in row[1:])
        label = clip_text(indent + to_single_line(label), width - measure_width(details) - 2)
        lines.append(justify_ends(["▸" if is_selected else " ", (label, role)], details, width))
    return lines


def create_state_form(outline: Outline, is_new: bool) -> Form[None]:
    texts = dict.fromkeys(("state", "ends", "start"), "")
    if not is_new:
        state = outline.graph.states[outline.row.state]
        start = repr(state.start_probability).removesuffix(".0") if state.start_probability else ""
        texts = {"state": outline.row.state, "ends": state.ending or "", "start": start}
    heading = "A new state" if is_new else "The state"
    return Form(heading, _build_fields(texts), partial(outline.set_state, is_new=is_new))


def create_action_form(outline: Outline) -> Form[None]:
    fields = _build_fields({"action": "", "to": "", "reward": ""})
    return Form(f"A new action in {outline.row.state}", fields, outline.add_action)


def create_outcome_form(outline: Outline) -> Form[None]:
    fields = _build_fields({"to": "", "p": "0.5", "reward": ""})
    return Form(f"A new outcome of {outline.row.action}", fields, outline.add_outcome)


def create_row_form(outline: Outline) -> Form[None]:
    """Edit the row at the cursor."""
    _, action, outcome_index = row = outline.row
    if action is None:
        return create_state_form(outline, is_new=False)
    if outcome_index is None:
        return Form("The action", _build_fields({"action": action}), outline.rename_action)
    outcome = outline.get_outcome(row)
    fields = _build_fields({key: _format_key(outcome, key) for key in ("to", "p", "reward")})
    return Form(f"An outcome of {action}", fields, outline.change_outcome)


def _build_fields(texts: dict[str, str]) -> list[Field]:
    return [Field(key, text, _HINTS[key]) for key, text in texts.items()]


def _format_key(outcome: Outcome, key: str) -> str:
    value = outcome.get(key, "")
    return value if isinstance(value, str) else format_inline_value(value)


def _format_row(
    outline: Outline, row: OutlineRow, solution: DraftSolution | None
) -> tuple[str, list[Span]]:
    """Return the label, and the details at the right edge."""
    if row.outcome_index is not None:
        outcome = outline.get_outcome(row)
        reward = clip_text(to_single_line(_format_key(outcome, "reward")), 12)
        label = f"{format_percent(get_probability(outcome))} → {get_name(outcome, 'to')}"
        return label, [(reward and f"r {reward}", "dim")]
    state = outline.graph.states[row.state]
    if state.ending is not None:
        return row.state, [(state.ending, "dim")]
    label = row.action or row.state + " (start)" * bool(state.start_probability)
    if solution is None or solution.analysis is None:
        return label, [("…", "dim")]
    world, optimum = solution.level.world, solution.analysis.solution
    assert isinstance(world, GraphWorld)
    state_index = world.states.index(row.state)
    if row.action is None:
        return label, [("V* ", "dim"), (format_number(optimum.values[state_index], 3), "strong")]
    pair = state_index, world.actions.index(row.action)
    star = "★ " if optimum.best[pair] else ""
    return label, [(star, "good"), ("Q* ", "dim"), format_number(optimum.q[pair], 3)]
