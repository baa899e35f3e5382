"""`playground sweep`: its arguments, its output and its exit status."""

import csv
from pathlib import Path

import pytest

from tests.experiments.sweep.helpers import RULE


def test_command_prints_table_and_curves(cli):
    result = cli("sweep", "lake", "--learner", "sarsa, q-learning", "--steps", 400, "--ascii")
    title, header, first, second, *rest = result.out.splitlines()
    assert (result.status, title, header.split()[:3]) == (
        0,
        "Frozen Lake",
        ["#", "learner", "value"],
    )
    assert {first.split()[1], second.split()[1]} == {"sarsa", "q-learning"}
    assert any(line.endswith("400 steps") for line in rest)
    assert result.out.isascii()
    assert "?" not in result.out


def test_world_without_model_is_ranked_by_estimates(cli):
    result = cli("sweep", "classic/cartpole", "--steps", 300, "--seeds", 2, "--max-steps", 12)
    assert "total reward" in result.out
    assert "an estimate" in result.out
    assert "optimal" not in result.out


@pytest.mark.parametrize(
    ("arguments", "key", "values"),
    [
        (["--slip", "0,2/3"], "slip", ["0", "2/3"]),
        (["--alpha", "0.1", "--alpha", "0.5:0.1,"], "alpha", ["0.1", "0.5:0.1"]),
        (["--set", "tiles.hole.reward=-1,0"], "tiles.hole.reward", ["-1", "0"]),
        (["--max-steps", "100,200"], "max_steps", ["100", "200"]),
        (["--max-steps", "1,000"], "max_steps", [None]),
        (["--set", "wind=0,1,1,0"], "wind", [None]),
        (["--set", "wind=[0,1,1,0],[0,0,0,0]"], "wind", ["[0,0,0,0]", "[0,1,1,0]"]),
    ],
)
def test_commas_separate_values_unless_part_of_one_value(cli, arguments, key, values):
    output = cli("sweep", "lake", "--steps", 20, "--seeds", 1, "--json", *arguments).json
    assert sorted(row.get(key) for row in output["summary"]) == values


@pytest.mark.parametrize(
    "arguments",
    [
        ["lake", "--slip", "0", "--slip", "0.2"],
        ["lake", "--slip", "0", "--set", "slip=0.2"],
        ["lake", "--set", "tiles.H.reward=0", "--set", "tiles.H.reward=-2"],
        ["tictactoe", "--opponent", "random", "--opponent", "perfect"],
    ],
)
def test_repeated_level_key_is_rejected(cli, arguments):
    result = cli("sweep", *arguments)
    assert (result.status, "with commas between the values" in result.err) == (2, True)


def test_graph_start_accepts_several_values(cli):
    result = cli("sweep", "classic/robot", "--set", "start=high,low", "--steps", "20", "--json")
    assert len(result.json["summary"]) == 2


def test_output_files_escape_formulas_and_are_not_overwritten(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("=1+1.py").write_text(RULE + "print('loaded')")
    arguments = "sweep", "lake", "--learner", "=1+1.py,sarsa", "--initial-q", "-1,0", "--steps", 100
    arguments += "--set", "name=$\\oops$", "--seed", 7, "--seeds", 2, "--out", "all", "--json"
    output = cli(*arguments).json
    with Path("all/runs.csv").open() as file:
        runs = list(csv.DictReader(file))
    assert {(run["learner"], run["initial_q"], run["seed"]) for run in runs} == {
        (learner, q, seed)
        for learner in ("'=1+1.py", "sarsa")
        for q in ("-1", "0")
        for seed in "78"
    }
    assert [float(run["value"]) for run in runs] == [run["value"] for run in output["runs"]]
    assert len(Path("all/summary.csv").read_text().splitlines()) == 5
    assert len(Path("all/curves.csv").read_text().splitlines()) == 201
    assert Path("all/curves.png").read_bytes().startswith(b"\x89PNG")
    repeated = cli(*arguments)
    assert (repeated.status, "--force" in repeated.err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--learner", "sarsa,q-lerning"], "q-learning"),
        (["--alpha", "0.1,2"], "alpha is '2'"),
        (["--alpha", ","], "alpha has no values"),
        (["--slip", "0,nan"], "slip is 'nan'"),
        (["--set", "alfa=0.1"], "Did you mean alpha?"),
        (["--seeds", "-1"], "seeds is '-1'"),
        (["--seeds", "1,1"], "different seeds"),
        (["--seed", "-1"], "seed is '-1'"),
        (["--seeds", "100000", "--alpha", "0.1,0.2"], "200,000 runs is past the limit"),
        (["--steps", "5", "--episodes", "5"], "Leave one out"),
        (["--out", "results.xlsx"], "give a directory, or a .csv"),
        (["--out", "no/such/runs.csv"], "there is no "),
    ],
)
def test_invalid_input_is_rejected_before_any_run(cli, home, arguments, message):
    result = cli("sweep", "lake", *arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert not home.exists()


def test_swept_opponent_matches_train(cli, tmp_path):
    first_free = tmp_path / "first.py"
    first_free.write_text("def policy(state, info):\n    return info['action_mask'].argmax()\n")
    common = "tictactoe", "--set", "board=X../.O./...", "--steps", 300, "--exact", "--json"
    swept = cli("sweep", *common, "--seeds", 1, "--opponent", f"random,{first_free}").json
    trained = cli("train", *common, "--seed", 0, "--opponent", first_free).json
    [custom_run] = [run for run in swept["runs"] if run["opponent"] != "random"]
    assert (len(swept["runs"]), custom_run["value"]) == (2, trained["evaluation"]["value"])


def test_failing_learner_gives_partial_failure_status(cli, tmp_path):
    (tmp_path / "bad.py").write_text(RULE + "    1 / 0\n")
    learners = f"sarsa,{tmp_path / 'bad.py'}"
    result = cli("sweep", "lake", "--learner", learners, "--steps", 10, "--seeds", 1)
    assert (result.status, "sarsa" in result.out, "ZeroDivisionError" in result.out) == (
        2,
        True,
        True,
    )
