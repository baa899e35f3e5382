"""A picker: built-in and recent choices, and a file browser. It reads names, and runs no file."""

import os
from contextlib import suppress
from pathlib import Path

from playground.controllers.picker.kinds import (
    LEVEL_DEPENDENT_SPECS,
    SEARCH_ONLY_SOURCE,
    Choice,
    PickerKind,
)
from playground.formats.files import parse_path
from playground.formats.pack_file import is_pack_path
from playground.formats.recent_choices import add_recent_choice, load_recent_choices
from playground.games.level import Level
from playground.sequences import clamp_index

MAX_RECENT_COUNT = 5  # shown before anything is typed
_DESCRIPTION_BY_SUFFIX = {".py": "Python code. It runs only once you choose it."}

type _Entry = tuple[str, Choice]  # the casefolded label, and its choice


class PickerController:
    """`query` filters the choices. It may also be a path, or anything the command line takes."""

    def __init__(self, kind: PickerKind, level: Level | None = None) -> None:
        self.kind, self.directory = kind, _get_working_directory()
        self._named_choices = _merge_recent_choices(kind, kind.list_choices(level))
        self._listings: dict[Path, list[_Entry]] = {}
        self._has_navigated = False
        self.error_message = ""
        self.set_query("")

    @property
    def selected_choice(self) -> Choice | None:
        return self.choices[self.selected_index] if self.choices else None

    def set_query(self, query: str) -> None:
        self.query, self.selected_index, self.error_message = query, 0, ""
        text = query.strip().strip("'\"")  # a terminal quotes a path that is dropped on it
        folded_text = text.casefold()
        if text:
            named = [c for c in self._named_choices if folded_text in c.label.casefold()]
        else:
            named = [] if self._has_navigated else self._list_default_choices()
        head, name = os.path.split(text)
        self.listed_directory = Path(os.path.normpath(self.directory / parse_path(head)))
        entries = [(choice.label.casefold(), choice) for choice in named]
        entries += self._list_files(self.listed_directory, name)
        if not name:
            self.choices = [choice for _, choice in entries]
            return
        # Exact matches come first, then those that start with the text, then the rest.
        prefixes = folded_text, name.casefold()
        exact_labels = {*prefixes, f"{name.casefold()}/"}
        exact: list[Choice] = []
        prefixed: list[Choice] = []
        others: list[Choice] = []
        for label, choice in entries:
            if label.startswith(prefixes):
                (exact if label in exact_labels else prefixed).append(choice)
            else:
                others.append(choice)
        typed = [] if exact else [self._create_typed_choice(text)]
        self.choices = exact + prefixed + others + typed

    def move_selection(self, offset: int) -> None:
        self.selected_index = clamp_index(self.selected_index + offset, len(self.choices))
        self.error_message = ""

    def accept_selection(self) -> str | None:
        """Return the selected choice's spec, or enter a selected directory and return None."""
        if (choice := self.selected_choice) is None:
            return None
        path = Path(choice.spec)
        is_pack = self.kind.accepts_packs and not choice.is_parent and is_pack_path(path)
        if choice.is_directory and not is_pack:
            self.enter_directory(path)
            return None
        return choice.spec

    def enter_directory(self, directory: Path) -> None:
        self.directory, self._has_navigated = directory, directory != _get_working_directory()
        self.set_query("")

    def remember_choice(self, spec: str) -> None:
        add_recent_choice(self.kind.name, spec)

    def _list_default_choices(self) -> list[Choice]:
        recent = [choice for choice in self._named_choices if choice.source == "recent"]
        hidden_sources = "recent", SEARCH_ONLY_SOURCE
        others = [choice for choice in self._named_choices if choice.source not in hidden_sources]
        return recent[:MAX_RECENT_COUNT] + others

    def _list_files(self, directory: Path, name_filter: str) -> list[_Entry]:
        """A file without one of the picker's suffixes needs a `name_filter`, and comes last."""
        entries, folded_filter = self._scan_directory(directory), name_filter.casefold()
        suffixes = ("/", *self.kind.suffixes)
        if name_filter:
            entries = [entry for entry in entries if folded_filter in entry[0]]
            entries.sort(key=lambda entry: not entry[0].endswith(suffixes))
        else:
            entries = [entry for entry in entries if entry[0].endswith(suffixes)]
        if not name_filter.startswith("."):
            entries = [entry for entry in entries if entry[0][0] != "."]
        if name_filter in ("", "..") and directory.parent != directory and directory.is_dir():
            parent = Choice(str(directory.parent), "../", "", "directory", True, is_parent=True)
            entries.append((parent.label, parent))
        return entries

    def _scan_directory(self, directory: Path) -> list[_Entry]:
        """Return the files, then the directories. Each is read once, and filtered at every key."""
        if directory not in self._listings:
            try:
                with os.scandir(directory) as entries:
                    listing = list(filter(None, map(_create_choice, entries)))
            except FileNotFoundError, NotADirectoryError, ValueError:
                return []
            except OSError as error:
                self.error_message = f"{directory}: cannot be listed: {error.strerror}."
                return []
            listing.sort(
                key=lambda choice: (choice.is_directory, choice.label.casefold().rstrip("/"))
            )
            self._listings[directory] = [(choice.label.casefold(), choice) for choice in listing]
        return self._listings[directory]

    def _create_typed_choice(self, text: str) -> Choice:
        """A relative `FILE.py:NAME` is in the browsed directory."""
        is_file = os.path.isfile(self.directory / parse_path(text.rpartition(":")[0] or text))  # noqa: PTH113
        spec = str(self.directory / parse_path(text)) if is_file else text
        return Choice(spec, text, "Exactly as typed, as on the command line.", "as typed")


def _create_choice(entry: os.DirEntry[str]) -> Choice | None:
    """Return None for a pipe or a device."""
    with suppress(OSError):  # such as a symbolic link to itself
        if entry.is_file():
            description = _DESCRIPTION_BY_SUFFIX.get(entry.name[-3:].casefold(), "")
            return Choice(entry.path, entry.name, description, "file")
        if entry.is_dir() and entry.name != "__pycache__":
            return Choice(entry.path, f"{entry.name}/", "", "directory", True)
    return None


def _get_working_directory() -> Path:
    try:
        return Path.cwd()
    except OSError:  # it has been deleted
        return Path.home()


def _merge_recent_choices(kind: PickerKind, choices: list[Choice]) -> list[Choice]:
    """Put the recent choices first, once each, without those that no longer apply."""
    by_spec = {choice.spec: choice for choice in choices}
    recent: list[Choice] = []
    for spec in load_recent_choices(kind.name):
        path = Path(spec)
        if spec in by_spec and len(recent) < MAX_RECENT_COUNT:
            recent.append(by_spec.pop(spec)._replace(source="recent"))
        elif spec in by_spec or spec in LEVEL_DEPENDENT_SPECS:
            continue
        elif not path.is_absolute():
            recent.append(Choice(spec, spec, "", "recent"))
        elif path.exists() or Path(spec.rpartition(":")[0]).is_file():
            recent.append(Choice(spec, path.name, spec, "recent"))
    return [*recent, *by_spec.values()]
