"""Renders the manual's screenshots and figures: python docs/pictures/make.py [NAME...]"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.agents.player_config import PlayerConfig
from playground.tui.app import PlaygroundApp
from playground.tui.edit.screen import EditScreen
from playground.tui.home.screen import HomeScreen
from playground.tui.play.screen import PlayScreen
from playground.tui.train.screen import TrainScreen

CELL_WIDTH, CELL_HEIGHT = 9, 18  # in pixels
DRAW_DELAY = 1.5  # seconds, for the solver and animations
FONT_DIRECTORY = Path(matplotlib.get_data_path(), "fonts", "ttf")
REGULAR, BOLD, SYMBOLS = (
    ImageFont.truetype(FONT_DIRECTORY / f"DejaVuSans{name}.ttf", 15)
    for name in ("Mono", "Mono-Bold", "")
)
BLOCKS = {"▀": (0, CELL_HEIGHT // 2), "▄": (CELL_HEIGHT // 2, CELL_HEIGHT), "█": (0, CELL_HEIGHT)}


def build_play_factory(level, seed):
    return lambda: PlayScreen(pg.load(level), seed=seed)


def build_train_factory(level, **settings):
    return lambda: TrainScreen(pg.load(level), settings=read_settings({"seed": 1} | settings))


def create_watch_screen():
    """Watch the optimal Q-table with its columns reversed."""
    level = pg.load("lake")
    return PlayScreen(level, PlayerConfig([pg.solve(level).q[:, ::-1]]), seed=1)


def is_partly_trained(screen):
    snapshot = screen.controller.snapshot
    return snapshot is not None and snapshot.completed_fraction > 0.3


def awaits_human(screen):
    return screen.controller.session.awaited_human is not None


def has_search_hint(screen):
    return screen.controller.search.hint is not None


# Each picture's screen factory, terminal size and keys. A predicate among the keys is awaited.
PICTURES = {
    "play": (build_play_factory("lake", 41), (92, 27), ["c", "down", "down", "right", "down"]),
    "home": (HomeScreen, (100, 28), ["right", "right", *["down"] * 11]),
    "values": (build_play_factory("lake/gym-8x8", 1), (104, 36), ["v"]),
    "review": (build_play_factory("lake", 4), (80, 24), ["right", "right", "down", "right", "y"]),
    "model": (build_play_factory("lake", 4), (80, 24), ["down", "m"]),
    "connect-four": (
        build_play_factory("tictactoe/connect-four", 1),
        (100, 31),
        [*(key for column in "33242" for key in (column, awaits_human)), "i", has_search_hint],
    ),
    "diagnosis": (create_watch_screen, (100, 28), ["space", "D"]),
    "train": (
        build_train_factory("lake/gym-8x8"),
        (100, 40),
        [">", is_partly_trained, "space", "."],
    ),
    "mountain-car": (
        build_train_factory("textbook/mountain-car", learner="linear-sarsa"),
        (120, 40),
        [">", is_partly_trained, "space", "."],
    ),
    "editor": (
        lambda: EditScreen(pg.load("maze/two-bites")),
        (100, 30),
        ["down", "right", "right", "5"],
    ),
}
# By file name: the level, and the keywords of `pg.save_image`.
EXPORTS = {
    "episode.gif": ("maze/heist", {"seed": 0}),
    "figure-q.png": ("lake", {"overlay": "q"}),
    "figure-graph.png": ("classic/internship", {"overlay": "q"}),
}


def render_image(app):
    image = Image.new("RGB", (app.size.width * CELL_WIDTH, app.size.height * CELL_HEIGHT))
    draw = ImageDraw.Draw(image)
    for row, strip in enumerate(app.screen._compositor.render_strips()):
        cells = [(character, segment.style) for segment in strip for character in segment.text]
        for column, (character, style) in enumerate(cells):
            x, y = column * CELL_WIDTH, row * CELL_HEIGHT
            background = style.bgcolor.get_truecolor()
            foreground = style.color.get_truecolor() if style.color else background
            foreground, background = (
                (background, foreground) if style.reverse else (foreground, background)
            )
            draw.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), background)
            if character in BLOCKS:
                top, bottom = BLOCKS[character]
                draw.rectangle((x, y + top, x + CELL_WIDTH - 1, y + bottom - 1), foreground)
            else:
                is_braille = "\u2800" <= character <= "\u28ff"
                font = SYMBOLS if is_braille else BOLD if style.bold else REGULAR
                draw.text((x, y), character, foreground, font)
    return image


def reduce_to_palette(path):
    """Rewrite a PNG with 256 colours, which takes about a third of the bytes."""
    with Image.open(path) as image:
        reduced = image.convert("RGB").quantize(
            method=Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE
        )
    reduced.save(path, optimize=True)


async def save_screenshot(name, path):
    create_screen, size, keys = PICTURES[name]
    async with PlaygroundApp(create_screen()).run_test(size=size) as pilot:
        await asyncio.sleep(DRAW_DELAY)
        for key in keys:
            while callable(key) and not key(pilot.app.screen):
                await asyncio.sleep(0.05)
            if not callable(key):
                await pilot.press(key)
        await asyncio.sleep(DRAW_DELAY)
        render_image(pilot.app).save(path)


def save_picture(name):
    path = Path(__file__).with_name(name if name in EXPORTS else f"{name}.png")
    if name in EXPORTS:
        level, keywords = EXPORTS[name]
        pg.save_image(path, level, overwrite=True, **keywords)
    else:
        with tempfile.TemporaryDirectory() as home:
            os.environ["PLAYGROUND_HOME"] = home
            asyncio.run(save_screenshot(name, path))
    if path.suffix == ".png":
        reduce_to_palette(path)


if __name__ == "__main__":
    for name in sys.argv[1:] or [*PICTURES, *EXPORTS]:
        save_picture(name)
