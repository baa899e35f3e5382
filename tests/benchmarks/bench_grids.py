"""Grids with enemies and boxes: building, solving, giving up and stepping, beside their peers."""

import time
from functools import partial
from itertools import product

import gymnasium as gym
import minigrid
import numpy as np

import playground as pg
from playground.games.registry import build_level
from tests.benchmarks import solving_peers
from tests.benchmarks.bench_solving import compare_with_peers
from tests.benchmarks.bench_stepping import build_stepping_job
from tests.benchmarks.harness import (
    Result,
    build_speedup_row,
    build_time_limit_row,
    measure_min_times,
    measure_peak_megabytes,
)

gym.register_envs(minigrid)

TILES = {
    "b": {"enemy": "random"},
    "c": {"enemy": "chase", "randomness": 0.25},
    "$": {"box": True},
    "o": {"target": True},
}
MAZE = """
S...........
.##.###.###.
............
.##.#.#.###.
..1.....2...
.##.#.#.##..
............
.##.###.###.
............
..#.....#...
...........C
"""
MOVES = (0, -1), (1, 0), (0, 1), (-1, 0)
GIVE_UP = """
import sys, playground as pg
assert pg.load("maze", map=sys.stdin.read(), tiles={tiles!r}).world.model is None
"""


def build_maze(rows, **keys):
    document = {"game": "maze", "map": rows, "step_reward": -0.01, "tiles": TILES}
    return build_level(document | keys, "maze")


def place_enemies(first, second):
    return MAZE.replace("1", first).replace("2", second)


def build_room(side, objects):
    cells = np.full(side * side, ".")
    cells[0], cells[-1] = "S", "C"
    inner = np.arange(side * side).reshape(side, side)[1:-1, 1:-1].ravel()
    cells[np.random.default_rng(0).choice(inner, len(objects), replace=False)] = list(objects)
    return "\n".join(map("".join, cells.reshape(side, side)))


def search_in_python(text):
    """The peer: a breadth-first search over tuples. It knows only walls, cheese and enemies."""
    tiles = {(r, c): x for r, row in enumerate(text.split()) for c, x in enumerate(row) if x != "#"}
    enemy_cells = tuple(cell for cell, character in tiles.items() if character in "bc")
    randomness = [TILES[tiles[cell]].get("randomness", 1) for cell in enemy_cells]

    def list_enemy_moves(cell, agent, random_share):
        cells = [n for dr, dc in MOVES if (n := (cell[0] + dr, cell[1] + dc)) in tiles]
        distances = [abs(r - agent[0]) + abs(c - agent[1]) for r, c in cells]
        nearest = min(distances)
        chase_share = (1 - random_share) / distances.count(nearest)
        pairs = zip(cells, distances, strict=True)
        return [(n, random_share / len(cells) + chase_share * (d == nearest)) for n, d in pairs]

    def list_outcomes(agent, enemies, move):
        if agent in enemies or tiles[agent] == "C":
            return [(1.0, (agent, enemies), 0.0)]
        if (ahead := (agent[0] + move[0], agent[1] + move[1])) in tiles:
            agent = ahead
        reward = 1.0 if tiles[agent] == "C" else -0.01
        if agent in enemies or tiles[agent] == "C":
            return [(1.0, (agent, enemies), reward - (agent in enemies))]
        choices = [list_enemy_moves(cell, agent, randomness[i]) for i, cell in enumerate(enemies)]
        outcomes = []
        for picks in product(*choices):
            probability, cells = 1.0, tuple(cell for cell, _ in picks)
            for _, share in picks:
                probability *= share
            outcomes.append((probability, (agent, cells), reward - (agent in cells)))
        return outcomes

    states = [((0, 0), enemy_cells)]
    indices, probabilities, next_states, rewards, offsets = {states[0]: 0}, [], [], [], [0]
    for state in states:
        for move in MOVES:
            for probability, next_state, reward in list_outcomes(*state, move):
                if next_state not in indices:
                    indices[next_state] = len(states)
                    states.append(next_state)
                probabilities.append(probability)
                next_states.append(indices[next_state])
                rewards.append(reward)
            offsets.append(len(rewards))
    return tuple(map(np.array, (offsets, probabilities, next_states, rewards)))


def measure_building():
    text = place_enemies("b", "c")
    model, results = build_maze(text).model, []
    (our_time,) = measure_min_times(lambda: build_maze(text).model)
    (peer_time,) = measure_min_times(lambda: results.extend(search_in_python(text)), rounds=1)
    arrays = model.outcome_offsets, model.probability, model.next_state, model.reward
    for ours, expected in zip(arrays, results, strict=True):
        np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-12)
    job = f"build a maze with two enemies, {model.state_count:,} states"
    yield build_speedup_row(job, our_time, "plain Python search", peer_time, 50)


def measure_solving():
    ratios = []
    for enemies, gamma in (("bc", 0.99), ("bb", 0.99), ("cc", 0.99), ("bc", 0.9)):
        model = build_maze(place_enemies(*enemies)).model
        assert model.state_count >= 500_000
        name = f"a maze with enemies {enemies}, {model.state_count:,} states"
        row, ratio = compare_with_peers({"Storm": solving_peers.prepare_storm}, name, model, gamma)
        ratios.append(ratio)
        yield row._replace(target="3x", is_met=ratio >= 3)
    mean = float(np.exp(np.log(ratios).mean()))
    yield Result("those mazes, geometric mean", "", "Storm", f"{mean:.1f}x", "5x", mean >= 5)


def measure_giving_up():
    for name, text in (
        ("3 enemies", build_room(16, "bbc")),
        ("30 enemies", build_room(30, "b" * 30)),
        ("12 boxes", build_room(14, "$o" * 12)),
        ("1,000 boxes", build_room(100, "$" * 1000)),
        ("200 crumbs", build_room(20, "*" * 200)),
    ):
        started = time.perf_counter()
        megabytes = measure_peak_megabytes(GIVE_UP.format(tiles=TILES), stdin_text=text)
        job = f"give up on {name}, as a whole process"
        yield build_time_limit_row(job, time.perf_counter() - started, 20)
        yield Result("its peak memory", f"{megabytes:.0f} MB", "", "", "2 GB", megabytes <= 2000)


def measure_stepping(step_count=10_000):
    """Each room has the floor and the obstacle count of its peer."""
    for side, enemy_count, keys in (
        (5, 2, {}),
        (6, 3, {}),
        (6, 3, {"observation": "planes"}),
        (8, 4, {}),
        (16, 8, {}),
    ):
        floor = ["S", *"b" * enemy_count, *"." * ((side - 2) ** 2 - enemy_count - 2), "C"]
        floor[1:-1] = np.random.default_rng(0).permutation(floor[1:-1])
        level = build_maze(list(map("".join, np.reshape(floor, (side - 2, -1)))), **keys)
        peer_id = f"MiniGrid-Dynamic-Obstacles-{side}x{side}-v0"
        jobs = map(
            partial(build_stepping_job, steps=step_count), (pg.make(level), gym.make(peer_id))
        )
        ours, peer = (seconds / step_count for seconds in measure_min_times(*jobs, rounds=3))
        kind = "planes" if level.world.observes_planes else "state numbers"
        source = "simulated" if level.world.model is None else "from the model"
        job = f"a step with {enemy_count} enemies, {kind}, {source}"
        yield build_speedup_row(job, ours, peer_id, peer, 10)


def run_benchmarks():
    yield from measure_building()
    yield from measure_solving()
    yield from measure_giving_up()
    yield from measure_stepping()
