"""A reviewed episode's moves: their marks on the board, and the reasons for them."""

from collections import Counter
from typing import NamedTuple

from playground.games.analysis.level_analysis import LevelAnalysis
from playground.games.level import Level
from playground.mdp.coaching import MoveMark, Review, grade
from playground.mdp.episode import Episode
from playground.mdp.policy import Step
from playground.mdp.preview import explain_regret, list_distinct_outcomes
from playground.render import colours
from playground.render.badges import Badge, BoardCell, StepCells
from playground.render.directions import ARROWS_BY_NAME
from playground.text import format_count, format_number, format_percent

MAX_MARKED_STEP_COUNT = 200  # the latest ones; each needs a scene to find its cell
BETTER_ACTION_GLYPH = "★"


class MarkStyle(NamedTuple):
    glyph: str
    colour: colours.Colour


# In increasing priority: a cell with several moves shows the last of these.
MARK_STYLES = frozendict(
    {
        MoveMark.UNGRADED: MarkStyle("=", colours.GREY),
        MoveMark.BEST: MarkStyle("✓", colours.GOOD),
        MoveMark.UNLUCKY: MarkStyle("~", colours.STOCHASTIC),
        MoveMark.INACCURACY: MarkStyle("?", colours.STOCHASTIC),
        MoveMark.MISTAKE: MarkStyle("✗", colours.BAD),
    }
)
_PRIORITIES = frozendict({mark: index for index, mark in enumerate(MARK_STYLES)})


class MoveAnnotations:
    """`number` is a step's number, from 1. At 0 no move has been made."""

    def __init__(self, analysis: LevelAnalysis, review: Review, episode: Episode[int]) -> None:
        self.review, self._analysis, self._history = review, analysis, episode.history
        self.marks = [part.classify_move(review.scale) for part in review.parts]
        self.mark_counts = Counter(self.marks)
        self._cell_cache: dict[Step[int], StepCells | None] = {}

    def get_better_action(self, number: int) -> int | None:
        if number and self.review.parts[number - 1].is_mistake:
            return int(self._analysis.solution.policy[self._history[number - 1].state])
        return None

    def explain_move(self, number: int) -> list[str]:
        """Return short lines: the verdict on a move, and then its reasons."""
        analysis, step = self._analysis, self._history[number - 1]
        terms, names = self.review.parts[number - 1], analysis.level.actions
        pair = step.state, step.action
        if (better_action := self.get_better_action(number)) is not None:
            regret, discounted = format_number(terms.regret), format_number(terms.cost)
            suffix = "" if regret == discounted else f" (discounted {discounted})"
            cause = explain_regret(analysis.model, analysis.solution, *pair, names)
            verdict = f"{names[better_action]} was better"
            return [verdict, f"regret {regret}{suffix}", f"{cause.quantity}:", cause.comparison]
        verdict = grade(analysis.solution, *pair).verdict(names)
        if self.marks[number - 1] is MoveMark.UNLUCKY:
            probability = format_percent(step.probability or 0)
            td_error = format_number(terms.td_error)
            return [verdict, f"outcome probability {probability}", f"TD error {td_error}"]
        return [verdict]

    def build_badges(self, number: int) -> dict[BoardCell, Badge]:
        """Mark the moves up to step `number`, and the most probable result of its better action."""
        index_by_cell: dict[BoardCell, int] = {}
        for index in range(max(number - MAX_MARKED_STEP_COUNT, 0), number):
            if (cells := self._find_cells(self._history[index])) is not None:
                previous_mark = self.marks[index_by_cell.get(cells.action, index)]
                is_worst = _PRIORITIES[self.marks[index]] >= _PRIORITIES[previous_mark]
                if is_worst or index == number - 1:
                    index_by_cell[cells.action] = index
        badges = {}
        for cell, index in index_by_cell.items():
            glyph, colour = MARK_STYLES[self.marks[index]]
            badges[cell] = Badge(colour, (glyph + self._get_arrow(self._history[index]),), glyph)
        return badges | self._build_better_badge(number, badges)

    def _build_better_badge(
        self, number: int, badges: dict[BoardCell, Badge]
    ) -> dict[BoardCell, Badge]:
        if (action := self.get_better_action(number)) is None:
            return {}
        played = self._history[number - 1]
        outcome = list_distinct_outcomes(self._analysis.model, played.state, action)[0]
        step = Step.from_outcome(played.state, action, outcome)
        cells, played_cells = self._find_cells(step), self._find_cells(played)
        if cells is None or played_cells is None:
            return {}
        text = BETTER_ACTION_GLYPH + self._get_arrow(step)
        # On a grid both actions start in one cell, so the better one is shown where it leads.
        cell = cells.outcome if cells.action == played_cells.action else cells.action
        if cell == played_cells.action:
            return {cell: badges[cell]._replace(lines=(*badges[cell].lines, text))}
        return {cell: Badge(colours.AGENT, (text,), BETTER_ACTION_GLYPH)}

    def _get_arrow(self, step: Step[int]) -> str:
        """Return the arrow of the action's key, or "" if no arrow key plays it."""
        controls = self._analysis.level.look.controls
        arrows = (ARROWS_BY_NAME.get(key, "") for key in controls if controls[key] == step.action)
        return next(filter(None, arrows), "")

    def _find_cells(self, step: Step[int]) -> StepCells | None:
        if step not in self._cell_cache:
            scene = self._analysis.level.look.scene(step.next_state, step)
            self._cell_cache[step] = scene.get_step_cells()
        return self._cell_cache[step]


def summarize_review(level: Level, review: Review, subject: str) -> str:
    """Return one sentence. A loop explains an episode better than any one of its steps."""
    if (loop := review.loop) is None:
        return review.sentence(subject)
    extent = f"{format_count(loop.step_count, 'step')} in {format_count(loop.state_count, 'state')}"
    if (cause := loop.cause) is None:
        return f"Loop of {extent}: {loop.visit_count:,} visits to state {loop.state}."
    action = f"{level.actions[cause.action]} in state {cause.state}"
    regret = format_number(cause.regret)
    return f"Loop of {extent}: {action}, {cause.visit_count:,} times, regret {regret}."
