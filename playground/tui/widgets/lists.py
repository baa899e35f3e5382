"""Textual's option list and command palette, with workarounds for their crashes."""

from contextlib import suppress
from inspect import unwrap
from typing import Literal

from textual import events, on, work
from textual.app import ComposeResult
from textual.command import CommandInput, CommandList, CommandPalette
from textual.containers import Horizontal, Vertical
from textual.css.query import NoMatches
from textual.message import Message
from textual.widgets import Input, LoadingIndicator, OptionList


class Options(OptionList):
    def on_click(self, event: events.Click) -> None:
        """The clicked option may have been removed while the event was queued."""
        if event.style.meta.get("option", -1) >= self.option_count:
            event.prevent_default()

    def _move_page(self, direction: Literal[-1, 1]) -> None:
        with suppress(LookupError):  # a list of zero size has no lines
            super()._move_page(direction)


class _CommandList(CommandList, Options):
    pass


class Palette(CommandPalette):
    def compose(self) -> ComposeResult:
        search = CommandInput(placeholder="Search for commands…", select_on_focus=False)
        yield Vertical(
            Horizontal(search, id="--input"),
            Vertical(_CommandList(), LoadingIndicator(), id="--results"),
            id="--container",
        )

    @work(exclusive=True, group=CommandPalette._GATHER_COMMANDS_GROUP)
    async def _gather_commands(self, search_value: str) -> None:
        """The worker may start after the palette has closed, and its list is gone."""
        with suppress(NoMatches):
            await unwrap(CommandPalette._gather_commands)(self, search_value)

    @on(events.Click)
    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def ignore_if_dismissed(self, message: Message) -> None:
        """A queued message would call `dismiss` again, which pops the screen below."""
        if not self.is_active:
            message.prevent_default().stop()
