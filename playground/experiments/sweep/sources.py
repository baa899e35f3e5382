"""Tracks the user's files on which a run depends. Code can import or open any file at any time."""

import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from glob import glob
from pathlib import Path
from types import ModuleType
from typing import Any

from playground.formats.files import get_modification_stamp

type Stamp = tuple[int, int] | None

PACKAGE_DIRECTORY = Path(__file__).parents[2]
_LIBRARY_PREFIXES = (
    *(sysconfig.get_path(kind) for kind in ("stdlib", "platstdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(PACKAGE_DIRECTORY) + os.sep,
    *("/proc/", "/sys/", "/dev/"),
)
_opened_files: ContextVar[dict[str, Stamp] | None] = ContextVar("opened_files", default=None)
# A module stays imported between runs, and keeps the data that it read in an earlier one.
_digest_cache: dict[str, str] = {}


@contextmanager
def track_user_files() -> Iterator[dict[str, str]]:
    """Yield a dict that is filled on exit with each file's digest at the time that it was read."""
    _install_audit_hook()
    digests: dict[str, str] = {}
    stamps: dict[str, Stamp] = {}
    with _opened_files.set(stamps):
        yield digests
    for name, module in list(sys.modules.items()):
        # A script's functions are pickled by value, so the run's fingerprint covers them.
        if isinstance(module, ModuleType) and name not in ("__main__", "__mp_main__"):
            file = vars(module).get("__file__")
            if isinstance(file, str) and is_user_file(file) and file not in stamps:
                digests[file] = _hash_module_file(module, file)
    _digest_cache.update({file: _hash_file(file, stamp) for file, stamp in stamps.items() if stamp})
    digests |= _digest_cache


def are_files_unchanged(digests: Mapping[str, str]) -> bool:
    stamps = {file: get_modification_stamp(Path(file)) for file in digests}
    return all(digests[file] and digests[file] == _hash_file(file, stamps[file]) for file in stamps)


def list_installed_packages() -> frozenset[str]:
    """Return NAME-VERSION for each distribution. `importlib.metadata` would parse every one."""
    return frozenset(
        name.removesuffix(".dist-info")
        for directory in sys.path
        for name in glob("*.dist-info", root_dir=directory)
    )


def hash_package_sources() -> str:
    """Return a digest of this package's code and of Python's version."""
    digest = hashlib.sha256(sys.version.encode())
    for file in sorted(PACKAGE_DIRECTORY.rglob("*.py")):
        with suppress(OSError):  # an editor's lock file is a dangling link
            digest.update(file.read_bytes())
    return digest.hexdigest()


@cache
def _install_audit_hook() -> None:
    sys.addaudithook(_record_open_event)


def _record_open_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and (stamps := _opened_files.get()) is not None:
        file, _, flags = arguments
        is_read = not isinstance(file, int) and not flags & (os.O_WRONLY | os.O_RDWR)
        if is_read and is_user_file(file := os.path.abspath(os.fsdecode(file))):  # noqa: PTH100
            path = Path(file)
            stamps.setdefault(file, get_modification_stamp(path) if path.is_file() else None)


def is_user_file(file: str) -> bool:
    return not (file.startswith(_LIBRARY_PREFIXES) or "__pycache__" in file)


@cache
def _hash_module_file(module: ModuleType, file: str) -> str:
    """Cached, because a later edit does not affect a module that stays imported."""
    return _hash_file(file, get_modification_stamp(Path(file)))


@cache
def _hash_file(file: str, stamp: Stamp) -> str:
    """Return "" if the file is unreadable, or has been modified since `stamp`."""
    with suppress(OSError), Path(file).open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
        return digest if get_modification_stamp(Path(file)) == stamp else ""
    return ""
