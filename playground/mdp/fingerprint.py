"""Describes everything that Numba freezes into a function's machine code."""

from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

import numpy as np

_LIBRARIES = ("numpy", "numba")


def get_fingerprint(function: object) -> list[object]:
    """Return the bytecode and constants of `function` and of the functions that it references.

    It describes the loaded objects, since their source files may have been edited after import.
    Its `repr` is the same in every process that has loaded the same code.
    """
    return list(_describe_value(function, (), set()))


def get_referenced_names(code: CodeType) -> tuple[str, ...]:
    """Return the global and attribute names in `code`, including its nested functions."""
    names = code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += get_referenced_names(constant)
    return names


def is_library_function(function: FunctionType) -> bool:
    """Return whether Numba substitutes its own implementation for `function`."""
    return str(function.__module__).partition(".")[0] in _LIBRARIES


def _describe_value(
    value: object, names: tuple[str, ...], visited: set[object]
) -> Iterator[object]:
    """`names` are the attributes that the referencing function may read from a module."""
    if isinstance(value, ModuleType):
        yield value.__name__
        if (value, names) not in visited:
            visited.add((value, names))
            yield from _describe_namespace(vars(value), names, visited)
    elif isinstance(value, FunctionType) and not is_library_function(value):
        yield value.__qualname__
        if value not in visited:
            visited.add(value)
            names = get_referenced_names(value.__code__)
            cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
            defaults = value.__defaults__, tuple((value.__kwdefaults__ or {}).items())
            yield from _describe_value((value.__code__, cells, defaults), names, visited)
            yield from _describe_namespace(value.__globals__, names, visited)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_freevars
        yield from _describe_value(value.co_consts, names, visited)
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _describe_value(item, names, visited)
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, value.tobytes()
    elif isinstance(value, type):
        yield value.__qualname__, getattr(value, "_fields", None)
    elif hasattr(value, "py_func"):  # a Numba dispatcher
        yield from _describe_value(value.py_func, names, visited)
    else:
        yield getattr(value, "__name__", None) or repr(value)


def _describe_namespace(
    namespace: dict[str, object], names: tuple[str, ...], visited: set[object]
) -> Iterator[object]:
    for name in names:
        if name in namespace:
            yield name
            yield from _describe_value(namespace[name], names, visited)
