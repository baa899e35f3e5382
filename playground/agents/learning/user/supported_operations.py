"""The operations that a compiled update rule may use.

This is an allowlist: each operation gives Python's result bit for bit, as it is or with a guard or
a replacement from `checked_lowering`. A rule that uses any other operation is interpreted.
"""

import math
import operator
from collections.abc import Sequence
from functools import cache

import numpy as np
from numba import types
from numba.core.inline_closurecall import length_of_iterator
from numba.np.unsafe.ndarray import empty_inferred

COMPARISONS = {operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge}
BASIC_ARITHMETIC = {operator.add, operator.sub, operator.mul, operator.truediv}
BITWISE = {operator.and_, operator.or_, operator.xor}
POWERS = {operator.pow, pow, math.pow}
SUMS = {sum, np.sum, np.mean}
INTEGER_CONVERSIONS = {int, round, math.floor, math.ceil, math.trunc}
_TRANSCENDENTAL_NAMES = "exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos", "tanh"
MATH_FUNCTIONS = {math.sqrt, *(getattr(math, name) for name in _TRANSCENDENTAL_NAMES)}
_NUMPY_TRANSCENDENTALS = {getattr(np, name) for name in _TRANSCENDENTAL_NAMES}
_UNARY_FUNCTIONS = {
    *(abs, bool, float, len, math.fabs, math.isfinite, math.isinf, math.isnan),
    *(np.abs, np.sqrt, np.square, np.sign, np.isfinite, np.isinf, np.isnan, np.isneginf),
    *(np.max, np.amax, np.min, np.amin, np.argmax, np.argmin, np.any, np.all),
    *(np.copy, np.count_nonzero, np.flatnonzero, np.nonzero, np.float64),
    *INTEGER_CONVERSIONS,
    *MATH_FUNCTIONS,
    *_NUMPY_TRANSCENDENTALS,
    *SUMS,
}
_BINARY_FUNCTIONS = {np.maximum, np.minimum, *POWERS}
_VARIADIC_FUNCTIONS = {
    *(max, min, range, enumerate, zip, slice, list.append, np.where, np.array),
    *(np.zeros, np.ones, np.full, np.zeros_like, np.ones_like, np.full_like),
    *(empty_inferred, length_of_iterator),  # Numba's form of np.array([... for ...])
}
_METHOD_NAMES = "max", "min", "argmax", "argmin", "any", "all", "copy", "nonzero", "sum", "mean"
METHODS = {name: getattr(np, name) for name in _METHOD_NAMES} | {"append": list.append}
_SCALAR_TYPES = types.int64, types.float64, types.boolean


def get_dtype(value_type: types.Type) -> types.Type:
    """Return the element type of an array, or else the type without its literal value."""
    if isinstance(value_type, types.Array):
        return value_type.dtype
    return types.unliteral(value_type)


def is_supported_type(value_type: types.Type) -> bool:
    """Numba promotes other numeric types by rules that differ from NumPy's."""
    if isinstance(value_type, types.Array) and value_type.ndim == 0:
        return False
    if isinstance(value_type, types.Number | types.Array | types.Optional):
        return get_dtype(value_type) in _SCALAR_TYPES
    return True


def is_supported_attribute(owner_type: types.Type, name: str) -> bool:
    if isinstance(owner_type, types.Module | types.BaseNamedTuple):
        return True
    return name in METHODS or name in ("shape", "size", "ndim", "T")


def is_supported_operator(function: object, operand_types: Sequence[types.Type]) -> bool:
    dtypes = [get_dtype(operand) for operand in operand_types]
    has_array = any(isinstance(operand, types.Array) for operand in operand_types)
    if function in (operator.is_, operator.is_not):
        return types.none in dtypes
    if function in (operator.contains, operator.not_):
        return True
    if not all(dtype in _SCALAR_TYPES for dtype in dtypes):
        return function in COMPARISONS and types.unicode_type in dtypes
    if function in COMPARISONS | BITWISE:
        return True
    # True + True is 2 for Python's booleans and True for NumPy's, and Numba has one type for both.
    if all(dtype == types.boolean for dtype in dtypes):
        return function is operator.invert and has_array
    if function in (*BASIC_ARITHMETIC, operator.neg, operator.pos, operator.invert):
        return True
    return not has_array and types.boolean not in dtypes and function is not operator.matmul


def is_supported_call(function: object, argument_types: Sequence[types.Type]) -> bool:
    arguments = [types.unliteral(argument) for argument in argument_types]
    if types.boolean in arguments and function not in (bool, int, float, np.full):
        return False
    if function in _VARIADIC_FUNCTIONS:
        return True
    if function is np.arange:
        return all(argument == types.int64 for argument in arguments)
    if function in _BINARY_FUNCTIONS:
        return len(arguments) == 2
    if function not in _UNARY_FUNCTIONS or len(arguments) != 1:
        return False
    if function in SUMS:  # Python sums a list of floats with compensation
        return isinstance(arguments[0], types.Array) and arguments[0].ndim == 1
    if function in INTEGER_CONVERSIONS or function is float:
        return not isinstance(arguments[0], types.Array)
    return function not in _NUMPY_TRANSCENDENTALS or matches_math_module(function)


@cache
def matches_math_module(ufunc: np.ufunc) -> bool:
    """Compiled code calls the C library, but on some CPUs NumPy has SIMD implementations."""
    samples = np.geomspace(1e-3, 30, 4096)
    return ufunc(samples).tolist() == list(map(getattr(math, ufunc.__name__), samples))
