"""Q-learning (Sutton and Barto, section 6.5): off-policy temporal-difference (TD) control.

The target uses the greedy next action. A terminal state's row of `q` is 0 (see tabular/table.py),
so termination needs no branch. After truncation the target still bootstraps from the next state.
The rule's last parameter is an algorithm's memory, and Q-learning has none.
"""

from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.tabular.exploration import get_max_action_value
from playground.agents.learning.tabular.learner import TabularLearner
from playground.agents.learning.tabular.loop import Experience
from playground.mdp.arrays import Floats
from playground.mdp.jit import jitable


@jitable
def update_q_learning(q: Floats, step: Experience, params: Hyperparameters, _: None) -> float:
    td_target = step.reward + params.gamma * get_max_action_value(q, step.next_state)
    td_error = td_target - q[step.state, step.action]
    q[step.state, step.action] += params.alpha * td_error
    return td_error


class QLearning(TabularLearner):
    title = "Q-learning"
    rule = staticmethod(update_q_learning)
    next_value_formula = "max Q(S',a)"
