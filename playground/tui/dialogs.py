"""Modal dialogs: help, a menu and a form."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from playground.errors import InputError, LevelError
from playground.text import to_printable
from playground.tui.widgets.lists import Options

type Callback = Callable[[], None]

_GLOBAL_KEYS = [("ctrl+p", "Search all commands"), ("ctrl+t", "Light or dark theme")]


def _create_label(text: str, classes: str) -> Static:
    """Return a widget that shows `text` literally, and never as markup."""
    return Static(Content(to_printable(text)), classes=classes)


def require_unused_path(path: Path) -> Path:
    if path.is_file():
        raise InputError(f"{path}: the file exists. Choose another name.")
    return path


class Dialog[R](ModalScreen[R]):
    """Esc closes it with None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close"), Binding("q", "app.quit")]

    def action_close(self, result: R | None = None) -> None:
        if self.is_active:
            self.dismiss(result)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_close()


class HelpDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,enter", "close")]

    def __init__(self, topics: list[tuple[str, str]], keys: list[tuple[str, str]]) -> None:
        super().__init__()
        self.topics, self.keys = topics, keys

    def compose(self) -> ComposeResult:
        keys = Content("\n").join(
            Content.assemble((f"{key:>7}  ", "bold $text-primary"), description)
            for key, description in [*self.keys, *_GLOBAL_KEYS]
        )
        with VerticalScroll(classes="dialog help") as box:
            box.border_title, box.border_subtitle = "Help", "↑↓ scroll · esc close"
            for index, (heading, text) in enumerate(self.topics):
                yield _create_label(heading, "heading")
                yield _create_label(text, "paragraph")
                if index == 0:
                    yield from (_create_label("Keys", "heading"), Static(keys, classes="paragraph"))


class Menu(Dialog[int]):
    """Closes with the index of the selected option."""

    def __init__(self, question: str, options: Sequence[str], initial_index: int = 0) -> None:
        super().__init__()
        self.question, self.options, self.initial_index = question, options, initial_index

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_subtitle = "enter choose · esc cancel"
            yield _create_label(self.question, "paragraph")
            yield Options(*(Content(to_printable(option)) for option in self.options))

    def on_mount(self) -> None:
        options = self.query_one(Options)
        options.highlighted = self.initial_index
        self.call_after_refresh(options.scroll_to_highlight)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_close(event.option_index)


class Field(NamedTuple):
    key: str
    value: str = ""
    hint: str = ""  # describes the valid values
    placeholder: str = ""  # what an empty value means


class Form[R = object](Dialog[R]):
    """Closes with the result of `accept`. An `InputError` from it is shown in the form."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        # Without priority, the container of a long form would take these keys to scroll.
        Binding("down", "app.focus_next", priority=True),
        Binding("up", "app.focus_previous", priority=True),
    ]

    def __init__(
        self, heading: str, fields: Sequence[Field], accept: Callable[[dict[str, str]], R]
    ) -> None:
        super().__init__()
        self.heading, self.accept = heading, accept
        self.inputs = {
            field.key: Input(
                to_printable(field.value),
                to_printable(field.placeholder),
                name=field.hint,
                compact=True,
            )
            for field in fields
        }
        self.message_label = _create_label("", "message")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = Content(to_printable(self.heading))
            box.border_subtitle = "enter accept · esc cancel"
            with VerticalScroll(classes="fields", can_focus=False):
                for key, widget in self.inputs.items():
                    yield Horizontal(_create_label(key, "label"), widget, classes="field")
            yield self.message_label

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        for label, widget in zip(self.query(".label"), self.inputs.values(), strict=True):
            label.set_class(widget is event.widget, "selected")
        if not self.message_label.has_class("bad"):
            self._show_message(event.widget.name or "")

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input.has_focus:
            self._show_message(event.input.name or "")

    def on_input_submitted(self) -> None:
        if not self.is_active:  # a dismissed screen still handles its queued messages
            return
        try:
            result = self.accept({key: widget.value for key, widget in self.inputs.items()})
        except InputError as error:
            self._show_message(str(error), is_error=True)
            key = error.key_path[-1] if isinstance(error, LevelError) and error.key_path else None
            if key in self.inputs:
                self.inputs[key].focus()
        else:
            self.action_close(result)

    def _show_message(self, text: str, is_error: bool = False) -> None:
        self.message_label.update(Content(to_printable(text)))
        self.message_label.set_class(is_error, "bad")


def show_menu(
    screen: Widget,
    question: str,
    choices: Mapping[str, Callback],
    on_cancel: Callback = lambda: None,
) -> None:
    callbacks = list(choices.values())
    menu = Menu(question, list(choices))
    screen.app.push_screen(menu, lambda index: on_cancel() if index is None else callbacks[index]())
