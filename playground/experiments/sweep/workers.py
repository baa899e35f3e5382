"""Distributes calls over an executor, which by default has one process for each core."""

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from threading import Thread

lazy import loky

from playground.errors import InputError

_WORKER_ENV = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def iterate_completed_calls[Result](
    calls: Mapping[str, Callable[[], Result]],
    executor: Executor | None,
    worker_count: int | None,
    on_poll: Callable[[], None],
) -> Generator[tuple[str, Result]]:
    """Yield each call's key and result on completion. Closing the generator cancels the rest."""
    if executor is None and (worker_count == 1 or len(calls) <= 1):
        yield from ((key, call()) for key, call in calls.items())
        return
    pool = None
    if executor is None:
        executor = pool = _start_pool(min(worker_count or loky.cpu_count(), len(calls)))
    completed: SimpleQueue[Future[Result]] = SimpleQueue()
    pending: dict[Future[Result], str] = {}
    try:
        for key, call in calls.items():
            pending[future := executor.submit(call)] = key
            future.add_done_callback(completed.put)
        while pending:
            on_poll()
            with suppress(Empty):  # on Windows, Ctrl+C does not interrupt a wait without a timeout
                future = completed.get(timeout=0.2)
                yield pending.pop(future), future.result()
    except BrokenExecutor:
        raise InputError(
            "A worker process died, probably because memory ran out. Use fewer workers."
        ) from None
    finally:
        if pool:
            pool.shutdown(kill_workers=True)
        else:
            for future in pending:
                future.cancel()


def _start_pool(worker_count: int) -> loky.ProcessPoolExecutor:
    """Unlike multiprocessing, loky does not rerun the user's script."""
    # loky's resource tracker starts here and inherits the signal mask. If SIGHUP killed it, its
    # replacement would print a traceback for each semaphore.
    with ExitStack() as stack:
        if sys.platform != "win32":
            previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, previous_mask)
        return loky.ProcessPoolExecutor(
            worker_count, initializer=_initialize_worker, initargs=(os.getpid(),), env=_WORKER_ENV
        )


def _initialize_worker(parent_pid: int) -> None:
    Thread(target=_exit_with_parent, args=[parent_pid], daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl+C, and kills its workers
    if sys.stderr is None:  # under pythonw, as in IDLE on Windows; loky's faulthandler needs one
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
    sys.stdout = sys.stderr  # stdout is reserved for the results
    with suppress(OSError):
        os.dup2(2, 1)


def _exit_with_parent(parent_pid: int) -> None:
    """loky's workers would block for ever after their parent is killed."""
    if sys.platform == "win32" and (parent := multiprocessing.parent_process()):
        parent.join()
    else:
        while os.getppid() == parent_pid:
            time.sleep(0.5)
    os._exit(1)
