import gc

import pytest
from textual.geometry import Region
from textual.widget import Widget

import playground as pg
from playground.tui.play.screen import PlayScreen
from playground.tui.widgets.strips import StripWidget
from tests.screens import open_screen, press_keys


def list_cells(strips):
    return [
        [
            (cell, cell.strip() and style.color, style.bgcolor)
            for text, style, _ in strip
            for cell in text
        ]
        for strip in strips
    ]


@pytest.mark.parametrize("ascii_only", [False, True])
async def test_rendering_matches_textuals_own(ascii_only):
    screen = PlayScreen(pg.load("lake"), seed=0)
    async with open_screen(screen, ascii_only=ascii_only) as pilot:
        screen.query_one(".side").styles.padding = (1, 2, 1, 3)
        for key in ("right", "ctrl+t", "v"):
            await press_keys(pilot, key)
            for widget in screen.query(StripWidget):
                width, height = widget.region.size
                for crop in {Region(0, 0, width, height), Region(1, 0, width // 2, height // 2)}:
                    actual = widget.render_lines(crop)
                    assert list_cells(actual) == list_cells(Widget.render_lines(widget, crop))

        [strip] = screen.board.render_lines(Region(0, 0, screen.board.size.width, 1))
        assert strip.divide([strip.cell_length]) == [strip]
        assert not [holder for holder in gc.get_referrers(strip) if isinstance(holder, list)]
