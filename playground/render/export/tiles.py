"""A tile map as a figure."""

from dataclasses import replace
from itertools import count
from math import hypot

import numpy as np
from matplotlib.axes import Axes
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from playground import limits
from playground.mdp.arrays import Bools, Floats
from playground.render.colours import AGENT, DEFAULT, Colour
from playground.render.directions import HEADINGS
from playground.render.export.colour_field import draw_colour_field
from playground.render.export.key import KeyEntry, draw_key
from playground.render.export.painter import POINTS_PER_INCH, Drawing, Painter, build_rectangle
from playground.render.export.shapes import Stamp, build_arrow, build_swatch
from playground.render.export.style import BACKGROUND, FOREGROUND, MUTED, ORANGE, VERMILION
from playground.render.export.tile_art import (
    build_sprite_stamp,
    build_stamp,
    get_ground_colour,
    get_summary_colour,
)
from playground.render.export.tile_values import (
    MIN_ARROW_SIZE,
    MIN_NUMBER_SIZE,
    TileValues,
    get_preferred_size,
)
from playground.render.grounds import TileArt
from playground.render.overlay import Overlay
from playground.render.tilemap import Cell, TileScene

TARGET_SIDE, MAX_SIDE, LARGE_MAP_SIDE, MAX_CELL_SIZE = 5.6, 10.0, 7.0, 0.72  # inches
MIN_LANDMARK_SIZE, MAX_LANDMARK_COUNT = 0.24, 12  # a rare sprite is enlarged to stay visible
MAX_TAG_COUNT = 500
AXIS_MARGIN = 0.22


def draw_tile_scene(axes: Axes, scene: TileScene, overlay: Overlay | None) -> Drawing:
    return _TileFigure(Painter(axes), scene).draw_figure()


class _TileFigure:
    def __init__(self, painter: Painter, scene: TileScene) -> None:
        self.painter, self.scene, self.board = painter, scene, scene.board
        board, overlay = scene.board, scene.board.overlay if scene.board.shows_overlay else None
        self.row_count, self.column_count = board.tile_indices.shape
        self.size = _select_cell_size(max(board.tile_indices.shape), overlay)
        self.width, self.height = self.column_count * self.size, self.row_count * self.size
        self.indices = board.get_tile_window(range(self.row_count), range(self.column_count))
        self.tile_counts = np.bincount(self.indices.ravel(), minlength=len(board.arts))
        self.values = None if overlay is None else TileValues(board, overlay, self.size)
        self.has_values: Bools = self.indices < 0 if self.values is None else self.values.mask
        self.is_detailed = self.size >= MIN_ARROW_SIZE

    def draw_figure(self) -> Drawing:
        self._draw_grounds()
        self._draw_tiles()
        self._draw_trajectory()
        self._draw_pieces()
        self._draw_sight()
        self._draw_annotations()
        self._draw_coordinates()
        key_width = max(self.width, 3.2)
        key_height = draw_key(self.painter, self._list_key_entries(), self.height + 0.1, key_width)
        left = -AXIS_MARGIN - 0.07 * max(len(str(self.row_count - 1)) - 2, 0)
        top, bottom = -AXIS_MARGIN, self.height + 0.02 + key_height
        self.painter.set_bounds(left, top, self.width + 0.02, bottom)
        drawing = Drawing(self.width + 0.02 - left, bottom - top)
        if self.values is None:
            return replace(
                drawing, note="dashed: what the agent sees" * (self.board.sight is not None)
            )
        bar_bottom = max(bottom - max(self.height, 1.2), 0) / drawing.height
        span = bar_bottom, bottom / drawing.height
        note = self.values.note or "by the agent's cell, with all else as shown" * bool(
            self.board.pieces
        )
        return replace(drawing, scale=self.values.scale, note=note, bar_span=span)

    def _draw_grounds(self) -> None:
        get_colour = get_ground_colour if self.is_detailed else get_summary_colour
        used_arts = zip(self.board.arts, self.tile_counts, strict=True)
        palette = [get_colour(art) if tile_count else DEFAULT for art, tile_count in used_arts]
        colours = np.array(palette, np.int32)[self.indices]
        if self.values is not None:
            if self.values.scale is not None:  # a ground's hue would be mistaken for a value
                colours[~self.has_values & (colours & 0xFF00 > 0x8000)] = 0xEEF0F4
            self.values.apply_colours(colours)
        draw_colour_field(self.painter, colours, (0, 0, self.width, self.height))
        if self.values is not None:
            self.values.draw_cells(self.painter, colours)
        if self.is_detailed:
            xs, ys = (np.arange(1, n) * self.size for n in (self.column_count, self.row_count))
            lines = [Path([(x, 0), (x, self.height)]) for x in xs]
            lines += [Path([(0, y), (self.width, y)]) for y in ys]
            is_divided = self.values is not None and self.values.q is not None
            colour, width = (FOREGROUND, 0.9) if is_divided else (MUTED, 0.5)
            self.painter.draw_paths(lines, (), [colour], width, alpha=1 if is_divided else 0.35)
        border = build_rectangle(0, 0, self.width, self.height)
        self.painter.draw_paths([border], (), [FOREGROUND], 0.9, joinstyle="miter")
        for (row, column), colour in self.scene.get_fences().items():
            fence = build_rectangle(
                (column + 0.95) * self.size, row * self.size, self.size / 10, self.size
            )
            self.painter.draw_paths([fence], [colour], [FOREGROUND], 0.5)

    def _draw_tiles(self) -> None:
        tags = []
        for index in np.flatnonzero(self.tile_counts)[: limits.FIGURE_TILE_KINDS].tolist():
            art = self.board.arts[index]
            if self.is_detailed or (art.sprite and self.tile_counts[index] <= MAX_LANDMARK_COUNT):
                cells = np.argwhere(self.indices == index)
                self._draw_stamp(build_stamp(art), cells)
                if text := art.label or (
                    "" if build_stamp(art) or art.is_solid else art.glyph.strip()
                ):
                    tags += [(cell, text) for cell in cells.tolist()]
        if self.size >= MIN_NUMBER_SIZE and len(tags) <= MAX_TAG_COUNT:
            for (row, column), text in tags:
                self._draw_tile_tag((row, column), text)

    def _draw_tile_tag(self, cell: Cell, text: str) -> None:
        """Draw a tile's reward or letter, unless it would hide values."""
        if len(text) > 6 or self.board.has_actor_at(cell):
            return
        (x, y), size = self._get_centres(cell), min(0.2 * self.size * POINTS_PER_INCH, 8)
        text = text.replace("-", "−")
        if not self.has_values[cell]:
            self.painter.draw_tag(x, y + 0.35 * self.size, text, size, BACKGROUND)
        elif len(text) <= 2:
            has_stamp = bool(build_stamp(self.board.arts[self.indices[cell]]))
            position = x - 0.36 * self.size, y - (0.1 if has_stamp else 0.36) * self.size
            if not (has_stamp and self.values and self.values.q is not None):
                self.painter.draw_tag(*position, text, 0.8 * size, BACKGROUND)

    def _draw_trajectory(self) -> None:
        """The arrows of a move and its reverse each keep to their right."""
        arrows, head, moves = [], max(0.22 * self.size, 0.03), set(self.board.trajectory)
        for origin, target in self.board.trajectory:
            direction = target[0] - origin[0], target[1] - origin[1]
            length, (x, y) = hypot(*direction) * self.size, self._get_centres(origin)
            if length:
                shift = 0.1 * self.size**2 / length * ((target, origin) in moves)
                x, y = x - direction[0] * shift, y + direction[1] * shift
                arrow = build_arrow(direction, 0.12 * self.size, length - 0.12 * self.size, head)
                arrows.append(arrow.transformed(Affine2D().translate(x, y)))
        self.painter.draw_paths(arrows, [VERMILION], [VERMILION] * (not self.is_detailed), 1.2)

    def _draw_pieces(self) -> None:
        board = self.board
        for art in dict.fromkeys(piece.art for piece in board.pieces):
            cells = [piece.cell for piece in board.pieces if piece.art == art]
            self._draw_stamp(build_stamp(art), np.array(cells), len(cells) <= MAX_LANDMARK_COUNT)
        for piece in board.pieces if self.is_detailed else ():
            if piece.heading:
                arrow = build_arrow(HEADINGS[piece.heading], 0.42, 0.6, 0.18)
                self.painter.draw_stamp(
                    [(arrow, VERMILION)], self._get_centres(piece.cell), self.size
                )
        if board.actor is not None:
            if self.has_values[board.actor.cell] and self.is_detailed:
                self._draw_outline(board.actor.cell, FOREGROUND)
            self._draw_stamp(build_sprite_stamp(board.actor.sprite), np.array([board.actor.cell]))

    def _draw_stamp(self, stamp: Stamp, cells: np.ndarray, is_landmark: bool = True) -> None:
        """In a cell that shows values, the stamp shrinks into the top left corner."""
        centres, size = self._get_centres(cells), self.size
        if not self.is_detailed:
            self.painter.draw_stamp(stamp, centres, MIN_LANDMARK_SIZE if is_landmark else size)
            return
        is_shared = self.has_values[*cells.T]
        is_divided = self.values is not None and self.values.q is not None
        fraction = 0.36 if not is_divided else 0.27 if len(self.board.moves) == 4 else 0.15
        self.painter.draw_stamp(stamp, centres[~is_shared], size)
        self.painter.draw_stamp(
            stamp, centres[is_shared] - size * (0.97 - fraction) / 2, size * fraction
        )

    def _draw_annotations(self) -> None:
        font_size = min(max(0.22 * self.size * POINTS_PER_INCH, 5), 8.5)
        for cell, mark in self.board.marks.items():
            self._draw_outline(cell, mark.colour)
            if mark.text:
                x, y = self._get_centres(cell) + 0.32 * self.size * np.array([1, -1])
                self.painter.draw_tag(x, y, mark.text, font_size, mark.colour)
        for cell, badge in self.scene.badges.items():
            x, y = self._get_centres(cell)
            text = badge.lines[0] if self.size >= 0.09 * len(badge.lines[0]) else badge.glyph
            self.painter.draw_tag(x, y + 0.32 * self.size, text, font_size, badge.colour)

    def _draw_sight(self) -> None:
        """Outline the cells that the agent observes."""
        if (sight := self.board.sight) is None or self.board.actor is None:
            return
        centre, reach = self._get_centres(self.board.actor.cell), (sight + 0.5) * self.size
        corner, end = np.clip([centre - reach, centre + reach], 0, (self.width, self.height))
        square = build_rectangle(*corner, *(end - corner))
        self.painter.draw_paths([square], (), [ORANGE], 1.5, linestyles="--")

    def _draw_outline(self, cell: Cell, colour: Colour = AGENT) -> None:
        square = build_rectangle(cell[1] * self.size, cell[0] * self.size, self.size, self.size)
        self.painter.draw_paths([square], (), [colour], min(4 * self.size, 1.8), joinstyle="miter")

    def _draw_coordinates(self) -> None:
        strides = (factor * 10**power for power in count() for factor in (1, 2, 5))
        label_width = 0.08 * len(str(max(self.row_count, self.column_count) - 1)) + 0.12
        stride = next(stride for stride in strides if stride * self.size >= label_width)
        for column in range(0, self.column_count, stride):
            self.painter.draw_axis_label((column + 0.5) * self.size, -0.11, str(column))
        for row in range(0, self.row_count, stride):
            self.painter.draw_text(-0.06, (row + 0.5) * self.size, str(row), 7.5, MUTED, ha="right")

    def _list_key_entries(self) -> list[KeyEntry]:
        board, entries = self.board, dict[str, KeyEntry]()
        if board.actor is not None:
            entries["agent"] = KeyEntry("agent", build_sprite_stamp(board.actor.sprite))
        if self.values is not None and self.values.has_move_colours:
            for name, colour in self.values.list_move_colours():
                entries[name] = KeyEntry(name, build_swatch(colour))
        tile_arts = [board.arts[index] for index in np.flatnonzero(self.tile_counts)[:100]]
        for art in [*tile_arts, *dict.fromkeys(piece.art for piece in board.pieces)]:
            if name := _get_key_name(art):
                stamp = build_stamp(art)
                if art.is_solid or not (self.is_detailed or art.sprite):
                    stamp = build_swatch(get_summary_colour(art))
                if stamp:
                    entries.setdefault(name, KeyEntry(name, stamp))
        return list(entries.values())

    def _get_centres(self, cells: Cell | np.ndarray) -> Floats:
        """Convert (row, column) to (x, y)."""
        return (np.asarray(cells)[..., ::-1] + 0.5) * self.size


def _select_cell_size(side: int, overlay: Overlay | None) -> float:
    """A map grows past TARGET_SIDE for as long as that keeps some of its detail legible."""
    preferred_size = 0.2 if overlay is None else get_preferred_size(overlay)
    size = min(max(min(TARGET_SIDE / side, MAX_CELL_SIZE), preferred_size), MAX_SIDE / side)
    if overlay is not None and overlay.shows_action_values and side <= 7:
        return 0.9
    return size if size >= MIN_ARROW_SIZE else LARGE_MAP_SIDE / side


def _get_key_name(art: TileArt) -> str:
    if art.sprite in ("breeze", "gale"):
        return "wind" if art.sprite == "breeze" else "strong wind"
    name = art.name or (art.decals[-1].shape.replace("-", " ") if art.decals else art.sprite or "")
    shows_label = name and art.label and art.label not in name.split()
    return f"{name} ({art.label.replace('-', '−')})" if shows_label else name
