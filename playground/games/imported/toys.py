"""FrozenLake, CliffWalking and Taxi: their boards, and the move behind each outcome of `P`."""

from typing import Any

import numpy as np

from playground.games.grid.art import WATER, build_tile_arts
from playground.games.grid.tiles import read_tiles
from playground.games.imported.maps import MapLook
from playground.games.imported.metadata import EnvMetadata
from playground.games.imported.tabular import PTable
from playground.mdp.arrays import Ints
from playground.mdp.policy import Step
from playground.mdp.world import World
from playground.render.colours import AGENT, BAD, GOOD, GREY, STOCHASTIC, mix_colours
from playground.render.grounds import TileArt
from playground.render.tilemap import Actor, Board, Cell
from playground.render.tilemap.board import Animation


class LakeLook(MapLook):
    def build_tiles(self, env: Any) -> tuple[Ints, list[TileArt]]:
        arts = build_tile_arts("lake", read_tiles("lake", {}), 0)
        tile_indices = np.select([env.desc == letter for letter in (b"S", b"H", b"G")], [1, 2, 3])
        return tile_indices, [arts[letter] for letter in "FSHG"]


class CliffLook(MapLook):
    def build_tiles(self, env: Any) -> tuple[Ints, list[TileArt]]:
        tile_indices = np.zeros(env.shape, np.intp)
        tile_indices[-1] = [1, *[2] * (env.shape[1] - 2), 3]
        grass = TileArt("flat", 0x7DB866)
        return tile_indices, [
            grass,
            TileArt("flat", 0xD9C58F, glyph="S", name="start", foreground=GREY),
            TileArt("rock", WATER, glyph="≈", name="cliff", foreground=AGENT),
            grass._replace(sprite="flag", tint=BAD, glyph="G", name="goal", foreground=GOOD),
        ]

    def get_landing_cell(self, step: Step) -> Cell:
        if not self._has_fallen(step):
            return super().get_landing_cell(step)
        (row, column), (down, right) = self.get_cell(step.state), self.moves[step.event]
        return row + down, column + right

    def get_animation(self, step: Step) -> Animation:
        return "sink" if self._has_fallen(step) else super().get_animation(step)

    def narrate(self, step: Step) -> str:
        return super().narrate(step) + (", fell off the cliff" if self._has_fallen(step) else "")

    def _has_fallen(self, step: Step) -> bool:
        return step.reward == -100


PICKUP, DROPOFF = 4, 5
ABOARD = 4  # where the passenger is, after the four stands
_TAXI_STATE_SHAPE = (5, 5, 5, 4)  # the taxi's row and column, the passenger, the destination
_STANDS = {"red": 0xE5484D, "green": 0x2FA866, "yellow": 0xE0B01A, "blue": 0x3B8EEA}
_ROAD = 0x434A5C


class TaxiLook(MapLook):
    controls_hint = ("←↓→↑ 4 5", "drive, pick up, drop off")
    win_message = "The passenger has arrived!"

    def __init__(self, world: World, metadata: EnvMetadata, env: Any) -> None:
        super().__init__(world, metadata, env)
        self.stands: list[Cell] = list(env.locs)
        walls = np.argwhere(env.desc[1:-1, 2:-1:2] == b"|").tolist()
        self.fences = [(row, column) for row, column in walls]
        self.rules += " Press 4 to pick up and 5 to drop off, or click the taxi."

    @staticmethod
    def compute_events(table: PTable) -> Ints:
        """In the rain, a list is the action, its left and its right. A blocked move never slips."""
        turns = np.array([[0, 2, 3], [1, 3, 2], [2, 1, 0], [3, 0, 1], [4] * 3, [5] * 3])
        is_blocked = table.next_state[..., :1] == np.arange(len(table.counts))[:, None, None]
        return np.where(is_blocked, turns[:, :1], turns[:, table.slots % 3])

    def build_tiles(self, env: Any) -> tuple[Ints, list[TileArt]]:
        """After the road come, for each stand: empty, with the passenger, and with the flag."""
        arts = [TileArt("flat", _ROAD)]
        for name, colour in _STANDS.items():
            ground = int(mix_colours(_ROAD, colour, 0.6))
            stand = TileArt("flat", ground, glyph=name[0].upper(), foreground=GREY)
            rider = stand._replace(sprite="passenger", glyph="P", name="rider")
            flag = stand._replace(sprite="flag", tint=0xFFFFFF, glyph="D", name="drop")
            arts += [stand, rider._replace(foreground=STOCHASTIC), flag._replace(foreground=GOOD)]
        return np.zeros(_TAXI_STATE_SHAPE[:2], np.intp), arts

    def build_board(self, index: int) -> Board:
        *_, passenger, destination = _decode_taxi_state(index)
        changed_tiles = {
            cell: 1 + 3 * stand + (2 if stand == destination else stand == passenger)
            for stand, cell in enumerate(self.stands)
        }
        actor = Actor("taxi-full" if passenger == ABOARD else "taxi", self.get_cell(index))
        return Board(self.tile_indices, self.arts, (), actor, changed_tiles)

    def get_cell(self, index: int) -> Cell:
        return _decode_taxi_state(index)[:2]

    def get_layer_indices(self, index: int) -> Ints:
        return np.arange(25) * 20 + index % 20

    def list_board_actions(self, index: int) -> list[int]:
        """Only one of pickup and dropoff applies at a time, and a click on the taxi selects it."""
        is_aboard = _decode_taxi_state(index)[2] == ABOARD
        return [*super().list_board_actions(index), DROPOFF if is_aboard else PICKUP]

    def get_animation(self, step: Step) -> Animation:
        if step.ending or step.action < PICKUP:
            return super().get_animation(step)
        return "penalty" if step.reward < -1 else "reward"

    def describe(self, state: object) -> str:
        *_, passenger, destination = _decode_taxi_state(self.world.get_observation_index(state))
        locations = [*_STANDS, "aboard"]
        return f"{super().describe(state)}, {locations[passenger]} to {locations[destination]}"

    def narrate(self, step: Step) -> str:
        indices = map(self.world.get_observation_index, (step.state, step.next_state))
        text = super().narrate(step)
        if len({_decode_taxi_state(index)[3] for index in indices}) > 1:
            text += ", the passenger changed their mind"
        return text + (", but not here" if step.reward < -1 else "")


def _decode_taxi_state(index: int) -> tuple[int, int, int, int]:
    return index // 100, index // 20 % 5, index // 4 % 5, index % 4


TOY_LOOKS: dict[str, type[MapLook]] = {
    "FrozenLakeEnv": LakeLook,
    "CliffWalkingEnv": CliffLook,
    "TaxiEnv": TaxiLook,
}
