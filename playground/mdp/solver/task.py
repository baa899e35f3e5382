"""The input and output types of the solver's methods."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Bools, Floats, Ints, reduce_actions
from playground.mdp.graph_search import NO_ACTION, TransitionGraph
from playground.mdp.model import Model
from playground.mdp.solution import ProgressCallback
from playground.mdp.solver_options import SolverOptions

TOLERANCE = 1e-6
UNDERFLOW = 1e-290  # smaller numbers have lost their precision
MAX_HORIZON = 1e6  # steps
STOP = NO_ACTION  # in a policy: receive no further reward


@dataclass(frozen=True, eq=False)
class Task:
    """A model whose optimal values under the `allowed` actions are all finite."""

    model: Model
    gamma: float
    allowed: Bools  # [state, action]; a state with no allowed action has value 0
    stop_mask: Bools  # [state]: where STOP is allowed, at gamma 1, since a cycle has no reward
    options: SolverOptions
    progress: ProgressCallback = lambda _: None
    refine: bool = False  # see `solve_model`

    @cached_property
    def graph(self) -> TransitionGraph:
        return TransitionGraph(self.model, self.options)

    @property
    def has_horizon(self) -> bool:
        """Whether the effective horizon, 1 / (1 - gamma), is short enough to bound an error."""
        return (1 - self.gamma) * MAX_HORIZON > 0.5

    @cached_property
    def ignores_tiny_advantages(self) -> bool:
        """With no horizon, advantages under 1e-12 take a third of the time on a large map."""
        is_large = self.graph.compiled or np.count_nonzero(self.model.active_mask) > 500
        return bool(is_large) and not (self.has_horizon or self.model.is_deterministic)

    @property
    def tolerance(self) -> float:
        """It scales with the rewards if they are all under 1."""
        return TOLERANCE * (min(1, self.model.max_abs_reward) or 1)

    @cached_property
    def active_mask(self) -> Bools:
        return reduce_actions(np.logical_or, self.allowed)


class TaskResult(NamedTuple):
    values: Floats
    q: Floats
    policy: Ints  # attains `values`; STOP outside the task's active states
    tied: Bools  # [state, action]: the actions that the policy may take with no loss
    best: Bools  # [state, action]: the actions within the error bound of the maximum
    error_bound: float


def select_by_policy(table: Floats | Bools, policy: Ints) -> Floats:
    """Return `table[s, policy[s]]` for each state s, or 0 where the policy stops."""
    entries = table.ravel()[np.arange(0, table.size, table.shape[1]) + policy]
    return np.where(policy == STOP, 0, entries)
