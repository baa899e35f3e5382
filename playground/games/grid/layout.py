"""A grid level's keys, and its map parsed into an array of tiles."""

import textwrap
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
lazy from numpy.typing import NDArray

from playground import limits
from playground.errors import LevelError
from playground.games.grid.state import Fields, GridState, StateCodec, StateFormat
from playground.games.grid.tiles import DIRECTIONS, Tile, read_tiles, resolve_character
from playground.games.keys import Flag, KeyTable, LevelKeys, Probability, Reward, format_key_path
from playground.mdp.arrays import Bools, Ints
from playground.text import format_count, quote_value

DEFAULT_SLIP = frozendict(lake=0.2, maze=0.0)
Wind = Annotated[
    list[Annotated[int, Meta(ge=0, le=limits.MAP_SIDE)]],
    Meta(description="a list of whole numbers from 0 up"),
]
Sight = Annotated[int, Meta(ge=0, le=16, description="a whole number from 0 to 16, or false")]
Observation = Annotated[Literal["index", "planes"], Meta(description='"index" or "planes"')]


class GridKeys(LevelKeys, kw_only=True, frozen=True):
    map: Annotated[str | list[str], Meta(description="rows of tiles in triple quotes, or a list")]
    slip: Probability | None = None
    step_reward: Reward = 0.0
    bump_reward: Reward | None = None
    moves: Annotated[Literal[4, 8, 9], Meta(description="4, 8 or 9")] = 4
    cut_corners: Flag = True
    wind: Wind | None = None
    sight: Sight | bool = False
    completion_reward: Reward = 1.0
    observation: Observation | None = None
    tiles: KeyTable = {}  # noqa: RUF012

    @property
    def default_slip(self) -> float:
        """The slip probability of tiles that set none."""
        return DEFAULT_SLIP[self.game] if self.slip is None else self.slip


class Layout:
    """The validated map. A cell's index is row * width + column."""

    def __init__(self, keys: GridKeys) -> None:
        self.keys, self.slip = keys, keys.default_slip
        self.tiles = read_tiles(keys.game, keys.tiles)
        self.characters = list(self.tiles)
        self.tile_indices = _parse_map(split_map_rows(keys.map), self.tiles)  # by [row, column]
        self.height, self.width = self.tile_indices.shape
        self.cell_count: int = self.tile_indices.size
        counts = np.bincount(self.tile_indices.ravel(), minlength=len(self.tiles)).tolist()
        self.tile_counts = dict(zip(self.characters, counts, strict=True))
        self.used_tiles = {key: tile for key, tile in self.tiles.items() if self.tile_counts[key]}
        self.edible_cells = self._find_tile_cells(lambda tile: tile.once and not tile.wall)
        self.box_cells = self._find_tile_cells(lambda tile: tile.box)
        self.target_cells = self._find_tile_cells(lambda tile: tile.target)
        self.enemy_cells = self._find_tile_cells(lambda tile: tile.enemy)
        self.gate_characters = sorted(key for key, tile in self.used_tiles.items() if tile.gate)
        self.is_dynamic = bool(len(self.box_cells) or len(self.enemy_cells) or self.gate_characters)
        exits = [tile for tile in self.used_tiles.values() if tile.acts_on_exit and tile.ends]
        exit_endings = sorted({tile.ending for tile in exits})
        self._check_keys()
        self.codec = StateCodec(self.cell_count, len(self.edible_cells), exit_endings)

    def map_tiles[D: np.generic](
        self, function: Callable[[Tile], object], dtype: type[D]
    ) -> NDArray[D]:
        """Return `function` of each cell's tile."""
        by_tile = np.array([function(tile) for tile in self.tiles.values()], dtype)
        return by_tile[self.tile_indices.ravel()]

    def build_cell_mask(self, predicate: Callable[[Tile], object]) -> Bools:
        return self.map_tiles(lambda tile: bool(predicate(tile)), np.bool_)

    def _find_tile_cells(self, predicate: Callable[[Tile], object]) -> Ints:
        if not any(map(predicate, self.used_tiles.values())):  # spares a pass over a large map
            return np.zeros(0, np.intp)
        return np.flatnonzero(self.build_cell_mask(predicate))

    def find_cells(self, character: str) -> Ints:
        resolved = resolve_character(character, self.tiles)
        return self._cells_by_character.get(resolved, np.zeros(0, np.intp))

    @cached_property
    def _cells_by_character(self) -> dict[str | None, Ints]:
        sorted_cells = np.argsort(self.tile_indices, axis=None, kind="stable")
        offsets = np.cumsum(list(self.tile_counts.values()))
        return dict(zip(self.characters, np.split(sorted_cells, offsets[:-1]), strict=True))

    def get_character(self, cell: int) -> str:
        return self.characters[int(self.tile_indices.flat[cell])]

    def get_tile(self, cell: int) -> Tile:
        return self.tiles[self.get_character(cell)]

    def get_eaten_bits(self, character: str) -> int:
        """Return the bits of `GridState.eaten_mask` that belong to the tiles of `character`."""
        return self.eaten_masks.get(resolve_character(character, self.tiles) or "", 0)

    @cached_property
    def eaten_masks(self) -> dict[str, int]:
        """`get_eaten_bits` of every edible tile, by character."""
        masks = {character: 0 for character, tile in self.tiles.items() if tile.once}
        for bit, cell in enumerate(self.edible_cells.tolist()):
            masks[self.get_character(cell)] |= 1 << bit
        return masks

    def find_eaten_cells(self, eaten_mask: int) -> Ints:
        count = len(self.edible_cells)
        packed = np.frombuffer(eaten_mask.to_bytes(count // 8 + 1, "little"), np.uint8)
        return self.edible_cells[np.unpackbits(packed, count=count, bitorder="little") > 0]

    def find_unlocked_cells(self, eaten_mask: int) -> Ints:
        doors = [
            self.find_cells(character)
            for character, tile in self.used_tiles.items()
            if tile.needs and eaten_mask & self.get_eaten_bits(str(tile.needs))
        ]
        return np.concatenate([np.zeros(0, np.intp), *doors])

    @cached_property
    def start_cells(self) -> Ints:
        return self._find_tile_cells(lambda tile: tile.start)

    @cached_property
    def state_format(self) -> StateFormat:
        is_patrol = [self.get_tile(cell).enemy == "patrol" for cell in self.enemy_cells.tolist()]
        counts = len(self.edible_cells), len(self.gate_characters), len(self.box_cells)
        return StateFormat(self.cell_count, *counts, is_patrol)

    @cached_property
    def start_fields(self) -> Fields:
        """The state at the first start. The other starts differ only in the agent's cell."""
        boxes, enemies = tuple(self.box_cells.tolist()), tuple(self.enemy_cells.tolist())
        headings = tuple(DIRECTIONS.index(self.get_tile(cell).heading) for cell in enemies)
        state = GridState(int(self.start_cells[0]), 0, 0, boxes, enemies, headings)
        return self.state_format.encode_state(state)

    @cached_property
    def has_dense_states(self) -> bool:
        """Whether `codec` numbers the states. Otherwise only the reachable ones are numbered."""
        state_count = self.codec.map_state_count
        outcome_count = state_count * self.keys.moves * (3 if self.can_slip else 1)
        fits_limits = state_count <= limits.STATES and outcome_count <= limits.OUTCOMES
        return fits_limits and not self.is_dynamic

    @property
    def can_slip(self) -> bool:
        return bool(self.slip) or any(tile.slip for tile in self.used_tiles.values())

    @property
    def open_cell_count(self) -> int:
        return sum(self.tile_counts[key] for key, tile in self.used_tiles.items() if not tile.wall)

    @property
    def default_max_steps(self) -> int:
        can_end = any(tile.ends or tile.target or tile.enemy for tile in self.used_tiles.values())
        return max(100, 4 * self.open_cell_count) if can_end else 100

    def _check_keys(self) -> None:
        if not any(tile.start for tile in self.used_tiles.values()):
            raise LevelError("the map has no start. Add a start tile (S).", ("map",))
        if self.keys.sight is True:
            message = "sight is true, but must be a number of cells, such as sight = 1."
            raise LevelError(message, ("sight",))
        wind = self.keys.wind
        if wind is not None and len(wind) != self.width:
            raise LevelError(
                f"wind has {format_count(len(wind), 'number')}, but the map has"
                f" {format_count(self.width, 'column')}. Give one number a column.",
                ("wind",),
            )
        self._check_objects()
        for character, tile in self.used_tiles.items():
            for key, value, find_problem in (
                ("send_to", tile.send_to, self._find_destination_problem),
                ("needs", tile.needs, self._find_key_problem),
                *(("toggles", gate, self._find_gate_problem) for gate in tile.toggles),
            ):
                if isinstance(value, str) and (problem := find_problem(value)):
                    key_path = ("tiles", character, key)
                    verb = "has" if key == "toggles" else "is"
                    subject = f"{format_key_path(key_path)} {verb} {quote_value(value)}"
                    raise LevelError(f"{subject}, which {problem}", key_path)

    def _check_objects(self) -> None:
        for count, limit, noun in (
            (len(self.edible_cells), limits.GRID_OBJECTS, "tiles that can be eaten"),
            (len(self.box_cells), limits.GRID_OBJECTS, "boxes"),
            (len(self.enemy_cells), limits.GRID_OBJECTS, "enemies"),
            (len(self.gate_characters), limits.GATE_KINDS, "kinds of gate"),
        ):
            limits.require_within(count, limit, noun, "Use fewer.")
        targets = [tile for tile in self.used_tiles.values() if tile.target]
        if targets and all(tile.box for tile in targets):
            message = "every target already holds a box. Move a box off its target."
            raise LevelError(message, ("map",))

    def _find_gate_problem(self, character: str) -> str | None:
        resolved = resolve_character(character, self.tiles)
        if resolved is None or not self.tiles[resolved].gate:
            return 'is not a gate. Name a tile that has gate = "closed" or "open".'
        return None

    def _find_destination_problem(self, character: str) -> str | None:
        cells = self.find_cells(character)
        if len(cells) != 1:
            return (
                f"is {len(cells):,} cells of the map. It must be exactly one: define a separate"
                " tile for that cell, such as [tiles.a]."
            )
        tile = self.get_tile(int(cells[0]))
        has_effect = tile.acts_on_entry or tile.slide or tile.toggles
        if tile.can_block or (has_effect and not tile.start):
            return "blocks or acts on entry. Send to floor, a start or an exit tile."
        return None

    def _find_key_problem(self, character: str) -> str | None:
        resolved = resolve_character(character, self.tiles)
        if resolved is None or not self.tiles[resolved].once:
            return "cannot be picked up. Name a tile that has once = true."
        return None


def split_map_rows(map_value: str | list[str]) -> list[str]:
    """Return the rows of the key `map`, without blank lines and their common indent."""
    text = map_value if isinstance(map_value, str) else "\n".join(map_value)
    rows = [row for row in textwrap.dedent("\n".join(text.splitlines())).split("\n") if row]
    # Trailing spaces are invisible, so they count only where they pad a row to the map's width.
    width = max((len(row.rstrip()) for row in rows), default=0)
    return [row[:width] for row in rows]


def _parse_map(rows: list[str], tiles: Mapping[str, Tile]) -> Ints:
    """Return each cell's index into `tiles`."""
    if not rows:
        raise LevelError("the map is empty. Draw at least a start, S.", ("map",))
    lengths = [len(row) for row in rows]
    width, fix_hint = max(lengths), "Use a smaller map."
    limits.require_within(max(width, len(rows)), limits.MAP_SIDE, "cells a side", fix_hint)
    if min(lengths) != width:
        expected = Counter(lengths).most_common(1)[0][0]
        row = next(row for row, length in enumerate(lengths) if length != expected)
        raise LevelError(
            f"row {row + 1} of the map has {format_count(lengths[row], 'cell')}, but row"
            f" {lengths.index(expected) + 1} has {expected}. Make the rows equally long.",
            ("map",),
            row,
        )
    code_points = np.array(rows).view(np.uint32).reshape(len(rows), width)
    used_codes = np.flatnonzero(np.bincount(code_points.ravel()))
    index_by_code = np.full(used_codes[-1] + 1, -1, np.int16)
    index_by_character = {character: index for index, character in enumerate(tiles)}
    for code in used_codes.tolist():
        index_by_code[code] = index_by_character.get(resolve_character(chr(code), tiles) or "", -1)
    tile_indices: Ints = index_by_code[code_points]
    if tile_indices.min() < 0:
        row, column = divmod(int(tile_indices.argmin()), width)
        unknown = rows[row][column]
        raise LevelError(
            f"{quote_value(unknown)} in row {row + 1}, column {column + 1} of the map is not a"
            f" tile. Use one of {' '.join(tiles).strip()[:60]}, or define it under"
            f" [{format_key_path(('tiles', unknown))}].",
            ("map",),
            row,
        )
    return tile_indices
