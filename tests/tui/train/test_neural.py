import numpy as np
import pytest

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.controllers.overlays import OverlayKind
from playground.controllers.training.monitor import TrainingMonitor
from playground.formats.agent_directory import list_saved_agents
from playground.tui.play.screen import PlayScreen
from tests.agents.learning.neural.test_learners import DIVERGING_SETTINGS
from tests.screens import open_screen, wait_until
from tests.tui.train.test_screen import create_paused_screen


async def test_screen_trains_saves_and_watches_as_python_does(tmp_path):
    settings = {"learner": "ppo", "steps": 1100, "params": {"rollout_steps": 256}}
    screen = create_paused_screen("lake", tmp_path / "agent.npz", **settings)
    async with open_screen(screen) as pilot:
        await wait_until(pilot, "no step yet")
        await pilot.press("full_stop")
        await wait_until(pilot, "π(A|S) = 0.25")
        await pilot.press("greater_than_sign")
        await wait_until(pilot, "finished")
        await wait_until(pilot, "entropy")
        expected = pg.train("lake", seed=2, **settings).compute_greedy_value()
        assert screen.controller.snapshot.greedy_values[-1] == (1100, expected)
        assert pg.evaluate("lake", tmp_path / "agent.npz").value == pytest.approx(expected)
        screen.action_watch()
        await wait_until(pilot, lambda: isinstance(pilot.app.screen, PlayScreen))


@pytest.mark.slow
async def test_screen_reports_divergence_and_saves_nothing(tmp_path):
    screen = create_paused_screen(
        "cartpole", tmp_path / "agent.npz", learner="dqn", **DIVERGING_SETTINGS
    )
    async with open_screen(screen) as pilot:
        await wait_until(pilot, "no step yet")
        await pilot.press("greater_than_sign")
        await wait_until(pilot, "DQN diverged at step")
    assert not (tmp_path / "agent.npz").exists() and not list_saved_agents()


@pytest.mark.parametrize("learner", ["dqn", "reinforce"])
def test_overlays_show_the_estimates_and_their_errors(learner):
    monitor = TrainingMonitor(pg.load("lake"), None, {})
    monitor.start_run(read_settings({"learner": learner, "steps": 600, "seed": 0}), None)
    monitor.run.run_to_completion()
    overlays = {kind: monitor.advance_run(0, 1, False, kind).overlay for kind in OverlayKind}
    [value] = monitor.run.learner.estimate_values([14]).values
    assert overlays[OverlayKind.VALUES].values[14] == pytest.approx(value)
    assert overlays[OverlayKind.ERRORS].values[14] == pytest.approx(
        value - pg.solve("lake").values[14]
    )
    assert np.sum(overlays[OverlayKind.VISITS].values) == 600
