"""`predict`, against plain implementations of each method on the episodes that it sampled."""

import numpy as np
import pytest

import playground as pg
from playground.agents.learning.run import Run
from playground.experiments.prediction import (
    LEARNERS_BY_METHOD,
    Prediction,
    read_prediction_settings,
)

ALPHA, GAMMA, DECAY, INITIAL_VALUE = 0.3, 0.9, 0.7, 0.5


def start_run(level, method, params=None, **values):
    values = {"alpha": ALPHA, "episodes": 12, "seed": 0, "params": params} | values
    parameters = {"policy": None, "initial_value": INITIAL_VALUE}
    return Run(level, read_prediction_settings(method, values, parameters, {}))


def record_episodes(run):
    episodes = [[] for _ in range(run.settings.episodes)]
    while not run.is_done:
        episode = episodes[run.episodes]
        run.run_explained_step()
        episode.append(run.trainer.get_latest_step())
    return episodes


def compute_return(steps, values):
    rewards = [step.reward for step in steps] + [values[steps[-1].next_state]]
    return sum(GAMMA**time * reward for time, reward in enumerate(rewards))


def learn_n_step(values, steps, n):
    for time, step in enumerate(steps):
        values[step.state] += ALPHA * (
            compute_return(steps[time : time + n], values) - values[step.state]
        )


def learn_monte_carlo(values, steps, every_visit):
    returns = [compute_return(steps[time:], values) for time in range(len(steps))]
    for time, step in enumerate(steps):
        if every_visit or step.state not in [earlier.state for earlier in steps[:time]]:
            values[step.state] += ALPHA * (returns[time] - values[step.state])


def learn_with_traces(values, steps, traces):
    trace = np.zeros(len(values))
    for step in steps:
        trace *= GAMMA * DECAY
        trace[step.state] = 1 + trace[step.state] * (traces == "accumulating")
        values += ALPHA * (compute_return([step], values) - values[step.state]) * trace


@pytest.mark.parametrize("level_name", ["classic/random-walk", "lake/gym-8x8"])
@pytest.mark.parametrize(
    ("method", "params", "learn"),
    [
        ("td", {}, lambda values, steps: learn_n_step(values, steps, 1)),
        ("n-step-td", {"n": 3}, learn_n_step),
        ("monte-carlo", {"every_visit": False}, learn_monte_carlo),
        ("monte-carlo", {"every_visit": True}, learn_monte_carlo),
        ("td-lambda", {"traces": "accumulating"}, learn_with_traces),
        ("td-lambda", {"traces": "replacing"}, learn_with_traces),
    ],
)
def test_method_matches_its_definition(level_name, method, params, learn):
    """The lake is cut short, so its episodes are truncated, and its error is kept incrementally."""
    is_lake = "lake" in level_name
    level = pg.load(level_name, gamma=GAMMA, max_steps=2 if is_lake else 1000)
    run = start_run(level, method, params, trace_decay=DECAY if method == "td-lambda" else None)
    mask, true_values = level.model.active_mask, pg.evaluate(level, "random").values
    values, errors = INITIAL_VALUE * mask, []
    for steps in record_episodes(run):
        if is_lake and method == "n-step-td":  # the last state's value is read once
            learn_monte_carlo(values, steps, every_visit=True)
        else:
            learn(values, steps, **params)
        errors.append(np.sqrt(np.mean((values - true_values)[mask] ** 2)))
    prediction = Prediction.from_run(run)
    assert prediction.values == pytest.approx(values, abs=1e-7)
    assert prediction.rms_error == pytest.approx(errors, abs=1e-7)


def test_sample_average_is_the_mean_return_from_the_start():
    prediction = pg.predict("classic/random-walk", "random", "monte-carlo", episodes=30, log=True)
    assert prediction.values[3] == pytest.approx(prediction.log.discounted_return.mean())


def test_runs_are_independent_and_averaged():
    """In the first episode, TD(0) changes only A or E, by alpha times 0.5."""
    settings = {"alpha": 0.1, "initial_value": 0.5, "episodes": 1, "runs": 400, "seed": 0}
    prediction = pg.predict("classic/random-walk", "random", "td", **settings)
    assert prediction.values[1:6] == pytest.approx([0.475, 0.5, 0.5, 0.5, 0.525], abs=0.005)
    assert prediction.rms_error == pytest.approx(
        [np.sqrt((2 / 36 + 1 / 9 + (1 / 3 - 0.05) ** 2) / 5)]
    )
    assert (prediction.episodes, prediction.runs) == (1, 400)


def test_alpha_decays_within_each_run():
    level = pg.from_arrays([[[0, 1]], [[0, 1]]], [1, 0], ends={1: "win"})
    prediction = pg.predict(level, alpha=(0.8, 0.2), episodes=3, runs=2)
    assert prediction.rms_error == pytest.approx(np.cumprod([0.2, 0.6, 0.8]))


def test_error_covers_the_states_that_the_policy_reaches():
    prediction = pg.predict("textbook/cliff", "optimal", "monte-carlo", episodes=1)
    assert (prediction.state_mask.sum(), prediction.rms_error[0]) == (13, pytest.approx(0))


def test_code_is_simulated_unless_it_is_exact():
    simulated, exact = (
        pg.predict("classic/random-walk", lambda state: 1, alpha=1, episodes=3, exact=is_exact)
        for is_exact in (False, True)
    )
    assert list(simulated.values) == list(exact.values) == [0, 0, 0, 1, 1, 1, 0]
    assert (simulated.rms_error, exact.rms_error[-1]) == (None, 0)


def test_level_without_a_model_has_only_estimates():
    prediction = pg.predict("classic/cartpole", episodes=5, seed=0)
    assert (prediction.true_values, prediction.values.max() > 0) == (None, True)


def test_command_saves_resumes_and_plays(cli, tmp_path):
    path = tmp_path / "values.npz"
    first = cli(
        "predict", "lake", "--policy", "optimal", "--episodes", 300, "--out", path, "--json"
    )
    resumed = cli("predict", "lake", "--from", path, "--episodes", 1, "--alpha", 1e-9, "--json")
    assert len(first.json["rms_error"]) == 300
    assert resumed.json["values"] == pytest.approx(first.json["values"], abs=1e-8)
    assert resumed.json["true_values"] == pytest.approx(pg.solve("lake").values, abs=1e-6)
    assert pg.evaluate("lake", path).is_optimal
    assert "does not fit" in cli("predict", "lake/gym-8x8", "--from", path).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method", "tdlamda"], "Did you mean td-lambda"),
        (["--method", "sarsa"], "no prediction method"),
        (["--lambda", 0.5], "does not use trace_decay (--lambda)"),
        (["--param", "n=3"], "no parameter n"),
        (["--runs", 0], "runs is '0'"),
        (["--episodes", "1e9"], "past the limit"),
    ],
)
def test_invalid_options_are_named(cli, arguments, message):
    result = cli("predict", "lake", *arguments)
    assert (result.status, message in result.err) == (2, True), result.err


def test_infinite_values_and_divergence_are_reported():
    with pytest.raises(pg.InputError, match="not finite"):
        pg.predict("classic/riverswim", gamma=1)
    with pytest.raises(pg.InputError, match="diverged by step"):
        pg.predict("textbook/random-walk-19", "random", "td-lambda", alpha=1, trace_decay=1, seed=0)


def test_interrupt_returns_the_runs_so_far():
    def interrupt_halfway(fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    prediction = pg.predict("classic/random-walk", episodes=10, runs=9, progress=interrupt_halfway)
    assert (prediction.interrupted, prediction.runs, len(prediction.rms_error)) == (True, 4, 10)


@pytest.mark.slow
def test_sweep_ranks_a_parameter_by_the_error():
    grid = {"params": {"n": [1, 4], "runs": 5}, "alpha": 0.4, "episodes": 10}
    sweep = pg.sweep("textbook/random-walk-19", "n-step-td", seeds=1, workers=1, **grid)
    assert [row["params.n"] for row in sweep.summary()] == ["4", "1"]
    assert sweep.curves()[9]["rms_error"] == sweep.runs()[0]["rms_error"]


@pytest.mark.slow
@pytest.mark.parametrize("method", LEARNERS_BY_METHOD)
def test_compiled_loop_gives_the_same_estimates(method):
    compiled, interpreted = (start_run(pg.load("lake"), method, alpha="0.3:0.1") for _ in "12")
    compiled.compile_loop()
    for run in (compiled, interpreted):
        run.run_steps()
    expected = Prediction.from_run(interpreted).rms_error
    assert Prediction.from_run(compiled).rms_error == pytest.approx(expected)
    assert interpreted.trainer.interpreted_step_count > compiled.trainer.interpreted_step_count == 0
