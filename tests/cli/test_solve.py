import subprocess
import sys

import pytest
from pytest import approx


def test_json_has_null_for_walls_and_strings_for_infinite_values(cli):
    solution = cli("solve", "maze", "--gamma", 1, "--json").json
    assert solution["actions"] == ["left", "down", "right", "up"]
    assert solution["states"] == len(solution["values"]) == len(solution["policy"])
    assert (solution["start_value"], solution["values"][0], solution["policy"][0]) == (
        "inf",
        None,
        None,
    )
    assert set(solution["values"]) == {None, "inf"}


def test_output_has_the_board_and_a_summary(cli):
    out = cli("solve", "lake").out
    assert all(part in out for part in ("↓", ".92", "Start value  0.596317", "First move   down"))
    assert cli("solve", "lake", "--ascii").out.isascii()


def test_unreachable_cells_are_blank_and_remarks_are_shown(cli):
    out = cli("solve", "maze/two-bites", "--set", "map=SP#.C", "--set", "step_reward=0").out
    assert "1.00" not in out
    assert "No path leads to a win." in out


def test_opponent_option_changes_the_model(cli):
    assert cli("solve", "tictactoe", "--opponent", "perfect", "--json").json["start_value"] == 0


@pytest.mark.parametrize(
    ("options", "field", "expected"),
    [([], "value", 0.542026), (["--gamma", 1, "--horizon", 100], "total_reward", 0.744190)],
)
def test_saved_policy_attains_the_solved_value(cli, tmp_path, options, field, expected):
    out = tmp_path / "best.npz"
    assert cli("solve", "lake/gym-4x4", *options, "--out", out).status == 0
    report = cli("evaluate", "lake/gym-4x4", "--policy", out, "--seed", 0, "--json").json
    assert report[field] == approx(expected, abs=1e-6 if report["exact"] else 2 * report["ci95"])
    assert "--force" in cli("solve", "lake", "--out", out).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lake", "--horizon", 0], "--horizon"),
        (["lake", "--horizon", 10**12], "past the limit"),
        (["tictactoe", "--opponent", "human"], "no exact model"),
    ],
)
def test_invalid_arguments_are_rejected(cli, arguments, message):
    result = cli("solve", *arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_small_levels_need_neither_numba_nor_scipy():
    code = """
import sys, playground as pg
rows = ["S" + "." * 39] + ["..H" + "." * 37, "." * 40] * 15 + ["." * 39 + "G"]
for level in pg.load("tictactoe"), pg.load("lake", map=rows), pg.load("maze", gamma=1):
    pg.evaluate(level, "random")
pg.solve("maze", map=["S" + "." * 99] + ["." * 100] * 99 + ["." * 99 + "C"])
print({"numba", "scipy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "arguments",
    [
        ["solve"],
        ["check"],
        ["evaluate", "--policy", "optimal"],
        ["evaluate", "--policy", "optimal", "--policy", "optimal"],
    ],
    ids=" ".join,
)
def test_result_names_the_opponent(cli, arguments):
    command = arguments[0], "tictactoe/fork", "--set", "opponent=0.001", *arguments[1:]
    assert "0.1% random" in cli(*command).out
    result = cli(*command, "--json").json
    assert (result[0] if isinstance(result, list) else result)["opponent"] == "0.1% random"


def test_remark_names_the_opponent(cli):
    out = cli("solve", "tictactoe", "--opponent", "perfect").out
    assert "No path leads to a win (opponent: perfect)." in out
