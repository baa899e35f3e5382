"""A finite Markov decision process (MDP), held in arrays, and its Bellman backup.

In state s, action a leads to state s' with reward r, with probability p(s', r | s, a). Each such
(s', r) is an outcome. Shapes are in terms of S states, A actions and N outcomes in all.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Bools, Floats, Ints, get_segment_indices, zero_rounding_error


class Ending(IntEnum):
    """The kind of a terminal state. NONE, the only false member, is a non-terminal state."""

    NONE = 0
    WIN = 1
    LOSS = 2
    DRAW = 3

    @property
    def result(self) -> str:
        """The result of a finished episode. With no ending, it was truncated."""
        return self.name.lower() if self else "timeout"


ENDINGS = tuple(Ending)


class Outcome[S](NamedTuple):
    """One possible result of an action. In a Model, S is int."""

    next_state: S
    reward: float
    ending: Ending = Ending.NONE
    event: int = 0  # a game-specific code, such as the direction of a slip
    probability: float | None = None  # None where it is unknown


@dataclass(frozen=True, eq=False)
class Model:
    """The dynamics p(s', r | s, a), as a list of outcomes for each pair (s, a).

    The lists are concatenated. The pair with index i = s * A + a has the outcomes
    `outcome_offsets[i] : outcome_offsets[i + 1]`. No list is empty and no probability is 0:
    terminal states, walls and illegal actions have one outcome, a self-loop with reward 0.
    Two outcomes of a pair may share a next state.
    """

    outcome_offsets: Ints  # [S * A + 1]
    probability: Floats  # [N]: p(s', r | s, a)
    next_state: Ints  # [N]: s'
    reward: Floats  # [N]: r
    event: Ints  # [N]: see Outcome
    legal: Bools  # [S, A]; in a state that is not active, every action is legal
    start: Floats  # [S]: the initial state distribution
    ending: Ints  # [S]: an Ending
    exists: Bools  # [S]: false for unused indices, such as those of walls
    reward_sd: Floats | None = None  # [N], if rewards are normally distributed with mean `reward`

    def compute_action_values(self, values: Floats, gamma: float) -> Floats:
        """The Bellman backup, from v [S] to q [S, A]. Illegal actions get -inf.

        q(s, a) = the sum over (s', r) of p(s', r | s, a) * (r + gamma * v(s')), with v = 0 in
        terminal states. Where the terms cancel to within their rounding error, q is exactly 0.
        """
        future = gamma * values[self.next_state]
        q = self.compute_expectation(self.reward + future)
        q = zero_rounding_error(q, self.compute_expectation(np.abs(self.reward) + np.abs(future)))
        q[~self.legal] = -np.inf
        return q

    def compute_expectation(self, by_outcome: Floats | Bools) -> Floats:
        """E[x | s, a], from x [N] to [S, A]."""
        sums = self.probability * by_outcome
        if not self.is_deterministic:
            sums = np.add.reduceat(sums, self.outcome_offsets[:-1])
        return sums.reshape(self.legal.shape)

    @property
    def state_count(self) -> int:
        return int(self.legal.shape[0])

    @property
    def action_count(self) -> int:
        return int(self.legal.shape[1])

    @property
    def is_deterministic(self) -> bool:
        return len(self.probability) == self.legal.size

    @cached_property
    def active_mask(self) -> Bools:
        """[S]: the states that exist and are not terminal."""
        return self.exists & (self.ending == Ending.NONE)

    @cached_property
    def win_mask(self) -> Bools:
        """[S]: the terminal states that are wins."""
        return self.ending == Ending.WIN

    @cached_property
    def active_action_mask(self) -> Bools:
        """[S, A]: the legal actions of the active states."""
        mask = self.legal.copy()
        mask[~self.active_mask] = False
        return mask

    @cached_property
    def expected_reward(self) -> Floats:
        """[S, A]: r(s, a)."""
        magnitude = self.compute_expectation(np.abs(self.reward))
        return zero_rounding_error(self.compute_expectation(self.reward), magnitude)

    @cached_property
    def max_abs_reward(self) -> float:
        """Rmax."""
        return float(max(self.reward.max(), -self.reward.min()))

    def with_start_state(self, state: int) -> Model:
        """Return the same dynamics, with every episode starting in `state`."""
        start = np.zeros(self.state_count)
        start[state] = 1
        return replace(self, start=start)

    def compute_source_states(self) -> Ints:
        """[N]: s, the state that each outcome leaves."""
        outcome_counts = np.diff(self.outcome_offsets[:: self.action_count])
        return np.repeat(np.arange(self.state_count, dtype=np.int32), outcome_counts)

    def expand_to_outcomes[T: np.generic](
        self, by_pair: np.typing.NDArray[T]
    ) -> np.typing.NDArray[T]:
        """[N]: for each outcome, the element of `by_pair` [S, A] for its state and action."""
        return np.repeat(by_pair.ravel(), np.diff(self.outcome_offsets))

    def get_policy_mask(self, policy: Ints) -> Bools:
        """[S, A]: the action that a deterministic `policy` [S] takes in each active state."""
        return self.active_action_mask & (policy[:, None] == np.arange(self.action_count))

    def list_outcomes(self, state: int, action: int) -> list[Outcome[int]]:
        return [self.get_outcome(index) for index in self.get_outcome_indices(state, action)]

    def get_outcome_indices(self, state: int, action: int) -> range:
        pair = state * self.action_count + action
        return range(self.outcome_offsets.item(pair), self.outcome_offsets.item(pair + 1))

    def get_outcome(self, outcome_index: int) -> Outcome[int]:
        next_state, reward = self.next_state.item(outcome_index), self.reward.item(outcome_index)
        ending, event = ENDINGS[self.ending.item(next_state)], self.event.item(outcome_index)
        return Outcome(next_state, reward, ending, event, self.probability.item(outcome_index))

    def get_reward_std(self, outcome_index: int) -> float:
        return 0.0 if self.reward_sd is None else self.reward_sd.item(outcome_index)

    def gather_outcome_indices(self, pairs: Ints) -> tuple[Ints, Ints]:
        """Return the outcome indices of `pairs`, and each outcome's index into `pairs`."""
        return get_segment_indices(self.outcome_offsets, pairs)

    @classmethod
    def from_padded(
        cls,
        probability: Floats,
        next_state: Ints,
        reward: Floats,
        *,
        event: Ints | None = None,
        legal: Bools | None = None,
        start: Floats,
        ending: Ints,
        exists: Bools | None = None,
    ) -> Model:
        """Build a model from [state, action, outcome] arrays that are padded with probability 0.

        The first four broadcast against `next_state`. Their entries for terminal states, walls
        and illegal actions are ignored.
        """
        shape = state_count, action_count, _ = next_state.shape
        exists = np.ones(state_count, bool) if exists is None else exists
        active = (exists & (ending == Ending.NONE))[:, None]
        legal = np.ones(shape[:2], bool) if legal is None else legal | ~active
        inactive = ~(legal & active)

        outcome_mask = np.broadcast_to(probability, shape) > 0
        outcome_mask[inactive] = np.arange(shape[2]) == 0
        offsets = np.zeros(state_count * action_count + 1, np.int64)
        np.cumsum(np.einsum("sak->sa", outcome_mask, dtype=np.int32), out=offsets[1:])
        inactive_pairs = np.flatnonzero(inactive)

        def remove_padding[T: np.generic](
            padded: Floats | Ints | int, dtype: type[T], inactive_value: Ints | int
        ) -> np.typing.NDArray[T]:
            outcomes = np.broadcast_to(padded, shape)[outcome_mask].astype(dtype, copy=False)
            outcomes[offsets[inactive_pairs]] = inactive_value
            return outcomes

        return cls(
            offsets,
            remove_padding(probability, np.float64, 1),
            remove_padding(next_state, np.int32, inactive_pairs // action_count),
            remove_padding(reward, np.float64, 0),
            remove_padding(0 if event is None else event, np.uint8, 0),
            legal,
            start,
            ending.astype(np.int8),
            exists,
        )
