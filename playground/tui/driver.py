"""Textual's POSIX driver, extended to handle a closed terminal and job control."""

import os
import signal
import time
from asyncio import get_running_loop
from collections.abc import Generator
from contextlib import contextmanager, suppress
from typing import TextIO

from textual.app import App
from textual.drivers.linux_driver import LinuxDriver

from playground.tui.base_app import BaseApp

JOB_CONTROL_SIGNALS = (signal.SIGTSTP, signal.SIGCONT, signal.SIGTTIN, signal.SIGTTOU)


class _TerminalOutput:
    """A write error would kill Textual's writer thread, and the app would block on its queue."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> None:
        with suppress(OSError):
            self.stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self.stream.flush()


class PosixDriver(LinuxDriver):
    def __init__(
        self,
        app: App[None],
        *,
        debug: bool = False,
        mouse: bool = True,
        size: tuple[int, int] | None = None,
    ) -> None:
        super().__init__(app, debug=debug, mouse=mouse, size=size)
        self._file = _TerminalOutput(self._file)  # type: ignore[assignment, arg-type]
        self._is_suspended = False
        loop = get_running_loop()
        signal.signal(signal.SIGTSTP, lambda *_: loop.call_soon_threadsafe(self.suspend))
        # Textual re-enters raw mode on every SIGCONT, and would then restore raw mode at exit.
        # `timeout`, systemd and a hangup all send SIGCONT to a process that is not stopped.
        signal.signal(signal.SIGCONT, signal.SIG_DFL)

    def suspend(self, whole_group: bool = False) -> None:
        """Restore the terminal, and block until the process is in the foreground or must exit.

        Ctrl+Z stops the `whole_group`, because the shell may be waiting for a launcher.
        """
        if not self._app.is_running:
            return
        self.suspend_application_mode()
        self._is_suspended = True
        if whole_group:
            handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            os.killpg(0, signal.SIGTSTP)
            signal.signal(signal.SIGTSTP, handler)
        else:
            signal.raise_signal(signal.SIGSTOP)
        while True:
            time.sleep(0.05)  # lets the handler of a SIGTERM that came with SIGCONT run
            if isinstance(self._app, BaseApp) and self._app.is_terminating:
                return
            if not self._is_in_background():
                break
            signal.raise_signal(signal.SIGSTOP)
        self._is_suspended = False
        self.resume_application_mode()
        self._app.refresh(layout=True)

    def write(self, data: str) -> None:
        if not self._is_suspended:
            super().write(data)

    def disable_input(self) -> None:
        if not self._is_suspended:
            super().disable_input()

    def stop_application_mode(self) -> None:
        if not self._is_suspended:  # in the background, tcsetattr would stop the process again
            super().stop_application_mode()

    def _is_in_background(self) -> bool:
        try:
            return os.tcgetpgrp(self.fileno) != os.getpgrp()
        except OSError:  # not the controlling terminal, so job control does not apply
            return False


@contextmanager
def preserve_job_control() -> Generator[None]:
    """Restore the handlers that the driver replaces, which would outlive the app."""
    handlers = {number: signal.getsignal(number) for number in JOB_CONTROL_SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
