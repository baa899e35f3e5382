"""Builds the model of the reachable states, by breadth-first search.

A state is a vector of integer fields. States are numbered in order of discovery: the starts, then
the successors of state 0 by action and outcome, then those of state 1, and so on. The order depends
only on the dynamics, so it is the same on every machine, interpreted or compiled.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from playground import limits
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import UNSIGNED, compile_loop, jitable, to_interpreted, to_memoryviews
from playground.mdp.model import Model
from playground.mdp.solution import ProgressCallback

MAX_INTERPRETED_OUTCOME_COUNT = 100_000  # these take about as long as loading Numba
INTERPRETED_CHUNK_SIZE, COMPILED_CHUNK_SIZE = 2**12, 2**19  # outcomes between progress reports
MAX_DIRECT_SLOT_COUNT = 2**26
OUTCOME_FIELDS = 8 * limits.STATE_FIELDS  # bounds the time that long states take to look up
_HASH_MULTIPLIER, _HASH_BITS = 0x2545F4914F6CDD1D, 63
_HASH_MASK = 2**_HASH_BITS - 1
_STATE_COUNT, _OUTCOME_COUNT = range(2)
_loaded_dynamics: set[object] = set()  # the `add_outcomes` of the loops that have run compiled


class Search(NamedTuple):
    """The arrays that a search fills. The last six become those of the `Model`."""

    counts: Ints  # of the states and the outcomes so far
    states: Ints  # their fields, concatenated
    slots: Ints  # a hash table of state index + 1, or 0; if empty, outcomes are only counted
    strides: Ints  # by field, if every vector of fields has a separate slot; otherwise empty
    hash_shift: int
    outcome_offsets: Ints
    probability: Floats
    next_state: Ints
    reward: Floats
    event: Ints
    ending: Ints


class Dynamics[C](NamedTuple):
    """A game's rules as two `jitable` functions, whose first argument is `context`."""

    context: C  # arrays and numbers, in named tuples
    get_ending: Callable[[C, Ints], int]
    # Given a state and an action, calls `add_outcome` for each outcome until that returns False.
    add_outcomes: Callable[[C, Ints, int, Search], bool]
    starts: Ints  # [start, field]: distinct and equally likely
    field_sizes: Sequence[int]  # each field is from 0 to its size - 1
    action_count: int
    expected_outcome_count: float  # a lower estimate; it only selects the faster method


class Enumeration(NamedTuple):
    model: Model
    states: Ints  # [state, field]


class ModelTooLargeError(Exception):
    """Its text names the limit, and completes "there is no exact model, because"."""


def enumerate_model[C](
    dynamics: Dynamics[C], progress: ProgressCallback | None = None, compiled: bool | None = None
) -> Enumeration:
    """Raise `ModelTooLargeError` past a limit.

    By default, a small search is interpreted, unless the compiled loop is loaded already.
    """
    field_count = len(dynamics.field_sizes)
    max_state_count = min(limits.STATES, limits.STATE_FIELDS // field_count)
    max_outcome_count = min(limits.OUTCOMES, OUTCOME_FIELDS // field_count)
    # Each field of a state makes an interpreted outcome about a tenth slower.
    budget = MAX_INTERPRETED_OUTCOME_COUNT * 14 // (10 + field_count)
    attempts = [(max_state_count, max_outcome_count, compiled is not False)]
    is_loaded = dynamics.add_outcomes in _loaded_dynamics
    if compiled is None and not is_loaded and dynamics.expected_outcome_count <= budget:
        attempts.insert(0, (min(max_state_count, budget), min(max_outcome_count, budget), False))
    for state_capacity, outcome_capacity, is_compiled in attempts:
        search = _create_search(dynamics, state_capacity, outcome_capacity)
        is_complete = _run_search(dynamics, search, progress, is_compiled)
        if is_compiled and is_complete:
            _loaded_dynamics.add(dynamics.add_outcomes)
        if is_complete:
            return _build_enumeration(dynamics, search)
        state_count, outcome_count = search.counts.tolist()
        if state_count == max_state_count or outcome_count == max_outcome_count:
            break
    if outcome_count == max_outcome_count:
        excess = f"the outcomes of its states are past the limit of {max_outcome_count:,}"
    else:
        excess = describe_state_limit(max_state_count)
    if max_state_count < limits.STATES or max_outcome_count < limits.OUTCOMES:
        excess += f" (for states of {field_count:,} numbers each)"
    del search  # the traceback would keep its arrays
    raise ModelTooLargeError(excess)


def describe_state_limit(max_state_count: int) -> str:
    return f"its reachable states are past the limit of {max_state_count:,}"


@jitable
def add_outcome(search: Search, state: Ints, probability: float, reward: float, event: int) -> bool:
    """Append an outcome that leads to `state`. Return False if the search is past a limit."""
    outcome = search.counts[_OUTCOME_COUNT] & UNSIGNED
    if outcome == len(search.probability):
        return False
    if len(search.slots):
        index = _find_or_add_state(search, state)
        if index < 0:
            return False
        search.next_state[outcome], search.event[outcome] = index, event
        search.probability[outcome], search.reward[outcome] = probability, reward
    search.counts[_OUTCOME_COUNT] = outcome + 1
    return True


@jitable
def _find_or_add_state(search: Search, state: Ints) -> int:
    """Return the index of `state`, or -1 if it is new and there is no capacity left."""
    slots, states, field_count = search.slots, search.states, len(state)
    slot = 0
    if len(search.strides):
        for field in range(field_count):
            slot += search.strides[field] * state[field]
    else:
        for field in range(field_count):
            slot = (slot + state[field]) * _HASH_MULTIPLIER & _HASH_MASK
        slot >>= search.hash_shift
        while slots[slot] and not _is_stored_at(states, (slots[slot] - 1) * field_count, state):
            slot = (slot + 1) & (len(slots) - 1)
    if slots[slot & UNSIGNED]:
        return slots[slot & UNSIGNED] - 1
    index: int = search.counts[_STATE_COUNT]
    if index == len(search.ending):
        return -1
    for field in range(field_count):
        states[index * field_count + field] = state[field]
    slots[slot] = search.counts[_STATE_COUNT] = index + 1
    return index


@jitable
def _is_stored_at(states: Ints, begin: int, state: Ints) -> bool:
    for field in range(len(state)):  # noqa: SIM110 (Numba compiles no generator here)
        if states[begin + field] != state[field]:
            return False
    return True


@cache
def _build_loop[C](
    get_ending: Callable[[C, Ints], int], add_outcomes: Callable[[C, Ints, int, Search], bool]
) -> Callable[..., int]:
    def expand_states(
        context: C,
        search: Search,
        state: Ints,
        begin: int,
        action_count: int,
        min_outcome_count: int,
    ) -> int:
        """Add the outcomes of the states from index `begin`, until there are `min_outcome_count`.

        Return the index of the next state to expand, or -1 past a limit.
        """
        counts, field_count, index = search.counts, len(state), begin
        while index < counts[_STATE_COUNT] and counts[_OUTCOME_COUNT] < min_outcome_count:
            for field in range(field_count):
                state[field] = search.states[index * field_count + field]
            search.ending[index] = ending = get_ending(context, state)
            for action in range(action_count):
                if ending:  # a terminal state is absorbing
                    has_capacity = add_outcome(search, state, 1.0, 0.0, 0)
                else:
                    has_capacity = add_outcomes(context, state, action, search)
                if not has_capacity:
                    return -1
                search.outcome_offsets[index * action_count + action + 1] = counts[_OUTCOME_COUNT]
            index += 1
        return index

    return expand_states


def _add_starts(search: Search, starts: Ints, state: Ints) -> bool:
    for begin in range(0, len(starts), len(state)):
        for field in range(len(state)):
            state[field] = starts[begin + field]
        if _find_or_add_state(search, state) < 0:
            return False
    return True


def _create_search[C](
    dynamics: Dynamics[C], max_state_count: int, max_outcome_count: int
) -> Search:
    """The arrays have their largest size, but only the pages that are written take memory."""
    sizes = dynamics.field_sizes
    slot_bits = (2 * max_state_count - 1).bit_length()
    slot_count, is_direct = 2**slot_bits, False
    if (vector_count := math.prod(sizes)) <= min(8 * slot_count, MAX_DIRECT_SLOT_COUNT):
        slot_count, is_direct = vector_count, True
    return Search(
        np.zeros(2, np.int64),
        np.empty(max_state_count * len(sizes), np.int32),
        np.zeros(slot_count, np.int32),
        np.cumprod([1, *sizes[:-1]] if is_direct else (), dtype=np.int64),
        _HASH_BITS - slot_bits,
        np.zeros(max_state_count * dynamics.action_count + 1, np.int64),
        np.empty(max_outcome_count),
        np.empty(max_outcome_count, np.int32),
        np.empty(max_outcome_count),
        np.empty(max_outcome_count, np.uint8),
        np.empty(max_state_count, np.int8),
    )


def _run_search[C](
    dynamics: Dynamics[C], search: Search, progress: ProgressCallback | None, compiled: bool
) -> bool:
    """Return whether the search has finished within the capacity of its arrays."""
    # Without its runtime, Numba does not count references to the arrays at each call.
    options: dict[str, bool | str] = {"_nrt": False, "error_model": "numpy", "vectorize": False}
    loop = compile_loop(
        _build_loop(dynamics.get_ending, dynamics.add_outcomes), compiled, **options
    )
    context, state = dynamics.context, np.zeros(len(dynamics.field_sizes), np.int64)
    views = to_memoryviews(search)
    starts = dynamics.starts.astype(np.int64).ravel()
    if len(starts) > MAX_INTERPRETED_OUTCOME_COUNT and compiled:
        has_capacity = compile_loop(_add_starts)(search, starts, state)
    else:
        has_capacity = _add_starts(views, to_memoryviews(starts), to_memoryviews(state))
    if not compiled:
        (context, state), search = to_interpreted((context, state)), views
    counts, max_outcome_count = search.counts, len(search.probability)
    index, probe_threshold = 0 if has_capacity else -1, max_outcome_count
    chunk_size = COMPILED_CHUNK_SIZE if compiled else INTERPRETED_CHUNK_SIZE
    while 0 <= index < counts[_STATE_COUNT]:
        if progress is not None:
            progress(index / counts[_STATE_COUNT])
        state_count, outcome_count = counts[_STATE_COUNT], counts[_OUTCOME_COUNT]
        expected_count = outcome_count * state_count // max(index, 1)
        if compiled and expected_count > probe_threshold:
            # Counting the outcomes of the pending states is far faster than looking each one up.
            probe = search._replace(slots=search.slots[:0])
            if loop(context, probe, state, index, dynamics.action_count, max_outcome_count + 1) < 0:
                return False
            counts[_OUTCOME_COUNT], probe_threshold = outcome_count, expected_count * 3 // 2
        index = loop(
            context, search, state, index, dynamics.action_count, outcome_count + chunk_size
        )
    return index >= 0


def _build_enumeration[C](dynamics: Dynamics[C], search: Search) -> Enumeration:
    state_count, outcome_count = search.counts.tolist()
    action_count, start_count = dynamics.action_count, len(dynamics.starts)

    def truncate_array[D: np.generic](
        array: np.typing.NDArray[D], length: int
    ) -> np.typing.NDArray[D]:
        array.resize(length, refcheck=False)  # in place: a copy would double the memory
        return array

    model = Model(
        truncate_array(search.outcome_offsets, state_count * action_count + 1),
        truncate_array(search.probability, outcome_count),
        truncate_array(search.next_state, outcome_count),
        truncate_array(search.reward, outcome_count),
        truncate_array(search.event, outcome_count),
        legal=np.ones((state_count, action_count), bool),
        start=(np.arange(state_count) < start_count) / start_count,
        ending=truncate_array(search.ending, state_count),
        exists=np.ones(state_count, bool),
    )
    states = truncate_array(search.states, state_count * len(dynamics.field_sizes))
    return Enumeration(model, states.reshape(state_count, -1))
