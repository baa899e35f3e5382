import pickle
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest

import playground as pg
from playground.agents.learning.registry import BUILT_IN_LEARNERS, list_learner_names, read_settings
from playground.agents.learning.run import Run
from playground.agents.learning.settings import Schedule
from tests.agents.learning.levels import iterate_random_levels
from tests.agents.learning.worlds import build_graph, build_maze


def start_run(level, learner="q-learning", **settings):
    return Run(pg.load(level), read_settings({"learner": learner, "seed": 3, **settings}))


# The others are marked slow, since each compilation takes a second or more.
DEFAULT_SUITE_LEARNERS = "q-learning", "sarsa-lambda", "double-q"


@pytest.mark.parametrize(
    "learner",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name not in DEFAULT_SUITE_LEARNERS))
        for name in list_learner_names("tabular")
    ],
)
def test_result_is_independent_of_slicing_and_compilation(learner):
    unsliced, sliced = (start_run("lake", learner, steps=3000) for _ in range(2))
    unsliced.run_steps()
    sliced.run_steps(1)
    sliced.run_steps(episodes=3)
    sliced.run_steps(555)
    sliced.compile_loop()
    sliced.run_to_completion()
    assert unsliced.trainer.compiled_loop is None and sliced.trainer.compiled_loop is not None
    assert np.array_equal(unsliced.q, sliced.q)
    assert np.array_equal(unsliced.curve, sliced.curve, equal_nan=True)
    assert not np.array_equal(
        unsliced.q, start_run("lake", learner, steps=3000, seed=4).run_to_completion().q
    )


@pytest.mark.slow
@pytest.mark.parametrize("learner", list_learner_names("tabular"))
@pytest.mark.parametrize("level", ["classic/bandit", "tictactoe", "classic/lookalikes"])
def test_compiled_matches_interpreted_with_softmax_noise_masks_and_aliasing(level, learner):
    interpreted, compiled = (
        start_run(level, learner, steps=70_000, temperature="5:1") for _ in range(2)
    )
    interpreted.run_steps()
    compiled.compile_loop()
    assert np.array_equal(interpreted.q, compiled.run_to_completion().q)


@pytest.mark.parametrize("learner", list_learner_names("tabular"))
def test_target_bootstraps_after_truncation(learner):
    level = build_graph([("here", "stay", "here", 1)], gamma=0.9, max_steps=5)
    run = start_run(level, learner, steps=1500, alpha=0.5)
    run.run_steps()
    assert run.q[0, 0] == pytest.approx(10, abs=1e-3)
    assert run.episodes == 300


def test_estimates_follow_the_q_table():
    run = pg.train("tictactoe", steps=500, seed=0)
    states = np.flatnonzero(run.level.model.active_mask)[:50]
    estimates = run.learner.estimate_values(states.tolist())
    assert np.array_equal(estimates.action_values, run.q[states])
    assert np.array_equal(estimates.values, run.q[states].max(axis=1))
    assert np.array_equal(estimates.probabilities, run.policy.build_table()[states])


def test_greedy_ties_are_broken_at_random():
    run = pg.train(build_maze(["S...C"]), steps=2000, epsilon=0, initial_q=0, alpha=1, seed=0)
    assert list(run.policy[:4]) == [2] * 4


def test_run_without_reward_or_win_has_a_note(capsys):
    corridor = ["S" + "." * 60 + "C"]
    assert (
        "No reward was seen in 300 steps"
        in pg.train(build_maze(corridor), steps=300, seed=0).notes[0]
    )
    assert "initial Q" in capsys.readouterr().err
    costly = build_maze(corridor, step_reward=-1, max_steps=70)
    assert "No episode was won" in pg.train(costly, steps=300, seed=0).notes[0]
    assert pg.train(build_maze(["SC"]), steps=300, seed=0).notes == []


def test_gamma_1_is_reduced_on_a_zero_cost_cycle():
    run = pg.train(build_maze(["S...C"], gamma=1), steps=5000, seed=0)
    assert (run.hyperparameters.gamma, run.compute_greedy_value()) == (0.999, 1)
    [note] = run.notes
    assert "gamma 0.999" in note
    assert np.array_equal(run.curve.discounted_return, run.curve.total_reward, equal_nan=True)


def test_explicit_gamma_1_is_used_with_one_note(capsys):
    run = pg.train(build_maze(["S...C"]), gamma=1, steps=5000, alpha=1, epsilon=1, seed=0)
    assert run.q[:4].tolist() == [[1] * 4] * 4
    assert capsys.readouterr().err.count("It learned with gamma 1, as given") == 1


@pytest.mark.parametrize("option", [("--gamma", "1"), ("--set", "gamma=1")])
def test_explicit_gamma_1_is_used_by_the_command(cli, option):
    settings = "--steps", 3000, "--alpha", 1, "--epsilon", 1, "--seed", 0
    result = cli("train", "lake", "--slip", 0, *option, *settings, "--json")
    assert max(result.json["q"][0]) == 1
    assert result.err.count("It learned with gamma") == 1


@pytest.mark.parametrize("level", ["tictactoe/random", "textbook/cliff"])
def test_gamma_1_is_unchanged_without_a_zero_cost_cycle(level):
    assert start_run(pg.load(level, gamma=1), steps=10).hyperparameters.gamma == 1


def test_sampled_outcomes_starts_and_noise_match_the_model():
    probabilities = [0.1, 0.2, 0.3, 0.25, 0.15]
    transitions = [
        ("hub", "go", f"s{n}", {"mean": 5, "sd": 2}, p) for n, p in enumerate(probabilities)
    ]
    level = build_graph(
        transitions + [(f"s{n}", "go", "hub") for n in range(5)], gamma=0, max_steps=2
    )
    run = start_run(level, steps=20_000)
    rewards = []
    while not run.is_done:
        run.run_steps(1 if run.steps < 1000 else 19_000)
        rewards += [run.trainer._latest_step.reward] * (run.steps % 2)
    assert run.trainer.visit_counts[1:6] / 10_000 == pytest.approx(probabilities, abs=0.015)
    assert (np.mean(rewards), np.std(rewards)) == pytest.approx((5, 2), abs=0.25)
    run = start_run(build_maze(["S#S#S#C"], max_steps=1), steps=3000)
    run.run_steps()
    assert run.trainer.visit_counts[[0, 2, 4]] == pytest.approx([1000] * 3, rel=0.1)


def test_curve_has_bounded_length_and_stage_means():
    level = build_graph(
        [("a", "go", "b", 1), ("b", "go", "end", 2)], gamma=0.5, ends={"end": "win"}
    )
    run = pg.train(level, episodes=1000, seed=0)
    assert (run.steps, run.episodes) == (2000, 1000)
    assert run.curve.episodes.tolist() == list(range(5, 1001, 5))
    assert run.curve.steps.tolist() == list(range(10, 2001, 10))
    assert [set(column) for column in run.curve[2:]] == [{2}, {3}, {2}]


def test_schedules_go_from_first_to_last():
    run = start_run("lake", steps=1000, alpha="0.4:0.1", epsilon=(1, 0))
    assert (run.hyperparameters.alpha, run.hyperparameters.epsilon) == (0.4, 1)
    run.run_steps(500)
    assert (run.hyperparameters.alpha, run.hyperparameters.epsilon) == pytest.approx(
        (0.2, 0.25), abs=0.01
    )
    run.run_steps(499)
    assert (run.hyperparameters.alpha, run.hyperparameters.epsilon) == pytest.approx((0.1, 0))


def test_learner_change_preserves_the_table():
    run = start_run("lake", steps=4000)
    for learner in list_learner_names("tabular"):
        run.run_steps(500)
        before = run.q
        run.change_settings(read_settings({"learner": learner, "alpha": 0.25}))
        assert np.array_equal(before, run.q)
        assert (type(run.learner), run.hyperparameters.alpha) == (
            BUILT_IN_LEARNERS[learner].load_class(),
            0.25,
        )
    run.run_steps()
    assert run.steps == 4000


def test_defaults_reach_95_percent_of_the_optimum():
    for level, optimum in islice(iterate_random_levels(seed=100), 2):
        assert pg.train(level, seed=0).compute_greedy_value() >= 0.95 * optimum


def test_defaults_suit_rewards_in_the_hundreds():
    run = pg.train("classic/bandit", steps=20_000, seed=0)
    assert run.compute_greedy_value() == pytest.approx(pg.solve("classic/bandit").start_value)


@pytest.mark.slow
@pytest.mark.parametrize("side", "XO")
@pytest.mark.parametrize("seed", range(3))
def test_trained_policy_never_loses_to_the_perfect_opponent(side, seed):
    run = pg.train("tictactoe/perfect", side=side, seed=seed)
    assert pg.evaluate(run.level, run.policy).outcomes["loss"] == 0


def sample_free_cell(state, info):
    return np.random.choice(np.flatnonzero(info["action_mask"]))  # noqa: NPY002


@pytest.mark.parametrize("learner", list_learner_names("tabular"))
def test_model_free_world_is_seeded_and_masks_illegal_actions(learner):
    """Every game is lost or drawn at best, so an occupied cell's initial value would look best."""
    keys = {
        "board": "XOX/XOO/...",
        "rewards": {"win": -1, "draw": -1},
        "opponent": sample_free_cell,
    }
    settings = {"steps": 400, "alpha": 0.5, "epsilon": 1, "seed": 1}
    first, second = (pg.train("tictactoe", learner, **keys, **settings) for _ in range(2))
    assert first.level.world.model is None
    assert np.array_equal(first.q, second.q)
    assert first.q[first.level.create_episode(0).state] == pytest.approx(
        [-np.inf] * 6 + [-1] * 3, abs=0.01
    )


def test_overwritten_illegal_action_is_rejected_without_a_model():
    with pytest.raises(pg.InputError, match="must stay at -inf"):
        pg.train("tictactoe", lambda q, *_: q.fill(0), opponent=sample_free_cell, steps=99, seed=0)


def test_aliased_terminal_state_has_value_zero():
    level = build_maze(["#####", "#S.C#", "#####"], gamma=0.5)
    level.world.__class__ = type(
        "AliasedWorld",
        (type(level.world),),
        {"observation_count": 1, "observation_indices": np.zeros(15, int)},
    )
    run = start_run(level, steps=2000, initial_q=7)
    run.run_steps()
    assert run.q.shape == (1, 4)
    assert run.q.max() < 1.01


def test_keyboard_interrupt_returns_the_partial_run():
    def raise_interrupt(fraction):
        if fraction >= 0.5:
            raise KeyboardInterrupt

    run = pg.train("lake", steps=2000, seed=0, progress=raise_interrupt)
    assert (run.interrupted, run.steps) == (True, 1000)
    assert run.q.min() < 0


def test_short_run_imports_no_heavy_library():
    code = (
        "import sys, playground as pg; pg.train('lake', steps=5000);"
        " print({'numba', 'textual', 'gymnasium'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_settings_accept_abbreviated_numbers_and_fractions():
    settings = read_settings({"steps": "2M", "alpha": "1/2:0.01", "epsilon": np.float32(0.5)})
    assert (settings.steps, settings.alpha) == (2_000_000, Schedule(0.5, 0.01))
    assert settings.epsilon == Schedule(0.5, 0.5)
    assert pickle.loads(pickle.dumps(settings)) == settings
    for value in ("1,000", "1e3", "1_000", 1e3, "1k"):
        assert read_settings({"steps": value}).steps == 1000


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": 0}, "alpha is 0, but must be above 0"),
        ({"alpha": "nan"}, "alpha is 'nan'"),
        ({"epsilon": "1:0.5:0"}, "epsilon is '1:0.5:0'"),
        ({"steps": -5}, "steps is -5"),
        ({"steps": 1.5}, "steps is 1.5"),
        ({"initial_q": float("inf")}, "initial_q is inf"),
        ({"steps": 5, "episodes": 5}, "Leave one out"),
        ({"learner": "sarsaa"}, "Did you mean sarsa?"),
        ({"epsilom": 0.1}, "Did you mean epsilon?"),
    ],
)
def test_invalid_setting_is_rejected_by_name(settings, message):
    with pytest.raises(pg.InputError) as error:
        pg.train("lake", **settings)
    assert message in str(error.value)


@pytest.mark.parametrize("length", [{"steps": 2000}, {"episodes": 400}])
def test_run_continues_after_an_interrupt_at_the_end_of_a_stage(monkeypatch, length):
    def interrupt_slice(_):
        raise KeyboardInterrupt

    expected, run = (start_run("lake", **length) for _ in range(2))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Run, "_finish_slice", interrupt_slice)
        run.run_slice()
    progress = run.steps, run.episodes
    assert run.completed_fraction == 1 / 200
    run.run_slice()
    assert (run.steps, run.episodes) == progress and len(run.curve.steps) == 1
    run.run_steps()
    expected.run_steps()
    assert np.array_equal(run.q, expected.q)
