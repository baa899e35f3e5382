"""The built-in players of a board: minimax with some random moves, and Monte Carlo tree search."""

import re
import time
from collections.abc import Sequence
from threading import Event, Thread

from playground import limits
from playground.errors import InputError
from playground.games.tictactoe.minimax import build_minimax_table
from playground.games.tictactoe.rules import Position
from playground.games.tictactoe.side import TOO_LARGE_REASON, Side, SideConfig
from playground.games.tictactoe.states import State
from playground.mdp.arrays import Floats
from playground.mdp.policy import Pending, Policy, build_one_hot
from playground.text import quote_value
lazy from playground.games.tictactoe.searcher import Searcher, SearchReport

DEFAULT_SIMULATION_COUNT = 1000
_SEARCH_NAME = re.compile(r"mcts(?::(?P<count>.*))?", re.IGNORECASE | re.DOTALL)
_REPORT_COUNT = 12  # how many times a background search publishes its progress, at least
_MAX_CELLS_PER_REPORT = 5_000_000  # simulations times cells: some tens of milliseconds
MINIMAX_REFUSAL = f"needs an exact model, but {TOO_LARGE_REASON}. Use mcts, or mcts:N"


class MinimaxPolicy(Policy[State]):
    """Plays perfectly, but with `random_probability` makes a uniformly random move."""

    def __init__(self, config: SideConfig, random_probability: float, name: str) -> None:
        self.config, self.random_probability, self.name = config, random_probability, name

    def get_probabilities(self, state: State) -> Sequence[float]:
        """A world calls this only where it has no model. A model is built from `build_table`."""
        assert isinstance(state, Position)
        if self.random_probability < 1:
            if self.config.is_simulated:
                raise Pending  # until the enumeration ends, and the exact level takes over
            raise self._build_refusal()
        action_mask = self.config.rules.get_action_mask(state)
        probability = 1 / sum(action_mask)
        return [probability * is_legal for is_legal in action_mask]

    def build_table(self) -> Floats | None:
        if space := self.config.build_numbered_space():
            return build_minimax_table(space, self.random_probability)
        if self.random_probability < 1 and not self.config.is_simulated:
            raise self._build_refusal()
        return None

    def _build_refusal(self) -> InputError:
        return InputError(f"The opponent {self.name} {MINIMAX_REFUSAL}.")


class TabulatedPolicy(Policy[State]):
    """A snapshot of another policy's probabilities, by [state, action]."""

    def __init__(self, table: Floats, name: str) -> None:
        self.table, self.name = table, name

    def get_probabilities(self, state: State) -> Sequence[float]:
        probabilities: list[float] = self.table[state].tolist()
        return probabilities

    def build_table(self) -> Floats:
        return self.table


class BackgroundSearch:
    """A search in a thread. Compiled code releases the GIL, so a screen stays responsive."""

    def __init__(self, searcher: Searcher, min_duration: float) -> None:
        """A search that would end before `min_duration` seconds is slowed, so it can be watched."""
        self.position = searcher.position
        self._report: SearchReport | None = None
        self._error: Exception | None = None
        self._is_cancelled = Event()
        Thread(target=self._run_search, args=(searcher, min_duration), daemon=True).start()

    def get_report(self) -> SearchReport | None:
        """Return the latest progress, or raise the error that stopped the thread."""
        if self._error is not None:
            raise self._error
        return self._report

    def cancel(self) -> None:
        self._is_cancelled.set()

    def _run_search(self, searcher: Searcher, min_duration: float) -> None:
        total_count, start_time = searcher.remaining_count, time.monotonic()
        max_count = _MAX_CELLS_PER_REPORT // searcher.rules.cell_count
        slice_count = min(total_count // _REPORT_COUNT + 1, max_count)
        try:
            while searcher.remaining_count and not self._is_cancelled.is_set():
                self._report = searcher.run_simulations(slice_count).build_report()
                due_time = start_time + min_duration * (1 - searcher.remaining_count / total_count)
                self._is_cancelled.wait(max(due_time - time.monotonic(), 0))
        except Exception as error:
            self._error = error


class SearchPolicy(Policy[State]):
    """Plays the most visited move. The episode's seed and the position determine the search."""

    def __init__(
        self, world: Side, simulation_count: int, name: str, is_background: bool = False
    ) -> None:
        """With `is_background`, `get_probabilities` raises `Pending` while a thread searches."""
        self.world, self.simulation_count, self.name = world, simulation_count, name
        self._seed = 0
        self.is_background = is_background
        self.min_duration = 0.0  # of a background search, in seconds
        self.background_search: BackgroundSearch | None = None

    def start_episode(self, seed: int) -> None:
        self._seed = seed
        self.cancel_search()

    def search_state(self, state: State) -> SearchReport:
        """Search `state` to the end, and return the visits, values and principal variation."""
        return self._create_searcher(state).run_simulations().build_report()

    def get_probabilities(self, state: State) -> Sequence[float]:
        if not self.is_background:
            action = self._create_searcher(state).run_simulations().select_action()
        elif (report := self.poll_search(state)) is not None and report.is_complete:
            action = report.best_action
        else:
            raise Pending
        return build_one_hot(action, len(self.world.actions))

    def poll_search(self, state: State) -> SearchReport | None:
        """Return the progress of the background search of `state`, starting it if necessary."""
        search = self.background_search
        if search is None or search.position != self._get_position(state):
            self.cancel_search()
            search = BackgroundSearch(self._create_searcher(state), self.min_duration)
            self.background_search = search
        return search.get_report()

    def cancel_search(self) -> None:
        if self.background_search is not None:
            self.background_search.cancel()
            self.background_search = None

    def _create_searcher(self, state: State) -> Searcher:
        position = self._get_position(state)
        return Searcher(self.world.rules, position, self.simulation_count, self._seed)

    def _get_position(self, state: State) -> Position:
        """A position is accepted even where states are numbers."""
        return state if isinstance(state, Position) else self.world.space.get_position(state)


def parse_search_name(name: str) -> int | None:
    """Return the simulations a move that `mcts` or `mcts:N` asks for, or None for another name."""
    if (match := _SEARCH_NAME.fullmatch(name.strip())) is None:
        return None
    if (text := match["count"]) is None:
        return DEFAULT_SIMULATION_COUNT
    if not (re.fullmatch(r"[0-9]{1,12}", text) and 1 <= int(text) <= limits.SIMULATIONS):
        raise InputError(
            f"{quote_value(name)} must be mcts:N, where N is the number of simulations a move, from"
            f" 1 to {limits.SIMULATIONS:,}."
        )
    return int(text)
