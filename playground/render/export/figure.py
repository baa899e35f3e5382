"""A scene as a figure for a report: on white, with a title and a colour bar, in vectors."""

import re
from collections.abc import Callable, Sequence
from itertools import chain
from textwrap import wrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, BboxTransformFrom, ScaledTranslation

from playground.render.arms import ArmsScene
from playground.render.board_scene import BoardScene
from playground.render.cards import CardTableScene
from playground.render.cart import CartScene
from playground.render.chart import ChartScene
from playground.render.colours import to_hex
from playground.render.diagram.chain import ChainScene
from playground.render.diagram.scene import DiagramScene
from playground.render.export.boards import draw_board_scene
from playground.render.export.charts import draw_arms_scene, draw_chart_scene, draw_curves
from playground.render.export.generic import draw_canvas_scene
from playground.render.export.graphs import draw_graph_scene
from playground.render.export.painter import Drawing, fit_text
from playground.render.export.panel import Curves, Panel
from playground.render.export.state_maps import draw_card_scene
from playground.render.export.style import MUTED, use_figure_style
from playground.render.export.tiles import draw_tile_scene
from playground.render.export.vehicles import draw_cart_scene, draw_valley_scene
from playground.render.overlay import Overlay
from playground.render.scene import Scene
from playground.render.tilemap import TileScene
from playground.render.valley import ValleyScene
from playground.text import to_single_line

SCENE_DRAWERS: dict[type, Callable[[Axes, Any, Overlay | None], Drawing]] = {
    Scene: draw_canvas_scene,
    TileScene: draw_tile_scene,
    BoardScene: draw_board_scene,
    DiagramScene: draw_graph_scene,
    ChainScene: draw_graph_scene,
    ArmsScene: draw_arms_scene,
    ChartScene: draw_chart_scene,
    CartScene: draw_cart_scene,
    ValleyScene: draw_valley_scene,
    CardTableScene: draw_card_scene,
    Curves: draw_curves,
}
"""By scene class. A scene uses the entry of its nearest base class."""

MARGIN, BAR_GAP, BAR_WIDTH, MIN_TITLE_WIDTH = 0.1, 0.14, 0.14, 3.4  # inches
# Such a title has nothing else that mathtext would parse.
_SUPERSCRIPT_TITLE = re.compile(r"[a-zA-Z ()]*\^π[a-z ():−]*")


def draw_scene(
    axes: Axes,
    scene: Scene | Curves,
    overlay: Overlay | None = None,
    title: str = "",
    caption: str = "",
) -> Drawing:
    """Draw `scene`, which was built with `overlay`, on `axes` of any size."""
    draw = next(SCENE_DRAWERS[base] for base in type(scene).__mro__ if base in SCENE_DRAWERS)
    with use_figure_style():
        drawing = draw(axes, scene, overlay)
        _add_titles(axes, drawing, title, caption, overlay or Overlay())
        _add_colour_bar(axes, drawing)
    return drawing


def create_scene_figure(
    scene: Scene, overlay: Overlay | None = None, title: str = "", caption: str = ""
) -> Figure:
    return create_panel_figure([Panel(scene, overlay, title, caption)])


def create_panel_figure(panels: Sequence[Panel]) -> Figure:
    """Place the panels side by side at their natural sizes, with room for their annotations."""
    placements = []  # each panel's axes and bounds, in inches from the first one's top left corner
    extents: list[Bbox] = []
    with use_figure_style():
        figure = Figure()
        canvas = FigureCanvasAgg(figure)
        for panel in panels:
            axes = figure.add_axes((0, 0, 1, 1))
            drawing = draw_scene(axes, *panel)
            figure.set_size_inches(drawing.width, drawing.height)
            pixel_extent = axes.get_tightbbox(canvas.get_renderer())  # type: ignore[no-untyped-call]
            assert pixel_extent is not None
            extent = pixel_extent.transformed(figure.dpi_scale_trans.inverted()).padded(MARGIN)
            origin = extents[-1].x1 - extent.x0 if extents else 0, -drawing.height
            extents.append(extent.translated(*origin))
            placements.append((axes, Bbox.from_bounds(*origin, drawing.width, drawing.height)))
    page = Bbox.union(extents)
    figure.set_size_inches(page.width, page.height)
    for axes, bounds in placements:
        axes.set_position(bounds.transformed(BboxTransformFrom(page)))
    return figure


def _add_titles(axes: Axes, drawing: Drawing, title: str, caption: str, overlay: Overlay) -> None:
    width = max(drawing.width + 0.6 * (drawing.scale is not None), MIN_TITLE_WIDTH)
    is_on_bar = drawing.scale is not None and drawing.scale.label.startswith(overlay.title)
    notes = "; ".join(filter(None, (overlay.title * (not is_on_bar), drawing.note, overlay.legend)))
    lines = (_wrap_list(text, int(width * 16.5)) for text in (caption, notes))
    subtitle = "\n".join(chain.from_iterable(lines))

    if subtitle:
        offset = ScaledTranslation(0, 0.07, axes.figure.dpi_scale_trans)
        text = axes.text(0, 1, **_format_label(subtitle), size=8.5, color=to_hex(MUTED))
        text.set(transform=axes.transAxes + offset, verticalalignment="bottom")
    if title:
        title, size = fit_text(title, 11, width / 1.12)  # bold text is that much wider
        padding = 7 + 11.5 * len(subtitle.splitlines())
        axes.set_title(
            title, loc="left", y=1, pad=padding, size=size, parse_math=False, usetex=False
        )


def _wrap_list(text: str, width: int) -> list[str]:
    """Break `text` only after commas and semicolons, where its items allow that."""
    joined = re.sub(r"(?<![,;]) ", "\0", to_single_line(text))
    lines = wrap(joined, width, max_lines=3, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def _add_colour_bar(axes: Axes, drawing: Drawing) -> None:
    if drawing.scale is None:
        return
    (bottom, top), width = drawing.bar_span, drawing.width
    bar_axes = axes.inset_axes((1 + BAR_GAP / width, bottom, BAR_WIDTH / width, top - bottom))
    bar = axes.figure.colorbar(drawing.scale.create_mappable(), bar_axes)
    assert bar.solids is not None
    bar.solids.set(rasterized=False, edgecolor="face", linewidth=0.2)
    bar_axes.spines["outline"].set_linewidth(0.5)
    bar_axes.tick_params(labelsize=8, length=2.5, width=0.5)
    bar_axes.ticklabel_format(useOffset=False, scilimits=(-3, 6))
    bar_axes.yaxis.get_offset_text().set(size=8, ha="left")
    label = _format_label(to_single_line(drawing.scale.label))
    bar_axes.set_ylabel(label.pop("s"), **label)


def _format_label(text: str) -> dict[str, Any]:
    """Return the arguments of a text in which V^π has a true superscript."""
    has_superscript = _SUPERSCRIPT_TITLE.fullmatch(text) is not None
    return {
        "s": text.replace("^π", r"$^\pi$") if has_superscript else text,
        "parse_math": has_superscript,
    }
