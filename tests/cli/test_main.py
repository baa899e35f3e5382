"""Behaviour that all commands share, and the list of levels."""

import signal
import subprocess
import sys

import pytest
from rich.console import Console

import playground as pg
from playground.cli import output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["sovle"], "sovle"), (["solve"], "LEVEL"), (["solve", "lake", "--seed", "x"], "--seed")],
)
def test_usage_error_prints_one_line(cli, arguments, cause):
    result = cli(*arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


def test_ascii_option_may_precede_the_command(cli):
    assert not cli("solve", "lake").out.isascii()
    assert cli("--ascii", "solve", "lake").out.isascii()


def test_tilde_expands_to_home_directory_in_every_path(cli, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert cli("solve", "lake", "--out=~/best.npz").status == 0
    assert cli("evaluate", "lake", "--policy=~/best.npz").status == 0
    pg.train("lake", steps=10).save("~/run.npz")
    pg.save_episode("~/episode.json", "lake", pg.rollout("lake"))
    assert {"best.npz", "run.npz", "episode.json"} <= {path.name for path in tmp_path.iterdir()}
    for option in ("--policy=~no-such-user/q.npy", "--policy=~no-such-user/mine.py"):
        assert "no such file" in cli("evaluate", "lake", option).err


def test_levels_lists_user_levels_including_invalid_ones(cli, home):
    (home / "levels").mkdir(parents=True)
    (home / "levels" / "pond.toml").write_text('game = "lake"\nname = "Pond"\nmap = "SG"')
    (home / "levels" / "broken.toml").write_text("game = ")
    entries = {level["id"]: level for level in cli("levels", "--json").json}
    assert (entries["my/pond"]["game"], entries["my/pond"]["name"]) == ("lake", "Pond")
    assert {"my/broken", "lake/classic"} <= entries.keys()
    assert pg.check("my/pond").shortest == 1


def test_progress_bar_survives_sigint_during_its_setup(monkeypatch):
    def interrupt_and_push_hook(console, hook, push_hook=Console.push_render_hook):
        signal.raise_signal(signal.SIGINT)
        push_hook(console, hook)

    monkeypatch.setattr(output, "PROGRESS_BAR_DELAY", -1)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr(Console, "push_render_hook", interrupt_and_push_hook)
    with output.show_progress_bar("Training") as update_bar:
        with pytest.raises(KeyboardInterrupt):
            update_bar(0.1)
        update_bar(0.2)


HOLD_LU_FACTORS = """
import sys, threading, time
from scipy.sparse import eye_array
from scipy.sparse.linalg import splu
from playground.cli.main import main
from playground.controllers.jobs import Job, JobRunner
ready = threading.Event()
def hold_factors(progress):
    factors = splu(eye_array(3, format="csc"))
    ready.set()
    threading.Event().wait()
Job(JobRunner(print, print)).start(hold_factors, print)
ready.wait()
sys.argv[1:] = ["--version"]
main()
"""


def test_exit_is_clean_while_a_background_job_holds_lu_factors():
    process = subprocess.run([sys.executable, "-c", HOLD_LU_FACTORS], capture_output=True)
    assert (process.returncode, process.stderr) == (0, b"")
