"""The side panel's lines on a tree search."""

from playground.tui.lines import Line, format_labelled, format_rule, wrap_line
lazy from playground.games.tictactoe.search_view import SearchSummary


def format_search(summary: SearchSummary, width: int) -> list[Line]:
    return [
        format_rule(summary.title, width),
        *format_labelled("Move", [(summary.best_move, "agent")], width, max_line_count=1),
        *format_labelled("Visits", [summary.visits], width, max_line_count=1),
        *wrap_line([("Principal variation ", "dim"), summary.principal_variation], width, 2),
    ]
