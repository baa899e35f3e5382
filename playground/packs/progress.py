"""The player's progress through packs, and the packs that the player has opened."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from playground.errors import InputError
from playground.formats.files import get_user_directory, list_user_files
from playground.formats.pack_file import is_pack_path
from playground.formats.records import Record, load_records
from playground.packs.pack import Pack, PackLevel, resolve_pack
lazy from playground.formats.level_loader import LevelLike, load
lazy from playground.formats.recent_choices import (
    add_recent_choice,
    load_recent_choices,
    remove_recent_choice,
)
lazy from playground.formats.task_records import load_completed_tasks
lazy from playground.games.level import Level

_OPENED_PACKS = "pack"  # their kind among the recent choices
# Games whose episodes may have neither a win nor stars. There, any record completes a level.
_SCORED_GAMES = ("bandit", "cartpole", "trading", "graph", "gym")


class Progress(NamedTuple):
    records: dict[str, Record]  # by the level's fingerprint
    completed_tasks: set[str]

    def is_complete(self, level: PackLevel) -> bool:
        """A level is completed by its task or, without one, by a win or three stars."""
        if level.task_fingerprint is not None:
            return level.task_fingerprint in self.completed_tasks
        if not self.records or (record := self.records.get(level.fingerprint)) is None:
            return False
        is_scored = record.stars is None and level.entry.game in _SCORED_GAMES
        return record.won or record.stars == 3 or is_scored

    def count_completed(self, pack: Pack) -> int:
        return sum(map(self.is_complete, pack))

    def find_next_level(self, pack: Pack) -> PackLevel | None:
        """Return the level after the last complete one, or else the first that was skipped."""
        start = max((level.index + 1 for level in pack if self.is_complete(level)), default=0)
        candidates = pack.levels[start:] + pack.levels[:start]
        return next((level for level in candidates if not self.is_complete(level)), None)


def load_progress() -> Progress:
    return Progress(load_records(), load_completed_tasks())


def load_first_valid_level(
    candidates: Iterable[PackLevel], **changes: object
) -> tuple[Level, list[InputError]]:
    """Also return the errors of the skipped levels. If every level is invalid, raise the first."""
    errors: list[InputError] = []
    for candidate in candidates:
        try:
            return candidate.load_level(**changes), errors
        except InputError as error:
            errors.append(error)
    raise errors[0]


def resume_pack(pack: Pack, **changes: object) -> Level:
    """Load the level to play next, and list the pack on the home screen."""
    pack.require_levels()
    next_level = load_progress().find_next_level(pack)
    start = 0 if next_level is None else next_level.index
    level, errors = load_first_valid_level(pack.levels[start:] + pack.levels[:start], **changes)
    remember_pack(pack)
    return replace(level, notes=(*level.notes, *(f"Skipped {error}" for error in errors)))


def load_level_or_resume(argument: LevelLike | Pack, /, **changes: object) -> Level:
    """Like `load`, but a pack gives the level to play next."""
    if isinstance(resolved := resolve_pack(argument), Pack):
        return resume_pack(resolved, **changes)
    return load(resolved, **changes)


def get_user_pack_directory() -> Path:
    return get_user_directory() / "packs"


def list_user_pack_paths() -> list[Path]:
    """Return the packs in the user directory, and the opened ones that still exist."""
    paths = [*list_user_files("packs", "*"), *map(Path, load_recent_choices(_OPENED_PACKS))]
    unique_paths = {path.resolve() for path in paths if is_pack_path(path)}
    return sorted(unique_paths, key=lambda path: (path.name.casefold(), path))


def remember_pack(pack: Pack) -> None:
    if not pack.is_built_in:
        add_recent_choice(_OPENED_PACKS, str(pack.path.resolve()))


def forget_pack(path: Path) -> None:
    """Take an opened pack off the home screen. Its files and its records are kept."""
    if path.parent == get_user_pack_directory().resolve():
        raise InputError(f"{path}: every pack in this directory is listed. Move it elsewhere.")
    remove_recent_choice(_OPENED_PACKS, str(path))
