"""An environment with no `P`, as a world.

A world receives its state as an argument, while an environment stores it. So a state here is a seed
and the actions that led to it, and the world's pool of environments is only a cache. If none is in
the requested state, as after an undo or in a copy, the actions are replayed.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import gymnasium as gym

from playground.errors import InputError
from playground.games.imported.bins import Bins
from playground.games.imported.factory import Env, build_env_error, wrap_env_errors
from playground.games.imported.info import (
    Info,
    add_action_mask,
    are_equal,
    copy_value,
    has_mask_method,
)
from playground.games.imported.metadata import EnvMetadata
from playground.mdp.model import Ending, Outcome
from playground.mdp.sampling import UniformSource
from playground.mdp.world import World

MAX_POOL_SIZE = 3  # environments, so that interleaved episodes need no replay


class LiveState:
    """The state after the first `step_count` of `actions`, a list that its successors extend."""

    __slots__ = ("actions", "info", "observation", "options", "seed", "step_count", "truncated")

    def __init__(
        self, observation: Any, info: Info, seed: int, options: Info | None, actions: list[int]
    ) -> None:
        self.observation, self.info = copy_value(observation), copy_value(info) if info else {}
        self.seed, self.options = seed, options
        self.actions, self.step_count = actions, len(actions)
        self.truncated = False  # by the environment itself

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, LiveState)
            and (self.seed, self.step_count) == (other.seed, other.step_count)
            and self.actions[: self.step_count] == other.actions[: self.step_count]
            and (self.options is other.options or are_equal(self.options, other.options))
        )

    def __hash__(self) -> int:
        return self.seed + self.step_count

    def __repr__(self) -> str:
        return str(self.observation)


class LiveWorld(World[LiveState]):
    forwards_info = True

    def __init__(
        self, name: str, create_env: Callable[[], Env], env: Env, metadata: EnvMetadata, reason: str
    ) -> None:
        """`env` is only inspected: episodes are played on those that `create_env` returns."""
        self.name, self._create_env = name, create_env
        self.metadata, self.actions = metadata, metadata.actions
        self.missing_model_reason = reason
        self.observation_space = space = env.observation_space
        self.first_action_number = metadata.first_action_number
        self.has_mask_method = has_mask_method(env)
        self.bins = Bins(space)
        if self.bins.is_exact:
            self.find_observation_index = self.bins.find_index
        if isinstance(space, gym.spaces.Box):
            self.observation_bounds = space.low, space.high
        self._pool: dict[LiveState | None, Env] = {}  # by current state; None if it is released

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_pool": {}}

    def reset(self, rng: UniformSource) -> LiveState:
        return self.reset_with_options(rng, {})

    def reset_with_options(self, rng: UniformSource, options: Mapping[str, object]) -> LiveState:
        seed, env = int(rng() * 2**32), self._get_spare_env()
        stored_options = deepcopy(dict(options)) if options else None
        with wrap_env_errors(self.name):
            observation, info = _reset_env(env, seed, stored_options)
            if self.has_mask_method:
                info = add_action_mask(env, info)
        start = LiveState(observation, info, seed, stored_options, [])
        self._pool[start] = env
        return start

    def step(self, state: LiveState, action: int, rng: UniformSource) -> Outcome[LiveState]:
        actions, env = state.actions, self.acquire_env(state)
        action_number = action + self.first_action_number
        try:
            observation, reward, terminated, truncated, info = env.step(action_number)
            if self.has_mask_method:
                info = add_action_mask(env, info)
        except Exception as error:
            raise build_env_error(self.name, error) from error
        if len(actions) != state.step_count:
            actions = actions[: state.step_count]
        actions.append(action)
        next_state = LiveState(observation, info, state.seed, state.options, actions)
        reward = float(reward)
        if not (terminated or truncated):
            self._pool[next_state] = env
            return Outcome(next_state, reward, Ending.NONE, action)
        self.release_env(env)
        next_state.truncated = not terminated
        ending = self.metadata.classify_ending(reward, info) if terminated else Ending.NONE
        return Outcome(next_state, reward, ending, action)

    def is_truncated(self, state: LiveState) -> bool:
        return state.truncated

    def acquire_env(self, state: LiveState) -> Env:
        """Return an environment in `state`, for the caller's exclusive use."""
        return self._pool.pop(state, None) or self._replay_to(state)

    def release_env(self, env: Env) -> None:
        self._pool[None] = env

    def get_observation(self, state: LiveState) -> object:
        return copy_value(state.observation)

    def get_info(self, state: LiveState) -> Info:
        return {key: copy_value(value) for key, value in state.info.items()}

    @property
    def observation_count(self) -> int:
        return self.bins.count

    def get_observation_index(self, state: LiveState) -> int:
        return self.bins.get_index(state.observation)

    def _get_spare_env(self) -> Env:
        """Return a released environment, a new one, or if the pool is full its oldest."""
        env = self._pool.pop(None, None)
        if env is None and len(pooled_states := list(self._pool)) >= MAX_POOL_SIZE:
            env = self._pool.pop(pooled_states[0], None)
        return env or self._create_env()

    def _replay_to(self, state: LiveState) -> Env:
        env = self._get_spare_env()
        with wrap_env_errors(self.name):
            observation = _reset_env(env, state.seed, state.options)[0]
            for action in state.actions[: state.step_count]:
                observation = env.step(action + self.first_action_number)[0]
        if not are_equal(observation, state.observation):
            raise InputError(
                f"{self.name} cannot be returned to step {state.step_count:,}: the same seed and"
                " actions gave another observation. Call super().reset(seed=seed) in its reset(),"
                " and draw all its random numbers from self.np_random."
            )
        return env


def _reset_env(env: Env, seed: int, options: Info | None) -> tuple[Any, Info]:
    return env.reset(seed=seed, options=deepcopy(options)) if options else env.reset(seed=seed)
