"""The scenes and descriptions of grids with moving parts."""

from itertools import combinations

import numpy as np
import pytest

import playground as pg
from playground.games.grid.art import build_tile_arts
from playground.games.grid.tiles import read_tiles
from playground.games.registry import build_level
from playground.render.glyphs import to_ascii
from playground.render.grounds import render_tile
from playground.render.overlay import Overlay
from playground.render.scene import View

TILES = {
    "c": {"name": "cat", "enemy": "chase"},
    "p": {"enemy": "patrol"},
    "r": {"enemy": "random"},
    "$": {"box": True},
    "%": {"box": True, "target": True},
    "o": {"target": True},
    "a": {"gate": "closed"},
    "b": {"gate": "open"},
    "t": {"toggles": "ab"},
    "~": {"slide": True},
    ">": {"slide": "right"},
    "v": {"slide": "down"},
    "<": {"one_way": "left"},
    "^": {"one_way": "up"},
}
EVERYTHING = "S.$o~>v# t%ab<^.. ##.###.# C.r.p..c"


def build_maze(rows, **keys):
    tiles = {key: tile for key, tile in TILES.items() if key in rows}
    return build_level({"game": "maze", "map": rows.split(), "tiles": tiles, **keys}, "test")


def play_moves(level, moves):
    episode = level.create_episode(seed=0)
    for move in moves:
        episode.step_action("ldru".index(move))
    return episode


def draw_text(scene, columns=40, rows=4):
    return to_ascii(scene.draw_canvas(View(columns, rows, uses_pixels=False)).to_plain_text())


@pytest.mark.parametrize("game", ["maze", "lake"])
@pytest.mark.parametrize("size", [3, 4, 5, 6, 8, 13, 26])
def test_every_tile_has_its_own_picture(game, size):
    arts = build_tile_arts(game, read_tiles(game, TILES), 0)
    pictures = {key: render_tile(arts[key], size)[0, 0] for key in [*TILES, "."]}
    assert [p for p in combinations(pictures, 2) if np.array_equal(*map(pictures.get, p))] == []


@pytest.mark.parametrize("width", [2, 3, 6])
def test_every_tile_has_its_own_ascii_text(width):
    arts = build_tile_arts("maze", read_tiles("maze", TILES), 0)
    texts = [to_ascii(arts[key].select_text(width)) for key in TILES]
    assert len(set(texts)) == len(TILES) and max(map(len, texts)) <= width


@pytest.mark.parametrize(
    ("rows", "moves", "expected"),
    [
        ("S$.o", "r", "right, pushed a box"),
        ("S$o", "r", "right, pushed a box onto a target"),
        ("S%.o", "r", "right, pushed a box off its target"),
        ("S$#o", "r", "right, hit the box"),
        ("S~~~.C", "r", "right, slid 3 cells"),
        ("Sv# #*C", "r", "right, slid 1 cell, crumb"),
        ("S<C", "r", "right, hit the one-way tile"),
        ("tSabC", "r", "right, hit the closed gate a"),
        ("tSabC", "l", "left, opened gate a, closed gate b"),
        ("S.cC", "r", "right, caught by the cat"),
        ("S~~p#C", "r", "right, slid 2 cells, caught by the robot"),
    ],
)
def test_step_says_what_happened(rows, moves, expected):
    level = build_maze(rows)
    assert level.look.narrate(play_moves(level, moves).history[-1]) == expected


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("S$o", "Every target has its box!"),
        ("S.cC", "Caught by the cat."),
        ("SC..c", "Reached the cheese!"),
    ],
)
def test_ending_names_its_cause(rows, expected):
    level = build_maze(rows)
    assert level.look.describe_ending(play_moves(level, "r")) == expected


def test_description_and_scene_follow_the_state():
    level = build_maze("tS$oab.p#")
    episode = play_moves(level, "l")
    assert level.look.describe(episode.state) == (
        "row 0, column 0, gate a open, gate b closed, box (0,2), robot (0,6) heading left"
    )
    text = draw_text(level.look.build_episode_scene(episode), 27, 1)
    assert text == "(@) S [$].o.:a:+b+%<  . ###"


def test_overlay_shows_the_states_with_the_other_things_where_they_are():
    level = build_maze("S...$.o")
    episode = play_moves(level, "rrrr")
    overlay = Overlay(pg.solve(level).values)
    board = level.look.scene(episode.state, overlay=overlay).board
    states = [board.get_overlay_state((0, column)) for column in range(7)]
    assert states[5:] == [None, None]
    assert overlay.values[states[:5]] == pytest.approx(0.99 ** np.arange(4, -1, -1))


def test_fog_hides_an_enemy_until_it_is_in_sight():
    level = build_maze("S....c#C", sight=1)
    scenes = (level.look.build_episode_scene(play_moves(level, moves)) for moves in ("r", "rr"))
    assert [[piece.cell for piece in scene.board.pieces] for scene in scenes] == [[], [(2, 3)]]


def test_slide_is_animated_around_its_corner():
    level = build_maze("S>v ##v C#.")
    scene = level.look.build_episode_scene(play_moves(level, "r"))
    assert scene.board.actor.waypoints == ((0, 1), (0, 2), (1, 2))
    canvases = [scene.draw_canvas(View(24, 12, phase=phase)) for phase in (0.1, 0.4, 0.7, 1)]
    assert len({canvas.background.tobytes() for canvas in canvases}) == 4


def test_rgb_array_shows_a_box_move():
    level = build_maze("S$.o")
    before, after = (level.look.scene(play_moves(level, m).state).render_image() for m in ("", "r"))
    side = len(before)
    centres = side // 2, [side * 3 // 2, side * 5 // 2]
    assert before[centres][0].tolist() == after[centres][1].tolist() != before[centres][1].tolist()


@pytest.mark.parametrize("sight", [False, 1])
def test_level_without_a_model_is_drawn_at_every_size(sight):
    level = build_maze(EVERYTHING, sight=sight).build_simulated_level()
    episode = play_moves(level, "d")
    assert level.world.model is None
    assert "opened gate a" in level.look.narrate(episode.history[-1])
    assert "gate a open" in level.look.describe(episode.state)
    for overlay in (None, Overlay()):
        scene = level.look.build_episode_scene(episode, overlay, pointer=2)
        for columns in (1, 9, 17, 30, 50, 110):
            for options in ((True, 0.3), (True, 1, True), (False, 1), (False, 1, True)):
                canvas = scene.draw_canvas(View(columns, columns // 3 + 1, *options))
                assert canvas.columns == columns
