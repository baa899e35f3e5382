"""Shows a level while its states are enumerated, in place of a screen that needs them."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.screen import Screen

from playground.agents.player_config import PlayerConfig
from playground.controllers.model_loader import COUNTING_STATUS, ModelLoader
from playground.errors import InputError
from playground.games.level import Level
from playground.tui.lines import Line, Span, wrap_line
from playground.tui.screen import BaseScreen
from playground.tui.widgets.panel import Panel

type ScreenFactory = Callable[[], Screen[object]]


class PreparationScreen(BaseScreen):
    HELP_TOPIC = (
        "Counting the states",
        "Every reachable state gets a number, which tables and exact values need. If there are"
        " too many, the level opens without them.",
    )

    def __init__(
        self, level: Level, create_screen: ScreenFactory, config: PlayerConfig | None = None
    ) -> None:
        super().__init__()
        self._level, self._create_screen = level, create_screen
        self._loader = ModelLoader(self, level, self._open_screen, config, self._close_with_error)
        self.error: InputError | None = None  # why the screen could not be created

    def compose_body(self) -> ComposeResult:
        yield self.board
        yield Panel(self._format_banner, classes="banner")

    def on_mount(self) -> None:
        self.call_after_refresh(self._loader.start_job)

    def on_screen_resume(self) -> None:
        if self._level.world.is_model_ready:
            self._open_screen()

    def draw_board(self, animate: bool) -> None:
        self.board.show_scene(self._level.build_initial_scene(), animate)

    def get_heading(self) -> tuple[str, list[Span]]:
        return self._level.name, [(f"{COUNTING_STATUS}…", "dim")]

    def _format_banner(self, width: int, height: int) -> list[Line]:
        text = (
            "Counting the reachable states, after which the screen opens. The first count also"
            " compiles its loops, which takes several seconds."
        )
        return wrap_line([(text, "dim")], width, height)

    def _open_screen(self) -> None:
        if self.app.screen is not self:  # a dialog is open; this runs again when it closes
            return
        try:
            screen = self._create_screen()
        except InputError as error:
            self._close_with_error(error)
            return
        if self is self.app.root_screen:  # Textual cannot replace the bottom of its stack
            self.app.root_screen = screen
            self.app.push_screen(screen)
        else:
            self.app.switch_screen(screen)

    def _close_with_error(self, error: InputError) -> None:
        self.error = error
        self.show_error(error)
        self.close_screen()


def create_prepared_screen(
    level: Level, create_screen: ScreenFactory, config: PlayerConfig | None = None
) -> Screen[object]:
    """Return the screen itself if the level's model is ready, and otherwise one that opens it."""
    if level.world.is_model_ready:
        return create_screen()
    return PreparationScreen(level, create_screen, config)
