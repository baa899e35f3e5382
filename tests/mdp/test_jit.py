import ctypes
import errno
import queue
import signal
import sys
import threading
from pathlib import Path
from types import ModuleType

import numba
import pytest
from numba.extending import overload

from playground.mdp.jit import compile_loop


def test_uncacheable_loop_is_compiled():
    double = eval("lambda number: 2 * number")  # with no file, Numba finds no cache directory
    assert compile_loop(double)(21) == 42


SOURCE = """
from typing import NamedTuple

import {helper_name} as helper

class Pair(NamedTuple):
    {fields[0]}: int
    {fields[1]}: int

def make_loop(offset):
    def loop(pair):
        return helper.scale(pair.left) + offset
    return loop
"""
HELPER_SOURCE = """
from playground.mdp.jit import jitable

FACTOR = {factor}

@jitable
def scale(number):
    return number {operator} FACTOR
"""


@pytest.fixture
def run_loop(tmp_path, monkeypatch):
    """Import a loop again, as a new process does. Return its result and whether it was cached."""

    def import_source(name, source):
        path = tmp_path / f"{name}.py"
        path.write_text(source)
        module = ModuleType(name)
        monkeypatch.setitem(sys.modules, name, module)
        exec(compile(source, path, "exec"), vars(module))
        return module

    def run(offset=0, factor=2, operator="*", fields=("left", "right"), after_import=None):
        import_source("cached_helper", HELPER_SOURCE.format(factor=factor, operator=operator))
        module = import_source(
            "cached_loop", SOURCE.format(helper_name="cached_helper", fields=fields)
        )
        loop = compile_loop(module.make_loop(offset))
        if after_import:
            after_import()
        return loop(module.Pair(10, 20)), bool(loop.stats.cache_hits)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return run


def test_closures_of_one_function_have_separate_entries(run_loop):
    results = [run_loop(offset) for offset in (1, 2, 1, 2)]
    assert results == [(21, False), (22, False), (21, True), (22, True)]


def test_edits_outside_the_loop_invalidate_its_entry(run_loop, tmp_path):
    assert run_loop() == (20, False)
    assert run_loop(factor=3) == (30, False)
    assert run_loop(factor=3, operator="+") == (13, False)
    assert len(list(tmp_path.rglob("*.nbc"))) == 1
    assert run_loop(factor=3, operator="+", fields=("right", "left")) == (23, False)


def test_damaged_entry_is_recompiled_and_replaced(run_loop, tmp_path):
    run_loop(offset=1)
    [path] = tmp_path.rglob("*.nbc")
    content = path.read_bytes()
    run_loop(offset=2)
    [other_path] = set(tmp_path.rglob("*.nbc")) - {path}
    flipped = content[:999] + bytes([content[999] ^ 1]) + content[1000:]
    for damaged in (b"", content[:-9], flipped, other_path.read_bytes()):
        path.write_bytes(damaged)
        assert run_loop(offset=1) == (21, False)
    assert run_loop(offset=1) == (21, True)


def test_failed_write_does_not_raise_or_leave_files(run_loop, tmp_path, monkeypatch):
    def write_to_full_disk(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_to_full_disk)
    assert run_loop() == (20, False)
    assert not list((tmp_path / "cache").glob("*/*"))


def test_writer_with_outdated_code_does_not_poison_the_cache(run_loop, tmp_path):
    def upgrade_source():
        (tmp_path / "cached_helper.py").write_text(HELPER_SOURCE.format(factor=3, operator="*"))

    assert run_loop(after_import=upgrade_source) == (20, False)
    assert run_loop(factor=3) == (30, False)


def test_interrupt_inside_a_ctypes_callback_reaches_the_caller():
    @ctypes.CFUNCTYPE(None)
    def interrupt_callback():
        signal.raise_signal(signal.SIGINT)

    def get_one(): ...

    @overload(get_one)
    def implement_get_one():
        interrupt_callback()  # during compilation, like LLVM's object cache callback
        return lambda: 1

    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            compile_loop(lambda: get_one(), cache=False)()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def test_interrupt_does_not_wait_for_the_compiler():
    is_interrupted, wait_results = threading.Event(), queue.Queue()

    def get_one(): ...

    @overload(get_one)
    def implement_get_one():
        if not is_interrupted.is_set():
            signal.raise_signal(signal.SIGINT)
            wait_results.put(is_interrupted.wait(timeout=30))
        return lambda: 1

    loop = compile_loop(lambda: get_one(), cache=False)
    with pytest.raises(KeyboardInterrupt):
        loop()
    is_interrupted.set()
    assert wait_results.get(timeout=60)
    assert loop() == 1
