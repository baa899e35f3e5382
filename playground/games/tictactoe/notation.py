"""Reads the key `board`, and refuses a position that no game can reach."""

from playground.errors import LevelError
from playground.games.tictactoe.rules import CLASSIC_RULES, Position, Rules, iterate_cells
from playground.text import format_count, quote_value

EMPTY_SYMBOLS = ".-_"
_SEPARATORS = "/|,"
_MAX_RETRACTED_COUNT = 5000  # after searching so many positions, a board is accepted


def split_rows(text: str) -> list[str]:
    """Return the rows of `text`, in upper case. Slashes or line breaks separate them."""
    separator = "/" if "/" in text else "\n" if "\n" in text.strip() else None
    rows = (_remove_separators(row) for row in text.upper().split(separator))
    return [row for row in rows if row]


def parse_position(text: str, rules: Rules, side: str) -> Position:
    """Return the position from the point of view of `side`, who must be the player to move."""
    cells = _remove_separators(text.upper())
    if not cells:
        return Position()
    if (marks := parse_marks(text, rules)) is None:
        problem = _find_shape_problem(text, rules)
    else:
        position = marks if side == "X" else marks.swap_players()
        if (problem := _find_position_problem(position, rules, side)) is None:
            return position
    subject = f"board is {quote_value(text)}," if len(cells) <= 20 else "board is a position"
    raise LevelError(f"{subject} {problem}", ("board",))


def parse_marks(text: str, rules: Rules) -> Position | None:
    """Return the marks of X and of O, or None if `text` is not a board of this size."""
    if _find_shape_problem(text, rules):
        return None
    cells = _remove_separators(text.upper())
    return Position(*(sum(1 << i for i, c in enumerate(cells) if c == mark) for mark in "XO"))


def _remove_separators(text: str) -> str:
    return "".join(symbol for symbol in text if not symbol.isspace() and symbol not in _SEPARATORS)


def _find_shape_problem(text: str, rules: Rules) -> str | None:
    rows = split_rows(text)
    widths, symbols = set(map(len, rows)), "".join(rows)
    is_rectangle = len(rows) > 1 and len(widths) == 1 and widths != {1}
    has_shape = len(symbols) == rules.cell_count and not (is_rectangle and len(rows) != rules.rows)
    if has_shape and set(symbols) <= set("XO" + EMPTY_SYMBOLS):
        return None
    if is_rectangle and not has_shape:
        return (
            f"with {len(rows)} rows of {len(rows[0])} cells, but rows is {rules.rows} and columns"
            f" is {rules.columns}. Change the board or those keys."
        )
    if rules == CLASSIC_RULES:
        return 'but must be three rows of X, O and dots, such as "O.X/XXO/O..".'
    shape = f"{format_count(rules.rows, 'row')} of {format_count(rules.columns, 'cell')}"
    return f"that is not {shape}. Write X, O or a dot for each cell, and / between the rows."


def _find_position_problem(position: Position, rules: Rules, side: str) -> str | None:
    occupied_cells = position.occupied_cells
    if rules.gravity:
        above_bottom = occupied_cells & ((1 << rules.cell_count - rules.columns) - 1)
        for cell in iterate_cells(above_bottom & ~(occupied_cells >> rules.columns)):
            return (
                f"where a disc in column {cell % rules.columns} has an empty cell below it. Fill"
                " that cell, remove the disc, or turn gravity off."
            )
    if rules.get_ending(position):
        return "where the game is already over. Remove a mark."
    x_count, o_count = (marks.bit_count() for marks in position[:: 1 if side == "X" else -1])
    if occupied_cells and x_count - o_count != (side == "O"):
        return (
            f"where it is not {side}'s move: X moves first, and there are {x_count} X and {o_count}"
            " O. Change the board or the side."
        )
    if rules.gravity and not _can_be_stacked(position, rules):
        return "whose discs no order of alternating moves can stack. Swap or move some discs."
    return None


def _can_be_stacked(position: Position, rules: Rules) -> bool:
    """Retract top discs, of each player in turn, in search of the empty board."""
    frontier, visited = [position], {position}
    while frontier and len(visited) < _MAX_RETRACTED_COUNT:
        if not (position := frontier.pop()).occupied_cells:
            return True
        previous_positions = set(rules.list_previous_positions(position.swap_players())) - visited
        visited |= previous_positions
        frontier += sorted(previous_positions)
    return bool(frontier)
