"""The geometry of the editor's tools: which cells each one covers, and how they are painted."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
lazy from scipy import ndimage

from playground.games.editing.editable_map import Rows
from playground.render.tilemap import Cell

type CellIndices = tuple[NDArray[np.intp], NDArray[np.intp]]  # rows and columns, which broadcast


def rasterize_line(start: Cell, end: Cell) -> CellIndices:
    length = max(abs(end[0] - start[0]), abs(end[1] - start[1])) + 1
    rows, columns = np.floor(np.linspace(start, end, length) + 0.5).astype(np.intp).T
    return rows, columns


def rasterize_filled_rectangle(start: Cell, end: Cell) -> CellIndices:
    rows, columns = (np.arange(min(ends), max(ends) + 1) for ends in zip(start, end, strict=True))
    return rows[:, None], columns


def rasterize_rectangle(start: Cell, end: Cell) -> CellIndices:
    corners = [start, (start[0], end[1]), end, (end[0], start[1])]
    rows, columns = np.hstack([rasterize_line(corners[i - 1], corners[i]) for i in range(4)])
    return rows, columns


SHAPES = frozendict(
    {
        "line": rasterize_line,
        "rectangle": rasterize_rectangle,
        "filled rectangle": rasterize_filled_rectangle,
    }
)


def find_connected_region(rows: Rows, cell: Cell) -> CellIndices:
    """Return the 4-connected cells that have the same character as `cell`."""
    code_points = to_code_points(rows)
    labels, _ = ndimage.label(code_points == code_points[cell])
    return np.divmod(np.flatnonzero(labels == labels[cell]), code_points.shape[1])


def paint_cells(rows: Rows, cells: CellIndices, character: str) -> Rows:
    """Unchanged rows keep their identity, so that versions share their memory."""
    top, bottom = int(cells[0].min()), int(cells[0].max()) + 1
    code_points = to_code_points(rows[top:bottom]).copy()
    code_points[cells[0] - top, cells[1]] = ord(character)
    new_rows = code_points.view(f"<U{code_points.shape[1]}").ravel().tolist()
    pairs = zip(rows[top:bottom], new_rows, strict=True)
    return (*rows[:top], *(old if old == new else new for old, new in pairs), *rows[bottom:])


def resize_rows(rows: Rows, height: int, width: int, fill_character: str) -> Rows:
    """Crop or pad at the bottom and on the right."""
    padded_rows = (*rows, *[""] * height)
    return tuple(row[:width].ljust(width, fill_character) for row in padded_rows[:height])


def to_code_points(rows: Sequence[str]) -> NDArray[np.uint32]:
    return np.frombuffer("".join(rows).encode("utf-32-le"), "<u4").reshape(len(rows), -1)
