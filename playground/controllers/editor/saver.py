"""Whether a draft has unsaved changes, and where it is saved and autosaved."""

from pathlib import Path

from playground.errors import InputError
from playground.formats import catalogue
from playground.formats.drafts import DraftAutosaver, DraftOrigin, find_unused_level_name
from playground.games.editing.draft import Draft, DraftVersion


class DraftSaver:
    def __init__(
        self,
        draft: Draft,
        origin: DraftOrigin,
        saved_version: DraftVersion | None,
        autosave_path: Path | None = None,
    ) -> None:
        """`saved_version` is the version that exists without the draft, if there is one."""
        self.draft, self.origin, self.saved_version = draft, origin, saved_version
        self.autosaver = DraftAutosaver(autosave_path)
        self.last_saved_path: Path | None = None
        self._autosaved_version: DraftVersion | None = None

    @property
    def has_unsaved_changes(self) -> bool:
        return self.draft.current is not self.saved_version

    def autosave_if_changed(self) -> None:
        if self.draft.current is not self._autosaved_version:
            self._autosave_draft()

    def discard_changes(self) -> None:
        self.saved_version = self.draft.current

    def close(self) -> None:
        self._autosave_draft()
        self.autosaver.close()

    def check_valid(self) -> None:
        if (error := self.draft.current.find_error()) is not None:
            raise InputError(f"Not saved, because it could not be opened again: {error}")

    def suggest_name(self) -> str:
        version = self.draft.current
        return find_unused_level_name(version.name or Path(self.origin.source).stem or version.game)

    def save_to(self, path: Path, overwrite: bool = False) -> str:
        """Return the saved level's id or path. Check `origin.describe_conflict` first."""
        overwrite = overwrite or str(path) == self.origin.file
        self.origin = self.origin.save_document(self.draft.current.document, path, overwrite)
        self.saved_version, self.last_saved_path = self.draft.current, path
        self._autosave_draft()
        is_user_level = path.parent == catalogue.get_user_level_directory().resolve()
        return f"{catalogue.USER_GROUP}/{path.stem}" if is_user_level else str(path)

    def _autosave_draft(self) -> None:
        self._autosaved_version = self.draft.current
        if self.has_unsaved_changes:
            self.autosaver.write_version(self.origin, self.draft.current)
        else:
            self.autosaver.delete_file()
