"""Finished runs and results survive interruptions and write failures, and are never stale."""

import errno
import importlib
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest

import playground as pg
from playground.experiments.sweep import journal, sources
from tests.experiments.sweep.helpers import GRID, RULE, interrupt_at, serialise_results
from tests.paths import SAMPLES

OPTIONS = {"steps": 20, "seeds": 4}
ARGUMENTS = "sweep", "lake", "--steps", 20, "--seeds", 4
SCALED_RULE = RULE.replace("alpha * (", "scale() * alpha * (")


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    return tmp_path / "cache"


@contextmanager
def patch_progress(callback):
    @contextmanager
    def show_progress_bar(title):
        yield callback

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("playground.cli.commands.sweep.show_progress_bar", show_progress_bar)
        yield


def test_unwritable_data_directory_falls_back_to_the_cache(cli, home, cache_directory):
    home.touch()
    with patch_progress(interrupt_at(0.5)):
        result = cli(*ARGUMENTS)
    warning, stop_message = result.err.splitlines()
    assert (result.status, str(cache_directory) in warning) == (130, True)
    assert stop_message == "Stopped at 50%. The same sweep resumes from 2 saved runs."
    assert cli(*ARGUMENTS, "--json").json["resumed"] == 2
    assert not list((cache_directory / "sweeps").iterdir())


def test_resuming_is_not_offered_if_no_directory_is_writable(cli, home, cache_directory):
    home.touch()
    cache_directory.touch()
    with patch_progress(interrupt_at(0.5)):
        warning, stop_message = cli(*ARGUMENTS).err.splitlines()
    assert "Finished runs are not saved" in warning
    assert stop_message == "Stopped at 50%. No run was saved."
    with pytest.warns(UserWarning, match="Finished runs are not saved"):
        assert len(pg.sweep("lake", **OPTIONS).runs()) == 4


def test_results_survive_an_output_failure(cli, tmp_path):
    existing_path, writable_path = tmp_path / "blocked.csv", tmp_path / "writable.csv"
    with patch_progress(lambda fraction: existing_path.write_text("created during the sweep")):
        result = cli(*ARGUMENTS, "--out", existing_path, "--out", writable_path, "--json")
    assert (result.status, len(result.json["runs"])) == (2, 4)
    assert "blocked.csv: the file exists" in result.err
    assert existing_path.read_text() == "created during the sweep"
    assert len(writable_path.read_text().splitlines()) == 5
    assert cli(*ARGUMENTS, "--json").json["resumed"] == 4


def test_runs_survive_a_failure_to_print(cli, monkeypatch):
    def raise_disk_full(value):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("playground.cli.commands.sweep.print_json", raise_disk_full)
        patch.setattr("sys.stdout.close", lambda: None)
        assert cli(*ARGUMENTS, "--json").status == 2
    assert pg.sweep("lake", **OPTIONS).resumed == 4


@pytest.mark.parametrize(
    ("installed_later", "expected_count"),
    [(["library-1.0", "unrelated-1.0"], 2), (["library-1.1"], 0)],
)
def test_upgrading_a_library_invalidates_saved_runs(
    tmp_path, monkeypatch, installed_later, expected_count
):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "library-1.0.dist-info").mkdir()
    with pytest.raises(KeyboardInterrupt):
        pg.sweep("lake", **OPTIONS, progress=interrupt_at(0.5))
    (tmp_path / "library-1.0.dist-info").rmdir()
    for name in installed_later:
        (tmp_path / f"{name}.dist-info").mkdir()
    assert pg.sweep("lake", **OPTIONS).resumed == expected_count


def test_editing_this_package_invalidates_saved_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "PACKAGE_DIRECTORY", tmp_path)
    (tmp_path / "solver.py").write_text("TOLERANCE = 1")
    with pytest.raises(KeyboardInterrupt):
        pg.sweep("lake", **OPTIONS, progress=interrupt_at(0.5))
    (tmp_path / "solver.py").write_text("TOLERANCE = 2")
    assert pg.sweep("lake", **OPTIONS).resumed == 0
    (tmp_path / "solver.py").write_text("TOLERANCE = 1")
    assert pg.sweep("lake", **OPTIONS).resumed == 2


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="no process groups")
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
def test_signal_to_the_process_group_keeps_runs_and_prints_one_line(home, signal_name):
    command = [sys.executable, "-m", "playground", "sweep", "lake", "--workers", "2"]
    command += ["--steps", "20,2000M", "--seeds", "2"]
    signal_number = getattr(signal, signal_name)
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        while len(list(home.glob("sweeps/*.json"))) < 2 and process.poll() is None:
            time.sleep(0.05)
        os.killpg(process.pid, signal_number)
        [message] = process.stderr.read().splitlines()
    assert (process.returncode, message[:10]) == (128 + signal_number, b"Stopped at")
    assert pg.sweep("lake", steps=20, seeds=2).resumed == 2


@pytest.mark.slow
def test_data_read_on_import_invalidates_saved_runs(tmp_path, monkeypatch):
    (tmp_path / "data_rule.py").write_text(
        "from pathlib import Path\n"
        "SCALE = float(Path(__file__).with_name('scale.txt').read_text())\n"
        "def update(q, state, action, reward, next_state, alpha, gamma):\n"
        "    q[state, action] += SCALE * reward\n"
    )
    (tmp_path / "scale.txt").write_text("1")
    monkeypatch.syspath_prepend(tmp_path)
    update = importlib.import_module("data_rule").update
    with pytest.raises(KeyboardInterrupt):
        pg.sweep("lake", update, **OPTIONS, progress=interrupt_at(0.5))
    (tmp_path / "scale.txt").write_text("0.5")
    assert pg.sweep("lake", update, **OPTIONS).resumed == 0


def test_interrupted_sweep_resumes_from_saved_runs(home):
    uninterrupted = pg.sweep("lake", **GRID)
    with pytest.raises(KeyboardInterrupt):
        pg.sweep("lake", **GRID, progress=interrupt_at(0.6))
    saved_paths = sorted((home / "sweeps").iterdir())
    assert len(saved_paths) == 5
    saved_paths[0].write_text(saved_paths[0].read_text()[:40])
    assert pg.sweep("lake", **GRID, slip=0.3).resumed == 0
    assert pg.sweep("lake", **GRID | {"steps": 401}).resumed == 0
    repeated = pg.sweep("lake", **GRID)
    assert repeated.resumed == 4
    assert serialise_results(repeated) == serialise_results(uninterrupted)
    assert not list((home / "sweeps").iterdir())


def test_editing_the_learner_invalidates_saved_runs(tmp_path):
    path, options = tmp_path / "rule.py", {"steps": 100, "seeds": 2}
    path.write_text(RULE)
    with pytest.raises(KeyboardInterrupt):
        pg.sweep("lake", path, **options, progress=interrupt_at(0.5))
    path.write_text(RULE.replace("max", "min"))
    assert pg.sweep("lake", path, **options).resumed == 0
    path.write_text(RULE)
    assert pg.sweep("lake", path, **options).resumed == 1


@pytest.mark.parametrize(
    ("scale", "file"),
    [
        ("import lazy; return lazy.K", "lazy.py"),
        pytest.param(
            "return 1 / len(Path(__file__).with_name('k.txt').read_text())",
            "k.txt",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_editing_a_file_used_during_training_invalidates_saved_runs(tmp_path, scale, file):
    rule, options = tmp_path / "rule.py", {"steps": 20, "seeds": 2}
    rule.write_text(f"from pathlib import Path\ndef scale(): {scale}\n{SCALED_RULE}")
    for text, resumed in (("K = 1", 1), ("K = 0.5", 0)):
        (tmp_path / file).write_text("K = 1")
        with pytest.raises(KeyboardInterrupt):
            pg.sweep("lake", rule, **options, progress=interrupt_at(0.5))
        (tmp_path / file).write_text(text)
        assert pg.sweep("lake", rule, **options).resumed == resumed


def test_editing_a_module_that_the_rule_imports_invalidates_saved_runs(tmp_path, monkeypatch):
    (tmp_path / "swept_helper.py").write_text("def scale(): return 1")
    (tmp_path / "swept_rule.py").write_text(f"from swept_helper import scale\n{SCALED_RULE}")
    monkeypatch.syspath_prepend(tmp_path)
    update = importlib.import_module("swept_rule").update
    with pytest.raises(KeyboardInterrupt):
        pg.sweep("lake", update, steps=20, seeds=2, progress=interrupt_at(0.5))
    (tmp_path / "swept_helper.py").write_text("def scale(): return 0.5")
    assert pg.sweep("lake", update, steps=20, seeds=2).resumed == 0


def test_editing_the_learner_during_a_sweep_fails_its_row(tmp_path):
    (path := tmp_path / "rule.py").write_text(RULE)

    def edit_rule(fraction):
        if fraction == 0.25:
            path.write_text(RULE.replace("max", "min"))

    sweep = pg.sweep("lake", [path, "sarsa"], steps=20, seeds=2, progress=edit_rule)
    [failed] = [row for row in sweep.rows if row.error]
    assert "rule.py was changed while the sweep ran" in failed.error


def test_saved_run_of_format_1_is_loaded(home):
    (home / "sweeps").mkdir(parents=True)
    sample = SAMPLES / "sweep-run-1.json"
    (home / "sweeps" / "run.json").write_bytes(sample.read_bytes())
    trial = journal.Journal(pytest.fail).load_trial("run")
    assert (trial.steps, trial.value, trial.curve[1]) == (3, -np.inf, -2)
