"""Loads a level from a name, a path or a Gymnasium environment."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

lazy import gymnasium as gym

from playground.errors import InputError, find_nearest_name, prefix_errors
from playground.formats import catalogue
from playground.formats.files import parse_path, read_text
from playground.formats.level_file import is_toml, locate_errors, parse_toml
from playground.formats.pack_file import (
    PackFiles,
    is_pack_path,
    normalize_file_name,
    open_pack_files,
    split_archive_path,
)
from playground.games.keys import merge_documents, nest_value, normalize_keys, to_storable_value
from playground.games.level import Level
from playground.games.registry import GAMES, build_level
from playground.text import quote_value, to_printable
lazy from playground.formats.plain_map.reader import read_plain_map
lazy from playground.games.imported import level as imported

type LevelLike = Level | str | os.PathLike[str] | gym.Env[Any, Any]

PLAIN_MAP_OPTIONS = {"legend", "start", "goal", "map_number"}
# The middle part of the key may be any one character, a dot or an equals sign included.
_SETTING = re.compile(
    r"""(?s)\s*(\w+)(?:\.(?:"(.+?)"|'(.+?)'|(.|[^=]+?))(?=\.))?(?:\.(\w+))?\s*=(.*)"""
)
_BOARD_SHAPE_KEYS = {"rows", "columns", "line_length", "gravity"}
_HINT_BY_KIND = {"episode": "Open it with `playground replay`.", "agent": "Give it as --policy."}


def load(level: LevelLike, /, **changes: object) -> Level:
    """Load a level by name or path, and override any of its keys: load("lake", slip=0.1).

    `level` may also be a Gymnasium environment. A plain map also takes `legend`, `start`, `goal`
    and `map_number`.
    """
    if not isinstance(level, Level | str | os.PathLike):
        return _load_env_object(level, changes)
    if not isinstance(level, Level):
        level = _open_level(os.fspath(level), changes)
        changes = {key: value for key, value in changes.items() if key not in level.changes}
    if not changes:
        return level
    with prefix_errors(level.id):
        for key in changes.keys() & PLAIN_MAP_OPTIONS - set(level.keys.__struct_encode_fields__):
            option = key.replace("_", "-")
            raise InputError(f"--{option} is only for opening a plain map. Leave it out.")
        document = to_storable_value(level.build_changed_document(changes))
        # The game is tested first, so that other levels do not import Gymnasium.
        if level.game == "gym" and isinstance(level, imported.ImportedLevel):
            changed = imported.build(document, level.id, level.snapshot)
        else:
            changed = build_level(document, level.id)
        if (opponent := level.opponent) is not None and "opponent" not in changes:
            if "side" in changes:
                raise InputError("its opponent was made for one side. Change the side first.")
            if changes.keys() & _BOARD_SHAPE_KEYS:
                raise InputError("its opponent was made for one board. Change the board first.")
            changed = changed.with_opponent(lambda world: opponent)
    return replace(
        changed,
        document=normalize_keys(changed.document, changed.keys),
        notes=changed.notes if level.game == "gym" else level.notes,
        path=level.path,
        text=level.text,
        changes=merge_documents(level.changes, changes),
    )


def reload_level(level: Level) -> Level:
    """Read the level's file again, keeping its id and its overrides."""
    return replace(load(str(level.path), **level.changes), id=level.id)


def load_pack_level(
    files: PackFiles, file_name: str, id: str, changes: Mapping[str, object]
) -> Level:
    """Of `changes`, only the options of a plain map are applied."""
    path = files.path / normalize_file_name(file_name)
    level = _parse_level(files.read_text(file_name), path, id, changes)
    # Without its text, the editor saves a copy, instead of writing into the zip file.
    return level if files.archive is None else replace(level, text="")


def find_level_path(name: str) -> Path:
    """Return the file that `name` refers to. A file takes precedence over a built-in level."""
    path = parse_path(name)
    if path.is_file():
        return path
    if level_path := catalogue.find_built_in_path(_resolve_id(name)):
        return level_path
    paths_by_id = catalogue.list_user_paths()
    if level_path := paths_by_id.get(name) or paths_by_id.get(_resolve_id(name)):
        return level_path
    if path.exists():
        return path
    is_path = path.suffix or path.is_absolute()
    fix_hint = "Check the path."
    if not is_path:
        fix_hint = _suggest_level(name, catalogue.list_built_in_paths() | paths_by_id)
    raise InputError(f"{name}: there is no such file or level. {fix_hint}")


def parse_changes(settings: Iterable[str]) -> dict[str, object]:
    """Parse KEY=VALUE strings into nested keys. Values stay strings until their type is known."""
    changes: dict[str, object] = {}
    for setting in settings:
        if (parts := _SETTING.fullmatch(setting)) is None:
            raise InputError(
                f"--set {quote_value(setting)}: write KEY=VALUE, such as slip=0.1 or"
                " tiles.hole.reward=-5."
            )
        *keys, text = (part for part in parts.groups() if part is not None)
        value = re.sub(r"""^(["'])(.*)\1$""", r"\2", text.strip())
        changes = merge_documents(changes, nest_value(keys, value))
    return changes


def _resolve_id(name: str) -> str:
    name = name.lower()
    return (GAMES[name].default_level_id or name) if name in GAMES else name


def _suggest_level(name: str, known_ids: Iterable[str]) -> str:
    """Return a fix hint. `name` may be a game, or an id with a missing or wrong group."""
    ids = {alias: id for id in known_ids for alias in (id, id.partition("/")[2])}
    ids |= {game: game for game in GAMES if GAMES[game].default_level_id}
    short_name = name.partition("/")[2]
    if nearest := (short_name if short_name in ids else find_nearest_name(name, ids)):
        return f"Did you mean {ids[nearest]}?"
    return "`playground levels` lists them."


def _import_env_module(module: str) -> None:
    try:
        import_module(module)
    except (ImportError, TypeError) as error:
        raise InputError(f"{module} cannot be imported ({error}). Install it first.") from None


def _load_env_object(env: object, changes: Mapping[str, object]) -> Level:
    if not (hasattr(env, "reset") and hasattr(env, "step")):
        raise InputError(
            f'{quote_value(env)} is not a level. Give a name such as "lake", a path, or a Gymnasium'
            " environment."
        )
    # `envs` is a higher layer, so its classes cannot be imported here.
    is_adapter = type(env).__module__.startswith("playground.envs.") and isinstance(env, gym.Env)
    if is_adapter and hasattr(env, "level"):
        return load(env.level, **changes)
    name = env.__name__ if isinstance(env, type) else type(getattr(env, "unwrapped", env)).__name__
    with prefix_errors(name):
        return replace(imported.import_object(env, name, changes), changes=changes)


def _open_level(name: str, changes: Mapping[str, object]) -> Level:
    if name.startswith("gym:"):
        # Only a name that the user typed may import a module; the level itself holds the bare id.
        module, _, id = name.removeprefix("gym:").rpartition(":")
        with prefix_errors(name):
            if module:
                _import_env_module(module)
            arguments = {key: changes[key] for key in changes if key not in PLAIN_MAP_OPTIONS}
            return replace(imported.import_id(id, name, arguments), changes=arguments)
    if is_pack_path(parse_path(name)) or catalogue.find_group(name):
        raise InputError(
            f"{name}: this is a pack. Give one level; `playground check {name}` lists them."
        )
    if (member := split_archive_path(parse_path(name))) is not None:
        return load_pack_level(open_pack_files(member[0]), member[1], to_printable(name), changes)
    path = find_level_path(name)
    is_built_in = path.is_relative_to(catalogue.BUILT_IN_DIRECTORY) and path != Path(name)
    id = _resolve_id(name) if is_built_in else to_printable(name)
    return _parse_level(read_text(path), path, id, changes)


def _parse_level(text: str, path: Path, id: str, changes: Mapping[str, object]) -> Level:
    for kind, fix_hint in _HINT_BY_KIND.items():
        if re.match(rf'(?:{{\s*"kind": ?"|# )rl-playground {kind}[",;]', text):
            raise InputError(f"{path}: this is a saved {kind}, not a level. {fix_hint}")
    if is_toml(path, text):
        document = parse_toml(text, str(path))
        with locate_errors(str(path), text):
            return replace(build_level(document, id), path=path, text=text)

    options = {key: to_storable_value(changes[key]) for key in changes if key in PLAIN_MAP_OPTIONS}
    with prefix_errors(path):
        document, notes = read_plain_map(text, **options)
        return replace(build_level(document, id), notes=tuple(notes), path=path, changes=options)
