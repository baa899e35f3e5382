"""Finds the table and its labels in an array, a list, a dict or a pandas object."""

import math
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from playground import limits
from playground.errors import InputError
from playground.formats.tables.headings import Role, get_role
from playground.formats.tables.table import MISSING, Cells, Table, TableKind, check_cell_count
from playground.text import quote_value

# The names that a table is saved under, in order of preference, and the kind that each implies.
_KIND_BY_NAME: dict[str, TableKind | None] = {
    "policy": None,
    "pi": None,
    "probabilities": "probabilities",
    "qtable": "q",
    "qvalues": "q",
    "q": "q",
    "table": None,
    "data": None,  # pandas' JSON, with orient="split" or "table"
}
# The names of the lists that label the rows and the columns of a table saved beside them.
_ROW_LABEL_NAMES = ("index", "states", "statenames")
_COLUMN_LABEL_NAMES = ("columns", "actions", "actionnames", "actionorder")


def is_container(value: object) -> bool:
    """A NumPy scalar has `__array__` too, but is one value."""
    is_array = hasattr(value, "__array__") and not isinstance(value, np.generic)
    return is_array or isinstance(value, Mapping | list | tuple)


def find_table(contents: object, kind: TableKind | None = None) -> Table:
    """`kind` selects among several tables that are saved together."""
    contents = _unwrap_array(contents)
    if not isinstance(contents, Mapping):
        return _build_table(contents)
    by_name = {
        re.sub("[ _-]", "", key).lower(): key
        for key, value in contents.items()
        if isinstance(key, str) and is_container(value)
    }
    if _is_dict_of_columns(contents, by_name.values()):
        return _build_from_columns(contents)
    names = [name for name in _KIND_BY_NAME if name in by_name]
    if names:
        name = next((name for name in names if kind and _KIND_BY_NAME[name] == kind), names[0])
        table = _build_table(_unwrap_array(contents[by_name[name]]))
        note = f"Of {' and '.join(by_name[name] for name in names)}, {by_name[name]} is played."
        table = replace(table, kind=_KIND_BY_NAME[name], notes=(note,) if len(names) > 1 else ())
    elif (only_name := _find_only_array(contents)) is not None:
        table = _build_table(_unwrap_array(contents[only_name]))
    else:
        return _build_table(contents)
    return _attach_labels(table, {name: contents[key] for name, key in by_name.items()})


def _unwrap_array(contents: object) -> Any:
    is_labelled = hasattr(contents, "to_numpy") or isinstance(contents, Mapping)
    if is_container(contents) and hasattr(contents, "__array__") and not is_labelled:
        array = np.asarray(contents)
        return array.item() if array.ndim == 0 else array
    return contents


def _find_only_array(contents: Mapping[Hashable, object]) -> Hashable | None:
    """Return the key of the only table. np.savez(path, table) names it arr_0."""
    if not isinstance(next(iter(contents), None), str) or len(contents) > 100:
        return None
    arrays = {key: np.asarray(v) for key, v in contents.items() if hasattr(v, "__array__")}
    tables = [key for key, a in arrays.items() if a.ndim > 1 or a.dtype.names or key == "arr_0"]
    if len(tables) > 1:
        raise InputError(
            f"it holds several arrays ({', '.join(map(str, tables))}). Save the one to play alone,"
            " or under the name q or policy."
        )
    return tables[0] if tables else None


def _attach_labels(table: Table, siblings: Mapping[str, object]) -> Table:
    """Label a bare table with the lists saved beside it, as in savez(q=q, actions=names)."""

    def find_labels(names: Sequence[str], count: int) -> list[object] | None:
        for name in names:
            labels = _unwrap_array(siblings.get(name))
            if isinstance(labels, list | tuple | np.ndarray) and len(labels) == count:
                return [_decode_bytes(label) for label in labels]
        return None

    shape = table.cells.shape
    if table.keys is None and (keys := find_labels(_ROW_LABEL_NAMES, shape[0])):
        index_names = _unwrap_array(siblings.get("indexnames"))  # pandas' orient="tight"
        key_names = _format_labels(index_names) if isinstance(index_names, list) else []
        table = replace(table, keys=keys, key_names=key_names)
    is_unlabelled = table.columns is None and len(shape) > 1
    if is_unlabelled and (columns := find_labels(_COLUMN_LABEL_NAMES, shape[-1])):
        table = replace(table, columns=_format_labels(columns))
    return table


def _is_dict_of_columns(contents: Mapping[object, object], names: Iterable[str]) -> bool:
    """Return whether it is like {"state": [...], "action": [...]}, with one value a cell."""
    if len(contents) > limits.ACTIONS or not (roles := set(map(get_role, names))):
        return False
    if Role.STATE not in roles and not {Role.ROW, Role.COLUMN} <= roles:
        return False
    columns = [_unwrap_array(column) for column in contents.values()]
    if not all(map(is_container, columns)) or len(set(map(len, columns))) > 1:
        return False
    # Beside a list of states, a list of rows is a table and not a column.
    return all(
        isinstance(column, Mapping)
        or len(_infer_shape(column)) == 1
        or get_role(str(name)) is Role.STATE
        for name, column in zip(contents, columns, strict=True)
    )


def _build_from_columns(contents: Mapping[object, object]) -> Table:
    columns = [_unwrap_array(column) for column in contents.values()]
    check_cell_count(len(columns) * len(columns[0]))
    if all(isinstance(column, Mapping) for column in columns):
        columns = [[column.get(key, MISSING) for key in columns[0]] for column in columns]
    cells = _build_cells([list(map(_decode_bytes, column)) for column in columns]).T
    _require_rows(cells)
    return Table(cells, columns=_format_labels(contents))


def _build_table(contents: Any) -> Table:
    _require_rows(contents)
    if hasattr(contents, "to_numpy"):
        return _build_from_frame(contents)
    if isinstance(contents, Mapping):
        return build_from_rows(list(contents.values()), list(contents))
    if isinstance(contents, np.ndarray) and contents.dtype.names:
        return _build_from_columns({name: list(contents[name]) for name in contents.dtype.names})
    return build_from_rows(contents)


def _require_rows(contents: Any) -> None:
    if not is_container(contents):
        is_scalar = isinstance(contents, str | float | int | None)
        label = quote_value(contents) if is_scalar else type(contents).__name__
        raise InputError(f"it holds {label}, but a table has one row for each state.")
    if len(contents) == 0:
        raise InputError("it is empty, but a table has one row for each state.")


def _build_from_frame(frame: Any) -> Table:
    """Read a DataFrame or a Series by its attributes, so that pandas is no dependency."""
    cells, index = np.asarray(frame.to_numpy()), getattr(frame, "index", None)
    keys = None if index is None else list(index)
    key_names = [] if index is None else _format_labels(index.names)
    if not hasattr(frame, "columns"):
        return replace(build_from_rows(cells, keys), key_names=key_names)
    columns = _format_labels(frame.columns)
    # Numbered columns come from a dense array, so none of them may be missing.
    is_sparse = not any(column.isdecimal() for column in columns)
    return Table(cells, keys, columns, key_names=key_names, is_sparse=is_sparse)


def build_from_rows(rows: Any, keys: Sequence[object] | None = None) -> Table:
    """Each row is one action, a sequence of numbers, or a mapping from labels to values."""
    if isinstance(rows, np.ndarray) and (rows.dtype != object or rows.ndim > 1):
        return Table(rows, keys)
    if hasattr(rows[0], "items") or hasattr(rows[0], "_asdict"):
        records = [row._asdict() if hasattr(row, "_asdict") else row for row in rows]
        if all(hasattr(record, "items") for record in records):
            return _build_from_records([dict(record.items()) for record in records], keys)
    shape = _infer_shape(rows[0])
    check_cell_count(len(rows) * math.prod(shape))
    with suppress(ValueError, TypeError, OverflowError):
        # The fast path. Single actions and text labels are not converted to float.
        if shape and not isinstance(next(iter(_unwrap_array(rows[0])), None), str):
            return Table(np.array(list(rows), float), keys)
    for index, row in enumerate(rows):
        if _infer_shape(row) != shape:
            raise InputError(
                f"row {quote_value(keys[index] if keys else index)} is not like the first. Give"
                " every state one action, or one number for each action. If other data is saved"
                " with the table, name the table q or policy."
            )
    return Table(np.array(list(rows), object), keys)


def _build_from_records(
    records: Sequence[Mapping[object, object]], keys: Sequence[object] | None
) -> Table:
    labels = list(dict.fromkeys(label for record in records for label in record))
    check_cell_count(len(records) * len(labels))
    cells = _build_cells([[record.get(label, MISSING) for label in labels] for record in records])
    return Table(cells, keys, _format_labels(labels), is_sparse=True)


def _build_cells(rows: Sequence[Sequence[object]]) -> Cells:
    """Return a 2-D array in which a cell that is itself a list stays one cell."""
    cells = np.fromiter((cell for row in rows for cell in row), object)
    return cells.reshape(len(rows), len(rows[0]))


def _format_labels(labels: Iterable[object]) -> list[str]:
    """Return each label as text. One with several levels, ("q", "left"), gives "(q, left)"."""

    def format_level(level: object) -> str:
        return "" if level is None or is_container(level) else str(level)

    return [
        f"({', '.join(map(format_level, label[: limits.NESTING]))})"
        if isinstance(label, tuple | list)
        else format_level(label)
        for label in labels
    ]


def _decode_bytes(value: object) -> object:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _infer_shape(row: object, depth: int = 0) -> tuple[int, ...]:
    """Follow the first item at each depth, so that no large array is allocated."""
    if hasattr(row, "__array__"):
        return np.shape(row)
    if not isinstance(row, list | tuple):
        return ()
    if depth > 10:
        raise InputError("lists are nested too deeply to be a table.")
    return (len(row), *_infer_shape(row[0], depth + 1)) if row else (0,)
