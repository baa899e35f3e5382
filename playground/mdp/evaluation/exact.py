"""Exact evaluation of a policy. A `table` is pi[state, action]."""

from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import (
    Bools,
    Floats,
    compute_edge_offsets,
    sum_by_group,
    zero_rounding_error,
)
from playground.mdp.episode import RESULTS
from playground.mdp.evaluation.occupancy import Flow, compute_occupancy, merge_parallel_edges
from playground.mdp.model import Ending, Model
from playground.mdp.policy import HorizonPolicy
from playground.mdp.reachability import find_reachable_states
from playground.mdp.solution import ProgressCallback, Solution
from playground.mdp.solver.optimal import solve_model
from playground.mdp.solver_options import DEFAULT_OPTIONS, SolverOptions

MAX_REGRET_STATE_COUNT = 5
VISIT_ERROR_FACTOR = 64  # visits are summed over many steps, which multiplies the rounding error


class FiniteHorizonEvaluation(NamedTuple):
    """Expectations over episodes that are truncated at the step limit."""

    total_reward: float
    steps: float
    outcomes: dict[str, float]  # the probability of each of RESULTS
    visits: Floats  # [state]: the number of actions taken there


class StateRegret(NamedTuple):
    """A state where a policy is suboptimal. The field names are JSON keys."""

    state: int
    cost: float  # the regret of one visit: V*(s) minus the policy's mean Q*(s, a)
    visits: float  # per episode
    chosen: int  # the action that contributes the most regret
    best: int


def build_induced_chain(model: Model, table: Floats) -> Model:
    """Return the Markov chain that a policy induces, as a model with one action."""
    first_action = np.arange(model.action_count) == 0
    pair_probability = np.where(model.active_mask[:, None], table, first_action).ravel()
    pairs = np.flatnonzero(pair_probability > 0)
    outcomes, groups = model.gather_outcome_indices(pairs)
    probability = pair_probability[pairs[groups]] * model.probability[outcomes]
    edges = pairs[groups] // model.action_count, model.next_state[outcomes]
    reward = probability * model.reward[outcomes]
    source, target, weights = merge_parallel_edges(*edges, probability, reward, np.abs(reward))
    is_possible = weights[0] > 0
    source, target = source[is_possible], target[is_possible]
    probability, reward, magnitude = (weight[is_possible] for weight in weights)
    return Model(
        compute_edge_offsets(source, model.state_count),
        probability / sum_by_group(source, probability)[source],
        target.astype(np.int32),
        zero_rounding_error(reward, magnitude) / probability,
        np.zeros(len(target), np.uint8),
        np.ones((model.state_count, 1), bool),
        model.start,
        model.ending,
        model.exists,
    )


def compute_policy_values(model: Model, table: Floats, gamma: float) -> Floats:
    """Return v_pi, to the solver's tolerance. At gamma 1 it may hold inf, -inf and NaN."""
    return solve_model(build_induced_chain(model, table), gamma, refine=False).values


def evaluate_within_limit(
    model: Model,
    table: Floats,
    max_steps: int,
    progress: ProgressCallback | None = None,
    options: SolverOptions = DEFAULT_OPTIONS,
) -> FiniteHorizonEvaluation:
    chain = build_induced_chain(model, table)
    states = np.flatnonzero(find_reachable_states(chain, None, options) & model.active_mask)
    flow_index = np.full(model.state_count, -1, np.int32)
    flow_index[states] = np.arange(len(states))
    outcomes, source = chain.gather_outcome_indices(states)
    next_state, probability = chain.next_state[outcomes], chain.probability[outcomes]
    continues = model.active_mask[next_state]
    edges = source[continues], flow_index[next_state[continues]], probability[continues]
    flow = Flow(*edges, len(states), options.is_compiled(chain), options.interactive)

    visits = np.zeros(model.state_count)
    visits[states], survival = compute_occupancy(flow, model.start[states], max_steps, progress)
    endings = sum_by_group(model.ending, model.start, len(Ending))
    edge_visits = visits[states][source] * probability
    endings += sum_by_group(model.ending[next_state], edge_visits, len(Ending))
    endings[Ending.NONE] = survival
    results = dict(zip(RESULTS, np.roll(endings / endings.sum(), -1).tolist(), strict=True))
    rewards = visits * chain.expected_reward[:, 0]
    total_reward = zero_rounding_error(rewards.sum(), VISIT_ERROR_FACTOR * np.abs(rewards).sum())
    return FiniteHorizonEvaluation(float(total_reward), float(visits.sum()), results, visits)


def evaluate_schedule(
    model: Model, policy: HorizonPolicy, progress: ProgressCallback | None = None
) -> FiniteHorizonEvaluation:
    """`evaluate_within_limit` for a policy that depends on the number of steps left."""
    distribution, visits = model.start * model.active_mask, np.zeros(model.state_count)
    endings = sum_by_group(model.ending, model.start * ~model.active_mask, len(Ending))
    total_reward = magnitude = 0.0
    for step in range(policy.max_steps):
        states = np.flatnonzero(distribution)
        if distribution[states].sum() < 1e-15:
            break
        actions = policy.with_steps_left(policy.max_steps - step).actions[states]
        outcomes, groups = model.gather_outcome_indices(states * model.action_count + actions)
        probability = distribution[states][groups] * model.probability[outcomes]
        visits += distribution
        total_reward += float(probability @ model.reward[outcomes])
        magnitude += float(probability @ np.abs(model.reward[outcomes]))
        distribution = sum_by_group(model.next_state[outcomes], probability, model.state_count)
        endings += sum_by_group(model.ending, distribution * ~model.active_mask, len(Ending))
        distribution *= model.active_mask
        if progress:
            progress(step / policy.max_steps)
    results = dict(zip(RESULTS, [*endings[1:].tolist(), float(distribution.sum())], strict=True))
    total_reward = float(zero_rounding_error(total_reward, magnitude))
    return FiniteHorizonEvaluation(total_reward, float(visits.sum()), results, visits)


def compute_action_regrets(model: Model, table: Floats, solution: Solution) -> Floats:
    """Return pi(a | s) (V*(s) - Q*(s, a)), which is exactly 0 for an optimal action."""
    with np.errstate(invalid="ignore"):
        gaps = solution.values[:, None] - solution.q
        is_suboptimal = model.active_action_mask & ~solution.best & (table > 0) & (gaps > 0)
        return np.where(is_suboptimal, table * gaps, 0)


def list_state_regrets(
    model: Model,
    table: Floats,
    solution: Solution,
    visits: Floats,
    state_mask: Bools | None = None,
    max_count: int = MAX_REGRET_STATE_COUNT,
) -> list[StateRegret]:
    """Return the states of `state_mask`, by default the visited, by decreasing regret × visits."""
    regrets = compute_action_regrets(model, table, solution)
    states = np.flatnonzero(
        regrets.any(axis=1) & (visits > 0 if state_mask is None else state_mask)
    )
    regrets, visits = regrets[states], visits[states]
    totals = regrets.sum(axis=1)
    order = np.lexsort((-totals, -visits, -np.where(visits > 0, totals, 0) * visits))[:max_count]
    columns = states, totals, visits, regrets.argmax(axis=1), solution.policy[states]
    return list(map(StateRegret, *(column[order].tolist() for column in columns), strict=True))
