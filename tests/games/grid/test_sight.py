import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.games.registry import build_level
from playground.mdp.model import Ending
from playground.render.overlay import Overlay
from playground.render.scene import View

POLICIES = "docs/examples/sight_policies.py"
UPPER, LOWER = 1 * 7 + 3, 3 * 7 + 3  # the two states with equal views


def count_winning_policies(world, state, policy, visited=()):
    """Branch over the actions at the first visit to each observation. A revisit is a cycle."""
    observation, count = world.get_observation_index(state), 0
    for action in [policy[observation]] if observation in policy else range(4):
        [outcome] = world.model.list_outcomes(state, action)
        if outcome.ending:
            count += outcome.ending == Ending.WIN
        elif outcome.next_state not in (*visited, state):
            extended = policy | {observation: action}
            count += count_winning_policies(world, outcome.next_state, extended, (*visited, state))
    return count


def test_no_deterministic_memoryless_policy_wins_aliased_maze():
    assert count_winning_policies(pg.load("classic/lookalikes").world, 8, {}) == 0
    assert count_winning_policies(pg.load("classic/lookalikes", sight=2).world, 8, {}) == 1


def test_stochastic_or_stateful_policy_wins_aliased_maze():
    level = pg.load("classic/lookalikes")
    table = np.zeros((level.world.observation_count, 4))
    solution, indices = pg.solve(level), level.world.observation_indices
    states = np.flatnonzero(level.model.active_mask)
    table[indices[states], solution.policy[states]] = 1
    assert table[indices[UPPER]].tolist() == [1, 0, 1, 0]
    table[indices[UPPER]] /= 2
    table[table.sum(axis=1) == 0] = 0.25
    assert pg.evaluate(level, table, table="probabilities").outcomes["win"] > 0.999
    assert pg.evaluate(level, f"{POLICIES}:wander", episodes=30, seed=0).outcomes["win"] > 0.4
    assert pg.evaluate(level, f"{POLICIES}:remember", episodes=3).steps == 10


def test_only_a_stateful_policy_beats_guessing_at_the_signpost():
    assert pg.evaluate("classic/signpost", POLICIES, episodes=20).outcomes["win"] == 1
    run = pg.train("classic/signpost", steps=20_000, seed=0)
    assert len(run.q) == pg.load("classic/signpost").world.observation_count
    assert pg.evaluate("classic/signpost", run.policy).outcomes["win"] <= 0.5 + 1e-9


def test_policy_observes_only_the_view_and_the_optimum_observes_the_state():
    level, infos = pg.load("classic/lookalikes", max_steps=2), []
    pg.evaluate(level, lambda state, info: infos.append(info) or "right", episodes=1)
    assert set(infos[0]) == {"action_mask", "view"}
    assert infos[0]["view"] == ("###", "#S.", "###")
    assert (
        level.world.hidden_information and not pg.load(level, sight=False).world.hidden_information
    )
    assert pg.solve(level).start_value == pytest.approx(0.99**9)


@pytest.mark.parametrize("pixels", [True, False])
def test_board_reveals_the_position_only_with_an_overlay(pixels):
    look = pg.load("classic/lookalikes").look

    def render_board(state, overlay):
        canvas = look.scene(state, None, overlay).draw_canvas(View(42, 19, pixels))
        return [canvas.get_row_fingerprint(row) for row in range(19)]

    assert render_board(UPPER, None) == render_board(LOWER, None)
    assert render_board(UPPER, Overlay()) != render_board(LOWER, Overlay())
    assert look.describe(LOWER) == "sees ###/.../###; true state row 3, column 3"


def test_eaten_tiles_and_unlocked_doors_are_observed_as_floor():
    level = build_level({"game": "maze", "map": "SKD C", "sight": 1}, "test")
    episode = level.create_episode(0)
    states = [episode.start, *(episode.step_action(2).next_state for _ in range(3))]
    middle_rows = [level.world.get_info(state)["view"][1] for state in states]
    assert middle_rows == [" SK", "S..", "...", "..C"]


@given(
    st.integers(1, 6).flatmap(
        lambda width: st.lists(st.text("....FH#", min_size=width, max_size=width), max_size=6)
    ),
    st.sampled_from([0, 1, 2, 16]),
)
def test_states_share_an_observation_exactly_when_their_views_are_equal(rows, sight):
    rows = [*rows, "S".ljust(len(rows[0]) if rows else 1, "F")]
    level = build_level({"game": "lake", "map": rows, "sight": sight}, "test")
    world, size = level.world, 2 * sight + 1
    padded = np.pad([list(row.replace("F", ".")) for row in rows], sight, constant_values=" ")
    pairs = set()
    for state in np.flatnonzero(level.model.exists).tolist():
        top, left = divmod(state, len(rows[0]))
        view = tuple(map("".join, padded[top : top + size, left : left + size]))
        assert world.get_info(state) == {"view": view}
        pairs.add((world.get_observation_index(state), view))
    assert sorted(index for index, _ in pairs) == list(range(world.observation_count))
    assert len({view for _, view in pairs}) == world.observation_count
