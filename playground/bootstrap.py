"""Sets up a clone's virtual environment, with the standard library alone."""

import os
import signal
import subprocess
import sys
from hashlib import sha256
from pathlib import Path
from typing import NoReturn
lazy import compileall

CHECKOUT = Path(__file__).resolve().parent.parent
MARKER_NAME = "rl-playground"  # a directory of stamp files, only in environments created here


def prepare_environment(*groups: str) -> Path:
    """Return the interpreter of an environment with the project and its dependency `groups`."""
    directory = CHECKOUT / ".venv"
    if os.path.lexists(directory) and not (directory / MARKER_NAME).is_dir():  # user-created
        directory = CHECKOUT / ".venv-playground"
    requirements = [["--editable", str(CHECKOUT)], *(["--group", group] for group in groups)]
    return install_requirements(directory, sys.executable, requirements)


def install_requirements(directory: Path, base_python: str, requirements: list[list[str]]) -> Path:
    """Return the interpreter in `directory`, once each list of pip arguments is installed there."""
    python = directory / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    def get_stamp(*parts: object) -> Path:
        # A Python upgrade or a moved clone makes an environment unusable, and changes every stamp.
        identity = sys.version_info[:2], os.path.realpath(python), CHECKOUT, parts
        return directory / MARKER_NAME / sha256(repr(identity).encode()).hexdigest()[:16]

    project = (CHECKOUT / "pyproject.toml").read_bytes()
    missing = [entry for entry in requirements if not get_stamp(project, entry).exists()]
    if python.exists() and not missing:
        return python
    print(f"Setting up {directory}. This takes a minute, the first time only.", file=sys.stderr)
    if not (python.exists() and get_stamp().exists()):
        missing = requirements
        try:
            _run_setup_step(base_python, "venv", "--clear", str(directory))
        finally:  # mark an incomplete environment too, or it would be mistaken for the user's
            if directory.is_dir():
                (directory / MARKER_NAME).mkdir(exist_ok=True)
        get_stamp().touch()
    pip_arguments = [argument for arguments in missing for argument in arguments]
    _run_setup_step(python, "pip", "install", "-q", "--disable-pip-version-check", *pip_arguments)
    compileall.compile_dir(CHECKOUT / "playground", quiet=2)  # so that the first start is fast too
    for arguments in missing:
        get_stamp(project, arguments).touch()
    return python


def run_module(python: Path, module: str, *arguments: str) -> NoReturn:
    """Replace this process with `python -m module`, so that signals reach the module."""
    command = [str(python), "-m", module, *arguments]
    if sys.platform != "win32":
        os.execv(python, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # the console sends Ctrl+C to the child too
    sys.exit(subprocess.call(command))


def _run_setup_step(python: str | Path, module: str, *arguments: str) -> None:
    if subprocess.call([python, "-m", module, *arguments], cwd=CHECKOUT, stdout=sys.stderr):
        sys.exit(f"Setup failed in `{module}`, for the reason above. Fix it and run this again.")
