"""Creates the learner that a run's settings name: a built-in one, or an adapter of user code."""

import inspect
import os

from playground.agents.learning import registry
from playground.agents.learning.learner import Learner
from playground.agents.learning.settings import Settings
from playground.errors import InputError, suggest_name
from playground.games.level import Level
from playground.text import quote_value
lazy from playground.agents.learning.user.class_adapter import UserClassLearner
lazy from playground.agents.learning.user.parameters import UPDATE_SIGNATURE
lazy from playground.agents.learning.user.reference_check import ReferenceCheckedLearner
lazy from playground.agents.learning.user.rule_adapter import UserUpdateRule
lazy from playground.usercode.loading import CodeSource

DEFAULT_NAME = "update"


def load_learner(spec: object, level: Level, against: str | None = None) -> Learner:
    """`against` names a built-in learner with which every update is compared."""
    name = registry.find_built_in_name(spec)
    learner = (
        registry.BUILT_IN_LEARNERS[name].load_class()(level)
        if name
        else _load_user_learner(spec, level)
    )
    return learner if against is None else ReferenceCheckedLearner(learner, against)


def check_learner(settings: Settings) -> None:
    """Reject an unknown name, a missing file or a built-in's unused setting. No user code runs."""
    if name := registry.find_built_in_name(settings.learner):
        registry.bind_settings(registry.BUILT_IN_LEARNERS[name].load_class(), settings)
    elif isinstance(settings.learner, str):
        _find_source(settings.learner)


def _find_source(spec: str) -> CodeSource:
    """Resolve FILE.py[:NAME] or MODULE:NAME without executing it."""
    source = CodeSource.from_spec(spec, DEFAULT_NAME)
    if source is None:
        hint = f"{suggest_name(spec, registry.BUILT_IN_LEARNERS)} Give your own as FILE.py[:NAME]."
        raise InputError(f"There is no learner {quote_value(spec)}. {hint}")
    source.check_exists()
    return source


def _load_user_learner(spec: object, level: Level) -> Learner:
    """A file is executed again at each call."""
    title, value = getattr(spec, "__name__", type(spec).__name__), spec
    if isinstance(spec, str | os.PathLike):
        title = os.fspath(spec)
        value = _load_object(_find_source(title))
    if _has_learner_methods(value):
        return UserClassLearner(title, value, level)
    if callable(value) and not inspect.isclass(value):
        return UserUpdateRule(title, value, level)
    raise InputError(
        f"{title}: {quote_value(value)} is not a learner. Give a function {UPDATE_SIGNATURE}, or a"
        " class with the methods act and learn."
    )


def _load_object(source: CodeSource) -> object:
    """If no name is given and the file has no `update`, take its only learner class."""
    if source.name == DEFAULT_NAME:
        namespace = source._replace(name="__dict__").load_object()
        if DEFAULT_NAME in namespace:
            return namespace[DEFAULT_NAME]
        classes = list(filter(_has_learner_methods, filter(inspect.isclass, namespace.values())))
        if len(classes) == 1:
            return classes[0]
    return source.load_object()


def _has_learner_methods(value: object) -> bool:
    return callable(getattr(value, "act", None)) and callable(getattr(value, "learn", None))
