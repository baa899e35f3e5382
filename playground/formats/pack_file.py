"""Reads a pack: a directory or a zip file with level files and a `pack.toml`.

A pack comes from someone else, so every read is confined to it.
"""

import os
import re
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import Annotated, NamedTuple
from unicodedata import normalize

from msgspec import Meta, Struct

from playground import limits
from playground.errors import InputError, LevelError, require_known_format, suggest_name
from playground.formats.files import decode_text, read_bytes
from playground.formats.level_file import locate_errors, parse_toml
from playground.games.keys import KeyTable, Text, read_keys
from playground.text import quote_value
lazy from playground.formats.pack_archive import PackArchive

FORMAT_VERSION = 1
MANIFEST_NAME = "pack.toml"
ARCHIVE_SUFFIX = ".zip"


class Manifest(Struct, kw_only=True, frozen=True):
    """The keys of `pack.toml`."""

    format: Annotated[int, Meta(ge=1, description=str(FORMAT_VERSION))] = FORMAT_VERSION
    name: Text = ""
    about: Text = ""
    levels: Annotated[tuple[str, ...], Meta(description='a list such as ["a.toml", "b.toml"]')]
    tasks: Annotated[
        dict[str, KeyTable], Meta(description='one table for each level, such as [tasks."a.toml"]')
    ] = {}


class PackFiles:
    """The files of a pack, by their names relative to `pack.toml`."""

    def __init__(self, path: Path, archive: PackArchive | None = None) -> None:
        """`path` is that of the directory or the zip file."""
        self.path, self.archive = path, archive

    def read_bytes(self, file_name: str, limit: int = limits.LEVEL_FILE_BYTES) -> bytes:
        name = normalize_file_name(file_name)
        if self.archive is not None:
            return self.archive.read_bytes(name, limit)
        path = self.path / name
        if not path.resolve().is_relative_to(self.path.resolve()):
            raise InputError(f"{path}: this links to a file outside the pack. Copy it in instead.")
        if path.exists() and not path.is_file():  # a read from a pipe would block
            raise InputError(f"{path}: this is not a regular file. List only level files.")
        return read_bytes(path, limit)

    def read_text(self, file_name: str, limit: int = limits.LEVEL_FILE_BYTES) -> str:
        return decode_text(self.read_bytes(file_name, limit), self.path / file_name)


class PackFile(NamedTuple):
    files: PackFiles
    manifest: Manifest
    text: str  # of `pack.toml`

    @property
    def path(self) -> Path:
        return self.files.path


def normalize_file_name(file_name: str) -> str:
    """Return `file_name` with forward slashes. Raise `InputError` if it could leave the pack."""
    path = PurePosixPath(file_name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or not path.parts or re.search("[:\0]", file_name):
        raise InputError(
            f"{quote_value(file_name)} is not a file name within the pack. Copy the file into the"
            f" pack, and give its path relative to {MANIFEST_NAME}."
        )
    return str(path)


def is_pack_path(path: Path) -> bool:
    """Return whether `path` is a pack's directory, zip file or manifest, valid or not."""
    if not path.is_file():
        return os.path.lexists(path / MANIFEST_NAME)
    if path.name == MANIFEST_NAME:  # a level may have that name too
        return not re.search(rb"(?m)^[ \t]*game[ \t]*=", read_bytes(path, limits.LEVEL_FILE_BYTES))
    return path.suffix.lower() == ARCHIVE_SUFFIX


def split_archive_path(path: Path) -> tuple[Path, str] | None:
    """Split `pack.zip/a.toml` into the zip file and the file name. Other paths give None."""
    for parent in path.parents:
        if parent.suffix.lower() == ARCHIVE_SUFFIX and parent.is_file():
            return parent, path.relative_to(parent).as_posix()
    return None


def open_pack_files(path: Path) -> PackFiles:
    if not path.is_file():
        return PackFiles(path)
    if path.name == MANIFEST_NAME:
        return PackFiles(path.parent)
    return PackFiles(path, PackArchive(path, MANIFEST_NAME))


def read_pack_file(path: Path) -> PackFile:
    """Read the manifest. An invalid level or task is reported only when it is read."""
    files = open_pack_files(path)
    text = files.read_text(MANIFEST_NAME, limits.PACK_MANIFEST_BYTES)
    return PackFile(files, parse_manifest(text, str(files.path / MANIFEST_NAME)), text)


def parse_manifest(text: str, source: str) -> Manifest:
    document = parse_toml(text, source)
    with locate_errors(source, text):
        require_known_format(document.get("format"), FORMAT_VERSION)
        manifest = read_keys(Manifest, document)
        fix_hint = "Split it into several packs."
        limits.require_within(len(manifest.levels), limits.PACK_LEVELS, "levels", fix_hint)
        # Many spellings of one name would multiply the bytes that a zip file unpacks to.
        names = (normalize("NFC", name.replace("\\", "/")) for name in manifest.levels)
        for file_name, count in Counter(str(PurePosixPath(name)) for name in names).items():
            if count > 1:
                message = f"levels has {quote_value(file_name)} {count} times. List it once."
                raise LevelError(message, ("levels",))
        for file_name in manifest.tasks:
            if file_name not in manifest.levels:
                raise LevelError(
                    f"tasks has {quote_value(file_name)}, which is not in levels."
                    f" {suggest_name(file_name, manifest.levels)}",
                    ("tasks", file_name),
                )
    return manifest
