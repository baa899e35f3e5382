"""File input and output, with readable errors and atomic writes."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO
lazy import csv
lazy import json
lazy from glob import glob

import msgspec
lazy from platformdirs import user_data_path

from playground import limits
from playground.errors import InputError
from playground.signals import defer_signals


def parse_path(text: str | os.PathLike[str]) -> Path:
    """Expand ~, which no shell has done in `--out=~/x`, a form or a script."""
    return Path(os.path.expanduser(text))  # Path.expanduser raises for an unknown ~user


def get_user_directory() -> Path:
    """Return the directory of the user's levels, agents and records."""
    if override := os.environ.get("PLAYGROUND_HOME"):
        return parse_path(override)
    return user_data_path("rl-playground", appauthor=False)


def list_user_files(subdirectory: str, pattern: str) -> list[Path]:
    """Return the sorted matches, without hidden files. An unreadable directory has none."""
    directory = get_user_directory() / subdirectory
    return [directory / name for name in sorted(glob(pattern, root_dir=directory))]


def to_file_stem(text: str) -> str:
    """Return the words of `text` in lower case, joined by dashes. The result may be empty."""
    return "-".join(re.findall(r"[^\W_]+", text.lower()))


def iterate_numbered_names(stem: str) -> Iterator[str]:
    """Yield `stem`, and then `stem`-2, `stem`-3, and so on."""
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            # A pipe or a device reports no size, so the read is capped as well.
            size = os.fstat(file.fileno()).st_size
            data = b"" if size > limit else file.read(size or limit + 1)
    except OSError as error:
        # Windows reports "Permission denied" for a directory.
        cause = "it is a directory" if path.is_dir() else error.strerror
        raise InputError(f"{path}: cannot be read: {cause}. Check the path.") from None
    if max(size, len(data)) > limit:
        raise InputError(
            f"{path}: the file is past the limit of {limit // limits.MB} MB. Give a smaller one."
        )
    return data


def read_text(path: Path, limit: int = limits.LEVEL_FILE_BYTES) -> str:
    return decode_text(read_bytes(path, limit), path)


def decode_text(data: bytes, path: Path) -> str:
    """`path` names the source of `data` in an error."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    raise InputError(f"{path}, line {line}: this is not UTF-8 text. Save it as UTF-8.")


def read_json[T: msgspec.Struct](path: Path, struct_type: type[T]) -> T | None:
    """Read a file from `write_json`. Return None if it is missing or corrupt."""
    try:
        text = read_text(path, 4 * limits.LEVEL_FILE_BYTES)
        return msgspec.convert(json.loads(text), struct_type)
    except ValueError, RecursionError, msgspec.ValidationError:
        return None


def get_modification_stamp(path: Path | None) -> tuple[int, int] | None:
    """Return (mtime, size), or None if the file is missing, as it is while some editors save."""
    if path is None:
        return None
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def check_writable(path: Path, overwrite: bool = False) -> None:
    """Raise `InputError` if `path` cannot be written. Call this before long work."""
    try:
        with suppress(FileNotFoundError, NotADirectoryError):
            path.lstat()  # `exists` hides other errors, such as a name that is too long
        # /dev/stdout links to the shell's redirection target, which may be a regular file.
        is_stream = path.is_symlink() and path.is_relative_to("/dev")
        if is_stream or (path.exists() and not path.is_file()):
            raise InputError(f"{path}: this is a directory or a device. Give a file name.")
        if path.exists() and not overwrite:
            raise InputError(f"{path}: the file exists. Choose another name, or add --force.")
        directory = path.resolve().parent
        if not directory.is_dir():
            raise InputError(f"{path}: there is no directory {directory}. Create it first.")
        if not os.access(directory, os.W_OK):
            raise InputError(f"{path}: its directory is read-only. Choose another.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path}: the file is read-only. Choose another name.")
    except OSError as error:
        raise _build_write_error(path, error) from None


@contextmanager
def open_atomic(path: Path, overwrite: bool = False) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` on success. Creates parent directories."""
    try:
        target = path.resolve()  # write through a symbolic link
        target.parent.mkdir(parents=True, exist_ok=True)
        check_writable(path, overwrite)
        temporary_path = target.with_name(f".{os.urandom(6).hex()}.tmp")
        try:
            with temporary_path.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                check_writable(path, overwrite)
                temporary_path.chmod(target.stat().st_mode)
            with defer_signals():
                if not overwrite:
                    target.touch(exist_ok=False)  # fails if another process won the race
                temporary_path.replace(target)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise _build_write_error(path, error) from None


def write_bytes(path: Path, data: bytes, overwrite: bool = False) -> None:
    with open_atomic(path, overwrite) as file:
        file.write(data)


def write_text(path: Path, text: str, overwrite: bool = False) -> None:
    write_bytes(path, text.encode(errors="replace"), overwrite)


def format_csv(rows: Iterable[Iterable[object]]) -> str:
    """Return CSV text. Pass users' text through `escape_spreadsheet_text` first."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def write_json(path: Path, struct: msgspec.Struct) -> None:
    """Use `json`, which unlike msgspec encodes infinity and file names that are not UTF-8."""
    write_text(path, json.dumps(msgspec.to_builtins(struct)), overwrite=True)


def _build_write_error(path: Path, error: OSError) -> InputError:
    cause = error.strerror or error
    return InputError(
        f"{path}: cannot be written: {cause}. Nothing has changed; save it elsewhere."
    )
