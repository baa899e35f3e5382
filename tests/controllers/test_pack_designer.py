import tomllib
import zipfile

import pytest

import playground as pg
from playground.controllers.pack_designer import PackDesigner, create_user_pack
from tests.controllers.host import FakeHost
from tests.packs.samples import format_lake, write_pack


def create_pack(directory="", source=None):
    return create_user_pack({"name": "My pack", "about": "", "directory": str(directory)}, source)


def read_manifest(designer):
    return tomllib.loads((designer.pack.path / "pack.toml").read_text())


def test_levels_are_added_ordered_and_exported(tmp_path):
    (tmp_path / "pack.txt").write_text("SF\nHG\n")
    designer = PackDesigner(FakeHost(), create_pack())
    for spec in ("lake/classic", "lake/classic", str(tmp_path / "pack.txt")):
        designer.add_level(spec)
    designer.move_level(-1)
    designer.change_task({"text": "Win", "result": "win", "adjustable": "gamma, slip", "hint": ""})
    (designer.pack.path / "notes.txt").write_text("private")
    designer.export_pack(tmp_path / "out.zip")
    expected_names = ["classic.toml", "pack-2.toml", "classic-2.toml"]
    assert zipfile.ZipFile(tmp_path / "out.zip").namelist() == ["pack.toml", *expected_names]
    first, second, _ = pg.load_pack(tmp_path / "out.zip")
    assert pg.solve(first.load_level()).start_value == pytest.approx(0.596317, abs=1e-6)
    assert (first.task, second.task.adjustable) == (None, ("gamma", "slip"))


def test_removing_keeps_the_file_and_undo_restores_the_task_and_comments(tmp_path):
    texts = {"a.toml": format_lake("A"), "b.toml": format_lake("B")}
    path = write_pack(
        tmp_path / "p", texts, "# note\n[tasks.'a.toml']\ntext = 'Go'\nresult = 'win'"
    )
    designer = PackDesigner(FakeHost(), pg.load_pack(path))
    designer.change_settings({"name": "Renamed", "about": "New"})
    text = (path / "pack.toml").read_text()
    assert "# note" in text and read_manifest(designer)["about"] == "New"
    designer.remove_level()
    assert read_manifest(designer)["levels"] == ["b.toml"] and (path / "a.toml").exists()
    designer.undo_edit()
    assert (path / "pack.toml").read_text() == text
    with pytest.raises(pg.InputError, match="already in the pack"):
        designer.add_level(str(path / "a.toml"))


def test_a_change_on_disk_is_not_overwritten(tmp_path):
    path = write_pack(tmp_path / "p", {"a.toml": format_lake("A")})
    designer = PackDesigner(FakeHost(), pg.load_pack(path))
    write_pack(path, {"a.toml": None, "b.toml": format_lake("B")})
    with pytest.raises(pg.InputError, match="changed on disk"):
        designer.change_settings({"name": "Renamed"})
    designer.change_settings({"name": "Renamed"})
    assert read_manifest(designer)["levels"] == ["a.toml", "b.toml"]


def test_a_copy_has_the_tasks_and_replaces_no_file(tmp_path):
    course = pg.load_pack("course/")
    copy = create_pack(tmp_path / "copy", course)
    assert [level.task for level in copy] == [level.task for level in course]
    (tmp_path / "slip.toml").write_text("mine")
    with pytest.raises(pg.InputError, match="the file exists"):
        create_pack(tmp_path, course)
    assert [path.name for path in tmp_path.glob("*.toml")] == ["slip.toml"]
