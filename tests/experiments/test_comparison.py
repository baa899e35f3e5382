"""`compare`, on the output of a plain value iteration into which each mistake is written."""

import io
import json
import pickle

import numpy as np
import pytest

import playground as pg

LAKE, WORLD = "lake/classic", "textbook/four-by-three"


def iterate_values(level, sweeps=3000, *, gamma=None, in_place=False, terminal=None, **options):
    """Return V and Q, from the level's table `P` as Gymnasium's toy environments have it."""
    level = pg.load(level)
    table, gamma = pg.make(level).unwrapped.P, gamma or level.gamma
    reduce, reward_factor = options.get("reduce", max), options.get("reward_factor", 1)
    values, q = np.zeros(len(table)), np.zeros((len(table), len(level.actions)))
    terminal = terminal or {}
    for _ in range(sweeps):
        previous = values.copy()
        source = values if in_place else previous
        for state in table:
            q[state] = [
                sum(p * (reward_factor * r + gamma * source[s]) for p, s, r, _ in outcomes)
                for outcomes in table[state].values()
            ]
            values[state] = terminal.get(state, reduce(q[state].tolist()))
        if np.abs(values - previous).max() < 1e-7:
            break
    return values, q


@pytest.fixture(scope="module")
def lake():
    return iterate_values(LAKE)


def average(items):
    return sum(items) / len(items)


@pytest.mark.parametrize("array_index", [0, 1], ids="VQ")
@pytest.mark.parametrize(
    ("level", "options", "cause"),
    [
        (LAKE, {"gamma": 1}, "no discount"),
        (LAKE, {"gamma": 0.9}, "gamma 0.9,"),
        (pg.load(LAKE, slip=0), {}, "slip is ignored"),
        (pg.load(LAKE, slip=0), {"gamma": 1}, "intended. There is no discount"),
        (pg.load(LAKE, slip="2/3"), {}, "slip 2/3"),
        (LAKE, {"sweeps": 7}, "after 7 sweeps"),
        (LAKE, {"sweeps": 40}, "after 40 sweeps"),
        (LAKE, {"reduce": average}, "random policy"),
        (LAKE, {"reward_factor": 0.99}, "reward is discounted"),
    ],
)
def test_mistake_is_named(level, options, cause, array_index):
    result = pg.compare(LAKE, iterate_values(level, **options)[array_index])
    assert not result.matches
    assert cause in result.likely_cause


def test_mistakes_in_state_values_are_named(lake):
    for values, cause in (
        (iterate_values(LAKE, 9, in_place=True)[0], "after 9 in-place sweeps"),
        (iterate_values(LAKE, terminal={15: 1, 5: -1})[0], "spread to the others"),
        (np.where(np.arange(16) == 15, 1, lake[0]), "state 15 has 1.000"),
        (lake[0].reshape(4, 4).T, "is transposed:"),
        (lake[0].reshape(4, 4)[::-1], "upside down"),
        (lake[1][:, [3, 2, 1, 0]], "--action-order up,right,down,left"),
        (pg.evaluate(LAKE, [2] * 16).values, "policy that is not optimal"),
        (np.zeros(16), "Every value is 0"),
    ):
        assert cause in pg.compare(LAKE, values).likely_cause
    assert pg.compare(LAKE, lake[1][:, ::-1], action_order="up,right,down,left")


def test_continuing_task_without_discount_is_named():
    values, _ = iterate_values("textbook/jumps", 200, gamma=1)
    assert "no discount" in pg.compare("textbook/jumps", values).likely_cause


@pytest.mark.parametrize("level", [LAKE, WORLD, "textbook/dyna-maze", "classic/riverswim"])
def test_arbitrary_errors_get_no_cause(level):
    rng, solution = np.random.default_rng(0), pg.solve(level)
    states = np.flatnonzero(pg.load(level).model.active_mask)
    for size in (0.003, -0.05, 2):
        values, state = solution.values.copy(), rng.choice(states)
        values[state] += size
        result = pg.compare(level, values)
        assert (result.worst_state, result.likely_cause) == (state, None)
        assert result.max_error == pytest.approx(abs(size), abs=1e-5)
        noise = size * rng.standard_normal(solution.q.shape)
        assert pg.compare(level, solution.q + noise).likely_cause is None


def test_textbook_grids_match(write, cli):
    """Sutton and Barto's figure 4.1, and Russell and Norvig's utilities of the 4x3 world."""
    corners = "0,-14,-20,-22\n-14,-18,-20,-20\n-20,-20,-18,-14\n-22,-20,-14,0\n"
    path = write("corners.csv", corners)
    assert cli("compare", "textbook/corners", path, "--policy", "random").status == 0
    result = cli("compare", "textbook/corners", path, "--json")
    assert (result.status, result.json["cause_kind"]) == (1, "policy")
    grid = [["0.812", "0.868", "0.918", "1"], ["0.762", "#", "0.660", "-1"]]
    grid.append(["0.705", "0.655", "0.611", "0.388"])
    assert pg.compare(WORLD, write("world.txt", "\n".join(map("  ".join, grid))))
    transposed = write("transposed.txt", "\n".join(map("\t".join, zip(*grid, strict=True))))
    assert pg.compare(WORLD, transposed).cause_kind == "transposed"
    assert pg.compare("classic/random-walk", np.arange(1, 6) / 6, "random")


def format_rows(rows, header="", separator=","):
    return "\n".join([header, *(separator.join(map(str, row)) for row in rows)])


def to_npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def list_cells(v):
    return [(*divmod(state, 4), value) for state, value in enumerate(v.tolist())]


FORMS = {
    "column.csv": lambda v, q: format_rows(v[:, None]),
    "row.csv": lambda v, q: format_rows([v]),
    "printed.txt": lambda v, q: str(v),
    "printed-grid.txt": lambda v, q: str(v.reshape(4, 4)),
    "frame.csv": lambda v, q: format_rows(
        ([i, *r] for i, r in enumerate(v.reshape(4, 4))), ",0,1,2,3"
    ),
    "series.csv": lambda v, q: format_rows(enumerate(v), ",0"),
    "excel.csv": lambda v, q: format_rows(v.reshape(4, 4), "My values", ";").replace(".", ","),
    "markdown.txt": lambda v, q: format_rows((["", *r, ""] for r in v.reshape(4, 4)), "", " | "),
    "with-policy.csv": lambda v, q: format_rows(
        zip(range(16), v, "L" * 16, strict=True), "state,V,action"
    ),
    "cells.csv": lambda v, q: format_rows(list_cells(v)[::-1], "row,col,value"),
    "xy.csv": lambda v, q: format_rows(((c, r, x) for r, c, x in list_cells(v)), "x,y,value"),
    "cells.pkl": lambda v, q: pickle.dumps({(r, c): x for r, c, x in list_cells(v)}),
    "sparse.json": lambda v, q: json.dumps({s: x for s, x in enumerate(v.tolist()) if x}),
    "named.json": lambda v, q: json.dumps({"policy": [0] * 16, "V": v.tolist(), "gamma": 0.99}),
    "named.npz": lambda v, q: to_npz(pi=np.zeros(16), v_star=v),
    "q-grid.npz": lambda v, q: to_npz(Q=q.reshape(4, 4, 4)),
    "q.csv": lambda v, q: format_rows(q),
    "q-named.csv": lambda v, q: format_rows(q[:, ::-1], "up,right,down,left"),
    "q-long.csv": lambda v, q: format_rows(
        ((*i, x) for i, x in np.ndenumerate(q)), "state,action,value"
    ),
    "q-pairs.pkl": lambda v, q: pickle.dumps({i: float(x) for i, x in np.ndenumerate(q) if x}),
}


@pytest.mark.parametrize("name", FORMS)
def test_saved_form_is_read(name, lake, write):
    result = pg.compare(LAKE, write(name, FORMS[name](*lake)))
    assert (result.matches, result.kind) == (True, "Q" if name.startswith("q") else "V")


def test_own_outputs_are_read(cli, write):
    write("solution.json", cli("solve", WORLD, "--out", "agent.csv", "--json").out)
    pg.predict("textbook/cliff", "optimal", episodes=1).save("prediction.npz")
    assert pg.compare(WORLD, "solution.json") and pg.compare(WORLD, "agent.csv")
    assert pg.compare("textbook/cliff", "prediction.npz").kind == "V"


def test_board_marks_the_wrong_states(cli, lake, write):
    values = lake[0] + 0.25 * (np.arange(16) == 9)
    result = cli("compare", LAKE, write("v.csv", format_rows([values])))
    assert (result.status, result.out.count("!")) == (1, 1)
    assert "row 2, column 1" in result.out
    assert cli("compare", LAKE, "v.csv", "--tolerance", 0.3).status == 0


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.zeros(64), {}, r"shape is \(64,\)"),
        (["left"] * 16, {}, "not a number"),
        (np.full(16, 1j), {}, "not a number"),
        (np.zeros(16), {"tolerance": -1}, "tolerance is -1"),
        (np.zeros(16), {"policy": lambda state: 0}, "give --exact"),
        (np.zeros(16), {"exact": True}, "--exact is for a --policy"),
    ],
)
def test_invalid_input_is_named(values, options, message):
    with pytest.raises(pg.InputError, match=message):
        pg.compare(LAKE, values, **options)


def test_grid_is_refused_where_states_are_not_cells():
    level = pg.load("maze", map="S.$.o\n.....", tiles={"$": {"box": True}, "o": {"target": True}})
    with pytest.raises(pg.InputError, match="its shape is"):
        pg.compare(level, np.zeros((2, 5)))


def test_nan_is_a_mismatch(lake):
    result = pg.compare(LAKE, np.where(np.arange(16) == 2, np.nan, lake[0]))
    assert (result.matches, result.worst_state, result.likely_cause) == (False, 2, None)
