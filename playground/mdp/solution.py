"""The solver's result. It is a separate module so that a screen can import the solver lazily."""

from collections.abc import Callable
from dataclasses import dataclass

from playground.displayable import LevelBound, Plottable
from playground.mdp.arrays import Bools, Floats, Ints

type ProgressCallback = Callable[[float], None]
"""Receives the completed fraction of a long job. It may raise, which cancels the job."""


@dataclass(frozen=True, eq=False)
class Solution(LevelBound, Plottable):
    values: Floats  # [state]: V*; at gamma 1 it may be inf, -inf, or NaN for undefined
    q: Floats  # [state, action]: Q*; -inf for illegal actions
    policy: Ints  # [state]: a deterministic policy that attains `values`
    best: Bools  # [state, action]: the optimal actions, ties included
    start_value: float
    gamma: float
    error_bound: float  # on the absolute error of every finite value
