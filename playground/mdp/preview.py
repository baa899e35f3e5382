"""One step of lookahead: where an action can lead, and why another action is better."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from playground.mdp.model import Ending, Model, Outcome
from playground.mdp.solution import Solution
from playground.text import format_number, format_percent

MIN_PROBABILITY_GAP = 0.01  # a smaller difference between two actions explains nothing


class RegretCause(NamedTuple):
    quantity: str  # "P(loss) in this step"
    comparison: str  # its value for the played and the optimal action: "up 80%, down 0%"

    def __str__(self) -> str:
        return f"{self.quantity}: {self.comparison}"


def list_distinct_outcomes(model: Model, state: int, action: int) -> list[Outcome[int]]:
    """Merge the outcomes that share a next state and a reward. The most probable is first."""
    merged: dict[tuple[int, float], Outcome[int]] = {}
    for outcome in model.list_outcomes(state, action):
        key = outcome.next_state, outcome.reward
        if (first := merged.get(key)) is not None:
            outcome = first._replace(probability=_sum_probabilities([first, outcome]))
        merged[key] = outcome
    return sorted(merged.values(), key=lambda outcome: -(outcome.probability or 0))


def explain_regret(
    model: Model, solution: Solution, state: int, action: int, action_names: Sequence[str]
) -> RegretCause:
    """Name a cause of Q*(state, action) < V*(state), from the outcomes of both actions.

    The regret is the difference in expected reward plus gamma times that in expected next value,
    so one of the last two explanations always holds.
    """
    optimal_action, value = int(solution.policy[state]), float(solution.values[state])
    pair = action, optimal_action
    chosen, optimal = (model.list_outcomes(state, index) for index in pair)
    name, optimal_name = (action_names[index] for index in pair)

    def build_cause(quantity: str, chosen_text: str, optimal_text: str) -> RegretCause:
        return RegretCause(quantity, f"{name} {chosen_text}, {optimal_name} {optimal_text}")

    def get_ending_probabilities(ending: Ending, sign: int) -> list[float]:
        """An ending counts only if its reward is on the side of V*(state) that `sign` gives."""
        return [
            _sum_probabilities(
                [o for o in outcomes if o.ending == ending and sign * (o.reward - value) >= 0]
            )
            for outcomes in (chosen, optimal)
        ]

    stay_probabilities = [
        _sum_probabilities([o for o in outcomes if o.next_state == state and not o.ending])
        for outcomes in (chosen, optimal)
    ]
    for quantity, probabilities, sign in (
        ("P(loss) in this step", get_ending_probabilities(Ending.LOSS, -1), 1),
        ("P(win) in this step", get_ending_probabilities(Ending.WIN, 1), -1),
        ("P(same state again)", stay_probabilities, 1),
    ):
        if sign * (probabilities[0] - probabilities[1]) >= MIN_PROBABILITY_GAP:
            return build_cause(quantity, *map(format_percent, probabilities))
    rewards = [float(model.expected_reward[state, index]) for index in pair]
    if 2 * (rewards[1] - rewards[0]) >= value - solution.q[state, action]:
        return build_cause("expected reward", *_format_distinctly(rewards))
    next_values = [
        math.fsum((o.probability or 0) * solution.values[o.next_state] for o in outcomes)
        for outcomes in (chosen, optimal)
    ]
    return build_cause("expected V*(s′)", *_format_distinctly(next_values))


def _sum_probabilities(outcomes: Sequence[Outcome[int]]) -> float:
    return math.fsum(outcome.probability or 0 for outcome in outcomes)


def _format_distinctly(values: Sequence[float]) -> list[str]:
    """Use the fewest decimals, from 2, at which `values` differ."""
    for decimals in range(2, 10):
        texts = [format_number(value, decimals) for value in values]
        if len(set(texts)) == len(texts):
            break
    return texts
