"""The built-in learners, and the settings that they declare."""

import os
from collections.abc import Mapping
from importlib import import_module
from typing import Literal, NamedTuple

from playground.agents.learning.hyperparameters import ALPHA
from playground.agents.learning.learner import Learner
from playground.agents.learning.option_settings import OPTION_SETTINGS
from playground.agents.learning.params import PARAMS, parse_params
from playground.agents.learning.settings import (
    DEFAULT_LEARNER,
    EPISODES,
    SAMPLE_AVERAGE,
    SEED,
    STEPS,
    Setting,
    Settings,
)
from playground.errors import InputError, LevelError, suggest_name
from playground.games.level import Level

type LearnerKind = Literal["tabular", "bandit", "prediction", "linear", "neural"]


class BuiltInLearner(NamedTuple):
    kind: LearnerKind
    class_path: str  # "module:Class" in algorithms/, which is imported on first use

    def load_class(self) -> type[Learner]:
        module_name, class_name = self.class_path.split(":")
        return getattr(import_module(f".algorithms.{module_name}", __package__), class_name)


BUILT_IN_LEARNERS = {
    "q-learning": BuiltInLearner("tabular", "q_learning:QLearning"),
    "sarsa": BuiltInLearner("tabular", "sarsa:Sarsa"),
    "expected-sarsa": BuiltInLearner("tabular", "expected_sarsa:ExpectedSarsa"),
    "double-q": BuiltInLearner("tabular", "double_q:DoubleQ"),
    "monte-carlo": BuiltInLearner("tabular", "monte_carlo:MonteCarlo"),
    "sarsa-lambda": BuiltInLearner("tabular", "sarsa_lambda:SarsaLambda"),
    "n-step-sarsa": BuiltInLearner("tabular", "n_step_sarsa:NStepSarsa"),
    "dyna-q": BuiltInLearner("tabular", "dyna_q:DynaQ"),
    "epsilon-greedy": BuiltInLearner("bandit", "epsilon_greedy:EpsilonGreedy"),
    "ucb": BuiltInLearner("bandit", "ucb:UpperConfidenceBound"),
    "thompson": BuiltInLearner("bandit", "thompson:ThompsonSampling"),
    "gradient-bandit": BuiltInLearner("bandit", "gradient_bandit:GradientBandit"),
    "td": BuiltInLearner("prediction", "td_zero:TemporalDifference"),
    "n-step-td": BuiltInLearner("prediction", "n_step_td:NStepTemporalDifference"),
    "td-lambda": BuiltInLearner("prediction", "td_lambda:TemporalDifferenceLambda"),
    "monte-carlo-prediction": BuiltInLearner(
        "prediction", "monte_carlo_prediction:MonteCarloPrediction"
    ),
    "linear-sarsa": BuiltInLearner("linear", "linear_sarsa:LinearSarsa"),
    "dqn": BuiltInLearner("neural", "dqn:Dqn"),
    "reinforce": BuiltInLearner("neural", "reinforce:Reinforce"),
    "actor-critic": BuiltInLearner("neural", "actor_critic:ActorCritic"),
    "ppo": BuiltInLearner("neural", "ppo:Ppo"),
}


class LearnerSetting(Setting[object]):
    def parse_value(self, value: object) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else value


def find_built_in_name(spec: object) -> str | None:
    """Match ignoring case and separators, so that Q_Learning and qlearning are q-learning."""
    names = {_normalize_name(name): name for name in BUILT_IN_LEARNERS}
    return names.get(_normalize_name(spec)) if isinstance(spec, str) else None


def choose_default_learner(level: Level) -> str:
    """An imported environment whose observations fit no table has a table of one row."""
    world = level.world
    is_discrete = world.observation_space is None or hasattr(world.observation_space, "n")
    has_table = world.is_tabular and (is_discrete or world.observation_count > 1)
    return DEFAULT_LEARNER if has_table else "ppo"


def list_learner_names(kind: LearnerKind) -> list[str]:
    return [name for name, entry in BUILT_IN_LEARNERS.items() if entry.kind == kind]


def get_declared_settings() -> dict[str, Setting[object]]:
    """Return, by name, every setting that the commands and the form offer, except the seed."""
    remarks = {DEFAULT_LEARNER: " (default)", "ppo": " (default if no table fits)"}
    names = (key + remarks.get(key, "") for key in BUILT_IN_LEARNERS)
    learner = LearnerSetting("learner", object, "L", f"{', '.join(names)}, or FILE.py[:NAME].")
    settings = learner, STEPS, EPISODES, *OPTION_SETTINGS, PARAMS
    return {item.name: item for item in settings}


def read_settings(values: Mapping[str, object]) -> Settings:
    """Validate values or their texts, where None is unset. A LevelError names the invalid one."""
    declared = get_declared_settings() | {SEED.name: SEED}
    unset_values = dict.fromkeys(setting.name for setting in OPTION_SETTINGS)
    settings = Settings(learner_values=frozendict(unset_values))
    for name, value in values.items():
        if name not in declared:
            raise InputError(f"Training has no setting {name}. {suggest_name(name, declared)}")
        if value is not None:
            settings = settings.with_value(declared[name], declared[name].parse_value(value))
    for name, setting in declared.items():
        other = setting.alternative
        if other and values.get(name) is not None and values.get(other) is not None:
            raise LevelError(f"Both {name} and {other} are given. Leave one out.", (other,))
    return settings


def bind_settings(learner: Learner | type[Learner], settings: Settings) -> Settings:
    """Parse `settings.params`. Raise LevelError for a setting that `learner` does not declare."""
    for setting in OPTION_SETTINGS:
        if settings.get_value(setting) is None or setting in learner.declared_settings:
            continue
        names = [
            key
            for key, entry in BUILT_IN_LEARNERS.items()
            if setting in entry.load_class().declared_settings
        ]
        hint = learner.unused_setting_hint.format(name=setting.name)
        fix_hint = f"Leave it out, or {hint or 'choose the learner ' + ' or '.join(names)}."
        message = f"{learner.title} does not use {setting.label}. {fix_hint}"
        raise LevelError(message, (setting.name,))
    if settings.get_value(ALPHA) == SAMPLE_AVERAGE and not learner.supports_sample_average:
        message = f"{learner.title} does not count its updates, so alpha cannot be 1/n."
        raise LevelError(f"{message} Give a number.", (ALPHA.name,))
    return parse_params(learner, settings)


def _normalize_name(name: str) -> str:
    return name.strip().lower().translate(dict.fromkeys(map(ord, "-_ ")))
