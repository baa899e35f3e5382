"""Proximal policy optimisation (Schulman et al., 2017), with the clipped objective.

An actor-critic that reuses each rollout for several epochs. The ratio r = pi(A | S) / pi_old(A | S)
corrects for the change of policy, and the objective min(r * advantage, clip(r) * advantage) stops
rewarding a change once r has left [1 - clip_range, 1 + clip_range].
"""

import math
from collections.abc import Iterator

import numpy as np

from playground.agents.learning.hyperparameters import ALPHA
from playground.agents.learning.neural import settings
from playground.agents.learning.neural.policy_gradient import PolicyGradientLearner
from playground.agents.learning.neural.rollout import Batch
from playground.agents.learning.option_settings import TRACE_DECAY
from playground.agents.learning.settings import Schedule, Setting, build_integer_type
from playground.agents.networks.trainable import compile_kernel
from playground.mdp.arrays import Floats

EPOCHS: Setting[int] = settings.declare_parameter(
    "epochs", build_integer_type(1, 1000), "The passes over each rollout."
)
CLIP_RANGE: Setting[float] = settings.declare_parameter(
    "clip_range", settings.Positive, "How far the probability ratio is rewarded for leaving 1."
)


def compute_clipped_objective(
    log_ratios: Floats, advantages: Floats, clip_range: float, weights: Floats
) -> float:
    """Return the mean objective, and fill `weights` with its derivatives by log pi(A | S)."""
    objective = 0.0
    for step, advantage in enumerate(advantages):
        # This is also its own derivative, since r = exp(log pi) / pi_old.
        unclipped = math.exp(log_ratios[step]) * advantage
        cap = advantage + clip_range * abs(advantage)  # clip(r) * advantage, where that is less
        objective += min(unclipped, cap)
        weights[step] = unclipped if unclipped <= cap else 0.0
    return objective / len(advantages)


class Ppo(PolicyGradientLearner):
    title = "PPO"
    weight_formula = "ratio × advantage ×"
    step_count_range = 40_000, 300_000
    defaults = frozendict(
        {
            ALPHA: Schedule(0.002, 0.0003),
            TRACE_DECAY: 0.9,
            settings.ROLLOUT_STEPS: 512,
            settings.BATCH_SIZE: 256,
            EPOCHS: 8,
            CLIP_RANGE: 0.2,
            settings.ENTROPY_WEIGHT: 0.003,
            settings.HIDDEN_SIZES: (64, 64),
            settings.ACTIVATION: "tanh",
            settings.MAX_GRADIENT_NORM: 0.5,
            settings.CHECKPOINTS: 5,
        }
    )

    # One-hot states share no features, so an update needs more steps to average out its noise.
    one_hot_defaults = frozendict({TRACE_DECAY: 0.7, settings.ROLLOUT_STEPS: 1024, EPOCHS: 4})

    def create_networks(self) -> None:
        super().create_networks()
        self._compute_clipped_objective = compile_kernel(compute_clipped_objective)

    def update_networks(self, batch: Batch) -> None:
        clip_range = self.get_setting(CLIP_RANGE)
        batch = batch._replace(advantages=self._standardize_advantages(batch.advantages))
        for minibatch, old_log_probabilities in self._iterate_minibatches(batch):
            log_ratios = self.compute_log_probabilities(minibatch) - old_log_probabilities
            weights = np.empty_like(log_ratios)
            self.diagnostics["loss"] = -self._compute_clipped_objective(
                log_ratios, minibatch.advantages, clip_range, weights
            )
            self.update_actor(minibatch, weights)
            self.update_critic(minibatch)
        changes = np.expm1(log_ratios)  # r - 1
        self.diagnostics["clip_fraction"] = float((np.abs(changes) > clip_range).mean())
        self.diagnostics["kl_divergence"] = float((changes - log_ratios).mean())

    def _iterate_minibatches(self, batch: Batch) -> Iterator[tuple[Batch, Floats]]:
        """Yield each with its log pi_old(A | S), in a new random order for each epoch."""
        batch_size, step_count = self.get_setting(settings.BATCH_SIZE), len(batch.actions)
        old_log_probabilities = self.compute_log_probabilities(batch)
        for _ in range(self.get_setting(EPOCHS)):
            if step_count <= batch_size:  # the order within a minibatch has no effect
                yield batch, old_log_probabilities
                continue
            order = self.rng.permutation(step_count)
            for begin in range(0, step_count, batch_size):
                steps = order[begin : begin + batch_size]
                yield batch.select_steps(steps), old_log_probabilities[steps]

    def _standardize_advantages(self, advantages: Floats) -> Floats:
        """The floor keeps rounding noise from being amplified once the critic is exact."""
        return (advantages - advantages.mean()) / (advantages.std() + 1e-3 * self.critic.scale)
