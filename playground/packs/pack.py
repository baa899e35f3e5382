"""A pack and its levels. Each level is read on demand, so an invalid one affects no other."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from playground.displayable import Displayable
from playground.errors import InputError, suggest_name
from playground.formats import catalogue
from playground.formats.files import parse_path
from playground.formats.level_file import locate_errors
from playground.formats.pack_file import (
    MANIFEST_NAME,
    PackFile,
    is_pack_path,
    normalize_file_name,
    read_pack_file,
)
from playground.formats.records import compute_fingerprint
from playground.games.keys import read_keys
from playground.text import to_printable
lazy from playground.formats.level_loader import load, load_pack_level
lazy from playground.games.level import Level
lazy from playground.packs.tasks import Task

type PackLike = Pack | str | os.PathLike[str]

_MAX_SEARCH_DEPTH = 4  # directories above a level in which its pack is searched for


class Pack(Displayable):
    """Levels in playing order. `id` is the argument PACK: `lake/`, or a path."""

    def __init__(self, file: PackFile) -> None:
        self.file, self.path, self.about = file, file.path, file.manifest.about
        self.is_built_in = self.path.parent == catalogue.BUILT_IN_DIRECTORY
        self.id = f"{self.path.name}/" if self.is_built_in else to_printable(str(self.path))
        self.name = file.manifest.name or self.path.resolve().stem
        self.levels = [PackLevel(self, *pair) for pair in enumerate(file.manifest.levels)]

    @property
    def is_editable(self) -> bool:
        return not self.is_built_in and self.file.files.archive is None

    def require_levels(self) -> None:
        if not self.levels:
            raise InputError(f"{self.id}: the pack has no levels. Add file names to `levels`.")

    def __iter__(self) -> Iterator[PackLevel]:
        return iter(self.levels)

    def __len__(self) -> int:
        return len(self.levels)

    def __repr__(self) -> str:
        return f"<Pack {self.id}>"


@dataclass(frozen=True, eq=False)
class PackLevel:
    pack: Pack
    index: int
    file_name: str

    @property
    def id(self) -> str:
        """The argument LEVEL of this level."""
        if self.pack.is_built_in:
            return self.pack.id + self.file_name.removesuffix(".toml")
        return to_printable(str(self.pack.path / self.file_name.replace("\\", "/")))

    def load_level(self, **changes: object) -> Level:
        """Build the level, with `changes` as in `load`. An invalid one raises `InputError`."""
        level = load_pack_level(self.pack.file.files, self.file_name, self.id, changes)
        self.read_task()
        return load(level, **{key: changes[key] for key in changes if key not in level.changes})

    def read_task(self) -> Task | None:
        file = self.pack.file
        if (table := file.manifest.tasks.get(self.file_name)) is None:
            return None
        with locate_errors(str(file.path / MANIFEST_NAME), file.text):
            key_path = "tasks", self.file_name
            return read_keys(Task, table, key_path).validate_conditions(key_path)

    @cached_property
    def task(self) -> Task | None:
        """None if there is no task, or if it is invalid, which `load_level` reports."""
        with suppress(InputError):
            return self.read_task()
        return None

    @cached_property
    def entry(self) -> catalogue.CatalogueEntry:
        """The level's name and keys. Only a plain map has to be built for them."""
        path, files = Path(self.file_name), self.pack.file.files
        if path.suffix.lower() != ".toml":
            with suppress(InputError):
                level = self.load_level()
                name, document = level.keys.name or path.stem, dict(level.document)
                return catalogue.CatalogueEntry(self.id, level.game, name, level.about, document)
        return catalogue.read_entry(self.id, path, lambda _: files.read_text(self.file_name))

    @cached_property
    def fingerprint(self) -> str:
        """The key of the level's record."""
        return compute_fingerprint(self.entry.document)

    @cached_property
    def task_fingerprint(self) -> str | None:
        """The key of the task's record. It changes with the rules and the conditions only."""
        if self.task is None:
            return None
        return compute_fingerprint({"rules": self.fingerprint, **self.task.get_conditions()})


def resolve_pack[T](argument: T | Pack) -> T | Pack:
    """Return the pack that an argument LEVEL names, or else the argument itself."""
    if isinstance(argument, str | os.PathLike):
        name = os.fsdecode(argument)
        if is_pack_path(parse_path(name)) or catalogue.find_group(name):
            return load_pack(name)
    return argument


def load_pack(pack: PackLike, /) -> Pack:
    """Load a pack from its directory or zip file, or a built-in one by name: load_pack("lake/")."""
    if isinstance(pack, Pack):
        return pack
    name, path = os.fspath(pack), parse_path(pack)
    if is_pack_path(path):
        return Pack(read_pack_file(path))
    if (group := catalogue.find_group(f"{name.removesuffix('/')}/")) is not None:
        return Pack(read_pack_file(catalogue.BUILT_IN_DIRECTORY / group))
    if path.exists():
        raise InputError(f"{name}: a pack is a zip file, or a directory with a {MANIFEST_NAME}.")
    fix_hint = suggest_name(name, [f"{group}/" for group in catalogue.list_groups()])
    raise InputError(f"{name}: there is no such pack. {fix_hint}")


def list_built_in_packs() -> list[Pack]:
    return [Pack(file) for file in catalogue.list_built_in_packs().values()]


def find_pack_level(level: Level) -> PackLevel | None:
    """Return the entry of `level` in the nearest enclosing pack that lists it."""
    if level.path is None:
        return None
    for directory in level.path.parents[:_MAX_SEARCH_DEPTH]:
        if is_pack_path(directory):
            file_name = level.path.relative_to(directory).as_posix()
            with suppress(InputError):
                for candidate in load_pack(directory):
                    with suppress(InputError):
                        if normalize_file_name(candidate.file_name) == file_name:
                            return candidate
    return None


def iterate_successors(level: PackLevel) -> Iterator[PackLevel]:
    """Yield the levels after `level`. A built-in pack continues with the next one."""
    yield from level.pack.levels[level.index + 1 :]
    if level.pack.is_built_in:
        groups = catalogue.list_groups()
        for group in groups[groups.index(level.pack.path.name) + 1 :]:
            yield from load_pack(catalogue.BUILT_IN_DIRECTORY / group)
