"""Lists every position that can follow a start position, one ply (one player's move) at a time.

Positions are numbered by ply, and within a ply by key. A key has two bits for each cell that is
empty at the start: the low half holds the new marks of the player who moves first, and the high
half those of the other player. Saved agents depend on this order.
"""

from functools import lru_cache
from itertools import pairwise
from random import Random

import numpy as np

from playground import limits
from playground.games.tictactoe.rules import (
    Position,
    Rules,
    get_mark_to_move,
    get_other_mark,
    iterate_cells,
)
from playground.mdp.arrays import Bools, Ints
from playground.mdp.solution import ProgressCallback

ILLEGAL = -1  # in place of a successor
_PLAYOUT_COUNT = 48
# An estimate this many times the limit is trusted. Below that, the enumeration decides.
_ESTIMATE_MARGIN = 2


class TooManyPositionsError(Exception):
    """The positions, or the outcomes of a model over them, pass a limit."""


class PositionGraph:
    """`root` is from the point of view of the player to move, who is called the first player."""

    def __init__(
        self,
        rules: Rules,
        root: Position,
        max_position_count: int,
        progress: ProgressCallback | None = None,
    ) -> None:
        self.rules, self.root = rules, root
        # By bit of a half key: its cell. An action's cells are adjacent, the lowest on the board
        # first, so adding the action's lowest bit to the occupied bits carries into its target.
        cells_by_action = [
            list(iterate_cells(cells & ~root.occupied_cells))[::-1] for cells in rules.action_cells
        ]
        self._cells = [cell for cells in cells_by_action for cell in cells]
        self._half_width = len(self._cells)
        self._key_type = np.dtype(np.uint64 if self._half_width <= 32 else object)
        action_bits = [self._pack_cells(cells) for cells in rules.action_cells]
        self._action_bits = np.array(action_bits, self._key_type)
        self._lowest_bits = np.array([bits & -bits for bits in action_bits], self._key_type)

        keys, is_won = [np.zeros(1, self._key_type)], [np.zeros(1, bool)]
        successors: list[Ints] = []
        self.ply_offsets = [0, 1]  # ply p has the positions from index p up to index p + 1
        while len(keys[-1]):
            if progress:
                progress(min(self.ply_offsets[-1] / estimate_position_count(rules, root), 1))
            player = len(successors) % 2
            next_keys, ply_successors = self._expand_ply(keys[-1], is_won[-1], player)
            self.ply_offsets.append(self.ply_offsets[-1] + len(next_keys))
            if self.ply_offsets[-1] > max_position_count:
                raise TooManyPositionsError
            keys.append(next_keys)
            is_won.append(self._find_lines(next_keys, player))
            successors.append(ply_successors)
        self.ply_offsets.pop()
        self.keys = np.concatenate(keys)
        self.is_won: Bools = np.concatenate(is_won)  # by the player who moved last
        self.successors: Ints = np.concatenate(successors)  # [position, action]

    def get_position(self, index: int) -> Position:
        """Return the position from the first player's point of view."""
        second_bits, first_bits = divmod(int(self.keys[index]), 1 << self._half_width)
        first_marks, second_marks = self.root
        for bit in iterate_cells(first_bits):
            first_marks |= 1 << self._cells[bit]
        for bit in iterate_cells(second_bits):
            second_marks |= 1 << self._cells[bit]
        return Position(first_marks, second_marks)

    def find_index(self, position: Position) -> int | None:
        """Invert `get_position`. Return None if `position` cannot follow the root."""
        first_bits, second_bits = map(self._pack_cells, position)
        if (ply := (first_bits | second_bits).bit_count()) >= len(self.ply_offsets) - 1:
            return None
        begin, end = self.ply_offsets[ply : ply + 2]
        key = self._key_type.type(first_bits | second_bits << self._half_width)
        index = begin + int(self.keys[begin:end].searchsorted(key))
        return index if index < end and self.get_position(index) == position else None

    def format_boards(self, indices: Ints) -> list[str]:
        """Return `Rules.format_board` of many positions."""
        first_mark = get_mark_to_move(self.root)
        root_text = self.rules.format_board(self.root, first_mark).encode()
        characters = np.frombuffer(root_text, np.uint8)[:, None].repeat(len(indices), axis=1)
        keys = self.keys[indices]
        for player, mark in enumerate((first_mark, get_other_mark(first_mark))):
            for bit, cell in enumerate(self._cells, player * self._half_width):
                characters[cell + cell // self.rules.columns, keys & 1 << bit != 0] = ord(mark)
        return [board.decode() for board in characters.T.copy().view(f"S{len(root_text)}").flat]

    def list_plies(self) -> list[slice]:
        return [slice(*bounds) for bounds in pairwise(self.ply_offsets)]

    def count_outcomes(self) -> int:
        """Return the size of the larger of the two sides' models, against a random opponent."""
        extra_replies = np.maximum((self.successors != ILLEGAL).sum(axis=1, dtype=np.int16) - 1, 0)
        extra_replies = np.append(extra_replies, 0)  # the entry of ILLEGAL
        counts = [int(extra_replies[self.successors[ply]].sum()) for ply in self.list_plies()]
        return self.successors.size + max(sum(counts[0::2]), sum(counts[1::2]))

    def _expand_ply(self, keys: Ints, is_won: Bools, player: int) -> tuple[Ints, Ints]:
        """Return the keys of the next ply, and the successors of `keys`."""
        occupied_bits = (keys | keys >> self._half_width)[:, None] & self._action_bits
        target_bits = (occupied_bits + self._lowest_bits) & self._action_bits
        is_legal = (target_bits != 0) & ~is_won[:, None]
        # Reading by action gives long sorted runs, which sort faster.
        moved_keys = (keys[:, None] | target_bits << player * self._half_width).T[is_legal.T]
        order = np.argsort(moved_keys, kind="stable")
        sorted_keys = moved_keys[order]
        is_new = np.ones(len(order), bool)
        is_new[1:] = sorted_keys[1:] != sorted_keys[:-1]
        indices = np.empty(len(order), np.int32)
        indices[order] = self.ply_offsets[-1] - 1 + np.cumsum(is_new, dtype=np.int32)
        successors = np.full(is_legal.shape, ILLEGAL, np.int32)
        successors.T[is_legal.T] = indices
        return sorted_keys[is_new], successors

    def _find_lines(self, keys: Ints, player: int) -> Bools:
        open_lines = (line for line in self.rules.lines if not line & self.root[1 - player])
        has_line = np.zeros(len(keys), bool)
        for bits in {self._pack_cells(line) << player * self._half_width for line in open_lines}:
            has_line |= keys & bits == bits
        return has_line

    def _pack_cells(self, bitboard: int) -> int:
        return sum(1 << bit for bit, cell in enumerate(self._cells) if bitboard >> cell & 1)


def get_max_position_count(rules: Rules) -> int:
    """A model has at least one outcome for each state and action."""
    return min(limits.STATES, limits.OUTCOMES // rules.action_count)


def is_far_past_limit(rules: Rules, root: Position) -> bool:
    """Return, within milliseconds, whether there is no need to try an enumeration."""
    return estimate_position_count(rules, root) > _ESTIMATE_MARGIN * get_max_position_count(rules)


@lru_cache(256)
def estimate_position_count(rules: Rules, root: Position) -> float:
    """Knuth's estimate from random playouts. It stops early once it is far past the limit.

    A position on a playout stands for `weight` positions of its ply: each move multiplies that by
    the number of legal moves, and divides it by the number of ways into the new position. Those
    ways may include unreachable ones, so the expected estimate is at most the true count.
    """
    rng, estimate = Random(0), 1.0
    for _ in range(_PLAYOUT_COUNT):
        position, weight = root, 1 / _PLAYOUT_COUNT
        while not rules.get_ending(position):
            actions = rules.list_legal_actions(position)
            position = rules.apply_action(position, actions[int(rng.random() * len(actions))])
            previous_positions = rules.list_previous_positions(position)
            weight *= len(actions) / sum(
                previous.occupied_cells & root.occupied_cells == root.occupied_cells
                for previous in previous_positions
            )
            estimate += weight
            if estimate > _ESTIMATE_MARGIN * get_max_position_count(rules):
                return estimate
            position = position.swap_players()
    return estimate
