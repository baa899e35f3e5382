import gymnasium as gym
import numpy as np
import pytest

import playground as pg
from playground.render.overlay import Overlay
from playground.render.scene import View
from playground.tui.play.screen import PlayScreen
from tests.screens import open_screen, wait_until

LEVEL = "textbook/mountain-car"


@pytest.mark.parametrize("epsilon", [0, 0.3, 1])
def test_dynamics_match_gymnasium_at_every_step(epsilon):
    env, reference = pg.make(LEVEL, max_steps=400), gym.make("MountainCar-v0", 400)
    assert env.observation_space == reference.observation_space
    rng, positions = np.random.default_rng(0), []
    for seed, options in enumerate([None, None, {"low": 0.2, "high": 0.3}]):
        observation, is_over = env.reset(seed=seed, options=options)[0], False
        assert observation.tolist() == reference.reset(seed=seed, options=options)[0].tolist()
        while not is_over:
            action = int(rng.integers(3) if rng.random() < epsilon else 2 * (observation[1] > 0))
            observation, *rest, _ = env.step(action)
            expected, *expected_rest, _ = reference.step(action)
            assert (observation.tolist(), rest) == (expected.tolist(), expected_rest)
            positions.append(observation[0])
            is_over = rest[1] or rest[2]
        assert epsilon or rest == [-1, True, False]
    assert min(positions) == np.float32(-1.2)  # the collision with the wall was compared too


def test_batch_step_matches_scalar_step():
    world, rng = pg.load(LEVEL).world, np.random.default_rng(0)
    states = rng.uniform([-1.2, -0.07], [0.6, 0.07], (500, 2))
    actions = rng.integers(3, size=500)
    next_states, rewards, terminated = world.batch.step(states, actions)
    outcomes = [world.step(tuple(s), a, None) for s, a in zip(states, actions, strict=True)]
    assert next_states == pytest.approx(np.array([outcome.next_state for outcome in outcomes]))
    assert terminated.tolist() == [bool(outcome.ending) for outcome in outcomes]
    assert terminated.any() and (next_states[:, 1] == 0).any() and set(rewards) == {-1}


def test_bin_centres_are_in_index_order():
    world = pg.load(LEVEL, bins=[3, 5]).world
    assert list(map(world.get_observation_index, world.list_bin_centres())) == list(range(15))
    assert world.get_observation_index((0.6, 0.07)) == 14


def test_surface_has_position_across_and_velocity_up():
    level = pg.load(LEVEL, bins=[2, 2])
    overlay = Overlay(np.array([0.0, 0, 0, -9]))  # only the highest position and velocity
    canvas = level.look.scene((-1.1, -0.06), None, overlay).draw_canvas(View(42, 19, False))
    rows, columns = np.nonzero(canvas.characters == ord("@"))
    [[marker_row, marker_column]] = np.argwhere(canvas.characters == ord("O"))
    assert len(rows) and rows.max() < marker_row and columns.min() > 20 > marker_column


async def test_space_repeats_the_last_action_in_real_time():
    screen = PlayScreen(pg.load(LEVEL, max_steps=4), seed=1)
    async with open_screen(screen) as pilot:
        await pilot.press("right", "space")
        await wait_until(pilot, "Truncated at the step limit")
        assert [step.action for step in screen.controller.episode.history] == [2] * 4
