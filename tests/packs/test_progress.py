import shutil

import playground as pg
from playground.formats.records import Record, save_record
from playground.packs.progress import list_user_pack_paths, load_level_or_resume, load_progress
from tests.packs.samples import format_lake, write_pack, write_three_level_pack
from tests.paths import ROOT

SAMPLES = ROOT / "tests" / "samples"


def save_result(level, won=True, stars=1):
    save_record(Record(level="", rules=level.fingerprint, best_return=0, stars=stars, won=won))


def test_the_next_level_follows_the_last_complete_one_and_then_the_skipped_ones():
    pack = pg.load_pack("lake/")
    save_result(pack.levels[0], won=False)
    assert load_progress().find_next_level(pack).index == 0
    save_result(pack.levels[2])
    assert load_progress().find_next_level(pack).index == 3
    save_result(pack.levels[-1], won=False, stars=3)
    assert load_progress().find_next_level(pack).index == 0
    assert load_progress().count_completed(pack) == 2


def test_playing_a_pack_resumes_it_skips_an_invalid_level_and_lists_the_pack(tmp_path):
    path = write_three_level_pack(tmp_path / "p")
    (path / "a.toml").write_text(format_lake("Last", "SFG"))
    assert load_level_or_resume(path, gamma=0.5).gamma == 0.5
    save_result(pg.load_pack(path).levels[0])
    level = load_level_or_resume(path)
    assert level.name == "Last" and "b.toml" in level.notes[0]
    assert list_user_pack_paths() == [path]
    shutil.rmtree(path)
    assert list_user_pack_paths() == []


def test_a_stored_task_record_survives_rewording_but_not_a_new_condition(tmp_path, home):
    (home / "tasks").mkdir(parents=True)
    shutil.copy(SAMPLES / "task-1.json", home / "tasks")
    assert load_progress().count_completed(pg.load_pack(SAMPLES / "pack-v1")) == 1
    texts = {"a.toml": f"format = 1\n{format_lake('Renamed')}"}
    for condition, expected_count in (("", 1), ("episodes = 2", 0)):
        task = f"[tasks.'a.toml']\ntext = 'Reworded'\nresult = 'win'\n{condition}"
        pack = pg.load_pack(write_pack(tmp_path / "p", texts, task))
        assert load_progress().count_completed(pack) == expected_count
