"""The editor's selected region and clipboard, and the patch that is being moved or pasted."""

from typing import NamedTuple

from playground.games.editing import regions
from playground.games.editing.draft import Draft
from playground.games.editing.editable_map import MirrorAxis, Rows
from playground.games.editing.regions import Region
from playground.render.tilemap import Cell


class FloatingPatch(NamedTuple):
    """Cells that follow the cursor. The draft does not change until they are dropped."""

    cells: Rows
    offset: Cell  # of their top left cell from the cursor
    background: Rows  # the map beneath them

    def get_origin(self, cursor: Cell) -> Cell:
        return cursor[0] + self.offset[0], cursor[1] + self.offset[1]

    def paste_at(self, cursor: Cell) -> Rows:
        return regions.paste_patch(self.background, self.cells, self.get_origin(cursor))

    def get_region(self, cursor: Cell) -> Region:
        return Region.from_patch(self.cells, self.get_origin(cursor)).clip_to_map(self.background)


class Selection:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.region: Region | None = None
        self.floating: FloatingPatch | None = None
        self.clipboard: Rows | None = None

    def clear(self) -> None:
        self.region = self.floating = None

    def copy_cells(self) -> None:
        if self.region is not None:
            self.clipboard = regions.copy_region(self._draft.current.rows, self.region)

    def erase_cells(self) -> None:
        if self.region is not None:
            self._draft.set_rows(self._build_erased_rows(self.region))
        self.clear()

    def lift_cells(self, cursor: Cell) -> None:
        if (region := self.region) is not None:
            cells = regions.copy_region(self._draft.current.rows, region)
            offset = region.rows.start - cursor[0], region.columns.start - cursor[1]
            self.floating = FloatingPatch(cells, offset, self._build_erased_rows(region))

    def float_clipboard(self) -> None:
        if self.clipboard is not None:
            self.floating = FloatingPatch(self.clipboard, (0, 0), self._draft.current.rows)

    def drop_cells(self, cursor: Cell) -> None:
        if (floating := self.floating) is not None:
            self._draft.set_rows(floating.paste_at(cursor))
            region = floating.get_region(cursor)
            self.region, self.floating = region if all(region) else None, None

    def mirror_cells(self, axis: MirrorAxis) -> None:
        """Mirror the floating patch, or else the selected region, or else the whole map."""
        editable_map, rows = self._draft.current.editable_map, self._draft.current.rows
        assert editable_map is not None
        opposites = editable_map.get_mirrored_tiles(axis)
        if self.floating is not None:
            cells = regions.mirror_patch(self.floating.cells, axis, opposites)
            self.floating = self.floating._replace(cells=cells)
        else:
            region = self.region or Region.from_patch(rows)
            cells = regions.mirror_patch(regions.copy_region(rows, region), axis, opposites)
            self._draft.set_rows(regions.paste_patch(rows, cells, region.origin))

    def _build_erased_rows(self, region: Region) -> Rows:
        version = self._draft.current
        assert version.editable_map is not None
        return regions.fill_region(version.rows, region, version.editable_map.eraser)
