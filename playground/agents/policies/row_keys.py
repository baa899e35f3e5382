"""Maps a table's keys to states. A key is an index, a name, a cell, a board or an observation."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from playground.errors import InputError
from playground.formats.tables.cells import parse_index, parse_integer, parse_key
from playground.formats.tables.headings import normalize_name
from playground.games.level import Level
from playground.text import quote_value
lazy from playground.agents.policies import boards

type RowFinder = Callable[[object], int | None]

_PREFIXED_NUMBER = re.compile(r"(?:s|state)[\s_-]*(\d{1,9})", re.IGNORECASE)


def get_grid_shape(level: Level) -> tuple[int, int] | None:
    """Return the map's (height, width), if each cell is exactly one state."""
    world = level.world
    has_states = level.observations_are_states and not world.forwards_info
    info = world.get_info(world.observation_count - 1) if has_states else {}
    if "row" not in info or "column" not in info or "boxes" in info:  # "boxes": other things move
        return None
    height, width = info["row"] + 1, info["column"] + 1
    return (height, width) if height * width == world.observation_count else None


class StateKeys:
    """Maps keys to table rows. The notation is chosen once, from all the keys."""

    def __init__(self, level: Level) -> None:
        self.level, self.row_count = level, level.world.observation_count
        self.states = range(self.row_count if level.observations_are_states else 0)
        self.info = level.world.get_info(0) if self.states and not level.world.forwards_info else {}
        self.has_cells = {"row", "column"} <= self.info.keys()
        # The agent's mark, where states are numbered in base 3: in Tic-Tac-Toe itself.
        is_ternary = level.game == "tictactoe" and boards.has_ternary_states(level.world)
        self.side: str | None = self.info.get("side") if is_ternary else None

    def find_rows(self, keys: Sequence[object], notes: list[str]) -> list[int]:
        """Return the row of each key, and add to `notes` how the keys were read."""
        find_row = self._select_notation(keys, notes)
        rows: dict[int, object] = {}
        for key in keys:
            row = find_row(key)
            if row is None:
                raise InputError(
                    f"its key {quote_value(key)} is no state of {self.level.id}. Key it by"
                    f" {self._describe_notations()}."
                )
            if row in rows:
                raise InputError(f"state {quote_value(key)} has two rows. Keep one.")
            rows[row] = key
        return list(rows)

    def are_states(self, keys: Sequence[object]) -> bool:
        find_row = self._select_notation(keys, [])
        return all(find_row(key) is not None for key in keys)

    def are_boards(self, keys: Sequence[object]) -> bool:
        return self.side is not None and any(map(boards.split_board, keys))

    def _select_notation(self, keys: Sequence[object], notes: list[str]) -> RowFinder:
        # A graph's states may be named 0, 1, 2, ..., and yet be numbered in another order.
        if "name" in self.info and all(self._find_by_name(key) is not None for key in keys):
            return self._find_by_name
        if self.side and self.are_boards(keys):
            find_board = boards.build_board_finder(keys, self.side, notes)
            return lambda key: find_board(key) if boards.split_board(key) else self._find_row(key)
        if all(self._find_by_observation(key) is not None for key in keys):
            return self._find_by_observation
        # A complete index counts the rows, whatever the observations. R and MATLAB count from 1.
        numbers = set(map(parse_integer, keys)) if len(keys) == self.row_count else set()
        if numbers == set(range(len(keys))):
            return parse_integer
        if numbers == set(range(1, len(keys) + 1)):
            notes.append("Its states are numbered from 1.")
            return lambda key: (parse_integer(key) or 0) - 1
        return self._find_row

    def _find_row(self, key: object) -> int | None:
        world = self.level.world
        if (number := parse_integer(key)) is not None:
            if world.find_observation_index and self._has_integer_observations:
                return world.find_observation_index(number)
            return number if 0 <= number < self.row_count else None
        if isinstance(cell := parse_key(key), tuple):
            if self.has_cells:
                return self._by_cell.get(tuple(map(parse_index, cell)))
            return self._find_by_observation(cell)
        row = self._find_by_name(key) if isinstance(key, str) else None
        if row is None and isinstance(key, str) and "name" not in self.info:
            match = _PREFIXED_NUMBER.fullmatch(key.strip())
            return self._find_row(match[1]) if match else None
        return row

    def _find_by_name(self, key: object) -> int | None:
        if self.level.game == "tictactoe" and self.side is None:
            return boards.find_graph_state(self.level.world, key)
        if isinstance(key, str) or (self._has_numbered_names and parse_index(key) is not None):
            return self._by_name.get(normalize_name(str(key)))
        return None

    def _find_by_observation(self, key: object) -> int | None:
        find_index = self.level.world.find_observation_index
        return find_index(_parse_observation(parse_key(key))) if find_index else None

    def _describe_notations(self) -> str:
        numbers = f"number, from 0 to {self.row_count - 1:,}"
        if self.has_cells:
            return f"{numbers}, or by (row, column)"
        if self.level.world.find_observation_index:
            return f"an observation in {self.level.world.observation_space or 'its space'}"
        if not self.states:
            return numbers
        return f"{numbers}, or as in {quote_value(self.level.look.describe(1 % self.row_count))}"

    @cached_property
    def _has_integer_observations(self) -> bool:
        return getattr(self.level.world.observation_space, "shape", ()) == ()

    @cached_property
    def _has_numbered_names(self) -> bool:
        return parse_index(self.level.look.describe(0)) is not None

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {normalize_name(self.level.look.describe(state)): state for state in self.states}

    @cached_property
    def _by_cell(self) -> dict[tuple[int | None, ...], int]:
        """Empty if a cell has several states, such as with and without a key."""
        infos = map(self.level.world.get_info, self.states)
        cells = [(info["row"], info["column"]) for info in infos]
        rows: dict[tuple[int | None, ...], int] = {
            cell: state for state, cell in enumerate(cells) if min(cell) >= 0
        }
        return rows if len(rows) == sum(min(cell) >= 0 for cell in cells) else {}


def _parse_observation(key: object) -> object:
    """Return `key` with its text as numbers: ("14", "10", "False") gives (14, 10, 0)."""
    if isinstance(key, tuple):
        return tuple(map(_parse_observation, key))
    if isinstance(key, str) and (word := key.strip().casefold()) in ("false", "true"):
        return int(word == "true")
    return key if (number := parse_integer(key)) is None else number
