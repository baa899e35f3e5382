"""Test models, and reference results in rational arithmetic that use none of the solver's code."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import strategies as st

from playground.games.registry import build_level
from playground.mdp.model import Ending, Model
from playground.mdp.solver_options import SolverOptions

WIN, LOSS = -2, -1  # as next states in `build_model`
COMPILED = SolverOptions(compiled=True)
parametrize_options = pytest.mark.parametrize(
    "options", [SolverOptions(compiled=False), COMPILED], ids=["interpreted", "compiled"]
)


def build_grid_level(rows, game="maze", **keys):
    return build_level(
        {"game": game, "map": rows.split() if isinstance(rows, str) else rows, **keys}, "test"
    )


def build_model(*states):
    """Each state is a list of actions; each action, of (probability, next state, reward)."""
    state_count, action_count = len(states) + 2, max(map(len, states))
    width = max(len(action) for actions in states for action in actions)
    table = np.zeros((state_count, action_count, width, 3))
    for state, actions in enumerate(states):
        for action, outcomes in enumerate(actions):
            table[state, action, : len(outcomes)] = outcomes
    return Model.from_padded(
        table[..., 0],
        table[..., 1].astype(int) % state_count,
        table[..., 2],
        legal=table[..., 0].any(axis=2),
        start=np.eye(1, state_count)[0],
        ending=np.array([Ending.NONE] * len(states) + [Ending.WIN, Ending.LOSS]),
    )


def build_lake(side, seed=0, hole_probability=0.1, **keys):
    cells = np.where(np.random.default_rng(seed).random((side, side)) < hole_probability, "H", "F")
    cells[:2, :2] = cells[-2:, -2:] = "F"
    cells[0, 0], cells[-1, -1] = "S", "G"
    return build_grid_level(["".join(row) for row in cells], "lake", **keys)


def build_corridor_map(width, turns):
    """The rows of one winding corridor, with the cheese at its far end."""
    rows = ["S" + "." * (width - 1)]
    for turn in range(turns):
        gap = "#" * (width - 1) + "."
        rows += [gap[::-1] if turn % 2 else gap, "." * width]
    rows[-1] = "C" + rows[-1][1:] if turns % 2 else rows[-1][:-1] + "C"
    return rows


def follow_policy(model, policy, limit=100_000):
    """The states that a policy passes through in a deterministic model."""
    path = [int(model.start.argmax())]
    while model.active_mask[path[-1]] and len(path) <= limit:
        path.append(int(model.next_state[model.get_outcome_indices(path[-1], policy[path[-1]])][0]))
    return path


@st.composite
def draw_small_model(draw, rewards=(0, 0, 0, 1, -1, -1, 2, -3)):
    state_count = draw(st.integers(1, 4))
    distributions = st.sampled_from([[1], [1], [0.5, 0.5], [0.25, 0.75], [0.5, 0.375, 0.125]])
    next_state, reward = st.integers(-2, state_count - 1), st.sampled_from(rewards)
    return build_model(
        *(
            [
                [
                    (probability, draw(next_state), draw(reward))
                    for probability in draw(distributions)
                ]
                for _ in range(draw(st.integers(1, 3)))
            ]
            for _ in range(state_count)
        )
    )


def build_dense_chain(model, table):
    """The transition matrix and the rewards under a policy."""
    matrix, rewards = np.zeros((model.state_count,) * 2), np.zeros(model.state_count)
    for state, action in zip(*np.nonzero(table), strict=True):
        outcomes = model.get_outcome_indices(state, action)
        weights = table[state, action] * model.probability[outcomes]
        np.add.at(matrix[state], model.next_state[outcomes], weights)
        rewards[state] += weights @ model.reward[outcomes]
    return matrix, rewards


def list_policies(model):
    actions = [
        np.flatnonzero(row)[: None if active else 1]
        for row, active in zip(model.legal, model.active_mask, strict=True)
    ]
    return [np.eye(model.action_count)[list(policy)] for policy in itertools.product(*actions)]


def compute_exact_values(model, table, gamma):
    """A policy's values, and whether it has a cycle whose rewards cancel."""
    matrix, rewards = build_dense_chain(model, table)
    state_count = len(rewards)
    p, r = [[Fraction(x) for x in row] for row in matrix], [Fraction(x) for x in rewards]
    reaches = np.linalg.matrix_power(matrix + np.eye(state_count) > 0, state_count)
    recurrent = [s for s in range(state_count) if gamma == 1 and reaches[reaches[s], s].all()]
    transient = [s for s in range(state_count) if s not in recurrent]
    rows = [[(s == t) - Fraction(gamma) * p[s][t] for t in transient] + [r[s]] for s in transient]
    values = np.zeros(state_count)
    values[transient] = [float(value) for value in _solve_linear_system(rows)]
    oscillates = False
    infinite = np.zeros(state_count)
    for state in recurrent:
        cycle = np.flatnonzero(reaches[state]).tolist()
        balance = [[(s == t) - p[s][t] for s in cycle] + [0] for t in cycle[1:]]
        stationary = _solve_linear_system([[Fraction(1)] * (len(cycle) + 1), *balance])
        gain = sum(weight * r[s] for weight, s in zip(stationary, cycle, strict=True))
        if gain:
            with np.errstate(invalid="ignore"):
                infinite[reaches[:, state]] += math.copysign(math.inf, gain)
        elif any(r[s] for s in cycle):
            values[reaches[:, state]], oscillates = math.nan, True
    return np.where(infinite == 0, values, infinite), oscillates


def _solve_linear_system(rows):
    """Gauss-Jordan elimination. Each row ends with its right-hand side."""
    for column in range(len(rows)):
        pivot = next(row for row in range(column, len(rows)) if rows[row][column])
        rows[column], rows[pivot] = rows[pivot], rows[column]
        unit = [Fraction(x) / rows[column][column] for x in rows[column]]
        rows = [[x - row[column] * u for x, u in zip(row, unit, strict=True)] for row in rows]
        rows[column] = unit
    return [row[-1] for row in rows]


def propagate_distribution(model, table, steps):
    """The visits and the state distribution after `steps` steps, one matrix product at a time."""
    matrix, _ = build_dense_chain(model, table)
    distribution, visits = model.start, np.zeros(model.state_count)
    for _ in range(steps):
        visits, distribution = visits + distribution * model.active_mask, distribution @ matrix
    return visits, distribution
