"""The editor, from a stroke to its repaint and to new values, and checking many files."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from unittest.mock import patch

from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import playground as pg
from playground.formats.level_writer import to_toml
from playground.games.grid.generators.registry import generate_document
from playground.text import format_number
from tests.benchmarks.harness import build_time_limit_row, measure_min_times
from tests.benchmarks.terminal import PLAYGROUND, Terminal

SHIFT_RIGHT, SHIFT_DOWN = "\x1b[1;2C", "\x1b[1;2B"


def build_lake(side, seed):
    rows = generate_random_map(side, 0.9, seed=seed)
    return {"game": "lake", "map": "\n".join(["SF" + rows[0][2:], *rows[1:]])}


def open_editor(directory, document):
    path = directory / f"{os.urandom(4).hex()}.toml"
    path.write_text(to_toml(document))
    return Terminal([*PLAYGROUND, "edit", str(path)])


def measure_stroke_to_values(directory, job, document, keys, cell, tile):
    """One cell is painted and unpainted, until the start's new value is on the screen."""
    rows = [list(row) for row in document["map"].split()]
    values = []
    for character in (tile, rows[cell[0]][cell[1]]):
        rows[cell[0]][cell[1]] = character
        level = pg.load("lake", **document | {"map": rows})
        values.append(f"{format_number(pg.solve(level).start_value, 3)} at")
    assert values[0] != values[1] and level.model.state_count <= 1024
    with open_editor(directory, document) as terminal:
        terminal.wait_for_text(values[1])
        os.write(terminal.master, keys.encode())
        terminal.discard_output(3)
        median, percentile_95 = terminal.measure_repaint_latency(
            [(" ", values[0]), ("u", values[1])] * 15, 0.3
        )
    yield build_time_limit_row(f"stroke to new values, {job}, median", median, 0.05)
    yield build_time_limit_row(f"stroke to new values, {job}, 95th percentile", percentile_95, 0.05)


def measure_stroke_to_repaint(directory, side):
    """A staircase of holes, some strokes in the middle of solving and some between solves."""
    with open_editor(directory, build_lake(side, 2)) as terminal:
        terminal.wait_for_text("Shortest")
        os.write(terminal.master, b"d")
        terminal.discard_output(3)
        presses = []
        for step in range(1, 26):
            presses += [
                (SHIFT_RIGHT, f"row {step - 1}, column {step + 1}"),
                (SHIFT_DOWN, f"row {step}, column"),
            ]
        median, percentile_95 = terminal.measure_repaint_latency(presses, pause=0.4)
    yield build_time_limit_row(f"stroke to repaint, {side}x{side}, median", median, 0.016)
    yield build_time_limit_row(
        f"stroke to repaint, {side}x{side}, 95th percentile", percentile_95, 0.016
    )


def measure_check(directory):
    paths = [directory / f"maze-{seed}.txt" for seed in range(500)]
    for seed, path in enumerate(paths):
        path.write_text(generate_document("maze", 33, 33, seed, loops=seed % 20)["map"])

    def run_check():
        process = subprocess.run([*PLAYGROUND, "check", "--json", *paths], capture_output=True)
        assert [report["best_win_chance"] for report in json.loads(process.stdout)] == [1] * 500

    yield build_time_limit_row(
        "`check` on 500 mazes of 33x33, as a process", *measure_min_times(run_check, rounds=2), 5
    )


def run_benchmarks():
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, PLAYGROUND_HOME=name):
        directory = Path(name)
        yield from measure_stroke_to_values(
            directory, "an 8x8 lake", build_lake(8, 1), "d", (0, 1), "H"
        )
        yield from measure_stroke_to_values(
            directory, "a 32x32 lake", build_lake(32, 1), "d", (0, 1), "H"
        )
        maze = generate_document("maze", 31, 31, 1, loops=10)
        start = divmod("".join(maze["map"].split()).index("S"), 31)
        cell = next(
            (start[0] + down, start[1] + right)
            for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0))
            if maze["map"].split()[start[0] + down][start[1] + right] != "#"
        )
        keys = "4" + "s" * cell[0] + "d" * cell[1]
        yield from measure_stroke_to_values(
            directory, "a 31x31 maze", maze | {"slip": 0}, keys, cell, "C"
        )
        for side in (32, 500):
            yield from measure_stroke_to_repaint(directory, side)
        yield from measure_check(directory)
