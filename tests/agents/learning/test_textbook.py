"""Findings from Sutton and Barto, Reinforcement Learning, 2nd edition."""

import numpy as np

import playground as pg
from tests.agents.learning.worlds import build_graph


def test_sarsa_takes_the_safe_path_and_q_learning_the_cliff_edge():
    """Example 6.6."""
    rows, mean_rewards = {}, {}
    for learner in ("q-learning", "sarsa"):
        settings = {"alpha": (0.5, 0.05), "epsilon": 0.1, "initial_q": 0, "seed": 0}
        run = pg.train("textbook/cliff", learner, episodes=1000, **settings)
        episode = run.level.create_episode(0).run_policy(run.policy)
        assert episode.result == "win"
        rows[learner] = min(step.state // 12 for step in episode.history)
        mean_rewards[learner] = run.curve.total_reward[100:].mean()
    assert rows["q-learning"] == 2
    assert rows["sarsa"] < 2
    assert mean_rewards["sarsa"] > mean_rewards["q-learning"] + 10


def test_dyna_q_needs_fewer_real_steps_as_planning_grows():
    """Figure 8.2. The first episode is a random walk, whatever the planning."""

    def count_steps(planning):
        settings = {"alpha": 0.1, "epsilon": 0.1, "initial_q": 0, "planning": planning}
        runs = (
            pg.train(
                "textbook/dyna-maze", "dyna-q", episodes=12, seed=seed, max_steps=10_000, **settings
            )
            for seed in range(3)
        )
        return sum(run.curve.length[1:].sum() for run in runs)

    unplanned, planned_5, planned_50 = map(count_steps, (0, 5, 50))
    assert unplanned > 2 * planned_5 > 2.5 * planned_50


def test_double_q_learning_removes_maximisation_bias():
    """Example 6.7: the value of left is -0.1, and that of right 0."""
    noisy_transitions = [("B", f"action {n}", "end", {"mean": -0.1, "sd": 1}) for n in range(10)]
    level = build_graph(
        [("A", "left", "B"), ("A", "right", "end"), *noisy_transitions],
        ends={"end": "draw"},
        gamma=1,
    )

    def measure_left_action(learner):
        settings = {"alpha": 0.1, "epsilon": 0.1, "initial_q": 0, "episodes": 50}
        runs = [pg.train(level, learner, seed=seed, **settings) for seed in range(40)]
        return np.mean([run.q[0, 0] for run in runs]), np.mean([run.steps / 50 - 1 for run in runs])

    biased, biased_frequency = measure_left_action("q-learning")
    unbiased, unbiased_frequency = measure_left_action("double-q")
    assert biased > 0.02 and unbiased < 0.005
    assert biased_frequency > 0.65 and unbiased_frequency < 0.45
