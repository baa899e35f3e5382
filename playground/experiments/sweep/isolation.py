"""Run users' code in subprocesses, one call at a time in each, whatever the executor.

Threads would share the global generators, `sys.modules` and `sys.path`, and a crash would end the
sweep or break the executor. A subprocess is reused by later calls that have the same key.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Lock, Timer
from typing import NamedTuple

from playground.mdp.policy import Pending
from playground.usercode.child import Child, Request

MAX_IDLE_COUNT = 4
IDLE_TIMEOUT = 10.0  # seconds; a cluster's worker is not notified when a sweep ends
_POLL_INTERVAL = 0.05  # seconds


class ProcessKey(NamedTuple):
    """Two learners never share a process, because either may change its global state."""

    sweep_id: str
    learner_label: str


class _Dispatcher:
    """The object that a subprocess hosts."""

    def call_function[Result](self, function: Callable[[], Result]) -> Result:
        return function()


_idle_lock = Lock()
_idle_children: dict[Child[None], tuple[ProcessKey, Timer]] = {}  # oldest first


def call_in_subprocess[Result](key: ProcessKey, call: Callable[[], Result]) -> Result:
    """Return `call()`. Raise InputError if it raises or its process dies."""
    child = _acquire_child(key)
    try:
        request: Request[Result] = child.submit_request(_Dispatcher.call_function, call)
        while True:
            with suppress(Pending):
                result = child.poll_response(request, _POLL_INTERVAL)
                break
            _forward_output(child)
    except BaseException:
        _close_child(child)
        raise
    _forward_output(child)
    _release_child(key, child)
    return result


def close_idle_subprocesses(sweep_id: str) -> None:
    with _idle_lock:
        children = [child for child, (key, _) in _idle_children.items() if key.sweep_id == sweep_id]
    for child in children:
        _close_if_idle(child)


def _acquire_child(key: ProcessKey) -> Child[None]:
    with _idle_lock:
        for child, (child_key, timer) in _idle_children.items():
            if child_key == key:
                timer.cancel()
                del _idle_children[child]
                return child
    return Child(key.learner_label, _Dispatcher)


def _release_child(key: ProcessKey, child: Child[None]) -> None:
    timer = Timer(IDLE_TIMEOUT, _close_if_idle, [child])
    timer.daemon = True
    with _idle_lock:
        _idle_children[child] = key, timer
        timer.start()
        evicted_children = list(_idle_children)[:-MAX_IDLE_COUNT]
    for evicted_child in evicted_children:
        _close_if_idle(evicted_child)


def _close_if_idle(child: Child[None]) -> None:
    with _idle_lock:
        entry = _idle_children.pop(child, None)
    if entry is not None:
        entry[1].cancel()
        _close_child(child)


def _close_child(child: Child[None]) -> None:
    child.close_and_drain()
    _forward_output(child)


def _forward_output(child: Child[None]) -> None:
    if (output := child.read_output()) and sys.stderr is not None:
        with suppress(OSError):  # a closed terminal must not fail the run
            sys.stderr.write(output)
