"""Verdicts do not depend on the scale of the rewards, or on how far they are discounted."""

from itertools import islice

import numpy as np
import pytest
from pytest import approx

import playground as pg
from playground.experiments.evaluation import optimality
from playground.experiments.evaluation.batch import PolicyResult
from playground.experiments.evaluation.ranking import rank_results
from playground.experiments.evaluation.report import format_estimate
from playground.games.registry import build_level
from playground.mdp import coaching, planning, solver_options
from playground.mdp.solver import optimizer

LEFT, DOWN, RIGHT, UP = range(4)
SCALES = [1e-9, 1, 1e9]


def build_corridor(length, **keys):
    keys = {"slip": 0, "max_steps": 2 * length, **keys}
    return pg.load("lake", map="S" + "F" * (length - 1) + "G", **keys)


def build_scaled_lake(scale):
    tiles = {"G": {"reward": scale}, "H": {"reward": -scale}}
    return pg.load("lake", tiles=tiles)


def build_constant_policy(level, action):
    return np.full(level.model.state_count, action)


def get_ranks(level, **policies):
    results = [PolicyResult(name, pg.evaluate(level, policy)) for name, policy in policies.items()]
    return {result.name: result.rank for result in rank_results(results)[0]}


@pytest.mark.parametrize(
    "keys",
    [{"gamma": 0.9}, {"gamma": 0.01}, {"gamma": 0.5, "step_reward": -0.04}],
    ids=["tiny value", "underflow", "absorbed by step costs"],
)
def test_only_the_winning_policy_is_optimal_in_a_long_corridor(keys):
    level = build_corridor(300, **keys)
    left, right = (build_constant_policy(level, action) for action in (LEFT, RIGHT))
    verdicts = [pg.evaluate(level, policy).is_optimal for policy in (left, "random", right)]
    assert verdicts == [False, False, True]
    ranks = get_ranks(level, left=left, random="random", right=right, optimal="optimal")
    assert ranks["right"] == ranks["optimal"] == 1
    assert min(ranks["left"], ranks["random"]) == 3


def test_tied_policies_with_different_total_rewards_are_both_optimal():
    transitions = [
        {"from": "a", "action": "now", "to": "goal", "reward": 1},
        {"from": "a", "action": "later", "to": "b"},
        {"from": "b", "action": "later", "to": "goal", "reward": 2},
    ]
    keys = {"start": "a", "ends": {"goal": "win"}, "gamma": 0.5, "transitions": transitions}
    level = build_level({"game": "graph", **keys}, "test")
    assert pg.evaluate(level, "random").is_optimal is True
    assert pg.evaluate(level, "optimal").is_optimal is True


def test_optimality_is_unknown_for_an_estimate():
    assert pg.evaluate("lake", lambda state: 0, episodes=5, seed=0).is_optimal is None


def test_tiny_value_of_a_large_model_has_correct_digits(monkeypatch):
    monkeypatch.setattr(solver_options, "_is_large", lambda _: True)
    level = build_corridor(2000, max_steps=10)
    table = np.tile([0, 0.1, 0.9, 0], (level.model.state_count, 1))  # down stays in the cell
    expected = (0.9 * 0.99 / (1 - 0.1 * 0.99)) ** 2000 / 0.99
    report = pg.evaluate(level, table, table="probabilities")
    assert report.value == approx(expected, rel=1e-9, abs=0)


def test_values_under_the_error_bound_are_ranked_by_total_reward(monkeypatch):
    for module in (optimizer, optimality):
        monkeypatch.setattr(module, "MAX_REFINED_STATES", 0)
    monkeypatch.setattr(solver_options, "_is_large", lambda _: True)
    level = build_corridor(2000)
    report = pg.evaluate(level, "random")
    assert report.is_optimal is False
    assert "under the solver's error bound" in str(report)
    assert get_ranks(level, random="random", optimal="optimal") == {"optimal": 1, "random": 2}


@pytest.mark.parametrize("scale", SCALES)
def test_evaluation_is_scale_invariant(scale):
    level = build_scaled_lake(scale)
    solution = pg.solve(level)
    assert solution.start_value == approx(0.596317 * scale, rel=1e-6, abs=0)
    assert (solution.best == pg.solve("lake").best).all()
    worse = solution.policy.copy()
    worse[0] = RIGHT
    report = pg.evaluate(level, worse)
    assert (report.is_optimal, [regret.state for regret in report.giveaways]) == (False, [0])
    assert pg.evaluate(level, solution.q).is_optimal is True
    ranks = get_ranks(level, random="random", worse=worse, optimal="optimal")
    assert ranks == {"optimal": 1, "worse": 2, "random": 3}


@pytest.mark.parametrize("scale", SCALES)
def test_coach_is_scale_invariant(scale):
    level = build_scaled_lake(scale)
    assert "down was better" in coaching.grade(pg.solve(level), 0, RIGHT).verdict(level.actions)
    for seed in range(3):
        actual, expected = (
            pg.review(lake, pg.rollout(lake, "random", seed=seed)) for lake in (level, "lake")
        )
        assert actual.stars == expected.stars
        assert [p.step for p in actual.turning_points] == [p.step for p in expected.turning_points]


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("method", [planning.value_iteration, planning.policy_iteration])
def test_planning_is_scale_invariant(method, scale):
    *_, last = islice(method(build_scaled_lake(scale).model, 0.99), 200)
    assert last.values[0] == approx(0.596317 * scale, rel=1e-4, abs=0)


@pytest.mark.parametrize("method", [planning.value_iteration, planning.policy_iteration])
def test_planning_reaches_the_start_of_a_long_corridor(method):
    *_, last = method(build_corridor(100).model, 0.5)
    assert last.values[0] == approx(0.5**99, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "keys", [{"gamma": 0.9}, {"gamma": 0.01}, {"gamma": 0.5, "step_reward": -0.04}]
)
def test_timeout_in_a_long_corridor_earns_no_star(keys):
    level = build_corridor(300, **keys)
    timeout, win = (
        pg.review(level, pg.rollout(level, build_constant_policy(level, action), seed=0))
        for action in (LEFT, RIGHT)
    )
    assert (timeout.stars, win.stars) == (0, 3)
    assert "optimally" not in timeout.sentence()


def test_tiny_confidence_interval_is_not_printed_as_zero():
    assert format_estimate(5e-10, 2e-11) == "5e-10 ± 2e-11"
    assert format_estimate(0.5, 1e-17) == "0.5000 ± 0.0000"
