"""Tables with a known fault are diagnosed, and tables without it are not."""

from itertools import permutations

import numpy as np
import pytest

import playground as pg

# Optimal on lake/classic. The holes and the goal have action 0.
OPTIMAL_ACTIONS = np.array([1, 3, 0, 3, 0, 0, 1, 0, 2, 1, 0, 0, 0, 2, 2, 0])
MISREADINGS = {"action_order", "transposed"}


@pytest.fixture(scope="module")
def lake():
    return pg.load("lake/classic")


def list_kinds(diagnosis):
    return [cause.kind for cause in diagnosis.causes]


def test_an_optimal_policy_has_no_cause(lake):
    diagnosis = pg.diagnose(lake, OPTIMAL_ACTIONS)
    assert (diagnosis.causes, diagnosis.states, diagnosis.conclusion) == ([], [], "")
    assert "optimal in every state" in str(diagnosis)


def test_planted_actions_are_all_listed_even_if_one_blocks_the_others(lake):
    actions = OPTIMAL_ACTIONS.copy()
    actions[[4, 9, 14]] = 2, 3, 0
    diagnosis = pg.diagnose(lake, actions, slip=0.2)
    errors = {entry.state: (entry.chosen, entry.best) for entry in diagnosis.states}
    assert errors == {4: (2, 0), 9: (3, 1), 14: (0, 2)}
    assert diagnosis.states[0].state == 4
    assert not diagnosis.causes
    assert "isolated: right in state 4 (optimal: left)" in diagnosis.conclusion


@pytest.mark.parametrize("order", list(permutations(range(4)))[1::3])
def test_the_reported_action_order_makes_a_permuted_table_optimal(lake, order):
    actions = np.array(order)[OPTIMAL_ACTIONS]
    [cause] = pg.diagnose(lake, actions).causes
    assert cause.kind == "action_order"
    assert pg.evaluate(lake, actions, action_order=cause.values).is_optimal


def test_the_reported_order_replaces_a_wrong_one_that_was_given(lake):
    report = pg.evaluate(lake, OPTIMAL_ACTIONS, action_order="down,right,up,left")
    assert report.diagnosis.causes[0].values == ("left", "down", "right", "up")


def test_a_permuted_order_is_found_in_a_learned_table_and_in_observed_code():
    level = pg.load("lake/gym-8x8")
    noise = np.random.default_rng(0).normal(0, 0.003, (64, 4))
    q = (pg.solve(level).q + noise)[:, [3, 2, 1, 0]]
    assert pg.diagnose(level, q).causes[0].values == ("up", "right", "down", "left")
    diagnosis = pg.diagnose(level, lambda state: int(q[state].argmax()), max_steps=30)
    assert list_kinds(diagnosis) == ["action_order"]
    assert "observed so far" in diagnosis.summary


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0)])
def test_a_transposed_table_is_found_on_a_map_that_is_not_square(order):
    q = pg.solve("textbook/dyna-maze").q.reshape(6, 9, 4).transpose(1, 0, 2).reshape(54, 4)
    [cause] = pg.diagnose("textbook/dyna-maze", q[:, order]).causes
    assert cause.kind == "transposed"
    assert ("--action-order up,right,down,left" in cause.text) == (order[0] == 3)


@pytest.mark.parametrize(("key", "value"), [("slip", "0"), ("slip", "2/3"), ("gamma", "0.9")])
def test_a_policy_for_another_setting_is_recognised(key, value):
    level = pg.load("lake/gym-8x8", slip=0.2)
    [cause] = pg.diagnose(level, pg.solve(pg.load(level, **{key: value})).policy).causes
    assert cause.kind == key
    assert value in cause.values


def test_untrained_states_are_named(lake):
    q = pg.solve(lake).q.copy()
    q[[9, 13]] = 0
    diagnosis = pg.diagnose(lake, q)
    [cause] = diagnosis.causes
    assert (cause.kind, set(cause.states)) == ("untrained", {9, 13})
    assert diagnosis.conclusion.startswith(cause.text) and "isolated" not in diagnosis.conclusion


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_a_loop_is_found_even_where_it_has_no_regret(gamma):
    diagnosis = pg.diagnose("lake", [2, 2, 0, 2, 0], map="S...G", slip=0, gamma=gamma)
    [cause] = diagnosis.causes
    assert (cause.kind, set(cause.states)) == ("loop", {1, 2})
    assert "100% of its episodes are truncated" in cause.text


def test_a_constant_policy_is_not_taken_for_a_permuted_one():
    diagnosis = pg.diagnose("lake", [0] * 12, map="S..........G", slip=0)
    assert list_kinds(diagnosis) == ["constant", "loop"]


def test_an_optimal_policy_that_never_terminates_is_no_loop():
    assert not pg.diagnose("maze/t-maze", "optimal").causes


@pytest.mark.parametrize("name", ["lake/classic", "lake/first-steps", "classic/internship"])
def test_random_and_damaged_tables_are_not_taken_for_misread_ones(name):
    level, rng = pg.load(name), np.random.default_rng(0)
    optimal_q = np.nan_to_num(pg.solve(level).q, neginf=-99)
    for damaged_fraction in [0.3, 1] * 2:
        is_damaged = rng.random((len(optimal_q), 1)) < damaged_fraction
        q = np.where(is_damaged, rng.random(optimal_q.shape), optimal_q)
        assert not {*MISREADINGS, "untrained"} & {*list_kinds(pg.diagnose(level, q, table="q"))}


def test_the_random_policy_has_no_cause(lake):
    assert not pg.diagnose(lake, "random").causes


def test_a_state_report_matches_values_worked_by_hand():
    # From state 1, right wins at once. Left returns to state 0, which moves right again.
    table = [[0, 0, 1, 0], [0.5, 0, 0.5, 0], [1, 0, 0, 0]]
    diagnosis = pg.diagnose("lake", table, table="probabilities", map="S.G", slip=0, gamma=0.5)
    report = diagnosis.inspect_state(1)
    assert report.value == pytest.approx(4 / 7)  # v = 0.5 + 0.5 * 0.25 v
    assert (report.optimal_value, report.regret, report.visits) == pytest.approx((1, 0.375, 2))
    assert (report.action, report.optimal_action) == (0, 2)
    assert diagnosis.inspect_state(2).actions == []
    with pytest.raises(pg.InputError, match="no state 3"):
        diagnosis.inspect_state(3)


def test_a_level_with_no_model_is_refused():
    with pytest.raises(pg.InputError, match="no exact model"):
        pg.diagnose("classic/cartpole", "random")


def test_evaluate_prints_the_diagnosis(tmp_path, cli):
    np.save(path := tmp_path / "table.npy", 3 - OPTIMAL_ACTIONS)
    arguments = ["evaluate", "lake/classic", "--policy", str(path)]
    assert "up,right,down,left" in cli(*arguments).out
    diagnosis = cli(*arguments, "--json").json["diagnosis"]
    assert diagnosis["causes"][0]["kind"] == "action_order"
