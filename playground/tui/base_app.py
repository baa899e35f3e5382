"""The part of the application that screens, widgets and the driver use."""

from textual.app import App
from textual.screen import Screen

from playground.tui.navigation import Route


class BaseApp(App[None]):
    root_screen: Screen[object]
    uses_pixels: bool
    is_animated: bool
    is_terminating: bool  # set by a signal handler, before `exit` can be called
    exit_messages: list[str]  # printed once the terminal is restored

    def create_screen(self, route: Route) -> Screen[object]:
        raise NotImplementedError
