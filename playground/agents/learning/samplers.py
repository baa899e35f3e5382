"""Three ways for an approximator's loop to step a world. Each writes to an `Observation`.

Numba can compile the functions of the first two kinds. A step returns the reward, the ending, and
whether the world itself truncates the episode.
"""

import math
from collections.abc import Callable, Hashable
from functools import cache
from typing import NamedTuple

import numpy as np

from playground.agents.learning.random_supply import list_random_fields
from playground.agents.learning.trainer import UINT32_SCALE, create_world_rng
from playground.agents.networks.features import Encoder, Float32s, VectorEncoder
from playground.errors import InputError
from playground.mdp import sampling
from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.continuous import Bins, ContinuousWorld, Vector, find_bin
from playground.mdp.jit import jitable
from playground.mdp.model import ENDINGS, Model
from playground.mdp.policy import Step

CURRENT, PREVIOUS, OUTCOME = 0, 1, 2  # the elements of `IndexArrays.latest`
START_MULTIPLIER = 2891336453  # for a linear congruential generator of 32 bits (L'Ecuyer, 1999)


class Observation(NamedTuple):
    """The arrays that a sampler overwrites at each step."""

    vector: Float32s  # the features, or the index of a one-hot input
    action_mask: Bools

    @classmethod
    def allocate(cls, encoder: Encoder) -> Observation:
        action_count = len(encoder.world.actions)
        return cls(np.zeros(encoder.column_count, np.float32), np.ones(action_count, bool))


class Sampler(NamedTuple):
    data: object  # the first argument of the two functions
    sample_start: Callable[..., None]
    sample_step: Callable[..., tuple[float, int, bool]]
    build_step: Callable[[int, float, int], Step]  # the latest, from its action, reward and ending
    visit_counts: Ints  # by observation index
    random_fields: list[str]  # of `RandomBlock`
    can_compile: bool = True


def can_compile_world(encoder: Encoder) -> bool:
    world = encoder.world
    return isinstance(world, ContinuousWorld) or (encoder.is_one_hot and world.model is not None)


def create_sampler(encoder: Encoder, seed: int) -> Sampler:
    world = encoder.world
    visit_counts = np.zeros(world.observation_count if world.is_tabular else 0, np.int64)
    if isinstance(world, ContinuousWorld) and isinstance(encoder, VectorEncoder):
        return _create_vector_sampler(world, encoder, visit_counts)
    if encoder.is_one_hot and world.model is not None:
        indices = np.arange(world.observation_count)[world.observation_indices]
        return _create_index_sampler(world.model, indices, visit_counts)
    stepper = WorldStepper(encoder, seed, visit_counts)
    functions = WorldStepper.sample_start, WorldStepper.sample_step
    return Sampler(stepper, *functions, stepper.build_step, visit_counts, [], False)


# A world whose rules can be compiled


class VectorArrays(NamedTuple):
    state: Floats
    previous_state: Floats
    constants: Vector
    offsets: Float32s  # the encoder's
    scales: Float32s
    bins: Bins
    visit_counts: Ints


def _create_vector_sampler(
    world: ContinuousWorld, encoder: VectorEncoder, visit_counts: Ints
) -> Sampler:
    def build_step(action: int, reward: float, ending: int) -> Step:
        state, next_state = tuple(previous_state.tolist()), tuple(current_state.tolist())
        return Step(state, action, reward, next_state, ENDINGS[ending])

    current_state, previous_state = np.zeros((2, encoder.size))
    scaling = encoder.offsets.copy(), encoder.scales.copy()
    arrays = VectorArrays(
        current_state, previous_state, world.constants, *scaling, world.bins, visit_counts
    )
    functions = _build_vector_functions(world.sample_start, world.compute_step)
    return Sampler(arrays, *functions, build_step, visit_counts, ["start"])


@cache
def _build_vector_functions(
    sample_state: Callable[[Floats], Vector],
    compute_step: Callable[[Floats, int, Vector], tuple[Vector, float, int]],
) -> tuple[Callable[..., None], Callable[..., tuple[float, int, bool]]]:
    @jitable
    def sample_start(arrays: VectorArrays, observation: Observation, bits: int) -> None:
        for index in range(len(arrays.state)):  # the state holds the uniform numbers at first
            arrays.state[index] = bits * UINT32_SCALE
            bits = (bits * START_MULTIPLIER + 1) & sampling.MAX_UINT32
        enter_vector_state(arrays, observation, sample_state(arrays.state))

    @jitable
    def sample_step(
        arrays: VectorArrays, observation: Observation, action: int, bits: int, noise: float
    ) -> tuple[float, int, bool]:
        arrays.visit_counts[find_bin(arrays.bins, arrays.state)] += 1
        next_state, reward, ending = compute_step(arrays.state, action, arrays.constants)
        enter_vector_state(arrays, observation, next_state)
        return reward, ending, False

    return sample_start, sample_step


@jitable
def enter_vector_state(arrays: VectorArrays, observation: Observation, state: Vector) -> None:
    for index, value in enumerate(state):
        arrays.previous_state[index], arrays.state[index] = arrays.state[index], value
        observation.vector[index] = (value - arrays.offsets[index]) * arrays.scales[index]


# A model whose observations are indices


class IndexArrays(NamedTuple):
    sampler: sampling.ModelSampler
    legal: Bools
    observation_indices: Ints
    latest: Ints
    visit_counts: Ints


def _create_index_sampler(model: Model, observation_indices: Ints, visit_counts: Ints) -> Sampler:
    def build_step(action: int, reward: float, _: int) -> Step:
        outcome = model.get_outcome(latest.item(OUTCOME))._replace(reward=reward)
        return Step.from_outcome(latest.item(PREVIOUS), action, outcome)

    sampler = sampling.ModelSampler.from_model(model, observation_indices)
    latest, legal = np.zeros(3, np.int64), np.array(model.legal, order="C")
    arrays = IndexArrays(sampler, legal, observation_indices, latest, visit_counts)
    functions = sample_index_start, sample_index_step
    return Sampler(arrays, *functions, build_step, visit_counts, list_random_fields(sampler))


@jitable
def enter_state(arrays: IndexArrays, observation: Observation, state: int) -> None:
    arrays.latest[CURRENT], observation.vector[0] = state, arrays.observation_indices[state]
    for action in range(len(observation.action_mask)):
        observation.action_mask[action] = arrays.legal[state, action]


@jitable
def sample_index_start(arrays: IndexArrays, observation: Observation, bits: int) -> None:
    enter_state(arrays, observation, sampling.sample_start(arrays.sampler, bits)[0])


@jitable
def sample_index_step(
    arrays: IndexArrays, observation: Observation, action: int, bits: int, noise: float
) -> tuple[float, int, bool]:
    state = arrays.latest[CURRENT]
    arrays.visit_counts[arrays.observation_indices[state]] += 1
    next_state, _, reward, ending, outcome = sampling.sample_step(
        arrays.sampler, state, action, bits, noise
    )
    arrays.latest[PREVIOUS], arrays.latest[OUTCOME] = state, outcome
    enter_state(arrays, observation, next_state)
    return reward, int(ending), False


# Any other world


class WorldStepper:
    """Steps the world in Python. Only the algorithm's functions can then be compiled."""

    def __init__(self, encoder: Encoder, seed: int, visit_counts: Ints) -> None:
        self._encoder, self._world, self._rng = encoder, encoder.world, create_world_rng(seed)
        self._visit_counts = visit_counts.data  # faster to index than the array

    def sample_start(self, observation: Observation, bits: int) -> None:
        self._enter_state(self._world.reset(self._rng), observation)

    def sample_step(
        self, observation: Observation, action: int, bits: int, noise: float
    ) -> tuple[float, int, bool]:
        world, state = self._world, self._state
        if len(self._visit_counts):
            self._visit_counts[world.get_observation_index(state)] += 1
        outcome = world.step(state, action, self._rng)
        self._latest_step = state, action, outcome
        if outcome.ending:
            return float(outcome.reward), int(outcome.ending), False
        self._enter_state(outcome.next_state, observation)
        return float(outcome.reward), 0, world.is_truncated(outcome.next_state)

    def build_step(self, *_: object) -> Step:
        return Step.from_outcome(*self._latest_step)

    def _enter_state(self, state: Hashable, observation: Observation) -> None:
        self._state, features = state, self._encoder.encode_state(state)
        if isinstance(features, np.ndarray) and math.isnan(features.dot(features)):
            raise InputError("An observation contains NaN. Make every observation finite.")
        np.asarray(observation.vector)[:] = features
        np.asarray(observation.action_mask)[:] = self._encoder.get_action_mask(state)
