"""A level that is being edited, with its undo history."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from msgspec import Struct

from playground.errors import InputError, LevelError
from playground.games.analysis.level_check import LevelCheck
from playground.games.editing.editable_map import EditableMap, MapPreview, Rows
from playground.games.keys import merge_documents, normalize_keys, read_keys, to_storable_value
from playground.games.level import Level
from playground.games.registry import build_level

MAX_UNDO_COUNT = 1000


@dataclass(frozen=True, eq=False)
class DraftVersion:
    """One version of a draft. It is immutable, so another thread can solve it."""

    keys: Mapping[str, object]  # as last set: `rows` may be newer than the map in them
    keys_type: type[Struct]
    editable_map: EditableMap | None  # None if the game has no map
    rows: Rows

    @classmethod
    def from_document(cls, document: Mapping[str, object]) -> DraftVersion:
        game = str(document.get("game")).strip().lower()
        document = {**document, "game": game}
        if (map_type := EditableMap.find_type(game)) is None:
            return cls(document, type(build_level(document, "").keys), None, ())
        editable_map = map_type(document)
        if len(set(map(len, editable_map.rows))) != 1:
            raise LevelError("the rows of the map differ in length. Make them equally long.")
        return cls(document, editable_map.KEYS_TYPE, editable_map, editable_map.rows)

    @property
    def document(self) -> dict[str, object]:
        if self.editable_map is None or self.rows == self.editable_map.rows:
            return dict(self.keys)
        return {**self.keys, **self.editable_map.build_key_changes(self.rows)}

    @property
    def game(self) -> str:
        return str(self.keys["game"])

    @property
    def name(self) -> str:
        return str(self.keys.get("name") or "")

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0]) if self.rows else 0

    def build_level(self, level_id: str = "draft") -> Level:
        return build_level(self.document, level_id)

    def build_preview(self, analysis: LevelCheck | None = None) -> MapPreview | None:
        return self.editable_map.build_preview(self.rows, analysis) if self.editable_map else None

    def find_error(self) -> InputError | None:
        """Return the error that makes this version an invalid level, if any."""
        try:
            self.build_level()
        except InputError as error:
            return error
        return None


class Draft:
    def __init__(self, document: Mapping[str, object]) -> None:
        self.current = DraftVersion.from_document(document)
        self.undo_stack: deque[DraftVersion] = deque(maxlen=MAX_UNDO_COUNT)
        self.redo_stack: list[DraftVersion] = []

    def set_rows(self, rows: Rows, merge_base: DraftVersion | None = None) -> None:
        """All changes with the same `merge_base`, such as those of a drag, are one undo step."""
        if rows == self.current.rows:
            return
        version = replace(self.current, rows=rows)
        if self.undo_stack and self.undo_stack[-1] is merge_base:
            self.current = version
        else:
            self._push_version(version)

    def change_keys(self, changes: Mapping[str, object]) -> None:
        """Set keys, whose values may be unparsed text. None deletes a key. Reject a new error."""
        self.replace_keys(merge_documents(self.current.document, changes), changed_keys=changes)

    def replace_keys(self, keys: Mapping[str, object], changed_keys: Iterable[str] = ()) -> None:
        """Set `keys` without merging tables. Text in `changed_keys` is parsed."""
        previous_document = self.current.document
        document = to_storable_value(previous_document | dict(keys))
        changes = {key: document[key] for key in changed_keys if key in document}
        document |= normalize_keys(changes, read_keys(self.current.keys_type, document))
        if (editable_map := self.current.editable_map) is not None:
            document |= editable_map.fit_map(document, self.current.rows)
        if document == previous_document:
            return
        version = DraftVersion.from_document(document)
        if (error := version.find_error()) and str(error) != str(self.current.find_error()):
            raise error
        self._push_version(version)

    def undo(self) -> None:
        if self.undo_stack:
            self.redo_stack.append(self.current)
            self.current = self.undo_stack.pop()

    def redo(self) -> None:
        if self.redo_stack:
            self.undo_stack.append(self.current)
            self.current = self.redo_stack.pop()

    def _push_version(self, version: DraftVersion) -> None:
        self.undo_stack.append(self.current)
        self.current, self.redo_stack = version, []
