"""Marking a class on a pack of ten lakes, as a whole command."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import Result, format_duration

LEVEL_COUNT = 10
JOBS = {"tables": (".npy", []), "code, --exact": (".py", ["--exact"]), "code": (".py", [])}


def write_pack(directory):
    """Each level is the 4x4 lake with another slip, so one table fits them all."""
    names = [f"lake-{index}.toml" for index in range(LEVEL_COUNT)]
    for index, name in enumerate(names):
        keys = f'game = "lake"\nslip = {index / 15}\nmap = ["SFFF", "FHFH", "FFFH", "HFFG"]\n'
        (directory / name).write_text(keys)
    (directory / "pack.toml").write_text(f"format = 1\nlevels = {json.dumps(names)}\n")


def write_submissions(directory, count):
    directory.mkdir()
    for index, actions in enumerate(np.random.default_rng(0).integers(1, 3, (count, 16))):
        np.save(directory / f"{index}.npy", actions)
        code = f"ACTIONS = {actions.tolist()}\ndef policy(state):\n    return ACTIONS[state]\n"
        (directory / f"{index}.py").write_text(code)


def run_benchmarks(counts=(100, 1000)):
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_pack(pack := Path(temporary_directory))
        for count in counts:
            write_submissions(submissions := pack / str(count), count)
            scores = {}
            for job, (suffix, options) in JOBS.items():
                command = [sys.executable, "-m", "playground", "evaluate", pack, "--json", *options]
                started = time.perf_counter()
                output = subprocess.check_output([*command, "--policy", f"{submissions}/*{suffix}"])
                duration = format_duration(time.perf_counter() - started)
                scores[job] = [entry["score"] for entry in json.loads(output)]
                tolerance = 0.25 if job == "code" else 1e-9
                assert np.allclose(scores[job], scores["tables"], atol=tolerance), "scores differ"
                yield Result(f"{count:,} submissions ({job}) on {LEVEL_COUNT} levels", duration)
