"""Painting on a draft: the cursor, the brush and the tools, for a keyboard and a mouse."""

from playground.controllers.editor.selection import Selection
from playground.games.editing import strokes
from playground.games.editing.draft import Draft, DraftVersion
from playground.games.editing.editable_map import Brush, EditableMap, MirrorAxis, Rows
from playground.games.editing.regions import Region
from playground.render.directions import HEADINGS
from playground.render.tilemap import Cell
from playground.sequences import clamp_index, cycle_item

TOOLS = ("pen", *strokes.SHAPES, "fill", "select", "wire")


class Painter:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.cursor: Cell = (0, 0)
        self.focus: Cell = (0, 0)  # the view's centre, which a click must not move
        self.anchor: Cell | None = None  # the first cell of an unfinished shape, selection or wire
        self.tool = TOOLS[0]
        self.selection = Selection(draft)
        self.message = ""  # describes the last command's result, if the map does not show it
        self.brush_index = self.editable_map.DEFAULT_BRUSH_INDEX if self.has_map else 0
        self._stroke_base: DraftVersion | None = None  # the version before the current stroke
        self.drag_character: str | None = None  # while a mouse button is down

    @property
    def has_map(self) -> bool:
        return self.draft.current.editable_map is not None

    @property
    def editable_map(self) -> EditableMap:
        assert self.draft.current.editable_map is not None
        return self.draft.current.editable_map

    @property
    def brush(self) -> Brush:
        return self.editable_map.brushes[self.brush_index]

    @property
    def follows_mouse(self) -> bool:
        return self.drag_character is not None or self.is_pending

    @property
    def is_pending(self) -> bool:
        """Whether a shape, a selection, a wire, a move or a paste waits for its second press."""
        return self.anchor is not None or self.selection.floating is not None

    @property
    def tools(self) -> tuple[str, ...]:
        return TOOLS if self.editable_map.HAS_WIRES else TOOLS[:-1]

    @property
    def selected_region(self) -> Region | None:
        if self.selection.floating is not None:
            return self.selection.floating.get_region(self.cursor)
        if self.anchor is None or self.tool in strokes.SHAPES:
            return self.selection.region
        return Region.from_corners(self.anchor, self.anchor if self.tool == "wire" else self.cursor)

    @property
    def displayed_rows(self) -> Rows:
        """The map, with the unfinished shape or the floating patch."""
        rows = self.draft.current.rows
        if self.selection.floating is not None:
            return self.selection.floating.paste_at(self.cursor)
        if self.anchor is None or self.tool not in strokes.SHAPES:
            return rows
        cells = strokes.SHAPES[self.tool](self.anchor, self.cursor)
        return strokes.paint_cells(rows, cells, self.drag_character or self.brush.character)

    def clamp_to_map(self) -> None:
        """Call this when the map's size or brushes have changed."""
        self.cursor, self.focus = self._clamp_cell(*self.cursor), self._clamp_cell(*self.focus)
        self.cancel_pending()
        if self.has_map:
            self.brush_index = min(self.brush_index, len(self.editable_map.brushes) - 1)

    def set_cursor(self, cell: Cell) -> None:
        self.cursor = self.focus = self._clamp_cell(*cell)
        self._stroke_base = None

    def move_cursor(self, direction: str, distance: int = 1) -> None:
        self.set_cursor(self._offset_cell(self.cursor, direction, distance))

    def scroll_view(self, direction: str, distance: int) -> None:
        self.focus = self._offset_cell(self.focus, direction, distance)

    def select_brush(self, index: int) -> None:
        if index < len(self.editable_map.brushes):
            self.brush_index, self._stroke_base = index, None
            if self.tool in ("select", "wire"):
                self.select_tool(TOOLS[0])

    def cycle_brush(self, offset: int) -> None:
        self.select_brush((self.brush_index + offset) % len(self.editable_map.brushes))

    def pick_brush(self) -> None:
        """Select the brush of the cell under the cursor."""
        row, column = self.cursor
        self.select_brush(self.editable_map.find_brush_index(self.draft.current.rows[row][column]))

    def cycle_tool(self, offset: int) -> None:
        self.select_tool(cycle_item(self.tools, self.tool, offset))

    def select_tool(self, tool: str) -> None:
        if tool != self.tool and not {tool, self.tool} <= strokes.SHAPES.keys():
            self.cancel_pending()
        self.tool = tool

    def start_tool(self, tool: str) -> None:
        self.select_tool(tool)
        self.apply_tool()

    def apply_tool(self) -> None:
        """Paint at the cursor. A shape, a selection or a wire takes a call for each end."""
        character = self.drag_character or self.brush.character
        rows, anchor, self._stroke_base = self.displayed_rows, self.anchor, None
        self.anchor = None
        if self.selection.floating is not None:
            self.selection.drop_cells(self.cursor)
        elif self.tool == "pen":
            self._draw_line_to(self.cursor, character)
        elif self.tool == "fill":
            region = strokes.find_connected_region(rows, self.cursor)
            self.draft.set_rows(strokes.paint_cells(rows, region, character))
        elif anchor is None:
            self.anchor, self.selection.region = self.cursor, None
        elif self.tool == "select":
            self.selection.region = Region.from_corners(anchor, self.cursor)
        elif self.tool == "wire":
            changes, self.message = self.editable_map.build_wiring(rows, (anchor, self.cursor))
            self.draft.change_keys(changes)
        else:
            self.draft.set_rows(rows)

    def cancel_pending(self) -> None:
        self.anchor = None
        self.selection.clear()

    def copy_region(self) -> None:
        if region := self._finish_selection():
            self.selection.copy_cells()
            self.message = f"Copied {len(region.columns)}×{len(region.rows)} cells."

    def cut_region(self) -> None:
        self.copy_region()
        self.selection.erase_cells()

    def move_region(self) -> None:
        if self._finish_selection():
            self.selection.lift_cells(self.cursor)

    def paste_region(self) -> None:
        self.select_tool("select")
        self.selection.float_clipboard()

    def mirror_region(self, axis: MirrorAxis) -> None:
        if self.anchor is not None:
            self._finish_selection()
        self.selection.mirror_cells(axis)

    def _finish_selection(self) -> Region | None:
        """Make the region that is shown as selected the selection."""
        if self.tool == "select" and self.is_pending:
            self.apply_tool()
        self.anchor = None
        return self.selection.region

    def paint_and_move(self, direction: str) -> None:
        self.cancel_pending()
        self.focus = self._offset_cell(self.cursor, direction, 1)
        self._draw_line_to(self.focus, self.brush.character)

    def erase_cell(self) -> None:
        """Erase the selected region, or else the cell under the cursor."""
        self._stroke_base = None
        if self._finish_selection():
            self.selection.erase_cells()
        else:
            self._draw_line_to(self.cursor, self.editable_map.eraser)

    def undo(self) -> None:
        """Cancel what is pending, or else undo the last change."""
        if not self.is_pending:
            self.draft.undo()
        self._stroke_base = None
        self.cancel_pending()

    def redo(self) -> None:
        self.draft.redo()
        self._stroke_base = None
        self.cancel_pending()

    def press_mouse(self, cell: Cell, erases: bool = False) -> None:
        self.cursor, region = cell, self.selection.region
        self.drag_character = self.editable_map.eraser if erases else self.brush.character
        if region is not None and region.contains_cell(cell) and not self.is_pending:
            self.selection.lift_cells(cell)
        else:
            self.apply_tool()

    def move_mouse(self, cell: Cell) -> None:
        if self.tool == "pen" and self.drag_character is not None:
            self._draw_line_to(cell, self.drag_character)
        self.cursor = cell

    def release_mouse(self) -> None:
        """A drag finishes a shape. After a click, the shape waits for a second click."""
        is_dragged = self.anchor not in (None, self.cursor) or self.selection.floating is not None
        if self.drag_character is not None and is_dragged:
            self.apply_tool()
        self.drag_character = self._stroke_base = None

    def _draw_line_to(self, cell: Cell, character: str) -> None:
        """A fast mouse skips cells, so the pen interpolates from the previous one."""
        version = self.draft.current
        self._stroke_base = self._stroke_base or version
        cells, self.cursor = strokes.rasterize_line(self.cursor, cell), cell
        self.draft.set_rows(strokes.paint_cells(version.rows, cells, character), self._stroke_base)

    def _offset_cell(self, cell: Cell, direction: str, distance: int) -> Cell:
        row_step, column_step = HEADINGS[direction]
        return self._clamp_cell(cell[0] + row_step * distance, cell[1] + column_step * distance)

    def _clamp_cell(self, row: int, column: int) -> Cell:
        height, width = self.draft.current.shape
        return clamp_index(row, height), clamp_index(column, width)
