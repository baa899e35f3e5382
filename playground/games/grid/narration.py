"""Describes a grid's states, steps and endings in words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from playground.games.grid.mechanism_art import get_enemy_name
from playground.games.grid.tables import ACTIONS, STAY
from playground.games.grid.tiles import DIRECTIONS, Tile, get_tile_name
from playground.games.grid.trace import OFF_MAP, StepTrace
from playground.games.grid.world import GridWorld, State
from playground.mdp.model import Ending
from playground.mdp.policy import Step
from playground.text import format_count, format_percent, format_truncated_list, to_single_line

MAX_LISTED_COUNT = 6  # of the boxes or the enemies in a state's description


class Narrator:
    def __init__(self, world: GridWorld) -> None:
        self.world, self.layout = world, world.layout

    def describe_state(self, state: State) -> str:
        if not self.world.is_on_map(state):
            return f"the end: a {self.world.get_exit_ending(state).result}"
        contents = self.world.decode_state(state)
        parts = [self._format_cell(contents.agent_cell)]
        for character, bits in self.layout.eaten_masks.items():
            if count := (contents.eaten_mask & bits).bit_count():
                name = get_tile_name(character, self.layout.tiles)
                parts.append(name if bits.bit_count() == 1 else format_count(count, name))
        for bit, character in enumerate(self.layout.gate_characters):
            was_open = self.layout.tiles[character].gate == "open"
            is_open = was_open != bool(contents.switch_mask >> bit & 1)
            parts.append(f"gate {to_single_line(character)} {'open' if is_open else 'closed'}")
        if boxes := contents.box_cells:
            positions = format_truncated_list(map(self._format_position, boxes), MAX_LISTED_COUNT)
            parts.append(f"{'boxes' if len(boxes) > 1 else 'box'} {positions}")
        enemies = []
        for index, cell in enumerate(contents.enemy_cells):
            enemies.append(f"{self._get_enemy_name(index)} {self._format_position(cell)}")
            if self._get_enemy_tile(index).enemy == "patrol":
                enemies[-1] += f" heading {DIRECTIONS[contents.enemy_headings[index]]}"
        if enemies:
            parts.append(format_truncated_list(enemies, MAX_LISTED_COUNT))
        return ", ".join(parts)

    def describe_step(self, step: Step[State]) -> str:
        text, origin = ACTIONS[step.action], self.world.decode_state(step.state).agent_cell
        if self.layout.get_tile(origin).leaves_on_exit:
            text = f"took the exit: {self._get_cell_name(origin)}"
        elif step.event != step.action:
            text = f"chose {text}, slipped {ACTIONS[step.event]}"
            if not len(self.layout.enemy_cells):  # or the probability includes their moves
                text += f", {format_percent(step.probability or 0)}"
        trace = self.world.trace_step(step.state, step.event, step.next_state)
        parts = [text]
        if not self.layout.get_tile(origin).leaves_on_exit:
            parts += [*self._describe_movement(step, trace), *self._describe_effects(step, trace)]
        if trace.catching_enemy is not None:
            parts.append(f"caught by the {self._get_enemy_name(trace.catching_enemy)}")
        return ", ".join(parts)

    def describe_ending(self, step: Step[State], is_in_hole: bool) -> str:
        trace = self.world.trace_step(step.state, step.event, step.next_state)
        if trace.catching_enemy is not None:
            return f"Caught by the {self._get_enemy_name(trace.catching_enemy)}."
        if trace.is_completed:
            return "Every target has its box!"
        name = self._get_cell_name(trace.landing_cell)
        if step.ending == Ending.WIN:
            return f"Reached the {name}!"
        verb = "Fell into" if is_in_hole else "Ran into" if step.reward < 0 else "Reached"
        return f"{verb} {'an' if name[0] in 'aeiou' else 'a'} {name}."

    def describe_trips(self, history: Sequence[Step[State]]) -> str:
        """Count the rewarded steps on tiles that teleport the agent. Return "" without any."""
        counts = Counter[str]()
        for step, step_count in Counter(step for step in history if step.reward > 0).items():
            cell = self.world.decode_state(step.state).agent_cell
            if not self.layout.get_tile(cell).leaves_on_exit:
                cell = self.world.get_landing_cell(step.state, step.event)
            if self.layout.get_tile(cell).send_to:
                counts[self._get_cell_name(cell)] += step_count
        if not counts:
            return ""
        destination = f" to the {next(iter(counts))}" if len(counts) == 1 else ""
        steps = format_count(len(history), "step")
        return f"{format_count(counts.total(), 'trip')}{destination} in {steps}."

    def _describe_movement(self, step: Step[State], trace: StepTrace) -> Iterator[str]:
        if trace.pushed_box is not None:
            was_on_target, is_on_target = (self.layout.get_tile(c).target for c in trace.pushed_box)
            suffix = " onto a target" if is_on_target else " off its target" * was_on_target
            yield f"pushed a box{suffix}"
        if trace.landing_cell == trace.path[0]:
            if step.event != STAY:
                yield f"hit the {self._get_obstacle_name(step.state, trace.obstacle_cell)}"
            return
        if trace.wind_distance:
            yield f"blown up {trace.wind_distance}"
        if trace.slide_distance:
            yield f"slid {format_count(trace.slide_distance, 'cell')}"

    def _describe_effects(self, step: Step[State], trace: StepTrace) -> Iterator[str]:
        if get_triggered_tile(self.world, step, trace) is not None and not step.ending:
            yield self._get_cell_name(trace.landing_cell)
            destination = self.world.decode_state(step.next_state).agent_cell
            if destination != trace.landing_cell:
                yield f"sent to {self._format_cell(destination)}"
        for verb, cells in (("opened", trace.opened_cells), ("closed", trace.closed_cells)):
            if characters := dict.fromkeys(map(self.layout.get_character, cells)):
                noun = "gates" if len(characters) > 1 else "gate"
                yield f"{verb} {noun} {to_single_line(' and '.join(characters))}"

    def _get_obstacle_name(self, state: State, cell: int | None) -> str:
        if cell is None or cell == OFF_MAP:
            return "wind" if cell is None else "edge"
        if cell in self.world.decode_state(state).box_cells:
            return "box"
        if self.layout.get_tile(cell).gate and self.world.is_blocked(state, cell):
            return f"closed gate {to_single_line(self.layout.get_character(cell))}"
        return self._get_cell_name(cell) if self.world.is_blocked(state, cell) else "one-way tile"

    def _get_enemy_tile(self, index: int) -> Tile:
        return self.layout.get_tile(int(self.layout.enemy_cells[index]))

    def _get_enemy_name(self, index: int) -> str:
        return get_enemy_name(self.layout.keys.game, self._get_enemy_tile(index))

    def _get_cell_name(self, cell: int) -> str:
        return get_tile_name(self.layout.get_character(cell), self.layout.tiles)

    def _format_cell(self, cell: int) -> str:
        return "row {}, column {}".format(*divmod(cell, self.layout.width))

    def _format_position(self, cell: int) -> str:
        return "({},{})".format(*divmod(cell, self.layout.width))


def get_triggered_tile(world: GridWorld, step: Step[State], trace: StepTrace) -> Tile | None:
    """Return the tile on which `step` landed, if entering it had an effect."""
    tile = world.layout.get_tile(trace.landing_cell)
    if not tile.acts_on_entry or trace.landing_cell == trace.path[0]:
        return None
    was_eaten = tile.once and trace.landing_cell in world.list_cleared_cells(step.state)
    return None if was_eaten else tile
