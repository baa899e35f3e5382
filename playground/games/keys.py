"""The keys of a level, and their validation."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, SupportsFloat, TypeForm, get_args, overload

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import FieldInfo

from playground import limits
from playground.errors import LevelError, suggest_name
from playground.text import quote_value

FORMAT_VERSION = 1

type Document = Mapping[str, object]
"""A table of keys before validation, as parsed from TOML."""

type KeyPath = tuple[str, ...]

# A description completes the sentence "it must be ...". These are not `type` statements, because
# `describe_key_type` reads their arguments.
Text = Annotated[str, Meta(description="text in quotes")]
Flag = Annotated[bool, Meta(description="true or false")]
Count = Annotated[int, Meta(ge=0, description="a whole number from 0 up")]
Probability = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")]
Reward = Annotated[
    float, Meta(ge=-limits.REWARD, le=limits.REWARD, description="a number from -1e12 to 1e12")
]
RewardStd = Annotated[float, Meta(ge=0, le=limits.REWARD, description="a number from 0 to 1e12")]
Steps = Annotated[
    int, Meta(ge=1, le=limits.MAX_STEPS, description="a whole number from 1 to 1,000,000,000")
]
KeyTable = Annotated[dict[str, object], Meta(description="a table of keys")]


class LevelKeys(Struct, kw_only=True, frozen=True, omit_defaults=True):
    """The keys that every game has."""

    format: Annotated[int, Meta(ge=1, description=str(FORMAT_VERSION))] = FORMAT_VERSION
    game: Text
    name: Text = ""
    about: Text = ""
    gamma: Probability = 0.99
    max_steps: Steps | None = None


def read_keys[K: Struct](keys_type: type[K], table: object, key_path: KeyPath = ()) -> K:
    """Validate `table` against the fields of `keys_type`. `key_path` locates it in errors."""
    if not isinstance(table, Mapping):
        raise _build_type_error(keys_type, table, key_path)
    fields, values = _get_fields(keys_type), {}
    for key, value in table.items():
        path = (*key_path, key)
        if key not in fields:
            fix_hint = suggest_name(str(key), fields)
            raise LevelError(f"there is no key {format_key_path(path)}. {fix_hint}", path)
        values[fields[key].name] = read_value(fields[key].type, value, path)
    for key, field in fields.items():
        if field.required and field.name not in values:
            name, expected = format_key_path((*key_path, key)), describe_key_type(field.type)
            raise LevelError(f"{name} is missing. Add it, as {expected}.", key_path)
    return keys_type(**values)


@overload
def read_value[T](key_type: TypeForm[T], value: object, key_path: KeyPath) -> T: ...
@overload  # for a type that is built at run time
def read_value(key_type: object, value: object, key_path: KeyPath) -> Any: ...
def read_value(key_type: object, value: object, key_path: KeyPath) -> object:
    """Convert `value` to `key_type`, or raise a `LevelError` that names `key_path`."""
    if isinstance(key_type, type) and issubclass(key_type, Struct):
        return read_keys(key_type, value, key_path)
    for candidate in _iterate_coercions(value):
        with suppress(msgspec.ValidationError):
            return msgspec.convert(candidate, key_type)
    raise _build_type_error(key_type, value, key_path)


def describe_key_type(key_type: object) -> str:
    """Describe the valid values of `key_type`, such as "a number from 0 to 1"."""
    parts = get_args(key_type)
    descriptions = [p.description for p in parts if isinstance(p, Meta) and p.description]
    return descriptions[-1] if descriptions else describe_key_type(parts[0]) if parts else "a table"


def format_key_path(key_path: KeyPath) -> str:
    """Format `key_path` as a dotted TOML key: tiles."!".reward."""
    parts = (str(part)[:60] for part in key_path)
    return ".".join(part if part.replace("_", "").isalnum() else f'"{part}"' for part in parts)


def merge_documents(document: Document, changes: Document) -> dict[str, object]:
    """Return `document` with `changes` applied. Nested tables are merged recursively."""
    merged = dict(document)
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(table := merged.get(key), Mapping):
            value = merge_documents(table, value)
        merged[key] = value
    return merged


def get_rule_keys(document: Document) -> dict[str, object]:
    """Return the keys of `document` that affect how the level plays."""
    ignored_keys = {"format", "name", "about", "scenery"}
    if document.get("moves", 4) == 4:  # there are no diagonal moves
        ignored_keys.add("cut_corners")
    return {key: document[key] for key in document if key not in ignored_keys}


def nest_value(key_path: Sequence[str], value: object) -> dict[str, object]:
    """Turn ("tiles", "hole", "reward") and -5 into {"tiles": {"hole": {"reward": -5}}}."""
    return {key_path[0]: nest_value(key_path[1:], value) if len(key_path) > 1 else value}


@overload
def to_storable_value(value: Document) -> dict[str, object]: ...
@overload
def to_storable_value(value: object) -> object: ...
def to_storable_value(value: object) -> object:
    """Convert `value` to the types that TOML holds. Keys whose value is None are dropped."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): to_storable_value(value[key]) for key in value if value[key] is not None}
    if isinstance(value, list | tuple | range):
        return [to_storable_value(item) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value) if hasattr(value, "denominator") and not isinstance(value, int) else value


def normalize_keys(table: Document, keys: Struct) -> dict[str, object]:
    """Replace text in `table`, as from --set, with its parsed value in `keys`. Fractions stay."""
    normalized = dict(table)
    for key, value in table.items():
        parsed = getattr(keys, _get_fields(type(keys))[key].name)
        if isinstance(parsed, Struct) and isinstance(value, Mapping):
            normalized[key] = normalize_keys(value, parsed)
        elif isinstance(value, str) and not (isinstance(parsed, float) and "/" in value):
            is_integer = isinstance(parsed, float) and parsed.is_integer()
            normalized[key] = int(parsed) if is_integer else msgspec.to_builtins(parsed)
    return normalized


def _build_type_error(key_type: object, value: object, key_path: KeyPath) -> LevelError:
    subject = f"{format_key_path(key_path)} is {quote_value(value)}"
    return LevelError(f"{subject}, but must be {describe_key_type(key_type)}.", key_path)


@cache
def _get_fields(keys_type: type[Struct]) -> dict[str, FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(keys_type)}


def _iterate_coercions(value: object) -> Iterator[object]:
    """Yield the interpretations of `value`, most literal first. Command-line values are text."""
    yield value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str) and len(value) < 100_000:
        text = value.strip()
        yield from (text.lower(), text.upper())
        numerator, slash, denominator = text.partition("/")
        try:
            yield from _iterate_coercions(float(numerator) / float(denominator if slash else 1))
        except ValueError, ZeroDivisionError:
            for literal in (text, text.lower(), f"[{', '.join(text.replace(',', ' ').split())}]"):
                with suppress(tomllib.TOMLDecodeError, RecursionError, ValueError):
                    yield tomllib.loads(f"value = {literal}")["value"]
    elif isinstance(value, list) and all(isinstance(row, list) for row in value):
        with suppress(TypeError):  # a map as lists of characters
            yield ["".join(row) for row in value]
    elif isinstance(value, float) and value.is_integer():
        yield int(value)
    elif hasattr(value, "denominator") and not isinstance(value, int):
        yield float(value) if isinstance(value, SupportsFloat) else value
