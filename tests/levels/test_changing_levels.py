"""Each level with moving parts teaches what its description says, according to the solver."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from playground.formats.level_loader import load
from playground.mdp.evaluation.exact import evaluate_within_limit
from playground.mdp.model import Ending
from playground.mdp.reachability import find_decision_states, find_shortest_win_length
from tests.levels.solved_level import SolvedLevel

solve_level = cache(SolvedLevel)


def solve_edited_map(id, old, new):
    return SolvedLevel(id, map=load(id).document["map"].replace(old, new))


def follow_moves(solved, moves):
    """Return the states along `moves`, such as "ldru", by the most probable outcomes."""
    states = [solved.start_state]
    for move in moves:
        outcomes = solved.model.list_outcomes(states[-1], "ldru".index(move))
        states.append(max(outcomes, key=lambda outcome: outcome.probability).next_state)
    return states


def get_value_after(solved, moves):
    return solved.solution.values[follow_moves(solved, moves)[-1]]


def list_optimal_visits(solved):
    """Return the contents of the states that the optimal policy visits."""
    states = np.flatnonzero(solved.evaluation.visits > 1e-9).tolist()
    return [solved.level.world.decode_state(state) for state in states]


def has_conflicting_states(solved, get_key):
    """Return whether two winnable states with one key have no optimal action in common."""
    groups = {}
    is_winnable = find_decision_states(solved.model) & (solved.solution.values > 0)
    for state in np.flatnonzero(is_winnable).tolist():
        key = get_key(solved.level.world.decode_state(state))
        groups.setdefault(key, []).append(solved.solution.best[state])
    pairs = (pair for masks in groups.values() for pair in combinations(masks, 2))
    return any(not (first & second).any() for first, second in pairs)


def evaluate_hurried_policy(id):
    """Return the win probability of the policy that is optimal under a heavy discount."""
    solved = solve_level(id)
    hurried = SolvedLevel(id, gamma=0.5, step_reward=-1)
    table = np.eye(solved.model.action_count)[hurried.solution.policy]
    return evaluate_within_limit(solved.model, table, solved.level.max_steps).outcomes["win"]


@pytest.mark.parametrize(
    ("id", "moves"),
    [
        ("maze/no-way-back", "uulldurrddrrrr"),
        ("maze/express", "lludd"),
        ("maze/switch", "ddlruurruurr"),
        ("maze/airlock", "uuddrrrrruuddrrru"),
        ("maze/get-behind-it", "dllurrr"),
        ("maze/dead-corner", "rrurdd"),
        ("maze/step-back", "rrrrlluuldldrr"),
        ("maze/night-watch", "llllldrrddrrd"),
        ("maze/tailgate", "ldrruldrrrrrrr"),
        ("maze/shut-the-gate", "rrudrrrrlllddrr"),
        ("maze/barricade", "rrululllrrrddlll"),
        ("lake/no-brakes", "drdruruldr"),
        ("lake/backstop", "drrrrd"),
        ("lake/outskate", "uurdddduurr"),
    ],
)
def test_puzzle_is_won_by_its_shortest_solution(id, moves):
    level = solve_level(id).level
    episode = level.create_episode(seed=0)
    for move in moves:
        episode.step_action("ldru".index(move))
    assert (episode.result, find_shortest_win_length(level.model)) == ("win", len(moves))


def test_no_way_back_nearest_cheese_must_come_last():
    solved = solve_level("maze/no-way-back")
    assert (solved.optimal_openings, get_value_after(solved, "rrrr")) == ({3}, 0)


def test_express_beats_the_shortest_walk():
    assert solve_level("maze/express").value == approx(0.9**4)
    assert solve_edited_map("maze/express", "^", "#").value < 0.9**8


def test_switch_and_box_and_heading_are_part_of_the_state():
    assert has_conflicting_states(solve_level("maze/switch"), lambda state: state.agent_cell)
    assert has_conflicting_states(solve_level("maze/get-behind-it"), lambda state: state.agent_cell)
    assert has_conflicting_states(
        solve_level("maze/tailgate"), lambda state: (state.agent_cell, state.enemy_cells)
    )


def test_airlock_gates_end_as_they_began():
    solved = solve_level("maze/airlock")
    states = follow_moves(solved, "uuddrrrrruuddrrru")
    masks = [solved.level.world.decode_state(state).switch_mask for state in states]
    assert masks[0] == masks[-1] == 0 and max(masks) > 0


def test_dead_corner_state_is_lost_but_not_terminal():
    solved = solve_level("maze/dead-corner")
    assert get_value_after(solved, "rr") > 0 == get_value_after(solved, "rrr")
    assert solved.model.active_mask[follow_moves(solved, "rrr")[-1]]


def test_step_back_empties_every_target_on_the_way():
    solved = solve_level("maze/step-back")
    targets = set(solved.level.layout.target_cells.tolist())
    assert any(targets.isdisjoint(state.box_cells) for state in list_optimal_visits(solved))


def test_night_watch_waiting_removes_the_risk():
    solved = solve_level("maze/night-watch")
    assert solved.win_probability == approx(1)
    assert solved.model.ending[follow_moves(solved, "drrddrrd")[-1]] == Ending.LOSS


def test_haunted_hall_route_depends_on_the_ghost():
    solved = solve_level("maze/haunted-hall")
    assert has_conflicting_states(solved, lambda state: state.agent_cell)
    assert solved.win_probability > 0.999
    assert solved.value > solve_edited_map("maze/haunted-hall", "#S..", "#S#.").value


def test_shut_the_gate_needs_the_switch():
    assert solve_level("maze/shut-the-gate").win_probability == approx(1)
    assert solve_edited_map("maze/shut-the-gate", "t", ".").win_probability == 0


def test_barricade_needs_the_box():
    assert solve_level("maze/barricade").win_probability == approx(1)
    assert solve_edited_map("maze/barricade", "$", ".").win_probability == 0


def test_lure_needs_the_loop():
    assert solve_level("maze/lure").win_probability == approx(1)
    assert solve_edited_map("maze/lure", "#S###..c", "#S####.c").win_probability == 0


def test_round_the_block_has_its_known_value():
    solved = solve_level("maze/round-the-block")
    assert solved.value == approx(0.831988, abs=1e-6)
    assert has_conflicting_states(solved, lambda state: state.agent_cell)


def test_heist_uses_every_mechanism():
    solved = solve_level("maze/heist")
    assert solved.win_probability > 0.9
    assert solve_edited_map("maze/heist", "t", ".").win_probability == 0
    assert solve_edited_map("maze/heist", ">", ".").value < solved.value


def test_currents_are_safer_than_the_bridge():
    assert solve_level("lake/currents").win_probability > 0.98
    assert solve_edited_map("lake/currents", "<", "#").win_probability < 0.7


def test_no_brakes_most_cells_are_never_stopped_on():
    solved = solve_level("lake/no-brakes")
    assert find_decision_states(solved.model).sum() < solved.level.layout.open_cell_count * 0.6


def test_backstop_needs_the_box():
    assert solve_edited_map("lake/backstop", "$", ".").win_probability == 0


@pytest.mark.parametrize("id", ["lake/handle-with-care", "lake/penguin-crossing"])
def test_hurrying_wins_less_often(id):
    assert evaluate_hurried_policy(id) < solve_level(id).win_probability - 0.05


def test_outskate_needs_the_ice():
    assert solve_level("lake/outskate").win_probability == approx(1)
    assert solve_edited_map("lake/outskate", "~", ".").win_probability == 0
