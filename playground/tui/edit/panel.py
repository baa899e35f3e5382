"""The editor's side panel and help topics."""

import math
from collections.abc import Sequence
from itertools import batched, chain

from playground.controllers.editor.controller import EditorController
from playground.controllers.editor.painter import Painter
from playground.games.editing.draft_analysis import DraftDiagnostics, DraftSolution
from playground.text import format_count, format_number, format_percent, format_power_of_ten
from playground.tui import lines
from playground.tui.edit.outline import format_outline
from playground.tui.lines import Line, Span, format_labelled, wrap_line
from playground.tui.widgets.key_bar import Hint

HINT_WIDTH = 14
MAP_TOPICS = (
    (
        "The editor",
        "Move with the arrows, WASD or hjkl; Home, End, Page Up and Page Down move ten cells."
        " Select a tile with 1 to 9, or with / among them all, and paint with Space. Or use the"
        " mouse: the left button paints, the right one erases, and the wheel scrolls (sideways"
        " with Ctrl).\n"
        "A line, a rectangle or a selection takes two presses, or one drag. Fill paints all"
        " connected cells of the same tile. Drag a selection to move it.\n"
        "The palette's switch toggles the palette's gates. For a separate circuit, press W on a"
        " switch or on floor, and again on a gate.",
    ),
    (
        "The analysis",
        "The level is solved after every stroke. Max P(win) is the highest probability of a win"
        " within the step limit. V*(s₀) is the optimal expected return from the start,"
        " R1 + γ R2 + …\n"
        "The optimal route is blue, or has arrows beside the values. Unreachable cells are grey,"
        " and ! marks the cell of a warning. Where a cell has several states, it shows the first"
        " reachable one.",
    ),
)
GRAPH_TOPICS = (
    (
        "The graph editor",
        "The outline lists each state, its actions, and their outcomes with the probability and"
        " the reward r. Up and Down move by rows, and Left and Right by states. When one"
        " probability changes, the action's other outcomes share the rest.\n"
        "The level is solved after every edit. V* is a state's optimal value, Q* is an action's,"
        " and ★ marks an optimal action.",
    ),
)
SAVING_TOPIC = (
    "Saving",
    "A file keeps its comments and order. A built-in level or a plain map is saved as a copy."
    " An unsaved draft is autosaved, and is offered again after the program exits.",
)
MIN_ANALYSIS_HEIGHT = 9  # lines below the outline
ANALYSIS_LABEL_WIDTH = 14


def list_help_topics(editor: EditorController) -> list[tuple[str, str]]:
    remarks = editor.diagnostics.remarks if editor.diagnostics else []
    topics = [*(MAP_TOPICS if editor.outline is None else GRAPH_TOPICS), SAVING_TOPIC]
    return [("Warnings", "\n".join(remarks)), *topics] if remarks else topics


def get_outline_height(panel_height: int) -> int:
    return max(panel_height - MIN_ANALYSIS_HEIGHT, 3)


def get_end_label(tool: str) -> str:
    return "end the selection" if tool == "select" else f"end the {tool}"


def format_side_panel(
    editor: EditorController, hints: list[Hint], width: int, height: int
) -> list[Line]:
    """`hints`, which the key bar may have no space for, go at the bottom if they fit."""
    rows: list[Line] = []
    if (painter := editor.painter).has_map:
        brush = painter.brush
        tile: Line = [(brush.name, "strong"), f": {brush.effect}" if brush.effect else ""]
        cursor = "row {}, column {}".format(*painter.cursor)
        cursor += "" if editor.cursor_value is None else f": {format_number(editor.cursor_value)}"
        tools = _format_tools(painter)
        while len(tools) > 2 and lines.measure_width(tools) > width:
            tools = tools[:-2]
        rows += [tools]
        rows += format_labelled("Tile", tile, width, min_line_count=2)
        rows += format_labelled("Cursor", cursor, width, max_line_count=1)
    elif editor.outline is not None:
        outline_height = get_outline_height(height)
        rows += format_outline(editor.outline, editor.current_solution, width, outline_height)
    is_solved = editor.current_solution is not None
    rows += [lines.format_rule("Analysis" if is_solved or editor.error else "Solving…", width)]
    if editor.solution is not None:
        rows += _format_analysis(editor.solution, editor.diagnostics, is_solved, width)
    if len(editor.state_factors) > 1 and editor.error is None:
        rows += _format_factors(editor.state_factors, width)
    rows += _format_remarks(editor, width, height - len(rows))
    hint_rows = _format_hints(hints, width)[: max(height - len(rows) - 1, 0)]
    return [*rows, *[""] * (height - len(rows) - len(hint_rows)), *hint_rows]


def find_tool_offset(painter: Painter, column: int) -> int:
    """Return how far the tool at `column` is after the selected one."""
    span_index = lines.find_span_at(_format_tools(painter), column)
    return (span_index or 0) // 2


def _format_tools(painter: Painter) -> Line:
    """The selected tool, and then those that Tab reaches. Each is two spans."""
    index = painter.tools.index(painter.tool)
    spans: list[Span] = [("Tool".ljust(lines.LABEL_WIDTH), "dim"), (painter.tool, "agent selected")]
    for tool in (*painter.tools[index + 1 :], *painter.tools[:index]):
        spans += (" › ", "dim"), (tool, "dim")
    return spans


def _format_hints(hints: list[Hint], width: int) -> list[Line]:
    cells: list[list[Span]] = [
        [(hint.keys, "key"), (f" {hint.label}".ljust(HINT_WIDTH - len(hint.keys)), "dim")]
        for hint in hints
    ]
    column_count = max((width + 1) // HINT_WIDTH, 1)
    return [list(chain(*row)) for row in batched(cells, column_count, strict=False)]


def _format_analysis(
    solution: DraftSolution, diagnostics: DraftDiagnostics | None, is_current: bool, width: int
) -> list[Line]:
    """The results for an older version are dimmed until the new ones arrive."""
    level, analysis = solution.level, solution.analysis
    if analysis is None:
        reason = level.world.missing_model_reason
        return wrap_line(f"There is no exact model, because {reason}.", width)
    shortest, win = (format_count(analysis.shortest or 0, "move"), "strong"), ("…", "")
    if analysis.winnable is None:
        shortest = "no goal state", ""
    elif not analysis.winnable:
        shortest, win = ("no way to win", "bad strong"), ("0%", "")
    elif diagnostics is not None:
        probability = diagnostics.win_probability
        text = "not known" if probability is None else format_percent(probability)
        role = "" if diagnostics.version is solution.version else "dim"
        win = f"{text} in {format_count(level.max_steps, 'step')}", role
    start_value = format_number(analysis.solution.start_value, 3)
    results = {
        "Shortest path": shortest,
        "Max P(win)": win,
        "V*(s₀)": (f"{start_value} at γ {level.gamma:g}", ""),
        "States": (f"{analysis.states:,}", ""),
    }
    if analysis.winnable is None:
        del results["Max P(win)"]
    return [
        [(label.ljust(ANALYSIS_LABEL_WIDTH), "dim"), (text, role if is_current else "dim")]
        for label, (text, role) in results.items()
    ]


def _format_factors(factors: Sequence[tuple[str, int]], width: int) -> list[Line]:
    """The largest first. Their product bounds the count of reachable states."""
    terms = (
        f"{format_power_of_ten(math.log10(count))} ({name})".replace(" ", "\N{NO-BREAK SPACE}")
        for name, count in sorted(factors, key=lambda factor: -factor[1])
        if count
    )
    return wrap_line([(f"reachable ≤ {' × '.join(terms)}", "dim")], width, max_line_count=2)


def _format_remarks(editor: EditorController, width: int, height: int) -> list[Line]:
    remarks, role = [], "warning"
    if editor.error is not None:
        remarks, role = [editor.error], "bad"
    elif editor.diagnostics is not None:
        remarks = editor.diagnostics.remarks
        role = role if editor.diagnostics.version is editor.draft.current else "dim"
    if editor.saver.autosaver.error is not None:
        remarks = [*remarks, "The draft cannot be autosaved. Save it with ctrl+s."]
    rows: list[Line] = []
    for index, remark in enumerate(remarks):
        spans: Line = [("! ", f"{role} strong"), (remark, role)]
        remark_rows = wrap_line(spans, width, max_line_count=max(height, 1))
        if rows and len(rows) + len(remark_rows) + (index < len(remarks) - 1) > height:
            return [*rows, [(f"and {len(remarks) - index} more, under ? help", "dim")]]
        rows += remark_rows
    return rows
