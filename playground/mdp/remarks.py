"""Diagnostics of a level that follow from its model and its optimal policy."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from playground.mdp import reachability
from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.graph_search import TransitionGraph
from playground.mdp.model import Ending, Model
from playground.mdp.solution import Solution
from playground.mdp.solver_options import DEFAULT_OPTIONS, SolverOptions
from playground.text import format_count, format_percent
lazy from playground.mdp.horizon.solver import compute_max_win_probability
lazy from playground.mdp.solver.policy_iteration import compute_precise_values
lazy from playground.mdp.solver.task import STOP, select_by_policy

MIN_WIN_PROBABILITY = 0.01
MAX_LENGTH_RATIO = 10  # of the mean episode length to the shortest win
MAX_STATE_COUNT = 1000  # for each remark


class Remark(NamedTuple):
    """docs/commands.md lists the kinds."""

    kind: str
    text: str  # may contain {location}, a placeholder for the first of `states`
    states: tuple[int, ...] = ()
    cells: tuple[tuple[int, int], ...] = ()  # the rows and columns, if it is about a map

    def format_text(self, describe_state: Callable[[int], str]) -> str:
        if not self.states:
            return self.text
        return self.text.replace("{location}", describe_state(self.states[0]))


def list_remarks(
    model: Model,
    solution: Solution,
    max_steps: int,
    opponent_name: str | None = None,
    options: SolverOptions = DEFAULT_OPTIONS,
) -> list[Remark]:
    """Return the most serious first. Each names the opponent, if the dynamics include one."""
    checker = _Checker(model, solution, max_steps, options)
    remarks = [*checker.check_winnability(), *checker.check_values(), *checker.check_policy()]
    suffix = "." if opponent_name is None else f" (opponent: {opponent_name})."
    return [remark._replace(text=remark.text + suffix) for remark in remarks]


class _PolicyStatistics(NamedTuple):
    """Of the optimal policy, from the start and with no step limit."""

    win_probability: float
    loss_probability: float
    mean_length: float


class _Checker:
    def __init__(
        self, model: Model, solution: Solution, max_steps: int, options: SolverOptions
    ) -> None:
        self.model, self.solution, self.max_steps = model, solution, max_steps
        self.options, self.graph = options, TransitionGraph(model, options)
        self.policy_mask = model.get_policy_mask(solution.policy)
        self.distances = reachability.compute_start_distances(model, None, options)
        self.visited = reachability.find_decision_states(model, self.policy_mask, options)
        self.win_length = reachability.find_shortest_win_length(model)

    def check_winnability(self) -> Iterator[Remark]:
        model, max_steps = self.model, self.max_steps
        if self.win_length is None:
            if model.win_mask.any():
                yield Remark("unwinnable", "No path leads to a win")
            return
        length = format_count(self.win_length, "move")
        if self.win_length > max_steps:
            text = f"The shortest path to a win takes {length}, and the step limit is {max_steps:,}"
            yield Remark("limit", text)
            return
        # By Markov's inequality, truncation has probability at most mean_length / max_steps.
        win_probability, _, mean_length = self.statistics
        if win_probability - mean_length / max_steps < MIN_WIN_PROBABILITY:
            budget = 0.2 if self.graph.compiled else 1  # a remark does not justify a long wait
            maximum = compute_max_win_probability(
                model, max_steps, MIN_WIN_PROBABILITY, budget, self.options
            )
            if maximum is not None and maximum < MIN_WIN_PROBABILITY:
                percentage = format_percent(maximum) if maximum else "too small to represent"
                text = f"A win is {length} away, but its maximum probability is {percentage}"
                yield Remark("hopeless", text)

    def check_values(self) -> Iterator[Remark]:
        values = self.solution.values
        for kind, mask, cause in (
            ("inf", values == np.inf, "A cycle through {location} gives unbounded reward"),
            ("-inf", values == -np.inf, "A trap at {location} has unbounded cost"),
            ("undefined", np.isnan(values), "The total reward from {location} does not converge"),
        ):
            mask &= self.distances >= 0
            if mask.any():
                labels = self.graph.find_closed_classes(self.policy_mask & mask[:, None])
                cycle = mask & (labels >= 0)
                count = format_count(int(mask.sum()), "state")
                text = f"{cause}, so the value is {kind} in {count}. Use a gamma under 1"
                yield self._locate_remark(kind, text, cycle if cycle.any() else mask)

    def check_policy(self) -> Iterator[Remark]:
        if not np.isfinite(self.solution.start_value):
            return
        model, is_winnable = self.model, self.win_length is not None
        reward = select_by_policy(model.expected_reward, self.solution.policy)
        labels = self.graph.find_closed_classes(self.policy_mask & self.visited[:, None])
        rewarding = np.isin(labels, labels[(labels >= 0) & (reward > 0)])
        stalled = (labels >= 0) & ~rewarding
        if rewarding.any() and is_winnable:
            cause = "that has a higher return than winning"
            text = f"The optimal policy cycles through {{location}} for ever: {cause}"
            yield self._locate_remark("farms", text, rewarding)
        elif (
            stalled.any()
            and (is_winnable or (model.expected_reward[self.distances >= 0] > 0).any())
            and self.statistics.win_probability < 0.5
        ):
            yield self._describe_stall(stalled, labels)
        elif self.statistics.loss_probability > 0.5 and (mask := self._find_chosen_losses()).any():
            cause = "continuing has a lower value than the loss"
            text = f"The optimal policy chooses a loss, from {{location}}: {cause}"
            yield self._locate_remark("gives-up", text, mask)
        elif self.win_length and not (labels >= 0).any():
            yield from self._check_length(self.win_length, reward)

    @cached_property
    def statistics(self) -> _PolicyStatistics:
        model, policy = self.model, np.where(self.visited, self.solution.policy, STOP)
        # With +1 for a win and -1 for a loss, the value and its magnitude give both probabilities.
        reward = np.array([0.0, 1, -1, 0])[model.ending[model.next_state]]
        scored_model = replace(model, reward=reward)
        values = compute_precise_values(scored_model, 1 - 1e-13, policy, self.options)
        columns = values.rounded, values.magnitude, values.steps
        difference, total, mean_length = (float(model.start @ column) for column in columns)
        return _PolicyStatistics((total + difference) / 2, (total - difference) / 2, mean_length)

    def _locate_remark(self, kind: str, text: str, mask: Bools) -> Remark:
        """Attach the states of `mask`, sorted by their distance from the start."""
        states = np.flatnonzero(mask)
        order = np.argsort(self.distances[states], kind="stable")[:MAX_STATE_COUNT]
        return Remark(kind, text, tuple(states[order].tolist()))

    def _describe_stall(self, stalled: Bools, labels: Ints) -> Remark:
        nearest = np.flatnonzero(stalled)[self.distances[stalled].argmin()]
        is_self_loop = np.count_nonzero(labels == labels[nearest]) == 1
        verb = "stays for ever at" if is_self_loop else "cycles for ever around"
        cause = "every other path has a lower value"
        if self.solution.gamma == 0:
            cause = "at gamma 0 only the next reward counts"
        elif self.solution.gamma < 1:
            cause += f", at gamma {self.solution.gamma:.15g}"
        text = f"The optimal policy {verb} {{location}}: {cause}"
        return self._locate_remark("stands", text, stalled)

    def _check_length(self, win_length: int, reward: Floats) -> Iterator[Remark]:
        model, length = self.model, self.statistics.mean_length
        text = f"The optimal policy takes {length:,.0f} steps on average"
        if win_length <= self.max_steps < length * (1 - 1e-6):
            yield Remark("limit", f"{text}, and the step limit is {self.max_steps:,}")
        win_probability = model.compute_expectation(model.win_mask[model.next_state])
        cannot_win = select_by_policy(win_probability, self.solution.policy) == 0
        collects_rewards = (self.visited & (reward > 0) & cannot_win).any()
        is_long = length > MAX_LENGTH_RATIO * max(win_length, 5)
        if is_long and not (collects_rewards or model.is_deterministic):
            cause = "the step penalty is so small that it avoids risk"
            yield Remark("dawdles", f"{text}, where {win_length:,} could win: {cause}")

    def _find_chosen_losses(self) -> Bools:
        """Find where the policy risks a loss whose reward exceeds every safer action's value."""
        model, policy = self.model, self.solution.policy
        is_loss = model.ending[model.next_state] == Ending.LOSS
        risk = model.compute_expectation(is_loss)
        policy_risk = select_by_policy(risk, policy)
        safer = model.active_action_mask & (risk < policy_risk[:, None])
        safer_value = self.solution.q.max(axis=1, where=safer, initial=-np.inf)
        loss_reward = select_by_policy(model.compute_expectation(is_loss * model.reward), policy)
        with np.errstate(invalid="ignore"):
            return self.visited & safer.any(axis=1) & (loss_reward > policy_risk * safer_value)
