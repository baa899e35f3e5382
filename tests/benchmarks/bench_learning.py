"""Training: steps a second, short runs, memory, and the screen."""

import io
import os
import subprocess
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import gymnasium as gym
import mdp as mdplib
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import playground as pg
from playground.agents.learning.run import Run
from playground.agents.learning.settings import Settings
from tests.benchmarks.bench_screens import write_lake
from tests.benchmarks.harness import (
    Result,
    build_rate_row,
    build_time_limit_row,
    format_duration,
    measure_min_times,
    measure_peak_megabytes,
)
from tests.benchmarks.terminal import PLAYGROUND, Terminal

LEVEL = "lake/gym-8x8"
OPTIMUM = 0.414640
STEPS = 20_000_000
BASELINE_STEPS = 100_000
EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "q_update.py"
PEAK_MEMORY_SCRIPT = "import sys, playground as pg; pg.train('lake', steps=sys.argv[1])"


def run_baseline_loop(steps):
    env, rng = gym.make("FrozenLake8x8-v1"), np.random.default_rng(0)
    q = np.zeros((64, 4))
    state, _ = env.reset(seed=0)
    for _ in range(steps):
        action = env.action_space.sample() if rng.random() < 0.1 else np.argmax(q[state])
        next_state, reward, terminated, truncated, _ = env.step(action)
        q[state, action] += 0.1 * (reward + 0.99 * np.max(q[next_state]) - q[state, action])
        state = env.reset()[0] if terminated or truncated else next_state


def build_mdplib_lake(directory):
    """mdplib has no episodes, so a move that ends one leads back to the start."""
    table = gym.make("FrozenLake8x8-v1").unwrapped.P

    def list_outcomes_to(state, action, next_state):
        return [
            (p, r) for p, to, r, ends in table[state][action] if (0 if ends else to) == next_state
        ]

    def get_probability(*move):
        return sum(p for p, _ in list_outcomes_to(*move))

    def reward(*move):
        return sum(p * r for p, r in list_outcomes_to(*move)) / (get_probability(*move) or 1)

    with redirect_stdout(io.StringIO()):
        file = str(Path(directory, "transitions.csv"))
        return mdplib.MDP(
            list(range(64)), list(range(4)), get_probability, reward, transition_file=file
        )


def measure_step_rates(directory):
    level, peer = pg.load(LEVEL), build_mdplib_lake(directory)

    def train(learner):
        run = pg.train(level, learner, steps=STEPS, seed=0)
        assert run.episodes and len(run.curve.steps) == 200
        return run

    assert train("q-learning").compute_greedy_value() > 0.95 * OPTIMUM
    ours, peer_time, baseline = measure_min_times(
        lambda: train("q-learning"),
        lambda: peer.QLearning(0.99, 0.1, 0.02, s0=0, max_iter=STEPS, verbose=False),
        lambda: run_baseline_loop(BASELINE_STEPS),
    )
    yield build_rate_row(f"Q-learning, {LEVEL}", STEPS / ours, "mdplib", STEPS / peer_time, 2)
    baseline = "the usual Python loop", BASELINE_STEPS / baseline
    for learner in ("sarsa", "expected-sarsa", "double-q"):
        assert train(learner).compute_greedy_value() > 0.9 * OPTIMUM
        [ours] = measure_min_times(lambda learner=learner: train(learner), rounds=3)
        yield build_rate_row(learner, STEPS / ours, *baseline, 200)

    started = time.perf_counter()
    run = Run(level, Settings(learner=str(EXAMPLE), steps=STEPS, seed=0))
    run.compile_loop()
    run.run_steps(1)
    compile_seconds = time.perf_counter() - started
    [ours] = measure_min_times(run.run_to_completion, rounds=1)
    assert np.array_equal(run.q, train("q-learning").q)
    yield build_rate_row("a user's update, once compiled", STEPS / ours, *baseline, 200)
    yield Result("compiling a user's update, on every run", format_duration(compile_seconds))
    for learner in ("monte-carlo", "sarsa-lambda", "dyna-q"):
        train(learner)
        [ours] = measure_min_times(lambda learner=learner: train(learner), rounds=1)
        yield Result(learner, f"{STEPS / ours / 1e6:.3g}M steps/s")


def measure_commands(directory, large_level):
    def time_command(*arguments, cache="warm"):
        caches = {"NUMBA_CACHE_DIR": str(Path(directory, cache))}
        command = [*PLAYGROUND, "train", *arguments, "--seed", "0"]
        [elapsed] = measure_min_times(
            lambda: subprocess.run(
                command, env=os.environ | caches, capture_output=True, check=True
            ),
            rounds=1,
        )
        return format_duration(elapsed)

    yield Result(
        "`train lake --episodes 1000`, cold cache",
        time_command("lake", "--episodes", "1000", cache="cold"),
    )
    yield Result("`train lake`, cold cache", time_command("lake"))
    yield Result("`train lake`", time_command("lake"))
    for name, level in (
        ("tictactoe/perfect", "tictactoe/perfect"),
        ("a 256x256 lake", large_level),
    ):
        time_command(level, "--steps", "1M")
        yield Result(f"`train` on {name}, 40M steps and the evaluation", time_command(level))
    yield Result("`train classic/cartpole` and the evaluation", time_command("classic/cartpole"))


def measure_memory():
    def measure_peak_memory(steps):
        return measure_peak_megabytes(PEAK_MEMORY_SCRIPT, steps)

    measure_peak_memory("2M")
    short, long = measure_peak_memory("2M"), measure_peak_memory("200M")
    ratio, peer_text = long / short, f"2M steps: {short:.0f} MB"
    yield Result(
        "peak memory, 200M steps",
        f"{long:.0f} MB",
        peer_text,
        f"{ratio:.2f}x",
        "<= 1.05x",
        ratio <= 1.05,
    )


def measure_repaints(job, level):
    with Terminal([*PLAYGROUND, "train", level, "--steps", "1e12"]) as terminal:
        terminal.wait_for_text("Episodes")
        terminal.measure_repaint_latency([(">", "maximum speed"), ("o", "visits")], pause=0.1)
        terminal.discard_output(6)
        presses = [("b", "policy"), ("o", "visits")] * 30
        median, percentile_95 = terminal.measure_repaint_latency(presses, pause=0.137)
    yield build_time_limit_row(
        f"key to repaint, training at full speed, {job}, median", median, 0.016
    )
    yield build_time_limit_row(
        f"key to repaint, training at full speed, {job}, 95th percentile", percentile_95, 0.016
    )


def run_benchmarks():
    with tempfile.TemporaryDirectory() as directory:
        large_level = write_lake(Path(directory, "256.toml"), generate_random_map(256, 0.9, seed=1))
        yield from measure_step_rates(directory)
        yield from measure_commands(directory, large_level)
        yield from measure_repaints("4x4", "lake")
        yield from measure_repaints("256x256", large_level)
    yield from measure_memory()
