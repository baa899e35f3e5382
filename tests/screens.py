"""Driving screens through Textual's pilot."""

import asyncio
import time
from contextlib import asynccontextmanager

from playground.tui.app import PlaygroundApp
from playground.tui.picker import Picker
from playground.tui.screen import BaseScreen


def get_screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def wait_until(pilot, condition, timeout=60):
    """Wait until `condition`, a text, is on the screen or, a function, returns true."""

    def is_satisfied():
        return condition() if callable(condition) else condition in get_screen_text(pilot.app)

    deadline = time.monotonic() + timeout
    interval = 0.01 if callable(condition) else 0.04  # seconds; reading the text renders the screen
    while not is_satisfied():
        assert time.monotonic() < deadline, (
            f"timed out waiting for {condition!r} in\n{get_screen_text(pilot.app)}"
        )
        await asyncio.sleep(interval)


async def drain_messages(pilot):
    """Wait until every posted message is handled, and every message that those have posted."""
    while pilot.app.is_running and pilot.app._exception is None:
        await pilot._wait_for_screen()
        pumps = [pilot.app, *pilot.app.screen.walk_children(with_self=True)]
        if not any(pump.message_queue_size for pump in pumps):
            return


def is_app_idle(app):
    if not app.is_running or app._exception is not None:
        return True  # `run_test` raises the exception as it exits
    if isinstance(app.screen, BaseScreen):
        return app.screen.is_idle
    if isinstance(app.screen, Picker) and not app.screen.job_runner.is_idle:
        return False
    return not (app.screen._layout_required or app.screen._callbacks)  # a dialog or the palette


async def wait_until_idle(pilot):
    """Wait until the screen's background jobs have finished and are drawn."""
    await drain_messages(pilot)
    while not is_app_idle(pilot.app):
        await wait_until(pilot, lambda: is_app_idle(pilot.app))
        await drain_messages(pilot)


@asynccontextmanager
async def open_screen(screen, size=(80, 24), ascii_only=False):
    async with PlaygroundApp(screen, ascii_only).run_test(size=size, notifications=True) as pilot:
        await wait_until_idle(pilot)
        yield pilot


async def press_keys(pilot, *keys):
    """Press `keys`, wait until idle, and return the screen's text with whitespace collapsed."""
    for key in keys:
        pilot.app.simulate_key(key)
        await drain_messages(pilot)
    await wait_until_idle(pilot)
    return " ".join(get_screen_text(pilot.app).split())
