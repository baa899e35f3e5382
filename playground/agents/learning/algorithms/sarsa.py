"""SARSA (section 6.4): on-policy TD control. The target uses the action that is taken next."""

from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.tabular.learner import TabularLearner
from playground.agents.learning.tabular.loop import Experience
from playground.mdp.arrays import Floats
from playground.mdp.jit import jitable


@jitable
def update_sarsa(q: Floats, step: Experience, params: Hyperparameters, _: None) -> float:
    td_target = step.reward + params.gamma * q[step.next_state, step.next_action]
    td_error = td_target - q[step.state, step.action]
    q[step.state, step.action] += params.alpha * td_error
    return td_error


class Sarsa(TabularLearner):
    title = "SARSA"
    rule = staticmethod(update_sarsa)
    uses_next_action = is_on_policy = True
    next_value_formula = "Q(S',A')"
