"""The application: themes, global keys, routes, and running it in a terminal."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.driver import Driver
from textual.filter import LineFilter
from textual.screen import Screen

from playground.errors import InputError
from playground.formats.records import load_theme, save_theme
from playground.mdp.jit import can_wait_for_compiler
from playground.render.terminal import has_terminal, supports_unicode
from playground.signals import defer_signals, discard_writes
from playground.text import to_printable
from playground.tui.base_app import BaseApp
from playground.tui.interpreter import tune_interpreter
from playground.tui.navigation import EditRoute, PlayRoute, ReplayRoute, Route, TrainRoute
from playground.tui.screen import BaseScreen
from playground.tui.themes import THEMES
lazy from playground.agents.player_config import PlayerConfig
lazy from playground.games.level import Level
lazy from playground.render.glyphs import to_ascii
lazy from playground.tui.edit.screen import EditScreen
lazy from playground.tui.play.replay import ReplayScreen
lazy from playground.tui.play.screen import PlayScreen
lazy from playground.tui.preparation import PreparationScreen, ScreenFactory, create_prepared_screen
lazy from playground.tui.train.screen import TrainScreen
lazy from playground.tui.widgets.lists import Palette

if sys.platform != "win32":
    from playground.tui.driver import PosixDriver, preserve_job_control

HANGUP_POLL_INTERVAL = 0.5  # seconds
# The first dialog would wait for these. They are imported one at a time, after the first frame.
PRELOADED_MODULES = ("textual.markup", "playground.tui.widgets.lists", "playground.tui.dialogs")
PRELOAD_INTERVAL = 0.2  # seconds


class AsciiFilter(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(text), style, control) for text, style, control in segments]


class StyledFilter(LineFilter):
    """Textual's NO_COLOR filter fails on text with no style, which an empty plot has."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, style or Style(), control) for text, style, control in segments]


_ASCII_FILTER, _STYLED_FILTER = AsciiFilter(), StyledFilter()


class PlaygroundApp(BaseApp):
    CSS_PATH = "app.tcss"
    TITLE = "rl-playground"
    ALLOW_SELECT = False  # the editor uses dragging to paint
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", priority=True, show=False),
        Binding("ctrl+t", "switch_theme", show=False),
        Binding("ctrl+z", "suspend_process", show=False),
    ]

    def __init__(
        self,
        root_screen: Screen[object],
        ascii_only: bool = False,
        after_first_frame: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__()
        self._after_first_frame = after_first_frame
        self.root_screen, self.ascii_only = root_screen, ascii_only
        self.is_terminating = False
        self.exit_messages = []
        self.uses_pixels = not (ascii_only or self.no_color)
        self.is_animated = self.uses_pixels and self.animation_level != "none"
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = self._applied_theme = load_theme()
        self.stylesheet.set_variables(self.get_css_variables())

    def on_ready(self) -> None:
        self._after_first_frame()

    def create_screen(self, route: Route) -> Screen[object]:
        match route:
            case PlayRoute():
                return PlayScreen(*route)
            case TrainRoute(level, resume_path, player_config, seed):
                create = partial(TrainScreen, level, resume_path, None, player_config, seed=seed)
                return create_prepared_screen(level, create)
            case EditRoute(level):
                return EditScreen(level)
            case ReplayRoute():
                return ReplayScreen(*route)

    def refresh_css(self, animate: bool = True) -> None:
        """Textual would parse all styles a second time before the first frame, for no change."""
        if self.theme != self._applied_theme:
            self._applied_theme = self.theme
            super().refresh_css(animate)

    def get_driver_class(self) -> type[Driver]:
        driver_class = super().get_driver_class()
        if sys.platform != "win32" and driver_class is PosixDriver.__base__:
            return PosixDriver
        return driver_class

    def action_suspend_process(self) -> None:
        if sys.platform != "win32" and isinstance(self._driver, PosixDriver):
            self._driver.suspend(whole_group=True)

    def get_default_screen(self) -> Screen[object]:
        return self.root_screen

    def get_line_filters(self) -> Sequence[LineFilter]:
        prefilters = [_STYLED_FILTER] if self.no_color else []
        postfilters = [_ASCII_FILTER] if self.ascii_only else []
        return [*prefilters, *super().get_line_filters(), *postfilters]

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if isinstance(screen, BaseScreen):
            yield from screen.iterate_commands()
        yield SystemCommand("Light or dark theme", "ctrl+t", self.action_switch_theme)

    def action_command_palette(self) -> None:
        if not isinstance(self.screen, Palette):
            self.push_screen(Palette(id="--command-palette"))

    def action_switch_theme(self) -> None:
        self.theme = "light" if self.current_theme.dark else "dark"
        with suppress(InputError):  # the theme still applies until the program exits
            save_theme(self.theme)

    async def action_quit(self) -> None:
        """Let each screen with unsaved work prompt first, from the top of the stack down."""
        for screen in reversed(self.screen_stack):
            if isinstance(screen, BaseScreen) and not screen.confirm_quit():
                return
        self.exit()


def require_terminal(activity: str, fix_hint: str) -> None:
    if not has_terminal():
        raise InputError(f"{activity} needs a terminal, and there is none here. {fix_hint}")


def run_screen(screen: Screen[object], ascii_only: bool = False) -> None:
    """Run the application on `screen`, and return when the user quits."""
    ascii_only = ascii_only or not supports_unicode(sys.stdout)
    with tune_interpreter() as resume_collection:
        app = PlaygroundApp(screen, ascii_only, resume_collection)
        with can_wait_for_compiler.set(False), asyncio.Runner() as runner:
            _run_app(app, runner.get_loop())
    if app.return_code:
        raise SystemExit(app.return_code)


def run_prepared_screen(
    level: Level, create_screen: ScreenFactory, ascii_only: bool, config: PlayerConfig | None = None
) -> None:
    """Run a screen that needs the level's model. Raise the `InputError` of `create_screen`."""
    run_screen(screen := create_prepared_screen(level, create_screen, config), ascii_only)
    if isinstance(screen, PreparationScreen) and screen.error is not None:
        raise screen.error


def _run_app(app: PlaygroundApp, loop: asyncio.AbstractEventLoop) -> None:
    """A signal exits without a prompt, and takes effect once the screens have saved their work."""

    def request_exit() -> None:
        app.is_terminating = True
        loop.call_soon_threadsafe(app.exit)

    def poll_terminal() -> None:
        """A disowned process gets no SIGHUP when its terminal closes."""
        if os.isatty(0):
            loop.call_later(HANGUP_POLL_INTERVAL, poll_terminal)
        else:
            request_exit()

    with defer_signals(request_exit), ExitStack() as stack:
        if sys.platform != "win32":
            stack.enter_context(preserve_job_control())
        loop.call_later(HANGUP_POLL_INTERVAL, poll_terminal)
        for count, name in enumerate(PRELOADED_MODULES, 1):
            loop.call_later(count * PRELOAD_INTERVAL, import_module, name)
        app.run(loop=loop)
        if has_terminal():
            for message in map(to_printable, app.exit_messages):
                print(to_ascii(message) if app.ascii_only else message, flush=True)
        else:
            discard_writes(1)
            discard_writes(2)
