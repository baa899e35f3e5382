"""The presentation of a grid: its controls and help, and its scene builder and narrator."""

from functools import cached_property

from playground.games.grid.narration import Narrator
from playground.games.grid.scenes import SceneBuilder, list_cell_states
from playground.games.grid.tables import STAY
from playground.games.grid.tiles import describe_effects, get_tile_name
from playground.games.grid.world import GridWorld, State
from playground.games.keys import format_key_path
from playground.games.level import Look
from playground.mdp.episode import Episode
from playground.mdp.policy import Step
from playground.render.overlay import Overlay
from playground.render.tilemap import TileScene
from playground.text import format_percent, format_signed

# The diagonal moves follow the number pad.
_ACTION_KEYS = ("left", "down", "right", "up", "1", "3", "9", "7", "5")
_NUMBER_PAD_ACTIONS = frozendict({"4": 0, "2": 1, "6": 2, "8": 3})


class GridLook(Look[State]):
    def __init__(self, world: GridWorld) -> None:
        self.world, self.layout = world, world.layout
        self.keys = self.layout.keys
        self._scene_builder, self._narrator = SceneBuilder(world), Narrator(world)
        self.is_continuing = not world.has_win_ending
        self.controls = {key: action for action, key in enumerate(_ACTION_KEYS[: self.keys.moves])}
        self.controls_hint = ("←↓→↑" if self.keys.moves == 4 else "1-9", "move")
        if self.keys.moves > 4:
            self.controls |= _NUMBER_PAD_ACTIONS

    def scene(
        self,
        state: State,
        step: Step[State] | None = None,
        overlay: Overlay | None = None,
        pointer: int | None = None,
    ) -> TileScene:
        return self._scene_builder.build_scene(state, step, overlay, pointer)

    def describe(self, state: State) -> str:
        return self._narrator.describe_state(state)

    def narrate(self, step: Step[State]) -> str:
        return self._narrator.describe_step(step)

    def describe_ending(self, episode: Episode[State]) -> str:
        if episode.truncated:
            trips = self.is_continuing and self._narrator.describe_trips(episode.history)
            return trips or super().describe_ending(episode)
        step = episode.history[-1]
        landing_cell = self.world.get_landing_cell(step.state, step.event)
        return self._narrator.describe_ending(step, self._scene_builder.is_hole(landing_cell))

    def list_drawn_states(self, state: State) -> list[State]:
        return list(list_cell_states(self.world, state).values())

    def has_slipped(self, step: Step[State]) -> bool:
        return step.event != step.action

    def list_title_settings(self) -> list[str]:
        return [f"slip {self.layout.slip:.3g}"] if self.layout.slip else []

    def get_tunable_parameters(self) -> dict[str, float]:
        parameters = {"slip": self.layout.slip, "step_reward": self.keys.step_reward}
        if len(self.layout.target_cells):
            parameters["completion_reward"] = self.keys.completion_reward
        for character, tile in self.layout.used_tiles.items():
            values = {
                "reward": tile.catch_reward if tile.enemy else tile.reward,
                "randomness": tile.randomness if tile.enemy == "chase" else None,
            }
            for key, value in values.items():
                if value is not None:
                    parameters[format_key_path(("tiles", tile.name or character, key))] = value
        return parameters

    @cached_property
    def rules(self) -> str:  # type: ignore[override]
        layout, keys = self.layout, self.keys
        lines = ["Move with the arrows, WASD or hjkl, or click towards where you want to go."]
        if keys.moves > 4:
            stay = " 5 stays put." if keys.moves > STAY else ""
            lines.append(f"7, 9, 1 and 3 move diagonally, as on a number pad.{stay}")
            if not keys.cut_corners:
                lines.append("A diagonal move needs both cells beside it to be open.")
        if layout.slip:
            half = format_percent(layout.slip / 2)
            lines.append(f"Moves are stochastic: one slips to each side with probability {half}.")
        if keys.step_reward:
            lines.append(f"An ordinary step has reward {format_signed(keys.step_reward)}.")
        if keys.bump_reward is not None:
            reward = format_signed(keys.bump_reward)
            lines.append(f"Bumping into a wall or the edge has reward {reward}.")
        if keys.wind:
            lines.append(f"Wind pushes you up, by column: {' '.join(map(str, keys.wind[:40]))}.")
        if len(layout.enemy_cells):
            lines.append("You move first, and then each enemy moves one cell. Enemies never slip.")
        if len(layout.target_cells):
            reward = format_signed(keys.completion_reward)
            lines.append(f"Filling the last target wins, and adds reward {reward}.")
        if layout.gate_characters:
            lines.append("A switch shows the letters of the gates that it opens or closes.")
        for character, tile in layout.used_tiles.items():
            if effects := describe_effects(tile, layout.tiles):
                lines.append(f"{get_tile_name(character, layout.tiles)} ({character}): {effects}.")
        return "\n".join(lines)
