"""The latest transitions: a policy's rollout, or a replay buffer that is sampled uniformly."""

from typing import NamedTuple, Self

import numpy as np

from playground.agents.networks.features import Encoder, Float32s
from playground.agents.networks.trainable import compile_kernel
from playground.mdp.arrays import Bools, Floats, Ints


class Transitions(NamedTuple):
    """Each array is indexed by transition. A one-hot input is one feature, its index."""

    features: Float32s
    action_masks: Bools
    actions: Ints
    rewards: Floats
    next_features: Float32s
    next_action_masks: Bools
    terminated: Bools  # the next state is terminal, so its value is 0
    truncated: Bools  # the episode stops at a limit, so the target still bootstraps

    @classmethod
    def allocate(cls, count: int, encoder: Encoder, action_count: int) -> Self:
        features, next_features = np.zeros((2, count, encoder.column_count), np.float32)
        masks, next_masks = np.zeros((2, count, action_count), bool)
        actions, rewards = np.zeros(count, np.int64), np.zeros(count)
        flags = np.zeros((2, count), bool)
        return cls(features, masks, actions, rewards, next_features, next_masks, *flags)


class ExperienceBuffer:
    """The acting loop writes to `transitions` from `next_row` on, and overwrites the oldest."""

    def __init__(self, capacity: int, encoder: Encoder, action_count: int) -> None:
        self.capacity = capacity
        self.transitions = Transitions.allocate(capacity, encoder, action_count)
        self.size = self.next_row = self.latest_row = 0
        self._copy_sample = compile_kernel(copy_sample)

    def add_rows(self, count: int) -> None:
        """Call this when `count` rows have been written."""
        end = self.next_row + count
        self.size, self.next_row, self.latest_row = (
            max(self.size, end),
            end % self.capacity,
            end - 1,
        )

    def remove_all(self) -> Transitions:
        """Return views of the rows, which are valid until the next step."""
        size, self.size, self.next_row = self.size, 0, 0
        return self._get_rows(0, size)

    def get_latest_transition(self) -> Transitions:
        """Return it as a batch of one."""
        return self._get_rows(self.latest_row, self.latest_row + 1)

    def sample_batch(self, rng: np.random.Generator, batch: Transitions) -> None:
        """Fill `batch` with rows that are sampled with replacement."""
        self._copy_sample(self.transitions, self.size, rng.random(len(batch.actions)), batch)

    def _get_rows(self, begin: int, end: int) -> Transitions:
        return Transitions._make([array[begin:end] for array in self.transitions])


def copy_sample(source: Transitions, size: int, uniforms: Floats, batch: Transitions) -> None:
    """It copies the fields that a one-step target needs."""
    for sample in range(len(uniforms)):
        row = int(uniforms[sample] * size)
        batch.actions[sample], batch.rewards[sample] = source.actions[row], source.rewards[row]
        batch.terminated[sample] = source.terminated[row]
        for column in range(batch.features.shape[1]):
            batch.features[sample, column] = source.features[row, column]
            batch.next_features[sample, column] = source.next_features[row, column]
        for action in range(batch.next_action_masks.shape[1]):
            batch.next_action_masks[sample, action] = source.next_action_masks[row, action]


def measure_transition_bytes(encoder: Encoder, action_count: int) -> int:
    return sum(array.nbytes for array in Transitions.allocate(1, encoder, action_count))
