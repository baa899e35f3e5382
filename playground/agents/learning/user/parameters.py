"""Inspects the parameters of a user's update function, and of a class's methods."""

import inspect
import re
from collections.abc import Callable
from typing import NamedTuple

from playground.errors import InputError
from playground.signatures import get_signature

UPDATE_SIGNATURE = "update(q, state, action, reward, next_state, alpha, gamma)"
_TERMINATION_NAMES = ("done", "is_done", "terminated", "terminal", "is_terminal")
_NEXT_ACTION_NAME = re.compile(
    r"(next|new|n)_?(a|act|action)|(a|act|action)(_|_?(next|new|prime|p|tp1|1|2))", re.IGNORECASE
)


def list_named_parameters(function: Callable[..., object]) -> dict[str, inspect.Parameter]:
    """Return the parameters of `function` by name, without *args and **kwargs."""
    try:
        parameters = get_signature(function).parameters
    except TypeError, ValueError:  # a C extension may have no signature
        return {}
    variadic_kinds = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    return {name: item for name, item in parameters.items() if item.kind not in variadic_kinds}


class CallSignature(NamedTuple):
    """How a method takes the arguments that follow its fixed ones."""

    positional: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()

    @classmethod
    def from_method(
        cls, method: Callable[..., object], fixed_count: int, extra_names: list[str]
    ) -> CallSignature:
        """A parameter named in `extra_names` gets that argument. Other required parameters get
        the remaining ones in order, and other optional parameters keep their defaults."""
        parameters = list(list_named_parameters(method).values())
        fixed_count = min(fixed_count, sum(p.kind != p.KEYWORD_ONLY for p in parameters))
        parameters = parameters[fixed_count:]
        unclaimed = [name for name in extra_names if all(p.name != name for p in parameters)]
        positional, keywords = [], []
        for parameter in parameters:
            if parameter.default is parameter.empty and parameter.kind != parameter.KEYWORD_ONLY:
                if parameter.name in extra_names:
                    positional.append(parameter.name)
                elif unclaimed:
                    positional.append(unclaimed.pop(0))
            elif parameter.name in extra_names and parameter.kind != parameter.POSITIONAL_ONLY:
                keywords.append(parameter.name)
        return cls(tuple(positional), tuple(keywords))

    def format_arguments(self) -> str:
        """Return the argument list, as Python code, of a call with one fixed argument `state`."""
        return ", ".join(["state", *self.positional, *(f"{name}={name}" for name in self.keywords)])


def find_next_action_parameter(title: str, update: Callable[..., object]) -> int | str | None:
    """Validate the signature, and return the index or the keyword of the next action, if any.

    An optional parameter keeps its default, unless its name denotes the next action.
    """
    try:
        signature = get_signature(update)
    except TypeError, ValueError:  # a C extension may have no signature
        return None
    positional = [item for item in signature.parameters.values() if item.kind < item.VAR_POSITIONAL]
    names = [parameter.name for parameter in positional]
    for name in names[:8]:
        if name.lower() in _TERMINATION_NAMES:
            raise InputError(
                f"{title}: it takes `{name}`, but arguments are positional: {UPDATE_SIGNATURE}."
                f" Take `{name}` out: after termination, q[next_state] is all zeros."
            )
    if names[5:7] == ["gamma", "alpha"]:
        raise InputError(
            f"{title}: it takes `gamma` before `alpha`, but arguments are positional:"
            f" {UPDATE_SIGNATURE}. Swap them."
        )
    other_names = (name for name in list_named_parameters(update) if name not in names[:7])
    keywords = list(filter(_NEXT_ACTION_NAME.fullmatch, other_names))[:1]
    is_eighth = any(item.default is item.empty or item.name in keywords for item in positional[7:8])
    try:
        signature.bind(*range(7 + is_eighth), **dict.fromkeys([] if is_eighth else keywords))
    except TypeError:
        raise InputError(
            f"{title}: its parameters are {signature}, but must be those of {UPDATE_SIGNATURE}, in"
            " that order. An eighth gets the next action."
        ) from None
    return 7 if is_eighth else next(iter(keywords), None)
