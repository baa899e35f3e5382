"""Generating levels: large ones, and those that the home screen makes at a key press."""

from functools import partial

from gymnasium.envs.toy_text.frozen_lake import generate_random_map

from playground.games.grid.generators.registry import (
    PRESETS,
    generate_by_difficulty,
    generate_document,
)
from tests.benchmarks.harness import (
    Result,
    build_speedup_row,
    build_time_limit_row,
    format_duration,
    measure_min_times,
)


def run_benchmarks():
    ours, peer = measure_min_times(
        partial(generate_document, "lake", 1000, 1000, 1),
        partial(generate_random_map, 1000, 0.8, 1),
        rounds=3,
    )
    yield build_speedup_row(
        "generate a lake, 1,000 a side", ours, "Gymnasium's generate_random_map", peer, 1
    )

    feature_settings = {"loops": 500, "shocks": 500, "keys": 2}
    for kind, settings in (("perfect", {}), ("with loops, shocks and keys", feature_settings)):
        (seconds,) = measure_min_times(
            partial(generate_document, "maze", 1000, 1000, 1, **settings), rounds=3
        )
        yield Result(f"generate a maze, 1,000 a side, {kind}", format_duration(seconds))

    for game, difficulty in PRESETS:
        times = measure_min_times(
            *(partial(generate_by_difficulty, game, difficulty, s) for s in range(50)), rounds=2
        )
        yield build_time_limit_row(
            f"a random level, {difficulty} {game}, slowest of 50 seeds", max(times), 0.5
        )
