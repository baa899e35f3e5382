import numpy as np
import pytest
from pytest import approx

import playground as pg
from playground.mdp.evaluation.exact import evaluate_within_limit, list_state_regrets
from playground.mdp.horizon import solver
from playground.mdp.horizon.solver import (
    compute_max_win_probability,
    compute_optimal_return,
    solve_horizon,
)
from playground.mdp.policy import build_uniform_probabilities
from tests.mdp.models import (
    COMPILED,
    WIN,
    build_corridor_map,
    build_dense_chain,
    build_grid_level,
    build_model,
    follow_policy,
)

MILLION = 10**6


def test_optimal_action_depends_on_the_steps_left():
    tiles = {"c": {"reward": 0.1, "ends": "draw"}}
    solution = pg.solve(build_grid_level("cS..C", tiles=tiles, gamma=1), horizon=4)
    assert solution.schedule[:, 1].tolist() == [0, 0, 2, 2]
    assert solution.start_value == 1


def test_long_horizon_policy_takes_the_shortest_path():
    level = pg.load("lake/classic", slip=0, gamma=1)
    assert len(follow_policy(level.model, pg.solve(level, horizon=MILLION).policy)) - 1 == 6


@pytest.mark.parametrize("steps", [0, -1, 2.5, True, "3", 10**9])
def test_invalid_horizon_is_rejected(steps):
    with pytest.raises(pg.InputError, match="horizon"):
        pg.solve("lake", horizon=steps)


def test_optimal_return_for_very_long_limits():
    assert compute_optimal_return(pg.load("maze/t-maze").model, 10**9 + 4) == 200_000_000
    lake = pg.load("lake/gym-4x4").model
    assert compute_optimal_return(lake, MILLION) == approx(14 / 17, abs=1e-8)
    assert compute_max_win_probability(lake, MILLION) == approx(14 / 17, abs=1e-8)
    assert compute_optimal_return(lake, MILLION, 0.99) == approx(0.542026, abs=5e-7)


def test_optimal_return_is_none_over_the_operation_budget(monkeypatch):
    monkeypatch.setattr(solver, "MAX_OPERATION_COUNT", 1e6)
    slow = build_model([[(1 - 1e-7, 0, 0), (1e-7, WIN, 1)]])
    assert compute_optimal_return(slow, MILLION) is None
    assert compute_max_win_probability(slow, MILLION) is None


def test_tiny_win_probability_keeps_its_precision():
    model = build_grid_level(
        ["#" + "H" * 13, "S" + "F" * 12 + "G", "#" + "H" * 13], "lake", slip=0.9
    ).model
    # Moving forwards has probability 0.1; a move towards a hole slips forwards with 0.45.
    assert 0.1**13 < compute_max_win_probability(model, 13) == approx(0.45**13, rel=1e-9)


def test_deterministic_win_needs_enough_steps():
    model = build_grid_level("S...C").model
    assert [compute_max_win_probability(model, steps) for steps in (3, 4, MILLION)] == [0, 1, 1]


@pytest.mark.parametrize(
    "rows",
    [
        build_corridor_map(20, 8),
        build_corridor_map(30, 14),
        ["S" + "." * 21, *["." * 22] * 20, "." * 21 + "C"],
    ],
)
@pytest.mark.parametrize("steps", [20_001, MILLION])
def test_long_random_walk_matches_its_eigendecomposition(rows, steps):
    model = build_grid_level(rows, step_reward=-0.01).model
    table, active = build_uniform_probabilities(model.legal), model.active_mask
    matrix, rewards = build_dense_chain(model, table)
    # A random walk's matrix is symmetric, so its powers come from its eigenvalues.
    eigenvalues, modes = np.linalg.eigh(matrix[active][:, active])
    visits = modes @ (modes[0] * (1 - eigenvalues**steps) / (1 - eigenvalues))
    result = evaluate_within_limit(model, table, steps)
    assert result.visits[active] == approx(visits, rel=1e-7, abs=1e-7)
    assert result.total_reward == approx(visits @ rewards[active], rel=1e-8)
    assert result.outcomes["timeout"] == approx(
        (modes @ (modes[0] * eigenvalues**steps)).sum(), abs=1e-8
    )


def test_regrets_are_ordered_by_visits_times_regret():
    level = build_grid_level("S..C", step_reward=-1, gamma=1, tiles={"C": {"reward": -1}})
    # Bumping costs 1. State 0 bumps 3 times on average and state 2 once; state 1 is optimal.
    table = np.array([[0.75, 0, 0.25, 0], [0, 0, 1, 0], [0, 0, 0.5, 0.5], [1, 0, 0, 0]])
    visits = evaluate_within_limit(level.model, table, 1000).visits
    regrets = list_state_regrets(level.model, table, pg.solve(level), visits)
    assert regrets == [approx((0, 0.75, 4, 0, 2)), approx((2, 0.5, 2, 3, 2))]


@pytest.mark.parametrize("steps", [4, 12, 10**9])
def test_certain_win_needs_no_induction(steps, monkeypatch):
    model = build_grid_level("SFFFG #F#F# HFHFH", "lake").model
    expected = solve_horizon(model, min(steps, 2000), 1).start_value
    monkeypatch.setattr(solver, "MAX_OPERATION_COUNT", 0)
    assert compute_optimal_return(model, steps, options=COMPILED) == approx(expected, abs=1e-12)
    assert (expected > 1 - 1e-9) == (steps == 10**9)
