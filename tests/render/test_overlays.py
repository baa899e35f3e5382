import numpy as np
import pytest

import playground as pg
from playground.experiments.debugging.overlays import (
    build_action_value_overlay,
    build_policy_overlay,
    build_value_overlay,
)
from playground.render.colours import split_channels
from playground.render.legend import draw_legend
from playground.render.overlay import Overlay
from playground.render.scene import View


@pytest.mark.parametrize("uses_pixels", [True, False])
@pytest.mark.parametrize("size", [(20, 6), (24, 9), (30, 13), (42, 19), (60, 30)])
def test_the_agent_is_visible_under_every_overlay(size, uses_pixels):
    analysis = pg.diagnose("lake/classic", "random").analysis
    view = View(*size, uses_pixels)
    for build in (build_value_overlay, build_policy_overlay, build_action_value_overlay):
        scene = analysis.level.look.scene(6, overlay=build(analysis))
        canvas, frame = scene.draw_canvas(view), scene.get_frame(view)
        has_sprite = (
            uses_pixels and frame.cell_width >= 10 and build is not build_action_value_overlay
        )
        assert has_sprite or canvas.to_plain_text().count("@") == 1
        assert scene.get_state_at(view, *frame.get_cell_origin((1, 2))) == 6


def test_a_narrow_range_of_values_uses_the_whole_colour_scale():
    narrow, wide = Overlay(np.array([0.89, 0.945, 1.0])), Overlay(np.array([0, 0.5, 1.0]))
    colours = narrow.compute_heat_colours(narrow.values)
    assert colours.tolist() == wide.compute_heat_colours(wide.values).tolist()
    assert np.ptp(split_channels(colours)[:, 1]) > 150


@pytest.mark.parametrize(
    ("columns", "expected"),
    [(60, "agent -.25 to .75 ! suboptimal"), (24, "agent -.25 to .75"), (6, "agent")],
)
def test_the_legend_drops_its_least_important_part_first(columns, expected):
    overlay = Overlay(np.array([0.75, -0.25, np.inf]), title="agent", legend="! suboptimal")
    assert " ".join(draw_legend(overlay, columns, False).to_plain_text().split()) == expected


def test_a_diagram_reports_and_marks_its_states():
    scene, view = pg.load("classic/internship").build_initial_scene(), View(80, 30, False)
    positions = [(column, row) for column in range(0, 80, 2) for row in range(30)]
    assert {scene.get_state_at(view, *position) for position in positions} >= {0, 1, 2, None}
    scene.mark_state(1, 0, "§")
    lines = scene.draw_canvas(view).iterate_runs
    [row] = [row for row in range(30) if "§" in "".join(text for text, *_ in lines(row))]
    column = "".join(text for text, *_ in lines(row)).index("§")
    assert scene.get_state_at(view, column, row) == 1


def test_a_long_title_of_the_legend_is_cut_between_words():
    overlay = Overlay(np.array([0, 1.33]), title="regret × visits (observed)")
    assert "regret × visits…" in draw_legend(overlay, 35, False).to_plain_text()
