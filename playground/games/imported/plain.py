"""The look of an environment that has no board here: its observation, and its actions."""

from collections.abc import Iterator
from itertools import islice
from math import isfinite
from typing import Any

import gymnasium as gym
import numpy as np

from playground.games.action_picker import move_action_pointer
from playground.games.imported.factory import Env
from playground.games.imported.metadata import EnvMetadata
from playground.games.level import Look
from playground.mdp.policy import Step
from playground.mdp.world import World
from playground.render.choices import build_choices
from playground.render.directions import ARROWS_BY_NAME
from playground.render.gauges import Gauge
from playground.render.overlay import Overlay
from playground.render.readout import ReadoutScene
from playground.text import format_percent, format_signed, format_truncated_list, to_single_line

MAX_GAUGE_COUNT = 32


class PlainLook(Look):
    def __init__(self, world: World, metadata: EnvMetadata, env: Env) -> None:
        self.world, self.metadata, self.space = world, metadata, env.observation_space
        self.controls = metadata.controls
        keys = {a: ARROWS_BY_NAME.get(key, key) for key, a in reversed(self.controls.items())}
        self.labels = {a: f"{keys.get(a, ' ')} {name}" for a, name in enumerate(world.actions)}
        arrows = "".join(ARROWS_BY_NAME.get(key, "") for key in self.controls)
        digits = [key for key in self.controls if key.isdecimal()]
        self.controls_hint = (arrows or (f"{digits[0]}-{digits[-1]}" if digits else "enter"), "act")
        input_hint = "with its key" if arrows else "with its number, with the arrows and Enter,"
        self.rules = (
            f"{metadata.description or 'An environment from Gymnasium.'}\n"
            f"The observation is above the actions. Pick one {input_hint} or with the mouse."
        )

    def scene(
        self,
        state: Any,
        step: Step | None = None,
        overlay: Overlay | None = None,
        pointer: int | None = None,
    ) -> ReadoutScene:
        observation = self.world.get_observation(state)
        is_image = getattr(observation, "dtype", None) == np.uint8 and observation.shape[2:] == (3,)
        row = self.world.get_observation_index(state) if self.world.model is None else state
        options = build_choices(self.labels, overlay, row, pointer)
        details = [self._describe_outcomes(state, action) for action in self.labels]
        image = observation if is_image else None
        return ReadoutScene(self._list_gauges(state), image, options, details)

    def describe(self, state: object) -> str:
        gauges = self._list_gauges(state)
        if len(gauges) == 1:
            return f"{gauges[0].name} {gauges[0].text}"
        if len(gauges) <= 3 and self.metadata.component_names:
            return ", ".join(f"{gauge.name} {gauge.text}" for gauge in gauges)
        return format_truncated_list((gauge.text for gauge in gauges), 8)

    def narrate(self, step: Step) -> str:
        name = self.world.actions[step.action]
        if step.probability is None or step.probability == 1:
            return name
        observation = self.world.get_observation(step.next_state)
        return f"{name}, led to {observation}, {format_percent(step.probability)}"

    def move_pointer(self, pointer: int | None, arrow: str, state: object) -> int | None:
        if any(key in ARROWS_BY_NAME for key in self.controls):
            return None
        return move_action_pointer(range(len(self.labels)), pointer, arrow)

    def _list_gauges(self, state: object) -> list[Gauge]:
        observation = self.world.get_observation(state)
        gauges = list(islice(_iterate_gauges(self.space, observation, ""), MAX_GAUGE_COUNT))
        names = self.metadata.component_names or [gauge.name or "state" for gauge in gauges]
        return [gauge._replace(name=name) for gauge, name in zip(gauges, names, strict=True)]

    def _describe_outcomes(self, state: Any, action: int) -> str:
        world, model = self.world, self.world.model
        if not world.get_action_mask(state)[action]:
            return "not allowed here"
        if model is None or not model.active_mask[state]:
            return ""
        outcomes = model.list_outcomes(state, action)
        outcomes.sort(key=lambda outcome: -(outcome.probability or 0))
        descriptions = (
            f"{format_percent(probability or 0)} to {world.get_observation(next_state)}"
            f" ({format_signed(reward)})"
            for next_state, reward, _, _, probability in outcomes
        )
        return format_truncated_list(descriptions, 4)


def _iterate_gauges(space: gym.Space[object], observation: Any, name: str) -> Iterator[Gauge]:
    """Yield a gauge for each component of an observation, at any depth of nesting."""
    if isinstance(space, gym.spaces.Dict | gym.spaces.Tuple):
        parts = space.items() if isinstance(space, gym.spaces.Dict) else enumerate(space.spaces)
        for key, part in parts:
            label = f"{name} {key}".strip() if isinstance(key, str) else f"{name}[{key}]"
            yield from _iterate_gauges(part, observation[key], to_single_line(label)[:20])
    elif isinstance(space, gym.spaces.Discrete):
        fraction = (int(observation) - int(space.start)) / max(int(space.n) - 1, 1)
        yield Gauge(name, str(int(observation)), 2 * fraction - 1)
    elif isinstance(space, gym.spaces.Box):
        for index in range(space.low.size):
            value = float(np.ravel(observation)[index])
            low, high = float(space.low.flat[index]), float(space.high.flat[index])
            is_bounded = 0 < high - low < 1e30 and isfinite(value)
            position = 2 * (value - low) / (high - low) - 1 if is_bounded else None
            is_fixed_point = space.low.dtype.kind == "f" and abs(value) < 1e3
            text = format(value, ".3f" if is_fixed_point else ".6g")
            yield Gauge(f"{name}[{index}]", text, position)
    else:
        yield Gauge(name or "observation", to_single_line(str(observation))[:60])
