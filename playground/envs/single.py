"""A level as a `gymnasium.Env`."""

from bisect import bisect_right
from collections.abc import Mapping
from copy import deepcopy
from functools import cached_property
from operator import index
from typing import Any, Self

import gymnasium as gym
import numpy as np

from playground.envs import rendering
from playground.envs.stepping import DistributionSlots, Info, Mask, ModelStepper, create_stepper
from playground.envs.transitions import PEntry, build_p_table
from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.model import Model, Outcome
from playground.mdp.policy import Step
from playground.mdp.sampling import sample_normal
from playground.mdp.world import World
from playground.text import format_truncated_list, quote_value, to_single_line

NO_LIMIT = 2**62
UNIFORM_BUFFER_SIZE = 256


def build_observation_space(world: World) -> gym.Space[object]:
    if world.observation_space is not None:
        return deepcopy(world.observation_space)
    if world.observation_bounds is not None:
        low, high = (np.array(bound, np.float32) for bound in world.observation_bounds)
        return gym.spaces.Box(low, high)
    if not world.is_tabular:
        raise InputError(
            f"Gymnasium needs an observation space, but {type(world).__name__} defines none."
            " Define observation_count for a Discrete space, or observation_bounds for a Box."
        )
    return gym.spaces.Discrete(world.observation_count)


def build_action_error(action: object, names: tuple[str, ...], first: int = 0) -> InputError:
    choices = (f"{number} {name}" for number, name in enumerate(names, first))
    return InputError(
        f"the action is {quote_value(action)}, but must be a whole number from {first} to"
        f" {first + len(names) - 1} ({format_truncated_list(choices, 10)})."
    )


class LevelEnv(gym.Env[Any, object]):
    """Any level. Without `max_steps` it never truncates, and leaves that to a `TimeLimit`."""

    metadata = rendering.METADATA

    def __init__(
        self, level: Level, render_mode: str | None = None, max_steps: int | None = None
    ) -> None:
        rendering.require_render_mode(render_mode, self.metadata["render_modes"])
        self.level, self.render_mode = level, render_mode
        self.metadata = self.metadata | {"render_fps": rendering.compute_render_fps(level)}
        self.observation_space = build_observation_space(level.world)
        self._action_count, self._first_action = len(level.actions), level.world.first_action_number
        self.action_space = gym.spaces.Discrete(self._action_count, start=self._first_action)
        # An action from 0 up to this equals its index, and needs no conversion.
        self._direct_action_count = 0 if self._first_action else self._action_count
        self._state: Any = None
        self._stepper = create_stepper(level.world)
        self._cache = self._stepper if isinstance(self._stepper, ModelStepper) else None
        self._model = level.world.model
        self._max_steps, self._step_count = max_steps or NO_LIMIT, 0
        self._last_step: tuple[Any, int, float, Outcome[Any]] | None = None  # if it renders
        self._uniforms: list[float] = []  # the next numbers of `np_random`, in reverse order
        self._slots: DistributionSlots = []  # of the current state, if there is a model
        self._terminal = rendering.TerminalRenderer() if render_mode == "human" else None

    def reset(
        self, *, seed: int | None = None, options: dict[str, object] | None = None
    ) -> tuple[Any, Info]:
        if seed is not None:
            super().reset(seed=seed)
            self._uniforms = []
        cache = self._cache
        if options:
            state = self.level.world.reset_with_options(self._sample_uniform, options)
        elif cache is None:
            state = self.level.world.reset(self._sample_uniform)
        else:
            thresholds, starts = cache.starts
            uniform = (self._uniforms or self._refill_uniforms()).pop()
            state = starts[bisect_right(thresholds, uniform)]
        if cache is None:
            observation, info, mask = self._stepper.observe_state(state)
            info = info if self._model is None else {"prob": 1.0, **info}
        else:
            entry = cache.visited.get(state) or cache.visit_state(state)
            observation, state_info, mask, self._slots = entry
            info = {"prob": 1.0, **state_info}  # as in Gymnasium's toy-text environments
        self._state, self._step_count, self._last_step = state, 0, None
        info["action_mask"] = mask.copy()
        if self._terminal:
            self.render()
        return observation, info

    def step(self, action: object) -> tuple[Any, float, bool, bool, Info]:
        if type(action) is not int or not 0 <= action < self._direct_action_count:
            action = self._parse_action(action)
        if (state := self._state) is None:
            raise gym.error.ResetNeeded("Call reset() before the first step().")
        if (cache := self._cache) is None:
            outcome, info = self._stepper.step(state, action, self._sample_uniform)
            next_state, reward, terminated = outcome[0], outcome[1], outcome[2] != 0
            observation, state_info, mask = self._stepper.observe_state(next_state)
            truncated = self.level.world.is_truncated(next_state)
        else:  # the cache hits are inlined, since calls would take a third of the step's time
            thresholds, results = self._slots[action] or cache.fill_slot(self._slots, state, action)
            selected = bisect_right(thresholds, (self._uniforms or self._refill_uniforms()).pop())
            offset, info, reward, reward_std, terminated, outcome = results[selected]
            if reward_std:
                reward = sample_normal(self._sample_uniform, reward, reward_std)
            next_state, info, truncated = state + offset, info.copy(), False
            entry = cache.visited.get(next_state) or cache.visit_state(next_state)
            observation, state_info, mask, self._slots = entry
        info |= state_info
        info["action_mask"] = mask.copy()
        self._state = next_state
        self._step_count = step_count = self._step_count + 1
        if self.render_mode:
            self._last_step = state, action, reward, outcome
            if self._terminal:
                self.render()
        return observation, reward, terminated, truncated or step_count >= self._max_steps, info

    def render(self) -> Any:
        if self.render_mode is None:
            gym.logger.warn('There is nothing to render. Give a render_mode, such as "ansi".')
            return None
        if self._state is None:
            raise gym.error.ResetNeeded("Call reset() before the first render().")
        step, caption = self._describe_last_step()
        scene = self.level.look.scene(self._state, step)
        if self._terminal is None:
            return rendering.render_frame(scene, self.render_mode, caption)
        return self._terminal.draw_frame(scene, caption, self.metadata["render_fps"])

    @cached_property
    def P(self) -> Mapping[int, dict[int, list[PEntry]]]:
        """`P[state][action]` is a list of (probability, next state, reward, terminated)."""
        return build_p_table(self.level.world, self._require_model("P"))

    @property
    def initial_state_distrib(self) -> Floats:
        return self._require_model("initial_state_distrib").start.copy()

    @property
    def state(self) -> Any:
        """The true state, of which the observation may be only a part."""
        return self._state

    @state.setter
    def state(self, state: Any) -> None:
        if self._model is not None:
            if not 0 <= index(state) < self._model.state_count:
                raise InputError(f"{self.level.id} has no state {quote_value(state)}.")
            state, self._slots = index(state), [None] * self._action_count
        self._state, self._last_step = state, None

    s = state  # its name in Gymnasium's toy-text environments

    def action_masks(self) -> Mask:
        """Return the current state's mask. sb3-contrib's MaskablePPO calls this."""
        return self._stepper.observe_state(self._state)[2].copy()

    @gym.Env.np_random.setter  # type: ignore[attr-defined, untyped-decorator]
    def np_random(self, value: np.random.Generator) -> None:
        self._np_random, self._np_random_seed, self._uniforms = value, -1, []

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        """Copy the episode and the generator. A model is immutable, so copies share it."""
        if self._model is not None:
            memo[id(self.level)], memo[id(self._model)] = self.level, self._model
            memo[id(self.level.world)] = self.level.world
        memo[id(self._uniforms)] = self._uniforms.copy()
        copy = memo[id(self)] = object.__new__(type(self))
        vars(copy).update(deepcopy(self.__getstate__(), memo))
        return copy

    def __copy__(self) -> Self:
        return deepcopy(self)

    def __getstate__(self) -> dict[str, object]:
        attributes = {name: value for name, value in vars(self).items() if name != "P"}
        return attributes | {"_slots": [None] * self._action_count}

    def _sample_uniform(self) -> float:
        return (self._uniforms or self._refill_uniforms()).pop()

    def _refill_uniforms(self) -> list[float]:
        """Drawing many numbers at once gives the same sequence as drawing each, but faster."""
        self._uniforms = self.np_random.random(UNIFORM_BUFFER_SIZE)[::-1].tolist()
        return self._uniforms

    def _describe_last_step(self) -> tuple[Step | None, str]:
        """Return the step to draw, if there is one, and its caption."""
        if self._last_step is None:
            return None, ""
        state, action, reward, outcome = self._last_step
        world, caption = self.level.world, ""
        if world.model is not None and not world.model.active_mask[state]:
            return None, ""
        played, forfeit = self._stepper.resolve_action(state, action)
        if forfeit or played != action:
            caption = f"{world.actions[action]} is not legal here"
            if forfeit:
                return None, to_single_line(caption)
            caption += ": "
        step = Step(state, played, reward, self._state, *outcome[2:])
        return step, to_single_line(caption + self.level.look.narrate(step))

    def _parse_action(self, value: Any) -> int:
        """Return the index of an action, which may be a NumPy number, a float, or in an array."""
        try:
            action = index(value) - self._first_action
        except TypeError:
            array = np.asarray(value)
            is_number = array.size == 1 and array.dtype.kind in "iuf"
            is_integer = is_number and float(array.item()).is_integer()
            action = int(array.item()) - self._first_action if is_integer else -1
        if not 0 <= action < self._action_count:
            raise build_action_error(value, self.level.actions, self._first_action)
        return action

    def _require_model(self, attribute: str) -> Model:
        if self._model is None:
            reason = self.level.world.missing_model_reason
            raise AttributeError(f"{self.level.id} has no {attribute}, because {reason}.")
        return self._model
