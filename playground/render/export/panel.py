"""A scene with its annotations. Building one imports no imaging library."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from playground.render.overlay import Overlay
from playground.render.scene import Scene


class Curves(NamedTuple):
    """Learning curves, on a logarithmic x axis."""

    points_by_label: Mapping[str, Sequence[tuple[float, float]]]
    x_label: str
    optimum: float | None


class Panel(NamedTuple):
    scene: Scene | Curves
    overlay: Overlay | None = None  # the one that `scene` was built with
    title: str = ""
    caption: str = ""  # below the title
