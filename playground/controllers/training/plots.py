"""Selects the plots that the training screen shows, and the curves of each."""

from collections.abc import Mapping, Sequence

from playground.controllers.training.diagnostics import Points
from playground.controllers.training.monitor import PlotData, Snapshot
from playground.render.export.panel import Curves, Panel


def get_plot_page(plots: Sequence[PlotData], page_index: int, page_size: int) -> Sequence[PlotData]:
    """`page_index` wraps around. The last page is filled up from the previous one."""
    page_count = max(-(-len(plots) // page_size), 1)
    return plots[: (page_index % page_count + 1) * page_size][-page_size:]


def collect_curves(runs: Mapping[int, Snapshot], title: str) -> dict[int, Points]:
    """Return the points of the plot `title`, for each of `runs` that has it."""
    return {
        number: plot.points
        for number, run in runs.items()
        for plot in run.plots
        if plot.title == title
    }


def build_plot_panels(
    plots: Sequence[PlotData], previous_runs: Mapping[int, Snapshot]
) -> list[Panel]:
    """Return a figure's panel for each of `plots` that has points. It holds copies of them."""
    panels = []
    for plot in plots:
        previous_curves = collect_curves(previous_runs, plot.title)
        curves = {"this run": list(plot.points)}
        curves |= {f"run {number}": list(points) for number, points in previous_curves.items()}
        if plot.points:
            panels.append(Panel(Curves(curves, plot.unit, plot.best_value), title=plot.title))
    return panels
