"""A network as a policy: greedy in its action values, or sampling the softmax of its logits."""

import math
from collections.abc import Hashable, Sequence
from typing import Literal, Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from playground.agents.networks.features import Encoder, FeatureBatch, Features, restore_encoder
from playground.agents.networks.network import Activation, Network, parse_layers
from playground.agents.policies.parametric import ParametricPolicy
from playground.errors import InputError
from playground.formats.parameter_file import AgentParameters, report_damage
from playground.games.level import Level
from playground.mdp.arrays import Bools, Floats
from playground.mdp.policy import ValueEstimates, build_uniform_probabilities, get_greedy_mask
from playground.mdp.sampling import MAX_CACHED_PAIR_COUNT

FAMILY = "network"
MAX_CHUNK_ELEMENTS = 2**20  # of the widest layer's values, when many states are evaluated


class NetworkOptions(msgspec.Struct):
    activation: Activation
    policy_network: Literal["q", "actor"]  # the name of the network that selects the actions


class Approximator(Protocol):
    """What a policy needs of a `Network`. A linear model has it too."""

    @property
    def sizes(self) -> tuple[int, ...]: ...

    def compute_outputs(self, features: FeatureBatch) -> NDArray[np.floating]: ...

    def compute_output_list(self, features: Features) -> list[float]: ...


class NetworkPolicy[N: Approximator = Network](ParametricPolicy):
    """An illegal action has probability 0. Greedy actions that tie share the probability."""

    def __init__(self, encoder: Encoder, network: N, is_greedy: bool, name: str) -> None:
        self.world, self.encoder, self.network = encoder.world, encoder, network
        self.is_greedy, self.name = is_greedy, name
        self._cache: dict[tuple[int, ...], list[float]] = {}  # by one-hot index and action mask

    def get_probabilities(self, state: Hashable) -> Sequence[float]:
        features = self.encoder.encode_state(state)
        action_mask = self.encoder.get_action_mask(state)
        if isinstance(features, np.ndarray):
            return self._compute_probabilities(features, action_mask)
        key = features, *action_mask
        if (probabilities := self._cache.get(key)) is None:
            probabilities = self._compute_probabilities(features, action_mask)
            if len(self._cache) < MAX_CACHED_PAIR_COUNT:
                self._cache[key] = probabilities
        return probabilities

    def build_table(self) -> Floats | None:
        if (model := self.world.model) is None:
            return None
        table, states = build_uniform_probabilities(model.legal), np.flatnonzero(model.active_mask)
        outputs = compute_state_outputs(self.network, self.encoder, states.tolist())
        table[states] = self.convert_outputs(outputs, model.legal[states])
        return table

    def build_action_values(self) -> Floats | None:
        if not self.is_greedy or (model := self.world.model) is None:
            return None
        q, states = np.zeros(model.legal.shape), np.flatnonzero(model.active_mask)
        q[states] = compute_state_outputs(self.network, self.encoder, states.tolist())
        return np.where(model.legal, q, -np.inf)

    def estimate_values(self, states: Sequence[Hashable]) -> ValueEstimates:
        """V is the maximum of Q, or else the critic's."""
        masks = list(map(self.encoder.get_action_mask, states))
        action_masks = np.array(masks, bool).reshape(len(states), len(self.world.actions))
        outputs = compute_state_outputs(self.network, self.encoder, states)
        probabilities = self.convert_outputs(outputs, action_masks)
        if self.is_greedy:
            q = np.where(action_masks, outputs, -np.inf)
            return ValueEstimates(q.max(axis=1), q, probabilities)
        with report_damage():
            critic = restore_network(self.agent, "critic", self.encoder, 1)
        values = compute_state_outputs(critic, self.encoder, states)[:, 0]
        return ValueEstimates(values, None, probabilities)

    def convert_outputs(self, outputs: Floats, action_masks: Bools) -> Floats:
        """Return pi[state, action] from the network's outputs[state, action]."""
        if not np.isfinite(outputs).all():
            raise self._build_overflow_error()
        if self.is_greedy:
            return build_uniform_probabilities(get_greedy_mask(outputs, action_masks))
        logits = np.where(action_masks, outputs, -np.inf)
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def _compute_probabilities(self, features: Features, mask: Sequence[bool]) -> list[float]:
        """`convert_outputs` for one state. On so few numbers, plain Python is faster."""
        outputs = self.network.compute_output_list(features)
        if not math.isfinite(sum(outputs)):
            raise self._build_overflow_error()
        if not all(mask):
            outputs = [
                x if is_legal else -math.inf for x, is_legal in zip(outputs, mask, strict=True)
            ]
        maximum = max(outputs)
        if self.is_greedy:
            share = 1 / outputs.count(maximum)
            return [share if output == maximum else 0.0 for output in outputs]
        weights = [math.exp(output - maximum) for output in outputs]
        total = sum(weights)
        return [weight / total for weight in weights]

    def _build_overflow_error(self) -> InputError:
        return InputError(
            f"{self.name}: the network's output is NaN or inf. Check that every observation is"
            " finite."
        )


def compute_state_outputs(
    network: Approximator, encoder: Encoder, states: Sequence[Hashable]
) -> Floats:
    """Return outputs[state, output], computed in chunks so that memory stays bounded."""
    sizes = network.sizes
    chunk_size = max(MAX_CHUNK_ELEMENTS // max(sizes[encoder.is_one_hot :]), 1)
    outputs = np.zeros((len(states), sizes[-1]))
    for begin in range(0, len(states), chunk_size):
        features: FeatureBatch = encoder.encode_states(states[begin : begin + chunk_size])
        outputs[begin : begin + chunk_size] = network.compute_outputs(features)
    return outputs


def restore_network(
    agent: AgentParameters, name: str, encoder: Encoder, output_count: int
) -> Network:
    """Raise ValueError or KeyError if `agent` does not hold such a network."""
    activation = msgspec.convert(agent.options, NetworkOptions).activation
    network = Network.from_layers(parse_layers(agent.arrays, name), activation, encoder.is_one_hot)
    input_count, *_, last_count = network.architecture.sizes
    if (input_count, last_count) != (encoder.size, output_count):
        raise ValueError(f"{name} must have {encoder.size} inputs and {output_count} outputs")
    return network


def build_network_policy(agent: AgentParameters, level: Level, name: str) -> NetworkPolicy:
    encoder = restore_encoder(agent, level)
    network_name = msgspec.convert(agent.options, NetworkOptions).policy_network
    network = restore_network(agent, network_name, encoder, len(level.actions))
    policy = NetworkPolicy(encoder, network, network_name == "q", name)
    policy.agent = agent
    return policy
