"""Expected SARSA (equation 6.9). The target averages over the behaviour policy's next actions."""

from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.tabular.exploration import compute_expected_value
from playground.agents.learning.tabular.learner import TabularLearner
from playground.agents.learning.tabular.loop import Experience
from playground.mdp.arrays import Floats
from playground.mdp.jit import jitable


@jitable
def update_expected_sarsa(q: Floats, step: Experience, params: Hyperparameters, _: None) -> float:
    td_target = step.reward + params.gamma * compute_expected_value(q, step.next_state, params)
    td_error = td_target - q[step.state, step.action]
    q[step.state, step.action] += params.alpha * td_error
    return td_error


class ExpectedSarsa(TabularLearner):
    title = "Expected SARSA"
    rule = staticmethod(update_expected_sarsa)
    is_on_policy = True
    next_value_formula = "E Q(S',a)"
