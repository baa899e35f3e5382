import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.agents.learning.run import Run
from playground.agents.policies.loader import load_policy
from playground.agents.policies.parametric import build_parametric_policy
from tests.agents.learning.worlds import build_graph, build_maze
from tests.paths import ROOT

CAR = "textbook/mountain-car"


def start_run(level, steps, seed=0, **settings):
    values = {"learner": "linear-sarsa", "steps": steps, "seed": seed, **settings}
    return Run(pg.load(level), read_settings(values), log=True)


def train(level, steps, seed=0, **settings):
    """The loop stays interpreted, unless it has been compiled explicitly."""
    run = start_run(level, steps, seed, **settings)
    run.run_steps()
    return run


def get_weights(run):
    return run.export_policy().arrays["weights"]


def test_updates_match_the_textbook_algorithm_with_dense_traces():
    """The reference follows the run's own transitions, with its own features and weights."""

    def encode_pair(state, action):
        position = (np.float32(state) - np.float32([-1.2, -0.07])) / [1.8 / 8, 0.14 / 8]
        x = np.zeros((8, 9, 9, 3))
        for tiling in range(8):
            column, row = (position + np.array([tiling, 3 * tiling % 8]) / 8).astype(int)
            x[tiling, row, column, action] = 1
        return x.reshape(-1, 3)

    level = pg.load(CAR, gamma=0.97)
    run, steps = start_run(level, 1000, alpha=0.5, epsilon=0.2, trace_decay=0.9), []
    for _ in range(60):
        run.run_explained_step()
        steps.append(run.trainer.get_latest_step())
    actual = get_weights(run)
    run.run_explained_step()
    weights, traces = np.zeros((2, *actual.shape))
    for step, next_step in zip(steps, [*steps[1:], run.trainer.get_latest_step()], strict=True):
        x, next_x = encode_pair(*step[:2]), encode_pair(*next_step[:2])
        traces = np.maximum(0.97 * 0.9 * traces, x)
        weights += 0.5 / 8 * (-1 + np.vdot(0.97 * next_x - x, weights)) * traces
    assert actual == pytest.approx(weights, abs=1e-12) and np.count_nonzero(actual) > 20


@pytest.mark.parametrize("level", [CAR, "lake", "cartpole"])
def test_result_depends_on_the_seed_and_not_on_the_slicing(level):
    sliced = start_run(level, 300)
    sliced.run_explained_step()
    sliced.run_steps(37)
    sliced.run_steps()
    assert np.array_equal(get_weights(sliced), get_weights(train(level, 300)))
    assert not np.array_equal(get_weights(sliced), get_weights(train(level, 300, seed=1)))


@pytest.mark.slow
@pytest.mark.parametrize("level", [CAR, "lake", "classic/maximisation-bias", "gym:Acrobot-v1"])
def test_compiled_loop_gives_the_same_weights(level):
    compiled, expected = start_run(level, 3000), train(level, 3000)
    compiled.run_steps(100)
    compiled.compile_loop()
    compiled.run_steps()
    assert compiled.trainer.interpreted_step_count == 100 and compiled.totals == expected.totals
    assert np.array_equal(get_weights(compiled), get_weights(expected))


def test_truncation_bootstraps_and_termination_does_not():
    endless = build_graph([("a", "go", "a", 1)], gamma=0.5, max_steps=1)
    ending = build_graph([("a", "go", "b", 1)], gamma=0.5, ends={"b": "win"})
    for level, expected, outcome in ((endless, 2, "timeout"), (ending, 1, "win")):
        run = train(level, 200, alpha=0.5)
        assert run.learner.estimate_values([0]).values == pytest.approx([expected])
        assert run.log.outcome.tolist() == [outcome] * 200


def test_illegal_actions_are_neither_taken_nor_bootstrapped_from():
    transitions = [("a", "now", "end", -2), ("a", "wait", "b", -3), ("b", "go", "end", -1)]
    run = train(build_graph(transitions, gamma=1, ends={"end": "win"}), 400, epsilon=0.5)
    assert run.learner.estimate_values([0]).action_values[0] == pytest.approx(
        [-2, -4, -np.inf], abs=0.01
    )
    board = start_run(pg.load("tictactoe", observation="planes"), 50, epsilon=1)
    while not board.is_done:
        board.run_explained_step()
        state, action, *_ = board.trainer.get_latest_step()
        assert board.level.model.legal[state, action]


def test_planes_are_learned_and_evaluated_exactly():
    run = train(build_maze(["S..", ".#.", "..C"], observation="planes", gamma=0.5), 1000)
    assert run.compute_greedy_value() == pytest.approx(0.5**3)


def test_initial_q_is_the_first_estimate():
    run = start_run(CAR, 1, initial_q=-40)
    assert run.learner.estimate_values([(0.1, 0.02)]).values == pytest.approx([-40])


@pytest.mark.parametrize("level", [CAR, "lake", "gym:Blackjack-v1"])
def test_saved_agent_acts_and_resumes_as_the_run_did(level, tmp_path):
    level, path = pg.load(level, max_steps=30), tmp_path / "agent.npz"
    run = train(level, 100)
    run.save(path)
    episodes = [
        level.create_episode(3).run_policy(p) for p in (load_policy(path, level), run.policy)
    ]
    assert len({tuple(step.action for step in episode.history) for episode in episodes}) == 1
    resumed = pg.train(level, resume=path, steps=1, alpha=1e-12)
    assert resumed.settings.learner == "linear-sarsa"
    assert get_weights(resumed) == pytest.approx(get_weights(run), abs=1e-9)


@pytest.mark.slow
def test_self_play_beats_a_random_policy():
    run = pg.train("tictactoe", "linear-sarsa", opponent="self", steps=1500, seed=0)
    assert run.compute_greedy_value() > pg.evaluate("tictactoe", "random").value + 0.1


@pytest.mark.parametrize(
    ("level", "settings", "message"),
    [
        ("lake", {"params": {"tilings": 4}}, "tilings is not used.*one-hot"),
        (CAR, {"params": {"tiles": 0}}, "from 1 to 1,024"),
        (CAR, {"params": {"tiles": 1000, "hash_size": "16M"}}, "weights is past the limit"),
        (CAR, {"temperature": 1}, "does not use temperature"),
        (CAR, {"alpha": "1/n"}, "alpha cannot be 1/n"),
    ],
)
def test_invalid_setting_is_refused_by_name(level, settings, message):
    with pytest.raises(pg.InputError, match=message):
        pg.train(level, "linear-sarsa", **settings)


def test_resume_rejects_other_tilings_and_other_kinds_of_agent():
    run = train(CAR, 1)
    with pytest.raises(pg.InputError, match="tiles is 4, but the resumed agent has 8"):
        pg.train(CAR, resume=run, params={"tiles": 4})
    with pytest.raises(pg.InputError, match="cannot resume"):
        pg.train(CAR, "linear-sarsa", resume=pg.train(CAR, steps=1))


@pytest.mark.parametrize(
    ("arrays", "options"),
    [
        ({"weights": np.zeros((5, 3))}, {}),
        ({"lows": np.zeros(3)}, {}),
        ({"start_observation": np.zeros(2)}, {}),
        ({}, {"tilings": 9}),
        ({}, {"hash_size": 0}),
        ({}, {"tiles": "8"}),
    ],
)
def test_inconsistent_agent_is_refused(arrays, options):
    agent = train(CAR, 1).export_policy()
    agent = replace(agent, arrays=agent.arrays | arrays, options=agent.options | options)
    with pytest.raises(pg.InputError, match="damaged"):
        build_parametric_policy(agent, pg.load(CAR), "agent")


def test_divergence_is_reported_with_its_step_and_never_saved(tmp_path):
    run = start_run(pg.load(CAR, gamma=0.5), 2000)
    run.run_steps(40)
    run.learner.model.weights[:] = np.random.default_rng(0).normal(0, 1e9, (648, 3))
    with pytest.raises(pg.InputError, match=r"diverged at step 41: .*smaller alpha"):
        run.run_steps()
    with pytest.raises(pg.InputError, match="has diverged"):
        run.save(tmp_path / "agent.npz")


def test_nan_observation_is_refused():
    env = gym.make("MountainCar-v0")
    env = gym.wrappers.TransformObservation(env, lambda x: x * np.nan, env.observation_space)
    with pytest.raises(pg.InputError, match="NaN"):
        pg.train(env, "linear-sarsa", steps=5)


def test_interrupted_run_keeps_its_agent():
    def interrupt_run(fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    run = pg.train(CAR, "linear-sarsa", steps=200, progress=interrupt_run)
    assert run.interrupted and 100 <= run.steps < 200 and get_weights(run).any()


def test_sweep_takes_lists_of_tilings():
    level = pg.load("cartpole", max_steps=12)
    with ThreadPoolExecutor(1) as executor:
        settings = {"steps": 50, "seeds": 1, "params": {"tilings": [1, 2]}, "executor": executor}
        sweep = pg.sweep(level, "linear-sarsa", **settings)
    assert {row.settings["params.tilings"] for row in sweep.rows} == {"1", "2"}


def test_short_run_does_not_import_numba():
    script = (
        f"import sys, playground as pg; pg.train({CAR!r}, 'linear-sarsa', steps=500);"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)


@pytest.mark.slow
@pytest.mark.parametrize(("trace_decay", "expected"), [(0, 117), (0.9, 106)])
def test_mountain_car_matches_known_episode_lengths(trace_decay, expected):
    settings = {"alpha": 0.5, "epsilon": 0, "trace_decay": trace_decay, "episodes": 500}
    runs = (pg.train(CAR, "linear-sarsa", seed=seed, log=True, **settings) for seed in range(100))
    assert np.mean([run.log.length[400:] for run in runs]) == pytest.approx(expected, abs=2)


@pytest.mark.slow
def test_defaults_solve_mountain_car():
    runs = (pg.train(CAR, "linear-sarsa", seed=seed) for seed in range(1000, 1020))
    lengths = [-pg.evaluate(CAR, run.policy, episodes=100, seed=0).value for run in runs]
    print(np.round(lengths))
    assert sum(length <= 130 for length in lengths) >= 18
