"""Lines of text with style roles. Text is never parsed as markup, so user input is safe."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from rich.cells import cell_len, chop_cells

from playground.text import to_printable

type Span = str | tuple[str, str]  # text, or text and its role (see themes.get_role_style)
type Line = str | list[Span]

LABEL_WIDTH = 9
_SPARKLINE_BARS = "▁▂▃▄▅▆▇█"


def to_spans(line: Line) -> list[tuple[str, str]]:
    spans = [line] if isinstance(line, str) else line
    return [(span, "") if isinstance(span, str) else span for span in spans]


def measure_width(line: Line) -> int:
    return sum(cell_len(text) for text, _ in to_spans(line))


def justify_ends(left: Line, right: Line, width: int) -> Line:
    gap = max(width - measure_width(left) - measure_width(right), 1)
    return [*to_spans(left), " " * gap, *to_spans(right)]


def wrap_line(line: Line, width: int, max_line_count: int | None = None) -> list[Line]:
    """Break `line` at spaces and newlines. Text beyond `max_line_count` becomes an ellipsis."""
    width = max(width, 2)
    lines: list[list[Span]] = [[]]
    column = 0
    for text, role in to_spans(line):
        text = text if max_line_count is None else text[: 2 * width * (max_line_count + 1)]
        for word in re.findall(r"\n|[^ \n]+ *| +", to_printable(text)):
            word_width = cell_len(word.rstrip())
            for chunk in chop_cells(word, width) if word_width > width else [word]:
                if chunk == "\n" or (column and column + min(word_width, width) > width):
                    lines.append([])
                    column = 0
                if chunk != "\n":
                    lines[-1].append((chunk, role))
                    column += cell_len(chunk)
    if max_line_count is not None and len(lines) > max_line_count:
        last_line = lines[max_line_count - 1]
        while last_line and measure_width(last_line) >= width:
            last_line.pop()
        return [*lines[: max_line_count - 1], [*last_line, "…"]]
    return list(lines)


def break_at_comma(line: Line, width: int) -> Line:
    """Break the last span of a long `line` after a comma, if both parts then fit in `width`."""
    *leading_spans, (text, role) = to_spans(line)
    room = width - measure_width([*leading_spans])
    first, comma, _ = text[: room + 1].rpartition(", ")
    rest = text[len(first + comma) :]
    if cell_len(text) <= room or not comma or cell_len(rest) > width:
        return line
    return [*leading_spans, (f"{first},\n{rest}", role)]


def format_labelled(
    label: str, text: Line, width: int, min_line_count: int = 1, max_line_count: int = 2
) -> list[Line]:
    """Indent `text` beside `label`. `min_line_count` keeps the lines below from shifting."""
    lines = wrap_line(text, width - LABEL_WIDTH, max(max_line_count, min_line_count))
    lines += [""] * (min_line_count - len(lines))
    return [
        [(("" if index else label).ljust(LABEL_WIDTH), "dim"), *to_spans(line)]
        for index, line in enumerate(lines)
    ]


def format_rule(title: str, width: int) -> Line:
    prefix = f"{title} " if title else ""
    return [(prefix + "─" * (width - cell_len(prefix)), "dim")]


def join_spans(spans: Iterable[Span]) -> list[Span]:
    return [part for span in spans for part in ((" · ", "dim"), span)][1:]


def get_sign_role(value: float) -> str:
    return "good" if value > 0 else "bad" if value < 0 else ""


def format_sparkline(values: Sequence[float]) -> list[Span]:
    minimum, maximum = min(*values, 0), max(*values, 0)
    bin_size = (maximum - minimum) / (len(_SPARKLINE_BARS) - 1) or 1
    return [
        (_SPARKLINE_BARS[round((value - minimum) / bin_size)], get_sign_role(value) or "dim")
        for value in values
    ]


def format_stars(star_count: int) -> list[Span]:
    return [("★" * star_count, "warning"), ("☆" * (3 - star_count), "dim")]


def format_tabs(names: Sequence[str], selected_index: int) -> list[Span]:
    return [
        (f" {name} ", "agent selected" if index == selected_index else "dim")
        for index, name in enumerate(names)
    ]


def find_span_at(line: Line, column: int) -> int | None:
    """Return the index of the span that covers `column`."""
    end_columns = accumulate(cell_len(text) for text, _ in to_spans(line))
    return next((index for index, end in enumerate(end_columns) if column < end), None)


def get_cursor_style(is_selected: bool) -> tuple[str, str]:
    """Return the marker and the role of a row in a list with a cursor."""
    return ("▸", "agent strong") if is_selected else (" ", "")


def iterate_list_rows(
    visible: range, selected_index: int, length: int
) -> Iterator[tuple[int, str, str]]:
    """Yield (index, marker, role). An arrow marks an end of `visible` that hides more rows."""
    for index in visible:
        marker, role = get_cursor_style(index == selected_index)
        if index != selected_index and index == visible[-1] < length - 1:
            marker = "↓"
        elif index != selected_index and index == visible[0] > 0:
            marker = "↑"
        yield index, marker, role
