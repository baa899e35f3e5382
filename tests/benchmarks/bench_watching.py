"""The debugger: key to repaint, a step back in a long episode, a diagnosis, and memory."""

import os
import tempfile
from pathlib import Path

import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import playground as pg
from tests.benchmarks.bench_screens import write_lake
from tests.benchmarks.harness import (
    Result,
    build_time_limit_row,
    format_duration,
    measure_min_times,
    measure_peak_megabytes,
)
from tests.benchmarks.terminal import PLAYGROUND, Terminal

FRAME_DURATION = 0.016
PRESS_COUNT = 30
WATCH_SCRIPT = """
import sys, time
import playground as pg
from playground.agents.player_config import PlayerConfig
from playground.controllers.play.controller import PlayController
from tests.controllers.host import FakeHost
level = pg.load(sys.argv[1], max_steps=int(sys.argv[2]))
controller = PlayController(FakeHost(), level, PlayerConfig(["random"]), 0)
step_count = 0
while step_count < int(sys.argv[3]):
    step_count += not controller.match.is_over
    controller.match.start_step()
"""


def build_latency_rows(job, terminal, presses):
    terminal.discard_output(1)
    times = terminal.measure_repaint_latency(presses, pause=0.1)
    for figure, seconds in zip(("median", "95th percentile"), times, strict=True):
        yield build_time_limit_row(f"{job}, {figure}", seconds, FRAME_DURATION)


def press_key(terminal, key, expected_text):
    terminal.discard_output(0.5)
    os.write(terminal.master, key.encode())
    terminal.wait_for_text(expected_text)


def measure_step_back():
    options = ["--policy", "random", "--max-steps", "100000", "--break-on", "timeout"]
    with Terminal([*PLAYGROUND, "watch", "maze/t-maze", *options]) as terminal:
        terminal.wait_for_text("Breakpoint")
        presses = [(",", f"step {100_000 - count:,}/") for count in range(1, PRESS_COUNT + 1)]
        yield from build_latency_rows("a step back, at step 100,000", terminal, presses)


def measure_inspector(size, level):
    options = ["--policy", "random", "--seed", "0", "--set", "tiles.hole.ends=false"]
    with Terminal([*PLAYGROUND, "watch", level, *options, "--break-on", "state=0"]) as terminal:
        terminal.wait_for_text("Breakpoint")
        press_key(terminal, "v", "agent V")
        presses = [(".", f"step {count}/") for count in range(1, 4)]
        presses += [(",", f"step {count}/") for count in (2, 1, 0)]
        yield from build_latency_rows(f"a step with agent values, {size}", terminal, presses * 5)
        press_key(terminal, "I", "The agent plays")
        press_key(terminal, "D", "Its value")
        press_key(terminal, "=", "Go to")
        press_key(terminal, "0\r", "State 0")
        presses = [("d", "State 1"), ("a", "State 0")] * (PRESS_COUNT // 2)
        yield from build_latency_rows(f"a move in the inspector, {size}", terminal, presses)


def measure_episode_list():
    options = ["--policy", "random", "--seed", "0", "--break-on", "win"]
    with Terminal([*PLAYGROUND, "watch", "lake/gym-8x8", *options]) as terminal:
        terminal.wait_for_text("Breakpoint")
        press_key(terminal, "E", "by episode")
        presses = [("\t", f"by {key}") for key in ("return", "steps", "result", "episode")] * 8
        yield from build_latency_rows("sorting the past episodes", terminal, presses)


def measure_diagnosis(name, level):
    q = pg.solve(level).q[:, ::-1]
    assert pg.diagnose(level, q).causes[0].values == ("up", "right", "down", "left")
    [seconds] = measure_min_times(lambda: pg.diagnose(level, np.array(q)), rounds=2)
    return Result(f"diagnosing a permuted table, {name}", format_duration(seconds))


def measure_memory(job, level, max_steps):
    """Compare the peak after 1,000,000 steps with that after 200,000."""
    early, late = (
        measure_peak_megabytes(WATCH_SCRIPT, level, str(max_steps), str(step_count))
        for step_count in (200_000, 1_000_000)
    )
    figures = f"{late:.0f} MB", f"after 200,000 steps: {early:.0f} MB", f"{late / early:.2f}x"
    return Result(
        f"memory after a million steps, {job}", *figures, "<= 1.05x", late <= 1.05 * early
    )


def run_benchmarks():
    yield from measure_step_back()
    yield from measure_inspector("4x4", "lake/classic")
    yield from measure_episode_list()
    with tempfile.TemporaryDirectory() as directory:
        path = write_lake(Path(directory, "200.toml"), generate_random_map(200, 0.9, seed=2))
        yield from measure_inspector("200x200", path)
        yield measure_diagnosis("4x4", pg.load("lake/classic"))
        yield measure_diagnosis("200x200", pg.load(path))
    yield measure_memory("short episodes", "lake/classic", 100)
    yield measure_memory("episodes of 10,000 steps", "maze/t-maze", 10_000)
    yield measure_memory("one episode", "maze/t-maze", 1_000_000)
