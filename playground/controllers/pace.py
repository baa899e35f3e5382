"""The schedule of a controller that steps on a timer."""

import math
import time

from playground.sequences import clamp_index

SPEEDS = (0.5, 1, 2, 4, 8, 20, 60, 500, math.inf)  # steps per second
DEFAULT_SPEED = 4
MAX_READABLE_SPEED = 20  # above it, an episode's ending is not held on screen
TICK_INTERVAL = 1 / 60  # seconds between calls of `advance_until`
ENDING_STEP_COUNT = 5  # an ending stays on screen for this many step durations


class Pace:
    def __init__(self, is_running: bool) -> None:
        self.is_running = is_running
        self.speed: float = DEFAULT_SPEED
        self._due_time = time.monotonic() + 0.4

    def describe_speed(self, unit: str = "steps") -> str:
        if not self.is_running:
            return "paused"
        return "maximum speed" if self.is_max_speed else f"{self.speed:g} {unit}/s"

    @property
    def is_max_speed(self) -> bool:
        return self.is_running and math.isinf(self.speed)

    @property
    def step_duration(self) -> float:
        """The seconds for which a step stays on screen, which bound its animation."""
        return 1 / self.speed if self.is_running else math.inf

    def change_speed(self, offset: int) -> None:
        """Move `offset` entries along `SPEEDS`, from the one nearest to the current speed."""
        nearest = min(SPEEDS, key=lambda speed: abs(1 / speed - 1 / self.speed))
        self.speed = SPEEDS[clamp_index(SPEEDS.index(nearest) + offset, len(SPEEDS))]
        self._due_time = min(self._due_time, time.monotonic() + 1 / self.speed)

    def is_due(self) -> bool:
        return self.is_running and time.monotonic() >= self._due_time

    def record_step(self, ends_episode: bool = False) -> None:
        """Schedule the next step. Time lost to a pause or a slow policy is not recovered."""
        step_count = ENDING_STEP_COUNT if ends_episode and self.speed <= MAX_READABLE_SPEED else 1
        delay = min(step_count / self.speed, 2.5)
        self._due_time = max(self._due_time, time.monotonic() - 0.03) + delay

    def take_due_steps(self, max_step_count: int) -> int:
        """Return the number of steps that are due, and record them as made."""
        step_count = 0
        while step_count < max_step_count and self.is_due():
            step_count += 1
            self.record_step()
        return step_count
