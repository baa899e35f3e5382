"""What a policy does in one state, beside what is optimal there."""

from typing import NamedTuple

import numpy as np

from playground.errors import InputError
from playground.experiments.debugging.analysis import PolicyAnalysis
from playground.mdp.model import Model


class ActionReport(NamedTuple):
    action: int
    probability: float | None  # None in a state where the policy was never observed
    learned_q: float | None
    policy_q: float | None  # Q^pi
    optimal_q: float
    is_optimal: bool


class StateReport(NamedTuple):
    state: int
    value: float | None  # V^pi
    optimal_value: float
    regret: float | None  # per visit
    visits: float  # per episode
    action: int | None  # the policy's most probable one; of several, that with the most regret
    optimal_action: int | None
    actions: list[ActionReport]  # the legal ones. A terminal state has none


def require_existing_state(model: Model, state: int) -> None:
    if not 0 <= state < model.state_count:
        raise InputError(f"There is no state {state}. The highest is {model.state_count - 1}.")
    if not model.exists[state]:
        raise InputError(f"State {state} does not exist in this level: its number is unused.")


def inspect_state(analysis: PolicyAnalysis, state: int) -> StateReport:
    model, solution, learned_q = analysis.model, analysis.solution, analysis.learned_q
    require_existing_state(model, state)
    table, q, visits = analysis.table[state], analysis.q[state], float(analysis.visits[state])
    is_known = analysis.observations is None or visits > 0
    actions = [
        ActionReport(
            action,
            float(table[action]) if is_known else None,
            None if learned_q is None else float(learned_q[state, action]),
            float(q[action]) if is_known else None,
            float(solution.q[state, action]),
            bool(solution.best[state, action]),
        )
        for action in np.flatnonzero(model.active_action_mask[state]).tolist()
    ]
    value, optimal_value = float(analysis.values[state]), float(solution.values[state])
    if not actions:
        return StateReport(state, value, optimal_value, None, visits, None, None, [])
    optimal_action = int(solution.policy[state])
    if not is_known:
        return StateReport(state, None, optimal_value, None, visits, None, optimal_action, actions)
    chosen = max(actions, key=lambda entry: (entry.probability, -entry.optimal_q))
    errors = (entry for entry in actions if entry.probability and not entry.is_optimal)
    regret = sum((entry.probability or 0) * (optimal_value - entry.optimal_q) for entry in errors)
    optimal_action = chosen.action if chosen.is_optimal else optimal_action
    return StateReport(
        state, value, optimal_value, regret, visits, chosen.action, optimal_action, actions
    )
