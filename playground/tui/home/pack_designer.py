"""The pack designer's screen, and the form that creates a pack."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar

from msgspec import to_builtins
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from playground.controllers.pack_designer import PackDesigner, create_user_pack
from playground.controllers.picker.kinds import PACK_LEVEL
from playground.formats.files import iterate_numbered_names, parse_path
from playground.games.level import Level
from playground.packs.editing import build_file_stem
from playground.packs.pack import Pack
from playground.render.text_layout import get_visible_range, pad_text
from playground.text import format_count, to_single_line
from playground.tui import keys
from playground.tui.dialogs import Field, Form, require_unused_path
from playground.tui.lines import Line, Span, iterate_list_rows, wrap_line
from playground.tui.navigation import EditRoute, PlayRoute, Route
from playground.tui.picker import Picker
from playground.tui.screen import BaseScreen
from playground.tui.widgets.key_bar import Hint
from playground.tui.widgets.panel import Panel

HELP = """\
A pack is a directory with level files and a pack.toml, which lists them in playing order. Every \
change here is saved at once. A level that you add is copied into the pack, so that the pack is \
complete wherever it goes. A task is a goal that the game checks while the level is played.
Ctrl+S exports a zip file. Others open it with Ctrl+O on their home screen."""

_TASK_HINTS = {
    "text": "What the player has to do. Empty every field to remove the task.",
    "hint": "Shown after a failed attempt.",
    "explanation": "Shown on completion.",
    "result": "How the episode must end: win, loss, draw or timeout.",
    "min_return": "The lowest discounted return that counts.",
    "optimal_actions": "true: every action must be optimal.",
    "max_loss_probability": "The highest probability of an immediate loss, for each action.",
    "episodes": "How many episodes in a row must meet the conditions. The default is 1.",
    "adjustable": "The level keys that the player may change, such as gamma.",
    "min_greedy_value": "For training instead: the value that the greedy policy must reach.",
}
_LEVEL_ACTIONS = ("play", "edit", "move_level", "remove_level", "task", "save")


def create_pack_form(source: Pack | None) -> Form[Pack]:
    """Return the form for an empty pack, or for a copy of `source`."""
    fields = [
        Field(
            "name", "" if source is None else f"{source.name} copy", "Its tab on the home screen."
        ),
        Field("about", "" if source is None else source.about, "One or two sentences."),
        Field("directory", "", "Where its files go. By default, in your user directory."),
    ]
    heading = "A new pack" if source is None else f"A copy of {to_single_line(source.name)}"
    return Form(heading, fields, partial(create_user_pack, source=source))


class PackDesignerScreen(BaseScreen):
    DEFAULT_CSS = """
    PackDesignerScreen #list { width: 40%; min-width: 34; max-width: 48; padding: 1 1 0 1; }
    PackDesignerScreen #list, PackDesignerScreen #preview { height: 1fr; }
    PackDesignerScreen #preview { padding: 1 1 0 0; }
    PackDesignerScreen #about { height: 6; padding-top: 1; }
    """
    HELP_TOPIC = "The pack designer", HELP
    BINDINGS: ClassVar[list[BindingType]] = [
        *keys.ARROW_BINDINGS,
        Binding("N", "add", "add", tooltip="Add a level after the selected one"),
        Binding("left_curly_bracket", "move_level(-1)", show=False, tooltip="Move the level up"),
        Binding("right_curly_bracket", "move_level(1)", show=False, tooltip="Move the level down"),
        Binding("ctrl+s", "save", "export", tooltip="Export the pack as a zip file"),
        Binding("space", "task", "task", tooltip="Set the level's task"),
        Binding(
            "delete,backspace", "remove_level", "remove", tooltip="Take the level off the list"
        ),
        Binding("f", "settings", "settings", tooltip="The pack's name and description"),
        Binding("u", "undo_edit", "undo", tooltip="Undo the last change"),
        keys.PLAY,
        keys.EDIT,
    ]

    def __init__(self, pack: Pack) -> None:
        super().__init__()
        self.controller = PackDesigner(self, pack)

    def on_screen_resume(self) -> None:
        with self.report_errors():
            self.controller.reload_pack()

    def get_heading(self) -> tuple[str, list[Span]]:
        pack = self.controller.pack
        return f"Pack: {pack.name}", [(pack.id, "dim"), format_count(len(pack), "level")]

    def compose_body(self) -> ComposeResult:
        preview = Vertical(self.board, Panel(self._format_description, id="about"), id="preview")
        yield Horizontal(Panel(self._format_list, id="list"), preview)

    def draw_board(self, animate: bool) -> None:
        self.board.show_scene(self.controller.preview.scene)

    def get_hints(self) -> list[Hint]:
        add, *others = super().get_hints()
        return [add, *([Hint("{ }", "move")] if len(self.controller.pack) > 1 else []), *others]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "undo_edit":
            return bool(self.controller.undo_texts)
        if action in _LEVEL_ACTIONS:
            return self.controller.selected_level is not None
        return super().check_action(action, parameters)

    def action_arrow(self, arrow: str) -> None:
        offset = {"up": -1, "down": 1}.get(arrow, 0)
        self.controller.select_level(self.controller.level_index + offset)

    def action_add(self) -> None:
        self.app.push_screen(Picker(PACK_LEVEL, None, self.controller.add_level))

    def action_move_level(self, offset: int) -> None:
        with self.report_errors():
            self.controller.move_level(offset)

    def action_remove_level(self) -> None:
        with self.report_errors():
            self.controller.remove_level()

    def action_undo_edit(self) -> None:
        with self.report_errors():
            self.controller.undo_edit()

    def action_settings(self) -> None:
        manifest = self.controller.pack.file.manifest
        fields = [Field("name", manifest.name), Field("about", manifest.about)]
        self.app.push_screen(Form("The pack", fields, self.controller.change_settings))

    def action_task(self) -> None:
        level = self.controller.selected_level
        table = to_builtins(level.task) if level is not None and level.task is not None else {}
        fields = [
            Field(key, _format_value(table.get(key, "")), hint) for key, hint in _TASK_HINTS.items()
        ]
        form = Form("The level's task", fields, self.controller.change_task)
        self.app.push_screen(form.add_class("long-labels"))

    def action_save(self) -> None:
        def export_pack(texts: dict[str, str]) -> None:
            self.controller.export_pack(require_unused_path(parse_path(texts["file"].strip())))

        stems = iterate_numbered_names(build_file_stem(self.controller.pack.name))
        file_name = next(f"{stem}.zip" for stem in stems if not Path(f"{stem}.zip").exists())
        field = Field(
            "file", file_name, "It gets pack.toml and the listed levels, and no other file."
        )
        self.app.push_screen(Form("Export the pack", [field], export_pack))

    def action_play(self) -> None:
        self._open_level(PlayRoute)

    def action_edit(self) -> None:
        self._open_level(EditRoute)

    def on_click(self, event: events.Click) -> None:
        widget = event.widget
        if (
            widget is not None
            and widget.id == "list"
            and (offset := event.get_content_offset(widget)) is not None  # Offset(0, 0) is false
        ):
            self.controller.select_level(self._get_indices(widget.size.height).start + offset.y)

    def on_mouse_scroll_down(self) -> None:
        self.action_arrow("down")

    def on_mouse_scroll_up(self) -> None:
        self.action_arrow("up")

    def _open_level(self, create_route: Callable[[Level], Route]) -> None:
        if (level := self.controller.selected_level) is not None:
            with self.report_errors():
                self.open_route(create_route(level.load_level()))

    def _get_indices(self, height: int) -> range:
        return get_visible_range(self.controller.level_index, len(self.controller.pack), height)

    def _format_list(self, width: int, height: int) -> list[Line]:
        pack, selected_index = self.controller.pack, self.controller.level_index
        indices = self._get_indices(height)
        rows: list[Line] = []
        for index, marker, role in iterate_list_rows(indices, selected_index, len(pack)):
            level = pack.levels[index]
            name = pad_text(f"{marker} {index + 1:2} {to_single_line(level.entry.name)}", width - 5)
            rows.append([(name, role), (" task" if level.task else "", "dim")])
        return rows or wrap_line([("The pack is empty. Press N to add a level.", "dim")], width)

    def _format_description(self, width: int, height: int) -> list[Line]:
        if self.controller.preview.error_message is not None:
            return wrap_line([(self.controller.preview.error_message, "bad")], width, height)
        if (level := self.controller.selected_level) is None:
            return []
        text = level.entry.about if level.task is None else f"Task: {level.task.text}"
        return [[(level.file_name, "dim")], *wrap_line(text, width, height - 1)]


def _format_value(value: object) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
