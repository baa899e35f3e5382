"""The classic worlds: what their learners reach, and their speed through each interface."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

import playground as pg
from playground.mdp.policy import RandomPolicy
from tests.benchmarks.harness import (
    Result,
    build_slowdown_row,
    build_speedup_row,
    build_time_limit_row,
    format_duration,
    measure_min_times,
)
from tests.benchmarks.terminal import PLAYGROUND, Terminal

BUY_AND_HOLD = "docs/examples/trading_policies.py:buy_and_hold"
LEFT, RIGHT, UP = "\x1b[D", "\x1b[C", "\x1b[A"
# For each world: keys that keep an episode going, and the settings that help them to.
WORLDS = {
    "robot": ("01", []),
    "bandit": ("01", []),
    "ten-arms": ("0123456789", []),
    "cartpole": ([LEFT, RIGHT], ["--set", "angle_limit=90"]),
    "trading": ([UP, RIGHT], []),
    "lookalikes": ([RIGHT, LEFT], []),
}
STEPS = 20_000


def run_command(*arguments):
    """What a whole process printed, and its seconds."""
    started = time.perf_counter()
    process = subprocess.run([*PLAYGROUND, *arguments, "--json"], capture_output=True, check=True)
    return json.loads(process.stdout), time.perf_counter() - started


def measure_cartpole_training():
    runs = (pg.train("classic/cartpole", seed=seed) for seed in range(20))
    means = [pg.evaluate("cartpole", r.policy, episodes=100, seed=99).total_reward for r in runs]
    solved = sum(mean >= 475 for mean in means)
    ours = f"{solved} of 20 (worst {min(means):.0f})"
    yield Result("Cart-Pole seeds trained to 475 steps", ours, target="19", is_met=solved >= 19)
    output, seconds = run_command("train", "classic/cartpole", "--seed", "0")
    assert output["evaluation"]["total_reward"] >= 475
    yield build_time_limit_row(
        "`train classic/cartpole` as a process, evaluation included", seconds, 20
    )


def measure_trading():
    def estimate_reward(policy):
        report = pg.evaluate("classic/trading", policy, episodes=1000, seed=1)
        return report.total_reward, report.ci95

    mean, margin = estimate_reward(pg.train("classic/trading", seed=0).policy)
    for name, baseline in (("random", "random"), ("buy-and-hold", BUY_AND_HOLD)):
        other, other_margin = estimate_reward(baseline)
        ours, peer = f"{mean:.1f} ± {margin:.1f}", f"{name}: {other:.1f} ± {other_margin:.1f}"
        apart = mean - margin > other + other_margin
        yield Result("a learner's profit in 1,000 new markets", ours, peer, "", "apart", apart)


def build_stepping_job(env, action_count):
    actions = np.random.default_rng(0).integers(action_count, size=STEPS).tolist()

    def run_job():
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return run_job


def build_episode_job(level):
    def run_job():
        policy, steps, number = RandomPolicy(level.world), 0, 0
        while steps < STEPS:
            steps += len(level.create_episode(0, number).run_policy(policy).history)
            number += 1

    return run_job


def measure_interfaces(name, keys, settings):
    level = pg.load(f"classic/{name}")
    jobs = (
        build_stepping_job(pg.make(level), 2),
        build_stepping_job(gym.make("CartPole-v1"), 2),
        build_episode_job(level),
    )
    ours, peer, episodes = (seconds / STEPS for seconds in measure_min_times(*jobs, rounds=3))
    yield build_speedup_row(f"{name}: a Gymnasium step", ours, "CartPole-v1", peer, 1)
    yield Result(f"{name}: a step of an episode, from Python", format_duration(episodes))
    _, seconds = run_command("evaluate", level.id, "--policy", "random", "--seed", "0")
    yield Result(f"{name}: `evaluate --policy random` as a process", format_duration(seconds))
    with Terminal([*PLAYGROUND, "play", level.id, "--seed", "0", *settings]) as terminal:
        terminal.wait_for_text("quit")
        terminal.discard_output(1)
        presses = [(keys[count % len(keys)], f"step {count}/") for count in range(1, 21)]
        median, _ = terminal.measure_repaint_latency(presses, pause=0.35)
    yield build_time_limit_row(f"{name}: key to repaint at 120x40, median", median, 0.016)


def write_ring_graph(path, state_count):
    line = '{{ from = "s{}", action = "{}", to = "s{}", p = 0.5, reward = 1 }},\n'
    lines = (
        line.format(state, action, (state + stride * side) % state_count)
        for state in range(state_count)
        for action, stride in (("walk", 1), ("jump", 7))
        for side in (-1, 1)
    )
    path.write_text(f'game = "graph"\ntransitions = [\n{"".join(lines)}]\n')
    return lambda: pg.load(path).model


def measure_growth():
    with tempfile.TemporaryDirectory() as directory:
        jobs = [write_ring_graph(Path(directory, f"{size}.toml"), size) for size in (25_000, 2_500)]
        large, small = measure_min_times(*jobs)
    yield build_slowdown_row(
        "a graph of 100,000 transitions, file to model", large, "10,000", small, 12
    )
    rows = ["".join(row) for row in np.random.default_rng(0).choice([*"...H#"], (512, 512))]
    lake = pg.load("lake", map=["S" + rows[0][1:], *rows[1:]])
    [seconds] = measure_min_times(lambda: pg.load(lake, sight=2).world.observation_count, rounds=2)
    yield Result("a 512x512 lake with sight 2, map to views", format_duration(seconds))


def run_benchmarks():
    for name, (keys, settings) in WORLDS.items():
        yield from measure_interfaces(name, keys, settings)
    yield from measure_growth()
    yield from measure_trading()
    yield from measure_cartpole_training()
