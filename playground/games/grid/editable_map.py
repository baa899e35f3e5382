"""The editor's map and brushes for a grid."""

import msgspec

from playground.games.analysis.level_check import LevelCheck
from playground.games.editing.editable_map import Brush, EditableMap, MirrorAxis, Rows
from playground.games.editing.regions import paste_patch
from playground.games.grid import tiles
from playground.games.grid.art import THEMES, build_tile_arts
from playground.games.grid.layout import GridKeys, split_map_rows
from playground.games.grid.presets import assign_presets, find_mirrored_tiles
from playground.games.grid.preview import GridPreview
from playground.games.grid.wiring import wire_tiles
from playground.games.keys import Document, merge_documents, read_keys
from playground.render.tilemap import Cell

_BLANK_MAPS = frozendict(
    lake=["SFFFFF", *["FFFFFF"] * 4, "FFFFFG"],
    maze=["#########", "#S......#", *["#.......#"] * 3, "#......C#", "#########"],
)


class EditableGrid(EditableMap):
    KEYS_TYPE, MAP_KEY, TILE_KEYS_TYPE, IS_RESIZABLE = GridKeys, "map", tiles.Tile, True
    HAS_WIRES = True
    DEFAULT_BRUSH_INDEX = 2  # holes on a lake, and walls in a maze
    KEY_DESCRIPTIONS = frozendict(
        slip="The probability that a move goes sideways",
        step_reward="The reward of an ordinary step",
        bump_reward="The reward of a step that goes nowhere",
        moves="With 8 there are diagonals, and with 9 the agent may stay",
        cut_corners="Whether a diagonal move may pass the corner of a wall",
        wind="How many cells each column pushes up",
        sight="How many cells the agent sees around itself",
        name="What it is called on the screen",
        color="Its tint",
        glyph="Its character on the board",
        wall="Whether it blocks the way",
        start="Whether episodes may start on it",
        reward="The reward for stepping on it",
        ends="How it ends the episode",
        send_to="Where it sends the agent",
        when="Whether it acts on entering, or on the step after",
        once="Whether it is eaten, and is floor afterwards",
        needs="The key that opens it",
        slide="Whether the agent slides on, or the direction of a conveyor",
        one_way="The only direction in which it can be entered",
        gate="Its position at the start, if it is a gate",
        toggles="The gate tiles that it flips",
        box="Whether a box starts on it",
        target="Whether a box belongs on it",
        enemy="How the enemy that starts on it moves",
        heading="A patrol's first direction",
        randomness="The probability that a chasing enemy moves at random",
        completion_reward="The reward for putting a box on every target",
        observation="What a policy receives",
    )
    TILE_PLACEHOLDERS = frozendict(
        glyph="its character",
        color="chosen from its rules",
        reward="the level's step_reward",
        slip="the level's slip",
    )

    def __init__(self, document: Document) -> None:
        self.keys = keys = read_keys(GridKeys, document)
        self.rows = tuple(split_map_rows(keys.map))
        self._defined_tiles = defined = tiles.read_tiles(keys.game, keys.tiles)
        references = {str(key) for tile in defined.values() for key in (tile.needs, tile.send_to)}
        self._presets = assign_presets(keys.game, defined, references.union(*self.rows))
        # The presets go last, so that the palette keeps its order when the level defines one.
        self.tiles = {key: tile for key, tile in defined.items() if key not in self._presets}
        self.tiles |= {key: read_keys(tiles.Tile, table) for key, table in self._presets.items()}
        self.arts = build_tile_arts(keys.game, self.tiles, keys.default_slip)
        for character in (key for key, tile in self.tiles.items() if tile.start):
            self.arts[character] = self.arts[character]._replace(sprite=THEMES[keys.game].actor)
        # Floor has two characters. Its brush has the one that the map uses, and never a space.
        first, second = ("F", ".") if keys.game == "lake" else (".", " ")
        uses_dots = keys.game == "lake" and "." in "".join(self.rows)
        self.eraser, alias = (second, first) if uses_dots else (first, second)
        self._floor_alias = alias if self.tiles[first] == self.tiles[second] else None
        self.brushes = [self._build_brush(key) for key in self.tiles if key != self._floor_alias]

    def _build_brush(self, character: str) -> Brush:
        effects = tiles.describe_effects(self.tiles[character], self.tiles)
        name = tiles.get_tile_name(character, self.tiles)
        return Brush(character, name, self.arts[character], effects)

    @classmethod
    def create_blank_document(cls, game: str) -> dict[str, object]:
        return {"game": game, "map": "".join(f"{row}\n" for row in _BLANK_MAPS[game])}

    def build_key_changes(self, rows: Rows) -> dict[str, object]:
        text, width = "\n".join(rows) + "\n", len(rows[0])
        has_blank_side = any(all(row[side] == " " for row in rows) for side in (0, -1))
        if has_blank_side or any(map(str.isspace, rows)):  # such spaces would parse as a margin
            text = text.replace(" ", ".")
        map_value = text.splitlines() if isinstance(self.keys.map, list) else text
        changes: dict[str, object] = {"map": map_value}
        if self.keys.wind is not None and width != len(self.rows[0]):
            changes["wind"] = (self.keys.wind + [0] * width)[:width]
        if new_tiles := self._list_new_presets(text):
            changes["tiles"] = self.keys.tiles | new_tiles
        return changes

    def _list_new_presets(self, text: str) -> dict[str, Document]:
        """Return those that are in `text`, or that a switch in it names, and are not defined."""
        characters = [key for key in self._presets if key in text]
        characters += [gate for key in characters for gate in self.tiles[key].toggles]
        return {key: self._presets[key] for key in characters if key not in self._defined_tiles}

    def get_preset_keys(self, character: str) -> dict[str, object]:
        return dict(self._presets.get(character, {}))

    def get_mirrored_tiles(self, axis: MirrorAxis) -> dict[str, str]:
        return find_mirrored_tiles(self.tiles, axis.split("-"))

    def build_wiring(self, rows: Rows, ends: tuple[Cell, Cell]) -> tuple[dict[str, object], str]:
        def get_character(cell: Cell) -> str:
            return tiles.resolve_character(rows[cell[0]][cell[1]], self.tiles) or self.eraser

        switch, gate = sorted(ends, key=lambda cell: bool(self.tiles[get_character(cell)].gate))
        characters = get_character(switch), get_character(gate)
        wiring = wire_tiles(*characters, self.tiles, self._presets, self.eraser)
        rows = paste_patch(paste_patch(rows, (wiring.switch,), switch), (wiring.gate,), gate)
        changes = merge_documents(self.build_key_changes(rows), {"tiles": wiring.tile_changes})
        return changes, wiring.description

    def build_preview(self, rows: Rows, analysis: LevelCheck | None = None) -> GridPreview:
        return GridPreview(self.keys, self.arts, rows, analysis)

    def get_tile_keys(self, character: str) -> dict[str, object]:
        return msgspec.to_builtins(self.tiles.get(character, {}))

    def find_brush_index(self, character: str) -> int:
        is_alias = tiles.resolve_character(character, self.tiles) == self._floor_alias
        return super().find_brush_index(self.eraser if is_alias else character)
