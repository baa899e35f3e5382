"""`--param NAME=VALUE`: the settings that are particular to one learner."""

import ast
import re
from collections.abc import Mapping
from typing import Protocol

from msgspec.structs import replace

from playground.agents.learning.settings import Schedule, Setting, Settings
from playground.errors import LevelError, suggest_name
from playground.text import quote_value

_BEFORE_ASSIGNMENT = re.compile(r"[\s,;]+(?=[^\W\d][\w-]*\s*=)")


class Configurable(Protocol):
    """A learner, or its class."""

    title: str
    declared_settings: tuple[Setting[object], ...]
    unused_setting_hint: str


class ParamsSetting(Setting[frozendict[str, object]]):
    """It takes a mapping, the text `n=4 c=2`, or a list of such texts."""

    @property
    def flags(self) -> list[str]:
        return ["--param"]

    def parse_value(self, value: object) -> frozendict[str, object]:
        """The values stay unparsed, since only the learner knows their types."""
        if isinstance(value, Mapping):
            return frozendict({str(name): value[name] for name in value if value[name] is not None})
        texts = value if isinstance(value, list | tuple) else [value]
        params: dict[str, object] = {}
        for text in (part for item in texts for part in _BEFORE_ASSIGNMENT.split(str(item))):
            name, _, value_text = (part.strip() for part in text.partition("="))
            name = name.replace("-", "_")
            if not (name.isidentifier() and value_text):
                message = f"--param is {quote_value(text)}, but must be NAME=VALUE, such as n=4."
                raise LevelError(message, (self.name,))
            if name in params:
                raise LevelError(f"--param {name} is given twice. Give it once.", (self.name,))
            params[name] = value_text
        return frozendict(params)


PARAMS = ParamsSetting(
    "params",
    object,
    "NAME=VALUE",
    "A parameter that is particular to the learner, such as n=4. Repeatable.",
    starts_new_run=True,
)


class UserParameter(Setting[object]):
    """A parameter of a user's `__init__`. Text is read as a Python literal, if it is one."""

    def parse_value(self, value: object) -> object:
        if not isinstance(value, str) or self.value_type is str:
            return value
        try:
            return ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
        except ValueError, TypeError, SyntaxError, MemoryError, RecursionError:
            return value


def list_parameters(learner: Configurable | type[Configurable]) -> dict[str, Setting[object]]:
    return {item.name: item for item in learner.declared_settings if item.is_parameter}


def parse_params(learner: Configurable | type[Configurable], settings: Settings) -> Settings:
    """Convert `settings.params` to the types that `learner` declares. Reject any other name."""
    parameters, values = list_parameters(learner), {}
    for name, value in settings.params.items():
        if name not in parameters:
            message = f"{learner.title} has no parameter {name}. {_suggest_fix(learner, name)}"
            raise LevelError(message, (PARAMS.name,))
        try:
            values[name] = parameters[name].parse_value(value)
        except LevelError as error:
            raise LevelError(f"--param {error}", (PARAMS.name,)) from None
    return replace(settings, params=frozendict(values))


def format_params(params: Mapping[str, object]) -> str:
    """Return text that `PARAMS` parses."""
    return " ".join(f"{name}={_format_value(value)}" for name, value in params.items())


def _format_value(value: object) -> str:
    if isinstance(value, list | tuple) and not isinstance(value, Schedule):
        return f"[{','.join(map(_format_value, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(getattr(value, "__name__", value))


def _suggest_fix(learner: Configurable | type[Configurable], name: str) -> str:
    for setting in learner.declared_settings:
        if setting.name == name or setting.extra_flag == f"--{name}":
            return f"Give it as {setting.flags[0]}."
    if hint := learner.unused_setting_hint.format(name=name):
        return f"Leave it out, or {hint}."
    parameters = list_parameters(learner)
    return suggest_name(name, parameters) if parameters else "Leave it out."
