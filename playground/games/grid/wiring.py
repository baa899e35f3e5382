"""Wires a switch to a gate. A wire joins two kinds of tile, so a cell may need a new kind."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from playground.errors import InputError
from playground.games.grid.presets import find_unused_character
from playground.games.grid.tiles import Tile, get_tile_name
from playground.games.keys import Document


class Wiring(NamedTuple):
    switch: str  # the characters that the two cells then have
    gate: str
    tile_changes: dict[str, Document]
    description: str


def wire_tiles(
    switch: str, gate: str, tiles: Mapping[str, Tile], presets: Collection[str], floor: str
) -> Wiring:
    """Connect the tiles `switch` and `gate`, or disconnect them if that was done before.

    Floor becomes a switch. A ready-made switch or gate leaves the circuit that they all share.
    """
    if not tiles[gate].gate or tiles[switch].gate:
        raise InputError("A wire joins one gate and one switch. Put one end on a gate.")
    toggles = tiles[switch].toggles
    if not toggles and tiles[switch] != tiles[floor]:
        name = get_tile_name(switch, tiles)
        raise InputError(f"The {name} cannot be a switch. Put that end on a switch or on floor.")
    changes: dict[str, Document] = {}
    if gate in presets:
        position, gate = tiles[gate].gate, find_unused_character(tiles)
        changes[gate] = {"name": f"gate {gate}", "gate": position}
    if switch in presets or not toggles:
        switch = find_unused_character({*tiles, gate})
        changes[switch] = {"name": f"switch {switch}", "toggles": gate}
    elif gate not in toggles:
        changes[switch] = {"toggles": toggles + gate}
    else:
        changes[switch] = {"toggles": toggles.replace(gate, "") or None}
        switch = switch if toggles != gate else floor
        return Wiring(switch, gate, changes, "The switch no longer toggles that gate.")
    return Wiring(switch, gate, changes, "The switch now toggles that gate.")
