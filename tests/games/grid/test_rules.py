"""Compares the engine with a separately written reading of the grid's rules."""

from collections import Counter
from dataclasses import fields
from random import Random

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import playground as pg
from playground.errors import InputError
from playground.games.grid import dense
from playground.games.grid.dynamics import build_dynamics
from playground.games.registry import build_level
from playground.mdp.enumeration import enumerate_model
from playground.mdp.policy import Step
from playground.mdp.reachability import find_decision_states
from playground.render.overlay import Overlay
from playground.render.scene import View
from tests.games.grid.documents import (
    documents,
    dynamic_documents,
    generate_document,
    static_documents,
)
from tests.games.grid.reference import ENDINGS, MAZE_TILES, MOVES, Reference, State


def to_reference_state(world, reference, state):
    if not world.is_on_map(state):
        return ENDINGS[world.get_exit_ending(state)]
    decoded, width = world.decode_state(state), reference.width
    eaten = (cell for bit, cell in enumerate(reference.edible) if decoded.eaten_mask >> bit & 1)
    gates = (reference.characters[divmod(cell, width)] for cell in world.list_open_gates(state))
    enemies = zip(decoded.enemy_cells, decoded.enemy_headings, reference.enemy_tiles, strict=True)
    return State(
        divmod(decoded.agent_cell, width),
        frozenset(eaten),
        frozenset(gates),
        frozenset(divmod(cell, width) for cell in decoded.box_cells),
        tuple(
            (divmod(cell, width), MOVES[heading] if tile["enemy"] == "patrol" else None)
            for cell, heading, tile in enemies
        ),
    )


def estimate_outcome_count(document):
    world = build_level(document, "test").world
    return world.max_state_count * len(world.actions) * 2 ** len(world.layout.enemy_cells)


def check_model(document):
    level, reference = build_level(document, "test"), Reference(document)
    model, world = level.model, level.world
    states = [to_reference_state(world, reference, state) for state in range(model.state_count)]
    indices = {state: index for index, state in enumerate(states)}
    assert len(indices) == model.state_count
    starts = reference.list_starts()
    assert model.start[[indices[start] for start in starts]] == pytest.approx(1 / len(starts))
    reached = set(starts)
    for state, action, expected in reference.iterate_transitions():
        assert model.active_mask[indices[state]]
        actual = Counter()
        for next_state, reward, ending, move, p in model.list_outcomes(indices[state], action):
            actual[move, states[next_state], round(reward, 9), ENDINGS[ending]] += p
        assert actual.keys() == expected.keys(), (state, action)
        assert all(abs(actual[key] - expected[key]) < 1e-12 for key in actual), (state, action)
        reached.update(next_state for _, next_state, _, _ in expected)
    if world.layout.is_dynamic:
        assert reached == indices.keys() and len(reached) <= world.max_state_count
    else:
        assert all(indices[state] == reference.get_dense_index(state) for state in reached)


@settings(max_examples=60)
@given(static_documents)
def test_static_model_matches_the_reference_rules(document):
    check_model(document)


@settings(max_examples=80)
@given(dynamic_documents)
def test_dynamic_model_matches_the_reference_rules(document):
    assume(estimate_outcome_count(document) < 12_000)  # the slow test has no such limit
    check_model(document)


@pytest.mark.slow
@pytest.mark.parametrize("is_dynamic", [False, True])
def test_many_models_match_the_reference_rules(is_dynamic):
    for seed in range(150):
        check_model(generate_document(seed, is_dynamic))


def assert_equal_models(first, second):
    for field in fields(first):
        assert np.array_equal(getattr(first, field.name), getattr(second, field.name)), field.name


@pytest.mark.slow
def test_compiled_rules_build_the_same_models(monkeypatch):
    for seed in range(60):
        world = build_level(generate_document(seed, True), "test").world
        dynamics = build_dynamics(world.layout, world.tables)
        first, second = (enumerate_model(dynamics, compiled=flag) for flag in (False, True))
        assert_equal_models(first.model, second.model)
        assert np.array_equal(first.states, second.states)
    static = [generate_document(seed, False) for seed in range(200)]
    models = [build_level(document, "test").model for document in static]
    monkeypatch.setattr(dense, "MAX_INTERPRETED_COST", 0)
    for document, model in zip(static, models, strict=True):
        assert_equal_models(build_level(document, "test").model, model)


@settings(max_examples=40)
@given(documents, st.integers(0, 1000))
def test_simulation_repeats_the_seeded_episodes_of_the_model(document, seed):
    assume(estimate_outcome_count(document) < 12_000)
    level, random = build_level(document, "test"), Random(seed)
    simulated = level.build_simulated_level()
    for number in range(4):
        exact, sampled = (each.create_episode(seed, number) for each in (level, simulated))
        assert level.world.get_fields(exact.state) == sampled.state
        while not exact.is_over and exact.step_count < 20:
            action = random.randrange(len(level.actions))
            expected, step = exact.step_action(action), sampled.step_action(action)
            assert level.world.get_fields(expected.next_state) == step.next_state
            assert expected._replace(state=step.state, next_state=step.next_state) == step
            assert level.world.get_info(exact.state) == simulated.world.get_info(sampled.state)
    assert simulated.world.model is None


@settings(max_examples=30)
@given(documents, st.sampled_from(["maze", "lake"]), st.randoms(use_true_random=True))
def test_every_step_can_be_narrated_and_rendered(document, game, random):
    assume(estimate_outcome_count(document) < 12_000)
    level = build_level(document | {"game": game, "tiles": MAZE_TILES | document["tiles"]}, "test")
    look, model = level.look, level.model
    states = np.flatnonzero(find_decision_states(model)).tolist()
    steps = [
        Step.from_outcome(state, action, outcome)
        for state in random.sample(states, min(len(states), 6))
        for action in range(model.action_count)
        for outcome in model.list_outcomes(state, action)[:4]
    ]
    scenes = []
    for step in steps:
        assert ("slipped" in look.narrate(step)) == (step.event != step.action)
        assert look.describe(step.next_state)
        if step.ending:
            episode = level.create_episode(0)
            episode.history, episode.state, episode.ending = [step], step.next_state, step.ending
            assert look.describe_ending(episode)[-1] in ".!"
        overlay = random.choice([None, Overlay()])
        scenes.append(look.scene(step.next_state, step, overlay, step.action))
    assert look.rules
    for scene in random.sample(scenes, 3):
        view = View(30, 12, random.random() < 0.7, phase=random.choice([0.3, 0.7, 1]))
        assert scene.draw_canvas(view).rows == 12


def test_wind_acts_beside_a_wall_in_the_bottom_row():
    level = build_level({"game": "maze", "wind": [1, 1], "map": [".C", "S#"]}, "test")
    assert level.model.list_outcomes(2, 2)[0].next_state == 0


@pytest.mark.parametrize(
    ("rows", "wind", "action", "expected"),
    [
        ([".C", "S.", "#."], [1, 0], 1, "down, blown up 1"),  # a move into a wall goes nowhere
        ([".C", "S."], [0, 1], 5, "down-right"),  # clipped at the edge, and no wind in that column
        ([".#", "SC"], [1, 0], 6, "up-right, blown up 1"),
        (["SC", ".."], [1, 0], 1, "down, hit the wind"),
    ],
)
def test_narration_reports_the_wind_distance(rows, wind, action, expected):
    level = build_level({"game": "maze", "moves": 8, "wind": wind, "map": rows}, "test")
    assert level.look.narrate(level.create_episode(0).step_action(action)) == expected


def test_each_column_is_labelled_with_its_wind():
    level = build_level({"game": "maze", "wind": [0, 2, 7], "map": [".#.", "S.C"]}, "test")
    board = level.look.scene(3).board
    labels = [[board.arts[index].label for index in row] for row in board.tile_indices]
    assert labels == [["", "", "7"], ["", "2", ""]]


@pytest.mark.parametrize("sight", [True, -1, 17, 0.5, "far"])
def test_invalid_sight_is_named_in_the_error(sight):
    with pytest.raises(InputError, match="sight is"):
        build_level({"game": "maze", "map": "SC", "sight": sight}, "test")


@pytest.mark.parametrize(("action", "expected"), [(5, "hit the wall"), (4, "hit the edge")])
def test_diagonal_that_may_not_cut_a_corner_names_its_obstacle(action, expected):
    level = pg.load("maze", map=["S#", ".C"], moves=8, cut_corners=False)
    assert level.look.narrate(level.create_episode(0).step_action(action)).endswith(expected)
