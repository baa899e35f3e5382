"""The methods for large models, against policy iteration and the interpreted Bellman backup."""

import numpy as np
import pytest
from pytest import approx

import playground as pg
from playground.mdp.graph_search import TransitionGraph
from playground.mdp.solver.acyclic import solve_acyclic
from playground.mdp.solver.optimal import solve_model
from playground.mdp.solver.task import Task
from playground.mdp.solver.wide_sweeps import has_wide_rows, solve_by_wide_sweeps
from playground.mdp.solver_options import SolverOptions
from tests.mdp.models import COMPILED, WIN, build_grid_level, build_model

pytestmark = pytest.mark.slow  # they compile several loops


def build_task(model, gamma):
    return Task(model, gamma, model.active_action_mask, np.zeros(model.state_count, bool), COMPILED)


@pytest.mark.parametrize("gamma", [0.5, 0.99, 0.999])
@pytest.mark.parametrize("keys", [{"step_reward": -0.01}, {"step_reward": 0, "slip": 0.2}])
def test_wide_sweeps_meet_their_error_bound(gamma, keys):
    tiles = {"b": {"enemy": "random"}, "c": {"enemy": "chase", "randomness": 0.25}}
    model = build_grid_level("S... ..b. .c.. ...C", tiles=tiles, **keys).model
    task = build_task(model, gamma)
    assert has_wide_rows(task)
    result = solve_by_wide_sweeps(task)
    assert result.error_bound <= 1e-6
    values = np.zeros(model.state_count)
    while True:
        previous, values = values, model.compute_action_values(values, gamma).max(axis=1)
        if np.abs(values - previous).max() < 1e-14:
            break
    assert np.abs(result.values - values).max() <= result.error_bound + 1e-11


def test_backward_induction_agrees_with_policy_iteration():
    model = pg.load("tictactoe", opponent="random").model
    assert solve_acyclic(build_task(model, 1.0)) is not None
    expected = solve_model(model, 1, options=SolverOptions(compiled=False))
    solution = solve_model(model, 1, options=COMPILED)
    assert solution.values == approx(expected.values, abs=1e-13)
    assert np.array_equal(solution.best, expected.best)
    assert expected.best[np.arange(model.state_count), solution.policy].all()
    graph = TransitionGraph(model, SolverOptions(compiled=False))
    distances, optimal_distances = (
        graph.find_shortest_paths(allowed & model.active_action_mask, model.win_mask).distances
        for allowed in (model.get_policy_mask(solution.policy), expected.best)
    )
    assert np.array_equal(distances, optimal_distances)  # ties follow a shortest path to a win


def test_backward_induction_declines_a_cycle():
    model = build_model([[(1, 1, 0)]], [[(0.5, 0, 0), (0.5, WIN, 1)]])
    assert solve_acyclic(build_task(model, 1.0)) is None
