"""The home screen: select a level, then play, watch, train or edit."""

import math
from contextlib import suppress
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from playground.controllers.home.controller import HomeController
from playground.errors import InputError
from playground.formats.records import Record
from playground.packs.pack import Pack
from playground.render.directions import get_arrow_offset
from playground.render.text_layout import clip_text, get_visible_range, pad_text
from playground.text import format_number, to_single_line
from playground.tui import keys, lines
from playground.tui.lines import Line, Span
from playground.tui.navigation import EditRoute, PlayRoute, TrainRoute
from playground.tui.screen import BaseScreen
from playground.tui.widgets.key_bar import Hint
from playground.tui.widgets.panel import Panel
lazy from playground.agents.player_config import PlayerConfig
lazy from playground.tui.home.pack_designer import PackDesignerScreen, create_pack_form
lazy from playground.tui.opening import Opener

HELP = """\
Left and right select a pack, and up and down a level. New here? Press Enter on the Course: each \
lesson has one task. Nothing is locked. A level is complete (✓) once its task is done or, without \
a task, after a win or three stars.
Every level is a Markov decision process: you observe a state, choose an action, and get a reward \
and the next state. The playground computes the optimal policy, so it can tell whether a loss came \
from a bad action or from transition randomness. Stars depend on your actions alone."""

_MAX_TAB_WIDTH = 20
_PROGRESS_BAR_WIDTH = 10
_LIST_HEADER_HEIGHT = 2  # of a pack: its progress, and a blank line


class HomeScreen(BaseScreen):
    DEFAULT_CSS = """
    HomeScreen #tabs { height: 2; padding: 1 1 0 1; }
    HomeScreen #list { width: 35%; min-width: 31; max-width: 40; height: 1fr; padding: 1 1 0 1; }
    HomeScreen #preview { padding: 1 1 0 0; }
    HomeScreen #about { height: 6; padding-top: 1; }
    """
    HELP_TOPIC = "Welcome", HELP
    BINDINGS: ClassVar[list[BindingType]] = [
        *keys.ARROW_BINDINGS,
        keys.PLAY,
        keys.WATCH,
        keys.TRAIN,
        keys.EDIT,
        Binding("N", "new", "new level", tooltip="Design a new level"),
        *keys.OPEN_BINDINGS,
        Binding("ctrl+n", "new_pack", show=False, tooltip="Design a new pack of levels"),
        Binding("K", "edit_pack", "edit pack", tooltip="Edit this pack, or a copy of it"),
        Binding("delete", "forget_pack", show=False, tooltip="Take this pack off the home screen"),
        Binding("r", "regenerate_random_levels", show=False, tooltip="Other random levels"),
        Binding("escape", "back", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.controller = HomeController(self)
        self._is_stale = False

    def on_mount(self) -> None:
        self.call_after_refresh(self._start_jobs)

    def _start_jobs(self) -> None:
        """Started earlier, they would compete with the first frame for the GIL."""
        self.controller.select_section(self.controller.section_index)
        self.controller.start_survey()

    def on_screen_suspend(self) -> None:
        self._is_stale = True

    def on_screen_resume(self) -> None:
        if self._is_stale:
            self.controller.reload_sections()

    def get_heading(self) -> tuple[str, list[Span]]:
        star_count = self.controller.star_count
        tagline: Span = ("reinforcement learning, by playing", "dim")
        return "rl-playground", [tagline, *([(f"★ {star_count}", "warning")] if star_count else [])]

    def compose_body(self) -> ComposeResult:
        yield Panel(self._format_tabs, id="tabs")
        preview = Vertical(self.board, Panel(self._format_description, id="about"), id="preview")
        yield Horizontal(Panel(self._format_list, id="list"), preview)

    def draw_board(self, animate: bool) -> None:
        self.board.show_scene(self.controller.preview.scene)

    def get_hints(self) -> list[Hint]:
        return [Hint("←↓→↑", "pick"), *super().get_hints()]

    def get_help_topics(self) -> list[tuple[str, str]]:
        pack = self.controller.section.pack
        return [self.HELP_TOPIC, *([(pack.name, pack.about)] if pack and pack.about else [])]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        section = self.controller.section
        if action == "edit_pack":
            return section.pack is not None
        if action == "forget_pack":
            return section.path is not None
        return super().check_action(action, parameters)

    def action_arrow(self, arrow: str) -> None:
        controller, offset = self.controller, get_arrow_offset(arrow)
        if arrow in ("left", "right"):
            controller.select_section(controller.section_index + offset)
        else:
            controller.select_item(controller.item_index + offset)

    def action_play(self, watch: bool = False) -> None:
        item = self.controller.selected_item
        agent = None if item.agent_path is None else str(item.agent_path)
        config = PlayerConfig([agent] if watch or agent else [])
        with self.report_errors():
            self.open_route(PlayRoute(item.load_level(), config))

    def action_watch(self) -> None:
        self.action_play(watch=True)

    def action_train(self) -> None:
        item = self.controller.selected_item
        with self.report_errors():
            self.open_route(TrainRoute(item.load_level(), item.agent_path))

    def action_edit(self) -> None:
        with self.report_errors():
            self.open_route(EditRoute(self.controller.selected_item.load_level()))

    def action_new(self) -> None:
        self.open_route(EditRoute(None))

    def action_open(self, command: keys.OpenCommand) -> None:
        level = None
        with suppress(InputError):  # the description shows the error
            level = self.controller.selected_item.load_level()
        Opener(self, level, show_pack=self.controller.select_pack).run_command(command)

    def action_new_pack(self) -> None:
        self.app.push_screen(create_pack_form(None), self._open_designer)

    def action_edit_pack(self) -> None:
        pack = self.controller.section.pack
        if pack is not None and pack.is_editable:
            self._open_designer(pack)
        else:
            self.app.push_screen(create_pack_form(pack), self._open_designer)

    def _open_designer(self, pack: Pack | None) -> None:
        if pack is not None:
            self.controller.select_pack(pack)
            self.app.push_screen(PackDesignerScreen(pack))

    def action_forget_pack(self) -> None:
        with self.report_errors():
            self.controller.forget_pack()

    def action_back(self) -> None:
        """Do nothing, so that one Esc too many does not quit."""

    def on_click(self, event: events.Click) -> None:
        widget, controller = event.widget, self.controller
        if widget is None or (offset := event.get_content_offset(widget)) is None:
            return
        item_index, indices = controller.item_index, self._get_visible_items(widget.size.height)
        row_index = offset.y - self._get_header_height()
        if widget.id == "tabs":
            tabs = self._list_tabs(widget.size.width)
            if (index := lines.find_span_at(list(tabs.values()), offset.x)) is not None:
                controller.select_section(list(tabs)[index])
        elif widget.id == "list" and 0 <= row_index < len(indices):
            if indices[row_index] == item_index:
                self.action_play()
            else:
                controller.select_item(indices[row_index])
        elif widget is self.board:
            self.action_play()

    def on_mouse_scroll_down(self) -> None:
        controller = self.controller
        controller.select_item(min(controller.item_index + 1, len(controller.items) - 1))

    def on_mouse_scroll_up(self) -> None:
        self.controller.select_item(max(self.controller.item_index - 1, 0))

    def _list_tabs(self, width: int) -> dict[int, Span]:
        """Return the tabs that fit, by section index. An arrow stands for each hidden end."""
        sections, selected_index = self.controller.sections, self.controller.section_index
        titles = [clip_text(to_single_line(section.title), _MAX_TAB_WIDTH) for section in sections]
        tabs = lines.format_tabs(titles, selected_index)
        start, stop = 0, len(tabs)
        max_width = width if lines.measure_width(tabs) <= width else width - len("‹  ›")
        while stop - start > 1 and lines.measure_width(tabs[start:stop]) > max_width:
            if stop > selected_index + 2 or start == selected_index:
                stop -= 1
            else:
                start += 1
        visible = {index: tabs[index] for index in range(start, stop)}
        before: dict[int, Span] = {start - 1: ("‹ ", "key")} if start else {}
        after: dict[int, Span] = {stop: (" ›", "key")} if stop < len(tabs) else {}
        return before | visible | after

    def _format_tabs(self, width: int, height: int) -> list[Line]:
        return [list(self._list_tabs(width).values())]

    def _get_header_height(self) -> int:
        return _LIST_HEADER_HEIGHT if self.controller.section.pack else 0

    def _get_visible_items(self, height: int) -> range:
        controller, row_count = self.controller, height - self._get_header_height()
        return get_visible_range(controller.item_index, len(controller.items), row_count)

    def _format_list(self, width: int, height: int) -> list[Line]:
        controller, indices = self.controller, self._get_visible_items(height)
        rows: list[Line] = []
        if pack := controller.section.pack:
            rows += [_format_progress(controller.completed_count, len(pack)), ""]
        for index, marker, role in lines.iterate_list_rows(
            indices, controller.item_index, len(controller.items)
        ):
            item = controller.items[index]
            prefix: list[Span] = [(f"{marker} ", role)]
            suffix = _format_record_stars(controller.progress.records.get(item.fingerprint))
            if index == controller.next_index:
                suffix = [("next", "good strong")]
            elif item.pack_level is not None:
                suffix = suffix if item.pack_level.task is None else []
                suffix.append((" ✓" if controller.is_complete(item) else "  ", "good"))
            name = pad_text(to_single_line(item.name), width - lines.measure_width(prefix + suffix))
            rows.append([*prefix, (name, role), *suffix])
        if pack and (free_row_count := height - len(rows) - 1) > 1:
            rows += ["", *lines.wrap_line([(pack.about, "dim")], width, free_row_count)]
        return rows

    def _format_description(self, width: int, height: int) -> list[Line]:
        controller, item = self.controller, self.controller.selected_item
        if controller.preview.error_message is not None:
            return lines.wrap_line([(controller.preview.error_message, "bad")], width, height)
        record_line: list[Span] = [("Not played yet" if item.fingerprint else "", "dim")]
        if item.pack_level is not None and item.pack_level.task is not None:
            is_complete = controller.is_complete(item)
            record_line = [
                ("✓ Task complete", "good") if is_complete else ("Press Enter to start.", "strong")
            ]
        elif (record := controller.progress.records.get(item.fingerprint)) is not None:
            best_return = (format_number(record.best_return, 3), "strong")
            record_line = [("Your best return ", "dim"), best_return, "  "]
            record_line += _format_record_stars(record)
        return [*lines.wrap_line(item.description, width, height - 1), record_line]


def _format_progress(completed_count: int, level_count: int) -> Line:
    filled_width = math.ceil((_PROGRESS_BAR_WIDTH - 1) * completed_count / level_count)
    filled_width += completed_count == level_count
    bar: list[Span] = [
        ("█" * filled_width, "good"),
        ("░" * (_PROGRESS_BAR_WIDTH - filled_width), "dim"),
    ]
    return ["  ", *bar, (f" {completed_count}/{level_count} complete", "dim")]


def _format_record_stars(record: Record | None) -> list[Span]:
    return [] if record is None or record.stars is None else lines.format_stars(record.stars)
