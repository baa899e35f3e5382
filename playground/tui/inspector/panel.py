"""The inspector's side panel."""

from playground.controllers.inspector import InspectorController
from playground.experiments.debugging.analysis import PolicyAnalysis
from playground.experiments.debugging.state_report import StateReport
from playground.mdp.preview import list_distinct_outcomes
from playground.render.overlay import format_probability, format_to_width
from playground.render.text_layout import get_visible_range, pad_text
from playground.text import format_count, format_number, format_percent, format_signed
from playground.tui.lines import Line, Span, format_rule, get_cursor_style, get_sign_role, wrap_line

NUMBER_WIDTH = 7
MIN_TABLE_HEIGHT = 5


def _format_cell(value: float | None) -> str:
    if value is None:
        return "?".rjust(NUMBER_WIDTH)
    text = format_number(value, 3) if value else "0"
    return (text if len(text) < NUMBER_WIDTH else format_to_width(value, NUMBER_WIDTH - 1)).rjust(
        NUMBER_WIDTH
    )


def format_diagnosis(
    controller: InspectorController, width: int, height: int
) -> tuple[list[Line], dict[int, int]]:
    """Return the lines, and the state on each line of the table."""
    if (diagnosis := controller.diagnosis) is None:
        return [[("Analysing…", "dim")]], {}
    lines = wrap_line(diagnosis.summary, width)
    if diagnosis.conclusion:
        max_line_count = max(height - len(lines) - 2 - MIN_TABLE_HEIGHT, 3)
        lines += ["", *wrap_line([(diagnosis.conclusion, "warning")], width, max_line_count)]
    if not diagnosis.states:
        return lines, {}
    names, selected_index = controller.level.actions, controller.listed_index
    state_width = max(len(str(controller.model.state_count)), 5) + 1
    name_width = max((width - state_width - 2 * NUMBER_WIDTH - 1) // 2, 2)

    def format_row(state: str, chosen: str, best: str, numbers: str) -> str:
        actions = "".join(f"{pad_text(name, name_width - 1)} " for name in (chosen, best))
        return f"{state:{state_width}} {actions}{numbers}"

    title, order = f"Suboptimal states: {diagnosis.suboptimal_count:,}", ", by regret × visits"
    title += order if len(title + order) <= width else ""
    header = format_row(" state", "agent", "optimal", " regret visits")
    lines += ["", format_rule(title, width), [(header, "dim")]]
    states_by_line = {}
    for index in get_visible_range(selected_index or 0, len(diagnosis.states), height - len(lines)):
        state, regret, visits, chosen, best = diagnosis.states[index]
        marker, role = get_cursor_style(index == selected_index)
        numbers = _format_cell(regret) + _format_cell(visits)
        states_by_line[len(lines)] = state
        lines.append([(format_row(f"{marker}{state}", names[chosen], names[best], numbers), role)])
    return lines, states_by_line


def format_state(
    controller: InspectorController, has_breakpoint: bool, width: int, height: int
) -> list[Line]:
    level, state, analysis = controller.level, controller.state, controller.analysis
    heading: list[Span] = [(f"State {state}", "strong"), f"  {level.look.describe(state)}"]
    lines = wrap_line([*heading, ("  ● breakpoint" * has_breakpoint, "bad")], width, 2)
    if analysis is None or (report := controller.report) is None:
        return [*lines, [("Analysing…", "dim")]]
    if (selected := controller.action) is None or report.optimal_action is None:
        return [*lines, "", *wrap_line("Terminal: it has no actions, and its value is 0.", width)]
    lines += _format_summary(report, level.actions, width)
    compared = list(dict.fromkeys([selected, report.optimal_action]))
    row_count = max(height - len(lines) - 1 - 4 * len(compared), 2)
    lines += _format_actions(report, level.actions, selected, width, row_count)
    line_count = max((height - len(lines)) // len(compared) - 1, 1)
    for action in compared:
        roles = ["agent"] * (action == report.action) + ["optimal"] * (
            action == report.optimal_action
        )
        title = level.actions[action] + (f" ({', '.join(roles)})" if roles else "")
        lines.append(
            [
                (
                    pad_text(f"{title}: p, r, s′ {'─' * width}"[: width - 7], width - 7)
                    + " V*(s′)",
                    "dim",
                )
            ]
        )
        lines += _format_outcomes(analysis, state, action, width, line_count)
    return lines


def _format_summary(report: StateReport, names: tuple[str, ...], width: int) -> list[Line]:
    optimal_value: list[Span] = [("V* ", "dim"), format_number(report.optimal_value, 3)]
    if report.action is None or report.value is None or report.regret is None:
        return [[("The agent has not been observed here.", "dim")], optimal_value, ""]
    assert report.optimal_action is not None
    [probability] = (
        entry.probability or 0 for entry in report.actions if entry.action == report.action
    )
    suffix = "" if probability == 1 else f" ({format_percent(probability)})"
    verdict: list[Span] = [f"The agent plays {names[report.action]}{suffix}"]
    if report.action == report.optimal_action:
        verdict += [", which is ", ("optimal", "good"), "."]
    else:
        verdict += ["; ", (f"{names[report.optimal_action]} is optimal", "bad"), "."]
    values: list[Span] = [("V^π ", "dim"), format_number(report.value, 3), "  ", *optimal_value]
    regret = (format_number(report.regret, 3), "bad" if report.regret else "")
    visits: list[Span] = [
        ("  visits ", "dim"),
        format_number(report.visits),
        (" per episode", "dim"),
    ]
    return [*wrap_line(verdict, width, 2), values, [("regret ", "dim"), regret, *visits]]


def _format_actions(
    report: StateReport, names: tuple[str, ...], selected: int, width: int, row_count: int
) -> list[Line]:
    has_learned_q = report.actions[0].learned_q is not None
    headings = ["π", *["own Q"] * has_learned_q, "Q^π", "Q*"]
    name_width = width - NUMBER_WIDTH * len(headings) - 2
    header = pad_text(" action", name_width - 1) + "".join(h.rjust(NUMBER_WIDTH) for h in headings)
    lines: list[Line] = [[(f" {header}", "dim")]]
    index = [entry.action for entry in report.actions].index(selected)
    for entry in (
        report.actions[i] for i in get_visible_range(index, len(report.actions), row_count)
    ):
        marker, role = get_cursor_style(entry.action == selected)
        percent = "?" if entry.probability is None else format_probability(entry.probability) or "·"
        values = [*[entry.learned_q] * has_learned_q, entry.policy_q, entry.optimal_q]
        name = pad_text(f"{marker} {names[entry.action]}", name_width)
        text = name + percent.rjust(NUMBER_WIDTH) + "".join(map(_format_cell, values))
        mark = (" ★", "good") if entry.is_optimal else (" !" * bool(entry.probability), "bad")
        lines.append([(text, role), mark])
    return lines


def _format_outcomes(
    analysis: PolicyAnalysis, state: int, action: int, width: int, line_count: int
) -> list[Line]:
    outcomes = list_distinct_outcomes(analysis.model, state, action)
    visible_count = len(outcomes) if len(outcomes) <= line_count else max(line_count - 1, 1)
    lines: list[Line] = [
        [
            f"{format_percent(probability or 0):>6}",
            (f"{format_signed(reward):>6} ", get_sign_role(reward)),
            pad_text(f"→ {next_state}  {analysis.level.look.describe(next_state)}", width - 20),
            _format_cell(float(analysis.solution.values[next_state])),
        ]
        for next_state, reward, _, _, probability in outcomes[:visible_count]
    ]
    if hidden_count := len(outcomes) - visible_count:
        lines.append([(f"  and {format_count(hidden_count, 'more outcome')}", "dim")])
    return lines[:line_count]
