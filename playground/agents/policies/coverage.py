"""Which rows of a table a level uses, and whether a table covers the states that it reaches."""

from functools import cached_property

import numpy as np

from playground.agents.policies.table import TablePolicy, compute_probabilities
from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.arrays import Bools, Ints
from playground.mdp.policy import RandomPolicy, get_greedy_mask
from playground.mdp.reachability import find_decision_states
from playground.text import format_count


class RowCoverage:
    """Masks are by table row. Without a model, every row and action counts as used."""

    def __init__(self, level: Level) -> None:
        self.level, self.world, self.model = level, level.world, level.world.model
        self.row_count, self.action_count = level.world.observation_count, len(level.actions)
        if self.model is None and level.opponent_name is not None:
            self.model = level.with_opponent(RandomPolicy).model  # covers every reply

    def check_reachable_rows(
        self, policy: TablePolicy, has_row: Bools, has_single_actions: bool, notes: list[str]
    ) -> None:
        """Raise or add to `notes` for missing rows and illegal actions that `policy` reaches."""
        has_legal_action = ((policy.table_values > 0) & self.action_mask).any(axis=1)
        is_illegal = has_single_actions & has_row & ~has_legal_action
        has_gaps = ((is_illegal | ~has_row) & self.is_active).any()
        is_reached = self.is_active
        is_start = is_reached if self.model is None else self._to_row_mask(self.model.start > 0)
        if not has_gaps and not self._are_uninformative(policy, is_start):
            return
        if self.model is not None:
            by_state = policy.table_values[self.world.observation_indices]
            table = compute_probabilities(by_state, self.model.legal, policy.table_kind)
            is_reached = self._to_row_mask(find_decision_states(self.model, table > 0))
        for row in np.flatnonzero(is_illegal & is_reached)[:1]:
            action_name = self.level.actions[policy.table_values[row].argmax()]
            raise InputError(
                f"{self.describe_row(row)} has {action_name}, which is taken or not allowed there."
                " Correct it, or save the Q-values, of which the best legal one is played."
            )
        missing = np.flatnonzero(is_reached & ~has_row)
        if len(missing) and not (is_reached & has_row).any():
            raise InputError(
                f"it has no row for any state that it can reach on {self.level.id}, such as"
                f" {self.describe_row(missing[0])}, so it would play at random. Check its keys,"
                " and the level and side that it was made for."
            )
        has_choices = (self.action_mask[is_reached].sum(axis=1) > 1).any()
        if has_choices and self._are_uninformative(policy, is_reached):
            notes.append(
                "Its values are equal for all legal actions in every state that it can reach, so it"
                " plays at random."
            )
        elif len(missing) and self.model is None:
            notes.append(
                f"It has no row for {len(missing):,} of {self.row_count:,} observations, and plays"
                " at random if one of them occurs."
            )
        elif len(missing):
            notes.append(
                f"It has no row for {format_count(len(missing), 'state')} that it can reach, such"
                f" as {self.describe_row(missing[0])}, and plays at random there."
            )

    def _are_uninformative(self, policy: TablePolicy, rows: Bools) -> bool:
        """Return whether all of `rows` hold only tied Q-values, or no probability."""
        values, action_mask = policy.table_values[rows], self.action_mask[rows]
        if policy.table_kind == "q":
            return bool((get_greedy_mask(values, action_mask) == action_mask).all())
        return not (values * action_mask).any()

    def _to_row_mask(self, by_state: Bools) -> Bools:
        return np.bincount(self._rows_by_state[by_state], minlength=self.row_count) > 0

    @cached_property
    def _rows_by_state(self) -> Ints:
        return np.arange(self.row_count)[self.world.observation_indices]

    @cached_property
    def is_active(self) -> Bools:
        if self.model is None:
            return np.ones(self.row_count, bool)
        return self._to_row_mask(self.model.active_mask)

    @cached_property
    def is_used(self) -> Bools:
        """Whether each row belongs to a reachable decision state."""
        if self.model is None:
            return self.is_active
        return self._to_row_mask(find_decision_states(self.model))

    @cached_property
    def action_mask(self) -> Bools:
        mask = np.ones((self.row_count, self.action_count), bool)
        if self.model is not None:
            active = self.model.active_mask
            mask[self._rows_by_state[active]] = self.model.legal[active]
        return mask

    def describe_row(self, row: int | np.intp) -> str:
        if not self.level.observations_are_states:
            return f"row {row}"
        return f"state {row} ({self.level.look.describe(int(row))})"
