"""TD(0) prediction (Sutton and Barto, section 6.1): the target bootstraps after one reward."""

from playground.agents.learning.explanation import UpdateRecord, format_td_target
from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.prediction.learner import PredictionLearner, ValueUpdate
from playground.agents.learning.prediction.loop import PredictionRule
from playground.agents.learning.prediction.table import Transition, ValueTable, update_value
from playground.mdp.jit import jitable
from playground.mdp.policy import Step


@jitable
def update_td(table: ValueTable, step: Transition, params: Hyperparameters, _: object) -> None:
    td_target = step.reward + params.gamma * table.values[step.next_state]
    update_value(table, step.state, td_target, params)


class TemporalDifference(PredictionLearner):
    title = "TD(0)"
    rule: PredictionRule = staticmethod(update_td)

    def explain_update(self, step: Step, update: ValueUpdate | None) -> UpdateRecord:
        assert update is not None
        terms = format_td_target(step.reward, self.gamma, update.target)
        return self.describe_update("", update)._replace(target=("R + γ V(S')", terms))
