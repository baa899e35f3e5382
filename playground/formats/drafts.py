"""Where an edited level is saved, and the autosaved drafts that survive a crash."""

import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from playground.errors import InputError
from playground.formats import catalogue, files
from playground.formats.level_writer import to_toml
from playground.games.editing.draft import DraftVersion
from playground.games.level import Level


class DraftOrigin(msgspec.Struct, frozen=True):
    source: str = ""  # the file that was opened, if any
    file: str = ""  # the file that saving writes; empty for an unsaved copy
    text: str = ""  # the TOML that was opened or last saved, whose comments are preserved

    @classmethod
    def from_level(cls, level: Level) -> DraftOrigin:
        if level.path is None:
            return cls()
        path, text = level.path.resolve(), level.text
        is_user_file = text and not path.is_relative_to(catalogue.BUILT_IN_DIRECTORY.resolve())
        return cls(str(path), str(path) if is_user_file else "", text)

    def describe_conflict(self, path: Path) -> str | None:
        """Return why saving to `path` would lose data, or None."""
        if not path.exists():
            return None
        if str(path) != self.file or not self.text:
            return f"{path} exists."
        with suppress(InputError):
            if files.read_text(path) == self.text:
                return None
        return f"{path} has changed on disk since it was opened."

    def save_document(
        self, document: Mapping[str, object], path: Path, overwrite: bool
    ) -> DraftOrigin:
        text = to_toml(document, self.text)
        files.write_text(path, text, overwrite)
        return DraftOrigin(str(path), str(path), text)


def resolve_save_path(name_or_path: str) -> Path:
    """A bare name is in the user's level directory. Anything that ends in .toml is a path."""
    name = name_or_path.strip()
    if name.lower().endswith(".toml"):
        path = files.parse_path(name).resolve()
    elif re.fullmatch(r"\w[\w -]{0,99}", name := name.removeprefix(f"{catalogue.USER_GROUP}/")):
        path = catalogue.get_user_level_directory().resolve() / f"{name}.toml"
    else:
        raise InputError("Give a name of letters, digits and dashes, or a path that ends in .toml.")
    if path.is_relative_to(catalogue.BUILT_IN_DIRECTORY.resolve()):
        raise InputError("That is the directory of the built-in levels. Choose another path.")
    return path


def find_unused_level_name(title: str) -> str:
    stem = files.to_file_stem(title.replace("×", "x"))[:40] or "level"
    used_names = {path.stem.lower() for path in catalogue.list_user_paths().values()}
    return next(name for name in files.iterate_numbered_names(stem) if name not in used_names)


class DraftFile(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    origin: DraftOrigin
    document: dict[str, object]


def list_unsaved_drafts() -> list[tuple[Path, DraftFile]]:
    """Newest first. A corrupt file is skipped, and not deleted."""
    entries = []
    for path in files.list_user_files("drafts", "*.json"):
        with suppress(OSError, InputError, RecursionError):
            if draft_file := files.read_json(path, DraftFile):
                DraftVersion.from_document(draft_file.document)
                entries.append((-path.stat().st_mtime, path, draft_file))
    return [(path, draft_file) for _, path, draft_file in sorted(entries)]


def delete_draft(path: Path) -> None:
    with suppress(OSError):  # another editor may have deleted it
        path.unlink()


class DraftAutosaver:
    """Writes the versions of one editor's draft to disk, in order, in a background thread.

    Draft files are immutable: each version gets a new file, and then its predecessor is deleted.
    Editors that resume the same file therefore cannot overwrite or delete each other's changes.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = path  # of the version that was resumed or last written
        self.error: str | None = None
        self._executor = ThreadPoolExecutor(1)

    def write_version(self, origin: DraftOrigin, version: DraftVersion) -> None:
        self._executor.submit(self._write_file, origin, version)

    def delete_file(self) -> None:
        self._executor.submit(self._replace_path, None)

    def close(self) -> None:
        self._executor.shutdown()

    def _write_file(self, origin: DraftOrigin, version: DraftVersion) -> None:
        path = files.get_user_directory() / "drafts" / f"{os.urandom(6).hex()}.json"
        try:
            files.write_json(path, DraftFile(origin=origin, document=version.document))
        except InputError as error:
            self.error = str(error)
        else:
            self.error = None
            self._replace_path(path)

    def _replace_path(self, path: Path | None) -> None:
        if self.path is not None:
            delete_draft(self.path)
        self.path = path
