"""Derives a tile's art from its rules, so that custom tiles need no sprites."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from playground.games.grid.mechanism_art import (
    add_mechanisms,
    assign_circuit_colours,
    build_box_art,
    build_enemy_art,
    compose_piece_art,
)
from playground.games.grid.tiles import DEFAULT_TILES, Tile, parse_colour, resolve_character
from playground.render.colours import AGENT, BAD, GOOD, GREY, STOCHASTIC, WHITE, mix_colours
from playground.render.grounds import TileArt
from playground.render.sprites import load_drawings
from playground.text import format_signed, to_single_line


class Theme(NamedTuple):
    actor: str
    floor: TileArt
    wall: TileArt
    goal_sprite: str


# These shades keep their hue on terminals with only 256 colours.
THEMES = {
    "lake": Theme("skater", TileArt("ice", 0xA9D8F6), TileArt("rock", 0x6F7F9B), "treasure"),
    "maze": Theme("mouse", TileArt("flat", 0x28282F), TileArt("bricks", 0x8A5F58), "cheese"),
}
WATER = 0x1C4E9C
KEY_COLOUR = 0x6FDC8C  # not gold, which at a few pixels is hard to distinguish from cheese
PORTAL_COLOUR = 0xA970F0


def build_tile_arts(game: str, tiles: Mapping[str, Tile], level_slip: float) -> dict[str, TileArt]:
    """Return each tile's art, by character, with the box or enemy that starts on it."""
    arts = build_ground_arts(game, tiles, level_slip)
    for character, tile in tiles.items():
        if tile.box:
            arts[character] = compose_piece_art(arts[character], build_box_art(tile, tile.target))
        elif tile.enemy:
            heading = tile.heading if tile.enemy == "patrol" else None
            arts[character] = compose_piece_art(
                arts[character], build_enemy_art(game, tile, heading)
            )
    return arts


def build_ground_arts(
    game: str, tiles: Mapping[str, Tile], level_slip: float
) -> dict[str, TileArt]:
    """Return each tile's art, by character, without the pieces that move."""
    keys = {resolve_character(str(tile.needs), tiles) for tile in tiles.values() if tile.needs}
    colours, arts = assign_circuit_colours(tiles), {}
    for character, tile in tiles.items():
        if tile.box or tile.enemy:  # these keys describe the piece, and not its cell
            reward = tile.reward if tile.has_reward else None
            tile = replace(tile, name="", glyph=None, color=None, reward=reward)
        if character in colours:
            tile = replace(tile, color=None)
        art = _build_art(game, character, tile, character in keys, level_slip)
        arts[character] = add_mechanisms(art, character, tile, colours.get(character, GREY))
    return arts


def _build_art(game: str, character: str, tile: Tile, is_key: bool, level_slip: float) -> TileArt:
    art = _select_base_art(THEMES[game], tile, is_key, level_slip)
    reward = tile.reward or 0
    default_keys = DEFAULT_TILES[game].get(character, {})
    if tile.name.lower() in load_drawings() and not art.is_solid:
        art = art._replace(sprite=tile.name.lower())
    if tile.color is not None:
        colour = parse_colour(tile.color)
        art = art._replace(tint=colour, foreground=colour)
        if art.is_solid:
            art = art._replace(colour=colour)
        elif art.ground in ("ice", "flat") and art.sprite not in ("key", "portal", "flag"):
            art = art._replace(colour=int(mix_colours(art.colour, colour, 0.7)))
    label = format_signed(reward) if reward not in (0, default_keys.get("reward")) else ""
    if tile.glyph is not None:
        art, label = art._replace(glyph=tile.glyph), label or tile.glyph
    elif art.glyph == "?" or (not (default_keys or tile.box or tile.enemy) and art.glyph == " "):
        art = art._replace(glyph=character)
    is_blank = art.glyph == " "
    return art._replace(name="" if is_blank else to_single_line(tile.name), label=label)


def build_wind_art(floor: TileArt, strength: int) -> TileArt:
    """The ground's shade shows `strength` too, because a small tile has no room for detail."""
    shade, weight = (AGENT, 0.2) if floor.ground == "ice" else (WHITE, 0.08)
    colour = int(mix_colours(floor.colour, shade, weight * (strength - 1)))
    return floor._replace(
        colour=colour,
        sprite="breeze" if strength == 1 else "gale",
        tint=int(mix_colours(colour, shade, 0.45)),
        glyph="^" if strength == 1 else str(strength),
        name="^" * strength,
        foreground=GREY,
    )


def build_floor_arts(floor: TileArt) -> list[TileArt]:
    """Return `floor` by wind strength, from 0 to 3."""
    return [floor, *(build_wind_art(floor, strength) for strength in (1, 2, 3))]


def _select_base_art(theme: Theme, tile: Tile, is_key: bool, level_slip: float) -> TileArt:
    """The glyph "?" is a placeholder for the tile's character."""
    floor, reward = theme.floor, tile.reward or 0
    is_ice, marked = floor.ground == "ice", floor._replace(glyph="?")
    if tile.wall:
        return theme.wall._replace(glyph="█", foreground=GREY)
    if tile.needs:
        return marked._replace(ground="door", tint=KEY_COLOUR, foreground=STOCHASTIC)
    if is_key:
        return marked._replace(sprite="key", tint=KEY_COLOUR, foreground=STOCHASTIC)
    if tile.ends == "win":
        return marked._replace(sprite=theme.goal_sprite, foreground=GOOD)
    if is_ice and (tile.ends == "loss" or (tile.send_to and reward < 0)):
        return floor._replace(ground="hole", tint=WATER, glyph="≈", foreground=AGENT)
    if tile.ends:
        sprite = "danger" if tile.ends == "loss" else "flag"
        return marked._replace(sprite=sprite, tint=GREY, foreground=BAD if reward < 0 else GREY)
    if tile.send_to and reward >= 0:
        return marked._replace(sprite="portal", tint=PORTAL_COLOUR, foreground=PORTAL_COLOUR)
    if tile.slip is not None and tile.slip > level_slip:
        ground = "ice" if is_ice else "puddle"
        colour = 0x7CC0EE if is_ice else floor.colour
        return marked._replace(ground=ground, colour=colour, tint=0x2F6DB5, foreground=AGENT)
    if tile.slip is not None and tile.slip < level_slip:
        return TileArt("flat", 0xF1F5FA if is_ice else 0x4A4436, glyph="?", foreground=GREY)
    if reward > 0:
        return marked._replace(sprite="coin" if is_ice else "crumb", foreground=GOOD)
    if reward < 0:
        colour = int(mix_colours(floor.colour, BAD, 0.3))
        return marked._replace(colour=colour, sprite="spark", foreground=BAD)
    if tile.once:
        return marked._replace(sprite="coin", foreground=STOCHASTIC)
    if tile.start:
        return marked._replace(colour=int(mix_colours(floor.colour, GOOD, 0.22)), foreground=GREY)
    return floor
