"""The pack designer: the order of a pack's levels, their tasks, and the export."""

from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import to_builtins

from playground.controllers.level_preview import LevelPreview
from playground.controllers.protocol import ControllerHost
from playground.errors import InputError
from playground.formats.files import iterate_numbered_names, parse_path
from playground.formats.level_loader import load
from playground.games.keys import read_keys
from playground.packs import editing
from playground.packs.pack import Pack, PackLevel, load_pack
from playground.packs.progress import get_user_pack_directory, remember_pack
from playground.packs.tasks import Task
from playground.sequences import clamp_index


class PackDesigner:
    def __init__(self, host: ControllerHost, pack: Pack) -> None:
        self._host, self.pack, self.level_index = host, pack, 0
        self.undo_texts: list[str] = []  # earlier versions of `pack.toml`
        self.preview = LevelPreview(host)

    @property
    def selected_level(self) -> PackLevel | None:
        return self.pack.levels[self.level_index] if self.pack.levels else None

    def select_level(self, index: int) -> None:
        self.level_index = clamp_index(index, len(self.pack))
        if (level := self.selected_level) is None:
            self.preview.clear()
        else:
            self.preview.start_loading(level.load_level)

    def reload_pack(self) -> None:
        """Undoing would discard a change that was made in another program."""
        pack = load_pack(self.pack.path)
        if pack.file.text != self.pack.file.text:
            self.undo_texts.clear()
        self.pack = pack
        self.select_level(self.level_index)

    def add_level(self, spec: str) -> None:
        """Insert a level after the selected one."""
        level, index = load(spec), min(self.level_index + 1, len(self.pack))
        self._apply_edit(lambda pack: editing.add_level(pack, level, index), index)

    def move_level(self, offset: int) -> None:
        file_names, index = list(self.pack.file.manifest.levels), self.level_index + offset
        if 0 <= index < len(file_names):
            file_names.insert(index, file_names.pop(self.level_index))
            self._update_manifest({"levels": file_names}, index)

    def remove_level(self) -> None:
        """Take the selected level and its task off the list. Its file is kept."""
        file_names = list(self.pack.file.manifest.levels)
        removed_name = file_names.pop(self.level_index)
        self._update_manifest({"levels": file_names, "tasks": self._replace_task(None)})
        self._host.show_notification(
            f"Removed {removed_name}. Its file is kept, and u undoes this."
        )

    def change_settings(self, texts: Mapping[str, str]) -> None:
        self._update_manifest({key: text.strip() for key, text in texts.items()})

    def change_task(self, texts: Mapping[str, str]) -> None:
        """Apply the task form. If all of its fields are empty, the task is removed."""
        table = {key: text.strip() for key, text in texts.items() if text.strip()}
        values: dict[str, object] = dict(table)
        if "adjustable" in table:
            values["adjustable"] = table["adjustable"].replace(",", " ").split()
        task = read_keys(Task, values).validate_conditions(("task",)) if table else None
        self._update_manifest({"tasks": self._replace_task(task)})

    def undo_edit(self) -> None:
        if self.undo_texts:
            self.pack = editing.write_manifest(self.pack, self.undo_texts[-1])
            self.undo_texts.pop()
            self.select_level(self.level_index)

    def export_pack(self, path: Path) -> None:
        self.reload_pack()
        editing.export_pack(self.pack, path)
        self._host.show_notification(f"Saved {path}. Others open it with ctrl+o.")

    def _replace_task(self, task: Task | None) -> dict[str, object] | None:
        manifest = self.pack.file.manifest
        file_name = manifest.levels[self.level_index]
        tasks: dict[str, object] = {**manifest.tasks, file_name: to_builtins(task)}
        return {name: table for name, table in tasks.items() if table is not None} or None

    def _update_manifest(self, changes: Mapping[str, object], index: int | None = None) -> None:
        self._apply_edit(lambda pack: editing.update_manifest(pack, changes), index)

    def _apply_edit(self, edit: Callable[[Pack], Pack], index: int | None) -> None:
        previous_text = self.pack.file.text
        try:
            self.pack = edit(self.pack)
        except InputError:
            self.reload_pack()
            raise
        self.undo_texts.append(previous_text)
        self.select_level(self.level_index if index is None else index)


def create_user_pack(texts: Mapping[str, str], source: Pack | None = None) -> Pack:
    """Apply the form for a new pack. Without a directory, it goes in the user directory."""
    if not (name := texts["name"].strip()):
        raise InputError("name is empty. Give the pack a name.")
    if texts["directory"].strip():
        directory = parse_path(texts["directory"].strip()).absolute()
    else:
        stems = iterate_numbered_names(editing.build_file_stem(name))
        paths = (get_user_pack_directory() / stem for stem in stems)
        directory = next(path for path in paths if not path.exists())
    pack = editing.create_pack(directory, name, texts["about"].strip(), source)
    remember_pack(pack)
    return pack
