"""The latest choices of each picker, and the packs that have been opened."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from playground.errors import InputError
from playground.formats.files import get_user_directory, read_json, write_json

MAX_CHOICE_COUNT = 50  # of each kind


class _RecentChoices(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    choices: list[str] = []  # newest first; a file's path is absolute


def load_recent_choices(kind: str) -> list[str]:
    """Return the choices, newest first. A missing or corrupt file has none."""
    choices = (read_json(_get_path(kind), _RecentChoices) or _RecentChoices()).choices
    return choices[:MAX_CHOICE_COUNT]


def add_recent_choice(kind: str, choice: str) -> None:
    """A failed write is ignored: the choice itself has already taken effect."""
    with suppress(InputError):
        _save_choices(kind, list(dict.fromkeys([choice, *load_recent_choices(kind)])))


def remove_recent_choice(kind: str, choice: str) -> None:
    _save_choices(kind, [other for other in load_recent_choices(kind) if other != choice])


def _save_choices(kind: str, choices: list[str]) -> None:
    write_json(_get_path(kind), _RecentChoices(choices=choices[:MAX_CHOICE_COUNT]))


def _get_path(kind: str) -> Path:
    return get_user_directory() / "recent" / f"{kind}.json"
