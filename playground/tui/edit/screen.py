"""The editor's screen: its layout, keys and mouse events."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from playground.agents.player_config import PlayerConfig
from playground.controllers.editor.controller import EditorController
from playground.controllers.editor.outline import Outline
from playground.controllers.editor.painter import Painter
from playground.games.level import Level
from playground.render.text_layout import clip_text
from playground.render.tilemap import Cell
from playground.tui import keys
from playground.tui.dialogs import Form
from playground.tui.edit import bindings, forms, outline, panel
from playground.tui.edit.palette import PaletteScene
from playground.tui.edit.save_dialogs import SaveDialogs
from playground.tui.edit.start_dialogs import offer_unsaved_drafts, prompt_for_source
from playground.tui.lines import Line, Span
from playground.tui.navigation import EditRoute, PlayRoute, TrainRoute
from playground.tui.screen import BaseScreen
from playground.tui.widgets.board import BoardView
from playground.tui.widgets.key_bar import Hint
from playground.tui.widgets.panel import Panel

AUTOSAVE_INTERVAL = 0.3  # seconds
SCROLL_DISTANCE = 2  # cells
MAP_ACTIONS = "painter", "choose_tile", "cycle_tool", "find_remark"
PRIMARY_ACTIONS = "play", "settings", "save"
SECONDARY_ACTIONS = (
    "choose_tile", bindings.UNDO.action, "cycle_tool(1)", bindings.SELECT.action,
    bindings.PASTE.action, bindings.WIRE.action, keys.VALUES.action, "zoom", "watch", "train",
    "resize", "tile", "tile(False)",
)  # fmt: skip
GRAPH_FORMS = frozendict[str, Callable[[Outline], Form[None]]](
    row=outline.create_row_form,
    state=partial(outline.create_state_form, is_new=True),
    action=outline.create_action_form,
    outcome=outline.create_outcome_form,
)


class EditScreen(BaseScreen):
    """Without a level, it prompts for a source. Its result is the path last saved, if any."""

    DEFAULT_CSS = """
    EditScreen Horizontal { height: 1fr; }
    EditScreen #palette { max-height: 4; min-height: 4; background: $surface; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        *bindings.MAP_BINDINGS,
        *bindings.GRAPH_BINDINGS,
        *bindings.COMMON_BINDINGS,
    ]

    def __init__(
        self, level: Level | None = None, new_path: Path | None = None, seed: int | None = None
    ) -> None:
        super().__init__()
        self.controller, self.seed = EditorController(self, level, new_path), seed
        self.save_dialogs = SaveDialogs(self, self.controller)
        self.palette = BoardView(id="palette")
        self.side_panel = Panel(self._format_side_panel, classes="side")
        self.side_panel.styles.min_width = 34  # narrower than elsewhere, in favour of the map
        self._values_override: bool | None = None  # None shows the values if they fit

    @property
    def painter(self) -> Painter:
        return self.controller.painter

    @property
    def shows_values(self) -> bool:
        (height, width), (columns, rows) = self.controller.draft.current.shape, self.board.size
        values_fit = 4 * width <= columns and 2 * height <= rows
        return values_fit if self._values_override is None else self._values_override

    def compose_body(self) -> ComposeResult:
        yield from (Horizontal(self.board, self.side_panel), self.palette)

    def on_mount(self) -> None:
        controller = self.controller
        controller.refresh_draft()
        self.set_interval(AUTOSAVE_INTERVAL, lambda: controller.saver.autosave_if_changed())
        has_drafts = offer_unsaved_drafts(self, controller)
        if controller.opened_level is None and not has_drafts:
            prompt_for_source(self, controller)
        controller.notify_about_level()

    def on_unmount(self) -> None:
        self.controller.saver.close()

    def on_resize(self) -> None:
        self.call_after_refresh(self.redraw_all)

    # Drawing

    def draw_board(self, animate: bool) -> None:
        overlay = self.controller.build_overlay() if self.shows_values else None
        self.board.show_scene(self.controller.build_scene(self.shows_values), overlay=overlay)
        if self.palette.display != self.painter.has_map:
            self.palette.display = self.painter.has_map
        if self.painter.has_map:
            scene = PaletteScene(self.painter.editable_map.brushes, self.painter.brush_index)
            if scene != self.palette.scene:
                self.palette.show_scene(scene)

    def get_heading(self) -> tuple[str, list[Span]]:
        version, saver = self.controller.draft.current, self.controller.saver
        file_name = Path(saver.origin.file).name
        details: list[Span] = [clip_text(file_name, 30)] if file_name else []
        details += ["{1}×{0}".format(*version.shape)] if version.rows else []
        details += [("unsaved", "warning")] if saver.has_unsaved_changes else []
        return f"Editing {self.controller.title}", details

    def get_hints(self) -> list[Hint]:
        painter = self.painter
        mirror_actions = [binding.action for binding in bindings.MIRROR_BINDINGS]
        region_actions = [binding.action for binding in (*bindings.REGION_BINDINGS, bindings.ERASE)]
        cancel_hint = self.get_hint(bindings.UNDO.action, "cancel")
        if painter.selection.floating is not None:
            drop_hint = self.get_hint(bindings.PAINT.action, "put down")
            return [drop_hint, *self.get_usable_hints(*mirror_actions), cancel_hint]
        if painter.anchor is not None:
            end_hint = self.get_hint(bindings.PAINT.action, panel.get_end_label(painter.tool))
            return [end_hint, *self.get_usable_hints(*region_actions[:-1]), cancel_hint]
        if painter.selection.region is not None:
            return self.get_usable_hints(*region_actions, bindings.PASTE.action, *mirror_actions)
        first_actions = (binding.action for binding in (bindings.PAINT, *bindings.GRAPH_BINDINGS))
        return self.get_usable_hints(*first_actions, *PRIMARY_ACTIONS, *SECONDARY_ACTIONS)

    def get_help_topics(self) -> list[tuple[str, str]]:
        return panel.list_help_topics(self.controller)

    def _format_side_panel(self, width: int, height: int) -> list[Line]:
        # A graph's own keys fill the key bar.
        displaced_actions = () if self.controller.outline is None else ("play", "save")
        hints = self.get_usable_hints(*displaced_actions, *SECONDARY_ACTIONS)
        return panel.format_side_panel(self.controller, hints, width, height)

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        editable_map, graph = self.controller.draft.current.editable_map, self.controller.outline
        match action, parameters:
            case "graph_form", ("outcome",):
                return graph is not None and graph.row.action is not None
            case "graph_form" | "delete_row", _:
                return graph is not None
            case "painter", ("undo" | "redo",):
                return True
            case "tile", _:
                return editable_map is not None and editable_map.TILE_KEYS_TYPE is not None
            case "resize", _:
                return editable_map is not None and editable_map.IS_RESIZABLE
            case "painter", (_, "wire"):
                return editable_map is not None and editable_map.HAS_WIRES
            case "painter", ("paste_region",):
                return self.painter.selection.clipboard is not None
            case "painter", ("move_region" | "copy_region" | "cut_region",):
                return self.painter.tool == "select" and self.painter.selected_region is not None
        if action in MAP_ACTIONS:
            return editable_map is not None
        return super().check_action(action, parameters)

    def action_painter(self, method: str, *arguments: object) -> None:
        self.controller.run_command(getattr(Painter, method), *arguments)

    def action_arrow(self, direction: str, distance: int = 1) -> None:
        if self.controller.outline is not None:
            self.controller.outline.move_cursor(direction, distance)
        self.controller.run_command(Painter.move_cursor, direction, distance)

    def action_graph_form(self, kind: str) -> None:
        assert self.controller.outline is not None
        self._open_form(GRAPH_FORMS[kind](self.controller.outline))

    def action_delete_row(self) -> None:
        assert self.controller.outline is not None
        with self.report_errors():
            self.controller.outline.delete_row()
        self.controller.refresh_draft()

    def action_choose_tile(self) -> None:
        menu = forms.create_tile_menu(self.painter.editable_map, self.painter.brush_index)
        self.app.push_screen(menu, self._select_brush)

    def _select_brush(self, index: int | None) -> None:
        if index is not None:
            self.controller.run_command(Painter.select_brush, index)

    def _open_form(self, form: Form[None]) -> None:
        self.app.push_screen(form, lambda _: self.controller.refresh_draft())

    def action_overlay(self, kind: str) -> None:
        self._values_override = not self.shows_values
        self.redraw_all()

    def action_zoom(self) -> None:
        self.painter.focus = self.painter.cursor
        super().action_zoom()

    def action_play(self, watch: bool = False) -> None:
        with self.report_errors():
            level = self.controller.build_level()
            player_config = PlayerConfig([None] if watch else [])
            self.open_route(PlayRoute(level, player_config, self.seed, parent_route=EditRoute))

    def action_watch(self) -> None:
        self.action_play(watch=True)

    def action_train(self) -> None:
        with self.report_errors():
            self.open_route(TrainRoute(self.controller.build_level()))

    def action_settings(self) -> None:
        solution = self.controller.solution
        self._open_form(forms.create_keys_form(self.controller.draft, solution and solution.level))

    def action_resize(self) -> None:
        self._open_form(forms.create_size_form(self.controller))

    def action_tile(self, is_new: bool = True) -> None:
        def select_tile(character: str | None) -> None:
            if character is not None:
                self._select_brush(self.painter.editable_map.find_brush_index(character))

        character = None if is_new else self.painter.brush.character
        self.app.push_screen(forms.create_tile_form(self.controller.draft, character), select_tile)

    def action_save(self, save_as: bool = False) -> None:
        self.save_dialogs.save_draft(save_as)

    def action_back(self) -> None:
        saver = self.controller.saver
        if self.painter.is_pending or self.painter.selected_region:
            self.controller.run_command(Painter.cancel_pending)
        elif saver.has_unsaved_changes:
            self.save_dialogs.confirm_exit(lambda: self.close_screen(saver.last_saved_path))
        else:
            self.close_screen(saver.last_saved_path)

    def confirm_quit(self) -> bool:
        """A second request quits without saving, since the draft is autosaved."""
        if not self.controller.saver.has_unsaved_changes or self.save_dialogs.is_confirming_exit:
            return True
        self.save_dialogs.confirm_exit(self.app.exit)
        return False

    # Mouse. These are its raw events, because a release must not overtake the preceding drag.

    def on_mouse_down(self, event: events.MouseDown) -> None:
        offset = event.get_content_offset(self.palette)
        if offset is not None and self.palette.display and self.palette.scene is not None:
            self._select_brush(self.palette.scene.get_action_at(self.palette.view, *offset))
        elif (cell := self._get_event_cell(event)) is not None:
            self.controller.run_command(Painter.press_mouse, cell, event.button == 3)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if not event.button:  # it may have been released outside the window
            self.painter.drag_character = None
        cell = self._get_event_cell(event) if self.painter.follows_mouse else None
        if cell is not None and cell != self.painter.cursor:
            self.controller.run_command(Painter.move_mouse, cell)

    def on_mouse_up(self) -> None:
        self.controller.run_command(Painter.release_mouse)

    def on_mouse_scroll_down(self, event: events.MouseEvent) -> None:
        direction = "right" if event.shift or event.ctrl else "down"
        self.controller.run_command(Painter.scroll_view, direction, SCROLL_DISTANCE)

    def on_mouse_scroll_up(self, event: events.MouseEvent) -> None:
        direction = "left" if event.shift or event.ctrl else "up"
        self.controller.run_command(Painter.scroll_view, direction, SCROLL_DISTANCE)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self.side_panel)
        if offset is None:
            return
        if (graph := self.controller.outline) is not None:
            rows = outline.get_row_range(
                graph, panel.get_outline_height(self.side_panel.size.height)
            )
            if offset.y < len(rows):
                graph.select_row(rows[offset.y])
                self.redraw_all()
                if event.chain == 2:
                    self.action_graph_form("row")
        elif self.painter.has_map and offset.y == 0:
            self.controller.cycle_tool(panel.find_tool_offset(self.painter, offset.x))

    def _get_event_cell(self, event: events.MouseEvent) -> Cell | None:
        offset, preview = event.get_content_offset(self.board), self.controller.preview
        if offset is None or preview is None or self.board.scene is None:
            return None
        return preview.get_cell_at(self.board.scene, self.board.view, *offset)
