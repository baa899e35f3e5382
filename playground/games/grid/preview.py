"""The editor's view of a grid, with its values, optimal route and unreachable cells."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from playground.games.analysis.level_check import LevelCheck
from playground.games.editing.editable_map import CursorState, MapPreview, Rows
from playground.games.editing.strokes import to_code_points
from playground.games.grid.art import THEMES, build_floor_arts
from playground.games.grid.layout import GridKeys
from playground.games.grid.tables import MOVES
from playground.games.grid.visits import find_reachable_cells, find_unreachable_cells
from playground.games.grid.world import GridWorld
from playground.mdp.arrays import Bools, Ints
from playground.render.canvas import Canvas
from playground.render.colours import AGENT, BAD, DEFAULT, GREY, mix_colours
from playground.render.directions import ARROWS
from playground.render.grounds import TileArt
from playground.render.overlay import Overlay
from playground.render.scene import Scene, View
from playground.render.tilemap import Board, Cell, Mark, TileScene

CURSOR_COLOUR, SELECTION_COLOUR = 0xFFD23F, 0xE85FD0

# Each art has these variants: plain, unreachable, and one for each move on the route.
PLAIN, UNREACHABLE, ROUTE = range(3)
VARIANT_COUNT = ROUTE + len(MOVES)


class GridPreview(MapPreview):
    def __init__(
        self, keys: GridKeys, arts: Mapping[str, TileArt], rows: Rows, analysis: LevelCheck | None
    ) -> None:
        floor = THEMES[keys.game].floor
        plain_arts = [*arts.values(), *build_floor_arts(floor)]
        self.arts = [variant for art in plain_arts for variant in _build_variants(art)]
        self.moves, self.width = MOVES[: keys.moves], len(rows[0])
        indices = {character: index for index, character in enumerate(arts)}
        indices = {c.swapcase(): indices[c] for c in arts if len(c.swapcase()) == 1} | indices
        self._index_by_code = np.zeros(max(map(ord, indices)) + 1, np.int32)
        self._index_by_code[list(map(ord, indices))] = list(indices.values())
        self._is_floor = np.array([art == floor for art in arts.values()])
        wind = np.minimum([*(keys.wind or ()), *[0] * self.width][: self.width], 3)
        self._floor_by_column = len(arts) + wind

        # The analysis holds for the initial map, so cells that are edited later are drawn plain.
        self._initial_indices = self._compute_art_indices(rows)
        cell_count = self._initial_indices.size
        self._variants = np.zeros(cell_count, np.int32)
        self._initial_visible_mask = self._has_value = np.zeros(cell_count, bool)
        self._agent_cells: Ints | None = None  # by state
        self.values = np.zeros(cell_count)
        route_mask = np.zeros((cell_count, keys.moves), bool)
        if analysis is not None:
            self._apply_analysis(analysis, route_mask)
        self.rows, self.is_visible = rows, self._initial_visible_mask.copy()
        self.art_indices = self._initial_indices + self._variants.reshape(-1, self.width)
        self.overlay: Overlay = Overlay(
            self.values, None, route_mask, visible_mask=self.is_visible, title="optimal V*"
        )
        self.overlay.compute_heat_colours(0.0)  # caches the colour scale before the first repaint

    def build_scene(self, rows: Rows, cursor_state: CursorState, shows_values: bool) -> TileScene:
        self._update_rows(rows)
        board = Board(self.art_indices, self.arts, self.moves, focus=cursor_state.focus)
        marks = dict.fromkeys(cursor_state.flagged_cells, Mark(BAD, "!"))
        board.marks = marks | {cursor_state.cursor: Mark(CURSOR_COLOUR)}
        board.overlay = self.overlay if shows_values else None
        return _SelectionScene(board, region=cursor_state.selected_region)

    def get_cell_at(self, scene: Scene, view: View, column: int, row: int) -> Cell | None:
        assert isinstance(scene, TileScene)
        return scene.get_cell_at(view, column, row)

    def get_value_at(self, cell: Cell) -> float | None:
        index = cell[0] * self.width + cell[1]
        return float(self.values[index]) if self._has_value[index] else None

    def get_state_cells(self, states: Iterable[int]) -> list[Cell]:
        if self._agent_cells is None:
            return []
        cells = self._agent_cells[list(states)].tolist()
        return [divmod(cell, self.width) for cell in dict.fromkeys(cells) if cell >= 0]

    def _apply_analysis(self, analysis: LevelCheck, route_mask: Bools) -> None:
        """A cell shows the first decision state that has the agent on it."""
        world = analysis.level.world
        assert isinstance(world, GridWorld)
        self._agent_cells = agent_cells = world.agent_cells
        decision_states = np.flatnonzero(analysis.decision_mask)
        states = np.full(world.layout.cell_count, len(agent_cells))
        np.minimum.at(states, agent_cells[decision_states], decision_states)
        self._has_value = states < len(agent_cells)
        self.values = np.where(
            self._has_value, analysis.solution.values.take(states, mode="clip"), 0
        )
        # Values would hide the tiles, so only floor and starts show them.
        is_floor = self._initial_indices.ravel() >= VARIANT_COUNT * len(self._is_floor)
        is_start = world.layout.build_cell_mask(lambda tile: tile.start)
        self._initial_visible_mask = self._has_value & (is_floor | is_start)
        is_reachable = find_reachable_cells(world, analysis.reachable_mask)
        self._variants[find_unreachable_cells(world, is_reachable)] = UNREACHABLE
        for state, action in analysis.find_likeliest_route():
            cell = agent_cells[state]
            self._variants[cell], route_mask[cell, action] = ROUTE + action, True

    def _compute_art_indices(self, rows: Sequence[str]) -> Ints:
        indices = self._index_by_code.take(to_code_points(rows), mode="clip")
        return VARIANT_COUNT * np.where(self._is_floor[indices], self._floor_by_column, indices)

    def _update_rows(self, rows: Rows) -> None:
        """Parse only the changed rows, so that a stroke is fast on a map of any size."""
        changed = [index for index, row in enumerate(rows) if row is not self.rows[index]]
        self.rows, shape = rows, self.art_indices.shape
        if changed:
            indices = self._compute_art_indices([rows[index] for index in changed])
            is_same = indices == self._initial_indices[changed]
            self.art_indices[changed] = indices + is_same * self._variants.reshape(shape)[changed]
            was_visible = self._initial_visible_mask.reshape(shape)[changed]
            self.is_visible.reshape(shape)[changed] = is_same & was_visible


@dataclass
class _SelectionScene(TileScene):
    region: tuple[range, range] | None = None

    def draw_canvas(self, view: View) -> Canvas:
        """Tint the region. Without colour, bracket each of its rows."""
        canvas, frame = super().draw_canvas(view), self.get_frame(view)
        if self.region is None or not all(self.region):
            return canvas
        (rows, columns), width = self.region, frame.cell_width
        left, top = frame.get_cell_origin((rows[0], columns[0]))
        right, bottom = frame.get_cell_origin((rows[-1], columns[-1]))
        bottom = max(bottom + ceil(frame.cell_height), 0)
        if view.uses_pixels:
            area = np.s_[max(top, 0) : bottom, max(left, 0) : max(right + width, 0)]
            for layer in (canvas.foreground[area], canvas.background[area]):
                layer[:] = np.where(
                    layer == DEFAULT, layer, mix_colours(layer, SELECTION_COLOUR, 0.35)
                )
        else:
            for row in range(max(top, 0), min(bottom, view.rows)):
                canvas.draw_text(left - 1, row, "{", SELECTION_COLOUR)
                canvas.draw_text(right + width - 1, row, "}", SELECTION_COLOUR)
        return canvas


def _build_variants(art: TileArt) -> list[TileArt]:
    unreachable = art._replace(colour=int(mix_colours(art.colour, 0x4B4F58, 0.7)), foreground=GREY)
    on_route = art._replace(colour=int(mix_colours(art.colour, AGENT, 0.55)))
    if art.glyph.strip():
        return [art, unreachable, *[on_route] * len(MOVES)]
    arrows = (on_route._replace(glyph=ARROWS[move], foreground=AGENT) for move in MOVES)
    return [art, unreachable._replace(glyph="×"), *arrows]
