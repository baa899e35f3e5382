"""A slice's length follows the measured step time, here on a simulated clock."""

from collections import defaultdict
from itertools import count
from types import SimpleNamespace

import pytest

import playground as pg
from playground.agents.learning import loop_trainer
from playground.agents.learning.registry import read_settings
from playground.agents.learning.run import Run

pytestmark = pytest.mark.parametrize(
    ("level", "learner"),
    [
        ("textbook/testbed", "ucb"),
        ("lake", "q-learning"),
        ("lake", "td-lambda"),
        ("lake", "linear-sarsa"),
    ],
)


def create_run(monkeypatch, level, learner, seconds_per_slice):
    clock = SimpleNamespace(thread_time=count(0, seconds_per_slice).__next__)
    monkeypatch.setattr(loop_trainer, "time", clock)
    monkeypatch.setattr(loop_trainer, "_total_interpreted_seconds", defaultdict(float))
    return Run(pg.load(level), read_settings({"learner": learner, "steps": 10**6, "seed": 0}))


def measure_slice_length(run):
    first_step = run.steps
    run.run_slice()
    return run.steps - first_step


def test_slow_steps_shorten_slices_and_justify_compiling_early(monkeypatch, level, learner):
    run = create_run(monkeypatch, level, learner, seconds_per_slice=1)
    assert measure_slice_length(run) == 64
    assert run.trainer.should_compile(remaining_step_count=1000)
    assert [measure_slice_length(run) for _ in range(3)] == [4, 1, 1]


@pytest.mark.parametrize("seconds_per_slice", [0, 1e-6])
def test_fast_steps_lengthen_slices(monkeypatch, level, learner, seconds_per_slice):
    run = create_run(monkeypatch, level, learner, seconds_per_slice)
    assert measure_slice_length(run) == 64
    assert measure_slice_length(run) >= 500
    assert not run.trainer.should_compile(remaining_step_count=1000)
