"""A panel for the output of user code, and for errors in user files."""

from collections import deque

from textual import events

from playground.tui.lines import Line, wrap_line
from playground.tui.widgets.panel import Panel

MAX_OUTPUT_LINE_COUNT = 3


class Notice(Panel):
    """Hidden while it is empty. An error replaces the output."""

    DEFAULT_CSS = """
    Notice { display: none; height: 0; border-top: solid $panel; padding: 0 1; }
    Notice { border-title-color: $text-muted; }
    Notice.error { border-top: solid $error; border-title-color: $text-error; }
    """

    def __init__(self) -> None:
        super().__init__(self._format_lines)
        self.error: str | None = None
        self._output_lines: deque[str] = deque(maxlen=MAX_OUTPUT_LINE_COUNT)

    def append_output(self, output: str) -> None:
        if output.strip():
            self._output_lines.extend(output.rstrip().splitlines()[-MAX_OUTPUT_LINE_COUNT:])
            self._update_layout()

    def show_error(self, error: str | None) -> None:
        if error != self.error:
            self.error = error
            self._update_layout()

    def on_resize(self, event: events.Resize) -> None:
        self._update_layout()

    def _update_layout(self) -> None:
        width, height = self.app.size
        line_count = len(self._format_lines(width - 2, height * 2 // 3 - 1))
        self.display = bool(line_count)
        self.styles.height = line_count + 1
        self.set_class(self.error is not None, "error")
        self.border_title = "output" if self.error is None else "error"
        self.redraw_strips()

    def _format_lines(self, width: int, height: int) -> list[Line]:
        if self.error is None:
            return [[(line[:width], "dim")] for line in self._output_lines]
        lines = wrap_line(self.error[:400] + self.error[400:][-4000:], width)
        # The two ends of a traceback are the most informative.
        return lines if len(lines) <= height else [*lines[:2], "…", *lines[min(3 - height, -1) :]]
