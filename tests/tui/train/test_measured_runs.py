"""Prediction and bandit learners on the training screen."""

import playground as pg
from playground.formats.agent_file import read_agent
from tests.screens import get_screen_text, open_screen, wait_until
from tests.tui.train.test_screen import create_paused_screen


async def test_prediction_shows_its_update_and_its_error(tmp_path):
    path, params = tmp_path / "values.npz", {"initial_value": 0.5}
    screen = create_paused_screen(
        "classic/random-walk", path, learner="td", alpha=0.1, episodes=30, params=params
    )
    async with open_screen(screen) as pilot:
        await wait_until(pilot, "no step yet")
        await pilot.press("full_stop")
        await wait_until(pilot, "0.5 + 0.1×(0.5 - 0.5)")
        await pilot.press("greater_than_sign")
        await wait_until(pilot, "finished")
        await wait_until(pilot, "RMS error vs. episodes")
        expected = pg.predict("classic/random-walk", alpha=0.1, episodes=30, params=params, seed=2)
        assert f"{expected.rms_error[-1]:.4g}" in get_screen_text(pilot.app)
        assert list(read_agent(path).arrays["values"]) == list(expected.values)
        await pilot.press("c")
        await wait_until(pilot, "error V - V^π")
        await pilot.press("space")  # it continues from the estimates
        await wait_until(pilot, "Earlier: 1 TD(0) α 0.1")
        assert screen.controller.error is None


async def test_bandit_learner_shows_its_estimates_and_its_regret():
    screen = create_paused_screen("classic/ten-arms", learner="ucb", episodes=3)
    async with open_screen(screen) as pilot:
        await wait_until(pilot, "no step yet")
        await pilot.press("full_stop")
        await wait_until(pilot, "Q(A)")
        await pilot.press("greater_than_sign")
        await wait_until(pilot, "finished")
        await wait_until(pilot, "Optimal actions vs. steps")
        expected = pg.train("classic/ten-arms", "ucb", episodes=3, seed=2).by_step.regret.sum()
        assert f"{expected:.4g}" in get_screen_text(pilot.app)
        assert sum(map(len, screen.controller.snapshot.scene.rewards)) == 200
