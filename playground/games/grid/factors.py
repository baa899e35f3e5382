"""What drives the number of a grid's states, estimated without enumerating them."""

import math
from collections import Counter
from typing import NamedTuple

from playground.games.grid.layout import Layout
from playground.games.grid.tiles import get_tile_name


class StateFactor(NamedTuple):
    name: str  # "agent", "2 boxes" or "cat"
    value_count: int  # an upper bound on the number of values that it takes


def list_state_factors(layout: Layout) -> list[StateFactor]:
    """The product of the counts is an upper bound on the reachable states on the map."""
    cell_count, tiles = layout.open_cell_count, layout.used_tiles
    factors = [StateFactor("agent", cell_count)]

    def add_factor(name: str, item_count: int, count: int) -> None:
        suffix = "es" if name.endswith(("s", "x", "ch", "sh")) else "s"
        label = name if item_count == 1 else f"{item_count:,} {name}{suffix}"
        factors.append(StateFactor(label, count))

    for character, mask in layout.eaten_masks.items():
        if count := mask.bit_count():
            add_factor(get_tile_name(character, tiles), count, 2**count)
    if count := len(layout.gate_characters):
        switch_count = sum(bool(tile.toggles) for tile in tiles.values())
        add_factor("gate", count, 2 ** min(count, switch_count))
    if count := len(layout.box_cells):
        add_factor("box", count, math.comb(cell_count, count))
    characters = Counter(map(layout.get_character, layout.enemy_cells.tolist()))
    for character, count in characters.items():
        tile, position_count = tiles[character], cell_count
        if tile.enemy == "patrol":  # it keeps to one row or column, with two headings
            length = layout.width if tile.heading in ("left", "right") else layout.height
            position_count = 2 * min(length, cell_count)
        add_factor(get_tile_name(character, tiles), count, position_count**count)
    return factors
