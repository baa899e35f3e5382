"""Queries on a model: its size, its transition matrices, and the probability of a history."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from playground.mdp.arrays import Floats
from playground.mdp.episode import Episode
from playground.mdp.model import Model
from playground.mdp.policy import build_one_hot
from playground.mdp.solution import Solution


class Sizes(NamedTuple):
    states: int
    terminal_states: int
    actions: int
    log10_policies: float  # of the number of deterministic policies, which can overflow a float
    largest_reward: float
    return_bound: float  # Rmax / (1 - gamma): no return is larger


def sizes(model: Model, gamma: float) -> Sizes:
    action_counts = model.legal[model.active_mask].sum(axis=1)
    max_abs_reward = model.max_abs_reward
    return Sizes(
        int(model.exists.sum()),
        int((model.exists & ~model.active_mask).sum()),
        model.action_count,
        float(np.log10(action_counts).sum()),
        max_abs_reward,
        max_abs_reward / (1 - gamma) if gamma < 1 else math.inf,
    )


class Term(NamedTuple):
    """One term of the Bellman equation: probability * (reward + gamma * next_value)."""

    probability: float
    reward: float
    next_state: int
    next_value: float


def bellman_terms(model: Model, solution: Solution, state: int, action: int) -> list[Term]:
    """Return the terms of Q*(`state`, `action`), by decreasing probability."""
    terms = (
        Term(probability or 0, reward, next_state, float(solution.values[next_state]))
        for next_state, reward, _, _, probability in model.list_outcomes(state, action)
    )
    return sorted(terms, key=lambda term: -term.probability)


def compute_transition_row(model: Model, state: int, policy: Sequence[float]) -> dict[int, float]:
    """Return each next state's probability, given the action probabilities in `policy`."""
    row: dict[int, float] = defaultdict(float)
    for action in np.flatnonzero(policy).tolist():
        for outcome in model.list_outcomes(state, action):
            row[outcome.next_state] += policy[action] * (outcome.probability or 0)
    return dict(sorted(row.items()))


def transition_matrix(model: Model, policy: Floats | int) -> csr_array:
    """Return P[state, next state] for one action, or for a [state, action] table."""
    table = np.eye(model.action_count)[policy] if isinstance(policy, int) else policy
    table = np.broadcast_to(table, model.legal.shape)
    weights = model.expand_to_outcomes(table) * model.probability
    row_offsets = model.outcome_offsets[:: model.action_count]
    shape = (model.state_count, model.state_count)
    matrix = csr_array((weights, model.next_state, row_offsets), shape, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def compute_log10_history_probability(model: Model, episode: Episode) -> float:
    """The probability of the states given the actions, which can underflow without the log."""
    probabilities = [float(model.start[episode.start]) if episode.world.start_state is None else 1]
    for step in episode.history:
        policy = build_one_hot(step.action, model.action_count)
        row = compute_transition_row(model, step.state, policy)
        probabilities.append(row[step.next_state])
    return math.fsum(map(math.log10, probabilities))
