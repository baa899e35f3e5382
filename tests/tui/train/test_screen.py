import numpy as np
import pytest

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.formats.agent_directory import list_saved_agents
from playground.formats.agent_file import read_agent
from playground.tui.play.screen import PlayScreen
from playground.tui.train.screen import TrainScreen
from tests.screens import get_screen_text, open_screen, wait_until


def create_paused_screen(level, output_path=None, **settings):
    settings = read_settings({"seed": 2, **settings})
    screen = TrainScreen(pg.load(level), settings=settings, output_path=output_path)
    screen.controller.pace.is_running = False
    return screen


async def test_stepping_at_any_speed_gives_the_table_of_a_headless_run(tmp_path):
    screen = create_paused_screen("lake", tmp_path / "agent.npz", steps=3000)
    async with open_screen(screen) as pilot:
        await wait_until(pilot, "no step yet")
        await pilot.press("full_stop")
        await wait_until(pilot, "R + γ max Q(S',a)")
        assert screen.controller.snapshot.step_count == 1
        await pilot.press("n")
        await wait_until(pilot, "ends in a")
        assert screen.controller.snapshot.episode_count == 1
        await pilot.press("greater_than_sign")
        await wait_until(pilot, "finished")
        assert "V* 0.596" in get_screen_text(pilot.app)
        expected = pg.train("lake", steps=3000, seed=2).q
        assert np.array_equal(read_agent(tmp_path / "agent.npz").q, expected)

        await pilot.press("greater_than_sign", "space")  # continues at the default speed
        await wait_until(pilot, "Earlier: 1 Q-learning")
        await pilot.press("f")
        expected_order = "learner alpha epsilon temperature planning trace_decay initial_q steps"
        assert list(pilot.app.screen.inputs) == [*expected_order.split(), "episodes", "params"]
        pilot.app.screen.inputs["learner"].value = "sarsa"
        pilot.app.screen.inputs["alpha"].value = "2"
        await pilot.press("enter")
        await wait_until(pilot, "alpha is '2'")
        pilot.app.screen.inputs["alpha"].value = "1/4"
        await pilot.press("enter")
        await wait_until(pilot, "α 0.25")
        assert "SARSA" in get_screen_text(pilot.app)
        for size, keys in (((20, 5), "cz"), ((120, 40), "ox")):
            await pilot.resize_terminal(*size)
            await pilot.press(*keys)
        await wait_until(pilot, "Experience")
    assert np.array_equal(read_agent(tmp_path / "agent.npz").q, expected)


async def test_agent_is_saved_played_against_and_resumed():
    screen = create_paused_screen("tictactoe", steps=1500)
    async with open_screen(screen) as pilot:
        await pilot.press("greater_than_sign")
        await wait_until(pilot, "finished")
        await pilot.press("ctrl+s", "enter")
        await wait_until(pilot, "Saved")
        await pilot.press("enter")
        await wait_until(pilot, lambda: isinstance(pilot.app.screen, PlayScreen))
        assert pilot.app.screen.controller.level.opponent.name == "you"
        q = screen.controller.snapshot.q
        await pilot.press("t")
        assert pilot.app.screen is screen
    [agent] = list_saved_agents()
    assert np.array_equal(TrainScreen(pg.load("tictactoe"), agent.path).controller.initial_table, q)


async def test_crashed_learner_shows_its_output_and_restarts(tmp_path):
    rule_path = tmp_path / "rule.py"
    rule_path.write_text("import os\ndef update(*_): print('[/ hello'); os._exit(3)")
    screen = create_paused_screen("lake", learner=rule_path, steps=1500)
    async with open_screen(screen) as pilot:
        await pilot.press("greater_than_sign")
        await wait_until(pilot, "its process died")
        rule_path.write_text("def update(q, s, a, *_): q[s, a] = 5")
        await pilot.press("r")
        await wait_until(pilot, "finished")
        assert "[/ hello" in get_screen_text(pilot.app)
    [agent] = list_saved_agents()  # autosaved on exit
    assert read_agent(agent.path).q.max() == 5


async def test_unwritable_data_directory_warns_and_falls_back(home, tmp_path, monkeypatch):
    home.touch()
    monkeypatch.chdir(tmp_path)
    screen = create_paused_screen("lake", steps=1200)
    async with open_screen(screen) as pilot:
        await wait_until(pilot, "Cannot write to")
        await pilot.press("greater_than_sign")
        await wait_until(pilot, lambda: screen.controller.is_finished)
    path = tmp_path / "lake-classic-latest.npz"
    assert read_agent(path).details["steps"] == 1200
    assert pilot.app.exit_messages[-1] == f"Saved {path}."


async def test_exception_in_the_screen_saves_the_agent():
    screen = create_paused_screen("lake", steps=1200)
    with pytest.raises(ZeroDivisionError):
        async with open_screen(screen) as pilot:
            await pilot.press("greater_than_sign")
            await wait_until(pilot, lambda: screen.controller.is_finished)
            screen.call_later(lambda: 1 / 0)
            await wait_until(pilot, lambda: pilot.app.return_code)
    [agent] = list_saved_agents()
    assert (agent.name, read_agent(agent.path).details["steps"]) == ("lake-classic-latest", 1200)


async def test_whole_cliff_is_visible_on_a_small_terminal():
    screen = create_paused_screen("textbook/cliff")
    async with open_screen(screen) as pilot:
        await wait_until(pilot, lambda: screen.controller.snapshot is not None)
        await wait_until(pilot, lambda: screen.board.scene.fits_view(screen.board.view))
