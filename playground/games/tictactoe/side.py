"""One player's side of a board: everything in its world that does not depend on the opponent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from playground import limits
from playground.errors import InputError
from playground.games.tictactoe import states
from playground.games.tictactoe.rules import (
    CLASSIC_RULES,
    Position,
    Rules,
    get_mark_to_move,
    get_other_mark,
)
from playground.games.tictactoe.states import NumberedSpace, PositionSpace, State, StateSpace
from playground.mdp.model import Ending, Model, Outcome
from playground.mdp.solution import ProgressCallback
from playground.mdp.world import World

TOO_LARGE_REASON: str = (
    f"the board's positions pass the limit of {limits.STATES:,} states or"
    f" {limits.OUTCOMES:,} outcomes"
)
_MAX_CACHED_STATE_COUNT = 2**14


@dataclass(frozen=True)
class SideConfig:
    rules: Rules
    mark: str  # "X" or "O"
    start: Position  # from this side's point of view
    rewards: tuple[float, ...]  # by Ending
    observation: Literal["index", "planes"] | None = None
    is_simulated: bool = False  # do not number the positions, even if they fit the limits

    @property
    def opponent_opens(self) -> bool:
        return get_mark_to_move(self.start) != self.mark

    @property
    def root(self) -> Position:
        """`start`, from the point of view of the player to move."""
        return self.start.swap_players() if self.opponent_opens else self.start

    def build_numbered_space(
        self, progress: ProgressCallback | None = None
    ) -> NumberedSpace | None:
        if self.is_simulated:
            return None
        return states.build_numbered_space(
            self.rules, self.root, int(self.opponent_opens), progress
        )

    def swap_players(self) -> SideConfig:
        # Tic-Tac-Toe's numbering has every position, so an opponent there is fit for any start.
        start = Position() if self.rules == CLASSIC_RULES else self.start.swap_players()
        return replace(self, mark=get_other_mark(self.mark), start=start)

    def swap_sides(self) -> SideConfig:
        """Unlike `swap_players`, this keeps the start on every board."""
        return replace(self.swap_players(), start=self.start.swap_players())


class Side(World[State]):
    """A state is a number if the positions fit the limits, and otherwise a `Position`."""

    event_name = "reply"

    def __init__(self, config: SideConfig) -> None:
        self.config, self.rules, self.mark = config, config.rules, config.mark
        self.actions = self.rules.action_names
        self.no_reply = len(self.actions)  # an outcome's event is the reply, or this
        self._boards: dict[State, str] = {}

    @cached_property
    def space(self) -> StateSpace[Any]:
        return self.config.build_numbered_space() or PositionSpace(self.rules)

    @property
    def is_model_ready(self) -> bool:
        return "space" in vars(self) or self._is_quick_to_enumerate

    @property
    def _is_quick_to_enumerate(self) -> bool:
        return self.config.is_simulated or states.is_space_ready(self.rules, self.config.root)

    def prepare_model(self, progress: ProgressCallback | None = None) -> Model | None:
        if "space" not in vars(self):
            self.space = self.config.build_numbered_space(progress) or PositionSpace(self.rules)
        return self.model

    @cached_property
    def root_state(self) -> State:
        """The start, before any opening of the opponent's, as the player to move sees it."""
        state: State = self.space.get_start_state(self.config.start)
        return self.space.swap_players(state) if self.config.opponent_opens else state

    def list_states_against_any_opponent(self) -> list[int]:
        assert isinstance(self.space, NumberedSpace) and isinstance(self.root_state, int)
        if self.start_state is None:
            plies = self.space.list_reachable_plies(self.root_state)[self.config.opponent_opens :]
        else:
            plies = self.space.list_reachable_plies(self.start_state)
        return [state for ply in plies[::2] for state in ply.tolist()]

    def get_action_mask(self, state: State) -> Sequence[bool]:
        if self.space.get_ending(state):
            return [True] * len(self.actions)
        return self.space.get_action_mask(state)

    def get_forfeit(self, state: State) -> Outcome[State]:
        """An illegal move loses, with the lowest of the three rewards."""
        return Outcome(state, min(self.config.rewards[1:]), Ending.LOSS, self.no_reply, 1.0)

    @property
    def has_win_ending(self) -> bool:
        return self.model is None or super().has_win_ending

    # Observations

    @property
    def is_tabular(self) -> bool:
        return isinstance(self.space, NumberedSpace)

    @cached_property
    def observation_count(self) -> int:
        if not isinstance(self.space, NumberedSpace):
            raise _build_table_error()
        return self.space.state_count

    @cached_property
    def observation_bounds(self) -> tuple[NDArray[np.float32], NDArray[np.float32]] | None:  # type: ignore[override]
        if self.config.observation != "planes" and self.is_tabular:
            return None
        low = np.zeros((2, self.rules.rows, self.rules.columns), np.float32)
        return low, low + 1

    def get_observation(self, state: State) -> int | NDArray[np.float32]:
        """The planes hold the agent's marks and the opponent's."""
        if self.observation_bounds is None:
            return self.get_observation_index(state)
        own_marks, other_marks = self.space.get_position(state)
        cell_count, shape = self.rules.cell_count, self.observation_bounds[0].shape
        data = (own_marks | other_marks << cell_count).to_bytes(cell_count // 4 + 1, "little")
        bits = np.unpackbits(np.frombuffer(data, np.uint8), None, 2 * cell_count, "little")
        return bits.astype(np.float32).reshape(shape)

    def get_observation_index(self, state: State) -> int:
        if isinstance(state, Position):
            raise _build_table_error()
        return int(state)

    def get_info(self, state: State) -> dict[str, object]:
        return {"board": self.format_board(state), "side": self.mark}

    def format_board(self, state: State) -> str:
        if (board := self._boards.get(state)) is None:
            board = self.rules.format_board(self.space.get_position(state), self.mark)
            if len(self._boards) < _MAX_CACHED_STATE_COUNT:
                self._boards[state] = board
        return board


def _build_table_error() -> InputError:
    return InputError(
        f"This level cannot have a table, because {TOO_LARGE_REASON}. Use mcts, a function or a"
        " neural learner."
    )
