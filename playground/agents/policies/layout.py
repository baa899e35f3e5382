"""Rearranges a labelled table to one row for each state. Labels take precedence over position.

A table is wide (one column per action), long (one row per state and action), transposed, shaped
like the map, or has one action per state. The same rules apply to the labels of a CSV header, a
DataFrame and a dict.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np

from playground.agents.policies.actions import ActionMapping
from playground.agents.policies.row_keys import StateKeys, get_grid_shape
from playground.errors import InputError
from playground.formats.tables import headings
from playground.formats.tables.cells import join_key_columns, parse_integer, parse_key, parse_number
from playground.formats.tables.containers import build_from_rows, is_container
from playground.formats.tables.headings import Role, get_role
from playground.formats.tables.table import MISSING, Cells, Table, TableKind, check_cell_count
from playground.games.level import Level
from playground.text import quote_value

_SAMPLE_SIZE = 99
_INDEX_ROLES = (Role.STATE, Role.ROW, Role.COLUMN, Role.INDEX)
_KIND_BY_ROLE: Mapping[object, TableKind] = {Role.Q_VALUE: "q", Role.PROBABILITY: "probabilities"}


@dataclass(frozen=True, eq=False)
class Column:
    index: int
    heading: str
    cells: Cells
    is_index: bool

    @property
    def role(self) -> Role | None:
        return get_role(self.heading)

    @property
    def may_hold_keys(self) -> bool:
        return self.is_index or not (self.role is Role.ACTION or _has_fractions(self.cells))

    @property
    def may_hold_values(self) -> bool:
        return not self.is_index and not (self.heading and self.role in _INDEX_ROLES)


class Layout:
    """Arranges tables for one level, and adds to `notes` how each was read."""

    def __init__(
        self, level: Level, actions: ActionMapping, state_keys: StateKeys, notes: list[str]
    ) -> None:
        self.level, self.actions, self.state_keys, self.notes = level, actions, state_keys, notes
        self.action_count = len(level.actions)

    def arrange_table(self, table: Table) -> Table:
        """Return `table` with only states as its keys, and only actions as its columns."""
        if table.cells.size == 0:
            return table
        if self._is_map_pivot(table):
            table = _stack_columns(table)
        elif self._is_transposed(table):
            self.notes.append("It has a column for each state, and is read transposed.")
            header = list(map(str, table.keys or ()))
            table = Table(table.cells.T, table.columns, header, table.kind, table.is_sparse)
        if table.cells.ndim <= 2 and (table.columns or table.key_names):
            table = self._select_columns(table)
        if table.cells.shape[1:] == (1,) and is_container(table.cells[0, 0]):  # nested rows
            rows = build_from_rows(list(table.cells[:, 0]), table.keys)
            table = replace(rows, kind=table.kind)
        if table.keys is not None and table.columns is None and table.cells.size == len(table.keys):
            return self._arrange_pairs(table)
        return table

    def find_actions(self, labels: Sequence[str]) -> list[int] | None:
        """Return the action of each label, if all of them name or number distinct actions."""
        if not 0 < len(labels) <= self.action_count:
            return None
        actions = headings.find_named_columns(labels, self.level.actions)
        if len(actions) < len(labels):
            any_affix = len(labels) == self.action_count
            actions = self._convert_numbers(headings.find_numbered_columns(labels, any_affix))
        return list(actions.values()) if len(set(actions.values())) == len(labels) else None

    def _convert_numbers(self, numbers: dict[int, int]) -> dict[int, int]:
        """Map each column to an action index, or none of them if a number is out of range."""
        first = self.actions.first_number
        for candidate in (0, 1):  # a complete header may count from 0 as pandas does, or from 1
            if sorted(numbers.values()) == list(range(candidate, candidate + self.action_count)):
                first = candidate
        if not all(0 <= number - first < self.action_count for number in numbers.values()):
            return {}
        return {column: self.actions.order[number - first] for column, number in numbers.items()}

    def _is_map_pivot(self, table: Table) -> bool:
        """Return whether its keys are the map's rows, and its columns the map's columns."""
        map_shape = get_grid_shape(self.level)
        if table.keys is None or table.columns is None or table.cells.shape != map_shape:
            return False
        are_coordinates = all(
            set(map(parse_integer, labels)) == set(range(len(labels)))
            for labels in (table.keys, table.columns)
        )
        is_q_table = map_shape == (self.level.world.observation_count, self.action_count)
        has_numbers = any(map(_is_fraction, table.cells.flat))
        return are_coordinates and not is_q_table and not has_numbers

    def _is_transposed(self, table: Table) -> bool:
        if table.keys is None or table.cells.ndim != 2 or len(table.keys) > self.action_count:
            return False
        if any(map(is_container, table.keys)):
            return False
        labels, width = list(map(str, table.keys)), table.cells.shape[1]
        has_action_keys = self.find_actions(labels) or Role.ACTION in map(get_role, labels)
        if table.columns is None:
            has_state_columns = width == self.level.world.observation_count
            has_action_columns = width == self.action_count
        else:
            has_action_columns = self.find_actions(table.columns) is not None
            has_state_columns = bool(has_action_keys) and self.state_keys.are_states(table.columns)
        if not (has_action_keys and has_state_columns):
            return False
        if not (has_action_columns and self.state_keys.are_states(table.keys)):
            return True
        if table.is_sparse and width == self.level.world.observation_count == self.action_count > 1:
            self.notes.append(
                "Its outer keys are read as states, and its inner keys as actions. From pandas,"
                ' write to_json(orient="index").'
            )
        return False

    def _select_columns(self, table: Table) -> Table:
        """Choose the key columns and the value columns, by their headings where they have any."""
        columns = _list_columns(table)
        values = self._find_action_value_columns(columns) if table.columns else []
        is_wide = bool(values)
        action = None if is_wide else next((c for c in columns if c.role is Role.ACTION), None)
        if not is_wide:
            candidates = [column for column in columns if column.may_hold_values]
            values = [action] if action else candidates or columns[-1:]
        value_set = set(values)
        others = [column for column in columns if column not in value_set]
        labelled_keys = self._find_labelled_keys(others)
        key_columns = labelled_keys or self._infer_keys(
            [column for column in others if column.is_index or column.index < values[0].index]
        )
        keys = join_key_columns([column.cells for column in key_columns])
        table = replace(table, keys=keys, key_names=["state"] if labelled_keys else [])
        unused = [column for column in others if column not in key_columns]
        if action:
            return self._arrange_action_column(table, action, unused)
        is_single = len(values) == 1 and not is_wide
        if not is_single or (len(columns) <= 2 and self._is_action_value_column(table, values[0])):
            header = [column.heading for column in values] if table.columns else None
            return replace(table, cells=np.stack([c.cells for c in values], 1), columns=header)
        # Beside a named state that repeats, an unnamed level of the index is the action.
        if keys and unused and unused[-1].role is Role.INDEX and not _is_unique(keys):
            return self._pivot_pairs(table, keys, list(unused[-1].cells), values[0].cells)
        return replace(table, cells=values[0].cells[:, None], columns=None)

    def _find_action_value_columns(self, columns: Sequence[Column]) -> list[Column]:
        """Return the columns that name or number the actions, if every action has one."""
        header = [column.heading for column in columns]
        actions = headings.find_named_columns(header, self.level.actions)
        if len(set(actions.values())) < self.action_count:
            actions = self._convert_numbers(headings.find_numbered_columns(header))
        if len(set(actions.values())) < self.action_count:
            return []
        if len(actions) > self.action_count:
            raise InputError(
                f"its columns {', '.join([header[index] for index in actions][:24])} name an"
                " action more than once. Keep one column for each action."
            )
        return [columns[index] for index in actions]

    def _is_action_value_column(self, table: Table, column: Column) -> bool:
        """A single column holds actions, unless it is a dict's action key. pandas labels it 0."""
        is_default_heading = column.heading == "0" and not _has_fractions(column.cells)
        may_be_action = table.is_sparse and not is_default_heading
        return may_be_action and bool(self.find_actions([column.heading]))

    def _find_labelled_keys(self, columns: Sequence[Column]) -> list[Column]:
        """Return the columns whose headings say that they identify the state."""
        fields = getattr(self.level.world.observation_space, "spaces", None)
        by_heading = {column.heading.strip(): column for column in columns}
        if isinstance(fields, dict) and fields.keys() <= by_heading.keys():  # a Dict observation
            return [by_heading[field] for field in fields]
        by_role = {column.role: column for column in reversed(columns)}
        if Role.STATE in by_role:
            return [by_role[Role.STATE]]
        if not (self.state_keys.has_cells and {Role.ROW, Role.COLUMN} <= by_role.keys()):
            return []
        row, column = by_role[Role.ROW], by_role[Role.COLUMN]
        # Some programs use x for the row. That shows on a map that is not square.
        if row.heading.strip().casefold() == "y" and not self._are_states([row, column]):
            row, column = (column, row) if self._are_states([column, row]) else (row, column)
        self.notes.append(
            f"Its column {quote_value(row.heading)} is read as the map's row, and"
            f" {quote_value(column.heading)} as the map's column."
        )
        return [row, column]

    def _infer_keys(self, leading: Sequence[Column]) -> list[Column]:
        """Return the key columns among those before the values."""
        keys = [column for column in leading if column.may_hold_keys]
        # A column that identifies each line is the state if it is named, and else only a counter.
        while len(keys) > 1 and _is_unique(keys[0].cells):
            is_compound = self._are_states(keys)
            if keys[0].role is not Role.INDEX:
                return keys if is_compound else keys[:1]
            if is_compound and not self._are_states(keys[1:]):
                break
            keys = keys[1:]
        return keys

    def _are_states(self, columns: Sequence[Column]) -> bool:
        keys = join_key_columns([column.cells for column in columns]) or []
        return self.state_keys.are_states(keys)

    def _arrange_action_column(self, table: Table, action: Column, unused: list[Column]) -> Table:
        """An action column is the policy, unless each state has several rows with values."""
        keys = table.keys
        values = [column for column in unused if column.role in _KIND_BY_ROLE]
        values = values or [column for column in unused if column.may_hold_values]
        if keys is None or not values or _is_unique(keys):
            return replace(table, cells=action.cells, columns=None, key_names=["state"])
        if len(values) > 1:
            raise InputError(
                f"any of its columns {', '.join(column.heading for column in values[:12])} could"
                " hold the values. Keep one, or head only one of them q or probability."
            )
        if not table.kind and "value" not in values[0].heading.casefold():
            table = replace(table, kind=_KIND_BY_ROLE.get(values[0].role))
        return self._pivot_pairs(table, keys, list(action.cells), values[0].cells)

    def _arrange_pairs(self, table: Table) -> Table:
        """With one cell per key, compound keys are states or (state, action) pairs."""
        keys, cells = table.keys or (), table.cells.ravel()
        pairs = [pair for key in keys if isinstance(pair := parse_key(key), tuple) and pair[1:]]
        if table.key_names or len(pairs) < len(keys):
            return table
        # A cell and a (state, action) pair look alike, but values are floats and actions are not.
        is_complete = len(keys) == self.level.world.observation_count
        has_floats = any(_is_fraction(c) if is_complete else _is_float(c) for c in cells)
        if (not has_floats or self.state_keys.side) and self.state_keys.are_states(keys):
            return table
        for is_action_first in (False, True):
            states, actions = _split_pairs(pairs, is_action_first)
            labels = dict.fromkeys(map(self._format_action, dict.fromkeys(actions)))
            if self.find_actions(list(labels)) and self.state_keys.are_states(list(set(states))):
                return self._pivot_pairs(table, states, actions, cells)
        return self._pivot_pairs(table, *_split_pairs(pairs), cells) if has_floats else table

    def _format_action(self, action: object) -> str:
        """Return one label for all spellings of an action, such as "Up" and " up"."""
        label = str(action if isinstance(action, str | int) else parse_key(action)).strip()
        is_uniform_case = label.isupper() or label.istitle()
        return label.lower() if is_uniform_case and label not in self.level.actions else label

    def _pivot_pairs(
        self, table: Table, states: Sequence[object], actions: Sequence[object], values: Cells
    ) -> Table:
        rows: dict[object, int] = {}
        columns: dict[str, int] = {}
        states = [state if isinstance(state, str | int) else parse_key(state) for state in states]
        indices = [
            (rows.setdefault(state, len(rows)), columns.setdefault(label, len(columns)))
            for state, label in zip(states, map(self._format_action, actions), strict=True)
        ]
        check_cell_count(len(rows) * len(columns))
        cells = np.full((len(rows), len(columns)), MISSING, object)
        for index, state, value in zip(indices, states, values, strict=True):
            if cells[index] is not MISSING:
                raise InputError(
                    f"state {quote_value(state)} has two values for action"
                    f" {quote_value(list(columns)[index[1]])}. Keep one."
                )
            cells[index] = value
        if self.find_actions(list(columns)) is None:
            raise InputError(
                f"its actions {quote_value(list(columns))} are not those of {self.level.id}:"
                f" {', '.join(self.level.actions[:12])}. Give each action's name or number."
            )
        self.notes.append("It has one value for each (state, action) pair.")
        return Table(cells, list(rows), list(columns), table.kind, is_sparse=True)


def _list_columns(table: Table) -> list[Column]:
    """Return the index columns, then the others."""
    names, levels = list(table.key_names or [""]), [table.keys] if table.keys else []
    if levels and all(isinstance(k, tuple | list) and len(k) == len(names) > 1 for k in levels[0]):
        levels = list(zip(*levels[0], strict=True))
    cells = table.cells.reshape(len(table.cells), -1)
    header = names[: len(levels)] + list(table.columns or [""] * cells.shape[1])
    arrays = [*(np.fromiter(level, object) for level in levels), *cells.T]
    # An unnamed level of the index may follow a named one, as in "col,row,,q".
    index_count = len(levels)
    for index, (previous, heading) in enumerate(pairwise(header[:-1]), 1):
        if previous and get_role(previous) in _INDEX_ROLES and not heading:
            index_count = max(index_count, index + 1)
    pairs = enumerate(zip(header, arrays, strict=True))
    return [Column(index, *pair, is_index=index < index_count) for index, pair in pairs]


def _stack_columns(table: Table) -> Table:
    """Return one row for each (key, column) pair, as (map row, map column)."""
    keys = list[tuple[object, object]](product(table.keys or (), table.columns or ()))
    if table.key_names and get_role(table.key_names[0]) is Role.COLUMN:
        keys = [(row, column) for column, row in keys]
    return Table(table.cells.reshape(-1, 1), keys, kind=table.kind)


def _split_pairs(
    pairs: Sequence[tuple[object, ...]], is_action_first: bool = False
) -> tuple[list[object], list[object]]:
    """Return the states and the actions. A state may span several items: (row, column)."""
    parts = [pair[1:] if is_action_first else pair[:-1] for pair in pairs]
    states = [part[0] if len(part) == 1 else part for part in parts]
    return states, [pair[0 if is_action_first else -1] for pair in pairs]


def _is_unique(keys: Sequence[object] | Cells) -> bool:
    return len({key if isinstance(key, str) else parse_key(key) for key in keys}) == len(keys)


def _has_fractions(cells: Cells) -> bool:
    return any(map(_is_fraction, cells[:_SAMPLE_SIZE]))


def _is_fraction(cell: object) -> bool:
    return (parse_number(cell) or 0) % 1 > 0  # false for NaN and infinity


def _is_float(cell: object) -> bool:
    if isinstance(cell, str):
        text = cell.strip()
        return bool(text) and parse_number(text) is not None and not text.isdecimal()
    return isinstance(cell, float | np.floating)
