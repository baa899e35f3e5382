"""Queries on a level's optimal policy, in terms of its map."""

from functools import cached_property

import numpy as np

from playground.formats.level_loader import load
from playground.games.grid.state import GridState
from playground.mdp.evaluation.exact import compute_policy_values, evaluate_within_limit
from playground.mdp.solver.optimal import solve_model


class SolvedLevel:
    def __init__(self, level, **changes):
        self.level = load(level, **changes)
        self.model = self.level.model
        self.solution = solve_model(self.model, self.level.gamma)
        self.value = self.solution.start_value
        self.start_state = int(self.model.start.argmax())

    @cached_property
    def evaluation(self):
        table = np.eye(self.model.action_count)[self.solution.policy]
        return evaluate_within_limit(self.model, table, self.level.max_steps)

    @property
    def win_probability(self):
        return self.evaluation.outcomes["win"]

    @property
    def optimal_openings(self):
        return set(np.flatnonzero(self.solution.best[self.start_state]).tolist())

    def get_state(self, row, column, eaten_mask=0):
        layout = self.level.layout
        return layout.codec.encode_state(GridState(row * layout.width + column, eaten_mask))

    def get_optimal_actions(self, row, column, eaten_mask=0):
        is_optimal = self.solution.best[self.get_state(row, column, eaten_mask)]
        return {self.level.actions[action] for action in np.flatnonzero(is_optimal)}

    def count_visits(self, row, column):
        """Return the expected number of steps that an episode takes from a cell."""
        layout = self.level.layout
        visits = layout.codec.split_layers(self.evaluation.visits)
        return visits[:, row * layout.width + column].sum()

    def trace_tiles(self, start=None):
        """Return the tiles other than floor on the path of the most probable outcomes."""
        model, layout, characters = self.model, self.level.layout, ""
        state = self.start_state if start is None else start
        for _ in range(self.level.max_steps):
            if not model.active_mask[state]:
                break
            outcomes = model.list_outcomes(state, int(self.solution.policy[state]))
            outcome = max(outcomes, key=lambda outcome: outcome.probability)
            cell = self.level.world.get_landing_cell(state, outcome.event)
            eaten_mask = layout.codec.decode_state(state).eaten_mask
            is_eaten = eaten_mask >> np.arange(len(layout.edible_cells)) & 1 > 0
            if cell not in layout.edible_cells[is_eaten]:
                characters += layout.get_character(cell).strip(".FS")
            state = outcome.next_state
        return characters

    def evaluate_forced_action(self, action, cells=None):
        """Return the start value if `action` is forced in `cells`, or else in all states."""
        policy = self.solution.policy.copy()
        states = slice(None) if cells is None else [self.get_state(*cell) for cell in cells]
        policy[states] = self.level.actions.index(action)
        table = np.eye(self.model.action_count)[policy]
        return compute_policy_values(self.model, table, self.level.gamma)[self.start_state]
