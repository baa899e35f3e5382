"""The implementation of `displayable.py`."""

import sys

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from playground.render.export.libraries import require_libraries
lazy from playground.display.card import format_html, format_text
lazy from playground.display.cards import build_card
lazy from playground.display.figures import draw_plots
lazy from playground.display.plots.registry import list_plots
lazy from playground.display.progress import show_progress


def plot_result(result: object, axes: Axes | None, kind: str | None, label: str | None) -> Figure:
    require_libraries()
    return draw_plots(list_plots(result), axes, kind, label)


def build_mime_bundle(result: object) -> dict[str, str]:
    with show_progress("Drawing"):
        card = build_card(result)
        bundle = {"text/plain": format_text(card)}
        return bundle | {"text/html": format_html(card)} if _can_show_html() else bundle


def build_plain_text(result: object) -> str:
    return format_text(build_card(result))


def _can_show_html() -> bool:
    """IPython in a terminal requests every format, and then discards all but text."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return shell is None or "text/html" in shell.display_formatter.active_types
