"""REINFORCE (Williams, 1992; Sutton and Barto, section 13.3): Monte Carlo policy gradient.

After whole episodes, each action becomes more probable in proportion to the return G that followed
it. Subtracting a baseline, the critic's V(S), leaves the expected update unchanged and lowers its
variance. With or without it, the critic supplies the rest of a truncated episode's return.
As is usual in practice, the book's factor gamma^t is left out.
"""

from playground.agents.learning.hyperparameters import ALPHA
from playground.agents.learning.neural import settings
from playground.agents.learning.neural.policy_gradient import PolicyGradientLearner
from playground.agents.learning.neural.rollout import Batch
from playground.agents.learning.settings import Schedule, Setting
from playground.games.keys import Flag

MAX_EPISODE_LENGTH = 10_000  # a longer episode is learned from in parts, as if truncated

BASELINE: Setting[bool] = settings.declare_parameter(
    "baseline", Flag, "Whether the critic's value is subtracted from the return."
)


class Reinforce(PolicyGradientLearner):
    title = "REINFORCE"
    step_count_range = 60_000, 300_000
    defaults = frozendict(
        {
            ALPHA: Schedule(0.003, 0.001),
            BASELINE: True,
            settings.ROLLOUT_STEPS: 128,
            settings.ENTROPY_WEIGHT: 0.0,
            settings.HIDDEN_SIZES: (64, 64),
            settings.ACTIVATION: "tanh",
            settings.MAX_GRADIENT_NORM: 0.5,
            settings.CHECKPOINTS: 10,
        }
    )

    def create_networks(self) -> None:
        super().create_networks()
        self.weight_formula = "(G - V(S))" if self.get_setting(BASELINE) else "G"

    def count_extra_steps(self) -> int:
        return min(self.level.max_steps, MAX_EPISODE_LENGTH, self.max_transition_count)

    def update_networks(self, batch: Batch) -> None:
        returns = batch.advantages if self.get_setting(BASELINE) else batch.returns
        # The gradient is a sum over whole episodes. A mean over their steps would bias it, by
        # giving less weight to the long ones, so the sum is divided by a constant.
        weights = returns / self.critic.scale * (len(returns) / self.rollout_steps)
        self.take_gradient_steps(batch, weights)
