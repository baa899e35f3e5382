"""The base classes that give a result `.plot()` and a notebook display.

They hand the result to `display/`, which is imported at first use. That is the only import that
points up the layers, and it keeps Matplotlib and HTML out of the modules that compute results.
"""

import sys
from typing import Self

lazy from IPython.lib.pretty import RepresentationPrinter
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

lazy from playground.display.dispatch import build_mime_bundle, build_plain_text, plot_result

_LEVEL_KEY = "_bound_level"


def is_notebook() -> bool:
    """Return whether this process is a Jupyter kernel, without importing IPython."""
    get_shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)
    return hasattr(get_shell(), "kernel")


def print_card(result: object, printer: RepresentationPrinter, is_cycle: bool) -> None:
    """`_repr_pretty_` for a dict or a tuple, whose IPython printer overrides its MIME bundle."""
    printer.text(build_plain_text(result))


class Displayable:
    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return build_mime_bundle(self)


class Plottable(Displayable):
    def plot(
        self, ax: Axes | None = None, *, kind: str | None = None, label: str | None = None
    ) -> Figure:
        """Draw on `ax`, or on a new figure that pyplot does not track, and return the figure.

        `kind` selects one plot; an unknown one raises an error that lists them. `label` names this
        result among several on the same axes or, on a board, replaces the title.
        """
        return plot_result(self, ax, kind, label)


class LevelBound:
    """A result of `mdp/`, which knows no level, with the level on which it is drawn."""

    def bind_level(self, level: object) -> Self:
        vars(self)[_LEVEL_KEY] = level  # the subclass may be frozen
        return self

    def get_bound_level(self) -> object:
        return vars(self).get(_LEVEL_KEY)

    def __getstate__(self) -> dict[str, object]:
        """Omit the level, whose model is large and whose opponent may not be picklable."""
        return {name: value for name, value in vars(self).items() if name != _LEVEL_KEY}
