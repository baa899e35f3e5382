"""Changing gamma, slip or a reward, and comparing the solution with the original one."""

from functools import partial
from typing import NamedTuple

from playground.controllers.jobs import Job
from playground.controllers.protocol import ControllerHost
from playground.formats.level_loader import load, parse_changes
from playground.games.analysis.level_analysis import LevelAnalysis
from playground.games.level import Level
from playground.mdp.solution import ProgressCallback
from playground.mdp.solver_options import INTERACTIVE_OPTIONS
from playground.render.overlay import Overlay

_MAGNITUDES = (0.01, 0.02, 0.04, 0.1, 0.2, 0.3, 0.5, 1, 2, 3, 5, 10, 20, 50, 100, 1000)
REWARD_PRESETS = (*(-magnitude for magnitude in _MAGNITUDES), 0, *_MAGNITUDES)
PRESETS = {
    "gamma": (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 0.999, 1),
    "slip": (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 2 / 3, 0.8, 0.9, 1),
}


class Parameter(NamedTuple):
    key: str
    value: float
    original_value: float


class Comparison(NamedTuple):
    original: LevelAnalysis
    current: LevelAnalysis
    overlay: Overlay  # flags the states whose optimal action has changed


class WhatIfController:
    def __init__(self, host: ControllerHost, level: Level) -> None:
        self._host = host
        self._original_level = self.level = level
        self.selected_index = 0
        self.comparison: Comparison | None = None
        self.remarks: list[str] = []
        self.solve_job, self._remarks_job = Job(host.job_runner), Job(host.job_runner)

    @property
    def parameters(self) -> list[Parameter]:
        values, original_values = (
            {"gamma": level.gamma, **level.look.get_tunable_parameters()}
            for level in (self.level, self._original_level)
        )
        return [Parameter(key, value, original_values[key]) for key, value in values.items()]

    @property
    def selected_parameter(self) -> Parameter:
        return self.parameters[self.selected_index]

    @property
    def changed_level(self) -> Level | None:
        """None while every parameter has its original value."""
        is_changed = any(value != original for _, value, original in self.parameters)
        return self.level if is_changed else None

    def select_parameter(self, index: int) -> None:
        self.selected_index = index % len(self.parameters)
        self._host.redraw_text()

    def step_value(self, direction: int) -> None:
        """Move the selected parameter to its next preset, or its original value if that is next."""
        key, value, original_value = self.selected_parameter
        presets = (*PRESETS.get(key, REWARD_PRESETS), original_value)
        if candidates := [preset for preset in presets if (preset - value) * direction > 0]:
            self.set_value(min(candidates) if direction > 0 else max(candidates))

    def set_value(self, value: float | str) -> None:
        """Raise `InputError`, and change nothing, if `value` is invalid for the parameter."""
        changes = parse_changes([f"{self.selected_parameter.key}={value}"])
        self._solve_level(load(self.level, **changes))

    def restore_values(self) -> None:
        self._solve_level(self._original_level)

    def _solve_level(self, level: Level) -> None:
        def compare_levels(progress: ProgressCallback) -> Comparison:
            analyze = partial(LevelAnalysis.from_level, options=INTERACTIVE_OPTIONS)
            original_level, previous = self._original_level, self.comparison
            original = previous.original if previous else analyze(original_level, progress)
            current = original if level is original_level else analyze(level, progress)
            return Comparison(original, current, current.build_comparison_overlay(original))

        self.level = level
        self.solve_job.start(compare_levels, self._set_comparison)
        self._host.redraw_text()

    def _set_comparison(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self._host.redraw_all()
        self._remarks_job.start(lambda _: comparison.current.format_remarks(), self._set_remarks)

    def _set_remarks(self, remarks: list[str]) -> None:
        self.remarks = remarks
        self._host.redraw_text()
