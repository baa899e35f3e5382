"""`--log`, `run.log` and `--alpha 1/n`."""

import csv

import numpy as np
import pytest

import playground as pg
from playground.agents.learning.registry import list_learner_names
from tests.agents.learning.worlds import build_graph


class ForwardAgent:
    def act(self, state):
        return 0

    def learn(self, state, action, reward, next_state, terminated):
        pass


@pytest.mark.parametrize("learner", ["q-learning", ForwardAgent])
@pytest.mark.parametrize(("max_steps", "row"), [(5, [2, 3, 2, "win"]), (1, [1, 1, 1, "timeout"])])
def test_log_has_a_row_for_each_episode(learner, max_steps, row):
    transitions = [("a", "go", "b", 1), ("b", "go", "end", 2)]
    level = build_graph(transitions, gamma=0.5, ends={"end": "win"}, max_steps=max_steps)
    log = pg.train(level, learner, episodes=300, log=True).log
    assert list(log) == ["episode", "length", "total_reward", "discounted_return", "outcome"]
    assert list(map(list, zip(*log.values(), strict=True))) == [[n + 1, *row] for n in range(300)]
    assert log.length is log["length"]


def test_command_writes_the_same_log_and_replaces_no_file(cli, tmp_path):
    path, run = tmp_path / "log.csv", pg.train("lake", episodes=50, seed=1, log=True)
    arguments = "train", "lake", "--episodes", 50, "--seed", 1, "--log", path
    assert cli(*arguments).status == 0
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert [float(row["discounted_return"]) for row in rows] == run.log.discounted_return.tolist()
    assert run.log.length.sum() == run.steps
    assert "the file exists" in cli(*arguments).err
    assert np.array_equal(pg.train("lake", episodes=50, seed=1).q, run.q)


@pytest.mark.parametrize("learner", sorted({*list_learner_names("tabular")} - {"double-q"}))
def test_sample_average_is_the_mean_reward(learner):
    level = build_graph([("a", "go", "end", {"mean": 3, "sd": 2})], ends={"end": "win"})
    run = pg.train(level, learner, alpha="1/n", initial_q=50, episodes=40, seed=0, log=True)
    assert run.q[0, 0] == pytest.approx(run.log.total_reward.mean())
    assert run.metadata["settings"]["alpha"] == "1/n"


def test_one_step_lookahead_is_sarsa():
    settings = {"alpha": 0.3, "epsilon": 0.2, "initial_q": 0, "steps": 2000, "seed": 0}
    run = pg.train("lake", "n-step-sarsa", params={"n": 1}, **settings)
    assert np.array_equal(run.q, pg.train("lake", "sarsa", **settings).q)
