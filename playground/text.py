"""Formatting of numbers and users' text, shared by every screen and command."""

import math
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import islice

lazy from rich.cells import cell_len, set_cell_size

# Control codes, and the invisible marks that reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def to_printable(text: str) -> str:
    """Replace the characters that a terminal would interpret as commands."""
    return _UNPRINTABLE.sub("?", text.replace("\r\n", "\n").replace("\t", "    "))


def print_note(text: str) -> None:
    """Print to stderr, which leaves stdout to the results."""
    print(to_printable(text), file=sys.stderr)


def to_single_line(text: str) -> str:
    return to_printable(" ".join(text.split()))


def quote_value(value: object) -> str:
    """Return the representation of `value` for a message: one line, of at most 60 characters."""
    text = str(value).lower() if isinstance(value, bool) else repr(value)
    text = " ".join(line.strip() for line in text.splitlines())  # an array's has several lines
    return text if len(text) <= 60 else text[:57] + "..."


def format_number(value: float, decimals: int = 2) -> str:
    """Format a value or a return. If `decimals` cannot show it, keep two significant digits."""
    if math.isnan(value):
        return "undefined"
    if math.isinf(value):
        return "inf" if value > 0 else "-inf"
    if 0 < abs(value) < 0.5 * 10**-decimals or abs(value) >= 1e9:
        return f"{value:.2g}"
    return f"{value + 0.0:.{decimals}f}"


def format_signed(value: float) -> str:
    """Format a reward compactly: +1, -0.04, 0."""
    return f"{value:+.{4 if abs(value) < 1000 else 6}g}" if value else "0"


def format_percent(probability: float) -> str:
    """Never round `probability` to 0% or 100%."""
    if probability <= 0 or probability >= 1 - 1e-12:
        return f"{abs(probability):.0%}"
    if probability < 0.001:
        return f"{probability:.1e}"
    if probability > 0.999:
        return ">99.9%"
    return f"{probability:.1%}".replace(".0%", "%")


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_truncated_list(items: Iterable[str], max_count: int) -> str:
    """Join at most `max_count` items with commas, and add "..." if there are more."""
    head = list(islice(items, max_count + 1))
    return ", ".join(head if len(head) <= max_count else [*head[:max_count], "..."])


def format_field_lines(fields: Iterable[tuple[str, str]]) -> list[str]:
    """Return a line for each (label, text), with the texts aligned as in a command's summary."""
    return [f"{label:13}{text}" for label, text in fields]


def align_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return a table's lines, with two spaces between its columns."""
    cells = [[to_single_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(set_cell_size, row, widths, strict=False)).rstrip() for row in cells]


def format_power_of_ten(exponent: float) -> str:
    """Format 10**`exponent`, a count or a probability that may be outside the range of a float."""
    if -4 <= exponent < 9:
        return f"{10**exponent:,.0f}" if exponent >= 0 else f"{10**exponent:.3g}"
    return f"{10 ** (exponent % 1):.1f} × 10^{math.floor(exponent)}"


def escape_spreadsheet_text(text: str) -> str:
    """Escape a leading sign, with which a spreadsheet would read a CSV cell as a formula."""
    text = to_single_line(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
