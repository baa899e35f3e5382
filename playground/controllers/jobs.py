"""Background jobs, whose callbacks run on the controller's thread."""

import threading
from collections.abc import Callable
from functools import partial

from playground.errors import InputError
from playground.signals import JOB_THREAD_NAME
lazy from playground.mdp.solution import ProgressCallback

type Scheduler = Callable[[Callable[[], None]], object]
type ErrorHandler = Callable[[InputError], None]


class _JobCancelledError(Exception):
    """Unwinds a cancelled job from inside its progress callback."""


def _start_daemon_thread(target: Callable[[], None]) -> None:
    """Unlike an executor or a Textual worker, a daemon thread does not delay quitting."""
    threading.Thread(target=target, name=JOB_THREAD_NAME, daemon=True).start()


def has_running_threads() -> bool:
    return any(thread.name == JOB_THREAD_NAME for thread in threading.enumerate())


class JobRunner:
    """Runs work through `spawn`, and its callbacks through the thread-safe `dispatch`."""

    def __init__(
        self, dispatch: Scheduler, on_error: ErrorHandler, spawn: Scheduler = _start_daemon_thread
    ) -> None:
        self.dispatch, self.on_error, self.spawn = dispatch, on_error, spawn
        self.run_tokens: dict[Job, object] = {}  # identifies the current run of each running job

    @property
    def is_idle(self) -> bool:
        return not self.run_tokens

    def cancel_all(self) -> None:
        self.run_tokens.clear()


class Job:
    """One kind of background work. Starting it again cancels its previous run."""

    def __init__(self, runner: JobRunner, on_error: ErrorHandler | None = None) -> None:
        self._runner, self._on_error = runner, on_error or runner.on_error
        self.completed_fraction = 0.0

    @property
    def is_running(self) -> bool:
        return self in self._runner.run_tokens

    def cancel(self) -> None:
        """Discard the result. The work stops at its next progress report."""
        self._runner.run_tokens.pop(self, None)

    def start[R](
        self, work: Callable[[ProgressCallback], R], on_result: Callable[[R], object]
    ) -> None:
        """An `InputError` from `work` goes to `on_error`, and any other error is re-raised."""
        run_tokens = self._runner.run_tokens
        token = run_tokens[self] = object()
        self.completed_fraction = 0.0

        def report_progress(fraction: float) -> None:
            if run_tokens.get(self) is not token:
                raise _JobCancelledError
            self.completed_fraction = fraction

        def finish_run(callback: Callable[[], object]) -> None:
            if run_tokens.get(self) is token:
                del run_tokens[self]
                callback()

        def dispatch_callback(callback: Callable[[], object]) -> None:
            if run_tokens.get(self) is token:
                self._runner.dispatch(partial(finish_run, callback))

        def run_work() -> None:
            # No local may keep `error`: a cycle through its traceback would hold the work's arrays.
            try:
                result = work(report_progress)
            except Exception as error:
                dispatch_callback(partial(self._handle_error, error))
            else:
                dispatch_callback(partial(on_result, result))

        self._runner.spawn(run_work)

    def _handle_error(self, error: Exception) -> None:
        if isinstance(error, OSError | MemoryError):  # a resource failure, and not a bug
            error = InputError(f"A background job failed: {str(error) or 'out of memory'}.")
        if not isinstance(error, InputError):
            raise error
        self._on_error(error)
