"""The epsilon-greedy bandit (Sutton and Barto, section 2.4).

It pulls a random arm with probability epsilon, and otherwise one with the highest estimate. A
constant alpha weights recent rewards more (section 2.5), and a high initial estimate makes even a
greedy agent explore (section 2.6).
"""

from playground.agents.learning.bandit.learner import BanditLearner
from playground.agents.learning.bandit.loop import Arms, Draw
from playground.agents.learning.hyperparameters import ALPHA, EPSILON, INITIAL_Q, Hyperparameters
from playground.agents.learning.settings import SAMPLE_AVERAGE, Setting
from playground.agents.learning.tabular.exploration import sample_epsilon_greedy
from playground.mdp.jit import jitable


@jitable
def select_epsilon_greedy(arms: Arms, params: Hyperparameters, _: None, draw: Draw) -> int:
    return sample_epsilon_greedy(arms.estimates, 0, params, draw.uniform)


@jitable
def update_average(arms: Arms, params: Hyperparameters, _: object, arm: int, reward: float) -> None:
    arms.estimates[0, arm] += params.alpha * (reward - arms.estimates[0, arm])


class EpsilonGreedy(BanditLearner):
    title = "ε-greedy"
    declared_settings = ALPHA, EPSILON, INITIAL_Q
    supports_sample_average = True
    select_arm, update_arm = staticmethod(select_epsilon_greedy), staticmethod(update_average)

    def get_defaults(self) -> dict[Setting[object], object]:
        return {ALPHA: SAMPLE_AVERAGE}
