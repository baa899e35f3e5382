"""The manual's pages, and the parts of their Markdown that the tests read."""

import re
from typing import NamedTuple

from tests.paths import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


class Example(NamedTuple):
    language: str
    is_slow: bool
    code: str


def read_manual():
    """Return the text of the README and of docs/."""
    return "\n".join(page.read_text("utf-8") for page in PAGES if page.name != "CHANGELOG.md")


def list_examples(page):
    """Return the `sh` and `python` blocks. One fenced as `sh slow` or `python slow` is slow."""
    blocks = re.findall(r"^```(sh|python)( slow)?\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    return [Example(language, bool(slow), code) for language, slow, code in blocks]


def read_prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)


def list_links(page):
    """Return (path, anchor) for each relative link and image."""
    links = re.findall(r'(?:\]\(|src=")(?!http)([^)"#]*)#?([^)"]*)', read_prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


def list_anchors(page):
    """Return the anchors that GitHub derives from the headings."""
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
