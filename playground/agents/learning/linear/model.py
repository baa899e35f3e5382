"""A linear function of tile-coded features, as a policy and as a saved agent."""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from playground import limits
from playground.agents.learning.linear.tiles import (
    MAX_TILING_COUNT,
    TileCoder,
    Tilings,
    find_active_features,
    sum_weights,
)
from playground.agents.networks.features import (
    Encoder,
    FeatureBatch,
    Features,
    Float32s,
    export_encoder,
    restore_encoder,
)
from playground.agents.networks.policy import NetworkPolicy
from playground.formats.parameter_file import AgentParameters
from playground.games.level import Level
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import compile_loop, to_memoryviews

FAMILY = "linear"
MAX_INTERPRETED_OPERATIONS = 3_000_000  # which take about as long as loading Numba does
_TILING_ARRAY_NAMES = "lows", "highs", "start_observation"


class _Options(msgspec.Struct):
    tilings: Annotated[int, Meta(ge=1, le=MAX_TILING_COUNT)]
    tiles: Annotated[int, Meta(ge=1, le=limits.NETWORK_PARAMETERS)]
    hash_size: Annotated[int, Meta(ge=1, le=limits.NETWORK_PARAMETERS)]


def compute_action_values(
    coder: TileCoder, weights: Floats, observations: Float32s, features: Ints, q: Floats
) -> None:
    """Fill q[sample, action]. `observations` is flat."""
    size = len(coder.lows)
    for sample in range(len(q)):
        observation = observations[sample * size : (sample + 1) * size]
        feature_count = find_active_features(coder, observation, features)
        for action in range(weights.shape[1]):
            q[sample, action] = sum_weights(weights, features, feature_count, action)


class LinearModel:
    """Q(s, a) is the sum of `weights[feature, a]` over the active features of s."""

    operation_count = 0  # of all models, so that many short jobs together justify compiling

    def __init__(self, tilings: Tilings, weights: Floats) -> None:
        self.tilings, self.weights, self.coder = tilings, weights, TileCoder.from_tilings(tilings)
        self.sizes = len(tilings.lows), weights.shape[1]

    def compute_outputs(self, features: Features | FeatureBatch) -> Floats:
        """Return Q[sample, action] for a batch of observations, or for one."""
        observations = np.ascontiguousarray(features, np.float32).reshape(-1)
        q = np.zeros((len(observations) // self.sizes[0], self.sizes[1]))
        arguments = self.coder, self.weights, observations, self.coder.allocate_features(), q
        LinearModel.operation_count += (observations.size + q.size) * self.tilings.tiling_count
        if LinearModel.operation_count > MAX_INTERPRETED_OPERATIONS:
            compile_loop(compute_action_values)(*arguments)
        else:
            compute_action_values(*to_memoryviews(arguments))
        return q

    def compute_output_list(self, features: Features) -> list[float]:
        return self.compute_outputs(features)[0].tolist()

    def export_parameters(self, level: Level, encoder: Encoder) -> AgentParameters:
        tilings, (arrays, options) = self.tilings, export_encoder(encoder, level)
        arrays = {**arrays, **{name: getattr(tilings, name) for name in _TILING_ARRAY_NAMES}}
        counts = _Options(tilings.tiling_count, tilings.tile_count, tilings.hash_size)
        options |= msgspec.structs.asdict(counts)
        return AgentParameters.from_level(
            level, FAMILY, arrays | {"weights": self.weights.copy()}, options
        )


def build_linear_policy(
    agent: AgentParameters, level: Level, name: str
) -> NetworkPolicy[LinearModel]:
    """Raise ValueError or KeyError if `agent` is inconsistent."""
    encoder, options = restore_encoder(agent, level), msgspec.convert(agent.options, _Options)
    lows, highs, start, weights = (
        np.ascontiguousarray(agent.arrays[key], float) for key in (*_TILING_ARRAY_NAMES, "weights")
    )
    shape = (1 if encoder.is_one_hot else encoder.size,)
    if not (lows.shape == highs.shape == shape and start.shape in (shape, (0,))):
        raise ValueError(f"lows, highs and start_observation must have shape {shape}")
    tilings = Tilings(lows, highs, options.tilings, options.tiles, options.hash_size, start)
    if options.tiles * len(lows) > limits.NETWORK_PARAMETERS:  # the hash would overflow
        raise ValueError(f"tiles={options.tiles} is too large")
    if weights.shape != (expected := (tilings.feature_count, len(level.actions))):
        raise ValueError(f"weights must have shape {expected}")
    policy = NetworkPolicy(encoder, LinearModel(tilings, weights), True, name)
    policy.agent = agent
    return policy
