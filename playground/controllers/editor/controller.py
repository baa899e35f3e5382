"""The editor's controller: a draft that is solved in the background after every change."""

from collections.abc import Callable, Mapping, Sequence
from copy import replace
from functools import partial
from importlib import import_module
from pathlib import Path

from playground.controllers.editor.outline import Outline
from playground.controllers.editor.painter import Painter
from playground.controllers.editor.saver import DraftSaver
from playground.controllers.jobs import Job
from playground.controllers.protocol import ControllerHost
from playground.errors import InputError, prefix_errors
from playground.formats.drafts import DraftFile, DraftOrigin
from playground.formats.level_file import parse_toml
from playground.games.editing import draft_analysis
from playground.games.editing.draft import Draft, DraftVersion
from playground.games.editing.draft_analysis import DraftDiagnostics, DraftSolution
from playground.games.editing.editable_map import CursorState, EditableMap, MapPreview
from playground.games.editing.strokes import resize_rows
from playground.games.level import Level
from playground.games.registry import GAMES
from playground.render.overlay import Overlay
from playground.render.scene import Scene
from playground.render.tilemap import Cell
from playground.text import format_truncated_list

_UNPLAYABLE = "It cannot be played"


class EditorController:
    def __init__(
        self, host: ControllerHost, level: Level | None, new_path: Path | None = None
    ) -> None:
        """Without `level`, the draft starts blank, and is saved to `new_path`."""
        self._host, self.opened_level = host, level
        self.draft = Draft(level.document if level else _create_blank_document())
        new_file = "" if new_path is None else str(new_path.resolve())
        origin = DraftOrigin.from_level(level) if level else DraftOrigin(new_file, new_file)
        saved_version = self.draft.current
        if level is not None and level.changes and origin.file:
            # Changes from options or what-if are not in the file, so they are one undo step.
            file_document = parse_toml(level.text, origin.file)
            if file_document != level.document:
                self.draft.undo_stack.append(DraftVersion.from_document(file_document))
                saved_version = self.draft.undo_stack[-1]
        self.painter, self.outline = Painter(self.draft), _create_outline(self.draft)
        self.saver = DraftSaver(self.draft, origin, saved_version)
        self.preview: MapPreview | None = None
        self.solution: DraftSolution | None = None  # this and the next may be of an older version
        self.diagnostics: DraftDiagnostics | None = None
        self.state_factors: Sequence[tuple[str, int]] = []
        self.error: str | None = None
        self._refreshed_version: DraftVersion | None = None
        self._solve_job, self._diagnose_job, self._compile_job, self._import_job = (
            Job(host.job_runner, self._receive_error) for _ in range(4)
        )

    @property
    def title(self) -> str:
        """The level's name or, as on the other screens, its file's."""
        version, file = self.draft.current, self.saver.origin.file
        return version.name or Path(file).stem or f"a new level of {GAMES[version.game].title}"

    @property
    def current_solution(self) -> DraftSolution | None:
        is_current = self.solution is not None and self.solution.version is self.draft.current
        return self.solution if is_current else None

    @property
    def cursor_value(self) -> float | None:
        return self.preview.get_value_at(self.painter.cursor) if self.preview else None

    def build_scene(self, shows_values: bool) -> Scene | None:
        if self.preview is None:
            row = self.outline and self.outline.row
            return self.solution and self.solution.build_scene(shows_values, *(row or ())[:2])
        painter = self.painter
        cursor_state = CursorState(
            painter.cursor, painter.focus, self._flagged_cells, painter.selected_region
        )
        return self.preview.build_scene(painter.displayed_rows, cursor_state, shows_values)

    def build_overlay(self) -> Overlay | None:
        """Return the overlay of `build_scene(shows_values=True)`."""
        if self.preview is not None:
            return self.preview.overlay
        analysis = self.solution.analysis if self.solution else None
        return analysis.build_overlay() if analysis else None

    def build_level(self) -> Level:
        """Agents are saved under a level's id, so each draft needs a distinct one."""
        version, level, file = self.draft.current, self.opened_level, self.saver.origin.file
        level_id = file or f"draft of {version.name or f'a {version.game}'}"
        if level is not None and file and file == DraftOrigin.from_level(level).file:
            level_id = level.id
        if version.editable_map is not None and (solution := self.current_solution) is not None:
            return replace(solution.level, id=level_id)  # its states are already enumerated
        with prefix_errors(_UNPLAYABLE):
            return version.build_level(level_id)

    def notify_about_level(self) -> None:
        """Show the opened level's notes, or how it differs from its file."""
        if (level := self.opened_level) is not None and level.notes:
            self._host.show_notification(" ".join(level.notes))
        elif level is not None and self.saver.has_unsaved_changes:
            self._host.show_notification(
                f"This differs from its file in {', '.join(level.changes)}. Press u to undo that."
            )

    def open_document(
        self, document: Mapping[str, object], text: str = "", is_unsaved: bool = False
    ) -> None:
        """Start a new draft. Saving preserves the comments of the TOML `text`."""
        draft, origin = Draft(document), replace(self.saver.origin, text=text)
        self._replace_draft(DraftSaver(draft, origin, None if is_unsaved else draft.current))

    def resume_draft(self, path: Path, draft_file: DraftFile) -> None:
        self._replace_draft(DraftSaver(Draft(draft_file.document), draft_file.origin, None, path))

    def run_command[*Arguments](
        self, command: Callable[[Painter, *Arguments], object], *arguments: *Arguments
    ) -> None:
        """Call a method of `Painter`, and show the result."""
        try:
            command(self.painter, *arguments)
        except InputError as error:
            self._host.show_notification(str(error), is_error=True)
        if self.painter.message:
            self._host.show_notification(self.painter.message)
            self.painter.message = ""
        self.refresh_draft()

    def resize_map(self, height: int, width: int) -> None:
        """Name the kinds of tile that the new size removes from the map."""
        rows, editable_map = self.draft.current.rows, self.painter.editable_map
        resized_rows = resize_rows(rows, height, width, editable_map.eraser)
        self.draft.set_rows(resized_rows)
        removed = sorted(set().union(*rows) - set().union(*resized_rows))
        names = [editable_map.brushes[editable_map.find_brush_index(c)].name for c in removed]
        if names:
            message = (
                f"The new size removes every {format_truncated_list(names, 5)}. Press u to undo it."
            )
            self._host.show_notification(message, is_error=True)

    def cycle_tool(self, offset: int) -> None:
        self.run_command(Painter.cycle_tool, offset)
        if self.painter.tool == "fill":  # so that the first fill does not wait for the import
            self._import_job.start(lambda _: import_module("scipy.ndimage"), lambda _: None)

    def find_remark(self) -> None:
        """Move the cursor to the next flagged cell."""
        if cells := self._flagged_cells:
            index = cells.index(self.painter.cursor) + 1 if self.painter.cursor in cells else 0
            self.run_command(Painter.set_cursor, cells[index % len(cells)])

    def refresh_draft(self) -> None:
        """Redraw, and solve the draft if its version has changed."""
        version, previous = self.draft.current, self._refreshed_version
        self._refreshed_version = version
        layout = version.editable_map, version.shape
        if previous is None or layout != (previous.editable_map, previous.shape):
            self.preview, self.diagnostics = version.build_preview(), None
            self.painter.clamp_to_map()
        if self.outline is not None:
            self.outline.refresh_rows()
        self._host.redraw_all()
        if version is not previous:
            self._diagnose_job.cancel()
            build = partial(draft_analysis.build_draft, version)
            self._solve_job.start(build, partial(self._receive_level, version))

    @property
    def _flagged_cells(self) -> list[Cell]:
        return self.diagnostics.flagged_cells if self.diagnostics else []

    def _replace_draft(self, saver: DraftSaver) -> None:
        self.saver.close()
        self.saver, self.draft, self.painter = saver, saver.draft, Painter(saver.draft)
        self.outline = _create_outline(saver.draft)
        self.solution = self.diagnostics = None
        self.refresh_draft()

    def _receive_level(self, version: DraftVersion, level: Level) -> None:
        """Show what drives the state count at once, since counting the states may take long."""
        if (factors := level.list_state_factors()) != self.state_factors:
            self.state_factors = factors
            self._host.redraw_text()
        solve = partial(draft_analysis.solve_draft, version, level)
        self._solve_job.start(solve, self._receive_solution)

    def _receive_solution(self, solution: DraftSolution) -> None:
        if solution.version is not self.draft.current:  # a form has changed it
            return
        self.solution, self.preview, self.error = solution, solution.preview, None
        self._host.redraw_all()
        if solution.analysis is not None:
            diagnose = partial(draft_analysis.diagnose_draft, solution)
            self._diagnose_job.start(diagnose, self._receive_diagnostics)
        if not self._compile_job.is_running and draft_analysis.should_compile(solution.level):
            compile_loops = partial(draft_analysis.compile_loops, solution.version)
            self._compile_job.start(compile_loops, lambda _: None)

    def _receive_diagnostics(self, diagnostics: DraftDiagnostics) -> None:
        self.diagnostics = diagnostics
        self._host.redraw_all()

    def _receive_error(self, error: InputError) -> None:
        self.solution, self.diagnostics, self.error = None, None, f"{_UNPLAYABLE}: {error}"
        self.preview = self.draft.current.build_preview()
        self._host.redraw_all()


def _create_outline(draft: Draft) -> Outline | None:
    return Outline(draft) if draft.current.game == "graph" else None


def _create_blank_document() -> dict[str, object]:
    map_type = EditableMap.find_type(game := next(iter(GAMES)))
    assert map_type is not None
    return map_type.create_blank_document(game)
