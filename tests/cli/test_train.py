import os
import signal

import numpy as np
import pytest

import playground as pg
from playground.agents.learning.run import Run
from playground.cli.training import job, saving
from playground.formats.agent_directory import list_saved_agents
from playground.formats.agent_file import read_agent

SHORT_RUN = "--steps", 2000, "--seed", 7


def test_json_output_matches_the_python_api(cli):
    fields = cli("train", "tictactoe", *SHORT_RUN, "--json").json
    run = pg.train("tictactoe", steps=2000, seed=7)
    assert (fields["steps"], fields["episodes"]) == (2000, run.episodes)
    assert np.array_equal(np.array(fields["q"], float), run.q)
    assert fields["evaluation"]["optimal_value"] == pytest.approx(191 / 192)
    assert fields["evaluation"]["value"] == pytest.approx(run.compute_greedy_value())


def test_summary_without_a_terminal_reports_the_optimum(cli):
    result = cli("train", "lake", "--slip", 0, "--steps", 8000, "--seed", 0)
    assert result.status == 0
    assert "optimal 0.9510" in result.out and "It is optimal." in result.out


@pytest.mark.parametrize("suffix", ["npz", "json", "csv"])
def test_saved_agent_has_the_reported_value_and_resumes(cli, tmp_path, suffix):
    output_path = tmp_path / f"agent.{suffix}"
    trained = cli(
        "train", "lake", *SHORT_RUN, "--learner", "SARSA", "--out", output_path, "--json"
    ).json
    evaluated = cli("evaluate", "lake", "--policy", output_path, "--json").json
    assert evaluated["value"] == pytest.approx(trained["evaluation"]["value"])
    resumed = cli("train", "lake", "--from", output_path, "--steps", 1, "--json").json
    assert (np.array(resumed["q"]) != trained["q"]).sum() <= 1
    assert resumed["settings"]["learner"] == "sarsa"
    assert "does not fit" in cli("train", "maze", "--from", output_path).err


@pytest.mark.parametrize(
    ("name", "expected_message"),
    [("existing.npz", "--force"), ("a.npzz", ".npz"), ("no/a.npz", "no directory")],
)
def test_invalid_output_path_is_rejected_before_training(cli, tmp_path, name, expected_message):
    (tmp_path / "existing.npz").write_text("original")
    result = cli("train", "lake", "--steps", 10**14, "--out", tmp_path / name)
    assert result.status == 2 and expected_message in result.err
    assert (tmp_path / "existing.npz").read_text() == "original"


def test_output_path_created_during_training_falls_back(cli, tmp_path):
    output_path, rule = tmp_path / "agent.npz", tmp_path / "rule.py"
    rule.write_text(
        f"open({str(output_path)!r}, 'w').close()\ndef update(q, s, a, *_): q[s, a] = 1"
    )
    result = cli("train", "lake", "--learner", rule, "--steps", 10, "--out", output_path)
    [agent] = list_saved_agents()
    assert result.status == 2 and str(agent.path) in result.err
    assert output_path.read_bytes() == b""


def test_interrupt_saves_to_the_agent_directory(cli, monkeypatch, home):
    def raise_interrupt(run, progress):
        run.run_steps(1200)
        raise KeyboardInterrupt

    monkeypatch.setattr(Run, "run_to_completion", raise_interrupt)
    result = cli("train", "lake", "--steps", 5000)
    assert result.status == 130 and "Stopped early" in result.out
    (home / "agents" / "corrupt.npz").write_text("not an agent")
    [agent] = list_saved_agents()
    assert (agent.name, agent.level_id) == ("lake-classic-q-learning-1", "lake/classic")
    assert "1,200 steps" in agent.summary


def test_mismatch_exits_with_1_and_user_output_goes_to_stderr(cli, tmp_path):
    rule = tmp_path / "rule.py"
    rule.write_text("def update(q, s, a, r, s2, alpha, gamma): print('hi'); q[s, a] += 1")
    result = cli(
        "train", "lake", "--learner", rule, "--against", "q-learning", *SHORT_RUN, "--json"
    )
    assert (result.status, result.json["difference"]["update"]) == (1, 1)
    assert "hi" in result.err


@pytest.mark.parametrize("level", ["classic/ten-arms", "classic/lookalikes", "gym:CliffWalking-v1"])
def test_q_table_has_one_row_per_observation(cli, level):
    result = cli("train", level, "--steps", 500, "--max-steps", 3, "--json")
    assert len(result.json["q"]) == pg.load(level).world.observation_count


def interrupt_after(monkeypatch, step_count, signal_number=signal.SIGINT):
    def run_until_signal(run, progress):
        run.run_steps(step_count)
        signal.raise_signal(signal_number)

    monkeypatch.setattr(Run, "run_to_completion", run_until_signal)


def get_step_count(path):
    return read_agent(path).details["steps"]


def write_failing_rule(tmp_path, update_count, statement):
    path = tmp_path / "rule.py"
    path.write_text(
        "import os\ncount = 0\ndef update(q, s, a, *_):\n    global count\n    count += 1\n"
        f"    if count == {update_count}: {statement}\n    q[s, a] = count\n"
    )
    return path


def test_policy_that_never_wins_is_not_optimal_when_values_are_tiny(cli, tmp_path):
    level_path = tmp_path / "corridor.txt"
    level_path.write_text("S" + "F" * 29 + "G\n")
    result = cli("train", level_path, "--gamma", 0.5, "--slip", 0, "--steps", 10, "--seed", 0)
    assert "It is optimal" not in result.out
    assert f"It is {0.5**29:.1e} (100%) short of the optimum." in result.out


def test_summary_names_the_opponent(cli):
    assert "perfect" in cli("train", "tictactoe", "--opponent", "perfect", "--steps", 10).out


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_signal_saves_the_agent_despite_a_second_during_the_save(
    cli, monkeypatch, tmp_path, signal_name
):
    signal_number = getattr(signal, signal_name)
    previous_handler = signal.getsignal(signal_number)
    interrupt_after(monkeypatch, 1200, signal_number)
    monkeypatch.setattr(os, "fsync", lambda descriptor: signal.raise_signal(signal_number))
    result = cli("train", "lake", "--out", tmp_path / "a.npz")
    assert result.status == 128 + signal_number and "Saved" in result.out + result.err
    assert get_step_count(tmp_path / "a.npz") == 1200
    assert signal.getsignal(signal_number) == previous_handler


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ignored_sighup_stays_ignored(cli, monkeypatch):
    interrupt_after(monkeypatch, 100, signal.SIGHUP)
    previous_handler = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        assert cli("train", "lake", "--steps", 100).status == 0
    finally:
        signal.signal(signal.SIGHUP, previous_handler)


@pytest.mark.parametrize(("step_count", "expected"), [(8, (2000, 8)), (1200, (1200, 2000))])
def test_interrupted_run_preserves_a_forced_output(
    cli, monkeypatch, tmp_path, step_count, expected
):
    pg.train("lake", steps=2000, seed=0).save(output_path := tmp_path / "good.npz")
    interrupt_after(monkeypatch, step_count)
    result = cli("train", "lake", "--out", output_path, "--force")
    [agent] = list_saved_agents()
    assert (get_step_count(output_path), get_step_count(agent.path)) == expected
    assert str(agent.path) in result.out


def test_late_learner_exception_saves_the_table(cli, tmp_path):
    rule_path = write_failing_rule(tmp_path, 1500, "raise ValueError('late')")
    result = cli("train", "lake", "--learner", rule_path, *SHORT_RUN, "--out", tmp_path / "a.npz")
    assert result.status == 2 and "ValueError: late" in result.err
    assert read_agent(tmp_path / "a.npz").q.max() == 1499


def test_learner_crash_is_reported_and_saves_the_last_checkpoint(cli, tmp_path):
    rule_path = write_failing_rule(tmp_path, 1500, "os._exit(0)")
    result = cli("train", "lake", "--learner", rule_path, *SHORT_RUN, "--json")
    assert (result.status, result.out) == (2, "")
    assert "rule.py failed: its process died (exit status 0)" in result.err
    [agent] = list_saved_agents()
    assert 1000 <= get_step_count(agent.path) == read_agent(agent.path).q.max()


def test_learner_subprocess_keeps_json_valid_and_exits_normally(cli, tmp_path):
    rule_path, log_path = tmp_path / "rule.py", tmp_path / "log.txt"
    rule_path.write_text(
        f"import os\nos.system('echo preparing')\nlog = open({str(log_path)!r}, 'w')\n"
        "def update(q, s, a, *_): log.write('.')"
    )
    result = cli("train", "lake", "--learner", rule_path, "--steps", 5, "--json")
    assert result.json["steps"] == 5 and "preparing" in result.err
    assert log_path.read_text() == "....."


@pytest.mark.parametrize("command", ["solve", "evaluate --policy random"])
def test_json_excludes_writes_to_descriptor_1(cli, monkeypatch, command):
    def write_noise(level, name):
        os.write(1, b"noise\n")
        return level

    monkeypatch.setattr("playground.cli.options.print_notes", write_noise)
    result = cli(*command.split(), "lake", "--json")
    assert result.json and "noise" in result.err


def test_memory_error_during_evaluation_saves_the_agent(cli, monkeypatch):
    def raise_memory_error(*arguments, **keywords):
        raise MemoryError

    monkeypatch.setattr(job, "evaluate_policy", raise_memory_error)
    result = cli("train", "lake", *SHORT_RUN)
    [agent] = list_saved_agents()
    assert result.status == 2 and "not enough memory" in result.err
    assert get_step_count(agent.path) == 2000 and str(agent.path) in result.err


@pytest.mark.parametrize(("threshold", "expected_count"), [(0, 1), (float("inf"), 0)])
def test_only_a_long_finished_run_is_saved_without_out(cli, monkeypatch, threshold, expected_count):
    monkeypatch.setattr(saving, "LONG_RUN_SECONDS", threshold)
    assert cli("train", "lake", *SHORT_RUN).status == 0
    assert len(list_saved_agents()) == expected_count


def test_unwritable_data_directory_warns_and_falls_back(cli, monkeypatch, home, tmp_path):
    home.touch()
    monkeypatch.chdir(tmp_path)
    interrupt_after(monkeypatch, 1200)
    result = cli("train", "lake")
    assert result.status == 130 and "PLAYGROUND_HOME" in result.err
    assert "Stopped early" in result.out
    assert get_step_count(tmp_path / "lake-classic-q-learning-1.npz") == 1200


def test_class_without_a_table_is_saved_as_a_policy_file(cli, tmp_path):
    (learner_path := tmp_path / "down.py").write_text(
        "class Down:\n    def act(self, state): return 1\n    def learn(self, *_): pass"
    )
    arguments = "lake", "--max-steps", 2, "--gamma", 0.1, "--learner", learner_path, "--steps", 5
    assert cli("train", *arguments, "--out", tmp_path / "a.py").status == 0
    namespace = {}
    exec((tmp_path / "a.py").read_text(), namespace)
    assert namespace["policy"](0, {}) == 1
