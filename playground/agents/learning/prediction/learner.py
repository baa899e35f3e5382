"""A learner that estimates the state values of a fixed policy. Its method is one update rule."""

from abc import abstractmethod
from typing import Annotated, Literal, NamedTuple, cast

import numpy as np
from msgspec import Meta

from playground import limits
from playground.agents.learning.explanation import UpdateRecord, format_change, format_value
from playground.agents.learning.hyperparameters import ALPHA, INITIAL_VALUE
from playground.agents.learning.learner import DivergenceError, Learner
from playground.agents.learning.prediction.loop import PredictionRule, Runs
from playground.agents.learning.prediction.table import ValueTable
from playground.agents.learning.settings import (
    EPISODES,
    SAMPLE_AVERAGE,
    Schedule,
    Setting,
    Settings,
    build_integer_type,
)
from playground.agents.policies.loader import load_policy
from playground.agents.policies.options import PolicySpec
from playground.agents.policies.parametric import build_parametric_policy
from playground.agents.policies.predicted import FAMILY, read_predicted_values
from playground.errors import InputError, LevelError
from playground.formats.agent_file import sample_observation_names
from playground.formats.parameter_file import AgentParameters
from playground.games.keys import Flag
from playground.games.level import Level
from playground.mdp.arrays import Bools, Floats
from playground.mdp.evaluation.exact import compute_policy_values
from playground.mdp.policy import Policy, RandomPolicy, Step
from playground.mdp.reachability import find_decision_states

DEFAULT_EPISODE_COUNT = 1000


class UncheckedSetting[T](Setting[T]):
    """`load_policy` validates it."""

    def parse_value(self, value: object) -> T:
        return cast(T, value)


POLICY = UncheckedSetting[PolicySpec]("policy", object, "P", "The policy.", is_parameter=True)
EXACT = Setting[bool]("exact", Flag, "B", "Tabulate the policy's code.", is_parameter=True)
TableKindName = Annotated[Literal["q", "probabilities"], Meta(description="q or probabilities")]
TABLE = Setting[Literal["q", "probabilities"]]("table", TableKindName, "K", "", is_parameter=True)
ACTION_ORDER = UncheckedSetting[str]("action_order", object, "A,B", "", is_parameter=True)
RUNS = Setting(
    "runs",
    build_integer_type(1, limits.PREDICTION_RUNS),
    "N",
    "Independent repetitions, whose results are averaged.",
    default=1,
    is_parameter=True,
)
PREDICTION_SETTINGS = ALPHA, POLICY, EXACT, TABLE, ACTION_ORDER, INITIAL_VALUE, RUNS


class ValueUpdate(NamedTuple):
    """The latest update of a step."""

    state: int
    old_value: float
    alpha: float
    target: float


class PredictionLearner(Learner):
    """`PredictionTrainer` runs it. `rule` is a plain function, so Numba can compile it.

    V is indexed by the model's state or, without a model, by observation index.
    """

    declared_settings: tuple[Setting[object], ...] = PREDICTION_SETTINGS
    supports_sample_average = True
    learns_policy, has_parameters = False, True
    rule: PredictionRule
    memory: object = None  # what the rule stores besides the table; empty between episodes
    default_alpha = Schedule(0.5, 0.005)

    def __init__(self, level: Level) -> None:
        super().__init__(level)
        if self.world.model is None and not self.world.is_tabular:
            raise InputError(
                f"{self.title} needs a table of values, but {level.id} has too many states for one."
            )
        self._resumed_agent: AgentParameters | None = None

    @property
    def value_count(self) -> int:
        model = self.world.model
        return self.world.observation_count if model is None else model.state_count

    def resume_from_parameters(self, agent: AgentParameters) -> None:
        if agent.family != FAMILY:
            super().resume_from_parameters(agent)
        self._resumed_agent = agent

    def configure(self, settings: Settings) -> None:
        if self._resumed_agent is None:
            settings = settings.with_defaults({POLICY: "random", INITIAL_VALUE: 0.0})
        defaults = {EPISODES: DEFAULT_EPISODE_COUNT, ALPHA: self.default_alpha}
        super().configure(settings.with_defaults(defaults))
        self.run_count = self.get_setting(RUNS)
        if self.settings.steps and self.run_count > 1:
            raise LevelError("Several runs need a length in episodes, not in steps.", ("steps",))
        episode_count = self.settings.episodes or 0
        limits.require_within(episode_count, limits.CURVE_POINTS, "episodes", "Give fewer.")

    def initialize(self) -> None:
        get_value, model, agent = self.settings.get_value, self.world.model, self._resumed_agent
        self.initial_values = np.zeros(self.value_count + (model is None))
        self.initial_values[: self.value_count] = (
            read_predicted_values(agent, self.level) if agent else get_value(INITIAL_VALUE)
        )
        spec = get_value(POLICY)
        if spec is None and agent is not None:
            spec = build_parametric_policy(agent, self.level, "saved")
        self.policy = load_policy(
            "random" if spec is None else spec,
            self.level,
            exact=bool(get_value(EXACT)),
            table=get_value(TABLE),
            action_order=get_value(ACTION_ORDER),
        )
        self.notes += self.policy.notes
        self.reset_memory()
        self.probabilities = None if model is None else self.policy.build_table()
        self.true_values: Floats | None = None
        self.state_mask: Bools | None = None  # the non-terminal states that the policy can reach
        self.check_interval = 20 * self.value_count
        if model is not None:
            self.initial_values[~model.active_mask] = 0
        self.table, self.runs = ValueTable.from_values(self.initial_values), self._create_runs()
        self.visit_counts = np.zeros(len(self.initial_values), np.int64)
        if model is not None and self.probabilities is not None:
            self.state_mask = find_decision_states(model, self.probabilities > 0)
            self.true_values = compute_policy_values(model, self.probabilities, self.gamma)
            self._check_true_values(self.true_values[self.state_mask])
        else:
            reason = f"{self.level.id} has no exact model" if model is None else ""
            reason = reason or (
                "the policy is no table. For code that depends only on the state, give --exact"
            )
            self.notes.append(f"The true values and the error are unknown, because {reason}.")

    def reset_memory(self) -> None:
        """Create `memory`, if the rule has any."""

    @abstractmethod
    def explain_update(self, step: Step, update: ValueUpdate | None) -> UpdateRecord:
        """`update` is None if `step` changed no value."""

    def describe_update(
        self, formula: str, update: ValueUpdate, side_effect: str = ""
    ) -> UpdateRecord:
        change = format_change(update.old_value, update.alpha, update.target)
        target = formula, f"= {format_value(update.target)}"
        return UpdateRecord("", target, change, side_effect, f"V({update.state})")

    def get_values(self) -> Floats:
        """Return the mean over the runs that have ended or, if none has, the current estimates."""
        count = self.runs.ended_count[0]
        values = self.runs.value_sums / count if count else self.table.values.copy()
        return values[: self.value_count]

    def get_policy(self) -> Policy:
        return self.policy

    def export_policy(self) -> AgentParameters:
        """It holds the estimates, and the policy if that is a table."""
        arrays = {"values": self.get_values()}
        if self.probabilities is not None:
            arrays["probabilities"] = self.probabilities
        options: dict[str, object] = {"observations": sample_observation_names(self.level)}
        if type(self.policy) is RandomPolicy:  # it has no table on a level with no model
            options["is_random"] = True
        return AgentParameters.from_level(self.level, FAMILY, arrays, options)

    def check_parameters(self) -> None:
        if not np.isfinite([self.table.values, self.runs.value_sums]).all():
            self.has_diverged = True
            raise DivergenceError(
                f"{self.title} diverged by step {self.visit_counts.sum():,}: a value is NaN or"
                " inf. Use a smaller alpha."
            )

    def _create_runs(self) -> Runs:
        alpha, episode_count = self.get_setting(ALPHA), self.settings.episodes or 0
        alpha_ratio = 1.0
        if episode_count and alpha != SAMPLE_AVERAGE:  # it decays within each run
            alpha_ratio = (alpha.last / alpha.first) ** (1 / max(episode_count - 1, 1))
        sums = np.zeros(len(self.initial_values)), np.zeros(1, np.int64)
        return Runs(episode_count, alpha_ratio, self.initial_values, *sums)

    def _check_true_values(self, values: Floats) -> None:
        if not np.isfinite(values).all():
            raise InputError(
                f"{self.policy.name}: with gamma {self.gamma:g}, its values on {self.level.id} are"
                " not finite, because it can collect rewards for ever. Give a --gamma below 1."
            )
