"""Arranges a result's plots in a figure, which a notebook shows exactly once."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy from IPython.core.getipython import get_ipython
lazy from IPython.display import display
lazy from matplotlib import pyplot

from playground.displayable import is_notebook
from playground.errors import InputError
from playground.render.export.style import (
    create_figure,
    enable_mathtext,
    encode_figure,
    use_figure_style,
)
from playground.render.overlay import Overlay
from playground.render.scene import Scene
from playground.text import quote_value
lazy from playground.render.export.figure import create_scene_figure, draw_scene

CSS_DPI, PIXEL_RATIO = 96, 1.5  # a notebook's pictures have extra pixels for dense screens


class Chart(NamedTuple):
    draw: Callable[[Axes, str | None], None]  # it receives the user's `label`
    width: float = 4.8  # inches
    height: float = 3.3


class BoardPlot(NamedTuple):
    title: str
    build_scene: Callable[[], tuple[Scene, Overlay | None]]


class Plots(NamedTuple):
    """The plots of one result. The first is the default on the user's axes."""

    by_kind: Mapping[str, Chart | BoardPlot]
    default_rows: Sequence[Sequence[Chart]] = ()  # of a new figure; if empty, the first plot alone


def draw_plots(plots: Plots, axes: Axes | None, kind: str | None, label: str | None) -> Figure:
    if axes is not None and not isinstance(axes, Axes):
        hint = f"Write kind={axes!r}." if isinstance(axes, str) else "Give one, such as axes[0]."
        raise InputError(f"ax must be a Matplotlib Axes, not {type(axes).__name__}. {hint}")
    kinds = list(plots.by_kind)
    if kind is not None and kind not in kinds:
        raise InputError(f"This result has no plot {quote_value(kind)}. Use {', '.join(kinds)}.")
    plot, label = plots.by_kind[kind or kinds[0]], None if label is None else str(label)
    if axes is not None:
        figure = _draw_on_axes(plot, axes, label)
    elif isinstance(plot, BoardPlot):
        figure = create_scene_figure(*plot.build_scene(), plot.title if label is None else label)
    else:
        figure = _create_chart_figure((kind is None and plots.default_rows) or [[plot]], label)
    for drawn_axes in figure.axes if axes is None else [axes]:
        enable_mathtext(drawn_axes)
    # IPython finds these methods on the instance. It can draw a figure by itself only after
    # pyplot has loaded the inline backend, whose formatter then takes precedence.
    if figure.canvas.manager is None:
        vars(figure)["_repr_png_"] = partial(encode_png, figure)
    elif is_notebook():
        vars(figure)["_ipython_display_"] = partial(_display_tracked_figure, figure)
    return figure


def encode_png(figure: Figure) -> tuple[bytes, dict[str, int]]:
    """Return the picture, and its width in CSS pixels as IPython's metadata."""
    width = round(figure.get_figwidth() * CSS_DPI)
    return encode_figure(figure, "png", CSS_DPI * PIXEL_RATIO), {"width": width}


def _draw_on_axes(plot: Chart | BoardPlot, axes: Axes, label: str | None) -> Figure:
    if isinstance(plot, BoardPlot):
        draw_scene(axes, *plot.build_scene(), plot.title if label is None else label)
    else:
        with use_figure_style():
            plot.draw(axes, label)
    return cast(Figure, axes.get_figure(root=True))


def _create_chart_figure(rows: Sequence[Sequence[Chart]], label: str | None) -> Figure:
    widths = [chart.width for chart in rows[0]]
    heights = [max(chart.height for chart in row) for row in rows]
    figure = create_figure(sum(widths), sum(heights))
    with use_figure_style():
        grid = figure.add_gridspec(len(rows), len(widths), width_ratios=widths)
        for row_index, row in enumerate(rows):
            for column, chart in enumerate(row):
                chart.draw(figure.add_subplot(grid[row_index, column]), label)
    return figure


def _display_tracked_figure(figure: Figure) -> None:
    """Skip a cell's result if the inline backend is about to show the same figure."""
    del vars(figure)["_ipython_display_"]
    is_inline = "inline" in matplotlib.get_backend() and matplotlib.is_interactive()
    is_pending = is_inline and figure.canvas.manager and pyplot.fignum_exists(figure.number)
    # ipykernel holds a message only while it formats a cell's result. It never sets `is_active`.
    is_cell_result = getattr(get_ipython().displayhook, "msg", None) is not None
    if not (is_pending and is_cell_result):
        display(figure)
