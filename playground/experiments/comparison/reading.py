"""Reads V or Q as a user saved it: an array, a grid like the map, a dict or a labelled table."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from playground.agents.policies.actions import ActionMapping
from playground.agents.policies.layout import Layout
from playground.agents.policies.predicted import FAMILY, read_predicted_values
from playground.agents.policies.row_keys import StateKeys, get_grid_shape
from playground.errors import InputError, prefix_errors
from playground.formats.agent_file import parse_agent
from playground.formats.agent_migration import migrate_agent
from playground.formats.files import parse_path
from playground.formats.parameter_file import parse_parameters
from playground.formats.tables.cells import (
    has_decimal_points,
    is_thousands_text,
    parse_key,
    parse_number,
)
from playground.formats.tables.columns import find_sheet_table
from playground.formats.tables.containers import find_table, is_container
from playground.formats.tables.grids import find_number_grid
from playground.formats.tables.headings import Role, get_role, split_tokens
from playground.formats.tables.reader import read_table_file
from playground.formats.tables.sheet import Sheet
from playground.formats.tables.table import MISSING, Cells, Table
from playground.games.grid.level import GridLevel
from playground.games.level import Level
from playground.mdp.arrays import Floats, Ints
from playground.text import format_count, quote_value

_V_NAME = re.compile(r"(optimal|state)*(v|u|values?|utility|utilities)(star|pi|s|table|function)*")
_Q_NAME = re.compile(r"(optimal)?(q|actionvalues?)(star|pi|table|values?|function)*")
_KEY_ROLES = Role.STATE, Role.ROW, Role.COLUMN, Role.INDEX


def read_values(
    source: object, level: Level, action_order: str | Sequence[str] | None, notes: list[str]
) -> Floats:
    """Return V[state] or Q[state, action], and add to `notes` how `source` was read."""
    reader = _ValueReader(level, action_order, notes)
    if not isinstance(source, str | os.PathLike):
        with prefix_errors("values"):
            return reader.read_contents(source)
    contents = read_table_file(path := parse_path(source))
    if (parameters := parse_parameters(contents, path)) is not None:
        with prefix_errors(path):
            if parameters.family != FAMILY:
                raise InputError("this agent holds no table of values. Use `evaluate` on it.")
            return read_predicted_values(parameters, level)
    if (agent := parse_agent(contents, path)) is not None:
        agent = migrate_agent(agent, level)
        agent.check_compatibility(level)
        if agent.q is None:
            raise InputError(f"{path}: this agent holds only a policy. Use `evaluate` on it.")
        is_observed = agent.is_indexed_by_observation(level)
        return agent.q[level.world.observation_indices] if is_observed else agent.q
    with prefix_errors(path):
        return reader.read_contents(contents)


def get_map_shape(level: Level) -> tuple[int, int] | None:
    """Return (height, width) if each cell is one state, and any further state is terminal."""
    if (shape := get_grid_shape(level)) or not isinstance(level, GridLevel):
        return shape
    if not level.layout.has_dense_states:  # its states are numbered as they are reached
        return None
    height, width = level.layout.height, level.layout.width
    is_single_layer = not level.model.active_mask[height * width :].any()
    return (
        (height, width) if is_single_layer and level.model.state_count >= height * width else None
    )


class _ValueReader:
    def __init__(
        self, level: Level, action_order: str | Sequence[str] | None, notes: list[str]
    ) -> None:
        self.level, self.model, self.notes = level, level.model, notes
        self.actions = ActionMapping(level.actions, action_order, level.world.first_action_number)
        self.map_shape, self.state_keys = get_map_shape(level), StateKeys(level)
        self.layout = Layout(level, self.actions, self.state_keys, notes)
        # A transposed grid is read as it stands. Its mismatch then gets that diagnosis.
        self.grid_shapes = [] if self.map_shape is None else [self.map_shape, self.map_shape[::-1]]

    def read_contents(self, contents: object) -> Floats:
        table = self._arrange_table(self._find_table(contents))
        self.notes += table.notes
        cells = self._reshape_cells(table)
        if table.keys is None:
            rows = self._list_numbered_states(cells)
        else:
            rows = np.array(self.state_keys.find_rows(table.keys, self.notes), np.intp)
        numbers = self._parse_numbers(cells, table, rows)
        numbers[(numbers == MISSING) & table.is_sparse] = 0  # as in a defaultdict
        values = np.zeros((self.model.state_count, self.model.action_count)[: cells.ndim])
        if cells.ndim == 1:
            values[rows] = numbers
        else:
            values[rows[:, None], self._find_column_actions(table, cells.shape[1])] = numbers
        if missing_count := int(self.model.active_mask.sum() - self.model.active_mask[rows].sum()):
            self.notes.append(f"It lacks {format_count(missing_count, 'state')}, taken as 0.")
        return values

    def _find_table(self, contents: object) -> Table:
        if isinstance(contents, Sheet):
            for shape in self.grid_shapes:
                if (grid := find_number_grid(contents, shape)) is not None:
                    return grid
            return find_sheet_table(contents, self.level.actions, self.model.state_count)
        if isinstance(contents, np.ndarray) and contents.ndim == 0:  # np.save of a dict
            contents = contents.item()
        if isinstance(contents, Mapping) and (key := self._find_values_key(contents)) is not None:
            labels = {
                k: v for k, v in contents.items() if k in ("states", "actions") and is_container(v)
            }
            contents = {"table": contents[key]} | (labels if self._are_labels(labels) else {})
        return find_table(contents)

    def _find_values_key(self, contents: Mapping[object, object]) -> object:
        """Among named arrays, such as V and policy, return the name of V, or else of Q."""
        names = [key for key in contents if isinstance(key, str) and is_container(contents[key])]
        if {Role.STATE, Role.ROW} & {get_role(name) for name in names if name != "states"}:
            return None  # they are the columns of one table
        matches = (key for name in (_V_NAME, _Q_NAME) for key in names if _matches_name(name, key))
        return next(matches, None)

    def _are_labels(self, labels: Mapping[object, object]) -> bool:
        return all(np.ndim(np.asarray(value, object)) == 1 for value in labels.values())

    def _arrange_table(self, table: Table) -> Table:
        """Return it with only states as keys, and only actions as columns."""
        has_grid_shape = table.cells.shape in self.grid_shapes and min(table.cells.shape) > 1
        if has_grid_shape and all(map(str.isdecimal, table.columns or ())):
            return replace(table, keys=None, columns=None, key_names=())
        table = self._select_value_column(table)
        if (keys := table.keys) is not None and table.cells.size == len(keys):
            swapped = [key[::-1] if isinstance(key, tuple) else key for key in map(parse_key, keys)]
            has_coordinates = Role.COLUMN in map(get_role, table.key_names)
            if self.state_keys.are_states(keys) and not has_coordinates:
                return table  # `Layout` would take (row, column) for (state, action)
            if self.map_shape and not has_coordinates and self.state_keys.are_states(swapped):
                self.notes.append("Its keys are read as (column, row).")
                return replace(table, keys=swapped)
        return self.layout.arrange_table(table)

    def _select_value_column(self, table: Table) -> Table:
        """Drop what is saved beside a column of state values, such as the policy."""
        header = list(table.columns or ())
        if list(map(get_role, header)) == [Role.STATE]:
            raise InputError(f"it has only the column {quote_value(header[0])}. Add the values.")
        if len(table.key_names) > 1 and _matches_name(_V_NAME, table.key_names[-1]):
            cells = np.column_stack([np.array(table.keys, object), table.cells])
            table = Table(cells, columns=(header := [*table.key_names, *header]))
        named = [index for index, name in enumerate(header) if _matches_name(_V_NAME, name)]
        if len(named) != 1 or table.cells.ndim != 2 or len(table.cells) > self.model.state_count:
            return table
        if self.layout.find_actions(header):  # v may stand for the action down
            return table
        keys = [index for index, name in enumerate(header) if get_role(name) in _KEY_ROLES]
        columns = [*(header[index] for index in keys), "value"]
        return replace(table, cells=table.cells[:, [*keys, *named]], columns=columns)

    def _reshape_cells(self, table: Table) -> Cells:
        """Return the cells by [state] or [state, action]."""
        cells, (state_count, action_count) = table.cells, self.model.legal.shape
        if table.keys is None and cells.shape != (state_count, action_count):
            if cells.shape[:2] in self.grid_shapes:
                cells = cells.reshape(-1, *cells.shape[2:])
            elif cells.ndim == 2 and len(cells) == 1:
                cells = cells[0]
            elif cells.shape == (action_count, state_count):
                self.notes.append("It has a column for each state, and is read transposed.")
                cells = cells.T
        is_sparse = table.is_sparse and self.layout.find_actions(table.columns or ())
        if cells.shape[1:] == (1,) and not is_sparse:
            cells = cells[:, 0]
        if cells.shape[1:] not in ((), (action_count,)) and not (is_sparse and cells.ndim == 2):
            raise self._build_shape_error(table.cells)
        return cells

    def _list_numbered_states(self, cells: Cells) -> Ints:
        """An array may leave out the states that are off the map, walls, and terminal states."""
        model = self.model
        on_map = np.arange(model.state_count) < np.prod(self.map_shape or model.state_count)
        for mask, omitted in (
            (on_map | True, ""),
            (on_map, ""),
            (on_map & model.exists, "walls"),
            (model.active_mask, "terminal states" + " and walls" * (not model.exists.all())),
        ):
            if len(cells) == mask.sum():
                self.notes += [f"It is read as leaving out the {omitted}."] if omitted else []
                return np.flatnonzero(mask)
        raise self._build_shape_error(cells)

    def _find_column_actions(self, table: Table, count: int) -> list[int]:
        if (actions := self.layout.find_actions(table.columns or ())) and len(actions) == count:
            return actions
        if table.columns:
            names = ", ".join(self.level.actions[action] for action in self.actions.order)
            self.notes.append(f"Its columns {', '.join(table.columns)[:200]} are taken as {names}.")
        return self.actions.order

    def _parse_numbers(self, cells: Cells, table: Table, rows: Ints) -> Floats:
        """A wall or a terminal state may hold any text."""
        if cells.dtype.kind in "biuf":
            return cells.astype(float)
        numbers = np.empty(cells.shape)
        has_points = has_decimal_points(cells)
        is_transposed = (
            table.cells.shape != self.map_shape and table.cells.shape in self.grid_shapes
        )
        for index, cell in np.ndenumerate(cells):
            number, state = parse_number(cell), int(rows[index[0]])
            if has_points and is_thousands_text(cell):
                number = float(cell.replace(",", ""))
            if number is None and self.model.active_mask[state] and not is_transposed:
                raise InputError(
                    f"it has {quote_value(cell)} for state {state}"
                    f" ({self.level.look.describe(state)}), which is not a number. Give values; to"
                    " check a policy, use `evaluate`."
                )
            numbers[index] = np.nan if number is None else number
        return numbers

    def _build_shape_error(self, cells: Cells) -> InputError:
        state_count, action_count = self.model.legal.shape
        grid = f" or {self.map_shape}" if self.map_shape else ""
        return InputError(
            f"its shape is {cells.shape}, but on {self.level.id}, V has the shape"
            f" ({state_count},){grid}, and Q has ({state_count}, {action_count})."
        )


def _matches_name(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.fullmatch("".join(split_tokens(name))))
