"""A training job in a subprocess, so that a crash in user code is reported and loses little."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from playground.agents.learning.persistence import MIN_AUTOSAVE_STEPS
from playground.cli.training.job import JobConfig, JobResult, Mismatch, TrainingJob
from playground.controllers.training.checkpoint import Checkpoint
from playground.errors import InputError
from playground.mdp.policy import Pending
from playground.mdp.solution import ProgressCallback
from playground.signals import STOP_SIGNALS, defer_signals, handle_signals, interrupt_once
from playground.usercode.child import Child, post_progress

POLL_INTERVAL = 0.1  # seconds
CHECKPOINT_OVERHEAD = 0.02  # the maximum fraction of the time that checkpoints take
STOP_TIMEOUT = 3.0  # seconds that the subprocess has to respond to an interrupt


class JobStatus(NamedTuple):
    fraction: float
    checkpoint: Checkpoint | None = None
    checkpoint_seconds: float = 0.0


class IsolatedJob:
    """The parent's side, with the interface of TrainingJob."""

    def __init__(self, name: str, config: JobConfig) -> None:
        self._progress: ProgressCallback = lambda fraction: None
        self._last_checkpoint = JobStatus(0)
        self._child = Child[JobStatus](
            name, _HostedJob, config, on_progress=self._receive_status, share_streams=True
        )
        self._is_idle = False

    def train(self, progress: ProgressCallback) -> Mismatch | None:
        return self._call_method(_HostedJob.train, progress)

    def get_checkpoint(self) -> Checkpoint | None:
        return self._last_checkpoint.checkpoint

    def evaluate(self, progress: ProgressCallback) -> JobResult:
        return self._call_method(_HostedJob.evaluate, progress)

    def close(self) -> None:
        if self._is_idle:
            self._child.wait_for_exit()
        self._child.close()

    def _receive_status(self, status: JobStatus) -> None:
        if status.checkpoint is not None:
            self._last_checkpoint = status
        self._progress(status.fraction)

    def _call_method[R](
        self, method: Callable[[_HostedJob], R | BaseException], progress: ProgressCallback
    ) -> R:
        """Forward the first interrupt. After a second one, or the timeout, stop waiting."""
        self._progress, self._is_idle = progress, False
        deadline = math.inf
        request = self._child.submit_request(method)
        while time.monotonic() < deadline:
            try:
                if deadline < math.inf:
                    self._child.send_interrupt()  # repeated, because an idle subprocess ignores it
                result = self._child.poll_response(request, POLL_INTERVAL)
            except Pending:
                continue
            except KeyboardInterrupt:
                if deadline < math.inf:
                    raise
                timeout = STOP_TIMEOUT + 2 * self._last_checkpoint.checkpoint_seconds
                deadline = time.monotonic() + timeout
                continue
            except InputError:
                if deadline < math.inf:  # the interrupt arrived before its handler was installed
                    break
                raise
            self._is_idle = True
            if isinstance(result, BaseException):
                raise result
            return result
        raise KeyboardInterrupt


class _HostedJob:
    """The subprocess's side. It returns errors, so that it stays alive to exit normally."""

    def __init__(self, config: JobConfig) -> None:
        self._job = TrainingJob(config)
        self._next_status_time = self._next_checkpoint_time = 0.0
        self._handlers = ExitStack()  # never closed: between calls, signals are ignored
        self._handlers.enter_context(handle_signals(STOP_SIGNALS, lambda number: None))

    def train(self) -> Mismatch | BaseException | None:
        result = self._run_interruptibly(partial(self._job.train, self._report_training))
        error = self._post_checkpoint(1)
        if error is not None and result is None:
            if self._job.config.output_path is not None:
                return error
            print(error, file=sys.stderr)
        return result

    def evaluate(self) -> JobResult | BaseException:
        return self._run_interruptibly(partial(self._job.evaluate, self._report_progress))

    def _run_interruptibly[R](self, function: Callable[[], R]) -> R | BaseException:
        try:
            with interrupt_once(STOP_SIGNALS):
                return function()
        except InputError as error:
            return error.copy()
        except KeyboardInterrupt:
            return KeyboardInterrupt()

    def _report_training(self, fraction: float) -> None:
        run = self._job.run
        is_due = time.monotonic() >= self._next_checkpoint_time
        if is_due and run is not None and run.steps >= MIN_AUTOSAVE_STEPS:
            self._post_checkpoint(fraction)
        else:
            self._report_progress(fraction)

    def _report_progress(self, fraction: float) -> None:
        if (now := time.monotonic()) >= self._next_status_time:
            self._next_status_time = now + POLL_INTERVAL
            _post_status(JobStatus(fraction))

    def _post_checkpoint(self, fraction: float) -> InputError | None:
        """Return the error, if the learner's policy cannot be exported."""
        start_time = time.monotonic()
        try:
            checkpoint, error = self._job.get_checkpoint(), None
        except InputError as export_error:
            checkpoint, error = None, export_error.copy()
        _post_status(JobStatus(fraction, checkpoint, time.monotonic() - start_time))
        interval = max(POLL_INTERVAL, (time.monotonic() - start_time) / CHECKPOINT_OVERHEAD)
        self._next_checkpoint_time = time.monotonic() + interval
        return error


def _post_status(status: JobStatus) -> None:
    with defer_signals():  # a partly written message would corrupt the pipe
        post_progress(status)
