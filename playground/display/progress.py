"""A progress bar for a notebook. It is plain HTML, so it needs no widget extension."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from threading import Event, Thread
from time import monotonic

lazy from IPython.display import DisplayHandle

from playground.displayable import is_notebook
from playground.mdp.solution import ProgressCallback

DELAY, UPDATE_INTERVAL = 1.0, 0.25  # seconds


@contextmanager
def show_progress(
    title: str, callback: ProgressCallback | None = None
) -> Iterator[ProgressCallback | None]:
    """Yield the callback for a job: `callback` if given, or in a notebook that of a bar."""
    if callback is not None or not is_notebook():
        yield callback
        return
    bar = _ProgressBar(title)
    bar.start()
    try:
        yield bar.set_fraction
    finally:
        bar.stop_event.set()
        bar.join()


class _ProgressBar(Thread):
    """As a thread, it also appears while a job compiles or enumerates, and reports nothing."""

    def __init__(self, title: str) -> None:
        super().__init__(name="progress bar", daemon=True)
        self.stop_event = Event()
        self._title, self._start_time, self._fraction = title, monotonic(), 0.0

    def set_fraction(self, fraction: float) -> None:
        self._fraction = fraction

    def run(self) -> None:
        if self.stop_event.wait(DELAY):
            return
        handle = DisplayHandle()
        handle.display(self._build_bundle(), raw=True)
        while not self.stop_event.wait(UPDATE_INTERVAL):
            handle.update(self._build_bundle(), raw=True)
        # An output can be removed only by clearing the whole cell, so this one is emptied.
        handle.update({"text/plain": "", "text/html": ""}, raw=True)

    def _build_bundle(self) -> dict[str, str]:
        fraction, status = self._fraction, f"{monotonic() - self._start_time:.0f} s"
        value = f' value="{fraction:.3f}"' if fraction else ""  # without one, it is indeterminate
        status = f"{int(100 * fraction)}%, {status}" if fraction else status
        bar = f'<progress{value} style="width:18em;vertical-align:middle"></progress>'
        return {
            "text/plain": f"{self._title}: {status}",
            "text/html": f"<label>{escape(self._title)} {bar} {status}</label>",
        }
