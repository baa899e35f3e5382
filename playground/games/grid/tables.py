"""A map's tiles and objects as flat arrays: all that the rules read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from playground.games.grid.layout import Layout
from playground.games.grid.state import split_words
from playground.games.grid.tiles import DIRECTIONS, Tile, resolve_character
from playground.mdp.arrays import Ints
from playground.mdp.jit import build_records, jitable
from playground.mdp.model import Ending

ACTIONS = (*DIRECTIONS, "down-left", "down-right", "up-right", "up-left", "stay")
MOVES = ((0, -1), (1, 0), (0, 1), (-1, 0), (1, -1), (1, 1), (-1, 1), (-1, -1), (0, 0))
LEFT, DOWN, RIGHT, UP = range(4)
STAY = 8
NONE = -1  # in place of a cell, a move or any other index
KEEP_DIRECTION = -2  # the `slide` of ice


@jitable
def split_diagonal(move: int) -> tuple[int, int]:
    down, right = MOVES[move]
    return DOWN if down > 0 else UP, RIGHT if right > 0 else LEFT


@jitable
def count_moves(mask: int) -> int:
    """Bit i of `mask` is the straight move i."""
    return (mask & 1) + (mask >> 1 & 1) + (mask >> 2 & 1) + (mask >> 3)


class TileRules(NamedTuple):
    can_block: bool  # if not, it is open to every move
    is_wall: bool
    starts_open: bool
    is_hazard: bool  # no box or enemy enters it
    is_target: bool
    acts_on_exit: bool
    leaves_on_exit: bool
    key_group: int  # the group of edible tiles that unlocks a door
    gate_bit: int  # in the switch mask
    toggled_gates: int  # as a switch mask
    one_way: int  # a move
    slide: int
    destination: int  # a cell
    entry_ending: int
    exit_ending: int
    slip: float
    entry_reward: float
    exit_reward: float


class EnemyRules(NamedTuple):
    heading_field: int  # NONE unless it patrols
    randomness: float
    catch_reward: float


class GridTables(NamedTuple):
    width: int
    cell_count: int
    cut_corners: bool
    step_reward: float
    bump_reward: float
    completion_reward: float
    target_count: int
    wind: Ints  # by column; empty if there is none
    cell_offsets: Ints  # by move

    tiles: Sequence[TileRules]
    floor_tile: int  # the last, which an eaten tile becomes
    enemies: Sequence[EnemyRules]
    enemy_count: int

    # A state's fields: see `StateFormat`.
    first_box_field: int
    first_enemy_field: int

    # By cell.
    tile_indices: Ints
    off_map_moves: Ints  # bit i is set if move i leaves the map
    eaten_bits: Ints  # the cell's bit in the eaten mask, or NONE

    # By group: the edible tiles of one character. Those that end the episode come first.
    group_masks: Ints  # [group * word_count + word]
    group_endings: Ints


def build_tables(layout: Layout) -> GridTables:
    keys, state_format, masks = layout.keys, layout.state_format, layout.eaten_masks
    final_groups = [key for key in reversed(masks) if masks[key] and layout.tiles[key].ends]
    groups = {key: index for index, key in enumerate(dict.fromkeys([*final_groups, *masks]))}
    words = [word for key in groups for word in split_words(masks[key], state_format.word_count)]
    # Unused tiles are not validated against the map, so they count as floor.
    floor = _build_tile_rules(layout, None, groups)
    tiles = [
        _build_tile_rules(layout, key, groups) if key in layout.used_tiles else floor
        for key in layout.tiles
    ]
    enemies = [
        EnemyRules(
            state_format.heading_fields.get(enemy, NONE),
            tile.randomness if tile.enemy == "chase" else 1.0,
            tile.catch_reward,
        )
        for enemy, tile in enumerate(map(layout.get_tile, layout.enemy_cells.tolist()))
    ]
    eaten_bits = np.full(layout.cell_count, NONE, np.int16)
    eaten_bits[layout.edible_cells] = np.arange(len(layout.edible_cells))
    return GridTables(
        width=layout.width,
        cell_count=layout.cell_count,
        cut_corners=keys.cut_corners,
        step_reward=float(keys.step_reward),
        bump_reward=float(keys.step_reward if keys.bump_reward is None else keys.bump_reward),
        completion_reward=float(keys.completion_reward),
        target_count=len(layout.target_cells),
        wind=np.array(keys.wind if any(keys.wind or ()) else (), np.int64),
        cell_offsets=np.array([down * layout.width + right for down, right in MOVES], np.int64),
        tiles=build_records(TileRules, [*tiles, floor]),
        floor_tile=len(tiles),
        enemies=build_records(EnemyRules, enemies),
        enemy_count=len(enemies),
        first_box_field=state_format.first_box_field,
        first_enemy_field=state_format.first_enemy_field,
        tile_indices=layout.tile_indices.ravel(),
        off_map_moves=_find_off_map_moves(layout.height, layout.width),
        eaten_bits=eaten_bits,
        group_masks=np.array(words, np.int64),
        group_endings=np.array([layout.tiles[key].ending for key in final_groups], np.int64),
    )


def _build_tile_rules(
    layout: Layout, character: str | None, groups: Mapping[str, int]
) -> TileRules:
    """A `character` of None is plain floor."""

    def resolve_key(key: str | bool) -> str:
        return resolve_character(str(key), layout.tiles) or ""

    def get_gate_bit(key: str | None) -> int:
        return 1 << layout.gate_characters.index(key) if key in layout.gate_characters else 0

    tile = Tile() if character is None else layout.tiles[character]
    reward = tile.reward if tile.has_reward else None
    return TileRules(
        can_block=tile.can_block,
        is_wall=tile.wall,
        starts_open=tile.gate == "open",
        is_hazard=bool(tile.send_to) or tile.ends == "loss",
        is_target=tile.target,
        acts_on_exit=tile.acts_on_exit,
        leaves_on_exit=tile.leaves_on_exit,
        key_group=groups[resolve_key(tile.needs)] if tile.needs else NONE,
        gate_bit=get_gate_bit(character),
        toggled_gates=sum({get_gate_bit(resolve_key(key)) for key in tile.toggles}),
        one_way=_to_move(tile.one_way),
        slide=_to_move(tile.slide),
        destination=int(layout.find_cells(str(tile.send_to))[0]) if tile.send_to else NONE,
        entry_ending=Ending.NONE if tile.once or tile.acts_on_exit else tile.ending,
        exit_ending=tile.ending if tile.acts_on_exit else Ending.NONE,
        slip=0.0 if tile.leaves_on_exit else layout.slip if tile.slip is None else tile.slip,
        entry_reward=layout.keys.step_reward if reward is None or tile.acts_on_exit else reward,
        exit_reward=reward or 0.0 if tile.acts_on_exit else 0.0,
    )


def _to_move(direction: str | bool) -> int:
    if isinstance(direction, str):
        return DIRECTIONS.index(direction)
    return KEEP_DIRECTION if direction else NONE


def _find_off_map_moves(height: int, width: int) -> Ints:
    masks = np.zeros((height, width), np.uint8)
    for move, (down, right) in enumerate(MOVES):
        if down:
            masks[0 if down < 0 else -1] |= 1 << move
        if right:
            masks[:, 0 if right < 0 else -1] |= 1 << move
    return masks.ravel()
