"""One search from one position: it sets up the tree, runs the simulations and reads the result."""

from random import Random
from typing import NamedTuple

import numpy as np

from playground.games.tictactoe.playout import build_board
from playground.games.tictactoe.rules import Position, Rules
from playground.games.tictactoe.search import ROOT, Tree, run_simulations
from playground.mdp.jit import compile_loop, to_memoryviews

MAX_UNPRUNED_ACTION_COUNT = 30
MAX_NODE_COUNT = 2**23  # a full tree takes 300 MB, and then stops growing
# Python searches until a process has simulated this many cells, since Numba is slow to import.
_UNCOMPILED_CELL_BUDGET = 40_000
_CHUNK_SIZE = 5000  # simulations for each compiled call, which Ctrl+C cannot interrupt
_MIN_VARIATION_VISIT_COUNT = 5  # a move with fewer visits is no expectation
_simulated_cell_count = 0


class MoveEstimate(NamedTuple):
    visit_count: int
    value: float  # the mean return for the player to move: 1 a win, 0 a draw, -1 a loss


class SearchReport(NamedTuple):
    position: Position  # from the point of view of the player to move
    estimates: dict[int, MoveEstimate]  # by action; only those that were simulated
    principal_variation: list[int]  # the most visited action at each depth, the best move first
    simulation_count: int
    is_complete: bool

    @property
    def best_action(self) -> int:
        return self.principal_variation[0]


class Searcher:
    """The result depends only on the arguments, however the simulations are split into calls."""

    def __init__(self, rules: Rules, position: Position, simulation_count: int, seed: int) -> None:
        self.rules, self.position, self.remaining_count = rules, position, simulation_count
        rng = Random(f"{seed} {position.own_marks} {position.other_marks}")
        self._board = build_board(rules, position, rng.getrandbits(48))
        legal_actions = rules.list_legal_actions(position)
        actions = list_candidate_actions(rules, position)
        moves = sorted(map(legal_actions.index, actions), key=lambda _: rng.random())
        capacity = min(1 + (simulation_count + 1) * len(legal_actions), MAX_NODE_COUNT)
        integers, floats = np.zeros((6, capacity), np.int32), np.zeros((2, capacity))
        self._tree = tree = Tree._make([*integers, *floats, np.array([1 + len(moves)])])
        children = slice(1, 1 + len(moves))
        tree.move[children], tree.cell[children] = moves, self._board.open_cells[moves]
        tree.first_child[ROOT], tree.child_count[ROOT], tree.visit_count[ROOT] = 1, len(moves), 1

    def run_simulations(self, max_count: int | None = None) -> Searcher:
        """Run the remaining simulations, or `max_count` of them."""
        global _simulated_cell_count
        count = min(max_count or self.remaining_count, self.remaining_count)
        planned_cell_count = self.remaining_count * self.rules.cell_count
        if _simulated_cell_count + planned_cell_count > _UNCOMPILED_CELL_BUDGET:
            loop = compile_loop(run_simulations, _nrt=False, error_model="numpy")
            for done_count in range(0, count, _CHUNK_SIZE):
                loop(self._tree, self._board, min(_CHUNK_SIZE, count - done_count))
        else:
            run_simulations(to_memoryviews(self._tree), to_memoryviews(self._board), count)
        _simulated_cell_count += count * self.rules.cell_count
        self.remaining_count -= count
        return self

    def select_action(self) -> int:
        return self._get_action(self._find_best_child(ROOT))

    def build_report(self) -> SearchReport:
        tree, node, variation = self._tree, ROOT, list[int]()
        estimates = {
            self._get_action(child): MoveEstimate(visit_count, tree.mean_return.item(child))
            for child in self._list_children(ROOT)
            if (visit_count := tree.visit_count.item(child))
        }
        while tree.child_count[node]:
            node = self._find_best_child(node)
            if variation and tree.visit_count[node] < _MIN_VARIATION_VISIT_COUNT:
                break
            variation.append(self._get_action(node))
        simulation_count = tree.visit_count.item(ROOT) - 1
        is_complete = not self.remaining_count
        return SearchReport(self.position, estimates, variation, simulation_count, is_complete)

    def _find_best_child(self, node: int) -> int:
        """Return the most visited child. The mean return breaks ties."""
        visit_counts, mean_returns = self._tree.visit_count.data, self._tree.mean_return.data
        children = self._list_children(node)
        return max(children, key=lambda child: (visit_counts[child], mean_returns[child]))

    def _list_children(self, node: int) -> range:
        first_child = self._tree.first_child.item(node)
        return range(first_child, first_child + self._tree.child_count.item(node))

    def _get_action(self, node: int) -> int:
        return int(self._tree.cell.item(node)) % self.rules.action_count


def list_candidate_actions(rules: Rules, position: Position) -> list[int]:
    """Return the moves that the root considers. Deeper nodes consider every legal move.

    Too few simulations could miss a win in one or a loss in one, so these are settled first. Among
    very many moves random rollouts are mostly noise, so only those beside a mark are searched.
    """
    wins = rules.list_winning_actions(position)
    if forced_actions := wins or rules.list_winning_actions(position.swap_players()):
        return forced_actions
    actions = rules.list_legal_actions(position)
    if len(actions) <= MAX_UNPRUNED_ACTION_COUNT:
        return actions
    centre_cell = rules.rows // 2 * rules.columns + rules.columns // 2
    nearby_cells = rules.add_neighbours(position.occupied_cells or 1 << centre_cell)
    return [cell for cell in actions if nearby_cells >> cell & 1]
