"""Each update rule and behaviour policy, against values computed from its definition."""

from collections import Counter

import numpy as np
import pytest

from playground.agents.learning.algorithms.double_q import DoubleQTables, update_double_q
from playground.agents.learning.algorithms.dyna_q import LearnedModel, update_dyna_q
from playground.agents.learning.algorithms.expected_sarsa import update_expected_sarsa
from playground.agents.learning.algorithms.monte_carlo import EpisodeBuffer, update_monte_carlo
from playground.agents.learning.algorithms.n_step_sarsa import StepWindow, update_n_step_sarsa
from playground.agents.learning.algorithms.q_learning import update_q_learning
from playground.agents.learning.algorithms.sarsa import update_sarsa
from playground.agents.learning.algorithms.sarsa_lambda import (
    EligibilityTraces,
    update_sarsa_lambda,
)
from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.tabular.exploration import sample_epsilon_greedy, sample_softmax
from playground.agents.learning.tabular.loop import Experience

PARAMS = Hyperparameters(alpha=0.5, gamma=0.9, epsilon=0.2, temperature=0)
UNIFORM_GRID = (np.arange(6000) + 0.5) / 6000


def create_table():
    return np.array([[1.0, 2.0, 0.0], [4.0, 8.0, -np.inf], [0.0, 0.0, 0.0]])


def create_step(state, action, reward, next_state, is_last=False, samples=()):
    return Experience(state, action, reward, next_state, 0, is_last, samples)


@pytest.mark.parametrize(
    ("rule", "next_value"),
    [(update_q_learning, 8), (update_sarsa, 4), (update_expected_sarsa, 0.9 * 8 + 0.1 * 4)],
)
def test_one_step_rule_moves_towards_its_target(rule, next_value):
    q, expected = create_table(), create_table()
    td_error = rule(q, create_step(0, 0, 3, 1), PARAMS, None)
    assert td_error == pytest.approx(3 + 0.9 * next_value - 1)
    expected[0, 0] = 1 + 0.5 * td_error
    assert q == pytest.approx(expected)


@pytest.mark.parametrize(
    ("uniform", "expected"), [(0.1, (1 + 0.9 * 2) / 2), (0.9, (1 + 0.9 * 4) / 2)]
)
def test_double_q_selects_with_one_table_and_evaluates_with_the_other(uniform, expected):
    q, tables = create_table(), DoubleQTables(create_table(), create_table(), None, None)
    tables.q2[1, :2] = 6, 2
    update_double_q(q, create_step(0, 0, 0, 1, samples=[uniform]), PARAMS, tables)
    assert sorted([tables.q1[0, 0], tables.q2[0, 0]]) == pytest.approx([1, expected])
    assert q[0, 0] == pytest.approx((1 + expected) / 2)


def test_monte_carlo_updates_first_visits_at_episode_end():
    q = create_table()
    buffer = EpisodeBuffer.from_table(q)
    update_monte_carlo(q, create_step(0, 0, 1, 0), PARAMS, buffer)
    assert (q == create_table()).all()
    update_monte_carlo(q, create_step(0, 0, 10, 2, is_last=True), PARAMS, buffer)
    assert q[0, 0] == pytest.approx(1 + 0.5 * (1 + 0.9 * 10 - 1))


def test_eligibility_traces_decay_are_replaced_and_reset_at_episode_end():
    q = np.zeros((3, 2))
    traces = EligibilityTraces.from_table(q)._replace(decay=0.5)
    for fields in ((0, 0, 0, 0), (0, 0, 0, 1), (1, 0, 1, 2, True)):
        update_sarsa_lambda(q, create_step(*fields), PARAMS, traces)
    assert q[:, 0] == pytest.approx([0.5 * 0.9 * 0.5, 0.5, 0])
    update_sarsa_lambda(q, create_step(1, 1, 1, 2, is_last=True), PARAMS, traces)
    assert q[:, 0] == pytest.approx([0.5 * 0.9 * 0.5, 0.5, 0])


def test_n_step_sarsa_waits_for_n_rewards_and_updates_the_rest_at_episode_end():
    q, params = np.zeros((5, 1)), PARAMS._replace(alpha=1)
    q[2] = 100
    window = StepWindow.from_table(q, 2)
    update_n_step_sarsa(q, create_step(0, 0, 1, 1), params, window)
    assert q[0] == 0
    update_n_step_sarsa(q, create_step(1, 0, 2, 2), params, window)
    assert q[:2, 0] == pytest.approx([1 + 0.9 * 2 + 0.81 * 100, 0])
    update_n_step_sarsa(q, create_step(2, 0, 4, 4, is_last=True), params, window)
    assert q[1:3, 0] == pytest.approx([2 + 0.9 * 4, 4])


def test_dyna_q_plans_with_all_observed_outcomes():
    q, params = create_table(), PARAMS._replace(alpha=1)
    model = LearnedModel.from_table(q).reserve_outcomes(4)
    for next_state in (1, 1, 1, 2):
        update_dyna_q(q, create_step(0, 2, next_state, next_state, samples=[0.5]), params, model)
    assert q[0, 2] == pytest.approx(0.75 * (1 + 0.9 * 8) + 0.25 * 2)


def measure_frequencies(sample_action, row, params):
    q = np.array([row])
    counts = Counter(sample_action(q, 0, params, uniform) for uniform in UNIFORM_GRID.tolist())
    return [counts[action] / len(UNIFORM_GRID) for action in range(len(row))]


def test_epsilon_greedy_splits_ties_and_excludes_illegal_actions():
    params = PARAMS._replace(epsilon=0.3)
    frequencies = measure_frequencies(sample_epsilon_greedy, [-np.inf, 1, 0, 1], params)
    assert frequencies == pytest.approx([0, 0.45, 0.1, 0.45], abs=1e-3)
    assert frequencies[0] == 0


def test_softmax_handles_large_values_and_excludes_illegal_actions():
    row = [1000, -np.inf, 1000 + 2 * np.log(3), -np.inf]
    frequencies = measure_frequencies(sample_softmax, row, PARAMS._replace(temperature=2))
    assert frequencies == pytest.approx([0.25, 0, 0.75, 0], abs=1e-3)
    assert frequencies[1] == frequencies[3] == 0
