"""A level whose model takes long to build is played by simulation until the model is ready."""

import time

import pytest

import playground as pg
from playground import limits
from playground.agents.player_config import PlayerConfig
from playground.controllers.play.controller import PlayController
from playground.games.grid import world as grid_world
from playground.tui.app import PlaygroundApp
from playground.tui.navigation import TrainRoute
from playground.tui.play.screen import PlayScreen
from playground.tui.preparation import PreparationScreen
from playground.tui.train.screen import TrainScreen
from tests.controllers.host import FakeHost
from tests.screens import drain_messages, open_screen, press_keys, wait_until


@pytest.fixture(autouse=True)
def defer_every_model(monkeypatch):
    monkeypatch.setattr(grid_world, "MAX_IMMEDIATE_MOVE_COUNT", 0)


def load_level():
    tiles = {"b": {"enemy": "random"}}
    return pg.load("maze", map=["S...#", "..#..", "C...b"], slip=0.2, tiles=tiles)


def start_controller(*policies):
    host, level = FakeHost(), load_level()
    controller = PlayController(host, level, PlayerConfig(policies), seed=3)
    controller.analyzer.start_solver()
    return host, level, controller


def test_human_plays_at_once_and_keeps_the_episode():
    host, level, controller = start_controller()
    controller.restart_episode()
    for action in (0, 3, 0):
        controller.submit_action(action)
    assert not level.world.is_model_ready and controller.episode.step_count == 3
    simulated = controller.episode
    host.run_jobs()
    assert controller.level is level and controller.analyzer.analysis is not None
    assert level.world.get_fields(controller.episode.state) == simulated.state
    assert (controller.episode.number, controller.episode.step_count) == (1, 3)
    assert sum(controller.session.visit_counts.values()) == 3
    assert not controller.session.is_assisted
    controller.undo_step()
    assert controller.episode.step_count == 2


def test_random_policy_continues_its_seeded_episode():
    host, level, controller = start_controller("random")
    controller.step_once()
    assert controller.episode.step_count == 1 and not level.world.is_model_ready
    host.run_jobs()
    while not controller.episode.is_over:
        controller.step_once()
    assert controller.episode.history == pg.rollout(load_level(), "random", seed=3).history


@pytest.mark.parametrize(("max_state_count", "name"), [(limits.STATES, "optimal"), (5, "random")])
def test_default_policy_waits_to_know_whether_there_is_a_model(monkeypatch, max_state_count, name):
    monkeypatch.setattr(limits, "STATES", max_state_count)
    host, _, controller = start_controller(None)
    controller.advance_until(time.monotonic() + 0.01)
    assert controller.episode.step_count == 0
    host.run_jobs()
    controller.step_once()
    assert (controller.session.player.name, controller.episode.step_count) == (name, 1)


def test_initial_scene_starts_no_enumeration():
    level = load_level()
    assert level.build_initial_scene() and not level.world.is_model_ready


async def test_play_screen_gains_the_coach():
    async with open_screen(PlayScreen(load_level(), seed=3)) as pilot:
        assert "optimal:" in await press_keys(pilot, "i")


async def test_training_opens_once_the_states_are_counted():
    screen = PlaygroundApp.create_screen(None, TrainRoute(load_level()))
    assert isinstance(screen, PreparationScreen)
    async with PlaygroundApp(screen).run_test() as pilot:
        await wait_until(pilot, "Greedy value")
        await drain_messages(pilot)
        assert isinstance(pilot.app.screen, TrainScreen)
        assert pilot.app.screen is pilot.app.root_screen and pilot.app.screen.controller.has_model
