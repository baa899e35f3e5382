"""The blocks of text of an episode's review."""

from playground.controllers.play.annotations import (
    BETTER_ACTION_GLYPH,
    MARK_STYLES,
    MoveAnnotations,
)
from playground.controllers.play.replay import ReviewSection
from playground.games.level import Level
from playground.mdp.coaching import MoveMark, Review
from playground.mdp.episode import Episode
from playground.render.text_layout import get_visible_range, pad_text
from playground.text import format_number
from playground.tui.lines import Line, Span, format_rule, wrap_line

MAX_REGRET_ROW_COUNT = 5
EXPLANATION_LINE_COUNT = 4
_MARK_ROLES = frozendict(best="good", inaccuracy="warning", mistake="bad", unlucky="warning")


def _get_role(mark: MoveMark) -> str:
    return _MARK_ROLES.get(mark, "dim")


def format_legend(annotations: MoveAnnotations) -> Line:
    """Format each mark's glyph, name and number of moves."""
    spans: list[Span] = []
    for mark in MoveMark:
        if (count := annotations.mark_counts[mark]) or mark is not MoveMark.UNGRADED:
            spans += [(f"{MARK_STYLES[mark].glyph} {mark}", _get_role(mark)), f" {count:,}  "]
    return [*spans, (f"{BETTER_ACTION_GLYPH} better action", "agent")]


def format_move(annotations: MoveAnnotations, number: int, width: int) -> list[Line]:
    """Format a strip of all the moves' marks, and the verdict on step `number`."""
    marks, strip = annotations.marks, list[Span]([("Moves    ", "dim")])
    for index in get_visible_range(max(number - 1, 0), len(marks), width - 11):
        glyph, role = MARK_STYLES[marks[index]].glyph, _get_role(marks[index])
        strip.append((f"[{glyph}]", f"{role} strong") if index == number - 1 else (glyph, role))
    text: Line = [("the start of the episode", "dim")]
    if number:
        mark, explanation = marks[number - 1], "\n".join(annotations.explain_move(number))
        text = [(f"{mark.capitalize()}: ", f"{_get_role(mark)} strong"), explanation]
    lines = wrap_line(text, width, EXPLANATION_LINE_COUNT + 1)
    return [strip, *lines, *[""] * (EXPLANATION_LINE_COUNT - len(lines))]


def format_section(
    section: ReviewSection, level: Level, review: Review, episode: Episode, number: int, width: int
) -> list[Line]:
    """`episode` is the whole episode, and `number` the step in view."""

    def format_term(label: str, value: float, role: str = "") -> Line:
        value = 0.0 if abs(value) < 1e-9 * review.scale else value
        text = f" {format_number(value, 3)}"
        return [pad_text(label, width - len(text)), (text, role if value else "")]

    match section:
        case ReviewSection.RETURN:
            title = "Return, in discounted terms"
            rows = [
                format_term("V*(s₀), no step limit", review.start_value),
                format_term("Regret", -review.cost, "bad"),
                format_term("Transition randomness", review.luck, "warning"),
            ]
            if not episode.terminated:
                label = (
                    "Minus V* at truncation" if episode.is_over else "Minus V* of the last state"
                )
                rows.append(format_term(label, -review.truncated_value))
            rows.append(format_term("Return", episode.discounted_return, "strong"))
        case ReviewSection.REGRET:
            title = "Discounted regret by (s, a)"
            header = f"{'state':>6} {'action':{width - 23}} visits   regret"
            rows = [[(header, "dim")]] if review.action_regrets else []
            for state, action, count, regret, _ in review.action_regrets[:MAX_REGRET_ROW_COUNT]:
                label = f"{state:>6} {pad_text(level.actions[action], width - 23)}{count:>7,}"
                rows.append(format_term(label, regret, "bad"))
        case ReviewSection.STEPS:
            title, rows = "Largest regret or TD error", []
            for step, size, kind in sorted(review.turning_points):
                quantity, role = ("regret", "bad") if kind == "mistake" else ("TD error", "warning")
                label = f"{'▸' if step == number else ' '} step {step}: discounted {quantity}"
                rows.append(format_term(label, abs(size) if kind == "mistake" else size, role))
    return [format_rule(title, width), *(rows or [[("none", "dim")]])]
