"""A learner for bandits. An episode is one run of its algorithm, from no knowledge of the arms."""

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, convert

from playground import limits
from playground.agents.learning.bandit.loop import Schedules, SelectArm, UpdateArm
from playground.agents.learning.bandit.policy import BanditPolicy
from playground.agents.learning.explanation import UpdateRecord, format_change, format_value
from playground.agents.learning.hyperparameters import ALPHA, EPSILON, INITIAL_Q
from playground.agents.learning.learner import Learner
from playground.agents.learning.registry import (
    BUILT_IN_LEARNERS,
    bind_settings,
    find_built_in_name,
    list_learner_names,
    read_settings,
)
from playground.agents.learning.settings import (
    EPISODES,
    SAMPLE_AVERAGE,
    Schedule,
    Setting,
    Settings,
    serialize_settings,
)
from playground.errors import InputError
from playground.formats.parameter_file import AgentParameters, report_damage
from playground.games.bandit.rules import Bandit
from playground.games.level import Level

FAMILY = "bandit"
DEFAULT_EPISODE_COUNT, DEFAULT_STEP_COUNT = 2000, 2_000_000  # whichever is shorter

PositiveNumber = Annotated[
    float, Meta(ge=1e-12, le=limits.REWARD, description="a number from 1e-12 to 1e12")
]


class Pull(NamedTuple):
    """What one step did to the estimate of its arm."""

    reward: float
    old_estimate: float
    new_estimate: float
    alpha: float
    score: float  # that of the arm, when it was selected
    choice: str  # as in `UpdateRecord`


class BanditLearner(Learner):
    """`BanditTrainer` runs it. Its two rules are plain functions, so Numba can compile them."""

    select_arm: SelectArm
    update_arm: UpdateArm
    uses_normals = False  # `Draw.normals` is filled
    step_index = 0  # in the episode
    estimate_name = "Q"
    score_name = ""  # of `Arms.scores`, if they differ from the estimates
    learns_policy, has_parameters = False, True

    def __init__(self, level: Level) -> None:
        super().__init__(level)
        if not isinstance(level.world, Bandit):
            raise InputError(
                f"{self.title} is for bandits, and {level.id} is none. Use a level such as"
                " textbook/testbed, or a learner such as q-learning."
            )
        self.bandit: Bandit[object] = level.world
        fix_hint = "Give a lower max_steps."
        limits.require_within(level.max_steps, limits.CURVE_POINTS, "steps per episode", fix_hint)
        self._saved_settings = Settings()
        # Defaults are in the units of the rewards, and do not depend on which arm is which.
        means, stds = np.array(self.bandit.distributions).T
        self.typical_mean = float(means.mean())
        self.arm_mean_std = float(np.hypot(means.std(), self.bandit.mean_std))
        self.typical_reward_std = float(stds.max()) or self.arm_mean_std / 100 or 1.0

    def get_defaults(self) -> dict[Setting[object], object]:
        """Return the defaults that depend on the algorithm or on the level."""
        return {}

    def get_options(self) -> object:
        """Return the `options` argument of the rules."""
        return None

    def resume_from_parameters(self, agent: AgentParameters) -> None:
        """No estimate outlives an episode, so an agent has only its settings to pass on."""
        if agent.family != FAMILY:
            super().resume_from_parameters(agent)
        with report_damage():
            settings = read_settings(convert(agent.options["settings"], dict[str, object]))
            self._saved_settings = bind_settings(self, settings)

    def configure(self, settings: Settings) -> None:
        episode_count = min(DEFAULT_STEP_COUNT // self.level.max_steps, DEFAULT_EPISODE_COUNT)
        saved = {item: self._saved_settings.get_value(item) for item in self.declared_settings}
        settings = settings.with_defaults(saved).with_defaults({EPISODES: max(episode_count, 1)})
        super().configure(settings.with_defaults(self.get_defaults()))

    def initialize(self) -> None:
        """A hyperparameter decays within each episode."""
        alpha, epsilon = (self.settings.get_value(item) for item in (ALPHA, EPSILON))
        fractions = np.linspace(0, 1, self.level.max_steps)
        self.schedules = Schedules(
            (alpha or SAMPLE_AVERAGE).interpolate_geometric(fractions),
            (epsilon or Schedule(0, 0)).interpolate_quadratic(fractions),
            alpha in (None, SAMPLE_AVERAGE),
            float(self.settings.get_value(INITIAL_Q) or 0),
        )

    def apply_schedules(self, fraction: float) -> None:
        """They follow the episode, and not the run."""
        super().apply_schedules(self.step_index / max(self.level.max_steps - 1, 1))

    def explain_pull(self, pull: Pull) -> UpdateRecord:
        score = f"its {self.score_name} was {format_value(pull.score)}" if self.score_name else ""
        change = format_change(pull.old_estimate, pull.alpha, pull.reward)
        target = "the reward R", format_value(pull.reward)
        return UpdateRecord(pull.choice, target, change, score, "Q(A)")

    def get_policy(self) -> BanditPolicy:
        """The policy is the algorithm itself: it explores and learns in each episode."""
        return BanditPolicy(self, self.export_policy(), self.title)

    def export_policy(self) -> AgentParameters:
        settings = serialize_settings(self.settings)
        settings = {
            key: settings[key] for key in settings if key not in ("steps", "episodes", "seed")
        }
        settings["learner"] = find_built_in_name(self.settings.learner)
        return AgentParameters.from_level(self.level, FAMILY, {}, {"settings": settings})


def build_bandit_policy(agent: AgentParameters, level: Level, name: str) -> BanditPolicy:
    values = agent.options["settings"]
    if not isinstance(values, dict) or values["learner"] not in list_learner_names("bandit"):
        raise ValueError("its settings name no bandit learner")
    learner = BUILT_IN_LEARNERS[values["learner"]].load_class()(level)
    assert isinstance(learner, BanditLearner)
    learner.configure(bind_settings(learner, read_settings(values)))
    learner.initialize()
    return BanditPolicy(learner, agent, name)
