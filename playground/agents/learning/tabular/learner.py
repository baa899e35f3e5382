"""A learner whose parameters are a Q-table, and whose algorithm is one update rule."""

import numpy as np

from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.hyperparameters import ALPHA, INITIAL_Q, TABULAR_SETTINGS
from playground.agents.learning.learner import Learner
from playground.agents.learning.loop_trainer import CompiledLoop, Loop
from playground.agents.learning.settings import EPISODES, SAMPLE_AVERAGE, STEPS, Setting, Settings
from playground.agents.learning.tabular import defaults, explanation
from playground.agents.learning.tabular.loop import UpdateRule
from playground.agents.learning.tabular.table import create_q_table
from playground.agents.policies.table import GreedyPolicy
from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.policy import Policy

NEARLY_UNDISCOUNTED_GAMMA = 0.999
EXPLICIT_GAMMA_NOTE = (
    "It learned with gamma 1, as given. Waiting costs nothing here, so its value can equal that of"
    " winning, and the greedy policy may never finish. A gamma such as 0.999 prevents that."
)
REPLACED_GAMMA_NOTE = (
    f"It learned with gamma {NEARLY_UNDISCOUNTED_GAMMA}, and is evaluated with gamma 1. With no"
    " discount, waiting would have the value of winning. To learn with gamma 1, give --gamma 1."
)
RESUMED_AVERAGE_NOTE = (
    "With alpha 1/n, the counts start again from 0, so the first update of each resumed value"
    " replaces it. A constant alpha builds on the resumed table."
)


def choose_gamma(level: Level) -> tuple[float, str]:
    """Return the gamma with which to learn action values, and a note if it needs attention."""
    if not defaults.has_zero_cost_cycle(level):
        return level.gamma, ""
    if "gamma" in level.changes:
        return level.gamma, EXPLICIT_GAMMA_NOTE
    return NEARLY_UNDISCOUNTED_GAMMA, REPLACED_GAMMA_NOTE


class TabularLearner(Learner):
    """`TabularTrainer` runs it. `rule` is a plain function of arrays, so Numba can compile it."""

    declared_settings: tuple[Setting[object], ...] = TABULAR_SETTINGS
    has_q_table = supports_sample_average = True
    rule: UpdateRule
    memory: object = None  # what the rule stores besides `q`
    uses_next_action = False  # A' is selected before the update
    is_on_policy = False  # its target uses the behaviour policy
    next_value_formula = ""  # if its target is R + gamma times this, for `explain_update`

    def __init__(self, level: Level) -> None:
        super().__init__(level)
        if not self.world.is_tabular:
            if self.world.observation_bounds is not None:
                raise InputError(
                    f"{self.title} needs a Q-table, but {level.id} has no state numbers, because"
                    f" {self.world.missing_model_reason}. Use --learner ppo or dqn."
                )
            raise InputError(
                f"{self.title} needs a Q-table, but the world of {level.id} defines no"
                " observation_count. Define it, or train a class with the methods act and learn."
            )
        self._resumed_table: Floats | None = None

    @property
    def sample_count(self) -> int:
        """The length of `Experience.uniform_samples`."""
        return 0

    @property
    def default_step_count(self) -> int:
        has_arrays = self.world.model is not None or self.level.is_self_play
        if not has_arrays or self.get_compilable_rule() is None:
            return super().default_step_count
        # An episode of self-play is short, so a trace or an n-step return adds little to a step.
        step_cost = 1 if self.level.is_self_play and self.is_on_policy else self.step_cost
        return defaults.choose_compiled_step_count(self.level) // step_cost

    def resume_from(self, q: Floats) -> None:
        shape = self.world.observation_count, len(self.level.actions)
        if np.shape(q) != shape:
            raise InputError(
                f"{self.level.id}: cannot resume from a table of shape {np.shape(q)}. This level"
                f" needs shape {shape}."
            )
        self._resumed_table = q

    def configure(self, settings: Settings) -> None:
        """The user's values take precedence, then the world's, then those of defaults.py."""
        values, declared = self.world.training_defaults, (STEPS, EPISODES, *self.declared_settings)
        settings = settings.with_defaults(
            {item: item.parse_value(values[item.name]) for item in declared if item.name in values}
        )
        settings = self._with_default_length(settings)
        is_resumed = self._resumed_table is not None
        traits = self.step_cost, self.is_on_policy, is_resumed
        super().configure(defaults.choose_hyperparameters(settings, self.level, *traits))

    def initialize(self) -> None:
        table, initial_q = self._resumed_table, self.settings.get_value(INITIAL_Q) or 0.0
        self.q, self.state_rows = create_q_table(self.world, initial_q if table is None else table)
        if table is not None and self.settings.get_value(ALPHA) == SAMPLE_AVERAGE:
            self.notes.append(RESUMED_AVERAGE_NOTE)
        self.check_interval = 20 * self.q.size
        self.gamma, self.gamma_note = choose_gamma(self.level)

    def adopt_table(self, other: TabularLearner) -> None:
        """In place of `initialize`: share the Q-table of `other`, and its gamma."""
        self.q, self._resumed_table = other.q, other._resumed_table
        self.gamma, self.gamma_note = other.gamma, other.gamma_note
        self.check_interval = other.check_interval

    def reset_memory(self) -> None:
        """Create `memory`, if the rule has any."""

    def prepare_memory(self, step_count: int) -> object:
        """Return the rule's `memory` argument for the next `step_count` steps."""
        return self.memory

    def list_q_tables(self) -> list[Floats]:
        """Return every table in which illegal actions must be -inf, starting with `q`."""
        return [self.q]

    def get_compilable_rule(self) -> UpdateRule | None:
        return self.rule

    def wrap_compiled_loop(self, loop: Loop) -> CompiledLoop:
        """The wrapper returns None to have the next steps interpreted."""
        return loop

    def explain_update(self, update: explanation.TableUpdate) -> UpdateRecord:
        if self.next_value_formula:
            return explanation.explain_td_update(update, self.next_value_formula)
        return explanation.explain_value_change(update, "its own rule")

    def get_q_table(self) -> Floats:
        return self.q[: self.world.observation_count].copy()

    def get_policy(self) -> Policy:
        return GreedyPolicy(self.level, self.get_q_table(), self.title)

    def export_policy(self) -> Floats:
        return self.get_q_table()
