"""A dynamic-programming problem, as the level poses it or as a mistake would change it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.evaluation.exact import build_induced_chain
from playground.mdp.jit import run_loop
from playground.mdp.model import Model
from playground.mdp.solver.optimal import solve_model
from playground.mdp.solver_options import DEFAULT_OPTIONS


@dataclass(frozen=True, eq=False)
class Problem:
    model: Model
    gamma: float
    policy: Floats | None  # pi[state, action] to evaluate, or None to optimise

    @cached_property
    def chain(self) -> Model:
        """The model whose optimal values are the answer."""
        return self.model if self.policy is None else build_induced_chain(self.model, self.policy)

    def solve_values(self) -> Floats:
        return solve_model(self.chain, self.gamma, refine=False).values

    def compute_action_values(self, values: Floats) -> Floats:
        with np.errstate(invalid="ignore"):  # at gamma 1, values can be infinite
            return self.model.compute_action_values(values, self.gamma)

    def reduce_action_values(self, q: Floats) -> Floats:
        """Return V from Q."""
        with np.errstate(invalid="ignore"):
            if self.policy is None:
                return q.max(axis=1, where=self.model.legal, initial=-np.inf)
            return (q * self.policy).sum(axis=1, where=self.policy > 0)

    def iterate_sweeps(self, is_in_place: bool) -> Iterator[Floats]:
        """Yield V after 0, 1, 2, ... sweeps from 0. In place, states are updated in their order."""
        chain, values = self.chain, np.zeros(self.model.state_count)
        arrays = chain.outcome_offsets, chain.probability, chain.next_state, chain.reward
        is_compiled = DEFAULT_OPTIONS.is_compiled(chain)
        while True:
            yield values
            if is_in_place:
                values = values.copy()
                run_loop(_sweep_in_place, is_compiled, *arrays, chain.legal, self.gamma, values)
            else:
                values = chain.compute_action_values(values, self.gamma).max(axis=1)


def _sweep_in_place(
    offsets: Ints,
    probability: Floats,
    next_state: Ints,
    reward: Floats,
    legal: Bools,
    gamma: float,
    values: Floats,
) -> None:
    state_count, action_count = legal.shape
    for state in range(state_count):
        best = -np.inf
        for action in range(action_count):
            pair, total = state * action_count + action, 0.0
            for index in range(offsets[pair], offsets[pair + 1]):
                total += probability[index] * (reward[index] + gamma * values[next_state[index]])
            if legal[state, action] and total > best:
                best = total
        values[state] = best
