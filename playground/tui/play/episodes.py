"""The screen that lists the finished episodes, beside the last step of the selected one."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from playground import limits
from playground.controllers.play.episode_list import EpisodeListController
from playground.controllers.play.episode_log import SORT_KEYS, LoggedEpisode
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.render.directions import get_arrow_offset
from playground.render.text_layout import clip_player_name, get_visible_range
from playground.text import format_count
from playground.tui import saving
from playground.tui.keys import ARROW_BINDINGS, SAVE_EPISODE
from playground.tui.lines import Line, Span, find_span_at, get_cursor_style, wrap_line
from playground.tui.play import panel
from playground.tui.screen import BaseScreen
from playground.tui.widgets.key_bar import Hint
from playground.tui.widgets.panel import Panel

COLUMN_WIDTHS = frozendict({"episode": 10, "return": 10, "steps": 8, "result": 10})
PAGE_SIZE = 20
HELP = f"""\
The finished episodes. The board shows how the selected one ended, and Enter replays it.
The list holds the latest {limits.WATCHED_EPISODES:,} episodes, up to {limits.WATCHED_STEPS:,} \
steps in all, as well as the best, the worst, and the latest with each result."""


class EpisodeListScreen(BaseScreen):
    DEFAULT_CSS = "EpisodeListScreen .side { min-width: 41; }"
    HELP_TOPIC = "Past episodes", HELP
    BINDINGS: ClassVar[list[BindingType]] = [
        *ARROW_BINDINGS,
        Binding("enter", "open", "open", tooltip="Replay this episode, with its review"),
        Binding("tab", "move_sort_key(1)", "sort", tooltip="Sort by the next column"),
        Binding("shift+tab", "move_sort_key(-1)", show=False),
        Binding("space", "move_sort_key(0)", "reverse", tooltip="Reverse the order"),
        Binding("pagedown", f"move_selection({PAGE_SIZE})", show=False),
        Binding("pageup", f"move_selection(-{PAGE_SIZE})", show=False),
        Binding("end", "move_selection(1_000_000)", show=False),
        Binding("home", "move_selection(-1_000_000)", show=False),
        SAVE_EPISODE,
    ]

    def __init__(
        self,
        level: Level,
        entries: Sequence[LoggedEpisode],
        finished_count: int,
        open_episode: Callable[[Episode, str], None],
    ) -> None:
        super().__init__()
        self.controller = EpisodeListController(self, entries)
        self._level, self._finished_count, self._open_episode = level, finished_count, open_episode
        self._side = Panel(self._format_side, classes="side")
        self._visible_indices = range(0)

    def compose_body(self) -> ComposeResult:
        yield Horizontal(self.board, self._side)
        yield Panel(self._format_banner, classes="banner")

    def draw_board(self, animate: bool) -> None:
        self.board.show_scene(
            self._level.look.build_episode_scene(self.controller.selected.episode)
        )

    def get_heading(self) -> tuple[str, list[Span]]:
        count, total = len(self.controller.entries), format_count(self._finished_count, "episode")
        text = total if count == self._finished_count else f"{count:,} of {total}"
        return self._level.name, [text, (f"by {self.controller.sort_key}", "strong")]

    def action_save(self) -> None:
        selected = self.controller.selected
        saving.open_episode_form(self, self._level, selected.episode, selected.player_names)

    def get_hints(self) -> list[Hint]:
        actions = ("open", "move_sort_key(1)", "move_sort_key(0)", "zoom")
        return [Hint("↑↓", "select", "down"), *self.get_usable_hints(*actions)]

    def action_arrow(self, arrow: str) -> None:
        offset = get_arrow_offset(arrow)
        if arrow in ("up", "down"):
            self.controller.move_selection(offset)
        else:
            self.controller.move_sort_key(offset)

    def action_open(self) -> None:
        self._open_episode(self.controller.selected.episode, self.controller.selected.player_names)

    def on_click(self, event: events.Click) -> None:
        """A heading sorts. A row is selected by the first click, and opened by the second."""
        if (
            event.widget is not self._side
            or (offset := event.get_content_offset(self._side)) is None
        ):
            return
        if offset.y == 0 and (column := find_span_at(self._format_header(), offset.x)) is not None:
            self.controller.sort_entries(list(SORT_KEYS)[column])
        elif 0 < offset.y <= len(self._visible_indices):
            if (index := self._visible_indices[offset.y - 1]) == self.controller.selected_index:
                self.action_open()
            else:
                self.controller.select_index(index)

    def on_mouse_scroll_down(self) -> None:
        self.controller.move_selection(1)

    def on_mouse_scroll_up(self) -> None:
        self.controller.move_selection(-1)

    def _format_header(self) -> Line:
        sort_key = self.controller.sort_key
        is_descending = (sort_key in ("episode", "steps")) != self.controller.is_reversed
        arrow = "▼" if is_descending else "▲"
        return [
            (f"{arrow}{key}".rjust(width), "strong")
            if key == sort_key
            else (key.rjust(width), "dim")
            for key, width in COLUMN_WIDTHS.items()
        ]

    def _format_side(self, width: int, height: int) -> list[Line]:
        entries, selected_index = self.controller.entries, self.controller.selected_index
        self._visible_indices = get_visible_range(selected_index, len(entries), height - 1)
        lines = [self._format_header()]
        for index in self._visible_indices:
            episode = entries[index].episode
            marker, role = get_cursor_style(index == selected_index)
            total = panel.format_return(episode.discounted_return)
            text = f"{marker}{episode.number + 1:>9,}{total:>10}{episode.step_count:>8,}"
            label, result_role = panel.get_result_style(self._level, str(episode.result))
            lines.append([(text, role), (f"{label:>10}", result_role)])
        return lines

    def _format_banner(self, width: int, height: int) -> list[Line]:
        episode, player_names, _ = self.controller.selected
        name = clip_player_name(player_names, width // 2)
        line = [(f"{name}: ", "agent"), *panel.format_ending(self._level, episode)]
        return wrap_line(line, width, height)
