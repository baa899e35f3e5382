"""An object hosted in a subprocess, where users' code cannot crash or block the screen.

    child = Child("agent.py", Agent, *arguments)         # calls Agent(*arguments) in the subprocess
    request = child.submit_request(Agent.train, 1000)    # does not block
    child.poll_response(request, timeout=0.002)          # may raise Pending or InputError

It is a plain subprocess fed by cloudpickle: `multiprocessing` would rerun an unguarded script on
macOS and Windows, and cannot send a lambda. Threads serve its pipes, which Windows cannot poll.
"""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import time
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any, Never

import cloudpickle

from playground.errors import InputError
from playground.mdp.policy import Pending
from playground.usercode.captured_output import CapturedOutput
from playground.usercode.loading import wrap_user_errors

type _MessageQueue = SimpleQueue[bytes | None]  # None is end of file

_MIN_PIPE_CAPACITY = 2048  # bytes
_PROGRESS_TAG, _ERROR_TAG = -1, -2  # any other message is tagged with its request number
_SERVER_SCRIPT = (
    "import sys; sys.path[:] = sys.argv[1:];"
    " from playground.usercode.child import serve_requests; serve_requests({})"
)
# The watchdog's stdin closes however the parent exits. A thread in the child could miss that:
# a native call that hangs may never release the GIL.
_WATCHDOG_SCRIPT = (
    "import os, sys; sys.stdin.read(); getattr(os, 'killpg', os.kill)(int(sys.argv[1]), 9)"
)

_response_pipe: IO[bytes] | None = None  # set only in a child


class Request[Result](int):
    """A request's sequence number, parameterised by the type of its result."""


class Child[Progress]:
    """Requests run in order. The first error is the response to all later requests."""

    def __init__(
        self,
        name: str,
        factory: Callable[..., object],
        *arguments: object,
        on_progress: Callable[[Progress], None] | None = None,
        share_streams: bool = False,
    ) -> None:
        """`poll_response` calls `on_progress` with each value of the child's `post_progress`.

        With `share_streams` the child prints straight to this process's stderr and, on POSIX,
        reads its stdin, so that `breakpoint()` works.
        """
        self.name = name  # of the user's code, in error messages
        self._on_progress = on_progress
        message = self._serialize_request((name, factory, arguments))
        self._process = process = _start_server(share_streams)
        watchdog = _start_python(
            "-I", "-S", "-c", _WATCHDOG_SCRIPT, str(process.pid), output=subprocess.DEVNULL
        )
        self._send_queue: _MessageQueue = SimpleQueue()
        self._receive_queue: _MessageQueue = SimpleQueue()
        self._output = CapturedOutput()
        self._last_submitted, self._last_completed = 0, -1  # request 0 is the construction
        self._result: Any = None  # of the last completed request
        self._error: InputError | None = None
        self.latest_progress: Progress | None = None  # as of the last `poll_response`
        self.last_message_time = time.monotonic()
        self.close = weakref.finalize(self, _kill_processes, process, watchdog, self._send_queue)
        self._send_queue.put(message)
        create_thread = partial(Thread, daemon=True)
        self._output_thread = create_thread(target=self._output.drain_pipe, args=[process.stderr])
        if process.stderr is not None:
            self._output_thread.start()
        create_thread(target=_run_sender, args=[self._send_queue, process.stdin]).start()
        create_thread(target=_run_receiver, args=[process.stdout, self._receive_queue]).start()

    def submit_request[*Arguments, Result](
        self, method: Callable[[Never, *Arguments], Result], *arguments: *Arguments
    ) -> Request[Result]:
        """Call a method of the hosted object asynchronously. Polling its response is optional."""
        message = self._serialize_request((method.__name__, arguments))
        if self._last_completed == self._last_submitted and len(message) < _MIN_PIPE_CAPACITY:
            assert self._process.stdin is not None
            with suppress(OSError, ValueError):  # `poll_response` reports a dead process
                _write_message(self._process.stdin, message)  # cannot block; saves a thread switch
        else:
            self._send_queue.put(message)
        self._last_submitted += 1
        return Request(self._last_submitted)

    def poll_response[Result](
        self, request: Request[Result], timeout: float | None = None
    ) -> Result:
        """Return the result, or raise Pending after `timeout` seconds. Discard earlier results."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while self._last_completed < request:
            if self._error is not None:
                raise self._error.copy()
            # Wait in short intervals, because Ctrl+C cannot interrupt a wait on Windows.
            interval = 0.1 if deadline is None else max(0, deadline - time.monotonic())
            try:
                self._handle_message(self._receive_queue.get(timeout=interval))
            except Empty:
                if deadline is not None:
                    raise Pending from None
        return self._result

    def read_output(self) -> str:
        """Return the complete lines that the child has printed since the last call."""
        return self._output.pop_lines()

    def close_and_drain(self) -> None:
        """Kill the child, and wait for its remaining output."""
        self.close()
        if self._output_thread.is_alive():
            self._output_thread.join(0.5)

    def send_interrupt(self) -> None:
        """Send SIGTERM. On Windows, a child that shares the console gets Ctrl+C itself."""
        if sys.platform != "win32":
            self._process.terminate()

    def wait_for_exit(self) -> None:
        """Let an idle child exit normally, so that it flushes its files and runs `atexit`."""
        self._send_queue.put(None)
        self._process.wait()

    def _serialize_request(self, request: object) -> bytes:
        try:
            return bytes(cloudpickle.dumps(request))
        except Exception as error:
            raise InputError(
                f"{self.name} cannot be sent to a subprocess ({error}). Put it in a file, and give"
                " the file's path."
            ) from None

    def _handle_message(self, message: bytes | None) -> None:
        self.last_message_time = time.monotonic()
        message = message or pickle.dumps((_ERROR_TAG, self._build_exit_error()))
        tag, value = pickle.loads(message)
        if tag == _PROGRESS_TAG:
            self.latest_progress = value
            if self._on_progress is not None:
                self._on_progress(value)
        elif tag == _ERROR_TAG:
            self._error = value
            self.close_and_drain()
        else:
            self._last_completed, self._result = tag, value

    def _build_exit_error(self) -> InputError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.2)
        status = self._process.returncode or 0
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return InputError(
            f"{self.name} failed: its process died ({cause}). Look for a crash in native code, a"
            " call of os._exit, or too little memory."
        )


def _start_server(share_streams: bool) -> subprocess.Popen[bytes]:
    with ExitStack() as stack:
        stdin_copy = None
        if share_streams and sys.platform != "win32" and sys.__stdin__ is not None:
            stdin_copy = os.dup(0)
            stack.callback(os.close, stdin_copy)
        return _start_python(
            *("-u", "-c", _SERVER_SCRIPT.format(stdin_copy), *sys.path),
            output=subprocess.PIPE,
            share_stderr=share_streams,
            pass_fds=() if stdin_copy is None else (stdin_copy,),
        )


def _start_python(
    *arguments: str, output: int, share_stderr: bool = False, pass_fds: tuple[int, ...] = ()
) -> subprocess.Popen[bytes]:
    """Start an interpreter in a new session, which the terminal's signals do not reach."""
    return subprocess.Popen(
        [sys.executable, *arguments],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=None if share_stderr else output,
        pass_fds=pass_fds,
        env={**os.environ, "PYTHONIOENCODING": "utf-8:backslashreplace"},
        start_new_session=True,
        creationflags=0 if share_stderr else getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _kill_processes(
    server: subprocess.Popen[bytes], watchdog: subprocess.Popen[bytes], send_queue: _MessageQueue
) -> None:
    with watchdog:
        watchdog.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(server.pid, signal.SIGKILL)  # and its descendants
    server.kill()
    server.wait()
    send_queue.put(None)


def _write_message(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8) + message)
    pipe.flush()


def _read_message(pipe: IO[bytes]) -> bytes | None:
    size = int.from_bytes(pipe.read(8))
    message = pipe.read(size)
    return message if 0 < size == len(message) else None


def _run_sender(send_queue: _MessageQueue, pipe: IO[bytes]) -> None:
    with suppress(OSError), pipe:
        while message := send_queue.get():
            _write_message(pipe, message)


def _run_receiver(pipe: IO[bytes], receive_queue: _MessageQueue) -> None:
    with pipe:
        while message := _read_message(pipe):
            receive_queue.put(message)
    receive_queue.put(None)


def post_progress(progress: object) -> None:
    """In a child, set the parent's `Child.latest_progress`. Elsewhere, do nothing."""
    _send_response(_PROGRESS_TAG, progress)


def _send_response(tag: int, value: object) -> None:
    if _response_pipe is not None:
        _write_message(_response_pipe, pickle.dumps((tag, value)))


def serve_requests(stdin_descriptor: int | None = None) -> None:
    """The child's entry point: construct the object, and serve requests until one fails."""
    global _response_pipe
    # Move the pipes off the standard descriptors, so that the user's code cannot use them.
    request_pipe, _response_pipe = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(stdin_descriptor or os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable(all_threads=False)
    del sys.argv[1:]
    try:
        with wrap_user_errors("The code", "while being unpickled in a subprocess"):
            name, factory, arguments = pickle.loads(_read_message(request_pipe) or b"")
        with wrap_user_errors(name):
            hosted_object, request_number = factory(*arguments), 0
            _send_response(request_number, None)
            while message := _read_message(request_pipe):
                method_name, arguments = pickle.loads(message)
                request_number += 1
                _send_response(request_number, getattr(hosted_object, method_name)(*arguments))
    except InputError as error:
        _send_response(_ERROR_TAG, error.copy())
