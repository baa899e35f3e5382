"""The picker dialog."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input

from playground.controllers.jobs import Job, JobRunner
from playground.controllers.picker.controller import PickerController
from playground.controllers.picker.kinds import PickerKind
from playground.errors import InputError
from playground.games.level import Level
from playground.render.text_layout import get_visible_range, pad_text
from playground.text import to_single_line
from playground.tui.dialogs import Dialog
from playground.tui.lines import Line, iterate_list_rows, wrap_line
from playground.tui.widgets.panel import Panel

_SOURCE_WIDTH = 15
_PAGE_ROW_COUNT = 10


class Picker[R](Dialog[R]):
    """Closes with the result of `accept` for the chosen spec. Its `InputError` is shown here.

    `preload` runs in a job before `accept`, so that reading a large file blocks nothing.
    """

    DEFAULT_CSS = """
    Picker #directory { height: 1; }
    Picker #choices { height: 1fr; margin: 1 0; }
    Picker #details { height: 4; }
    """
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", f"move(-{_PAGE_ROW_COUNT})"),
        Binding("pagedown", f"move({_PAGE_ROW_COUNT})"),
        Binding("tab", "complete"),
        Binding("backspace", "enter_parent", priority=True),
    ]

    def __init__(
        self,
        kind: PickerKind,
        level: Level | None,
        accept: Callable[[str], R],
        preload: Callable[[str], None] | None = None,
    ) -> None:
        super().__init__()
        self.job_runner = JobRunner(self.call_later, self._show_error)
        self._preload, self._preload_job = preload, Job(self.job_runner)
        self.controller, self._accept = PickerController(kind, level), accept
        placeholder = "Type to search, or type a path"
        self._input = Input(placeholder=placeholder, compact=True, select_on_focus=False)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog picker") as box:
            box.border_title = self.controller.kind.title
            box.border_subtitle = "enter choose · tab complete · backspace parent · esc cancel"
            yield Panel(self._format_directory, id="directory")
            yield self._input
            yield Panel(self._format_choices, id="choices")
            yield Panel(self._format_details, id="details")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "enter_parent" or not self._input.value

    def action_move(self, offset: int) -> None:
        self._apply_query()
        self.controller.move_selection(offset)
        self._redraw_panels()

    def action_enter_parent(self) -> None:
        self.controller.enter_directory(self.controller.directory.parent)
        self._redraw_panels()

    def action_complete(self) -> None:
        """Enter a directory, even a pack's. For a file, `:NAME` can then be appended."""
        self._apply_query()
        if (choice := self.controller.selected_choice) is None:
            return
        if choice.is_directory:
            self.controller.enter_directory(Path(choice.spec))
        is_listed_here = Path(choice.spec).parent == self.controller.directory
        completion = choice.label if is_listed_here else choice.spec
        self._input.value = "" if choice.is_directory else completion
        self._input.action_end()
        self._redraw_panels()

    def on_input_changed(self) -> None:
        self._apply_query()
        self._redraw_panels()

    def on_input_submitted(self) -> None:
        controller = self.controller
        self._apply_query()
        try:
            if (spec := controller.accept_selection()) is None:
                self._input.value = controller.query
            elif (preload := self._preload) is None:
                self._accept_spec(spec)
            else:
                self._preload_job.start(lambda _: preload(spec), lambda _: self._accept_spec(spec))
        except InputError as error:
            controller.error_message = str(error)
        self._redraw_panels()

    def on_unmount(self) -> None:
        self.job_runner.cancel_all()

    def on_click(self, event: events.Click) -> None:
        widget, controller = event.widget, self.controller
        if widget is None or widget.id != "choices":
            return
        offset, indices = event.get_content_offset(widget), self._get_indices(widget.size.height)
        if offset is not None and offset.y < len(indices):
            if indices[offset.y] == controller.selected_index:
                self.on_input_submitted()
            else:
                self.action_move(indices[offset.y] - controller.selected_index)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)

    def _accept_spec(self, spec: str) -> None:
        if not self.is_active:
            return
        try:
            result = self._accept(spec)
        except InputError as error:
            self._show_error(error)
        else:
            self.controller.remember_choice(spec)
            self.action_close(result)

    def _show_error(self, error: InputError) -> None:
        self.controller.error_message = str(error)
        self._redraw_panels()

    def _apply_query(self) -> None:
        """A key can arrive before the message about the text that was typed ahead of it."""
        if self._input.value != self.controller.query:
            self.controller.set_query(self._input.value)

    def _redraw_panels(self) -> None:
        for panel in self.query(Panel):
            panel.redraw_strips()

    def _get_indices(self, height: int) -> range:
        return get_visible_range(
            self.controller.selected_index, len(self.controller.choices), height
        )

    def _format_directory(self, width: int, height: int) -> list[Line]:
        text = to_single_line(str(self.controller.listed_directory))
        return [[(text if len(text) <= width else f"…{text[len(text) - width + 1 :]}", "dim")]]

    def _format_choices(self, width: int, height: int) -> list[Line]:
        controller, indices = self.controller, self._get_indices(height)
        rows: list[Line] = []
        for index, marker, role in iterate_list_rows(
            indices, controller.selected_index, len(controller.choices)
        ):
            choice = controller.choices[index]
            label = pad_text(f"{marker} {to_single_line(choice.label)}", width - _SOURCE_WIDTH)
            rows.append([(label, role), (choice.source.rjust(_SOURCE_WIDTH), "dim")])
        return rows or [[("  Nothing matches.", "dim")]]

    def _format_details(self, width: int, height: int) -> list[Line]:
        if self._preload_job.is_running:
            return [[("Loading…", "dim")]]
        if error_message := self.controller.error_message:
            # The directory is shown above, and would push the cause out of view.
            prefix = f"{self.controller.listed_directory}{os.sep}"
            message = error_message.removeprefix(prefix)
            return wrap_line([(message, "bad")], width, height)
        choice = self.controller.selected_choice
        return wrap_line([(choice.description if choice else "", "dim")], width, height)
