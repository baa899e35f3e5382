import playground as pg
from playground.agents.policies.loader import load_policy
from playground.experiments.evaluation.evaluator import evaluate_policy


def test_timeout_returns_the_estimate_so_far():
    level = pg.load("classic/cartpole")
    report = evaluate_policy(level, load_policy("random", level), episodes=10**9, timeout=0)
    assert report.interrupted
    assert 1 <= report.episodes < 10**9
