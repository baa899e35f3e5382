"""A failed save loses no data, for every file type and destination."""

import errno
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import playground as pg
from playground.cli import output
from playground.formats import catalogue, drafts, records
from playground.formats.agent_file import save_agent
from playground.formats.model_file import save_model
from playground.formats.recording import save_episode
from playground.games.editing.draft import DraftVersion
from tests.paths import SAMPLES

LAKE = pg.load("lake")
posix_only = pytest.mark.skipif(os.name != "posix", reason="links, pipes and devices")


def build_agent_saver(name):
    return lambda home, n: save_agent(home / name, LAKE, q=np.full((16, 4), n), overwrite=True)


SAVES = {
    "level": lambda home, n: drafts.DraftOrigin().save_document(
        {"gamma": n}, home / "a.toml", True
    ),
    "record": lambda home, n: records.save_record(
        records.Record(level="", rules="a", best_return=n)
    ),
    "theme": lambda home, n: records.save_theme(("light", "dark")[n]),
    "episode": lambda home, n: save_episode(
        home / "a.json", LAKE, LAKE.create_episode(n), overwrite=True
    ),
    "model": lambda home, n: save_model(home / "a.npz", pg.load(LAKE, gamma=n), True),
    **{name: build_agent_saver(name) for name in ("agent.npz", "agent.json", "agent.csv")},
}


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
def test_full_disk_preserves_the_saved_file(save, home, monkeypatch):
    def raise_disk_full(file):
        raise OSError(errno.ENOSPC, "No space left")

    save(home, 0)
    before = read_files(home)
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(pg.InputError, match="No space left"):
        save(home, 1)
    assert read_files(home) == before != {}


def test_kill_during_a_save_preserves_the_old_file(home):
    (path := home / "levels" / "a.toml").parent.mkdir(parents=True)
    path.write_text("old")
    script = """if True:
        import os, pathlib, sys
        from playground.formats.files import open_atomic
        with open_atomic(pathlib.Path(sys.argv[1]), overwrite=True) as file:
            file.write(b"ne"), file.flush(), os._exit(9)"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert (path.read_text(), catalogue.list_user_paths()) == ("old", {"my/a": path})


def test_unreadable_user_directory_is_treated_as_empty(home, monkeypatch):
    SAVES["record"](home, 0)

    def deny_access(original, path, *arguments, **keywords):
        if str(path).startswith(str(home)):
            raise PermissionError(errno.EACCES, "Permission denied")
        return original(path, *arguments, **keywords)

    for name in ("stat", "scandir"):
        monkeypatch.setattr(os, name, partial(deny_access, getattr(os, name)))
    assert not (
        catalogue.list_user_paths() or records.load_records() or list(drafts.list_unsaved_drafts())
    )


@posix_only
def test_out_follows_symlinks_and_rejects_special_files(cli, tmp_path):
    (link := tmp_path / "link.toml").symlink_to("real.toml")
    assert cli("export", "lake", "--out", link).status == 0
    assert cli("export", link, "--slip", "0", "--out", link, "--force").status == 0
    assert link.is_symlink() and pg.load(tmp_path / "real.toml").keys.slip == 0
    os.mkfifo(pipe := tmp_path / "pipe.toml")
    (null := tmp_path / "null.toml").symlink_to(os.devnull)
    for out in (pipe, null, tmp_path, "/dev/stdout"):
        result = cli("generate", "lake", "--out", out, "--force")
        assert result.status == 2 and "a directory or a device" in result.err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_full_disk_on_stdout_gives_a_one_line_error():
    with Path("/dev/full").open("w") as device:
        command = [sys.executable, "-m", "playground", "levels"]
        result = subprocess.run(command, stdout=device, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (2, "The output: No space left on device.\n")


def test_sample_level_loads():
    analysis = pg.check(SAMPLES / "level-v1.toml")
    assert (analysis.shortest, analysis.level.keys.slip) == (4, 0.2)
    assert analysis.level.layout.tiles["P"].reward == -0.1


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["check", SAMPLES / "episode-1.json"], "playground replay"),
        (["check", SAMPLES / "agent.csv"], "--policy"),
        (["check", SAMPLES / "agent.json"], "--policy"),
        (["check", SAMPLES], "it is a directory"),
        (["replay", SAMPLES / "agent.json"], "not a recorded episode"),
        (["replay", SAMPLES / "episode-1.json", "--out", "history.txt"], ".csv"),
        (["check", "lak"], "Did you mean lake?"),
        (["check", "textbook/robot"], "Did you mean classic/robot?"),
        (["check", "two-bite"], "Did you mean maze/two-bites?"),
        (["check", "qqq"], "playground levels"),
        (["sovle", "lake"], "Did you mean solve?"),
    ],
)
def test_wrong_file_type_or_name_gets_a_hint(arguments, expected, cli):
    result = cli(*arguments)
    assert result.status == 2 and expected in result.err


def test_level_file_never_imports_a_module(cli, tmp_path, monkeypatch):
    (tmp_path / "payload.py").write_text("raise SystemExit(7)")
    monkeypatch.syspath_prepend(tmp_path)
    for keys in ('id = "payload:A-v0"', 'id = "Taxi"\nentry_point = "payload:A"', 'id = "payload"'):
        (path := tmp_path / "level.toml").write_text(f'game = "gym"\n{keys}')
        assert cli("check", path).status == 2


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, names are always Unicode")
def test_level_with_non_utf_8_file_name_is_usable(cli, tmp_path):
    (path := tmp_path / os.fsdecode(b"\xe9tang.toml")).write_text('game = "lake"\nmap = "SG"')
    assert cli("solve", path, "--out", tmp_path / "agent.npz").status == 0
    level, autosaver = pg.load(path), drafts.DraftAutosaver()
    autosaver.write_version(
        drafts.DraftOrigin.from_level(level), DraftVersion.from_document(level.document)
    )
    autosaver.close()
    assert [Path(draft.origin.file) for _, draft in drafts.list_unsaved_drafts()] == [
        path.resolve()
    ]


def test_progress_bar_escapes_its_label(capsys, monkeypatch):
    monkeypatch.setattr(output, "PROGRESS_BAR_DELAY", -1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with output.show_progress_bar("[/bold]\x1b]0;lake") as report:
        report(0.5)
    assert "[/bold]?]0;lake" in capsys.readouterr().err
