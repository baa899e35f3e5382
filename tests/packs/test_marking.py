import csv
import json

import numpy as np
import pytest

import playground as pg
from playground.agents.policies.options import PolicyOptions
from playground.experiments.evaluation.worker import EvaluationSettings
from playground.packs.marking import runner
from playground.packs.marking.marks import Mark, MarkedLevel, Marks
from playground.packs.pack import load_pack

# One decision with rewards 0, 1 and 5, so the random policy's value is 2.
CHOICE = """game = "graph"
ends = { end = "draw" }
transitions = [
  { from = "s", action = "a", to = "end", reward = 0 },
  { from = "s", action = "b", to = "end", reward = 1 },
  { from = "s", action = "c", to = "end", reward = 5 },
]
"""
LEVELS = {
    "choice.toml": CHOICE,
    "broken.toml": 'game = "lake"\n',
    "reversed.toml": CHOICE.replace("reward = 0", "reward = 6"),  # 6, 1, 5: random gets 4
    "flat.toml": CHOICE.replace("reward = 1", "reward = 0").replace("reward = 5", "reward = 0"),
}


@pytest.fixture
def pack(tmp_path):
    (directory := tmp_path / "homework").mkdir()
    (directory / "pack.toml").write_text(f"format = 1\nlevels = {json.dumps([*LEVELS])}\n")
    for name, text in LEVELS.items():
        (directory / name).write_text(text)
    return directory


@pytest.fixture
def submit(tmp_path, monkeypatch):
    (directory := tmp_path / "class").mkdir()
    monkeypatch.chdir(directory)

    def write_submission(name, code):
        (directory / name).write_text(code)

    return write_submission


def list_scores(marks, policy):
    return [entry["score"] for entry in marks.as_json() if entry["policy"] == policy]


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_each_failure_costs_only_its_own_marks(cli, pack, submit, tmp_path):
    submit("=good.py", "print('hello')\ndef policy(state): return 2\n")
    submit("crash.py", "import os\ndef policy(state): os._exit(3)\n")
    submit(
        "once.py",
        "import pathlib\nflag = pathlib.Path('.flag')\nif not flag.exists():\n"
        "    flag.touch()\n    raise KeyError('first level')\ndef policy(state): return 0\n",
    )
    out = tmp_path / "marks.csv"
    status, stdout, _ = cli(
        "evaluate", pack, "--policy", ".", "--json", "--out", out, "--episodes", 5
    )
    entries = json.loads(stdout)
    assert status == 2 and len(entries) == 12
    assert [entry["score"] for entry in entries[:4]] == [1, None, 0.5, None]
    assert ["error" in entry for entry in entries[:4]] == [False, True, False, False]
    good, crash, once = read_csv(out)
    assert (good["policy"], good["mean"]) == ("'=good.py", "0.75")
    assert crash["mean"] == "0.0" and "exit status 3" in crash["errors"]
    assert (
        once["mean"] == "0.5" and "choice: " in once["errors"] and "first level" in once["errors"]
    )


@pytest.mark.parametrize(
    "max_serial_count", [1000, pytest.param(0, marks=pytest.mark.slow, id="parallel")]
)
def test_tables_are_scored_exactly(pack, submit, monkeypatch, max_serial_count):
    monkeypatch.setattr(runner, "MAX_SERIAL_TABLE_COUNT", max_serial_count)
    np.save("b.npy", np.array([1, 0]))
    marks = pg.evaluate(pack, ["b.npy", "random", "optimal"])
    assert list_scores(marks, "b.npy") == pytest.approx([-1 / 3, None, -1.5, None])
    assert list_scores(marks, "random") == [0, None, 0, None]
    assert [marks.compute_mean_score(name) for name in marks.rows] == [0, 0, 1]


def test_hanging_submission_times_out_and_continues_with_the_next_level(pack, submit):
    submit("hang.py", "def policy(state):\n    while True: pass\n")
    settings = EvaluationSettings(0, 1, None, PolicyOptions(), timeout=0.01)
    marking = runner.Marking(load_pack(pack), ["hang.py", "optimal"], settings, {})
    marks = marking.evaluate_submissions(lambda _: None, print)
    assert sum("--timeout" in entry.get("error", "") for entry in marks.as_json()) == 3
    assert marks.compute_mean_score("optimal") == 1


def test_interrupted_run_keeps_the_finished_marks(pack, submit):
    def interrupt_after_first_result(fraction):
        if fraction:
            raise KeyboardInterrupt

    settings = EvaluationSettings(0, 1, None, PolicyOptions())
    marking = runner.Marking(load_pack(pack), ["optimal"], settings, {})
    marks = marking.evaluate_submissions(interrupt_after_first_result, print)
    assert marks.interrupted and list_scores(marks, "optimal") == [1, None, None, None]
    assert marks.compute_mean_score("optimal") is None
    assert "stopped" in marks.as_json()[2]["error"]


@pytest.mark.parametrize(
    ("level", "name", "message"),
    [("lake/", "a.txt", ".csv"), ("lake/", "old.csv", "exists"), ("lake", "a.csv", "for a pack")],
)
def test_output_is_checked_before_the_run(cli, tmp_path, level, name, message):
    (tmp_path / "old.csv").write_text("kept")
    status, _, stderr = cli("evaluate", level, "--policy", "random", "--out", tmp_path / name)
    assert status == 2 and message in stderr
    assert (tmp_path / "old.csv").read_text() == "kept"


def test_printed_marks_fit_the_width_and_name_each_failure_once():
    levels = [MarkedLevel(f"pack/level-{number}", True) for number in range(20)]
    levels.append(MarkedLevel("pack/broken", False, "broken.toml: no map."))
    errors = [f"ann.py failed in state {number}" for number in range(20)] + [levels[-1].error]
    row = [Mark({}, error=error) for error in errors]
    text = Marks(levels, {"ann.py": row}, 0).format_text(60)
    assert max(map(len, text.splitlines())) <= 60 and text.count("failed  ") > 15
    assert text.count("ann.py failed in") == text.count("no map") == 1
    assert "ann.py: " not in text and "On the level level-0, the first of 20 " in text
