"""Numerically difficult models, and independence from the state of the process."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from pytest import approx

import playground as pg
from playground.mdp.coaching import review_episode
from playground.mdp.evaluation.exact import compute_policy_values, evaluate_within_limit
from playground.mdp.horizon.solver import compute_optimal_return, solve_horizon
from playground.mdp.reachability import find_shortest_win_length
from playground.mdp.solver import chain
from playground.mdp.solver.optimal import solve_model
from playground.mdp.solver.policy_iteration import compute_precise_values
from playground.mdp.solver_options import DEFAULT_OPTIONS, INTERACTIVE_OPTIONS
from tests.mdp.models import (
    COMPILED,
    LOSS,
    WIN,
    build_corridor_map,
    build_dense_chain,
    build_grid_level,
    build_lake,
    build_model,
    follow_policy,
    parametrize_options,
)


def compute_reference_values(model, solution):
    """Evaluate the policy by a dense solve, which fails at gamma 1 if it may not terminate."""
    transitions, rewards = build_dense_chain(model, np.eye(model.action_count)[solution.policy])
    transitions[~model.active_mask] = 0
    gamma, matrix = solution.gamma, np.eye(model.state_count) - solution.gamma * transitions
    values = np.linalg.solve(matrix, rewards)
    # One step of iterative refinement restores the digits that long episodes lose.
    residual = rewards + gamma * (transitions * (values - values[:, None])).sum(axis=1)
    return values + np.linalg.solve(matrix, model.active_mask * (residual - (1 - gamma) * values))


def test_undiscounted_deterministic_policy_takes_the_shortest_path():
    level = pg.load("lake/classic", slip=0, gamma=1)
    solution = pg.solve(level)
    assert solution.values.tolist() == level.model.active_mask.tolist()
    assert len(follow_policy(level.model, solution.policy)) - 1 == 6
    assert solution.best[0].all()  # even a move into the wall has no regret


@pytest.mark.parametrize("slip", [0, 0.2, "2/3"])
def test_policy_attains_its_values_from_every_state(slip):
    level = pg.load("lake/gym-8x8", slip=slip, gamma=1)
    solution = pg.solve(level)
    assert compute_reference_values(level.model, solution) == approx(solution.values, abs=1e-9)


@parametrize_options
@pytest.mark.parametrize(
    "keys",
    [{}, {"gamma": 0.5}, {"gamma": 0}, {"gamma": 1}, {"gamma": 0.9, "step_reward": -0.01}],
    ids=str,
)
def test_policy_takes_the_shortest_path_where_values_underflow(options, keys):
    level = build_grid_level(build_corridor_map(55, 50), **keys)
    solution = solve_model(level.model, level.gamma, options=options, refine=False)
    path = follow_policy(level.model, solution.policy)
    assert len(path) - 1 == find_shortest_win_length(level.model) > 2800


def test_tiny_values_keep_their_relative_precision():
    level = build_grid_level(build_corridor_map(55, 50))
    solution = pg.solve(level)
    assert solution.start_value == approx(
        0.99 ** (find_shortest_win_length(level.model) - 1), rel=1e-12, abs=0
    )
    assert solution.best[0].tolist() == [False, False, True, False]


@parametrize_options
def test_stochastic_maze_is_won_where_values_vanish(options):
    model = build_grid_level(build_corridor_map(30, 20), slip=0.1, step_reward=-0.01).model
    table = np.eye(4)[solve_model(model, 0.9, options=options).policy]
    assert evaluate_within_limit(model, table, 1000).outcomes["win"] == approx(1)


def test_long_detour_avoids_a_penalty():
    rows = ["S!C" + "#" * 1200, ".#." + "." * 1200, ".#" + "#" * 1200 + ".", "." * 1203]
    level = build_grid_level(rows, gamma=0.9, tiles={"!": {"reward": -5}})
    path = follow_policy(level.model, pg.solve(level).policy)
    assert (len(path), path[-1]) == (2409, 2)


@pytest.mark.parametrize("gamma", [0.9, 0.999])
@pytest.mark.parametrize("slip", [0, 0.2])
def test_all_tied_actions_are_optimal(gamma, slip):
    rows = ["S......", *["." * 7] * 5, "......G"]
    best = pg.solve(build_grid_level(rows, "lake", slip=slip, gamma=gamma)).best
    assert best[0:48:8].tolist() == [[False, True, True, False]] * 6


def test_q_equals_the_expected_reward_at_gamma_zero():
    level = pg.load("lake/classic", gamma=0)
    assert pg.solve(level).q == approx(level.model.expected_reward)


def test_reward_before_a_larger_penalty_is_avoided():
    tiles = {"*": {"reward": 1, "once": False, "send_to": "x"}}
    tiles["x"] = {"reward": -2, "ends": "loss", "when": "exit"}
    solution = pg.solve(build_grid_level("S*#x", tiles=tiles, gamma=1))
    assert solution.start_value == 0
    assert solution.q[0].tolist() == [0, 0, -1, 0]


def test_nonfinite_values_do_not_affect_states_that_avoid_them():
    model = build_model(
        [[(1, 2, 0)], [(1, 3, 0)], [(1, WIN, 1)], [(0.5, 1, 0), (0.5, 2, 0)]],
        [[(1, 1, 1)], [(1, WIN, 100)]],  # positive gain
        [[(1, 2, -1)]],  # negative gain
        [[(1, 4, 1)]],  # oscillating return
        [[(1, 3, -1)]],
        [[(0.5, 1, 0), (0.5, 2, 0)]],
    )
    solution, inf, nan = solve_model(model, 1), math.inf, math.nan
    np.testing.assert_equal(solution.values[:6], [1, inf, -inf, nan, nan, nan])
    np.testing.assert_equal(solution.q[0], [-inf, nan, 1, nan])
    assert (solution.start_value, *solution.policy[:2]) == (1, 2, 0)


@pytest.mark.parametrize(
    ("cycle_reward", "exit_reward", "value"),
    [(-0.3, 5, 5), (-0.3, 0, 0), (-0.3, -5, math.nan), (-0.2999, 5, math.inf), (-0.3001, -5, -5)],
)
def test_cycle_value_depends_on_the_sign_of_its_gain(cycle_reward, exit_reward, value):
    model = build_model(
        [[(1, 1, 0.1)], [(1, WIN, exit_reward)]], [[(1, 2, 0.2)]], [[(1, 0, cycle_reward)]]
    )
    np.testing.assert_equal(solve_model(model, 1).start_value, value)


@pytest.mark.parametrize("gamma", [1 - 1e-6, 1 - 1e-12, 1 - 2**-53])
def test_gamma_just_under_one(gamma):
    exact = Fraction(gamma) ** 4 / (1 - Fraction(gamma) ** 5)
    solution = pg.solve("maze/t-maze", gamma=gamma)
    assert abs(solution.start_value - exact) <= solution.error_bound <= 1e-12 * exact
    assert pg.solve("lake/gym-4x4", gamma=gamma).start_value == approx(
        14 / 17, abs=100 * (1 - gamma) + 1e-14
    )


@parametrize_options
@pytest.mark.parametrize("scale", [1e-200, 1e-12, 1e12])
def test_solution_is_invariant_to_reward_scale(options, scale):
    tiles = {"G": {"reward": scale}, "H": {"reward": -scale}}
    solution = solve_model(pg.load("lake/classic", tiles=tiles).model, 0.99, options=options)
    assert solution.start_value / scale == approx(0.596317, abs=2e-6)
    assert np.array_equal(solution.best, pg.solve("lake/classic").best)


@pytest.mark.parametrize("probability", [1e-9, 1e-15, 1e-40])
def test_tiny_exit_probability_is_not_lost(probability):
    model = build_model(
        [[(1, LOSS, 0.5)], [(1, 1, 0)]], [[(1 - probability, 0, 0), (probability, WIN, 1)]]
    )
    assert solve_model(model, 1).start_value == approx(1, abs=1e-12)


@parametrize_options
@pytest.mark.parametrize("gamma", [1 - 1e-9, 1 - 1e-13])
def test_stochastic_map_with_gamma_just_under_one(options, gamma):
    model, solve = build_lake(16, slip="2/3").model, partial(solve_model, options=options)
    assert solve(model, gamma).values == approx(solve(model, 1).values, abs=1e5 * (1 - gamma))
    rows = ["S" + "." * 11, *["." * 12] * 10, "." * 10 + "!*"]
    farm = build_grid_level(rows, slip=0.2, tiles={"*": {"once": False}}).model
    gain = solve(farm, 1 - 1e-6).start_value * 1e-6
    assert solve(farm, gamma).start_value * (1 - gamma) == approx(gain, rel=1e-3)


def build_streak_model(length):
    """Each step advances or restarts with probability 0.5: about 2^length steps to a win."""
    steps = [[[(0.5, state + 1, 0), (0.5, 0, 0)]] for state in range(length - 1)]
    return build_model(*steps, [[(0.25, WIN, 1), (0.25, LOSS, 0), (0.5, 0, 0)]])


@parametrize_options
def test_exponentially_long_episodes_have_accurate_values(options):
    solution = solve_model(build_streak_model(150), 1, options=options)
    assert solution.values[:150] == approx(0.5, abs=1e-12)


def test_unreachable_tolerance_raises_an_error(monkeypatch):
    monkeypatch.setattr(chain, "MAX_DENSE_ENTRY_COUNT", 100)
    with pytest.raises(pg.InputError, match="lower gamma"):
        solve_model(build_streak_model(150), 1, options=COMPILED)


@pytest.mark.parametrize("gamma", [0.99, 1])
@pytest.mark.parametrize("keys", [{}, {"step_reward": -0.01}, {"moves": 9, "slip": 0.5}], ids=str)
def test_sweeps_are_within_their_error_bound(gamma, keys):
    model = build_lake(16, **keys).model
    exact, swept = solve_model(model, gamma), solve_model(model, gamma, options=COMPILED)
    assert exact.error_bound < 1e-10
    assert model.compute_action_values(exact.values, gamma).max(axis=1) == approx(
        exact.values, abs=1e-13
    )
    bound = swept.error_bound + exact.error_bound
    assert bound < 1e-6
    assert swept.values == approx(exact.values, abs=bound)
    assert compute_reference_values(model, swept) == approx(exact.values, abs=bound)


def test_nonterminating_policy_has_values():
    model = pg.load("lake/classic", slip=0, step_reward=-1).model
    values = compute_policy_values(model, np.eye(4)[np.full(16, 2)], 1)
    assert values[[0, 4, 13]].tolist() == [-math.inf, -1, 0]


def test_solve_reports_progress_and_can_be_cancelled():
    model, fractions = build_lake(16, slip=0.6).model, []
    solve_model(model, 0.999, fractions.append, COMPILED)
    assert fractions == sorted(fractions)
    assert fractions[0] == 0 < fractions[1] < fractions[-1] == 1

    def cancel_solve(fraction):
        if 0 < fraction < 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solve_model(model, 0.999, cancel_solve, COMPILED)


@parametrize_options
def test_gamma_zero_with_only_negative_rewards(options):
    model = build_grid_level("S..", slip=0.2, step_reward=-1).model
    assert solve_model(model, 0, options=options).values.tolist() == approx([-1, -1, -1])


def test_cancelling_rewards_give_exactly_zero():
    report = pg.evaluate("maze", "random")
    assert report.value == report.total_reward == 0
    assert report.values[[10, 17, 24, 31]].tolist() == [0] * 4  # the stem of the T

    fair = build_model([[(0.25, WIN, 0.1), (0.25, WIN, 0.2), (0.5, WIN, -0.15)]])
    for options in DEFAULT_OPTIONS, COMPILED:
        assert solve_model(fair, 0.9, options=options).q[0, 0] == 0
        assert solve_model(fair, 1, options=options).start_value == 0
        assert solve_horizon(fair, 3, 1, options=options).start_value == 0
        assert compute_optimal_return(fair, 3, options=options) == 0


def test_optimal_deterministic_episode_has_no_regret_or_td_error():
    level = build_grid_level("S.!..*.C", step_reward=0.07, gamma=0.7)
    solution, episode = pg.solve(level), level.create_episode(0)
    for _ in range(30):
        episode.step_action(int(solution.policy[episode.state]))
    parts = review_episode(level.model, solution, episode).parts
    assert {(part.cost, part.luck) for part in parts} == {(0, 0)}


def test_lu_ordering_depends_on_the_options_and_not_on_the_thread(monkeypatch):
    orderings, build = [], chain._build_lu_solver
    monkeypatch.setattr(
        chain, "_build_lu_solver", lambda *call: orderings.append(call[1]) or build(*call)
    )
    rows = ["S" + "F" * 99, *["F" * 100] * 98, "F" * 99 + "G"]
    model = pg.load("lake", map=rows, step_reward=-1).model
    states = np.arange(model.state_count)
    policy = np.where(model.active_mask, states % 3 + 1, -1)  # one large strong component
    for options, expected in (INTERACTIVE_OPTIONS, "NATURAL"), (DEFAULT_OPTIONS, "MMD_AT_PLUS_A"):
        orderings.clear()
        compute_values = partial(compute_precise_values, model, 0.999, policy, options)
        values = compute_values().rounded
        with ThreadPoolExecutor(1) as executor:
            assert np.array_equal(executor.submit(compute_values).result().rounded, values)
        assert orderings.count(expected) >= 2
        assert ("NATURAL" in orderings) == options.interactive
        backup = model.compute_action_values(values, 0.999)[states, policy]
        np.testing.assert_allclose(backup, values, rtol=0, atol=1e-9)


@pytest.mark.parametrize("slip", [0, 0.2])
def test_solution_is_independent_of_earlier_solves_and_of_the_thread(slip):
    model = build_lake(56 if slip else 64, slip=slip).model  # near the thresholds for compiling

    def solve_copy():
        copy = replace(model)
        return DEFAULT_OPTIONS.is_compiled(copy), vars(solve_model(copy, 0.99))

    expected = solve_copy()
    assert expected[0] is False
    solve_model(model, 0.99, options=COMPILED)
    np.testing.assert_equal(vars(solve_model(model, 0.99)), expected[1])
    with ThreadPoolExecutor(1) as executor:
        np.testing.assert_equal(executor.submit(solve_copy).result(), expected)
