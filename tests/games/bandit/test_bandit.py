import runpy
from collections import Counter

import numpy as np
import pytest

import playground as pg
from playground.agents.policies.loader import load_policy
from playground.render.overlay import Overlay
from playground.render.scene import View

POLICIES = runpy.run_path("docs/examples/bandit_policies.py")


def run_episodes(level, name, count):
    policy = load_policy(POLICIES[name], level)
    return [level.create_episode(0, index).run_policy(policy) for index in range(count)]


def render_board(level, episode, overlay=None):
    return (
        level.look.build_episode_scene(episode, overlay)
        .draw_canvas(View(60, 14, uses_pixels=False))
        .to_plain_text()
    )


def test_try_once_commits_to_the_better_arm_four_times_in_five():
    episodes = run_episodes(pg.load("classic/bandit", max_steps=3), "try_once", 4000)
    picks_a = np.mean([episode.history[-1].action == 0 for episode in episodes])
    assert picks_a == pytest.approx(0.8145, abs=0.02)
    for arm, distribution in enumerate([(600, 100), (400, 200)]):
        rewards = [episode.history[arm].reward for episode in episodes]
        assert (np.mean(rewards), np.std(rewards)) == pytest.approx(distribution, abs=10)


def test_try_thrice_commits_to_one_arm():
    for episode in run_episodes(pg.load("classic/bandit"), "try_thrice", 20):
        assert len({step.action for step in episode.history[6:]}) == 1


def test_ucb_beats_epsilon_greedy_on_ten_arms():
    level = pg.load("classic/ten-arms")
    totals = {
        name: np.mean([episode.total_reward for episode in run_episodes(level, name, 15)])
        for name in ("epsilon_greedy", "ucb")
    }
    assert 150 < totals["epsilon_greedy"] < totals["ucb"] < 200 * 1.5


def test_means_are_hidden_until_the_episode_ends_with_the_regret():
    level = pg.load("classic/bandit", max_steps=3)
    episode = level.create_episode(0)
    episode.step_action(0), episode.step_action(1)
    assert "600.0" not in render_board(level, episode)
    assert "600.0" in render_board(level, episode, Overlay())
    episode.step_action(1)
    assert "600.0✓" in render_board(level, episode)
    assert level.look.describe_ending(episode).endswith("on 1 of 3 days: a regret of 400.")


def test_board_does_not_reveal_an_untried_arm():
    boards = set()
    for untried in (0, 5000):
        level = pg.load("classic/bandit", arms=[600, untried])
        (episode := level.create_episode(0)).step_action(0)
        boards.add(render_board(level, episode))
    assert len(boards) == 1


def test_shuffle_is_uniform_and_unobserved(cli):
    level = pg.load("classic/bandit", arms=[1, 2, 3], shuffle=True)
    world, orders = level.world, Counter(level.create_episode(0, n).state for n in range(1200))
    assert list(orders.values()) == pytest.approx([200] * 6, abs=45)
    assert {
        (world.get_observation(s), world.get_observation_index(s), str(world.get_info(s)))
        for s in orders
    } == {(0, 0, "{}")}
    assert "its arms are shuffled" in cli("solve", "classic/ten-arms").err


def test_optimum_is_labelled_as_a_bound(cli):
    assert np.diff(pg.solve("classic/bandit").q[0]) == pytest.approx([-200])
    assert "bound" in cli("evaluate", "classic/bandit", "--policy", "random").out


@pytest.mark.parametrize(
    ("arms", "expected"),
    [
        ([], "arms is"),
        ([1, "much"], "arm 2 of arms: mean is 'much'"),
        ([{"mean": 1, "sd": -1}], "arm 1 of arms: sd is -1"),
        ([{"maen": 1}], "Did you mean mean?"),
        ([float("nan")], "mean is nan"),
        ([{"mean": 1, "name": "B"}, 2], "two arms are named 'B'"),
        ([0] * 10_001, "10,001 arms is past the limit"),
    ],
)
def test_invalid_arms_are_rejected(arms, expected):
    with pytest.raises(pg.InputError, match=expected):
        pg.load("classic/bandit", arms=arms)
