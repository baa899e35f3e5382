"""A table as it was saved, before it is mapped onto a level."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

from playground import limits


class SupportsArray(Protocol):
    def __array__(self) -> Cells: ...


type Cells = NDArray[Any]
type TableLike = SupportsArray | Sequence[object] | Mapping[Any, object]
type TableKind = Literal["q", "probabilities"]

MISSING = -math.inf  # the cell of an action that a sparse table leaves out
SIZE_HINT = "Save a table of this size as .npy."


@dataclass(frozen=True, eq=False)
class Table:
    cells: Cells  # numbers or action names, with one row for each state
    keys: Sequence[object] | None = None  # the state of each row; None means all, in order
    columns: Sequence[str] | None = None  # the header
    kind: TableKind | None = None  # if the file declares it
    is_sparse: bool = False  # whether an action may be left out
    notes: tuple[str, ...] = ()  # for the user, on how it was interpreted
    key_names: Sequence[str] = ()  # the index headings; with several, each key is a tuple
    line_numbers: Sequence[int] | None = None  # of each row, in a text file


def check_cell_count(cell_count: int) -> None:
    limits.require_within(cell_count, limits.TABLE_CELLS, "cells", SIZE_HINT)
