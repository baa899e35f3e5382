"""Solving, beside Storm, QuantEcon and mdplib. Every peer's values are checked against ours.

Our time includes all set-up from the model's bare arrays. The peers' set-up is not timed.
"""

import statistics
import subprocess
import sys
import time
from dataclasses import replace
from functools import cache, partial

import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import playground as pg
from playground.games.grid.generators.registry import generate_document
from playground.games.registry import build_level
from playground.mdp.horizon.solver import compute_max_win_probability
from playground.mdp.reachability import find_reachable_states, find_shortest_win_length
from playground.mdp.remarks import list_remarks
from playground.mdp.solver.optimal import solve_model
from playground.mdp.solver_options import SolverOptions
from tests.benchmarks import solving_peers as peers
from tests.benchmarks.harness import (
    Result,
    build_slowdown_row,
    build_speedup_row,
    build_time_limit_row,
    format_duration,
    measure_min_times,
    measure_peak_megabytes,
)

SIDES = (64, 256, 512)
STORM = {"Storm": peers.prepare_storm}  # QuantEcon takes minutes over a long maze
BOTH = STORM | {"QuantEcon": peers.prepare_quantecon}
PEAK_MEMORY = """
import sys, playground as pg
pg.solve("lake", map=sys.stdin.read(), slip="2/3", step_reward=-0.01, gamma=0.999)
"""


@cache
def generate_lake_map(side):
    return generate_random_map(side, 0.9, seed=side + 100)


def build_lake(side, **keys):
    return pg.load("lake", map=generate_lake_map(side), **{"slip": "2/3", **keys}).model


def build_maze(side, seed=0, changes=(), **settings):
    return build_level(
        generate_document("maze", side, side, seed, **settings) | dict(changes), "maze"
    )


def solve_uncached(model, gamma):
    return solve_model(replace(model), gamma)


def compare_with_peers(peer_factories, name, model, gamma):
    """A row for the faster peer, and the ratio to it."""
    rounds = 7 if model.state_count < 10_000 else 1
    ours, expected_values = partial(solve_uncached, model, gamma), solve_model(model, gamma).values
    jobs = {peer: prepare_peer(model, gamma) for peer, prepare_peer in peer_factories.items()}
    peer_results = {}

    def run_peer(peer):
        peer_results[peer] = jobs[peer]()

    our_time, *peer_time = measure_min_times(
        ours, *(partial(run_peer, peer) for peer in jobs), rounds=rounds
    )
    for peer, get_values in peer_results.items():
        np.testing.assert_allclose(
            get_values(), expected_values, rtol=0, atol=2e-6, err_msg=f"{name}, {peer}"
        )
    seconds, peer = min(zip(peer_time, jobs, strict=True))
    return build_speedup_row(
        f"solve {name}, gamma {gamma}", our_time, peer, seconds, 2
    ), seconds / our_time


def measure_discounted():
    ratios = []
    for side in SIDES:
        for slip in ("2/3", "0.2")[: 1 if side == 512 else 2]:
            for step in (0, -0.01):
                model = build_lake(side, slip=slip, step_reward=step)
                for gamma in (0.99, 0.999):
                    row, ratio = compare_with_peers(
                        BOTH, f"lake {side}, slip {slip}, step {step}", model, gamma
                    )
                    ratios.append(ratio)
                    yield row
    mean = statistics.geometric_mean(ratios)
    yield Result("geometric mean of the lakes", "", "the faster", f"{mean:.1f}x", "3x", mean >= 3)
    open_ice = ["S" + "F" * 255, *["F" * 256] * 254, "F" * 255 + "G"]
    yield compare_with_peers(
        BOTH, "open ice 256", pg.load("lake", map=open_ice, slip=0.5).model, 0.999
    )[0]
    for name, level in {
        "maze 255": build_maze(255),
        "maze 255, slip 0.2": build_maze(255, changes={"slip": 0.2}),
        "maze 151, 3 keys, shocks": build_maze(151, keys=3, loops=100, shocks=50),
        "maze 101, 3 keys, slip 0.2": build_maze(101, keys=3, loops=30, changes={"slip": 0.2}),
    }.items():
        yield compare_with_peers(STORM, name, level.model, 0.999)[0]


def measure_undiscounted():
    for side, slip in ((64, "2/3"), (64, "0.2"), (256, "2/3"), (512, "2/3")):
        for step in (0, -0.01):
            model = build_lake(side, slip=slip, step_reward=step)
            expected_values = solve_model(model, 1).values
            (ours,) = measure_min_times(
                partial(solve_uncached, model, 1), rounds=5 if side == 64 else 1
            )
            seconds, agrees = peers.time_mdplib(model, expected_values, timeout=max(5, 8 * ours))
            peer = "mdplib" if agrees else "mdplib, stopped while still wrong"
            yield build_speedup_row(
                f"solve lake {side}, slip {slip}, step {step}, gamma 1", ours, peer, seconds, 3
            )


def measure_small_levels():
    def run_python(*arguments):
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    command = "-c", "from playground.cli.main import main; main()", "solve", "lake"
    ours, peer_time = measure_min_times(
        partial(run_python, *command), partial(run_python, "-c", "import gymnasium")
    )
    yield build_slowdown_row(
        "`playground solve lake`, whole process", ours, "import gymnasium", peer_time, 3
    )

    def analyse_model(model, gamma):
        model = replace(model)
        options = SolverOptions(not model.is_deterministic, interactive=True)  # as in the editor
        list_remarks(model, solve_model(model, gamma, options=options), 4096, options=options)

    for name, model in {
        "lake 32, slip 0.2": build_lake(32, slip=0.2),
        "lake 32, slip 2/3": build_lake(32),
        "maze 31": build_maze(31).model,
        "maze 21, 1 key, slip 0.2": build_maze(21, keys=1, changes={"slip": 0.2}).model,
    }.items():
        for gamma in (0.99, 1):
            (seconds,) = measure_min_times(partial(analyse_model, model, gamma))
            yield build_time_limit_row(f"solve and remark on {name}, gamma {gamma}", seconds, 0.05)

    levels = [build_maze(33, seed) for seed in range(500)]
    started = time.perf_counter()
    for level in levels:
        assert find_reachable_states(level.model).any()
        assert find_shortest_win_length(level.model) <= level.max_steps
        assert compute_max_win_probability(level.model, level.max_steps) == 1
    yield Result(
        "check that 500 mazes of 33 can be won", format_duration(time.perf_counter() - started)
    )


def measure_memory():
    for side, limit in ((512, 600), (1024, 2000)) if sys.platform == "linux" else ():
        rows = "\n".join(generate_lake_map(side))
        megabytes = measure_peak_megabytes(PEAK_MEMORY, stdin_text=rows)
        job = f"peak memory, solving lake {side}"
        yield Result(job, f"{megabytes:.0f} MB", target=f"<= {limit} MB", is_met=megabytes <= limit)


def run_benchmarks():
    for part in measure_small_levels, measure_discounted, measure_undiscounted, measure_memory:
        yield from part()
