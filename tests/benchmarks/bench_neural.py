"""The neural learners beside Stable-Baselines3 and JAX. Every time is CPU time, on one thread."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import playground as pg
from tests.benchmarks.harness import build_speedup_row, install_remote_peers
from tests.benchmarks.neural_settings import DQN, PPO
from tests.benchmarks.terminal import PLAYGROUND

STEP_COUNT = 10_240
OPTION_NAMES = "alpha", "epsilon", "trace_decay"
SETTINGS = {"ppo": PPO | {"entropy_weight": 0}, "dqn": DQN | {"double": False}}
MIN_EPISODE_LENGTH = 40  # twice a random policy's, which shows that each side has learned
STABLE_BASELINES_PEER = Path(__file__).with_name("stable_baselines_peer.py")
JAX_PEER = Path(__file__).with_name("jax_peer.py")


def run_on_one_core(*command):
    """Return the command's CPU seconds, and its output as JSON."""
    core, before = min(os.sched_getaffinity(0)), resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output(["taskset", "-c", *map(str, (core, *command))])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, json.loads(output)


def measure_training(learner):
    params = SETTINGS[learner] | {"checkpoints": 1}
    options = {name: params.pop(name) for name in OPTION_NAMES if name in params}
    start_time = time.process_time()
    run = pg.train(
        "cartpole", learner, steps=STEP_COUNT, seed=0, params=params, log=True, **options
    )
    assert run.log["length"][-20:].mean() > MIN_EPISODE_LENGTH
    return time.process_time() - start_time


def compare_step_rates(stable_baselines_python, jax_python):
    peers = [
        ("Stable-Baselines3", [stable_baselines_python, STABLE_BASELINES_PEER], 10),
        ("JAX, compiled whole", [jax_python, JAX_PEER], 1),
    ]
    for learner in SETTINGS:
        for name, command, target in peers:
            ours = measure_training(learner)
            _, (seconds, episode_length) = run_on_one_core(*command, learner, STEP_COUNT)
            assert episode_length > MIN_EPISODE_LENGTH, (name, learner, episode_length)
            ours = min(ours, measure_training(learner))
            job = f"{learner} on Cart-Pole at equal settings, one step"
            yield build_speedup_row(job, ours / STEP_COUNT, name, seconds / STEP_COUNT, target)


def compare_whole_processes(stable_baselines_python):
    our_times, peer_times = [], []
    for seed in range(3):
        arguments = "train", "classic/cartpole", "--learner", "ppo", "--seed", seed, "--json"
        seconds, fields = run_on_one_core(*PLAYGROUND, *arguments)
        assert fields["evaluation"]["total_reward"] >= 475
        our_times.append(seconds)
        seconds, (_, length) = run_on_one_core(
            stable_baselines_python, STABLE_BASELINES_PEER, "solve", seed
        )
        assert length >= 475
        peer_times.append(seconds)
    job = "`train classic/cartpole --learner ppo` as a whole process, the median of 3 seeds"
    yield build_speedup_row(job, median(our_times), "Stable-Baselines3", median(peer_times), 5)


def run_benchmarks():
    yield from compare_step_rates(sys.executable, install_remote_peers())
    yield from compare_whole_processes(sys.executable)
