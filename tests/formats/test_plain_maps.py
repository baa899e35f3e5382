import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.formats.plain_map.reader import read_plain_map
from playground.games.editing.draft import Draft
from tests.paths import MAPS

LAKE = {"game": "lake", "map": "SFFH\nFHFF\nFFFG\n"}
MAZE = {"game": "maze", "map": "#####\n#S.C#\n#.#.#\n#####\n"}
DIGITS = "0=floor,1=wall,2=start,3=goal"


@pytest.mark.parametrize("path", sorted(MAPS.glob("lake-*")), ids=lambda path: path.name)
def test_lake_samples_give_the_same_level(path, cli):
    assert pg.load(path).document == LAKE
    result = cli("check", path, "--json")
    assert (result.status, result.json[0]["shortest"]) == (0, 5)
    assert "Read as a lake, 4x3" in result.err


@pytest.mark.parametrize(
    ("name", "options", "shortest"),
    [
        ("maze-letters.txt", [], 8),
        ("maze-percent.lay", [], 6),
        ("maze-contest.txt", [], 16),
        ("maze-benchmark.map", ["--start", "0,0", "--goal", "0,4"], 8),
        ("maze-digits.csv", ["--legend", DIGITS], 7),
        ("maze-empty-row.csv", ["--legend", "W=wall,space=floor"], 6),
        ("maze-size-row.csv", ["--legend", "W=wall,space=floor"], 10),
        ("maze-digits-finish.csv", ["--legend", "0=floor,1=wall"], 14),
        ("maze-no-posts.txt", ["--legend", "|=wall,-=wall"], 14),
        ("maze-no-posts.txt", [], 14),
        ("maze-pyamaze.csv", [], 18),
    ],
)
def test_maze_sample_has_expected_shortest_path(name, options, shortest, cli):
    assert cli("check", MAPS / name, *options, "--json").json[0]["shortest"] == shortest


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("maze-benchmark.map", ["--start", "--goal"]),
        ("maze-digits.csv", ["--legend"]),
        ("bad-ragged.txt", ["line 2"]),
        ("bad-letter.txt", ["'Q'", "line 2", "column 2"]),
        ("bad-scenario.scen", ["MovingAI scenario", ".map file, 'room3.map'"]),
        ("bad-key.toml", ["line 2", "Did you mean slip?"]),
    ],
)
def test_invalid_or_incomplete_sample_is_rejected(name, expected, cli):
    result = cli("check", MAPS / name)
    assert result.status == 2
    assert all(fragment in result.err for fragment in [name, *expected])


@pytest.mark.parametrize(
    "text",
    [
        "SFFH\n\nFHFF\n\nFFFG\n",
        "SFFH\r\r\nFHFF\r\r\nFFFG\r\r\n",
        "SFFH\rFHFF\rFFFG",
        "SFFH\n  \nFHFF\nFFFG",
        "3 4\nSFFH\nFHFF\nFFFG",
        "Lake\n====\nSFFH\nFHFF\nFFFG\nby me, 2024",
        "# safe\nSFFH\nFHFF\nFFFG",
        "From (0,0) (2,3) [easy]\nSFFH\nFHFF\nFFFG",
        "```\nSFFH\nFHFF\nFFFG\n```",
        "\tSFFH\n\tFHFF\n\tFFFG",
        "  (Down)\n\x1b[41mS\x1b[0mFFH\nFHFF\nFFFG",
        "S\tF\tF\tH\nF\tH\tF\tF\nF\tF\tF\tG",
        "S, F, F, H\nF, H, F, F\nF, F, F, G",
        'sep=;\n"S";"F";"F";"H"\n"F";"H";"F";"F"\n"F";"F";"F";"G"',
        "My lake,,,,\n,,,,\n,S,F,F,H\n,F,H,F,F\n,F,F,F,G",
        ",0,1,2,3\n0,S,F,F,H\n1,F,H,F,F\n2,F,F,F,G",
        "| S | F | F | H |\n| F | H | F | F |\n| F | F | F | G |",
        "S..H\n.H..\n...G",
        '"SFFH",\n"FHFF",\n"FFFG"',
        "'SFFH',\n'FHFF',\n'FFFG'",
        "'SFFH'\n'FHFF'\n'FFFG'",
        "SFFH,FHFF,FFFG",
        "SFFH/FHFF/FFFG",
        "SFFH\\nFHFF\\nFFFG",
        "# SFFH\n# FHFF\n# FFFG",
        'desc:\n  - SFFH\n  - "FHFF"\n  - FFFG',
        "SFFH    (S: where it starts, safe)\nFHFF    (H: a hole)\nFFFG",
        "| S | F | F | H |\n|---|---|---|---|\n| F | H | F | F |\n| F | F | F | G |",
        "[[np.str_('S'), 'F', 'F', 'H'], ['F', 'H', 'F', 'F'], ['F', 'F', 'F', np.str_('G')]]",
        "['SFFH', 'FHFF', 'FFFG']",
        "['SFFH' 'FHFF' 'FFFG']",
        "[SFFH, FHFF, FFFG]",
        "Generated map: ['SFFH', 'FHFF', 'FFFG']",
        'desc = ("SFFH", "FHFF", "FFFG")',
        'map = [\n "SFFH",  # the top (row 0)\n # so far so good\n "FHFF",\n "FFFG"]',
        'desc = """SFFH\nFHFF\nFFFG"""',
        'env = gym.make("FrozenLake-v1", desc=["SFFH", "FHFF", "FFFG"], is_slippery=True)',
        'moves = ["left", "down"]\nprint("hi")\ndesc = ["SFFH", "FHFF", "FFFG"]',
        '{"name": "mine", "size": [3, 4], "desc": ["SFFH", "FHFF", "FFFG"]}',
        "[[b'S' b'F' b'F' b'H']\n [b'F' b'H' b'F' b'F']\n [b'F' b'F' b'F' b'G']]",
        "array([[b'S', b'F', b'F', b'H'],\n [b'F', b'H', b'F', b'F'],\n"
        " [b'F', b'F', b'F', b'G']], dtype='|S1')",
        "['S', 'F', 'F', 'H']\n['F', 'H', 'F', 'F']\n['F', 'F', 'F', 'G']",
        '[["SFFH"], ["FHFF"], ["FFFG"]]',
    ],
)
def test_lake_formats_give_the_same_document(text):
    assert read_plain_map(text)[0] == LAKE


@pytest.mark.parametrize(
    ("text", "legend"),
    [
        ("#####\n#S E#\n# # #\n#####", None),
        ("#####\n#S F#\n# # #\n#####", None),
        ("1 1\n4 5\n%%%%%\n%P-.%\n%-%-%\n%%%%%", "-=floor"),
        ("#####\n#a b#\n# # #\n#####", None),
        ("#####\n#S.G#\n#.#.#\n#####", None),
        ("█████\n█S G█\n█ █ █\n█████", None),
        ("A small maze\n    #####\n    #S G#  \n    # # #\n    #####", None),
        ("# maze one\n#####\n\n#S G#\n\n# # #\n\n#####", None),
        ("# # # # #\n# S . G #\n# . # . #\n# # # # #", None),
        ("# # # # #\n# S   G #\n#   #   #\n# # # # #", None),
        ("#,#,#,#,#\n#,S,,G,#\n#,,#,,#\n#,#,#,#,#", None),
        ('[\n"#####",\n"#S G#",\n"# # #",\n"#####"]', None),
        ("%%%%%\n%Po.%\n% % %\n%%%%%", None),
        ("XXXXX\nX@ $X\nX X X\nXXXXX", "X=wall,@=start,$=goal"),
        ("|||||\n|S,G|\n|,|,|\n|||||", "|=wall,,=floor"),
        ("11111\n12031\n10101\n11111", DIGITS),
        ("4 5\n1 1 1 1 1\n1 2 0 3 1\n1 0 1 0 1\n1 1 1 1 1", DIGITS),
        ("1 1 1 1 1\n1 S 0 G 1\n1 0 1 0 1\n1 1 1 1 1", "0=free, 1=Wall"),
        ("[[1. 1. 1. 1. 1.]\n [1. 2. 0. 3. 1.]\n [1. 0. 1. 0. 1.]\n [1. 1. 1. 1. 1.]]", DIGITS),
        ("int m[4][5] = {{1,1,1,1,1},\n{1,2,0,3,1},\n{1,0,1,0,1},\n{1,1,1,1,1}};", DIGITS),
        (
            "-1 -1 -1 -1 -1\n-1  5  0 10 -1\n-1  0 -1  0 -1\n-1 -1 -1 -1 -1",
            {-1: "wall", 0: "floor", 5: "start", 10: "goal"},
        ),
    ],
)
def test_maze_formats_give_the_same_document(text, legend):
    assert read_plain_map(text, legend)[0] == MAZE


def test_leading_and_trimmed_spaces_are_floor_with_a_note():
    document, notes = read_plain_map("  #B\n A\n  # #")
    assert document["map"] == "..#C.\n.S...\n..#.#\n"
    assert "spaces there are floor" in notes[1] and "line 2" in notes[2]


def test_line_of_spaces_is_a_floor_row():
    assert read_plain_map("A# #\n    \n## B")[0]["map"] == "S#.#\n....\n##.C\n"


@pytest.mark.parametrize(
    ("text", "expected_rows"),
    [
        (",,\nS,W,G", ["...", "S#C"]),
        ("S,W,G\n,,", ["S#C", "..."]),
        ("S,,\nW,W,\nG,,", ["S..", "##.", "C.."]),
        ("3,2,\n,,\nS,W,G", ["...", "S#C"]),
        ("5,2,,,,\nS,W,,,G,\n,,,,,\n,,,,,", ["S#..C", "....."]),
        ("W,G,,W\n,,,\nW,S,W,W", ["#C.#", "....", "#S##"]),
        ("My maze,,\n,,\nS,W,G\nW,,\n,,\nby me,,", ["S#C", "#.."]),
        (",0,1,2\n0,S,W,G\n1,,,\n,,,", ["S#C", "..."]),
        (",,,,\nW,W,W,W,\n,,,,\nW,S,G,W,\nW,W,W,W,\n,,,,", ["####", "#SC#", "####"]),
    ],
)
def test_empty_cells_are_floor_unless_a_wall_or_a_title_bounds_them(text, expected_rows):
    assert read_plain_map(text, "W=wall,space=floor")[0]["map"].split() == expected_rows


@pytest.mark.parametrize(
    ("text", "legend"),
    [("2,1,3,\n0,0,0,\n,,,", DIGITS), (",,,\nS,X,G,\no,o,o,\n,,,", "X=wall,o=floor")],
)
def test_empty_cells_are_a_margin_if_floor_has_a_symbol(text, legend):
    assert read_plain_map(text, legend)[0]["map"].split() == ["S#C", "..."]


def test_empty_row_within_closed_walls_is_skipped_with_a_note():
    document, notes = read_plain_map("#####\n#S G#\n     \n# # #\n#####")
    assert document == MAZE and "Empty rows are left out: line 3." in notes


def test_floor_row_does_not_split_an_unmarked_map():
    text = ",W,\nW,,\n,,\n,W,\nW,,"
    document, notes = read_plain_map(text, "W=wall", start="0,0", goal="4,2")
    assert document["map"].split() == ["S#.", "#..", "...", ".#.", "#.C"]
    assert "Empty rows are floor: line 3." in notes


@pytest.mark.parametrize(
    ("text", "expected_rows"),
    [
        ("5,2,,,\n2,1,,,\n,,,1,3", ["S#...", "...#C"]),
        ("2,1,,\n,1,,\n,,,3", ["S#..", ".#..", "...C"]),
    ],
)
def test_size_line_is_distinguished_from_a_row_of_two_digits(text, expected_rows):
    assert read_plain_map(text, DIGITS + ",space=floor")[0]["map"].split() == expected_rows


@pytest.mark.parametrize(
    "text",
    [
        "+-+-+\n|S|G|\n+ + +\n|   |\n+-+-+",
        " - -\n|S|G|\n\n|. .|\n - -",
        "Maze\n----\n   --- ---\n  | S | G |\n          \n  |       |\n   --- ---\nby me",
    ],
)
def test_wall_drawing_is_the_same_with_or_without_posts(text):
    assert read_plain_map(text)[0]["map"].split() == ["#####", "#S#C#", "#.#.#", "#...#", "#####"]


def test_pyamaze_columns_are_read_by_label():
    text = "N;S;W;E;cell\n0;1;0;0;(1, 1)\n1;0;0;1;(2, 1)\n0;1;0;0;(1, 2)\n1;0;1;0;(2, 2)\n;;;;"
    assert read_plain_map(text)[0]["map"].split() == ["#####", "#C#.#", "#.#.#", "#..S#", "#####"]


def test_movingai_corner_rule_survives_export_and_editing(cli, tmp_path):
    (path := tmp_path / "corner.map").write_text("type octile\nheight 2\nwidth 2\nmap\n.@\n..\n")
    exported = tmp_path / "corner.toml"
    assert cli("export", path, "--start", "0,0", "--goal", "1,1", "--out", exported).status == 0
    draft = Draft(pg.load(exported).document)
    draft.change_keys({"moves": "8"})
    assert pg.check(draft.current.build_level()).shortest == 2
    draft.change_keys({"cut_corners": "true"})
    assert pg.check(draft.current.build_level()).shortest == 1


@pytest.mark.parametrize(
    ("name", "observations", "expected"),
    [("a.mdp", "", "an MDP"), ("tiger.POMDP", "observations: 2\n", "a POMDP")],
)
def test_cassandra_file_gets_a_message_that_names_the_format(
    name, observations, expected, cli, tmp_path
):
    header = f"# Tiger\ndiscount: 0.95\nvalues: reward\nstates: 2\nactions: listen\n{observations}"
    (path := tmp_path / name).write_text(header + "T:listen\n1 0\n0 1\nR: listen : * : * : * -1\n")
    result = cli("check", path)
    assert result.status == 2 and f"{expected} in Cassandra's format" in result.err


def test_unmarked_micromouse_maze_gets_default_start_and_goal():
    wall_line, row = "+--+--+--+--+", "|           |"
    text = "\n".join(
        ["Finals", wall_line, *[row, "+  +  +  +  +"] * 3, row, wall_line, "Best time: 9 s"]
    )
    rows = read_plain_map(text)[0]["map"].split()
    assert (rows[3], rows[5], rows[7]) == ("#..C.C..#", "#..C.C..#", "#S......#")


def test_pacman_layout_requires_eating_all_food(tmp_path):
    (path := tmp_path / "a.lay").write_text("%%%%%%\n%.P .%\n%%%%%%")
    assert pg.check(path).shortest == 4


def test_start_and_goal_options_override_the_map():
    level = pg.load(MAPS / "lake-bare.txt", start=(2, 0), goal="0, 1", slip=0)
    assert level.document["map"] == "FGFH\nFHFF\nSFFF\n"
    assert pg.load(level.path, **level.changes).document == level.document


def test_legend_with_holes_gives_a_lake():
    assert read_plain_map("2001\n0100\n0003", "0=ice,1=hole,2=start,3=goal")[0] == LAKE


def test_format_name_resolves_ambiguity():
    assert [read_plain_map("S.\n.G", game)[0]["game"] for game in ("lake", "maze")] == [
        "lake",
        "maze",
    ]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("S.\n.G", {}, "--legend lake or --legend maze"),
        ("SFF  SHF\nFFG  FFG", {}, "line 1 has a gap"),
        ("SFFFHFFFG", {}, "may be a square"),
        ("XXX.\nS...\n.H.G", {}, "line 1, column 1"),
        ("WWWWW\nWS.EW\nWWWWW", {}, "W=wall"),
        ("+ +-+\n|   |\n+-+ +", {}, "no start and no goal"),
        ("SF\nFG\n\nSH\nFG", {}, "2 maps"),
        ("one\nSF\nFG\ntwo\nSH\nFG", {}, "2 maps"),
        ("SFG\n\nSHG", {}, "2 maps"),
        ('{"a": ["SF", "FG"], "b": ["SH", "FG"]}', {}, "2 maps"),
        ('[["SF", "FG"], ["SH", "FG"]]', {}, "2 maps"),
        ("20\n03\n\n21\n03", {"legend": DIGITS}, "2 maps"),
        ("o-o-o\n|S G|\no-o-o\n\no-o-o\n|G S|\no-o-o", {}, "2 maps"),
        ("SQFH\nFHFF\nFFFG", {}, "line 1, column 2"),
        ("SFFH\nFHFF\nFFqG", {}, "line 3, column 3"),
        ("Title\n\nSFFH\nFHFF\nFG", {}, "line 5 has 2 cells"),
        ("#####\n#S.G\n#####", {}, "line 2 has 4 cells"),
        ("S,F,F\nF,,F\nF,F,G", {}, "an empty cell"),
        ("2,,0\n1,1,3", {"legend": DIGITS}, "an empty cell"),
        ("0,oops,0\n2,0,3", {"legend": DIGITS}, "'oops'"),
        ("#####\n#S@G#\n#####", {}, "'@'"),
        ('[["S","F"],["F","G"],["F"', {}, "truncated"),
        ("type octile\nheight 3\nwidth 2\nmap\n..\n..", {}, "truncated"),
        ("o-o-o\n|S G|\no o o\n|   |", {}, "whole maze"),
        ("SFF\nFHF", {}, "--goal"),
        ("SFG", {"start": "3,0"}, "from 0,0 to 0,2"),
        ("SFG", {"start": "-1,0"}, "ROW,COLUMN"),
        ("S#G", {"start": "0,1"}, "is a wall"),
        ("SFG", {"start": "0,1", "goal": "0,1"}, "same cell"),
        ("SFG", {"legend": "0=wal"}, "Did you mean wall?"),
        ("SFG", {"legend": "0=wall,0=floor"}, "two meanings"),
        ("SFG", {"legend": "0="}, "CELL=MEANING"),
        ("+-----+\n|S . G|\n+-----+", {}, "line 2 has several marks between two posts"),
        (" - -\n|S G|\n - -\n\n - -\n|G S|\n - -", {}, "2 maps"),
        ("S,W,G\n,,\nS,,G", {"legend": "W=wall"}, "2 maps"),
        ('cell,E,W,N,S\n"(1, 1)",1,0,0,0\n"(1, 2)",0,0,0,0', {}, "line 3: side W"),
        ('cell,E,W,N,S\n"(1, 1)",0,0,0,0\n"(2, 2)",0,0,0,0', {}, r"no row for cell \(1, 2\)"),
        ('cell,E,W,N,S\n"(1, 1)",0,0', {}, "line 2: expected a pyamaze row"),
        ('cell,E,W,N,S\n"(99999999, 1)",0,0,0,0', {}, "limit"),
        ("Dear reader,\nthis is no map.", {}, "no map"),
    ],
)
def test_ambiguous_or_invalid_map_is_rejected(text, options, expected):
    with pytest.raises(pg.InputError, match=expected):
        read_plain_map(text, **options)


def test_large_map_on_one_line_loads():
    rows = ["S" + "F" * 299, *["F" * 300] * 298, "F" * 299 + "G"]
    for text in (repr(rows), repr([list(row) for row in rows])):
        assert read_plain_map(text)[0]["map"].split() == rows


@pytest.mark.parametrize(
    ("fragment", "end"),
    [("S", ""), ("S\n", ""), ("[", ""), ("1,", "]"), ("o-", "o\no-o"), ("SF" * 50 + "\n", "")],
)
def test_oversized_map_is_rejected(fragment, end):
    with pytest.raises(pg.InputError, match="limit"):
        read_plain_map("[" * (end == "]") + fragment * 20_000 + end)


def test_code_in_a_map_is_not_executed(tmp_path):
    path = tmp_path / "lake.py"
    path.write_text(
        f'open({str(tmp_path / "ran")!r}, "w")\ngamma = 1\nd = ["SFFH", "FHFF", "FFFG"]'
    )
    assert pg.load(path).document == LAKE
    assert not (tmp_path / "ran").exists()


FRAGMENTS = [
    *"SFHG#% .,;|\t\n\n\r[]{}()'\"01o+-@Pß\0",
    "o---o",
    " - -\n",
    "cell,E,W,N,S\n",
    '"(1, 1)",0,0,0,0\n',
    "type octile\n",
    '"""',
    "-1 ",
    "SFG\n",
]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join), st.sampled_from([None, DIGITS])
)
def test_arbitrary_text_gives_a_map_or_a_short_error(text, legend):
    try:
        document, _ = read_plain_map(text, legend)
    except pg.InputError as error:
        assert len(str(error)) < 400
    else:
        rows = document["map"].split()
        assert len(set(map(len, rows))) == 1 and "S" in document["map"]


@given(st.sampled_from(sorted(MAPS.glob("[lm]*"))), st.integers(0, 100), st.text(max_size=2))
def test_corrupted_sample_gives_a_map_or_a_short_error(path, offset, noise):
    text = path.read_text("utf-8-sig")
    for corrupted in (text[:offset], text[:offset] + noise + text[offset + 1 :]):
        try:
            assert "S" in read_plain_map(corrupted)[0]["map"]
        except pg.InputError as error:
            assert len(str(error)) < 400
