"""The base of every full screen: a title, boards, a key bar, help and background jobs."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from threading import Thread
from typing import ClassVar

from textual import events, on
from textual.actions import parse as parse_action
from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from playground.controllers.jobs import JobRunner
from playground.errors import InputError
from playground.render.text_layout import clip_text
from playground.text import to_printable, to_single_line
from playground.tui.base_app import BaseApp
from playground.tui.keys import format_key, get_primary_key
from playground.tui.lines import Line, Span, join_spans, justify_ends, measure_width
from playground.tui.navigation import Route
from playground.tui.widgets.board import BoardView
from playground.tui.widgets.key_bar import Hint, KeyBar
from playground.tui.widgets.panel import Panel
lazy from playground.tui.dialogs import HelpDialog


class BaseScreen[R = object](Screen[R]):
    """The `ControllerHost` of its `controller`. `R` is the result that it closes with.

    An action with no `action_` method calls the controller's method of the same name.
    """

    app: BaseApp
    DEFAULT_CSS = """
    BaseScreen .title { dock: top; height: 1; padding: 0 1; background: $panel; }
    BaseScreen .banner { height: 2; padding: 0 1; }
    BaseScreen .side { width: 32%; min-width: 38; max-width: 56; height: 1fr; }
    BaseScreen .side { padding: 0 1; background: $surface; }
    """
    AUTO_FOCUS = ""
    HELP_TOPIC: ClassVar[tuple[str, str]]
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("z", "zoom", "zoom", show=False, tooltip="Zoom out to the whole map, and back"),
        Binding("escape", "back", "back", show=False, tooltip="Go back"),
        Binding("question_mark", "help", "help", show=False, tooltip="Explain this screen"),
        Binding("q", "app.quit", "quit", show=False, tooltip="Quit"),
    ]

    def __init__(self, board_count: int = 1) -> None:
        super().__init__()
        self.boards = [BoardView() for _ in range(board_count)]
        self.board = self.boards[0]
        self.job_runner = JobRunner(self.call_later, self.show_error)

    @property
    def is_idle(self) -> bool:
        """Whether no job, layout or deferred callback is pending."""
        has_jobs = not (self.job_runner.is_idle and self.save_runner.is_idle)
        return not (has_jobs or self._layout_required or self._callbacks)

    @cached_property
    def save_runner(self) -> JobRunner:
        """Its jobs outlive the screen and delay quitting, so that no save is lost."""
        return JobRunner(
            self.app.call_later,
            self.show_error,
            lambda job: Thread(target=job, name="save").start(),
        )

    # Implemented by subclasses

    def get_heading(self) -> tuple[str, list[Span]]:
        """Return the title and its details, the least important first."""
        raise NotImplementedError

    def compose_body(self) -> ComposeResult:
        """Yield the widgets between the title and the key bar."""
        raise NotImplementedError

    def draw_board(self, animate: bool) -> None:
        raise NotImplementedError

    def get_hints(self) -> list[Hint]:
        """Return the entries of the key bar, the most useful first."""
        bindings = self._bindings_by_action.items()
        return self.get_usable_hints(*(action for action, binding in bindings if binding.show))

    def get_help_topics(self) -> list[tuple[str, str]]:
        """Return (heading, text) pairs that explain this screen and its terms."""
        return [self.HELP_TOPIC]

    def confirm_quit(self) -> bool:
        """A screen with unsaved work opens a prompt here, and returns False."""
        return True

    # Drawing

    def compose(self) -> ComposeResult:
        yield Panel(self._format_title, classes="title")
        yield from self.compose_body()
        # On the root screen, going back would only duplicate quitting.
        back_actions = [] if self is self.app.root_screen else ["back"]
        fixed_hints = [self.get_hint(action) for action in (*back_actions, "help", "app.quit")]
        yield KeyBar(self.get_hints, fixed_hints)

    def on_mount(self) -> None:
        controller = getattr(self, "controller", None)
        for namespace, name, _ in map(parse_action, self._bindings_by_action):
            if not (namespace or hasattr(self, f"action_{name}")):
                setattr(self, f"action_{name}", getattr(controller, name))
        self.redraw_all()

    @on(events.ScreenResume)
    def _skip_repeated_styling(self, event: events.ScreenResume) -> None:
        if not self.stack_updates:  # its first display: mounting has just applied the styles
            event.refresh_styles = False

    def redraw_all(self, animate: bool = False) -> None:
        self.draw_board(animate)
        self.redraw_text()

    def redraw_text(self) -> None:
        for panel in self.walk_children(Panel):
            if panel.display:
                panel.redraw_strips()

    def _format_title(self, width: int, height: int) -> list[Line]:
        """Drop the leading details that do not fit."""
        title, details = self.get_heading()
        max_title_width = max(width // 2, width - measure_width(join_spans(details)) - 2)
        title = clip_text(to_single_line(title), max_title_width)
        while len(details) > 1 and measure_width([title, *join_spans(details)]) + 2 > width:
            details = details[1:]
        return [justify_ends([(title, "strong")], join_spans(details), width)]

    # Keys

    def get_hint(self, action: str, label: str | None = None) -> Hint:
        binding = self._bindings_by_action[action]
        return Hint(format_key(binding), label or binding.description, get_primary_key(binding))

    def get_usable_hints(self, *actions: str) -> list[Hint]:
        return [self.get_hint(action) for action in actions if self._is_usable(action)]

    def iterate_commands(self) -> Iterator[SystemCommand]:
        for binding in self._list_documented_bindings():
            callback = partial(self.run_action, binding.action)
            yield SystemCommand(binding.tooltip, format_key(binding), callback)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        board = self.board
        if action == "zoom" and not board.is_zoomed_out:
            return board.scene is not None and not board.scene.fits_view(board.view)
        return True

    def action_zoom(self) -> None:
        for board in self.boards:
            board.is_zoomed_out = not board.is_zoomed_out
        self.redraw_all()

    def action_help(self) -> None:
        bindings = self._list_documented_bindings()
        key_descriptions = [(format_key(binding), binding.tooltip) for binding in bindings]
        self.app.push_screen(HelpDialog(self.get_help_topics(), key_descriptions))

    def action_back(self) -> None:
        self.close_screen()

    @cached_property
    def _bindings_by_action(self) -> dict[str, Binding]:
        """A subclass's binding of a key overrides the inherited one."""
        bindings: list[Binding] = []
        for cls in type(self).__mro__:
            declared = vars(cls).get("BINDINGS", ()) if issubclass(cls, BaseScreen) else ()
            overridden_keys = {binding.key for binding in bindings}
            bindings += (binding for binding in declared if binding.key not in overridden_keys)
        return {binding.action: binding for binding in bindings}

    def _is_usable(self, action: str) -> bool:
        _, name, parameters = parse_action(action)
        return bool(self.check_action(name, parameters))

    def _list_documented_bindings(self) -> list[Binding]:
        bindings = self._bindings_by_action.values()
        return [entry for entry in bindings if entry.tooltip and self._is_usable(entry.action)]

    # Other screens, and messages

    def open_route(self, route: Route) -> None:
        with self.report_errors():
            self.app.push_screen(self.app.create_screen(route))

    @contextmanager
    def report_errors(self) -> Generator[None]:
        """Show an `InputError` from the block as a notification."""
        try:
            yield
        except InputError as error:
            self.show_error(error)

    def show_error(self, error: InputError) -> None:
        self.show_notification(str(error), is_error=True)

    def close_screen(self, result: R | None = None) -> None:
        """Go back to the screen below, or quit if there is none."""
        if self is self.app.root_screen:
            self.app.exit()
        elif self.is_active:
            self.dismiss(result)

    def show_notification(self, message: str, is_error: bool = False) -> None:
        self.app.clear_notifications()
        self.notify(
            to_printable(message),
            severity="error" if is_error else "information",
            timeout=max(4, len(message) / 12),
            markup=False,
        )

    def on_unmount(self) -> None:
        self.job_runner.cancel_all()
