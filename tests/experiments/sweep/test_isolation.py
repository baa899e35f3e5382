"""A run's result does not depend on the executor, or on the runs that share its process."""

import importlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import playground as pg
from playground.experiments.sweep import isolation

SIGNATURE = "def update(q, state, action, reward, next_state, alpha, gamma):\n"


def test_threads_give_the_results_of_train_for_a_learner_that_uses_the_global_rng():
    class RandomExplorer:
        def act(self, state):
            return np.random.randint(4)  # noqa: NPY002

        def learn(self, state, action, reward, next_state, terminated):
            pass

        def values(self, state):
            return [0, 1, 0, 0]

    def draw_from_global_rng(fraction):
        np.random.random()  # noqa: NPY002

    level = pg.load("lake", max_steps=10)
    with ThreadPoolExecutor(2) as executor:
        options = {"executor": executor, "progress": draw_from_global_rng}
        sweep = pg.sweep(level, RandomExplorer, steps=2000, seeds=2, **options)
    for seed, trial in sweep.rows[0].trials.items():
        run = pg.train(level, RandomExplorer, steps=2000, seed=seed)
        assert trial.while_learning == run.totals.total_reward / run.episodes
    assert not isolation._idle_children


def test_module_state_does_not_carry_over_between_runs(tmp_path, monkeypatch):
    (tmp_path / "counting_rule.py").write_text(
        f"calls = []\n{SIGNATURE}    calls.append(state)\n    assert len(calls) <= 20\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    update = importlib.import_module("counting_rule").update
    sweep = pg.sweep("lake", update, steps=20, seeds=3, workers=1)
    assert (sweep.rows[0].error, len(sweep.runs())) == (None, 3)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_crashing_learner_fails_only_its_row(cli, tmp_path, monkeypatch, workers):
    monkeypatch.chdir(tmp_path)
    Path("hard_exit.py").write_text(f"import os\n{SIGNATURE}    os._exit(0)\n")
    arguments = "--learner", "hard_exit.py,sarsa", "--steps", 50, "--seeds", 2, "--json"
    result = cli("sweep", "lake", *arguments, "--workers", workers)
    healthy, crashed = result.json["summary"]
    assert (result.status, healthy["learner"], healthy["runs"]) == (2, "sarsa", 2)
    assert "hard_exit.py failed: its process died (exit status 0)" in crashed["error"]


def test_learner_that_crashes_on_import_is_rejected_by_name(cli, tmp_path):
    (tmp_path / "hard_exit.py").write_text("import os\nos._exit(0)\n")
    result = cli("sweep", "lake", "--learner", tmp_path / "hard_exit.py")
    assert (result.status, "hard_exit.py failed: its process died" in result.err) == (2, True)


@pytest.mark.slow
def test_class_defined_in_a_script_resumes_in_a_new_process(tmp_path):
    (script := tmp_path / "script.py").write_text(
        """
import sys
import playground as pg

class Agent:
    def act(self, state): return 1
    def learn(self, state, action, reward, next_state, terminated): pass

def exit_halfway(fraction):
    if fraction == 0.5 and "stop" in sys.argv:
        sys.exit()

print(pg.sweep("lake", Agent, steps=20, seeds=2, progress=exit_halfway).resumed)
"""
    )
    environment = os.environ | {"PYTHONPATH": str(Path(pg.__file__).parent.parent)}
    outputs = [
        subprocess.check_output([sys.executable, script, argument], env=environment, text=True)
        for argument in ("stop", "finish")
    ]
    assert outputs == ["", "1\n"]
