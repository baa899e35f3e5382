"""A Gymnasium environment with discrete actions as a level: `gym:ID`, or the object itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from gymnasium.spaces import Discrete
from msgspec import structs

from playground import limits
from playground.errors import InputError, LevelError, suggest_name
from playground.games.imported import factory
from playground.games.imported.factory import Env
from playground.games.imported.live import LiveWorld
from playground.games.imported.metadata import get_builtin_class_name, get_metadata
from playground.games.imported.modelling import import_model
from playground.games.imported.plain import PlainLook
from playground.games.imported.toys import TOY_LOOKS
from playground.games.imported.verification import MismatchError, isolate_side_effects
from playground.games.keys import (
    Flag,
    KeyTable,
    LevelKeys,
    Text,
    merge_documents,
    normalize_keys,
    read_keys,
    read_value,
    to_storable_value,
)
from playground.games.level import Level
from playground.mdp.world import World
from playground.text import quote_value, to_single_line
lazy from playground.games.imported.snapshot import EnvSnapshot

DEFAULT_MAX_STEPS = 1000  # for an environment that has neither a limit nor states to count


class GymKeys(LevelKeys, kw_only=True, frozen=True):
    """Any other key is shorthand for one of `arguments`."""

    id: Text
    arguments: KeyTable = {}  # noqa: RUF012
    use_p: Flag = True
    instance: Text = ""  # the digest of an environment that was passed as an object


_LEVEL_KEYS = list(GymKeys.__struct_fields__)


@dataclass(frozen=True, eq=False, repr=False)
class ImportedLevel(Level):
    snapshot: EnvSnapshot | None = None

    def build_changed_document(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        return _apply_changes(self.document, changes)


def build(
    document: Mapping[str, Any], id: str, snapshot: EnvSnapshot | None = None, verify: bool = True
) -> Level:
    """`snapshot` is the environment of a level that was made from an object.

    Without `verify`, `P` is used as it is: an old recording may have been sampled from it.
    """
    level_keys = {key: value for key, value in document.items() if key in _LEVEL_KEYS}
    keys = read_keys(GymKeys, level_keys)
    values = keys.arguments | {key: document[key] for key in document if key not in level_keys}
    if snapshot is not None:
        for key in values:
            raise LevelError(
                f"there is no key {quote_value(key)}: an environment object has already been"
                f" constructed. {suggest_name(str(key), ['gamma', 'max_steps', 'use_p', 'name'])}",
                (key,),
            )
        return _build_level(id, level_keys, keys, keys.id, snapshot.create_env, snapshot, verify)
    if keys.instance:
        raise LevelError(
            f"this level was made from a {to_single_line(keys.id)[:100]} object, which a file"
            " cannot hold. Pass that object as the level, from Python.",
            ("instance",),
        )
    spec = factory.find_spec(keys.id)
    if arguments := factory.read_arguments(spec, values, _LEVEL_KEYS):
        level_keys["arguments"] = to_storable_value(arguments)
    create_env = partial(factory.create_env, spec, arguments)
    return _build_level(id, level_keys, keys, spec.id, create_env, None, verify)


def import_id(env_id: str, level_id: str, changes: Mapping[str, Any]) -> Level:
    """Return the level of a registered environment."""
    return build(_apply_changes({"game": "gym", "id": env_id}, changes), level_id)


def import_object(env: object, name: str, changes: Mapping[str, Any]) -> Level:
    """Return the level of an environment object, which is copied as it is now."""
    snapshot = EnvSnapshot(env)
    document = {"game": "gym", "id": name, "instance": snapshot.digest}
    return build(_apply_changes(document, changes), name, snapshot)


def _apply_changes(document: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the changed document. A file cannot hold None, so such arguments are resolved here."""
    level_changes = {key: value for key, value in changes.items() if key in _LEVEL_KEYS}
    changed = merge_documents(document, level_changes)
    arguments = read_value(KeyTable, changed.pop("arguments", None) or {}, ("arguments",))
    arguments |= {key: value for key, value in changes.items() if key not in _LEVEL_KEYS}
    if any(value is None for value in arguments.values()) and "instance" not in document:
        arguments = factory.resolve_none_arguments(factory.find_spec(document["id"]), arguments)
    result: dict[str, Any] = to_storable_value(changed | {"arguments": arguments or None})
    return result


def _build_level(
    level_id: str,
    document: dict[str, Any],
    keys: GymKeys,
    name: str,
    create_wrapped_env: Callable[[], Env],
    snapshot: EnvSnapshot | None,
    verify: bool,
) -> Level:
    env = create_wrapped_env()
    step_limit, env = factory.find_step_limit(env), factory.strip_wrappers(env)
    create_env = partial(factory.create_stripped_env, create_wrapped_env)
    if not isinstance(env.action_space, Discrete):
        raise InputError(
            f"the actions of {name} are {to_single_line(str(env.action_space))[:100]}, but only"
            " Discrete ones can be played. Choose another environment, such as CartPole-v1."
        )
    action_count = int(env.action_space.n)
    limits.require_within(action_count, limits.ACTIONS, "actions", "Choose another environment.")
    if not get_builtin_class_name(env):
        with isolate_side_effects():
            factory.require_current_api(create_env(), name)
    metadata = get_metadata(env, action_count)
    world: World
    try:
        if not keys.use_p:
            raise MismatchError("use_p is false")
        world, notes, step_limit = import_model(name, env, create_env, metadata, step_limit, verify)
    except MismatchError as error:
        world = LiveWorld(name, create_env, env, metadata, str(error))
        note = "Its observations are too many for a table, so only code can distinguish them."
        notes = (note,) if world.observation_count == 1 else ()
    look = TOY_LOOKS.get(get_builtin_class_name(env), PlainLook)(world, metadata, env)
    document = normalize_keys(document, keys)
    keys = structs.replace(keys, name=keys.name or name, about=keys.about or metadata.description)
    step_limit = step_limit or DEFAULT_MAX_STEPS
    return ImportedLevel(
        level_id, document, keys, world, look, step_limit, notes, snapshot=snapshot
    )
