"""Shows a search on a board: each move's value and visits, and the principal variation."""

from typing import NamedTuple

from playground.games.tictactoe.rules import Rules, get_mark_to_move
from playground.games.tictactoe.searcher import MoveEstimate, SearchReport
from playground.render.board_scene import ActionLabel, BoardScene
from playground.render.overlay import Overlay, format_to_width

_COLOUR_SCALE = Overlay(scale=0.6)  # few estimates are more decisive than this


class SearchSummary(NamedTuple):
    title: str
    best_move: str
    visits: str  # of the best move, and of all moves
    principal_variation: str


def draw_estimates(scene: BoardScene, rules: Rules, report: SearchReport) -> None:
    """`scene` must show the position that was searched."""
    scene.labels = frozendict(
        {
            action: _build_label(estimate, action == report.best_action)
            for action, estimate in report.estimates.items()
        }
    )
    position, cells = report.position, []
    for action in report.principal_variation:
        cells.append(rules.find_target_cell(position, action))
        position = rules.apply_action(position, action)
    scene.variation = cells


def summarize_search(name: str, rules: Rules, report: SearchReport) -> SearchSummary:
    visit_count, value = report.estimates[report.best_action]
    # A variation is written as it is typed: by digit, where actions have one.
    has_digits = rules.gravity or rules.action_count <= 10
    moves = [str(a) if has_digits else rules.action_names[a] for a in report.principal_variation]
    return SearchSummary(
        f"{name} for {get_mark_to_move(report.position)}",
        f"{rules.action_names[report.best_action]}, value ≈ {value:+.2f}",
        f"{visit_count:,} of {report.simulation_count:,}",
        " ".join(moves),
    )


def _build_label(estimate: MoveEstimate, is_best: bool) -> ActionLabel:
    visit_count, value = estimate
    value = round(value, 2)
    text, colour = (
        "★" * is_best + format_to_width(value, 4),
        _COLOUR_SCALE.compute_heat_colours(value),
    )
    return ActionLabel(text, int(colour), _abbreviate_count(visit_count), value)


def _abbreviate_count(count: int) -> str:
    """Return such as 640, 12k or 3M."""
    if count < 1000:
        return str(count)
    return f"{count // 1000}k" if count < 1_000_000 else f"{count // 1_000_000}M"
