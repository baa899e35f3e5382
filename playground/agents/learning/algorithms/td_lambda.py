"""TD(lambda) prediction (Sutton and Barto, section 12.2): each TD error also updates the recent
states, in proportion to their eligibility traces.

A visit adds 1 to its state's trace, or with replacing traces sets it to 1. At each step, all traces
decay by gamma times lambda.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta

from playground.agents.learning.algorithms.td_zero import TemporalDifference, update_td
from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.option_settings import TRACE_DECAY
from playground.agents.learning.prediction.learner import PREDICTION_SETTINGS, ValueUpdate
from playground.agents.learning.prediction.table import Transition, ValueTable, get_step_size
from playground.agents.learning.settings import Schedule, Setting, Settings
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import jitable
from playground.mdp.policy import Step
from playground.text import format_count

MIN_TRACE = 1e-8  # a smaller trace is dropped
TRACES = Setting(
    "traces",
    Annotated[Literal["accumulating", "replacing"], Meta(description="accumulating or replacing")],
    "KIND",
    "What a visit does to its state's trace.",
    default="accumulating",
    is_parameter=True,
)


class EligibilityTraces(NamedTuple):
    """A sparse list of the states that have a trace."""

    decay: float  # lambda
    is_accumulating: bool
    length: Ints  # one element
    states: Ints
    values: Floats


@jitable
def update_td_lambda(
    table: ValueTable, step: Transition, params: Hyperparameters, traces: EligibilityTraces
) -> None:
    td_error = step.reward + params.gamma * table.values[step.next_state] - table.values[step.state]
    update_td(table, step, params, None)  # for the 1 that this visit contributes to its trace
    end, current_trace = 0, 1.0
    for index in range(traces.length[0]):
        state, trace = traces.states[index], traces.values[index] * params.gamma * traces.decay
        if trace < MIN_TRACE or (state == step.state and not traces.is_accumulating):
            continue
        table.values[state] += get_step_size(table, state, params) * td_error * trace
        if state == step.state:
            current_trace += trace
        else:
            traces.states[end], traces.values[end], end = state, trace, end + 1
    traces.states[end], traces.values[end] = step.state, current_trace
    traces.length[0] = 0 if step.is_last else end + 1


class TemporalDifferenceLambda(TemporalDifference):
    title = "TD(λ)"
    declared_settings = *PREDICTION_SETTINGS, TRACE_DECAY, TRACES
    rule = staticmethod(update_td_lambda)
    memory: EligibilityTraces

    def configure(self, settings: Settings) -> None:
        """A trace can reach 1 / (1 - lambda), and alpha times that must not overshoot."""
        decay = settings.with_defaults({TRACE_DECAY: TRACE_DECAY.default}).get_value(TRACE_DECAY)
        self.default_alpha = Schedule(min(max(round(1 - (decay or 0), 2), 0.01), 0.2), 0.002)
        super().configure(settings)

    def reset_memory(self) -> None:
        decay, kind = self.get_setting(TRACE_DECAY), self.settings.get_value(TRACES)
        arrays = np.zeros(self.value_count, np.uint32), np.zeros(self.value_count)
        self.memory = EligibilityTraces(
            decay, kind == "accumulating", np.zeros(1, np.int64), *arrays
        )

    def explain_update(self, step: Step, update: ValueUpdate | None) -> UpdateRecord:
        count = int(self.memory.length[0]) - 1
        side_effect = f"and {format_count(count, 'trace')}" if count > 0 else ""
        side_effect = "and its traces" if count < 0 else side_effect  # the episode has ended
        return super().explain_update(step, update)._replace(side_effect=side_effect)
