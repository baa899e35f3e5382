"""The difference between a user's V or Q and the exact one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from playground.displayable import Plottable
from playground.errors import InputError
from playground.experiments.comparison.mistakes import MistakeFinder, MistakeKind, compute_errors
from playground.experiments.comparison.problem import Problem
from playground.experiments.comparison.reading import read_values
from playground.games.keys import read_value
from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.policy import Policy
from playground.mdp.reachability import find_reachable_states
from playground.render.overlay import Overlay
from playground.render.scene import Scene
from playground.text import align_columns, format_count, format_number

DEFAULT_TOLERANCE = 0.001
MAX_LISTED_STATE_COUNT = 5
Tolerance = Annotated[float, Meta(ge=0, le=1e12, description="a number from 0 to 1e12")]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Plottable):
    """It is true if the values match. Arrays are [state] for V, and [state, action] for Q."""

    level: Level
    kind: Literal["V", "Q"]
    policy: str | None  # the name of the evaluated policy; None for the optimum
    tolerance: float
    values: Floats  # the user's
    expected: Floats
    errors: Floats  # `values - expected`; 0 for walls, unreachable states and illegal actions
    state_count: int  # that are compared
    likely_cause: str | None
    cause_kind: MistakeKind | None
    notes: list[str]

    @property
    def max_error(self) -> float:
        return float(np.abs(self.errors).max())

    @property
    def matches(self) -> bool:
        return self.max_error <= self.tolerance

    @property
    def worst_state(self) -> int:
        return int(np.abs(self.state_errors).argmax())

    @property
    def state_errors(self) -> Floats:
        """By state: the error, or for Q that of the action where it is largest."""
        by_action = self.errors.reshape(len(self.errors), -1)
        return by_action[np.arange(len(by_action)), np.abs(by_action).argmax(axis=1)]

    @property
    def wrong_states(self) -> list[int]:
        """Those beyond the tolerance, worst first."""
        sizes = np.abs(self.state_errors)
        states = np.flatnonzero(sizes > self.tolerance)
        return states[np.argsort(-sizes[states], kind="stable")].tolist()

    def build_overlay(self) -> Overlay:
        """Return the errors that are beyond the tolerance."""
        errors = self.state_errors
        is_wrong = np.abs(errors) > self.tolerance
        title = f"error in {self.kind}"
        return Overlay(
            errors, visible_mask=is_wrong, flagged_mask=is_wrong, title=title, is_error=True
        )

    def build_scene(self) -> Scene:
        level, overlay = self.level, self.build_overlay()
        if level.model.active_mask[self.worst_state]:
            return level.look.scene(self.worst_state, overlay=overlay)
        return level.build_initial_scene(overlay)

    def as_json(self) -> dict[str, object]:
        names = ["matches", "max_error", "worst_state", "likely_cause", "cause_kind", "kind"]
        names += ["policy", "tolerance", "wrong_states", "notes"]
        return {name: getattr(self, name) for name in names}

    @property
    def summary(self) -> str:
        target = (
            f"{self.kind}*" if self.policy is None else f"{self.kind} of the policy {self.policy}"
        )
        states = format_count(self.state_count, "state")
        if self.matches:
            return (
                f"It matches {target} in all {states}: the largest error is {self.max_error:.2g}."
            )
        count = len(self.wrong_states)
        return f"It differs from {target} by more than {self.tolerance:g} in {count:,} of {states}."

    def list_table_rows(self) -> list[list[str]]:
        """Return a header, and a row for each of the worst states."""
        rows = [["state", "", "yours", "exact", "error"]]
        for state in self.wrong_states[:MAX_LISTED_STATE_COUNT]:
            index: tuple[int, ...]
            index, name = (state,), self.level.look.describe(state)
            if self.kind == "Q":
                action = int(np.abs(self.errors[state]).argmax())
                index, name = (state, action), f"{name}; {self.level.actions[action]}"
            numbers = (float(array[index]) for array in (self.values, self.expected, self.errors))
            rows.append([str(state), name, *(format_number(number, 4) for number in numbers)])
        return rows

    def format_details(self) -> Iterator[str]:
        if not self.matches:
            yield from align_columns(self.list_table_rows())
        yield from self.list_conclusions()

    def list_conclusions(self) -> Iterator[str]:
        if not self.matches:
            cause = self.likely_cause
            yield f"Likely cause: {cause}" if cause else "No common mistake gives these values."
        yield from self.notes

    def __bool__(self) -> bool:
        return self.matches

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.format_details()])


def compare_values(
    level: Level,
    source: object,
    policy: Policy | None,
    tolerance: object = DEFAULT_TOLERANCE,
    action_order: str | Sequence[str] | None = None,
) -> Comparison:
    """`source` is a path or an array-like. With no `policy`, the reference is the optimum."""
    limit, model = read_value(Tolerance, tolerance, ("tolerance",)), level.model
    notes = list(policy.notes if policy else ())
    values = np.array(read_values(source, level, action_order, notes), float)
    if action_order is not None and values.ndim == 1 and policy is None:
        raise InputError("These are state values, so --action-order does not apply. Leave it out.")
    table = None if policy is None else policy.build_table()
    if policy is not None and table is None:
        raise InputError(
            f"{policy.name}: only a policy that depends on the state alone has exact values. A"
            " search or a bandit learner does not. For code that does, give --exact."
        )
    problem = Problem(model, level.gamma, table)
    expected, mask = problem.solve_values(), find_reachable_states(model)
    state_count, is_terminal = int(mask.sum()), ~model.active_mask
    if values.ndim == 2:
        expected = problem.compute_action_values(expected)
        mask, is_terminal = mask[:, None] & model.legal, is_terminal[:, None]
    checked_mask = mask & ~(is_terminal & ~np.isfinite(values))  # a terminal state may be blank
    errors, mistake = compute_errors(values, expected, checked_mask), None
    if np.abs(errors).max() > limit:
        finder = MistakeFinder(level, problem, values, expected, checked_mask)
        with np.errstate(over="ignore", invalid="ignore"):  # `values` may have diverged
            mistake = finder.find_mistake(limit)
    return Comparison(
        level,
        "V" if values.ndim == 1 else "Q",
        None if policy is None else policy.name,
        limit,
        values,
        expected,
        errors,
        state_count,
        None if mistake is None else mistake.text,
        None if mistake is None else mistake.kind,
        notes,
    )
