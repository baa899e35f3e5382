"""Linear SARSA on Mountain Car, and the training screen of function approximators."""

import math
import time

import numpy as np

import playground as pg
from tests.benchmarks.harness import build_rate_row, build_time_limit_row
from tests.benchmarks.terminal import PLAYGROUND, Terminal

LEVEL = pg.load("textbook/mountain-car")
EPISODE_COUNT, TILING_COUNT, ALPHA = 500, 8, 0.5
EXPECTED_LENGTHS = {0.0: 117, 0.9: 106}  # in the last 100 episodes, by lambda
MAX_LENGTH_ERROR = 15  # of a single run


def run_numpy_loop(trace_decay):
    """Return each episode's length. The dynamics are inlined, which is faster than Gymnasium."""
    rng, tilings = np.random.default_rng(0), np.arange(TILING_COUNT)
    offsets = np.outer(tilings, [1, 3]) % TILING_COUNT / TILING_COUNT
    low, scale = np.array([-1.2, -0.07]), 8 / np.array([1.8, 0.14])
    weights, lengths = np.zeros((TILING_COUNT * 81, 3)), []

    def select_action(position, velocity):
        tiles = ((np.array([position, velocity]) - low) * scale + offsets).astype(int)
        features = tilings * 81 + tiles[:, 0] * 9 + tiles[:, 1]
        q = weights[features].sum(axis=0)
        action = np.argmax(q)
        return features, action, q[action]

    for _ in range(EPISODE_COUNT):
        position, velocity, traces = rng.uniform(-0.6, -0.4), 0.0, np.zeros_like(weights)
        features, action, _ = select_action(position, velocity)
        lengths.append(0)
        while position < 0.5:
            velocity += 0.001 * (int(action) - 1) - 0.0025 * math.cos(3 * position)
            velocity = min(max(velocity, -0.07), 0.07)
            position = max(position + velocity, -1.2)
            velocity = max(velocity, 0.0) if position == -1.2 else velocity
            next_features, next_action, next_value = select_action(position, velocity)
            error = -1 + (position < 0.5) * next_value - weights[features, action].sum()
            if trace_decay:
                traces[features, action] = 1
                weights += ALPHA / TILING_COUNT * error * traces
                traces *= trace_decay
            else:
                weights[features, action] += ALPHA / TILING_COUNT * error
            features, action = next_features, next_action
            lengths[-1] += 1
    return np.array(lengths)


def train_linear_sarsa(trace_decay):
    settings = {"alpha": ALPHA, "epsilon": 0, "episodes": EPISODE_COUNT, "seed": 0, "log": True}
    return pg.train(LEVEL, "linear-sarsa", trace_decay=trace_decay, **settings).log.length


def measure_rate(train, trace_decay):
    started = time.process_time()
    lengths = train(trace_decay)
    seconds = time.process_time() - started
    assert abs(lengths[-100:].mean() - EXPECTED_LENGTHS[trace_decay]) < MAX_LENGTH_ERROR
    return lengths.sum() / seconds


def measure_repaints(level, learner):
    command = [*PLAYGROUND, "train", level, "--learner", learner, "--steps", "1e9"]
    with Terminal(command) as terminal:
        terminal.wait_for_text("Episodes")
        terminal.measure_repaint_latency([(">", "maximum speed"), ("o", "visits")], pause=0.1)
        terminal.discard_output(8)
        presses = [("b", "policy"), ("o", "visits")] * 30
        median, percentile_95 = terminal.measure_repaint_latency(presses, pause=0.137)
    for name, seconds in (("median", median), ("95th percentile", percentile_95)):
        job = f"key to repaint, {learner} on {level} at maximum speed, {name}"
        yield build_time_limit_row(job, seconds, 0.016)


def run_benchmarks():
    pg.train(LEVEL, "linear-sarsa", seed=0)  # loads the compiled loop
    for trace_decay in EXPECTED_LENGTHS:
        ours, peer = (
            max(measure_rate(train, trace_decay) for _ in range(3))
            for train in (train_linear_sarsa, run_numpy_loop)
        )
        job = f"linear-sarsa on Mountain Car, 500 episodes, lambda {trace_decay:g}"
        yield build_rate_row(job, ours, "a NumPy loop", peer, 50)
    yield from measure_repaints(LEVEL.id, "linear-sarsa")
    yield from measure_repaints("textbook/blackjack", "ppo")
