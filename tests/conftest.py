import gc
import itertools
import json
import re
import signal
import sys
import textwrap
from typing import NamedTuple

import pytest
from hypothesis import settings

from playground.cli.main import main
from playground.tui import interpreter
from tests import caches

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

# A background job or `nohup` ignores these signals, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


# The suite's heap is far larger than the application's, so each collection costs more.
interpreter.YOUNG_THRESHOLD = 200_000
gc.set_threshold(interpreter.YOUNG_THRESHOLD)

_directory_numbers = itertools.count()


@pytest.fixture(scope="session", autouse=True)
def shared_caches():
    with pytest.MonkeyPatch.context() as monkeypatch:
        caches.cache_board_solutions(monkeypatch)
        caches.cache_parsed_css(monkeypatch)
        yield


@pytest.fixture
def tmp_path(request, tmp_path_factory):
    """Overrides pytest's fixture, which lists all earlier tests' directories to number its own."""
    prefix = re.sub(r"\W", "_", request.node.name)[:26]
    return tmp_path_factory.mktemp(f"{prefix}_{next(_directory_numbers):04}", numbered=False)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A separate user data directory for each test."""
    monkeypatch.setenv("PLAYGROUND_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("NO_COLOR", raising=False)
    return tmp_path / "home"


class CommandResult(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd):
    """Runs a command in this process: cli("solve", "lake", "--json").json"""

    def run_command(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return CommandResult(exit_info.value.code, *capfd.readouterr())

    return run_command


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file into a temporary working directory: write("agent.py", "...")."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return name

    return write_file
