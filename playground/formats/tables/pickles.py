"""Reads pickles of arrays and built-in containers without executing the globals that they name.

A pickle can call any global that `find_class` returns, and NumPy's constructors can be made to
read arbitrary memory. So it gets proxies, which only build arrays from bytes.
"""

import pickle
import pickletools
from collections.abc import Callable
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.typing import DTypeLike

from playground import limits
from playground.errors import InputError
from playground.formats.tables.table import SIZE_HINT, Cells

type Data = bytes | str | list[object]
type Shape = tuple[int, ...]


class _DtypeProxy:
    def __init__(self, code: str, *flags: object) -> None:
        self.dtype = np.dtype(str(code))

    def __setstate__(self, state: tuple[int, Literal["<", ">", "|"]]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _ArrayProxy:
    """NumPy pickles an empty array and then sets its state. `np.asarray` returns the result."""

    def __init__(self, *unused: object) -> None:
        self.array: Cells = np.empty(0)

    def __setstate__(self, state: tuple[int, Shape, _DtypeProxy, bool, Data]) -> None:
        _, shape, dtype, is_fortran, data = state
        self.array = _build_array(data, dtype, shape, "F" if is_fortran else "C")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Cells:
        return np.asarray(self.array, dtype)


class _FactoryProxy:
    """The factory of a defaultdict, such as partial(np.zeros, 4). It is never called."""

    def __init__(self, *unused: object) -> None: ...

    def __setstate__(self, state: object) -> None: ...


def _build_array(
    data: Data,
    dtype: _DtypeProxy,
    shape: Shape,
    order: Literal["C", "F"],
    axes: Shape | None = None,
) -> Cells:
    if isinstance(data, list):
        return np.fromiter(data, object).reshape(shape)
    items = np.frombuffer(_encode_text(data) if isinstance(data, str) else data, dtype.dtype)
    return items.reshape(shape).transpose(axes) if axes else items.reshape(shape, order=order)


def _build_scalar(dtype: _DtypeProxy, data: Data) -> object:
    return _build_array(data, dtype, (), "C").item()


def _encode_text(text: str = "", encoding: str = "") -> bytes:
    return text.encode("latin-1")


def _build_dict(*default_factory: object) -> dict[object, object]:
    return {}


_ALLOWED_GLOBALS = {
    "numpy.ndarray": _ArrayProxy,
    "numpy.dtype": _DtypeProxy,
    "numpy._core.multiarray._reconstruct": _ArrayProxy,
    "numpy._core.multiarray.scalar": _build_scalar,
    "numpy._core.numeric._frombuffer": _build_array,
    "_codecs.encode": _encode_text,
    "collections.OrderedDict": _build_dict,
    "collections.defaultdict": _build_dict,
    # These appear as a defaultdict's factory, which is never called.
    **dict.fromkeys(["builtins.float", "builtins.int", "builtins.list", "builtins.dict"]),
    "functools.partial": _FactoryProxy,
    "numpy.zeros": None,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Callable[..., object]:
        module_name = module.replace("numpy.core", "numpy._core").replace("__builtin__", "builtins")
        if module.partition(".")[0] == "pandas":
            raise InputError(
                "this pickle holds a pandas object, and loading that could run code. Save the"
                " table with to_csv or to_json."
            )
        if f"{module_name}.{name}" not in _ALLOWED_GLOBALS:
            raise InputError(
                f"this pickle holds {module[:80]}.{name[:80]}, and loading that could run code."
                " Only arrays, lists and dicts are read: save the table alone, with np.save."
            )
        proxy: Any = _ALLOWED_GLOBALS[f"{module_name}.{name}"]
        # A new function each time, since a pickle can also set attributes on a global.
        return lambda *arguments: proxy(*arguments)


def _check_tuple_sizes(file: BinaryIO) -> None:
    """Simulate the unpickler's stack, and count the items of each tuple at each use.

    Hashing a dict key recurses without a limit, so nested tuples could crash or hang Python.
    """
    sizes: list[int] = []  # of the items on the unpickler's stack
    marks: list[int] = []
    memo: dict[object, int] = {}
    total = 0
    for opcode, argument, _ in pickletools.genops(file):
        if opcode.name == "MARK":
            marks.append(len(sizes))
        elif opcode.name.endswith(("PUT", "MEMOIZE")):
            if (argument or 0) > len(memo) + 1:  # the memo would grow to that size
                raise ValueError("its parts are not numbered in order")
            memo[len(memo) if argument is None else argument] = sizes[-1]
        else:
            first = len(sizes) - len(opcode.stack_before)
            if pickletools.markobject in opcode.stack_before:
                first = marks.pop() - opcode.stack_before.index(pickletools.markobject)
            size = sizes[first] if first < len(sizes) else 1
            if "TUPLE" in opcode.name:
                total += (size := 1 + sum(sizes[first:]))
            elif opcode.name.endswith(("GET", "DUP")):
                total += (size := memo.get(argument, size))
            sizes[first:] = [size] * len(opcode.stack_after)
            limits.require_within(total, limits.TABLE_CELLS, "nested items", SIZE_HINT)


def unpickle(file: BinaryIO) -> object:
    start = file.tell()
    _check_tuple_sizes(file)
    file.seek(start)
    return _Unpickler(file, encoding="latin-1").load()
