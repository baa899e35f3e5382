import math
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.formats.catalogue import list_built_in_paths
from playground.mdp import coaching, inspection, planning
from playground.mdp.policy import RandomPolicy, build_uniform_probabilities
from playground.mdp.solver.optimal import solve_model

LEFT, DOWN, RIGHT, UP = range(4)
LEVEL_NAMES = sorted(list_built_in_paths())
CASES = [
    (level, solve_model(level.model, level.gamma))
    for level in (
        pg.load("lake"),
        pg.load("lake", gamma=0),
        pg.load("lake/gym-4x4", gamma=1, max_steps=6),
        pg.load("maze"),
        pg.load("maze/two-bites"),
        pg.load("tictactoe", side="O"),
    )
]


def run_actions(level, actions, seed=0):
    episode = level.create_episode(seed)
    for action in actions:
        episode.step_action(action)
    return episode


@given(st.sampled_from(CASES), st.integers(0, 10**6))
def test_review_terms_sum_to_the_return(case, seed):
    level, solution = case
    episode = level.create_episode(seed).run_policy(RandomPolicy(level.world))
    review = coaching.review_episode(level.model, solution, episode)
    expected = sum(level.gamma**t * step.reward for t, step in enumerate(episode.history))
    total = review.start_value - review.cost + review.luck - review.truncated_value
    assert total == pytest.approx(expected, abs=1e-9)
    assert review.cost >= -1e-9


def test_wasted_step_has_the_regret_of_one_discount():
    level = pg.load("lake", map="S.G", slip=0, gamma=0.5)
    review = pg.review(level, run_actions(level, [LEFT, RIGHT, RIGHT]))
    assert (review.start_value, review.cost, review.luck) == pytest.approx((0.5, 0.25, 0))
    assert review.sentence() == "You had a discounted regret of 0.25, at step 1."
    assert [part.step for part in review.turning_points] == [1]


def test_loss_with_no_regret_earns_three_stars():
    level = pg.load("lake")
    episodes = (pg.rollout(level, "optimal", seed) for seed in range(50))
    loss = next(episode for episode in episodes if episode.result == "loss")
    review = pg.review(level, loss)
    assert (
        review.sentence() == f"You played optimally and were unlucky at step {len(loss.history)}."
    )
    assert review.stars == 3


def test_win_with_high_regret_earns_no_stars():
    level = pg.load("lake", map=["SH", "G."], slip=0.2)
    episodes = (run_actions(level, [RIGHT], seed) for seed in range(200))
    review = pg.review(level, next(episode for episode in episodes if episode.result == "win"))
    assert review.stars == 0
    assert "were lucky at step 1" in review.sentence()


def test_truncation_without_progress_earns_no_stars_at_gamma_one():
    level = pg.load("lake", slip=0, gamma=1, max_steps=3)
    review = pg.review(level, run_actions(level, [LEFT] * 3))
    assert (review.cost, review.truncated_value, review.stars) == (0, pytest.approx(1), 0)


def test_truncation_has_no_regret_if_the_optimal_policy_never_terminates():
    review = pg.review("maze/farm", pg.rollout("maze/farm", "optimal", seed=0))
    assert review.truncated_value > 0
    assert (review.stars, review.sentence()) == (3, "You played optimally.")


def test_infinite_values_are_not_graded():
    level = pg.load("maze", gamma=1)
    solution = solve_model(level.model, 1)
    assert "no grade" in coaching.grade(solution, level.create_episode(0).state, UP).verdict(
        level.actions
    )
    assert pg.review(level, run_actions(level, [UP])) is None


def test_regret_within_the_error_bound_is_not_graded():
    level = pg.load("maze/two-bites", map=".S" + "." * 1500 + "C", step_reward=0, gamma=0.5)
    solution = solve_model(level.model, level.gamma)
    assert coaching.grade(solution, 1, LEFT).verdict(level.actions) == "too close to tell"
    assert coaching.list_optimal_actions(solution, 1)[0] == RIGHT


def test_value_iteration_propagates_one_step_per_sweep():
    level = pg.load("lake", map="S..G", slip=0, gamma=0.5)
    sweeps = [sweep.values.tolist() for sweep in planning.value_iteration(level.model, 0.5)]
    assert sweeps[:3] == [[0, 0, 1, 0], [0, 0.5, 1, 0], [0.25, 0.5, 1, 0]]
    assert len(sweeps) == 4


def test_policy_evaluation_matches_textbook_figure_4_1():
    model = pg.load("textbook/corners").model
    *_, last = planning.policy_evaluation(model, 1, build_uniform_probabilities(model.legal))
    assert last.values[:4] == pytest.approx([0, -14, -20, -22], abs=1e-3)


@pytest.mark.parametrize(("gamma", "value"), [(0.99, 0.542026), (1, 14 / 17), (0, 0)])
def test_policy_iteration_stops_at_the_optimum(gamma, value):
    *_, last = planning.policy_iteration(pg.load("lake/gym-4x4").model, gamma)
    assert last.values[0] == pytest.approx(value, abs=1e-3)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * name.startswith("tictactoe"))
        for name in LEVEL_NAMES
    ],
)
def test_policy_iteration_reaches_the_optimum_within_40_steps(name):
    level = pg.load(name)
    if level.world.model is None:
        pytest.skip("no model")
    *steps, last = islice(planning.policy_iteration(level.model, level.gamma), 41)
    assert len(steps) < 40
    assert last.values == pytest.approx(pg.solve(level).values, abs=1e-9)


def test_policy_iteration_on_the_cliff_improves_at_the_second_step():
    steps = list(planning.policy_iteration(pg.load("textbook/cliff").model, 1))
    assert [step.stage for step in steps[:2]] == ["evaluation", "improvement"]
    assert steps[-1].values[36] == pytest.approx(-13)


def test_policy_iteration_terminates_with_undefined_values():
    """At gamma 1, random play in the T-maze gains and loses at the same rate for ever."""
    level = pg.load("maze", gamma=1)
    *steps, last = islice(planning.policy_iteration(level.model, 1), 31)
    assert len(steps) < 40
    assert math.isnan(last.values[level.model.start.argmax()])


def test_model_sizes():
    sizes = inspection.sizes(pg.load("lake").model, 0.9)
    assert sizes == pytest.approx((16, 5, 4, math.log10(4**11), 1, 10))


def test_transition_matrices_of_an_action_and_a_policy():
    model = pg.load("lake").model
    left = inspection.transition_matrix(model, LEFT).toarray()
    chain = inspection.transition_matrix(model, build_uniform_probabilities(model.legal)).toarray()
    assert left[0, [0, 4]] == pytest.approx([0.9, 0.1])
    assert chain[0, [0, 1, 4]] == pytest.approx([0.5, 0.25, 0.25])
    assert chain.sum(axis=1) == pytest.approx(np.ones(16))
    assert inspection.compute_transition_row(model, 0, [0.25] * 4) == pytest.approx(
        {0: 0.5, 1: 0.25, 4: 0.25}
    )


def test_history_probability_sums_outcomes_with_equal_next_states():
    level = pg.load("lake")
    episodes = (run_actions(level, [LEFT] * 2, seed) for seed in range(9))
    episode = next(item for item in episodes if item.state == item.history[0].next_state == 0)
    log_probability = inspection.compute_log10_history_probability(level.model, episode)
    assert 10**log_probability == pytest.approx(0.81)


def test_turning_points_include_regret_and_td_errors():
    level = pg.load("lake")
    episode = run_actions(level, [2, 1, 1, 2], seed=12798)
    assert (episode.result, episode.history[-1].probability) == ("loss", 0.1)
    review = pg.review(level, episode)
    kinds = {(point.step, point.kind) for point in review.turning_points}
    assert {(3, "mistake"), (3, "good luck"), (4, "bad luck")} <= kinds
    assert review.sentence().endswith("most at step 3, and were unlucky at step 4.")
