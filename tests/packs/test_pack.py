"""Reading packs, from directories and zip files."""

import os
import random
import stat
import zipfile
from contextlib import suppress

import pytest

import playground as pg
from playground import limits
from playground.packs.pack import find_pack_level
from tests.packs.samples import format_lake, write_pack, write_three_level_pack, zip_directory
from tests.paths import ROOT


def list_outcomes(pack):
    """Return each level's name, or its error message."""
    outcomes = []
    for level in pg.load_pack(pack):
        try:
            outcomes.append(level.load_level().name)
        except pg.InputError as error:
            outcomes.append(str(error))
    return outcomes


@pytest.mark.parametrize("prefix", [None, "", "ponds/", "ponds-main\\"])
def test_levels_keep_their_order_and_an_invalid_one_affects_no_other(tmp_path, prefix):
    path = write_three_level_pack(tmp_path / "ponds")
    path = path if prefix is None else zip_directory(path, prefix)
    first, invalid, last = list_outcomes(path)
    assert (first, last) == ("First", "Last")
    assert "b.toml, line 1" in invalid
    level = pg.load(pg.load_pack(path).levels[2].id, gamma=0.5)
    assert (level.name, level.gamma, find_pack_level(level).index) == ("Last", 0.5, 2)


def test_a_built_in_pack_is_named_with_a_slash():
    pack = pg.load_pack("lake/")
    assert (pack.name, pack.levels[0].id) == ("Frozen Lake", "lake/first-steps")
    with pytest.raises(pg.InputError, match="Did you mean lake/"):
        pg.load_pack("laek/")
    with pytest.raises(pg.InputError, match="this is a pack"):
        pg.solve("lake/")


def test_the_stored_sample_opens():
    [level] = pg.load_pack(ROOT / "tests" / "samples" / "pack-v1")
    assert (level.load_level().name, level.task.result) == ("Pond", "win")


def test_plain_maps_and_subdirectories_are_levels(tmp_path):
    pack = pg.load_pack(write_pack(tmp_path / "p", {"easy/pond.txt": "SF\nHG\n"}))
    assert pack.levels[0].entry[1:3] == ("lake", "pond")
    assert find_pack_level(pack.levels[0].load_level()).file_name == "easy/pond.txt"


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize(
    "file_name", ["../out.toml", "..\\out.toml", "x/../../out.toml", "C:out.toml", "ABSOLUTE", ""]
)
def test_a_file_outside_the_pack_is_refused(tmp_path, file_name, is_zipped):
    (tmp_path / "out.toml").write_text(format_lake("Outside"))
    file_name = file_name.replace("ABSOLUTE", str(tmp_path / "out.toml"))
    path = write_pack(tmp_path / "p", {file_name: None, "a.toml": format_lake("Inside")})
    path = zip_directory(path) if is_zipped else path
    refusal, name = list_outcomes(path)
    assert "is not a file name within the pack" in refusal
    assert name == "Inside"
    assert pg.load_pack(path).levels[0].entry.document == {}


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and pipes")
def test_a_symbolic_link_must_stay_within_the_pack(tmp_path):
    (tmp_path / "out.toml").write_text(format_lake("Outside"))
    texts = dict.fromkeys(["file.toml", "up/out.toml", "pipe.toml", "alias.toml"])
    path = write_pack(tmp_path / "p", texts | {"a.toml": format_lake("Inside")})
    (path / "file.toml").symlink_to(tmp_path / "out.toml")
    (path / "up").symlink_to(tmp_path)
    (path / "alias.toml").symlink_to("a.toml")
    os.mkfifo(path / "pipe.toml")
    file_link, directory_link, pipe, *names = list_outcomes(path)
    assert "outside the pack" in file_link and "outside the pack" in directory_link
    assert "not a regular file" in pipe
    assert names == ["Inside", "Inside"]


def test_no_key_of_a_level_runs_code(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(path := tmp_path / "p")
    monkeypatch.chdir(tmp_path)
    texts = {
        "a.toml": 'game = "tictactoe"\nopponent = "p/marker.py"',
        "b.toml": 'game = "gym"\nid = "marker:Taxi-v4"',
        "marker.py": f"open({str(tmp_path / 'ran')!r}, 'w').close()",
    }
    opponent, module, _ = list_outcomes(write_pack(path, texts))
    assert "opponent is" in opponent and "never runs code" in module
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        ("name = 'x'", "levels is missing"),
        ("format = 2\nlevels = []", "line 1: format 2 is from a later release"),
        ("levels = []\nabuot = ''", "line 2: there is no key abuot. Did you mean about?"),
        ("levels = ['a', './a']", "levels has 'a' 2 times"),
        ("levels = ['a.toml']\n[tasks.'a.tml']", "not in levels. Did you mean a.toml?"),
        (f"levels = {[str(n) for n in range(1001)]}", "1,001 levels is past the limit"),
    ],
    ids=range(6),
)
def test_an_invalid_manifest_names_its_cause(tmp_path, manifest, expected):
    (tmp_path / "pack.toml").write_text(manifest)
    with pytest.raises(pg.InputError) as error_info:
        pg.load_pack(tmp_path)
    assert expected in str(error_info.value)


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("text = 'Go'", "has no condition"),
        ("text = 'Go'\nmin_retrun = 1", "Did you mean min_return?"),
        ("text = 'Go'\nresult = 'win'\nmin_greedy_value = 1", "result is unused"),
    ],
)
def test_an_invalid_task_affects_only_its_level(tmp_path, task, expected):
    texts = {"a.toml": format_lake("A"), "b.toml": format_lake("B")}
    error, name = list_outcomes(write_pack(tmp_path / "p", texts, f"[tasks.'a.toml']\n{task}"))
    assert expected in error and name == "B"


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ("PACK_ZIP_BYTES", "the file is past the limit"),
        ("PACK_ZIP_ENTRIES", "4 zip entries is past the limit of 3"),
        ("PACK_UNPACKED_BYTES", "uncompressed bytes is past the limit of 3"),
    ],
)
def test_a_zip_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit, expected):
    path = zip_directory(write_three_level_pack(tmp_path / "p"))
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(pg.InputError, match=expected):
        pg.load_pack(path)


def test_unsupported_zip_members_are_refused_one_by_one(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "p.zip", "w") as archive:
        archive.writestr("pack.toml", "levels = ['link', 'bzip2', 'absent', 'caf\u00e9.toml']")
        link = zipfile.ZipInfo("link")
        link.external_attr = stat.S_IFLNK << 16
        archive.writestr(link, "../out.toml")
        archive.writestr("bzip2", format_lake("B"), zipfile.ZIP_BZIP2)
        archive.writestr("cafe\u0301.toml", format_lake("Decomposed"))
    expected = ["symbolic link", "compression method", "no such file", "Decomposed"]
    assert all(part in outcome for part, outcome in zip(expected, list_outcomes(path), strict=True))


def test_a_corrupt_zip_file_raises_only_input_errors(tmp_path):
    path = zip_directory(write_three_level_pack(tmp_path / "p"))
    original, rng, intact_count = path.read_bytes(), random.Random(0), 0
    for _ in range(300):
        data = bytearray(original)
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.randrange(256)
        path.write_bytes(data)
        with suppress(pg.InputError):
            intact_count += "First" in list_outcomes(path)
    assert 0 < intact_count < 300


def test_check_reports_every_level_of_a_pack(cli, tmp_path):
    path = write_three_level_pack(tmp_path / "p")
    result = cli("check", path, "--json")
    assert result.status == 2
    assert [report.get("shortest", "error") for report in result.json] == [1, "error", 1]
    assert len(cli("check", *sorted(path.iterdir()), "--json").json) == 3
    checks = pg.check(path)
    assert checks[str(path / "a.toml")].winnable
    assert isinstance(checks[str(path / "b.toml")], pg.InputError)


def test_a_level_file_may_be_named_pack_toml(tmp_path):
    (tmp_path / "pack.toml").write_text(format_lake("Wolves"))
    assert pg.check(tmp_path / "pack.toml").level.name == "Wolves"
