"""Browsing a level's model: the selected tab, state and action."""

from enum import StrEnum

import numpy as np

from playground.controllers.protocol import ControllerHost
from playground.games.analysis.level_analysis import LevelAnalysis
from playground.mdp import inspection
from playground.mdp.arrays import Floats, Ints
from playground.mdp.episode import Episode
from playground.mdp.policy import build_one_hot
from playground.sequences import clamp_index


class ModelTab(StrEnum):
    BELLMAN = "Bellman"
    MATRIX = "Matrix"
    CHAIN = "Chain"
    SIZES = "Sizes"


class ModelController:
    def __init__(
        self,
        host: ControllerHost,
        analysis: LevelAnalysis,
        episode: Episode,
        policy_table: Floats | None,
    ) -> None:
        """A `policy_table` of None selects the optimal policy."""
        self._host, self.analysis, self.policy_table = host, analysis, policy_table
        self.level, self.model, self.solution = analysis.level, analysis.model, analysis.solution
        self.states = np.flatnonzero(self.model.exists)  # the rows and columns of a matrix
        self.tab = ModelTab.BELLMAN
        self.state: int = episode.history[-1].state if episode.terminated else episode.state
        self.action = int(self.solution.policy[self.state])
        self.column_offset = 0  # of a matrix's visible columns, from those around `state`
        self.sizes = inspection.sizes(self.model, self.level.gamma)
        self.step_count = len(episode.history)
        self.log10_probability = inspection.compute_log10_history_probability(self.model, episode)

    @property
    def shows_matrix(self) -> bool:
        return self.tab in (ModelTab.MATRIX, ModelTab.CHAIN)

    @property
    def state_index(self) -> int:
        return int(np.searchsorted(self.states, self.state))

    def compute_matrix_row(self, state: int) -> dict[int, float]:
        """Return P(next state | `state`), for the selected action or, in CHAIN, for the policy."""
        action = self.action if self.tab is ModelTab.MATRIX else int(self.solution.policy[state])
        probabilities = build_one_hot(action, self.model.action_count)
        if self.tab is not ModelTab.MATRIX and self.policy_table is not None:
            probabilities = self.policy_table[state].tolist()
        return inspection.compute_transition_row(self.model, state, probabilities)

    def select_tab(self, index: int) -> None:
        """Only a matrix can show an action that is illegal in the selected state."""
        self.tab = list(ModelTab)[index % len(ModelTab)]
        if not (self.shows_matrix or self.model.legal[self.state, self.action]):
            self.action = int(self.solution.policy[self.state])
        self._host.redraw_all()

    def move_state(self, offset: int) -> None:
        states = self.states if self.shows_matrix else np.flatnonzero(self.analysis.decision_mask)
        if len(states):
            self._select_state(_cycle_through(states, self.state, offset))

    def move_action(self, offset: int) -> None:
        actions = np.flatnonzero(self.model.legal[self.state] | self.shows_matrix)
        self.action = _cycle_through(actions, self.action, offset)
        self._host.redraw_all()

    def scroll_columns(self, offset: int) -> None:
        column = clamp_index(self.state_index + self.column_offset + offset, len(self.states))
        self.column_offset = column - self.state_index
        self._host.redraw_all()

    def follow_outcome(self) -> None:
        """Select the most probable next state."""
        terms = inspection.bellman_terms(self.model, self.solution, self.state, self.action)
        self._select_state(terms[0].next_state)

    def _select_state(self, state: int) -> None:
        self.state, self.column_offset = state, 0
        if not self.shows_matrix:
            self.action = int(self.solution.policy[state])
        self._host.redraw_all()


def _cycle_through(sorted_values: Ints, current: int, offset: int) -> int:
    index = np.searchsorted(sorted_values, current) + offset
    return int(sorted_values[index % len(sorted_values)])
