"""Expands a grid of values into the combinations that a sweep trains."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from hashlib import sha256
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
from msgspec.structs import replace

from playground import limits
from playground.agents.learning import registry
from playground.agents.learning.learner import Learner
from playground.agents.learning.loader import load_learner
from playground.agents.learning.params import PARAMS
from playground.agents.learning.settings import (
    EPISODES,
    SEED,
    STEPS,
    ScheduleSetting,
    Setting,
    Settings,
    build_integer_type,
)
from playground.agents.policies.loader import BUILT_IN_POLICIES
from playground.agents.policies.opponents import apply_training_opponent, reject_human_opponent
from playground.agents.policies.options import OpponentSpec, PolicyOptions
from playground.errors import InputError, suggest_nearest_name
from playground.experiments.sweep import isolation, serialization, sources
from playground.experiments.sweep.trial import PackedLevel
from playground.formats.level_loader import LevelLike, load
from playground.games.keys import format_key_path, merge_documents, nest_value, read_value
from playground.games.level import Level
from playground.text import to_single_line
from playground.usercode.loading import list_loaded_files

DEFAULT_SEED_COUNT = 5
_LEARNER_PATH = ("learner",)
RunCount = build_integer_type(1, limits.SWEEP_RUNS)
type Axes = Mapping[tuple[str, ...], list[object]]  # the values to try, by key path
type UsedSettings = Mapping[tuple[str, ...], Setting[object] | None]  # by key path


@dataclass(frozen=True, eq=False)
class Variant:
    """The level with one value for each of its swept keys."""

    labels: dict[str, str]  # of the keys that have several values
    level: Level
    packed_level: PackedLevel  # for a worker: the uncompiled level, and its opponent
    digest: str


class Combination(NamedTuple):
    """One point of the grid, which is run once for each seed."""

    variant: Variant
    labels: dict[str, str]
    settings: Settings
    fingerprint: str  # of everything that determines its results
    process_key: isolation.ProcessKey | None  # None if its runs execute none of the user's code


class LearnerInfo(NamedTuple):
    spec: object
    digest: str
    settings: UsedSettings


class Plan(NamedTuple):
    sweep_id: str
    keys: list[str]  # of the labels: the learner, and each key with several values
    combinations: list[Combination]
    seeds: list[int]


def build_plan(
    level: LevelLike,
    grid: Mapping[str, object],
    seeds: object,
    first_seed: object,
    policy_options: PolicyOptions,
) -> Plan:
    """Validate every value in `grid` before any run starts. `seeds` is a count or a list."""
    axes = dict(_iterate_axes({"learner": None, **grid}))
    seed_list, sweep_id = _parse_seeds(seeds, first_seed), uuid4().hex
    try:
        combinations = _list_combinations(level, axes, len(seed_list), policy_options, sweep_id)
    except BaseException:
        isolation.close_idle_subprocesses(sweep_id)
        raise
    paths = sorted(axes, key=_is_level_key)
    keys = [format_key_path(path) for path in paths if len(axes[path]) > 1 or path == _LEARNER_PATH]
    return Plan(sweep_id, keys, combinations, seed_list)


def _list_combinations(
    level: LevelLike, axes: Axes, seed_count: int, policy_options: PolicyOptions, sweep_id: str
) -> list[Combination]:
    level_axes = {path: values for path, values in axes.items() if _is_level_key(path)}
    variants = (_load_variant(level, *point, policy_options) for point in _iterate_grid(level_axes))
    first_variant = next(variants)
    default_spec = registry.choose_default_learner(first_variant.level)
    specs = [default_spec if spec is None else spec for spec in axes[_LEARNER_PATH]]
    learners = {
        label: _inspect_learner(spec, first_variant, isolation.ProcessKey(sweep_id, label))
        for spec, label in zip(specs, _build_labels(specs), strict=True)
    }
    learner_axes = _assign_axes(axes, learners)
    run_count = seed_count * _count_points(level_axes)
    run_count *= sum(map(_count_points, learner_axes.values()))
    limits.require_within(run_count, limits.SWEEP_RUNS, "runs", "Give fewer values or seeds.")
    labelled_settings = [
        (registry.read_settings({"learner": learner.spec, **values}), {"learner": label, **labels})
        for label, learner in learners.items()
        for values, labels in _iterate_grid(learner_axes[label])
    ]
    package_digest, combinations = sources.hash_package_sources(), []
    for variant, (settings, labels) in product([first_variant, *variants], labelled_settings):
        has_built_in_rules = variant.level.world.model and variant.level.opponent is None
        policy = settings.params.get("policy", "random")  # that of a prediction may be code
        has_built_in_rules = (
            has_built_in_rules and isinstance(policy, str) and policy in BUILT_IN_POLICIES
        )
        is_built_in = registry.find_built_in_name(settings.learner) and has_built_in_rules
        settings_text = repr(replace(settings, learner=learners[labels["learner"]].digest))
        fingerprint = _hash_values(package_digest, variant.digest, settings_text)
        process_key = None if is_built_in else isolation.ProcessKey(sweep_id, labels["learner"])
        combinations.append(Combination(variant, labels, settings, fingerprint, process_key))
    return combinations


def _is_level_key(path: tuple[str, ...]) -> bool:
    return path[0] not in registry.get_declared_settings()


def _assign_axes(axes: Axes, learners: Mapping[str, LearnerInfo]) -> dict[str, Axes]:
    """Return the axes of the settings that each learner uses. Reject a setting that none uses."""
    paths = [path for path in axes if not _is_level_key(path) and path != _LEARNER_PATH]
    for path in paths:
        users = [learner for learner in learners.values() if path in learner.settings]
        values = [value for value in axes[path] if value is not None]
        if values and not users:
            label = registry.get_declared_settings()[path[0]].label
            raise InputError(
                f"{label if len(path) == 1 else f'--param {path[1]}'} is not used by"
                f" {' or '.join(learners)}. Leave it out, or add a learner that uses it."
            )
        for learner, value in product(users, values):
            if parameter := learner.settings[path]:
                parameter.parse_value(value)
    return {
        label: {path: axes[path] for path in paths if path in learner.settings}
        for label, learner in learners.items()
    }


def _count_points(axes: Axes) -> int:
    return prod(map(len, axes.values()))


def _iterate_axes(
    grid: Mapping[str, object], parent_path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], list[object]]]:
    """Yield the key path and the values of each leaf of `grid`."""
    for key, value in grid.items():
        path = (*parent_path, key)
        if path == PARAMS.key_path and not isinstance(value, Mapping):
            value = PARAMS.parse_value(value or {})
        if isinstance(value, Mapping) and (_is_level_key(path) or path == PARAMS.key_path):
            yield from _iterate_axes(value, path)
            continue
        value = value.tolist() if isinstance(value, np.ndarray) else value
        setting = registry.get_declared_settings().get(path[0])
        takes_tuple = setting is PARAMS or isinstance(setting, ScheduleSetting)
        values: Sequence[object] = [value]
        if isinstance(value, list | range | tuple) and not (takes_tuple and type(value) is tuple):
            values = value
        name = format_key_path(path)
        if not values:
            raise InputError(f"{name} has no values. Give at least one, or leave it out.")
        limits.require_within(len(values), limits.SWEEP_RUNS, f"values of {name}", "Give fewer.")
        yield path, list(values)


def _iterate_grid(axes: Axes) -> Iterator[tuple[dict[str, object], dict[str, str]]]:
    """Yield each point of the Cartesian product: its nested keys, and labels of those that vary."""
    labelled_axes = (zip(values, _build_labels(values), strict=True) for values in axes.values())
    for point in product(*labelled_axes):
        document: dict[str, object] = {}
        labels = {}
        for path, (value, label) in zip(axes, point, strict=True):
            document = merge_documents(document, nest_value(path, value))
            if len(axes[path]) > 1:
                labels[format_key_path(path)] = label
        yield document, labels


def _build_labels(values: list[object]) -> list[str]:
    """Return short names, which are numbered if any two are equal."""
    labels = list(map(_format_label, values))
    if len(set(labels)) == len(labels):
        return labels
    return [f"{label} #{number}" for number, label in enumerate(labels, 1)]


def _format_label(value: object) -> str:
    if isinstance(value, tuple):
        return ":".join(map(_format_label, value))
    if isinstance(value, float):
        return f"{value:.6g}"
    text = to_single_line(str("default" if value is None else getattr(value, "__name__", value)))
    return text if len(text) <= 40 else f"...{text[-37:]}"


def _parse_seeds(seeds: object, first_seed: object) -> list[int]:
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        start = _parse_seed(first_seed)
        return list(range(start, start + read_value(RunCount, seeds, ("seeds",))))
    seed_list = list(map(_parse_seed, islice(seeds, limits.SWEEP_RUNS + 1)))
    if not seed_list or len(set(seed_list)) < len(seed_list):
        raise InputError("seeds must be a count, or a list of different seeds.")
    return seed_list


def _parse_seed(seed: object) -> int:
    return 0 if seed is None else SEED.parse_value(seed)


def _load_variant(
    level: LevelLike, changes: dict[str, Any], labels: dict[str, str], options: PolicyOptions
) -> Variant:
    opponent: OpponentSpec | None = changes.pop("opponent", None)
    reject_human_opponent(opponent)
    base_level = _load_changed_level(level, changes)
    packed_level = serialization.pack_value((base_level, opponent, options), opponent)
    level = apply_training_opponent(base_level, opponent, **options)
    digest = _hash_rules(level, base_level.opponent if opponent is None else opponent, options)
    return Variant(labels, level, packed_level, digest)


def _load_changed_level(level: LevelLike, changes: dict[str, object]) -> Level:
    try:
        return load(level, **changes)
    except InputError:
        level_keys = load(level).keys.__struct_encode_fields__
        valid_names = [*level_keys, *registry.get_declared_settings(), "seeds"]
        for key in changes.keys() - set(level_keys):  # it may be a misspelt training setting
            if hint := suggest_nearest_name(key, valid_names):
                raise InputError(f"there is no setting or level key {key}. {hint}") from None
        raise


def _inspect_learner(value: object, variant: Variant, key: isolation.ProcessKey) -> LearnerInfo:
    """Load a learner, which validates it."""
    spec = registry.read_settings({"learner": value}).learner
    if name := registry.find_built_in_name(spec):
        return LearnerInfo(spec, name, _list_used_settings(load_learner(name, variant.level)))
    call = partial(_load_user_learner, serialization.pack_value(spec, spec), variant.packed_level)
    used_settings, files = isolation.call_in_subprocess(key, call)
    return LearnerInfo(spec, _hash_code(spec, files), used_settings)


def _load_user_learner(
    packed_spec: serialization.Packed[object], packed_level: PackedLevel
) -> tuple[UsedSettings, list[str]]:
    """Return the settings that the learner uses, and the files that it imported."""
    with sources.track_user_files():
        level, _, _ = packed_level.unpack()
        learner = load_learner(packed_spec.unpack(), level)
    return _list_used_settings(learner), list_loaded_files()


def _list_used_settings(learner: Learner) -> UsedSettings:
    """Only parameters are included whole: `read_settings` cannot validate those."""
    settings = STEPS, EPISODES, *learner.declared_settings
    return {item.key_path: item if item.is_parameter else None for item in settings}


def _hash_rules(level: Level, opponent: object, options: PolicyOptions) -> str:
    """The level's keys do not determine an opponent's code, or an imported environment's model."""
    if level.is_self_play or (model := level.world.model) is None:
        code = None if opponent is None else [_hash_code(opponent, list_loaded_files()), options]
        return _hash_values(level.document, code)
    arrays = [getattr(model, field.name) for field in fields(model)]
    digests = [sha256(array.tobytes()).hexdigest() for array in arrays if array is not None]
    return _hash_values(level.document, digests)


def _hash_code(spec: object, imported_files: list[str]) -> str:
    """Include the source files, so that an edit invalidates the saved runs."""
    files = list(map(Path, imported_files)) if isinstance(spec, str | Path) else []
    if module_file := serialization.find_module_file(spec):  # `spec` may be pickled by name only
        files.append(module_file)
    contents = b"".join(file.read_bytes() for file in files if file.is_file())
    return _hash_values(serialization.serialize_reproducibly(spec), sha256(contents).hexdigest())


def _hash_values(*values: object) -> str:
    return sha256(json.dumps(values, default=repr).encode()).hexdigest()[:32]
