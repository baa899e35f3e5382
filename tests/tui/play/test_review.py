"""The action preview, and the review's marks and retries."""

import pytest

import playground as pg
from playground.agents.player_config import PlayerConfig
from playground.controllers.play.controller import PlayController
from playground.errors import InputError
from playground.mdp.replay import Replay
from playground.tui.play.preview import format_preview
from playground.tui.play.replay import ReplayScreen
from playground.tui.play.screen import PlayScreen
from tests.controllers.host import FakeHost
from tests.screens import open_screen, press_keys
from tests.tui.play.test_playing import create_screen


def get_badge_lines(screen):
    return {cell: badge.lines for cell, badge in screen.board.scene.badges.items()}


def get_board_text(screen):
    return screen.board.scene.draw_canvas(screen.board.view).to_plain_text()


@pytest.mark.parametrize("ascii_only", [False, True])
async def test_a_key_previews_its_action_and_then_plays_it(ascii_only):
    screen = create_screen("lake", map=["..H", ".S.", "..G"], slip=0.2)
    async with open_screen(screen, ascii_only=ascii_only) as pilot:
        assert "step 0/100" in await press_keys(pilot, "P", "up", "right")
        assert get_badge_lines(screen) == {(1, 2): ("80%",), (0, 1): ("10%",), (2, 1): ("10%",)}
        assert "80%" in get_board_text(screen)
        assert "step 1/100" in await press_keys(pilot, "right")
        assert screen.controller.episode.state == 5
        assert "80% -1 row 0, column 2 loss" in await press_keys(pilot, "up")
        assert get_badge_lines(screen)[0, 2] == ("80%", "-1")
        assert "step 2/100" in await press_keys(pilot, "enter")
        assert not screen.controller.session.is_assisted


async def test_the_preview_shows_the_replies_on_a_board():
    screen = create_screen("tictactoe", board="XOX/OO./X..")
    async with open_screen(screen) as pilot:
        assert "50% -1 XOX/OOO/XX. loss" in await press_keys(pilot, "P", "7")
        assert get_badge_lines(screen) == {(1, 2): ("50%", "-1"), (2, 2): ("50%",)}
        assert "50%" in get_board_text(screen)


@pytest.mark.parametrize(
    "name", ["classic/robot", "classic/bandit", "textbook/four-by-three", "gym:Taxi-v4", "maze"]
)
def test_the_previewed_probabilities_of_each_action_sum_to_one(name):
    controller = PlayController(FakeHost(), pg.load(name), PlayerConfig(), 0)
    controller.toggle_preview()
    for action, outcomes in controller.preview.list_outcomes().items():
        assert sum(outcome.probability for outcome in outcomes) == pytest.approx(1)
        controller.preview.select_action(action)
        controller.build_scene(0)
        assert len(format_preview(controller.level, controller.preview, 36, 9)) == 9
    assert controller.session.is_assisted == (name == "classic/bandit")


async def test_the_review_marks_each_move_and_explains_a_mistake():
    async with open_screen(create_screen("lake", slip=0)) as pilot:
        text = await press_keys(pilot, "right", "left", "down", "right", "y")
        assert get_badge_lines(pilot.app.screen) == {
            (0, 0): ("✓↓",),
            (0, 1): ("?←",),
            (1, 0): ("✗→",),
            (2, 0): ("★↓",),
        }
        assert "✗→" in get_board_text(pilot.app.screen)
        for expected in (
            "✓ best 2 ? inaccuracy 1 ✗ mistake 1 ~ unlucky 0",
            "Mistake: down was better",
            f"regret {1 + 0.99**4:.2f} (discounted {0.99**3 * (1 + 0.99**4):.2f})",
            "right 100%, down 0%",
            "V*(s₀), no step limit",
        ):
            assert expected in text


async def test_the_review_marks_the_moves_on_a_board():
    async with open_screen(create_screen("tictactoe/perfect", board="XX./OO./...")) as pilot:
        await press_keys(pilot, "8", "y")
        assert get_badge_lines(pilot.app.screen) == {(2, 2): ("✗",), (0, 2): ("★",)}


async def test_a_loop_opens_on_the_regret_table():
    async with open_screen(create_screen("lake", slip=0, max_steps=5)) as pilot:
        assert "Loop of 5 steps in 1 state: left in state 0, 5 times" in await press_keys(
            pilot, *["left"] * 5
        )
        assert "0 left 5 0.047" in await press_keys(pilot, "y")  # 0.99 ** 5 * (1 - 0.99 ** 5)
        assert "Minus V* at truncation" in await press_keys(pilot, "tab", "tab")


async def test_a_retry_continues_from_before_the_move_and_sets_no_record():
    screen = create_screen("lake", slip=0)
    async with open_screen(screen) as pilot:
        assert "step 1/100" in await press_keys(pilot, "down", "right", "y", "enter")
        text = await press_keys(pilot, "down", "right", "down", "right", "right")
        assert "Reached the" in text and "assisted" in text
        assert "1 won · 1 lost" in text


async def test_a_recording_is_retried_on_a_new_screen_with_the_same_slips():
    level = pg.load("lake")
    episode = pg.rollout(level, seed=4, number=3)
    async with open_screen(ReplayScreen(level, episode, "optimal")) as pilot:
        await press_keys(pilot, "end", "enter")
        assert isinstance(pilot.app.screen, PlayScreen)
        await press_keys(pilot, level.actions[episode.history[-1].action])
        assert pilot.app.screen.controller.episode.history == episode.history


def test_a_retry_takes_the_controls_from_a_policy_and_repeats_no_episode_number():
    controller = PlayController(FakeHost(), pg.load("lake"), PlayerConfig(["random"]), 0)
    controller.step_once()
    first_episode = controller.episode
    controller.restart_episode()
    controller.retry_from(first_episode, 0)
    assert controller.session.is_manual and not controller.pace.is_running
    controller.restart_episode()
    assert controller.episode.number == 2


def test_an_episode_that_its_seed_does_not_reproduce_is_not_retried():
    level = pg.load("lake")
    episode = pg.rollout(level, seed=1)
    altered = Replay(level.create_episode(seed=2), episode.start, episode.history)
    controller = PlayController(FakeHost(), level, PlayerConfig(), 0)
    with pytest.raises(InputError, match="seed 2 does not reproduce"):
        controller.retry_from(altered.seek_step(episode.step_count), episode.step_count)
    assert controller.episode.history == []
