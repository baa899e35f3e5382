"""The opponent that minimises a policy's value, by backward induction from the last ply.

This is minimax with one player fixed: the agent's turns average over its probabilities, and the
opponent's turns take the minimum. The opponent knows those probabilities, but not the samples.
"""

from typing import NamedTuple

import numpy as np

from playground.games.tictactoe.enumeration import ILLEGAL
from playground.games.tictactoe.side import Side
from playground.games.tictactoe.states import NumberedSpace
from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.model import Ending
from playground.mdp.policy import build_uniform_probabilities, get_greedy_mask

_TIE_TOLERANCE = 1e-12  # relative to the largest reward


class PositionValues(NamedTuple):
    """The agent's expected return, and the expected plies to the end, by state of the mover."""

    returns: Floats
    lengths: Floats


class WorstCase:
    """`table` is the agent's pi[state, action] on `side`, which must have numbered states.

    With no table the agent maximises, which gives the highest worst-case value of any policy.
    """

    def __init__(self, side: Side, table: Floats | None, gamma: float) -> None:
        assert isinstance(side.space, NumberedSpace)
        self._side, self._space, self._gamma = side, side.space, gamma
        space, rewards = self._space, side.config.rewards
        self._tolerance = _TIE_TOLERANCE * max(map(abs, rewards))
        self._is_over = space.endings != Ending.NONE
        # Each state is valued twice, as the agent's turn and as the opponent's. In a terminal
        # state, a line belongs to the player whose turn it is not.
        self._agent_turns, self._opponent_turns = (
            PositionValues(
                np.where(space.won_mask, float(rewards[ending]), rewards[Ending.DRAW]),
                np.zeros(space.state_count),
            )
            for ending in (Ending.LOSS, Ending.WIN)
        )
        self._is_worst: Bools = np.ones(space.successors.shape, bool)  # [state, reply]
        for states in reversed(space.list_open_plies()):
            self._average_moves(states, table)
            self._minimise_replies(states, gamma)
        if side.config.opponent_opens:  # the opening precedes the first step, and its discount
            self._minimise_replies(np.array([side.root_state]), 1.0)

    @property
    def value(self) -> float:
        """The expected return from the side's start."""
        side = self._side
        if side.start_state is not None:
            return float(self._agent_turns.returns[side.start_state])
        turns = self._opponent_turns if side.config.opponent_opens else self._agent_turns
        return float(turns.returns[side.root_state])

    def build_opponent_table(self) -> Floats:
        """Return pi[state as the opponent sees it, reply]. Of equal replies, it ends soonest."""
        return build_uniform_probabilities(self._is_worst)

    def _average_moves(self, states: Ints, table: Floats | None) -> None:
        next_states, is_legal = self._list_next_states(states)
        if table is None:
            best_mask = get_greedy_mask(self._opponent_turns.returns[next_states], is_legal)
            weights = build_uniform_probabilities(best_mask)
        else:
            weights = table[states] * is_legal
        for agent_values, opponent_values in zip(
            self._agent_turns, self._opponent_turns, strict=True
        ):
            agent_values[states] = np.einsum("sa,sa->s", weights, opponent_values[next_states])
        self._agent_turns.lengths[states] += 1

    def _minimise_replies(self, states: Ints, gamma: float) -> None:
        next_states, is_legal = self._list_next_states(states)
        # A final reply's reward belongs to the same step as the agent's move.
        discounts = np.where(self._is_over[next_states], 1.0, gamma)
        returns = np.where(is_legal, discounts * self._agent_turns.returns[next_states], np.inf)
        min_returns = returns.min(axis=1)
        is_minimal = returns <= min_returns[:, None] + self._tolerance
        lengths = np.where(is_minimal, self._agent_turns.lengths[next_states], np.inf)
        min_lengths = lengths.min(axis=1)
        self._is_worst[states] = np.isclose(lengths, min_lengths[:, None])
        self._opponent_turns.returns[states] = min_returns
        self._opponent_turns.lengths[states] = min_lengths + 1

    def _list_next_states(self, states: Ints) -> tuple[Ints, Bools]:
        """Return, by [state, action], the next mover's state and whether the action is legal."""
        afterstates = self._space.successors[states]
        return self._space.swapped_states[afterstates], afterstates != ILLEGAL
