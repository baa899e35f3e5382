"""Self-play and the worst-case opponent on the screens."""

import pytest

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.agents.player_config import PlayerConfig
from playground.controllers.training.monitor import TrainingMonitor
from playground.errors import InputError
from playground.tui.play.screen import PlayScreen
from tests.screens import open_screen, wait_until
from tests.tui.train.test_screen import create_paused_screen


async def test_picker_starts_self_play_and_a_key_shows_the_worst_case():
    screen = create_paused_screen("tictactoe", steps=1500)
    async with open_screen(screen) as pilot:
        await pilot.press("O", *"self", "enter")
        await wait_until(pilot, "self-play")
        await pilot.press("greater_than_sign")
        await wait_until(pilot, "finished")
        await wait_until(pilot, "Worst case as O vs. steps")
        run = pg.train("tictactoe", opponent="self", steps=1500, seed=2)
        plots = screen.controller.snapshot.plots
        expected = [((1500, value), 0) for value in run.compute_worst_case_values().values()]
        assert [(plot.points[-1], plot.best_value) for plot in plots] == expected
        await pilot.press("X")
        await wait_until(pilot, "against worst-case")


@pytest.mark.slow
async def test_key_in_watch_plays_the_line_that_beats_a_policy():
    first_free_cell = [list(range(9, 0, -1))] * 3**9
    screen = PlayScreen(pg.load("tictactoe"), PlayerConfig([first_free_cell]), seed=0)
    async with open_screen(screen) as pilot:
        await pilot.press("X")
        await wait_until(pilot, "against worst-case")
        level = pilot.app.screen.controller.level
    report = pg.evaluate(level, first_free_cell)
    assert (report.outcomes["loss"], report.steps) == pytest.approx((1, 3))


def test_optimal_policy_stays_that_of_the_replaced_opponent():
    level, config = pg.load("tictactoe", side="O"), PlayerConfig([pg.solve("tictactoe")], "perfect")
    sessions = config.create_sessions(level, 0)
    [session] = config.with_worst_case_opponent(sessions).create_sessions(level, 0)
    assert session.policy is sessions[0].policy


@pytest.mark.parametrize(
    ("level", "policy", "message"),
    [
        ("tictactoe", lambda state: 0, "--exact"),
        ("tictactoe", "mcts", "probabilities of mcts"),
        ("tictactoe/connect-four", "random", "exact model"),
        ("lake", "random", "no opponent"),
    ],
)
def test_worst_case_opponent_needs_a_table(level, policy, message):
    with pytest.raises(InputError, match=message):
        PlayerConfig([policy], "worst-case").create_sessions(pg.load(level), 0)


def test_watched_policy_can_play_itself():
    level = pg.load("tictactoe/connect-four")
    [session] = PlayerConfig(["mcts:7"], "self").create_sessions(level, 0)
    assert session.level.opponent_name == "mcts:7"


def test_snapshot_names_the_side_of_each_step():
    monitor, sides = TrainingMonitor(pg.load("tictactoe"), "self", {}), set()
    monitor.start_run(read_settings({"seed": 0, "steps": 10**6}), None)
    for _ in range(15):
        snapshot = monitor.advance_run(1, 10**6, False, None)
        board = monitor.level.look.describe(snapshot.latest_step.state)  # X is the learner here
        assert snapshot.side == ("X" if board.count("X") == board.count("O") else "O")
        sides.add(snapshot.side)
    assert sides == {"X", "O"}
