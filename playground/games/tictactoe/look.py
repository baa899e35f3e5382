"""The presentation of a board: its scene, controls and descriptions."""

from collections.abc import Sequence

import numpy as np

from playground.games.level import Look
from playground.games.tictactoe.rules import (
    CLASSIC_RULES,
    Position,
    Rules,
    get_other_mark,
    iterate_cells,
)
from playground.games.tictactoe.states import GraphSpace, State, TernarySpace
from playground.games.tictactoe.worlds import LiveOpponent, MovedState
from playground.mdp.episode import Episode
from playground.mdp.model import Ending
from playground.mdp.policy import HumanPolicy, Step
from playground.render.board_scene import ActionLabel, BoardScene
from playground.render.directions import HEADINGS
from playground.render.discs import DiscsScene
from playground.render.marks import MarksScene
from playground.render.overlay import Overlay
from playground.text import format_percent, format_signed

_MAX_MARKS_SIDE = 5  # a larger board is drawn with discs
_DIGIT_COUNT = 10
_NUMBER_WORDS = (
    "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen",
)  # fmt: skip


def create_scene(rules: Rules, cells: str) -> BoardScene:
    """`cells` need not be a position that can occur."""
    scene_type = DiscsScene if _has_discs(rules) else MarksScene
    return scene_type(cells, rules.columns, rules.gravity)


def _has_discs(rules: Rules) -> bool:
    return rules.gravity or max(rules.rows, rules.columns) > _MAX_MARKS_SIDE


class TicTacToeLook(Look[State]):
    def __init__(self, world: LiveOpponent) -> None:
        self.world, self._board_rules = world, world.rules
        opponent, rules = world.opponent, world.rules
        self.opponent_name = "a person" if isinstance(opponent, HumanPolicy) else opponent.name
        self._line_name = f"{_NUMBER_WORDS[rules.line_length - 1]} in a row"
        digit_count = rules.action_count if rules.action_count <= _DIGIT_COUNT else 0
        self.controls = {str(action): action for action in range(digit_count)}
        keys = f"0-{digit_count - 1}" if digit_count else "←→ enter" if rules.gravity else "enter"
        self.controls_hint = keys, "drop" if rules.gravity else "mark"
        by_digit = f"with 0 to {digit_count - 1}, " if digit_count else ""
        win, loss, draw = map(format_signed, world.config.rewards[1:])
        self.rules = (
            f"You, or the watched policy, play {self.describe_mark(world.mark)}, and"
            f" {self._line_name} wins. Pick a {'column' if rules.gravity else 'cell'} {by_digit}"
            "with the arrows and Enter, or with the mouse."
            f"{' A disc falls to the lowest empty cell.' if rules.gravity else ''}\n"
            f"The reward is {win} for a win, {loss} for a loss and {draw} for a draw.\n"
            f"The opponent ({self.opponent_name}) is part of the environment: one step is your move"
            " and its reply, which is marked on the board."
        )

    def scene(
        self,
        state: State,
        step: Step[State] | None = None,
        overlay: Overlay | None = None,
        pointer: int | None = None,
    ) -> BoardScene:
        rules, position = self._board_rules, self.world.space.get_position(state)
        scene = create_scene(rules, rules.format_cells(position, self.world.mark))
        if rules.get_ending(position):
            lines = (line for line in rules.lines if line in (line & marks for marks in position))
            scene.win_line = [cell for line in lines for cell in iterate_cells(line)]
        else:
            scene.pointer = pointer
        self._add_latest_moves(scene, state, position, step)
        if overlay is None:
            return scene
        row = overlay.state_rows.get(state) if isinstance(state, Position) else state
        if row is not None and overlay.is_visible(row):
            actions = rules.list_legal_actions(position) if not scene.win_line else []
            scene.labels = frozendict({a: _build_label(overlay, row, a) for a in actions})
        return scene

    def _add_latest_moves(
        self, scene: BoardScene, state: State, position: Position, step: Step[State] | None
    ) -> None:
        rules = self._board_rules
        if step is not None:
            before = self.world.space.get_position(step.state)
            scene.agent_cell = rules.find_target_cell(before, step.action)
            scene.new_cells = [scene.agent_cell]
            if step.event != self.world.no_reply:
                scene.opponent_cell = rules.find_latest_cell(position, step.event)
                was_shown = isinstance(state, MovedState) and state.was_pending
                scene.new_cells = [*(() if was_shown else scene.new_cells), scene.opponent_cell]
        elif isinstance(state, MovedState):  # a move that awaits its reply, or an opening
            scene.opponent_cell = rules.find_latest_cell(position, state.last_action)
            scene.new_cells = [scene.opponent_cell]
        elif self.world.config.opponent_opens and position.occupied_cells.bit_count() == 1:
            scene.opponent_cell = position.occupied_cells.bit_length() - 1
        scene.animation_duration = (0.28 if rules.gravity else 0.15) * len(scene.new_cells)

    def get_side_colour(self, side: str) -> str:
        if not _has_discs(self._board_rules):
            return ""
        x_colour, o_colour = ("red", "yellow") if self._board_rules.gravity else ("black", "white")
        return x_colour if side == "X" else o_colour

    def describe_mark(self, mark: str) -> str:
        """Return "X", with its colour where the board has discs."""
        colour = self.get_side_colour(mark)
        return f"{mark} ({colour})" if colour else mark

    def describe(self, state: State) -> str:
        return self.world.format_board(state)

    def describe_states(self, states: Sequence[State]) -> list[str]:
        if isinstance(space := self.world.space, GraphSpace):
            return space.graph.format_boards(np.array(states, np.intp))
        if isinstance(space, TernarySpace):
            return space.format_boards(np.array(states, np.intp), self.world.mark)
        return super().describe_states(states)

    def describe_observation(self, state: State) -> str:
        """A board with no state numbers is too large to write out."""
        if not isinstance(state, Position):
            return self.describe(state)
        x_marks, o_marks = state if self.world.mark == "X" else state.swap_players()
        return f"{x_marks.bit_count()} X and {o_marks.bit_count()} O"

    def narrate(self, step: Step[State]) -> str:
        names, mark = self.world.actions, self.world.mark
        text = f"{mark} took {names[step.action]}"
        if step.event == self.world.no_reply:
            return text
        suffix = "" if step.probability in (None, 1) else f", {format_percent(step.probability)}"
        return f"{text}; {get_other_mark(mark)} replied {names[step.event]}{suffix}"

    def describe_ending(self, episode: Episode[State]) -> str:
        mark = self.world.mark
        if episode.ending == Ending.WIN:
            return f"{self.describe_mark(mark)} has {self._line_name}!"
        if episode.ending == Ending.LOSS:
            return f"{self.describe_mark(get_other_mark(mark))} has {self._line_name}."
        return "A draw: the board is full." if episode.ending else super().describe_ending(episode)

    def move_pointer(self, pointer: int | None, arrow: str, state: State) -> int:
        columns = self._board_rules.columns
        rows = self._board_rules.action_count // columns
        if pointer is None or not arrow:
            return rows // 2 * columns + columns // 2 if pointer is None else pointer
        down, right = HEADINGS[arrow]
        return (pointer // columns + down) % rows * columns + (pointer + right) % columns

    def list_title_settings(self) -> list[str]:
        settings = [f"as {self.describe_mark(self.world.mark)} against {self.opponent_name}"]
        return settings if self._board_rules == CLASSIC_RULES else [self._line_name, *settings]

    def get_tunable_parameters(self) -> dict[str, float]:
        names = ("rewards.win", "rewards.loss", "rewards.draw")
        return dict(zip(names, self.world.config.rewards[1:], strict=True))


def _build_label(overlay: Overlay, state: int, action: int) -> ActionLabel:
    text = overlay.format_action(state, action, 5)
    if overlay.q is None:
        return ActionLabel(text)
    value = float(overlay.q[state, action])
    return ActionLabel(text, int(overlay.compute_heat_colours(value)), value=value)
