from pathlib import Path

import pytest

import playground as pg
from playground.controllers.editor.controller import EditorController
from playground.controllers.editor.painter import Painter
from playground.formats.agent_directory import build_file_stem
from playground.formats.drafts import list_unsaved_drafts
from tests.controllers.host import FakeHost

POND = '# my pond\ngame = "lake"\nslip = 0  # dry\ngamma = 0.5\nmap = """\nSFFF\nFFFF\nFFFG\n"""\n'


@pytest.fixture
def pond(tmp_path):
    (path := tmp_path / "pond.toml").write_text(POND)
    return path


@pytest.fixture
def host():
    return FakeHost()


def run_commands(controller, host, *commands):
    """Each command is a method of `Painter`, alone or in a tuple with its arguments."""
    for command in commands:
        controller.run_command(*command if isinstance(command, tuple) else [command])
    controller.refresh_draft()
    host.run_jobs()


def test_each_change_is_solved_and_a_draft_may_be_invalid(host, pond):
    controller = EditorController(host, pg.load(pond))
    run_commands(controller, host)
    assert (controller.solution.analysis.shortest, controller.cursor_value) == (5, 0.5**4)
    run_commands(controller, host, Painter.erase_cell)
    assert "no start" in controller.error and controller.solution is None
    with pytest.raises(pg.InputError, match="Not saved"):
        controller.saver.check_valid()
    commands = (Painter.select_brush, 0), (Painter.move_cursor, "right"), Painter.apply_tool
    run_commands(controller, host, *commands)
    assert (controller.error, controller.solution.analysis.solution.start_value) == (None, 0.5**3)
    run_commands(controller, host, Painter.undo, Painter.undo)
    assert controller.solution.analysis.solution.start_value == 0.5**4
    assert not controller.saver.has_unsaved_changes


def test_previous_solution_stays_until_the_latest_version_is_solved(host, pond):
    controller = EditorController(host, pg.load(pond))
    run_commands(controller, host)
    previous_solution = controller.solution
    for _ in range(2):
        controller.run_command(Painter.paint_and_move, "right")
    assert controller.solution is previous_solution
    run_commands(controller, host, Painter.undo)
    assert controller.solution.version is controller.diagnostics.version is controller.draft.current


def test_next_remark_cycles_through_the_flagged_cells(host):
    controller = EditorController(host, pg.load("maze", map="S.C#.."))
    run_commands(controller, host)
    flagged_cells = controller.diagnostics.flagged_cells
    for expected in [*flagged_cells, flagged_cells[0]]:
        controller.find_remark()
        assert controller.painter.cursor == expected


def test_resizing_clamps_the_cursor(host, pond):
    controller = EditorController(host, pg.load(pond))
    run_commands(controller, host, (Painter.set_cursor, (2, 3)))
    controller.draft.set_rows(("SG",))
    run_commands(controller, host)
    assert controller.painter.cursor == (0, 1)


def test_overridden_keys_are_an_unsaved_undo_step(host, pond):
    controller = EditorController(host, pg.load(pond, slip=0.5))
    controller.notify_about_level()
    assert "differs from its file in slip" in host.notifications[0]
    assert controller.saver.has_unsaved_changes
    run_commands(controller, host, Painter.undo)
    assert not controller.saver.has_unsaved_changes
    controller.saver.save_to(pond.resolve())
    assert "slip = 0  # dry" in pond.read_text()


def test_file_that_changed_after_loading_is_a_conflict(host, pond):
    level = pg.load(pond)
    pond.write_text(POND + "gama = 0.5\n")
    origin = EditorController(host, level).saver.origin
    assert "has changed on disk" in origin.describe_conflict(pond.resolve())


@pytest.mark.parametrize("is_unsaved", [False, True])
def test_only_an_unsaved_document_is_autosaved(host, is_unsaved):
    controller = EditorController(host, None)
    controller.open_document({"game": "lake", "map": "SFG"}, is_unsaved=is_unsaved)
    controller.saver.close()
    assert len(list_unsaved_drafts()) == is_unsaved


def test_files_with_the_same_name_have_distinct_agent_names(host, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("池", "湖"):
        Path(name).mkdir()
        (path := Path(name, "pond.toml")).write_text(POND)
        level = EditorController(host, pg.load(path)).build_level()
        assert build_file_stem(level.id, "latest") == f"{name}-pond-latest"


def test_tic_tac_toe_position_is_painted(host):
    controller = EditorController(host, pg.load("tictactoe"))
    run_commands(controller, host, (Painter.paint_and_move, "right"))
    assert "cannot be played" in controller.error
    controller.painter.cycle_brush(1)
    controller.painter.move_cursor("down")
    controller.painter.apply_tool()
    controller.draft.change_keys({"opponent": "perfect"})
    run_commands(controller, host)
    keys = controller.solution.level.keys
    assert (keys.board, keys.side, keys.opponent) == ("XX./.O./...", "O", "perfect")


@pytest.mark.slow
def test_compiled_solver_gives_the_same_values_on_a_medium_lake(host):
    level = pg.load("lake", map=["S" + "F" * 24, *["FFFFH" * 5] * 23, "F" * 24 + "G"])
    controller = EditorController(host, level)
    run_commands(controller, host)
    commands = (Painter.move_cursor, "right"), Painter.apply_tool, Painter.undo
    run_commands(controller, host, *commands)
    analysis = controller.solution.analysis
    assert analysis.options.compiled
    assert analysis.solution.values == pytest.approx(pg.solve(level).values, abs=1e-6)


def test_playing_a_solved_draft_reuses_its_model(host, pond):
    controller = EditorController(host, pg.load(pond))
    run_commands(controller, host)
    level = controller.build_level()
    assert level.model is controller.solution.level.model and level.name == "pond"
    run_commands(controller, host, Painter.erase_cell)
    with pytest.raises(pg.InputError, match="It cannot be played: the map has no start"):
        controller.build_level()
