"""One small level of each kind, with the capabilities that its definition implies."""

from enum import Enum
from pathlib import Path
from typing import NamedTuple

import playground as pg

FILE_DIRECTORY = Path(__file__).parent / "files"
MAX_STEPS = 6


class Capability(Enum):
    """What a cell can require of a level. The value matches the refusal where it is missing."""

    MODEL = r"no exact model|needs an exact model|has no (exact )?model"
    TABLE = r"no table|cannot have a table|needs a (Q-)?table"
    OPPONENT = r"no opponent|for (a )?boards?|not a board|needs a board|two players"
    ARMS = r"bandit"
    MAP_FILE = r"map.number"


MODEL, TABLE, OPPONENT, ARMS, MAP_FILE = Capability


class LevelKind(NamedTuple):
    source: str | Path
    capabilities: set[Capability]
    keys: frozendict = frozendict()

    def list_arguments(self):
        arguments = [self.source, "--max-steps", MAX_STEPS]
        for key, value in self.keys.items():
            arguments += (
                ["--map-number", value]
                if key == "map_number"
                else ["--set", f"{key}={str(value).lower()}"]
            )
        return arguments

    def load_level(self):
        return pg.load(self.source, max_steps=MAX_STEPS, **self.keys)


# At gamma 1, an estimate of the value runs long past the step limit.
DISCOUNT = frozendict(gamma=0.5)
LEVEL_KINDS = {
    "grid": LevelKind("lake/classic", {MODEL, TABLE}, DISCOUNT),
    "sight": LevelKind("classic/lookalikes", {MODEL, TABLE}, DISCOUNT),
    "dynamic-grid": LevelKind(FILE_DIRECTORY / "cat-and-box.toml", {MODEL, TABLE}, DISCOUNT),
    "large-grid": LevelKind(FILE_DIRECTORY / "crowd.toml", set(), DISCOUNT),
    "planes": LevelKind("lake/classic", {MODEL, TABLE}, DISCOUNT | {"observation": "planes"}),
    "collection": LevelKind(
        FILE_DIRECTORY / "collection.xsb", {MODEL, TABLE, MAP_FILE}, DISCOUNT | {"map_number": 2}
    ),
    "3x3": LevelKind("tictactoe/random", {MODEL, TABLE, OPPONENT}),
    "exact-board": LevelKind(
        "tictactoe/random", {MODEL, TABLE, OPPONENT}, frozendict(columns=4, rows=2, gravity=True)
    ),
    "connect-four": LevelKind("tictactoe/connect-four", {OPPONENT}, frozendict(opponent="random")),
    "graph": LevelKind("classic/robot", {MODEL, TABLE}, DISCOUNT),
    "aliased-graph": LevelKind("textbook/short-corridor", {MODEL, TABLE}, DISCOUNT),
    "bandit": LevelKind("classic/bandit", {MODEL, TABLE, ARMS}, DISCOUNT),
    "testbed": LevelKind("textbook/testbed", {TABLE, ARMS}, DISCOUNT),
    "cartpole": LevelKind("classic/cartpole", {TABLE}, DISCOUNT),
    "mountain-car": LevelKind("textbook/mountain-car", {TABLE}, DISCOUNT),
    "blackjack": LevelKind("textbook/blackjack", {MODEL, TABLE}),
    "trading": LevelKind("classic/trading", {TABLE}, DISCOUNT),
    "gym-tabular": LevelKind("gym:FrozenLake-v1", {MODEL, TABLE}, DISCOUNT),
    "gym-box": LevelKind("gym:CartPole-v1", {TABLE}, DISCOUNT),
}
