"""Sokoban files, Pac-Man's ghosts, and the selection of one map from several."""

from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.formats.level_loader import reload_level
from playground.formats.plain_map.reader import read_plain_map
from playground.formats.recording import read_recording, save_episode
from tests.paths import MAPS

COLLECTION = MAPS / "sokoban-collection.sok"
ROWS = [" ####", "##. ##", "# $* #", "#  @ #", "######"]
EXPECTED_MAP = "######\n##o.##\n#.$%.#\n#..S.#\n######\n"
TEXT = "\n".join(ROWS)
OTHER = "#####\n#@$.#\n#####"


def read_document(text, **options):
    return read_plain_map(text, **options)[0]


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\n\n"),
        TEXT.replace("\n", "  \n"),
        TEXT.replace("* #\n", "* #\n\n"),
        TEXT.replace("* #\n", "* # ; the hard part\n"),
        TEXT.replace(" ", "-"),
        TEXT.replace(" ", "_"),
        TEXT.translate(str.maketrans("@$*", "pbB")),
        "\n".join(f"      {row}" for row in ROWS),
        "\n".join(f"\t{row}" for row in ROWS),
        "\n".join(" ".join(row) for row in ROWS),
        "\n".join(",".join(row.ljust(6)).replace(" ", "") for row in ROWS),
        "level = [\n" + "".join(f'    "{row}",\n' for row in ROWS) + "]",
        f"; $5 for @anyone who solves it\n*******\n{TEXT}\n-------\nSolution\nuLdlU",
        f"##########\n\n{TEXT}",
        "-4#|2#.-2#|#-$*-#|#2-@-#|6#",
        "-2(2#)|2#.-2#|\n#-$*-#|#2-@-#|\n3(#)3#|",
    ],
)
def test_spellings_of_one_puzzle_give_the_same_map(text):
    assert read_document(text)["map"] == EXPECTED_MAP


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("; 1\n\n{}\n\n; 2\n\n{}", ["Sokoban 1", "Sokoban 2"]),
        ("{}\n; 1\n\n{}\n; 2\n", ["Sokoban 1", "Sokoban 2"]),
        ("My set\n\nFirst\n{}\nSecond\n{}", ["First", "Second"]),
        ("; 1\n'First'\n\n{}\n\n; 2\n'Second'\n\n{}", ["First", "Second"]),
        ("Title: Set\n\n{}\nTitle: First\n\n{}\nTitle: Second", ["First", "Second"]),
        ("Title: First\n{}\n\nTitle: Second\n{}", ["First", "Second"]),
        ("{}\n-----\n{}", [None, None]),
        ("{}\n\n{}", [None, None]),
    ],
)
def test_each_puzzle_gets_its_own_title(template, expected):
    documents = [read_document(template.format(TEXT, OTHER), map_number=n) for n in (1, 2)]
    assert [document.get("name") for document in documents] == expected
    assert [document["map"] for document in documents] == [EXPECTED_MAP, "#####\n#S$o#\n#####\n"]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (f"{TEXT}\n\n{OTHER}", {}, "2 maps.*--map-number"),
        (f"{TEXT}\n\n{OTHER}", {"map_number": 3}, "holds 2 maps"),
        (TEXT, {"map_number": 0}, "1 or more"),
        (TEXT, {"map_number": 1.5}, "1 or more"),
        (TEXT, {"start": "1,1"}, "--start"),
        (f"{TEXT}\n{OTHER}", {}, "2 players"),
        (TEXT.replace("@", " "), {}, "0 players"),
        (TEXT.replace("@ ", "@x"), {}, "line 4, column 5: 'x'"),
        ("#####\n#@ $#\n#####", {}, "no target"),
        ("5#|#@$.#|2(5#", {}, "brackets"),
        ("999999(999999#)|#@$.#", {}, "limit"),
        ("SF\nFG", {"legend": "sokoban"}, "no Sokoban puzzle"),
        ("SF\nFG", {"map_number": 2}, "holds 1 map"),
        ("SF\n\nFG\n\nSH\nFG", {"map_number": 1}, "line 3 is a row of no map"),
    ],
)
def test_invalid_puzzle_or_number_is_rejected(text, options, expected):
    with pytest.raises(pg.InputError, match=expected):
        read_plain_map(text, **options)


def test_unusual_puzzle_gets_a_note():
    assert "cannot be won" in read_plain_map("######\n#@$..#\n######")[1][-1]
    assert "do not enclose" in read_plain_map("#####\n#@$.\n#####")[1][-1]


def test_legend_can_name_boxes_and_targets():
    document = read_document("1111\n2345", legend="1=wall,2=start,3=box,4=floor,5=target")
    assert (document["map"], sorted(document["tiles"])) == ("####\nS$.o\n", ["$", "o"])


def test_legend_still_reads_these_symbols_as_a_maze():
    document = read_document("#####\n#@.$#\n#####", legend="@=start,$=goal")
    assert document == {"game": "maze", "map": "#####\n#S.C#\n#####\n"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SF\nFG\n\nSH\nFG", "SH\nFG\n"),
        ("one\nSF\nFG\ntwo\nSH\nFG\nthree\nSF\nHG", "SH\nFG\n"),
        ('[["SF", "FG"], ["SH", "FG"]]', "SH\nFG\n"),
        ("FF\nFG\n\nSH\nFG\n\nSF\nFG", "SH\nFG\n"),
        ("%%%%\n%P.%\n%%%%\n\n%%%%\n%.P%\n%%%%", "####\n#CS#\n####\n"),
        ("o-o-o\n|S G|\no-o-o\n\no-o-o\n|G S|\no-o-o", "#####\n#C.S#\n#####\n"),
    ],
)
def test_map_number_selects_from_other_formats(text, expected):
    assert read_document(text, map_number=2)["map"] == expected


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text(" #$.*", min_size=4, max_size=4), min_size=1, max_size=4))
def test_run_length_encoding_gives_the_same_level(interior):
    rows = ["######", "#@$. #", *(f"#{row}#" for row in interior), "######"]
    runs = ((len(list(run)), cell) for cell, run in groupby("|".join(rows).replace(" ", "-")))
    encoded = "".join(f"{count if count > 1 else ''}{cell}" for count, cell in runs)
    assert read_document(encoded) == read_document("\n".join(rows))


@pytest.mark.parametrize(("number", "shortest"), [(1, 2), (2, 6), (3, 5)])
def test_collection_sample_is_solved(number, shortest, cli):
    result = cli("check", COLLECTION, "--map-number", number, "--json")
    assert result.json[0]["shortest"] == shortest
    assert f"map {number} of 3" in result.err


def test_map_number_survives_a_reload_and_a_recording(tmp_path):
    level = pg.load(COLLECTION, map_number=2, gamma=0.5)
    assert (level.name, level.gamma) == ("Corner turn", 0.5)
    assert reload_level(level).document == level.document
    episode = level.create_episode(seed=0)
    episode.step_action(3)
    save_episode(tmp_path / "episode.json", level, episode)
    assert read_recording(tmp_path / "episode.json").level.document["map"] == level.document["map"]


def test_map_number_is_rejected_for_a_toml_level():
    with pytest.raises(pg.InputError, match="--map-number is only for"):
        pg.load("lake/classic", map_number=1)


def test_ghost_is_a_random_enemy():
    level = pg.load(MAPS / "maze-ghost.lay")
    assert level.document["tiles"] == {
        "G": {"name": "ghost", "enemy": "random"},
        "C": {"once": True},
    }
    assert level.world.get_info(level.create_episode(seed=0).state)["enemies"] == [(3, 4)]
