"""The layout and the keys that the play and replay screens share."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Horizontal

from playground.controllers.overlays import OverlayKind
from playground.controllers.play.analyzer import Analyzer
from playground.mdp.arrays import Floats
from playground.mdp.episode import Episode
from playground.tui.keys import OVERLAY_BINDINGS, SAVE_EPISODE, bind_overlay
from playground.tui.lines import Line
from playground.tui.pacer import PACE_BINDINGS
from playground.tui.screen import BaseScreen
from playground.tui.widgets.board import BoardView
from playground.tui.widgets.panel import Panel
lazy from playground.tui.model import ModelScreen

TRUE_STATE = bind_overlay(
    "T", OverlayKind.TRUE_STATE, "truth", "The true state, which the agent cannot observe"
)
EPISODE_BINDINGS = [
    *OVERLAY_BINDINGS,
    TRUE_STATE,
    Binding("m", "model", "model", tooltip="The model: outcomes, Bellman equation, matrices"),
    Binding("p", "planning", "planning", tooltip="Planning, one sweep at a time"),
    SAVE_EPISODE,
    *PACE_BINDINGS,
]


class BoardRow(Horizontal):
    """Each board with its side panel: beside it for one board, and below it for several."""

    DEFAULT_CSS = """
    BoardRow > Container { layout: horizontal; }
    BoardRow > .narrow { layout: vertical; padding: 0 1; }
    BoardRow > .narrow > .side { width: 1fr; min-width: 0; max-width: 100%; height: 7; }
    """

    def __init__(
        self, boards: Sequence[BoardView], format_side: Callable[[int, int, int], list[Line]]
    ) -> None:
        """`format_side` takes the index of a board, and the panel's width and height."""
        super().__init__()
        self._boards, self._format_side = boards, format_side

    def compose(self) -> ComposeResult:
        for index, board in enumerate(self._boards):
            side_panel = Panel(partial(self._format_side, index), classes="side")
            yield Container(board, side_panel, classes="narrow" if len(self._boards) > 1 else "")


def is_action_supported(analyzer: Analyzer, action: str, parameters: tuple[object, ...]) -> bool:
    """Return False for the actions of `EPISODE_BINDINGS` that do not apply to the level."""
    if parameters == (OverlayKind.TRUE_STATE,) and not analyzer.level.world.hidden_information:
        return False
    return analyzer.has_model or action not in ("overlay", "model", "planning")


def open_model_screen(
    screen: BaseScreen, analyzer: Analyzer, episode: Episode, policy_table: Floats | None
) -> None:
    if analyzer.analysis is None:
        screen.show_notification(f"The model view needs the values: {analyzer.solver_status}.")
    else:
        screen.app.push_screen(ModelScreen(analyzer.analysis, episode, policy_table))
