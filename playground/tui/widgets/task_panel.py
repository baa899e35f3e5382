"""A level's task and its status, above the board."""

from collections.abc import Callable

from playground.controllers.task_tracker import TaskTracker
from playground.render.text_layout import clip_text
from playground.text import to_single_line
from playground.tui.lines import Line, Span, justify_ends, measure_width, wrap_line
from playground.tui.widgets.panel import Panel
lazy from playground.packs.tasks import Task

_ROLE_BY_KIND = {"pending": "dim", "failed": "warning", "complete": ""}


class TaskPanel(Panel):
    DEFAULT_CSS = """
    TaskPanel { height: 3; padding: 0 1; background: $surface; }
    TaskPanel.compact { height: 2; }
    """

    def __init__(self, get_tracker: Callable[[], TaskTracker], is_training: bool = False) -> None:
        super().__init__(self._format_lines)
        self._get_tracker, self._is_training = get_tracker, is_training
        self.update_visibility()

    def update_visibility(self) -> None:
        tracker = self._get_tracker()
        if self.display != (tracker.task is not None):
            self.display = tracker.task is not None
        if self._is_training:  # the side panel needs the row
            self.set_class(tracker.status.kind != "complete", "compact")

    def _format_lines(self, width: int, height: int) -> list[Line]:
        tracker = self._get_tracker()
        if (task := tracker.task) is None or (level := tracker.pack_level) is None:
            return []
        (kind, message), marker = tracker.status, _format_marker(tracker, task)
        label, text = ("Task: ", "agent strong"), to_single_line(task.text)
        if kind == "complete":
            has_next = tracker.next_level_id is not None and not self._is_training
            label, text = (
                ("Task complete! ", "good strong"),
                "Press n to go on." if has_next else "",
            )
        prefix: list[Span] = [(f"{level.index + 1}/{len(level.pack)} ", "dim"), label]
        clipped_text = clip_text(text, width - measure_width([*prefix, marker]) - 1)
        body: list[Span] = [(message, _ROLE_BY_KIND[kind])]
        if kind == "failed":
            body.append((" u undoes, r restarts.", "strong"))
        elif tracker.shows_description:
            body = [tracker.level.about if clipped_text == text else text]
        heading = justify_ends([*prefix, (clipped_text, "strong")], [marker], width)
        return [heading, *wrap_line(body, width, max(height - 1, 1))]


def _format_marker(tracker: TaskTracker, task: Task) -> Span:
    kind = tracker.status.kind
    if kind == "failed":
        return "✗ failed", "bad strong"
    if kind == "pending" and task.episodes > 1:
        return f"○ {tracker.pass_count} of {task.episodes}", "warning"
    return ("✓ done", "good strong") if tracker.is_recorded else ("○ to do", "dim")
