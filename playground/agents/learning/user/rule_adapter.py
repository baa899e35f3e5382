"""Adapts a user's `update` function as a tabular learner."""

import math
import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.loop_trainer import Loop
from playground.agents.learning.tabular.learner import TabularLearner
from playground.agents.learning.tabular.loop import Experience, UpdateRule
from playground.agents.learning.user.parameters import find_next_action_parameter
from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.jit import jitable
from playground.text import format_signed
from playground.usercode.loading import build_user_error, seed_global_rngs
lazy from playground.agents.learning.user import compiler
lazy from playground.agents.learning.user.recovery import RecoverableLoop

INDEX_CHECKED_UPDATE_COUNT = 2000


class UserUpdateRule(TabularLearner):
    """Its first updates are always interpreted, where mistakes are easiest to report."""

    is_built_in = False

    def __init__(self, title: str, update: Callable[..., object], level: Level) -> None:
        self.title, self.rule = title, self._interpret_update
        self._update = getattr(update, "py_func", update)  # without the user's @njit
        self._next_action_key = find_next_action_parameter(title, self._update)
        self.uses_next_action = self.is_on_policy = self._next_action_key is not None
        self._interpreted_update_count = 0
        self._negative_index_lines: set[int] = set()
        super().__init__(level)

    def reset_memory(self) -> None:
        seed_global_rngs((self.settings.seed or 0) % 2**32)
        self._initial_q = self.q.copy()
        self.memory = np.zeros(1, np.int64)  # counts the updates that a compiled call completes

    def get_compilable_rule(self) -> UpdateRule | None:
        update = self._compiled_update
        return update and _wrap_update(update.dispatcher, self.uses_next_action)

    def wrap_compiled_loop(self, loop: Loop) -> RecoverableLoop:
        def add_note(reason: str) -> None:
            self.notes.append(f"{self.title} is partly interpreted, and so runs slowly: {reason}.")

        assert self._compiled_update is not None
        return RecoverableLoop(loop, self._update, self._compiled_update, add_note)

    def check_parameters(self) -> None:
        q, was_legal = self.q, np.isfinite(self._initial_q)
        for invalid_mask, reason in (
            (was_legal & ~np.isfinite(q), "but a legal action's value must be finite"),
            (~was_legal & (q != -np.inf), "but an illegal action must stay at -inf"),
        ):
            for state, action in np.argwhere(invalid_mask & self._get_checked_mask())[:1].tolist():
                raise InputError(
                    f"{self.title}: it left q[{state}, {action}] at {q[state, action]}, {reason}."
                    " Change only q[state, action]."
                )

    def list_final_notes(self, has_reward: bool) -> list[str]:
        if not has_reward or ((self.q != self._initial_q) & self._get_checked_mask()).any():
            return self.notes
        hint = "It must write into q, as in q[state, action] += ...; its return value is not used."
        return [*self.notes, f"{self.title} never changed the table. {hint}"]

    @cached_property
    def _compiled_update(self) -> compiler.CompiledUpdate | None:
        try:
            if isinstance(key := self._next_action_key, str):
                raise compiler.NotCompilableError(f"`{key}` is not its eighth positional parameter")
            return compiler.compile_update(self._update, self.uses_next_action)
        except compiler.NotCompilableError as reason:
            self.notes.append(f"{self.title} is not compiled, and so runs slowly: {reason}.")
            return None

    def _get_checked_mask(self) -> Bools:
        """Exclude the illegal actions that `WorldSampler` has marked since the start."""
        return (self.q != -np.inf) | np.isinf(self._initial_q)

    def _interpret_update(
        self, view: memoryview[float], step: Experience, params: Hyperparameters, _: object
    ) -> float:
        q, key = view.obj, self._next_action_key
        self._interpreted_update_count += 1
        if self._interpreted_update_count <= INDEX_CHECKED_UPDATE_COUNT:
            q = np.asarray(q).view(_IndexCheckedArray)
            q.on_negative_index = self._note_negative_index
        try:
            if isinstance(key, str):
                self._update(q, *step[:4], params.alpha, params.gamma, **{key: step.next_action})
            else:
                next_action = step[4 : 4 + self.uses_next_action]
                self._update(q, *step[:4], params.alpha, params.gamma, *next_action)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            context = f"on {format_experience(step, self.level.actions)}"
            raise build_user_error(self.title, error, context) from None
        if not math.isfinite(value := view[step.state, step.action]):
            raise InputError(
                f"{self.title}: on {format_experience(step, self.level.actions)} it set"
                f" q[state, action] to {value}. Illegal actions hold -inf, so leave them out of"
                " sums and means. If the values diverged, look for a wrong sign or a missing"
                " - q[state, action]."
            )
        return math.nan

    def _note_negative_index(self, index: int, line_number: int) -> None:
        if line_number not in self._negative_index_lines:
            self._negative_index_lines.add(line_number)
            self.notes.append(
                f"{self.title}, line {line_number}: the index {index} counts from the end of q."
                " No state or action is negative, so this is probably a mistake."
            )


def format_experience(step: Experience, action_names: tuple[str, ...]) -> str:
    return (
        f"state {step.state}, action {step.action} ({action_names[step.action]}),"
        f" reward {format_signed(step.reward)}, next state {step.next_state}"
    )


class _IndexCheckedArray(np.ndarray):
    """Reports a negative index, which NumPy silently counts from the end."""

    on_negative_index: Callable[[int, int], None] | None = None

    def __getitem__(self, key: Any) -> Any:
        self._check_key(key)
        return np.asarray(self)[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._check_key(key)
        np.asarray(self)[key] = value

    def _check_key(self, key: object) -> None:
        for index in key if isinstance(key, tuple) else [key]:
            if isinstance(index, int | np.integer) and index < 0 and self.on_negative_index:
                self.on_negative_index(int(index), sys._getframe(2).f_lineno)


def _wrap_update(update: Callable[..., object], uses_next_action: bool) -> UpdateRule:
    """Return the compiled update as a rule that counts completed updates, in case one fails."""

    @jitable
    def apply_update(q: Floats, step: Experience, params: Hyperparameters, counter: Ints) -> float:
        state, action, reward, next_state, next_action = step[:5]
        if uses_next_action:
            update(q, state, action, reward, next_state, params.alpha, params.gamma, next_action)
        else:
            update(q, state, action, reward, next_state, params.alpha, params.gamma)
        if not math.isfinite(q[state, action]):
            raise FloatingPointError
        counter[0] += 1
        return math.nan

    return apply_update
