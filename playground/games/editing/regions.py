"""Rectangular regions of a map: copying, pasting and mirroring them."""

from collections.abc import Mapping
from typing import NamedTuple

from playground.games.editing.editable_map import MirrorAxis, Rows
from playground.render.tilemap import Cell


class Region(NamedTuple):
    rows: range
    columns: range

    @classmethod
    def from_corners(cls, first: Cell, second: Cell) -> Region:
        return cls(*(range(min(ends), max(ends) + 1) for ends in zip(first, second, strict=True)))

    @classmethod
    def from_patch(cls, patch: Rows, origin: Cell = (0, 0)) -> Region:
        top, left = origin
        return cls(range(top, top + len(patch)), range(left, left + len(patch[0])))

    @property
    def origin(self) -> Cell:
        return self.rows.start, self.columns.start

    def contains_cell(self, cell: Cell) -> bool:
        return cell[0] in self.rows and cell[1] in self.columns

    def clip_to_map(self, rows: Rows) -> Region:
        sizes = len(rows), len(rows[0])
        spans = zip(self, sizes, strict=True)
        return Region(*(range(max(span.start, 0), min(span.stop, size)) for span, size in spans))


def copy_region(rows: Rows, region: Region) -> Rows:
    return tuple(rows[row][region.columns.start : region.columns.stop] for row in region.rows)


def paste_patch(rows: Rows, patch: Rows, origin: Cell) -> Rows:
    """Put the top left cell of `patch` at `origin`. Cells that fall off the map are dropped."""
    region, (top, left) = Region.from_patch(patch, origin).clip_to_map(rows), origin
    start, stop, pasted = region.columns.start, region.columns.stop, list(rows)
    for row in region.rows if region.columns else ():
        cells = patch[row - top][start - left : stop - left]
        pasted[row] = rows[row][:start] + cells + rows[row][stop:]
    return tuple(pasted)


def fill_region(rows: Rows, region: Region, character: str) -> Rows:
    return paste_patch(rows, (character * len(region.columns),) * len(region.rows), region.origin)


def mirror_patch(patch: Rows, axis: MirrorAxis, mirrored_tiles: Mapping[str, str]) -> Rows:
    """`mirrored_tiles` maps each tile that has a direction along `axis` to its opposite."""
    table = str.maketrans(dict(mirrored_tiles))
    flipped = (row[::-1] for row in patch) if axis == "left-right" else reversed(patch)
    return tuple(row.translate(table) for row in flipped)
