"""Runs the training screen, for `train` and `predict`."""

from collections.abc import Callable

from playground.games.level import Level
from playground.tui.app import run_prepared_screen
from playground.tui.train.screen import TrainScreen


def run_training_screen(
    level: Level, create_screen: Callable[[], TrainScreen], ascii_only: bool
) -> int:
    """Call `create_screen` once the model is ready. Return the exit status: 2 if a save failed."""
    screens: list[TrainScreen] = []

    def record_screen() -> TrainScreen:
        screens.append(create_screen())
        return screens[-1]

    run_prepared_screen(level, record_screen, ascii_only)
    return 2 if any(screen.controller.autosaver.has_failed for screen in screens) else 0
