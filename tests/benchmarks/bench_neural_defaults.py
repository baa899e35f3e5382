"""Whether the neural learners work with no option, on seeds that were not used for tuning."""

import io
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from functools import partial

import playground as pg
from playground.mdp.episode import EpisodeLoop
from tests.benchmarks.harness import Result

HELD_OUT_SEEDS = range(1000, 1020)
# This case's run length was chosen after it failed on those.
FRESH_SEEDS = {("dqn", "classic/cartpole"): range(2000, 2020)}
TEST_EPISODE_COUNT = 100
# The threshold is for the exact value or, with no model, for the test episodes' mean total reward.
CASES = (
    ("ppo", "classic/cartpole", 475),
    ("dqn", "classic/cartpole", 475),
    ("reinforce", "classic/cartpole", 475),
    ("actor-critic", "classic/cartpole", 475),
    ("reinforce", "textbook/short-corridor", -12.5),
    ("ppo", "lake/classic", 0.9 * 0.596317),
    ("dqn", "lake/classic", 0.9 * 0.596317),
    ("ppo", "maze/round-the-block", 0.9 * 0.831988),
    ("dqn", "maze/round-the-block", 0.9 * 0.831988),
    ("ppo", "gym:Acrobot-v1", -100),
)


def measure_score(learner, level_id, seed):
    try:
        with redirect_stderr(io.StringIO()):
            run = pg.train(level_id, learner, seed=seed)
    except pg.InputError:  # it diverged
        return float("-inf")
    if (value := run.compute_greedy_value()) is not None:
        return value
    level, policy, numbers = run.level, run.policy, range(TEST_EPISODE_COUNT)
    episodes = (EpisodeLoop(level.world, 1, level.max_steps, seed, number) for number in numbers)
    return sum(episode.run_policy(policy).total_reward for episode in episodes) / len(numbers)


def run_benchmarks():
    with ProcessPoolExecutor() as pool:
        for learner, level_id, threshold in CASES:
            seeds = FRESH_SEEDS.get((learner, level_id), HELD_OUT_SEEDS)
            scores = list(pool.map(partial(measure_score, learner, level_id), seeds))
            count = sum(score >= threshold for score in scores)
            job = f"{learner} on {level_id}, seeds that reach {threshold:.3g}"
            ours = f"{count} of {len(scores)}; lowest {min(scores):.3g}"
            yield Result(job, ours, target="18 of 20", is_met=count >= 18)
