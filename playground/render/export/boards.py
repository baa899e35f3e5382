"""A board of marks or discs as a figure."""

from itertools import combinations
from math import dist
from string import ascii_lowercase

import numpy as np
from matplotlib.axes import Axes
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from playground.render.board_scene import ActionLabel, BoardScene
from playground.render.colours import Colour, get_contrasting_colour
from playground.render.disc_pixels import FRAME, WOOD
from playground.render.export.colour_scale import ColourScale
from playground.render.export.key import KeyEntry, draw_key
from playground.render.export.painter import Drawing, Painter, build_rectangle
from playground.render.export.shapes import Stamp, build_polygons
from playground.render.export.style import BACKGROUND, BLUE, FOREGROUND, MUTED, VERMILION
from playground.render.marks import MarksScene
from playground.render.overlay import Overlay

TARGET_SIDE, MIN_CELL_SIZE, MAX_CELL_SIZE, AXIS_MARGIN = 4.2, 0.42, 0.9, 0.24  # inches
LIGHT_WOOD, LIGHT_FRAME = 0xF3DFB8, 0xC9D8F5


def draw_board_scene(axes: Axes, scene: BoardScene, overlay: Overlay | None) -> Drawing:
    return _BoardFigure(Painter(axes), scene, overlay or Overlay()).draw_figure()


class _BoardFigure:
    def __init__(self, painter: Painter, scene: BoardScene, overlay: Overlay) -> None:
        self.painter, self.scene = painter, scene
        self.has_marks = isinstance(scene, MarksScene)
        size = TARGET_SIDE / max(scene.rows, scene.columns)
        self.size = min(max(size, MIN_CELL_SIZE), MAX_CELL_SIZE)
        self.width, self.height = scene.columns * self.size, scene.rows * self.size
        values = [label.value for label in scene.labels.values() if label.value is not None]
        self.scale = ColourScale.from_values(values, overlay) if values else None

    def draw_figure(self) -> Drawing:
        scene, painter = self.scene, self.painter
        self._draw_frame()
        for action, label in scene.labels.items():
            self._draw_label(self._find_target_cell(action), label)
        stamps = {mark: self._build_stamp(mark) for mark in "XO"}
        for mark, stamp in stamps.items():
            cells = [cell for cell, content in enumerate(scene.cells) if content == mark]
            painter.draw_stamp(stamp, list(map(self._get_centre, cells)), self.size)
        self._draw_highlights()
        self._draw_coordinates()
        entries = [] if self.has_marks else [KeyEntry(*item) for item in stamps.items()]
        bottom = self.height + 0.02 + draw_key(painter, entries, self.height + 0.1, self.width)
        left = -0.02 if scene.gravity else -AXIS_MARGIN
        painter.set_bounds(left, -AXIS_MARGIN, self.width + 0.02, bottom)
        height = bottom + AXIS_MARGIN
        span = (bottom - self.height) / height, bottom / height
        return Drawing(self.width + 0.02 - left, height, self.scale, self._format_note(), span)

    def _format_note(self) -> str:
        scene = self.scene
        if scene.win_line or "." not in scene.cells:
            return ""
        has_stars = any(label.mark == "★" for label in scene.labels.values())
        parts = [f"{scene.mark_to_move} to move", "values by move" * (self.scale is not None)]
        return "; ".join(filter(None, [*parts, "★ chosen" * has_stars]))

    def _draw_frame(self) -> None:
        scene, painter, size = self.scene, self.painter, self.size
        border = build_rectangle(0, 0, self.width, self.height)
        if scene.gravity:
            painter.draw_paths([border], [LIGHT_FRAME], [FOREGROUND], 0.9)
            holes = [(Path.circle((0, 0), 0.42), BACKGROUND)]
            painter.draw_stamp(holes, list(map(self._get_centre, range(len(scene.cells)))), size)
            return
        # Marks lie between the lines, and discs on their intersections.
        inset = 0 if self.has_marks else size / 2
        xs, ys = (np.arange(inset, end + size / 4, size) for end in (self.width, self.height))
        lines = [Path([(x, inset), (x, self.height - inset)]) for x in xs]
        lines += [Path([(inset, y), (self.width - inset, y)]) for y in ys]
        if not self.has_marks:
            painter.draw_paths([border], [LIGHT_WOOD], [FOREGROUND], 0.9)
        painter.draw_paths(lines, (), [MUTED], 0.8, capstyle="projecting")

    def _draw_label(self, cell: int, label: ActionLabel) -> None:
        (x, y), size = self._get_centre(cell), self.size
        mark = label.mark
        text, fill = label.text.removeprefix(mark), LIGHT_FRAME if mark == "★" else BACKGROUND
        if self.scale is not None and label.value is not None:
            text, fill = (
                self.scale.format_value(label.value),
                self.scale.compute_colour(label.value),
            )
        if not (text or mark):
            return
        side = size if self.has_marks else 0.88 * size  # a square is not mistaken for a disc
        square = build_rectangle(x - side / 2, y - side / 2, side, side)
        self.painter.draw_paths([square], [fill], [MUTED], 0.8)
        lines, font_size = [line for line in (mark, text, label.detail) if line], min(17 * size, 11)
        for index, line in enumerate(lines):
            offset = (index - (len(lines) - 1) / 2) * font_size / 62
            colour, weight = get_contrasting_colour(fill), "bold" if mark else "normal"
            self.painter.draw_text(
                x, y + offset, line, font_size, colour, 0.72 * size, weight=weight
            )

    def _draw_highlights(self) -> None:
        scene, painter = self.scene, self.painter
        centres = list(map(self._get_centre, scene.win_line))
        if scene.opponent_cell is not None and not centres:
            dot = [(Path.circle((0, 0), 0.08), BACKGROUND), (Path.circle((0, 0), 0.055), MUTED)]
            painter.draw_stamp(dot, self._get_centre(scene.opponent_cell), self.size)
        pairs = [
            (one, other)
            for one, other in combinations(centres, 2)
            if dist(one, other) < 1.5 * self.size
        ]
        if len(pairs) >= len(centres):  # of lines that cross, only the cells are known
            pairs = [(centre, centre) for centre in centres]
        for colour, width in ((BACKGROUND, 5), (FOREGROUND, 3)):
            painter.draw_paths(list(map(Path, pairs)), (), [colour], width, capstyle="round")
        for (row, column), badge in scene.badges.items():
            x, y = self._get_centre(row * scene.columns + column)
            painter.draw_tag(x, y + 0.34 * self.size, badge.lines[0], 7, badge.colour)

    def _draw_coordinates(self) -> None:
        """Name the cells as the screen and the actions do."""
        scene, painter, size = self.scene, self.painter, self.size
        for column in range(scene.columns):
            name = str(column) if scene.gravity else ascii_lowercase[column]
            painter.draw_axis_label((column + 0.5) * size, -AXIS_MARGIN / 2, name)
        for row in range(0 if scene.gravity else scene.rows):
            painter.draw_axis_label(-AXIS_MARGIN / 2, (row + 0.5) * size, str(row + 1))

    def _build_stamp(self, mark: str) -> Stamp:
        if not self.has_marks:
            colour: Colour = (FRAME if self.scene.gravity else WOOD).get_disc_colour(mark)
            return [(Path.circle((0, 0), 0.43), FOREGROUND), (Path.circle((0, 0), 0.41), colour)]
        if mark == "O":
            return [(Path.circle((0, 0), 0.32), BLUE), (Path.circle((0, 0), 0.22), BACKGROUND)]
        bar = build_polygons([[(-0.38, -0.05), (0.38, -0.05), (0.38, 0.05), (-0.38, 0.05)]])
        return [(bar.transformed(Affine2D().rotate_deg(angle)), VERMILION) for angle in (45, -45)]

    def _find_target_cell(self, action: int) -> int:
        """With gravity, it is the lowest empty cell of the column."""
        scene = self.scene
        if not scene.gravity:
            return action
        return action + scene.columns * max(scene.cells[action :: scene.columns].rfind("."), 0)

    def _get_centre(self, cell: int) -> tuple[float, float]:
        row, column = divmod(cell, self.scene.columns)
        return (column + 0.5) * self.size, (row + 0.5) * self.size
