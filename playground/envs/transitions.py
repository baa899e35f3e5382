"""A model in Gymnasium's terms, where every action has outcomes, even an illegal one."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.model import Ending, Model
from playground.mdp.sampling import compute_thresholds
from playground.mdp.world import World

type PEntry = tuple[float, int, float, bool]  # probability, next state, reward, terminated

MAX_EAGER_STATE_COUNT = 4096  # a larger `P` would take noticeably long to build in full


class TransitionTable(NamedTuple):
    """The outcomes of pair `state * action_count + action` are `first` to `last` inclusive."""

    first: Ints  # by pair
    last: Ints
    played: Ints  # the action itself, or the legal one that replaces it
    legal: Bools
    threshold: Floats  # by outcome
    probability: Floats
    next_state: Ints
    reward: Floats
    ending: Ints
    event: Ints
    reward_std: Floats  # empty if no reward is noisy

    @classmethod
    def from_model(cls, world: World[int], model: Model) -> TransitionTable:
        """An illegal action gets the world's forfeit, or the outcomes of the first legal action."""
        legal, offsets = model.legal, model.outcome_offsets
        played = np.where(legal, np.arange(model.action_count), legal.argmax(axis=1)[:, None])
        pairs = np.arange(model.state_count)[:, None] * model.action_count + played
        first, last = offsets[pairs], offsets[pairs + 1] - 1
        columns: list[np.ndarray] = [compute_thresholds(model.probability, offsets)]
        columns += [model.probability, model.next_state, model.reward]
        columns += [model.ending[model.next_state], model.event]
        reward_std = np.zeros(0) if model.reward_sd is None else model.reward_sd

        masked_states = np.flatnonzero(~legal.all(axis=1)).tolist()
        if forfeits := {s: forfeit for s in masked_states if (forfeit := world.get_forfeit(s))}:
            indices = np.full(model.state_count, -1)
            indices[list(forfeits)] = len(model.reward) + np.arange(len(forfeits))
            states, actions = forfeited = np.nonzero(~legal & (indices >= 0)[:, None])
            first[forfeited] = last[forfeited] = indices[states]
            played[forfeited] = actions
            rows = ((np.inf, 1.0, *forfeit[:4]) for forfeit in forfeits.values())
            columns = [
                np.append(column, np.array(added, column.dtype))
                for column, added in zip(columns, zip(*rows, strict=True), strict=True)
            ]
            reward_std = np.pad(reward_std, (0, len(forfeits) if len(reward_std) else 0))
        by_pair = [array.ravel().astype(np.int32) for array in (first, last, played)]
        return cls._make(map(np.ascontiguousarray, [*by_pair, legal.ravel(), *columns, reward_std]))


class LazyP(Mapping[int, dict[int, list[PEntry]]]):
    """Gymnasium's `P[state][action]`. A state's lists are built on first access."""

    def __init__(self, table: TransitionTable, action_count: int) -> None:
        self._table, self._actions = table, range(action_count)
        self._states = range(len(table.first) // action_count)
        self._cache: dict[object, dict[int, list[PEntry]]] = {}

    def __getitem__(self, state: object) -> dict[int, list[PEntry]]:
        if state not in self._cache:
            if not isinstance(state, int | np.integer) or int(state) not in self._states:
                raise KeyError(state)
            first_pair = int(state) * len(self._actions)
            self._cache[state] = {a: self._list_entries(first_pair + a) for a in self._actions}
        return self._cache[state]

    def __iter__(self) -> Iterator[int]:
        return iter(self._states)

    def __len__(self) -> int:
        return len(self._states)

    def __repr__(self) -> str:
        return repr(dict(self))

    def _list_entries(self, pair: int) -> list[PEntry]:
        table = self._table
        span = slice(table.first[pair], table.last[pair] + 1)
        columns = table.probability[span], table.next_state[span], table.reward[span]
        terminated = table.ending[span] != Ending.NONE
        return list(zip(*(column.tolist() for column in (*columns, terminated)), strict=True))


def build_p_table(world: World[int], model: Model) -> Mapping[int, dict[int, list[PEntry]]]:
    """Return a real dict, as Gymnasium does, unless the model is large."""
    table = LazyP(TransitionTable.from_model(world, model), model.action_count)
    return dict(table) if len(table) <= MAX_EAGER_STATE_COUNT else table
