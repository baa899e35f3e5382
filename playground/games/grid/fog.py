"""The presentation of a partially observable grid, with fog of war."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from playground.games.grid.look import GridLook
from playground.games.grid.sight import LimitedSightWorld
from playground.games.grid.world import State
from playground.mdp.policy import Step
from playground.render.colours import GREY
from playground.render.grounds import TileArt
from playground.render.overlay import Overlay
from playground.render.tilemap import Actor, Board, Cell, TileScene
from playground.text import format_count

OFF_MAP_ART = TileArt("flat", 0x05070C, glyph="█", foreground=GREY)
FOG_ART = TileArt("flat", 0x6B7590, glyph="▒", foreground=GREY)


class LimitedSightLook(GridLook):
    """The board is the agent's view. Any overlay, even an empty one, reveals the whole map."""

    world: LimitedSightWorld

    def scene(
        self,
        state: State,
        step: Step[State] | None = None,
        overlay: Overlay | None = None,
        pointer: int | None = None,
    ) -> TileScene:
        arrays = () if overlay is None else (overlay.values, overlay.q, overlay.best_action_mask)
        has_data = any(array is not None for array in arrays)
        scene = super().scene(state, step, overlay if has_data else None, pointer)
        board = scene.board
        board.sight = self.world.sight
        if overlay is not None or board.actor is None:
            return scene
        return replace(scene, board=self._crop_to_view(board, board.actor))

    def describe(self, state: State) -> str:
        return f"{self.describe_observation(state)}; true state {super().describe(state)}"

    def describe_observation(self, state: State) -> str:
        if self.world.sight > 1 or not self.world.is_on_map(state):
            if not self.world.is_tabular:  # its views are not numbered
                return "a view"
            return f"view {self.world.get_observation_index(state)}"
        return f"sees {'/'.join(self.world.get_view(state))}"

    def list_title_settings(self) -> list[str]:
        return [*super().list_title_settings(), f"partially observable, radius {self.world.sight}"]

    @cached_property
    def rules(self) -> str:  # type: ignore[override]
        return (
            f"{super().rules}\nYou see {format_count(self.world.sight, 'cell')} each way, and so"
            " does a policy. The level is partially observable: the number shown is that of the"
            " view, which other states may share."
        )

    def _crop_to_view(self, board: Board, actor: Actor) -> Board:
        """Keep the visible cells and a border of fog. The whole map would reveal the position."""
        radius = self.world.sight + 1
        rows, columns = (range(centre - radius, centre + radius + 1) for centre in actor.cell)
        height, width = board.tile_indices.shape
        is_on_map = np.outer([0 <= r < height for r in rows], [0 <= c < width for c in columns])
        indices = np.where(is_on_map, board.get_tile_window(rows, columns), len(board.arts))
        indices[[0, -1]] = indices[:, [0, -1]] = len(board.arts) + 1

        def translate_cell(cell: Cell) -> Cell:
            return cell[0] - rows.start, cell[1] - columns.start

        marks = {translate_cell(cell): mark for cell, mark in board.marks.items()}
        was_teleported = actor.landing_cell not in (None, actor.cell)
        origin = actor.previous_cell
        origin = None if was_teleported or origin is None else translate_cell(origin)
        waypoints = tuple(map(translate_cell, actor.waypoints)) if origin else ()
        pieces = [
            piece._replace(
                cell=translate_cell(piece.cell),
                previous_cell=piece.previous_cell and translate_cell(piece.previous_cell),
            )
            for piece in board.pieces
            if not board.is_hidden(piece.cell)
        ]
        actor = actor._replace(
            cell=(radius, radius), previous_cell=origin, landing_cell=None, waypoints=waypoints
        )
        arts = [*board.arts, OFF_MAP_ART, FOG_ART]
        return Board(indices, arts, board.moves, actor, marks=marks, pieces=pieces)
