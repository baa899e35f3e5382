"""User code in a child process, as the screens run it."""

import os
import random
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from tqdm import tqdm

import playground as pg
from playground.agents.policies import isolated
from playground.agents.policies.loader import load_policy
from playground.agents.policies.opponents import apply_opponent
from playground.agents.session import Session
from playground.mdp.policy import Pending
from playground.usercode.captured_output import MAX_BUFFER_SIZE

LAKE = pg.load("lake/classic")
RIGHT = [0, 0, 1, 0]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses ps")


@pytest.fixture
def start_policy():
    policies = []

    def start_policy(spec, level=LAKE, **options):
        policies.append(load_policy(spec, level, isolated=True, **options))
        return policies[-1]

    yield start_policy
    for policy in policies:
        policy.close()


def wait_until(predicate):
    """Return the first result of `predicate` that is neither Pending nor false."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        try:
            if result := predicate():
                return result
            time.sleep(0.01)
        except Pending:
            pass
    raise AssertionError("timed out after 60 seconds")


def wait_for_probabilities(policy, state=0):
    return list(wait_until(lambda: policy.get_probabilities(state)))


def wait_for_output(policy, expected, state=None):
    text = [""]

    def poll_output():
        text[0] += policy.read_output()
        if expected in text[0]:
            return text[0]
        return state is not None and policy.get_probabilities(state) and False

    return wait_until(poll_output)


def test_isolated_policy_matches_in_process_policy(start_policy):
    class Agent:
        def reset(self):
            self.turns = 0

        def predict(self, state):
            return (self.turns + random.randrange(2)) % 4

        def observe(self, *step):
            self.turns += 1

    policy = start_policy(Agent())
    with pytest.raises(Pending):
        policy.get_probabilities(0)
    for number in range(5):
        episode = LAKE.create_episode(7, number)
        policy.start_episode(episode.policy_seed)
        while not episode.is_over:
            wait_until(lambda: episode.step_policy(policy))  # noqa: B023
        assert (
            episode.history
            == LAKE.create_episode(7, number).run_policy(load_policy(Agent(), LAKE)).history
        )


def test_output_is_captured_sanitized_and_truncated(start_policy, capfd):
    def policy(state):
        print("read", repr(sys.stdin.read()))
        os.write(1, b"\x1b[31mred\x1b[0m \x07\n")
        for _ in tqdm(range(50), mininterval=0):
            pass
        print("unfinished" if state == 0 else "x" * 10**6, end="")
        return 2

    child = start_policy(policy)
    assert wait_for_probabilities(child) == RIGHT
    lines = wait_for_output(child, "unfinished").splitlines()
    assert lines[:2] == ["read ''", "red "] and "50/50" in lines[2] and len(lines) == 4
    assert wait_for_probabilities(child, 1) == RIGHT
    assert len(wait_for_output(child, "more was printed")) < 2 * MAX_BUFFER_SIZE
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return 1 / 0", "line 2, in policy"),
        ("exit(4)", "it called exit(4)"),
        ("import os; os._exit(5)", "exit status 5"),
        ("import os; os.abort()", "its process died"),
        ("return 7", "it returned 7"),
        ("return (", "SyntaxError"),
    ],
)
def test_error_is_reported_until_the_file_changes(start_policy, write, body, expected):
    policy = start_policy(write("agent.py", f"def policy(state):\n    {body}\n"))
    for _ in range(2):
        with pytest.raises(pg.InputError) as error:
            wait_for_probabilities(policy)
        assert expected in str(error.value) and "agents" not in str(error.value)
    assert not policy.reload_if_changed()
    if body in ("return (", "import os; os.abort()"):  # one before it loads, and one after
        write("agent.py", "def policy(state):\n    return 'right'  # fixed\n")
        assert policy.reload_if_changed() and wait_for_probabilities(policy) == RIGHT


def test_change_to_an_imported_module_reloads(start_policy, write):
    write("helper.py", "ACTION = oops")
    policy = start_policy(
        write("agent.py", "from helper import ACTION\npolicy = lambda state: ACTION")
    )
    with pytest.raises(pg.InputError, match="NameError"):
        wait_for_probabilities(policy)
    write("helper.py", "ACTION = 2")
    assert policy.reload_if_changed() and wait_for_probabilities(policy) == RIGHT


def test_stale_response_is_discarded(start_policy, write):
    def wait_for_file(state):
        print("called")
        while not Path("go").exists():
            time.sleep(0.01)
        return state

    policy = start_policy(wait_for_file)
    wait_for_output(policy, "called", state=1)
    policy.start_episode(0)
    with pytest.raises(Pending):
        policy.get_probabilities(3)
    write("go", "")
    assert wait_for_probabilities(policy, 2) == RIGHT


HANGING_SOURCE = """
    import os, re
    def policy(state):
        if state == 0:
            print(os.getpid())
            re.match("(a+)+b", "a" * 99)  # native code that holds the GIL
        return 2
    """


def test_file_change_restarts_a_hanging_child(start_policy, write):
    policy = start_policy(write("agent.py", HANGING_SOURCE))
    wait_for_output(policy, "\n", state=0)
    write("agent.py", "policy = lambda state: 2")
    assert policy.reload_if_changed() and wait_for_probabilities(policy) == RIGHT


def test_new_episode_restarts_a_hanging_child(start_policy, write, monkeypatch):
    monkeypatch.setattr(isolated, "HANG_TIMEOUT", 0)
    policy = start_policy(write("agent.py", HANGING_SOURCE))
    wait_for_output(policy, "\n", state=0)
    policy.start_episode(0)
    assert wait_for_probabilities(policy, 1) == RIGHT


def has_exited(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")


@posix_only
def test_close_terminates_a_hanging_child(start_policy, write):
    policy = start_policy(write("agent.py", HANGING_SOURCE))
    pid = int(wait_for_output(policy, "\n", state=0))
    assert not has_exited(pid)
    policy.close()
    assert has_exited(pid)


@posix_only
def test_hanging_child_exits_when_its_parent_is_killed(write):
    command = [
        "-m",
        "playground",
        "evaluate",
        "lake",
        "--policy",
        write("agent.py", HANGING_SOURCE),
    ]
    with subprocess.Popen([sys.executable, *command], stderr=subprocess.PIPE) as parent:
        pid = int(parent.stderr.readline())
        assert not has_exited(pid)
        parent.kill()
    wait_until(lambda: has_exited(pid))


def test_killed_sweep_keeps_finished_runs_and_leaves_no_worker(write, home):
    rule = """
        import time
        def update(q, state, action, reward, next_state, alpha, gamma):
            if alpha > 0.3:
                print("stuck", flush=True)
                time.sleep(60)
    """
    options = ["--learner", write("rule.py", rule), "--alpha", "0.1,0.5", "--steps", "10"]
    command = ["-m", "playground", "sweep", "lake", *options, "--seeds", "1", "--workers", "2"]
    with subprocess.Popen([sys.executable, *command], stderr=subprocess.PIPE) as parent:
        assert parent.stderr.readline().strip() == b"stuck"
        wait_until(lambda: list(home.glob("sweeps/*.json")))
        parent.kill()
        parent.communicate(timeout=30)  # the pipe closes once no worker holds it


def test_exact_code_becomes_a_table(start_policy):
    policy = start_policy(lambda state: "right", exact=True)
    assert policy.build_table() is None
    assert wait_for_probabilities(policy) == RIGHT and policy.build_table()[14].tolist() == RIGHT


def test_exact_opponent_gives_the_level_a_model():
    def choose_uniformly(state, info):
        return info["action_mask"] / info["action_mask"].sum()

    level = apply_opponent(pg.load("tictactoe"), choose_uniformly, exact=True, isolated=True)
    assert pg.solve(level).start_value == pytest.approx(191 / 192)


def test_unpicklable_policy_is_rejected(start_policy):
    lock = threading.Lock()
    with pytest.raises(pg.InputError, match="Put it in a file"):
        start_policy(lambda state: lock.locked())


def test_stochastic_players_match_in_process_and_isolated(write):
    path = write(
        "stochastic.py",
        """
        import random
        import numpy as np

        def policy(state, info):
            free = np.flatnonzero(info["action_mask"])
            return random.choice([free[0], np.random.choice(free), np.random.choice(free)])
        """,
    )

    def play_games(isolated):
        level = apply_opponent(pg.load("tictactoe"), path, isolated=isolated)
        session = Session(level, load_policy(path, level, isolated=isolated), seed=4)
        for _ in range(5):
            while not session.episode.is_over:
                session.try_step()
            yield session.episode.history
            session.start_next_episode()
        if isolated:
            session.policy.close()
            level.opponent.close()

    assert list(play_games(isolated=True)) == list(play_games(isolated=False))
