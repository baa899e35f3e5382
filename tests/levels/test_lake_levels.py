"""Each lake's optimal policy matches the level's description."""

from pytest import approx

from playground.mdp.reachability import find_shortest_win_length
from tests.levels.solved_level import SolvedLevel

BRIDGE = [(1, column) for column in range(6)]


def test_first_steps_is_won_in_eight_steps_and_a_detour_is_discounted():
    solved = SolvedLevel("lake/first-steps")
    assert (solved.win_probability, solved.evaluation.steps) == (1, 8)
    assert solved.value == approx(0.95**7)
    assert solved.solution.q[0, solved.level.actions.index("down")] == approx(0.95**9)


def test_elbow_room_keeps_one_row_away_from_the_holes():
    solved = SolvedLevel("lake/elbow-room")
    assert solved.get_optimal_actions(1, 0) == {"down"}
    assert solved.win_probability == approx(1)
    assert solved.evaluate_forced_action("right", BRIDGE) < solved.value - 0.3


def test_long_way_round_takes_the_detour_only_with_slip():
    solved, deterministic = (
        SolvedLevel("lake/long-way-round"),
        SolvedLevel("lake/long-way-round", slip=0),
    )
    assert solved.count_visits(1, 3) == 0 and solved.win_probability == approx(1)
    assert solved.evaluate_forced_action("right", BRIDGE) < solved.value - 0.5
    assert deterministic.count_visits(1, 3) == 1


def test_snow_bridges_slip_depends_on_the_source_cell():
    solved = SolvedLevel("lake/snow-bridges")
    assert solved.trace_tiles() == "ooG"  # the other bridge has three patches
    assert solved.win_probability == approx(1)
    assert SolvedLevel("lake/snow-bridges", tiles={"snow": {"slip": 0.4}}).win_probability < 0.5


def test_lean_on_the_wall_moves_into_the_wall():
    solved = SolvedLevel("lake/lean-on-the-wall")
    assert solved.get_optimal_actions(1, 2) == solved.get_optimal_actions(1, 4) == {"up"}
    assert solved.evaluation.outcomes["loss"] == 0
    assert solved.evaluate_forced_action("right") < solved.value / 2


def test_sharp_rocks_bump_penalty_outweighs_the_risk():
    solved, unpenalised = (
        SolvedLevel("lake/sharp-rocks"),
        SolvedLevel("lake/sharp-rocks", bump_reward=0),
    )
    assert solved.get_optimal_actions(1, 2) == solved.get_optimal_actions(1, 4) == {"right"}
    assert unpenalised.get_optimal_actions(1, 2) == unpenalised.get_optimal_actions(1, 4) == {"up"}
    assert unpenalised.value == approx(SolvedLevel("lake/lean-on-the-wall").value)


def test_bird_in_the_hand_optimal_goal_depends_on_the_start():
    solved = SolvedLevel("lake/bird-in-the-hand")
    near_treasure, near_flag = solved.model.start.nonzero()[0].tolist()
    assert solved.trace_tiles(start=near_treasure) == "B"
    assert solved.trace_tiles(start=near_flag) == "G"


def test_cold_feet_loses_deliberately_unless_the_step_cost_is_lower():
    assert SolvedLevel("lake/cold-feet").evaluation.outcomes["loss"] == approx(1)
    assert SolvedLevel("lake/cold-feet", step_reward=-0.03).win_probability > 0.9


def test_updraft_needs_the_wind_but_not_the_strongest():
    solved = SolvedLevel("lake/updraft")
    assert (solved.win_probability, solved.count_visits(4, 4), solved.count_visits(4, 5)) == (
        1,
        1,
        0,
    )
    assert (
        find_shortest_win_length(SolvedLevel("lake/updraft", wind=[0, 0, 0, 0, 0, 3, 0]).model)
        > solved.evaluation.steps
    )
    assert (
        find_shortest_win_length(SolvedLevel("lake/updraft", wind=[0, 0, 1, 0, 0, 0, 0]).model)
        is None
    )


def test_do_nothing_stays_in_the_wind():
    solved = SolvedLevel("lake/do-nothing")
    assert (
        solved.get_optimal_actions(1, 3)
        == solved.get_optimal_actions(2, 3)
        == solved.get_optimal_actions(3, 3)
        == {"stay"}
    )
    assert solved.win_probability > 0.99
    assert SolvedLevel("lake/do-nothing", moves=8).win_probability < 0.7


def test_sideways_moves_right_by_choosing_up_or_down():
    solved = SolvedLevel("lake/sideways")
    assert solved.get_optimal_actions(0, 0) == {"up", "down"}
    assert solved.get_optimal_actions(0, 1) == {"left", "right"}
    assert solved.win_probability == approx(1)


def test_loose_change_skips_the_risky_coins():
    solved = SolvedLevel("lake/loose-change")
    assert solved.count_visits(0, 3) > 0.9 and solved.count_visits(4, 6) > 0.9
    assert solved.count_visits(3, 1) < 0.01 and solved.count_visits(1, 6) < 0.01
    assert SolvedLevel("lake/loose-change", slip=0).trace_tiles() == "cccccG"


def test_chequerboard_is_winnable_only_with_diagonal_moves():
    assert SolvedLevel("lake/chequerboard").win_probability > 0.98
    assert find_shortest_win_length(SolvedLevel("lake/chequerboard", moves=4).model) is None


def test_great_lake_uses_the_black_ice_along_the_wall():
    solved = SolvedLevel("lake/great-lake")
    less_slippery = SolvedLevel("lake/great-lake", tiles={"black ice": {"slip": 0.3}})
    assert (
        solved.get_optimal_actions(1, 3) == {"up"}
        and solved.count_visits(1, 3) > 1
        and solved.win_probability > 0.99
    )
    assert less_slippery.count_visits(1, 3) < 0.01
    assert less_slippery.value < solved.value
