"""The options of Gymnasium's `reset` in the classic control tasks."""

from collections.abc import Mapping

import numpy as np

from playground.errors import InputError


def read_start_bounds(
    options: Mapping[str, object], default_low: float, default_high: float
) -> tuple[float, float]:
    bounds = options.get("low", default_low), options.get("high", default_high)
    low, high = np.array(bounds, float).tolist()
    if not low <= high:
        raise InputError(f"options has low={low:g} and high={high:g}, but needs low <= high.")
    return low, high
