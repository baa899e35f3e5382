"""Ready-made tiles for the editor's palette. A level defines only those that its map uses."""

from collections.abc import Container, Iterator, Mapping
from itertools import chain, count
from string import ascii_letters, digits

from msgspec.structs import replace

from playground.games.grid.mechanism_art import ENEMY_SPRITES
from playground.games.grid.tiles import Tile
from playground.games.keys import Document, read_keys
from playground.render.directions import ARROWS_BY_NAME

_DIRECTIONS = "right", "down", "left", "up"


def _list_presets(game: str) -> list[tuple[str, Document]]:
    """Return each preset's preferred character and its keys, the most used first."""
    chaser, wanderer, patrol = (ENEMY_SPRITES[game][kind] for kind in ("chase", "random", "patrol"))

    def list_directed(
        characters: str, name: str, key: str, **keys: str
    ) -> list[tuple[str, Document]]:
        return [
            (character, {"name": f"{name} {ARROWS_BY_NAME[direction]}", **keys, key: direction})
            for character, direction in zip(characters, _DIRECTIONS, strict=True)
        ]

    return [
        ("c", {"name": chaser, "enemy": "chase", "randomness": 0.25}),
        ("r", {"name": wanderer, "enemy": "random"}),
        ("$", {"name": "box", "box": True}),
        ("o", {"name": "target", "target": True}),
        ("a", {"name": "gate", "gate": "closed"}),
        ("b", {"name": "open gate", "gate": "open"}),
        ("t", {"name": "switch", "toggles": "ab"}),
        ("~", {"name": "sliding ice", "slide": True}),
        *list_directed("pqPQ", patrol, "heading", enemy="patrol"),
        *list_directed(">v<^", "conveyor", "slide"),
        *list_directed(")u(n", "one way", "one_way"),
        ("%", {"name": "box on target", "box": True, "target": True}),
    ]


def assign_presets(game: str, tiles: Mapping[str, Tile], used: set[str]) -> dict[str, Document]:
    """Return the presets by character: that of an equal tile in `tiles`, or else an unused one."""
    presets: dict[str, Document] = {}
    assigned: dict[str, str] = {}  # from the preferred character
    characters_by_tile = {tile: character for character, tile in tiles.items()}
    taken, preferred = used | tiles.keys(), {character for character, _ in _list_presets(game)}
    for character, keys in _list_presets(game):
        if "toggles" in keys:
            keys = {**keys, "toggles": "".join(assigned[gate] for gate in str(keys["toggles"]))}
        free = find_unused_character(taken | preferred) if character in taken else character
        assigned[character] = characters_by_tile.get(read_keys(Tile, keys), free)
        presets[assigned[character]] = keys
        taken.add(assigned[character])
    return presets


def find_unused_character(taken: Container[str]) -> str:
    """Neither case of it is taken, since a letter on a map falls back to its other case."""
    candidates: Iterator[str] = chain(digits[1:], ascii_letters, map(chr, count(0xC0)))
    return next(
        c for c in candidates if c.isalnum() and c not in taken and c.swapcase() not in taken
    )


def find_mirrored_tiles(tiles: Mapping[str, Tile], directions: list[str]) -> dict[str, str]:
    """Map each tile to the one with the same rules, but with the two `directions` exchanged."""
    opposites: dict[object, object] = dict(zip(directions, directions[::-1], strict=True))

    def get_rules(tile: Tile, is_mirrored: bool) -> Tile:
        heading = tile.heading if tile.enemy == "patrol" else None
        keys: dict[str, object] = {"slide": tile.slide, "one_way": tile.one_way, "heading": heading}
        keys = {key: opposites.get(v, v) if is_mirrored else v for key, v in keys.items()}
        return replace(tile, name="", glyph=None, color=None, **keys)

    characters = {get_rules(tile, False): character for character, tile in [*tiles.items()][::-1]}
    return {
        character: characters.get(get_rules(tile, True), character)
        for character, tile in tiles.items()
        if get_rules(tile, True) != get_rules(tile, False)
    }
