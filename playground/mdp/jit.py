"""Hot loops are plain Python functions over arrays. Numba compiles the same ones for large jobs.

Importing Numba takes longer than a small job does, so it is imported lazily.
"""

import atexit
from array import array
from collections.abc import Callable, Sequence
from contextvars import ContextVar, copy_context
from functools import cache, partial
from threading import Lock, Thread, current_thread, main_thread
from types import FunctionType, SimpleNamespace
from typing import NamedTuple, cast
lazy from concurrent.futures import Future

lazy import numba
lazy import numpy as np
lazy from numba.core.compiler_lock import global_compiler_lock
lazy from numba.extending import register_jitable

from playground.signals import JOB_THREAD_NAME, defer_signals
lazy from playground.mdp.jit_cache import compile_with_cache

SIGNAL_POLL_INTERVAL = 0.1  # seconds; on Windows, a signal does not end a wait
UNSIGNED = 2**32 - 1  # `index & UNSIGNED` spares compiled code the check for a negative index
MAX_LIST_LENGTH = 2**16  # a list is the fastest to index, but takes the most memory

# False on a screen's thread, where optional compilation would freeze the display.
can_wait_for_compiler = ContextVar("can_wait_for_compiler", default=True)
_registration_lock = Lock()
_unregistered_functions: list[Callable[..., object]] = []


def jitable[Function: Callable[..., object]](function: Function) -> Function:
    """Mark a function that compiled loops may call. It stays a plain function."""
    _unregistered_functions.append(function)
    return function


# A KeyboardInterrupt inside llvmlite is discarded by a callback, or corrupts its native objects.
@cache
@defer_signals()
def _create_dispatcher(
    loop: FunctionType,
    cache: bool = True,
    reorder: bool = False,
    vectorize: bool = True,
    **options: object,
) -> object:
    """`reorder` is the part of `fastmath` that sums in any order, and keeps NaN and inf.

    Turn `vectorize` off where inner loops have few iterations: its set-up would exceed their work.
    """
    with _registration_lock:  # no other thread may compile until every function is registered
        while _unregistered_functions:
            register_jitable(forceinline=True)(_unregistered_functions.pop())
    options = {"nogil": True} | options
    options |= {"fastmath": {"reassoc": True, "contract": True, "nsz": True}} if reorder else {}
    if cache:
        dispatcher = compile_with_cache(loop, options, vectorize)
    else:
        dispatcher = numba.njit(**options)(loop)
    if not numba.config.DISABLE_JIT:
        compiler = dispatcher.compile if vectorize else partial(_compile_scalar, dispatcher.compile)
        dispatcher.compile = partial(_compile_in_thread, compiler)  # type: ignore[method-assign]
    return dispatcher


def _compile_scalar[Result](
    compile_signature: Callable[[object], Result], signature: object
) -> Result:
    """Numba has only a global setting for vectorisation, which the compiler's lock protects."""
    with global_compiler_lock:
        setting, numba.config.LOOP_VECTORIZE = numba.config.LOOP_VECTORIZE, 0
        try:
            return compile_signature(signature)
        finally:
            numba.config.LOOP_VECTORIZE = setting


def _compile_in_thread[Result](
    compile_signature: Callable[[object], Result], signature: object
) -> Result:
    """Compiling can take seconds. Ctrl+C ends the wait for it, and never reaches llvmlite."""
    if current_thread() is not main_thread() or global_compiler_lock.is_locked():
        with defer_signals():  # a thread could not take the lock that this one holds
            return compile_signature(signature)
    future: Future[Result] = Future()

    def run_compiler() -> None:
        try:
            future.set_result(compile_signature(signature))
        except BaseException as error:
            future.set_exception(error)

    thread = Thread(
        target=copy_context().run, args=[run_compiler], name=JOB_THREAD_NAME, daemon=True
    )
    with defer_signals():
        thread.start()
        atexit.register(thread.join)  # LLVM must not be running when its library is unloaded
    while thread.is_alive():
        thread.join(SIGNAL_POLL_INTERVAL)
    atexit.unregister(thread.join)
    return future.result()


def compile_loop[Function: Callable[..., object]](
    loop: Function, when: bool = True, **options: bool | str
) -> Function:
    """Return `loop` compiled with Numba's `options`, or unchanged if `when` is false."""
    return cast(Function, _create_dispatcher(loop, **options)) if when else loop


def compile_entry_point[Result](
    function: Callable[..., Result], example_arguments: tuple[object, ...], **options: bool
) -> Callable[..., Result]:
    """Compile a short function that is called often. It must not allocate.

    Its arguments must have the types of the examples: checking them would take most of a call.
    """
    options = {"nogil": False, "_nrt": False} | options
    dispatcher = compile_loop(function, error_model="numpy", **options)
    if numba.config.DISABLE_JIT:
        return dispatcher
    signature = tuple(map(numba.typeof, example_arguments))
    if compiled := dispatcher.overloads.get(signature):  # type: ignore[attr-defined]
        return compiled.entry_point
    return dispatcher.compile(signature)  # type: ignore[attr-defined]


def compile_on_first_call[Function: Callable[..., object]](
    function: Function, **options: bool
) -> Function:
    """Like `compile_entry_point`, with the first call's arguments as the examples."""
    entry_point: Callable[..., object] | None = None

    def call_entry_point(*arguments: object) -> object:
        nonlocal entry_point
        entry_point = entry_point or compile_entry_point(function, arguments, **options)
        return entry_point(*arguments)

    return cast(Function, call_entry_point)


def build_records[Row: NamedTuple](row_type: type[Row], rows: Sequence[Row]) -> Sequence[Row]:
    """Return `rows` as a structured array, whose fields compiled code reads as attributes."""
    dtype = np.dtype(list(row_type.__annotations__.items()), align=True)
    return cast(Sequence[Row], np.array(rows, dtype))


def to_interpreted[T](value: T) -> T:
    """Copy the vectors in `value`, or in its nested tuples, to types that Python indexes faster."""
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(to_interpreted, value))
    if not isinstance(value, np.ndarray):
        return value
    if names := value.dtype.names:
        return cast(T, [SimpleNamespace(zip(names, row, strict=True)) for row in value.tolist()])
    if len(value) <= MAX_LIST_LENGTH:
        return cast(T, value.tolist())
    return cast(T, array("B" if value.dtype == bool else value.dtype.char, value.tobytes()))


def to_memoryviews[T](value: T) -> T:
    """Replace the arrays in `value`, or in its nested tuples, with views of the same memory.

    Python indexes a memoryview far faster than an array, and gets Python numbers from it.
    """
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(to_memoryviews, value))
    return cast(T, value.data) if isinstance(value, np.ndarray) else value


def run_loop[Result](loop: Callable[..., Result], compiled: bool, *arguments: object) -> Result:
    """Call a loop that only indexes its arrays."""
    if compiled:
        return compile_loop(loop)(*arguments)
    return loop(*to_memoryviews(arguments))
