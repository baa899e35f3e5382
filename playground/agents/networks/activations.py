"""The activation functions and their derivatives, for compiled loops."""

import numpy as np

from playground.mdp.jit import jitable

LINEAR, RELU, TANH = range(3)
ZERO, ONE = np.float32(0), np.float32(1)
# tanh(x) / x as a ratio of polynomials in x^2, fitted for the least maximum error up to 6.5.
TANH_NUMERATOR = np.array([0.00145445987, 0.113894485, 1], np.float32)
TANH_DENOMINATOR = np.array([5.24965726e-05, 0.0172561797, 0.44716116, 1], np.float32)
TANH_SATURATION = np.float32(6)  # the ratio reaches 1 just beyond this


@jitable
def approximate_tanh(x: np.float32) -> np.float32:
    """It is within 2e-5 of tanh, and unlike a library call it vectorises."""
    x = -TANH_SATURATION if x < -TANH_SATURATION else x
    x = TANH_SATURATION if x > TANH_SATURATION else x
    top, bottom, square = TANH_NUMERATOR, TANH_DENOMINATOR, x * x
    numerator = (top[0] * square + top[1]) * square + top[2]
    denominator = ((bottom[0] * square + bottom[1]) * square + bottom[2]) * square + bottom[3]
    return x * numerator / denominator


@jitable
def apply_activation(value: np.float32, activation: int) -> np.float32:
    if activation == TANH:
        return approximate_tanh(value)
    return ZERO if activation == RELU and value < ZERO else value


@jitable
def compute_activation_slope(output: np.float32, activation: int) -> np.float32:
    """Return the derivative at the point where the activation's value is `output`."""
    if activation == TANH:
        return ONE - output * output
    return ZERO if activation == RELU and output <= ZERO else ONE
