"""Creating, editing and exporting a pack. Each edit is written at once, and keeps comments."""

import os
from collections.abc import Mapping
from pathlib import Path

from playground.errors import InputError
from playground.formats import catalogue
from playground.formats.files import iterate_numbered_names, to_file_stem, write_bytes, write_text
from playground.formats.level_file import parse_toml
from playground.formats.level_writer import to_toml
from playground.formats.pack_archive import write_archive
from playground.formats.pack_file import (
    ARCHIVE_SUFFIX,
    MANIFEST_NAME,
    normalize_file_name,
    parse_manifest,
)
from playground.games.level import Level
from playground.games.registry import build_level
from playground.packs.pack import Pack, load_pack


def create_pack(directory: Path, name: str, about: str = "", source: Pack | None = None) -> Pack:
    """Create a pack in `directory`: an empty one, or a copy of `source`. No file is replaced."""
    if directory.resolve().is_relative_to(catalogue.BUILT_IN_DIRECTORY.resolve()):
        raise InputError(
            f"{directory}: this is among the built-in levels. Choose another directory."
        )
    contents = {} if source is None else _read_level_files(source)
    original_text = "" if source is None else source.file.text
    for file_name in (MANIFEST_NAME, *contents):
        if os.path.lexists(directory / file_name):
            raise InputError(f"{directory / file_name}: the file exists. Choose another directory.")
    for file_name, data in contents.items():
        write_bytes(directory / file_name, data)
    document = {"levels": []} | parse_toml(original_text, MANIFEST_NAME)
    text = to_toml(document | {"name": name, "about": about}, original_text)
    write_text(directory / MANIFEST_NAME, text)
    return load_pack(directory)


def update_manifest(pack: Pack, changes: Mapping[str, object]) -> Pack:
    """Replace keys of `pack.toml`. A value of None deletes its key."""
    document = parse_toml(pack.file.text, MANIFEST_NAME) | dict(changes)
    return write_manifest(pack, to_toml(document, pack.file.text))


def write_manifest(pack: Pack, text: str) -> Pack:
    path = pack.path / MANIFEST_NAME
    if not pack.is_editable:
        raise InputError(f"{pack.id}: a built-in or zipped pack is read-only. Edit a copy.")
    if pack.file.files.read_text(MANIFEST_NAME) != pack.file.text:
        raise InputError(f"{path} has changed on disk, so this edit was not saved. Try it again.")
    parse_manifest(text, str(path))
    write_text(path, text, overwrite=True)
    return load_pack(pack.path)


def add_level(pack: Pack, level: Level, index: int) -> Pack:
    """Insert `level` at `index`. A level from outside the pack is copied into it, as TOML."""
    file_names, directory = list(pack.file.manifest.levels), pack.path.resolve()
    if level.text and level.path is not None and level.path.resolve().is_relative_to(directory):
        file_name = level.path.resolve().relative_to(directory).as_posix()
    else:
        build_level(level.document, level.id)  # it must not depend on an imported module
        stem = build_file_stem(level.id if level.path is None else level.path.stem)
        names = (f"{name}.toml" for name in iterate_numbered_names(stem))
        unlisted_names = (name for name in names if name not in file_names)
        file_name = next(name for name in unlisted_names if not os.path.lexists(directory / name))
        write_text(directory / file_name, to_toml(level.document, level.text))
    if file_name in file_names:
        raise InputError(f"{file_name} is already in the pack. Choose another level.")
    file_names.insert(index, file_name)
    return update_manifest(pack, {"levels": file_names})


def export_pack(pack: Pack, path: Path) -> None:
    """Write a zip file with the manifest and the listed levels, and no other file."""
    if path.suffix.lower() != ARCHIVE_SUFFIX:
        raise InputError(f"{path}: a pack is exported as a zip file. End the name in .zip.")
    pack.require_levels()
    contents = {MANIFEST_NAME: pack.file.text.encode(), **_read_level_files(pack)}
    write_archive(path, contents)


def build_file_stem(title: str) -> str:
    return to_file_stem(title)[:60] or "untitled"


def _read_level_files(pack: Pack) -> dict[str, bytes]:
    file_names = map(normalize_file_name, pack.file.manifest.levels)
    return {file_name: pack.file.files.read_bytes(file_name) for file_name in file_names}
