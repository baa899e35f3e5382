import random
import shutil
import tomllib

import pytest
from textual.events import MouseMove

import playground as pg
from playground.formats import catalogue
from playground.formats.drafts import list_unsaved_drafts
from playground.tui.edit.screen import EditScreen
from tests.paths import ROOT
from tests.screens import get_screen_text, open_screen, press_keys, wait_until, wait_until_idle

POND = '# my pond\ngame = "lake"\nslip = 0  # dry\nmap = """\nSFFF\nFFFF\nFFFG\n"""\n'
TESTS = ROOT / "tests"


@pytest.fixture
def pond(tmp_path):
    (path := tmp_path / "pond.toml").write_text(POND)
    return path


def get_cell_offset(screen, cell):
    left, top = screen.board.scene.get_frame(screen.board.view).get_cell_origin(cell)
    return left + 1, top


async def submit_form(pilot, **texts):
    await wait_until_idle(pilot)
    for key, text in texts.items():
        pilot.app.screen.inputs[key].value = text
    await pilot.press("enter")
    await wait_until_idle(pilot)


async def test_drawn_level_is_saved_reopened_and_won(tmp_path):
    path = tmp_path / "new.toml"
    async with open_screen(EditScreen(None, path)) as pilot:
        await pilot.press("down", "down", "enter")  # a blank maze
        await wait_until(pilot, "10 moves")
        await pilot.press("tab", "right", "right", "space", "pagedown", "space")
        await wait_until(pilot, "no way to win")
        await pilot.press("shift+tab", "8", "up", "space", "7", "left", "up", "space")
        await wait_until(pilot, "10 moves")
        await pilot.press("ctrl+s")
        await wait_until(pilot, "Saved as")
    assert tomllib.loads(path.read_text())["map"].split() == [
        "#########", "#S#.....#", "#.#.....#", "#.#.....#", "#K#.....#", "#.D....C#", "#########",
    ]  # fmt: skip
    async with open_screen(EditScreen(pg.load(path))) as pilot:
        await pilot.press("enter")
        await wait_until_idle(pilot)
        await pilot.press(*["down"] * 4, *["right"] * 6)
        await wait_until(pilot, "Reached the cheese!")
        await pilot.press("e")
        await wait_until(pilot, "Editing")
        assert len(pilot.app.screen_stack) == 1


async def test_mouse_paints_erases_and_selects(pond):
    async with open_screen(screen := EditScreen(pg.load(pond))) as pilot:
        assert "5 moves" in get_screen_text(pilot.app)
        await wait_until(pilot, "0.961 at γ 0.99")
        await pilot.mouse_down(screen.board, get_cell_offset(screen, (1, 0)))
        await pilot._post_mouse_events(
            [MouseMove], screen.board, get_cell_offset(screen, (1, 3)), button=1
        )  # `pilot.hover` presses no button
        await pilot.mouse_up(screen.board, get_cell_offset(screen, (1, 3)))
        await wait_until(pilot, "no way to win")
        await pilot.click(screen.board, get_cell_offset(screen, (1, 2)), button=3)
        assert screen.controller.draft.current.rows == ("SFFF", "HHFH", "FFFG")
        await pilot.press("u", "u")
        await pilot.click(screen.palette, (36, 1))
        await pilot.click(screen.side_panel, (25, 0))
        assert (screen.painter.brush.name, screen.painter.tool) == ("wall", "rectangle")
        await pilot.mouse_down(screen.board, get_cell_offset(screen, (0, 1)))
        await pilot.hover(screen.board, get_cell_offset(screen, (1, 2)))
        await pilot.click(screen.board, get_cell_offset(screen, (1, 2)))
        assert screen.controller.draft.current.rows == ("S##F", "F##F", "FFFG")


async def test_forms_show_errors_and_saving_preserves_comments(pond):
    async with open_screen(EditScreen(pg.load(pond))) as pilot:
        await pilot.press("f")
        await submit_form(pilot, slip="7")
        assert "must be a number from 0 to 1" in get_screen_text(pilot.app)
        await submit_form(pilot, slip="2/3", name="[/")
        assert "Editing [/" in get_screen_text(pilot.app)
        await pilot.press("N")
        await submit_form(pilot, character="H")
        assert "H is a tile already" in get_screen_text(pilot.app)
        await submit_form(pilot, character="m", name="mud", reward="-0.5")
        await pilot.press("right", "space", "R")
        await submit_form(pilot, width="5")
        await pilot.press("ctrl+s")
    assert pond.read_text() == (
        '# my pond\nformat = 1\ngame = "lake"\nname = "[/"\nslip = "2/3"  # dry\n'
        'map = """\nSmFFF\nFFFFF\nFFFGF\n"""\n\n[tiles.m]\nname = "mud"\nreward = -0.5\n'
    )


async def test_overwriting_a_changed_or_different_file_needs_confirmation(pond):
    (other_path := pond.with_name("other.toml")).write_text("original")
    async with open_screen(EditScreen(pg.load(pond))) as pilot:
        pond.write_text(POND + "gamma = 0.5\n")
        await pilot.press("right", "space", "ctrl+s")
        await wait_until(pilot, "has changed on disk")
        await pilot.press("enter")
        await submit_form(pilot, name=str(other_path))
        assert "exists" in get_screen_text(pilot.app)
        await pilot.press("escape")
        assert other_path.read_text() == "original" and "gamma" in pond.read_text()
        await pilot.press("ctrl+s", "down", "enter")
        await wait_until(pilot, "Saved as")
    assert pond.read_text().count("H") == 1


@pytest.mark.parametrize(
    "source", ["lake/classic", TESTS / "formats/maps/lake-bare.txt"], ids=["built-in", "plain"]
)
async def test_built_in_level_or_plain_map_is_saved_as_a_copy(source):
    level = pg.load(source)
    original_bytes = level.path.read_bytes()
    async with open_screen(EditScreen(level)) as pilot:
        await pilot.press("right", "space", "ctrl+s")
        await submit_form(pilot, name="copy")
    assert level.path.read_bytes() == original_bytes
    assert "my/copy" in [entry.id for entry in catalogue.list_entries()]
    assert pg.load("my/copy").document["map"].startswith("SH")


async def test_draft_is_offered_after_a_crash(pond, home, tmp_path):
    async with open_screen(EditScreen(pg.load(pond))) as pilot:
        await pilot.press("space")  # replaces the start, so the level is invalid
        await wait_until(pilot, list_unsaved_drafts)
        shutil.copytree(home, tmp_path / "backup")
    shutil.rmtree(home)
    shutil.copytree(tmp_path / "backup", home)
    async with open_screen(screen := EditScreen(pg.load(pond))) as pilot:
        await wait_until(pilot, "unsaved draft of pond.toml")
        await pilot.press("enter")
        await wait_until(pilot, "no start")
        assert screen.controller.draft.current.rows[0] == "HFFF"
        await pilot.press("ctrl+s")
        await wait_until(pilot, "Not saved")
        await pilot.press("1", "down", "space", "ctrl+s")
    assert "# my pond" in pond.read_text() and "HFFF\nSFFF" in pond.read_text()
    assert not list_unsaved_drafts()


async def test_version_1_draft_opens_and_corrupt_drafts_are_skipped(home):
    (home / "drafts").mkdir(parents=True)
    sample = (TESTS / "samples" / "draft-v1.json").read_text()
    for name, text in enumerate([sample, sample[:40], "[" * 9999, sample.replace("SFH", "S")]):
        (home / "drafts" / f"{name}.json").write_text(text)
    async with open_screen(screen := EditScreen(None)) as pilot:
        assert get_screen_text(pilot.app).count("unsaved draft") == 1
        await pilot.press("enter")
        await wait_until(pilot, "Editing Pond")
        assert screen.controller.draft.current.rows == ("SFH", "FFG")


@pytest.mark.parametrize(
    ("choice_index", "expected_saved", "expected_draft_count"),
    [(0, True, 0), (1, False, 1), (2, False, 0)],
)
async def test_quit_prompts_about_unsaved_changes(
    pond, choice_index, expected_saved, expected_draft_count
):
    async with open_screen(EditScreen(pg.load(pond))) as pilot:
        await pilot.press("right", "space", "q")
        await wait_until(pilot, "unsaved changes")
        await pilot.press(*["down"] * choice_index, "enter")
    assert (pond.read_text() != POND, len(list_unsaved_drafts())) == (
        expected_saved,
        expected_draft_count,
    )


async def test_generated_level_starts_unsaved():
    async with open_screen(screen := EditScreen(None)) as pilot:
        await pilot.press("down", "enter")
        await submit_form(pilot, width="7", height="4", seed="3")
        assert (
            screen.controller.draft.current.shape == (4, 7)
            and screen.controller.solution.analysis.winnable
        )
        await pilot.press("q")
        await wait_until(pilot, "unsaved changes")


@pytest.mark.parametrize("name", ["classic/startups", "classic/bandit", "classic/cartpole"])
async def test_game_without_a_map_has_a_settings_form(name):
    async with open_screen(screen := EditScreen(pg.load(name))) as pilot:
        await pilot.press("tab", "right", "N", "f")
        await submit_form(pilot, gamma="0.25")
        assert screen.controller.solution.level.gamma == 0.25


async def test_graph_is_built_on_the_screen_and_its_values_follow(tmp_path):
    async with open_screen(screen := EditScreen(None, tmp_path / "bet.toml")) as pilot:
        await pilot.press("end", "up", "enter")
        assert "Editing bet" in await press_keys(pilot, "2")
        await submit_form(pilot, action="bet", to="rich", reward="8")
        await wait_until(pilot, "V* 8.000")
        await pilot.press("3")
        await submit_form(pilot, to="broke", p="0.75")
        await wait_until(pilot, "V* 2.000")
        await pilot.click(screen.side_panel, (5, 3))
        assert "V* 1.000" in await press_keys(pilot, "delete")
        await press_keys(pilot, "u", "ctrl+s")
    assert pg.solve(tmp_path / "bet.toml").start_value == 2


async def test_region_is_copied_mirrored_and_pasted_by_keys(pond):
    async with open_screen(screen := EditScreen(pg.load(pond))) as pilot:
        assert "Copied 2×1" in await press_keys(pilot, "S", "right", "C")
        assert "put down" in await press_keys(pilot, "down", "ctrl+v", "vertical_line")
        await press_keys(pilot, "space", "escape")
        assert screen.controller.draft.current.rows == ("SFFF", "FFSF", "FFFG")


async def test_resizing_names_the_tiles_that_it_removes(pond):
    async with open_screen(EditScreen(pg.load(pond))) as pilot:
        await pilot.press("R")
        await submit_form(pilot, width="2", height="2")
        await wait_until(pilot, "removes every goal")


async def test_unnamed_level_is_titled_after_its_file_in_the_editor_and_in_play(pond):
    async with open_screen(EditScreen(pg.load(pond))) as pilot:
        assert get_screen_text(pilot.app).split()[:2] == ["Editing", "pond"]
        assert (await press_keys(pilot, "enter")).split()[0] == "pond"


@pytest.mark.slow
async def test_random_input_can_be_undone():
    rng = random.Random(1)
    keys = [*"wasdSD 1234789[]0uUvziRnef", "tab", "delete", "end", "escape", "enter"]
    async with open_screen(screen := EditScreen(pg.load("maze/two-bites"))) as pilot:
        await pilot.press("space")
        for _ in range(300):
            if rng.random() < 0.15:
                await pilot.resize_terminal(*rng.choice([(20, 5), (80, 24), (120, 40)]))
                await pilot.click(offset=(rng.randrange(20), rng.randrange(5)))
            else:
                await pilot.press(rng.choice(keys))
            if "unsaved changes" in get_screen_text(pilot.app):
                await pilot.press("escape")
        while screen.controller.draft.undo_stack:
            screen.controller.draft.undo()
        assert screen.controller.draft.current.document == pg.load("maze/two-bites").document


def test_edit_command_rejects_invalid_arguments(cli, pond):
    assert "exists" in cli("edit", "new", pond).err
    assert "new FILE.toml" in cli("edit", "lake", "maze").err
    assert "needs a terminal" in cli("edit", "lake").err
