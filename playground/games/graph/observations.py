"""A partially observable graph: states with one name in `observations` share an observation."""

import numpy as np

from playground.errors import LevelError
from playground.games.graph.rules import GraphKeys, GraphWorld, Name, normalize_name
from playground.games.keys import read_value
from playground.mdp.arrays import Ints
from playground.text import quote_value

KEY = "observations"


class ObservedGraphWorld(GraphWorld):
    """Observations are numbered in the order of their first states."""

    def __init__(self, keys: GraphKeys) -> None:
        super().__init__(keys)
        names = list(self.states)  # a state that is not listed is observed by its own name
        for state_name, value in keys.observations.items():
            name = normalize_name(read_value(Name, value, (KEY, state_name)))
            names[self.find_state(state_name, KEY)] = name
        self.observations = tuple(dict.fromkeys(names))
        index_by_name = {name: index for index, name in enumerate(self.observations)}
        self._indices = np.array([index_by_name[name] for name in names])
        self._check_shared_actions()
        active_indices = self._indices[self.model.active_mask]
        if len(np.unique(active_indices)) < len(active_indices):
            self.hidden_information = "which state it is in"

    @property
    def observation_indices(self) -> Ints:
        return self._indices

    @property
    def observation_count(self) -> int:
        return len(self.observations)

    def get_observation(self, state: int) -> int:
        return self._indices.item(state)

    def get_info(self, state: int) -> dict[str, object]:
        return {"name": self.observations[self._indices[state]]}

    def _check_shared_actions(self) -> None:
        """Otherwise the action mask would reveal the state, and no table row could serve both."""
        states, legal = np.flatnonzero(self.model.active_mask), self.model.legal
        _, firsts, groups = np.unique(self._indices[states], return_index=True, return_inverse=True)
        peers = states[firsts][groups]
        for index in np.flatnonzero((legal[states] != legal[peers]).any(axis=1))[:1]:
            first, second = (quote_value(self.states[s[index]]) for s in (peers, states))
            raise LevelError(
                f"the states {first} and {second} share an observation, but have different"
                " actions. Give them the same actions, or different observations.",
                (KEY,),
            )
