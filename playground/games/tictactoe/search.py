"""Monte Carlo tree search (MCTS), with the UCT rule and uniformly random rollouts.

`run_simulations` repeats the four steps: selection, expansion, simulation and backup. A return is
1 for a win, 0 for a draw and -1 for a loss.
"""

from math import log, sqrt
from typing import NamedTuple

from playground.games.tictactoe.playout import (
    ONGOING,
    PlayoutBoard,
    play_move,
    reset_board,
    sample_index,
)
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import jitable

ROOT = 0
EXPLORATION = 1.2  # c in UCT: mean + c * sqrt(ln N(parent) / N(child))


class Tree(NamedTuple):
    """Arrays by node. A node is a move, and the children of a node are adjacent."""

    move: Ints  # see `play_move`
    cell: Ints  # the cell that the move marks
    parent: Ints
    first_child: Ints
    child_count: Ints  # 0 in a leaf
    visit_count: Ints  # N
    mean_return: Floats  # for the player who made the move
    uncertainty: Floats  # 1 / sqrt(N), stored so that selection takes one root for each level
    node_count: Ints  # one element: the number of nodes in use


def run_simulations(tree: Tree, board: PlayoutBoard, simulation_count: int) -> None:
    for _ in range(simulation_count):
        reset_board(board)
        node, player, result = select_leaf(tree, board)
        if result == ONGOING and tree.visit_count[node] and expand_leaf(tree, board, node):
            node, player = tree.first_child[node], 1 - player
            result = play_move(board, tree.move[node], player)
        if result == ONGOING:
            result = simulate_rollout(board, player)
        back_up_return(tree, node, result)


@jitable
def select_leaf(tree: Tree, board: PlayoutBoard) -> tuple[int, int, int]:
    """Step 1. Descend by the UCT rule, playing each move on `board`.

    Return the leaf, the player who made its move, and the result of that move.
    """
    node, player, result = ROOT, 1, ONGOING
    while tree.child_count[node]:
        node, player = select_child(tree, node), 1 - player
        result = play_move(board, tree.move[node], player)
    return node, player, result


@jitable
def select_child(tree: Tree, node: int) -> int:
    """Return the first unvisited child, or else the one with the highest upper confidence bound."""
    first_child = tree.first_child[node]
    # A node's first visit is a rollout, and each of its next ones tries a new child.
    if tree.visit_count[node] <= tree.child_count[node]:
        return int(first_child + tree.visit_count[node] - 1)
    weight = EXPLORATION * sqrt(log(tree.visit_count[node]))
    best_child, best_bound = 0, -2.0
    for child in range(first_child, first_child + tree.child_count[node]):
        bound = tree.mean_return[child] + weight * tree.uncertainty[child]
        if bound > best_bound:
            best_child, best_bound = child, bound
    return best_child


@jitable
def expand_leaf(tree: Tree, board: PlayoutBoard, node: int) -> bool:
    """Step 2. Add a child for each legal move, in random order. Return False if `tree` is full."""
    first_child, move_count = tree.node_count[0], board.move_count[0]
    if first_child + move_count > len(tree.move):
        return False
    for move in range(move_count):  # the inside-out form of the Fisher-Yates shuffle
        child, swapped_child = first_child + move, first_child + sample_index(board, move + 1)
        tree.move[child], tree.cell[child] = tree.move[swapped_child], tree.cell[swapped_child]
        tree.move[swapped_child], tree.cell[swapped_child] = move, board.open_cells[move]
        tree.parent[child] = node
    tree.first_child[node], tree.child_count[node] = first_child, move_count
    tree.node_count[0] += move_count
    return True


@jitable
def simulate_rollout(board: PlayoutBoard, last_player: int) -> int:
    """Step 3. Play random moves to the end, and return the result for `last_player`."""
    player, result = last_player, ONGOING
    while result == ONGOING:
        player = 1 - player
        result = play_move(board, sample_index(board, board.move_count[0]), player)
    return result if player == last_player else -result


@jitable
def back_up_return(tree: Tree, node: int, result: int) -> None:
    """Step 4. Average `result` into each node up to the root. Its sign alternates by player."""
    while node != ROOT:
        tree.visit_count[node] += 1
        visit_count = tree.visit_count[node]
        tree.mean_return[node] += (result - tree.mean_return[node]) / visit_count
        tree.uncertainty[node] = 1 / sqrt(visit_count)
        node, result = tree.parent[node], -result
    tree.visit_count[ROOT] += 1
