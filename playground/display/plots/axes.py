"""What the charts share: series that differ in colour and in dashes, titles and legends."""

import math
from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator
from numpy.typing import ArrayLike

from playground.render.colours import to_hex
from playground.render.export.style import LINE_STYLES, MUTED, SERIES_COLOURS
from playground.render.text_layout import clip_text
from playground.text import to_single_line

MARKERS = "osD^v"
MAX_LABEL_LENGTH = 60
MAX_POINT_COUNT = 1000  # of a curve


def format_label(text: str, max_length: int = MAX_LABEL_LENGTH) -> str:
    """Return users' `text` as one short line. A legend would omit one that starts with "_"."""
    text = clip_text(to_single_line(text), max_length)
    return f" {text}" if text.startswith("_") else text


def get_series_style(index: int) -> dict[str, Any]:
    """The dashes shift with each cycle of the colours, so that 32 series all differ."""
    cycle, colour_index = divmod(index, len(SERIES_COLOURS))
    line_style = LINE_STYLES[(index + cycle) % len(LINE_STYLES)]
    return {"color": SERIES_COLOURS[colour_index], "linestyle": line_style}


def count_series(axes: Axes) -> int:
    """Count the labelled lines, so that a second result on the same axes gets the next style."""
    labelled_lines = (line for line in axes.lines if not str(line.get_label()).startswith("_"))
    return sum(not _is_reference(line) for line in labelled_lines)


def draw_series(axes: Axes, x: ArrayLike, y: ArrayLike, label: str, **properties: Any) -> Line2D:
    defaults = get_series_style(count_series(axes))
    defaults["linewidth"] = 1.6
    defaults |= {"marker": "o"} if np.size(x) == 1 else {}
    return axes.plot(x, y, label=format_label(label), **defaults | properties)[0]


def draw_reference(axes: Axes, value: float | None, label: str, is_vertical: bool = False) -> None:
    """Draw a thin line at a finite `value`, unless `axes` has it. The legend lists `label` once."""
    gid = f"{label} {value}"
    if value is None or not math.isfinite(value) or any(x.get_gid() == gid for x in axes.lines):
        return
    is_listed = any(line.get_label() == label for line in axes.lines)
    draw_line = axes.axvline if is_vertical else axes.axhline
    style: dict[str, Any] = {"color": to_hex(MUTED), "linewidth": 0.9, "linestyle": (0, (6, 3))}
    draw_line(value, label="_" * is_listed + label, gid=gid, zorder=1, **style)


def label_axes(axes: Axes, title: str, x_label: str, y_label: str = "") -> None:
    """A title that the user has set is kept."""
    if not (axes.get_title("left") or axes.get_title("center") or axes.get_title("right")):
        width = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
        text = fill(format_label(title, 100), max(int(11 * width), 20))
        axes.set_title(text, parse_math=False, usetex=False)
    axes.set_xlabel(x_label, parse_math=False, usetex=False)
    axes.set_ylabel(y_label, parse_math=False, usetex=False)


def format_count_axis(axes: Axes) -> None:
    """Give the x axis integer ticks from 0, such as 50k."""
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlim(left=0, auto=None)
    axes.grid(alpha=0.3)


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Name the rows at y = 0, 1, ..., from the top."""
    axes.set_yticks(range(len(labels)), labels, parse_math=False, usetex=False)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def add_legend(axes: Axes, **properties: Any) -> None:
    """The reference lines, which have a gid, are listed last."""
    handles = sorted(axes.get_legend_handles_labels()[0], key=_is_reference)
    if handles:
        properties |= {"fontsize": 8, "frameon": True, "edgecolor": "none", "handlelength": 2.6}
        axes.legend(handles=handles, **properties).set_zorder(30)


def _is_reference(artist: object) -> bool:
    return isinstance(artist, Line2D) and artist.get_gid() is not None
