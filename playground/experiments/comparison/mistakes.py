"""Common mistakes in dynamic programming. One is named only if it reproduces the user's numbers."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from playground.errors import InputError
from playground.experiments.comparison.problem import Problem
from playground.experiments.comparison.reading import get_map_shape
from playground.experiments.debugging.causes import ALTERNATIVE_VALUES, MAX_ALTERNATIVE_STATE_COUNT
from playground.formats.level_loader import load
from playground.games.level import Level
from playground.mdp.arrays import Bools, Floats
from playground.mdp.model import Model
from playground.mdp.policy import build_uniform_probabilities
from playground.text import format_count, format_number

# A mistake explains the values if what it leaves unexplained is at most the first fraction of the
# error, and is within either the tolerance or the second fraction.
MAX_RESIDUAL_FRACTION, NEGLIGIBLE_RESIDUAL_FRACTION = 0.25, 0.02
MAX_SWEEP_COUNT = 20_000
MAX_SWEPT_OUTCOMES = frozendict({False: 10**8, True: 5 * 10**6})  # by whether it is in place

type MistakeKind = Literal[
    "terminal", "transposed", "action_order", "gamma", "slip", "policy", "reward", "early"
]


class Mistake(NamedTuple):
    kind: MistakeKind
    text: str
    residual: float  # the largest difference between the user's values and those that it gives


def compute_errors(values: Floats, expected: Floats, mask: Bools) -> Floats:
    """Return `values - expected` within `mask`, and 0 elsewhere. A NaN is infinitely wrong."""
    with np.errstate(invalid="ignore"):
        errors = np.where(mask & (values != expected) & ~np.isnan(expected), values - expected, 0)
    return np.where(np.isnan(errors), np.inf, errors)


class MistakeFinder:
    """`values` and `expected` are both V or both Q. `mask` selects the entries that count."""

    def __init__(
        self, level: Level, problem: Problem, values: Floats, expected: Floats, mask: Bools
    ) -> None:
        self.level, self.problem, self.model = level, problem, problem.model
        self.values, self.expected, self.mask = values, expected, mask
        self.is_q = values.ndim == 2
        self.state_mask: Bools = mask.any(axis=1) if self.is_q else mask
        self.is_terminal = self.model.exists & ~self.model.active_mask
        self.active_mask = mask & self._expand_rows(self.model.active_mask)
        self.max_residual = math.inf

    def find_mistake(self, tolerance: float) -> Mistake | None:
        """Of those that explain the values, return the closest. An earlier one wins a tie."""
        errors = np.abs(compute_errors(self.values, self.expected, self.mask))
        max_error = float(errors.max(where=np.isfinite(errors), initial=0)) or tolerance
        allowance = max(tolerance, NEGLIGIBLE_RESIDUAL_FRACTION * max_error)
        self.max_residual, best = min(allowance, MAX_RESIDUAL_FRACTION * max_error), None
        if not self.values[self.mask].any():
            return Mistake("early", "Every value is 0: it was saved before any update.", 0)
        for candidates in (
            self._test_terminal_values(),
            self._test_layouts(),
            self._test_settings(),
            self._test_backups(),
            self._test_sweeps(self.problem, ""),
            self._test_undiscounted_sweeps(),
            self._test_suboptimal_policy(),
        ):
            for mistake in candidates:
                if mistake.residual <= self.max_residual:
                    best, self.max_residual = mistake, mistake.residual / 2
                    if mistake.residual <= 1e-7 * max_error:
                        return best
        return best

    def _expand_rows(self, by_state: Bools) -> Bools:
        return by_state[:, None] if self.is_q else by_state

    def _measure_residual(
        self, values: Floats, expected: Floats, mask: Bools | None = None
    ) -> float:
        errors = compute_errors(values, expected, self.mask if mask is None else mask)
        return float(np.abs(errors).max())

    def _measure_problem(self, problem: Problem, mask: Bools | None = None) -> float:
        """Return the residual of the solution of `problem`. One backup refutes most problems."""
        if not self._may_solve(problem):
            return math.inf
        try:
            values = problem.solve_values()
        except InputError:  # such as a gamma too close to 1 for this level
            return math.inf
        expected = problem.compute_action_values(values) if self.is_q else values
        return self._measure_residual(self.values, np.nan_to_num(expected, nan=np.inf), mask)

    def _get_state_values(self, problem: Problem) -> Floats:
        values = problem.reduce_action_values(self.values) if self.is_q else self.values
        return np.where(self.model.active_mask & self.state_mask, values, 0)

    def _may_solve(self, problem: Problem) -> bool:
        values = self._get_state_values(problem)
        backup = problem.reduce_action_values(problem.compute_action_values(values))
        # Under other rules, a state may lead to one that is not compared.
        leaves_mask = problem.model.compute_expectation(~self.state_mask[problem.model.next_state])
        mask = self.state_mask & self.model.active_mask & ~leaves_mask.any(axis=1)
        return self._measure_residual(values, backup, mask) <= 2 * self.max_residual

    def _test_terminal_values(self) -> Iterator[Mistake]:
        by_state = self.values.max(axis=1) if self.is_q else self.values
        extra = np.where(self.is_terminal & self.state_mask & np.isfinite(by_state), by_state, 0)
        if not abs(extra[state := int(np.abs(extra).argmax())]) > self.max_residual:
            return
        text = (
            f"A terminal state was given a value: state {state} has"
            f" {format_number(extra[state], 3)}, but no reward follows a terminal state, so its"
            " value is 0."
        )
        residual = self._measure_residual(self.values, self.expected, self.active_mask)
        yield Mistake("terminal", f"{text} The other states are right.", residual)
        model, gamma = self.model, self.problem.gamma
        is_final = self.is_terminal[model.next_state]
        is_final &= model.active_mask[model.compute_source_states()]
        step_reward = np.median(model.reward[~is_final]) if not is_final.all() else 0
        # The value may come on top of the last reward, or in its place.
        for last_reward in (model.reward, 0, step_reward):
            reward = np.where(is_final, last_reward + gamma * extra[model.next_state], model.reward)
            problem = replace(self.problem, model=replace(model, reward=reward))
            residual = self._measure_problem(problem, self.active_mask)
            yield Mistake("terminal", f"{text} That value has spread to the others.", residual)

    def _test_layouts(self) -> Iterator[Mistake]:
        if (shape := get_map_shape(self.level)) is not None and min(shape) > 1:
            height, width = shape
            cells = np.arange(height * width)
            transposed = cells.reshape(width, height).T
            for order, problem in (
                (transposed, "transposed: its rows and columns are swapped"),
                (cells.reshape(shape)[::-1], "upside down: row 0 is the top one"),
                (transposed[::-1], "transposed and upside down, as with (x, y) from the bottom"),
            ):
                values = self.values.copy()
                values[cells] = values[order.ravel()]
                values[self.is_terminal & ~np.isfinite(values.reshape(len(values), -1)[:, 0])] = 0
                text = f"The grid is {problem}. A state is row × width + column."
                yield Mistake("transposed", text, self._measure_residual(values, self.expected))
        if self.is_q and self.model.action_count <= 64:
            yield from self._test_action_order()

    def _test_action_order(self) -> Iterator[Mistake]:
        columns = list(range(self.model.action_count))
        names = [""] * len(columns)
        residual = 0.0
        for action, name in enumerate(self.level.actions):
            expected, mask = self.expected[:, action], self.mask[:, action]
            residuals = {
                c: self._measure_residual(self.values[:, c], expected, mask) for c in columns
            }
            columns.remove(column := min(residuals, key=residuals.__getitem__))
            names[column], residual = name, max(residual, residuals[column])
        text = (
            f"Its actions are in another order: it matches with --action-order {','.join(names)}."
        )
        yield Mistake("action_order", text, residual)

    def _test_settings(self) -> Iterator[Mistake]:
        gamma = self.problem.gamma
        gammas = [g for g in map(float, reversed(ALTERNATIVE_VALUES["gamma"])) if g != gamma]
        for other in gammas:
            residual = self._measure_problem(replace(self.problem, gamma=other))
            yield Mistake("gamma", f"{_describe_gamma(other, gamma)}.", residual)
        for slip, model in self._iterate_slip_models():
            text = f"It uses slip {slip}, and not the level's"
            if slip == "0":
                text = "The slip is ignored: these are the values if each move goes as intended"
            problem = replace(self.problem, model=model)
            yield Mistake("slip", f"{text}.", self._measure_problem(problem))
            if slip == "0" and gamma < 1:
                residual = self._measure_problem(replace(problem, gamma=1.0))
                yield Mistake("slip", f"{text}. {_describe_gamma(1, gamma)}.", residual)

    def _iterate_slip_models(self) -> Iterator[tuple[str, Model]]:
        is_small = self.model.state_count <= MAX_ALTERNATIVE_STATE_COUNT
        for slip in ALTERNATIVE_VALUES["slip"] if is_small else ["0"]:
            with suppress(InputError):  # the game has no slip
                model = load(self.level, slip=slip).model
                # Where only reachable states are numbered, a number may now mean another state.
                if np.array_equal(model.ending, self.model.ending):
                    yield slip, model

    def _test_backups(self) -> Iterator[Mistake]:
        problem, model = self.problem, self.model
        if problem.policy is None:
            other = replace(problem, policy=build_uniform_probabilities(model.legal))
            text = "These are the random policy's values: the backup averages over the actions,"
            text += " where it should take their maximum. To check those, give --policy random."
        else:
            other = replace(problem, policy=None)
            text = "These are the optimal values: the backup takes the maximum over the actions,"
            text += " where it should average them by the policy."
        yield Mistake("policy", text, self._measure_problem(other))
        text = "The reward is discounted too: the backup is γ (r + V(s')), and not r + γ V(s')."
        scaled = replace(model, reward=model.reward * problem.gamma)
        yield Mistake("reward", text, self._measure_problem(replace(problem, model=scaled)))

    def _test_undiscounted_sweeps(self) -> Iterator[Mistake]:
        """With no discount, the values of a continuing task grow with each sweep."""
        if (gamma := self.problem.gamma) < 1 and not self.is_terminal.any():
            undiscounted = replace(self.problem, gamma=1.0)
            for mistake in self._test_sweeps(undiscounted, f"{_describe_gamma(1, gamma)}."):
                yield mistake._replace(kind="gamma")

    def _test_sweeps(self, problem: Problem, text: str) -> Iterator[Mistake]:
        """With no `text`, `problem` is the true one, whose sweeps approach the expected values."""
        error = self._measure_residual(self.values, self.expected)
        size = float(np.abs(self.values[self.mask]).max())
        for is_in_place in (False, True) if math.isfinite(size) else ():
            budget = MAX_SWEPT_OUTCOMES[is_in_place] // len(self.model.probability)
            sweeps = islice(
                problem.iterate_sweeps(is_in_place), min(max(budget, 30), MAX_SWEEP_COUNT)
            )
            best = math.inf, 0
            for count, values in enumerate(sweeps, self.is_q):
                values = problem.compute_action_values(values) if self.is_q else values
                best = min(best, (self._measure_residual(self.values, values), count))
                is_past = np.abs(values[self.mask]).max() > 2 * size
                if is_past if text else self._measure_residual(values, self.expected) < error / 2:
                    break
            length = format_count(best[1], "in-place sweep" if is_in_place else "sweep")
            early = f"It stopped too early: these are the values after {length} from 0."
            hint = " Iterate until the largest change is far below the tolerance."
            yield Mistake("early", text or early + hint, best[0])

    def _test_suboptimal_policy(self) -> Iterator[Mistake]:
        """Find the policy whose backups come nearest to V, and evaluate it."""
        if self.problem.policy is not None or self.is_q:
            return
        values = self._get_state_values(self.problem)
        with np.errstate(invalid="ignore"):
            actions = np.abs(self.problem.compute_action_values(values) - values[:, None]).argmin(
                axis=1
            )
        policy = np.eye(self.model.action_count)[actions]
        text = (
            "These are the exact values of a policy that is not optimal: its improvement stopped"
            " too early, or leaves out some actions."
        )
        yield Mistake("early", text, self._measure_problem(replace(self.problem, policy=policy)))


def _describe_gamma(gamma: float, true_gamma: float) -> str:
    start = "There is no discount" if gamma == 1 else "The discount factor differs"
    return f"{start}: these are the values for gamma {gamma:g}, but gamma is {true_gamma:g}"
