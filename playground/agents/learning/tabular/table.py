"""The layout of a Q-table: a terminal state's row is all zeros, and an illegal action is -inf."""

from collections.abc import Hashable, Sequence

import numpy as np

from playground.agents.learning.trainer import create_world_rng
from playground.errors import InputError
from playground.mdp.arrays import Floats, Ints
from playground.mdp.model import Outcome
from playground.mdp.world import World

TRUNCATED = -1  # in place of an `Ending`: the world itself has truncated the episode


def create_q_table(world: World, initial_values: Floats | float) -> tuple[Floats, Ints]:
    """Return Q[observation, action], and the row of each of the model's states.

    It has an extra last row for the terminal states that have no observation to themselves.
    """
    extra_row, model = world.observation_count, world.model
    q = np.zeros((extra_row + 1, len(world.actions)))
    q[:extra_row] = initial_values
    q[~np.isfinite(q)] = 0  # an action that was illegal in a resumed table may be legal here
    if (mask := world.action_mask_table) is not None:
        q[:extra_row] = np.where(mask, q[:extra_row], np.where(mask.any(1), -np.inf, 0)[:, None])
    if model is None:
        return q, np.zeros(0, np.uint32)
    rows = np.arange(extra_row, dtype=np.uint32)[world.observation_indices]
    active_rows, active_mask = rows[model.active_mask], np.zeros(len(q), bool)
    active_mask[active_rows] = True
    q[~active_mask] = 0
    q[active_rows] = np.where(model.legal[model.active_mask], q[active_rows], -np.inf)
    aliased_mask = active_mask[rows] & ~model.active_mask
    return q[: extra_row + aliased_mask.any()], np.where(aliased_mask, np.uint32(extra_row), rows)


class WorldSampler:
    """Stands in for a `ModelSampler` where there is no model, by stepping the world in Python.

    It sets an observation's illegal actions to -inf in `q_tables` on its first visit.
    """

    def __init__(self, world: World, seed: int) -> None:
        self.q_tables: Sequence[Floats] = ()
        self.latest_outcome: Outcome[Hashable]
        self._world, self._rng = world, create_world_rng(seed)
        self._visited_rows: set[int] = set()
        self._has_illegal_actions = False

    def sample_start(self, bits: int) -> tuple[Hashable, int]:
        state = self._world.reset(self._rng)
        return state, self._visit_row(state)

    def sample_step(
        self, state: Hashable, action: int, bits: int, noise: float
    ) -> tuple[Hashable, int, float, int, int]:
        world = self._world
        if self._has_illegal_actions and not world.get_action_mask(state)[action]:
            raise InputError(
                f"The learner overwrote q[{world.get_observation_index(state)}, {action}], but an"
                " illegal action must stay at -inf. Change only q[state, action]."
            )
        self.latest_outcome = world.step(state, action, self._rng)
        next_state, reward, ending, _, _ = self.latest_outcome
        if ending:
            return next_state, len(self.q_tables[0]) - 1, reward, ending, 0
        truncation = TRUNCATED * world.is_truncated(next_state)
        return next_state, self._visit_row(next_state), reward, truncation, 0

    def _visit_row(self, state: Hashable) -> int:
        row = self._world.get_observation_index(state)
        if row not in self._visited_rows:
            self._visited_rows.add(row)
            if not all(action_mask := self._world.get_action_mask(state)):
                self._has_illegal_actions = True
                for q in self.q_tables:
                    q[row, np.logical_not(action_mask)] = -np.inf
        return row
