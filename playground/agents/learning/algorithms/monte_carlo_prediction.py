"""Monte Carlo prediction (Sutton and Barto, section 5.1): the target is the return that followed.

It updates when an episode ends: for each state's first visit in it, or for every visit. After
truncation, the return bootstraps from the last state.
"""

from typing import NamedTuple

import numpy as np

from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.prediction.learner import (
    PREDICTION_SETTINGS,
    PredictionLearner,
    ValueUpdate,
)
from playground.agents.learning.prediction.table import Transition, ValueTable, update_value
from playground.agents.learning.settings import SAMPLE_AVERAGE, Setting
from playground.games.keys import Flag
from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.jit import jitable
from playground.mdp.policy import Step

MAX_BUFFER_CAPACITY = 2**22  # steps; an episode that fills the buffer is learned from in parts
EVERY_VISIT = Setting(
    "every_visit", Flag, "B", "Learn from every visit of a state.", default=False, is_parameter=True
)


class EpisodeBuffer(NamedTuple):
    """The steps of the current episode, oldest first."""

    uses_every_visit: bool
    length: Ints  # one element
    states: Ints
    rewards: Floats
    returns: Floats
    is_first_visit_pending: Bools  # by state


@jitable
def update_monte_carlo(
    table: ValueTable, step: Transition, params: Hyperparameters, buffer: EpisodeBuffer
) -> None:
    end = buffer.length[0]
    buffer.states[end], buffer.rewards[end], buffer.length[0] = step.state, step.reward, end + 1
    buffer.is_first_visit_pending[step.state] = True
    if step.is_last or end + 1 == len(buffer.states):
        sample_return = table.values[step.next_state]
        for time in range(end, -1, -1):
            sample_return = buffer.returns[time] = (
                buffer.rewards[time] + params.gamma * sample_return
            )
        for time in range(end + 1):
            state = buffer.states[time]
            if buffer.uses_every_visit or buffer.is_first_visit_pending[state]:
                update_value(table, state, buffer.returns[time], params)
            buffer.is_first_visit_pending[state] = False
        buffer.length[0] = 0


class MonteCarloPrediction(PredictionLearner):
    title = "Monte Carlo prediction"
    declared_settings = *PREDICTION_SETTINGS, EVERY_VISIT
    rule = staticmethod(update_monte_carlo)
    default_alpha = SAMPLE_AVERAGE

    def reset_memory(self) -> None:
        size = min(self.level.max_steps, MAX_BUFFER_CAPACITY)
        steps = np.zeros(1, np.int64), np.zeros(size, np.uint32), np.zeros(size), np.zeros(size)
        uses_every_visit = bool(self.settings.get_value(EVERY_VISIT))
        self.memory = EpisodeBuffer(uses_every_visit, *steps, np.zeros(self.value_count, bool))

    def explain_update(self, step: Step, update: ValueUpdate | None) -> UpdateRecord:
        if update is None:
            return UpdateRecord(target=("the return, G", "known when the episode ends"))
        return self.describe_update("the return, G", update, "and earlier states")
