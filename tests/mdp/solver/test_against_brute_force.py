import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.mdp.evaluation.exact import compute_policy_values, evaluate_within_limit
from playground.mdp.horizon.solver import (
    compute_max_win_probability,
    compute_optimal_return,
    solve_horizon,
)
from playground.mdp.policy import build_uniform_probabilities
from playground.mdp.solver.optimal import solve_model
from tests.mdp.models import (
    build_dense_chain,
    compute_exact_values,
    draw_small_model,
    list_policies,
    parametrize_options,
    propagate_distribution,
)

UNDEFINED = -1e99  # ranks below every finite value, and above -inf


def check_solution(model, gamma, options):
    solution = solve_model(model, gamma, options=options)
    tolerances = {"rtol": 1e-15, "atol": solution.error_bound}
    results = [compute_exact_values(model, table, gamma) for table in list_policies(model)]
    by_policy = np.array([values for values, _ in results])
    best = np.where(np.isnan(by_policy), UNDEFINED, by_policy).max(axis=0)
    if any(oscillates for _, oscillates in results):  # which may exceed a convergent return
        undefined = np.isnan(solution.values)
        assert np.isnan(by_policy).any(axis=0)[undefined].all()
        assert (best[undefined] < np.inf).all()
        best[undefined] = UNDEFINED
    best[best == UNDEFINED] = np.nan
    np.testing.assert_allclose(solution.values, best, **tolerances)
    attained, _ = compute_exact_values(model, np.eye(model.action_count)[solution.policy], gamma)
    np.testing.assert_allclose(attained, best, **tolerances)
    assert model.legal[np.arange(model.state_count), solution.policy].all()
    assert solution.error_bound <= max(1e-6, 1e-9 * np.abs(best[np.isfinite(best)]).max())

    if np.isfinite(best).all() and gamma in (0, 0.5, 1):
        q = model.compute_action_values(best, gamma)
        np.testing.assert_allclose(solution.q, q, rtol=1e-14, atol=solution.error_bound)
        assert np.array_equal(solution.best, q >= best[:, None] - 1e-9)


@parametrize_options
@given(draw_small_model(), st.sampled_from([0, 0.5, 0.9, 0.999, 1 - 1e-7]))
def test_discounted_values_and_policy(options, model, gamma):
    check_solution(model, gamma, options)


@parametrize_options
@pytest.mark.parametrize("rewards", [(0, 0, 0, 1, -1, -1, 2, -3), (1, -1), (0, 0, -1)])
@given(data=st.data())
def test_undiscounted_values_and_policy(options, rewards, data):
    check_solution(data.draw(draw_small_model(rewards)), 1, options)


@given(draw_small_model(), st.sampled_from([0, 0.9, 1]))
def test_stochastic_policy_values(model, gamma):
    table = build_uniform_probabilities(model.legal & (np.arange(model.action_count) < 2))
    expected, _ = compute_exact_values(model, table, gamma)
    np.testing.assert_allclose(compute_policy_values(model, table, gamma), expected, atol=1e-12)


@given(draw_small_model(), st.sampled_from([1, 7, 5001]), st.booleans())
def test_finite_horizon_evaluation(model, steps, is_stochastic):
    table = build_uniform_probabilities(model.legal) if is_stochastic else list_policies(model)[-1]
    visits, last = propagate_distribution(model, table, steps)
    result = evaluate_within_limit(model, table, steps)
    np.testing.assert_allclose(result.visits, visits, rtol=1e-10, atol=1e-10)
    assert result.total_reward == pytest.approx(
        visits @ build_dense_chain(model, table)[1], abs=1e-7
    )
    expected = {"win": last[-2], "loss": last[-1], "draw": 0, "timeout": last[:-2].sum()}
    assert result.outcomes == pytest.approx(expected, abs=1e-10)


@parametrize_options
@given(draw_small_model(), st.sampled_from([1, 3, 500]), st.sampled_from([0, 0.99, 1]))
def test_finite_horizon_optimum(options, model, steps, gamma):
    actions = [
        build_dense_chain(model, np.tile(row, (model.state_count, 1)))
        for row in np.eye(model.action_count)
    ]
    matrices, rewards = map(np.array, zip(*actions, strict=True))
    penalty, states = np.where(model.legal.T, 0, -np.inf), np.arange(model.state_count)
    solution = solve_horizon(model, steps, gamma, options=options)
    values, attained, wins = *np.zeros((2, model.state_count)), 1.0 * (model.ending == 1)
    for policy in solution.schedule:
        values = (rewards + penalty + gamma * matrices @ values).max(axis=0)
        attained = (rewards + penalty + gamma * matrices @ attained)[policy, states]
        wins = (penalty + matrices @ wins).max(axis=0)
    np.testing.assert_allclose([solution.values, attained], [values] * 2, atol=1e-9)
    assert compute_optimal_return(model, steps, gamma, options=options) == pytest.approx(
        values[0], abs=1e-8
    )
    assert compute_max_win_probability(model, steps, options=options) == pytest.approx(
        wins[0], abs=1e-8
    )
