import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import playground as pg
from playground.agents.learning.neural.selection import Candidate, select_checkpoint
from playground.agents.learning.registry import BUILT_IN_LEARNERS, list_learner_names, read_settings
from playground.agents.learning.run import Run
from playground.agents.policies.loader import load_policy
from playground.formats.agent_directory import list_saved_agents
from playground.mdp.policy import DeterministicPolicy
from tests.agents.learning.worlds import build_graph, build_maze
from tests.paths import ROOT

LEARNERS = list_learner_names("neural")
FREQUENT_UPDATES = {
    "dqn": {"warmup_steps": 8, "update_interval": 2, "target_interval": 8, "batch_size": 16},
    "reinforce": {"rollout_steps": 8},
    "actor-critic": {"rollout_steps": 8},
    "ppo": {"rollout_steps": 24, "batch_size": 16, "epochs": 2},
}
DIVERGING_SETTINGS = {"alpha": 1, "seed": 0, "params": {"target_interval": 1, "warmup_steps": 1000}}


def start_run(level, learner, steps, seed=0, params=frozendict(), **settings):
    params = {"hidden_sizes": 8, **FREQUENT_UPDATES[learner], **params}
    values = {"learner": learner, "steps": steps, "seed": seed, "params": params, **settings}
    return Run(pg.load(level), read_settings(values))


def train(*arguments, **keywords):
    return start_run(*arguments, **keywords).run_to_completion()


def get_weights(run):
    return np.concatenate([array.ravel() for array in run.export_policy().arrays.values()])


@pytest.mark.parametrize("learner", LEARNERS)
def test_result_depends_on_the_seed_and_not_on_the_slicing(learner):
    sliced = start_run("cartpole", learner, 200)
    sliced.run_explained_step()
    sliced.run_steps(episodes=2)
    sliced.learner.estimate_values([(0, 0, 0, 0)])
    assert sliced.run_explained_step().target[0]
    sliced.run_steps(37)
    expected = get_weights(train("cartpole", learner, 200))
    assert np.array_equal(get_weights(sliced.run_to_completion()), expected)
    assert not np.array_equal(get_weights(train("cartpole", learner, 200, seed=1)), expected)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("reward", [0.001, 1000])
def test_truncation_bootstraps_and_termination_does_not_at_any_reward_scale(learner, reward):
    endless = build_graph([("a", "go", "a", reward)], gamma=0.5, max_steps=1)
    ending = build_graph([("a", "go", "b", reward)], gamma=0.5, ends={"b": "win"})
    for level, expected in ((endless, 2 * reward), (ending, reward)):
        [value] = train(level, learner, 500, alpha="0.03:0.005").learner.estimate_values([0]).values
        assert value == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("learner", LEARNERS)
def test_it_learns_to_prefer_a_delayed_reward_and_ignores_illegal_actions(learner):
    """Every return is negative, so the initial value of an illegal action would look best."""
    transitions = [("a", "now", "end", -2), ("a", "wait", "b", -3), ("b", "go", "end", 2)]
    run = train(build_graph(transitions, gamma=1, ends={"end": "win"}), learner, 900, alpha=0.02)
    assert run.compute_greedy_value() > -1.1
    assert not run.policy.build_table()[~run.level.model.legal].any()
    if learner == "dqn":
        [q] = run.learner.estimate_values([0]).action_values
        assert q == pytest.approx([-2, -1, -np.inf], abs=0.1)


def test_dqn_discounts_slightly_where_waiting_would_be_free():
    assert start_run(build_maze(["S.C"], gamma=1), "dqn", 1).hyperparameters.gamma == 0.999


def test_states_with_one_observation_get_one_policy():
    estimates = train("textbook/short-corridor", "reinforce", 200).learner.estimate_values(
        [0, 1, 2]
    )
    assert len(np.unique(estimates.probabilities, axis=0)) == len(set(estimates.values)) == 1
    assert estimates.probabilities[0, 0] != 0.5


@pytest.mark.parametrize("learner", ["dqn", "ppo"])
@pytest.mark.parametrize("level", ["lake", "cartpole", "tictactoe"])
def test_saved_agent_acts_as_the_run_did(learner, level, tmp_path):
    run = train(level, learner, 60)
    run.save(tmp_path / "agent.npz")
    loaded, policy = load_policy(tmp_path / "agent.npz", pg.load(level)), run.policy
    episode = run.level.create_episode(3).run_policy(loaded)
    assert episode.history == run.level.create_episode(3).run_policy(policy).history
    states = [step.state for step in episode.history]
    probabilities = np.array(list(map(loaded.get_probabilities, states)))
    assert probabilities.tolist() == list(map(policy.get_probabilities, states))
    assert probabilities == pytest.approx(
        run.learner.estimate_values(states).probabilities, abs=1e-6
    )
    assert (probabilities[0].max() == 1) == (learner == "dqn")
    if run.level.world.model is not None:
        assert loaded.build_table()[states] == pytest.approx(probabilities, abs=1e-6)


def test_planes_are_an_input_and_are_evaluated_exactly(tmp_path):
    run = train(
        build_maze(["S..", "..C"], observation="planes", gamma=0.5),
        "dqn",
        900,
        params={"hidden_sizes": 32},
        alpha=0.01,
    )
    assert pg.evaluate(run.level, run.policy).value == pytest.approx(0.5**2)
    with pytest.raises(pg.InputError, match=r"observes arrays.*--set observation=planes"):
        pg.evaluate(build_maze(["S..", "..C"]), run.policy)


@pytest.mark.parametrize("learner", ["dqn", "ppo"])
def test_resumed_run_starts_from_the_saved_networks(learner, tmp_path):
    run = train(pg.load("lake", step_reward=-30), learner, 100)
    run.save(tmp_path / "agent.npz")
    for source in (run, tmp_path / "agent.npz"):
        resumed = pg.train("lake", resume=source, steps=1, params={"checkpoints": 1})
        assert (resumed.settings.learner, resumed.settings.params["hidden_sizes"]) == (
            learner,
            (8,),
        )
        assert np.array_equal(get_weights(resumed), get_weights(run))
        assert "with another step_reward" in resumed.notes[0]


def test_resume_rejects_another_architecture_or_kind_of_learner():
    run = train("lake", "ppo", 1)
    pg.train("lake", "reinforce", resume=run, steps=1, params={"checkpoints": 1})
    with pytest.raises(pg.InputError, match=r"hidden_sizes is \(4,\), but the resumed agent has"):
        pg.train("lake", resume=run, params={"hidden_sizes": 4})
    for learner, source in (("dqn", run), ("sarsa", run), ("ppo", pg.train("lake", steps=1))):
        with pytest.raises(pg.InputError, match="cannot resume"):
            pg.train("lake", learner, resume=source)


def test_selection_finds_the_best_checkpoint_and_prefers_the_last_of_equals():
    level = build_graph([("a", f"pay {n}", "end", n) for n in range(5)], ends={"end": "win"})
    for rewards, expected_index in (([1, 4, 0, 3, 2, 2], 1), ([4, 4, 0, 4], 3), ([4, 4, 1], 1)):
        *earlier, last = (
            Candidate(index, DeterministicPolicy(np.array([reward] * 2), 5))
            for index, reward in enumerate(rewards)
        )
        assert select_checkpoint(earlier, last, level, 0, 10).step_count == expected_index


def test_interrupted_run_returns_its_best_checkpoint():
    def collapse_and_interrupt(fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    level = build_graph([("a", "good", "end", 1), ("a", "bad", "end", 0)], ends={"end": "win"})
    opposite = build_graph([("a", "good", "end", 0), ("a", "bad", "end", 1)], ends={"end": "win"})
    trained = train(level, "actor-critic", 200, alpha=0.05)
    run = Run(level, read_settings({"learner": "actor-critic", "steps": 900, "seed": 0}), trained)
    run.run_steps(10)
    run.learner.actor.parameters[:] = train(
        opposite, "actor-critic", 200, alpha=0.05
    ).learner.actor.parameters
    assert run.compute_greedy_value() < 0.1
    run.stop_early()
    assert run.compute_greedy_value() > 0.9 and "the checkpoint of step 0" in run.notes[-1]
    run.run_slice(1)
    assert run.compute_greedy_value() < 0.2 and "checkpoint" not in " ".join(run.notes)
    assert pg.train(level, "ppo", steps=100, progress=collapse_and_interrupt).interrupted


def test_divergence_is_reported_with_its_step_and_never_saved(cli, tmp_path):
    with pytest.raises(
        pg.InputError, match=r"DQN diverged at step 1,\d\d\d: .*smaller alpha"
    ) as error:
        pg.train("cartpole", "dqn", **DIVERGING_SETTINGS)
    with pytest.raises(pg.InputError, match="has diverged"):
        error.value.run.save(tmp_path / "agent.npz")
    options = "--learner dqn --alpha 1 --seed 0 --param target_interval=1 --param warmup_steps=1k"
    result = cli("train", "cartpole", *options.split(), "--out", tmp_path / "agent.npz")
    assert result.status == 2 and error.value.summary in " ".join(result.err.split())
    assert not (tmp_path / "agent.npz").exists() and not list_saved_agents()


@pytest.mark.parametrize(
    ("value", "expected"),
    [("32x16", (32, 16)), ("[4,5]", (4, 5)), ((7,), (7,)), (7, (7,)), ("none", ())],
)
def test_hidden_sizes_accepts_the_usual_spellings(value, expected):
    run = start_run("lake", "ppo", 1, params={"hidden_sizes": value})
    assert run.learner.actor.architecture.sizes == (16, *expected, 4)


@pytest.mark.parametrize(
    ("learner", "settings", "message"),
    [
        ("ppo", {"params": {"hidden_sizes": "64x0"}}, "hidden_sizes is '64x0', but must be"),
        ("ppo", {"params": {"activation": "gelu"}}, "must be tanh or relu"),
        ("ppo", {"params": {"double": True}}, "PPO has no parameter double"),
        ("ppo", {"epsilon": 0.1}, "PPO does not use epsilon"),
        ("reinforce", {"trace_decay": 0.5}, "REINFORCE does not use trace_decay"),
        ("dqn", {"params": {"buffer_size": "1e12"}}, "past the limit.*smaller buffer_size"),
        ("dqn", {"params": {"hidden_sizes": "4096x4096"}}, "parameters is past the limit"),
        ("dqn", {"params": {"hidden_sizes": 4096, "batch_size": "1M"}}, "smaller batch_size"),
    ],
)
def test_invalid_setting_is_refused_by_name(learner, settings, message):
    with pytest.raises(pg.InputError, match=message):
        pg.train("lake", learner, **settings)


def test_command_saves_resumes_and_refuses_a_table_format(cli, tmp_path):
    path, command = tmp_path / "agent.npz", ("train", "lake", "--steps", 600, "--seed", 0)
    fields = cli(
        *command, "--learner", "ppo", "--param", "hidden_sizes=8", "--out", path, "--json"
    ).json
    assert "q" not in fields and fields["evaluation"]["exact"]
    assert pg.evaluate("lake", path).value == fields["evaluation"]["value"]
    assert "hidden_sizes=[8]" in cli(*command, "--from", path).out
    assert "only as .npz" in cli(*command, "--learner", "dqn", "--out", tmp_path / "a.csv").err


def test_sweep_takes_lists_of_parameters():
    with ThreadPoolExecutor(1) as executor:
        params = {"baseline": [True, False], "hidden_sizes": 8}
        sweep = pg.sweep("lake", "reinforce", steps=300, seeds=1, params=params, executor=executor)
    expected = pg.train("lake", "reinforce", steps=300, seed=0, params=params | {"baseline": False})
    values = {row.settings["params.baseline"]: row.value.mean for row in sweep.rows}
    assert values["False"] == expected.compute_greedy_value() != values["True"]


@pytest.mark.parametrize("learner", LEARNERS)
def test_manual_lists_every_parameter(learner):
    manual = (ROOT / "docs" / "learners.md").read_text("utf-8")
    for setting in BUILT_IN_LEARNERS[learner].load_class().declared_settings:
        assert f"`{setting.name if setting.is_parameter else setting.flags[0]}`" in manual


def test_playing_a_saved_network_imports_neither_numba_nor_a_learner(tmp_path):
    train("lake", "dqn", 1).save(tmp_path / "agent.npz")
    code = (
        "import sys, playground as pg; pg.rollout('lake', sys.argv[1]);"
        " print([name for name in sys.modules if 'numba' in name or '.algorithms' in name])"
    )
    command = [sys.executable, "-c", code, tmp_path / "agent.npz"]
    assert subprocess.check_output(command, text=True).strip() == "[]"
