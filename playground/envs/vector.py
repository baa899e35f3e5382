"""Many episodes of a level at once, as a `gymnasium.vector.VectorEnv`."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cached_property, partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from playground import limits
from playground.envs import rendering
from playground.envs.batches import ModelBatch, RulesBatch, SeparateRngs
from playground.envs.single import NO_LIMIT, LevelEnv, build_action_error, build_observation_space
from playground.envs.stepping import Info
from playground.errors import InputError, suggest_name
from playground.games.imported.tabular import TabularWorld
from playground.games.keys import Steps, read_value
from playground.games.level import Level
from playground.mdp.arrays import Bools, Floats, Ints
from playground.text import quote_value

RENDER_MODES = ["ansi", "rgb_array"]


def create_vector_env(
    level: Level,
    num_envs: int,
    max_steps: int | None,
    autoreset_mode: AutoresetMode | str,
    render_mode: str | None,
    env_class: type[LevelEnv] = LevelEnv,
) -> VectorEnv[Any, Any, Any]:
    """Return a vectorised environment if the world allows it, or else a `SyncVectorEnv`.

    `env_class` has the attributes and methods that `get_attr` and `call` reach.
    """
    num_envs = read_value(Steps, num_envs, ("num_envs",))
    limits.require_within(num_envs, limits.STATES, "environments", "Use fewer.")
    modes = {mode.value: mode for mode in AutoresetMode}
    name = getattr(autoreset_mode, "value", autoreset_mode)
    if name not in modes:
        raise InputError(f"autoreset_mode is {quote_value(name)}. {suggest_name(str(name), modes)}")
    rendering.require_render_mode(render_mode, RENDER_MODES)
    world = level.world
    batch: ModelBatch | RulesBatch
    has_other_info = isinstance(world, TabularWorld) and world.info_keys - {"action_mask", "prob"}
    if world.model is not None and not has_other_info:
        batch = ModelBatch(world, world.model)
    elif world.batch is not None:
        batch = RulesBatch(world.batch, len(world.actions))
    else:
        factories = [partial(_create_isolated_env, level, render_mode, max_steps)] * num_envs
        return SyncVectorEnv(factories, autoreset_mode=modes[name])
    return LevelVectorEnv(level, batch, num_envs, max_steps, modes[name], render_mode, env_class)


def _create_isolated_env(level: Level, render_mode: str | None, max_steps: int | None) -> LevelEnv:
    """Environments cannot share a level with no model: its opponent's policy may have memory."""
    return LevelEnv(deepcopy(level), render_mode, max_steps)


class LevelVectorEnv(VectorEnv[Any, Any, Any]):
    """Counts steps and resets episodes by Gymnasium's rules. `batch` applies the world's rules."""

    def __init__(
        self,
        level: Level,
        batch: ModelBatch | RulesBatch,
        num_envs: int,
        max_steps: int | None,
        autoreset_mode: AutoresetMode,
        render_mode: str | None,
        env_class: type[LevelEnv],
    ) -> None:
        self.level, self.num_envs, self.render_mode = level, num_envs, render_mode
        self.autoreset_mode = autoreset_mode
        modes = {"render_modes": RENDER_MODES, "autoreset_mode": autoreset_mode}
        render_fps = rendering.compute_render_fps(level)
        self.metadata = rendering.METADATA | modes | {"render_fps": render_fps}
        self.single_observation_space = build_observation_space(level.world)
        self.single_action_space = gym.spaces.Discrete(len(level.actions))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._batch, self._env_class = batch, env_class
        self._rngs: list[np.random.Generator] | None = None  # after a list of seeds
        self._attributes: dict[str, list[object]] = {}  # from set_attr, by name and environment
        self._states: Any = ()  # an array, whose type depends on `batch`
        self._max_steps = max_steps or NO_LIMIT
        self._clock = 0
        self._deadlines = np.zeros(num_envs, np.int64)  # the clock at which each is truncated
        self._full_mask = np.ones(num_envs, bool)
        self._over_mask = ~self._full_mask  # terminated or truncated, and not yet reset

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, object] | None = None,
    ) -> tuple[Any, Info]:
        """`options={"reset_mask": mask}` resets only some.

        One seed starts one generator for all. A list starts one for each environment.
        """
        options = dict(options or {})
        reset_mask = np.array(options.pop("reset_mask", self._full_mask))
        if reset_mask.shape != self._full_mask.shape or reset_mask.dtype != bool:
            raise InputError(f"reset_mask must be an array of {self.num_envs:,} booleans.")
        self._seed_rngs(seed, reset_mask)
        if len(self._states):
            self._reset_envs(reset_mask.nonzero()[0], options)
        elif reset_mask.all():
            self._states = self._sample_starts(reset_mask.nonzero()[0], options)
            self._deadlines[:] = self._clock + self._max_steps
        else:
            raise gym.error.ResetNeeded("Reset all the environments before resetting some.")
        self._over_mask &= ~reset_mask
        step_info = {} if self.level.world.model is None else {"prob": reset_mask.astype(float)}
        return self._batch.observe(self._states), self._build_info(step_info, reset_mask)

    def step(self, actions: ArrayLike) -> tuple[Any, Floats, Bools, Bools, Info]:
        batch, mode, pending_mask = self._batch, self.autoreset_mode, self._over_mask
        if not len(self._states) or (mode is AutoresetMode.DISABLED and pending_mask.any()):
            raise gym.error.ResetNeeded("Call reset() first, and again when an episode has ended.")
        rng = self.np_random if self._rngs is None else SeparateRngs(self._rngs, pending_mask)
        actions = self._parse_actions(actions)
        self._states, rewards, terminated, step_info = batch.step(self._states, actions, rng)
        self._clock += 1
        reset_indices = pending_mask.nonzero()[0]
        if len(reset_indices):  # this step only resets them
            self._reset_envs(reset_indices)
            rewards[reset_indices] = 0
            terminated[reset_indices] = False
        truncated = self._deadlines <= self._clock
        self._over_mask = over_mask = terminated | truncated
        info = self._build_info(step_info, ~pending_mask)
        _add_reset_probability(info, reset_indices)
        if mode is AutoresetMode.SAME_STEP and over_mask.any():
            info = self._reset_in_same_step(step_info, over_mask)
        return batch.observe(self._states), rewards, terminated, truncated, info

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        scenes = map(self.level.look.scene, self._batch.list_states(self._states))
        return tuple(rendering.render_frame(scene, self.render_mode) for scene in scenes)

    def call(self, name: str, *args: object, **kwargs: object) -> tuple[Any, ...]:
        """Call the method `name` of each environment, or return its attribute of that name."""
        results = []
        for index, env in self._iterate_envs():
            overrides = self._attributes.get(name)
            value = getattr(env, name) if overrides is None else overrides[index]
            results.append(value(*args, **kwargs) if callable(value) else value)
        return tuple(results)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: object) -> None:
        """`values` is a list or tuple with an item for each environment, or one value for all."""
        values = list(values) if isinstance(values, list | tuple) else [values] * self.num_envs
        self._require_num_envs_items(values, "values")
        if name in ("s", "state"):
            for index, env in self._iterate_envs():
                env.state = values[index]
        else:
            self._attributes[name] = values

    def close_extras(self, **kwargs: object) -> None:
        """Accept the keywords of Gymnasium's vector environments. There is nothing to release."""

    @cached_property
    def _single_env(self) -> LevelEnv:
        env = self._env_class(self.level, self.render_mode)
        env._max_steps = self._max_steps
        return env

    def _iterate_envs(self) -> Iterator[tuple[int, LevelEnv]]:
        """Yield a single environment in each episode's state, and store the state it is left in."""
        env = self._single_env
        states = self._batch.list_states(self._states) if len(self._states) else None
        new_states = []
        for index in range(self.num_envs):
            env.np_random = self.np_random if self._rngs is None else self._rngs[index]
            if states is None:
                env._state, env._step_count = None, 0
            else:
                env.state = states[index]
                env._step_count = int(self._clock + self._max_steps - self._deadlines[index])
            previous_step_count = env._step_count
            yield index, env
            new_states.append(env.state)
            self._deadlines[index] = self._clock + self._max_steps - env._step_count
            self._over_mask[index] &= env._step_count >= previous_step_count  # it was not reset
            if states is not None:
                self._states[index] = env.state
        if states is None and None not in new_states:
            self._states = np.array(new_states)

    def _require_num_envs_items(self, items: Sequence[object], name: str) -> None:
        if len(items) != self.num_envs:
            raise InputError(
                f"{name} has {len(items):,} items, but must have num_envs={self.num_envs:,}."
            )

    def _seed_rngs(self, seed: int | Sequence[int | None] | None, reset_mask: Bools) -> None:
        if np.iterable(seed):
            self._require_num_envs_items(seeds := list(seed), "seed")
            self._rngs = self._rngs or self.np_random.spawn(self.num_envs)
            for index in reset_mask.nonzero()[0]:
                if seeds[index] is not None:
                    self._rngs[index] = np.random.default_rng(seeds[index])
        elif seed is not None:
            super().reset(seed=int(seed))
            self._rngs = None

    def _sample_starts(self, indices: Ints, options: Mapping[str, object] | None) -> Any:
        if self._rngs is None and not options:
            return self._batch.reset(len(indices), self.np_random)
        rngs = self._rngs or [self.np_random] * self.num_envs
        reset = self.level.world.reset
        if options:
            reset = partial(self.level.world.reset_with_options, options=options)
        return np.array([reset(rngs[index].random) for index in indices])

    def _reset_envs(self, indices: Ints, options: Mapping[str, object] | None = None) -> None:
        if len(indices):
            self._states[indices] = self._sample_starts(indices, options)
            self._deadlines[indices] = self._clock + self._max_steps

    def _reset_in_same_step(self, step_info: Info, over_mask: Bools) -> Info:
        """Reset the episodes that are over. Their last observation and info go under `final_`."""
        reset_indices = over_mask.nonzero()[0]
        final_obs = np.full(self.num_envs, None, object)
        observations = self._batch.observe(self._states[reset_indices])
        final_obs[reset_indices] = np.fromiter(observations, object)
        final_info = self._build_info({key: step_info[key].copy() for key in step_info}, over_mask)
        final_info["_action_mask"] = over_mask.copy()
        self._reset_envs(reset_indices)
        self._over_mask = ~self._full_mask
        final = _add_presence_masks({"final_obs": final_obs, "final_info": final_info}, over_mask)
        info = self._build_info(step_info, ~over_mask)
        _add_reset_probability(info, reset_indices)
        return info | final

    def _build_info(self, step_info: Info, mask: Bools) -> Info:
        info = _add_presence_masks(step_info, mask)
        info["action_mask"] = self._batch.get_masks(self._states)
        info["_action_mask"] = self._full_mask.copy()
        return info

    def _parse_actions(self, actions: ArrayLike) -> Ints:
        array = np.asarray(actions)
        if array.shape != self._full_mask.shape or array.dtype.kind not in "iub":
            raise InputError(
                f"the actions must be {self.num_envs:,} whole numbers, one for each environment,"
                f" but have shape {array.shape} and type {array.dtype}."
            )
        indices = np.ascontiguousarray(array, np.int64)
        unsigned = indices.view(np.uint64)  # so that a negative action is the largest
        if unsigned[index := unsigned.argmax()] >= len(self.level.actions):
            raise build_action_error(array[index].item(), self.level.actions)
        return indices


def _add_reset_probability(info: Info, reset_indices: Ints) -> None:
    """Gymnasium's toy-text environments report a `prob` of 1 for a reset."""
    if len(reset_indices) and "prob" in info:
        info["prob"][reset_indices] = 1
        info["_prob"].fill(True)


def _add_presence_masks(values: Info, mask: Bools) -> Info:
    """In a vector's `info`, `_key` is the mask of the environments that `key` has a value for."""
    info = {}
    for key, value in values.items():
        info[key], info["_" + key] = value, mask.copy()
    return info
