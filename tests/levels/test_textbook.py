"""The textbook levels reproduce the published results."""

import numpy as np
import pytest
from pytest import approx

import playground as pg
from playground.mdp.evaluation.exact import compute_policy_values
from playground.mdp.policy import build_uniform_probabilities
from tests.levels.solved_level import SolvedLevel


def evaluate_random_policy(solved):
    return compute_policy_values(
        solved.model, build_uniform_probabilities(solved.model.legal), solved.level.gamma
    )


def test_four_by_three_has_the_published_values():
    solved = SolvedLevel("textbook/four-by-three")
    published = [0.812, 0.868, 0.918, 0.762, 0.660, 0.705, 0.655, 0.611, 0.388]
    assert solved.solution.values[[0, 1, 2, 4, 6, 8, 9, 10, 11]] == approx(published, abs=5e-4)
    assert solved.get_optimal_actions(2, 2) == {"left"}
    assert SolvedLevel("textbook/four-by-three", step_reward=-0.2).get_optimal_actions(2, 2) == {
        "up"
    }


def test_jumps_has_the_published_values():
    solved = SolvedLevel("textbook/jumps")
    assert solved.solution.values[:5] == approx([22.0, 24.4, 22.0, 19.4, 17.5], abs=0.05)
    assert evaluate_random_policy(solved)[:5] == approx([3.3, 8.8, 4.4, 5.3, 1.5], abs=0.05)


def test_corners_has_the_published_values():
    solved = SolvedLevel("textbook/corners")
    assert evaluate_random_policy(solved)[:4] == approx([0, -14, -20, -22], abs=1e-4)
    assert (solved.start_state, solved.value) == (3, approx(-3))


def test_cliff_fall_returns_to_the_start():
    solved = SolvedLevel("textbook/cliff")
    assert solved.value == approx(-13)
    fall = solved.model.get_outcome_indices(solved.start_state, solved.level.actions.index("right"))
    assert (solved.model.next_state[fall], solved.model.reward[fall]) == (
        [solved.start_state],
        [-100],
    )


def test_windy_has_the_published_path_lengths():
    solved = SolvedLevel("textbook/windy")
    assert solved.value == approx(-15)
    assert SolvedLevel("textbook/windy", moves=8).value == approx(-7)
    assert solved.evaluate_forced_action("right") == -np.inf


def test_dyna_maze_has_the_published_size_and_path_length():
    solved = SolvedLevel("textbook/dyna-maze")
    assert solved.model.exists.sum() == 47
    assert (solved.evaluation.steps, solved.value) == (14, approx(0.95**13))


@pytest.mark.parametrize(
    ("name", "expected_steps"), [("textbook/dyna-maze", 869), ("textbook/corners", 22)]
)
def test_step_limit_does_not_truncate_the_random_walk(name, expected_steps):
    report = pg.evaluate(name, "random")
    assert report.steps == approx(expected_steps, rel=5e-4)
    assert report.outcomes["timeout"] < 1e-5


@pytest.mark.parametrize("name", ["textbook/cliff", "textbook/windy"])
@pytest.mark.parametrize("learner", ["sarsa", "q-learning"])
def test_step_limit_does_not_truncate_the_first_training_episodes(name, learner):
    settings = {"alpha": 0.5, "epsilon": 0.1, "initial_q": 0, "episodes": 10}
    for seed in range(3):
        limited, unlimited = (
            pg.train(level, learner, seed=seed, **settings).curve.length.tolist()
            for level in (pg.load(name), pg.load(name, max_steps=10**9))
        )
        assert limited == unlimited


def test_step_limit_does_not_truncate_the_most_cautious_policy_of_four_by_three():
    level = pg.load("textbook/four-by-three", step_reward=-0.01)
    assert pg.evaluate(level, "optimal").outcomes["timeout"] < 1e-6
