"""The marks, causes and loops of a review, against values that are worked out by hand."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.mdp.coaching import review_episode
from playground.mdp.policy import RandomPolicy
from playground.mdp.preview import explain_regret, list_distinct_outcomes
from tests.mdp.test_coaching import CASES, DOWN, LEFT, RIGHT, UP, run_actions


def list_marks(review):
    return [part.classify_move(review.scale) for part in review.parts]


def test_outcomes_with_one_next_state_and_reward_are_merged():
    outcomes = list_distinct_outcomes(pg.load("lake").model, 0, LEFT)
    assert [outcome.next_state for outcome in outcomes] == [0, 4]
    assert [outcome.probability for outcome in outcomes] == pytest.approx([0.9, 0.1])


def test_a_small_regret_is_an_inaccuracy_and_a_large_one_is_a_mistake():
    level = pg.load("lake", slip=0)
    review = pg.review(level, run_actions(level, [LEFT, DOWN, RIGHT]))
    assert list_marks(review) == ["inaccuracy", "best", "mistake"]
    assert review.parts[2].regret == pytest.approx(0.99**4 + 1)
    assert review.parts[2].cost == pytest.approx(0.99**2 * (0.99**4 + 1))


def test_a_slip_into_a_hole_after_an_optimal_action_is_unlucky():
    episodes = (pg.rollout("lake", "optimal", seed=seed) for seed in range(100))
    review = pg.review("lake", next(episode for episode in episodes if episode.result == "loss"))
    assert list_marks(review)[-1] == "unlucky"
    assert set(list_marks(review)) <= {"best", "unlucky"}


@pytest.mark.parametrize(
    ("keys", "state", "action", "expected"),
    [
        ({"map": "HS.G"}, 1, LEFT, "P(loss) in this step: left 100%, right 0%"),
        ({"map": ".SG"}, 1, LEFT, "P(win) in this step: left 0%, right 100%"),
        ({"map": "S.G"}, 0, UP, "P(same state again): up 100%, right 0%"),
        ({"map": ".S.G", "gamma": 0.5}, 1, LEFT, "expected V*(s′): left 0.25, right 1.00"),
        (
            {"map": "pS.G", "tiles": {"p": {"reward": -3}}},
            1,
            LEFT,
            "expected reward: left -3.00, right 0.00",
        ),
    ],
)
def test_regret_is_explained_by_the_outcomes(keys, state, action, expected):
    level = pg.load("lake", slip=0, **keys)
    cause = explain_regret(level.model, pg.solve(level), state, action, level.actions)
    assert str(cause) == expected


def test_a_loss_with_a_high_reward_is_not_named_as_the_cause():
    level = pg.load("lake", slip=0, map="HS.....G", step_reward=-1)
    cause = explain_regret(level.model, pg.solve(level), 1, RIGHT, level.actions)
    assert cause.quantity == "expected V*(s′)"


def test_an_optimal_loss_gives_its_reason():
    level = pg.load("lake", slip=0, map="HS.....G", step_reward=-1)
    sentence = pg.review(level, run_actions(level, [LEFT])).sentence()
    assert sentence == "You played optimally: no alternative to this loss had a higher value."


def test_a_repeated_mistake_is_summed_and_reported_as_a_loop():
    level = pg.load("lake", slip=0, map="S..G", gamma=0.5, max_steps=6)
    review = pg.review(level, run_actions(level, [RIGHT, LEFT] * 3))
    (entry,) = review.action_regrets
    assert (entry.state, entry.action, entry.visit_count, entry.first_step) == (1, LEFT, 3, 2)
    assert entry.regret == pytest.approx((0.5 - 0.125) * (0.5 + 0.5**3 + 0.5**5))
    assert review.loop == (1, 3, 5, 2, entry)
    assert [point.step for point in review.turning_points] == [2]


def test_a_stall_without_regret_is_a_loop_but_an_optimal_cycle_is_not():
    level = pg.load("lake", slip=0, gamma=1, max_steps=5)
    assert pg.review(level, run_actions(level, [LEFT] * 5)).loop == (0, 5, 5, 1, None)
    assert pg.review("maze", pg.rollout("maze", "optimal", seed=0)).loop is None


@given(st.sampled_from(CASES), st.integers(0, 10**6))
def test_the_regrets_by_state_and_action_sum_to_the_total(case, seed):
    level, solution = case
    episode = level.create_episode(seed).run_policy(RandomPolicy(level.world))
    review = review_episode(level.model, solution, episode)
    total = sum(entry.regret for entry in review.action_regrets)
    assert total == pytest.approx(review.cost, abs=1e-6)
