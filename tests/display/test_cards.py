import sys
from html.parser import HTMLParser

from IPython.core.formatters import DisplayFormatter

import playground as pg
from playground.display.card import MAX_ROW_COUNT, Card, Table, format_html, format_text
from playground.render.colours import split_channels
from playground.render.export.colour_scale import ColourScale

MARKUP = '"><script>$x$</script>'


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(result._repr_mimebundle_()["text/html"])

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append(text)


def test_level_text_stays_text():
    page = Page(pg.load("lake", name=MARKUP, about=MARKUP))
    assert "script" not in page.tags and page.tags.count("img") == 1
    assert page.texts[:2] == [f"{MARKUP} (lake/classic)", MARKUP]


def test_pack_lists_an_invalid_level_too(write):
    write("pack/a.toml", f"game = 'lake'\nname = '{MARKUP}'\nmap = 'SG'")
    write("pack/b.toml", "[")
    write("pack/pack.toml", "format = 1\nlevels = ['a.toml', 'b.toml']")
    page = Page(pg.load_pack("pack"))
    assert MARKUP in page.texts and page.tags.count("tr") == 3
    page = Page(pg.check("pack"))
    assert page.texts[-4:-1] == ["yes", "1 step", "2"] and "b.toml" in page.texts[-1]


def test_level_card_starts_no_enumeration():
    level = pg.load("tictactoe", rows=3, columns=4)
    assert not level.world.is_model_ready
    assert "not yet enumerated" in Page(level).texts
    assert not level.world.is_model_ready


def test_loaded_recording_shows_its_episode(tmp_path):
    level = pg.load("lake", slip=0)
    pg.save_episode(tmp_path / "a.json", level, pg.rollout(level))
    bundle = pg.load_episode(tmp_path / "a.json")._repr_mimebundle_()
    assert "data:image/gif" in bundle["text/html"]
    assert "Return        0.9510" in bundle["text/plain"]  # 0.99 ** 5


def test_missing_library_is_named_in_place_of_the_picture(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    page = Page(pg.solve("lake"))
    assert "img" not in page.tags and "pip install matplotlib" in page.texts[-1]


def test_long_table_is_truncated():
    rows = [[str(index)] for index in range(MAX_ROW_COUNT + 3)]
    lines = format_text(Card("title", [Table(rows)])).splitlines()
    assert lines[-2:] == [str(MAX_ROW_COUNT), "... and 2 more rows."]


def test_ipython_prints_the_card_of_a_tuple_or_dict_result(tmp_path, write):
    write("pack/a.toml", "game = 'lake'\nmap = 'SG'")
    write("pack/pack.toml", "format = 1\nlevels = ['a.toml']")
    level = pg.load("lake", slip=0)
    pg.save_episode(tmp_path / "a.json", level, pg.rollout(level))
    formatter = DisplayFormatter(active_types=["text/plain"])
    for result, text in ((pg.check("pack"), "1 step"), (pg.load_episode("a.json"), "0.9510")):
        assert text in formatter.format(result)[0]["text/plain"]


def test_numbers_are_aligned_on_the_right_and_padding_is_kept():
    html = format_html(Card("title", [Table([["name", "value"], ["a  b", "-0.5 ± 0.1"]])]))
    assert 'pre-wrap;text-align:left">a  b' in html and 'right">-0.5 ± 0.1' in html


def test_error_is_palest_at_zero():
    overlay = pg.compare("lake", pg.solve("lake", gamma=0.9).values).build_overlay()
    scale = ColourScale.from_values(overlay.values, overlay)
    brightness = split_channels(scale.compute_colours([-0.4, 0, 0.4])).sum(axis=1)
    assert brightness.argmax() == 1
