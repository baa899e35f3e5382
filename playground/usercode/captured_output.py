"""A subprocess's output, buffered and sanitised for display."""

import math
import time
from io import BufferedReader
from threading import Lock

lazy from rich.text import Text

from playground.text import to_printable

MAX_BUFFER_SIZE = 20_000  # bytes
_PARTIAL_LINE_TIMEOUT = 1.0  # seconds, after which a line is returned without its newline


class CapturedOutput:
    """Applies carriage returns as a terminal does, so a progress bar is one line, not hundreds."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._buffer = b""
        self._has_overflowed = False
        self._flush_time = math.inf

    def drain_pipe(self, pipe: BufferedReader) -> None:
        """Read until end of file, discarding any overflow, so that the writer never blocks."""
        with pipe:
            while chunk := pipe.read1():
                with self._lock:
                    free_size = MAX_BUFFER_SIZE - len(self._buffer)
                    self._buffer += chunk[:free_size]
                    self._has_overflowed |= len(chunk) > free_size
                    deadline = time.monotonic() + _PARTIAL_LINE_TIMEOUT
                    self._flush_time = min(self._flush_time, deadline)
        self._flush_time = 0.0

    def pop_lines(self) -> str:
        with self._lock:
            has_overflowed, self._has_overflowed = self._has_overflowed, False
            should_flush = has_overflowed or time.monotonic() > self._flush_time
            end = len(self._buffer) if should_flush else self._buffer.rfind(b"\n") + 1
            data, self._buffer = self._buffer[:end], self._buffer[end:]
            if not self._buffer:
                self._flush_time = math.inf
        if not data:
            return ""
        lines = data.decode(errors="replace").removesuffix("\n").split("\n")
        text = to_printable("".join(_apply_control_codes(line) + "\n" for line in lines))
        return text + ("(more was printed than can be shown)\n" if has_overflowed else "")


def _apply_control_codes(line: str) -> str:
    line = line.rstrip("\r").rpartition("\r")[2]
    return Text.from_ansi(line).plain if "\x1b" in line else line
