"""What a notebook shows for a result, as HTML and as plain text. All text is escaped here."""

import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from html import escape
from typing import NamedTuple

from playground.errors import InputError
from playground.text import align_columns, format_count, to_printable

MAX_ROW_COUNT = 60
MAX_TEXT_LENGTH = 2000  # of a paragraph or a cell
# These classes stop MathJax from typesetting the text between two dollar signs.
_ROOT = '<div class="tex2jax_ignore mathjax_ignore">'
_CELL_STYLE = "padding:2px 8px;white-space:pre-wrap;text-align:"
# The white margin keeps a figure's labels off the edge of a dark page.
_FIGURE_STYLE = "background:#fff;padding:6px;box-sizing:border-box;"
_NUMBER = re.compile(r"[-+\d.,e%± ]*|-?inf|failed")


class Picture(NamedTuple):
    data: bytes
    file_format: str  # png or gif
    description: str
    width: int | None = None  # in CSS pixels


type PictureSource = Callable[[], Picture]  # plain text never calls it


class Table(NamedTuple):
    rows: Sequence[Sequence[str]]
    has_header: bool = True


class Card(NamedTuple):
    title: str
    blocks: Sequence[str | Table]  # a string is a paragraph
    pictures: Sequence[PictureSource] = ()


def format_text(card: Card) -> str:
    lines = [card.title]
    for block in _list_blocks(card):
        lines += [block] if isinstance(block, str) else align_columns(block.rows)
    return to_printable("\n".join(lines))


def format_html(card: Card) -> str:
    parts = [f"<p><b>{_escape_text(card.title)}</b></p>"]
    for block in _list_blocks(card):
        if isinstance(block, Table):
            parts.append(_format_table(block))
        else:
            parts.append(f"<p>{_escape_text(block)}</p>")
    pictures = "".join(map(_format_picture, card.pictures))
    layout = "display:flex;flex-wrap:wrap;gap:12px;align-items:flex-start"
    return f'{_ROOT}{"".join(parts)}<div style="{layout}">{pictures}</div></div>'


def _list_blocks(card: Card) -> list[str | Table]:
    """Drop the empty blocks, and truncate long tables."""
    blocks: list[str | Table] = []
    for block in card.blocks:
        if isinstance(block, str):
            blocks += [block] if block else []
        elif (count := len(block.rows) - block.has_header) > 0:
            blocks.append(block._replace(rows=block.rows[: MAX_ROW_COUNT + block.has_header]))
            if count > MAX_ROW_COUNT:
                blocks.append(f"... and {format_count(count - MAX_ROW_COUNT, 'more row')}.")
    return blocks


def _escape_text(text: str) -> str:
    return escape(to_printable(text[:MAX_TEXT_LENGTH] + "…" * (len(text) > MAX_TEXT_LENGTH)))


def _format_table(table: Table) -> str:
    """A column of numbers is aligned on the right, and a wide table scrolls by itself."""
    lines = []
    alignments = [
        "right" if table.has_header and all(map(_NUMBER.fullmatch, column[1:])) else "left"
        for column in zip(*table.rows, strict=True)
    ]
    for row_index, row in enumerate(table.rows):
        cells = []
        for column, text in enumerate(row):
            tag = "th" if (row_index if table.has_header else column) == 0 else "td"
            style = _CELL_STYLE + alignments[column]
            cells.append(f'<{tag} style="{style}">{_escape_text(text)}</{tag}>')
        lines.append(f"<tr>{''.join(cells)}</tr>")
    html = f'<table style="margin:0;table-layout:auto">{"".join(lines)}</table>'
    return f'<div style="overflow-x:auto;margin-bottom:10px">{html}</div>'


def _format_picture(source: PictureSource) -> str:
    try:
        data, file_format, description, width = source()
    except InputError as error:  # such as a missing library; the rest of the card still shows
        return f"<p>{_escape_text(error.summary)}</p>"
    uri = f"data:image/{file_format};base64,{b64encode(data).decode()}"
    text = _escape_text(description)
    attributes = f'alt="{text}" title="{text}"' + (f' width="{width}"' if width else "")
    style = _FIGURE_STYLE * (file_format == "png") + "max-width:100%;height:auto"
    return f'<img src="{uri}" {attributes} style="{style}">'
