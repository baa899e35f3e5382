"""The presentation of Mountain Car: its scene, controls and descriptions."""

import numpy as np

from playground.games.level import Look
from playground.games.mountain_car import rules
from playground.games.mountain_car.rules import CarState, MountainCar, normalize_state
from playground.mdp.episode import Episode
from playground.mdp.policy import Step
from playground.render.choices import build_choices, format_state_value
from playground.render.gauges import Gauge
from playground.render.overlay import Overlay
from playground.render.surface import Axis, Surface
from playground.render.valley import ValleyScene
from playground.text import format_count

_LABELS = frozendict({0: "← left", 1: "↓ coast", 2: "right →"})
_SHORT_LABELS = frozendict(enumerate("←↓→"))  # which leave room for an action value
_ACTION_GLYPHS = "←·→"
_POSITIONS = np.linspace(rules.MIN_POSITION, rules.MAX_POSITION, 256)
_PROFILE = tuple(((rules.compute_heights(_POSITIONS) + 1) / 2).tolist())
_GOAL_X, _ = normalize_state((rules.GOAL_POSITION, 0))


class MountainCarLook(Look[CarState]):
    controls_hint = ("←↓→", "drive")
    step_duration = 1 / 16

    def __init__(self, world: MountainCar) -> None:
        self.world = world
        self.controls = {"left": 0, "down": 1, "right": 2}
        position_count, velocity_count = world.bins.counts.tolist()
        self._axes = (
            Axis("position", rules.MIN_POSITION, rules.MAX_POSITION, position_count),
            Axis("velocity", -rules.MAX_SPEED, rules.MAX_SPEED, velocity_count),
        )
        self.rules = (
            "Reach the flag. The engine is weaker than gravity, so drive away from it first, and"
            " gain momentum by swinging. ← and → accelerate, and ↓ coasts.\n"
            f"Every step has reward -1. The episode ends at position {rules.GOAL_POSITION:g}.\n"
            "The state is two real numbers. A table discretises them into"
            f" {position_count} × {velocity_count} bins. An agent's values are drawn as a surface"
            " over the position and the velocity, with ● at the current state."
        )

    def scene(
        self,
        state: CarState,
        step: Step[CarState] | None = None,
        overlay: Overlay | None = None,
        pointer: int | None = None,
    ) -> ValleyScene:
        index, action = self.world.get_observation_index(state), step and step.action
        point = normalize_state(state)
        readings = zip(self._axes, _format_state(state), point, strict=True)
        return ValleyScene(
            profile=_PROFILE,
            car_x=point[0],
            goal_x=_GOAL_X,
            force_direction=0 if action is None else action - 1,
            gauges=[Gauge(axis.name, text, 2 * fraction - 1) for axis, text, fraction in readings],
            buttons=build_choices(
                _SHORT_LABELS if overlay else _LABELS, overlay, index, pointer, action
            ),
            annotation=format_state_value(overlay, index),
            surface=Surface(overlay, *self._axes, point, _ACTION_GLYPHS) if overlay else None,
        )

    def describe(self, state: CarState) -> str:
        return "at {}, velocity {}".format(*_format_state(state))

    def describe_observation(self, state: CarState) -> str:
        return ", ".join(_format_state(state))

    def narrate(self, step: Step[CarState]) -> str:
        return ("accelerated left", "coasted", "accelerated right")[step.action]

    def describe_ending(self, episode: Episode[CarState]) -> str:
        if episode.truncated:
            return super().describe_ending(episode)
        return f"Reached the flag in {format_count(len(episode.history), 'step')}!"


def _format_state(state: CarState) -> tuple[str, str]:
    return f"{state[0]:+.2f}", f"{state[1]:+.3f}"
