"""Unsaved drafts survive concurrent editors and an exit without a prompt."""

import pytest

import playground as pg
from playground.formats.drafts import DraftAutosaver, DraftOrigin, list_unsaved_drafts
from playground.games.editing.draft import DraftVersion
from playground.tui.edit.screen import EditScreen
from tests.screens import open_screen, wait_until


def write_draft(autosaver, map_text, origin=None):
    autosaver.write_version(
        origin or DraftOrigin(), DraftVersion.from_document({"game": "lake", "map": map_text})
    )
    autosaver.close()


def list_draft_maps():
    return sorted(draft.document["map"].strip() for _, draft in list_unsaved_drafts())


@pytest.fixture
def level(tmp_path):
    (path := tmp_path / "pond.toml").write_text('game = "lake"\nmap = "SFFG"\n')
    return pg.load(path)


@pytest.fixture
def resumed_autosavers():
    write_draft(DraftAutosaver(), "SFFG")
    [(path, _)] = list_unsaved_drafts()
    return DraftAutosaver(path), DraftAutosaver(path)


def test_two_editors_that_resume_one_draft_keep_two_drafts(resumed_autosavers):
    first, second = resumed_autosavers
    write_draft(first, "SHFG")
    write_draft(second, "SFHG")
    assert list_draft_maps() == ["SFHG", "SHFG"]


def test_discarding_a_resumed_draft_preserves_the_other_editors_changes(resumed_autosavers):
    first, second = resumed_autosavers
    write_draft(first, "SHFG")
    second.delete_file()
    second.close()
    assert list_draft_maps() == ["SHFG"]


async def test_every_draft_of_a_level_is_offered(level):
    for map_text in ("SHFG", "SFHG"):
        write_draft(DraftAutosaver(), map_text, DraftOrigin.from_level(level))
    _, (_, older_draft) = list_unsaved_drafts()
    async with open_screen(screen := EditScreen(level)) as pilot:
        await wait_until(pilot, "(1 of 2)")
        await pilot.press("down", "enter")
        await wait_until(pilot, "(2 of 2)")
        await pilot.press("enter")
        await wait_until(
            pilot, lambda: screen.controller.draft.current.document == older_draft.document
        )
    assert list_draft_maps() == ["SFHG", "SHFG"]


@pytest.mark.parametrize("last_keys", [[], ["q"], ["enter"]], ids=["editor", "prompt", "playing"])
async def test_exit_without_a_prompt_writes_the_draft(level, last_keys, monkeypatch):
    monkeypatch.setattr("playground.tui.edit.screen.AUTOSAVE_INTERVAL", 3600)
    async with open_screen(EditScreen(level)) as pilot:
        await pilot.press("right", "space", *last_keys)
        assert list_draft_maps() == []
        pilot.app.exit()
    assert list_draft_maps() == ["SHFG"]
