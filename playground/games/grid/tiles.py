"""The keys of a tile, and each grid game's default tiles."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta, Struct
from rich.color import Color, ColorParseError

from playground import limits
from playground.errors import LevelError, suggest_name
from playground.games import keys
from playground.mdp.model import Ending
from playground.text import format_percent, format_signed, quote_value, to_single_line

Character = Annotated[str, Meta(min_length=1, max_length=1, description="one character")]
DIRECTIONS = ("left", "down", "right", "up")  # by move index
DirectionName = Literal["left", "down", "right", "up"]
_DIRECTION_CHOICES = '"left", "down", "right" or "up"'
Direction = Annotated[DirectionName, Meta(description=_DIRECTION_CHOICES)]


class Tile(Struct, kw_only=True, frozen=True, omit_defaults=True):
    """A tile with no keys is floor."""

    name: keys.Text = ""
    glyph: Character | None = None
    color: Annotated[str, Meta(description='a colour such as "red" or "#ff8800"')] | None = None
    wall: keys.Flag = False
    start: keys.Flag = False
    reward: keys.Reward | None = None
    ends: Annotated[
        Literal["win", "loss", "draw"] | bool, Meta(description='"win", "loss", "draw" or false')
    ] = False
    send_to: Annotated[Character | bool, Meta(description="one cell's character, or false")] = False
    when: Annotated[Literal["enter", "exit"], Meta(description='"enter" or "exit"')] = "enter"
    slip: keys.Probability | None = None
    once: keys.Flag = False
    needs: Annotated[Character | bool, Meta(description="a tile's character, or false")] = False
    slide: Annotated[DirectionName | bool, Meta(description=f"true, {_DIRECTION_CHOICES}")] = False
    one_way: Annotated[DirectionName | bool, Meta(description=_DIRECTION_CHOICES)] = False
    gate: Annotated[Literal["closed", "open"] | bool, Meta(description='"closed" or "open"')] = (
        False
    )
    toggles: Annotated[str, Meta(description='the characters of gates, such as "ab"')] = ""
    box: keys.Flag = False
    target: keys.Flag = False
    enemy: Annotated[
        Literal["patrol", "random", "chase"] | bool,
        Meta(description='"patrol", "random" or "chase"'),
    ] = False
    heading: Direction = "right"
    randomness: keys.Probability = 0.0

    @property
    def catch_reward(self) -> float:
        """The reward of being caught by the enemy that starts on this tile."""
        return -1.0 if self.reward is None else self.reward

    @property
    def has_reward(self) -> bool:
        """Whether the cell itself has a reward. That of an enemy's tile belongs to the enemy."""
        return self.reward is not None and not self.enemy

    @property
    def ending(self) -> Ending:
        return Ending[self.ends.upper()] if isinstance(self.ends, str) else Ending.NONE

    @property
    def can_block(self) -> bool:
        """Whether some move cannot enter it, in some state."""
        return bool(self.wall or self.needs or self.gate or self.one_way)

    @property
    def acts_on_exit(self) -> bool:
        return self.when == "exit"

    @property
    def leaves_on_exit(self) -> bool:
        """Whether every action from it terminates the episode or teleports the agent."""
        return self.acts_on_exit and bool(self.ends or self.send_to)

    @property
    def acts_on_entry(self) -> bool:
        has_effect = self.has_reward or self.ends or self.send_to or self.once
        return bool(has_effect) and not self.acts_on_exit


_FLOOR = Tile()
_START = {"name": "start", "start": True}
_WALL = {"name": "wall", "wall": True}

DEFAULT_TILES: dict[str, dict[str, keys.Document]] = {
    "lake": {
        "S": _START,
        "F": {"name": "ice"},
        ".": {"name": "ice"},
        "H": {"name": "hole", "reward": -1, "ends": "loss"},
        "G": {"name": "goal", "reward": 1, "ends": "win"},
        "#": _WALL,
    },
    "maze": {
        "S": _START,
        ".": {"name": "floor"},
        " ": {"name": "floor"},
        "#": _WALL,
        "C": {"name": "cheese", "reward": 1, "ends": "win"},
        "!": {"name": "shock", "reward": -1},
        "*": {"name": "crumb", "reward": 0.1, "once": True},
        "K": {"name": "key", "once": True},
        "D": {"name": "door", "needs": "K"},
    },
}


def read_tiles(game: str, overrides: keys.Document) -> dict[str, Tile]:
    """Return the tiles by character: the defaults, overridden by name and then by character."""
    limits.require_within(len(overrides), limits.TILES, "kinds of tile", "Use fewer.")
    tables = dict(DEFAULT_TILES[game])
    parsed = {key: keys.read_keys(Tile, table, ("tiles", key)) for key, table in overrides.items()}
    names = [(character, str(table["name"])) for character, table in tables.items()]
    names += [(key, tile.name) for key, tile in parsed.items() if len(key) == 1]
    for key, table in sorted(overrides.items(), key=lambda item: len(item[0]) == 1):
        assert isinstance(table, Mapping)
        matches = [character for character, name in names if name.casefold() == key.casefold()]
        if len(key) != 1 and not matches:
            fix_hint = suggest_name(key, (name for _, name in names if name))
            raise LevelError(f"no tile is named {quote_value(key)}. {fix_hint}", ("tiles", key))
        for character in [key] if len(key) == 1 else matches:
            tables[character] = keys.merge_documents(tables.get(character, {}), table)
    tiles = {key: keys.read_keys(Tile, table, ("tiles", key)) for key, table in tables.items()}
    for character, tile in tiles.items():
        _check_tile(character, tile)
    return tiles


def resolve_character(character: str, tiles: Mapping[str, Tile]) -> str | None:
    """Return the key of `character` in `tiles`. A letter falls back to its other case."""
    return next((key for key in (character, character.swapcase()) if key in tiles), None)


def get_tile_name(character: str, tiles: Mapping[str, Tile]) -> str:
    tile = tiles.get(resolve_character(character, tiles) or "", Tile())
    return to_single_line(tile.name) or f"tile {to_single_line(character)}"


def describe_effects(tile: Tile, tiles: Mapping[str, Tile]) -> str:
    ends = f"ends the episode in a {tile.ends}"
    if tile.enemy:
        reward = format_signed(tile.catch_reward)
        return f"{_describe_enemy(tile)}; being caught loses, with reward {reward}"
    gate_names = [f"{get_tile_name(c, tiles)} ({to_single_line(c)})" for c in tile.toggles]
    parts = (
        tile.box and "can be pushed, one cell at a time",
        tile.target and "a box on every target wins",
        tile.slide is True and "you keep sliding the way you moved",
        isinstance(tile.slide, str) and f"carries you {tile.slide}",
        tile.one_way and f"can be entered only by moving {tile.one_way}",
        tile.gate and f"starts {tile.gate}, and blocks the way while closed",
        tile.toggles and f"opens or closes {' and '.join(gate_names)}",
        tile.acts_on_exit and "acts on the step after you reach it",
        tile.reward is not None and f"reward {format_signed(tile.reward)}",
        tile.once and "can be taken once",
        tile.ends and (f"the last one {ends}" if tile.once else ends),
        tile.send_to and f"sends you to the {get_tile_name(str(tile.send_to), tiles)}",
        tile.needs and f"opens once you have the {get_tile_name(str(tile.needs), tiles)}",
        tile.slip is not None and f"moves from it slip {format_percent(tile.slip)} of the time",
    )
    return ", ".join(part for part in parts if part)


def _describe_enemy(tile: Tile) -> str:
    if tile.enemy == "patrol":
        return f"patrols, heading {tile.heading} first, and turns back when blocked"
    if tile.enemy == "random":
        return "moves at random"
    if tile.randomness:
        return f"chases you, but moves at random {format_percent(tile.randomness)} of the time"
    return "chases you"


# The keys that a tile cannot have together with each of these.
_EFFECT_KEYS = ("ends", "send_to", "once", "when", "toggles")
_CONFLICTING_KEYS = frozendict(
    slide=("wall", "reward", *_EFFECT_KEYS),
    enemy=("wall", "start", "needs", "slide", "one_way", "gate", "box", *_EFFECT_KEYS),
    box=("wall", "start"),
    target=("wall",),
    gate=("wall",),
    one_way=("wall",),
    toggles=("wall",),
)


def _check_tile(character: str, tile: Tile) -> None:
    def build_error(key: str, problem: str) -> LevelError:
        key_path = ("tiles", character, key)
        return LevelError(f"{keys.format_key_path(key_path)} {problem}", key_path)

    if tile.ends is True:
        raise build_error("ends", 'is true, but must be "win", "loss" or "draw".')
    for key in ("send_to", "needs"):
        if getattr(tile, key) is True:
            raise build_error(key, "is true, but must be a character in quotes.")
    for key, choices in (
        ("one_way", _DIRECTION_CHOICES),
        ("gate", '"closed" or "open"'),
        ("enemy", '"patrol", "random" or "chase"'),
    ):
        if getattr(tile, key) is True:
            raise build_error(key, f"is true, but must be {choices}.")
    for key in filter(partial(getattr, tile), _CONFLICTING_KEYS):
        for other in _CONFLICTING_KEYS[key]:
            if getattr(tile, other) != getattr(_FLOOR, other):
                raise build_error(key, f"cannot go with {other}. Remove one of the two.")
    for key, kind in (("heading", "patrol"), ("randomness", "chase")):
        if getattr(tile, key) != getattr(_FLOOR, key) and tile.enemy != kind:
            raise build_error(key, f'is used only with enemy = "{kind}". Remove it, or set that.')
    if tile.once and tile.acts_on_exit:
        raise build_error("once", 'cannot go with when = "exit". Remove one of the two.')
    is_terminal = tile.ends and not (tile.acts_on_exit or tile.once)
    if tile.start and (tile.wall or tile.needs or is_terminal):
        raise build_error("start", "is true, but a start cannot be a wall, a door or an ending.")
    if tile.color is not None:
        try:
            parse_colour(tile.color)
        except ColorParseError:
            problem = f'is {quote_value(tile.color)}. Use a name such as "red", or "#ff8800".'
            raise build_error("color", problem) from None


# Common names that Rich lacks, and softer shades for those that it has.
NAMED_COLOURS = {
    "red": 0xE5534B, "orange": 0xF08C2E, "yellow": 0xF5CE42, "gold": 0xF0B429, "green": 0x46B563,
    "blue": 0x3B8EEA, "cyan": 0x3CC8D8, "teal": 0x22A39F, "purple": 0x9B6CE0, "magenta": 0xD65DB1,
    "pink": 0xF49AC2, "brown": 0x8B5E3C, "grey": 0x8691A3, "gray": 0x8691A3, "white": 0xF0F3F7,
}  # fmt: skip


def parse_colour(name: str) -> int:
    if name.lower() in NAMED_COLOURS:
        return NAMED_COLOURS[name.lower()]
    red, green, blue = Color.parse(name).get_truecolor()
    return red << 16 | green << 8 | blue
