"""The editor's forms, whose fields come from the game's keys, and its menus."""

from collections.abc import Iterator, Mapping
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from playground import limits
from playground.controllers.editor.controller import EditorController
from playground.errors import LevelError
from playground.formats.level_writer import format_inline_value
from playground.games import keys
from playground.games.editing.draft import Draft
from playground.games.editing.editable_map import EditableMap
from playground.games.grid.generators.registry import GENERATORS, generate_document
from playground.games.level import Level
from playground.games.registry import GAMES
from playground.mdp.episode import generate_seed
from playground.text import align_columns, to_printable
from playground.tui.dialogs import Field, Form, Menu

MAX_FIELD_LENGTH = 2000  # characters; a longer value needs a text editor
SideLength = Annotated[
    int, Meta(ge=1, le=limits.MAP_SIDE, description=f"an integer from 1 to {limits.MAP_SIDE}")
]
_KEY_DESCRIPTIONS = frozendict(
    name="The displayed name",
    about="A sentence or two for the player",
    gamma="The discount factor",
    max_steps="The step limit",
)


def create_keys_form(draft: Draft, level: Level | None) -> Form[None]:
    """`level` is the draft as last built, which has the defaults of the empty fields."""
    version, editable_map = draft.current, draft.current.editable_map
    hidden_keys = ["format", "game", "transitions"]  # the map and a graph are edited on the screen
    hidden_keys += [editable_map.MAP_KEY, "tiles"] if editable_map else []
    descriptions = {**_KEY_DESCRIPTIONS, **(editable_map.KEY_DESCRIPTIONS if editable_map else {})}
    fields = [
        field
        for field in _iterate_fields(version.keys_type, version.document, descriptions)
        if field.key not in hidden_keys and len(field.value) <= MAX_FIELD_LENGTH
    ]
    form = Form("Settings", fields, lambda texts: draft.change_keys(_parse_changes(fields, texts)))
    if level is not None:
        defaults = level.look.get_tunable_parameters() | _get_defaults(version.keys_type)
        defaults.setdefault("max_steps", level.default_max_steps)
        _set_placeholders(form, {key: format_inline_value(defaults[key]) for key in defaults})
    return form


def create_tile_form(draft: Draft, character: str | None) -> Form[str]:
    """Edit the tile `character`, or a new one if None. The result is the tile's character."""
    editable_map = draft.current.editable_map
    assert editable_map is not None and editable_map.TILE_KEYS_TYPE is not None
    keys_type, tile_keys = editable_map.TILE_KEYS_TYPE, editable_map.get_tile_keys(character or "")
    fields = list(_iterate_fields(keys_type, tile_keys, editable_map.KEY_DESCRIPTIONS))

    def apply_texts(texts: dict[str, str]) -> str:
        tile = character or texts["character"].strip()
        if character is None and (len(tile) != 1 or not tile.isprintable()):
            raise LevelError("Give the tile one character, such as P.", ("character",))
        if character is None and editable_map.get_tile_keys(tile):
            raise LevelError(f"{tile} is a tile already. Choose another.", ("character",))
        changes = _parse_changes(fields, texts)
        values = keys.to_storable_value(changes)
        values = keys.normalize_keys(values, keys.read_keys(keys_type, values, ("tiles", tile)))
        if changes or character is None:
            preset = editable_map.get_preset_keys(tile)  # the level may not define it yet
            draft.change_keys({"tiles": {tile: preset | changes | values}})
        return tile

    hint = "One character, which represents the tile in the file."
    form = (
        Form("A new tile", [Field("character", "", hint), *fields], apply_texts)
        if character is None
        else Form(f"The tile {character}", fields, apply_texts)
    )
    defaults = {key: format_inline_value(value) for key, value in _get_defaults(keys_type).items()}
    unset_texts = {field.key: "none" for field in fields}
    _set_placeholders(form, unset_texts | defaults | dict(editable_map.TILE_PLACEHOLDERS))
    return form


def create_tile_menu(editable_map: EditableMap, brush_index: int) -> Menu:
    rows = [(brush.character, brush.name, brush.effect) for brush in editable_map.brushes]
    return Menu("Paint with which tile?", align_columns(rows), brush_index)


def create_size_form(editor: EditorController) -> Form[None]:
    height, width = editor.draft.current.shape
    hint = "The top left corner is fixed, and new cells are floor."
    fields = [Field("width", str(width), hint), Field("height", str(height), hint)]

    def apply_texts(texts: dict[str, str]) -> None:
        width, height = _parse_size(texts)
        editor.resize_map(height, width)

    return Form("The map's size", fields, apply_texts)


def create_generator_form(game: str) -> Form[dict[str, object]]:
    settings = GENERATORS[game].setting_types
    fields = [
        Field("width", "9", "Columns, walls included."),
        Field("height", "7", "Rows, walls included."),
        Field("seed", str(generate_seed()), "The same seed gives the same level."),
    ]
    for key, key_type in settings.items():
        hint = f"Give {keys.describe_key_type(key_type)}, or nothing."
        fields.append(Field(key, hint=hint, placeholder="default"))

    def apply_texts(texts: dict[str, str]) -> dict[str, object]:
        values = {key: texts[key] for key in settings if texts[key].strip()}
        width, height = _parse_size(texts)
        seed = keys.read_value(keys.Count, texts["seed"], ("seed",))
        return generate_document(game, width, height, seed, **values)

    return Form(f"{GAMES[game].title}: generated", fields, apply_texts)


def _set_placeholders[R](form: Form[R], texts: Mapping[str, str]) -> None:
    """Show in each empty field what leaving it empty means."""
    for key in texts.keys() & form.inputs.keys():
        form.inputs[key].placeholder = texts[key]


def _iterate_fields(
    keys_type: type[Struct], table: object, descriptions: Mapping[str, str], prefix: str = ""
) -> Iterator[Field]:
    defaults = _get_defaults(keys_type)
    for field in msgspec.structs.fields(keys_type):
        key = field.encode_name
        value = table.get(key) if isinstance(table, Mapping) else None
        if isinstance(field.type, type) and issubclass(field.type, Struct):
            yield from _iterate_fields(field.type, value, descriptions, f"{prefix}{key}.")
            continue
        expected = keys.describe_key_type(field.type).replace(" in quotes", "")
        hint = f"{descriptions[key]}: {expected}." if key in descriptions else f"Give {expected}."
        if key in defaults:
            hint += f" The default is {format_inline_value(defaults[key])}."
        text = value if value is None or isinstance(value, str) else format_inline_value(value)
        yield Field(prefix + key, (text or "").replace("\n", " "), hint)


def _get_defaults(keys_type: type[Struct]) -> dict[str, float | str]:
    return {
        field.encode_name: field.default
        for field in msgspec.structs.fields(keys_type)
        if isinstance(field.default, int | float | str) and field.default != ""
    }


def _parse_size(texts: Mapping[str, str]) -> list[int]:
    return [keys.read_value(SideLength, texts[key], (key,)) for key in ("width", "height")]


def _parse_changes(fields: list[Field], texts: Mapping[str, str]) -> dict[str, object]:
    """Return the edited fields as nested keys. An emptied field is None, which deletes its key."""
    changes: dict[str, object] = {}
    for field in fields:
        if texts[field.key] != to_printable(field.value):
            value = texts[field.key].strip() or None
            changes = keys.merge_documents(changes, keys.nest_value(field.key.split("."), value))
    return changes
