import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.games.action_picker import move_action_pointer
from playground.games.registry import build_level

HEADER = 'game = "graph"\nstart = "a"\nends = { z = "win" }\ntransitions = [\n'
TRANSITION = '{ from = "a", action = "go", to = "z" }'


@pytest.fixture
def write_graph(tmp_path):
    """Write a level with one transition per line, from line 5 on."""

    def write_file(*transitions, header=HEADER):
        path = tmp_path / "graph.toml"
        path.write_text(header + "".join(f"  {line},\n" for line in transitions) + "]\n")
        return path

    return write_file


def test_startups_action_values_are_expected_rewards(cli):
    assert pg.solve("classic/startups").q[0] == pytest.approx([-0.0975, 1.5])
    solved = cli("solve", "classic/startups", "--json").json
    assert (solved["actions"], solved["policy"][0]) == (["small", "big"], 1)
    assert pg.load("graph").world.states == ("choosing", "rich", "broke")


def test_internship_changes_the_optimal_startup():
    level = pg.load("classic/internship")
    solution = pg.solve(level)
    optimal = dict(zip(level.world.states, np.take(level.actions, solution.policy), strict=True))
    assert (optimal["student"], optimal["novice"], optimal["insider"]) == ("intern", "big", "small")
    assert solution.start_value == pytest.approx(-0.5 + 0.99 * (0.2 * 15 - 0.8 * 0.25))


def test_robot_has_the_analytic_values():
    high = 2 / (1 - 0.9 * 0.7 - 0.9 * 0.3 * 0.9)
    assert pg.solve("classic/robot").values == pytest.approx([high, 0.9 * high])


def test_random_walk_has_the_textbook_values():
    for sixths, start in enumerate("ABCDE", 1):
        report = pg.evaluate(pg.load("classic/random-walk", start=start), "random")
        assert report.value == pytest.approx(sixths / 6)


def test_gambler_has_the_values_of_bold_play():
    assert pg.solve("classic/gambler").values[[8, 16, 24]] == pytest.approx([0.16, 0.4, 0.64])
    level = runpy.run_path("docs/examples/gambler.py")["level"]
    assert pg.solve(level).values[[25, 50, 75]] == pytest.approx([0.16, 0.4, 0.64])


def test_stochastic_rewards_are_sampled_and_solved_by_their_mean():
    level = pg.load("classic/maximisation-bias", start="casino")
    assert pg.solve(level).start_value == pytest.approx(-0.1)
    rewards = [level.create_episode(0, index).step_action(2).reward for index in range(2000)]
    assert (np.mean(rewards), np.std(rewards)) == pytest.approx((-0.1, 1), abs=0.07)


def test_unlisted_action_is_illegal():
    level = pg.load("classic/robot")
    assert level.world.get_action_mask(0) == [True, True, False]
    assert level.look.move_pointer(2, "", 0) == 1
    assert level.look.move_pointer(1, "down", 0) == 0


def test_pointer_jumps_by_ten_and_clamps():
    pointers = [move_action_pointer(range(25), 20, arrow) for arrow in ("left", "right", "up", "")]
    assert pointers == [10, 24, 19, 20]


@pytest.mark.parametrize("third", ["0.333333", "0.33333", '"1/3"'])
def test_thirds_sum_to_one(write_graph, third):
    lines = [f'{{ from = "a", action = "go", to = "z", p = {third}, reward = 3 }}'] * 3
    assert pg.solve(write_graph(*lines)).start_value == pytest.approx(3, abs=1e-12)


def test_numeric_names_and_start_distributions_are_accepted(write_graph):
    header = (
        'game = "graph"\nstart = { 1 = "1/4", 2 = 0.75 }\nends = { 3 = "Win" }\ntransitions = [\n'
    )
    one = "{ from = 1, action = 0, to = 3, reward = 4 }"
    two = '{ from = "2", action = 0, to = " 3", reward = { mean = "16/2" } }'
    path = write_graph(one, two, "{ from = 3, action = 0, to = 3 }", header=header)
    assert pg.solve(path).start_value == pytest.approx(7)
    assert pg.solve(pg.load(path, start=[1, 2])).start_value == pytest.approx(6)


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ('from = "a", action = "b", to = "z", p = 0.9', "action 'b' in state 'a' sum to 0.9"),
        ('from = "a", action = "b", to = "z", p = 0', "sum to 0."),
        ('from = "a", action = "b", to = "zz"', "'zz' has no action and is not an ending"),
        ('from = "a", action = "b", to = "Z"', "Did you mean z?"),
        ('from = "z", action = "b", to = "a"', "'z' is an ending"),
        ('from = "a", action = "b", to = "z", rewrd = 1', "no key rewrd. Did you mean reward?"),
        ('from = "a", to = "z"', "action is missing"),
        ('from = "a", action = " ", to = "z"', "must be a name"),
        ('from = "a", action = "b", to = "z", p = -0.5', "p is -0.5, but must be a number from 0"),
        ('from = "a", action = "b", to = "z", p = nan', "p is nan"),
        ('from = "a", action = "b", to = "z", reward = inf', "reward is inf"),
        ('from = "a", action = "b", to = "z", reward = { mean = 1, sd = -1 }', "reward.sd is -1"),
        ('from = "a", action = "b", to = "z", reward = { sd = 1 }', "reward.mean is missing"),
    ],
)
def test_invalid_transition_error_has_its_index_and_line(cli, write_graph, second, expected):
    status, _, message = cli("solve", write_graph(TRANSITION, f"{{ {second} }}"))
    assert status == 2
    assert "graph.toml, line 6: transition 2: " in message
    assert expected in message


def test_error_line_accounts_for_tables_and_comments(tmp_path):
    table = '[[transitions]]\nfrom = "a"\naction = "{}"\nto = "a"\np = {}\n'
    path = tmp_path / "tables.toml"
    path.write_text(
        f'game = "graph"\n{table.format("x", 1)}# {TRANSITION}\n{table.format("y", 0.5)}'
    )
    with pytest.raises(pg.InputError, match="line 9: transition 2"):
        pg.load(path)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"start": "chosing"}, "start names 'chosing'.*Did you mean choosing?"),
        ({"start": "rich"}, "the start, 'rich', is an ending"),
        ({"start": {"choosing": 0.5}}, "probabilities of start sum to 0.5"),
        ({"start": []}, "start is"),
        ({"ends": {"rihc": "win"}}, "ends names 'rihc'.*Did you mean rich?"),
        ({"ends": {"rich": "good"}}, "ends.rich is 'good'"),
        ({"states": ["choosing", "rich"]}, "'broke' is not among the states"),
        ({"states": ["choosing", "rich", "broke", "idle"]}, "'idle' has no action"),
        ({"actions": ["big", "small", "big"]}, "actions lists 'big' twice"),
        ({"transitions": []}, "transitions is"),
        ({"transitions": ["choosing"]}, "transition 1: it is 'choosing', but must be a table"),
    ],
)
def test_invalid_key_is_named_in_the_error(changes, expected):
    with pytest.raises(pg.InputError, match=expected):
        pg.load("classic/startups", **changes)


def test_pair_limit_is_checked_before_allocation():
    transitions = [{"from": state, "action": state, "to": 0} for state in range(7000)]
    with pytest.raises(pg.InputError, match="49,000,000 pairs of a state and an action"):
        build_level({"game": "graph", "transitions": transitions}, "test")


@given(st.integers(0, 1000), st.integers(1, 5), st.integers(1, 3), st.integers(1, 3))
def test_from_arrays_backup_matches_the_dense_backup(seed, state_count, action_count, reward_axes):
    rng, shape = np.random.default_rng(seed), (state_count, action_count, state_count)
    p = rng.random(shape) * (rng.random(shape) < 0.5)
    p[:, 0, rng.integers(state_count)] += 0.1
    p /= np.maximum(p.sum(axis=2, keepdims=True), 1e-9)
    r, values = rng.normal(size=shape[:reward_axes]), rng.normal(size=state_count)
    q = (p * (r.reshape(r.shape + (1,) * (3 - r.ndim)) + 0.9 * values)).sum(axis=2)
    model = pg.from_arrays(p, r, start=state_count - 1).model
    assert model.compute_action_values(values, 0.9) == pytest.approx(
        np.where(p.any(axis=2), q, -np.inf)
    )
    assert model.start[-1] == 1


def test_from_arrays_accepts_names_endings_and_keys():
    p = [[[0, 1], [1, 0]], [[1, 0], [0, 0]]]  # transitions from a terminal state are ignored
    names = {"states": ["in", "out"], "actions": ["leave", "stay"], "ends": {"out": "draw"}}
    level = pg.from_arrays(p, [[3, 1], [0, 0]], start=[1, 0], gamma=0.5, **names)
    assert pg.solve(level).q[0] == pytest.approx([3, 2.5])


@pytest.mark.parametrize(
    ("p", "r", "keys", "expected"),
    [
        (np.ones((3, 2, 2)) / 2, [0, 0], {}, r"swapaxes\(0, 1\)"),
        (np.ones((2, 1, 2)) / 2, [0, 0, 0], {}, r"rewards has shape \(3,\)"),
        (np.ones((2, 1, 2)), [0, 0], {}, "action 'a0' in state 's0' sum to 2"),
        ([[[1.5, -0.5]], [[0, 1]]], [0, 0], {}, r"transitions\[0, 0, 0\] is 1.5"),
        ([[[1]]], [np.nan], {}, "a reward must be finite"),
        ([[[1]], [1]], [0], {}, "must be an array of numbers"),
        ([[[1]]], [0], {"states": ["a", "b"]}, "states has 2 names"),
        ([[[1]]], [0], {"start": 4}, "start names '4'"),
        ([[[1]]], [0], {"gama": 1}, "Did you mean gamma?"),
        ([[[0]]], [0], {}, "no state has an action"),
    ],
)
def test_invalid_arrays_are_rejected(p, r, keys, expected):
    with pytest.raises(pg.InputError, match=f"from_arrays: .*{expected}"):
        pg.from_arrays(p, r, **keys)
