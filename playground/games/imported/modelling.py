"""From an environment's `P` table to a world with a model, where `P` describes the environment."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from gymnasium.spaces import Discrete

from playground.errors import InputError
from playground.games.imported.factory import Env, wrap_env_errors
from playground.games.imported.info import StateInfos, add_action_mask, has_mask_method
from playground.games.imported.metadata import EnvMetadata, get_builtin_class_name
from playground.games.imported.tabular import START_SAMPLE_COUNT, PTable, TabularWorld
from playground.games.imported.toys import TOY_LOOKS, LakeLook
from playground.games.imported.verification import (
    MismatchError,
    Verifier,
    implements_method,
    is_toy_text_method,
    isolate_side_effects,
)
from playground.mdp.model import Ending
from playground.text import quote_value

MIN_HORIZON, MAX_HORIZON = 1000, 5000  # of an episode that verifies P
OPTIONS_STEP_BUDGET = 2000  # for verifying P under one value of reset's options


def import_model(
    name: str,
    env: Any,
    create_env: Callable[[], Env],
    metadata: EnvMetadata,
    step_limit: int | None,
    verify: bool,
) -> tuple[TabularWorld, tuple[str, ...], int]:
    """Return the world, its notes and its step limit. `env` is played.

    Raise `MismatchError` if `env` has no `P`, or does not follow it.
    """
    _require_table(env)
    is_toy_text = is_toy_text_method(env, "step") and is_toy_text_method(env, "reset")
    has_custom_reset = implements_method(env, "reset") and not is_toy_text_method(env, "reset")
    samples_starts = verify and has_custom_reset
    with isolate_side_effects():
        table = PTable(env, int(env.observation_space.n), len(metadata.actions), samples_starts)
    notes = []
    if table.start_is_sampled:
        notes.append(
            f"{name} has no initial_state_distrib that agrees with its reset(), so the"
            f" probabilities of its starts are estimated from {START_SAMPLE_COUNT:,} resets."
        )
    infos: StateInfos = {}
    varying_keys: set[str] = set()
    truncation_step = None
    if is_toy_text:
        infos, varying_keys = _read_toy_text_infos(env), {"prob"}
    elif verify and implements_method(env, "step"):
        verifier = Verifier(env, table, min(max(step_limit or 0, MIN_HORIZON), MAX_HORIZON))
        with isolate_side_effects():
            verifier.verify_all()
        infos = verifier.infos.build_state_infos(is_complete=not verifier.untried_count)
        varying_keys, truncation_step = verifier.infos.varying_keys, verifier.truncation_step
        notes += _review_verification(verifier)
    look_type = TOY_LOOKS.get(get_builtin_class_name(env))
    lake_map = env.desc if look_type is LakeLook else None
    classify = partial(_classify_ending, metadata, infos, lake_map)
    events = look_type.compute_events(table) if look_type else None
    world = TabularWorld(table, metadata.actions, classify, events)
    world.infos, world.unavailable_info_keys = infos, frozenset(varying_keys)
    if samples_starts:
        world.sample_start = _StartSampler(name, create_env, table)
    step_limit = min(filter(None, (step_limit, truncation_step)), default=None)
    return world, tuple(notes), step_limit or max(100, 4 * world.observation_count)


def _require_table(env: Env) -> None:
    spaces = env.observation_space, env.action_space
    if not hasattr(env.unwrapped, "P"):
        raise MismatchError("the environment has no P table")
    if env is not env.unwrapped:
        raise MismatchError("the environment is wrapped, so its P table may not describe it")
    if not all(isinstance(space, Discrete) and space.start == 0 for space in spaces):
        raise MismatchError("the environment's states and actions are not numbered from 0")
    if getattr(env, "fickle_passenger", False):
        raise MismatchError("a fickle passenger's change of mind is not in the P table")


def _read_toy_text_infos(env: Any) -> StateInfos:
    infos: StateInfos = {}
    if isinstance(env, TaxiEnv) or has_mask_method(env):
        for state in range(env.observation_space.n):
            env.s = state
            info = {"action_mask": env.action_mask(state)} if isinstance(env, TaxiEnv) else {}
            infos[state, False] = infos[state, True] = add_action_mask(env, info)
    return infos


def _review_verification(verifier: Verifier) -> list[str]:
    """Return notes on what was not verified, or raise `MismatchError` if that rules out `P`."""
    notes = []
    if untried_count := verifier.untried_count:
        coverage = (
            f"{untried_count:,} pairs of a state and an action were not reached in"
            f" {verifier.step_count:,} steps"
        )
        if isinstance(verifier.env, FrozenLakeEnv | CliffWalkingEnv | TaxiEnv):
            raise MismatchError(f"it overrides step() or reset(), and {coverage} of verifying P")
        notes.append(f"Its P table is only partly verified against step(): {coverage}.")
    if "action_mask" in verifier.infos.varying_keys:
        raise MismatchError("its action mask is not known to depend on the state alone")
    if keys := sorted(map(str, verifier.infos.varying_keys - {"prob"})):
        notes.append(
            f"The model has no info for {quote_value(keys)}, since the state does not determine it."
            " With use_p=false the environment itself is played."
        )
    return notes


def _classify_ending(
    metadata: EnvMetadata, infos: StateInfos, lake_map: np.ndarray | None, reward: float, state: int
) -> Ending:
    """A lake's hole is a loss, whatever its reward."""
    if lake_map is None:
        return metadata.classify_ending(reward, infos.get((state, True), {}))
    return Ending.WIN if lake_map.flat[state] == b"G" else Ending.LOSS


class _StartSampler:
    """Resets the environment to get the start state under `options`, which must leave `P` valid."""

    def __init__(self, name: str, create_env: Callable[[], Env], table: PTable) -> None:
        self._name, self._create_env, self._table = name, create_env, table
        self._verified_options: set[str] = set()
        self._env: Env | None = None

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_env": None}

    def __call__(self, seed: int, options: Mapping[str, object]) -> int:
        env = self._env = self._env or self._create_env()
        if repr(options) not in self._verified_options and implements_method(env, "step"):
            try:
                with isolate_side_effects():
                    verifier = Verifier(env, self._table, MIN_HORIZON, options)
                    verifier.verify_outcomes(OPTIONS_STEP_BUDGET)
            except MismatchError as error:
                self._env = None
                raise InputError(
                    f"{self._name}: the model does not hold for options={quote_value(options)},"
                    f" because {error}. With use_p=False the environment itself is played."
                ) from None
            self._verified_options.add(repr(options))
        with wrap_env_errors(self._name):
            return int(env.reset(seed=seed, options=dict(options))[0])
