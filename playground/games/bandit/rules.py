"""A multi-armed bandit with normally distributed rewards. It has a single observation."""

from dataclasses import replace

import numpy as np

from playground.mdp.arrays import Floats
from playground.mdp.model import Model, Outcome
from playground.mdp.sampling import UniformSource, sample_normal
from playground.mdp.world import ModelWorld, World

type ArmDistributions = tuple[tuple[float, float], ...]  # by arm: mean and standard deviation


class Bandit[S](World[S]):
    hidden_information = "each arm's mean reward"
    observation_count = 1
    is_shuffled, mean_std = False, 0.0

    def __init__(self, names: tuple[str, ...], distributions: ArmDistributions) -> None:
        self.actions, self.distributions = names, distributions

    def get_distributions(self, state: S) -> ArmDistributions:
        return self.distributions

    def sample_distributions(self, rng: np.random.Generator, count: int) -> Floats:
        """Return the arms of `count` episodes: [episode, arm, mean or standard deviation]."""
        return np.tile(self.distributions, (count, 1, 1)).astype(float)

    def get_observation(self, state: S) -> int:
        return 0


class FixedArms(Bandit[int], ModelWorld):
    """An MDP with one state. An agent that knows the model need not explore."""

    def compile(self) -> Model:
        means, standard_deviations = np.array(self.distributions).T.copy()
        reward = means.reshape(1, -1, 1)  # by [state, arm, outcome]
        next_state = np.zeros(reward.shape, np.int32)
        probability, start, ending = np.ones(1), np.ones(1), np.zeros(1, np.int8)
        model = Model.from_padded(probability, next_state, reward, start=start, ending=ending)
        return replace(model, reward_sd=standard_deviations)


class RandomArms(Bandit[ArmDistributions]):
    """The hidden state is the arms' distributions, which are sampled for each episode."""

    def __init__(
        self,
        names: tuple[str, ...],
        distributions: ArmDistributions,
        shuffle: bool,
        mean_std: float,
    ) -> None:
        """`mean_std` is the standard deviation of the normal noise that is added to each mean."""
        super().__init__(names, distributions)
        self.is_shuffled, self.mean_std = shuffle, mean_std
        self.missing_model_reason = (
            "its arms' means are drawn afresh for each episode"
            if mean_std
            else "its arms are shuffled for each episode, and a model needs every order"
        )

    def reset(self, rng: UniformSource) -> ArmDistributions:
        arms = self.distributions
        if self.is_shuffled:
            arms = tuple(sorted(arms, key=lambda _: rng()))
        if self.mean_std:
            arms = tuple((sample_normal(rng, mean, self.mean_std), std) for mean, std in arms)
        return arms

    def sample_distributions(self, rng: np.random.Generator, count: int) -> Floats:
        arms = super().sample_distributions(rng, count)
        if self.is_shuffled:
            order = rng.random(arms.shape[:2]).argsort(axis=1)
            arms = np.take_along_axis(arms, order[..., None], axis=1)
        arms[..., 0] += self.mean_std * rng.standard_normal(arms.shape[:2])
        return arms

    def step(
        self, state: ArmDistributions, action: int, rng: UniformSource
    ) -> Outcome[ArmDistributions]:
        return Outcome(state, sample_normal(rng, *state[action]))

    def get_distributions(self, state: ArmDistributions) -> ArmDistributions:
        return state
