"""The experiments of Sutton and Barto, against values from independent implementations.

A tolerance is about four standard errors of the difference.
"""

import runpy

import numpy as np
import pytest

import playground as pg
from tests.agents.learning.worlds import build_graph
from tests.paths import EXAMPLES

pytestmark = pytest.mark.slow


def train_runs(level, learner, run_count, **settings):
    """Return each column of the log, as [run, episode]."""
    level = pg.load(level, max_steps=10**9)
    settings |= {"epsilon": 0.1, "initial_q": 0, "log": True}
    logs = [pg.train(level, learner, seed=seed, **settings).log for seed in range(run_count)]
    return {name: np.array([log[name] for log in logs]) for name in logs[0]}


@pytest.mark.parametrize(
    ("method", "alpha", "expected"),
    [
        ("td", 0.05, 0.0354),
        ("td", 0.1, 0.0554),
        ("td", 0.15, 0.0702),
        ("monte-carlo", 0.01, 0.1287),
        ("monte-carlo", 0.04, 0.0597),
    ],
)
def test_random_walk_error_after_100_episodes(method, alpha, expected):
    """Example 6.2."""
    settings = {"alpha": alpha, "initial_value": 0.5, "episodes": 100, "runs": 20_000, "seed": 0}
    prediction = pg.predict("classic/random-walk", "random", method, **settings)
    assert prediction.rms_error[-1] == pytest.approx(expected, abs=0.0015)


@pytest.mark.parametrize(
    ("n", "alpha", "expected"), [(1, 0.8, 0.345), (4, 0.4, 0.264), (64, 0.1, 0.447)]
)
def test_n_step_error_over_10_episodes(n, alpha, expected):
    """Figure 7.2."""
    settings = {"alpha": alpha, "params": {"n": n}, "episodes": 10, "runs": 10_000, "seed": 0}
    prediction = pg.predict("textbook/random-walk-19", "random", "n-step-td", **settings)
    assert prediction.rms_error.mean() == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("learner", "settings", "expected"),
    [
        ("epsilon-greedy", {"epsilon": 0}, 0.34),
        ("epsilon-greedy", {"epsilon": 0.01}, 0.60),
        ("epsilon-greedy", {"epsilon": 0.1}, 0.79),
        ("ucb", {"params": {"c": 2}}, 0.86),
        ("gradient-bandit", {"alpha": 0.1}, 0.84),
        ("thompson", {}, 0.92),
    ],
)
def test_testbed_share_of_optimal_actions(learner, settings, expected):
    """Figures 2.2, 2.4 and 2.5."""
    run = pg.train("textbook/testbed", learner, episodes=10_000, seed=0, **settings)
    assert run.by_step.optimal_action[900:].mean() == pytest.approx(expected, abs=0.035)


@pytest.mark.parametrize(("learner", "expected"), [("sarsa", -26.9), ("q-learning", -49.8)])
def test_cliff_return_while_learning(learner, expected):
    """Example 6.6."""
    log = train_runs("textbook/cliff", learner, 300, alpha=0.5, episodes=500)
    assert log["total_reward"][:, 400:].mean() == pytest.approx(expected, abs=1.8)


@pytest.mark.parametrize(
    ("planning", "expected", "tolerances"),
    [
        (0, (869, 690, 492), (140, 130, 130)),
        (5, (869, 148, 62), (140, 25, 11)),
        (50, (869, 39, 18), (140, 3, 1)),
    ],
)
def test_dyna_maze_steps_in_the_first_episodes(planning, expected, tolerances):
    """Figure 8.2."""
    log = train_runs("textbook/dyna-maze", "dyna-q", 1000, alpha=0.1, planning=planning, episodes=3)
    lengths = log["length"].mean(axis=0)
    assert (abs(lengths - expected) < tolerances).all(), lengths


@pytest.mark.parametrize(("learner", "expected"), [("q-learning", 0.94), ("double-q", 0.50)])
def test_maximisation_bias_peak_share_of_left(learner, expected):
    """Figure 6.5. An episode has two steps only if it goes left."""
    noisy = [("B", f"action {n}", "end", {"mean": -0.1, "sd": 1}) for n in range(10)]
    transitions = [("A", "left", "B"), ("A", "right", "end"), *noisy]
    level = build_graph(transitions, ends={"end": "draw"}, gamma=1)
    log = train_runs(level, learner, 2000, alpha=0.1, episodes=30)
    assert (log["length"] - 1).mean(axis=0).max() == pytest.approx(expected, abs=0.04)


def test_car_rental_values():
    """Example 4.2."""
    values = pg.solve(runpy.run_path(str(EXAMPLES / "car_rental.py"))["build_level"]()).values
    assert values[[0, -1]] == pytest.approx([421.414, 636.990], abs=1e-3)
