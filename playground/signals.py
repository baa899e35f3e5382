"""Handling the signals that end a process. Every handler is installed for one `with` block."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

TERMINATION_SIGNALS = (signal.SIGTERM,) + (() if sys.platform == "win32" else (signal.SIGHUP,))
STOP_SIGNALS = (signal.SIGINT, *TERMINATION_SIGNALS)
JOB_THREAD_NAME = "job"  # of the daemon threads that a command does not wait for when it exits


class Terminated(KeyboardInterrupt):
    """Raised for SIGTERM or SIGHUP, so that code which handles Ctrl+C handles these too."""


@contextmanager
def handle_signals(signal_numbers: Iterable[int], handler: Callable[[int], None]) -> Iterator[None]:
    """Call `handler` with the number of each signal that arrives within the block.

    An ignored signal stays ignored, as `nohup` expects. Only the main thread can set handlers.
    """
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for signal_number in signal_numbers:
                if (previous := signal.getsignal(signal_number)) not in (signal.SIG_IGN, None):
                    stack.callback(signal.signal, signal_number, previous)
                    signal.signal(signal_number, lambda number, _: handler(number))
        yield


@contextmanager
def interrupt_once(signal_numbers: Iterable[int]) -> Iterator[list[int]]:
    """Raise Terminated for the first signal only, and yield the list of those received.

    A closing terminal sends SIGHUP twice, and the second must not abort the cleanup.
    """
    received: list[int] = []

    def raise_once(signal_number: int) -> None:
        received.append(signal_number)
        if len(received) == 1:
            raise Terminated

    with handle_signals(signal_numbers, raise_once):
        yield received


@contextmanager
def defer_signals(on_signal: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Deliver SIGINT, SIGTERM or SIGHUP only after the block. `on_signal` is called at once."""
    received: list[int] = []

    def record_signal(signal_number: int) -> None:
        received.append(signal_number)
        on_signal()

    try:
        with handle_signals(STOP_SIGNALS, record_signal):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


def discard_writes(descriptor: int) -> None:
    """Point the file descriptor at the null device."""
    null_descriptor = os.open(os.devnull, os.O_WRONLY)
    os.dup2(null_descriptor, descriptor)
    os.close(null_descriptor)
