"""The states of one side: positions, or their numbers wherever all of them fit the limits."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from threading import Lock

import numpy as np

from playground import limits
from playground.games.tictactoe import enumeration
from playground.games.tictactoe.enumeration import ILLEGAL, PositionGraph, TooManyPositionsError
from playground.games.tictactoe.rules import CLASSIC_RULES, Position, Rules, get_other_mark
from playground.mdp.arrays import Bools, Ints
from playground.mdp.model import ENDINGS, Ending
from playground.mdp.solution import ProgressCallback
lazy from playground.games.tictactoe import ternary

_QUICK_PAIR_COUNT = 40_000  # of a position and an action; so many take about one frame
_CACHED_GRAPH_COUNT = 2

type State = int | Position


class StateSpace[S: State](ABC):
    """The rules, over the states of one player. Each method takes that player's point of view."""

    @property
    def mirror(self) -> StateSpace[S]:
        """The other player's space."""
        return self

    @abstractmethod
    def get_start_state(self, start: Position) -> S: ...

    @abstractmethod
    def get_position(self, state: S) -> Position: ...

    @abstractmethod
    def get_ending(self, state: S) -> Ending: ...

    @abstractmethod
    def get_action_mask(self, state: S) -> Sequence[bool]:
        """Return the legal actions of a state that is not terminal."""

    @abstractmethod
    def apply_action(self, state: S, action: int) -> S: ...

    @abstractmethod
    def swap_players(self, state: S) -> S:
        """Return the state of the same position in `mirror`."""


class PositionSpace(StateSpace[Position]):
    """A state is its position. This needs no enumeration, and allows no table."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    def get_start_state(self, start: Position) -> Position:
        return start

    def get_position(self, state: Position) -> Position:
        return state

    def get_ending(self, state: Position) -> Ending:
        return self.rules.get_ending(state)

    def get_action_mask(self, state: Position) -> Sequence[bool]:
        return self.rules.get_action_mask(state)

    def apply_action(self, state: Position, action: int) -> Position:
        return self.rules.apply_action(state, action)

    def swap_players(self, state: Position) -> Position:
        return state.swap_players()


class NumberedSpace(StateSpace[int]):
    """The rules as arrays by state number. One numbering serves both players."""

    successors: Ints  # [state, action]: the afterstate of the player to move, or ILLEGAL
    swapped_states: Ints  # [state]: see `swap_players`
    endings: Ints  # [state]: an Ending
    turn_mask: Bools  # [state]: the non-terminal states in which this player moves
    won_mask: Bools  # [state]: from the side whose turn it would be, the other player has a line

    @property
    def mirror(self) -> NumberedSpace:
        return self

    @property
    def state_count(self) -> int:
        return len(self.endings)

    @abstractmethod
    def list_plies(self) -> Sequence[Ints | slice]:
        """Return the states of either player to move, grouped by ply, the earliest first."""

    def list_open_plies(self) -> list[Ints]:
        """Return `list_plies` without the terminal states."""
        states = np.arange(self.state_count)
        return [states[ply][self.endings[ply] == Ending.NONE] for ply in self.list_plies()]

    def list_reachable_plies(self, state: int) -> list[Ints]:
        """Return, by ply, the non-terminal states that follow `state`, as their mover sees them."""
        plies = [np.array([state])]
        while len(plies[-1]):
            afterstates = self.successors[plies[-1]]
            is_reached = np.zeros(self.state_count, bool)
            is_reached[self.swapped_states[afterstates[afterstates != ILLEGAL]]] = True
            plies.append(np.flatnonzero(is_reached & (self.endings == Ending.NONE)))
        return plies[:-1]

    def get_ending(self, state: int) -> Ending:
        return ENDINGS[self.endings.item(state)]

    def get_action_mask(self, state: int) -> Sequence[bool]:
        return [successor != ILLEGAL for successor in self.successors[state].tolist()]

    def apply_action(self, state: int, action: int) -> int:
        return self.successors.item(state, action)

    def swap_players(self, state: int) -> int:
        return self.swapped_states.item(state)


class TernarySpace(NumberedSpace):
    """Tic-Tac-Toe's numbering: the board in base 3."""

    def __init__(self) -> None:
        afterstates = ternary.compute_afterstates(np.arange(ternary.STATE_COUNT, dtype=np.int32))
        self.successors = np.where(ternary.FREE_CELL_MASK, afterstates, ILLEGAL)
        self.swapped_states, self.turn_mask = ternary.SWAPPED_STATES, ternary.AGENT_TURN_MASK
        self.endings = np.where(ternary.TERMINAL_MASK, ternary.STATE_ENDINGS, Ending.NONE)
        self.won_mask = self.endings == Ending.LOSS
        marks = ternary.AGENT_MARK, ternary.OPPONENT_MARK
        self._bitboards = np.stack([(m == ternary.MARKS) @ 2 ** np.arange(9) for m in marks], 1)

    def format_boards(self, states: Ints, own_mark: str) -> list[str]:
        """Return `Rules.format_board` of many states."""
        letters = np.full(3, ".")
        letters[ternary.AGENT_MARK] = own_mark
        letters[ternary.OPPONENT_MARK] = get_other_mark(own_mark)
        characters = np.insert(letters[ternary.MARKS[states]], [3, 6], "/", axis=1)
        return list(map(str, np.ascontiguousarray(characters).view("U11").flat))

    def get_start_state(self, start: Position) -> int:
        own_digits, other_digits = (int(f"{marks:b}", 3) for marks in start)
        return ternary.AGENT_MARK * own_digits + ternary.OPPONENT_MARK * other_digits

    def get_position(self, state: int) -> Position:
        return Position(*self._bitboards[state].tolist())

    def list_plies(self) -> list[Ints]:
        mark_counts = 9 - ternary.FREE_CELL_COUNTS
        return [np.flatnonzero(self.turn_mask & (mark_counts == ply)) for ply in range(9)]


class GraphSpace(NumberedSpace):
    """Any other numbering: a state is the index of its position in a `PositionGraph`."""

    def __init__(self, graph: PositionGraph, player: int) -> None:
        """`player` is 0 for the player who moves first from the root, and 1 for the other."""
        self.graph, self.player = graph, player
        self.successors, self.won_mask = graph.successors, graph.is_won
        self.swapped_states = np.arange(len(graph.keys), dtype=np.int32)
        ply_sizes = np.diff(graph.ply_offsets)
        is_own_turn = np.repeat(np.arange(len(ply_sizes)) % 2 == player, ply_sizes)
        self.endings = np.zeros(len(graph.keys), np.int8)
        self.endings[graph.list_plies()[-1]] = Ending.DRAW  # the last ply has only terminal states
        self.endings[graph.is_won & is_own_turn] = Ending.LOSS
        self.endings[graph.is_won & ~is_own_turn] = Ending.WIN
        self.turn_mask = is_own_turn & (self.endings == Ending.NONE)

    @cached_property
    def mirror(self) -> GraphSpace:
        return GraphSpace(self.graph, 1 - self.player)

    def get_start_state(self, start: Position) -> int:
        return 0

    def get_position(self, state: int) -> Position:
        position = self.graph.get_position(state)
        return position.swap_players() if self.player else position

    def list_plies(self) -> list[slice]:
        return self.graph.list_plies()


# Both sides, every opponent and every change of rewards share one enumeration.
_graphs: dict[tuple[Rules, Position], PositionGraph | None] = {}
_graphs_lock = Lock()


@lru_cache(256)
def is_space_ready(rules: Rules, root: Position) -> bool:
    """Return whether `build_numbered_space` would return at once."""
    if rules == CLASSIC_RULES or enumeration.is_far_past_limit(rules, root):
        return True
    max_position_count = _QUICK_PAIR_COUNT // rules.action_count
    # The estimate can be far too low, so a bounded enumeration verifies it.
    with suppress(TooManyPositionsError):
        if enumeration.estimate_position_count(rules, root) < max_position_count:
            PositionGraph(rules, root, max_position_count)
            return True
    return False


def build_numbered_space(
    rules: Rules, root: Position, player: int, progress: ProgressCallback | None = None
) -> NumberedSpace | None:
    """Return None if the positions that follow `root`, or their outcomes, pass the limits."""
    if rules == CLASSIC_RULES:
        return _get_ternary_space()
    if enumeration.is_far_past_limit(rules, root):
        return None
    with _graphs_lock:
        is_cached, graph = (rules, root) in _graphs, _graphs.pop((rules, root), None)
    if not is_cached:
        with suppress(TooManyPositionsError):
            graph = PositionGraph(rules, root, enumeration.get_max_position_count(rules), progress)
            graph = graph if graph.count_outcomes() <= limits.OUTCOMES else None
    with _graphs_lock:
        _graphs[rules, root] = graph
        if len(_graphs) > _CACHED_GRAPH_COUNT:
            del _graphs[next(iter(_graphs))]
    return None if graph is None else GraphSpace(graph, player)


@cache
def _get_ternary_space() -> TernarySpace:
    return TernarySpace()
