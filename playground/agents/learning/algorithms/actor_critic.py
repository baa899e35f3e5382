"""Advantage actor-critic (Sutton and Barto, section 13.5; Mnih et al., 2016).

Unlike REINFORCE, it does not wait for an episode's end: every few steps the critic completes the
return, and each action becomes more probable in proportion to its advantage, that return minus
V(S). With rollout_steps=1 the advantage is the TD error, which is the book's one-step algorithm.
"""

from playground.agents.learning.hyperparameters import ALPHA
from playground.agents.learning.neural import settings
from playground.agents.learning.neural.policy_gradient import PolicyGradientLearner
from playground.agents.learning.neural.rollout import Batch
from playground.agents.learning.option_settings import TRACE_DECAY
from playground.agents.learning.settings import Schedule


class ActorCritic(PolicyGradientLearner):
    title = "Actor-critic"
    weight_formula = "advantage ×"
    step_count_range = 80_000, 300_000
    defaults = frozendict(
        {
            ALPHA: Schedule(0.002, 0.0005),
            TRACE_DECAY: 0.95,
            settings.ROLLOUT_STEPS: 64,
            settings.ENTROPY_WEIGHT: 0.0,
            settings.HIDDEN_SIZES: (64, 64),
            settings.ACTIVATION: "tanh",
            settings.MAX_GRADIENT_NORM: 0.5,
            settings.CHECKPOINTS: 10,
        }
    )

    def update_networks(self, batch: Batch) -> None:
        weights = batch.advantages / self.critic.scale
        self.take_gradient_steps(batch, weights)
