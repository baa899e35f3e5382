"""The table of games."""

from importlib import import_module
from typing import NamedTuple

from playground.errors import LevelError, require_known_format, suggest_name
from playground.games.keys import FORMAT_VERSION, Document
from playground.games.level import Level
from playground.text import quote_value


class Game(NamedTuple):
    title: str
    module: str  # defines build(document, id) -> Level, and is imported on first use
    default_level_id: str | None = None  # the level that the game's bare name loads
    editable_map: str | None = None  # its EditableMap class, as "module:Class", if it has one


_GRID_MAP = "playground.games.grid.editable_map:EditableGrid"
_TICTACTOE_MAP = "playground.games.tictactoe.editable_map:EditablePosition"

GAMES = {
    "lake": Game("Frozen Lake", "playground.games.grid.level", "lake/classic", _GRID_MAP),
    "maze": Game("Mouse maze", "playground.games.grid.level", "maze/t-maze", _GRID_MAP),
    "tictactoe": Game(
        "Tic-Tac-Toe", "playground.games.tictactoe.level", "tictactoe/random", _TICTACTOE_MAP
    ),
    "graph": Game("Any MDP", "playground.games.graph.level", "classic/startups"),
    "bandit": Game("Bandit", "playground.games.bandit.level", "classic/bandit"),
    "cartpole": Game("Cart-Pole", "playground.games.cartpole.level", "classic/cartpole"),
    "mountaincar": Game(
        "Mountain Car", "playground.games.mountain_car.level", "textbook/mountain-car"
    ),
    "blackjack": Game("Blackjack", "playground.games.blackjack.level", "textbook/blackjack"),
    "trading": Game("Trading", "playground.games.trading.level", "classic/trading"),
    "gym": Game("Gymnasium", "playground.games.imported.level"),
}


def build_level(document: Document, id: str) -> Level:
    """Validate `document` and build the level of its game."""
    require_known_format(document.get("format"), FORMAT_VERSION)
    if "game" not in document:
        fix_hint = f'Add a line such as game = "lake". {suggest_name("", GAMES)}'
        raise LevelError(f"game is missing. {fix_hint}")
    name = str(document["game"]).strip().lower()
    if name not in GAMES:
        message = f"there is no game {quote_value(document['game'])}. {suggest_name(name, GAMES)}"
        raise LevelError(message, ("game",))
    return import_module(GAMES[name].module).build({**document, "game": name}, id)
