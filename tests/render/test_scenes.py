"""The boards of the classic levels, at every size and in the real screen."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.games.registry import build_level
from playground.mdp.policy import RandomPolicy, get_greedy_mask
from playground.render.diagram.router import build_diagram
from playground.render.glyphs import to_ascii
from playground.render.overlay import Overlay
from playground.render.scene import View
from playground.tui.play.screen import PlayScreen
from tests.screens import get_screen_text, open_screen, wait_until

LEVELS = [
    "startups",
    "robot",
    "random-walk",
    "gambler",
    "bandit",
    "ten-arms",
    "cartpole",
    "trading",
]
CHAIN_LEVELS = ["classic/riverswim", "textbook/random-walk-19", "textbook/short-corridor"]
TEXTBOOK_LEVELS = ["textbook/blackjack", "textbook/mountain-car"]
SIZES = [(1, 1), (2, 30), (90, 2), (7, 5), (17, 7), (25, 11), (42, 19), (76, 35)]


def build_overlay(level):
    model = level.world.model
    row_count = level.world.observation_count if model is None else model.state_count
    q = 7.25 + np.arange(len(level.actions)) + np.zeros((row_count, 1))
    return Overlay(values=q.max(axis=1), q=q, best_action_mask=get_greedy_mask(q))


def draw_text(scene, size=(42, 19)):
    return scene.draw_canvas(View(*size, uses_pixels=False)).to_plain_text()


@pytest.mark.parametrize("name", [*LEVELS, "signpost", *CHAIN_LEVELS, *TEXTBOOK_LEVELS])
def test_board_draws_at_any_size(name):
    level = pg.load(name if "/" in name else f"classic/{name}", max_steps=30)
    finished_episode = level.create_episode(0).run_policy(RandomPolicy(level.world))
    scenes = [
        level.look.build_episode_scene(level.create_episode(0), build_overlay(level), 0),
        level.look.build_episode_scene(finished_episode),
    ]
    for scene in scenes:
        for columns, rows in SIZES:
            for uses_pixels in (True, False):
                view = View(columns, rows, uses_pixels, phase=0.5)
                assert scene.draw_canvas(view).characters.shape == (rows, columns)
                action = scene.get_action_at(view, columns - 1, rows - 1)
                assert action is None or 0 <= action < len(level.actions)
        assert to_ascii(draw_text(scene)).count("?") == draw_text(scene).count("?")
    assert scenes[0].render_image().shape == scenes[1].render_image().shape or name == "signpost"


@pytest.mark.parametrize("name", LEVELS)
def test_pointer_and_overlay_are_visible_without_colour(name):
    level = pg.load(f"classic/{name}")
    look, state = level.look, level.create_episode(0).state
    assert "▸" not in draw_text(look.scene(state))
    assert "▸" in draw_text(look.scene(state, pointer=1))
    assert "8.25" in draw_text(look.scene(state, None, build_overlay(level), 1))


@pytest.mark.parametrize(
    ("name", "label", "action"),
    [
        ("startups", "(big)", 1),
        ("startups", "0 small", 0),
        ("gambler", "stake 3", 2),
        ("ten-arms", "7 H", 7),
        ("cartpole", "right", 1),
        ("trading", "sell", 1),
    ],
)
def test_click_selects_the_action(name, label, action):
    level, view = pg.load(f"classic/{name}"), View(42, 19, uses_pixels=False)
    scene = level.look.scene(level.create_episode(0).state)
    canvas = scene.draw_canvas(view)
    lines = ["".join(run for run, *_ in canvas.iterate_runs(row)) for row in range(19)]
    row = next(row for row, line in enumerate(lines) if label in line)
    assert scene.get_action_at(view, lines[row].index(label) + 1, row) == action


@pytest.mark.parametrize("size", [(42, 19), (76, 35)])
@pytest.mark.parametrize(
    "name", ["startups", "internship", "robot", "random-walk", "maximisation-bias"]
)
def test_small_graphs_fit_as_diagrams(name, size):
    level = pg.load(f"classic/{name}")
    output = draw_text(level.look.scene(level.create_episode(0).state), size)
    assert output.count("╔") == 1
    assert all(state in output for state in level.world.states)
    assert set(output) & set("▶▼")


def test_printed_board_names_the_best_action_of_every_state():
    def format_board(name):
        level = pg.load(f"classic/{name}")
        solution = pg.solve(level)
        overlay = Overlay(solution.values, solution.q, solution.best)
        scene = level.look.scene(level.create_episode(0).state, None, overlay)
        return draw_text(scene, scene.get_text_size())

    assert all(label in format_board("internship") for label in ("★intern", "★big", "★small"))
    assert all(f"${capital} " in format_board("gambler") for capital in (1, 16, 31))


@settings(max_examples=20)
@given(st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=2), min_size=5, max_size=5))
def test_edge_paths_connect_their_boxes_and_cross_no_box(targets):
    names = ["[/", "界界", "a\x1b[31m", "a state with a very long name", "e"]
    transitions = [
        {"from": names[state], "action": action, "to": names[to]}
        for state, next_states in enumerate(targets)
        for action, to in enumerate(next_states)
    ]
    scene = build_level({"game": "graph", "transitions": transitions}, "test").look.scene(
        0, pointer=0
    )
    assert "\x1b" not in draw_text(scene, (76, 28))
    if (diagram := build_diagram(scene.named_model.graphs, 76, 25)) is not None:
        nodes_by_cell = {
            cell: node for node, box in diagram.boxes.items() for cell in box.iterate_cells()
        }
        assert set(diagram.paths) == {edge for edge in diagram.graph.edges if edge[0] != edge[1]}
        for (source, target), path in diagram.paths.items():
            assert [nodes_by_cell.get(cell) for cell in path] == [
                source,
                *[None] * len(path[2:]),
                target,
            ]
            assert (np.abs(np.diff(path, axis=0)).sum(axis=1) == 1).all()


@pytest.mark.parametrize(
    ("name", "changes", "keys", "expected_text"),
    [
        ("gambler", {"start": "$2"}, ["up", "enter"], "stake 2, led to"),
        ("bandit", {"max_steps": 2}, ["0", "1"], "A was best"),
        ("cartpole", {"angle_limit": 1}, ["right"] * 4, "The pole fell"),
        ("trading", {"max_steps": 2}, ["up", "right"], "buy-and-hold made"),
    ],
)
async def test_human_input_plays_the_level_on_the_play_screen(name, changes, keys, expected_text):
    async with open_screen(PlayScreen(pg.load(f"classic/{name}", **changes), seed=1)) as pilot:
        assert expected_text not in get_screen_text(pilot.app)
        await pilot.press(*keys)
        await wait_until(pilot, expected_text, 5)
