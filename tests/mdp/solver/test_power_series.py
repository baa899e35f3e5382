"""Sparse random graphs, whose LU factors would be dense."""

import numpy as np
import pytest
from pytest import approx

from playground.mdp.evaluation.exact import evaluate_within_limit
from playground.mdp.model import Ending, Model
from playground.mdp.solver import chain
from playground.mdp.solver.policy_iteration import compute_precise_values
from playground.mdp.solver.power_series import sum_power_series

STATE_COUNT = 4000


def build_random_model(exit_probability, reward):
    """Each state has 3 random successors of the other parity, and a transition to the goal."""
    states = np.arange(STATE_COUNT + 1)
    pairs = np.random.default_rng(0).integers(STATE_COUNT // 2, size=(len(states), 1, 4))
    next_state = 2 * pairs + 1 - states[:, None, None] % 2
    next_state[..., 3] = STATE_COUNT
    probability = np.array([(1 - exit_probability) / 3] * 3 + [exit_probability])
    start = (states == 0) * 1.0
    ending = (states == STATE_COUNT) * Ending.WIN
    return Model.from_padded(probability, next_state, reward, start=start, ending=ending)


@pytest.fixture
def forbid_large_lu(monkeypatch):
    factorize = chain._build_lu_solver

    def factorize_if_small(block, ordering):
        assert block.state_count < STATE_COUNT / 2
        return factorize(block, ordering)

    monkeypatch.setattr(chain, "_build_lu_solver", factorize_if_small)


@pytest.mark.usefixtures("forbid_large_lu")
@pytest.mark.parametrize("exit_probability", [1e-2, 1e-9])
def test_error_bound_holds_on_a_periodic_random_graph(exit_probability):
    """Rewards of the form v(s) - v(s') make v the value function."""
    expected = np.append(np.random.default_rng(1).integers(-9, 9, STATE_COUNT), 0.0)
    next_state = build_random_model(exit_probability, 0).next_state[:-1].reshape(-1, 1, 4)
    reward = expected[:-1, None, None] - expected[next_state]
    model = build_random_model(exit_probability, np.concatenate([reward, reward[:1]]))
    values = compute_precise_values(model, 1, np.where(model.active_mask, 0, -1))
    assert np.abs(values.rounded - expected).max() <= values.error < 1e-13 / exit_probability
    assert values.steps[:-1] == approx(1 / exit_probability, rel=1e-11)


@pytest.mark.usefixtures("forbid_large_lu")
def test_long_step_limit_needs_no_factorisation():
    model = build_random_model(1e-5, 1)
    result = evaluate_within_limit(model, np.ones((model.state_count, 1)), 100_000)
    survival = (1 - 1e-5) ** 100_000
    assert result.outcomes["timeout"] == approx(survival, rel=1e-9)
    assert result.total_reward == approx((1 - survival) / 1e-5, rel=1e-9)


def test_slowly_mixing_chain_falls_back_to_lu(monkeypatch):
    source = np.arange(500)
    exit_probability = np.where(source == 0, 0.5, 0)
    cycle = chain.Chain(source, np.roll(source, 1), 1 - exit_probability, exit_probability)
    rewards = np.ones((500, 1))
    assert sum_power_series(*cycle, rewards) is None
    monkeypatch.setattr(chain, "_has_large_fill_in", lambda _: True)
    assert chain._build_sparse_solver(cycle, interactive=False)(rewards)[:, 0] == approx(
        501 + source
    )
