"""Maps a saved table onto a level, as Q-values, probabilities, or one action per state."""

from contextlib import suppress
from functools import cache, cached_property, lru_cache

import numpy as np

from playground.agents.policies.actions import SUM_TOLERANCE, ActionMapping, InvalidActionError
from playground.agents.policies.coverage import RowCoverage
from playground.agents.policies.layout import Layout
from playground.agents.policies.row_keys import StateKeys, get_grid_shape
from playground.agents.policies.table import TablePolicy, compute_probabilities
from playground.errors import InputError, prefix_errors
from playground.formats import catalogue
from playground.formats.level_loader import load
from playground.formats.tables.cells import (
    has_decimal_points,
    is_thousands_text,
    parse_integer,
    parse_number,
)
from playground.formats.tables.headings import find_named_columns
from playground.formats.tables.table import MISSING, Cells, Table, TableKind
from playground.games.level import Level
from playground.mdp.arrays import Bools, Floats, Ints
from playground.text import quote_value
lazy from playground.agents.policies import boards

_ROUNDING_TOLERANCE = 0.03  # a row whose sum is this close to 1 may be rounded probabilities


def build_table_policy(
    table: Table, level: Level, name: str, actions: ActionMapping, kind: TableKind | None = None
) -> TablePolicy:
    """`kind` overrides the table's declared or inferred kind."""
    with prefix_errors(name):
        return _TableFitter(table, level, name, actions).build_policy(kind)


class _TableFitter:
    def __init__(self, table: Table, level: Level, name: str, actions: ActionMapping) -> None:
        self.level, self.name, self.actions = level, name, actions
        self.row_count, self.action_count = level.world.observation_count, len(level.actions)
        self.coverage = RowCoverage(level)
        self.notes = list(table.notes)
        self.state_keys = StateKeys(level)
        self.layout = Layout(level, actions, self.state_keys, self.notes)
        self.table = self.layout.arrange_table(table)

    def build_policy(self, kind: TableKind | None) -> TablePolicy:
        cells = self._reshape_cells(self.table.cells)
        if cells.ndim > 1:
            cells = self._parse_numbers(cells)
        elif cells.dtype.kind in "OSV":
            cells = np.fromiter(map(_convert_to_scalar, cells), object)
        rows = self._find_rows(cells)
        values = np.zeros((self.row_count, self.action_count))
        has_row: Bools = np.zeros(self.row_count, bool)
        has_single_actions = False
        if cells.ndim > 1:
            has_row[rows] = (cells != MISSING).any(axis=1)
            values[rows] = MISSING
            values[rows[:, None], self._resolve_columns()] = cells
            table_kind = self._resolve_kind(values, kind)
        elif self.state_keys.side and boards.has_afterstate_values(
            rows, cells, self.coverage.is_used
        ):
            board_values = self._parse_numbers(cells[:, None])[:, 0]
            values, has_row = boards.build_afterstate_q(rows, board_values, self.notes)
            table_kind = "q"
        else:
            self._fill_actions(values, rows, cells)
            table_kind, has_row, has_single_actions = "probabilities", values.any(axis=1), True
        policy = TablePolicy(self.level.world, values, table_kind, self.name)
        self.coverage.check_reachable_rows(policy, has_row, has_single_actions, self.notes)
        policy.notes = tuple(self.notes)
        return policy

    def _find_rows(self, cells: Cells) -> Ints:
        """Return the level's table row for each row of `cells`."""
        keys, find_rows = self.table.keys, self.state_keys.find_rows
        rows = np.arange(self.row_count) if keys is None else np.array(find_rows(keys, self.notes))
        if self.state_keys.side and (keys is None or not self.state_keys.are_boards(keys)):
            if cells.shape[1:] == (self.action_count,):
                cells = cells[:, np.argsort(self._column_actions or self.actions.order)]
            return boards.decode_indices(rows, cells, self.state_keys.side, self.notes)
        return rows

    def _resolve_kind(self, values: Floats, kind: TableKind | None) -> TableKind:
        """Return "q" or "probabilities". A missing action gets -inf or probability 0."""
        self._check_finite(values)
        zero_filled = np.where(values == MISSING, 0, values) if self.table.is_sparse else values
        kind = kind or self.table.kind or self._infer_kind(zero_filled)
        if kind == "probabilities":
            values[:] = zero_filled
            self._check_probabilities(values)
        return kind

    def _parse_numbers(self, cells: Cells) -> Floats:
        with suppress(TypeError, ValueError, OverflowError):
            if cells.dtype.kind in "biufOU":
                return cells.astype(float)
        values = np.empty(cells.shape)
        has_points = has_decimal_points(cells)
        for (row, column), cell in np.ndenumerate(cells):
            if (number := parse_number(cell)) is None:
                text = quote_value(_convert_to_scalar(cell))
                raise InputError(
                    f"{self._describe_source_row(row)} holds {text}, which is not a number."
                    " Replace it with one."
                )
            if has_points and is_thousands_text(cell):
                raise InputError(
                    f"{self._describe_source_row(row)} holds {quote_value(cell)}, but other cells"
                    " have a decimal point. Write numbers without thousands separators."
                )
            values[row, column] = number
        return values

    def _describe_source_row(self, row: int) -> str:
        if self.table.line_numbers:
            return f"line {self.table.line_numbers[row]}"
        return f"its row {quote_value(self.table.keys[row] if self.table.keys else row)}"

    def _reshape_cells(self, cells: Cells) -> Cells:
        """Return `cells` indexed by [row] or [row, action]."""
        has_keys, shape = self.table.keys is not None, cells.shape
        if not has_keys and shape != (self.row_count, self.action_count):
            if shape[:2] == get_grid_shape(self.level):
                cells = cells.reshape(self.row_count, *shape[2:])
            elif shape == (1, self.row_count):
                cells = cells[0]
        is_sparse = self.table.is_sparse and cells.ndim == 2 and self._column_actions
        if cells.shape[1:] == (1,) and self.action_count > 1 and not is_sparse:
            cells = cells[:, 0]
        has_valid_width = is_sparse or cells.shape[1:] in ((), (self.action_count,))
        has_valid_length = len(cells) == self.row_count or (
            has_keys and not self._has_invalid_range()
        )
        if not (has_valid_width and has_valid_length):
            raise InputError(_describe_size_mismatch(cells.shape, self.level))
        return cells

    def _has_invalid_range(self) -> bool:
        """Keys may omit states, but a range 0, 1, 2, ... must cover all reachable ones."""
        keys = self.table.keys or ()
        indices = set(map(parse_integer, keys))
        is_index = any(indices == set(range(first, first + len(keys))) for first in (0, 1))
        is_too_long = len(keys) > self.row_count
        return (
            is_index
            and len(keys) > 3
            and bool(is_too_long or self.coverage.is_used[len(keys) :].any())
        )

    @cached_property
    def _column_actions(self) -> list[int] | None:
        """The action of each column, if the header identifies them all."""
        return self.layout.find_actions(self.table.columns or ())

    def _resolve_columns(self) -> list[int]:
        header, order = self.table.columns or (), self._column_actions or self.actions.order
        names = [self.level.actions[action] for action in order]
        if header and not self._column_actions:
            named = find_named_columns(header, self.level.actions)
            if any(len(header[n]) > 2 and action != order[n] for n, action in named.items()):
                raise InputError(
                    f"its columns are {', '.join(header)}, and only some of those name actions."
                    f" Head them {', '.join(names)}, in any order."
                )
        is_unambiguous = self._column_actions and all(
            heading.strip().casefold() == name.casefold() or parse_integer(heading) is not None
            for heading, name in zip(header, names, strict=True)
        )
        if header and not is_unambiguous:
            self.notes.append(
                f"Its columns {', '.join(header)} are taken as {', '.join(names)}."
                + ("" if self._column_actions else " For another order, give --action-order.")
            )
        return order

    def _fill_actions(self, values: Floats, rows: Ints, cells: Cells) -> None:
        action_by_cell: dict[object, int] = {}
        row_actions = []
        for row, cell in zip(rows.tolist(), cells.tolist(), strict=True):
            if isinstance(cell, str) and cell not in self.level.actions:
                cell = _parse_action_text(cell)
            if cell not in action_by_cell:
                try:
                    action_by_cell[cell] = self.actions.parse_action(cell)
                except InvalidActionError as error:
                    if self.coverage.is_used[row]:
                        location = f"{self.coverage.describe_row(row)} has {quote_value(cell)}"
                        raise InputError(f"{location}, {error.reason}") from None
            row_actions.append(action_by_cell.get(cell, -1))  # an unreachable row may hold anything
        actions = np.array(row_actions, int)
        values[rows[actions >= 0], actions[actions >= 0]] = 1

    def _check_finite(self, values: Floats) -> None:
        """Reject NaN and +inf in reachable rows. -inf marks an excluded action."""
        is_invalid = np.isnan(values) | (values == np.inf)
        if is_invalid.any():
            is_needed = self.coverage.action_mask & self.coverage.is_used[:, None]
            for row, action in np.argwhere(is_invalid & is_needed)[:1]:
                label = "infinity" if values[row, action] > 0 else "NaN or nothing"
                raise InputError(
                    f"{self.coverage.describe_row(row)} has {label} for"
                    f" {self.level.actions[action]}. Put a number there; if training made it,"
                    " lower the step size."
                )
            values[is_invalid] = 0

    def _infer_kind(self, values: Floats) -> TableKind:
        is_filled = values.any(axis=1) & self.coverage.is_active
        rows, action_mask = values[is_filled], self.coverage.action_mask[is_filled]
        sums_to_one = (rows.min(axis=1) >= 0) & (np.abs(rows.sum(axis=1) - 1) < _ROUNDING_TOLERANCE)
        # Where most rows sum to 1, an exception may be a typo and does not imply Q-values.
        if 2 * sums_to_one.sum() <= len(rows):
            return "q"
        as_q = compute_probabilities(rows, action_mask, "q")
        as_probabilities = compute_probabilities(rows.clip(0), action_mask, "probabilities")
        for index in np.flatnonzero(np.abs(as_q - as_probabilities).max(axis=1) > 1e-9)[:1]:
            raise InputError(
                "its rows could be Q-values or probabilities, and the two play differently, as in"
                f" {self.coverage.describe_row(np.flatnonzero(is_filled)[index])}. Say which,"
                " with --table q or --table probabilities."
            )
        return "q"

    def _check_probabilities(self, values: Floats) -> None:
        sums = values.sum(axis=1)
        has_wrong_sum = values.any(axis=1) & (abs(sums - 1) > SUM_TOLERANCE)
        is_invalid = (values.min(axis=1) < 0) | has_wrong_sum
        if is_invalid.any():
            for row in np.flatnonzero(is_invalid & self.coverage.is_used)[:1]:
                raise InputError(
                    f"{self.coverage.describe_row(row)} has {quote_value(values[row].tolist())},"
                    f" which sums to {sums[row]:.6g}. Probabilities are 0 or more and sum to 1; for"
                    " Q-values, give --table q."
                )
            values[is_invalid] = 0


def _convert_to_scalar(cell: object) -> str | float | None:
    """Return `cell` as a Python scalar, or the name of its type for an error message."""
    if isinstance(cell, np.generic):
        cell = cell.item()
    return cell if isinstance(cell, str | int | float | None) else type(cell).__name__


@lru_cache(1024)
def _parse_action_text(cell: str) -> str | int:
    """A text file may write action 2 as 2.0 or 2.000e+00."""
    number = parse_integer(parse_number(cell))
    return cell if number is None else number


def _describe_size_mismatch(shape: tuple[int, ...], level: Level) -> str:
    row_count, action_count = level.world.observation_count, len(level.actions)
    size = " x ".join(map(str, shape)) if len(shape) > 1 else f"{shape[0]} long"
    if shape == (action_count, row_count):
        fix_hint = "Transpose it, so that each state has a row."
    elif ids := [id for id, full in _get_built_in_shapes().items() if shape in (full, full[:1])]:
        fix_hint = f"It would fit {' or '.join(ids[:3])}."
    else:
        fix_hint = "Give it a row for each state, with one action or one number for each action."
    return (
        f"the table is {size}, but {level.id} needs {row_count} x {action_count} (states x"
        f" actions). {fix_hint}"
    )


@cache
def _get_built_in_shapes() -> dict[str, tuple[int, int]]:
    """Gymnasium's levels come first, since most third-party tables were trained on them."""
    sizes = {"gym:Taxi-v4": (500, 6), "gym:CliffWalking-v1": (48, 4)}
    for id in sorted(paths := catalogue.list_built_in_paths(), key=lambda id: "gym" not in id):
        world = load(paths[id]).world
        if world.is_model_ready and world.is_tabular:
            sizes[id] = world.observation_count, len(world.actions)
    return sizes
