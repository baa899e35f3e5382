"""An environment object, serialised so that only copies of it are ever stepped."""

import hashlib
import io
import pickle
from types import ModuleType

import cloudpickle
import gymnasium as gym
from gymnasium.utils import EzPickle

from playground.errors import InputError
from playground.games.imported.factory import OLD_API_HINT, Env
from playground.text import to_single_line


class EnvSnapshot:
    """Pickles functions by value: after `deepcopy`, a patched `step` would step the original."""

    def __init__(self, env: object) -> None:
        if isinstance(env, type):
            raise InputError("it is a class. Pass an instance.")
        if isinstance(env, gym.vector.VectorEnv):
            raise InputError("it is a VectorEnv. Pass a single environment.")
        if not isinstance(env, gym.Env):
            raise InputError(f"it is not a gymnasium.Env, and may use {OLD_API_HINT}")
        self._references: list[type | ModuleType] = []
        # EzPickle saves only the constructor's arguments, and not what was assigned since.
        self._attributes = {
            name: value
            for name, value in vars(env.unwrapped).items()
            if isinstance(env.unwrapped, EzPickle) and isinstance(value, int | float | str)
        }
        try:
            self._data = self._serialize_env(env)
            copy = self.create_env()
            copy.unwrapped._np_random = copy.unwrapped._np_random_seed = None  # resets are seeded
            self._data = self._serialize_env(copy)
        except Exception as error:
            raise InputError(
                f"it cannot be copied ({to_single_line(str(error))[:200]}). Register it with"
                " gymnasium.register, and give gym:ID as the level."
            ) from error
        identity = repr([[item.__name__ for item in self._references], self._attributes])
        self.digest = hashlib.sha256(self._data + identity.encode()).hexdigest()[:16]

    def create_env(self) -> Env:
        unpickler = pickle.Unpickler(io.BytesIO(self._data))
        unpickler.persistent_load = self._references.__getitem__  # type: ignore[method-assign]
        env: Env = unpickler.load()
        vars(env.unwrapped).update(self._attributes)
        if env.unwrapped.render_mode == "human":  # it would draw, and wait, at every step
            env.unwrapped.render_mode = None
        return env

    def _serialize_env(self, env: Env) -> bytes:
        file = io.BytesIO()
        pickler = cloudpickle.Pickler(file)
        pickler.persistent_id = self._get_reference_index
        pickler.dump(env)
        return file.getvalue()

    def _get_reference_index(self, value: object) -> int | None:
        """Classes stay references: loading one by value would rebind the original's methods."""
        if not isinstance(value, type | ModuleType):
            return None
        if value not in self._references:
            self._references.append(value)
        return self._references.index(value)
