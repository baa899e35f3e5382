"""The dialogs that choose a draft's source: blank, generated, a copy, or an unsaved draft."""

from functools import partial
from pathlib import Path

from playground.controllers.editor.controller import EditorController
from playground.errors import InputError
from playground.formats import catalogue
from playground.formats.drafts import DraftFile, delete_draft, list_unsaved_drafts
from playground.formats.level_loader import load
from playground.games.editing.editable_map import EditableMap
from playground.games.graph.editing import BLANK_GRAPH
from playground.games.grid.generators.registry import GENERATORS
from playground.games.registry import GAMES
from playground.text import to_single_line
from playground.tui.dialogs import Callback, show_menu
from playground.tui.edit.forms import create_generator_form
from playground.tui.screen import BaseScreen


def offer_unsaved_drafts(screen: BaseScreen, controller: EditorController) -> bool:
    """Offer each unsaved draft of the opened file, newest first. Return whether there is one."""
    if not (source := controller.saver.origin.source):
        return False
    drafts = [entry for entry in list_unsaved_drafts() if entry[1].origin.source == source]

    def offer_draft(index: int) -> None:
        if index == len(drafts):
            return
        path, draft = drafts[index]

        def discard_draft() -> None:
            delete_draft(path)
            offer_draft(index + 1)

        choices: dict[str, Callback] = {
            "Resume the draft": partial(controller.resume_draft, path, draft),
            "Leave it for later": partial(offer_draft, index + 1),
            "Discard it": discard_draft,
        }
        position = f" ({index + 1} of {len(drafts)})" if len(drafts) > 1 else ""
        question = f"There is an unsaved draft of {_format_title(draft)}{position}."
        show_menu(screen, question, choices)

    offer_draft(0)
    return bool(drafts)


def prompt_for_source(screen: BaseScreen, controller: EditorController) -> None:
    prompt_again = partial(prompt_for_source, screen, controller)

    def copy_level(level_id: str) -> None:
        try:
            level = load(level_id)
        except InputError as error:
            screen.show_error(error)
            prompt_again()
        else:
            controller.open_document(level.document, level.text)

    def prompt_for_level() -> None:
        levels = {
            f"{entry.id:28} {to_single_line(entry.name)}": partial(copy_level, entry.id)
            for entry in catalogue.list_entries()
        }
        show_menu(screen, "A copy of which level?", levels, prompt_again)

    def open_generated(document: dict[str, object] | None) -> None:
        controller.open_document(document, is_unsaved=True) if document else prompt_again()

    def prompt_for_generator(game: str) -> None:
        screen.app.push_screen(create_generator_form(game), open_generated)

    choices: dict[str, Callback] = {}
    for path, draft in list_unsaved_drafts():
        label = f"The unsaved draft of {_format_title(draft)} ({path.stem[:4]})"
        choices[label] = partial(controller.resume_draft, path, draft)
    for game, entry in GAMES.items():
        if (map_type := EditableMap.find_type(game)) is not None:
            document = map_type.create_blank_document(game)
            choices[f"{entry.title}: blank"] = partial(controller.open_document, document)
        if game in GENERATORS:
            choices[f"{entry.title}: generated"] = partial(prompt_for_generator, game)
    choices[f"{GAMES['graph'].title}: a graph"] = partial(controller.open_document, BLANK_GRAPH)
    choices["A copy of another level"] = prompt_for_level
    show_menu(screen, "What does the new level start from?", choices, screen.close_screen)


def _format_title(draft: DraftFile) -> str:
    name = draft.document.get("name") or Path(draft.origin.source).name
    return to_single_line(str(name or f"a new {draft.document['game']}"))[:40]
