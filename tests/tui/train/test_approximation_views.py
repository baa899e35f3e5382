import numpy as np
import pytest

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.agents.player_config import PlayerConfig
from playground.controllers.overlays import OverlayKind
from playground.controllers.training.diagnostics import DiagnosticCurves
from playground.controllers.training.monitor import TrainingMonitor
from playground.tui.play.screen import PlayScreen
from tests.screens import get_screen_text, open_screen, wait_until
from tests.tui.train.test_screen import create_paused_screen

CAR = "textbook/mountain-car"


def run_monitor(level, **settings):
    monitor = TrainingMonitor(pg.load(level), None, {})
    monitor.start_run(read_settings({"seed": 0, **settings}), None)
    while not monitor.run.is_done:
        monitor.advance_run(10**6, 10**6, False, None)
    return monitor


def test_policy_gradient_shows_probabilities_error_loss_and_entropy():
    monitor = run_monitor("lake", learner="actor-critic", steps=200)
    snapshot = monitor.advance_run(0, 1, False, OverlayKind.GREEDY_ACTIONS)
    solution, states = pg.solve("lake"), np.flatnonzero(monitor.level.model.active_mask)
    values, _, probabilities = monitor.run.learner.estimate_values(states.tolist())
    assert snapshot.overlay.probabilities[states] == pytest.approx(probabilities)
    is_optimal = solution.best[states, probabilities.argmax(axis=1)]
    assert snapshot.overlay.flagged_mask[states].tolist() == (~is_optimal).tolist()
    plots = {plot.title: plot.points for plot in snapshot.plots}
    assert list(plots)[1:] == ["Policy value", "RMS error of V", "Critic loss", "Entropy"]
    rms_error = np.sqrt(np.mean((values - solution.values[states]) ** 2))
    assert plots["RMS error of V"][-1] == (200, pytest.approx(rms_error))
    assert plots["Entropy"][0][1] == pytest.approx(np.log(4), abs=0.01)


def test_level_without_a_model_shows_the_estimates_of_the_current_state():
    monitor = run_monitor("cartpole", learner="linear-sarsa", steps=5)
    snapshot = monitor.advance_run(0, 1, False, OverlayKind.VALUES)
    overlay, state = snapshot.overlay, snapshot.latest_step.next_state
    assert overlay.visible_mask.sum() == 1
    index = monitor.level.world.get_observation_index(state)
    assert overlay.q[index].tolist() == monitor.run.learner.estimate_values([state])[1][0].tolist()


def test_diagnostic_points_are_means_weighted_by_steps():
    curves = DiagnosticCurves()
    curves.add_sample(1, {"loss": 8.0})
    curves.add_sample(4, {"loss": 4.0})
    curves.add_points()
    curves.add_points()
    assert curves.points_by_title == {"Loss": [(4, 5.0)]}


async def test_screen_shows_the_linear_update_and_the_value_surface():
    screen = create_paused_screen(CAR, None, learner="linear-sarsa", steps=100, alpha=0.5)
    async with open_screen(screen) as pilot:
        await wait_until(pilot, "no step yet")
        await pilot.press("full_stop")
        await wait_until(pilot, "0 + 0.5×(-1 - 0)")
        assert all(text in get_screen_text(pilot.app) for text in ("= -0.5  8 traces", "vel."))


async def test_tab_shows_the_plots_that_do_not_fit():
    screen = create_paused_screen("lake", None, learner="linear-sarsa", steps=100)
    async with open_screen(screen) as pilot:
        await wait_until(pilot, "no step yet")
        await pilot.press("full_stop")
        await wait_until(pilot, "tab plots")
        assert "RMS error" not in get_screen_text(pilot.app)
        await pilot.press("tab")
        await wait_until(pilot, "RMS error of V")


async def test_watching_shows_the_value_surface_under_v(tmp_path):
    run = pg.train(CAR, "linear-sarsa", steps=300, seed=0)
    run.save(tmp_path / "car.npz")
    screen = PlayScreen(run.level, PlayerConfig([tmp_path / "car.npz"]), seed=0)
    async with open_screen(screen) as pilot:
        await wait_until(pilot, "v values")
        await pilot.press("v")
        await wait_until(pilot, "agent max Q")
        [overlay] = screen.controller.overlays.overlays
        expected = run.learner.estimate_values(run.level.world.list_bin_centres()).values
        assert overlay.values.tolist() == expected.tolist() and expected.min() < -1


@pytest.mark.parametrize("learner", ["dqn", "ppo"])
def test_stored_step_shows_the_numbers_of_the_current_estimates(learner):
    monitor = TrainingMonitor(pg.load("cartpole"), None, {})
    params = {"target_interval": 1} if learner == "dqn" else {}
    monitor.start_run(read_settings({"learner": learner, "seed": 0, "params": params}), None)
    monitor.run.run_steps(1024)
    update, step = monitor.run.run_explained_step(), monitor.run.trainer.get_latest_step()
    values = monitor.run.learner.estimate_values([step.state, step.next_state]).values
    expected = 1 + 0.99 * values[1] - values[0] * (learner == "ppo")
    text = update.target[1] if learner == "dqn" else update.change[1]
    assert float(text.rpartition("=")[2]) == pytest.approx(expected, rel=0.01, abs=0.001)
