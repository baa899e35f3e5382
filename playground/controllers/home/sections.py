"""The levels and saved agents that the home screen lists, grouped into sections."""

from __future__ import annotations  # or NamedTuple would evaluate them, and resolve lazy imports

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, NoReturn

from playground.errors import InputError, prefix_errors
from playground.formats.catalogue import list_user_paths, read_entry
from playground.formats.files import list_user_files
from playground.formats.records import compute_fingerprint
from playground.packs.pack import Pack, PackLevel, list_built_in_packs, load_pack
from playground.packs.progress import list_user_pack_paths
lazy from playground.formats.agent_directory import list_saved_agents
lazy from playground.formats.agent_file import read_agent
lazy from playground.formats.level_loader import load
lazy from playground.games.grid.generators.registry import DIFFICULTIES, generate_by_difficulty
lazy from playground.games.level import Level
lazy from playground.games.registry import build_level

RANDOM_TITLE, USER_TITLE = "Random", "Mine"


class Item(NamedTuple):
    name: str
    description: str
    load_level: Callable[[], Level]
    fingerprint: str = ""  # the key of its record
    agent_path: Path | None = None
    pack_level: PackLevel | None = None


@dataclass(frozen=True)
class Section:
    """Its levels are read only when it is shown."""

    title: str
    list_items: Callable[[], list[Item]]
    pack: Pack | None = None
    path: Path | None = None  # of a user's pack, even an invalid one

    @cached_property
    def items(self) -> list[Item]:
        fix_hint = " Press K to add some." if self.pack is not None else ""
        message = f"There are no levels here.{fix_hint}"
        return self.list_items() or [_create_error_item("No levels", message)]


def list_sections(random_level_seed: int) -> list[Section]:
    """Return every section but the user's packs."""
    sections = [_create_pack_section(pack) for pack in list_built_in_packs()]
    sections.append(Section(RANDOM_TITLE, partial(_list_random_levels, random_level_seed)))
    if list_user_paths() or list_user_files("agents", "*.npz"):
        sections.append(Section(USER_TITLE, lambda: _list_user_levels() + _list_agents()))
    return sections


def list_user_pack_sections() -> list[Section]:
    return [create_user_pack_section(path) for path in list_user_pack_paths()]


def create_user_pack_section(path: Path) -> Section:
    try:
        return _create_pack_section(load_pack(path), path)
    except InputError as error:
        items = [_create_error_item("Invalid pack", str(error))]
        return Section(path.name, lambda: items, path=path)


def load_agent_level(agent_path: Path) -> Level:
    """Return the level that a saved agent was trained on."""
    agent = read_agent(agent_path)
    if agent.document is None:
        return load(agent.level_id)
    with prefix_errors(agent_path):
        return build_level(agent.document, agent.level_id)


def _create_pack_section(pack: Pack, path: Path | None = None) -> Section:
    def create_item(level: PackLevel) -> Item:
        entry = level.entry
        return Item(entry.name, entry.about, level.load_level, level.fingerprint, None, level)

    return Section(pack.name, lambda: [create_item(level) for level in pack], pack, path)


def _create_error_item(name: str, message: str) -> Item:
    def raise_error() -> NoReturn:
        raise InputError(message)

    return Item(name, message, raise_error)


def _list_user_levels() -> list[Item]:
    entries = (read_entry(id, path) for id, path in list_user_paths().items())
    return [
        Item(entry.name, entry.about, partial(load, entry.id), compute_fingerprint(entry.document))
        for entry in entries
    ]


def _list_random_levels(seed: int) -> list[Item]:
    def generate_level(game: str, difficulty: str) -> Level:
        document = generate_by_difficulty(game, difficulty, seed)
        return build_level(document, f"{game} {difficulty} {seed}")

    description = "A new random level, graded by the solver. Press r for another."
    return [
        Item(f"New {game}, {difficulty}", description, partial(generate_level, game, difficulty))
        for game in ("lake", "maze")
        for difficulty in DIFFICULTIES
    ]


def _list_agents() -> list[Item]:
    return [
        Item(
            agent.name,
            f"A saved agent. {agent.summary}",
            partial(load_agent_level, agent.path),
            agent_path=agent.path,
        )
        for agent in list_saved_agents()
    ]
