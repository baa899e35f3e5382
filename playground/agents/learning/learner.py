"""The interface of a learning algorithm.

To add one, subclass `StepwiseLearner`, or `TabularLearner` for an update rule on a Q-table, and
add a line to `registry.BUILT_IN_LEARNERS`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence

import numpy as np

from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.policy_file import PolicyExport
from playground.agents.learning.settings import STEPS, Setting, Settings
from playground.errors import InputError
from playground.formats.parameter_file import AgentParameters
from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.policy import Policy, ValueEstimates
lazy from playground.games.tictactoe.self_play import SelfPlayWorld

INTERPRETED_STEP_COUNT = 300_000  # the default length of a run that is not compiled
DIVERGENCE_FACTOR = 100  # times the largest possible return; a value beyond that has diverged


class DivergenceError(InputError):
    """The learner's parameters have become meaningless, so they must not be saved."""


class Learner(ABC):
    """One algorithm in one run. It owns its parameters, which `initialize` creates."""

    title: str
    declared_settings: tuple[Setting[object], ...] = ()  # besides the run's length and seed
    unused_setting_hint = ""  # how to make it use another setting, with a field {name}
    exploration_hint = (
        "Train for longer, explore more (a higher epsilon or initial Q), or raise max_steps."
    )
    step_cost = 1  # the approximate time of a step, relative to Q-learning's
    is_built_in = True
    supports_sample_average = False  # it takes alpha = 1/n
    has_q_table = False  # its policy is greedy in a Q-table, which can be shown and saved
    has_parameters = False  # `export_policy` returns `AgentParameters`
    is_stochastic = False  # its learned policy samples its actions, and is not greedy
    learns_policy = True  # otherwise its trainer's `compute_measures` gives its result
    run_count = 1  # independent repetitions, each of the length that the settings give
    has_diverged = False  # it has raised `DivergenceError`
    check_interval: float = math.inf  # steps between calls of `check_parameters`
    gamma_note = ""  # why `gamma` needs the user's attention, if it does
    settings: Settings  # with the defaults filled in
    hyperparameters: Hyperparameters

    def __init__(self, level: Level) -> None:
        self.level, self.world, self.gamma = level, level.world, level.gamma
        self.notes: list[str] = []  # for the user; they may be shown during the run
        self.diagnostics: dict[str, float] = {}  # of the latest update, such as loss and entropy

    @property
    def default_step_count(self) -> int:
        return INTERPRETED_STEP_COUNT // self.step_cost

    def resume_from(self, q: Floats) -> None:
        """Make `initialize` start from the Q-table `q`."""
        raise InputError(f"{self.title} cannot resume from a Q-table. Train it without --from.")

    def resume_from_parameters(self, agent: AgentParameters) -> None:
        """Make `initialize` start from `agent`, which `export_policy` returned."""
        raise InputError(
            f"{self.title} cannot resume from this agent, which another kind of learner saved."
            " Leave out --learner, or train without --from."
        )

    def configure(self, settings: Settings) -> None:
        """Set `self.settings` to `settings` with the defaults filled in."""
        defaults = {setting: setting.default for setting in self.declared_settings}
        self.settings = self._with_default_length(settings).with_defaults(defaults)

    def get_setting[T](self, setting: Setting[T]) -> T:
        """Return the value of a setting that always has one after `configure`."""
        value = self.settings.get_value(setting)
        assert value is not None, setting.name
        return value

    @abstractmethod
    def initialize(self) -> None:
        """Create the parameters, after `configure`."""

    def apply_schedules(self, fraction: float) -> None:
        """Set `hyperparameters` for the point at `fraction` of the run."""
        self.hyperparameters = Hyperparameters.from_settings(self.settings, self.gamma, fraction)

    @abstractmethod
    def get_policy(self) -> Policy:
        """Return the policy that it has learned so far, without exploration."""

    def build_opponent_policy(self) -> Policy | None:
        """In self-play, return the opponent of the next stage, or None to keep the current one."""
        return self.get_policy()

    def update_world_opponent(self) -> None:
        """In self-play, make `build_opponent_policy` the opponent in `world`."""
        assert isinstance(self.world, SelfPlayWorld)
        if (opponent := self.build_opponent_policy()) is not None:
            self.world.opponent = opponent

    @abstractmethod
    def export_policy(self) -> PolicyExport:
        """Return that policy in the form that is saved."""

    def estimate_values(self, states: Sequence[Hashable]) -> ValueEstimates:
        """Return the current estimates for `states`. With a Q-table, V is the maximum of Q."""
        world, policy, shape = self.world, self.get_policy(), (len(states), len(self.level.actions))
        probabilities = np.reshape([policy.get_probabilities(state) for state in states], shape)
        if (q := self.get_q_table()) is None:
            return ValueEstimates(None, None, probabilities)
        action_mask = np.reshape([world.get_action_mask(state) for state in states], shape)
        rows = [world.get_observation_index(state) for state in states]
        action_values = np.where(action_mask, q[rows], -np.inf)
        return ValueEstimates(action_values.max(axis=1), action_values, probabilities)

    def get_q_table(self) -> Floats | None:
        """With `has_q_table`, return a copy of Q[observation, action], with -inf if illegal."""
        return None

    def get_partial_q_table(self) -> Floats | None:
        """Without `has_q_table`, return a table that is correct in the current state, to draw."""
        return None

    def finish_run(self) -> None:  # noqa: B027
        """Called after the last step, also if the user has stopped the run early."""

    def check_parameters(self) -> None:  # noqa: B027
        """Raise an error if the parameters are invalid."""

    def check_unrewarded_run(self) -> None:  # noqa: B027
        """Called at the end of a run in which every reward was 0."""

    def list_final_notes(self, has_reward: bool) -> list[str]:
        return self.notes

    def _with_default_length(self, settings: Settings) -> Settings:
        has_length = settings.steps or settings.episodes
        return settings if has_length else settings.with_value(STEPS, self.default_step_count)
