"""`evaluate`, from Python and as a command."""

import json
import math
import random
import signal
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import playground as pg
from playground.agents.policies.loader import load_policy
from playground.experiments.evaluation import simulation
from playground.experiments.evaluation.batch import PolicyResult
from playground.experiments.evaluation.evaluator import evaluate_policy
from playground.experiments.evaluation.ranking import rank_results
from tests.paths import EXAMPLES

FIELDS = {"exact", "max_steps", "value", "optimal_value", "total_reward", "ceiling", "steps"}


def load_loop_level(write, **keys):
    """One state with reward 1 at every step."""
    text = """
        game = "graph"
        start = "a"
        transitions = [{ from = "a", action = "stay", to = "a", reward = 1 }]
        """
    return pg.load(write("loop.toml", text), **keys)


def test_exact_report_json(cli):
    report = cli("evaluate", "lake/gym-4x4", "--policy", "optimal", "--json").json
    assert report.keys() >= FIELDS and "episodes" not in report and "ci95" not in report
    assert (report["exact"], report["max_steps"], report["giveaways"]) == (True, 100, [])
    expected = {"value": 0.542026, "optimal_value": 0.542026, "ceiling": 0.744190}
    assert {key: report[key] for key in expected} == pytest.approx(expected, abs=1e-6)
    assert list(report["outcomes"]) == ["win", "loss", "draw", "timeout"]
    assert sum(report["outcomes"].values()) == pytest.approx(1)


def test_random_tictactoe_matches_published_outcomes():
    outcomes = pg.evaluate("tictactoe", "random").outcomes
    assert (outcomes["win"], outcomes["loss"]) == pytest.approx((737 / 1260, 121 / 420))


def test_printed_report_has_the_board_ceiling_and_regrets(cli):
    out = cli("evaluate", "lake/gym-4x4", "--policy", "random").out
    for expected in (
        "←↓→↑",
        "Exact.",
        "optimal 0.7442",
        "win 1.4%",
        "undiscounted",
        "(row 1, column 0)",
    ):
        assert expected in out
    assert cli("evaluate", "lake", "--policy", "random", "--ascii").out.isascii()


def test_simulation_matches_episodes_with_the_same_seed():
    level = pg.load("lake/classic", max_steps=12)
    policy = load_policy(lambda state: [0.1, 0.4, 0.4, 0.1], level)
    episodes = [level.create_episode(3, number).run_policy(policy) for number in range(30)]
    report = evaluate_policy(level, policy, episodes=30, seed=3)
    totals = [episode.total_reward for episode in episodes]
    assert report.total_reward == pytest.approx(statistics.mean(totals))
    assert report.steps == pytest.approx(statistics.mean(len(e.history) for e in episodes))
    assert report.ci95 == pytest.approx(2.04523 * statistics.stdev(totals) / math.sqrt(30))


def test_estimated_value_has_no_step_limit(write):
    report = pg.evaluate(
        load_loop_level(write, gamma=0.9, max_steps=5), lambda state: 0, episodes=200
    )
    assert (report.total_reward, report.outcomes["timeout"]) == (5, 1)
    assert report.value == pytest.approx(10, abs=1e-6)


@pytest.mark.parametrize(("gamma", "value"), [(0.99, 0.542026), (1, 14 / 17)])
def test_interval_contains_the_true_value_despite_truncation(gamma, value):
    level = pg.load("lake/gym-4x4", gamma=gamma, max_steps=15)
    best = pg.solve(level).policy
    report = pg.evaluate(level, lambda state: best[state], episodes=3000, seed=0)
    assert report.outcomes["timeout"] > 0.5
    assert abs(report.value - value) < report.value_ci95 < 0.06


def test_divergent_estimate_is_unknown(write):
    report = pg.evaluate(load_loop_level(write, gamma=1), lambda state: 0, episodes=5)
    assert report.value is None and "still went on" in str(report)
    assert pg.evaluate(load_loop_level(write, gamma=1), "random").value == math.inf


def test_stalled_policy_has_value_zero_at_gamma_one():
    assert pg.evaluate("lake", lambda state: "left", episodes=5, gamma=1, slip=0).value == 0


def test_error_past_the_step_limit_preserves_the_total_reward():
    class Script:
        def reset(self):
            self.moves = ["left"] * 3

        def __call__(self, state):
            return self.moves.pop()

    report = pg.evaluate("lake", Script, episodes=5, slip=0, max_steps=3)
    assert (report.total_reward, report.value) == (0, None) and "IndexError" in report.notes[0]


def test_slow_code_runs_fewer_episodes(monkeypatch):
    assert pg.evaluate("classic/startups", lambda state: "big").episodes == 10_000
    monkeypatch.setattr(simulation, "TIME_BUDGET", 1e-9)
    report = pg.evaluate("classic/startups", lambda state: "big")
    assert (report.episodes, report.interrupted) == (1000, False)


def test_interrupt_returns_a_partial_estimate():
    calls = iter(range(7))

    def policy(state):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return "big"

    report = pg.evaluate("classic/startups", policy)
    assert (report.episodes, report.interrupted) == (7, True) and "Stopped early" in str(report)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_sigint_during_a_hang_prints_a_partial_estimate(write):
    text = """
        import time
        calls = []
        def policy(state):
            calls.append(time.sleep(0.15))
            if len(calls) == 4:
                print("hanging")
                time.sleep(99)
            return "big"
        """
    command = ["evaluate", "classic/startups", "--json", "--policy", write("slow.py", text)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    default = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(
        [sys.executable, "-m", "playground", *command], **pipes, **default
    ) as run:
        assert run.stderr.readline() == b"hanging\n"
        run.send_signal(signal.SIGINT)
        report = json.loads(run.stdout.read())
    assert (report["episodes"], report["interrupted"], run.returncode) == (3, True, 130)


@pytest.mark.parametrize(
    "settings", [{"episodes": 0}, {"episodes": 1.5}, {"seed": -1}, {"table": "v"}]
)
def test_invalid_setting_is_named_in_the_error(settings):
    with pytest.raises(pg.InputError, match=next(iter(settings))):
        pg.evaluate("lake", "random", **settings)


def test_world_without_a_model_has_null_optima(cli):
    report = cli(
        "evaluate", "classic/cartpole", "--policy", "random", "--episodes", 200, "--json"
    ).json
    assert (report["exact"], report["optimal_value"], report["ceiling"]) == (False, None, None)
    assert 18 < report["total_reward"] == pytest.approx(report["steps"]) and report["steps"] < 27


def test_code_receives_observations_and_not_states():
    level, observations = pg.load("classic/lookalikes"), set()
    action_count = len(level.actions)
    report = pg.evaluate(
        level, lambda s: observations.add(s) or np.ones(action_count) / action_count, exact=True
    )
    assert max(observations) < level.world.observation_count < level.model.state_count
    assert report.value == pytest.approx(pg.evaluate(level, "random").value)
    assert "bound" in str(report)


def test_printed_output_goes_to_stderr_and_command_matches_api(cli, write):
    text = """
        import os, random
        print("loading")
        def policy(state):
            os.write(1, b"thinking\\n")
            return random.randrange(4)
        """
    file = write("noisy.py", text)
    result = cli("evaluate", "lake", "--policy", file, "--json", "--episodes", 300, "--seed", 5)
    assert result.err.startswith("loading\nthinking\n") and result.err.count("\n") <= 501
    assert result.json.keys() >= FIELDS and (result.json["exact"], result.json["episodes"]) == (
        False,
        300,
    )
    assert result.json["value"] == pg.evaluate("lake", file, episodes=300, seed=5).value


def test_system_exit_in_a_policy_is_reported(cli, write):
    result = cli("evaluate", "lake", "--json", "--policy", write("a.py", "def policy(s): exit(0)"))
    assert (result.status, result.out) == (2, "") and "it called exit(0)" in result.err


def test_directory_is_ranked_with_failures_last(cli, write):
    source = (EXAMPLES / "lake_policy.py").read_text()
    write("class/ann.py", source), write("class/bob.py", source), write("class/notes.md", "")
    write("class/crash.py", "import os\ndef policy(state): os._exit(1)")
    write("class/hang.py", "import time\ndef policy(state): time.sleep(600)")
    write("class/left.json", json.dumps(["left"] * 16)), write("class/wrong.json", "[0]")
    options = "--episodes", 200, "--timeout", 2, "--json"
    result = cli("evaluate", "lake", "--policy", "class", "--policy", "optimal", *options)
    rows = {Path(row["policy"]).stem: row for row in result.json}
    ranks = {name: row.get("rank") for name, row in rows.items()}
    assert list(ranks.items())[:4] == [("optimal", 1), ("ann", 2), ("bob", 2), ("left", 4)]
    assert "died" in rows["crash"]["error"] and "no action after 2" in rows["hang"]["error"]
    assert "needs 16 x 4" in rows["wrong"]["error"] and (result.status, len(rows)) == (2, 7)


def test_glob_pattern_is_ranked_in_one_table(cli, write):
    files = [write(f"{name}.json", json.dumps([name] * 16)) for name in ("down", "up")]
    shell_result, command_result = (
        cli("evaluate", "lake", "--policy", *arguments) for arguments in (files, ["*.json"])
    )
    assert shell_result == command_result and command_result.status == 0
    assert [line.split()[:2] for line in command_result.out.splitlines()[1:3]] == [
        ["1", "up.json"],
        ["2", "down.json"],
    ]


def test_policy_file_can_be_the_opponent(cli):
    file = EXAMPLES / "tictactoe_policy.py"
    command = "evaluate", "tictactoe", "--policy", file, "--opponent", file, "--json"
    exact, simulated = (
        cli(*command, "--exact").json,
        cli(*command, "--episodes", 500, "--seed", 1).json,
    )
    assert exact["exact"] and not simulated["exact"]
    assert abs(exact["total_reward"] - simulated["total_reward"]) < simulated["ci95"]


def test_example_policies_win():
    assert pg.evaluate("lake", EXAMPLES / "lake_policy.py", exact=True, slip=0).steps == 6
    assert pg.evaluate("maze", EXAMPLES / "maze_policy.py", episodes=2).total_reward > 5


def test_identical_policies_tie_despite_different_episode_counts():
    def build_result(name, policy, episodes):
        return PolicyResult(name, pg.evaluate("lake", policy, episodes=episodes, seed=0))

    results = [
        build_result("slow", lambda state: "down", 1000),
        build_result("fast", lambda state: "down", 2000),
        build_result("other", lambda state: "up", 1000),
    ]
    assert results[0].report.value != results[1].report.value
    ranks = {result.name: result.rank for result in rank_results(results)[0]}
    assert ranks["slow"] == ranks["fast"] != ranks["other"]


def test_policies_that_differ_past_the_limit_do_not_tie():
    level = pg.load("maze", map="S..C", max_steps=2, gamma=0.5, tiles={"C": {"ends": "win"}})
    slow = PolicyResult("slow", pg.evaluate(level, lambda state: "left", episodes=1000))
    fast = PolicyResult("fast", pg.evaluate(level, lambda state: "right", episodes=1001))
    assert [(result.name, result.rank) for result in rank_results([slow, fast])[0]] == [
        ("fast", 1),
        ("slow", 2),
    ]


def test_ranking_names_skipped_files_and_the_user_frame(cli, write):
    write("class/kim.py", "import numpy as np\nq = np.load('kim.bin')")
    write("class/kim.bin", "")
    write("class/tom.py.txt", "")
    result = cli("evaluate", "lake", "--policy", "class")
    assert "kim.bin, tom.py.txt" in result.err
    assert 'kim.py", line 2' in result.out
    assert "beside the code" in result.out


def test_ranking_names_the_line_of_a_syntax_error(cli, write):
    policy_file = write("typo.py", "\n\ndef policy(state:")
    result = cli("evaluate", "lake", "--policy", policy_file, "--policy", "random")
    assert result.out.rstrip().endswith('typo.py", line 3')


def test_empty_policy_argument_is_not_the_current_directory(cli, write):
    write("left.json", json.dumps(["left"] * 16))
    result = cli("evaluate", "lake", "--policy", "")
    assert (result.status, result.out) == (2, "")


def test_rollout_preserves_global_rng_state():
    before = random.getstate()
    pg.rollout("lake", lambda state: random.randrange(4), seed=0)
    assert random.getstate() == before
