"""Formats a tabular update with its numbers filled in."""

from typing import NamedTuple

from playground.agents.learning.explanation import (
    UpdateRecord,
    format_change,
    format_new_value,
    format_td_target,
    format_value,
    zero_cancelled_sum,
)
from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.tabular.loop import LatestStep


class TableUpdate(NamedTuple):
    """What one step did to Q(S, A)."""

    step: LatestStep
    params: Hyperparameters
    choice: str  # as in `UpdateRecord`
    old_value: float
    new_value: float


def explain_td_update(update: TableUpdate, next_value: str, side_effect: str = "") -> UpdateRecord:
    """Explain an update towards R + gamma * `next_value`, a formula such as max Q(S',a)."""
    step, params, choice, old, _ = update
    target = zero_cancelled_sum(old + step.td_error, old)
    target_terms = format_td_target(step.reward, params.gamma, target, old, step.td_error)
    change = format_change(old, params.alpha, target)
    return UpdateRecord(choice, (f"R + γ {next_value}", target_terms), change, side_effect)


def explain_value_change(update: TableUpdate, target: str, remark: str = "") -> UpdateRecord:
    """Explain an update whose target has no numbers to show."""
    old, new = update.old_value, update.new_value
    change = f"was {format_value(old)}", f"now {format_new_value(old, new)}"
    return UpdateRecord(update.choice, (target, remark), change)
