"""Runs a cell without a screen, and checks its result against another route to the same answer."""

import csv
import warnings
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import Image
from scipy.sparse import load_npz

import playground as pg
from playground.agents.learning.registry import BUILT_IN_LEARNERS
from playground.agents.policies.loader import load_policy
from tests.cross.kinds import MAX_STEPS, MODEL
from tests.cross.table import POLICIES
from tests.cross.workspace import SEED

EPISODE_COUNT = 12


def run_episodes(level, policy, count):
    policy = load_policy(policy, level)
    return [pg.rollout(level, policy, SEED, number) for number in range(count)]


def read_rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def check_report(report, level, policy):
    """The total reward is within five standard errors of that of single episodes."""
    episodes = run_episodes(level, policy, 40)
    totals = np.array([episode.total_reward for episode in episodes])
    rare_reward = level.world.model.max_abs_reward if level.world.model else 1
    tolerance = 5 * totals.std() / 40**0.5 + 3 * (report.get("ci95") or 0) + rare_reward / 5
    assert report["total_reward"] == pytest.approx(totals.mean(), abs=tolerance)
    assert sum(report["outcomes"].values()) == pytest.approx(1)
    assert 1 <= report["steps"] <= MAX_STEPS + 1e-9
    assert report["opponent"] == level.opponent_name
    if level.world.model is not None:
        assert report["optimal_value"] == pytest.approx(pg.solve(level).start_value)
        assert not report["exact"] or report["value"] <= report["optimal_value"] + 1e-6


def check_solve(workspace):
    result = workspace.run_json("solve")
    workspace.run_command("solve", "--out", "solution.npz")
    level = workspace.level
    transitions, values = pg.make(level).unwrapped.P, result["values"]
    for step in run_episodes(level, "random", 1)[0].history:
        action_values = [
            sum(p * (r + (0 if ends else level.gamma * values[s])) for p, s, r, ends in outcomes)
            for outcomes in transitions[step.state].values()
        ]
        assert values[step.state] == pytest.approx(max(action_values), abs=1e-6)
    assert pg.evaluate(level, "solution.npz").value == pytest.approx(result["start_value"])


def check_check(workspace):
    (report,) = workspace.run_json("check")
    assert (report["states"] is not None) == (MODEL in workspace.kind.capabilities)
    assert report["winnable"] is not False


def check_export_level(workspace):
    workspace.run_json("export", "--out", "level.toml")
    original, exported = (
        [(step.action, step.reward) for step in pg.rollout(level, "random", SEED).history]
        for level in (workspace.level, "level.toml")
    )
    assert original == exported


def check_export_model(workspace):
    workspace.run_json("export", "--out", "model.npz")
    transitions, model = load_npz("model.npz"), workspace.level.model
    assert transitions.shape == (model.legal.size, model.state_count)
    assert transitions.sum(axis=1)[(model.legal & model.active_mask[:, None]).ravel()] == (
        pytest.approx(1)
    )


def check_evaluate(workspace):
    arguments = "evaluate", "--policy", workspace.policy, "--episodes", EPISODE_COUNT
    report = workspace.run_json(*arguments)
    check_report(report, workspace.level, workspace.policy)
    assert report.get("start_state") == workspace.start_state
    if workspace.cell.subject == "optimal" and report["exact"]:
        assert report["is_optimal"] or workspace.level.world.hidden_information
    if workspace.cell.subject in ("table", "code"):
        check_report(report, workspace.level, workspace.get_policy("code"))
    if workspace.cell.subject != "code":
        assert "total reward" in workspace.run_command(*arguments).out.lower()


def check_predict(workspace):
    arguments = "predict", "--policy", workspace.policy, "--episodes", EPISODE_COUNT
    result = workspace.run_json(*arguments, "--log", "log.csv", "--out", "values.npz")
    assert len(read_rows("log.csv")) == result["episodes"] == EPISODE_COUNT
    workspace.run_command("predict", "--from", "values.npz", *arguments[1:])
    report = pg.evaluate(workspace.level, workspace.policy, episodes=2)
    assert (result["true_values"] is not None) == report.exact
    if report.exact:
        true_values = np.nan_to_num(np.array(result["true_values"], float))
        assert workspace.level.model.start @ true_values == pytest.approx(report.value)


def check_compare(workspace):
    subject, is_refused = workspace.cell.subject, workspace.cell.list_refusals()
    arguments = ["compare", "values.npy", "--policy", workspace.policy]
    arguments += ["--exact"] * (subject == "code")
    model = workspace.kind.load_level().world.model
    values = np.zeros(1 if model is None else model.state_count)
    if not is_refused:
        values = pg.evaluate(workspace.level, workspace.policy, exact=subject == "code").values
    np.save("values.npy", values)
    assert workspace.run_json(*arguments)["matches"]
    np.save("values.npy", values + 1)
    assert "Yours minus" in workspace.run_command(*arguments, statuses=(1,)).out


def check_render_gif(workspace):
    result = workspace.run_json("render", "--policy", workspace.policy, "--out", "episode.gif")
    episode = pg.rollout(workspace.level, workspace.policy, SEED)
    assert (result["steps"], result["total_reward"]) == (episode.step_count, episode.total_reward)
    with Image.open("episode.gif") as image:
        assert image.n_frames > episode.step_count


def check_render_values(workspace):
    arguments = "--policy", workspace.policy, "--overlay", "values", "--out", "values.svg"
    workspace.run_json("render", *arguments)
    assert "<svg" in Path("values.svg").read_text()


def check_replay(workspace):
    episode = pg.rollout(workspace.level, workspace.policy, SEED)
    pg.save_episode("episode.json", workspace.level, episode)
    result = workspace.run_arguments("replay", "episode.json", "--json", "--out", "steps.csv").json
    assert result["return"] == pytest.approx(episode.discounted_return)
    assert len(read_rows("steps.csv")) == result["steps"] == episode.step_count
    assert (result["review"] is not None) == (workspace.level.world.model is not None)


def list_policy_arguments(workspace, names):
    return [part for name in names for part in ("--policy", workspace.get_policy(name))]


def list_admitted_policies(workspace):
    return [name for name, needs in POLICIES.items() if needs <= workspace.kind.capabilities]


def check_mark(workspace):
    """A policy that the level refuses costs only its own mark."""
    Path("pack").mkdir()
    workspace.run_arguments("export", *workspace.kind.list_arguments(), "--out", "pack/level.toml")
    Path("pack/pack.toml").write_text('format = 1\nname = "Pack"\nlevels = ["level.toml"]\n')
    arguments = *list_policy_arguments(workspace, POLICIES), "--episodes", EPISODE_COUNT
    statuses = (0,) if workspace.cell.list_refusals() else (0, 2)
    entries = workspace.run_json("evaluate", *arguments, level="pack", statuses=statuses)
    by_policy = {Path(entry["policy"]).name: entry for entry in entries}
    for name in POLICIES:
        entry = by_policy[Path(workspace.get_policy(name)).name]
        if name not in list_admitted_policies(workspace):
            assert "error" in entry
            continue
        assert "error" not in entry, entry
        check_report(entry, workspace.level, workspace.get_policy(name))
    if workspace.level.world.model is not None:
        assert (by_policy["random"]["score"], by_policy["optimal"]["score"]) == pytest.approx(
            (0, 1)
        )


def check_tournament(workspace):
    names = list_admitted_policies(workspace)
    arguments = *list_policy_arguments(workspace, names), "--tournament", "--episodes", 2
    standings = workspace.run_json("evaluate", *arguments)["standings"]
    assert len(standings) == len(names)
    assert np.mean([standing["score"] for standing in standings]) == pytest.approx(0.5)


def check_train(workspace):
    subject = workspace.cell.subject
    kind = BUILT_IN_LEARNERS[subject].kind if subject in BUILT_IN_LEARNERS else subject
    has_table = MODEL in workspace.kind.capabilities or workspace.cell.kind == "testbed"
    path = "agent.py" if subject == "class" and not has_table else "agent.npz"
    arguments = "train", *workspace.list_learner_arguments(), "--episodes", EPISODE_COUNT
    result = workspace.run_json(*arguments, "--log", "log.csv", "--out", path)
    rows = read_rows("log.csv")
    assert len(rows) == result["episodes"] == EPISODE_COUNT
    assert sum(int(row["length"]) for row in rows) == result["steps"]
    assert ("by_step" in result) == (kind == "bandit")
    assert kind == "class" or ("q" in result) == (kind in ("tabular", "update-rule"))
    check_report(result["evaluation"], workspace.level, path)
    if subject in BUILT_IN_LEARNERS:
        summary = workspace.run_command("train", "--from", path, "--episodes", 2).out
        assert BUILT_IN_LEARNERS[subject].load_class().title in summary


def check_sweep(workspace):
    arguments = *workspace.list_learner_arguments(), "--episodes", "4,8", "--seeds", 1
    result = workspace.run_json("sweep", *arguments, "--workers", 1, "--out", "runs.csv")
    assert len(result["runs"]) == 2
    assert sorted(int(row["episodes"]) for row in read_rows("runs.csv")) == [4, 8]


def check_make(workspace):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of unbounded observations
        check_env(pg.make(workspace.level), skip_render_check=True)
    for mode in ("ansi", "rgb_array"):
        environment = pg.make(workspace.level, render_mode=mode)
        _, info = environment.reset(seed=SEED)
        environment.step(int(info["action_mask"].argmax()))
        assert len(environment.render())


def check_make_vec(workspace):
    """With a seed each, the environments repeat the episodes of single ones."""
    vector, single = pg.make_vec(workspace.level, num_envs=2), pg.make(workspace.level)
    (observations, infos), (observation, _) = vector.reset(seed=[5, 6]), single.reset(seed=6)
    is_over = False
    while not is_over:
        assert observations in vector.observation_space
        assert np.array_equal(observations[1], observation)
        actions = infos["action_mask"].argmax(axis=1)
        observations, rewards, terminations, truncations, infos = vector.step(actions)
        observation, *outcome, _ = single.step(int(actions[1]))
        assert [rewards[1], terminations[1], truncations[1]] == pytest.approx(outcome)
        is_over = any(outcome[1:])
    _, infos = vector.reset(seed=SEED)
    for _ in range(2 * MAX_STEPS):
        observations, *_, infos = vector.step(infos["action_mask"].argmax(axis=1))
        assert observations in vector.observation_space
