"""Sampling a model by inverse transform: one uniform number selects one outcome.

The thresholds of a distribution are its cumulative probabilities, and a uniform number selects the
first outcome whose threshold exceeds it. `OutcomeSampler` does that in Python. `sample_start`,
`sample_step` and `select_outcome` do it in compiled loops.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple
lazy from statistics import NormalDist

import numpy as np

from playground.mdp.arrays import Floats, Ints, compute_segment_cumsums
from playground.mdp.jit import UNSIGNED, jitable
from playground.mdp.model import Model, Outcome

type UniformSource = Callable[[], float]
"""The only source of randomness: each call returns a uniform number in [0, 1)."""
type NoisyOutcome = tuple[Outcome[int], float]  # with the standard deviation of its reward
type Distribution[T] = tuple[tuple[float, ...], tuple[T, ...]]
"""The thresholds, except the last, and the items. A plain tuple is the fastest to unpack."""

MAX_CACHED_PAIR_COUNT = 100_000
MAX_SIGNATURE_COUNT = 2**14
SIGNATURE_BLOCK_SIZE = 2**12  # state-action pairs that are hashed at a time
MAX_UINT32 = 2**32 - 1


def compute_thresholds(probabilities: Floats, offsets: Ints) -> Floats:
    """Return the thresholds of the distributions that begin at `offsets`.

    The last of each is infinite, so that rounding error cannot leave a sample unassigned.
    """
    thresholds = compute_segment_cumsums(offsets, probabilities)
    thresholds[offsets[1:] - 1] = np.inf
    return thresholds


def compute_start_thresholds(model: Model) -> tuple[Ints, Floats]:
    """Return the start states, and their thresholds except the last."""
    states = np.flatnonzero(model.start)
    return states, model.start[states[:-1]].cumsum()


def sample_normal(rng: UniformSource, mean: float, std: float) -> float:
    """Sample a normal distribution, consuming exactly one uniform number."""
    return mean + std * _get_normal_quantile()(rng() or 2**-54)


@cache
def _get_normal_quantile() -> Callable[[float], float]:
    return NormalDist().inv_cdf


def build_distribution[T](probabilities: Sequence[float], items: Sequence[T]) -> Distribution[T]:
    return _get_shared_thresholds(tuple(probabilities)), tuple(items)


@lru_cache(1024)
def _get_shared_thresholds(probabilities: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(accumulate(probabilities[:-1]))


class OutcomeSampler:
    """Samples a model in Python. It caches the distribution of each pair on its first visit."""

    def __init__(self, model: Model) -> None:
        self._model, self._action_count = model, model.action_count
        states, thresholds = compute_start_thresholds(model)
        self.starts: Distribution[int] = tuple(thresholds.tolist()), tuple(states.tolist())
        self._distributions: dict[int, Distribution[NoisyOutcome]] = {}

    def sample_start(self, rng: UniformSource) -> int:
        thresholds, states = self.starts
        return states[bisect_right(thresholds, rng())]

    def sample_outcome(self, state: int, action: int, rng: UniformSource) -> Outcome[int]:
        pair = state * self._action_count + action
        thresholds, outcomes = self._distributions.get(pair) or self._cache_distribution(pair)
        outcome, std = outcomes[bisect_right(thresholds, rng())]
        return outcome._replace(reward=sample_normal(rng, outcome.reward, std)) if std else outcome

    def _cache_distribution(self, pair: int) -> Distribution[NoisyOutcome]:
        if len(self._distributions) >= MAX_CACHED_PAIR_COUNT:
            self._distributions.clear()
        self._distributions[pair] = build_distribution(*get_pair_outcomes(self._model, pair))
        return self._distributions[pair]


class UncachedSampler(OutcomeSampler):
    """Selects the same outcomes, faster where pairs have many and are seldom visited twice."""

    def sample_outcome(self, state: int, action: int, rng: UniformSource) -> Outcome[int]:
        model, pair = self._model, state * self._action_count + action
        index, end = model.outcome_offsets.item(pair), model.outcome_offsets.item(pair + 1)
        uniform, threshold = rng(), 0.0
        for probability in model.probability[index : end - 1].tolist():
            threshold += probability
            if uniform < threshold:
                break
            index += 1
        outcome = model.get_outcome(index)
        if model.reward_sd is not None and (std := model.get_reward_std(index)):
            return outcome._replace(reward=sample_normal(rng, outcome.reward, std))
        return outcome


def get_pair_outcomes(model: Model, pair: int) -> tuple[list[float], list[NoisyOutcome]]:
    """Return the probabilities and the outcomes of pair `state * action_count + action`."""
    begin, end = model.outcome_offsets.item(pair), model.outcome_offsets.item(pair + 1)
    outcomes = [(model.get_outcome(i), model.get_reward_std(i)) for i in range(begin, end)]
    return model.probability[begin:end].tolist(), outcomes


class SignatureCache[T]:
    """Caches `build_value(pair)` once for all the pairs whose outcomes differ only by an offset.

    All steps left on open ice have one signature, so a large map needs as few entries as a small
    one. A value must hold next states relative to the pair's own state.
    """

    def __init__(self, model: Model, build_value: Callable[[int], T]) -> None:
        self._model, self._build_value = model, build_value
        self._signatures = np.zeros(model.legal.size, np.uint64)  # by pair; 0 until it is hashed
        self._signature_view = self._signatures.data  # yields Python integers, which is faster
        self._values: dict[int, T] = {}

    def get_value(self, pair: int) -> T:
        return self._values.get(self._signature_view[pair]) or self._cache_value(pair)

    def _cache_value(self, pair: int) -> T:
        if not self._signature_view[pair]:
            begin = pair - pair % SIGNATURE_BLOCK_SIZE
            pairs = np.arange(begin, min(begin + SIGNATURE_BLOCK_SIZE, len(self._signatures)))
            self._signatures[pairs] = _compute_signatures(self._model, pairs)
        if (signature := self._signature_view[pair]) not in self._values:
            if len(self._values) >= MAX_SIGNATURE_COUNT:
                self._values.clear()
            self._values[signature] = self._build_value(pair)
        return self._values[signature]


def _compute_signatures(model: Model, pairs: Ints) -> Ints:
    """Return a nonzero 64-bit hash of each pair's action and relative outcomes."""
    states, actions = np.divmod(pairs, model.action_count)
    outcomes, segment = model.gather_outcome_indices(pairs)
    next_states, begins = model.next_state[outcomes], model.outcome_offsets[pairs]
    illegal_states = np.where(model.legal[states, actions], -1, states)  # these are never shared
    columns = [actions[segment], illegal_states[segment], outcomes - begins[segment]]
    columns += [next_states - states[segment], model.ending[next_states], model.event[outcomes]]
    for values in (model.probability, model.reward, model.reward_sd):
        columns += [] if values is None else [values[outcomes].astype(float).view(np.int64)]
    hashes = np.ones(len(outcomes), np.uint64)
    for column in columns:
        hashes += column.astype(np.uint64)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's
            hashes = (hashes ^ hashes >> 30) * factor
    return np.add.reduceat(hashes ^ hashes >> 31, begins - begins[0]) | 1


@jitable
def select_outcome(thresholds: Floats, first: int, last: int, uniform: float) -> np.uint64:
    """Return the index, from `first` to `last` inclusive, that `uniform` selects."""
    passed_count = 0
    for index in range(first, last):  # no early exit: that branch is hard to predict
        passed_count += thresholds[np.uint64(index)] <= uniform
    return np.uint64(first + passed_count)


class ModelSampler(NamedTuple):
    """A model laid out for the training loop, whose uniform numbers are 32 random bits.

    Indices are unsigned, which spares compiled code the check for a negative index.
    """

    first_outcomes: Ints  # [state, action]
    first_thresholds: Ints  # [state, action]: that of the pair's first outcome
    second_thresholds: Ints
    thresholds: Ints  # by outcome: bits above this select a later outcome
    next_states: Ints
    next_observation_indices: Ints
    rewards: Floats
    reward_stds: Floats  # empty if no reward is noisy
    endings: Ints
    start_thresholds: Ints
    start_states: Ints
    start_observation_indices: Ints

    @classmethod
    def from_model(cls, model: Model, observation_indices: Ints) -> ModelSampler:
        thresholds = _to_uint32(compute_thresholds(model.probability, model.outcome_offsets))
        start_states, start_thresholds = compute_start_thresholds(model)
        first_outcomes = model.outcome_offsets[:-1].reshape(model.legal.shape).astype(np.uint32)
        first_thresholds = thresholds[first_outcomes]
        return cls(
            first_outcomes,
            first_thresholds,
            thresholds[first_outcomes + (first_thresholds < MAX_UINT32)],
            thresholds,
            model.next_state.astype(np.uint32),
            observation_indices[model.next_state],
            np.array(model.reward, np.float64),
            np.zeros(0) if model.reward_sd is None else np.array(model.reward_sd, np.float64),
            model.ending[model.next_state].astype(np.int8),
            _to_uint32(start_thresholds),
            start_states.astype(np.uint32),
            observation_indices[start_states],
        )

    @property
    def is_stochastic(self) -> bool:
        """Whether any pair has several outcomes."""
        return bool((self.first_thresholds < MAX_UINT32).any())


def _to_uint32(thresholds: Floats) -> Ints:
    return (np.clip(thresholds, 0, 1) * MAX_UINT32).astype(np.uint32)


@jitable
def sample_start(sampler: ModelSampler, bits: int) -> tuple[int, int]:
    """Return a start state and its observation index."""
    low, high = 0, len(sampler.start_thresholds)
    while low < high:
        middle = (low + high) // 2
        if bits <= sampler.start_thresholds[middle]:
            high = middle
        else:
            low = middle + 1
    return sampler.start_states[low], sampler.start_observation_indices[low]


@jitable
def sample_step(
    sampler: ModelSampler, state: int, action: int, bits: int, noise: float
) -> tuple[int, int, float, int, int]:
    """Return the next state, its observation index, the reward, the ending and the outcome index.

    `noise` is a standard normal sample.
    """
    state &= UNSIGNED
    # Most pairs have at most three outcomes, and a sum is faster than an unpredictable branch.
    outcome = sampler.first_outcomes[state, action]
    is_past_first = bits > sampler.first_thresholds[state, action]
    outcome += is_past_first + (bits > sampler.second_thresholds[state, action])
    while bits > sampler.thresholds[outcome]:
        outcome += 1
    reward = sampler.rewards[outcome]
    if len(sampler.reward_stds):
        reward += sampler.reward_stds[outcome] * noise
    next_state, next_index = sampler.next_states[outcome], sampler.next_observation_indices[outcome]
    return next_state, next_index, reward, sampler.endings[outcome], outcome
