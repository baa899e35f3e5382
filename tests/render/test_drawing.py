import re
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.games.analysis.level_analysis import LevelAnalysis
from playground.mdp.policy import RandomPolicy
from playground.render.canvas import Canvas
from playground.render.overlay import format_to_width
from playground.render.scene import View
from playground.render.sprites import PALETTE, load_drawings

LEVEL_NAMES = ("lake", "lake/gym-8x8", "maze", "textbook/windy", "textbook/jumps", "tictactoe")


@cache
def load_with_overlays(name):
    level = pg.load(name)
    values = LevelAnalysis.from_level(level).build_overlay()
    arrows, q = replace(values, values=None, q=None), replace(values, shows_action_values=True)
    return level, (None, values, arrows, q)


views = st.builds(
    View, st.integers(1, 130), st.integers(1, 50), st.booleans(), st.floats(0, 1), st.booleans()
)


@settings(max_examples=250)
@given(st.sampled_from(LEVEL_NAMES), views, st.integers(0, 3), st.integers(0, 50))
def test_scene_fills_any_view_exactly(name, view, overlay, seed):
    level, overlays = load_with_overlays(name)
    episode = (
        pg.load(level, max_steps=seed + 1)
        .create_episode(seed)
        .run_policy(RandomPolicy(level.world))
    )
    canvas = level.look.build_episode_scene(
        episode, overlays[overlay], pointer=seed % 4
    ).draw_canvas(view)
    widths = {sum(len(text) for text, *_ in canvas.iterate_runs(row)) for row in range(view.rows)}
    assert (canvas.rows, widths) == (view.rows, {view.columns})


def test_large_map_scrolls_to_the_agent():
    rows = ["." * 300] * 299 + ["." * 250 + "SG" + "." * 48]
    level = pg.load("lake", map=rows)
    assert (
        "@ G"
        in level.look.scene(level.create_episode(0).state)
        .draw_canvas(View(40, 20, uses_pixels=False))
        .to_plain_text()
    )


@pytest.mark.parametrize("uses_pixels", [True, False])
def test_8x8_lake_values_fit_the_smallest_training_board(uses_pixels):
    level, overlays = load_with_overlays("lake/gym-8x8")
    text = (
        level.look.scene(0, overlay=overlays[1])
        .draw_canvas(View(42, 14, uses_pixels))
        .to_plain_text()
    )
    assert len(re.findall(r"\.\d\d", text)) == 64 - 10 - 1  # all but the holes and the goal


def test_unreachable_cells_are_hidden_and_excluded_from_the_colour_scale():
    tiles = {"x": {"reward": 1000, "ends": "win"}}
    analysis = LevelAnalysis.from_level(pg.load("lake", map="SG#.x", slip=0, tiles=tiles))
    overlay = analysis.build_overlay()
    assert [overlay.is_visible(state) for state in range(5)] == [True, False, False, False, False]
    assert overlay.compute_heat_colours(1.0) == overlay.compute_heat_colours(1000.0)


def test_sprites_are_rectangles_in_the_palette():
    for name, sizes in load_drawings().items():
        for rows in sizes:
            assert len(set(map(len, rows))) == 1, name
            assert set("".join(rows)) <= {*PALETTE, *"tTu"}, name


@pytest.mark.parametrize(
    ("value", "width", "text"),
    [
        (0.596, 3, ".60"), (-0.04, 4, "-.04"), (0.999, 4, "1.00"), (-13, 4, "-13"),
        (8e-14, 5, "8e-14"), (8e-14, 3, "~0"), (12345, 4, "1e4"), (0, 4, "0"),
        (float("-inf"), 4, "-inf"), (-0.6, 2, ""),
    ],
)  # fmt: skip
def test_format_to_width_is_accurate_or_empty(value, width, text):
    assert format_to_width(value, width) == text


def test_canvas_replaces_control_codes_and_aligns_wide_characters():
    canvas = Canvas(8, 1)
    canvas.draw_text(0, 0, "a\x1b鼠b")
    canvas.draw_text(5, 0, "c")
    assert canvas.to_plain_text() == "a?鼠bc"
