"""One policy compared with the optimum, state by state."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np

from playground.agents.session import Session
from playground.games.level import Level
from playground.mdp.arrays import Bools, Floats
from playground.mdp.evaluation import exact
from playground.mdp.model import Model
from playground.mdp.policy import Policy
from playground.mdp.reachability import find_decision_states
from playground.mdp.solution import Solution
from playground.mdp.solver.optimal import compute_start_value, solve_model
from playground.mdp.solver_options import DEFAULT_OPTIONS, SolverOptions
from playground.mdp.speedups import compute_action_values

OBSERVED_EPISODE_COUNT, OBSERVED_STEP_COUNT = 1000, 100_000  # `observe_policy` stops at either


@dataclass(frozen=True)
class Observations:
    """What a policy that has no table has been seen to do."""

    counts: Mapping[tuple[int, int], int]  # by (state, action)
    episode_count: int
    timeout_count: int = 0

    @classmethod
    def from_session(cls, session: Session) -> Self:
        """Copy the counts, so that a background job can read them while the session goes on."""
        episode, results = session.episode, session.statistics.result_counts
        episode_count = episode.number + bool(episode.history)
        return cls(dict(session.visit_counts), max(episode_count, 1), results["timeout"])

    def to_array(self, model: Model) -> Floats:
        """Return the mean count per episode, by [state, action]."""
        counts = np.zeros(model.legal.shape)
        for pair, pair_count in self.counts.items():
            counts[pair] = pair_count
        return counts / self.episode_count


@dataclass(eq=False)
class PolicyAnalysis:
    """Each result is computed on first access. Arrays are by [state] or [state, action].

    With `observations`, `table` holds the observed action frequencies. It is uniform in the states
    that were never observed, so the values are then estimates.
    """

    level: Level
    table: Floats  # pi
    solution: Solution
    learned_q: Floats | None = None  # the policy's own estimates
    observations: Observations | None = None
    options: SolverOptions = DEFAULT_OPTIONS

    @classmethod
    def from_policy(
        cls,
        level: Level,
        policy: Policy,
        solution: Solution | None = None,
        observations: Observations | None = None,
        options: SolverOptions = DEFAULT_OPTIONS,
    ) -> Self:
        """A policy with no table is described by `observations`, or else simulated with seed 0."""
        model = level.model
        solution = solution or solve_model(model, level.gamma, None, options)
        if (table := policy.build_table()) is not None:
            return cls(level, table, solution, policy.build_action_values(), None, options)
        observations = observations or observe_policy(level, policy, seed=0)
        counts = observations.to_array(model)
        weights = np.where(counts.any(axis=1, keepdims=True), counts, model.legal)
        table = weights / weights.sum(axis=1, keepdims=True)
        return cls(level, table, solution, None, observations, options)

    @property
    def model(self) -> Model:
        return self.level.model

    @cached_property
    def known_mask(self) -> Bools:
        """The non-terminal states in which the policy is known: reachable or else observed."""
        if self.observations is None:
            return find_decision_states(self.model, None, self.options)
        return self.visits > 0

    @cached_property
    def values(self) -> Floats:
        """V^pi."""
        return solve_model(self.chain, self.level.gamma, None, self.options).values

    @cached_property
    def chain(self) -> Model:
        """The Markov chain that the policy induces."""
        return exact.build_induced_chain(self.model, self.table)

    def evaluate_table(self, table: Floats) -> Floats:
        """Return the state values of any policy on this level."""
        chain = exact.build_induced_chain(self.model, table)
        return solve_model(chain, self.level.gamma, None, self.options).values

    @property
    def start_value(self) -> float:
        return compute_start_value(self.model, self.values)

    @cached_property
    def q(self) -> Floats:
        """Q^pi."""
        with np.errstate(invalid="ignore"):
            return compute_action_values(self.model, self.values, self.level.gamma)

    @cached_property
    def within_limit(self) -> exact.FiniteHorizonEvaluation:
        max_steps = self.level.max_steps
        return exact.evaluate_within_limit(self.model, self.table, max_steps, None, self.options)

    @cached_property
    def visits(self) -> Floats:
        """The mean number of actions taken in each state, per episode."""
        if self.observations is None:
            return self.within_limit.visits
        visits: Floats = self.observations.to_array(self.model).sum(axis=1)
        return visits

    @property
    def timeout_probability(self) -> float:
        if self.observations is None:
            return self.within_limit.outcomes["timeout"]
        return self.observations.timeout_count / self.observations.episode_count

    @cached_property
    def action_regrets(self) -> Floats:
        """pi(a | s) (V*(s) - Q*(s, a)), in the known states."""
        regrets = exact.compute_action_regrets(self.model, self.table, self.solution)
        regrets[~self.known_mask] = 0
        return regrets

    @cached_property
    def regrets(self) -> Floats:
        """The regret per visit."""
        regrets: Floats = self.action_regrets.sum(axis=1)
        return regrets

    @cached_property
    def weighted_regrets(self) -> Floats:
        """The regret per episode, undiscounted: `regrets` times `visits`."""
        return np.where(self.visits > 0, self.regrets, 0) * self.visits

    @cached_property
    def modal_mask(self) -> Bools:
        """The most probable actions."""
        return get_modal_mask(self.table)

    @cached_property
    def uniform_mask(self) -> Bools:
        """The states with several legal actions, all of them equally probable."""
        legal = self.model.legal
        return (self.modal_mask == legal).all(axis=1) & (legal.sum(axis=1) > 1)

    @cached_property
    def optimal(self) -> PolicyAnalysis:
        """The same analysis of the solver's policy."""
        table = np.eye(self.model.action_count)[self.solution.policy]
        analysis = PolicyAnalysis(self.level, table, self.solution, options=self.options)
        analysis.values = self.solution.values
        return analysis


def get_modal_mask(table: Floats) -> Bools:
    """Return the most probable actions of pi[state, action], to within rounding error."""
    return table >= table.max(axis=1, keepdims=True) - 1e-9


def observe_policy(level: Level, policy: Policy, seed: int) -> Observations:
    """Run the episodes that `watch` shows for `seed`, and count the policy's actions."""
    session, step_count = Session(level, policy, seed), 0
    for episode_count in count(1):
        while not session.episode.is_over:
            session.try_step()
        step_count += session.episode.step_count
        if episode_count == OBSERVED_EPISODE_COUNT or step_count >= OBSERVED_STEP_COUNT:
            break
        session.start_next_episode()
    return Observations.from_session(session)
