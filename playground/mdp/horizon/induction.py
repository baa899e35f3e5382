"""The optimal values with 1, 2, 3, ... steps left, in the states that are reachable."""

import numpy as np

from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.jit import run_loop
from playground.mdp.model import Model
from playground.mdp.reachability import find_reachable_states
from playground.mdp.solver_options import SolverOptions
from playground.mdp.speedups import get_padded_outcomes, get_predecessor_pairs

# An operation is one outcome read by compiled code, which takes about a nanosecond.
NUMPY_STEP_OVERHEAD = 4_000
PYTHON_SLOWDOWN = 100
MAX_UNCOMPILED_OPERATIONS = 1.5e9  # a job with a smaller upper bound never loads Numba
OPERATION_BUDGET = 1e8  # before loading Numba, since the values may converge early


class Induction:
    def __init__(self, model: Model, reward: Floats, gamma: float, options: SolverOptions) -> None:
        self.model, self.gamma, self._compiled = model, float(gamma), options.is_compiled(model)
        self.reachable_mask = find_reachable_states(model, None, options)
        self.values = np.zeros(model.state_count)
        self.operation_count = 0.0
        self._active_mask = self.reachable_mask & model.active_mask
        self._reward = np.where(model.legal, reward, -np.inf)
        self._reward[~self._active_mask] = 0

    def run_steps(self, steps: int, remaining_steps: int) -> None:
        """Extend the horizon by `steps`. `remaining_steps` includes them."""
        model = self.model
        padded = None if self._compiled else get_padded_outcomes(model)
        step_cost = 2 * len(model.probability) + NUMPY_STEP_OVERHEAD
        is_long = self.operation_count + remaining_steps * step_cost > MAX_UNCOMPILED_OPERATIONS
        is_over_budget = self.operation_count > OPERATION_BUDGET and (padded is None or is_long)
        if padded is not None and not is_over_budget:
            self.operation_count += step_cost * self._run_vectorized_steps(*padded, steps)
            return
        compiled, states = self._compiled or is_over_budget, np.flatnonzero(self._active_mask)
        offsets = model.outcome_offsets.astype(np.uint32)
        outcomes = offsets, model.probability, model.next_state.astype(np.uint32)
        scratch = *np.empty((2, len(states)), np.intp), np.empty(len(states))
        arrays = *outcomes, self._reward.ravel(), *get_predecessor_pairs(model, self._compiled)
        arguments = *arrays, self.values, states, *scratch, self._active_mask.copy()
        operation_count = run_loop(_run_incremental_steps, compiled, *arguments, self.gamma, steps)
        self.operation_count += operation_count * (1 if compiled else PYTHON_SLOWDOWN)

    def _run_vectorized_steps(self, probability: Floats, next_state: Ints, steps: int) -> int:
        """Return the number of steps until the values stopped changing."""
        weight, reward = self.gamma * probability * self._active_mask, self._reward.T.copy()
        for step in range(steps):
            q = np.einsum("kas,kas->as", weight, self.values.take(next_state, mode="clip"))
            self.values, old_values = (q + reward).max(axis=0), self.values
            if step % 8 == 0 and np.array_equal(self.values, old_values):
                return step
        return steps


def _run_incremental_steps(
    offsets: Ints,
    probability: Floats,
    next_state: Ints,
    reward: Floats,
    predecessor_offsets: Ints,
    predecessor_pairs: Ints,
    values: Floats,
    states: Ints,
    queue: Ints,
    changed: Ints,
    new_values: Floats,
    can_queue: Bools,
    gamma: float,
    steps: int,
) -> int:
    """Back up only the predecessors of states that have changed. Return the operation count."""
    action_count, operation_count = len(reward) // len(values), 0
    worklist = states
    for _ in range(steps):
        changed_count = 0
        for state in worklist:
            can_queue[state], best = True, -np.inf
            begin, end = state * action_count, (state + 1) * action_count
            for pair in range(begin, end):
                future = 0.0
                for outcome in range(offsets[pair], offsets[pair + 1]):
                    future += probability[outcome] * values[next_state[outcome]]
                best = max(best, reward[pair] + gamma * future)
            operation_count += offsets[end] - offsets[begin] + action_count
            if best != values[state]:
                changed[changed_count], new_values[changed_count] = state, best
                changed_count += 1
        for index in range(changed_count):
            values[changed[index]] = new_values[index]
        if changed_count > len(states) // 4:  # a full sweep is faster than finding predecessors
            worklist = states
            continue
        size = 0
        for state in changed[:changed_count]:
            for edge in range(predecessor_offsets[state], predecessor_offsets[state + 1]):
                pair = predecessor_pairs[edge]
                source = pair // action_count
                if can_queue[source]:
                    can_queue[source], queue[size] = False, source
                    size += 1
        worklist = queue[:size]
    return operation_count
