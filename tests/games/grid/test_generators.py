import tomllib
from hashlib import sha256

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from pytest import approx
from scipy import ndimage

from playground.errors import InputError
from playground.formats.level_loader import load
from playground.games.grid.generators.evaluation import evaluate_optimal_policy
from playground.games.grid.generators.registry import (
    DIFFICULTIES,
    PRESETS,
    generate_by_difficulty,
    generate_document,
)
from playground.games.registry import build_level
from playground.mdp.reachability import find_shortest_win_length
from tests.levels.solved_level import SolvedLevel

seeds = st.integers(0, 2**70)


def solve_document(document):
    return SolvedLevel(build_level(document, "generated"))


def parse_grid(document):
    return np.array([list(row) for row in document["map"].splitlines()])


def assert_optimal_policy_wins(document):
    solved = solve_document(document)
    outcomes = solved.evaluation.outcomes
    assert solved.value > 0.01 and outcomes["win"] > 0.59 and outcomes["timeout"] < 0.01


@given(
    st.integers(2, 12),
    st.integers(2, 12),
    seeds,
    st.sampled_from([0, 0.1, 0.2, 0.5, 0.99]),
    st.sampled_from([0, 0.2, 0.5, "2/3"]),
)
def test_lake_has_the_requested_size_and_a_winning_policy(width, height, seed, holes, slip):
    document = generate_document("lake", width, height, seed, holes=holes, slip=slip)
    grid = parse_grid(document)
    assert grid.shape == (height, width)
    assert (grid[0, 0], grid[-1, -1]) == ("S", "G")
    assert (grid == "H").sum() <= round(holes * width * height)
    assert_optimal_policy_wins(document)


@pytest.mark.parametrize(
    ("width", "height", "holes", "slip"),
    [(33, 33, 0.2, 0.2), (35, 31, 0.99, "2/3"), (260, 4, 0.9, 0.2), (5, 210, 0.5, 0)],
)
def test_large_lake_has_a_lane_without_risk(width, height, holes, slip):
    document = generate_document("lake", width, height, 1, holes=holes, slip=slip)
    assert_optimal_policy_wins(document)
    # The optimal policy reaches the goal however large the penalty for a hole is.
    risk_averse = solve_document(document | {"tiles": {"H": {"reward": -1e9}}})
    assert risk_averse.win_probability == approx(1, abs=1e-3)


def test_large_lake_has_the_requested_hole_fraction():
    assert (parse_grid(generate_document("lake", 200, 200, 1, holes=0.3)) == "H").mean() == approx(
        0.3, 0.05
    )


@given(
    st.integers(3, 16),
    st.integers(3, 16),
    seeds,
    st.fixed_dictionaries({key: st.integers(0, 3) for key in ("loops", "shocks", "keys")}),
)
def test_maze_has_the_requested_loops_shocks_and_keys(width, height, seed, settings):
    try:
        document = generate_document("maze", width, height, seed, **settings)
    except InputError:
        assert min(width, height) < 9
        reject()
    grid = parse_grid(document)
    is_open = grid != "#"
    assert grid.shape == (height, width)
    assert ndimage.label(is_open)[1] == 1
    edge_count = (is_open[1:] & is_open[:-1]).sum() + (is_open[:, 1:] & is_open[:, :-1]).sum()
    assert edge_count - is_open.sum() + 1 == settings["loops"]  # the number of independent cycles
    assert (grid == "!").sum() == settings["shocks"]
    assert np.isin(grid, list("KLMN")).sum() == settings["keys"]

    solved = solve_document(document)
    tiles = solved.trace_tiles()
    assert solved.win_probability == 1 and "!" not in tiles and solved.value > 0.1
    for key in "KLM"[: settings["keys"]]:
        without_key = build_level(document | {"map": document["map"].replace(key, ".")}, "")
        assert find_shortest_win_length(without_key.model) is None


def test_shocks_lie_on_the_shortcuts():
    mazes = [
        solve_document(generate_document("maze", 15, 15, seed, loops=6, shocks=3))
        for seed in range(10)
    ]
    assert (
        sum(find_shortest_win_length(solved.model) < solved.evaluation.steps for solved in mazes)
        >= 5
    )


@pytest.mark.parametrize("game", ["lake", "maze"])
def test_solver_confirms_the_range_of_each_difficulty(game):
    for difficulty in DIFFICULTIES:
        preset = PRESETS[game, difficulty]
        for seed in range(3):
            solved = solve_document(generate_by_difficulty(game, difficulty, seed))
            statistic = solved.win_probability if game == "lake" else solved.evaluation.steps
            assert preset.minimum - 0.005 <= statistic <= preset.maximum + 0.005
    easy, medium, hard = (PRESETS[game, difficulty] for difficulty in DIFFICULTIES)
    ascending = (hard, medium, easy) if game == "lake" else (easy, medium, hard)
    assert (
        ascending[0].maximum < ascending[1].minimum and ascending[1].maximum < ascending[2].minimum
    )


def test_fixed_point_evaluation_gives_the_known_values():
    assert evaluate_optimal_policy(load("lake/classic").document).value == approx(
        0.596317, abs=1e-3
    )
    assert evaluate_optimal_policy(load("lake/gym-4x4").document).win_probability == approx(
        0.74, abs=0.005
    )


# Changing one of these changes the levels of the seeds that users have recorded.
EXPECTED_HASHES = {
    "lake --size 8x8": "949d497f2cbcd004",
    "lake --size 12x9 --holes 0.4 --slip 2/3": "97f51ac4da851851",
    "lake --size 100x60": "f0ad4858efeb18ab",
    "lake --difficulty hard": "6226f4ae1fab6917",
    "maze --size 21x21": "9e1b3100e780a39b",
    "maze --size 30x16 --loops 5 --shocks 6 --keys 4": "69a5242436c4da6f",
    "maze --difficulty hard": "56258480ab92ae08",
}


@pytest.mark.parametrize("arguments", EXPECTED_HASHES)
def test_seed_gives_a_byte_identical_file(arguments, cli, tmp_path):
    out = tmp_path / "level.toml"
    assert cli("generate", *arguments.split(), "--seed", 7, "--out", out).status == 0
    assert sha256(out.read_bytes()).hexdigest()[:16] == EXPECTED_HASHES[arguments]


def test_generate_prints_the_level_and_its_seed_without_out(cli):
    first = cli("generate", "MAZE", "--size", "12 X 7", "--json").json
    second = cli("generate", "maze", "--size", "12x7", "--seed", first["seed"])
    assert tomllib.loads(second.out) == first["level"]
    assert first["level"]["name"] == f"Maze 12x7, seed {first['seed']}"


def test_generate_overwrites_a_file_only_with_force(cli, tmp_path):
    out = tmp_path / "existing.toml"
    out.write_text("existing")
    assert cli("generate", "lake", "--out", out).status == 2
    assert out.read_text() == "existing"
    assert cli("generate", "lake", "--out", out, "--force").status == 0
    assert load(out).game == "lake"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("lake --size 1x9", "2x2 or more"),
        ("maze --size 2x9", "3x3 or more"),
        ("lake --size big", "such as 12x8"),
        ("lake --size -4x4", "such as 12x8"),
        ("maze --size 99999x5", "limit of 2,048"),
        ("lake --size 2048x2048", "outcomes is past the limit"),
        ("lake --holes 1", "all holes"),
        ("lake --holes 20", "from 0 to 1"),
        ("lake --holes nan", "from 0 to 1"),
        ("lake --slip 0.9", "at most 2/3"),
        ("lake --keys 1", "no keys"),
        ("maze --holes 0.1", "no holes"),
        ("maze --shocks -1", "whole number from 0 up"),
        ("maze --keys 5", "at most 4 keys"),
        ("maze --size 5x5 --keys 2", "at most 1 key,"),
        ("maze --loops 10", "at most 9 loops"),
        ("maze --shocks 1000000000", "at most 18 shocks"),
        ("maze --loops 9 --keys 2", "has room for"),
        ("maze --size 1000x1000 --keys 3", "Each key doubles"),
        ("maze --difficulty hard --size 9x9", "Leave one of them out"),
    ],
)
def test_impossible_settings_are_rejected(arguments, expected, cli):
    result = cli("generate", *arguments.split())
    assert (result.status, result.out) == (2, "")
    assert expected in result.err and result.err.count("\n") == 1


def test_invalid_python_arguments_raise_input_error():
    with pytest.raises(InputError, match="Did you mean medium"):
        generate_by_difficulty("maze", "medum", 1)
    with pytest.raises(InputError, match="Choose from lake, maze"):
        generate_document("tictactoe", 3, 3, 1)
    with pytest.raises(InputError, match="seed is -1"):
        generate_document("lake", 3, 3, -1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "settings"), [("lake", {}), ("maze", {"loops": 500, "shocks": 500, "keys": 2})]
)
def test_optimal_policy_wins_at_1000_by_1000(game, settings):
    assert_optimal_policy_wins(generate_document(game, 1000, 1000, 1, **settings))
