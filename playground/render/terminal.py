"""Terminal detection, and conversion of a canvas to Rich text for printing in colour."""

import locale
import os
import sys
from typing import TextIO
lazy import ctypes
lazy import msvcrt

lazy from rich.text import Text

from playground.displayable import is_notebook
from playground.render.colours import DEFAULT, Colour, to_hex
lazy from playground.render.canvas import Canvas


def has_terminal() -> bool:
    """Check both stdin and stdout. `isatty` alone is true in IDLE, and for Windows' NUL."""
    try:
        return _is_terminal(sys.stdin.fileno()) and _is_terminal(sys.stdout.fileno())
    except AttributeError, OSError, ValueError:  # a stream is None, not a file, or closed
        return False


def supports_unicode(stream: TextIO) -> bool:
    """Return whether the reader of `stream` decodes UTF-8.

    In UTF-8 mode, Python's default, `stream.encoding` is UTF-8 under every locale. So a POSIX
    locale decides, unless the user has set Python's encoding explicitly.
    """
    if "utf" not in (stream.encoding or "utf-8").lower():
        return False
    is_explicit = os.environ.get("PYTHONUTF8") == "1" or bool(os.environ.get("PYTHONIOENCODING"))
    if is_explicit or is_notebook() or (sys.platform == "win32" and stream.isatty()):
        return True
    return locale.getencoding().lower() in ("utf-8", "cp65001")


def _is_terminal(descriptor: int) -> bool:
    if sys.platform == "win32":
        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)), ctypes.c_ulong()
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)))
    return os.isatty(descriptor)


def to_styled_lines(canvas: Canvas) -> list[Text]:
    return [
        Text.assemble(*((text, _format_style(*colours)) for text, *colours in runs))
        for runs in map(canvas.iterate_runs, range(canvas.rows))
    ]


def _format_style(*colours: Colour) -> str:
    """Return Rich's style for a foreground and a background."""
    return " on ".join("default" if colour == DEFAULT else to_hex(colour) for colour in colours)
