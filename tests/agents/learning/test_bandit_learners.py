"""The bandit learners: their rules, their measures, and their saved agents."""

import math

import numpy as np
import pytest

import playground as pg
from playground.agents.learning.algorithms.gradient_bandit import (
    select_by_softmax,
    update_preferences,
)
from playground.agents.learning.algorithms.thompson import (
    Belief,
    select_best_sample,
    update_posterior,
)
from playground.agents.learning.algorithms.ucb import select_upper_bound, update_bound
from playground.agents.learning.bandit.loop import Arms, Draw
from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.registry import list_learner_names, read_settings
from playground.agents.learning.run import Run

LEARNERS = list_learner_names("bandit")
PARAMS = Hyperparameters(alpha=0.5, gamma=1, epsilon=0, temperature=0)


def create_arms(estimates, counts):
    arms = Arms.from_arm_count(len(estimates))
    arms.estimates[0], arms.counts[0] = estimates, counts
    return arms


def test_ucb_adds_a_bonus_and_tries_new_arms_first():
    arms = create_arms([1.0, 0.5], [8, 1])
    for arm, reward in enumerate([1.0, 0.5]):
        update_bound(arms, PARAMS, 2.0, arm, reward)
    assert select_upper_bound(arms, PARAMS, 2.0, Draw(10, 0.0, ())) == 1
    bonuses = 2 * np.sqrt(math.log(10) / np.array([8, 1]))
    assert arms.scores[0] == pytest.approx(np.array([1, 0.5]) + bonuses)
    assert select_upper_bound(create_arms([9, 0], [1, 0]), PARAMS, 0.0, Draw(2, 0.0, ())) == 1


def test_thompson_sampling_has_the_normal_posterior():
    """The prior is N(1, 2^2), and a reward of 6 has standard deviation 3."""
    arms, belief = create_arms([1.0, 1.0], [1, 0]), Belief(9 / 4, 3.0)
    update_posterior(arms, PARAMS, belief, 0, 6.0)
    precision = 1 / 4 + 1 / 9
    mean = (1 / 4 + 6 / 9) / precision
    select_best_sample(arms, PARAMS, belief, Draw(2, 0.0, [1.0, -1.0]))
    assert arms.scores[0] == pytest.approx([mean + precision**-0.5, -1])


def test_gradient_bandit_follows_the_advantage():
    arms = create_arms([math.log(3), 0], [0, 0])
    assert [select_by_softmax(arms, PARAMS, True, Draw(1, u, ())) for u in (0.74, 0.76)] == [0, 1]
    arms.baseline[:] = 1, 2.0
    update_preferences(arms, PARAMS, True, 1, 6.0)
    assert arms.estimates[0] == pytest.approx([math.log(3) - 0.5 * 4 * 0.75, 0.5 * 4 * 0.75])
    assert list(arms.baseline) == [2, 4]


def test_measures_of_a_known_sequence(cli):
    """An optimistic greedy agent tries each noiseless arm once, and then keeps to the best."""
    arms = "arms=[{mean=1,sd=0},{mean=4,sd=0},{mean=2,sd=0}]"
    settings = "--epsilon", 0, "--initial-q", 9, "--episodes", 7, "--max-steps", 5, "--json"
    result = cli("train", "classic/bandit", "--set", arms, "--learner", "epsilon-greedy", *settings)
    by_step = result.json["by_step"]
    assert (by_step["reward"][3:], by_step["optimal_action"][3:]) == ([4, 4], [1, 1])
    assert (result.json["regret"], result.json["optimal_action"]) == pytest.approx((5, 0.6))
    assert result.json["evaluation"]["total_reward"] == 15
    assert "q" not in result.json


@pytest.mark.parametrize("learner", LEARNERS)
def test_run_depends_only_on_its_seed(learner):
    level = pg.load("textbook/testbed", max_steps=20)
    settings = read_settings({"learner": learner, "episodes": 5, "seed": 3})
    whole, stepped = Run(level, settings, log=True).run_to_completion(), Run(level, settings)
    records = [stepped.run_explained_step() for _ in range(100)]
    assert np.array_equal(whole.by_step.reward, stepped.by_step.reward)
    assert whole.totals == stepped.totals
    assert whole.log.total_reward.mean() == pytest.approx(whole.by_step.reward.sum())
    deviations = whole.trainer.squared_deviation_sum
    assert deviations == pytest.approx(5 * whole.log.total_reward.var())
    assert all(record.change[1].startswith("= ") for record in records)


@pytest.mark.parametrize("learner", LEARNERS)
def test_saved_agent_acts_as_the_run_does_and_learns_in_each_episode(learner, tmp_path):
    level, path = pg.load("classic/ten-arms"), tmp_path / "agent.npz"
    run = pg.train(level, learner, episodes=1, seed=0)
    run.save(path)
    saved, original = (pg.evaluate(level, item, episodes=3, seed=1) for item in (path, run.policy))
    assert saved.total_reward == original.total_reward > 60  # random play expects 0
    assert pg.train(level, resume=path, episodes=1).settings.params == run.settings.params


def test_bandit_learner_rejects_other_levels_and_settings():
    with pytest.raises(pg.InputError, match="UCB is for bandits"):
        pg.train("lake", "ucb")
    with pytest.raises(pg.InputError, match="UCB does not use epsilon"):
        pg.train("textbook/testbed", "ucb", epsilon=0.1)


def test_sweep_ranks_by_regret():
    grid = {"epsilon": [1, 0.1], "episodes": 10, "max_steps": 100}
    sweep = pg.sweep("classic/ten-arms", "epsilon-greedy", seeds=1, workers=1, **grid)
    best, worst = sweep.summary()
    assert (best["epsilon"], worst["regret"]) == ("0.1", pytest.approx(150, rel=0.1))


@pytest.mark.slow
@pytest.mark.parametrize("learner", LEARNERS)
def test_compiled_loop_gives_the_same_run(learner):
    settings = read_settings({"learner": learner, "episodes": 3, "seed": 0})
    compiled, interpreted = (Run(pg.load("textbook/testbed"), settings) for _ in "12")
    compiled.compile_loop()
    for run in (compiled, interpreted):
        run.run_steps()
    assert interpreted.trainer.interpreted_step_count > compiled.trainer.interpreted_step_count == 0
    assert compiled.by_step.reward == pytest.approx(interpreted.by_step.reward)
