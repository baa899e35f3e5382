"""A world that defines only `actions`, `reset` and `step`."""

import numpy as np
import pytest

import playground as pg
from playground.games.keys import LevelKeys, read_keys
from playground.games.level import Level, Look
from playground.games.registry import GAMES, Game, build_level
from playground.mdp.model import Ending, Outcome
from playground.mdp.world import World
from playground.render.grounds import TileArt
from playground.render.tilemap import Actor, Board, TileScene
from playground.tui.play.screen import PlayScreen
from tests.screens import open_screen, press_keys


class Corridor(World[tuple[int]]):
    actions = ("back", "on")

    def reset(self, rng):
        return (0,)

    def step(self, state, action, rng):
        cell = max(state[0] + 2 * action - 1, 0)
        return Outcome((cell,), float(cell == 3), Ending.WIN if cell == 3 else Ending.NONE)


class CorridorLook(Look):
    controls = frozendict(left=0, right=1)
    controls_hint = ("←→", "move")
    rules = "Walk to the end."

    def scene(self, state, step=None, overlay=None, pointer=None):
        tiles, moves = np.zeros((1, 4), int), [(0, -1), (0, 1)]
        return TileScene(Board(tiles, [TileArt("ice", 0)], moves, Actor("skater", (0, *state))))

    def describe(self, state):
        return f"cell {state[0]}"

    def narrate(self, step):
        return Corridor.actions[step.action]


def build(document, id):
    return Level(id, document, read_keys(LevelKeys, document), Corridor(), CorridorLook(), 20)


@pytest.fixture
def level(monkeypatch):
    monkeypatch.setitem(GAMES, "corridor", Game("Corridor", __name__))
    return build_level({"game": "corridor", "gamma": 0.5}, "corridor")


def test_minimal_world_is_rolled_out_and_evaluated(level):
    assert pg.rollout(level, lambda state: "on").discounted_return == 0.25
    assert pg.evaluate(level, lambda state: "on", episodes=2).value == 0.25
    assert pg.evaluate(level, lambda state: "back", episodes=2, gamma=1).value == 0
    assert pg.evaluate(level, "random", episodes=20, seed=0).outcomes["win"] > 0.5


async def test_minimal_world_plays_on_screen(level):
    async with open_screen(PlayScreen(level, None, 0)) as pilot:
        assert "cell 1" in await press_keys(pilot, "right")
        assert "A win!" in await press_keys(pilot, "right", "right")


def test_minimal_world_is_a_gymnasium_env_once_it_has_an_observation_space(level):
    with pytest.raises(pg.InputError, match="observation_bounds"):
        pg.make(level)
    level.world.observation_bounds = [0], [3]
    env = pg.make(level)
    env.reset(seed=0)
    assert [env.step(1)[:3] for _ in range(3)][-1] == ((3,), 1, True)


def test_operations_that_need_a_table_or_a_model_name_the_cause(level):
    with pytest.raises(pg.InputError, match="defines no observation_count"):
        pg.train(level, "q-learning", steps=10)
    with pytest.raises(pg.InputError, match="does not describe its observations"):
        pg.train(level, steps=10)
    with pytest.raises(pg.InputError, match="Corridor defines no observation_count"):
        pg.evaluate(level, [1, 1, 1, 1])
    with pytest.raises(pg.InputError, match="no exact model"):
        pg.solve(level)


def test_observation_count_may_be_an_instance_attribute(level):
    assert not level.world.is_tabular
    level.world.observation_count = 4
    level.world.get_observation = lambda state: state[0]
    assert level.world.is_tabular
    assert pg.train(level, steps=500, seed=0).q.argmax(axis=1)[:3].tolist() == [1, 1, 1]
