"""Which rows a sweep has, how they are ranked, and how they are labelled."""

import math

import pytest

import playground as pg
from playground.experiments.sweep.plan import build_plan
from playground.experiments.sweep.results import Estimate, Row, Sweep
from playground.experiments.sweep.trial import Trial


def build_trial(value, total_reward=0.0, exact=True):
    counts = {"steps": 1, "episodes": 1, "seconds": 0.0, "x": [1], "curve": [0.0]}
    metrics = {"value": value, "total_reward": total_reward, "wins": 0.0, "while_learning": 0.0}
    return Trial(settings="", exact=exact, notes=[], **counts, **metrics)


def build_sweep(trials_by_learner):
    seed_count = len(next(iter(trials_by_learner.values())))
    plan = build_plan("lake", {"learner": list(trials_by_learner)}, seed_count, 0, {})
    rows = [
        Row.from_results(combination, dict(enumerate(trials)))
        for combination, trials in zip(plan.combinations, trials_by_learner.values(), strict=True)
    ]
    return Sweep(plan, rows, resumed=0)


def test_failed_seeds_are_counted_beside_the_mean_of_the_rest():
    values_by_learner = {
        "monte-carlo": [-math.inf] * 3,
        "sarsa": [-13, -math.inf, -15],
        "double-q": [-13, math.nan, -math.inf],
        "q-learning": [-17, -17, -17],
    }
    sweep = build_sweep(
        {name: list(map(build_trial, values)) for name, values in values_by_learner.items()}
    )
    assert [(row["learner"], row["value"], row["failed_seeds"]) for row in sweep.summary()] == [
        ("q-learning", -17, 0),
        ("sarsa", -14, 1),
        ("double-q", -13, 2),
        ("monte-carlo", -math.inf, 3),
    ]
    assert "-14.0 ± 12.7 (1 of 3 seeds failed)" in repr(sweep)


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ((1.4e-20, 0), (1.3e-20, 1)),
        ((0.999994, 0), (0.999986, 1)),
        ((0.123454999999, 1), (0.123455000001, 0)),  # tied, across a rounding boundary
        ((-10, -80), (-10, -1000)),
    ],
)
def test_ranks_use_a_relative_tolerance_and_then_total_reward(better, worse):
    sweep = build_sweep({"sarsa": [build_trial(*worse)], "dyna-q": [build_trial(*better)]})
    assert [row.label for row in sweep.rows] == ["dyna-q", "sarsa"]


def test_interval_of_a_tiny_mean_is_not_rounded_to_zero():
    assert str(Estimate(1.4e-8, 9e-9)) == "1.4e-08 ± 9e-09"
    assert str(Estimate(0.5, 1e-17)) == "0.500 ± 0.000"


def test_notes_flag_ranks_that_compare_estimates_with_exact_values():
    exact, estimated = build_trial(0.5, 0.7), build_trial(0.5, 0.8, exact=False)
    sweep = build_sweep({"sarsa": [exact], "dyna-q": [estimated]})
    assert [line[1:3] for line in sweep.build_table(sweep.rows)[1:]] == [
        ["dyna-q", "0.800 (estimate)"],
        ["sarsa", "0.700"],
    ]
    assert [row["exact"] for row in sweep.summary()] == [False, True]
    assert "compare estimates with exact values" in sweep.notes[0]
    assert not build_sweep({"sarsa": [estimated], "dyna-q": [estimated]}).notes


def test_every_result_names_the_opponent():
    level = pg.load("tictactoe", board="X../.O./...", opponent="perfect")
    sweep = pg.sweep(level, steps=20, seeds=1)
    assert repr(sweep).splitlines()[0].endswith(", opponent perfect")
    records = sweep.summary() + sweep.runs() + sweep.curves()
    assert {record["opponent"] for record in records} == {"perfect"}


def test_each_setting_applies_only_to_the_learners_that_use_it(cli, tmp_path):
    arguments = "--learner", "sarsa,sarsa-lambda,dyna-q", "--lambda", "0.2,0.9", "--planning", "1,2"
    arguments += "--steps", 50, "--seeds", 1, "--out", tmp_path / "plot.svg", "--json"
    summary = cli("sweep", "lake", *arguments).json["summary"]
    assert sorted((row["learner"], row["trace_decay"], row["planning"]) for row in summary) == [
        ("dyna-q", None, "1"),
        ("dyna-q", None, "2"),
        ("sarsa", None, None),
        ("sarsa-lambda", "0.2", None),
        ("sarsa-lambda", "0.9", None),
    ]


def test_class_gets_only_the_settings_that_its_constructor_takes():
    class Agent:
        def __init__(self, alpha):
            assert alpha in (0.1, 0.5)

        def act(self, state):
            return 1

        def learn(self, state, action, reward, next_state, terminated):
            pass

    sweep = pg.sweep("lake", [Agent, "sarsa"], alpha=[0.1, 0.5], epsilon=[0, 1], steps=20, seeds=1)
    assert (len(sweep.rows), sweep.has_errors) == (6, False)
    labels = {row.label for row in sweep.rows if row.settings["learner"] == "Agent"}
    assert labels == {"Agent, alpha 0.1", "Agent, alpha 0.5"}


@pytest.mark.parametrize(("option", "value"), [("lambda", "0.5"), ("planning", "1,2")])
def test_unused_setting_is_rejected_by_name(cli, option, value):
    result = cli("sweep", "lake", "--learner", "q-learning,sarsa", f"--{option}", value)
    assert (result.status, option in result.err) == (2, True)
    assert "is not used by q-learning or sarsa" in result.err


def test_confidence_interval_uses_students_t():
    assert Estimate.from_samples([1, 2, 3, 4, 5]) == pytest.approx((3, 2.776445 * (2.5 / 5) ** 0.5))
    estimates = map(Estimate.from_samples, ([0.5], [-math.inf, 1], [], [1, 1]))
    assert list(map(str, estimates)) == ["0.500", "-inf", "-", "1.000 ± 0.000"]
