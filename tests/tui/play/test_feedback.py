"""What the play screen says about turns, endings, seeds, options and files."""

import math

import pytest

import playground as pg
from playground.agents.player_config import PlayerConfig
from playground.controllers.play.controller import PlayController
from playground.controllers.play.progression import Progression
from playground.errors import InputError
from playground.tui.train.screen import TrainScreen
from tests.controllers.host import FakeHost
from tests.screens import open_screen, press_keys, wait_until
from tests.tui.play.test_playing import create_screen


async def test_a_game_against_an_agent_names_the_turn_and_the_winner_and_waits():
    screen = create_screen("tictactoe/random", config=PlayerConfig(["optimal"], "human"))
    controller = screen.controller
    async with open_screen(screen) as pilot:
        controller.pace.speed = 1000
        while not controller.episode.is_over:
            await wait_until(
                pilot, lambda: controller.session.awaited_human or controller.episode.is_over
            )
            if not controller.episode.is_over:
                await wait_until(pilot, "Your move (O).")
                assert "0-8 mark" in await press_keys(pilot)
                mask = controller.level.world.get_action_mask(controller.session.displayed_state)
                await press_keys(pilot, str(next(cell for cell in (1, 3, 5, 7) if mask[cell])))
        pilot.app.clear_notifications()
        await wait_until(pilot, "Enter starts the next episode.")
        text = await press_keys(pilot)
        assert "The winner is X (optimal)." in text
        assert "X (optimal) won 1" in text and "O (you) won 0" in text
        controller.pace.change_speed(100)
        controller.advance_until(math.inf)
        assert controller.episode.is_over
        assert "at random" not in await press_keys(pilot, "enter")
        assert controller.episode.number == 1


async def test_the_t_maze_counts_trips_at_its_step_limit():
    async with open_screen(create_screen("maze", max_steps=15)) as pilot:
        text = await press_keys(pilot, *(["up"] * 3 + ["left"] * 2) * 3)
        assert "3 trips to the cheese in 15 steps." in text
        assert "1 completed" in text and "runcated" not in text


async def test_an_optimal_loss_shows_the_outcome_apart_from_the_decisions():
    async with open_screen(create_screen("lake/cold-feet", seed=1)) as pilot:
        text = await press_keys(pilot, "right", "down")
        assert "Fell into a hole." in text and "Decisions ★★★" in text
        assert "no alternative to this loss had a higher value" in text


async def test_the_review_opens_the_current_episode():
    async with open_screen(create_screen("lake", slip=0)) as pilot:
        assert "review of episode 1" in await press_keys(pilot, "down", "right", "r", "y")
        text = await press_keys(pilot, "escape", "right", "y")
        assert "review of episode 2" in text and "Episode in progress." in text


async def test_the_save_dialog_lists_the_suffixes(tmp_path):
    async with open_screen(create_screen("lake", slip=0)) as pilot:
        await press_keys(pilot, "down", "ctrl+s")
        field = pilot.app.screen.inputs["file"]
        field.value = str(tmp_path / "episode.txt")
        text = await press_keys(pilot, "enter")
        assert ".json" in text and ".csv" in text and "not supported" in text
        field.value = str(tmp_path / "episode")
        await press_keys(pilot, "enter")
    assert [path.name for path in tmp_path.glob("episode*")] == ["episode.json"]


def test_python_rejects_an_unsupported_suffix(tmp_path):
    with pytest.raises(InputError, match=r"\.json \(a recording\)"):
        pg.save_episode(tmp_path / "episode.txt", "lake", pg.rollout("lake", seed=0))


async def test_cartpole_shows_its_observations_and_labels_the_bin():
    screen = create_screen("classic/cartpole")
    async with open_screen(screen, ascii_only=True) as pilot:
        text = await press_keys(pilot, "left", "left")
        position, velocity, angle, angular_velocity = screen.controller.episode.state
        assert "State bin " in text and f"{position:+.2f} m, " in text
        assert f"{velocity:+.2f} m/s, {math.degrees(angle):+.1f} deg," in text
        assert "angular velocity" in text
        _, velocity, _, angular_velocity = screen.controller.episode.history[1].state
        assert all(f"{x:.2f}".replace("0.", ".") in text for x in (velocity, angular_velocity))


def test_each_level_has_a_reproducible_seed_of_its_own():
    def list_seeds():
        controller = PlayController(FakeHost(), pg.load("lake/elbow-room"), PlayerConfig(), 1)
        seeds = [controller.episode.seed]
        for _ in range(3):
            controller.open_level(controller.next_level_id)
            seeds.append(controller.episode.seed)
        return seeds

    seeds = list_seeds()
    assert len(set(seeds)) == 4 and seeds[0] == 1
    assert list_seeds() == seeds


async def test_the_next_level_keeps_the_options():
    screen = create_screen("lake/elbow-room", gamma=0.5)
    async with open_screen(screen) as pilot:
        assert "Options kept: gamma." in await press_keys(pilot, "n")
        assert screen.controller.level.id != "lake/elbow-room"
        assert screen.controller.level.gamma == 0.5


def test_options_that_do_not_apply_are_named():
    progression = Progression({"slip": 0.1, "map": "SG"}, PlayerConfig((), "perfect"), 0)
    board = progression.load_level("tictactoe/random")
    assert board.notice == "Options kept: opponent. Not applicable here: slip, map."
    lake = progression.load_level("lake/classic")
    assert lake.notice == "Options kept: slip. Not applicable here: map, opponent."
    assert (lake.level.model.state_count, lake.config.opponent) == (16, None)


async def test_the_seed_carries_over_between_play_and_training():
    async with open_screen(create_screen("lake", seed=41)) as pilot:
        assert "seed 41" in await press_keys(pilot, "t")
        assert isinstance(pilot.app.screen, TrainScreen)
        await wait_until(pilot, "Episodes")
        await press_keys(pilot, "g")
        assert pilot.app.screen.controller.episode.seed == 41


def test_the_pointer_starts_on_a_legal_action_and_moves_to_one():
    controller = PlayController(FakeHost(), pg.load("tictactoe/finish-it"), PlayerConfig(), 0)
    for level in (controller.level, pg.load("tictactoe/perfect")):
        controller.change_level(level)
        while not controller.episode.is_over:
            assert level.world.get_action_mask(controller.episode.state)[controller.pointer]
            controller.submit_action(controller.pointer, from_pointer=True)


async def test_truncation_before_a_goal_is_named():
    async with open_screen(create_screen("lake", slip=0, max_steps=2)) as pilot:
        text = await press_keys(pilot, "right", "right")
        assert "Truncated at the step limit (2)." in text and "1 truncated" in text
