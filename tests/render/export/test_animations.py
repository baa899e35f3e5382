"""GIFs, decoded by Pillow."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageSequence

import playground as pg
from playground import limits
from playground.formats.pictures import encode_episode
from playground.render.canvas import Canvas
from playground.render.colours import GREY, WHITE, split_channels
from playground.render.export.animation import MARGIN
from playground.render.export.gif import encode_gif
from playground.render.export.raster import CELL_HEIGHT, render_canvas


def decode_frames(data):
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(data)))
    return [(np.asarray(frame.convert("RGB")), frame.info["duration"]) for frame in frames]


def has_status(frame, row, **fields):
    """Return whether line `row` of the status begins with `fields`, whose values are padded."""
    canvas, column = Canvas(sum(len(name + value) + 3 for name, value in fields.items()), 1), 0
    for name, value in fields.items():
        canvas.draw_text(column, 0, name, GREY)
        canvas.draw_text(column + len(name) + 1, 0, value, WHITE)
        column += len(name + value) + 3
    expected = split_channels(render_canvas(canvas))
    top = len(frame) - MARGIN - (3 - row) * CELL_HEIGHT
    actual = frame[top : top + CELL_HEIGHT, MARGIN : MARGIN + expected.shape[1]]
    return np.array_equal(actual, expected)


@given(arrays(np.int32, (4, 3, 5), elements=st.sampled_from([0, 0xFFFFFF, 0x123456, 0x123457])))
def test_frames_survive_encoding_exactly(frames):
    decoded = decode_frames(encode_gif((pixels, 50) for pixels in frames))
    assert np.array_equal([pixels for pixels, _ in decoded], split_channels(frames))
    assert [duration for _, duration in decoded] == [50] * 4


def test_a_frame_with_too_many_colours_is_approximated():
    pixels = np.add.outer(np.arange(0, 256, 4) << 16, np.arange(0, 256, 4)).astype(np.int32)
    [(decoded, _)] = decode_frames(encode_gif([(pixels, 50)]))
    assert np.abs(decoded - split_channels(pixels)).max() <= 24


def test_an_episode_is_animated_with_its_state_reward_and_return():
    level = pg.load("lake", map="S.G", slip=0, gamma=0.5)
    frames = [pixels for pixels, _ in decode_frames(encode_episode(level, pg.rollout(level)))]
    assert len(frames) > 6  # the moves have frames between the states
    assert has_status(frames[0], 0, state="0 (row 0, column 0)")
    assert has_status(frames[-1], 0, state="2 (row 0, column 2)")
    assert has_status(frames[-1], 1, **{"step": "2", "reward": "+1    ", "return": "0.50"})


def test_a_long_episode_keeps_both_ends_within_the_frame_limit(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "GIF_FRAMES", 10)
    monkeypatch.setattr(limits, "PICTURE_STEPS", 500)
    image = pg.save_image(tmp_path / "a.gif", "lake", [0] * 3, map="S.G", slip=0, max_steps=10**9)
    frames = decode_frames((tmp_path / "a.gif").read_bytes())
    assert len(frames) == 10 and "skips steps" in str(image.notes) and image.outcome is None
    assert has_status(frames[0][0], 1, step="0  ") and has_status(frames[-1][0], 1, step="500")


@pytest.mark.parametrize("name", ["tictactoe", "classic/startups", "classic/lookalikes"])
def test_other_games_are_animated(name):
    level = pg.load(name, max_steps=4)
    episode = pg.rollout(level, "random", seed=0)
    frames = decode_frames(encode_episode(level, episode))
    assert has_status(frames[-1][0], 1, step=str(episode.step_count))
