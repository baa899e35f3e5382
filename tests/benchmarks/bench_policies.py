"""Evaluating and watching users' policies, beside the loop that a student would write."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np

import playground as pg
from playground.agents.policies.loader import load_policy
from playground.mdp.policy import Pending
from tests.benchmarks.harness import Result, format_duration, measure_min_times

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "lake_policy.py"
EPISODES = 2000


def build_comparison_row(job, our_time, peer_name, peer_time):
    peer_text = f"{peer_name}: {format_duration(peer_time)}"
    return Result(job, format_duration(our_time), peer_text, f"{peer_time / our_time:.1f}x")


def run_gymnasium_loop(id, policy):
    env, total = gymnasium.make(id), 0.0
    env.reset(seed=0)
    for _ in range(EPISODES):
        state, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            state, reward, terminated, truncated, _ = env.step(policy(state))
            total += reward
    return total / EPISODES


def measure_simulation(name, id):
    level = pg.load(name)
    optimal_actions, estimates = pg.solve(level).policy.tolist(), {}

    def run_ours():
        estimates["ours"] = pg.evaluate(
            level, lambda s: optimal_actions[s], episodes=EPISODES, seed=0
        ).total_reward

    def run_peer():
        estimates["peer"] = run_gymnasium_loop(id, lambda s: optimal_actions[s])

    times = measure_min_times(run_ours, run_peer, rounds=3)
    expected_values = pg.evaluate(level, optimal_actions).total_reward
    assert all(abs(estimate - expected_values) < 0.04 for estimate in estimates.values()), estimates
    job = f"`pg.evaluate` of a function, {EPISODES:,} episodes of {name}"
    return build_comparison_row(job, times[0], f"a loop over {id}", times[1])


def measure_isolated_policy():
    """The screen's loop without its drawing: each step is a round trip to the child process."""
    level, steps = pg.load("lake/gym-8x8"), 20_000
    started = time.perf_counter()
    policy = load_policy(lambda state: state % 4, level, isolated=True)
    yield Result(
        "`load_policy` of code for the screen", format_duration(time.perf_counter() - started)
    )

    def run_steps():
        step_count = 0
        while step_count < steps:
            episode = level.create_episode(0, step_count)
            policy.start_episode(episode.policy_seed)
            while not episode.is_over and step_count < steps:
                with contextlib.suppress(Pending):
                    episode.step_policy(policy)
                    step_count += 1

    [seconds] = measure_min_times(run_steps, rounds=3)
    policy.close()
    yield Result("a watched policy at full speed", f"{steps / seconds:,.0f} steps/s")


def measure_large_tables(directory):
    level = pg.load("lake", map=["S" + "F" * 511, *["F" * 512] * 510, "F" * 511 + "G"])
    q = np.random.default_rng(0).normal(size=(level.model.state_count, 4))
    np.save(directory / "q.npy", q)
    np.savetxt(directory / "q.csv", q, delimiter=",")
    (directory / "q.json").write_text(json.dumps(q.tolist()))
    for path in sorted(directory.glob("q.*")):
        assert np.array_equal(load_policy(path, level).table_values, q)
        [seconds] = measure_min_times(lambda: load_policy(path, level), rounds=2)  # noqa: B023
        yield Result(
            f"reading a Q-table of 262,144 states from {path.suffix}", format_duration(seconds)
        )


def measure_commands(directory):
    for number in range(20):
        (directory / f"student{number}.py").write_text(EXAMPLE.read_text())
    for job, policy in [("one file", EXAMPLE), ("twenty files", directory / "*.py")]:
        command = [sys.executable, "-m", "playground", "evaluate", "lake", "--policy", policy]
        [seconds] = measure_min_times(lambda: subprocess.check_output(command), rounds=2)  # noqa: B023
        yield Result(
            f"`playground evaluate lake`, {job} of code, whole process", format_duration(seconds)
        )


def run_benchmarks():
    yield measure_simulation("lake/gym-4x4", "FrozenLake-v1")
    yield measure_simulation("lake/gym-8x8", "FrozenLake8x8-v1")
    yield from measure_isolated_policy()
    with tempfile.TemporaryDirectory() as directory:
        yield from measure_large_tables(Path(directory))
        yield from measure_commands(Path(directory))
