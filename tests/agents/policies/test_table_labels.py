"""Labels take precedence over position, in files and in Python objects."""

# One format per line, however long.
# ruff: noqa: E501

import enum
import json
from collections import namedtuple
from itertools import product
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces

import playground as pg
from playground.agents.policies.loader import load_policy
from tests.agents.policies.reference_tables import LAKE, NAMES, OPTIMAL_ACTIONS, TICTACTOE, Q

DATA_DIRECTORY = Path(__file__).parent / "data"
CELLS = [divmod(state, 4) for state in range(16)]
STATE_ORDER = [(7 * state + 3) % 16 for state in range(16)]
ACTION_ORDER = [2, 0, 3, 1]


def get_actions(table, level=LAKE):
    probabilities = load_policy(table, level).build_table()
    return np.where(level.model.active_mask, probabilities.argmax(axis=1), 0).tolist()


def get_error(table, level=LAKE):
    with pytest.raises(pg.InputError) as error:
        load_policy(table, level)
    return str(error.value)


@pytest.mark.parametrize(
    ("file_name", "level", "keys", "win_probability", "note"),
    [
        ("multirow-header.csv", "lake/gym-4x4", {"slip": 0}, 1, ""),
        ("column-row-index.csv", "lake/gym-4x4", {"slip": 0}, 1, "'col' as the map's column"),
        ("action-header-affix.csv", "lake/gym-4x4", {"slip": 0}, 1, "taken as down, left, right, up"),
        ("arrow-grid.txt", "lake/gym-4x4", {"slip": 0}, 1, ""),
        ("comma-keys.json", "lake/gym-4x4", {"slip": 0}, 1, ""),
        ("absolute-marks.npz", "tictactoe/going-second", {"board": "X../.O./..X"}, 14 / 15, "1 is read as X"),
        ("afterstate-values.json", "tictactoe", {"board": "XO./.X./..O"}, 1, "afterstates"),
        ("zero-as-o.csv", "tictactoe", {"board": "XO./.X./..O"}, 1, "0 is read as O"),
    ],
)  # fmt: skip
def test_sample_file_gives_its_win_probability(file_name, level, keys, win_probability, note):
    report = pg.evaluate(pg.load(level, **keys), DATA_DIRECTORY / file_name)
    assert report.outcomes["win"] == pytest.approx(win_probability)
    assert note in " ".join(report.notes)


# Every frame is shuffled, so that reading it by position gives another policy.
NUMBERED = pd.DataFrame(Q).iloc[STATE_ORDER, ACTION_ORDER]
NAMED = pd.DataFrame(Q, columns=NAMES).iloc[STATE_ORDER, ACTION_ORDER]
BY_STATE = NAMED.rename_axis(index="state", columns="action")
BY_CELL = pd.DataFrame(Q, pd.MultiIndex.from_tuples(CELLS, names=["row", "col"]), NAMES).iloc[STATE_ORDER, ACTION_ORDER]  # fmt: skip
POLICY = pd.Series(OPTIMAL_ACTIONS).iloc[STATE_ORDER]
LONG = BY_STATE.stack().rename("q").reset_index()
PANDAS_OBJECTS = {
    "numbered": NUMBERED,
    "named": NAMED,
    "prefixed numbers": NUMBERED.add_prefix("a"),
    "reset index": NUMBERED.reset_index(),
    "reset and sorted": NAMED.reset_index().sort_values("left"),
    "state column": BY_STATE.reset_index(),
    "state column last": BY_STATE.reset_index().iloc[:, ::-1],
    "extra columns": BY_STATE.assign(visits=3, best_action="up"),
    "transposed": NAMED.T,
    "transposed numbers": NUMBERED.T,
    "stacked": NUMBERED.stack(),
    "stacked names": NAMED.stack(),
    "stacked with axis names": BY_STATE.stack(),
    "stacked with state name": NUMBERED.rename_axis("state").stack(),
    "stacked and reset": NUMBERED.stack().reset_index(),
    "unstacked": NUMBERED.unstack(),
    "long": LONG,
    "long, action first": LONG[["action", "q", "state"]],
    "melted": NAMED.rename_axis("state").reset_index().melt("state"),
    "pivot table": LONG.pivot_table(index="state", columns="action"),
    "numbered pivot table": NUMBERED.rename_axis(index="state", columns="action").stack().to_frame("q").unstack(),
    "row, column": BY_CELL,
    "column, row": BY_CELL.swaplevel(),
    "x, y": BY_CELL.swaplevel().rename_axis(["x", "y"]).reset_index(),
    "unnamed cells": BY_CELL.rename_axis([None, None]),
    "long by cell": BY_CELL.swaplevel().stack(),
    "series": POLICY,
    "series of floats": POLICY.astype(float),
    "series of names": BY_STATE.idxmax(axis=1),
    "series by cell": BY_CELL.swaplevel().idxmax(axis=1),
    "one column": POLICY.to_frame(),
    "action column": POLICY.to_frame("action"),
    "policy column": POLICY.rename_axis("state").to_frame("policy").reset_index(),
    "map": pd.DataFrame(np.reshape(OPTIMAL_ACTIONS, (4, 4))).iloc[::-1, ACTION_ORDER],
}  # fmt: skip


@pytest.mark.parametrize("name", PANDAS_OBJECTS)
def test_pandas_object_is_read_by_its_labels(name, tmp_path):
    assert get_actions(PANDAS_OBJECTS[name]) == OPTIMAL_ACTIONS
    PANDAS_OBJECTS[name].to_csv(path := tmp_path / "q.csv")
    assert get_actions(path) == OPTIMAL_ACTIONS


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
@pytest.mark.parametrize("name", ["numbered", "named", "state column", "long", "action column", "one column"])  # fmt: skip
def test_pandas_json_is_read_by_its_labels(name, orient, tmp_path):
    PANDAS_OBJECTS[name].to_json(path := tmp_path / "q.json", orient=orient)
    assert get_actions(path) == OPTIMAL_ACTIONS


@pytest.mark.parametrize("name", ["state column last", "long", "x, y", "policy column", "reset index"])  # fmt: skip
def test_frame_without_its_index_is_read_by_its_key_columns(name, tmp_path):
    frame = PANDAS_OBJECTS[name]
    frame.to_csv(csv_path := tmp_path / "q.csv", index=False)
    frame.to_json(json_path := tmp_path / "q.json", orient="records", lines=True)
    np.save(npy_path := tmp_path / "q.npy", frame.select_dtypes("number").to_records(index=False))
    tables = [csv_path, json_path, frame.to_records(index=False), frame.to_dict("records")]
    tables += [frame.to_dict(orient) for orient in ("tight", "split", "index")]
    tables += [frame.to_dict("list"), frame.to_dict()] * (name != "reset index")
    tables += [npy_path] * (name != "long")
    assert [get_actions(table) for table in tables] == [OPTIMAL_ACTIONS] * len(tables)


def test_pandas_pickle_is_rejected_with_an_export_that_loads(tmp_path):
    NAMED.to_pickle(path := tmp_path / "q.pkl")
    assert "to_csv" in get_error(path)


Action = enum.Enum("Action", [name.upper() for name in NAMES])
Values = namedtuple("Values", NAMES[::-1])
CONTAINERS = {
    "NumPy scalars by pair": {pair: Q[pair] for pair in np.ndindex(16, 4)},
    "integers by pair": {(s, NAMES[a]): int(Q[s, a] * 1000) for s, a in np.ndindex(16, 4)},
    "cell and action": {(CELLS[s], a): Q[s, a] for s, a in np.ndindex(16, 4)},
    "row, column and action": {(*CELLS[s], a): Q[s, a] for s, a in np.ndindex(16, 4)},
    "pairs as text": {f"{s},{NAMES[a]}": Q[s, a] for s, a in np.ndindex(16, 4)},
    "NumPy actions": dict(enumerate(np.array(OPTIMAL_ACTIONS))),
    "enum keys": {s: dict(zip(list(Action)[::-1], Q[s, ::-1], strict=True)) for s in range(16)},
    "named tuples": [Values(*row[::-1]) for row in Q],
    "series as rows": dict(NAMED.iterrows()),
    "series of arrays": pd.Series(list(Q)).iloc[STATE_ORDER],
    "records with rows": [{"state": s, "q": Q[s].tolist()} for s in STATE_ORDER],
    "lists by action": {NAMES[a]: Q[:, a].tolist() for a in ACTION_ORDER},
    "label lists": {"states": STATE_ORDER, "actions": list(NAMED.columns), "q": NAMED.to_numpy()},
    "nested by row and column": {r: {c: Q[4 * r + c] for c in ACTION_ORDER} for r in ACTION_ORDER},
    "prefixed states": {f"s{s}": Q[s] for s in STATE_ORDER},
    **{
        f"cells joined by {separator!r}": {separator.join(map(str, CELLS[s])): OPTIMAL_ACTIONS[s] for s in STATE_ORDER}
        for separator in (",", ", ", " ", "_", "-", ":")
    },
}  # fmt: skip


@pytest.mark.parametrize("name", CONTAINERS)
def test_container_is_read_by_its_labels(name):
    assert get_actions(CONTAINERS[name]) == OPTIMAL_ACTIONS


@pytest.mark.parametrize("template", ["go {}", "{}_value", "Q(s, {})", "Action.{}", "{} (mean)"])
def test_action_headings_may_share_any_affix(template, tmp_path):
    frame = NAMED.rename(columns=template.format).assign(visits_up=1)
    frame.to_csv(path := tmp_path / "q.csv")
    assert get_actions(path) == OPTIMAL_ACTIONS


def test_affix_does_not_shorten_a_compound_action_name():
    row = {f"q_{name}": float(name == "top-left") * 2 for name in TICTACTOE.actions[::-1]}
    assert load_policy({0: row}, TICTACTOE).get_probabilities(0)[0] == 1


@pytest.mark.parametrize("separator", ["", " ", ",", " | "])
@pytest.mark.parametrize("symbols", ["←↓→↑", "LDRU", "0123"])
def test_policy_drawn_like_the_map_may_show_terminal_tiles(symbols, separator, write):
    cells = np.where(LAKE.model.active_mask, np.array(list(symbols))[OPTIMAL_ACTIONS], "#").reshape(
        4, 4
    )
    text = "Policy:\n" + "\n".join(map(separator.join, cells))
    assert get_actions(write("policy.txt", text)) == OPTIMAL_ACTIONS


def test_conflicting_labels_are_rejected():
    assert "two values for action" in get_error(pd.concat([LONG, LONG[:1]]))
    assert "more than once" in get_error(pd.concat([NAMED, NAMED], axis=1))
    assert "are not those of" in get_error(LONG.replace({"action": {"up": "jump"}}))
    assert "16 x 3" in get_error(pd.DataFrame(Q[:, :3]))


@pytest.mark.parametrize("action", ["right", "down"])  # the first column, and the last
def test_empty_action_column_is_not_replaced_by_the_index(action, write):
    text = BY_STATE.assign(**{action: np.nan}).to_csv()
    assert f"NaN or nothing for {action}" in get_error(write("q.csv", text))


def test_header_without_index_headings_still_orders_the_actions(write):
    text = ",".join(BY_CELL.columns) + "\n" + BY_CELL.to_csv(header=False)
    assert get_actions(write("q.csv", text)) == OPTIMAL_ACTIONS


def test_thousands_separator_is_not_read_as_a_decimal_comma(write):
    assert "thousands" in get_error(write("q.csv", '"1,500",2.5,0,0\n' * 16))


def test_missing_action_is_not_preferred_to_a_listed_one():
    level = pg.load("textbook/cliff", gamma=1)
    path = {36: "up", **dict.fromkeys(range(24, 35), "right"), 35: "down"}
    nested = {state: {action: -5.0} for state, action in path.items()}
    pairs = dict.fromkeys(path.items(), -5.0)
    for table in (nested, pairs):
        assert pg.evaluate(level, table).value == pytest.approx(-13)


def test_missing_action_has_probability_zero():
    policy = load_policy({0: {"up": 0.25, "down": 0.75}}, LAKE, table="probabilities")
    assert policy.get_probabilities(0) == [0, 0.75, 0, 0.25]


def test_table_without_values_for_reached_states_is_rejected_or_noted():
    level = pg.load("tictactoe", board="XO./.X./..O")
    assert "no row for any state" in get_error({"X../.O./...": 8}, level)
    q = np.zeros((3**9, 9))
    q[0, 4] = 2
    assert "plays at random" in load_policy(q, level).notes[0]
    assert load_policy(q, TICTACTOE).notes == ()


def encode_board(board, digits, significance=1):
    symbols = board.replace("/", "")[::significance]
    return sum(digits.index(symbol) * 3**cell for cell, symbol in enumerate(symbols))


@pytest.mark.parametrize("significance", [1, -1])
@pytest.mark.parametrize("digits", [".XO", ".OX"])
def test_base_3_encoding_is_identified_from_the_filled_rows(digits, significance):
    q = np.zeros((3**9, 9))
    q[encode_board("X../.../...", digits, significance)] = [0, 1, 1, 1, 1, 3, 1, 1, 2]
    policy = load_policy(q, pg.load("tictactoe/going-second"))
    assert policy.get_probabilities(encode_board("X../.../...", ".OX"))[5] == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_afterstate_values_may_be_from_either_side(sign):
    values = json.loads((DATA_DIRECTORY / "afterstate-values.json").read_text())
    table = {board: sign * value for board, value in values.items()}
    report = pg.evaluate(pg.load("tictactoe", board="XO./.X./..O"), table)
    assert report.outcomes["win"] == pytest.approx(1)


def test_state_values_and_filler_actions_are_not_read_as_afterstates():
    solution = pg.solve(TICTACTOE)
    assert "not an action" in get_error(solution.values, TICTACTOE)
    actions = np.where(np.arange(3**9) % 5 == 1, -1, solution.policy.astype(int))
    assert "not an action" in get_error(actions, TICTACTOE)


class EchoEnv(gym.Env):
    """One step from a fixed observation. The reward is the action."""

    def __init__(self, space, observation, first_action):
        self.observation_space, self.observation = space, observation
        self.action_space = spaces.Discrete(3, start=first_action)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observation, {}

    def step(self, action):
        return self.observation, float(action), True, False, {}


@pytest.fixture
def load_echo_level():
    def load_level(space, observation, first_action=0):
        keywords = {"space": space, "observation": observation, "first_action": first_action}
        gym.register("TableEcho-v0", EchoEnv, kwargs=keywords)
        return pg.load("gym:TableEcho-v0")

    yield load_level
    gym.registry.pop("TableEcho-v0", None)


def get_reward(level, table):
    return pg.evaluate(level, table, episodes=20).total_reward


def test_discrete_start_applies_to_keys_and_actions(load_echo_level):
    level = load_echo_level(spaces.Discrete(3, start=-1), 1, first_action=-1)
    assert get_reward(level, {1: 1}) == 1
    assert get_reward(level, {"-1": 1, "0": 1, "1": -1}) == -1
    assert get_reward(level, {1: {1: 5.0, 0: 2.0}}) == 1
    assert get_reward(level, {(1, -1): 5.0, (1, 0): 2.0}) == -1
    assert get_reward(level, pd.DataFrame([[2, 0, 0], [2, 0, 0], [0, 0, 2]])) == 1
    assert "is no state" in get_error({2: 1}, level)


def test_tuple_observations_are_keys(load_echo_level, tmp_path):
    space = spaces.Tuple([spaces.Discrete(3, start=4), spaces.Discrete(2), spaces.Discrete(2)])
    level = load_echo_level(space, (5, 0, 1))
    actions = dict.fromkeys(product(range(4, 7), range(2), (False, True)), 0) | {(5, 0, True): 2}
    index = pd.MultiIndex.from_tuples(actions, names=["total", "dealer", "ace"])
    frame = pd.DataFrame(2 * np.eye(3)[list(actions.values())], index)[::-1]
    frame.to_csv(path := tmp_path / "q.csv")
    text_keys = {str(key): action for key, action in actions.items()}
    for table in (actions, text_keys, frame, path, {((5, 0, 1), 2): -1.0}):
        assert get_reward(level, table) == 2
    assert "no row for 11 of 12 observations" in load_policy({(5, 0, 1): 2}, level).notes[0]
    assert "is no state" in get_error({(3, 0, 1): 2}, level)


def test_dict_observation_fields_are_matched_by_name(load_echo_level):
    space = spaces.Dict(x=spaces.Discrete(3), y=spaces.Discrete(3))
    level = load_echo_level(space, {"x": 2, "y": 0})
    records = [{"y": 0, "x": 2, "action": 2}, {"y": 2, "x": 0, "action": 1}]
    assert get_reward(level, records) == 2


def test_from_arrays_aligns_pandas_objects_by_label():
    transitions = np.zeros((3, 2, 3))
    transitions[:2, :, 2] = 1
    names = {"states": ["a", "b", "end"], "actions": ["wait", "go"], "ends": {"end": "win"}}
    rewards = pd.DataFrame({"go": [0, 4, 2], "wait": [0, 3, 1]}, index=["end", "b", "a"])
    start = pd.Series({"b": 0.75, "end": 0, "a": 0.25})
    frames = [pd.DataFrame(matrix).iloc[::-1, ::-1] for matrix in transitions]
    solution = pg.solve(pg.from_arrays(frames, rewards, start=start, **names))
    assert solution.q[:2].tolist() == [[1, 2], [3, 4]]
    assert solution.start_value == 3.5
    with pytest.raises(pg.InputError, match="rewards has the labels"):
        pg.from_arrays(transitions, rewards.rename(index={"a": "c"}), **names)
