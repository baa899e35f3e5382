"""Compares a learner with a built-in one, update by update."""

import math
import sys

import numpy as np

from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.learner import Learner
from playground.agents.learning.registry import BUILT_IN_LEARNERS, find_built_in_name
from playground.agents.learning.settings import Settings
from playground.agents.learning.tabular.learner import TabularLearner
from playground.agents.learning.tabular.loop import Experience
from playground.agents.learning.user.mistakes import EDGE_CASE_CAUSE, list_common_mistakes
from playground.agents.learning.user.rule_adapter import format_experience
from playground.errors import InputError
from playground.mdp.arrays import Floats
from playground.text import quote_value

REFERENCE_NAMES = ("q-learning", "sarsa", "expected-sarsa")
SMALL_TABLE_SIZE = 20_000  # a larger table is compared in two rows a step, and periodically in full


class UpdateMismatchError(Exception):
    """The first update on which two learners disagree. It also holds the fields for `--json`."""

    def __init__(self, message: str, **json_fields: object) -> None:
        super().__init__(message)
        self.json_fields = json_fields


class ReferenceCheckedLearner(TabularLearner):
    """The learner selects the actions. At each step, the reference updates a copy of its table."""

    is_built_in = False
    step_cost = 3

    def __init__(self, learner: Learner, against: str) -> None:
        name = find_built_in_name(against)
        if name not in REFERENCE_NAMES:
            raise InputError(
                f"--against {quote_value(against)}: choose {', '.join(REFERENCE_NAMES)}. Only their"
                " updates depend on the table and one step alone, as an update function's do."
            )
        if not isinstance(learner, TabularLearner):
            raise InputError(
                f"{learner.title}: --against compares update functions, and this is a class. Move"
                " its update into a function, and give that."
            )
        reference = BUILT_IN_LEARNERS[name].load_class()(learner.level)
        assert isinstance(reference, TabularLearner)
        self._learner, self._reference, self._reference_name = learner, reference, name
        self.title, self.declared_settings = learner.title, learner.declared_settings
        self.rule = self._compare_update
        self.uses_next_action = learner.uses_next_action or reference.uses_next_action
        self.is_on_policy = self.uses_next_action
        # Whether its update needs only a table and a step.
        self._can_probe = not learner.is_built_in or any(
            type(learner) is BUILT_IN_LEARNERS[key].load_class() for key in REFERENCE_NAMES
        )
        self._update_count = 0
        # The latest step that changed state and did not end its episode.
        self._ordinary_step: tuple[Experience, Hyperparameters] | None = None
        super().__init__(learner.level)

    @property
    def sample_count(self) -> int:
        return self._learner.sample_count

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        self._learner.settings = self.settings

    def reset_memory(self) -> None:
        self._reference_q = self.q.copy()
        self._learner.adopt_table(self)
        self._learner.reset_memory()

    def prepare_memory(self, step_count: int) -> object:
        return self._learner.prepare_memory(step_count)

    def list_q_tables(self) -> list[Floats]:
        return self._learner.list_q_tables()

    def get_compilable_rule(self) -> None:
        return None

    def check_parameters(self) -> None:
        self._learner.check_parameters()
        actual = np.where(self.q == -np.inf, self._reference_q, self.q)
        for state, action in _list_differing_pairs(actual, self._reference_q)[:1]:
            cause = f"It changed q[{state}, {action}] on a step from another state."
            raise UpdateMismatchError(f"By update {self._update_count:,}: {cause}", cause=cause)

    def check_unrewarded_run(self) -> None:
        """On a table of zeros nearly any rule agrees, so probe it on other values."""
        if self._ordinary_step is None or not self._can_probe:
            return
        if (cause := self._diagnose_cause(*self._ordinary_step)) != EDGE_CASE_CAUSE:
            line = (
                f"No reward was seen, so the {self._update_count:,} updates show nothing. On a"
                f" synthetic table, {self.title} differs from {self._reference.title}."
            )
            raise UpdateMismatchError(line + _format_cause(cause), cause=cause)

    def list_final_notes(self, has_reward: bool) -> list[str]:
        note = f"All {self._update_count:,} updates agree with {self._reference.title}."
        return [note, *self._learner.list_final_notes(has_reward)]

    def _compare_update(
        self, view: memoryview[float], step: Experience, params: Hyperparameters, memory: object
    ) -> float:
        q, expected = self.q, self._reference_q
        rows = slice(None) if q.size <= SMALL_TABLE_SIZE else [step.state, step.next_state]
        old_rows = expected[rows] = q[rows].copy()
        old_value, next_values = q[step.state, step.action], q[step.next_state].copy()
        self._reference.rule(expected.data, step, params, None)
        td_error = self._learner.rule(view, step, params, memory)
        self._update_count += 1
        if not step.is_last and step.state != step.next_state:
            self._ordinary_step = step, params
        if not (q[rows] == expected[rows]).all():
            operands = np.append(next_values, [step.reward, old_value])
            scale = np.abs(operands[np.isfinite(operands)]).max()
            if _list_differing_pairs(q[rows], expected[rows], scale):
                old_q = expected.copy()
                old_q[rows] = old_rows
                raise self._build_error(old_q, step, params, scale)
            expected[rows] = q[rows]  # so that rounding errors do not accumulate
        return td_error

    def _build_error(
        self, old_q: Floats, step: Experience, params: Hyperparameters, scale: float
    ) -> UpdateMismatchError:
        q, expected, reference_title = self.q, self._reference_q, self._reference.title
        experience = format_experience(step, self.level.actions)
        if self.uses_next_action:
            next_action_name = self.level.actions[step.next_action]
            experience += f", next action {step.next_action} ({next_action_name})"
        next_values = ", ".join(f"{value:.6g}" for value in old_q[step.next_state])
        lines = [
            f"Update {self._update_count:,} differs from {reference_title}.",
            f"  {experience}",
            f"  alpha {params.alpha:.6g}, gamma {params.gamma:g},"
            f" q[{step.next_state}] = [{next_values}]",
        ]
        entries = []
        for state, action in _list_differing_pairs(q, expected, scale)[:4]:
            old, actual, built_in = (table[state, action] for table in (old_q, q, expected))
            lines.append(
                f"  q[{state}, {action}] was {old:.8g}. {self.title} made it {actual:.8g};"
                f" {reference_title} makes it {built_in:.8g}."
            )
            values = {"before": old, "yours": actual, "built_in": built_in}
            entries.append({"state": state, "action": action, **values})
        cause = self._diagnose_cause(step, params) if self._can_probe else None
        fields = dict(zip(step._fields[: 4 + self.uses_next_action], step, strict=False))
        fields |= {"update": self._update_count, "alpha": params.alpha, "gamma": params.gamma}
        message = "\n".join(lines) + _format_cause(cause)
        return UpdateMismatchError(message, **fields, entries=entries, cause=cause)

    def _diagnose_cause(self, step: Experience, params: Hyperparameters) -> str | None:
        """Probe the rule on a table of distinct values: on equal ones, many mistakes coincide."""
        row_count, action_count = self.q.shape
        old_q = np.random.default_rng(0).uniform(1, 2, (max(row_count, 2), action_count))
        state, next_state, action = step.state, step.next_state, min(1, action_count - 1)
        if step.is_last or state == next_state:
            next_state = (state + 1) % len(old_q)
        old_q[next_state].sort()
        old_q[(next_state + 1) % len(old_q), action] = 2.5  # the maximum of the whole table
        next_action = 2 if action_count > 3 else 0  # if possible, neither the min nor the max
        probe = Experience(state, action, 0.7, next_state, next_action, False, step.uniform_samples)
        params, new_q = params._replace(alpha=0.3, gamma=0.8), old_q.copy()
        try:
            self._learner.rule(new_q.data, probe, params, None)
        except InputError:
            return None
        changed_pairs = _list_differing_pairs(new_q, old_q)
        if not changed_pairs:
            return "it does not change the table. Write into q, with q[state, action] += ..."
        if changed_pairs != [[state, action]]:
            entry = "q[next_state, ...]" if changed_pairs[0][0] == next_state else "another entry"
            return f"the wrong state or action: it changes {entry}, not just q[state, action]."
        mistakes = list_common_mistakes(old_q, probe, params, self._reference_name)
        new_value = new_q[state, action]
        return next((cause for value, cause in mistakes if math.isclose(new_value, value)), None)


def _format_cause(cause: str | None) -> str:
    return f"\nLikely cause: {cause}" if cause else ""


def _list_differing_pairs(actual: Floats, expected: Floats, scale: float = 0) -> list[list[int]]:
    """Return the first [state, action] pairs that differ by more than rounding error.

    `scale` is the update's largest operand, which bounds the rounding error after cancellation.
    """
    tolerance = max(1e-13 * scale, sys.float_info.min)  # subnormals lose relative precision
    return np.argwhere(~np.isclose(actual, expected, rtol=1e-9, atol=tolerance))[:10].tolist()
