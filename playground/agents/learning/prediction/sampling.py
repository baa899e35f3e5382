"""Episodes of a fixed policy: from its table and a model, or else by calling both in Python."""

from collections.abc import Hashable
from random import Random
from typing import NamedTuple

import numpy as np

from playground.agents.learning.tabular.table import TRUNCATED
from playground.agents.learning.trainer import create_world_rng
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import UNSIGNED, jitable
from playground.mdp.model import Model
from playground.mdp.policy import Policy, Step, sample_action
from playground.mdp.sampling import ModelSampler, sample_start, sample_step
from playground.mdp.world import World

type Sample = tuple[int, tuple[Hashable, int, float, int, int]]
"""The action, and then the next state, its index in V, the reward, the ending and the outcome."""


class TableSampler(NamedTuple):
    model: ModelSampler
    action_thresholds: Ints  # [state, action]: 32 random bits at or above this select a later one

    @classmethod
    def from_table(cls, model: Model, probabilities: Floats) -> TableSampler:
        cumulative = probabilities.cumsum(axis=1)
        thresholds = np.rint(cumulative[:, :-1] / cumulative[:, -1:] * 2**32).astype(np.int64)
        states = np.arange(model.state_count, dtype=np.uint32)
        return cls(ModelSampler.from_model(model, states), np.ascontiguousarray(thresholds))


@jitable
def start_table_episode(sampler: TableSampler, bits: int) -> tuple[int, int]:
    return sample_start(sampler.model, bits)


@jitable
def sample_table_step(
    sampler: TableSampler, state: int, action_bits: int, outcome_bits: int, noise: float
) -> Sample:
    action = 0
    for earlier in range(sampler.action_thresholds.shape[1]):
        action += action_bits >= sampler.action_thresholds[state & UNSIGNED, earlier]
    return action, sample_step(sampler.model, state, action & UNSIGNED, outcome_bits, noise)


class PolicySampler:
    """Without a model, V is indexed by observation, and has a last entry for terminal states."""

    def __init__(self, world: World, policy: Policy, seed: int) -> None:
        self.latest_step: Step | None = None
        self._world, self._policy = world, policy
        self._world_rng, self._policy_rng = create_world_rng(seed), Random(f"prediction {seed}")
        self._has_model = world.model is not None

    def start_episode(self, bits: int) -> tuple[Hashable, int]:
        self._policy.start_episode(self._policy_rng.getrandbits(32))
        state = self._world.reset(self._world_rng)
        return state, state if self._has_model else self._world.get_observation_index(state)

    def sample_step(self, state: Hashable, *_: float) -> Sample:
        world, policy = self._world, self._policy
        action = sample_action(policy.get_probabilities(state), self._policy_rng.random)
        outcome = world.step(state, action, self._world_rng)
        self.latest_step = Step.from_outcome(state, action, outcome)
        policy.observe_step(self.latest_step)
        index = next_state = outcome.next_state
        if not self._has_model:
            is_terminal = outcome.ending
            index = world.observation_count if is_terminal else world.get_observation_index(index)
        ending = outcome.ending or TRUNCATED * world.is_truncated(next_state)
        return action, (next_state, index, outcome.reward, ending, 0)
