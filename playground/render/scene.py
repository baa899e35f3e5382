"""A scene is a snapshot of a game that can be drawn at any size and in any style."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from playground.render.canvas import Canvas
from playground.render.colours import BLACK, DEFAULT, Colour, Image, to_image
lazy from playground.render.badges import Badge, BoardCell, StepCells


@dataclass(frozen=True)
class View:
    """The size of the drawing area, and the drawing options."""

    columns: int
    rows: int
    uses_pixels: bool = True  # half-block art; otherwise characters, which need no colour
    phase: float = 1.0  # the progress of the last step's animation, from 0 to 1
    is_zoomed_out: bool = False  # zoom out until everything fits


class Scene(ABC):
    animation_duration = 0.0  # seconds
    badges: Mapping[BoardCell, Badge] = frozendict()  # drawn by the scenes that have cells

    @abstractmethod
    def draw_canvas(self, view: View) -> Canvas:
        """Return a canvas of the view's size, which may be as small as one cell."""

    def get_action_at(self, view: View, column: int, row: int) -> int | None:
        """Return the action that a click on this cell selects."""
        return None

    def get_state_at(self, view: View, column: int, row: int) -> int | None:
        """Return the state that is drawn on this cell, as an index into an overlay's arrays."""
        return None

    def mark_state(self, state: int, colour: Colour, text: str = "") -> None:  # noqa: B027
        """Highlight `state` with one character of `text`, if the scene has a position for it."""

    def get_step_cells(self) -> StepCells | None:
        """Return None if the scene has no cells, or was built without a step."""
        return None

    def fits_view(self, view: View) -> bool:
        """Return False if the view crops the scene, which zooming out avoids."""
        return True

    def get_text_size(self) -> tuple[int, int]:
        """Return the columns and rows that the uncropped scene needs in character mode."""
        return 60, 18

    def render_image(self) -> Image:
        """Return [y, x, RGB], with the same shape for every state of a level."""
        canvas = self.draw_canvas(View(96, 36))
        background = np.where(canvas.background == DEFAULT, BLACK, canvas.background)
        foreground = np.where(canvas.foreground == DEFAULT, background, canvas.foreground)
        upper = np.where(np.isin(canvas.characters, [ord(" "), ord("▄")]), background, foreground)
        lower = np.where(np.isin(canvas.characters, [ord(" "), ord("▀")]), background, foreground)
        pixels = np.stack([upper, lower], axis=1).reshape(-1, canvas.columns)
        return to_image(pixels, 4)
