"""The interface through which a controller reaches its screen."""

from typing import Protocol

from playground.controllers.jobs import JobRunner


class ControllerHost(Protocol):
    """`BaseScreen` implements it, and draws the controller's public attributes."""

    job_runner: JobRunner

    def redraw_all(self, animate: bool = False) -> None: ...

    def redraw_text(self) -> None: ...

    def show_notification(self, message: str, is_error: bool = False) -> None: ...
