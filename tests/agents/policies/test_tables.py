"""Tables as policies, in each supported file format."""

# One file per line, however long.
# ruff: noqa: E501

import codecs
import collections
import contextlib
import functools
import io
import json
import os
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import playground as pg
from playground import limits
from playground.agents.policies.loader import load_policy
from playground.mdp.world import World
from tests.agents.policies.reference_tables import LAKE, NAMES, OPTIMAL_ACTIONS, TICTACTOE, Q

ROWS = Q.tolist()


def get_actions(spec, level=LAKE, **options):
    table = load_policy(spec, level, **options).build_table()
    return np.where(level.model.active_mask, table.argmax(axis=1), 0).tolist()


def get_error(spec, level=LAKE, **options):
    with pytest.raises(pg.InputError) as error:
        load_policy(spec, level, **options)
    return str(error.value)


def save_to_bytes(save, *arguments, **keywords):
    file = io.BytesIO()
    save(file, *arguments, **keywords)
    return file.getvalue()


def format_lines(rows, separator=",", header=None):
    rows = [header, *rows] if header else rows
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def add_index(rows, first=0):
    return [[state, *row] for state, row in enumerate(rows, first)]


def to_numpy_1_pickle(data):
    return data.replace(b"numpy._core", b"numpy.core")


CELLS = [divmod(state, 4) for state in range(16)]
PAIRS = {(s, a): value for s, row in enumerate(ROWS) for a, value in enumerate(row)}
FILES = {
    "q.npy": save_to_bytes(np.save, Q),
    "by-column.npy": save_to_bytes(np.save, np.asfortranarray(Q.astype(">f4"))),
    "like-the-map.npy": save_to_bytes(np.save, Q.reshape(4, 4, 4)),
    "actions.npy": save_to_bytes(np.save, OPTIMAL_ACTIONS),
    "actions-as-floats.npy": save_to_bytes(np.save, np.array(OPTIMAL_ACTIONS, float).reshape(4, 4)),
    "dict.npy": save_to_bytes(np.save, dict(enumerate(Q))),
    "unnamed.npz": save_to_bytes(np.savez, Q),
    "named.npz": save_to_bytes(np.savez_compressed, rewards=np.ones((9, 2)), Q_table=Q),
    "lone.npz": save_to_bytes(np.savez, actions=OPTIMAL_ACTIONS),
    "any-name.npz": save_to_bytes(np.savez, weights=Q, alpha=0.1),
    **{f"protocol-{n}.pkl": pickle.dumps(Q, n) for n in range(6)},
    "numpy-1.pkl": to_numpy_1_pickle(pickle.dumps(Q, 2)),
    "course.pkl": pickle.dumps({"env_id": "FrozenLake-v1", "eval_seed": [], "qtable": Q}),
    "defaultdict.pkl": pickle.dumps(collections.defaultdict(list, zip(np.arange(16), Q, strict=True))),
    "pairs.pkl": pickle.dumps(collections.defaultdict(float, PAIRS)),
    "rows.json": json.dumps(ROWS),
    "names.json": json.dumps([NAMES[action] for action in OPTIMAL_ACTIONS]),
    "keyed.json": json.dumps({state: ROWS[state] for state in reversed(range(16))}),
    "nested.json": json.dumps({s: dict(zip(NAMES[::-1], ROWS[s][::-1], strict=True)) for s in range(16)}),
    "cell-keys.json": json.dumps({str(cell): a for cell, a in zip(CELLS, OPTIMAL_ACTIONS, strict=True)}),
    "savetxt.txt": save_to_bytes(np.savetxt, Q, header="my table"),
    "savetxt-index.txt": save_to_bytes(np.savetxt, np.array(add_index(ROWS))),
    "markdown.txt": "```\n" + format_lines([["", *row, ""] for row in [NAMES[::-1], ["---"] * 4, *Q[:, ::-1]]], "|") + "```",
    "remarks.csv": format_lines([[s, NAMES[a], "fine"] for s, a in enumerate(OPTIMAL_ACTIONS)], header=["State", "Action", "remark"]),
    "arrow-header.csv": format_lines([row[::-1] for row in ROWS], header=list("↑→↓←")),
    "cells.csv": format_lines([[*cell, action] for cell, action in zip(CELLS, OPTIMAL_ACTIONS, strict=True)]),
    "printed.txt": str(Q),
    "echoed.txt": repr(Q.astype("f4")),
    "printed-actions.txt": str(np.array(OPTIMAL_ACTIONS)),
    "printed-rows.txt": "".join(f"State {state}: {row}\n" for state, row in enumerate(ROWS)),
    "records.json": json.dumps([{"state": s, "action": OPTIMAL_ACTIONS[s]} for s in reversed(range(16))]),
    "partial.pkl": pickle.dumps(collections.defaultdict(functools.partial(np.zeros, 4), enumerate(Q))),
    "bare.csv": format_lines(ROWS),
    "spaced.csv": format_lines(ROWS, ", "),
    "tabs.csv": format_lines(add_index(ROWS), "\t", ["state", *NAMES]),
    "pandas.csv": format_lines(add_index(ROWS), header=["", 0, 1, 2, 3]),
    "pandas-no-index.csv": format_lines(ROWS, header=[0, 1, 2, 3]),
    "r.csv": format_lines([[f'"{n}"', *row] for n, *row in add_index(ROWS, 1)], " ", ["V1", "V2", "V3", "V4"]),
    "reordered.csv": format_lines([row[::-1] for row in ROWS], header=[f"Q({n.upper()})" for n in NAMES[::-1]]),
    "sorted.csv": format_lines(add_index(ROWS)[::-1], header=["s", *NAMES]),
    "german.csv": codecs.BOM_UTF8
    + ("Meine Tabelle;;;;\n\n" + format_lines(add_index(ROWS), ";", ["Zustand", "links", "unten", "rechts", "oben"]))
    .replace(".", ",").replace("\n", "\r\n").encode(),
    "french.csv": format_lines(add_index(ROWS), ";", ["état", "gauche", "bas", "droite", "haut"]).encode("cp1252"),
    "quoted-commas.csv": format_lines([[f'"{v}"'.replace(".", ",") for v in row] for row in ROWS]),
    "margins.csv": ",,,,,\n" + format_lines([["", *row, ""] for row in ROWS]) + ",,,,,\n",
    "cell-keys.csv": format_lines([[*p, *row] for p, row in zip(CELLS, ROWS, strict=True)], header=["row", "col", *NAMES]),
    "long.csv": format_lines([[*pair, value] for pair, value in PAIRS.items()], header=["s", "a", "q"]),
    "column.csv": format_lines([[action] for action in OPTIMAL_ACTIONS]),
    "line.csv": format_lines([OPTIMAL_ACTIONS]),
    "state-action.csv": format_lines([[s, NAMES[a]] for s, a in enumerate(OPTIMAL_ACTIONS)], header=["state", "action"]),
    "arrows.txt": format_lines(np.array(list("←↓→↑"))[OPTIMAL_ACTIONS].reshape(4, 4), " "),
}  # fmt: skip


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_policy(write, name):
    assert get_actions(write(name, FILES[name])) == OPTIMAL_ACTIONS


@pytest.mark.parametrize(
    "table",
    [Q, ROWS, OPTIMAL_ACTIONS, np.array(OPTIMAL_ACTIONS), dict(enumerate(OPTIMAL_ACTIONS)), PAIRS],
)
def test_python_table_is_evaluated_exactly(table):
    report = pg.evaluate(LAKE, table)
    assert report.exact and report.value == pytest.approx(0.542026, abs=1e-6)


def test_table_of_zeros_is_a_uniform_policy():
    report = pg.evaluate(LAKE, np.zeros((16, 4)))
    assert report.outcomes["win"] == pytest.approx(0.013940, abs=1e-6)


def test_actions_may_be_shaped_like_a_one_row_map():
    assert get_actions(np.full((1, 5), 2), pg.load("lake", map="SFFFG")) == [2, 2, 2, 2, 0]


def test_table_is_rejected_by_a_world_without_observation_count():
    class MinimalWorld(World):
        actions = LAKE.actions
        reset, step = LAKE.world.reset, LAKE.world.step

    level = replace(LAKE, world=MinimalWorld())
    assert "table: MinimalWorld defines no observation_count" in get_error(Q, level)
    assert load_policy(lambda state: 2, level).get_probabilities(0) == [0, 0, 1, 0]


def test_greedy_action_is_legal():
    policy = load_policy(np.tile(-np.arange(9.0), (3**9, 1)), TICTACTOE)
    state = 1 + 2 * 3  # XO./.../...
    assert (
        policy.get_probabilities(state)
        == policy.build_table()[state].tolist()
        == np.eye(9)[2].tolist()
    )


def test_illegal_action_is_rejected():
    assert "top-left, which is taken" in get_error(np.zeros(3**9, int), TICTACTOE)


def test_ambiguous_table_requires_its_kind():
    rows = [[0.1, 0.2, 0.7, 0]] * 16
    assert "--table q or --table probabilities" in get_error(rows)
    assert load_policy(rows, LAKE, table="q").get_probabilities(0) == [0, 0, 1, 0]
    assert load_policy(rows, LAKE, table="probabilities").get_probabilities(0) == pytest.approx(
        rows[0]
    )
    assert load_policy([[0.5, 0.5, 0, 0]] * 16, LAKE).get_probabilities(0) == [0.5, 0.5, 0, 0]


def test_probabilities_must_sum_to_one():
    rows = [[0.333333] * 3 + [0]] * 9 + [[0.3, 0.4, 0.2, 0]] * 7
    assert "--table" in get_error(rows)
    assert "state 9 (row 2, column 1)" in (message := get_error(rows, table="probabilities"))
    assert "sums to 0.9" in message


def test_action_order_remaps_columns_and_actions():
    order = "up,right,down,left"
    assert get_actions(Q[:, ::-1], action_order=order) == OPTIMAL_ACTIONS
    assert (
        get_actions([3 - action for action in OPTIMAL_ACTIONS], action_order=order)
        == OPTIMAL_ACTIONS
    )


def test_unrecognized_header_gets_a_note(write):
    [note] = load_policy(write("q.csv", FILES["german.csv"]), LAKE).notes
    assert "links, unten, rechts, oben are taken as left, down, right, up" in note


def test_missing_states_are_noted_only_if_reachable():
    path = {0: "down", 4: "down", 8: "right", 9: "down", 13: "right", 14: "right"}
    assert load_policy(path, pg.load(LAKE, slip=0)).notes == ()
    assert "no row for 5 states" in load_policy(path, LAKE).notes[0]


@pytest.mark.parametrize(
    "key",
    [
        *(
            "X../.O./...",
            "x---o----",
            "X   O    ",
            tuple("X   O    "),
            (1, 0, 0, 0, -1, 0, 0, 0, 0),
        ),
        *("[[1, 0, 0], [0, 2, 0], [0, 0, 0]]", str(np.array([1.0, 0, 0, 0, -1, 0, 0, 0, 0]))),
        *("100020000", 163),
    ],
)
def test_tic_tac_toe_may_be_keyed_by_board(key):
    assert load_policy({key: 8}, TICTACTOE).get_probabilities(1 + 2 * 3**4)[8] == 1


@pytest.mark.parametrize("key", ["X........", (1, *[0] * 8), (-1, *[0] * 8)])
def test_board_for_o_accepts_either_numeric_encoding(key):
    assert load_policy({key: "centre"}, pg.load(TICTACTOE, side="O")).get_probabilities(2)[4] == 1


@pytest.mark.parametrize("empty", "-. 0")
@pytest.mark.parametrize("header", [None, ["board", *range(9)]])
def test_csv_may_be_keyed_by_board(write, empty, header):
    boards = ["." * 9, "X...O...." if empty != "0" else "100020000"]
    rows = [[board.replace(".", empty), *np.eye(9)[8 - n]] for n, board in enumerate(boards)]
    table = load_policy(write("q.csv", format_lines(rows, header=header)), TICTACTOE).build_table()
    assert (table[0, 8], table[163, 7]) == (1, 1)


def test_graph_may_be_keyed_by_name(write):
    for spec in ({"choosing": "big"}, write("a.csv", "state,small,big\nchoosing,-0.1,1.5\n")):
        assert pg.evaluate("classic/startups", spec).value == pytest.approx(1.5)


def build_zip(name, data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return file.getvalue()


def replace_cell(value):
    return [*ROWS[:9], [0.1, value, 0.1, 0.1], *ROWS[10:]]


BAD_FILES = {
    "large.npy": (save_to_bytes(np.save, np.zeros((64, 4))), "64 x 4, but lake/gym-4x4 needs 16 x 4"),
    "fits.npy": (save_to_bytes(np.save, np.zeros((64, 4))), "would fit lake/gym-8x8"),
    "short.csv": (format_lines(add_index(ROWS[:12])), "12 x 4"),
    "narrow.csv": (format_lines(add_index(Q[:, :3]), header=["state", *NAMES[:3]]), "16 x 3"),
    "typo.csv": (format_lines([[0, "letf"], *add_index([[NAMES[a]] for a in OPTIMAL_ACTIONS])[1:]]), "Did you mean left?"),
    "error.csv": (format_lines([["#DIV/0!", 0, 0, 0], *ROWS[1:]]), "line 1 holds '#DIV/0!'"),
    "taxi.csv": (format_lines(np.ones((500, 6))), "would fit gym:Taxi"),
    "transposed.npy": (save_to_bytes(np.save, Q.T), "Transpose"),
    "values.npy": (save_to_bytes(np.save, Q[:, 0]), "state 0 (row 0, column 0) has 0.625"),
    "nan.npy": (save_to_bytes(np.save, replace_cell(np.nan)), "state 9 (row 2, column 1) has NaN"),
    "infinite.json": (json.dumps(replace_cell("inf")), "has infinity for down"),
    "gap.csv": (format_lines(replace_cell("")), "state 9"),
    "word.csv": (format_lines(replace_cell("oops")), "line 10 holds 'oops'"),
    "ragged.csv": (format_lines(replace_cell("0.1,0.1")), "line 10 has 5 cells"),
    "ragged.json": (json.dumps([*ROWS[:15], [1]]), "row 15 is not like the first"),
    "half-named.csv": (format_lines(ROWS, header=["up", "rigth", "down", "left"]), "only some of those"),
    "twice.csv": (format_lines([[0, *ROWS[0]], *add_index(ROWS)[:15]]), "has two rows"),
    "unknown-key.json": ('{"home": 1}', "'home' is no state"),
    "two.npz": (save_to_bytes(np.savez, a=Q, b=Q), "several arrays (a, b)"),
    "lfs.pkl": ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
    "model.zip": (build_zip("policy.pth", ""), "PPO.load"),
    "book.xlsx": (build_zip("xl/workbook.xml", ""), "as CSV"),
    "empty.csv": ("", "empty"),
    "words.csv": ("nothing to see", "no row of numbers"),
    "wide.csv": (format_lines(ROWS).encode("utf-16"), "UTF-8"),
    "truncated.npy": (FILES["q.npy"][:200], "truncated"),
    "truncated.npz": (FILES["unnamed.npz"][:200], "truncated"),
    "truncated.pkl": (FILES["course.pkl"][:200], "truncated"),
    "truncated.json": (FILES["rows.json"][:50], "line 1, column"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "number.json": ("3", "it holds 3"),
    "wrong-shape-header.npy": (FILES["q.npy"].replace(b"(16, 4), }" + b" " * 9, b"(16000000000, 4), }"), "truncated"),
}  # fmt: skip


@pytest.mark.parametrize("name", BAD_FILES)
def test_invalid_file_error_names_the_file_and_cause(write, name):
    contents, expected = BAD_FILES[name]
    message = get_error(write(name, contents))
    assert message.startswith(f"{name}: ") and expected in message


def test_pickle_executes_no_code(write):
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("executed",)

    for name, data in [
        ("q.pkl", pickle.dumps({"qtable": Payload()})),
        ("q.npy", save_to_bytes(np.save, Payload())),
    ]:
        assert f"{os.name}.mkdir" in get_error(write(name, data))
    assert "executed" not in os.listdir()  # noqa: PTH208


def test_expanded_size_is_limited(write, monkeypatch):
    nested = [0.0] * 1000
    for _ in range(3):
        nested = [nested] * 1000
    assert "past the limit" in get_error(write("nested.pkl", pickle.dumps(nested)))
    monkeypatch.setattr(limits, "TABLE_FILE_BYTES", 2**20)
    assert "past the limit" in get_error(write("bomb.npz", build_zip("q.npy", bytes(2**21))))


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(sorted(FILES)), st.integers(0, 999), st.integers(0, 40), st.data())
def test_corrupted_file_gives_a_policy_or_an_input_error(
    write, name, position, deleted_count, data
):
    original = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()
    offset = position * len(original) // 1000
    noise = data.draw(st.text(',;\n"[]{}:.-0159e x', max_size=4)).encode()
    with contextlib.suppress(pg.InputError):
        table = load_policy(
            write(name, original[:offset] + noise + original[offset + deleted_count :]), LAKE
        ).build_table()
        assert table.sum(axis=1) == pytest.approx(1)
