"""Builds the scene of a grid's state, with the animation of the step that led to it."""

from functools import cached_property

import numpy as np
from msgspec.structs import replace

from playground.games.grid.art import THEMES, build_floor_arts, build_ground_arts, build_wind_art
from playground.games.grid.mechanism_art import add_mechanisms, build_box_art, build_enemy_art
from playground.games.grid.narration import get_triggered_tile
from playground.games.grid.state import GridState
from playground.games.grid.tables import MOVES
from playground.games.grid.tiles import DIRECTIONS, Tile
from playground.games.grid.trace import StepTrace
from playground.games.grid.world import GridWorld, State
from playground.mdp.arrays import Ints
from playground.mdp.model import Ending
from playground.mdp.policy import Step
from playground.render.colours import GOOD, GREY
from playground.render.directions import ARROWS
from playground.render.grounds import TileArt
from playground.render.overlay import Overlay
from playground.render.tilemap import Actor, Board, Cell, Mark, Piece, TileScene
from playground.render.tilemap.board import Animation
from playground.sequences import clamp_index

# In seconds. A key press replaces the scene at once, so none of them delays input.
MOVE_DURATION, PIECE_DURATION, SLIDE_DURATION, EFFECT_DURATION = 0.1, 0.06, 0.05, 0.45
MAX_DURATION = 0.6


def list_cell_states(world: GridWorld, state: State) -> dict[int, State]:
    """Without a model, return by cell the state with the agent there and all else as in `state`."""
    contents, layout = world.decode_state(state), world.layout
    is_floor = layout.build_cell_mask(lambda tile: not (tile.wall or tile.ends or tile.send_to))
    is_floor[[*contents.box_cells, *contents.enemy_cells]] = False
    cells = [c for c in np.flatnonzero(is_floor).tolist() if not world.is_blocked(state, c)]
    encode_state = world.state_format.encode_state
    return {cell: encode_state(contents._replace(agent_cell=cell)) for cell in cells}


class SceneBuilder:
    """A `cell` here is an index into the map, and a `position` is its (row, column)."""

    def __init__(self, world: GridWorld) -> None:
        self.world, self.layout, self.keys = world, world.layout, world.layout.keys
        self.theme = THEMES[self.keys.game]

    def build_scene(
        self, state: State, step: Step[State] | None, overlay: Overlay | None, pointer: int | None
    ) -> TileScene:
        world = self.world
        board = Board(*self._map_art, MOVES[: self.keys.moves], overlay=overlay)
        if not world.is_on_map(state):
            if step is None:
                return TileScene(board)
            state = step.state  # show the exit tile that led off the map
        contents = world.decode_state(state)
        board.actor = Actor(self.theme.actor, self._get_position(contents.agent_cell))
        board.tile_overrides = self._find_changed_tiles(state, contents)
        previous, trace, duration = contents, None, 0.0
        if step is not None:
            previous = world.decode_state(step.state)
            trace = world.trace_step(step.state, step.event, step.next_state)
            board.actor = self._animate_actor(board.actor, step, trace)
            duration = MOVE_DURATION if board.actor.animation == "move" else EFFECT_DURATION
            duration += SLIDE_DURATION * trace.slide_distance
            duration += PIECE_DURATION * bool(len(contents.enemy_cells) or trace.pushed_box)
        board.pieces = self._list_boxes(contents, trace) + self._list_enemies(contents, previous)
        if overlay is not None:
            board.cell_states = self._find_cell_states(state, contents, overlay)
        if pointer is not None:
            target = self._get_target_position(board.actor.cell, pointer)
            board.marks = {target: Mark(GOOD, ARROWS[MOVES[pointer]])}
        return TileScene(board, min(duration, MAX_DURATION))

    def is_hole(self, cell: int) -> bool:
        indices, arts = self._map_art
        return arts[indices.item(cell)].ground == "hole"

    @cached_property
    def _map_art(self) -> tuple[Ints, list[TileArt]]:
        """Each cell's art index, and the arts.

        They are those of the tiles, then of the flipped gates, a bare target, and the floor.
        """
        layout, floor = self.layout, self.theme.floor
        arts = list(build_ground_arts(self.keys.game, layout.tiles, layout.slip).values())
        if gates := layout.gate_characters:
            tiles = layout.tiles | {c: _flip_gate(layout.tiles[c]) for c in gates}
            flipped_arts = build_ground_arts(self.keys.game, tiles, layout.slip)
            arts += [flipped_arts[character] for character in gates]
        arts.append(add_mechanisms(floor, "", Tile(target=True), GREY))
        indices, floor_index = layout.tile_indices, len(arts)
        is_floor_art = np.array([art == floor for art in arts])
        arts += build_floor_arts(floor)
        if wind := self.keys.wind:
            is_floor = is_floor_art[indices]
            indices = np.where(is_floor, floor_index + np.minimum(wind, 3), indices)
            # The topmost floor cell of each column is labelled with its wind strength.
            strengths = sorted(set(wind) - {0})
            for column in np.flatnonzero(is_floor.any(axis=0) & np.not_equal(wind, 0)).tolist():
                top = is_floor[:, column].argmax()
                indices[top, column] = len(arts) + strengths.index(wind[column])
            arts += [build_wind_art(floor, min(s, 3))._replace(label=str(s)) for s in strengths]
        return indices, arts

    def _find_changed_tiles(self, state: State, contents: GridState) -> dict[Cell, int]:
        """Return the art indices of the flipped gates and the cleared tiles, by position."""
        layout, indices = self.layout, dict[int, int]()
        for bit, character in enumerate(layout.gate_characters):
            if contents.switch_mask >> bit & 1:
                cells = layout.find_cells(character).tolist()
                indices |= dict.fromkeys(cells, len(layout.tiles) + bit)
        floor_index = len(layout.tiles) + len(layout.gate_characters) + 1
        for cell in self.world.list_cleared_cells(state):
            tile = layout.get_tile(cell)
            if tile.once or not (tile.gate or tile.slide or tile.one_way or tile.toggles):
                indices[cell] = floor_index - tile.target
        return {self._get_position(cell): index for cell, index in indices.items()}

    def _find_cell_states(self, state: State, contents: GridState, overlay: Overlay) -> Ints | None:
        """Values would hide a piece, so its cell has no state."""
        if isinstance(state, tuple):  # there is no model, so states have no indices
            rows = np.full(self.layout.cell_count, -1, np.int32)
            if overlay.state_rows:
                for cell, cell_state in list_cell_states(self.world, state).items():
                    rows[cell] = overlay.state_rows.get(cell_state, -1)
            return rows
        states = self.world.find_cell_states(state)
        if piece_cells := [*contents.box_cells, *contents.enemy_cells]:
            states = states.copy()
            states[piece_cells] = -1
        return states

    def _list_boxes(self, contents: GridState, trace: StepTrace | None) -> list[Piece]:
        """Boxes are interchangeable, so all of them look like the first."""
        pieces = []
        for cell in contents.box_cells:
            tile = self.layout.get_tile(int(self.layout.box_cells[0]))
            art = build_box_art(tile, is_on_target=self.layout.get_tile(cell).target)
            origin = cell
            if trace is not None and trace.pushed_box and trace.pushed_box[1] == cell:
                origin = trace.pushed_box[0]
            positions = self._get_position(cell), self._get_position(origin)
            pieces.append(Piece(art, *positions, is_pushed=True))
        return pieces

    def _list_enemies(self, contents: GridState, previous: GridState) -> list[Piece]:
        pieces = []
        for index, cell in enumerate(contents.enemy_cells):
            tile = self.layout.get_tile(int(self.layout.enemy_cells[index]))
            is_patrol = tile.enemy == "patrol"
            heading = DIRECTIONS[contents.enemy_headings[index]] if is_patrol else None
            art = build_enemy_art(self.keys.game, tile, heading)
            positions = self._get_position(cell), self._get_position(previous.enemy_cells[index])
            pieces.append(Piece(art, *positions, heading))
        return pieces

    def _animate_actor(self, actor: Actor, step: Step[State], trace: StepTrace) -> Actor:
        animation: Animation = "move"
        tile = get_triggered_tile(self.world, step, trace)
        if trace.catching_enemy is not None:
            animation = "caught"
        elif step.ending == Ending.WIN:
            animation = "win"
        elif step.ending or tile is not None:
            is_loss = step.ending == Ending.LOSS if step.ending else tile and (tile.reward or 0) < 0
            is_hole = self.is_hole(trace.landing_cell)
            animation = "reward" if not is_loss else "sink" if is_hole else "penalty"
        path = tuple(map(self._get_position, trace.path))
        return actor._replace(
            previous_cell=path[0],
            landing_cell=path[-1],
            waypoints=path[1:-1] if trace.slide_distance else (),
            heading=MOVES[step.event],
            has_slipped=step.event != step.action,
            animation=animation,
        )

    def _get_target_position(self, position: Cell, move: int) -> Cell:
        """Return the neighbour of `position` in the direction of `move`, clipped to the map."""
        (row, column), (down, right) = position, MOVES[move]
        row = clamp_index(row + down, self.layout.height)
        return row, clamp_index(column + right, self.layout.width)

    def _get_position(self, cell: int) -> Cell:
        return divmod(cell, self.layout.width)


def _flip_gate(tile: Tile) -> Tile:
    return replace(tile, gate="closed" if tile.gate == "open" else "open")
