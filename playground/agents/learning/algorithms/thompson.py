"""Thompson sampling (Thompson, 1933), for normally distributed rewards.

The agent believes that each arm's mean is normally distributed. It samples one mean for each arm
from that belief, and pulls the arm whose sample is highest. So it pulls each arm with the
probability that this arm is the best. Each reward updates the belief by Bayes' rule.
"""

from math import sqrt
from typing import NamedTuple

from playground.agents.learning.bandit.learner import BanditLearner, PositiveNumber, Pull
from playground.agents.learning.bandit.loop import Arms, Draw
from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.hyperparameters import INITIAL_Q, Hyperparameters
from playground.agents.learning.settings import Setting
from playground.agents.learning.tabular.exploration import sample_epsilon_greedy
from playground.mdp.jit import jitable

PRIOR_STD = Setting[float](
    "prior_sd", PositiveNumber, "SD", "The prior's standard deviation.", is_parameter=True
)
REWARD_STD = Setting[float](
    "reward_sd", PositiveNumber, "SD", "A reward's assumed standard deviation.", is_parameter=True
)


class Belief(NamedTuple):
    """The prior's mean is the initial estimate."""

    prior_count: float  # the prior weighs as much as this many rewards
    reward_std: float


@jitable
def select_best_sample(arms: Arms, params: Hyperparameters, belief: Belief, draw: Draw) -> int:
    prior_std = belief.reward_std / sqrt(belief.prior_count)
    for arm in range(arms.counts.shape[1]):
        posterior_std = arms.uncertainties[0, arm] if arms.counts[0, arm] else prior_std
        arms.scores[0, arm] = arms.estimates[0, arm] + posterior_std * draw.normals[arm]
    return sample_epsilon_greedy(arms.scores, 0, params, draw.uniform)  # epsilon is 0


@jitable
def update_posterior(
    arms: Arms, _: Hyperparameters, belief: Belief, arm: int, reward: float
) -> None:
    count = belief.prior_count + arms.counts[0, arm]
    arms.estimates[0, arm] += 1 / count * (reward - arms.estimates[0, arm])
    arms.uncertainties[0, arm] = belief.reward_std / sqrt(count)


class ThompsonSampling(BanditLearner):
    title = "Thompson sampling"
    declared_settings = INITIAL_Q, PRIOR_STD, REWARD_STD
    select_arm, update_arm = staticmethod(select_best_sample), staticmethod(update_posterior)
    uses_normals = True
    score_name = "sample"

    def get_defaults(self) -> dict[Setting[object], object]:
        prior = {
            INITIAL_Q: self.typical_mean,
            PRIOR_STD: self.arm_mean_std or self.typical_reward_std,
        }
        values = prior | {REWARD_STD: self.typical_reward_std}
        return {setting: float(f"{value:.3g}") for setting, value in values.items()}

    def get_options(self) -> Belief:
        reward_std = self.get_setting(REWARD_STD)
        return Belief((reward_std / self.get_setting(PRIOR_STD)) ** 2, reward_std)

    def explain_pull(self, pull: Pull) -> UpdateRecord:
        alpha = 1 / (self.get_options().prior_count + 1 / pull.alpha)  # `pull.alpha` is 1/n
        return super().explain_pull(pull._replace(alpha=alpha))
