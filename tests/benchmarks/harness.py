"""What the benchmarks share. Each module here has `run_benchmarks()`, which yields `Result`s."""

import json
import shutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE, Popen, check_output
from typing import NamedTuple

from playground.bootstrap import CHECKOUT, install_requirements


class Result(NamedTuple):
    job: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    is_met: bool | None = None


def measure_min_times(*jobs, rounds=5):
    """Return each job's minimum time in seconds. The jobs alternate, so they share the load."""
    times = [[] for _ in jobs]
    for _ in range(rounds):
        for job, job_times in zip(jobs, times, strict=True):
            started = time.perf_counter()
            job()
            job_times.append(time.perf_counter() - started)
    return [min(job_times) for job_times in times]


def install_remote_peers():
    """Return the Python 3.14 of the peers that need it."""
    if (base_python := shutil.which("python3.14")) is None:
        sys.exit("OpenSpiel and gymnax need Python 3.14. Put python3.14 on PATH.")
    return install_requirements(CHECKOUT / ".venv-peers", base_python, [["--group", "bench-py314"]])


@contextmanager
def start_remote_peers():
    """Yield `run_peer(name, *arguments)`, which calls a method of remote_peers.py under 3.14."""
    command = [install_remote_peers(), "-I", Path(__file__).with_name("remote_peers.py")]
    with Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:

        def run_peer(*request):
            print(json.dumps(request), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield run_peer


def measure_peak_megabytes(script, *arguments, stdin_text=""):
    """Run `script` in a subprocess. Its `ru_maxrss` would include this process's peak."""
    script += "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    command = [sys.executable, "-c", script, *arguments]
    return int(check_output(command, input=stdin_text, text=True)) * 1024 / 1e6


def format_duration(seconds):
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.3g} us"


def build_speedup_row(job, ours, peer_name, peer, target):
    """A row for "at least `target` times as fast as the peer", from two times in seconds."""
    ratio, peer_text = peer / ours, f"{peer_name}: {format_duration(peer)}"
    return Result(
        job, format_duration(ours), peer_text, f"{ratio:.1f}x", f"{target}x", ratio >= target
    )


def build_slowdown_row(job, ours, peer_name, peer, target):
    """A row for "at most `target` times as long as the peer"."""
    ratio, peer_text = ours / peer, f"{peer_name}: {format_duration(peer)}"
    return Result(
        job, format_duration(ours), peer_text, f"{ratio:.2f}x", f"<= {target}x", ratio <= target
    )


def build_time_limit_row(job, ours, limit):
    return Result(
        job, format_duration(ours), target=f"<= {format_duration(limit)}", is_met=ours <= limit
    )


def build_rate_row(job, ours, peer_name, peer, target):
    """From two rates in steps a second."""
    peer_text = f"{peer_name}: {peer / 1e6:.3g}M steps/s"
    ratio = ours / peer
    return Result(
        job, f"{ours / 1e6:.3g}M steps/s", peer_text, f"{ratio:.1f}x", f"{target}x", ratio >= target
    )
