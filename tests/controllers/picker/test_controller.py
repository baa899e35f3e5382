import shutil
from pathlib import Path

import pytest

import playground as pg
from playground.agents.policies.opponents import apply_opponent
from playground.controllers.picker import kinds
from playground.controllers.picker.controller import PickerController
from tests.packs.samples import write_three_level_pack
from tests.paths import ROOT


def list_labels(picker, query=None):
    if query is not None:
        picker.set_query(query)
    return [choice.label for choice in picker.choices]


def test_files_are_filtered_by_suffix_until_something_is_typed(write):
    for name in ("b.py", "A.csv", "notes.md", ".hidden.py", "sub/c.py"):
        write(name, "")
    picker = PickerController(kinds.POLICY)
    assert list_labels(picker) == ["optimal", "random", "A.csv", "b.py", "sub/", "../"]
    assert list_labels(picker, "notes.md") == ["notes.md"]
    assert list_labels(picker, ".h") == [".hidden.py", ".h"]
    assert list_labels(picker, "sub/") == ["c.py", "../"]


def test_a_matching_file_of_another_kind_comes_last(write):
    write("mine.py", "")
    write("mine.toml", "")
    assert list_labels(PickerController(kinds.LEVEL), "mine")[:2] == ["mine.toml", "mine.py"]


def test_a_typed_name_is_relative_to_the_browsed_directory(write):
    write("sub/c.py", "")
    picker = PickerController(kinds.POLICY)
    picker.set_query("su")
    assert picker.accept_selection() is None
    picker.set_query("c.py:Agent")
    assert picker.accept_selection() == str(Path.cwd() / "sub" / "c.py:Agent")
    picker.set_query("module:Agent")
    assert picker.accept_selection() == "module:Agent"


@pytest.mark.parametrize(
    "query", ["\0", "a\0/b", "x" * 5000, "x" * 5000 + "/", "~nobody/", "/", ":"], ids=range(7)
)
def test_an_invalid_path_is_no_error(write, query):
    picker = PickerController(kinds.LEVEL)
    picker.set_query(query)
    picker.accept_selection()
    assert picker.query == query


def test_only_the_level_picker_chooses_a_pack_directory(write):
    path = write_three_level_pack(Path.cwd() / "ponds")
    for kind, expected in ((kinds.LEVEL, str(path)), (kinds.PACK_LEVEL, None)):
        picker = PickerController(kind)
        picker.set_query("ponds")
        assert picker.accept_selection() == expected


def test_parent_entry_navigates_even_if_the_parent_is_a_pack(write):
    path = write_three_level_pack(Path.cwd() / "ponds")
    write("ponds/sub/notes.md", "")
    picker = PickerController(kinds.LEVEL)
    picker.enter_directory(path / "sub")
    assert list_labels(picker) == ["../"]
    assert picker.accept_selection() is None and picker.directory == path


def test_recent_choices_come_first_until_their_file_is_gone(write, home):
    (home / "recent").mkdir(parents=True)
    shutil.copy(ROOT / "tests" / "samples" / "recent-1.json", home / "recent" / "policy.json")
    path = Path.cwd() / write("sub/c.py", "")
    PickerController(kinds.POLICY).remember_choice(str(path))
    assert list_labels(PickerController(kinds.POLICY))[:4] == ["c.py", "random", "optimal", "home/"]
    path.unlink()
    assert list_labels(PickerController(kinds.POLICY))[0] == "random"
    (home / "recent" / "policy.json").write_text('{"format": 1, "cho')
    assert list_labels(PickerController(kinds.POLICY))[0] == "optimal"


@pytest.mark.parametrize("id", ["tictactoe/finish-it", "tictactoe/connect-four"])
def test_every_offered_opponent_is_a_distinct_valid_one(id):
    level = pg.load(id)
    PickerController(kinds.OPPONENT).remember_choice("perfect")
    choices = [
        c
        for c in PickerController(kinds.OPPONENT, level).choices
        if c.source in ("recent", "built-in")
    ]
    assert len({apply_opponent(level, choice.spec).opponent_name for choice in choices}) == len(
        choices
    )
