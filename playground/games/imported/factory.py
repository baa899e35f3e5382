"""From a level's keys to an environment of Gymnasium's registry.

A level file is data. Its id is only looked up, never imported, and a constructor gets nothing from
it but numbers, booleans and FrozenLake's map: no text that could name a file or a module.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Any

import gymnasium as gym
from gymnasium.envs import registration
from gymnasium.envs.registration import EnvSpec
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit
from msgspec import Meta

from playground.errors import InputError, LevelError, suggest_name
from playground.games.imported import lake
from playground.games.keys import Flag, Probability, Reward, read_value
from playground.signatures import get_signature
from playground.text import quote_value, to_single_line

type Env = gym.Env[Any, Any]

OLD_API_HINT = (
    "the old Gym API. Update it to Gymnasium's: subclass gymnasium.Env, return (observation, info)"
    " from reset(seed=None, options=None), and (observation, reward, terminated, truncated, info)"
    " from step(action)."
)
_VALUE_TYPES = {
    bool: Flag,
    int: Annotated[int, Meta(ge=-(10**9), le=10**9, description="a whole number")],
    float: Reward,
}


def find_spec(env_id: str) -> EnvSpec:
    """The match is case-insensitive, and an id with no version means the latest."""
    if ":" in env_id:
        raise LevelError(
            f"id is {quote_value(env_id)}, which names a module, and a level never runs code."
            " To import it yourself, give gym:MODULE:ID as the level.",
            ("id",),
        )
    folded_id = env_id.strip().casefold()
    matches = [
        spec
        for name, spec in gym.registry.items()
        if folded_id in (name.casefold(), name.casefold().removesuffix(f"-v{spec.version}"))
    ]
    if not matches:
        fix_hint = suggest_name(env_id, gym.registry)
        message = f"Gymnasium has no environment {quote_value(env_id)}. {fix_hint}"
        raise LevelError(message, ("id",))
    return max(matches, key=lambda spec: spec.version or 0)


def read_arguments(
    spec: EnvSpec, values: Mapping[str, object], level_keys: list[str]
) -> dict[str, Any]:
    """Validate by the types of the constructor's defaults. `level_keys` are only suggested."""
    entry_point, defaults = _load_entry_point(spec)
    if entry_point is FrozenLakeEnv:
        types = {key: lake.LAKE_ARGUMENTS[key] for key in lake.LAKE_ARGUMENTS if key in defaults}
        types["slip"] = Probability
    else:
        types = {k: _VALUE_TYPES[type(v)] for k, v in defaults.items() if type(v) in _VALUE_TYPES}
    for key in values:
        if key in defaults and key not in types:
            problem = "cannot be set from a level, which passes only numbers, true and false"
            raise LevelError(f"{key} {problem}. Register an id of your own with it.", (key,))
        if key not in types:
            fix_hint = suggest_name(str(key), [*types, *level_keys])
            raise LevelError(f"{spec.id} has no key {quote_value(key)}. {fix_hint}", (key,))
    if entry_point is not FrozenLakeEnv:
        return {key: read_value(types[key], values[key], (key,)) for key in values}
    arguments = lake.read_arguments({key: values[key] for key in values if key != "slip"})
    if "slip" in values:
        slip = read_value(Probability, values["slip"], ("slip",))
        arguments |= {"is_slippery": slip > 0, "success_rate": 1 - slip}
    return arguments


def resolve_none_arguments(spec: EnvSpec, arguments: Mapping[str, object]) -> dict[str, Any]:
    """Return equivalent arguments without None, or raise `LevelError` if there are none."""
    entry_point, defaults = _load_entry_point(spec)
    resolved = {key: value for key, value in arguments.items() if value is not None}
    for key in arguments.keys() - resolved.keys():
        if entry_point is FrozenLakeEnv and key == "map_name":
            # The map is drawn once and stored, so that a recording or a change of gamma keeps it.
            if "desc" not in resolved and defaults["desc"] is None:
                resolved["desc"] = generate_random_map()
        elif defaults.get(key) is not None:
            raise LevelError(
                f"{key}=None cannot be set from a level, which passes only numbers, true and false."
                " Pass the environment itself as the level, or register an id with that argument.",
                (key,),
            )
    return resolved


def _load_entry_point(spec: EnvSpec) -> tuple[object, dict[str, Any]]:
    """Return the entry point, and the value of each argument that is not given."""
    with wrap_env_errors(spec.id):
        entry_point: Any = spec.entry_point
        if isinstance(entry_point, str):
            entry_point = registration.load_env_creator(entry_point)
        parameters = get_signature(entry_point).parameters
    return entry_point, {name: item.default for name, item in parameters.items()} | spec.kwargs


def create_env(spec: EnvSpec, arguments: dict[str, object]) -> Env:
    kwargs = spec.kwargs | arguments
    spec = replace(spec, kwargs=kwargs, order_enforce=False, disable_env_checker=True)
    with wrap_env_errors(spec.id), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they would be written over a screen
        if not (spec.additional_wrappers and spec.max_episode_steps):
            return gym.make(spec)
        # Gymnasium would put the limit below the other wrappers, where it cannot be stripped.
        return TimeLimit(gym.make(spec, max_episode_steps=-1), spec.max_episode_steps)


def find_step_limit(env: Env) -> int | None:
    """Return the lowest limit of the `TimeLimit` wrappers of `env`."""
    step_limits = []
    while isinstance(env, gym.Wrapper):
        if isinstance(env, TimeLimit):
            step_limits.append(int(env._max_episode_steps))
        env = env.env
    return min(step_limits, default=None)


def strip_wrappers(env: Env) -> Env:
    """Remove the outer wrappers that `gym.make` adds, unless one was subclassed or patched."""
    while (
        isinstance(env, gym.Wrapper)
        and type(env) in (TimeLimit, OrderEnforcing, PassiveEnvChecker)
        and not vars(env).keys() & {"step", "reset"}
    ):
        env = env.env
    return env


class FastDiscrete(gym.spaces.Discrete[Any]):
    """Many environments assert `contains` in each step. Gymnasium's can take a third of one."""

    def contains(self, x: Any) -> bool:
        if type(x) is int:
            return 0 <= x - int(self.start) < int(self.n)
        return super().contains(x)


def create_stripped_env(create_wrapped_env: Callable[[], Env]) -> Env:
    """Return an environment for our exclusive use, without the checks that slow its steps."""
    env = strip_wrappers(create_wrapped_env())
    attributes = vars(env.unwrapped)
    if type(space := attributes.get("action_space")) is gym.spaces.Discrete:
        attributes["action_space"] = fast_space = object.__new__(FastDiscrete)
        vars(fast_space).update(vars(space))  # a copy, since environments may share a space
    return env


def require_current_api(env: Env, name: str) -> None:
    """Reject an environment that is written for the old Gym API. `env` is played for one step."""
    # A wrapper may adapt the old API, or else fail on it with a message that misses the cause.
    for layer in (env, env.unwrapped):
        try:
            symptom = _find_old_api_symptom(layer)
        except Exception:  # any other failure is reported when the environment is played
            continue
        if symptom:
            raise InputError(f"{name}'s {symptom}, as in {OLD_API_HINT}")
        return


def _find_old_api_symptom(env: Any) -> str:
    parameters = get_signature(env.reset).parameters.values()
    takes_seed = any(item.name == "seed" or item.kind is item.VAR_KEYWORD for item in parameters)
    result = env.reset(seed=0) if takes_seed else env.reset()
    if len(env.step(int(env.action_space.start))) == 4:
        return "step() returns four values"
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
        return "reset() returns no info"
    return "" if takes_seed else "reset() takes no seed"


@contextmanager
def wrap_env_errors(env_id: str) -> Iterator[None]:
    """Convert any exception from an environment's code to an `InputError`."""
    try:
        yield
    except Exception as error:
        raise build_env_error(env_id, error) from error


def build_env_error(env_id: str, error: Exception) -> InputError:
    return InputError(f"{env_id} raised {type(error).__name__}: {to_single_line(str(error))[:300]}")
