"""A level from arrays of transition probabilities and rewards."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from playground import limits
from playground.errors import InputError
from playground.games.level import Level
from playground.games.registry import build_level
from playground.mdp.arrays import Floats
from playground.text import quote_value


class _Axis(NamedTuple):
    argument: str  # "states" or "actions"
    names: list[str]
    is_named: bool  # whether the caller gave the names


def from_arrays(
    transitions: ArrayLike,
    rewards: ArrayLike,
    *,
    states: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    ends: Mapping[int | str, str] | None = None,
    start: ArrayLike | Mapping[int | str, float] | None = None,
    **keys: object,
) -> Level:
    """Build a graph level whose states and actions keep their indices in the arrays.

    `transitions[state, action, next state]` is a probability, and a row of zeros is an illegal
    action. `rewards` is by [state], [state, action] or [state, action, next state].
    `ends` maps states to "win", "loss" or "draw". `start` is a state, or a distribution.
    A state is given by number or by name, also in the index of a pandas object. Any other
    keyword is a level key, such as gamma.
    """
    p, r = _to_float_array(transitions, "transitions"), _to_float_array(rewards, "rewards")
    if p.ndim != 3 or p.shape[0] != p.shape[2]:
        problem = f"transitions has shape {p.shape}, not (states, actions, states)."
        if p.ndim == 3 and p.shape[1] == p.shape[2]:
            problem += " If the action comes first, pass transitions.swapaxes(0, 1)."
        raise _build_error(problem)
    if r.shape != p.shape[: r.ndim]:
        shapes = f"{p.shape[:1]}, {p.shape[:2]} or {p.shape}"
        raise _build_error(f"rewards has shape {r.shape}, but must have shape {shapes}.")
    state_names = _resolve_names(states, p.shape[0], "states")
    action_names = _resolve_names(actions, p.shape[1], "actions")
    # Text labels cannot be matched where no names are given, and then only repeat the order.
    state_axis = _Axis("states", state_names, states is not None)
    axes = (state_axis, _Axis("actions", action_names, actions is not None), state_axis)
    p = _align_labels(transitions, p, axes, "transitions")
    r = _align_labels(rewards, r, axes, "rewards")

    def get_state_name(state: object) -> str:
        if isinstance(state, int | np.integer) and 0 <= state < len(state_names):
            return state_names[state]
        return str(state)

    endings = {} if ends is None else {get_state_name(state): end for state, end in ends.items()}
    is_active = np.array([name not in endings for name in state_names], bool)
    indices = np.nonzero((p != 0) & is_active[:, None, None])
    limits.require_within(len(indices[0]), limits.OUTCOMES, "transitions", "Use a smaller model.")
    if not len(indices[0]):
        raise _build_error("no state has an action: transitions is all zeros, outside the endings.")
    p, r = p[indices], np.broadcast_to(r[indices[: r.ndim]], indices[0].shape)  # by transition
    if not (is_valid := (p > 0) & (p <= 1 + 1e-9) & np.isfinite(r)).all():
        first = is_valid.argmin()
        index = [int(axis[first]) for axis in indices]
        raise _build_error(
            f"transitions{index} is {p[first]:g} with reward {r[first]:g}, but a"
            " probability must be from 0 to 1, and a reward must be finite."
        )
    columns = zip(*(array.tolist() for array in (*indices, np.minimum(p, 1), r)), strict=True)
    tables = [
        {"from": state_names[state], "action": action_names[action], "to": state_names[to]}
        | {"p": probability, "reward": reward}
        for state, action, to, probability, reward in columns
    ]
    document = {"game": "graph", **keys, "states": state_names, "actions": action_names}
    if isinstance(start, Mapping):
        document["start"] = {get_state_name(state): start[state] for state in start}
    elif start is not None and np.ndim(start) == 1:
        distribution = _to_float_array(start, "start")
        if (count := len(distribution)) != len(state_names):
            raise _build_error(f"start has {count:,} probabilities, but needs one per state.")
        aligned = _align_labels(start, distribution, axes, "start").tolist()
        document["start"] = {name: x for name, x in zip(state_names, aligned, strict=True) if x}
    elif start is not None:
        document["start"] = get_state_name(start)
    try:
        return build_level({**document, "ends": endings, "transitions": tables}, "arrays")
    except InputError as error:
        raise _build_error(str(error)) from None


def _align_labels(source: object, array: Floats, axes: Sequence[_Axis], argument: str) -> Floats:
    """Return `array`, the numbers of `source`, in the order of the labels of its pandas objects."""
    if isinstance(source, list | tuple) and any(hasattr(item, "axes") for item in source):
        items = zip(source, array, strict=True)
        return np.stack([_align_labels(*item, axes[1:], argument) for item in items])
    for dimension, labels in enumerate(getattr(source, "axes", ())):
        array = array.take(_find_label_order(list(labels), axes[dimension], argument), dimension)
    return array


def _find_label_order(labels: Sequence[object], axis: _Axis, argument: str) -> list[int]:
    """Return the position in `labels` of each state or action of `axis`."""
    positions = {str(label): position for position, label in enumerate(labels)}
    numbers = list(map(str, range(len(labels))))
    are_text = all(isinstance(label, str) for label in labels)
    for expected in (axis.names, numbers) if are_text else (numbers, axis.names):
        if positions.keys() == set(expected) and len(positions) == len(labels):
            return [positions[label] for label in expected]
    if axis.is_named:
        raise _build_error(
            f"{argument} has the labels {quote_value(list(positions))}, but the {axis.argument} are"
            f" {quote_value(axis.names)}. Label it with their names or numbers, each once."
        )
    return list(range(len(labels)))


def _to_float_array(value: object, argument: str) -> Floats:
    try:
        return np.asarray(value, np.float64)
    except TypeError, ValueError:
        problem = f"{argument} is {quote_value(value)}, but must be an array of numbers."
        raise _build_error(problem) from None


def _resolve_names(names: Sequence[str] | None, count: int, key: str) -> list[str]:
    if names is None:
        return [f"{key[0]}{index}" for index in range(count)]
    if len(names) != count:
        raise _build_error(f"{key} has {len(names):,} names, but the arrays have {count:,} {key}.")
    return [str(name) for name in names]


def _build_error(problem: str) -> InputError:
    return InputError(f"from_arrays: {problem}")
