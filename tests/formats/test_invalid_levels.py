"""An invalid level gives exit status 2 and one message with the file, line, cause and fix."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground import limits
from playground.games.registry import build_level

LAKE = 'game = "lake"\nmap = "SFHG"\n'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", ["game is missing"]),
        (b"\x89PNG\r\n\x1a\n\xff\x00", ["line 1", "UTF-8"]),
        ('game = "lake"'.encode("utf-16"), ["UTF-8"]),
        ('game = "lake"\nmap = """\nSF', ["line 3, column 3", "not valid TOML"]),
        ("game = lake\n", ["line 1", "quotes"]),
        ('game = "laek"', ["line 1", "Did you mean lake?"]),
        ('game = "lake"', ["map is missing"]),
        ("format = 2\n" + LAKE, ["format 2", "later release"]),
        (LAKE + "slip = nan", ["line 3", "slip is nan"]),
        (LAKE + 'slip = "1/0"', ["line 3", "slip is '1/0'"]),
        (LAKE + "gamma = 1.5", ["gamma", "0 to 1"]),
        (LAKE + "step_reward = -inf", ["step_reward is -inf"]),
        (LAKE + "max_steps = -1", ["max_steps is -1"]),
        (LAKE + "max_steps = 0x" + "f" * 5000, ["too long"]),
        (LAKE + "max_steps = " + "9" * 5000, ["TOML"]),
        (LAKE + "name = 2024-01-01", ["name", "text"]),
        (LAKE + "# slip = 0\nslip = true", ["line 4", "slip is true"]),
        (LAKE + "wind = [1]", ["one number a column"]),
        (LAKE + "x = " + "[" * 5000 + "]" * 5000, ["nested too deeply"]),
        (LAKE + "[name" + ".a" * 5000 + "]", ["nested too deeply"]),
        (LAKE + "[name" + ".a" * 1000 + "]", ["nested too deeply"]),
        (LAKE + "x" * 100_000 + " = 1", ["there is no key"]),
        (LAKE + f"slip = '{'x' * 100_000}'", ["slip"]),
        (LAKE + "[tiles.H]\nrewrd = 1", ["line 4", "Did you mean reward?"]),
        (LAKE + "[tiles.hol]\nreward = 1", ["Did you mean hole?"]),
        (LAKE + '[tiles.H]\ncolor = "plaid"', ["line 4", "plaid"]),
        (LAKE + '[tiles.H]\nsend_to = "x"', ["send_to", "exactly one"]),
        ('game = "lake"\nmap = """\nSFF\nFQF\n"""', ["line 4", "'Q'", "column 2"]),
        ('game = "lake"\nmap = """\n#F=\nSFF\n"""', ["line 3", "'='"]),
        ('game = "lake"\nmap = "FG"', ["no start"]),
        (f'game = "maze"\nmap = {["S" + "*" * 70] * 70}', ["limit", "4,900 tiles"]),
        (f'game = "lake"\nmap = "S{"F" * limits.MAP_SIDE}"', ["limit of 2,048"]),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_invalid_level_gives_one_short_message(content, expected, tmp_path, cli):
    path = tmp_path / "level.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    result = cli("export", path, "--out", tmp_path / "out.toml")
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert all(fragment in result.err for fragment in [str(path), *expected]), result.err
    assert len(result.err) < 400 + len(str(path))


@pytest.mark.parametrize("text", ['gmae = "lake"\nmap = "SFG"', 'game = lake\nmap = """\nSFG\n"""'])
def test_toml_is_detected_by_content(text, tmp_path):
    (path := tmp_path / "level.txt").write_text(text)
    with pytest.raises(pg.InputError, match=r"game is missing|not valid TOML"):
        pg.load(path)


def test_oversized_file_is_rejected(tmp_path):
    with (path := tmp_path / "big.txt").open("wb") as file:
        file.truncate(limits.LEVEL_FILE_BYTES + 1)
    with pytest.raises(pg.InputError, match="limit of 32 MB"):
        pg.load(path)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["lake/clasic"], "Did you mean lake/classic?"),
        (["missing.toml"], "no such file"),
        (["."], "cannot be read"),
        (["x" * 5000], "no such file"),
        (["~nobody-of-that-name/a.toml"], "no such file"),
        (["lake", "--slip", "2"], "slip"),
        (["lake", "--set", "slip"], "KEY=VALUE"),
        (["lake", "--set", "tiles.shock.reward=1"], "no tile 'shock' on the map"),
        (["lake", "--goal", "1,1"], "plain map"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_invalid_name_or_option_is_rejected(arguments, expected, cli):
    result = cli("check", *arguments)
    assert result.status == 2 and expected in result.err


def test_bom_and_crlf_give_the_same_level(tmp_path):
    original = pg.load("maze/two-bites")
    path = tmp_path / "Level.TOML"
    path.write_text(original.path.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert pg.load(path).keys == original.keys


VALUES = st.recursive(
    st.sampled_from([True, False, "S", "K", "SFG", "win", "exit", "2/3", "1/0", "", "X", "\0", 8])
    | st.floats()
    | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("SHa"), inner),
    max_leaves=4,
)
TILE_KEYS = [
    "name",
    "glyph",
    "color",
    "wall",
    "start",
    "reward",
    "ends",
    "send_to",
    "once",
    "needs",
]
LEVEL_KEYS = [
    "format",
    "game",
    "name",
    "gamma",
    "max_steps",
    "map",
    "slip",
    "moves",
    "wind",
    "tiles",
]


@settings(max_examples=200)
@given(
    st.dictionaries(st.sampled_from(LEVEL_KEYS), VALUES, max_size=2),
    st.dictionaries(st.sampled_from(TILE_KEYS), VALUES, max_size=2),
)
def test_arbitrary_keys_give_a_level_or_an_input_error(keys, tile):
    try:
        level = build_level({"game": "lake", "map": "SFHG", "tiles": {"H": tile}} | keys, "fuzz")
    except pg.InputError as error:
        assert len(str(error)) < 400
    else:
        assert level.model.compute_expectation(level.model.probability * 0 + 1) == pytest.approx(1)
