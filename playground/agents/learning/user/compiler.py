"""Compiles a user's update with Numba, but only if its results will equal Python's."""

import dis
import re
import warnings
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import NamedTuple

import numba
import numpy as np
from numba import types
from numba.core.dispatcher import Dispatcher

from playground.agents.learning.user import checked_lowering
from playground.mdp.arrays import Ints
from playground.mdp.fingerprint import get_fingerprint, get_referenced_names, is_library_function
from playground.signals import defer_signals

_REASONS_BY_NAME = {
    "random": "it draws random numbers, and compiled code would not follow the seed",
    "print": "it prints",
}


class NotCompilableError(Exception):
    """The argument is the reason, as a clause that can follow a colon."""


class CompiledUpdate(NamedTuple):
    dispatcher: Callable[..., object]
    budget: Ints  # one element, which the machine code decrements; it raises below 0
    fingerprint: list[object]  # of the code and the global values that were compiled


def compile_update(update: Callable[..., object], uses_next_action: bool) -> CompiledUpdate:
    """Return guarded machine code. It never comes from a cache, nor goes into one."""
    if not isinstance(update, FunctionType):
        raise NotCompilableError("it is not a plain function")
    if numba.config.DISABLE_JIT:
        raise NotCompilableError("NUMBA_DISABLE_JIT is set")
    budget = np.zeros(1, np.int64)
    compiler = type("UpdateCompiler", (checked_lowering.CheckedCompiler,), {"budget": budget})
    dispatcher = _create_dispatcher(update, compiler, {})
    index, real = types.int64, types.float64
    signature = [real[:, ::1], index, index, real, index, real, real, *[index] * uses_next_action]
    function = dispatcher.py_func
    omitted_count = max(function.__code__.co_argcount - len(signature), 0)
    defaults = (function.__defaults__ or ())[-omitted_count:] if omitted_count else ()
    try:
        with warnings.catch_warnings(action="ignore"), defer_signals():
            dispatcher.compile((*signature, *map(types.Omitted, defaults)))
    except checked_lowering.UnsupportedOperationError as error:
        raise NotCompilableError(error.msg) from None
    except Exception as error:  # Numba's errors have no one base class
        raise NotCompilableError(_summarize_error(error)) from None
    dispatcher.disable_compile()
    return CompiledUpdate(dispatcher, budget, get_fingerprint(update))


def _create_dispatcher(
    function: FunctionType, compiler: type, dispatchers: dict[FunctionType, Dispatcher]
) -> Dispatcher:
    """Create dispatchers recursively for the user's functions that `function` references."""
    if function not in dispatchers:
        names = set(get_referenced_names(function.__code__))
        for name in names & _REASONS_BY_NAME.keys():
            raise NotCompilableError(_REASONS_BY_NAME[name])
        _reject_unbound_variables(function.__code__)
        scope = dict(function.__globals__)
        # The "python" error model raises on division by zero.
        options = {"boundscheck": True, "error_model": "python", "forceinline": True}
        dispatchers[function] = numba.njit(pipeline_class=compiler, **options)(
            _copy_function(function, scope)
        )
        for name in names & scope.keys():
            value = getattr(scope[name], "py_func", scope[name])
            if isinstance(value, FunctionType) and not is_library_function(value):
                scope[name] = _create_dispatcher(value, compiler, dispatchers)
            elif "random" in f"{getattr(value, '__module__', '')} {getattr(value, '__name__', '')}":
                raise NotCompilableError(_REASONS_BY_NAME["random"])
    return dispatchers[function]


def _copy_function(function: FunctionType, scope: dict[str, object]) -> FunctionType:
    """The copy has no annotations, which Numba would evaluate, and no keyword-only parameters,
    whose defaults it does not support."""
    code, keyword_defaults = function.__code__, function.__kwdefaults__ or {}
    defaults = function.__defaults__ or ()
    parameter_count = code.co_argcount + code.co_kwonlyargcount
    if len(keyword_defaults) == code.co_kwonlyargcount:
        keyword_names = code.co_varnames[code.co_argcount : parameter_count]
        defaults += tuple(keyword_defaults[name] for name in keyword_names)
        code = code.replace(co_argcount=parameter_count, co_kwonlyargcount=0)
    return FunctionType(code, scope, function.__name__, defaults or None, function.__closure__)


def _reject_unbound_variables(code: CodeType) -> None:
    """Where Python raises UnboundLocalError, compiled code reads 0."""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_FAST_CHECK":
            raise NotCompilableError(
                f"at line {instruction.line_number}, `{instruction.argval}` may be unassigned."
                " Give it an initial value"
            )
        if isinstance(instruction.argval, CodeType):
            _reject_unbound_variables(instruction.argval)


def _summarize_error(error: Exception) -> str:
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    lines = [line for line in text.splitlines() if line.strip() and "nopython mode" not in line]
    summary = (lines[0] if lines else type(error).__name__).strip()[:160].rstrip(".:")
    line = getattr(getattr(error, "loc", None), "line", None)
    return f'{f"at line {line}, " if line else ""}Numba reports "{summary}"'
