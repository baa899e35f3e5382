"""Figures, read back from their SVG text or their pixels."""

import io
from dataclasses import dataclass
from itertools import pairwise

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from matplotlib.figure import Figure
from PIL import Image

import playground as pg
from playground.formats.catalogue import list_built_in_paths
from playground.render.canvas import Canvas
from playground.render.colours import split_channels
from playground.render.export.colour_scale import COST_COLOURS, VALUE_COLOURS, ColourScale
from playground.render.export.figure import create_scene_figure, draw_scene
from playground.render.export.shapes import trace_mask
from playground.render.export.style import encode_figure
from playground.render.overlay import Overlay
from playground.render.scene import Scene
from tests.pictures import list_svg_texts

OVERLAYS = ["values", "policy", "q", "visits", "regret"]


@pytest.fixture
def render_svg(tmp_path):
    def render(level, *arguments, **keywords):
        pg.save_image(tmp_path / "figure.svg", level, *arguments, overwrite=True, **keywords)
        data = (tmp_path / "figure.svg").read_bytes()
        assert b"<image" not in data
        return list_svg_texts(data)

    return render


@pytest.mark.parametrize(
    ("overlay", "policy", "expected"),
    [
        ("values", "optimal", {"0.50", "1.00", "optimal V*"}),
        ("q", "optimal", {"0.25", "0.50", "1.00", "optimal Q*"}),
        ("visits", [[0.5, 0, 0.5, 0]] * 3, {"4", "2", "agent visits"}),  # a random walk's
        ("regret", [0, 0, 0], {"0.25", "0.75", "regret", "! suboptimal"}),
    ],
)
def test_a_corridor_shows_the_values_worked_out_by_hand(render_svg, overlay, policy, expected):
    keys = {"map": "S.G", "slip": 0, "gamma": 0.5, "max_steps": 1000}
    table = "probabilities" if overlay == "visits" else None
    assert expected <= set(render_svg("lake", policy, overlay=overlay, table=table, **keys))


@pytest.mark.parametrize(
    ("level", "overlay", "expected"),
    [
        ("tictactoe/random", "values", "0.995"),
        ("classic/startups", "q", "80% +2"),
        ("classic/robot", "policy", "★ recharge"),
        ("classic/gambler", "policy", "stake 16"),
        ("textbook/blackjack", "policy", "usable ace"),
        ("classic/bandit", None, "true mean"),
        ("classic/cartpole", None, "angular velocity"),
        ("classic/cartpole", "visits", "angle (degrees)"),
    ],
)
def test_each_kind_of_game_has_a_figure(render_svg, level, overlay, expected):
    assert expected in render_svg(level, overlay=overlay)


@pytest.mark.slow
@pytest.mark.parametrize("name", list_built_in_paths())
def test_every_built_in_level_is_drawn_under_every_overlay(render_svg, name):
    level = pg.load(name)
    assert level.name in render_svg(level, "random", seed=0)
    for overlay in OVERLAYS if level.world.model is not None else ():
        assert level.name in render_svg(level, "random", overlay=overlay)


def test_a_shuffled_bandit_shows_the_numbers_of_one_episode(render_svg):
    level = pg.load("classic/bandit", shuffle=True)
    assert level.world.model is None
    texts = render_svg(level, lambda state: 0, overlay="policy", seed=1)
    assert "100%" in texts
    regrets = {
        "6000.0" in render_svg(level, lambda _, arm=arm: arm, overlay="regret", seed=1)
        for arm in (0, 1)
    }
    assert regrets == {False, True}  # 30 days, each 200 below the best arm


def test_users_text_is_never_parsed(render_svg, tmp_path):
    name, state = r"$\frac{1$ <b>&amp; 迷路", r"$\nope$"
    with matplotlib.rc_context({"text.usetex": True, "figure.facecolor": "black"}):
        assert name in render_svg("lake", name=name)
        pg.save_image(tmp_path / "a.png", "lake", name=name)
    assert Image.open(tmp_path / "a.png").convert("RGB").getpixel((0, 0)) == (255, 255, 255)
    for count in (2, 40):  # a diagram, and a chart
        names = [state, *map(str, range(1, count))]
        level = pg.from_arrays(np.eye(count)[:, None], np.ones((count, 1)), gamma=0.5, states=names)
        assert state in render_svg(level)


def test_a_pdf_has_no_bitmap_and_is_reproducible(tmp_path):
    for name in "ab":
        pg.save_image(tmp_path / f"{name}.pdf", "lake", overlay="values")
    data = (tmp_path / "a.pdf").read_bytes()
    assert data.startswith(b"%PDF") and data == (tmp_path / "b.pdf").read_bytes()
    assert b"/Subtype /Image" not in data and b"/Type3" not in data


@pytest.mark.slow
def test_a_large_map_is_sampled_in_vectors_and_whole_in_a_bitmap():
    rows = ["S" + "." * 598 + "G", "H" * 600, "." * 600] + ["." * 600] * 297
    scene = pg.load("lake", map="\n".join(rows)).build_initial_scene()
    figure = create_scene_figure(scene)
    data = encode_figure(figure, "svg")
    assert b"<image" not in data and len(data) < 200_000
    image = Image.open(io.BytesIO(encode_figure(figure, "png", 300))).convert("L")
    x, y = figure.axes[0].transData.transform((3.5, 1.5 * 7 / 600)) * 300 / figure.dpi
    assert image.getpixel((int(x), int(image.height - y))) < 80  # the row of holes


@dataclass
class UserScene(Scene):
    def draw_canvas(self, view):
        canvas = Canvas(view.columns, view.rows)
        canvas.draw_pixels(0, 1, np.full((8, 20), 0xFF0000, np.int32))
        canvas.draw_text(0, 0, "score $1$")
        return canvas


def test_any_other_scene_is_drawn_from_its_canvas():
    assert list_svg_texts(encode_figure(create_scene_figure(UserScene()), "svg")) == [
        "score",
        "$1$",
    ]
    image = Image.open(io.BytesIO(encode_figure(create_scene_figure(UserScene()), "png"))).convert(
        "RGB"
    )
    assert image.getpixel((image.width // 2, image.height * 2 // 3)) == (255, 0, 0)


def test_numbers_scale_with_the_axes():
    overlay = Overlay(np.full(16, 0.25), title="values")
    scene, sizes = pg.load("lake").build_initial_scene(overlay), []
    for side in (3, 6):
        axes = Figure((side, side)).add_subplot()
        draw_scene(axes, scene, overlay)
        encode_figure(axes.figure, "svg")
        sizes.append(next(t.get_size() for t in axes.texts if t.get_text() == "0.25"))
    assert sizes[1] == pytest.approx(2 * sizes[0], rel=0.01)


# Approximately, linear RGB with normal vision, with protanopia and with deuteranopia.
VISIONS = [
    np.eye(3),
    [[0.112, 0.888, 0], [0.112, 0.888, 0], [0.004, -0.004, 1]],
    [[0.293, 0.707, 0], [0.293, 0.707, 0], [-0.022, 0.022, 1]],
]


@pytest.mark.parametrize("vision", VISIONS)
@pytest.mark.parametrize("colour_map", [VALUE_COLOURS, COST_COLOURS])
def test_higher_values_are_darker_for_every_reader(vision, colour_map):
    colours = ColourScale(-1, 1, colour_map=colour_map).compute_colours(np.linspace(-1, 1, 24))
    luminances = (split_channels(colours) / 255) ** 2.2 @ np.transpose(vision) @ [0.21, 0.72, 0.07]
    assert all(lighter > darker for lighter, darker in pairwise(luminances))
    assert luminances[0] > 5 * luminances[-1]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([-15, -1], ["−15", "−1"]),
        ([0.001, 0.9], ["≈0", "0.90"]),
        ([0.987, 0.995], ["0.987", "0.995"]),
        ([-np.inf, np.nan, 12.34], ["−∞", "?", "12.3"]),
        ([0, 2e-9], ["0", "2.0e−9"]),
        ([1e12], ["1.0e12"]),
    ],
)
def test_the_numbers_of_a_figure_share_a_format(values, expected):
    scale = ColourScale.from_values(values, Overlay())
    assert list(map(scale.format_value, values)) == expected


@given(arrays(bool, st.tuples(st.integers(1, 5), st.integers(1, 5))))
def test_a_traced_mask_covers_exactly_its_cells(mask):
    covered = np.zeros(mask.shape, int)
    for (left, top), _, (right, bottom), _, _ in trace_mask(mask).vertices.reshape(-1, 5, 2):
        covered[int(top) : int(bottom), int(left) : int(right)] += 1
    assert np.array_equal(covered, mask)
