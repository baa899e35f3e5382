"""The look of a toy-text environment, whose states are cells of a map."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from playground.games.grid.art import THEMES
from playground.games.imported.metadata import ARROW_KEYS, EnvMetadata
from playground.games.imported.tabular import PTable
from playground.games.level import Look
from playground.mdp.arrays import Ints
from playground.mdp.episode import Episode
from playground.mdp.model import Ending
from playground.mdp.policy import Step
from playground.mdp.world import World
from playground.render.canvas import Canvas
from playground.render.colours import GOOD, Image, split_channels
from playground.render.directions import ARROWS, HEADINGS
from playground.render.grounds import TileArt
from playground.render.overlay import Overlay
from playground.render.scene import View
from playground.render.tilemap import Actor, Board, Cell, Mark, TileScene
from playground.render.tilemap.board import Animation
from playground.text import format_percent

FENCE_COLOUR = 0xC9814A


@dataclass
class MapScene(TileScene):
    """A tile map with the environment's action numbers, and fences between some cells."""

    actions: Sequence[int] = ()  # the action behind each of the board's moves
    fences: Sequence[Cell] = ()  # the cells that have one on their right

    def draw_canvas(self, view: View) -> Canvas:
        canvas, frame = super().draw_canvas(view), self.get_frame(view)
        for cell in filter(frame.contains_cell, self.fences if frame.cell_width > 1 else ()):
            left, top = frame.get_cell_origin(cell)
            has_rule = not view.uses_pixels and frame.cell_height > 1
            bottom = frame.top + ceil((frame.get_visible_position(cell)[0] + 1) * frame.cell_height)
            for row in range(top, bottom - has_rule):
                canvas.draw_text(left + frame.cell_width - 1, row, "█", FENCE_COLOUR)
        return canvas

    def get_fences(self) -> dict[Cell, int]:
        return dict.fromkeys(self.fences, FENCE_COLOUR)

    def get_text_size(self) -> tuple[int, int]:
        """The cliff is too wide for the default ruled cells, but reads well in smaller ones."""
        is_narrow = self.board.tile_indices.shape == (4, 12) and self.board.overlay is None
        return (5 * 12 + 1, 2 * 4 + 1) if is_narrow else super().get_text_size()

    def render_image(self) -> Image:
        image = super().render_image()
        size, colour = len(image) // len(self.board.tile_indices), split_channels(FENCE_COLOUR)
        for row, column in self.fences:
            x = (column + 1) * size
            image[row * size : (row + 1) * size, x - size // 16 : x + size // 16] = colour
        return image

    def get_action_at(self, view: View, column: int, row: int) -> int | None:
        move = super().get_action_at(view, column, row)
        return None if move is None else self.actions[move]


class MapLook(Look):
    """It reads only observation indices, and so serves a world with or without a model."""

    controls_hint = ("←↓→↑", "move")
    fences: Sequence[Cell] = ()
    win_message = "Reached the goal!"

    def __init__(self, world: World, metadata: EnvMetadata, env: Any) -> None:
        self.tile_indices, self.arts = self.build_tiles(env)
        self.world, self.controls = world, metadata.controls
        self.moves = [HEADINGS.get(ARROW_KEYS.get(name, ""), (0, 0)) for name in world.actions]
        numbering = ", ".join(f"{action} {name}" for action, name in enumerate(world.actions))
        self.rules = (
            f"{metadata.description}\nMove with the arrows, WASD or hjkl, or click towards where"
            f" you want to go. Gymnasium numbers the actions {numbering}."
        )

    @staticmethod
    def compute_events(table: PTable) -> Ints:
        """Return the move of each outcome. A slippery list is action - 1, action, action + 1."""
        turn = np.where(table.counts[..., None] == 3, table.slots - 1, 0)
        return (np.arange(4)[:, None] + turn) % 4

    @abstractmethod
    def build_tiles(self, env: Any) -> tuple[Ints, list[TileArt]]:
        """Return each cell's tile index, and each tile's art."""

    def build_board(self, index: int) -> Board:
        """Return the map, with the actor, for an observation index."""
        actor = Actor(THEMES["lake"].actor, self.get_cell(index))
        return Board(self.tile_indices, self.arts, (), actor)

    def get_cell(self, index: int) -> Cell:
        return divmod(index, self.tile_indices.shape[1])

    def get_layer_indices(self, index: int) -> Ints | slice:
        """Return, by cell, the indices that differ from `index` only in the agent's cell."""
        return slice(None)

    def list_board_actions(self, index: int) -> list[int]:
        """Return the actions in the order in which a board lays out their values."""
        return [self.moves.index(heading) for heading in HEADINGS.values()]

    def get_landing_cell(self, step: Step) -> Cell:
        """Return the cell where the move ended, before any teleport."""
        return self._get_state_cell(step.next_state)

    def get_animation(self, step: Step) -> Animation:
        return "win" if step.ending == Ending.WIN else "sink" if step.ending else "move"

    def scene(
        self,
        state: object,
        step: Step | None = None,
        overlay: Overlay | None = None,
        pointer: int | None = None,
    ) -> MapScene:
        index = self.world.get_observation_index(state)
        board, actions = self.build_board(index), self.list_board_actions(index)
        assert board.actor is not None
        board.moves = [self.moves[action] for action in actions]
        if overlay is not None:
            board.overlay = _slice_overlay(overlay, self.get_layer_indices(index), actions)
        if pointer is not None:
            last_cell = np.subtract(board.tile_indices.shape, 1)
            target_cell = np.clip(np.add(self.get_cell(index), self.moves[pointer]), 0, last_cell)
            text = ARROWS[self.moves[pointer]] if any(self.moves[pointer]) else str(pointer)
            board.marks = {tuple(target_cell.tolist()): Mark(GOOD, text)}
        if step is None:
            return MapScene(board, 0, actions, self.fences)
        from_cell, animation = self._get_state_cell(step.state), self.get_animation(step)
        heading = self.moves[self.get_actual_move(step)]
        motion = from_cell, self.get_landing_cell(step), heading, self.has_slipped(step)
        board.actor = Actor(board.actor.sprite, board.actor.cell, *motion, animation)
        return MapScene(board, 0.1 if animation == "move" else 0.45, actions, self.fences)

    def describe(self, state: object) -> str:
        return "row {}, column {}".format(*self._get_state_cell(state))

    def narrate(self, step: Step) -> str:
        text = self.world.actions[step.action]
        if self.has_slipped(step):
            text = f"chose {text}, slipped {self.world.actions[self.get_actual_move(step)]}"
            text += "" if step.probability is None else f", {format_percent(step.probability)}"
        if not any(self._get_displacement(step)) and any(self.moves[step.action]):
            return f"{text}, hit {'a wall' if self.fences else 'the edge'}"
        return text

    def describe_ending(self, episode: Episode) -> str:
        if episode.truncated:
            return super().describe_ending(episode)
        return self.win_message if episode.ending == Ending.WIN else "Fell into a hole."

    def get_actual_move(self, step: Step) -> int:
        """Return the move after any slip. Without a model, only the displacement shows it."""
        displacement = self._get_displacement(step)
        is_move = any(displacement) and displacement in self.moves
        return self.moves.index(displacement) if is_move else step.event

    def has_slipped(self, step: Step) -> bool:
        return self.get_actual_move(step) != step.action

    def _get_state_cell(self, state: object) -> Cell:
        return self.get_cell(self.world.get_observation_index(state))

    def _get_displacement(self, step: Step) -> Cell:
        row, column = self._get_state_cell(step.state)
        to_row, to_column = self.get_landing_cell(step)
        return to_row - row, to_column - column


def _slice_overlay(overlay: Overlay, indices: Ints | slice, actions: list[int]) -> Overlay:
    """Return the values of one layer, with the actions in the board's order."""
    if isinstance(indices, slice) and actions == sorted(actions):
        return overlay
    return overlay.map_arrays(
        lambda array: array[indices] if array.ndim == 1 else array[indices][:, actions]
    )
