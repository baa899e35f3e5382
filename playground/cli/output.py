"""Output of commands. Results go to stdout; progress and notes go to stderr."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from typing import TextIO
lazy from shutil import get_terminal_size

import click
lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress

from playground.formats.json_values import to_json_value
from playground.render.glyphs import to_ascii
from playground.render.scene import Scene, View
from playground.render.terminal import supports_unicode
from playground.signals import defer_signals
from playground.text import align_columns, to_printable, to_single_line

RETURN_NOTE = "The return is R1 + γ R2 + ..., with the first reward undiscounted."
PROGRESS_BAR_DELAY = 0.5  # seconds before a job gets a progress bar

_json_stream: ContextVar[TextIO | None] = ContextVar("json_stream", default=None)


@contextmanager
def reserve_stdout(restore: bool) -> Iterator[None]:
    """Send all output but that of `print_json` to stderr, that of subprocesses and C included.

    Without `restore` that lasts until exit, when C's buffers are flushed and `atexit` runs.
    """
    with ExitStack() as stack:
        stream = stack.enter_context(os.fdopen(os.dup(1), "w", encoding="utf-8"))
        sys.stdout.flush()
        os.dup2(2, 1)
        if restore:
            stack.callback(os.dup2, stream.fileno(), 1)
            stack.callback(sys.stdout.flush)
        stack.enter_context(redirect_stdout(sys.stderr))
        stack.enter_context(_json_stream.set(stream))
        yield


def print_text(text: str = "", err: bool = False) -> None:
    """Print `text` without control codes, and in ASCII if that is required."""
    is_unicode = supports_unicode(sys.stderr if err else sys.stdout)
    context = click.get_current_context(silent=True)
    is_ascii_only = context is not None and context.params.get("ascii_only")
    text = to_printable(text)
    click.echo(to_ascii(text) if is_ascii_only or not is_unicode else text, err=err)


def print_json(value: object) -> None:
    click.echo(json.dumps(to_json_value(value), allow_nan=False), _json_stream.get())


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print_text("\n".join(align_columns([header, *rows])))


def print_scene(scene: Scene) -> None:
    print_text(format_scene(scene, get_terminal_width()))


def get_terminal_width() -> int:
    return get_terminal_size((120, 0)).columns


def format_scene(scene: Scene, max_columns: int) -> str:
    """Draw `scene` in characters, cropped around the agent if it exceeds `max_columns`."""
    columns, rows = scene.get_text_size()
    view = View(min(columns, max_columns), min(rows, 60), uses_pixels=False)
    return scene.draw_canvas(view).to_plain_text()


@contextmanager
def show_progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a callback for the completed fraction. The bar appears only for a slow job."""
    show_time = time.monotonic() + PROGRESS_BAR_DELAY
    bar: Progress | None = None

    def update_bar(fraction: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() > show_time and sys.stderr.isatty():
            with defer_signals():  # a partly started bar can be neither updated nor stopped
                bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
                bar.add_task(escape(to_single_line(title)[:60]), total=1)
                bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=fraction)

    try:
        yield update_bar
    finally:
        if bar is not None:
            with suppress(OSError):  # a closed terminal must not replace the job's result
                bar.stop()
