"""Encoders, which turn what an agent observes into the input of an approximator."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import gymnasium as gym

from playground.errors import InputError
from playground.formats.agent_file import compare_observation_names, sample_observation_names
from playground.formats.parameter_file import AgentParameters, Arrays
from playground.games.level import Level
from playground.mdp.world import World

type Float32s = NDArray[np.float32]
type Features = int | Float32s  # the index of a one-hot vector's 1, or a vector
type FeatureBatch = NDArray[Any]  # int64 [sample], or float32 [sample, feature]

MAX_SCALED_BOUND = 1e6  # a wider bound stands for infinity, so it says nothing about the scale


class Encoder(ABC):
    """It reads a state only through its observation, so what is hidden stays hidden."""

    world: World
    size: int  # the number of features
    is_one_hot: bool

    @property
    def column_count(self) -> int:
        """The numbers that compiled code stores for an input: a one-hot input is only its index."""
        return 1 if self.is_one_hot else self.size

    @abstractmethod
    def encode_state(self, state: Hashable) -> Features: ...

    def get_action_mask(self, state: Hashable) -> Sequence[bool]:
        """An imported environment with no model can also give its mask in `info`."""
        world = self.world
        mask = world.get_action_mask(state)
        if world.observation_space is not None and world.model is None:
            given_mask = world.get_info(state).get("action_mask")
            if given_mask is not None and np.shape(given_mask) == (len(mask),) and any(given_mask):
                return [bool(is_legal) for is_legal in given_mask]
        return mask

    def encode_states(self, states: Sequence[Hashable]) -> FeatureBatch:
        if self.is_one_hot:
            return np.array([self.encode_state(state) for state in states], np.int64)
        vectors = np.array([self.encode_state(state) for state in states], np.float32)
        return vectors.reshape(len(states), self.size)


class OneHotEncoder(Encoder):
    """One feature for each observation index."""

    is_one_hot = True

    def __init__(self, world: World) -> None:
        self.world, self.size = world, world.observation_count

    def encode_state(self, state: Hashable) -> int:
        index = self.world.get_observation_index(state)
        if not 0 <= index < self.size:  # compiled code would write outside its arrays
            raise InputError(
                f"An observation has index {index}, but observation_count is {self.size}. Return"
                " an index from 0 up to that count."
            )
        return index


@dataclass(eq=False)
class VectorEncoder(Encoder):
    """The features are (observation - `offsets`) * `scales`, flattened."""

    world: World
    offsets: Float32s  # in the shape of the observation
    scales: Float32s
    is_one_hot = False

    def __post_init__(self) -> None:
        self.size, self._shape = self.offsets.size, self.offsets.shape
        self._has_offsets, self._has_scales = (
            bool(self.offsets.any()),
            bool((self.scales != 1).any()),
        )

    @classmethod
    def from_bounds(cls, world: World, low: ArrayLike, high: ArrayLike) -> VectorEncoder:
        """Map each bounded component to [-1, 1], except that one within [0, 1] is unchanged."""
        lows, highs = np.atleast_1d(np.asarray(low, float), np.asarray(high, float))
        is_scaled = (lows < highs) & (np.maximum(-lows, highs) <= MAX_SCALED_BOUND)
        is_scaled &= (lows != 0) | (highs != 1)
        lows, highs = np.where(is_scaled, lows, -1), np.where(is_scaled, highs, 1)
        offsets, scales = (lows + highs) / 2, 2 / (highs - lows)
        return cls(world, offsets.astype(np.float32), scales.astype(np.float32))

    def encode_state(self, state: Hashable) -> Float32s:
        observation = self.world.get_observation(state)
        if self._needs_flattening:
            observation = gym.spaces.flatten(self.world.observation_space, observation)
        features = np.asarray(observation, np.float32)
        if features.shape != self._shape:
            features = self._reshape_observation(features)
        if self._has_offsets:
            features = features - self.offsets
        features = features * self.scales if self._has_scales else features
        return features if features.ndim == 1 else features.ravel()

    @cached_property
    def _needs_flattening(self) -> bool:
        return self.world.observation_bounds is None

    def _reshape_observation(self, observation: Float32s) -> Float32s:
        if observation.size != self.size:
            raise InputError(
                f"An observation has shape {observation.shape}, but the observation space has"
                f" shape {self.offsets.shape}. Make them agree."
            )
        return observation.reshape(self.offsets.shape)


def find_observation_bounds(level: Level) -> tuple[ArrayLike, ArrayLike] | None:
    """Return the low and high of an observation as an array, or None if it is an index."""
    world, space = level.world, level.world.observation_space
    if world.observation_bounds is not None:
        return world.typical_bounds or world.observation_bounds
    if space is not None and not isinstance(space, gym.spaces.Discrete):
        if not space.is_np_flattenable:
            raise InputError(
                f"{level.id}: its observation space {str(space)[:100]} has no fixed size, so it"
                " cannot be the input of an approximator. Wrap the environment to return an array."
            )
        box = gym.spaces.flatten_space(space)
        assert isinstance(box, gym.spaces.Box)
        return box.low, box.high
    return None


def create_encoder(level: Level) -> Encoder:
    """Arrays are scaled vectors, and indices are one-hot, as are a Gymnasium space's categories."""
    world = level.world
    if (bounds := find_observation_bounds(level)) is not None:
        return VectorEncoder.from_bounds(world, *bounds)
    if not world.is_tabular:
        raise InputError(
            f"{level.id}: its world does not describe its observations. Define observation_bounds"
            " for arrays, or observation_count for indices."
        )
    return OneHotEncoder(world)


def export_encoder(encoder: Encoder, level: Level) -> tuple[Arrays, dict[str, object]]:
    """Return the arrays and the options from which `restore_encoder` rebuilds `encoder`."""
    if isinstance(encoder, VectorEncoder):
        return {"input_offsets": encoder.offsets, "input_scales": encoder.scales}, {}
    names = sample_observation_names(level)
    return {}, {"observation_count": encoder.size, "observation_names": names}


def restore_encoder(agent: AgentParameters, level: Level) -> Encoder:
    """Return the encoder that `agent` learned with, or raise InputError if `level` has another."""
    encoder = create_encoder(level)
    shape = encoder.offsets.shape if isinstance(encoder, VectorEncoder) else encoder.size
    saved_shape: int | tuple[int, ...]
    if "input_offsets" in agent.arrays:
        saved_shape = agent.arrays["input_offsets"].shape
    else:
        saved_shape = msgspec.convert(agent.options["observation_count"], int)
    if saved_shape != shape:
        cause = f"it observes {_describe_shape(saved_shape)}, not {_describe_shape(shape)}"
        if encoder.is_one_hot and agent.document.get("observation") == "planes":
            cause += " (for those, add --set observation=planes)"
        raise agent.build_mismatch_error(level, cause)
    if isinstance(shape, tuple):
        offsets, scales = (agent.arrays[name] for name in ("input_offsets", "input_scales"))
        return VectorEncoder(level.world, to_float32(offsets), to_float32(scales).reshape(shape))
    names = msgspec.convert(agent.options["observation_names"], list[str])
    if difference := compare_observation_names(names, level):
        raise agent.build_mismatch_error(level, difference)
    return encoder


def to_float32(array: NDArray[np.generic]) -> Float32s:
    """Raise ValueError if a number in a saved `array` would become infinite."""
    with np.errstate(over="ignore"):
        converted = np.asarray(array, np.float32)
    if not np.isfinite(converted).all():
        raise ValueError("an array holds a number that is too large for float32")
    return converted


def _describe_shape(shape: int | tuple[int, ...]) -> str:
    return f"one of {shape:,} indices" if isinstance(shape, int) else f"arrays of shape {shape}"
