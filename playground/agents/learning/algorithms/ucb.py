"""Upper-confidence-bound action selection (Sutton and Barto, equation 2.10).

It pulls the arm that could plausibly be best: its estimate, plus a bonus that shrinks with each of
its pulls and grows slowly with time. An untried arm comes first.
"""

from math import inf, log, sqrt

from playground.agents.learning.algorithms.epsilon_greedy import update_average
from playground.agents.learning.bandit.learner import BanditLearner
from playground.agents.learning.bandit.loop import Arms, Draw
from playground.agents.learning.hyperparameters import ALPHA, Hyperparameters
from playground.agents.learning.settings import SAMPLE_AVERAGE, Setting
from playground.agents.learning.tabular.exploration import sample_epsilon_greedy
from playground.games.keys import RewardStd
from playground.mdp.jit import jitable

CONFIDENCE = Setting[float]("c", RewardStd, "C", "The weight of the bonus.", is_parameter=True)


@jitable
def select_upper_bound(arms: Arms, params: Hyperparameters, c: float, draw: Draw) -> int:
    weight = c * sqrt(log(draw.time))
    for arm in range(arms.scores.shape[1]):
        bound = arms.estimates[0, arm] + weight * arms.uncertainties[0, arm]
        arms.scores[0, arm] = bound if arms.counts[0, arm] else inf
    return sample_epsilon_greedy(arms.scores, 0, params, draw.uniform)  # epsilon is 0


@jitable
def update_bound(arms: Arms, params: Hyperparameters, c: float, arm: int, reward: float) -> None:
    update_average(arms, params, c, arm, reward)
    arms.uncertainties[0, arm] = 1 / sqrt(arms.counts[0, arm])


class UpperConfidenceBound(BanditLearner):
    title = "UCB"
    declared_settings = ALPHA, CONFIDENCE
    supports_sample_average = True
    select_arm, update_arm = staticmethod(select_upper_bound), staticmethod(update_bound)
    score_name = "bound"

    def get_defaults(self) -> dict[Setting[object], object]:
        return {ALPHA: SAMPLE_AVERAGE, CONFIDENCE: 2 * self.typical_reward_std}

    def get_options(self) -> float:
        return self.get_setting(CONFIDENCE)
