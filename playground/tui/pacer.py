"""The timer and the keys of a screen whose controller steps by itself."""

import math
import time
from typing import Literal, Protocol

from textual.binding import Binding
from textual.timer import Timer

from playground.controllers.pace import DEFAULT_SPEED, TICK_INTERVAL, Pace
from playground.tui.screen import BaseScreen
from playground.tui.widgets.key_bar import Hint

type PaceCommand = Literal["pause", "step", "faster", "slower", "max_speed"]

STEPPING_BUDGET = 0.006  # seconds of each tick; the rest is for input and drawing
PACE_BINDINGS = [
    Binding("space", "pace('pause')", tooltip="Run, or pause"),
    Binding("full_stop", "pace('step')", "step", tooltip="One step"),
    Binding("plus", "pace('faster')", tooltip="Faster"),
    Binding("minus", "pace('slower')", tooltip="Slower"),
    Binding(
        "greater_than_sign", "pace('max_speed')", "max speed", tooltip="Maximum speed, on or off"
    ),
]


class PacedController(Protocol):
    pace: Pace

    def advance_until(self, deadline: float) -> bool:
        """Do the work that is due, and stop by `deadline`, a `time.monotonic()` value.

        Return False if no work can become due before the next input.
        """

    def toggle_pause(self) -> None: ...

    def step_once(self) -> None:
        """Pause, and make one step."""


class Pacer:
    """A screen binds `PACE_BINDINGS`, and uses `run_command` as its `action_pace`."""

    def __init__(self, screen: BaseScreen, controller: PacedController) -> None:
        self._screen, self._controller = screen, controller
        self._timer: Timer | None = None

    def start_timer(self) -> None:
        self._timer = self._screen.set_interval(TICK_INTERVAL, self._advance_controller)

    def resume_timer(self) -> None:
        """Call `advance_until` again, after it has returned False."""
        if self._timer is not None:
            self._timer.resume()

    def get_hints(self) -> list[Hint]:
        """Return the hints for pause, step and speed."""
        get_hint, is_running = self._screen.get_hint, self._controller.pace.is_running
        pause_hint = get_hint("pace('pause')", "pause" if is_running else "run")
        return [pause_hint, get_hint("pace('step')"), Hint("+-", "speed", "plus")]

    def run_command(self, command: PaceCommand) -> None:
        controller, pace = self._controller, self._controller.pace
        self.resume_timer()
        match command:
            case "step":
                controller.step_once()  # which redraws, once the step is made
                return
            case "pause":
                controller.toggle_pause()
            case "faster" | "slower":
                pace.change_speed(1 if command == "faster" else -1)
            case "max_speed":
                pace.speed = DEFAULT_SPEED if pace.is_max_speed else math.inf
                if not pace.is_running:
                    controller.toggle_pause()
        self._screen.redraw_text()

    def _advance_controller(self) -> None:
        deadline = time.monotonic() + STEPPING_BUDGET
        if self._screen.is_active and not self._controller.advance_until(deadline) and self._timer:
            self._timer.pause()
