import os

import pytest

import playground as pg
from playground.agents.player_config import PlayerConfig
from playground.tui.play.screen import PlayScreen
from tests.screens import get_screen_text, open_screen, press_keys, wait_until

MAX_SPEED_KEYS = ["plus"] * 6


def create_screen(level, *policies, seed=0, **keys):
    return PlayScreen(pg.load(level, **keys), PlayerConfig(policies), seed)


async def test_watching_starts_automatically_and_shows_the_optimal_return():
    screen = create_screen("lake", "optimal")
    async with open_screen(screen) as pilot:
        await wait_until(pilot, "down\N{NO-BREAK SPACE}100%")
        await press_keys(pilot, *MAX_SPEED_KEYS)
        await wait_until(pilot, lambda: screen.controller.session.statistics.episode_count > 20)
        assert "0.596 (100 steps)" in await press_keys(pilot, "space")


async def test_a_seed_gives_the_same_episode_on_the_screen_and_without_it():
    screen = create_screen("lake/gym-8x8", "random", seed=7)
    async with open_screen(screen) as pilot:
        assert "left 25%, down 25%" in await press_keys(pilot, "space", *["full_stop"] * 8)
        steps = screen.controller.episode.history
    assert steps == pg.rollout("lake/gym-8x8", "random", seed=7).history[: max(len(steps), 8)]


async def test_a_human_takes_the_controls_and_returns_them():
    screen = create_screen("maze", "optimal")
    async with open_screen(screen) as pilot:
        await press_keys(pilot, "tab", "r")
        assert "Reward -1" in await press_keys(pilot, "up", "up", "up", "right", "right")
        await press_keys(pilot, "tab", *MAX_SPEED_KEYS)
        await wait_until(pilot, lambda: screen.controller.session.statistics.episode_count)


async def test_visits_are_exact_for_a_table():
    async with open_screen(create_screen("lake", "random", map="SG", slip=0)) as pilot:
        assert "4.00" in await press_keys(pilot, "space", "o")  # one move in four leaves the start


async def test_a_failing_policy_shows_its_traceback_and_plays_once_it_is_fixed(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text("def policy(state):\n    return [0, 1][5]\n")
    os.utime(path, (1, 1))
    async with open_screen(create_screen("lake", str(path), map="SG", slip=0)) as pilot:
        await wait_until(pilot, "IndexError")
        assert "return [0, 1][5]" in get_screen_text(pilot.app)
        path.write_text("def policy(state):\n    print('thinking')\n    return 'right'\n")
        await wait_until(pilot, "won")
        await wait_until(pilot, "thinking")
        assert "IndexError" not in get_screen_text(pilot.app)


async def test_a_hanging_policy_leaves_the_screen_responsive(tmp_path):
    path = tmp_path / "stuck.py"
    path.write_text("def policy(state):\n    while True:\n        pass\n")
    async with open_screen(create_screen("lake", str(path), slip=0)) as pilot:
        await wait_until(pilot, "Waiting for")
        assert "State 4" in await press_keys(pilot, "tab", "down")


async def test_the_banner_explains_an_optimal_policy_that_never_terminates():
    keys = {"map": "S.!.C", "step_reward": 0}
    screen = create_screen("maze/two-bites", "optimal", **keys)
    async with open_screen(screen) as pilot:
        assert "The optimal policy" in await press_keys(pilot)


async def test_side_by_side_boards_have_separate_visits():
    screen = create_screen("lake", "optimal", "random", slip=0)
    async with open_screen(screen, size=(120, 40)) as pilot:
        await press_keys(pilot, "space", "o")
        start_visits = [board.scene.board.overlay.values[0] for board in screen.boards]
    assert start_visits == [1, pytest.approx(3.26, abs=0.01)]


async def test_a_player_switch_does_not_change_who_played_an_episode():
    screen = create_screen("lake", "random", map="SH")
    screen.controller.pace.is_running = False
    async with open_screen(screen) as pilot:
        while not screen.controller.episode.is_over:
            await press_keys(pilot, "full_stop")
        assert "You" not in await press_keys(pilot, "tab")
        assert "random · review of episode" in await press_keys(pilot, "y")
        await press_keys(pilot, "escape")
        await press_keys(pilot, *"u" * len(screen.controller.episode.history), "left")
        assert screen.controller.session.player_names == "you"
