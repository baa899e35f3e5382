"""The ids that `gymnasium.make` and `gymnasium.make_vec` accept."""

from contextvars import ContextVar
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, VectorEnv

from playground.envs.single import LevelEnv
from playground.envs.vector import create_vector_env
from playground.errors import prefix_errors
from playground.formats.level_loader import LevelLike, load
from playground.games.imported.lake import LAKE_ARGUMENTS, to_level_keys
from playground.games.keys import merge_documents
from playground.games.level import Level

LEVEL_ID = "playground/Level-v0"
DEFAULT_MAX_STEPS = 100  # of each id's default level; loading those would slow every import

# By id: the step limit of the level that this thread loaded last.
_latest_limits: ContextVar[frozendict[str, int]] = ContextVar("limits", default=frozendict())


class LevelStepLimit(int):
    """A `max_episode_steps` that comes from a level, and that the user did not give."""


class LevelSpec(EnvSpec):
    """A registered id whose step limit is that of the level that it is made with.

    `gymnasium.make` does not pass on `max_episode_steps=`, so an environment cannot know whether to
    truncate. But without that argument it reads `spec.max_episode_steps` after it has constructed
    the environment, and by then the level's limit is known.
    """

    @property
    def max_episode_steps(self) -> int | None:
        if not isinstance(self._limit, LevelStepLimit):
            return self._limit
        return LevelStepLimit(_latest_limits.get().get(self.id, self._limit))

    @max_episode_steps.setter
    def max_episode_steps(self, limit: int | None) -> None:
        self._limit = limit


class RegisteredEnv(LevelEnv):
    """Takes `level=` and any level key. Gymnasium's `TimeLimit` applies the step limit."""

    def __init__(self, level: LevelLike, render_mode: str | None = None, **changes: object) -> None:
        super().__init__(self.load_level(level, changes), render_mode)

    @classmethod
    def load_level(cls, level: LevelLike, changes: dict[str, object]) -> Level:
        return load(level, **changes)

    @classmethod
    def create_vector(
        cls,
        num_envs: int,
        level: LevelLike,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **changes: object,
    ) -> VectorEnv[Any, Any, Any]:
        loaded = cls.load_level(level, changes)
        if max_episode_steps is None or isinstance(max_episode_steps, LevelStepLimit):
            max_episode_steps = loaded.max_steps
        limit = None if max_episode_steps == -1 else max_episode_steps
        return create_vector_env(loaded, num_envs, limit, autoreset_mode, render_mode, cls)

    @property
    def spec(self) -> EnvSpec | None:
        return self.__dict__.get("_spec")

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """`gymnasium.make` assigns this just before it reads the step limit of the id."""
        self._spec = spec
        if spec is not None:
            _latest_limits.set(_latest_limits.get() | {spec.id: self.level.max_steps})


class FrozenLakeEnv(RegisteredEnv):
    """Also takes the arguments of `FrozenLake-v1`, and has its `desc`, `nrow` and `ncol`."""

    def __init__(self, level: LevelLike, render_mode: str | None = None, **changes: object) -> None:
        super().__init__(level, render_mode, **changes)
        if (layout := getattr(self.level, "layout", None)) is not None:
            letters = np.strings.encode(layout.characters, "ascii", "replace")
            self.desc = letters[layout.tile_indices]
            self.nrow, self.ncol = layout.height, layout.width

    @classmethod
    def load_level(cls, level: LevelLike, changes: dict[str, object]) -> Level:
        arguments = {key: changes.pop(key) for key in LAKE_ARGUMENTS if key in changes}
        with prefix_errors("playground/FrozenLake-v0"):
            return super().load_level(level, merge_documents(to_level_keys(arguments), changes))


create_level_vector, create_lake_vector = RegisteredEnv.create_vector, FrozenLakeEnv.create_vector


def register_ids() -> None:
    for env_id, env_name, vector_name, level in (
        ("playground/FrozenLake-v0", "FrozenLakeEnv", "create_lake_vector", "lake/gym-4x4"),
        ("playground/TicTacToe-v0", "RegisteredEnv", "create_level_vector", "tictactoe/random"),
        ("playground/MouseMaze-v0", "RegisteredEnv", "create_level_vector", "maze/t-maze"),
        (LEVEL_ID, "RegisteredEnv", "create_level_vector", "lake/classic"),
    ):
        gym.registry[env_id] = LevelSpec(
            env_id,
            f"{__name__}:{env_name}",
            vector_entry_point=f"{__name__}:{vector_name}",
            max_episode_steps=LevelStepLimit(DEFAULT_MAX_STEPS),
            reward_threshold=0.7 if level == "lake/gym-4x4" else None,
            kwargs={"level": level},
        )
