"""The launcher, with real virtual environments and without the installation step."""

import os
import subprocess
import sys
import venv

import pytest

from playground import bootstrap


@pytest.fixture
def setup_steps(tmp_path, monkeypatch):
    """Make `tmp_path` the clone, and return the list of the modules that the launcher runs."""
    (tmp_path / "pyproject.toml").write_text("[project]\n")
    (tmp_path / "playground").mkdir()
    modules, run_setup_step = [], bootstrap._run_setup_step

    def record_step(python, module, *arguments):
        modules.append(module)
        if module == "venv":
            run_setup_step(python, module, "--without-pip", *arguments)

    monkeypatch.setattr(bootstrap, "CHECKOUT", tmp_path)
    monkeypatch.setattr(bootstrap, "_run_setup_step", record_step)
    return modules


def test_each_requirement_is_installed_once(setup_steps, tmp_path):
    assert bootstrap.prepare_environment().parent.parent == tmp_path / ".venv"
    bootstrap.prepare_environment()
    assert setup_steps == ["venv", "pip"]
    bootstrap.prepare_environment("test")
    bootstrap.prepare_environment("test")
    (tmp_path / "pyproject.toml").write_text("[project]\nname = 'changed'\n")
    bootstrap.prepare_environment()
    assert setup_steps == ["venv", "pip", "pip", "pip"]


def test_user_created_venv_is_not_modified(setup_steps, tmp_path):
    def read_tree():
        paths = (tmp_path / ".venv").rglob("*")
        return {path: path.lstat().st_mtime_ns for path in paths}

    venv.create(tmp_path / ".venv", symlinks=os.name == "posix", system_site_packages=True)
    tree_before = read_tree()
    assert bootstrap.prepare_environment().parent.parent == tmp_path / ".venv-playground"
    assert read_tree() == tree_before


@pytest.mark.skipif(os.name != "posix", reason="the interpreter is a symbolic link on POSIX only")
@pytest.mark.parametrize("is_replaced", [True, False], ids=["upgraded", "uninstalled"])
def test_environment_is_rebuilt_once_after_interpreter_change(setup_steps, tmp_path, is_replaced):
    python = bootstrap.prepare_environment()
    python.unlink()
    python.symlink_to(tmp_path / "python3.16")
    if is_replaced:
        (tmp_path / "python3.16").touch()
    for _ in range(2):
        assert bootstrap.prepare_environment().resolve() == python.resolve()
    assert setup_steps == ["venv", "pip", "venv", "pip"]
    assert subprocess.call([python, "-c", ""]) == 0


def test_failed_installation_is_retried(setup_steps, monkeypatch):
    bootstrap.prepare_environment()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(bootstrap, "_run_setup_step", lambda *_: sys.exit("no network"))
        bootstrap.prepare_environment("test")
    bootstrap.prepare_environment("test")
    assert setup_steps == ["venv", "pip", "pip"]


@pytest.mark.parametrize("module", ["playground", "tests"])
def test_old_python_exits_with_version_message(module):
    code = (
        "import runpy, sys; sys.version_info, sys.version = (3, 12, 1), '3.12.1 (main)'\n"
        f"runpy.run_module({module!r}, run_name='__main__')"
    )
    command = [sys.executable, "-c", code]
    result = subprocess.run(command, cwd=bootstrap.CHECKOUT, capture_output=True, text=True)
    expected = "rl-playground needs Python 3.15 or later, and this is 3.12.1.\n"
    assert (result.returncode, result.stderr) == (1, expected)
