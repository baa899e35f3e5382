"""Runs a cell's command as if in a terminal, and drives its screen through the pilot."""

import pytest

import playground as pg
from playground.cli.commands import train as train_command
from playground.tui import app as app_module
from playground.tui.edit.screen import EditScreen
from playground.tui.play.screen import PlayScreen
from playground.tui.train.screen import TrainScreen
from tests.cross.workspace import SEED, RefusalError
from tests.screens import get_screen_text, press_keys, wait_until, wait_until_idle


def run_with_pilot(workspace, arguments, screen_type, drive_screen):
    async def drive_app(app):
        async with app.run_test(size=(80, 24), notifications=True) as pilot:
            await wait_until(pilot, lambda: isinstance(app.screen, screen_type) or app._exit)
            if not app._exit:  # or else the command reports the error
                await drive_screen(pilot, app.screen.controller)

    with pytest.MonkeyPatch.context() as monkeypatch:
        for module in (app_module, train_command):
            monkeypatch.setattr(module, "has_terminal", lambda: True)
        monkeypatch.setattr(
            app_module, "_run_app", lambda app, loop: loop.run_until_complete(drive_app(app))
        )
        workspace.run_command(*arguments)


async def wait_for_step(pilot, controller, step_count):
    await wait_until(
        pilot, lambda: controller.error_message or controller.episode.step_count >= step_count
    )
    if controller.error_message:
        raise RefusalError(controller.error_message)


def check_play(workspace):
    async def drive_screen(pilot, controller):
        await wait_until_idle(pilot)
        first_step = pg.rollout(workspace.level, workspace.get_policy("code"), SEED).history[0]
        controller.submit_action(first_step.action)
        await wait_for_step(pilot, controller, 1)
        assert controller.episode.history[0].reward == first_step.reward
        assert workspace.start_state in (None, controller.episode.start)
        await press_keys(pilot, *"PvbxociuT")
        assert workspace.level.name in get_screen_text(pilot.app)

    run_with_pilot(workspace, ["play"], PlayScreen, drive_screen)


def check_watch(workspace):
    async def drive_screen(pilot, controller):
        await wait_for_step(pilot, controller, 1)
        await wait_until(pilot, "Breakpoint")
        if workspace.cell.option != "self":
            expected = pg.rollout(workspace.level, workspace.policy, SEED).history[0]
            assert controller.episode.history[0][1:3] == expected[1:3]
        assert workspace.start_state in (None, controller.episode.start)
        for key in ("v", "b", "x", "V", "o", "D"):
            await press_keys(pilot, key)

    arguments = ["watch", "--policy", workspace.policy, "--break-on", "reward>-1e9"]
    run_with_pilot(workspace, arguments, PlayScreen, drive_screen)


def check_train_screen(workspace):
    async def drive_screen(pilot, controller):
        await pilot.press("greater_than_sign")
        await wait_until(pilot, lambda: controller.error or controller.is_finished)
        if controller.error:
            raise RefusalError(controller.error.splitlines()[0])
        assert controller.snapshot.episode_count == 12
        await pilot.press(*"bxoc")

    arguments = ["train", *workspace.list_learner_arguments(), "--episodes", 12]
    run_with_pilot(workspace, [*arguments, "--out", "agent.npz"], TrainScreen, drive_screen)
    pg.rollout(workspace.level, "agent.npz")


def check_edit(workspace):
    async def drive_screen(pilot, controller):
        await wait_until_idle(pilot)
        await press_keys(pilot, "v", "right", "enter")
        await wait_until(pilot, lambda: isinstance(pilot.app.screen, PlayScreen))
        assert pilot.app.screen.controller.level.actions == workspace.level.actions

    run_with_pilot(workspace, ["edit"], EditScreen, drive_screen)
