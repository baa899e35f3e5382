"""Signals and a closed terminal, with real processes on a pseudoterminal."""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from playground.formats.agent_directory import list_saved_agents
from playground.formats.agent_file import read_agent

termios = pytest.importorskip("termios")

COMMAND = sys.executable, "-c", "from playground.cli.main import main; main()"
LEAVE_ALTERNATE_SCREEN, SHOW_CURSOR = b"\x1b[?1049l", b"\x1b[?25h"
TIMEOUT = 30  # seconds


class Terminal:
    def __init__(self, arguments):
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.slave, (24, 80))
        self.initial_attributes = termios.tcgetattr(self.slave)
        self.output = b""
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            start_new_session=True,
            env=os.environ | {"TERM": "xterm-256color"},
        )

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            assert time.monotonic() < deadline, self.output[-2000:]
            if select.select([self.master], [], [], 0.02)[0]:
                self.output += os.read(self.master, 65536)

    def wait_for_output(self, expected):
        self.wait_until(lambda: expected in self.output)
        self.output = self.output.partition(expected)[2]

    def wait_for_exit(self):
        self.wait_until(lambda: self.process.poll() is not None)
        return self.process.returncode

    def is_restored(self):
        return termios.tcgetattr(self.slave) == self.initial_attributes

    def finish_training(self):
        self.wait_for_output(b"Episode return")
        os.write(self.master, b">")
        self.wait_for_output(b"Finished")


@contextmanager
def open_terminal(*arguments):
    terminal = Terminal(arguments)
    try:
        yield terminal
    finally:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.slave)
        if terminal.master is not None:
            os.close(terminal.master)


def test_screen_restores_the_terminal_on_suspend_and_on_sigterm():
    with open_terminal("train", "lake", "--steps", 1200) as terminal:
        terminal.finish_training()
        terminal.process.send_signal(signal.SIGTSTP)
        terminal.wait_for_output(LEAVE_ALTERNATE_SCREEN)
        assert os.WIFSTOPPED(os.waitpid(terminal.process.pid, os.WUNTRACED)[1])
        assert terminal.is_restored()
        terminal.process.send_signal(signal.SIGCONT)
        terminal.wait_for_output(b"Finished")
        for signal_number in (signal.SIGCONT, signal.SIGTERM, signal.SIGTERM):
            terminal.process.send_signal(signal_number)
        for expected in (LEAVE_ALTERNATE_SCREEN, SHOW_CURSOR, b"Saved"):
            terminal.wait_for_output(expected)
        assert terminal.wait_for_exit() in (128 + signal.SIGTERM, -signal.SIGTERM)
        assert terminal.is_restored()
    [agent] = list_saved_agents()
    assert read_agent(agent.path).details["steps"] == 1200


@pytest.mark.parametrize("sends_sighup", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_closed_terminal_saves_the_agent(sends_sighup):
    with open_terminal("train", "lake", "--steps", 1200) as terminal:
        terminal.finish_training()
        os.close(terminal.master)
        terminal.master = None
        if sends_sighup:
            terminal.process.send_signal(signal.SIGHUP)
        terminal.process.wait(TIMEOUT)
    [agent] = list_saved_agents()
    assert read_agent(agent.path).details["steps"] == 1200


@pytest.mark.parametrize(
    "blocking_call",
    [
        "time.sleep(1000)",
        pytest.param("sum(range(10**15))", marks=pytest.mark.slow),  # never checks for signals
    ],
)
def test_sigint_stops_a_blocked_learner_and_saves_the_agent(tmp_path, blocking_call):
    rule_path = tmp_path / "rule.py"
    rule_path.write_text(
        "import time\ncount = 0\ndef update(q, s, a, *_):\n    global count\n    count += 1\n"
        f"    if count == 1500: print(input('name? ').upper()); {blocking_call}\n"
    )
    arguments = "train", "lake", "--learner", rule_path, "--steps", 2000, "--no-screen"
    with open_terminal(*arguments) as terminal:
        terminal.wait_for_output(b"name?")
        os.write(terminal.master, b"blocked\n")
        terminal.wait_for_output(b"BLOCKED")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.wait_for_exit() == 130, terminal.output.decode()
    [agent] = list_saved_agents()
    assert 1000 <= read_agent(agent.path).details["steps"] < 1500


def test_importing_installs_no_signal_handler():
    script = (
        "import signal\n"
        "get_handlers = lambda: [signal.getsignal(n) for n in sorted(signal.valid_signals())]\n"
        "before = get_handlers()\n"
        "import playground.cli.main, playground.signals\n"
        "assert get_handlers() == before"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
