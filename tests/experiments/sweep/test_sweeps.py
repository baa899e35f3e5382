"""`pg.sweep`: its grid, its results and its executors."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import playground as pg
from tests.experiments.sweep.helpers import GRID, RULE, interrupt_at, serialise_results


def test_each_run_matches_train():
    sweep = pg.sweep("lake", **GRID | {"seeds": [3, 8]}, slip=[0, 0.2])
    runs = sweep.runs()
    assert len({(r["learner"], r["alpha"], r["slip"], r["seed"]) for r in runs}) == len(runs) == 16
    for run in runs[::3]:
        level = pg.load("lake", slip=run["slip"])
        training_run = pg.train(
            level, run["learner"], alpha=run["alpha"], steps=400, seed=run["seed"]
        )
        report = pg.evaluate(level, training_run.policy)
        assert run["settings"].startswith(f"alpha={run['alpha']} epsilon=")
        assert (run["steps_taken"], run["episodes_ended"]) == (400, training_run.episodes)
        expected = report.value, report.total_reward, report.outcomes["win"]
        assert (run["value"], run["total_reward"], run["wins"]) == pytest.approx(expected)


def test_level_variants_are_ranked_separately_with_their_optimal_values():
    summary = pg.sweep("lake", **GRID, slip=[0, 0.2]).summary()
    assert [(row["slip"], row["rank"]) for row in summary] == [
        (slip, rank) for slip in ("0", "0.2") for rank in (1, 2, 3, 4)
    ]
    for rows, optimum in ((summary[:4], 0.99**5), (summary[4:], 0.596317)):
        assert [row["optimal_value"] for row in rows] == pytest.approx([optimum] * 4, abs=2e-6)
        assert (np.diff([row["value"] for row in rows]) < 1e-4).all()


def test_cliff_sarsa_has_higher_online_reward_and_q_learning_a_better_policy():
    options = {"alpha": 0.5, "epsilon": 0.1, "initial_q": 0, "episodes": 250, "seeds": 10}
    first, second = pg.sweep("textbook/cliff", ["sarsa", "q-learning"], workers=1, **options).rows
    assert (first.settings, first.value) == ({"learner": "q-learning"}, (-13, 0))
    assert second.curve.mean[25:].mean() > first.curve.mean[25:].mean() + 10
    assert first.curve.x[-1] == 250


def test_curve_is_mean_total_reward_of_completed_episodes():
    corridor = {"map": "S.C", "max_steps": 1, "step_reward": -2}
    sweep = pg.sweep("maze/two-bites", steps=500, seeds=2, **corridor)
    assert sweep.curves()[0] == {
        "learner": "q-learning",
        "after_steps": 10,
        "total_reward": -2,
        "ci95": 0,
    }
    sparse_row = pg.sweep("maze/two-bites", steps=500, seeds=1, map="S.", step_reward=1).rows[0]
    assert np.array_equal(sparse_row.curve.mean, [np.nan] * 9 + [100] * 41, equal_nan=True)


def test_tuple_is_one_schedule_and_nested_keys_are_swept():
    tiles = {"hole": {"reward": np.array([-1, -5])}}
    sweep = pg.sweep(
        "lake", alpha=(0.5, 0.1), epsilon=[(1, 0), 0.1], tiles=tiles, steps=50, seeds=1
    )
    assert sorted(row.label for row in sweep.rows) == [
        f"q-learning, epsilon {epsilon}, tiles.hole.reward {reward}"
        for epsilon in ("0.1", "1:0")
        for reward in (-1, -5)
    ]


def test_custom_executor_gives_equal_results_and_is_not_shut_down():
    with ThreadPoolExecutor(3) as executor:
        assert serialise_results(pg.sweep("lake", **GRID, executor=executor)) == serialise_results(
            pg.sweep("lake", **GRID)
        )
        assert executor.submit(int).result() == 0


def test_workers_need_no_main_guard_and_print_to_stderr(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(pg.__file__).parent.parent))
    printing_rule = RULE + "    if reward: print('noise')\n"
    script = printing_rule + (
        "import playground as pg\n"
        "for workers in (2, 1):\n"
        "    sweep = pg.sweep('lake', update, steps=300, seeds=2, workers=workers)\n"
        "    print('value', sweep.rows[0].value.mean, flush=True)\n"
    )
    (tmp_path / "script.py").write_text(script)
    result = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, check=True
    )
    lines = result.stdout.decode().splitlines()
    assert lines[0].startswith("value")
    assert lines.count(lines[0]) == 2


def test_failing_combination_does_not_stop_the_others():
    def failing_rule(q, state, action, reward, next_state, alpha, gamma):
        assert alpha < 0.4, "alpha too large"

    sweep = pg.sweep("lake", failing_rule, alpha=[0.5, 0.1], steps=50, seeds=1)
    assert [(row.settings["alpha"], row.error is None) for row in sweep.rows] == [
        ("0.1", True), ("0.5", False)
    ]  # fmt: skip
    assert "failed" in repr(sweep)
    assert sweep.notes[0].startswith("failing_rule, alpha 0.5, seed 0: ")
    with pytest.raises(pg.InputError, match="alpha too large"):
        pg.sweep("lake", failing_rule, alpha=0.5, steps=50, seeds=1)


@pytest.mark.slow
def test_dask_cluster_gives_equal_results():
    distributed = import_module("dask.distributed")  # only in the slow dependency group

    def update(q, state, action, reward, next_state, alpha, gamma):
        q[state, action] += alpha * (reward + gamma * q[next_state].max() - q[state, action])

    def noisy_rule(q, state, action, reward, next_state, alpha, gamma):
        q[state, action] += alpha * (reward + np.random.normal() - q[state, action])  # noqa: NPY002

    grid = GRID | {"learner": ["sarsa", update, noisy_rule], "steps": 50_000, "slip": [0, 0.2]}
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with distributed.Client(n_workers=2, threads_per_worker=2, **local) as client:
        on_dask = pg.sweep("lake", **grid, executor=client.get_executor())
    assert serialise_results(on_dask) == serialise_results(pg.sweep("lake", **grid, workers=1))


@pytest.mark.slow
def test_interrupt_terminates_workers_without_output(capfd):
    with pytest.raises(KeyboardInterrupt):
        pg.sweep("lake", steps=20_000, seeds=40, workers=2, progress=interrupt_at(0.05))
    assert not multiprocessing.active_children()
    assert capfd.readouterr().err == ""
