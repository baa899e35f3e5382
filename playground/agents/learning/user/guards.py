"""Conditions under which a compiled operation gives Python's result. Numba compiles them.

Each docstring is the reason that the user sees when the condition is false.
"""

import math
from collections.abc import Iterable

from playground.mdp.arrays import Bools, Floats

INTEGER_LIMIT = 2**53  # below it, int64 and float64 both represent every integer


def is_small_integer(value: int) -> bool:
    """an integer reaches 2**53"""
    return -INTEGER_LIMIT < value < INTEGER_LIMIT


def is_small_product(left: int, right: int) -> bool:
    """an integer product reaches 2**53"""
    return abs(float(left) * float(right)) < INTEGER_LIMIT


def is_exact_if_integral(result: float, left: float, right: float) -> bool:
    """arithmetic on whole numbers reaches 2**53"""
    # A variable that holds an int on one path and a float on another is compiled as a float.
    if abs(result) < INTEGER_LIMIT or max(abs(left), abs(right)) >= INTEGER_LIMIT:
        return True
    return left % 1 != 0 or right % 1 != 0


def is_small_left_shift(value: int, count: int) -> bool:
    """a shift count is negative, or the result reaches 2**53"""
    return 0 <= count < 53 and abs(value) < INTEGER_LIMIT >> count


def is_valid_right_shift(value: int, count: int) -> bool:
    """a shift count is outside 0 to 63"""
    return 0 <= count < 64


def is_integer_power(result: float, exponent: int) -> bool:
    """an integer power has a negative exponent, or reaches 2**53"""
    return exponent >= 0 and abs(result) < INTEGER_LIMIT


def is_convertible_to_integer(value: float) -> bool:
    """a value that is converted to an integer is NaN, or reaches 2**53"""
    return abs(value) < INTEGER_LIMIT


def is_finite(value: float) -> bool:
    """a math function, **, // or % involves a value that is not finite"""
    return math.isfinite(value)


def is_not_nan(value: float) -> bool:
    """an operand of max, min or `in` is NaN"""
    return not math.isnan(value)


def has_no_nan(values: Iterable[float]) -> bool:
    """an argument of max or min contains NaN"""
    nan_count = 0
    for value in values:
        nan_count += math.isnan(value)
    return nan_count == 0


def is_matching_mask(array: Floats, mask: Bools, axis: int) -> bool:
    """a boolean index has the wrong length"""
    return array.shape[axis] == len(mask)


def are_disjoint(target: Floats, source: Floats) -> bool:
    """the operands of an in-place operation overlap, or differ in shape"""
    distance = abs(float(target.ctypes.data) - float(source.ctypes.data))
    return target.shape == source.shape and distance >= target.nbytes


def is_single_block(values: Floats) -> bool:
    """a sum or a mean has no elements, or more than 128"""
    return 0 < len(values) <= 128


def sum_like_numpy(values: Floats) -> float:
    """Add one block in NumPy's order, with eight accumulators, so that it rounds the same."""
    total, unrolled_count = 0.0, len(values) // 8 * 8
    if unrolled_count:
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = 0.0
        for start in range(0, unrolled_count, 8):
            s0, s1 = s0 + values[start], s1 + values[start + 1]
            s2, s3 = s2 + values[start + 2], s3 + values[start + 3]
            s4, s5 = s4 + values[start + 4], s5 + values[start + 5]
            s6, s7 = s6 + values[start + 6], s7 + values[start + 7]
        total = ((s0 + s1) + (s2 + s3)) + ((s4 + s5) + (s6 + s7))
    for index in range(unrolled_count, len(values)):
        total += values[index]
    return total
