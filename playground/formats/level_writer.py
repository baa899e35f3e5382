"""Writes a level's keys as TOML, preserving the layout of the original file."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any, TypeIs

lazy import tomlkit
lazy from tomlkit.exceptions import TOMLKitError

from playground.formats.level_file import check_item_count
from playground.games.keys import FORMAT_VERSION, to_storable_value

_FIRST_KEYS = ("format", "game", "name", "about")
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(10), *range(11, 32), 127)}
_ESCAPES |= {ord("\\"): "\\\\", ord('"'): '\\"'}


def to_toml(document: Mapping[str, object], original_text: str = "") -> str:
    """Return `document` as TOML, with the comments, order and formatting of `original_text`."""
    updated = {"format": FORMAT_VERSION, **to_storable_value(document)}
    updated = {key: updated[key] for key in (*_FIRST_KEYS, *updated) if key in updated}
    if original_text:
        # The original may be a plain map, or be laid out in a way that tomlkit cannot edit.
        with suppress(ValueError, RecursionError, TOMLKitError):
            text = _rewrite_toml(original_text.replace("\r\n", "\n"), updated)
            if tomllib.loads(text) == updated:
                return text.replace("\n", "\r\n") if "\r\n" in original_text else text
    text = _rewrite_toml("", updated)
    check_item_count(text)  # a longer file could not be loaded
    return text


def format_inline_value(value: object) -> str:
    """Return `value` as one line of TOML. tomlkit would take minutes on a large graph."""
    if isinstance(value, dict):
        pairs = (f"{_format_key(key)} = {format_inline_value(value[key])}" for key in value)
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(format_inline_value, value))}]"
    if isinstance(value, int | float):
        return str(value).lower()
    return '"' + str(value).translate(_ESCAPES).replace("\n", "\\n") + '"'


def _format_key(key: str) -> str:
    return key if re.fullmatch("[A-Za-z0-9_-]+", key) else format_inline_value(key)


def _rewrite_toml(text: str, updated: dict[str, Any]) -> str:
    original = tomllib.loads(text)
    if original == updated:
        return text
    # tomlkit takes seconds to read a large map, so it is removed here and written again below.
    map_text = original.get("map")
    if isinstance(map_text, str) and len(map_text) > 10_000 and map_text in text:
        text, original["map"] = text.replace(map_text, "", 1), ""
    # tomlkit would put a new key between the first table and the comment above it.
    if game := re.search(r"^[ \t]*+game[ \t]*+=.*\n", text, re.MULTILINE):
        added_keys = (key for key in updated if key not in original)
        new_keys = [key for key in added_keys if not isinstance(updated[key], dict)]
        lines = [f"{key} = 0\n" for key in new_keys]
        lines.insert(int("format" in new_keys), game[0])
        text = text[: game.start()] + "".join(lines) + text[game.end() :]
        original |= dict.fromkeys(new_keys)
    # It would also put a new tile's table among dotted keys, where it captures the later ones.
    if "tiles" in original and re.search(r"^[ \t]*+tiles[ \t]*+\.", text, re.MULTILINE):
        for tile in [tile for tile in updated.get("tiles", ()) if tile not in original["tiles"]]:
            text = f"{text.rstrip()}\n\n[tiles.{format_inline_value(tile)}]\n"
            original["tiles"][tile] = {}
    toml_document = tomlkit.parse(text)
    _update_table(toml_document, original, updated)
    return toml_document.as_string().rstrip("\n") + "\n"


def _update_table(table: Any, original: dict[str, Any], updated: dict[str, Any]) -> None:
    is_inline = isinstance(table, tomlkit.items.InlineTable)
    for key in original.keys() - updated.keys():
        del table[key]
    for key, value in updated.items():
        old_value = original.get(key)
        if isinstance(value, dict) and isinstance(old_value, dict):
            _update_table(table[key], old_value, value)
        elif isinstance(value, dict) and not is_inline:
            has_only_tables = all(isinstance(item, dict) for item in value.values())
            section = tomlkit.table(is_super_table=bool(value) and has_only_tables)
            _update_table(section, {}, value)
            table[key] = section
        elif _is_string_list(old_value) and _is_string_list(value) and len(old_value) == len(value):
            for index in (index for index, row in enumerate(value) if row != old_value[index]):
                table[key][index] = value[index]  # preserves the comment beside a row
        elif old_value != value and _is_table_list(old_value) and _is_table_list(value):
            _update_table_list(table[key], old_value, value)
        elif old_value != value or isinstance(old_value, bool) != isinstance(value, bool):
            literal = format_inline_value(value) if is_inline else _format_block_value(key, value)
            table[key] = _create_literal(literal)


def _update_table_list(
    array: Any, original: list[dict[str, Any]], updated: list[dict[str, Any]]
) -> None:
    """Change only the tables that differ, so that the comments between the others stay."""
    old_texts, new_texts = (list(map(format_inline_value, side)) for side in (original, updated))
    opcodes = SequenceMatcher(None, old_texts, new_texts, autojunk=False).get_opcodes()
    is_inline = isinstance(array, tomlkit.items.Array)
    for tag, start, stop, new_start, new_stop in reversed(opcodes):
        tables = updated[new_start:new_stop]
        for index in reversed(range(start + len(tables), stop)):
            del array[index]
        for index, table in enumerate(tables if tag != "equal" else (), start):
            item = _create_literal(format_inline_value(table)) if is_inline else table
            if index >= stop:
                array.insert(index, item)
            elif is_inline:
                array[index] = item
            else:
                _update_table(array[index], original[index], table)


def _create_literal(text: str) -> tomlkit.items.Item:
    """Return an item that is written as `text`, verbatim."""
    return tomlkit.items.Integer(0, tomlkit.items.Trivia(), text)


def _is_table_list(value: object) -> TypeIs[list[dict[str, Any]]]:
    """A longer list is rewritten whole, since comparing two takes quadratic time."""
    return (
        isinstance(value, list)
        and 0 < len(value) <= 2000
        and all(isinstance(item, dict) for item in value)
    )


def _is_string_list(value: object) -> TypeIs[list[str]]:
    return isinstance(value, list) and all(isinstance(row, str) for row in value)


def _format_block_value(key: str, value: object) -> str:
    """Format a map, a multi-line string, or a list of strings or tables, on several lines."""
    if isinstance(value, str) and (key == "map" or "\n" in value):
        return f'"""\n{value.translate(_ESCAPES)}"""'
    if isinstance(value, list) and any(isinstance(item, str | dict) for item in value):
        return "[\n" + "".join(f"  {format_inline_value(item)},\n" for item in value) + "]"
    return format_inline_value(value)
