"""Conversion of NumPy values and non-finite floats for JSON."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from playground.mdp.arrays import Floats, Ints
from playground.mdp.model import Model


def mask_missing_states(by_state: Floats | Ints | None, model: Model | None) -> object:
    """Replace the entries of unused state numbers, such as those of walls, with None."""
    if by_state is None or model is None or model.exists.all():
        return by_state
    return np.ma.array(by_state, mask=~model.exists).tolist()


def to_json_value(value: object) -> Any:
    """Return `value` as built-in types, with infinity and NaN as strings."""
    if isinstance(value, np.ndarray | np.generic):
        is_finite = value.dtype.kind in "biuf" and np.isfinite(value).all()
        return value.tolist() if is_finite else to_json_value(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return "undefined" if math.isnan(value) else str(value)
    if isinstance(value, Mapping):
        return {key: to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_value(item) for item in value]
    return value
