"""The dialogs for saving a draft, and for leaving an unsaved one."""

from functools import partial
from pathlib import Path

from playground.controllers.editor.controller import EditorController
from playground.errors import InputError
from playground.formats.catalogue import USER_GROUP
from playground.formats.drafts import resolve_save_path
from playground.tui.dialogs import Callback, Field, Form, show_menu
from playground.tui.screen import BaseScreen


class SaveDialogs:
    def __init__(self, screen: BaseScreen, controller: EditorController) -> None:
        self._screen, self._controller = screen, controller
        self.is_confirming_exit = False

    def save_draft(self, save_as: bool = False, on_saved: Callback = lambda: None) -> None:
        saver = self._controller.saver
        with self._screen.report_errors():
            saver.check_valid()
            if saver.origin.file and not save_as:
                self._confirm_path(on_saved, Path(saver.origin.file))
                return
            hint = (
                f"A name is saved with your levels, as {USER_GROUP}/NAME. A path that ends in .toml"
                " is saved there."
            )
            field = Field("name", saver.suggest_name(), hint)
            form = Form("Save as", [field], lambda texts: resolve_save_path(texts["name"]))
            self._screen.app.push_screen(form, partial(self._confirm_path, on_saved))

    def confirm_exit(self, on_exit: Callback) -> None:
        def run_choice(*callbacks: Callback) -> None:
            self.is_confirming_exit = False
            for callback in callbacks:
                callback()

        saver, self.is_confirming_exit = self._controller.saver, True
        choices = {"Save": partial(run_choice, partial(self.save_draft, on_saved=on_exit))}
        if saver.autosaver.error is None:
            choices["Keep the draft for later"] = partial(run_choice, on_exit)
        choices["Discard the changes"] = partial(run_choice, saver.discard_changes, on_exit)
        show_menu(self._screen, "The level has unsaved changes.", choices, run_choice)

    def _confirm_path(self, on_saved: Callback, path: Path | None) -> None:
        if path is None:
            return
        if (conflict := self._controller.saver.origin.describe_conflict(path)) is None:
            self._write_file(on_saved, path, overwrite=False)
            return
        choices = {
            "Save under another name": partial(self.save_draft, True, on_saved),
            "Replace it": partial(self._write_file, on_saved, path, overwrite=True),
        }
        show_menu(self._screen, conflict, choices)

    def _write_file(self, on_saved: Callback, path: Path, overwrite: bool) -> None:
        try:
            name = self._controller.saver.save_to(path, overwrite)
        except InputError as error:
            self._screen.show_notification(f"{error} Save it elsewhere with F2.", is_error=True)
            return
        self._screen.show_notification(f"Saved as {name}.")
        self._screen.redraw_all()
        on_saved()
