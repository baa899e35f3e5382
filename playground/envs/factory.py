"""`pg.make` and `pg.make_vec`. Importing this module registers the ids with Gymnasium."""

from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, VectorEnv

from playground.envs.registration import LEVEL_ID, register_ids
from playground.envs.single import LevelEnv
from playground.envs.vector import create_vector_env
from playground.formats.level_loader import LevelLike, load
lazy from playground.envs.passthrough import PassthroughEnv

register_ids()


def make(level: LevelLike, /, render_mode: str | None = None, **changes: object) -> LevelEnv:
    """A level as a `gymnasium.Env`, with its step limit: make("lake", slip=0.1)."""
    loaded = load(level, **changes)
    if render_mode is None and hasattr(loaded.world, "acquire_env"):
        env: LevelEnv = PassthroughEnv(loaded, loaded.max_steps)
    else:
        env = LevelEnv(loaded, render_mode, loaded.max_steps)
    env.spec = _build_spec(level, changes, loaded.max_steps, render_mode=render_mode)
    return env


def make_vec(
    level: LevelLike,
    /,
    num_envs: int = 1,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    render_mode: str | None = None,
    **changes: object,
) -> VectorEnv[Any, Any, Any]:
    """Many episodes of a level at once, as a `gymnasium.vector.VectorEnv`."""
    loaded = load(level, **changes)
    envs = create_vector_env(loaded, num_envs, loaded.max_steps, autoreset_mode, render_mode)
    options = {"num_envs": num_envs, "autoreset_mode": autoreset_mode, "render_mode": render_mode}
    envs.spec = _build_spec(level, changes, loaded.max_steps, **options)
    return envs


def _build_spec(
    level: LevelLike, changes: dict[str, object], max_steps: int, **options: object
) -> EnvSpec:
    """Return what Gymnasium needs to make the same environment again."""
    registered = gym.spec(LEVEL_ID)
    keys = {key: value for key, value in changes.items() if key != "max_steps"}
    return EnvSpec(
        LEVEL_ID,
        registered.entry_point,
        vector_entry_point=registered.vector_entry_point,
        max_episode_steps=max_steps,
        kwargs={"level": level, **keys, **options},
    )
