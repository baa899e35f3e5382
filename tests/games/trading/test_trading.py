from random import Random

import pytest

import playground as pg
from playground.mdp.policy import RandomPolicy

BUY, SELL, HOLD = range(3)
BUY_AND_HOLD = "docs/examples/trading_policies.py:buy_and_hold"


def test_reward_is_the_daily_profit_minus_the_fee():
    level = pg.load("classic/trading", trend=0, noise=0, growth=2, fee=0.5)
    episode = level.create_episode(0)
    steps = [episode.step_action(action) for action in (HOLD, BUY, BUY, HOLD, SELL, SELL, SELL)]
    assert [step.reward for step in steps] == pytest.approx([0, 1.5, 2, 2, -0.5, -2.5, -2])
    assert [step.next_state.position for step in steps] == [0, 1, 1, 1, 0, -1, -1]


def test_prices_depend_on_the_seed_and_not_on_the_actions():
    level = pg.load("classic/trading")
    holding, trading = (
        level.create_episode(5),
        level.create_episode(5).run_policy(RandomPolicy(level.world)),
    )
    assert [holding.step_action(HOLD).next_state.change for _ in range(100)] == [
        step.next_state.change for step in trading.history
    ]


def test_observations_reveal_neither_the_trend_nor_the_future():
    level = pg.load("classic/trading")
    world, today = level.world, level.create_episode(0).state
    other = today._replace(trend=-today.trend)
    for observe in (
        lambda s: world.get_observation(s).tolist(),
        world.get_observation_index,
        world.get_info,
        level.look.scene,
    ):
        assert observe(today) == observe(other)
    tomorrows = {
        world.step(today, HOLD, Random(seed).random).next_state.change for seed in range(9)
    }
    assert len(tomorrows) == 9


def test_learner_beats_both_baselines_on_new_seeds_with_some_losses():
    level = pg.load("classic/trading")
    policy = pg.train(level, steps=60_000, seed=0).policy
    learner, *baselines = (
        pg.evaluate(level, candidate, episodes=200, seed=1)
        for candidate in (policy, "random", BUY_AND_HOLD)
    )
    for baseline in baselines:
        assert learner.total_reward - learner.ci95 > baseline.total_reward + baseline.ci95
    losses = sum(
        level.create_episode(1, index).run_policy(policy).total_reward < 0 for index in range(50)
    )
    assert 3 <= losses < 25


def test_observations_stay_within_bounds_at_extreme_settings():
    level = pg.load("classic/trading", trend=10, noise=10, growth=-10, max_steps=5000)
    low, high = level.world.observation_bounds
    episode = level.create_episode(0).run_policy(RandomPolicy(level.world))
    observations = [level.world.get_observation(step.next_state) for step in episode.history]
    assert (low <= observations).all() and (observations <= high).all()
    assert level.look.scene(episode.state).render_image().shape == (288, 480, 3)


def test_solve_reports_why_there_is_no_model(cli):
    status, _, message = cli("solve", "classic/trading")
    assert status == 2
    assert "trend is hidden" in message
