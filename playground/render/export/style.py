"""The style that every figure shares, and the encoding of a figure as bytes."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import RLock

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter

from playground.render.colours import to_hex

DPI = 200
FOREGROUND, MUTED, RULE, BACKGROUND = 0x1B1F2E, 0x5D6780, 0xC3C9D4, 0xFFFFFF
# Okabe and Ito's palette, which readers with any common colour blindness can distinguish.
BLUE, VERMILION, GREEN, ORANGE = 0x0072B2, 0xD55E00, 0x009E73, 0xE69F00
SERIES_COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999",
)  # fmt: skip
LINE_STYLES = ("-", "--", "-.", ":")  # these distinguish the series in greyscale

_CJK_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
_METADATA = frozendict(svg={"Date": None}, pdf={"CreationDate": None})  # for reproducible bytes
_STYLE_LOCK = RLock()  # Matplotlib's settings are global, and screens save in threads


@contextmanager
def use_figure_style() -> Iterator[None]:
    """Override the user's Matplotlib settings. Text that is created inside is never parsed."""
    with _STYLE_LOCK, matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_build_settings())  # type: ignore[arg-type]
        yield


def enable_mathtext(axes: Axes) -> None:
    """Let the user give `axes` a log scale, or titles and axis labels with mathtext.

    Matplotlib reuses their Text objects, which keep the `parse_math` of `use_figure_style`.
    """
    titles = {child for child in axes.get_children() if isinstance(child, Text)} - {*axes.texts}
    labels = *titles, axes.xaxis.label, axes.yaxis.label
    texts = [text for text in labels if "$" not in text.get_text()]
    with use_figure_style():  # reading an axis's ticks creates the first one
        for axis in (axes.xaxis, axes.yaxis):
            if not isinstance(axis.get_major_formatter(), FuncFormatter):  # its labels are names
                ticks = *axis.majorTicks, *axis.minorTicks
                texts += [label for tick in ticks for label in (tick.label1, tick.label2)]
                texts.append(axis.get_offset_text())
    for text in texts:
        text.set_parse_math(True)


def create_figure(width: float = 6.4, height: float = 4.0) -> Figure:
    """Return a figure that pyplot does not track. Its size is in inches."""
    with use_figure_style():
        return Figure((width, height), layout="constrained")


def encode_figure(figure: Figure, file_format: str, dpi: float = DPI) -> bytes:
    """`file_format` is png, svg or pdf."""
    buffer = io.BytesIO()
    # Drawing creates the remaining ticks, whose labels are mathtext on a log scale.
    with use_figure_style(), matplotlib.rc_context({"text.parse_math": True}):
        figure.savefig(buffer, format=file_format, dpi=dpi, metadata=_METADATA.get(file_format))
    return buffer.getvalue()


@cache
def _build_settings() -> dict[str, object]:
    installed_fonts = {font.name for font in fontManager.ttflist}
    fallback_fonts = [name for name in _CJK_FONTS if name in installed_fonts]
    foreground, muted = to_hex(FOREGROUND), to_hex(MUTED)
    return {
        "axes.edgecolor": muted,
        "axes.labelcolor": foreground,
        "axes.prop_cycle": cycler(color=SERIES_COLOURS),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 11,
        "axes.titleweight": "bold",
        "font.family": ["DejaVu Sans", *fallback_fonts, "sans-serif"],
        "font.size": 9,
        "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
        "grid.alpha": 0.3,
        "legend.frameon": False,
        "pdf.fonttype": 42,  # many publishers reject the default, Type 3
        "svg.fonttype": "none",  # text stays searchable and editable
        "svg.hashsalt": "playground",
        "text.color": foreground,
        "text.hinting": "no_hinting",
        "text.parse_math": False,
        "xtick.color": muted,
        "ytick.color": muted,
    }
