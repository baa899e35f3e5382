"""Whether training works with no option given, on levels that the defaults were not chosen on."""

from concurrent.futures import ProcessPoolExecutor
from itertools import islice

import playground as pg
from tests.agents.learning.levels import iterate_random_levels
from tests.benchmarks.harness import Result

HELD_OUT_SEED = 2718  # the seed of those levels
LEARNERS = ("q-learning", "expected-sarsa", "double-q", "dyna-q")
LEVEL_COUNT = 4  # for each learner: two lakes, and two mazes with a key and a door


def count_passing_seeds(learner, level_index):
    [(level, optimum)] = islice(iterate_random_levels(HELD_OUT_SEED), level_index, level_index + 1)
    return sum(
        pg.train(level, learner, seed=seed).compute_greedy_value() >= 0.95 * optimum
        for seed in range(20)
    )


def run_benchmarks():
    with ProcessPoolExecutor() as pool:
        results = [
            pool.map(
                count_passing_seeds,
                [learner] * LEVEL_COUNT,
                range(LEVEL_COUNT * index, LEVEL_COUNT * (index + 1)),
            )
            for index, learner in enumerate(LEARNERS)
        ]
        for learner, pass_counts in zip(LEARNERS, map(list, results), strict=True):
            job = f"{learner} with no option, seeds within 5% on {LEVEL_COUNT} new levels"
            yield Result(
                job,
                ", ".join(map(str, pass_counts)),
                target="19 of 20",
                is_met=min(pass_counts) >= 19,
            )
