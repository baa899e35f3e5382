import os

import pytest
from rich.style import Style
from textual import events

import playground as pg
from playground.agents.player_config import PlayerConfig
from playground.formats.records import load_records
from playground.tui.play.screen import PlayScreen
from tests.screens import get_screen_text, open_screen, press_keys, wait_until

WINNING_KEYS = ["down", "down", "right", "down", "right", "right"]


def create_screen(level, seed=0, config=None, **keys):
    return PlayScreen(pg.load(level, **keys), config, seed)


@pytest.mark.parametrize("keys", [WINNING_KEYS, "ssdsdd", "jjljll"])
async def test_arrows_wasd_and_hjkl_play_to_a_win(keys):
    async with open_screen(create_screen("lake", slip=0)) as pilot:
        text = await press_keys(pilot, *keys)
    for expected in ("Reached the goal!", "State 15 row 3, column 3", "Reward +1", "step 6/100"):
        assert expected in text
    assert "Return 0.951 discounted" in text  # 0.99 ** 5
    assert "mean 0.17 per step" in text
    assert "1 won" in text
    assert "Decisions ★★★ new record" in text


async def test_a_slip_into_the_edge_is_shown_with_its_probability():
    level = pg.load("lake")
    seed = next(seed for seed in range(99) if level.create_episode(seed).step_action(1).event == 0)
    async with open_screen(create_screen("lake", seed), size=(160, 40)) as pilot:
        assert "chose down, slipped left, 10%, hit" in await press_keys(pilot, "down")


async def test_an_ending_ignores_moves_until_restart_and_its_return_is_listed():
    async with open_screen(create_screen("lake", slip=0)) as pilot:
        text = await press_keys(pilot, "down", "right", "right", "right", "right")
        assert "Fell into a hole." in text
        assert "step 2/100" in text
        text = await press_keys(pilot, "enter", "down")
        assert "step 1/100" in text
        assert "last -0.990" in text


async def test_a_maze_teleport_and_a_truncation_are_shown():
    async with open_screen(create_screen("maze", max_steps=6)) as pilot:
        text = await press_keys(pilot, "up", "up", "up", "left", "left")
        assert "left, cheese, sent to" in text
        assert "State 31" in text
        assert "1 trip to the cheese in 6 steps." in await press_keys(pilot, "up")


async def test_tictactoe_accepts_digits_and_arrows_and_ignores_enter_auto_repeat():
    async with open_screen(create_screen("tictactoe/perfect", board="XO./.../...")) as pilot:
        assert "cannot be played" in await press_keys(pilot, "0")
        assert "X took centre; O replied" in await press_keys(pilot, "4")
        await press_keys(pilot, "6")
        controller = pilot.app.screen.controller
        action_mask = controller.level.world.get_action_mask(controller.episode.state)
        arrows = ["up"] if action_mask[3] else ["up", "up", "left"]
        text = await press_keys(pilot, *arrows, "enter", "enter", "enter")
        assert "X has three in a row!" in text


async def test_tictactoe_accepts_clicks_against_a_human_opponent():
    async with open_screen(
        create_screen("tictactoe", config=PlayerConfig(opponent="human"))
    ) as pilot:
        await pilot.click("BoardView", offset=(20, 10))
        assert "Your move (O)." in await press_keys(pilot)
        text = await press_keys(pilot, *"0126")
        assert "OXO/.X./X.." in text
        assert "X has three in a row!" in await press_keys(pilot, *"37")


async def test_a_human_opponent_can_move_first():
    async with open_screen(
        create_screen("tictactoe", config=PlayerConfig(opponent="human"), side="O")
    ) as pilot:
        assert "X has three in a row." in await press_keys(pilot, *"03142")


async def test_coach_hint_and_undo_prevent_a_record():
    async with open_screen(create_screen("lake", slip=0)) as pilot:
        assert "Coach down was better" in await press_keys(pilot, "c", "down", "right")
        text = await press_keys(pilot, "u", "i")
        assert "optimal: down" in text
        assert "Episodes 0" in text
        assert "assisted: score not saved" in await press_keys(pilot, *WINNING_KEYS[1:])
    assert load_records() == {}


async def test_play_continues_when_the_user_directory_is_unwritable(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PLAYGROUND_HOME", str(tmp_path / "file" / "home"))
    async with open_screen(create_screen("lake", map="SG", slip=0)) as pilot:
        assert "★★★ no record could be saved" in await press_keys(pilot, "right")
        await press_keys(pilot, "ctrl+s")
        pilot.app.screen.inputs["file"].value = str(tmp_path / ("x" * 300))
        await press_keys(pilot, "enter")
        assert pilot.app.screen.message_label.has_class("bad")


async def test_overlays_show_values_ties_and_q():
    async with open_screen(create_screen("lake", slip=0, gamma=0.5), size=(120, 40)) as pilot:
        text = await press_keys(pilot, "v")
        assert "↓→" in text  # tied at the start
        assert ".25" in text
        assert ".25" not in await press_keys(pilot, "b")
        assert "-1.0" in await press_keys(pilot, "x")


async def test_the_next_level_key_opens_the_next_level():
    async with open_screen(screen := create_screen("lake/first-steps")) as pilot:
        assert "step 0/" in await press_keys(pilot, "right", "n")
        assert screen.controller.level.id != "lake/first-steps"


async def test_the_review_jumps_to_the_mistake():
    async with open_screen(create_screen("lake", slip=0)) as pilot:
        text = await press_keys(pilot, "down", "right", "y")
        assert "Mistake: down was better" in text  # 0.99 ** 5 + 0.99
        assert "step 1/100" in await press_keys(pilot, "left")
        assert "Fell into a hole." in await press_keys(pilot, "escape")


async def test_what_if_changes_the_values_and_can_be_applied():
    async with open_screen(create_screen("lake", map="S.G", slip=0, gamma=0.9)) as pilot:
        await press_keys(pilot, "f")
        assert "was 0.900, now 0.850" in await press_keys(pilot, "left")
        assert "γ 0.85" in await press_keys(pilot, "enter")


async def test_the_model_view_shows_the_bellman_equation_matrices_and_sizes():
    async with open_screen(create_screen("lake")) as pilot:
        text = await press_keys(pilot, "m")
        assert "0.1 × (0 + 0.99 × 0.5963)" in text
        assert "= 0.5963" in text
        assert "From 0 to 0 with 10%, 1 with 10%, 4 with 80%" in await press_keys(pilot, "tab")
        assert "the optimal policy" in await press_keys(pilot, "tab")
        assert "4,194,304 deterministic" in await press_keys(pilot, "tab")


async def test_planning_runs_to_the_optimal_value():
    async with open_screen(create_screen("lake")) as pilot:
        await press_keys(pilot, "p")
        assert "Bellman residual 0.8000" in await press_keys(pilot, "full_stop")
        await press_keys(pilot, *["plus"] * 5, "space")
        await wait_until(pilot, "converged")
        assert "0.5963" in get_screen_text(pilot.app)


async def test_shrinking_the_terminal_and_back_keeps_the_episode():
    async with open_screen(create_screen("lake", slip=0)) as pilot:
        await press_keys(pilot, "down", "v")
        await pilot.resize_terminal(20, 5)
        await press_keys(pilot, "down")
        await pilot.resize_terminal(80, 24)
        assert "State 8" in await press_keys(pilot)


async def test_level_text_is_not_parsed_as_markup():
    async with open_screen(
        create_screen("lake", name="[/] [b]x\x1b[2J", about="[0, 1] [@click=quit]")
    ) as pilot:
        for text in (await press_keys(pilot), await press_keys(pilot, "question_mark")):
            assert "[/] [b]x?[2J" in text
            assert "[0, 1] [@click=quit]" in text


async def test_ascii_mode_applies_to_every_screen():
    async with open_screen(create_screen("lake"), ascii_only=True) as pilot:
        for keys in (["down"], ["v"], ["question_mark"], ["escape", "m"], ["escape", "p"]):
            assert (await press_keys(pilot, *keys)).isascii()


async def test_saving_the_level_reloads_it_and_an_error_keeps_the_last_valid_version(tmp_path):
    path = tmp_path / "mine.toml"

    def save_level(text, modification_time):
        path.write_text(text)
        os.utime(path, (modification_time, modification_time))

    save_level('game = "lake"\nmap = "SG"', 1)
    async with open_screen(create_screen(path, slip=0.5)) as pilot:
        save_level('game = "lake"\nname = "Longer"\nmap = "SFG"', 2)
        await wait_until(pilot, "Longer")
        assert "slip 0.5" in get_screen_text(pilot.app)
        save_level('game = "lake"\nmap = "SQG"', 3)
        await wait_until(pilot, "'Q' in row 1")
        assert "Longer" in get_screen_text(pilot.app)


@pytest.mark.parametrize("key", ["e", "t"])
async def test_opening_the_editor_or_training_counts_as_assistance(key):
    async with open_screen(create_screen("lake", slip=0)) as pilot:
        await press_keys(pilot, key)
        await press_keys(pilot, "escape")
        assert "assisted: score not saved" in await press_keys(pilot, *WINNING_KEYS)


@pytest.mark.parametrize(("opponent", "trained"), [("perfect", "perfect"), ("human", "random")])
async def test_training_from_a_game_keeps_its_opponent(opponent, trained):
    async with open_screen(
        create_screen("tictactoe", config=PlayerConfig((), opponent)), size=(120, 40)
    ) as pilot:
        await press_keys(pilot, "t")
        await wait_until(pilot, "Q-learning")
        assert f"against {trained}" in get_screen_text(pilot.app)


async def test_an_os_error_in_the_solver_leaves_the_game_playable(monkeypatch):
    def raise_os_error(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(
        "playground.games.analysis.level_analysis.LevelAnalysis.from_level", raise_os_error
    )
    async with open_screen(create_screen("lake", slip=0), size=(160, 40)) as pilot:
        await wait_until(pilot, "No space left")
        assert "Reached the goal!" in await press_keys(pilot, *WINNING_KEYS)


def test_play_without_a_terminal_fails_with_a_message(cli):
    result = cli("play", "lake")
    assert (result.status, result.out) == (2, "")
    assert "needs a terminal" in result.err


async def test_clicking_a_removed_palette_command_does_nothing():
    async with open_screen(PlayScreen(pg.load("lake"), seed=0)) as pilot:
        await pilot.press("ctrl+p")
        await wait_until(pilot, "A hint")
        commands = pilot.app.screen.query_one("CommandList")
        removed_style = Style.from_meta({"option": commands.option_count})
        commands.post_message(
            events.Click(commands, 1, 1, 0, 0, 1, *[False] * 3, style=removed_style)
        )
        await pilot.pause()
        assert pilot.app.is_running
        await pilot.press(*"undo")
        await wait_until(pilot, "Undo the last move")
