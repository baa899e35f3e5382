"""The art of boxes, targets, enemies, gates, switches, sliding tiles and one-way tiles."""

from collections.abc import Mapping
from itertools import cycle

from playground.games.grid.tiles import Tile, parse_colour, resolve_character
from playground.render.colours import AGENT, BAD, GOOD, GREY, STOCHASTIC, Colour
from playground.render.decals import Decal
from playground.render.directions import ARROWS_BY_NAME
from playground.render.grounds import TileArt
from playground.render.sprites import load_drawings
from playground.text import to_single_line

ENEMY_SPRITES = frozendict(
    maze=frozendict(patrol="robot", random="ghost", chase="cat"),
    lake=frozendict(patrol="penguin", random="walrus", chase="wolf"),
)
WOOD, FILLED_WOOD, GLAZE, BELT_MARKING = 0xC98B45, 0x45B872, 0x4FB4E8, 0xFFCB2E
CURRENT = 0x1F9AA8
CIRCUIT_COLOURS = (0xE8609F, 0x2FBFB0, 0xF08C2E, 0x9B7CF0, 0x8FBF3A, 0xE5534B)
_DEFAULT_TINTS = frozendict(cat=0xF08C2E, ghost=0xC9A7FF, robot=0x9AA1B2)
_ENEMY_GLYPHS = frozendict(patrol="%", random="?", chase="&")
_CONVEYOR_GLYPHS = frozendict(left="◀", down="▼", right="▶", up="▲")
_ONE_WAY_GLYPHS = frozendict(left="⇐", down="⇓", right="⇒", up="⇑")


def assign_circuit_colours(tiles: Mapping[str, Tile]) -> dict[str, Colour]:
    """Return the colour of each gate and switch, by character. Connected tiles share one."""
    colours: dict[str, Colour] = {}
    palette = cycle(CIRCUIT_COLOURS)
    for character, tile in tiles.items():
        if tile.toggles:
            gates = [resolve_character(gate, tiles) or gate for gate in tile.toggles]
            colour = parse_colour(tile.color) if tile.color else colours.get(gates[0])
            colour = next(palette) if colour is None else colour
            colours = dict.fromkeys([character, *gates], colour) | colours
    for character, tile in tiles.items():
        if tile.gate and (tile.color or character not in colours):
            colours[character] = parse_colour(tile.color) if tile.color else next(palette)
    return colours


def add_mechanisms(art: TileArt, character: str, tile: Tile, circuit_colour: Colour) -> TileArt:
    """Draw the fixed mechanisms of `tile` on `art`. In characters, the last one is shown.

    A gate is labelled with its character, and a switch with those of its gates, so the wiring
    does not depend on colour.
    """
    is_ice = art.ground == "ice"

    def add_decal(decal: Decal, foreground: Colour, *texts: str) -> TileArt:
        layered = art._replace(decals=(*art.decals, decal))
        if art.sprite is not None and tile.glyph is None:  # a goal, say, keeps its own character
            return layered
        glyph = tile.glyph or texts[-1]
        symbols = () if tile.glyph else texts[:-1]
        return layered._replace(glyph=glyph, symbols=symbols, foreground=foreground)

    if tile.slide is True:
        art = add_decal(Decal("glaze", GLAZE), AGENT, "≡≡≡", "≡")
    elif tile.slide:
        glyph = _CONVEYOR_GLYPHS[tile.slide]
        shape, colour = ("current", CURRENT) if is_ice else ("conveyor", BELT_MARKING)
        decal = Decal(shape, colour, tile.slide)
        art = add_decal(decal, STOCHASTIC, glyph * 3, glyph * 2, glyph)
    if isinstance(tile.one_way, str):
        glyph, colour = _ONE_WAY_GLYPHS[tile.one_way], 0x2B5FA8 if is_ice else 0xAEB6C8
        art = add_decal(
            Decal("arrow", colour, tile.one_way), GREY, f"|{glyph}|", f"|{glyph}", glyph
        )
    if tile.target:
        art = add_decal(Decal("target", 0x1E8A4E if is_ice else FILLED_WOOD), GOOD, "·○·", "○")
    if gates := to_single_line(tile.toggles):
        art = add_decal(Decal("switch", circuit_colour), circuit_colour, f"/{gates}", "/")
        art = art._replace(label=f"{gates}{art.label}", corner_text=f"/{gates}")
    if tile.gate:
        letter = to_single_line(character)
        shape, bar = ("open-gate", ":") if tile.gate == "open" else ("closed-gate", "╋")
        texts = f"{bar * 2}{letter}{bar * 2}", f"{bar}{letter}{bar}", f"{bar}{letter}", bar
        art = add_decal(Decal(shape, circuit_colour), circuit_colour, *texts)
        art = art._replace(label=letter, corner_text=f"{bar}{letter}")
    return art


def build_box_art(tile: Tile, is_on_target: bool) -> TileArt:
    if is_on_target:
        decal = Decal("filled-box", FILLED_WOOD)
        return TileArt("flat", 0, glyph="◆", foreground=GOOD, decals=(decal,), symbols=("[◆]",))
    decal = Decal("box", parse_colour(tile.color) if tile.color and not tile.target else WOOD)
    return TileArt("flat", 0, glyph="$", foreground=STOCHASTIC, decals=(decal,), symbols=("[$]",))


def build_enemy_art(game: str, tile: Tile, heading: str | None) -> TileArt:
    """An enemy that is named after a sprite gets that sprite. Only a patrol has a `heading`."""
    name = get_enemy_name(game, tile)
    sprite = name.lower() if name.lower() in load_drawings() else None
    glyph = tile.glyph or _ENEMY_GLYPHS[str(tile.enemy)]
    arrow = ARROWS_BY_NAME[heading] if heading else ""
    symbols = f"{{{name}{arrow}}}", f"{{{glyph}{arrow}}}", f"{glyph}{arrow}"
    sprite = sprite or ENEMY_SPRITES[game][str(tile.enemy)]
    tint = parse_colour(tile.color) if tile.color else _DEFAULT_TINTS.get(sprite, GREY)
    return TileArt("flat", 0, sprite, tint, glyph, name, foreground=BAD, symbols=symbols)


def get_enemy_name(game: str, tile: Tile) -> str:
    """A patrol turns, so an arrow at the end of its name is dropped."""
    return to_single_line(tile.name).rstrip(" ←↓→↑") or ENEMY_SPRITES[game][str(tile.enemy)]


def compose_piece_art(ground: TileArt, piece: TileArt) -> TileArt:
    """Return one art for a cell with a piece on it, as the editor draws a map."""
    decals = ground.decals + piece.decals
    return piece._replace(ground=ground.ground, colour=ground.colour, decals=decals)
