"""A learner's update as text, with its numbers filled in."""

import math
from typing import NamedTuple

from playground.mdp.arrays import Floats
from playground.text import format_number


class UpdateRecord(NamedTuple):
    """One update as text, with its numbers filled in."""

    choice: str = ""  # "greedy", "tied" or "exploring", if known
    target: tuple[str, str] = "", ""  # in symbols, and in numbers
    change: tuple[str, str] = "", ""  # the expression, and its result
    side_effect: str = ""  # what else the step changed
    subject: str = "Q(S,A)"  # what `change` is of


def classify_choice(action_values: Floats, action: int) -> str:
    """Return `UpdateRecord.choice` for an `action` that was selected from `action_values`."""
    if action_values[action] < action_values.max():
        return "exploring"
    return "tied" if (action_values == action_values[action]).sum() > 1 else "greedy"


def format_td_target(reward: float, gamma: float, target: float, *operands: float) -> str:
    """Return R + gamma * (the next value) with its numbers. `target` came from `operands`."""
    discounted = zero_cancelled_sum(target - reward, target, *operands)
    bootstrap = format_operand(discounted / gamma if gamma else 0.0)
    return f"{format_value(reward)} + {gamma:g}×{bootstrap} = {format_value(target)}"


def format_change(old: float, alpha: float, target: float) -> tuple[str, str]:
    """Return old + alpha * (target - old) with its numbers, and the result."""
    terms = f"{format_value(old)} + {alpha:.2g}×({format_value(target)} - {format_operand(old)})"
    return terms, f"= {format_new_value(old, old + alpha * (target - old))}"


def format_n_step_return(n: int, next_value: str) -> str:
    if n <= 2:
        return f"R + γ {next_value}" if n == 1 else f"R1 + γR2 + γ^2 {next_value}"
    return f"R1 + … + γ^{n} {next_value}"


def format_value(value: float) -> str:
    """About three significant digits, without trailing zeros."""
    size = abs(value)
    text = format_number(value, 3 if size < 1 else 2 if size < 10 else 1 if size < 100 else 0)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def format_operand(value: float) -> str:
    return f"({format_value(value)})" if value < 0 else format_value(value)


def format_new_value(old: float, new: float) -> str:
    """With more digits, if three would hide the change."""
    is_hidden = new != old and format_value(new) == format_value(old)
    return f"{new:.6g}" if is_hidden else format_value(new)


def zero_cancelled_sum(value: float, *operands: float) -> float:
    """Return 0 if `value` is within the rounding error of a sum of `operands`."""
    return 0.0 if abs(value) <= 4 * math.ulp(max(map(abs, operands))) else value
