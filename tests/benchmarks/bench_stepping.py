"""Stepping through Gymnasium's interface: one environment, and many at once.

Every loop resets finished episodes, and its result is checked against the peer's.
"""

import itertools
import random
from functools import partial

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import playground as pg
import playground.envs
from tests.benchmarks.harness import (
    Result,
    build_slowdown_row,
    build_speedup_row,
    format_duration,
    measure_min_times,
    start_remote_peers,
)

NUM_ENVS = 1024


def build_stepping_job(env, steps):
    """A job that takes random steps and returns the mean length of an episode."""
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
    seeds = itertools.count()

    def run_job():
        env.reset(seed=next(seeds))
        episodes = 1
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
                episodes += 1
        return steps / episodes

    return run_job


def measure_step_times(steps, *jobs, rounds=7):
    lengths = [job() for job in jobs]
    assert max(lengths) < 1.15 * min(lengths), f"the episodes differ in length: {lengths}"
    return [seconds / steps for seconds in measure_min_times(*jobs, rounds=rounds)]


def compare_stepping(job, ours, peer_id, target, steps=30_000, rounds=7, **arguments):
    peer = gym.make(peer_id, **arguments)
    our_time, peer_time = measure_step_times(
        steps, build_stepping_job(ours, steps), build_stepping_job(peer, steps), rounds=rounds
    )
    return build_speedup_row(job, our_time, peer_id, peer_time, target)


def measure_lakes():
    yield compare_stepping(
        "`pg.make` step, lake 8x8", pg.make("lake/gym-8x8"), "FrozenLake8x8-v1", 4
    )
    registered = gym.make("playground/FrozenLake-v0", map_name="8x8")
    job = "`gym.make` step, lake 8x8, in Gymnasium's wrappers"
    yield compare_stepping(job, registered, "FrozenLake-v1", 1, map_name="8x8")

    rows = generate_random_map(512, 0.9, seed=0)
    large = pg.make("lake/gym-8x8", map=rows)
    yield compare_stepping(
        "`pg.make` step, lake 512x512", large, "FrozenLake8x8-v1", 4, rounds=2, desc=rows
    )
    small = build_stepping_job(pg.make("lake/gym-8x8"), 30_000)
    random_start_env = pg.make("lake/gym-8x8", map=["S" * 512] * 511 + ["S" * 511 + "G"])
    jobs = small, build_stepping_job(large, 30_000), build_stepping_job(random_start_env, 30_000)
    small_time, large_time, uncached_time = (
        seconds / 30_000 for seconds in measure_min_times(*jobs, rounds=7)
    )
    yield build_slowdown_row(
        "flat in the map's size: 512x512", large_time, "ours at 8x8", small_time, 1.25
    )
    job = "512x512, starting anywhere, so that most steps are new"
    yield Result(
        job,
        format_duration(uncached_time),
        f"ours at 8x8: {format_duration(small_time)}",
        f"{uncached_time / small_time:.2f}x",
    )


def measure_tictactoe(run_peer):
    """Random games, with an observation and the legal moves for every move that is asked for.

    As on the lakes, the agent's moves are first drawn beforehand, so that only the environment and
    its opponent are timed. Then the agent chooses as it plays, which adds the cost of the mask.
    """
    games, env = 4000, pg.make("tictactoe/random")

    def play_games(chosen_moves):
        choose = random.Random(0).choice
        env.reset(seed=0)
        for _ in range(games):
            _, info = env.reset()
            terminated = False
            while not terminated:
                chosen_moves.append(action := choose(info["action_mask"].nonzero()[0].tolist()))
                _, _, terminated, _, info = env.step(action)

    def replay_games():
        env.reset(seed=0)
        env.reset()
        for action in recorded_moves:
            if env.step(action)[2]:
                env.reset()

    play_games(recorded_moves := [])
    peer_move_count = run_peer("prepare_tictactoe", games)
    assert abs(len(recorded_moves) / peer_move_count - 1) < 0.02, "the games differ in length"
    jobs = (
        replay_games,
        partial(run_peer, "replay_tictactoe"),
        lambda: play_games([]),
        partial(run_peer, "play_tictactoe"),
    )
    times = [seconds / games for seconds in measure_min_times(*jobs, rounds=15)]
    yield build_speedup_row("`pg.make`, a game of Tic-Tac-Toe", times[0], "OpenSpiel", times[1], 1)
    yield build_speedup_row(
        "the same, with the agent's choosing", times[2], "OpenSpiel", times[3], 1
    )


def build_vector_job(envs, steps):
    count = envs.single_action_space.n
    actions = list(np.random.default_rng(0).integers(count, size=(steps, envs.num_envs)))

    def run_job():
        envs.reset(seed=0)
        for action in actions:
            envs.step(action)

    run_job()
    return run_job


def measure_vector_envs(run_peer):
    """gymnax's lake is the 4x4 one. Its loop is compiled whole, with the actions drawn before."""
    steps = 1000
    peer_episode_count = run_peer("prepare_lakes", steps, NUM_ENVS)
    peer = partial(run_peer, "step_lakes")
    actions = np.random.default_rng(1).integers(4, size=(steps, NUM_ENVS))
    envs = pg.make_vec("lake/gym-4x4", num_envs=NUM_ENVS)
    envs.reset(seed=0)
    ended = sum(envs.step(action)[2].sum() for action in actions)
    # Here the reset after an episode takes a step of its own, which gymnax's does not.
    lengths = steps * NUM_ENVS / ended - 1, steps * NUM_ENVS / peer_episode_count
    assert abs(lengths[0] / lengths[1] - 1) < 0.05, f"the episodes differ in length: {lengths}"

    levels = "lake/gym-4x4", "lake/gym-8x8", "tictactoe/random"
    jobs = [build_vector_job(pg.make_vec(level, num_envs=NUM_ENVS), steps) for level in levels]
    peer_time, *our_time = (seconds / steps for seconds in measure_min_times(peer, *jobs, rounds=7))
    for level, seconds in zip(levels[:2], our_time, strict=False):
        yield build_speedup_row(
            f"`pg.make_vec` step, 1,024 of {level}", seconds, "gymnax", peer_time, 5
        )
    yield Result(f"`pg.make_vec` step, 1,024 of {levels[2]}", format_duration(our_time[2]))


def measure_equivalents():
    """Ours against the Gymnasium environment that it stands for."""
    for level, peer_id in (
        ("classic/cartpole", "CartPole-v1"),
        ("gym:Taxi-v4", "Taxi-v4"),
        ("gym:CliffWalking-v1", "CliffWalking-v1"),
        ("gym:MountainCar-v0", "MountainCar-v0"),  # with no table, this one runs inside ours
    ):
        env = pg.make(level)
        limit = env.spec.max_episode_steps
        job = f"`pg.make` step, {level}"
        yield compare_stepping(job, env, peer_id, 1, 10_000, rounds=25, max_episode_steps=limit)
    ours, peer = pg.make_vec("classic/cartpole", NUM_ENVS), gym.make_vec("CartPole-v1", NUM_ENVS)
    our_time, peer_time = measure_min_times(
        build_vector_job(ours, 500), build_vector_job(peer, 500), rounds=7
    )
    job = "`pg.make_vec` step, 1,024 of classic/cartpole"
    yield build_speedup_row(job, our_time / 500, "CartPole-v1", peer_time / 500, 1)


def run_benchmarks():
    gym.register_envs(playground.envs)
    yield from measure_lakes()
    with start_remote_peers() as run_peer:
        yield from measure_tictactoe(run_peer)
        yield from measure_vector_envs(run_peer)
    yield from measure_equivalents()
