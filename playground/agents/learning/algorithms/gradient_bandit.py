"""The gradient bandit (Sutton and Barto, section 2.8): stochastic gradient ascent on the reward.

It learns a preference H for each arm, in place of a value, and pulls arms by a softmax of H. A
reward above the baseline, the mean of the earlier rewards, makes its arm more probable.
"""

from math import exp

from playground.agents.learning.bandit.learner import BanditLearner, Pull
from playground.agents.learning.bandit.loop import Arms, Draw
from playground.agents.learning.explanation import (
    UpdateRecord,
    format_new_value,
    format_operand,
    format_value,
)
from playground.agents.learning.hyperparameters import ALPHA, Hyperparameters
from playground.agents.learning.settings import Schedule, Setting
from playground.agents.learning.tabular.exploration import get_max_action_value
from playground.games.keys import Flag
from playground.mdp.jit import jitable

BASELINE = Setting(
    "baseline", Flag, "B", "Subtract the mean reward.", default=True, is_parameter=True
)


@jitable
def select_by_softmax(arms: Arms, params: Hyperparameters, _: bool, draw: Draw) -> int:
    preferences, probabilities, arm_count = arms.estimates, arms.scores, arms.scores.shape[1]
    max_preference, total_weight = get_max_action_value(preferences, 0), 0.0
    for arm in range(arm_count):
        probabilities[0, arm] = exp(preferences[0, arm] - max_preference)
        total_weight += probabilities[0, arm]
    selected, cumulative = 0, 0.0
    for arm in range(arm_count):
        probabilities[0, arm] /= total_weight
        cumulative += probabilities[0, arm]
        selected += cumulative <= draw.uniform
    return min(selected, arm_count - 1)


@jitable
def update_preferences(
    arms: Arms, params: Hyperparameters, uses_baseline: bool, arm: int, reward: float
) -> None:
    reward_count = arms.baseline[0]
    mean_reward = arms.baseline[1] if reward_count else reward
    advantage = reward - mean_reward if uses_baseline else reward
    for other in range(arms.estimates.shape[1]):
        gradient = (other == arm) - arms.scores[0, other]  # of the log-probability of `arm`
        arms.estimates[0, other] += params.alpha * advantage * gradient
    arms.baseline[0] = reward_count + 1
    arms.baseline[1] = mean_reward + (reward - mean_reward) / (reward_count + 1)


class GradientBandit(BanditLearner):
    title = "Gradient bandit"
    declared_settings = ALPHA, BASELINE
    select_arm, update_arm = staticmethod(select_by_softmax), staticmethod(update_preferences)
    estimate_name = "H"

    def get_defaults(self) -> dict[Setting[object], object]:
        """Preferences have no unit, so alpha is in the inverse of the rewards' unit."""
        alpha = min(float(f"{0.1 / max(self.typical_reward_std, self.arm_mean_std):.1g}"), 1.0)
        return {ALPHA: Schedule(alpha, alpha)}

    def get_options(self) -> bool:
        return self.get_setting(BASELINE)

    def explain_pull(self, pull: Pull) -> UpdateRecord:
        reward, old, new, alpha, probability, choice = pull
        advantage = (new - old) / (alpha * (1 - probability)) if probability < 1 else reward
        baseline = format_operand(round(reward - advantage, 9))
        target = "R - baseline", f"{format_value(reward)} - {baseline} = {format_value(advantage)}"
        terms = f"{alpha:.2g}×{format_operand(advantage)}×(1 - {probability:.2f})"
        change = f"{format_value(old)} + {terms}", f"= {format_new_value(old, new)}"
        side_effect = f"the others {'fall' if advantage > 0 else 'rise'}" if advantage else ""
        return UpdateRecord(choice, target, change, side_effect, "H(A)")
