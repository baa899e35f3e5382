"""Known values, state numbers, traces and validation of boxes, gates, enemies and slides."""

import hashlib

import pytest

import playground as pg
from playground.agents.policies.row_keys import get_grid_shape
from playground.errors import InputError
from playground.games.grid.state import GridState
from playground.games.grid.trace import OFF_MAP, StepTrace
from playground.games.registry import build_level
from playground.mdp.reachability import find_shortest_win_length
from playground.mdp.solver.optimal import solve_model
from playground.mdp.solver_options import SolverOptions

LEFT, DOWN, RIGHT, UP = range(4)
TILES = {
    "p": {"enemy": "patrol"},
    "r": {"enemy": "random"},
    "c": {"enemy": "chase", "randomness": 0.25, "name": "cat"},
    "<": {"slide": "left"},
    "v": {"slide": "down"},
    ">": {"slide": "right"},
    "^": {"slide": "up"},
    "~": {"slide": True},
    "=": {"one_way": "left"},
    "t": {"toggles": "ab"},
    "a": {"gate": "closed"},
    "b": {"gate": "open"},
    "$": {"box": True},
    "o": {"target": True},
}
BLOCK = "S.... .#.#. ..c.. .#.#. ....C"


def build_grid(rows, **keys):
    document = {"game": "maze", "gamma": 0.9, "map": rows.split(), "tiles": TILES}
    return build_level(document | keys, "test")


@pytest.mark.parametrize(
    ("rows", "keys", "optimal_value", "random_value", "shortest_win"),
    [
        (BLOCK, {"gamma": 0.99, "step_reward": -0.01}, 0.831988, -1.006393, 8),
        ("SFFF FHFF FFrF FFFG", {"game": "lake", "gamma": 0.99}, 0.517112, -0.872199, 6),
        ("#S## p... #C##", {}, 0.729, -0.628832, 4),
        ("#S# p.. #C#", {}, 0, -0.769231, None),
        ("S>>v .^<< ...C", {}, 0.729, 0.240404, 4),
        ("t.Sab ###.C", {}, 0.531441, 0.018855, 7),
        ("S... .$$. o..o", {}, 0.430467, 0.001643, 9),
        ("S=C ...", {}, 0.729, 0.122626, 4),
    ],
)
def test_independently_computed_values(rows, keys, optimal_value, random_value, shortest_win):
    level = build_grid(rows, **keys)
    assert pg.solve(level).start_value == pytest.approx(optimal_value, abs=1e-6)
    assert pg.evaluate(level, "random").value == pytest.approx(random_value, abs=1e-6)
    assert find_shortest_win_length(level.model) == shortest_win


def test_states_are_numbered_breadth_first():
    world = build_grid("S$.o ....").world
    states = [world.decode_state(state) for state in range(7)]
    expected = [(0, 1), (4, 1), (1, 2), (5, 1), (0, 2), (5, 2), (2, 3)]
    assert [(state.agent_cell, *state.box_cells) for state in states] == expected


def test_state_numbers_never_change():
    """Saved agents and recordings hold these numbers."""
    level = build_grid("S$.o t.ar p*.~", slip=0.2)
    states = [tuple(level.world.decode_state(s)) for s in range(level.model.state_count)]
    digest = hashlib.sha256(repr((states, level.model.next_state.tolist())).encode()).hexdigest()
    assert (len(states), digest[:16]) == (3078, "cac72b4cd7c377a0")


def test_slides_and_one_way_tiles_keep_the_dense_numbering():
    level = build_grid("S~~* =...")
    assert level.model.state_count == 16
    assert level.model.list_outcomes(0, RIGHT)[0].next_state == 3 + 8


def test_many_crumbs_have_a_model_if_few_combinations_are_reachable():
    level = build_grid("S" + "*" * 40 + "C")
    assert level.model.state_count == sum(range(1, 42)) + 1
    expected = sum(0.1 * 0.9**step for step in range(40)) + 0.9**40
    assert pg.solve(level).start_value == pytest.approx(expected)
    assert level.world.get_info(level.model.state_count - 1)["eaten"] in range(2**39, 2**40)


def test_cell_states_share_the_positions_of_the_other_things():
    world = build_grid("S$.o ....").world
    cell_states = world.find_cell_states(0).tolist()
    assert cell_states[1] == -1
    for cell in (0, 2, 3, 4, 5, 6, 7):
        assert world.decode_state(cell_states[cell]) == GridState(cell, box_cells=(1,))
    assert world.encode_state(GridState(5, box_cells=(1,))) == cell_states[5]
    assert world.encode_state(GridState(0, box_cells=(7,))) is None


@pytest.mark.parametrize(
    ("rows", "action", "expected"),
    [
        ("S$.o", RIGHT, StepTrace((0, 1), pushed_box=(1, 2))),
        ("S$o", RIGHT, StepTrace((0, 1), pushed_box=(1, 2), is_completed=True)),
        ("S$#o", RIGHT, StepTrace((0,), obstacle_cell=1)),
        ("S.", LEFT, StepTrace((0,), obstacle_cell=OFF_MAP)),
        ("S~v ..<", RIGHT, StepTrace((0, 1, 2, 5, 4), slide_distance=3)),
        ("Stab", RIGHT, StepTrace((0, 1), opened_cells=(2,), closed_cells=(3,))),
        ("r#S~p", RIGHT, StepTrace((2, 3, 4), slide_distance=1, catching_enemy=1)),
    ],
)
def test_trace_says_what_happened(rows, action, expected):
    level = build_grid(rows)
    step = level.create_episode(0).step_action(action)
    assert level.world.trace_step(step.state, step.event, step.next_state) == expected


def test_state_factors_name_what_multiplies_the_states():
    factors = build_grid("S$$o *.ta c#..").world.list_state_factors()
    assert factors == [("agent", 11), ("crumb", 2), ("gate", 2), ("2 boxes", 55), ("cat", 11)]


@pytest.mark.parametrize(
    ("tile", "expected"),
    [
        ({"slide": True, "reward": 0}, "tiles.X.slide cannot go with reward"),
        ({"slide": "up", "toggles": "a"}, "slide cannot go with toggles"),
        ({"slide": "north"}, 'must be true, "left"'),
        ({"one_way": True}, 'one_way is true, but must be "left"'),
        ({"gate": True}, '"closed" or "open"'),
        ({"toggles": "a#"}, "toggles has '#', which is not a gate"),
        ({"enemy": "chase", "box": True}, "enemy cannot go with box"),
        ({"enemy": "random", "heading": "up"}, 'only with enemy = "patrol"'),
        ({"enemy": "patrol", "randomness": 0.5}, 'only with enemy = "chase"'),
        ({"box": True, "start": True}, "box cannot go with start"),
        ({"box": True, "target": True}, "every target already holds a box"),
        ({"send_to": "a"}, "blocks or acts on entry"),
    ],
)
def test_invalid_tile_is_named_in_the_error(tile, expected):
    with pytest.raises(InputError, match=expected):
        build_grid("SXa", tiles=TILES | {"X": tile})


@pytest.mark.slow
@pytest.mark.parametrize("gamma", [0, 0.9, 0.9999])
@pytest.mark.parametrize("rows", ["S... .#r. c..C", "S..* .#r. #..c"])
def test_compiled_solver_matches_policy_iteration_with_two_enemies(rows, gamma):
    model = build_grid(rows, slip=0.2, step_reward=-0.01).model
    expected, actual = (
        solve_model(model, gamma, options=SolverOptions(compiled=flag)) for flag in (False, True)
    )
    assert actual.values == pytest.approx(expected.values, abs=1e-6)
    assert (expected.q[range(model.state_count), actual.policy] >= expected.values - 1e-6).all()


def test_table_shaped_like_the_map_is_not_read_as_enumerated_states():
    level = build_grid(".S bt", tiles=TILES | {"t": {}})  # four states, but not in reading order
    assert level.model.state_count == 4 and get_grid_shape(level) is None
