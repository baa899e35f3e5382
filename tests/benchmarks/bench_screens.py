"""Starting up, key to repaint, and compiling a level."""

import subprocess
import sys
import tempfile
from pathlib import Path

from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv, generate_random_map

import playground as pg
from tests.benchmarks.harness import (
    Result,
    build_slowdown_row,
    build_speedup_row,
    build_time_limit_row,
    format_duration,
    measure_min_times,
)
from tests.benchmarks.terminal import PLAYGROUND, Terminal

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("quit")
    def on_key(self, event):
        self.query_one(Static).update(f"key {event.key}", layout=False)
Empty().run()
"""


def measure_first_frame(command):
    with Terminal(command) as terminal:
        return terminal.wait_for_text("quit") - terminal.started


def write_lake(path, rows):
    path.write_text('game = "lake"\nmap = """\n' + "\n".join(rows) + '\n"""\n')
    return str(path)


def measure_repaints(job, level, keys, before=""):
    endless_options = ["--set", "tiles.hole.ends=false", "--max-steps", "999"]
    with Terminal([*PLAYGROUND, "play", level, *endless_options]) as terminal:
        terminal.wait_for_text("Optimal")
        terminal.discard_output(1)
        if before:
            terminal.measure_repaint_latency([(before, "optimal V*"), ("c", "Coach")], pause=0)
            terminal.discard_output(15 if level != "lake" else 1)
        presses = [(key, f"step {count}/") for count, key in enumerate(keys, 1)]
        median, percentile_95 = terminal.measure_repaint_latency(presses)
    yield build_time_limit_row(f"key to repaint, {job}, median", median, 0.016)
    yield build_time_limit_row(f"key to repaint, {job}, 95th percentile", percentile_95, 0.016)


def measure_empty_app():
    """What the machine and Textual take by themselves. A busy host shows here first."""
    with Terminal([sys.executable, "-c", EMPTY_APP]) as terminal:
        terminal.wait_for_text("quit")
        times = terminal.measure_repaint_latency([(key, f"key {key}") for key in "ab" * 30])
    for figure, seconds in zip(("median", "95th percentile"), times, strict=True):
        yield Result(
            f"key to repaint, one word in an empty app, {figure}", format_duration(seconds)
        )


def run_benchmarks():
    empty = [sys.executable, "-c", EMPTY_APP]
    for job, arguments in (("play lake", ["play", "lake"]), ("the home screen", [])):
        times = [
            (measure_first_frame([*PLAYGROUND, *arguments]), measure_first_frame(empty))
            for _ in range(21)
        ]
        # A machine's speed drifts, so each start is compared with the next.
        ours, peer = sorted(times, key=lambda pair: pair[0] / pair[1])[len(times) // 2]
        yield build_slowdown_row(f"first frame of {job}", ours, "an empty Textual app", peer, 1.3)

    ours, peer = measure_min_times(
        lambda: subprocess.run([*PLAYGROUND, "solve", "lake"], capture_output=True, check=True),
        lambda: subprocess.run([sys.executable, "-c", "import gymnasium"], check=True),
    )
    yield build_slowdown_row("`solve lake` as a process", ours, "importing Gymnasium", peer, 3)

    with tempfile.TemporaryDirectory() as directory:
        rows = generate_random_map(512, 0.9, seed=1)
        path = write_lake(Path(directory, "512.toml"), rows)
        [ours] = measure_min_times(lambda: pg.load(path).model)
        [peer] = measure_min_times(lambda: FrozenLakeEnv(desc=rows), rounds=1)
        yield build_speedup_row("level file to model, 512 a side", ours, "FrozenLakeEnv", peer, 20)

        large_level = write_lake(Path(directory, "500.toml"), generate_random_map(500, 0.9, seed=2))
        yield from measure_empty_app()
        yield from measure_repaints("4x4", "lake", "dawa" * 15)
        yield from measure_repaints("500x500", large_level, "ds" * 30)
        yield from measure_repaints(
            "500x500 with values and coach", large_level, "ds" * 30, before="v"
        )
