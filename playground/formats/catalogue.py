"""The list of levels: the built-in ones, and those in the user directory."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from playground.errors import InputError
from playground.formats.files import get_user_directory, list_user_files, read_text
from playground.formats.level_file import parse_toml
from playground.formats.pack_file import MANIFEST_NAME, PackFile, read_pack_file

_PACKAGE = Path(__file__).parent.parent
# The levels are inside the package in a wheel, and beside it in a checkout.
_ROOT = _PACKAGE if (_PACKAGE / "levels").is_dir() else _PACKAGE.parent
BUILT_IN_DIRECTORY = _ROOT / "levels"
USER_GROUP = "my"  # the ids of the user's levels are my/NAME
_FIRST_GROUPS = ("course", "lake", "maze", "tictactoe", "textbook", "classic")


class CatalogueEntry(NamedTuple):
    id: str
    game: str
    name: str
    about: str
    document: dict[str, object]  # empty if the file cannot be read


def get_user_level_directory() -> Path:
    return get_user_directory() / "levels"


def list_groups() -> list[str]:
    """Return the directory names of the built-in packs, in playing order."""
    groups = sorted(path.parent.name for path in BUILT_IN_DIRECTORY.glob(f"*/{MANIFEST_NAME}"))
    return list(dict.fromkeys([*(group for group in _FIRST_GROUPS if group in groups), *groups]))


def find_group(pack_id: str) -> str | None:
    """Return the group of a built-in pack's id, such as "lake/"."""
    group = pack_id.lower().removesuffix("/")
    return group if pack_id.endswith("/") and group in list_groups() else None


def list_built_in_packs() -> dict[str, PackFile]:
    return {group: read_pack_file(BUILT_IN_DIRECTORY / group) for group in list_groups()}


def list_built_in_paths(groups: Iterable[str] | None = None) -> dict[str, Path]:
    """Return the paths by level id, in playing order. By default, `groups` is all of them."""
    return {
        f"{group}/{file_name.removesuffix('.toml')}": BUILT_IN_DIRECTORY / group / file_name
        for group in (list_groups() if groups is None else groups)
        for file_name in read_pack_file(BUILT_IN_DIRECTORY / group).manifest.levels
    }


def find_built_in_path(level_id: str) -> Path | None:
    """Read only the manifest of the level's own pack."""
    group = level_id.partition("/")[0]
    return list_built_in_paths([group]).get(level_id) if group in list_groups() else None


def list_user_paths() -> dict[str, Path]:
    return {f"{USER_GROUP}/{path.stem}": path for path in list_user_files("levels", "*.toml")}


def list_entries() -> list[CatalogueEntry]:
    """Return every level without building it. An unreadable one has its error as `about`."""
    paths = list_built_in_paths() | list_user_paths()
    return [read_entry(id, path) for id, path in paths.items()]


def read_entry(id: str, path: Path, read: Callable[[Path], str] = read_text) -> CatalogueEntry:
    try:
        document = parse_toml(read(path), str(path))
    except InputError as error:
        return CatalogueEntry(id, "?", path.stem, str(error), {})
    game, name, about = (str(document.get(key, "")) for key in ("game", "name", "about"))
    return CatalogueEntry(id, game.lower() or "?", name or path.stem, about, document)
