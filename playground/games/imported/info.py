"""The `info` that an imported environment returns."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from playground.games.imported.factory import Env

type Info = dict[str, Any]
type StateInfos = dict[tuple[int, bool], Info]
"""By state, and by whether the episode terminated on entering it."""


def has_mask_method(env: Env) -> bool:
    """Whether `env` has `action_masks()`, as environments for MaskablePPO do."""
    return env.has_wrapper_attr("action_masks") and callable(env.get_wrapper_attr("action_masks"))


def add_action_mask(env: Env, info: Info) -> Info:
    """Return `info`, with the result of `env.action_masks()` unless it has a mask already."""
    if "action_mask" in info:
        return info
    get_mask: Callable[[], object] = env.get_wrapper_attr("action_masks")
    return info | {"action_mask": np.array(get_mask(), np.int8)}


def copy_value(value: Any) -> Any:
    """An environment may change its observation or `info` in place, and so may a policy."""
    if type(value) is np.ndarray:
        return value.copy()
    if type(value) is dict:
        return {key: copy_value(item) for key, item in value.items()}
    if type(value) is tuple:
        return tuple(map(copy_value, value))
    return deepcopy(value) if isinstance(value, dict | list | set) else value


class InfoRecorder:
    """Finds the keys of `info` that are a function of the state, and their values."""

    def __init__(self) -> None:
        self.varying_keys: set[str] = set()
        self._step_infos: StateInfos = {}
        self._reset_infos: StateInfos = {}

    def record_reset(self, state: int, info: Info) -> None:
        self._record_info(self._reset_infos, (state, False), info)

    def record_step(self, state: int, terminated: bool, info: Info) -> None:
        self._record_info(self._step_infos, (state, terminated), info)

    def build_state_infos(self, is_complete: bool) -> StateInfos:
        """`is_complete` means that every reachable state was visited. If not, no key is known."""
        for key, info in self._reset_infos.items():
            # Many environments return fewer keys from reset() than from step().
            self._record_info(self._step_infos, key, self._step_infos.get(key, {}) | info)
        if not is_complete:
            self.varying_keys.update(*self._step_infos.values())
        return {
            key: {name: value for name, value in info.items() if name not in self.varying_keys}
            for key, info in self._step_infos.items()
        }

    def _record_info(self, infos: StateInfos, key: tuple[int, bool], info: Info) -> None:
        if (first := infos.get(key)) is None:
            infos[key] = copy_value(info)
            return
        for name in (first.keys() | info.keys()) - self.varying_keys:
            if not (name in first and name in info and are_equal(first[name], info[name])):
                self.varying_keys.add(name)


def are_equal(first: Any, second: Any) -> bool:
    """Compare values that may be arrays, or containers of arrays."""
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(are_equal(first[k], second[k]) for k in first)
    if isinstance(first, tuple | list) and isinstance(second, tuple | list):
        return len(first) == len(second) and all(map(are_equal, first, second, strict=True))
    return first is second or bool(np.array_equal(first, second))
