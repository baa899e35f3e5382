"""Values from textbooks, from Gymnasium, and from dynamic programming done elsewhere."""

import numpy as np
import pytest
from pytest import approx

import playground as pg
from playground.mdp.evaluation.exact import compute_policy_values, evaluate_within_limit
from playground.mdp.horizon.solver import compute_max_win_probability, compute_optimal_return
from playground.mdp.policy import build_uniform_probabilities
from playground.mdp.reachability import find_reachable_states, find_shortest_win_length
from tests.mdp.models import build_grid_level, follow_policy

LEFT, DOWN, RIGHT, UP = range(4)


def compute_random_policy_values(level):
    return compute_policy_values(
        level.model, build_uniform_probabilities(level.model.legal), level.gamma
    )


@pytest.mark.parametrize(
    ("name", "keys", "value"),
    [
        ("lake/classic", {}, 0.596317),
        ("lake/gym-4x4", {}, 0.542026),
        ("lake/gym-4x4", {"gamma": 1}, 14 / 17),
        ("lake/gym-8x8", {}, 0.414640),
        ("maze/two-bites", {}, 0.758347),
        ("tictactoe/random", {}, 191 / 192),
        ("tictactoe/random", {"side": "O"}, 874 / 945),
    ],
)
def test_start_values(name, keys, value):
    assert pg.solve(name, **keys).start_value == approx(value, abs=5e-7)


@pytest.mark.parametrize(
    ("name", "steps", "expected"),
    [("gym-4x4", 100, 0.744190), ("gym-8x8", 200, 0.913220), ("gym-8x8", 100, 0.640719)],
)
def test_step_limit_lowers_the_win_probability(name, steps, expected):
    level = pg.load(f"lake/{name}")
    actual = (
        compute_optimal_return(level.model, steps),
        compute_max_win_probability(level.model, steps),
    )
    assert actual == approx((expected, expected), abs=5e-7)
    assert pg.solve(level, steps, gamma=1).start_value == approx(expected, abs=5e-7)


def test_random_policy_on_the_gymnasium_lake():
    model = pg.load("lake/gym-4x4").model
    result = evaluate_within_limit(model, build_uniform_probabilities(model.legal), 100)
    assert result.outcomes["win"] == approx(0.013940, abs=5e-7)


def test_two_consumable_rewards():
    level = build_grid_level("C.S..C", gamma=0.9, tiles={"C": {"once": True}})
    assert pg.solve(level).start_value == approx(0.9 + 0.9**6)


@pytest.mark.parametrize(("name", "turn"), [("t-maze", LEFT), ("t-maze-swapped", RIGHT)])
def test_t_maze_policy_earns_one_per_cycle(name, turn):
    level = pg.load(f"maze/{name}")
    policy = pg.solve(level).policy
    path = follow_policy(level.model, policy, limit=5)
    assert policy[path[:5]].tolist() == [UP, UP, UP, turn, turn]
    assert path[5] == path[0]
    assert evaluate_within_limit(level.model, np.eye(4)[policy], 10**6).total_reward == 200_000


def test_russell_and_norvigs_four_by_three():
    exits = {
        "+": {"reward": 1, "ends": "win", "when": "exit"},
        "-": {"reward": -1, "ends": "loss", "when": "exit"},
    }
    level = build_grid_level("...+ .#.- S...", tiles=exits, step_reward=-0.04, slip=0.2, gamma=1)
    expected = [0.812, 0.868, 0.918, 0.762, 0.660, 0.705, 0.655, 0.611, 0.388]
    assert pg.solve(level).values[[0, 1, 2, 4, 6, 8, 9, 10, 11]] == approx(expected, abs=5e-4)


def test_sutton_and_bartos_gridworld():
    tiles = {
        "A": {"reward": 10, "send_to": "a", "when": "exit"},
        "B": {"reward": 5, "send_to": "b", "when": "exit"},
        "a": {},
        "b": {},
    }
    level = build_grid_level(
        ".A.B. ..... ...b. ..... Sa...", tiles=tiles, bump_reward=-1, gamma=0.9
    )
    assert compute_random_policy_values(level)[:5] == approx([3.3, 8.8, 4.4, 5.3, 1.5], abs=0.05)
    assert pg.solve(level).values[:5] == approx([22.0, 24.4, 22.0, 19.4, 17.5], abs=0.05)


def test_sutton_and_bartos_corners():
    level = build_grid_level(
        "T... .S.. .... ...T", tiles={"T": {"ends": "win"}}, step_reward=-1, gamma=1
    )
    assert compute_random_policy_values(level)[:4] == approx([0, -14, -20, -22], abs=1e-12)


def test_cliff_walking():
    tiles = {"T": {"ends": "win"}, "x": {"reward": -100, "send_to": "S"}}
    level = build_grid_level(
        ["." * 12] * 3 + ["S" + "x" * 10 + "T"], tiles=tiles, step_reward=-1, gamma=1
    )
    assert pg.solve(level).start_value == -13


@pytest.mark.parametrize(("moves", "steps"), [(4, 15), (8, 7)])
def test_windy_gridworld(moves, steps):
    rows = ["." * 10] * 3 + ["S......T.."] + ["." * 10] * 3
    wind, tiles = [0, 0, 0, 1, 1, 1, 2, 2, 1, 0], {"T": {"ends": "win"}}
    level = build_grid_level(rows, tiles=tiles, wind=wind, moves=moves, step_reward=-1, gamma=1)
    assert pg.solve(level).start_value == -steps
    assert find_shortest_win_length(level.model) == steps


def test_random_tictactoe():
    model = pg.load("tictactoe/random").model
    outcomes = evaluate_within_limit(model, build_uniform_probabilities(model.legal), 100).outcomes
    assert (outcomes["win"], outcomes["loss"]) == approx((737 / 1260, 121 / 420), abs=1e-14)


def test_every_opening_draws_against_a_perfect_opponent():
    solution = pg.solve("tictactoe/perfect")
    assert solution.q[0].tolist() == [0] * 9
    assert solution.best[0].all()


def test_cells_behind_a_wall_are_not_reachable():
    assert find_reachable_states(build_grid_level("S.C#.").model).tolist() == [
        True,
        True,
        True,
        False,
        False,
    ]
