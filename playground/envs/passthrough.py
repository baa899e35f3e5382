"""An imported environment with no model, stepped directly and not through its `World`."""

from typing import Any

import gymnasium as gym
import numpy as np

from playground.envs.single import LevelEnv
from playground.envs.stepping import Info, Mask
from playground.games.imported.factory import Env, build_env_error
from playground.games.imported.info import add_action_mask
from playground.games.imported.live import LiveWorld
from playground.games.level import Level


class PassthroughEnv(LevelEnv):
    """Plays the same episodes as a `LevelEnv`, but stores no states, and so cannot render."""

    def __init__(self, level: Level, max_steps: int | None) -> None:
        super().__init__(level, None, max_steps)
        assert isinstance(level.world, LiveWorld)
        self._world = level.world
        self._inner: Env | None = None
        self._actions: list[int] = []  # of this episode. `state` stays at its start.
        self._full_mask = self._mask = np.ones(self._action_count, np.int8)

    def reset(
        self, *, seed: int | None = None, options: dict[str, object] | None = None
    ) -> tuple[Any, Info]:
        self.close()
        observation, info = super().reset(seed=seed, options=options)
        self._actions, self._mask = [], info["action_mask"].copy()
        return observation, info

    def step(self, action: object) -> tuple[Any, float, bool, bool, Info]:
        if type(action) is not int or not 0 <= action < self._direct_action_count:
            action = self._parse_action(action)
        action += self._first_action
        env = self._inner or self._acquire_env()
        try:
            observation, reward, terminated, truncated, env_info = env.step(action)
            if self._world.has_mask_method:
                env_info = add_action_mask(env, env_info)
        except Exception as error:
            raise build_env_error(self._world.name, error) from error
        self._actions.append(action)
        self._mask = self._full_mask
        info = {"action_mask": self._mask.copy(), "move": action, "illegal_action": False}
        if terminated:
            info["result"] = self._world.metadata.classify_ending(float(reward), env_info).result
        if env_info:
            info |= env_info
            self._mask = np.array(info["action_mask"])
            info["action_mask"] = self._mask.copy()
        truncated = True if truncated else len(self._actions) >= self._max_steps
        return observation, float(reward), bool(terminated), truncated, info

    def action_masks(self) -> Mask:
        return self._mask.copy()

    def close(self) -> None:
        if self._inner is not None:
            self._world.release_env(self._inner)
        self._inner = None

    def __getstate__(self) -> dict[str, object]:
        return super().__getstate__() | {"_inner": None}

    def _acquire_env(self) -> Env:
        if self.state is None:
            raise gym.error.ResetNeeded("Call reset() before the first step().")
        self._inner = self._world.acquire_env(self.state)
        for action in self._actions:  # a copy replays the episode so far
            self._inner.step(action)
        return self._inner
