"""A stand-in for a screen, so that controllers are tested without Textual or threads."""

from collections import deque

from playground.controllers.jobs import JobRunner


class FakeHost:
    """Records notifications and redraws. Jobs are queued until `run_jobs`."""

    def __init__(self):
        self.notifications = []
        self.redraw_count = 0
        self._queue = deque()
        self.job_runner = JobRunner(
            dispatch=lambda callback: callback(),
            on_error=lambda error: self.show_notification(str(error), is_error=True),
            spawn=self._queue.append,
        )

    def run_jobs(self):
        """Run the queued jobs, and those that their callbacks start."""
        while self._queue:
            self._queue.popleft()()

    def redraw_all(self, animate=False):
        self.redraw_count += 1

    def redraw_text(self):
        self.redraw_count += 1

    def show_notification(self, message, is_error=False):
        self.notifications.append(message)
